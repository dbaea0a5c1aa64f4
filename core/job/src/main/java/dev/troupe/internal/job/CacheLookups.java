package dev.troupe.internal.job;

import static dev.troupe.internal.wire.FromProcess.LookedUp.ASK_THE_NODE;
import static dev.troupe.internal.wire.FromProcess.LookedUp.NO_ENTRY;
import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import dev.troupe.internal.channel.BoundedMap;
import dev.troupe.internal.wire.FromProcess;
import dev.troupe.internal.wire.JobReply;
import dev.troupe.internal.wire.JobRequest;
import dev.troupe.internal.wire.Outcome;
import dev.troupe.internal.wire.Payload;
import dev.troupe.internal.wire.RefId;
import dev.troupe.internal.wire.ToProcess;
import dev.troupe.internal.wire.WaitReason;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Holds a cached task back while its driver looks for its results, and has the driver keep those that it makes. If the
 * key depends on a node, the task goes to one, and each attempt is looked up just before it starts.
 */
final class CacheLookups {
    private static final int VERDICTS_KEPT = 10_000;
    private static final int MOST_WARNINGS = 10;

    private final JobPeers peers;
    private final RefGraph refs;
    private final TaskEventLog log;
    private final TaskLifecycle tasks;
    private final boolean enabled;
    private final Map<Long, Consumer<JobReply>> keeping = new HashMap<>();

    /** The driver answers in order. A task has two lookups if an attempt was lost during its own. */
    private final Map<RefId, Deque<Consumer<FromProcess.LookedUp>>> waiting = new HashMap<>();

    private final BoundedMap<RefId, String> verdicts = new BoundedMap<>(VERDICTS_KEPT);
    private final Set<String> warned = new HashSet<>();
    private long lastTicket;
    private long ready;
    private long found;

    CacheLookups(JobPeers peers, RefGraph refs, TaskEventLog log, TaskLifecycle tasks, boolean enabled) {
        this.peers = peers;
        this.refs = refs;
        this.log = log;
        this.tasks = tasks;
        this.enabled = enabled;
    }

    /** Returns whether a task whose arguments are ready now waits for the driver. It takes no resources meanwhile. */
    boolean looksUp(JobTask task) {
        if (task.options.cacheKey() == null || (task.cacheEntry != null && !isOutdated(task)) || !enabled) {
            return false;
        }
        task.cacheEntry = null;
        ready += task.countedAsCached ? 0 : 1;
        task.countedAsCached = true;
        if (containRefs(task.arguments)) {
            refuse(task, "an argument contains a ref, which ends with its job");
            return false;
        }
        task.state = WorkState.Step.IN_CACHE_LOOKUP;
        task.cachedFor = valuesOf(task.arguments).toList();
        ask(task, null, answer -> {
            task.state = task.state == WorkState.Step.IN_CACHE_LOOKUP ? WorkState.Step.READY : task.state;
            if (!finishes(task, task.isUnfinished(), answer) && task.isUnfinished()) {
                task.cacheEntry = answer.entry();
                tasks.queueWhenReady(task, false);
            }
        });
        return true;
    }

    /** Looks again for a task that is about to run, if its key has waited for its node. */
    void lookUp(JobProcess worker, JobRequest.LookUp question, Consumer<JobReply> reply) {
        Attempt attempt = worker.attemptAt(question.task());
        if (attempt == null) {
            reply.accept(new JobReply.Halt());
            return;
        }
        JobTask task = attempt.task;
        boolean hasMissed = attempt.cacheEntry != null;
        attempt.cacheEntry = null;
        if (!ASK_THE_NODE.equals(task.cacheEntry) || !RefGraph.haveValues(task.arguments) || isOutdated(task)) {
            reply.accept(new JobReply.Done());
            return;
        }
        ask(task, question.node(), answer -> {
            // The key for what it has done says less about why it had to run.
            if (!hasMissed || !answer.results().isEmpty() || NO_ENTRY.equals(answer.entry())) {
                finishes(task, attempt.isCurrent(), answer);
            }
            attempt.cacheEntry = answer.survey() == null ? answer.entry() : null;
            reply.accept(
                    attempt.isCurrent()
                            ? requireNonNullElse(answer.survey(), new JobReply.Done())
                            : new JobReply.Halt());
        });
    }

