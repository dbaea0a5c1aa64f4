package dev.troupe.internal.cluster.core;

import static java.util.Objects.requireNonNull;

import dev.troupe.internal.wire.NodeId;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Decides which members this one declares down. Every member runs it; heads act, and at times the leader. Its waits are
 * stretched by whatever could explain a silence short of death: starvation at either end, and a recent start. It
 * declares a member down only once, and stores nothing: gossip rebuilds its view.
 */
public final class DowningRules {
    public static final long TICK_MS = 200;

    /** A gap between ticks that shows this process was paused, so that the silence it saw may be its own. */
    private static final long PAUSE_MS = 1500;

    /** How long an answer to a ping vouches for a member. */
    private static final long FRESH_MS = 1500;

    /** For how long after it is first listed a member is still loading classes. To a new head, that is everyone. */
    static final long STARTING_MS = 30_000;

    private static final double STRETCH_WHILE_STARTING = 1.5;

    /** A member that is not up has no work that waits for the verdict, and has not yet said how starved it is. */
    private static final double STRETCH_WHILE_JOINING = 8;

    static final long LONGEST_WAIT_MS = 60_000;

    private static final Comparator<Listed> BY_AGE = Comparator.comparingInt(Listed::seniority)
            .thenComparingLong(member -> member.node().value());

    /**
     * A member that is listed and not on its way out.
     *
     * @param heads for a head, how many the cluster is meant to have; zero for another node
     * @param seniority lower for one that came up earlier, and {@link Integer#MAX_VALUE} until it is up
     */
    public record Listed(NodeId node, int heads, boolean down, int seniority) {
        boolean head() {
            return heads > 0;
        }

        boolean joining() {
            return seniority == Integer.MAX_VALUE;
        }
    }

    /** One member's report that it cannot reach another. */
    public record Complaint(NodeId observer, NodeId subject) {}

    public sealed interface Effect {}

    public record Ping(NodeId node) implements Effect {}

    public record Down(NodeId node, String reason) implements Effect {}

    private final NodeId self;
    private final long silenceMs;
    private final long quarrelMs;
    private final Map<NodeId, Listed> live = new LinkedHashMap<>();
    private final Set<NodeId> downed = new LinkedHashSet<>();
    private final Set<NodeId> dead = new LinkedHashSet<>();
    private final Set<NodeId> refusing = new LinkedHashSet<>();
    private final Map<NodeId, Long> listedAtMs = new LinkedHashMap<>();
    private final Map<NodeId, Long> silentSinceMs = new LinkedHashMap<>();
    private final Map<NodeId, Long> answeredAtMs = new LinkedHashMap<>();
    private final Map<Complaint, Long> quarrelSinceMs = new LinkedHashMap<>();
    private List<Listed> members = List.of();
    private List<Complaint> complaints = List.of();
    private double ownSlowdown = 1;
    private Map<NodeId, Double> slowdowns = Map.of();
    private @Nullable Long withoutMajoritySinceMs;
    private boolean leader;
    private long decidedAtMs;

    public DowningRules(NodeId self, long silenceMs, long quarrelMs) {
        this.self = self;
        this.silenceMs = silenceMs;
        this.quarrelMs = quarrelMs;
    }

    public void viewChanged(List<Listed> newMembers, List<Complaint> newComplaints, boolean isLeader, long nowMs) {
        members = newMembers;
        leader = isLeader;
        live.clear();
        members.stream().filter(member -> !member.down()).forEach(member -> live.put(member.node(), member));
        // Until gossip shows what was decided here, it must not be decided again.
        downed.retainAll(live.keySet());
        live.keySet().removeAll(downed);
        dead.retainAll(live.keySet());
        refusing.retainAll(live.keySet());
        listedAtMs.keySet().retainAll(live.keySet());
        live.keySet().forEach(node -> listedAtMs.putIfAbsent(node, nowMs));
        complaints = newComplaints.stream()
                .filter(c -> live.containsKey(c.observer()) && live.containsKey(c.subject()))
                .toList();
        if (!busy()) {
            forget();
        }
    }

