package dev.troupe.internal.node.core;

import dev.troupe.internal.channel.Endpoint;
import dev.troupe.internal.wire.ToJob;
import dev.troupe.internal.wire.WorkerId;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Chooses the worker or command to end when memory is short, one at a time. The kernel may be quicker, and kill the whole
 * container, so the job of the largest worker is told beforehand that it would be to blame.
 */
final class MemoryGuard {
    /** A killed worker's commands end a moment after it, and give their memory back only then. */
    static final long SETTLE_MS = 500;

    private final Endpoint endpoint;
    private final WorkerPool workers;
    private final Consumer<NodeEffect> effects;
    private @Nullable Worker suspect;
    private @Nullable WorkerId victim;
    private long victimPid;
    private long quietUntilMs;

    MemoryGuard(Endpoint endpoint, WorkerPool workers, Consumer<NodeEffect> effects) {
        this.effects = effects;
        this.endpoint = endpoint;
        this.workers = workers;
    }

    void runningOut(MemoryUse use, Map<WorkerId, Long> bytes, List<RunningCommand> commands, long nowMs) {
        if ((victim != null && bytes.containsKey(victim))
                || commands.stream().anyMatch(command -> command.pid() == victimPid)) {
            quietUntilMs = nowMs + SETTLE_MS;
        }
        if (nowMs < quietUntilMs) {
            return;
        }
        Comparator<Worker> bySize = Comparator.comparingLong(worker -> bytes.getOrDefault(worker.id, 0L));
        List<Worker> largestFirst = workers.all().stream()
                .filter(worker -> bytes.containsKey(worker.id) && !worker.killed)
                .sorted(bySize.reversed())
                .toList();
        if (largestFirst.stream()
                                .mapToLong(worker -> bytes.getOrDefault(worker.id, 0L))
                                .sum()
                        < use.marginBytes()
                || largestFirst.isEmpty()) {
            // Something else has the memory, and ending all our work would not help.
            suspect(null, null);
            return;
        }
        Worker largest = largestFirst.getFirst();
        suspect(largest, describe(use, "the worker", bytes.getOrDefault(largest.id, 0L)));
        if (use.slackBytes() < 0) {
            // Ending a small one would only use up its retries, while a large one that is not retriable grows on.
            long worthwhile = Math.min(use.marginBytes(), bytes.getOrDefault(largest.id, 0L) / 2);
            Worker chosen = largestFirst.stream()
                    .filter(worker -> worker.isRetriable() && bytes.getOrDefault(worker.id, 0L) >= worthwhile)
                    .findFirst()
                    .orElse(largest);
            quietUntilMs = nowMs + SETTLE_MS;
            end(
                    chosen,
                    bytes.getOrDefault(chosen.id, 0L),
                    commands.stream()
                            .filter(command -> command.worker().equals(chosen.id))
                            .toList(),
                    use);
        }
    }

    /** Ends only the worker's largest command, if that holds more than the worker does without its commands. */
    private void end(Worker worker, long heldBytes, List<RunningCommand> commands, MemoryUse use) {
        long ownBytes =
                heldBytes - commands.stream().mapToLong(RunningCommand::bytes).sum();
        RunningCommand largest = commands.stream()
                .max(Comparator.comparingLong(RunningCommand::bytes))
                .orElse(null);
        if (largest != null && largest.bytes() > ownBytes) {
            victimPid = largest.pid();
            effects.accept(new NodeEffect.KillCommand(
                    worker.id,
                    largest.pid(),
                    "was killed, as the node was running out of memory: "
                            + describe(use, "the command", largest.bytes())));
        } else {
            victim = worker.id;
            workers.stop(
                    worker, "the node was running out of memory: " + describe(use, "the worker", heldBytes), false);
        }
    }

    void ample() {
        suspect(null, null);
    }

    private void suspect(@Nullable Worker worker, @Nullable String how) {
        if (suspect != null && !suspect.equals(worker) && workers.find(suspect.id) != null) {
            endpoint.send(suspect.job(), new ToJob.Overrunning(suspect.id, null));
        }
        if (worker != null && !worker.equals(suspect)) {
            endpoint.send(worker.job(), new ToJob.Overrunning(worker.id, how));
        }
        suspect = worker;
    }

    private static String describe(MemoryUse use, String holder, long heldBytes) {
        return use.scope() + " had " + (use.availableBytes() >> 20) + " of " + (use.limitBytes() >> 20)
                + " MiB left, and " + holder + " held " + (heldBytes >> 20)
                + " MiB with the programs that it had started";
    }
}
