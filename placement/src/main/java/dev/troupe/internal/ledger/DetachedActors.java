package dev.troupe.internal.ledger;

import static java.util.Objects.requireNonNullElse;

import dev.troupe.internal.channel.BoundedMap;
import dev.troupe.internal.wire.BlobId;
import dev.troupe.internal.wire.HostedActorSpec;
import dev.troupe.internal.wire.JobId;
import dev.troupe.internal.wire.NodeId;
import dev.troupe.internal.wire.QueryResult;
import dev.troupe.internal.wire.ToJob;
import dev.troupe.internal.wire.ToLedger;
import dev.troupe.internal.wire.ToLedger.Kept;
import dev.troupe.internal.wire.ToNode;
import dev.troupe.internal.wire.WorkerId;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Takes detached actors from one job to the next. A state that is too large for the journal goes to the disks of the
 * heads, so its last job and node may go before there is a next. A record repeats its request for a job, so a new ledger
 * simply asks the heads again.
 *
 * <p>A stop first has every state saved, and ends nothing. It is called off if one cannot be, and is otherwise forced on the
 * actors that have none.
 */
final class DetachedActors {
    /** The writer of the heads' copies, which is no process. */
    private static final WorkerId HEADS = new WorkerId(-2);

    /** How long after a stop's deadline its jobs are waited for, and after that no actor starts. */
    private static final long STOP_MS = 30_000;

    private static final int MOST_NAMED = 10;
    private static final int STATES_REMEMBERED = 1000;

    private final Ledger ledger;

    private final BoundedMap<BlobId, StateTries> tries = new BoundedMap<>(STATES_REMEMBERED);

    private long graceMs;
    private boolean forced;
    private @Nullable String refusal;
    private long saveByMs;
    private long stoppedUntilMs = Long.MIN_VALUE;

    DetachedActors(Ledger ledger) {
        this.ledger = ledger;
    }

    /** Returns what a job that has not started can start from, or null if it must wait. */
    @Nullable
    HostedActorSpec prepare(LedgerJob job, HostedActorSpec hosting) {
        HostedActorSpec.LargeState state = hosting.largeState();
        HostedActorSpec ready = state == null ? hosting : withCopy(job, hosting, state);
        return isStopping() || job.tries.isResting(ledger.nowMs) ? null : ready;
    }

    private @Nullable HostedActorSpec withCopy(
            LedgerJob job, HostedActorSpec hosting, HostedActorSpec.LargeState state) {
        job.tries = requireNonNullElse(tries.get(state.blob()), job.tries);
        tries.put(state.blob(), job.tries);
        BlobId copy = new BlobId(job.id, HEADS, 0);
        List<NodeId> heads = ledger.members.reported.values().stream()
                .filter(node -> node.spec.head() && node.drain == null)
                .map(node -> node.spec.id())
                .toList();
        job.kept.keySet().retainAll(heads);
        for (NodeId head : heads) {
            // A store that had no room may have some now.
            if (job.kept.getOrDefault(head, Kept.ON_DISK) == Kept.ON_DISK && job.keeping.add(head)) {
                ledger.endpoint.send(head, new ToNode.KeepState(state, copy));
            }
        }
        boolean copying =
                !ledger.members.allHaveReported() || !job.kept.keySet().containsAll(heads);
        List<NodeId> sources = heads.stream()
                .filter(head -> job.kept.get(head) == Kept.IN_STORE_TOO)
                .toList();
        boolean kept = !sources.isEmpty() || job.kept.containsValue(Kept.ON_DISK);
        JobId last = state.blob().job();
        // Once the heads have failed, their further tries do not put off the end of a drain.
        if (ledger.jobs.isAttached(last) && (copying ? ledger.jobs.of(last).stays == null : kept)) {
            ledger.endpoint.send(last, new ToJob.Keeping(!copying));
        }
        if (copying && isStopping()) {
            stoppedUntilMs = Math.max(stoppedUntilMs, ledger.nowMs + 2 * STOP_MS);
        }
        if (copying || (kept && sources.isEmpty())) {
            return null;
        }
        if (kept) {
            return hosting.readingFrom(copy, state.size(), sources);
        }
        // No head could take the state, so the last job holds on to it.
        if (!ledger.jobs.isKnown(last) || state.nodes().stream().noneMatch(ledger.members.reported::containsKey)) {
            return hosting.readingFrom(state.blob(), state.size(), List.of());
        }
        ledger.jobs.of(last).stays = new ToLedger.Stays("no head could take the state of actor " + hosting.name()
                + ", of " + state.size() + " bytes; see their logs");
        return hosting;
    }

