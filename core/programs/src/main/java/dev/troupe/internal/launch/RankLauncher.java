package dev.troupe.internal.launch;

import static java.util.Objects.requireNonNull;

import dev.troupe.ActorDiedException;
import dev.troupe.Cluster;
import dev.troupe.ClusterUnavailableException;
import dev.troupe.PlacementGroup;
import dev.troupe.Ref;
import dev.troupe.UnschedulableException;
import dev.troupe.internal.gang.Gang;
import dev.troupe.internal.link.Clock;
import dev.troupe.internal.session.ProcessClient;
import dev.troupe.internal.wire.Failure;
import dev.troupe.internal.wire.ProcessCall;
import dev.troupe.internal.wire.ProcessReply;
import dev.troupe.internal.wire.RankPlacement;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.TimeUnit;
import java.util.function.BiFunction;
import java.util.function.Consumer;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * The ranks of one launch: their placement group, a Process actor for each, and the loop that feeds their {@link Gang}.
 * One thread uses it, except where a method says otherwise.
 */
public final class RankLauncher implements AutoCloseable {
    private static final Duration LOOK_EVERY = Duration.ofMillis(200);
    private static final long SILENCE_AFTER_KILL_MS = 3000;

    public interface Streams {
        /** May block, which holds the rank back. */
        void output(int rank, boolean error, byte[] bytes);

        /** Asks for one more chunk of input, from any thread. An empty one is the end. */
        default void readInput(Consumer<byte[]> then) {
            then.accept(new byte[0]);
        }
    }

    private final BlockingQueue<Runnable> events = new LinkedBlockingQueue<>();
    private final List<ProcessClient.Remote> processes = new ArrayList<>();
    private final Map<Integer, ProcessReply.Located> located = new TreeMap<>();
    private final Map<Integer, Integer> rankOfSlot = new HashMap<>();
    private @Nullable PlacementGroup group;
    private @Nullable Ref<Void> reserved;
    private @Nullable Gang gang;
    private @Nullable Failure firstLoss;
    private long failAtMs = Long.MAX_VALUE;
    private Gang.@Nullable Result failure;

    private RankLauncher() {}

    /**
     * Asks for the ranks' resources, and returns at once.
     *
     * @param patient whether it waits for a node to join if it fits none
     */
    public static RankLauncher gather(
            Cluster cluster, RankPlacement placement, int priority, boolean patient, String label) {
        ProcessClient client = new ProcessClient(cluster);
        RankLauncher launcher = new RankLauncher();
        if (!placement.bundles().isEmpty()) {
            launcher.group = client.reserve(placement, priority, patient);
            launcher.reserved = launcher.group.ready();
        }
        // Together, so that of two launches in one group the first is served whole, and not half of each.
        client.together(() -> placement
                .slots()
                .forEach(slot -> launcher.processes.add(client.spawn(slot, launcher.group, priority, label))));
        for (int slot = 0; slot < launcher.processes.size(); slot++) {
            launcher.call(slot, new ProcessCall.Locate());
            launcher.call(slot, new ProcessCall.Read());
        }
        return launcher;
    }

    private void call(int slot, ProcessCall call) {
        processes
                .get(slot)
                .call(call, reply -> events.add(() -> heard(slot, reply)), why -> events.add(() -> lost(slot, why)));
    }

    private void heard(int slot, ProcessReply reply) {
        if (reply instanceof ProcessReply.Located place) {
            located.put(slot, place);
        } else if (gang != null) {
            gang.receive(requireNonNull(rankOfSlot.get(slot)), reply, Clock.nowMs());
        }
    }

    private void lost(int slot, Failure why) {
        firstLoss = firstLoss == null ? why : firstLoss;
        if (gang != null) {
            // The part before it names the actor, of which users know nothing.
            String cause = why.message().replaceFirst("^.*? died: ", "");
            gang.lost(requireNonNull(rankOfSlot.get(slot)), cause, Clock.nowMs());
        }
    }

