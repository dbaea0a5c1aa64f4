package dev.troupe.internal.cluster.core;

import dev.troupe.internal.wire.NodeId;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * Decides whom this member sends heartbeats, and who has fallen silent. The oldest head watches everybody, and everybody
 * watches it and those that it has messages for, and probes stand in for heartbeats, so an idle node answers one message a round. Trouble with a head
 * widens the watch. Rounds are counted, and not timed, so a pause of this process counts against nobody. Nothing is stored.
 */
public final class Heartbeats {
    public static final long ROUND_MS = 1000;

    /** For how many rounds after a message to it a member is watched. */
    static final int PARTNER_ROUNDS = 10;

    /** So often one more member is asked, in turn, so that two idle ones learn that they are cut apart. */
    static final int PATROL_ROUNDS = 60;

    /** How many of the others each member watches while no head does. */
    static final int NEIGHBOURS = 9;

    /** More rounds for a first answer, which may need a connection. Nothing waits for a patrol's. */
    static final int TO_CONNECT = 2;

    static final int TO_CONNECT_ON_PATROL = 10;

    /**
     * A member, until it has been removed: one that is down must be found silent for that.
     *
     * @param sound whether it is up, and nobody has found it silent
     */
    public record Listed(NodeId node, boolean head, boolean sound, int seniority) {}

    private final NodeId self;
    private final int patience;
    private final Map<NodeId, Integer> roundsLeft = new LinkedHashMap<>();
    private final Map<NodeId, Integer> partners = new LinkedHashMap<>();
    private final Set<NodeId> silent = new LinkedHashSet<>();
    private final Set<NodeId> patrolled = new HashSet<>();
    private final Set<NodeId> answered = new HashSet<>();
    private final Set<NodeId> spared = new HashSet<>();

    /** The others, in a ring that starts after this member. */
    private List<NodeId> others = List.of();

    private Set<NodeId> listed = Set.of();
    private Set<NodeId> heads = Set.of();
    private Set<NodeId> always = Set.of();
    private boolean head;
    private long round;

    /** A member is silent once it has left a heartbeat unanswered for {@code patience} rounds. */
    public Heartbeats(NodeId self, int patience) {
        this.self = self;
        this.patience = patience;
    }

    public void viewChanged(Collection<Listed> members) {
        others = members.stream()
                .map(Listed::node)
                .filter(node -> !node.equals(self))
                .sorted(Comparator.comparing((NodeId node) -> node.value() < self.value())
                        .thenComparingLong(NodeId::value))
                .toList();
        listed = new HashSet<>(others);
        roundsLeft.keySet().retainAll(listed);
        partners.keySet().retainAll(listed);
        silent.retainAll(listed);
        patrolled.retainAll(listed);
        List<Listed> byAge = members.stream()
                .filter(Listed::head)
                .sorted(Comparator.comparingInt(Listed::seniority)
                        .thenComparingLong(member -> member.node().value()))
                .toList();
        heads = byAge.stream().map(Listed::node).collect(Collectors.toCollection(LinkedHashSet::new));
        head = heads.remove(self);
        boolean calm = !byAge.isEmpty() && byAge.stream().allMatch(Listed::sound);
        always = new LinkedHashSet<>();
        if (head && (!calm || byAge.getFirst().node().equals(self))) {
            always.addAll(others);
        } else if (head || !calm) {
            always.addAll(heads);
        } else {
            always.add(byAge.getFirst().node());
        }
        if (byAge.stream().noneMatch(Listed::sound)) {
            // Those that have been found silent must not hide the ones behind them.
            Set<NodeId> sound =
                    members.stream().filter(Listed::sound).map(Listed::node).collect(Collectors.toSet());
            others.stream().limit(NEIGHBOURS).forEach(always::add);
            others.stream().filter(sound::contains).limit(NEIGHBOURS).forEach(always::add);
        }
    }

    /** Notes a message for a member, or with null for a record, which any head may hold. */
    public void sentTo(@Nullable NodeId node) {
        for (NodeId each : node == null ? heads : Set.of(node)) {
            if (listed.contains(each)) {
                partners.put(each, PARTNER_ROUNDS);
            }
        }
    }

    public void answered(NodeId node) {
        patrolled.remove(node);
        if (roundsLeft.replace(node, patience + 1) != null) {
            answered.add(node);
            silent.remove(node);
        }
    }

    /** The heartbeat or probe of a head that watches us shows enough: if ours do not reach it, it finds that out itself. */
    public void called(NodeId node) {
        if (!head && heads.contains(node) && always.contains(node)) {
            spare(node);
        }
    }

    /** Probes have other connections than heartbeats, so they do not stand in between heads, nor for a patrol. */
    public void answeredProbe(NodeId node) {
        if (!heads.contains(node) && !patrolled.contains(node)) {
            spare(node);
        }
    }

    private void spare(NodeId node) {
        if (roundsLeft.replace(node, patience + 2) != null) {
            answered.add(node);
            silent.remove(node);
            spared.add(node);
        }
    }

    /** Returns those that get a heartbeat now. Nobody is let go before it has answered. */
    public List<NodeId> round() {
        answered.stream()
                .filter(node -> !always.contains(node) && !partners.containsKey(node))
                .forEach(roundsLeft::remove);
        roundsLeft.replaceAll((_, left) -> Math.max(0, left - 1));
        roundsLeft.forEach((node, left) -> {
            if (left == 0) {
                silent.add(node);
            }
        });
        always.forEach(node -> watch(node, TO_CONNECT));
        partners.keySet().forEach(node -> watch(node, TO_CONNECT));
        partners.replaceAll((_, left) -> left - 1);
        partners.values().removeIf(left -> left == 0);
        if (++round % PATROL_ROUNDS == 0 && !others.isEmpty()) {
            NodeId next = others.get((int) ((round / PATROL_ROUNDS - 1) % others.size()));
            patrolled.add(next);
            spared.remove(next);
            watch(next, TO_CONNECT_ON_PATROL);
        }
        List<NodeId> asked = new ArrayList<>(roundsLeft.keySet());
        asked.removeAll(spared);
        answered.clear();
        spared.clear();
        return asked;
    }

    private void watch(NodeId node, int toConnect) {
        roundsLeft.merge(node, patience + toConnect, Math::min);
    }

    public Set<NodeId> silent() {
        return Collections.unmodifiableSet(silent);
    }
}
