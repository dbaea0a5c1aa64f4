package dev.troupe.internal.benchmarks;

import dev.troupe.Resources;
import dev.troupe.internal.channel.Core;
import dev.troupe.internal.channel.Endpoint;
import dev.troupe.internal.ledger.LedgerCore;
import dev.troupe.internal.ledger.ScalingOutlook;
import dev.troupe.internal.wire.Address;
import dev.troupe.internal.wire.Amounts;
import dev.troupe.internal.wire.DriverRoute;
import dev.troupe.internal.wire.Failure;
import dev.troupe.internal.wire.Frame;
import dev.troupe.internal.wire.GroupAddress;
import dev.troupe.internal.wire.JobId;
import dev.troupe.internal.wire.LeaseId;
import dev.troupe.internal.wire.LedgerId;
import dev.troupe.internal.wire.Message;
import dev.troupe.internal.wire.NodeId;
import dev.troupe.internal.wire.NodeSpec;
import dev.troupe.internal.wire.RecordId;
import dev.troupe.internal.wire.ToJob;
import dev.troupe.internal.wire.ToLedger;
import dev.troupe.internal.wire.ToNode;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** A ledger's core among nodes that accept all that they are offered. It is flushed after each frame, its worst case. */
final class BareLedger {
    static final int CPUS = 32;

    private static final LedgerId LEDGER = new LedgerId(1, new NodeId(1));
    private static final DriverRoute ROUTE = new DriverRoute(new NodeId(1), 1);

    private final Deque<Frame> network = new ArrayDeque<>();
    private final LedgerCore core = new LedgerCore(LEDGER, () -> ScalingOutlook.OPEN, network::add);
    private final Map<Address, Endpoint> peers = new HashMap<>();
    private final Deque<Map.Entry<Address, LeaseId>> leases = new ArrayDeque<>();
    private final Deque<GroupAddress> reserved = new ArrayDeque<>();
    private long nowMs = 1;

    /** Every fourth node has GPUs. */
    BareLedger(int nodes) {
        for (int i = 1; i <= nodes; i++) {
            NodeId id = new NodeId(i);
            Amounts total = Amounts.of(
                    Resources.cpus(CPUS).with(Amounts.GPU, i % 4 == 0 ? 8 : 0).with(Amounts.MEMORY, 128e9));
            core.memberUp(id, nowMs);
            tell(
                    id,
                    new ToLedger.Report(
                            new NodeSpec(id, "n" + i, "", 0, false, total, Map.of(), List.of(), null),
                            List.of(),
                            List.of(),
                            true));
        }
    }

    JobId newJob() {
        JobId job = new JobId(peers.size());
        tell(job, new ToLedger.Register(ROUTE, true));
        return job;
    }

    void tell(Address from, ToLedger message) {
        peer(from).tellLedger(message);
        peer(from).flush(nowMs);
        exchange();
    }

    /** Ends the oldest lease. Throws if there is none. */
    void endLease() {
        Map.Entry<Address, LeaseId> lease = leases.remove();
        tell(lease.getKey(), new ToLedger.LeaseEnded(lease.getValue()));
    }

    /** Closes the group that has been reserved for longest. Throws if there is none. */
    void closeGroup(JobId by) {
        GroupAddress group = reserved.remove();
        tell(by, new ToLedger.DropGroup(group, Failure.groupClosed(group)));
    }

    /** Returns how many groups their jobs have heard to be reserved, and have not closed. */
    int reservedGroups() {
        return reserved.size();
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

    void tick() {
        nowMs += Core.TICK_MS;
        core.tick(nowMs);
        core.flush(nowMs);
        exchange();
    }

    private void exchange() {
        for (Frame frame = network.poll(); frame != null; frame = network.poll()) {
            if (frame.to().equals(LEDGER)) {
                core.receive(frame, nowMs);
                core.flush(nowMs);
            } else if (!(frame.to() instanceof RecordId)) {
                Address to = frame.to();
                peer(to).receive(frame, nowMs).forEach(message -> answer(to, message));
                peer(to).flush(nowMs);
            }
        }
    }

    private void answer(Address self, Message message) {
        switch (message) {
            case ToNode.Grant grant -> leases.add(Map.entry(self, grant.lease().id()));
            case ToNode.Reserve offer -> peer(self).tellLedger(new ToLedger.BundleHeld(offer.bundle()));
            case ToNode.Release release -> peer(self).tellLedger(new ToLedger.BundleEnded(release.bundle()));
            case ToJob.GroupIs news when news.ended() == null -> reserved.add(news.group());
            default -> {}
        }
    }
}
