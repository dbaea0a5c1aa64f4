package dev.troupe.it.simulator;

import dev.troupe.internal.job.ExpressLinks;
import dev.troupe.internal.wire.FromProcess;
import dev.troupe.internal.wire.ToProcess;
import dev.troupe.internal.wire.WorkerAddress;
import dev.troupe.internal.wire.WorkerId;
import java.util.HashSet;
import java.util.Set;

/** A driver's connections to its workers. At any time they may break, or lose, repeat and hold up what they carry. */
final class SimulatedLanes implements ExpressLinks {
    private final World world;
    private final JobModel job;
    private final Set<WorkerId> open = new HashSet<>();

    SimulatedLanes(World world, JobModel job) {
        this.world = world;
        this.job = job;
    }

    @Override
    public int callsToOpen() {
        return 1;
    }

    @Override
    public long quickMs() {
        return Long.MAX_VALUE;
    }

    @Override
    public void dial(WorkerAddress address) {
        open.add(address.worker());
        world.time.after(0, () -> job.input(() -> job.core().laneOpened(address.worker())));
    }

    @Override
    public boolean isOpen(WorkerId worker) {
        return open.contains(worker);
    }

    @Override
    public void send(WorkerId id, ToProcess batch) {
        SimulatedWorker worker = world.history.workers.get(id);
        world.history.sent(id, ((ToProcess.Express) batch).messages());
        carry(id, () -> worker.byLane((ToProcess.Express) batch, answer -> answer(id, answer)));
    }

    private void answer(WorkerId id, FromProcess batch) {
        world.history.answersByLane++;
        carry(id, () -> job.input(() -> job.core().fromLane(id, (FromProcess.Express) batch, world.nowMs())));
    }

    private void carry(WorkerId id, Runnable arrival) {
        for (int copies = world.dice.oneOf(0, 1, 1, 1, 1, 1, 2); copies > 0; copies--) {
            world.time.after(world.dice.oneOf(0, 0, 0, 0, 1, 15, 300), arrival);
        }
        if (world.dice.chance(0.02)) {
            close(id);
        }
    }

    @Override
    public void close(WorkerId worker) {
        open.remove(worker);
    }
}
