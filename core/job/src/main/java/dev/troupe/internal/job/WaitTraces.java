package dev.troupe.internal.job;

import dev.troupe.internal.wire.EntityCall;
import dev.troupe.internal.wire.RefId;
import dev.troupe.internal.wire.ToProcess;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.function.Consumer;

/** Passes a search for a cycle of waits on from a ref to whatever is to make it. It keeps nothing, and the search may be lost. */
record WaitTraces(JobPeers peers, RefGraph refs, EntityCalls entities) {
    void follow(JobProcess from, List<EntityCall.Wait> first) {
        Deque<List<EntityCall.Wait>> chains = new ArrayDeque<>(List.of(first));
        Set<RefId> seen = new HashSet<>();
        while (!chains.isEmpty() && seen.size() < EntityCall.Wait.MOST) {
            List<EntityCall.Wait> chain = chains.remove();
            if (!chain.isEmpty() && seen.add(chain.getLast().call())) {
                step(from, chain, chains::add);
            }
        }
    }

    private void step(JobProcess from, List<EntityCall.Wait> chain, Consumer<List<EntityCall.Wait>> next) {
        RefEntry entry = refs.find(chain.getLast().call());
        JobTask task = entry == null ? null : entry.producer;
        if (entry != null && entry.parts != null) {
            branch(chain, "Ref.all", entry.parts, next);
        } else if (task == null) {
            // It may be a direct call, or a task that runs on its parent's lease.
            peers.workers()
                    .filter(worker -> worker.calledDirectly || worker.equals(from))
                    .forEach(worker -> peers.tell(worker, new ToProcess.Trace(chain)));
        } else if (task.target instanceof CalledKind) {
            entities.probe(task, chain);
        } else if (task.state instanceof InputWait) {
            branch(chain, task.label(), task.awaited(), next);
        } else if (task.state instanceof Attempt attempt) {
            List<EntityCall.Wait> own =
                    task.id.equals(chain.getLast().call()) ? chain : EntityCall.Wait.extend(chain, "a result", task.id);
            if (!own.isEmpty()) {
                peers.tell(attempt.lease.worker, new ToProcess.Trace(own));
            }
        } else if (task.order > 0
                && task.target != null
                && task.target.concurrency == 1
                && task.target.state instanceof ActorState.Alive alive) {
            // It gathers into a batch, behind the calls that are out.
            alive.lease().currentTasks().stream()
                    .limit(1)
                    .forEach(ahead -> next.accept(EntityCall.Wait.extend(chain, task.label(), ahead.id)));
        }
    }

    private static void branch(
            List<EntityCall.Wait> chain, String label, List<RefEntry> inputs, Consumer<List<EntityCall.Wait>> next) {
        inputs.stream()
                .filter(input -> input.outcome == null)
                .limit(EntityCall.Wait.MOST_BRANCHES)
                .forEach(input -> next.accept(EntityCall.Wait.extend(chain, label, input.id)));
    }
}
