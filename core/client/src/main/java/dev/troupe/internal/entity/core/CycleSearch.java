package dev.troupe.internal.entity.core;

import static java.util.Objects.requireNonNull;

import dev.troupe.internal.wire.EntityCall;
import dev.troupe.internal.wire.Failure;
import dev.troupe.internal.wire.FromProcess;
import dev.troupe.internal.wire.RefId;
import java.util.Comparator;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Finds entities that wait for each other, directly or through tasks and actors. A turn that has waited a while sends a probe along its
 * waits, and whatever is waiting itself passes it on. Of the entities in a cycle at which a call is queued, the one that sorts first fails
 * that call. If calls are queued only at actors, the first entity that waits for a task or an actor cancels that.
 */
final class CycleSearch {
    private static final long FIRST_PROBE_MS = 50;
    private static final long LONGEST_PAUSE_MS = 1000;
    private static final int MOST_SHOWN = 12;
    private static final Comparator<EntityCall.Wait> BY_ENTITY =
            Comparator.comparing(EntityCall.Wait::kind).thenComparing(EntityCall.Wait::key);

    private CycleSearch() {}

    static void tick(Turn turn, long nowMs, ShardCore.Effects effects) {
        if (nowMs >= turn.probeAtMs) {
            if (turn.probeAfterMs > 0) {
                passToEntities(turn, List.of(), false, effects);
            }
            turn.probeAfterMs = Math.clamp(turn.probeAfterMs * 3 / 2, FIRST_PROBE_MS, LONGEST_PAUSE_MS);
            turn.probeAtMs = nowMs + turn.probeAfterMs;
        }
    }

    /** Tasks are often slow, so these waits are followed less eagerly. */
    static void tickOutside(Turn turn, long nowMs, ShardCore.Effects effects) {
        if (nowMs >= turn.traceAtMs) {
            if (turn.traceAtMs > 0) {
                passOutside(turn, List.of(), false, effects);
            }
            turn.traceAtMs = nowMs + LONGEST_PAUSE_MS;
        }
    }

    private static Stream<Turn.Child> awaitedBy(Turn turn, ShardCore.Effects effects) {
        List<RefId> awaited = effects.awaitedBy(turn);
        return Stream.ofNullable(turn.children)
                .flatMap(Set::stream)
                .filter(child -> child.id != null && awaited.contains(child.id));
    }

    /** Returns what it waits for, other than its own calls to entities. */
    private static Stream<RefId> awaitedOutside(Turn turn, ShardCore.Effects effects) {
        return effects.awaitedBy(turn).stream()
                .filter(ref ->
                        turn.children == null || turn.children.stream().noneMatch(child -> ref.equals(child.id)));
    }

    private static List<EntityCall.Wait> through(
            List<EntityCall.Wait> before, Turn turn, RefId awaited, boolean queued) {
        return Stream.concat(
                        before.stream(),
                        Stream.of(new EntityCall.Wait(turn.call.kind(), turn.call.key(), awaited, queued)))
                .toList();
    }

    private static void passToEntities(
            Turn turn, List<EntityCall.Wait> before, boolean queued, ShardCore.Effects effects) {
        awaitedBy(turn, effects)
                .limit(EntityCall.Wait.MOST_BRANCHES)
                .forEach(child -> effects.probe(new FromProcess.Probe(
                        child.call.kind(), child.call.key(), through(before, turn, requireNonNull(child.id), queued))));
    }

    private static void passOutside(
            Turn turn, List<EntityCall.Wait> before, boolean queued, ShardCore.Effects effects) {
        awaitedOutside(turn, effects).forEach(ref -> effects.trace(turn, through(before, turn, ref, queued)));
    }

    /** Returns the queued call that must fail, with its verdict, or null if there is none. */
    static @Nullable Turn probed(Mailbox box, List<EntityCall.Wait> waits, ShardCore.Effects effects) {
        Turn running = box.running;
        RefId awaited = waits.getLast().call();
        Turn incoming = Stream.concat(Stream.ofNullable(running), box.waiting.stream())
                .filter(turn -> turn.id().equals(awaited))
                .findFirst()
                .orElse(null);
        if (running == null || incoming == null || box.aside != null) {
            return null;
        }
        boolean queued = !incoming.equals(running) && (running.begun == null || !incoming.repeats(running.begun));
        EntityCall.Wait here = new EntityCall.Wait(running.call.kind(), box.key, awaited, queued);
        EntityCall.Wait first = waits.getFirst();
        if (waits.stream().noneMatch(wait -> BY_ENTITY.compare(wait, here) == 0)) {
            if (waits.size() < EntityCall.Wait.MOST) {
                passToEntities(running, waits, queued, effects);
                passOutside(running, waits, queued, effects);
            }
            return null;
        } else if (BY_ENTITY.compare(first, here) != 0) {
            return null;
        }
        boolean outside = awaitedOutside(running, effects).anyMatch(first.call()::equals);
        if (!queued) {
            if (outside && waits.stream().noneMatch(EntityCall.Wait::queued) && isFirstToWaitOutside(waits)) {
                effects.cancel(running, first.call(), describe(waits));
            }
            return null;
        } else if ((!outside
                        && awaitedBy(running, effects)
                                .noneMatch(child -> first.call().equals(child.id)))
                || waits.stream().anyMatch(wait -> wait.queued() && BY_ENTITY.compare(wait, here) < 0)) {
            return null;
        }
        incoming.verdict = new Failure(
                Failure.Kind.TASK_FAILED, "it closes a cycle of calls, and has not run: " + describe(waits));
        return incoming;
    }

    private static boolean isFirstToWaitOutside(List<EntityCall.Wait> cycle) {
        return IntStream.range(1, cycle.size() - 1)
                .filter(i -> cycle.get(i).isEntity() && !cycle.get(i + 1).isEntity())
                .noneMatch(i -> BY_ENTITY.compare(cycle.get(i), cycle.getFirst()) < 0);
    }

    private static String describe(List<EntityCall.Wait> cycle) {
        return cycle.stream()
                        .limit(MOST_SHOWN)
                        .map(wait -> wait.label() + " waits for ")
                        .collect(Collectors.joining())
                + (cycle.size() > MOST_SHOWN ? "others that wait for " : "")
                + cycle.getFirst().label();
    }
}