    void kept(NodeId head, ToLedger.StateKept answer) {
        LedgerJob job = ledger.jobs.of(answer.job());
        job.keeping.remove(head);
        job.kept.put(head, answer.how());
    }

    void drop(BlobId state) {
        Stream.concat(ledger.members.reported.keySet().stream(), ledger.members.awaited.stream())
                .forEach(node -> ledger.endpoint.send(node, new ToNode.DropState(state)));
    }

    /** Has every detached actor saved and stopped. They start again by themselves if the cluster does not stop after all. */
    void stop(long graceMs, boolean force) {
        this.graceMs = graceMs;
        forced = force;
        refusal = null;
        saveByMs = ledger.nowMs + graceMs;
        stoppedUntilMs = saveByMs + 2 * STOP_MS;
        for (LedgerJob job : ledger.jobs.all()) {
            job.stays = null;
            // A head may have room by now.
            job.kept.values().removeIf(Kept.NOWHERE::equals);
            tellIfStopping(job);
        }
    }

    void tellIfStopping(LedgerJob job) {
        if (isStopping() && job.isHosted()) {
            ledger.endpoint.send(job.id, new ToJob.Stopping(Math.max(0, saveByMs - ledger.nowMs), forced));
        }
    }

    private boolean isStopping() {
        return ledger.nowMs < stoppedUntilMs;
    }

    /** Returns whether a stop has nothing more to wait for. */
    boolean advanceStop() {
        if (!forced && refusal == null) {
            if (!isOverdue() && !(ledger.members.allHaveReported() && unsaved().allMatch(job -> job.stays != null))) {
                return false;
            }
            List<String> reasons = reasonsToStay();
            if (reasons.isEmpty()) {
                stop(graceMs, true);
            } else {
                refusal = String.join("; ", reasons.subList(0, Math.min(reasons.size(), MOST_NAMED)))
                        + (reasons.size() > MOST_NAMED ? "; and " + (reasons.size() - MOST_NAMED) + " more" : "");
                stoppedUntilMs = Long.MIN_VALUE;
            }
        }
        return isOverdue()
                || (ledger.members.allHaveReported() && unsaved().findAny().isEmpty());
    }

    private boolean isOverdue() {
        return ledger.nowMs + STOP_MS >= stoppedUntilMs;
    }

    private List<String> reasonsToStay() {
        return Stream.concat(
                        unsaved()
                                .flatMap(job -> Stream.ofNullable(
                                        job.stays == null
                                                ? "the actor of job " + job.id + " has not been saved in time"
                                                : job.stays.unsaved())),
                        ledger.members.allHaveReported()
                                ? Stream.empty()
                                : Stream.of("a node has not said what it runs"))
                .toList();
    }

    QueryResult.Drained outcomeOfStop() {
        return new QueryResult.Drained(refusal, refusal == null ? lost() : List.of());
    }

    /** Names what a stop has lost. */
    private List<String> lost() {
        return Stream.concat(
                        ledger.members.reported.keySet().stream()
                                .flatMap(node -> ledger.drains.killedOn(node).stream()),
                        unsaved().map(job -> "the actor of job " + job.id))
                .toList();
    }

    private Stream<LedgerJob> unsaved() {
        return ledger.jobs.all().stream().filter(LedgerJob::isHosted);
    }
}
