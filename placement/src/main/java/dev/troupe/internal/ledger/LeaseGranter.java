package dev.troupe.internal.ledger;

import static java.util.Objects.requireNonNull;

import dev.troupe.internal.wire.Constraints;
import dev.troupe.internal.wire.DriverRoute;
import dev.troupe.internal.wire.HostedActorSpec;
import dev.troupe.internal.wire.LeaseId;
import dev.troupe.internal.wire.NodeId;
import dev.troupe.internal.wire.ToLedger;
import dev.troupe.internal.wire.ToNode;
import java.util.Collection;
import java.util.Comparator;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.PriorityQueue;
import java.util.Set;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** Serves what waits: broken groups first, then the job with the smallest share, and within a job by priority. Of a job's experiments, that with the fewest trials goes first. */
final class LeaseGranter {
    /** Children come before parents, which wait for them. */
    static final Comparator<Request> WITHIN_A_JOB = Comparator.<Request>comparingInt(request -> request.priority)
            .thenComparingInt(request -> request.depth)
            .reversed()
            .thenComparingLong(request -> request.turn);

    private final Ledger ledger;
    private final Map<Request, RequestQueue.Place> unmet = new LinkedHashMap<>();
    private final Map<Lane, RequestQueue> lanes = new LinkedHashMap<>();
    private final Set<Group> broken = new LinkedHashSet<>();

    /** Requests that have changed. Unless something was freed, only they need be looked at. */
    private final Set<Request> fresh = new LinkedHashSet<>();

    private boolean freed;

    /** The version of the membership against which all requests have been judged. */
    private long judgedAt = -1;

    private long lastLease;
    private long lastTurn;

    /** Those who take turns: a job, or one of its experiments. */
    private record Lane(@Nullable LedgerJob job, long experiment) {
        static Lane of(Request request) {
            return new Lane(request.payer(), request.experiment());
        }
    }

    /** @param trials how many of the experiment's trials have their resources */
    private record Cursor(double share, long trials, RequestQueue queue, RequestQueue.Place next) {}

    LeaseGranter(Ledger ledger) {
        this.ledger = ledger;
    }

    Collection<Request> unmet() {
        return unmet.keySet();
    }

    /** Returns the groups that were whole once, and wait for a bundle. */
    Collection<Group> broken() {
        return broken;
    }

    void demand(LedgerJob job, ToLedger.Demand demand) {
        LeaseDemand want = job.want(demand.shape());
        want.wanted = demand.leases();
        want.priority = demand.priority();
        want.depth = demand.depth();
        want.near = demand.near();
        want.brief = demand.brief();
        if (want.hopeEndsMs == 0) {
            // New work may have come since the last was refused, and needs an answer of its own.
            want.unfit = null;
            want.judgedAt = want.leases.isEmpty() ? -1 : want.judgedAt;
        }
        ledger.groups.wantedBy(want);
        review(want);
    }

    void withdraw(LedgerJob job) {
        for (LeaseDemand want : List.copyOf(job.wants.values())) {
            want.wanted = 0;
            review(want);
        }
    }

    /** Something may fit now that did not. */
    void reconsider() {
        freed = true;
    }

    /** A request wants more or less than it did. */
    void review(Request request) {
        while (request instanceof LeaseDemand && request.claims.size() > request.unmet()) {
            ledger.claims.drop(request.claims.getLast());
        }
        if (request.unmet() > 0) {
            if (unmet.containsKey(request)) {
                enqueue(request);
            } else {
                served(request);
            }
            fresh.add(request);
            return;
        }
        dequeue(request);
        fresh.remove(request);
        ledger.claims.dropAll(request.claims);
        ledger.feasibility.forget(request);
        if (request instanceof LeaseDemand want && want.wanted == 0 && want.leases.isEmpty()) {
            want.job.wants.remove(want.shape);
            ledger.groups.unwantedBy(want);
        }
    }

    private void served(Request request) {
        request.waitingSinceMs = ledger.nowMs;
        request.turn = ++lastTurn;
        request.patienceMs = LeaseRevocation.FIRST_PATIENCE_MS;
        if (request.unmet() > 0) {
            enqueue(request);
        }
    }

    private void enqueue(Request request) {
        RequestQueue.Place place = RequestQueue.Place.of(request);
        RequestQueue.Place old = unmet.put(request, place);
        if (!place.equals(old)) {
            RequestQueue queue = lanes.computeIfAbsent(Lane.of(request), _ -> new RequestQueue());
            if (old != null) {
                queue.remove(old);
            }
            queue.add(place);
        }
        if (request instanceof Group group && group.isBroken()) {
            broken.add(group);
        }
    }

    private void dequeue(Request request) {
        RequestQueue.Place place = unmet.remove(request);
        if (place != null) {
            RequestQueue queue = requireNonNull(lanes.get(Lane.of(request)));
            queue.remove(place);
            if (queue.isEmpty()) {
                lanes.remove(Lane.of(request));
            }
            if (request instanceof Group group) {
                broken.remove(group);
            }
        }
    }

    void flush() {
        while (freed || !fresh.isEmpty()) {
            boolean all = freed;
            freed = false;
            Set<Object> hopeless = new HashSet<>();
            broken.stream()
                    .filter(group -> all || fresh.contains(group))
                    .toList()
                    .forEach(group -> serve(group, hopeless));
            serveInOrder(all, hopeless);
            if (!fresh.isEmpty()) {
                ledger.scaling.changed();
            }
            boolean judgeAll = ledger.members.allHaveReported() && judgedAt != ledger.members.version;
            judgedAt = ledger.members.allHaveReported() ? ledger.members.version : -1;
            List<Request> changed = List.copyOf(judgeAll ? unmet.keySet() : fresh);
            fresh.clear();
            changed.stream().filter(request -> request.unmet() > 0).forEach(ledger.feasibility::judge);
        }
    }