    /**
     * Waits until every rank has its resources, and returns false if the time runs out first.
     *
     * @throws UnschedulableException if they could never fit
     * @throws ActorDiedException if a node that has a rank is lost
     */
    public boolean awaitSlots(Duration patience) throws InterruptedException {
        long endMs = Clock.nowMs() + patience.toMillis();
        while (located.size() < processes.size() && Clock.nowMs() < endMs) {
            step(endMs);
            checkSlots();
        }
        return located.size() == processes.size();
    }

    private void checkSlots() {
        if (firstLoss == null) {
            return;
        }
        if (reserved != null && reserved.isDone()) {
            reserved.get();
        }
        throw switch (firstLoss.kind()) {
            case UNSCHEDULABLE -> new UnschedulableException(firstLoss.message());
            case CLUSTER_UNAVAILABLE -> new ClusterUnavailableException(firstLoss.message());
            default -> new ActorDiedException(firstLoss.message());
        };
    }

    public String explain() {
        return reserved == null || reserved.isDone()
                ? "a node that has yet to answer"
                : reserved.explain().replaceFirst("^.*?, which (waits for )?", "");
    }

    /** Returns where each slot is, once all are taken. */
    public List<ProcessReply.Located> places() {
        return List.copyOf(located.values());
    }

    /** Waits for work on the ranks' nodes, which would never end if one of them were lost. That throws as in {@link #awaitSlots}. */
    public <T extends @Nullable Object> T await(Ref<T> work) throws InterruptedException {
        while (Ref.await(List.of(work), 1, LOOK_EVERY).isEmpty()) {
            step(0);
            checkSlots();
        }
        return work.get();
    }

    /**
     * Runs the program until every rank is over.
     *
     * @param slotOfRank which slot each rank takes
     * @param placeOf takes a rank and where its slot is
     */
    public Gang.Result run(
            List<Integer> slotOfRank,
            BiFunction<Integer, ProcessReply.Located, Gang.Place> placeOf,
            Gang.Program program,
            Streams streams)
            throws InterruptedException {
        checkSlots();
        List<ProcessReply.Located> where = places();
        slotOfRank.forEach(slot -> rankOfSlot.put(slot, rankOfSlot.size()));
        Gang running = new Gang(
                IntStream.range(0, slotOfRank.size())
                        .mapToObj(rank -> placeOf.apply(rank, where.get(slotOfRank.get(rank))))
                        .toList(),
                program,
                new Gang.Effects() {
                    @Override
                    public void call(int rank, ProcessCall call) {
                        RankLauncher.this.call(slotOfRank.get(rank), call);
                    }

                    @Override
                    public void output(int rank, boolean error, byte[] bytes) {
                        streams.output(rank, error, bytes);
                    }

                    @Override
                    public void wantInput() {
                        streams.readInput(bytes -> tell(core -> core.input(bytes)));
                    }
                });
        gang = running;
        running.start();
        while (running.result() == null) {
            boolean killed = running.isKilled();
            if (!step(killed ? Clock.nowMs() + SILENCE_AFTER_KILL_MS : Math.min(running.dueAtMs(), failAtMs))
                    && killed) {
                running.giveUp();
            }
            if (Clock.nowMs() >= failAtMs) {
                failAtMs = Long.MAX_VALUE;
                running.fail(requireNonNull(failure), Clock.nowMs());
            }
            running.tick(Clock.nowMs());
        }
        return requireNonNull(running.result());
    }

    /** Ends the ranks with this result if they run for that much longer. */
    public void failAfter(Duration time, Gang.Result result) {
        failAtMs = Clock.nowMs() + time.toMillis();
        failure = result;
    }

    /** Has the running gang do something, from any thread. Before the ranks start this does nothing. */
    public void tell(Consumer<Gang> order) {
        events.add(() -> {
            if (gang != null) {
                order.accept(gang);
            }
        });
    }

    /** Returns false if nothing has happened by then. */
    private boolean step(long untilMs) throws InterruptedException {
        Runnable event =
                events.poll(untilMs == Long.MAX_VALUE ? untilMs : untilMs - Clock.nowMs(), TimeUnit.MILLISECONDS);
        if (event != null) {
            event.run();
        }
        return event != null;
    }

    /** Kills whatever still runs, and gives the resources back. */
    @Override
    public void close() {
        processes.forEach(ProcessClient.Remote::kill);
        if (group != null) {
            group.close();
        }
    }
}
