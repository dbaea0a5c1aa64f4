package dev.troupe.internal.ledger;

import static org.junit.jupiter.api.Assertions.assertEquals;

import dev.troupe.Strategy;
import dev.troupe.internal.channel.Endpoint;
import dev.troupe.internal.wire.Address;
import dev.troupe.internal.wire.Amounts;
import dev.troupe.internal.wire.BundleId;
import dev.troupe.internal.wire.DriverRoute;
import dev.troupe.internal.wire.Failure;
import dev.troupe.internal.wire.Frame;
import dev.troupe.internal.wire.GroupAddress;
import dev.troupe.internal.wire.GroupSpec;
import dev.troupe.internal.wire.JobId;
import dev.troupe.internal.wire.JvmProfile;
import dev.troupe.internal.wire.LeaseId;
import dev.troupe.internal.wire.LedgerId;
import dev.troupe.internal.wire.Message;
import dev.troupe.internal.wire.NodeId;
import dev.troupe.internal.wire.NodeSpec;
import dev.troupe.internal.wire.RefId;
import dev.troupe.internal.wire.Shape;
import dev.troupe.internal.wire.ToJob;
import dev.troupe.internal.wire.ToLedger;
import dev.troupe.internal.wire.ToNode;
import dev.troupe.internal.wire.TrialId;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class LedgerCoreTest {
    private static final LedgerId LEDGER = new LedgerId(2, new NodeId(1));
    private static final NodeId FIRST = new NodeId(1);
    private static final NodeId SECOND = new NodeId(2);
    private static final JobId JOB = new JobId(7);
    private static final DriverRoute ROUTE = new DriverRoute(FIRST, 1);

    private final Deque<Frame> network = new ArrayDeque<>();
    private final LedgerCore core = new LedgerCore(LEDGER, () -> ScalingOutlook.OPEN, network::add);
    private final Map<Address, Endpoint> peers = new LinkedHashMap<>();
    private final Map<Address, List<Message>> told = new HashMap<>();
    private long nowMs = 1;

    private static Shape cpus(int count) {
        return new Shape(new Amounts(Map.of(Amounts.CPU, count * 10_000L)), false, JvmProfile.SHARED);
    }

    private Endpoint peer(Address address) {
        return peers.computeIfAbsent(address, _ -> {
            Endpoint peer = new Endpoint(address, network::add);
            peer.follow(LEDGER);
            if (address instanceof JobId) {
                peer.attach(ROUTE);
            }
            return peer;
        });
    }

    private void from(Address address, ToLedger message) {
        peer(address).tellLedger(message);
        peer(address).flush(nowMs);
        exchange();
    }

    private void exchange() {
        for (core.flush(nowMs); !network.isEmpty(); core.flush(nowMs)) {
            Frame frame = network.remove();
            if (frame.to().equals(LEDGER)) {
                core.receive(frame, nowMs);
            } else {
                told.computeIfAbsent(frame.to(), _ -> new ArrayList<>())
                        .addAll(peer(frame.to()).receive(frame, nowMs));
            }
        }
    }

    private void pass(long ms) {
        nowMs += ms;
        core.tick(nowMs);
        exchange();
    }

    private void join(NodeId node, int cpus, ToLedger.HeldLease... leases) {
        core.memberUp(node, nowMs);
        NodeSpec spec =
                new NodeSpec(node, "n" + node.value(), "", 0, false, cpus(cpus).resources(), Map.of(), List.of(), null);
        from(node, new ToLedger.Report(spec, List.of(), List.of(leases), true));
    }

    private void demand(Shape shape, int leases) {
        from(JOB, new ToLedger.Register(ROUTE, true));
        from(JOB, new ToLedger.Demand(shape, leases, 0, 0, List.of(), false));
    }

    private <T> List<T> told(Address address, Class<T> type) {
        return told.getOrDefault(address, List.of()).stream()
                .filter(type::isInstance)
                .map(type::cast)
                .toList();
    }

    @Test
    void grantsStopAtWhatTheNodesHaveAndResumeWhenALeaseEnds() {
        join(FIRST, 2);
        demand(cpus(1), 5);
        assertEquals(2, told(FIRST, ToNode.Grant.class).size());
        assertEquals(3, core.status().pending().getFirst().count());

        from(
                FIRST,
                new ToLedger.LeaseEnded(
                        told(FIRST, ToNode.Grant.class).getFirst().lease().id()));

        assertEquals(3, told(FIRST, ToNode.Grant.class).size());
    }

    @Test
    void aLaterExperimentGetsTheNextFreeCpuHoweverLongTheFirstOnesTrialsHaveWaited() {
        join(FIRST, 2);
        from(JOB, new ToLedger.Register(ROUTE, true));
        for (int trial = 0; trial < 5; trial++) {
            var group =
                    new GroupAddress(new RefId(1, 0, trial), null, new TrialId(JOB, trial < 4 ? 1 : 2, "t" + trial));
            from(
                    JOB,
                    new ToLedger.WantGroup(new GroupSpec(group, List.of(cpus(1).resources()), Strategy.PACK, 0, JOB)));
            pass(LeaseRevocation.STARVED_MS);
        }
        BundleId ending = told(FIRST, ToNode.Reserve.class).getFirst().bundle();

        from(JOB, new ToLedger.DropGroup(ending.group(), new Failure(Failure.Kind.CANCELLED, "it has ended", null)));
        from(FIRST, new ToLedger.BundleEnded(ending));

        assertEquals(
                List.of("t0", "t1", "t4"),
                told(FIRST, ToNode.Reserve.class).stream()
                        .map(offer -> offer.bundle().group().trial().name())
                        .toList());
    }

    @Test
    void oneLentAndSevenFreeCpusRunAnEightCpuChild() {
        join(FIRST, 8);
        demand(cpus(1), 1);
        demand(cpus(8), 1);
        assertEquals(1, told(FIRST, ToNode.Grant.class).size());

        from(
                FIRST,
                new ToLedger.Lent(
                        told(FIRST, ToNode.Grant.class).getFirst().lease().id(), true));

        assertEquals(cpus(8), told(FIRST, ToNode.Grant.class).getLast().lease().shape());
    }

    @Test
    void aNewLedgerCountsTheLeasesOfAnEarlierOne() {
        join(FIRST, 4, new ToLedger.HeldLease(new LeaseId(1, 1), JOB, cpus(1), null, List.of(), false));
        demand(cpus(1), 2);

        assertEquals(1, told(FIRST, ToNode.Grant.class).size());
        assertEquals(cpus(2).resources(), core.status().nodes().getFirst().available());
    }

    @Test
    void aNewLedgerEndsNoJobUntilEveryMemberHasReported() {
        core.memberUp(SECOND, nowMs);
        join(FIRST, 1, new ToLedger.HeldLease(new LeaseId(1, 1), JOB, cpus(1), null, List.of(), false));
        pass(2 * LedgerJobs.REATTACH_MS);
        assertEquals(List.of(), told(FIRST, ToNode.JobEnded.class));

        core.memberRemoved(SECOND, nowMs);
        pass(1);

        assertEquals(1, told(FIRST, ToNode.JobEnded.class).size());
    }

    @Test
    void aDriverThatAttachesAgainInTimeKeepsItsJob() {
        join(FIRST, 1);
        demand(cpus(1), 1);
        from(FIRST, new ToLedger.Detached(JOB, ROUTE, 1000));
        pass(999);
        from(JOB, new ToLedger.Register(new DriverRoute(FIRST, 2), true));
        pass(LedgerJobs.REATTACH_MS);
        assertEquals(List.of(), told(FIRST, ToNode.JobEnded.class));

        from(FIRST, new ToLedger.Detached(JOB, new DriverRoute(FIRST, 2), 1000));
        pass(1000);

        assertEquals(1, told(FIRST, ToNode.JobEnded.class).size());
    }

    @Test
    void theLeasesOfARemovedNodeAreGrantedElsewhereAndItsLateWordIsIgnored() {
        join(SECOND, 1);
        demand(cpus(1), 1);
        join(FIRST, 1);

        core.memberRemoved(SECOND, nowMs);
        from(
                SECOND,
                new ToLedger.LeaseEnded(
                        told(SECOND, ToNode.Grant.class).getFirst().lease().id()));

        assertEquals(List.of(new ToJob.NodeGone(SECOND, ToJob.Loss.WITH_ITS_NODE)), told(JOB, ToJob.NodeGone.class));
        assertEquals(1, told(FIRST, ToNode.Grant.class).size());
    }

    /** ray#21458. */
    @Test
    void aNodeThatIsNotHeardOfYetIsNotDead() {
        join(FIRST, 1);
        demand(cpus(1), 0);
        from(JOB, new ToLedger.Uses(SECOND));
        pass(UnknownNodes.PATIENCE_MS - 1);
        join(SECOND, 1);
        pass(UnknownNodes.PATIENCE_MS);

        assertEquals(List.of(), told(JOB, ToJob.NodeGone.class));
    }

    @Test
    void anUnreachableNodeGetsNoGrantUntilItAnswersAgain() {
        join(FIRST, 1);
        core.reachabilityChanged(FIRST, false, nowMs);
        demand(cpus(1), 1);
        assertEquals(List.of(), told(FIRST, ToNode.Grant.class));

        core.reachabilityChanged(FIRST, true, nowMs);
        exchange();

        assertEquals(1, told(FIRST, ToNode.Grant.class).size());
    }

    @Test
    void workThatFitsNoNodeIsWarnedOfHoldsUpNothingAndIsRefusedInTheEnd() {
        join(FIRST, 2);
        demand(cpus(16), 1);
        demand(cpus(1), 1);
        assertEquals(1, told(FIRST, ToNode.Grant.class).size());
        assertEquals(1, told(JOB, ToJob.Warning.class).size());
        assertEquals(List.of(), told(JOB, ToJob.Unfit.class));

        pass(Feasibility.HOPE_MS);

        assertEquals(
                new ToJob.Unfit(cpus(16), "it wants 16 CPU, but the largest node has 2"),
                told(JOB, ToJob.Unfit.class).getLast());
    }

    @Test
    void aJobHearsWhenItsBlockedTasksFillTheOnlyNodeAndNotWhileOneRunsOrChildrenHaveRoom() {
        join(
                FIRST,
                2,
                IntStream.range(0, LedgerNode.MOST_TASKS)
                        .mapToObj(i -> new ToLedger.HeldLease(new LeaseId(1, i), JOB, cpus(1), null, List.of(), i > 0))
                        .toArray(ToLedger.HeldLease[]::new));
        demand(cpus(1), LedgerNode.MOST_TASKS + 1);
        pass(NestingDeadlock.EVERY_MS);
        assertEquals(List.of(), told(JOB, ToJob.Crowded.class));

        from(FIRST, new ToLedger.Lent(new LeaseId(1, 0), true));
        pass(NestingDeadlock.EVERY_MS);
        assertEquals(List.of(new ToJob.Crowded(cpus(1))), told(JOB, ToJob.Crowded.class));

        from(JOB, new ToLedger.Demand(cpus(1), LedgerNode.MOST_TASKS + 1, 0, 1, List.of(), false));
        pass(NestingDeadlock.EVERY_MS);
        assertEquals(1, told(FIRST, ToNode.Grant.class).size());
        assertEquals(1, told(JOB, ToJob.Crowded.class).size());
    }
}
