package dev.troupe.internal.job;

import static java.util.Objects.requireNonNull;

import dev.troupe.internal.wire.FromProcess;
import dev.troupe.internal.wire.Outcome;
import dev.troupe.internal.wire.Payload;
import dev.troupe.internal.wire.Question;
import dev.troupe.internal.wire.RefId;
import dev.troupe.internal.wire.Reply;
import dev.troupe.internal.wire.ToProcess;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import java.util.stream.Stream;

/** Holds a cached task back while its driver looks for its results, and has the driver keep those that it makes. */
final class Caching {
    private final Job job;
    private final Map<Long, Consumer<Reply>> keeping = new HashMap<>();
    private final Map<RefId, Task> waiting = new HashMap<>();
    private long lastTicket;
    private boolean warned;

    Caching(Job job) {
        this.job = job;
    }

    /** Returns whether a task whose arguments are ready now waits for the driver. It takes no resources meanwhile. */
    boolean looksUp(Task task) {
        String key = task.options.cacheKey();
        if (key == null || (task.cacheEntry != null && !isOutdated(task)) || !job.settings.caches()) {
            return false;
        }
        task.cacheEntry = null;
        if (containRefs(task.arguments)) {
            if (!warned) {
                job.peers.warn(
                        task.describe() + " is not cached, as an argument contains a ref, which ends with its job");
            }
            warned = true;
            return false;
        }
        task.lookingUp = true;
        task.cachedFor = valuesOf(task.arguments).toList();
        waiting.put(task.id, task);
        List<Payload> arguments = task.arguments.stream()
                .map(argument -> (Payload) job.entries.handOver(argument, job.peers.driver))
                .toList();
        // A function that is too large to travel inline is the first argument, and is in the key already.
        int first = task.invocation.function() == null ? 1 : 0;
        job.peers.tell(
                job.peers.driver, new ToProcess.LookUp(task.id, key, arguments.subList(first, arguments.size())));
        return true;
    }

    /** An argument that was lost and rebuilt may differ from the one that the entry is named for. */
    static boolean isOutdated(Task task) {
        return task.cacheEntry != null && !valuesOf(task.arguments).toList().equals(task.cachedFor);
    }

    private static Stream<Outcome> valuesOf(List<Entry> entries) {
        return entries.stream()
                .flatMap(entry -> entry.parts == null ? Stream.ofNullable(entry.outcome) : valuesOf(entry.parts));
    }

    private static boolean containRefs(List<Entry> entries) {
        return entries.stream()
                .anyMatch(entry -> entry.parts == null ? !entry.inner.isEmpty() : containRefs(entry.parts));
    }

    void lookedUp(FromProcess.LookedUp answer) {
        Task task = requireNonNull(waiting.remove(answer.task()));
        task.lookingUp = false;
        if (!task.isUnfinished()) {
            answer.results().forEach(job.blobs::discard);
        } else if (answer.results().size() == task.results.size()) {
            job.story.note(task.id, Story.Step.FOUND_IN_THE_CACHE, null);
            job.tasks.finish(task, answer.results());
        } else {
            answer.results().forEach(job.blobs::discard);
            task.cacheEntry = answer.entry();
            job.tasks.queueWhenReady(task, false);
        }
    }

    /** Forgets what only an unfinished task needs. */
    static void finished(Task task) {
        task.cacheEntry = null;
        task.cachedFor = List.of();
    }

    void keep(Holder worker, Question.Keep keep, Consumer<Reply> answer) {
        String entry = worker.leases.stream()
                .map(lease -> lease.attempts.get(keep.task()))
                .filter(attempt -> attempt != null && attempt.isCurrent())
                .findFirst()
                .map(attempt -> attempt.task.cacheEntry)
                .orElse(null);
        if (entry == null) {
            answer.accept(new Reply.Done());
        } else {
            keeping.put(++lastTicket, answer);
            job.peers.tell(job.peers.driver, new ToProcess.Keep(lastTicket, entry, keep.results()));
        }
    }

    void kept(long ticket) {
        requireNonNull(keeping.remove(ticket)).accept(new Reply.Done());
    }
}