    private Collection<RequestQueue> freshQueues() {
        Map<Lane, RequestQueue> queues = new LinkedHashMap<>();
        for (Request request : fresh) {
            queues.computeIfAbsent(Lane.of(request), _ -> new RequestQueue()).add(RequestQueue.Place.of(request));
        }
        return queues.values();
    }

    /** A request that is served goes to the back of its queue, where the lane's cursor meets it again. */
    private void serveInOrder(boolean all, Set<Object> hopeless) {
        PriorityQueue<Cursor> cursors = new PriorityQueue<>(Comparator.comparingDouble(Cursor::share)
                .thenComparingLong(Cursor::trials)
                .thenComparingLong(cursor -> cursor.next.turn()));
        for (RequestQueue queue : all ? lanes.values() : freshQueues()) {
            RequestQueue.Place first = queue.next(null, ledger.members.index.mostFreeCpus());
            if (first != null) {
                cursors.add(new Cursor(shareOf(first.request()), first.request().runningTrials(), queue, first));
            }
        }
        for (Cursor cursor = cursors.poll(); cursor != null; cursor = cursors.poll()) {
            Request request = cursor.next.request();
            double share = shareOf(request);
            if (share > cursor.share) {
                // Another lane of its job has been served since.
                cursors.add(new Cursor(share, cursor.trials, cursor.queue, cursor.next));
                continue;
            }
            boolean served = serve(request, hopeless);
            if (served && !all && request.unmet() > 0) {
                cursor.queue.add(RequestQueue.Place.of(request));
            }
            RequestQueue.Place next = cursor.queue.next(cursor.next, ledger.members.index.mostFreeCpus());
            if (next != null) {
                long trials = cursor.trials + (served && request.experiment() != 0 ? 1 : 0);
                cursors.add(new Cursor(shareOf(request), trials, cursor.queue, next));
            }
        }
    }

    double shareOf(Request request) {
        LedgerJob payer = request.payer();
        return payer == null ? 0 : ledger.members.shareOf(payer.used);
    }

    private boolean serve(Request request, Set<Object> hopeless) {
        boolean served = request.unmet() > 0
                && switch (request) {
                    case LeaseDemand want -> grant(want);
                    case Group group -> ledger.groups.place(group, hopeless);
                };
        if (served) {
            served(request);
        }
        return served;
    }

    private boolean grant(LeaseDemand want) {
        LedgerJob job = want.job;
        HostedActorSpec hosting = job.unstarted;
        ResourceScope room = hosting != null || job.isAttached() ? choose(want) : null;
        if (room == null) {
            return false;
        }
        NodeId node = room.node.spec.id();
        if (hosting != null) {
            job.unstarted = null;
            job.route = new DriverRoute(node, 0);
        }
        if (want.shape.constraints().spread()) {
            job.lastSpreadTo = node;
            job.spreadCount++;
        }
        want.claims.stream()
                .filter(claim -> claim.room.equals(room))
                .findFirst()
                .ifPresent(ledger.claims::drop);
        GrantedLease lease = new GrantedLease(
                new LeaseId(ledger.self.epoch(), ++lastLease),
                want,
                room,
                room.tally.devicesFor(want.shape.resources()));
        ledger.books.add(lease);
        ToLedger.HeldLease offer = new ToLedger.HeldLease(lease.id, job.id, want.shape, room.bundle, lease.gpus, false);
        ledger.endpoint.send(node, new ToNode.Grant(offer, requireNonNull(job.route), hosting));
        return true;
    }

    /** Picks a room that was cleared for the want, or has its large arguments, or else has most left. */
    @Nullable
    ResourceScope choose(LeaseDemand want) {
        Constraints constraints = want.shape.constraints();
        Predicate<ResourceScope> fits = room -> (room.node.isOpenTo(constraints) || Drains.isAwaitedIn(room, want))
                && room.openTo(want).seenBy(want.shape).fits(want.shape.resources())
                && room.couldHold(want.shape)
                && room.node.admits(want.shape, want.depth);
        ResourceScope claimed = want.claims.stream()
                .map(claim -> claim.room)
                .filter(fits)
                .findFirst()
                .orElse(null);
        if (claimed != null) {
            return claimed;
        }
        if (constraints.bundle() != null) {
            List<ResourceScope> rooms = ledger.groups.roomsFor(constraints.bundle()).stream()
                    .filter(fits)
                    .toList();
            if (constraints.spread() && !rooms.isEmpty()) {
                return rooms.get(Math.floorMod(want.job.spreadCount, rooms.size()));
            }
            return rooms.stream()
                    .min(Comparator.<ResourceScope, Boolean>comparing(room -> !want.near.contains(room.node.spec.id()))
                            .thenComparingInt(room -> room.occupants.size()))
                    .orElse(null);
        }
        for (Iterable<LedgerNode> nodes : candidates(want)) {
            for (LedgerNode node : nodes) {
                if (fits.test(node.room)) {
                    return node.room;
                }
            }
        }
        return null;
    }

    private List<Iterable<LedgerNode>> candidates(LeaseDemand want) {
        LedgerNodes members = ledger.members;
        Constraints constraints = want.shape.constraints();
        if (constraints.node() != null) {
            return List.of(members.named(constraints.node()));
        }
        if (constraints.spread()) {
            NodeId last = want.job.lastSpreadTo;
            return List.of(
                    members.reported.tailMap(last, false).values(),
                    members.reported.headMap(last, true).values());
        }
        List<LedgerNode> near = want.near.stream()
                .map(members.reported::get)
                .filter(Objects::nonNull)
                .toList();
        return List.of(near, members.index.withRoomFor(want.shape.resources()));
    }
}
