package dev.troupe.internal.node.core;

import static java.util.Objects.requireNonNull;

import dev.troupe.internal.wire.Failure;
import dev.troupe.internal.wire.FromProcess;
import dev.troupe.internal.wire.LeaseId;
import dev.troupe.internal.wire.Message;
import dev.troupe.internal.wire.ProcessCall;
import dev.troupe.internal.wire.ProcessReply;
import dev.troupe.internal.wire.ToProcess;
import dev.troupe.internal.wire.Wire;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Owns one program, and answers its job as a worker with one actor would. Output and exit are kept until they are read,
 * so no caller can come too late, and input cannot race the exit. If it fails, the program is killed as in a crash.
 */
public final class ProcessCore {
    private static final byte[] NONE = new byte[0];

    public enum Outlet {
        OUT,
        ERR,
        PMI
    }

    public interface Effects {
        void report(FromProcess message);

        /** Is followed by {@link #exited} and then by {@link #drained}, even if the program cannot start. */
        void start(ProcessCall.Start order);

        /** Is followed by {@link #written}, in order. */
        void write(byte[] bytes);

        void answerPmi(String lines);

        void signal(String name);

        /** The last chunk of the outlet has been taken, so the next may be read. */
        void resume(Outlet outlet);

        /** Kills the program's group, and drops what it has yet to say. */
        void kill();

        /** Nothing of the program is left, and the node wants the actor to end. */
        void end();
    }

    private final ProcessReply.Located place;
    private final Effects effects;
    private final Map<Outlet, byte[]> unread = new EnumMap<>(Outlet.class);
    private final Deque<ToProcess.Invoke> reads = new ArrayDeque<>();
    private final Deque<ToProcess.Invoke> writes = new ArrayDeque<>();
    private ProcessCall.@Nullable Start started;
    private ProcessReply.@Nullable Exit exit;
    private boolean drained;
    private boolean hasNews;
    private @Nullable LeaseId stopping;
    private boolean stopped;
    private boolean dismissed;

    public ProcessCore(ProcessReply.Located place, Effects effects) {
        this.place = place;
        this.effects = effects;
    }

    public void receive(Message message) {
        switch (message) {
            case ToProcess.Construct order -> effects.report(new FromProcess.Constructed(order.lease(), List.of()));
            case ToProcess.Invoke call when stopped || dismissed -> refuse(call);
            case ToProcess.Invoke call -> invoked(call, (ProcessCall) Wire.messageIn(requireNonNull(call.function())));
            case ToProcess.Dump dump ->
                effects.report(new FromProcess.Dumped(
                        dump.ticket(),
                        "It is a program, not Java code: " + (started == null ? "" : started.argv()) + "\n"));
            case ToProcess.Stop stop -> {
                stopped = true;
                stopping = stop.lease();
                Stream.concat(reads.stream(), writes.stream()).forEach(this::refuse);
                reads.clear();
                writes.clear();
                halt();
            }
            default -> {} // It holds no refs, and its calls are not cancelled one by one.
        }
    }

    private void invoked(ToProcess.Invoke invocation, ProcessCall call) {
        switch (call) {
            case ProcessCall.Locate _ -> answer(invocation, place);
            case ProcessCall.Start order -> {
                if (started == null) {
                    started = order;
                    effects.start(order);
                }
                answer(invocation, new ProcessReply.Done());
            }
            case ProcessCall.Read _ -> {
                reads.add(invocation);
                answerRead();
            }
            case ProcessCall.Write _ when !isRunning() -> answer(invocation, new ProcessReply.Taken(false));
            case ProcessCall.Write write -> {
                writes.add(invocation);
                effects.write(write.bytes());
            }
            case ProcessCall.Signal signal -> whileRunning(invocation, () -> effects.signal(signal.name()));
            case ProcessCall.Pmi pmi -> whileRunning(invocation, () -> effects.answerPmi(pmi.lines()));
        }
    }

    private void whileRunning(ToProcess.Invoke invocation, Runnable effect) {
        if (isRunning()) {
            effect.run();
        }
        answer(invocation, new ProcessReply.Done());
    }

    private boolean isRunning() {
        return started != null && exit == null;
    }

    /** The program has written one chunk, and its outlet waits for {@link Effects#resume}. */
    public void wrote(Outlet outlet, byte[] bytes) {
        unread.put(outlet, bytes);
        hasNews = true;
        answerRead();
    }

    public void written(boolean takesMore) {
        ToProcess.Invoke write = writes.poll();
        if (write != null) {
            answer(write, new ProcessReply.Taken(takesMore));
        }
    }

    public void exited(ProcessReply.Exit how) {
        exit = how;
        hasNews = true;
        while (!writes.isEmpty()) {
            written(false);
        }
        answerRead();
    }

    /** The program's group is gone, and it will write no more. */
    public void drained() {
        drained = true;
        hasNews = true;
        answerRead();
        settle();
    }

    /** The node wants the actor to end. Its job hears of that as of a lost worker, and not as of a program's exit. */
    public void dismiss() {
        dismissed = true;
        halt();
    }

    private void halt() {
        if (started != null && !drained) {
            effects.kill();
        }
        settle();
    }

    private void settle() {
        if (started != null && !drained) {
            return;
        }
        if (stopping != null) {
            effects.report(new FromProcess.Stopped(stopping));
            stopping = null;
        }
        if (dismissed) {
            effects.end();
        }
    }

    private void answerRead() {
        if (hasNews && !reads.isEmpty() && !dismissed) {
            hasNews = false;
            answer(
                    reads.remove(),
                    new ProcessReply.Progress(take(Outlet.OUT), take(Outlet.ERR), take(Outlet.PMI), exit, drained));
        }
    }

    private byte[] take(Outlet outlet) {
        byte[] bytes = unread.remove(outlet);
        if (bytes == null) {
            return NONE;
        }
        effects.resume(outlet);
        return bytes;
    }

    private void answer(ToProcess.Invoke call, ProcessReply news) {
        effects.report(new FromProcess.Finished(call.lease(), call.id(), List.of(Wire.inline(news)), 0));
    }

    private void refuse(ToProcess.Invoke call) {
        if (!dismissed) {
            Failure failure = new Failure(Failure.Kind.ACTOR_DIED, "the process was stopped");
            effects.report(new FromProcess.Finished(call.lease(), call.id(), List.of(failure), 0));
        }
    }
}
