package dev.troupe.internal.ledger;

import static java.util.Objects.requireNonNull;

import dev.troupe.internal.wire.Constraints;
import dev.troupe.internal.wire.DriverRoute;
import dev.troupe.internal.wire.HostedActorSpec;
import dev.troupe.internal.wire.LeaseId;
import dev.troupe.internal.wire.NodeId;
import dev.troupe.internal.wire.ToLedger;
import dev.troupe.internal.wire.ToNode;
import java.util.ArrayList;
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
    /** What is in the lanes, but for the groups, which cannot be placed until every member has reported. */
    private final Set<Request> leaseDemands = new LinkedHashSet<>();

    private final Set<Group> broken = new LinkedHashSet<>();

    /** Requests that have changed. Unless something was freed, only they need be looked at. */
    private final Set<Request> fresh = new LinkedHashSet<>();

    private final BundleDemands inBundles = new BundleDemands();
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

    void demand(LedgerJob job, ToLedger.Demand message) {
        LeaseDemand demand = job.demand(message.shape());
        demand.wanted = message.leases();
        demand.priority = message.priority();
        demand.depth = message.depth();
        demand.near = message.near();
        demand.brief = message.brief();
        if (demand.hopeEndsMs == 0) {
            // New work may have come since the last was refused, and needs an answer of its own.
            demand.unfit = null;
            demand.judgedAt = demand.leases.isEmpty() ? -1 : demand.judgedAt;
        }
        ledger.groups.wantedBy(demand);
        review(demand);
    }

    void withdraw(LedgerJob job) {
        for (LeaseDemand demand : List.copyOf(job.demands.values())) {
            demand.wanted = 0;
            review(demand);
        }
    }

    /** Something may fit now that did not. */
    void reconsider() {
        freed = true;
        inBundles.wakeAll();
    }

    /** Something may fit on this node that did not. */
    void reconsider(LedgerNode node) {
        freed = true;
        inBundles.wakeOn(node);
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
        if (request instanceof LeaseDemand demand && demand.wanted == 0 && demand.leases.isEmpty()) {
            demand.job.demands.remove(demand.shape);
            ledger.groups.unwantedBy(demand);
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
        if (BundleDemands.takes(request)) {
            inBundles.add(request);
        } else if (!place.equals(old)) {
            RequestQueue queue = lanes.computeIfAbsent(Lane.of(request), _ -> new RequestQueue());
            if (old != null) {
                queue.remove(old);
            } else if (request instanceof LeaseDemand) {
                leaseDemands.add(request);
            }
            queue.add(place);
        }
        if (request instanceof Group group && group.isBroken()) {
            broken.add(group);
        }
    }

    private void dequeue(Request request) {
        RequestQueue.Place place = unmet.remove(request);
        if (place != null && BundleDemands.takes(request)) {
            inBundles.remove(request);
        } else if (place != null) {
            leaseDemands.remove(request);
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
            Set<Request> woken = inBundles.takeWoken();
            List<Request> outside = new ArrayList<>();
            fresh.forEach(request -> (BundleDemands.takes(request) ? woken : outside).add(request));
            if (all && ledger.members.allHaveReported()) {
                serveInOrder(lanes.values(), true, hopeless);
            } else {
                serveInOrder(queuesOf(all ? leaseDemands : outside), false, hopeless);
            }
            serveInOrder(queuesOf(woken), false, hopeless);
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

    private static Collection<RequestQueue> queuesOf(Collection<Request> requests) {
        Map<Lane, RequestQueue> queues = new LinkedHashMap<>();
        for (Request request : requests) {
            queues.computeIfAbsent(Lane.of(request), _ -> new RequestQueue()).add(RequestQueue.Place.of(request));
        }
        return queues.values();
    }

    /** A request that is served goes to the back of its queue, where the lane's cursor meets it again. */
    private void serveInOrder(Collection<RequestQueue> queues, boolean areLanes, Set<Object> hopeless) {
        if (queues.isEmpty()) {
            return;
        }
        PriorityQueue<Cursor> cursors = new PriorityQueue<>(Comparator.comparingDouble(Cursor::share)
                .thenComparingLong(Cursor::trials)
                .thenComparingLong(cursor -> cursor.next.turn()));
        for (RequestQueue queue : queues) {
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
            if (served && !areLanes && request.unmet() > 0) {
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
                    case LeaseDemand demand -> grant(demand);
                    case Group group -> ledger.groups.place(group, hopeless);
                };
        if (served) {
            served(request);
        }
        return served;
    }

    private boolean grant(LeaseDemand demand) {
        LedgerJob job = demand.job;
        HostedActorSpec hosting = job.unstarted;
        ResourceScope scope = hosting != null ? chooseUntried(demand) : job.isAttached() ? choose(demand) : null;
        if (scope == null) {
            return false;
        }
        NodeId node = scope.node.spec.id();
        if (hosting != null) {
            job.unstarted = null;
            ledger.jobs.route(job, new DriverRoute(node, 0));
        }
        if (demand.shape.constraints().spread()) {
            job.lastSpreadTo = node;
            job.spreadCount++;
        }
        demand.claims.stream()
                .filter(claim -> claim.scope.equals(scope))
                .findFirst()
                .ifPresent(ledger.claims::drop);
        GrantedLease lease = new GrantedLease(
                new LeaseId(ledger.self.epoch(), ++lastLease),
                demand,
                scope,
                scope.free.devicesFor(demand.shape.resources()));
        ledger.allocations.add(lease);
        ToLedger.HeldLease offer =
                new ToLedger.HeldLease(lease.id, job.id, demand.shape, scope.bundle, lease.gpus, false);
        ledger.endpoint.send(node, new ToNode.Grant(offer, requireNonNull(job.route), hosting));
        return true;
    }

    /** The nodes that could not read a detached actor's state take turns with the others, as their stores may stay full. */
    private @Nullable ResourceScope chooseUntried(LeaseDemand demand) {
        Set<NodeId> tried = demand.job.tries.nodes();
        ResourceScope untried = choose(demand, tried);
        ResourceScope scope = untried != null || tried.isEmpty() ? untried : choose(demand);
        if (scope != null) {
            demand.job.tries.add(scope.node.spec.id(), ledger.nowMs);
        }
        return scope;
    }

    @Nullable
    ResourceScope choose(LeaseDemand demand) {
        return choose(demand, Set.of());
    }

    /** Picks a scope that was cleared for the demand, or has its large arguments, or else has most left. */
    private @Nullable ResourceScope choose(LeaseDemand demand, Set<NodeId> avoided) {
        Constraints constraints = demand.shape.constraints();
        Predicate<ResourceScope> fits = scope -> (scope.node.isOpenTo(constraints) || Drains.isAwaitedIn(scope, demand))
                && scope.openTo(demand).seenBy(demand.shape).fits(demand.shape.resources())
                && scope.couldHold(demand.shape)
                && scope.node.admits(demand.shape, demand.depth)
                && !avoided.contains(scope.node.spec.id());
        ResourceScope claimed = demand.claims.stream()
                .map(claim -> claim.scope)
                .filter(fits)
                .findFirst()
                .orElse(null);
        if (claimed != null) {
            return claimed;
        }
        if (constraints.bundle() != null) {
            List<ResourceScope> scopes = ledger.groups.scopesFor(constraints.bundle()).stream()
                    .filter(fits)
                    .toList();
            if (constraints.spread() && !scopes.isEmpty()) {
                return scopes.get(Math.floorMod(demand.job.spreadCount, scopes.size()));
            }
            return scopes.stream()
                    .min(Comparator.<ResourceScope, Boolean>comparing(
                                    scope -> !demand.near.contains(scope.node.spec.id()))
                            .thenComparingInt(scope -> scope.occupants.size()))
                    .orElse(null);
        }
        for (Iterable<LedgerNode> nodes : candidates(demand)) {
            for (LedgerNode node : nodes) {
                if (fits.test(node.scope)) {
                    return node.scope;
                }
            }
        }
        return null;
    }

    private List<Iterable<LedgerNode>> candidates(LeaseDemand demand) {
        LedgerNodes members = ledger.members;
        Constraints constraints = demand.shape.constraints();
        if (constraints.node() != null) {
            return List.of(members.named(constraints.node()));
        }
        if (constraints.spread()) {
            NodeId last = demand.job.lastSpreadTo;
            return List.of(
                    members.reported.tailMap(last, false).values(),
                    members.reported.headMap(last, true).values());
        }
        List<LedgerNode> near = demand.near.stream()
                .map(members.reported::get)
                .filter(Objects::nonNull)
                .toList();
        return List.of(near, members.index.withRoomFor(demand.shape.resources()));
    }
}