    /** A member's connection was reset, and a new one refused. */
    public void died(NodeId node) {
        if (live.containsKey(node)) {
            dead.add(node);
        }
    }

    /** A member's port refuses connections, which no starvation explains, though a firewall may. */
    public void refused(NodeId node) {
        if (live.containsKey(node)) {
            refusing.add(node);
        }
    }

    public void starvationChanged(double own, Map<NodeId, Double> others) {
        ownSlowdown = own;
        slowdowns = others;
    }

    public void answered(NodeId node, long nowMs) {
        refusing.remove(node);
        if (silentSinceMs.containsKey(node)) {
            silentSinceMs.put(node, nowMs);
            answeredAtMs.put(node, nowMs);
        }
    }

    /** Returns whether there is trouble that this member may have to settle. Without it, no ticks are needed. */
    public boolean busy() {
        Listed me = live.get(self);
        return me != null && (me.head() || leader) && !(complaints.isEmpty() && dead.isEmpty());
    }

    /** Decides, and pings every member whose fate or vote matters. */
    public List<Effect> tick(long nowMs) {
        List<Effect> effects = new ArrayList<>(decide(nowMs));
        silentSinceMs.keySet().forEach(node -> effects.add(new Ping(node)));
        return effects;
    }

    public List<Down> decide(long nowMs) {
        if (!busy()) {
            return List.of();
        }
        if (nowMs - decidedAtMs > PAUSE_MS) {
            forget();
        }
        decidedAtMs = nowMs;
        watch(nowMs);
        List<Down> downs = verdicts(nowMs);
        if (!downs.isEmpty()) {
            downs.forEach(down -> downed.add(down.node()));
            viewChanged(members, complaints, leader, nowMs);
        }
        return downs;
    }

    private List<Down> verdicts(long nowMs) {
        List<NodeId> heads =
                live.values().stream().filter(Listed::head).map(Listed::node).toList();
        int majority = majority();
        long answering = heads.stream().filter(head -> answering(head, nowMs)).count();
        long lost = heads.stream().filter(head -> lost(head, nowMs)).count();
        if (heads.contains(self)) {
            // Fewer than a majority may act if they are all the heads there are, as when the rest have yet to start.
            if (answering >= majority || answering == heads.size()) {
                discountTimeWithoutMajority(nowMs);
                return removals(nowMs);
            }
            if (withoutMajoritySinceMs == null) {
                withoutMajoritySinceMs = nowMs;
            }
            return lost > 0 && heads.size() - lost < majority
                    ? List.of(new Down(self, "it is cut off from a majority of the " + (2 * majority - 1) + " heads"))
                    : List.of();
        }
        // Heads that restart cannot join until the dead are removed, and no majority is left to remove them.
        boolean someHeadIsDown = members.stream().anyMatch(member -> member.head() && !live.containsKey(member.node()));
        boolean orphaned = heads.isEmpty() || (someHeadIsDown && lost == heads.size() && lost < majority);
        return orphaned ? removals(nowMs) : List.of();
    }

    private int majority() {
        return members.stream().mapToInt(Listed::heads).max().orElse(1) / 2 + 1;
    }

    // This head may have been cut off itself. The first answer after that must not condemn those whose answers follow.
    private void discountTimeWithoutMajority(long nowMs) {
        if (withoutMajoritySinceMs != null) {
            long gapMs = nowMs - withoutMajoritySinceMs;
            silentSinceMs.replaceAll((_, sinceMs) -> Math.min(nowMs, sinceMs + gapMs));
            withoutMajoritySinceMs = null;
        }
    }

    private List<Down> removals(long nowMs) {
        List<Down> downs = silentSinceMs.keySet().stream()
                .filter(node -> lost(node, nowMs) && !defersTo(node, nowMs))
                .map(node -> new Down(node, dead.contains(node) ? "its process has ended" : "it has stopped answering"))
                .toList();
        return downs.isEmpty() ? quarrels(nowMs) : downs;
    }