    private void ask(JobTask task, @Nullable Map<String, String> node, Consumer<FromProcess.LookedUp> then) {
        waiting.computeIfAbsent(task.id, _ -> new ArrayDeque<>(1)).add(then);
        // A function that is too large to travel inline is the first argument.
        List<Payload> inputs = Stream.<Payload>concat(
                        Stream.ofNullable(task.invocation.function()),
                        task.arguments.stream().map(argument -> (Payload) refs.shareWith(argument, peers.driver)))
                .toList();
        peers.tell(peers.driver, new ToProcess.LookUp(task.id, requireNonNull(task.options.cacheKey()), inputs, node));
    }

    /** An argument that was lost and rebuilt may differ from the one that the entry is named for. */
    static boolean isOutdated(JobTask task) {
        return task.cacheEntry != null && !valuesOf(task.arguments).toList().equals(task.cachedFor);
    }

    private static Stream<Outcome> valuesOf(List<RefEntry> entries) {
        return entries.stream()
                .flatMap(entry -> entry.parts == null ? Stream.ofNullable(entry.outcome) : valuesOf(entry.parts));
    }

    private static boolean containRefs(List<RefEntry> entries) {
        return entries.stream()
                .anyMatch(entry -> entry.parts == null ? !entry.inner.isEmpty() : containRefs(entry.parts));
    }

    void lookedUp(FromProcess.LookedUp answer) {
        Deque<Consumer<FromProcess.LookedUp>> askers = requireNonNull(waiting.get(answer.task()));
        Consumer<FromProcess.LookedUp> asker = askers.remove();
        if (askers.isEmpty()) {
            waiting.remove(answer.task());
        }
        asker.accept(answer);
    }

    /** Finishes a task with what was found for it, if that is whole and still wanted. */
    private boolean finishes(JobTask task, boolean wanted, FromProcess.LookedUp answer) {
        if (wanted && answer.results().size() == task.results.size()) {
            log.note(task.id, TaskEventLog.Step.FOUND_IN_THE_CACHE, null);
            if (!task.rebuilding) {
                found++;
                note(task, "It came from the task cache");
            }
            tasks.detach(task);
            tasks.finish(task, answer.results());
            return true;
        }
        answer.results().forEach(refs::discard);
        if (!wanted || answer.entry() == null) {
            return false;
        }
        switch (answer.entry()) {
            case NO_ENTRY -> refuse(task, answer.why());
            case ASK_THE_NODE -> note(task, "It is looked for in the task cache once it has a node");
            default -> note(task, "It missed the task cache, as " + answer.why());
        }
        return false;
    }

    private void refuse(JobTask task, String why) {
        note(task, "It is not cached, as " + why);
        if (warned.size() < MOST_WARNINGS && warned.add(why)) {
            peers.warn(task.describe() + " is not cached, as " + why);
        }
    }

    private void note(JobTask task, String verdict) {
        task.results.forEach(result -> verdicts.put(result.id, verdict));
    }

    /** Adds what the cache had for a task, if it is among the latest that were cached. */
    WaitReason explain(RefId id, WaitReason state) {
        String verdict = verdicts.get(id);
        return verdict == null ? state : new WaitReason.Cached(state, verdict);
    }

    Set<RefId> explained() {
        return verdicts.keys();
    }

    /** Tells the user, at the job's end. */
    void summarize() {
        if (ready > 0) {
            peers.warn(
                    found + " of " + ready + (ready == 1 ? " cached task" : " cached tasks") + " came from the cache");
        }
    }

    void withhold(JobProcess worker, JobRequest.Withhold withhold, Consumer<JobReply> answer) {
        Attempt attempt = worker.attemptAt(withhold.task());
        if (attempt != null) {
            attempt.cacheEntry = null;
            refuse(attempt.task, withhold.why());
        }
        answer.accept(new JobReply.Done());
    }

    void keep(JobProcess worker, JobRequest.Keep keep, Consumer<JobReply> answer) {
        Attempt attempt = worker.attemptAt(keep.task());
        String entry = attempt == null
                ? null
                : ASK_THE_NODE.equals(attempt.task.cacheEntry) ? attempt.cacheEntry : attempt.task.cacheEntry;
        if (entry == null || entry.equals(NO_ENTRY)) {
            answer.accept(new JobReply.Done());
        } else {
            keeping.put(++lastTicket, answer);
            peers.tell(peers.driver, new ToProcess.Keep(lastTicket, entry, keep.results()));
        }
    }

    void kept(long ticket) {
        requireNonNull(keeping.remove(ticket)).accept(new JobReply.Done());
    }
}
