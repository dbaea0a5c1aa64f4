package dev.troupe.it.simulator;

import dev.troupe.internal.ledger.LedgerCore;
import dev.troupe.internal.wire.LedgerId;

/** One life of the ledger. */
final class LedgerModel extends Shell {
    private final LedgerCore core;

    LedgerModel(World world, NodeModel host, long epoch) {
        super(world);
        core = new LedgerCore(
                new LedgerId(epoch, host.id), world.fleet::outlook, frame -> world.network.send(host, frame));
        core.recall(world.records.endedJobs());
        host.view.forEach(member -> core.memberUp(member, world.nowMs()));
        host.unreachable.forEach(member -> core.reachabilityChanged(member, false, world.nowMs()));
        flushSoon();
    }

    @Override
    LedgerCore core() {
        return core;
    }
}
