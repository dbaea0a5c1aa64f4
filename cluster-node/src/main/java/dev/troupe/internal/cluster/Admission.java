package dev.troupe.internal.cluster;

import static java.util.Objects.requireNonNull;

import dev.troupe.internal.grpc.HostPort;
import dev.troupe.internal.grpc.ProbeResult;
import dev.troupe.internal.grpc.ProbeResult.Description;
import dev.troupe.internal.journal.ClusterIdentity;
import dev.troupe.internal.wire.NodeId;
import dev.troupe.internal.wire.Wire;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Decides, from what other nodes answer, whether a node that is starting joins, founds, waits or gives up. A head never
 * joins an older generation of its own cluster. It keeps only a count of silent rounds, which a restart begins anew.
 */
final class Admission {
    /** Founding again ends the work of every node that is alive after all, so a silent one is asked this many times. */
    private static final int SILENT_ROUNDS = 3;

    sealed interface Step {}

    record Join(Description through) implements Step {}

    record Found() implements Step {}

    record Wait(String reason) implements Step {}

    record Refuse(String reason) implements Step {}

    /**
     * A member that is up, and not on its way out.
     *
     * @param seniority lower for a member that came up earlier
     */
    record Named(String name, HostPort address, int seniority) {
        boolean clashesWith(Named other) {
            return !other.address.equals(address) && (name.equals(other.name) || name.equals(other.address.toString()));
        }
    }

    private final NodeId self;
    private final HostPort address;
    private final int heads;
    private final List<HostPort> seeds;
    private final Function<HostPort, String> refusal;
    private int silentRounds;

    /**
     * Prepares a node's admission.
     *
     * @param heads for a head, how many the cluster is meant to have; zero for another node
     * @param refusal says that a seed has other credentials
     */
    Admission(NodeId self, HostPort address, int heads, List<HostPort> seeds, Function<HostPort, String> refusal) {
        this.refusal = refusal;
        this.self = self;
        this.address = address;
        this.heads = heads;
        this.seeds = seeds;
    }

    /**
     * @param own what a head's journal says now, or what another node remembers
     * @param answers from the seeds, and from the members that a head remembers
     */
    Step next(@Nullable ClusterIdentity own, Map<HostPort, ProbeResult> answers) {
        List<Description> usable = new ArrayList<>();
        for (Map.Entry<HostPort, ProbeResult> answer : answers.entrySet()) {
            HostPort at = answer.getKey();
            if (answer.getValue() instanceof ProbeResult.OtherVersion(int version)) {
                return new Refuse(Wire.versionMismatch("the node at " + at, version));
            }
            if (answer.getValue() instanceof ProbeResult.Stranger && seeds.contains(at)) {
                return new Refuse(refusal.apply(at));
            }
            if (answer.getValue() instanceof Description other && other.joined()) {
                ClusterIdentity theirs = requireNonNull(other.lineage());
                // The address of a remembered member may since have gone to a node of another cluster.
                if (!seeds.contains(at) && own != null && !own.clusterId().equals(theirs.clusterId())) {
                    continue;
                }
                if (heads > 0
                        && own != null
                        && own.clusterId().equals(theirs.clusterId())
                        && theirs.generation() < own.generation()) {
                    continue;
                }
                if (awaitsNewsOfLastHead(own, other, answers)) {
                    return new Wait("the node at " + at + " has yet to notice that the last head has gone");
                }
                Optional<String> objection = objection(own, at, other, theirs);
                if (objection.isPresent()) {
                    return new Refuse(objection.get());
                }
                usable.add(other);
            }
        }
        return usable.stream()
                .max(Comparator.comparingLong((Description other) ->
                                requireNonNull(other.lineage()).generation())
                        .thenComparing(other -> other.self().up()))
                .<Step>map(Join::new)
                .orElseGet(() -> heads > 0 ? foundOrWait(requireNonNull(own), answers) : noSeed());
    }

    /** A sole head may be back with its journal at another address, as a pod is, before the failure detector has missed it. */
    private boolean awaitsNewsOfLastHead(
            @Nullable ClusterIdentity own, Description other, Map<HostPort, ProbeResult> answers) {
        return heads == 1
                && other.heads() == 1
                && Objects.equals(own, other.lineage())
                && otherHeadsIn(other) > 0
                && answers.values().stream()
                        .noneMatch(answer -> answer instanceof Description each
                                && each.joined()
                                && each.self().head());
    }

    private long otherHeadsIn(Description other) {
        return other.members().stream()
                .filter(member ->
                        member.head() && member.reachable() && !member.address().equals(address))
                .count();
    }