    // Two heads that are cut from each other alone both have a majority. The older gets the time to act first, or both
    // would go.
    private boolean defersTo(NodeId node, long nowMs) {
        Listed me = requireNonNull(live.get(self));
        Listed other = requireNonNull(live.get(node));
        if (!me.head() || !other.head() || dead.contains(node) || BY_AGE.compare(me, other) < 0) {
            return false;
        }
        long witnesses = complaints.stream()
                .filter(c -> c.subject().equals(node)
                        && requireNonNull(live.get(c.observer())).head())
                .count();
        return witnesses < majority()
                && nowMs - silentSinceMs.getOrDefault(node, nowMs)
                        < stretched(silenceMs, node, nowMs) + stretched(silenceMs, self, nowMs);
    }

    // Two members that cannot reach each other keep gossip from converging, and then no node can join.
    private List<Down> quarrels(long nowMs) {
        List<Complaint> current = complaints.stream()
                .filter(c -> answering(c.observer(), nowMs) && answering(c.subject(), nowMs))
                .toList();
        quarrelSinceMs.keySet().retainAll(current);
        current.forEach(complaint -> quarrelSinceMs.putIfAbsent(complaint, nowMs));
        Comparator<Listed> blame = Comparator.comparing((Listed member) -> !member.head())
                .thenComparingLong(member -> current.stream()
                        .filter(c -> c.observer().equals(member.node())
                                || c.subject().equals(member.node()))
                        .count())
                .thenComparing(BY_AGE);
        return quarrelSinceMs.entrySet().stream()
                .filter(quarrel -> nowMs - quarrel.getValue()
                        >= Math.max(
                                stretched(quarrelMs, quarrel.getKey().observer(), nowMs),
                                stretched(quarrelMs, quarrel.getKey().subject(), nowMs)))
                .flatMap(quarrel ->
                        Stream.of(quarrel.getKey().observer(), quarrel.getKey().subject()))
                .map(node -> requireNonNull(live.get(node)))
                .max(blame)
                .map(member -> List.of(new Down(member.node(), "it and another node cannot reach each other")))
                .orElse(List.of());
    }

    private void watch(long nowMs) {
        Set<NodeId> watched = new LinkedHashSet<>(dead);
        complaints.forEach(complaint -> Collections.addAll(watched, complaint.subject(), complaint.observer()));
        live.values().stream().filter(Listed::head).forEach(head -> watched.add(head.node()));
        watched.remove(self);
        silentSinceMs.keySet().retainAll(watched);
        answeredAtMs.keySet().retainAll(watched);
        watched.forEach(node -> silentSinceMs.putIfAbsent(node, nowMs));
    }

    private boolean answering(NodeId node, long nowMs) {
        Long atMs = answeredAtMs.get(node);
        return node.equals(self) || (!dead.contains(node) && atMs != null && nowMs - atMs <= FRESH_MS);
    }

    // Silence counts only against a member that some failure detector has given up on too.
    private boolean lost(NodeId node, long nowMs) {
        return dead.contains(node)
                || (nowMs - silentSinceMs.getOrDefault(node, nowMs) >= stretched(silenceMs, node, nowMs)
                        && complaints.stream()
                                .anyMatch(complaint -> complaint.subject().equals(node)));
    }

    private long stretched(long waitMs, NodeId node, long nowMs) {
        if (refusing.contains(node)) {
            return waitMs;
        }
        double stretch = Math.max(ownSlowdown, slowdowns.getOrDefault(node, 1.0));
        if (requireNonNull(live.get(node)).joining()) {
            stretch *= STRETCH_WHILE_JOINING;
        } else if (nowMs - requireNonNull(listedAtMs.get(node)) < STARTING_MS * stretch) {
            stretch *= STRETCH_WHILE_STARTING;
        }
        return Math.max(waitMs, Math.min((long) (waitMs * stretch), LONGEST_WAIT_MS));
    }

    private void forget() {
        silentSinceMs.clear();
        answeredAtMs.clear();
        quarrelSinceMs.clear();
        withoutMajoritySinceMs = null;
    }
}
