package dev.troupe.internal.job;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertInstanceOf;
import static org.junit.jupiter.api.Assertions.assertNull;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.troupe.internal.wire.ActorOptions;
import dev.troupe.internal.wire.Amounts;
import dev.troupe.internal.wire.AttemptId;
import dev.troupe.internal.wire.FromProcess;
import dev.troupe.internal.wire.Invocation;
import dev.troupe.internal.wire.JobReply;
import dev.troupe.internal.wire.JobRequest;
import dev.troupe.internal.wire.JvmProfile;
import dev.troupe.internal.wire.Payload;
import dev.troupe.internal.wire.RefId;
import dev.troupe.internal.wire.Shape;
import dev.troupe.internal.wire.ToProcess;
import dev.troupe.internal.wire.WorkerId;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;

class BackPressureTest {
    private static final int CEILING = 1 << 20;

    private final Rig rig = new Rig(1 << 20, CEILING);
    private final RefId parent = rig.submit(Rig.retries(3));
    private final Rig.LeasedWorker leased = rig.lease(1, 1, Rig.CPU);
    private long lastRequest;

    private int fill(Runnable submit) {
        int notices = rig.told(ToProcess.Full.class).size();
        int count = 0;
        for (; rig.told(ToProcess.Full.class).size() == notices; count++) {
            assertTrue(count < CEILING / BackPressure.TASK_BYTES, "the producer was never told");
            submit.run();
        }
        return count;
    }

    private long ask(RefId task) {
        AttemptId attempt = task == null ? null : new AttemptId(task, 0);
        FromProcess ask = new FromProcess.Ask(++lastRequest, new JobRequest.Capacity(attempt, attempt));
        if (task == null) {
            rig.driver(ask);
        } else {
            rig.worker(leased, ask);
        }
        return lastRequest;
    }

    private JobReply answerTo(long request) {
        return rig.told(ToProcess.Answer.class).stream()
                .filter(answer -> answer.request() == request)
                .map(ToProcess.Answer::reply)
                .findFirst()
                .orElse(null);
    }

    @Test
    void aTaskIsHeldForAsLongAsItsWorkIsFinishingAndItsNeighbourIsNot() {
        fill(() -> rig.submitChild(leased, parent));
        Rig.LeasedWorker consumer = rig.lease(1, 2, Rig.CPU);
        long request = ask(parent);
        assertEquals(new JobReply.Done(), answerTo(ask(rig.sentTo(consumer).getFirst())));

        int finished = 0;
        while (answerTo(request) == null) {
            rig.finish(consumer, rig.sentTo(consumer).get(finished++), Payload.NOTHING);
            rig.pass(BackPressure.STALL_MS / 2);
        }

        assertTrue(finished > 10, "it went on after " + finished + " tasks");
        assertEquals(new JobReply.Done(), answerTo(request));
        assertEquals(new ToProcess.Full(false), rig.told(ToProcess.Full.class).getLast());
    }

    @Test
    void workThatMayWaitForTheDriverFillsTheHeapsShareAndOnlyThenIsTheDriverRefused() {
        int count = fill(() -> rig.submit(Rig.retries(3), parent));
        long first = ask(null);
        rig.pass(BackPressure.STALL_MS + 100);
        assertEquals(new JobReply.Done(), answerTo(first));
        assertTrue(fill(() -> rig.submit(Rig.retries(3), parent)) > 0.9 * count);

        long second = ask(null);
        rig.pass(BackPressure.GIVE_UP_MS - 1000);
        assertNull(answerTo(second));
        assertEquals(1, rig.told(ToProcess.Output.class).size());
        rig.pass(2000);
        assertInstanceOf(JobReply.Refused.class, answerTo(second));
    }

    @Test
    void aProducerWhoseWorkWaitsForItselfIsRefusedSoon() {
        Runnable submit = () -> rig.worker(
                leased, Rig.task(rig.mint(leased.worker()), Rig.retries(3), new AttemptId(parent, 0), parent));
        JobReply reply = new JobReply.Done();
        while (reply instanceof JobReply.Done) {
            fill(submit);
            long request = ask(parent);
            rig.pass(BackPressure.STALL_MS + 100);
            reply = answerTo(request);
        }

        assertTrue(assertInstanceOf(JobReply.Refused.class, reply).reason().contains("larger heap"));
    }

    @Test
    void smallValuesThatTasksKeepAreCountedOnceEach() {
        Payload.Inline value = new Payload.Inline(new byte[50_000], List.of());
        RefId shared = rig.mint(WorkerId.DRIVER);
        rig.driver(new FromProcess.Put(shared, value));

        int count = fill(() -> {
            RefId own = rig.mint(WorkerId.DRIVER);
            rig.driver(new FromProcess.Put(own, value));
            rig.submit(Rig.retries(3), own, shared);
        });

        assertEquals(CEILING / 2 / 50_000, count);
    }

    @Test
    void aTaskThatSpawnsIsHeldUntilItsActorsAreConstructedOrKilled() {
        Shape shape = new Shape(Amounts.NONE, true, JvmProfile.SHARED);
        Invocation constructor = new Invocation(
                new Payload.Inline(new byte[50_000], List.of()), List.of(), Invocation.Form.VALUE, "App.java");
        ActorOptions options = new ActorOptions(shape, 0, 0, 1, null, false, 0);
        List<RefId> actors = new ArrayList<>();
        Runnable spawn = () -> {
            actors.add(rig.mint(leased.worker()));
            rig.worker(leased, new FromProcess.Spawn(actors.getLast(), constructor, options, new AttemptId(parent, 0)));
        };
        assertEquals(1 + CEILING / 4 / 51_000, fill(spawn));
        spawn.run();
        long request = ask(parent);

        rig.driver(new FromProcess.Kill(actors.getLast()));
        rig.pass(100);
        assertNull(answerTo(request));
        for (int i = 0; i < 2; i++) {
            Rig.LeasedWorker home = rig.lease(1, 2, shape);
            rig.worker(home, new FromProcess.Constructed(home.lease(), List.of()));
        }
        rig.pass(100);

        assertEquals(new JobReply.Done(), answerTo(request));
    }
}
