package dev.troupe.internal.ledger;

import static java.util.Objects.requireNonNull;

import dev.troupe.internal.wire.Amounts;
import dev.troupe.internal.wire.GroupSpec;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Stream;

/**
 * Takes resources from those who have them for those who should: a job below its fair share, work of a higher priority,
 * or a request that has starved. A claim recalls leases at their next task boundary, and keeps others out of the scope
 * meanwhile, so that small requests cannot keep a large one from ever fitting.
 */
final class LeaseRevocation {
    /** How long a request that has nothing running waits before it may claim from anyone. */
    static final long STARVED_MS = 500;

    /** How long a first claim may keep resources idle. */
    static final long FIRST_PATIENCE_MS = 2000;

    private static final long MOST_PATIENCE_MS = 24 * 3_600_000;
    private static final long ROUND_MS = 100;
    private static final int MOST_REQUESTS_A_ROUND = 16;
    private static final int MOST_CLAIMS_A_REQUEST = 256;

    /** Shares that are equal must compare as equal, whatever the rounding. */
    private static final double SLACK = 1e-9;

    /** Compared by identity, as one request may make two claims that look alike. */
    static final class Claim {
        final Request request;
        final ResourceScope scope;
        final Amounts amounts;
        private final List<Occupant> awaited;
        private final long endsMs;

        private Claim(Request request, ResourceScope scope, Amounts amounts, List<Occupant> awaited, long endsMs) {
            this.request = request;
            this.scope = scope;
            this.amounts = amounts;
            this.awaited = awaited;
            this.endsMs = endsMs;
        }

        /** Adds to the free resources what the claim still waits for, as if that had gone. */
        private void vacate(FreeResources free) {
            awaited.stream()
                    .filter(occupant -> !occupant.gone && !occupant.isLent())
                    .forEach(occupant -> occupant.vacate(free));
        }
    }

    record Lapse(Request request, long turn, long longerMs) {
        /** What it waited for has gone after all, so more patience would have paid. What stays for good earns none. */
        void cameTooSoon() {
            if (request.turn == turn) {
                request.patienceMs = Math.max(request.patienceMs, longerMs);
            }
        }
    }

    private final Ledger ledger;
    private final Set<Claim> open = new LinkedHashSet<>();
    private long lastRoundMs;

    LeaseRevocation(Ledger ledger) {
        this.ledger = ledger;
    }

    void drop(Claim claim) {
        open.remove(claim);
        claim.scope.claims.remove(claim);
        claim.request.claims.remove(claim);
        ledger.grants.reconsider();
    }

    void dropAll(List<Claim> claims) {
        List.copyOf(claims).forEach(this::drop);
    }

    void tick() {
        if (ledger.nowMs - lastRoundMs < ROUND_MS && ledger.nowMs >= lastRoundMs) {
            return;
        }
        lastRoundMs = ledger.nowMs;
        List.copyOf(open).forEach(this::review);
        List<Request> waiting = ledger.grants.unmet().stream()
                .filter(request -> request.unfit == null
                        && (request instanceof LeaseDemand demand
                                ? demand.job.isAttached() || demand.job.unstarted != null
                                : request.claims.isEmpty()))
                .sorted(Comparator.<Request, Boolean>comparing(request -> !isBroken(request))
                        .thenComparingDouble(ledger.grants::shareOf)
                        .thenComparing(LeaseGranter.WITHIN_A_JOB))
                .toList();
        // The first in order always try. The rest take turns, so that those who can claim nothing keep nobody from
        // trying.
        Stream<Request> rest = waiting.stream()
                .skip(MOST_REQUESTS_A_ROUND)
                .sorted(Comparator.comparingLong(request -> request.lastTryMs));
        for (Request request : Stream.concat(
                        waiting.stream().limit(MOST_REQUESTS_A_ROUND), rest.limit(MOST_REQUESTS_A_ROUND))
                .toList()) {
            request.lastTryMs = ledger.nowMs;
            switch (request) {
                case LeaseDemand demand -> claimFor(demand);
                case Group group -> claimFor(group);
            }
        }
    }

    private static boolean isBroken(Request request) {
        return request instanceof Group group && group.isBroken();
    }

    /** The claims of later requests give way to one that has starved, or a stream of them would always be in its way. */
    private boolean givesWay(Claim claim, Request request, boolean starved) {
        Request later = claim.request;
        return starved
                && request.turn < later.turn
                && !isBroken(later)
                && outranks(request, later, true)
                && ledger.grants.shareOf(request) <= ledger.grants.shareOf(later) + SLACK;
    }