    private Optional<String> objection(
            @Nullable ClusterIdentity own, HostPort at, Description other, ClusterIdentity theirs) {
        if (heads > 0 && other.heads() != heads) {
            return Optional.of("the cluster at " + at + " was founded with --heads " + other.heads()
                    + ", but this head has --heads " + heads);
        }
        if (heads > 0 && otherHeadsIn(other) >= heads) {
            return Optional.of("the cluster at " + at + " already has its "
                    + (heads == 1
                            ? "head; several heads need --heads 3 or 5 and a shared database in --journal-url"
                            : heads + " heads"));
        }
        if (own != null && !own.clusterId().equals(theirs.clusterId())) {
            return Optional.of("the node at " + at + " is in cluster " + theirs.clusterId() + ", but this node's "
                    + (heads > 0 ? "journal" : "state directory") + " belongs to cluster " + own.clusterId());
        }
        if (heads > 0 && own != null && theirs.generation() > own.generation()) {
            return Optional.of(
                    "the cluster at " + at + " is newer than this head's journal, which must be an old copy");
        }
        return Optional.empty();
    }

    private Step foundOrWait(ClusterIdentity own, Map<HostPort, ProbeResult> answers) {
        boolean first = seeds.isEmpty()
                || (answers.get(seeds.getFirst()) instanceof Description seed
                        && seed.self().node().equals(self));
        boolean again = own.generation() > 0;
        if (!first && !(heads == 1 && again)) {
            return noSeed();
        }
        Optional<HostPort> busy = answers.keySet().stream()
                .filter(at -> answers.get(at) instanceof ProbeResult.Busy)
                .findFirst();
        if (again && busy.isPresent()) {
            silentRounds = 0;
            return new Wait("the node at " + busy.get() + " accepts connections but does not answer, and founding the"
                    + " cluster again would end its work; if it is stuck, end its process");
        }
        if (again && answers.containsValue(new ProbeResult.Silent()) && ++silentRounds < SILENT_ROUNDS) {
            return new Wait("some earlier members of the cluster do not answer");
        }
        // With a majority of the heads outside it, what may be left of the old cluster has no say any more.
        long waiting = answers.values().stream()
                .flatMap(answer -> answer instanceof Description other ? Stream.of(other) : Stream.empty())
                .filter(other -> other.self().head() && !other.joined() && own.equals(other.lineage()))
                .map(other -> other.self().node())
                .filter(node -> !node.equals(self))
                .distinct()
                .count();
        return !again || waiting >= heads / 2
                ? new Found()
                : new Wait("the cluster is founded again once " + (heads / 2 + 1) + " of its " + heads
                        + " heads have started");
    }

    private Step noSeed() {
        return new Wait("no member of a cluster answers at "
                + seeds.stream().map(HostPort::toString).collect(Collectors.joining(", ")));
    }

    /** Holds a step back while discovery has shown too few heads: the others may have a cluster already. */
    static Step amongDiscovered(Step step, int discovered, MemberSettings settings) {
        int needed = settings.head() ? settings.heads() / 2 + 1 : 1;
        return discovered >= needed || step instanceof Join || step instanceof Refuse
                ? step
                : new Wait("discovery has found " + discovered + " of the " + needed
                        + " heads that are needed under the name " + settings.bootstrap());
    }

    /**
     * Returns why a member that has just come up cannot have its name. Nobody comes up while a member is out of reach, so
     * a dead node's name is free by then, and of two that start together the same one is refused whoever looks.
     */
    static Optional<String> nameInUse(Named self, List<Named> members) {
        return members.stream()
                .filter(self::clashesWith)
                .filter(other -> Comparator.comparingInt(Named::seniority)
                                .thenComparing(member -> member.address.toString())
                                .compare(other, self)
                        < 0)
                .findFirst()
                .map(other -> "the name '" + self.name + "' is in use by the node at " + other.address
                        + "; give this one another --name, or stop that one first");
    }

    static Optional<String> dismissal(Description self, Description head) {
        ClusterIdentity own = requireNonNull(self.lineage());
        ClusterIdentity theirs = head.lineage();
        if (theirs == null || !head.self().head() || !head.self().up()) {
            return Optional.empty();
        }
        String at = "the head at " + head.self().address();
        if (!theirs.clusterId().equals(own.clusterId())) {
            return self.heads() == 1
                    ? Optional.of(at + " has founded a new cluster in place of this node's")
                    : Optional.empty();
        }
        if (theirs.generation() > own.generation()) {
            return Optional.of(at + " has founded the cluster again, as generation " + theirs.generation()
                    + ", and this node is of generation " + own.generation());
        }
        // A member comes up only when all have seen it, so a head that does not list it has removed it.
        boolean listed = head.members().stream()
                .anyMatch(member -> member.node().equals(self.self().node()));
        return theirs.equals(own) && self.self().up() && !listed
                ? Optional.of("this node was removed from the cluster while it could not be reached")
                : Optional.empty();
    }
}