    /** Gives up a claim that has waited too long, or that what it waits for can no longer satisfy. */
    private void review(Claim claim) {
        if (!open.contains(claim)) {
            return;
        }
        Request request = claim.request;
        boolean late = ledger.nowMs >= claim.endsMs;
        FreeResources then = claim.scope.free.copy();
        for (Claim each : claim.scope.claims.subList(0, claim.scope.claims.indexOf(claim) + 1)) {
            each.vacate(then);
            if (!each.equals(claim)) {
                then.take(each.amounts, List.of());
            }
        }
        if (late
                || !claim.scope.node.isOpen()
                || !(request instanceof Group ? then.firm() : then).covers(claim.amounts)) {
            if (late) {
                long longerMs = Math.min(4 * request.patienceMs, MOST_PATIENCE_MS);
                request.claims.forEach(each -> each.awaited.forEach(
                        occupant -> occupant.outlasted = new Lapse(request, request.turn, longerMs)));
            }
            dropAll(request.claims);
        }
    }

    private boolean isStarved(Request request) {
        boolean runs =
                request instanceof LeaseDemand demand && !demand.shape.actor() && demand.leases.size() > demand.lent;
        return !runs && request.claims.isEmpty() && ledger.nowMs - request.waitingSinceMs >= STARVED_MS;
    }

    private void claimFor(LeaseDemand demand) {
        Amounts amounts = demand.shape.resources();
        boolean contested = isStarved(demand)
                || isBelowItsShare(demand)
                || demand.job.demands.values().stream().anyMatch(other -> other.priority < demand.priority);
        if (!contested || amounts.units().isEmpty()) {
            return;
        }
        List<ResourceScope> scopes =
                ledger.scopes(demand.shape.constraints().bundle()).toList();
        // Tasks end soon, or are at least asked to. Only if no scope can be cleared of them do we wait for anything
        // else.
        for (boolean anyOccupant : List.of(false, true)) {
            for (ResourceScope scope : scopes) {
                boolean eligible = scope.node.isOpen() && scope.couldHold(demand.shape);
                while (eligible
                        && demand.claims.size() < Math.min(demand.unmet(), MOST_CLAIMS_A_REQUEST)
                        && (!anyOccupant || isStarved(demand))) {
                    eligible = claim(demand, scope, amounts, anyOccupant, isStarved(demand));
                }
            }
        }
    }

    /** Spares a search of every node for a lease that {@link #isFair} would let move, when no job has one. */
    private boolean isBelowItsShare(LeaseDemand demand) {
        Map<String, Double> taken = new HashMap<>(demand.job.used);
        LedgerJob.add(taken, demand.shape.resources(), 1 + demand.claims.size());
        double share = ledger.members.shareOf(taken);
        return ledger.jobs.all().stream()
                .filter(job -> !job.equals(demand.job))
                .flatMap(job -> job.demands.values().stream())
                .filter(other -> !other.leases.isEmpty())
                .anyMatch(other -> {
                    Map<String, Double> left = new HashMap<>(other.job.used);
                    LedgerJob.add(left, other.shape.resources(), -1);
                    return ledger.members.shareOf(left) + SLACK >= share;
                });
    }

    private void claimFor(Group group) {
        GroupSpec spec = requireNonNull(group.spec);
        if (!isStarved(group) || !ledger.groups.mayPlace(group)) {
            return;
        }
        for (boolean anyOccupant : List.of(false, true)) {
            Map<Integer, BundlePlacer.Spot<LedgerNode>> layout = group.layout(ledger.members::couldHold, node -> {
                FreeResources cleared = unclaimed(group, node.scope, true);
                yielding(group, node.scope, anyOccupant, true).forEach(occupant -> occupant.vacate(cleared));
                return cleared;
            });
            if (layout != null) {
                Map<LedgerNode, Amounts> sums = new LinkedHashMap<>();
                layout.forEach(
                        (index, spot) -> sums.merge(spot.node(), spec.bundles().get(index), Amounts::plus));
                sums.forEach((node, sum) -> claim(group, node.scope, sum, anyOccupant, true));
                return;
            }
        }
    }

    private List<Claim> binding(Request request, ResourceScope scope, boolean starved) {
        return scope.claims.stream()
                .filter(claim -> !givesWay(claim, request, starved))
                .toList();
    }

    /** Returns what the scope will have once its claims are met. */
    private FreeResources unclaimed(Request request, ResourceScope scope, boolean starved) {
        FreeResources left = request instanceof Group ? scope.free.firm() : scope.free.copy();
        for (Claim claim : binding(request, scope, starved)) {
            claim.vacate(left);
            left.take(claim.amounts, List.of());
        }
        return left;
    }

    private boolean claim(Request request, ResourceScope scope, Amounts amounts, boolean anyOccupant, boolean starved) {
        Predicate<FreeResources> enough = free -> request instanceof LeaseDemand demand
                ? free.seenBy(demand.shape).fits(amounts)
                : free.covers(amounts);
        FreeResources cleared = unclaimed(request, scope, starved);
        List<Occupant> awaited = new ArrayList<>();
        Map<LedgerJob, Map<String, Double>> uses = new HashMap<>();
        for (Iterator<Occupant> each =
                        yielding(request, scope, anyOccupant, starved).iterator();
                !enough.test(cleared) && each.hasNext(); ) {
            Occupant occupant = each.next();
            boolean helps = amounts.units().keySet().stream()
                    .anyMatch(resource -> occupant.amounts.get(resource) > 0
                            && (resource.equals(Amounts.GPU) || cleared.get(resource) < amounts.get(resource)));
            if (helps && (starved || isFair(request, amounts, (GrantedLease) occupant, uses))) {
                awaited.add(occupant);
                occupant.vacate(cleared);
            }
        }
        if (!enough.test(cleared) || (awaited.isEmpty() && request instanceof LeaseDemand)) {
            return false;
        }
        scope.claims.stream()
                .filter(claim -> givesWay(claim, request, starved))
                .toList()
                .forEach(claim -> dropAll(claim.request.claims));
        for (Occupant occupant : awaited) {
            if (occupant instanceof GrantedLease lease && lease.isTask()) {
                ledger.allocations.recall(lease);
            }
            occupant.awaited = true;
            occupant.awaitedAtTurn = request.turn;
        }
        Claim claim = new Claim(request, scope, amounts, awaited, ledger.nowMs + request.patienceMs);
        open.add(claim);
        scope.claims.add(claim);
        request.claims.add(claim);
        return true;
    }

    /** Returns the occupants that the request may wait for: running tasks first, and the youngest first. */
    private Stream<Occupant> yielding(Request request, ResourceScope scope, boolean anyOccupant, boolean starved) {
        List<Claim> binding = binding(request, scope, starved);
        return scope.occupants.reversed().stream()
                .filter(occupant -> !occupant.isLent() && (anyOccupant || occupant.isTask()))
                .filter(occupant -> !occupant.awaited
                        || (starved
                                && request.turn < occupant.awaitedAtTurn
                                && binding.stream().noneMatch(claim -> claim.awaited.contains(occupant))))
                .filter(occupant -> outranks(
                        request,
                        occupant instanceof GrantedLease lease ? lease.demand : ((Reservation) occupant).group,
                        starved))
                .sorted(Comparator.comparing(occupant -> !occupant.isTask()));
    }

    /** Within a job, a lower priority always yields, and an equal one to what has starved, unless both are work and it is more deeply nested. */
    private static boolean outranks(Request request, Request holder, boolean starved) {
        if (!Objects.equals(request.payer(), holder.payer())) {
            return true;
        }
        return !request.equals(holder)
                && (request.priority > holder.priority
                        || (starved
                                && request.priority == holder.priority
                                && (request.depth >= holder.depth
                                        || request instanceof Group
                                        || holder instanceof Group)));
    }

    /** A lease moves between jobs only if its holder is left with as large a share as the taker then has. */
    private boolean isFair(
            Request request, Amounts amounts, GrantedLease lease, Map<LedgerJob, Map<String, Double>> uses) {
        LedgerJob taker = requireNonNull(request.payer());
        LedgerJob holder = lease.demand.job;
        if (taker.equals(holder)) {
            return true;
        }
        Map<String, Double> taken = new HashMap<>(taker.used);
        LedgerJob.add(taken, amounts, 1 + request.claims.size());
        Map<String, Double> left = new HashMap<>(uses.getOrDefault(holder, holder.used));
        LedgerJob.add(left, lease.amounts, -1);
        boolean fair =
                lease.scope.bundle == null && ledger.members.shareOf(left) + SLACK >= ledger.members.shareOf(taken);
        if (fair) {
            uses.put(holder, left);
        }
        return fair;
    }

    boolean busy() {
        return !ledger.grants.unmet().isEmpty();
    }
}
