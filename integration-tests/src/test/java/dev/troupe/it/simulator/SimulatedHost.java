package dev.troupe.it.simulator;

import dev.troupe.Checkpointed;
import dev.troupe.internal.entity.ShardStore;
import dev.troupe.internal.entity.core.HostCore;
import dev.troupe.internal.entity.core.ShardCore;
import dev.troupe.internal.entity.core.ShardRecord;
import dev.troupe.internal.entity.core.Turn;
import dev.troupe.internal.storage.FencedException;
import dev.troupe.internal.wire.EntityCall;
import dev.troupe.internal.wire.Failure;
import dev.troupe.internal.wire.FromProcess;
import dev.troupe.internal.wire.JobId;
import dev.troupe.internal.wire.JobReply;
import dev.troupe.internal.wire.JobRequest;
import dev.troupe.internal.wire.Outcome;
import dev.troupe.internal.wire.Payload;
import dev.troupe.internal.wire.RefId;
import dev.troupe.internal.wire.ToProcess;
import java.io.IOException;
import java.util.List;
import java.util.function.Consumer;

/** A host of entities: the real cores and the real log, with threads that take virtual time, and accounts as the entities. */
final class SimulatedHost {
    private static final long IDLE_MS = 3000;
    private static final long SLACK_BYTES = 4096;

    private final World world;
    private final EntityModel model;
    private final SimulatedWorker worker;
    private final SimulatedSession home;
    private final ToProcess.Construct order;
    private final HostCore core;
    private boolean ended;
    private boolean saving;

    SimulatedHost(World world, SimulatedWorker worker, SimulatedSession home, ToProcess.Construct order) {
        this.world = world;
        this.worker = worker;
        this.home = home;
        this.order = order;
        model = world.entities;
        core = new HostCore(order.id(), IDLE_MS, Shard::new);
        home.send(new FromProcess.Constructed(
                order.lease(), List.of(Checkpointed.class.getName(), Checkpointed.Lossy.class.getName())));
        report();
        tick();
    }

    private record Caller(SimulatedSession session) implements Turn.Caller {
        @Override
        public long job() {
            return session.job.id.value();
        }

        @Override
        public void answer(RefId call, Outcome outcome) {
            session.send(new FromProcess.EntityAnswer(call, outcome));
        }
    }

    /** Returns false if the message is not for a host. */
    boolean receive(SimulatedSession from, ToProcess message) {
        switch (message) {
            case ToProcess.CallEntity call -> core.receive(new Caller(from), call);
            case ToProcess.Probe probe -> core.probed(probe);
            case ToProcess.Save _ -> {
                saving = true;
                core.stop();
            }
            case ToProcess.Stop stop -> {
                core.abort();
                ended = true;
                home.send(new FromProcess.Stopped(stop.lease()));
            }
            default -> {
                return false;
            }
        }
        return true;
    }

    void jobEnded(JobId job) {
        core.jobEnded(job.value());
    }

    private void later(long ms, Runnable action) {
        world.time.after(ms, () -> {
            if (worker.alive && !ended) {
                action.run();
            }
        });
    }

    private void report() {
        home.ask(new JobRequest.Hosting(EntityModel.KIND, core.report(world.nowMs(), true, null, false)), reply -> {
            if (reply instanceof JobReply.Assigned(var table) && !ended) {
                core.assigned(table);
                later(250, this::report);
            }
        });
    }

    private void tick() {
        core.tick();
        if (saving && core.hasStopped()) {
            saving = false;
            home.send(new FromProcess.Finished(order.lease(), order.id(), List.of(Payload.NOTHING), 0));
        }
        later(100, this::tick);
    }

    /** A paused process is one whose threads are very slow. */
    private long slowness() {
        return world.isStormy() && world.dice.chance(model.stalls)
                ? world.dice.between(1000, 9000)
                : world.dice.oneOf(0, 1, 1, 20);
    }

    private final class Shard implements HostCore.Shard, ShardCore.Effects {
        private final ShardCore shard = new ShardCore(this);
        private ShardStore store;
        private boolean due;
        private boolean committing;

        Shard(int number) {
            later(slowness(), () -> {
                if (!shard.isClosed()) {
                    fenced(() -> {
                        store = ShardStore.open(model.takeOver(number), SLACK_BYTES, shard::replay);
                        model.stores.add(store);
                        shard.opened(left -> {
                            model.recovered++;
                            return ShardCore.Fate.FINISHED_HERE;
                        });
                    });
                }
            });
        }

        private void fenced(SimulatedStorage.Steps step) {
            try {
                step.take();
            } catch (FencedException _) {
                model.fenced++;
                shard.abort();
            } catch (IOException e) {
                throw Invariant.ENTITIES_ARE_LINEARIZABLE.broken(null, "a log is damaged: " + e.getMessage());
            }
        }

        @Override
        public void commitSoon() {
            due = true;
            if (!committing) {
                committing = true;
                later(0, () -> fenced(this::commit));
            }
        }

        private void commit() throws IOException {
            if (shard.isClosed()) {
                return;
            } else if (store.compact(ageMs())) {
                model.compactions++;
                shard.rewrite();
            }
            due = false;
            shard.committing();
            ShardStore.Commit commit = store.take(ageMs());
            later(
                    slowness(),
                    () -> fenced(() -> {
                        store.write(commit);
                        later(slowness(), () -> {
                            shard.committed();
                            committing = false;
                            if (due) {
                                commitSoon();
                            }
                        });
                    }));
        }

        @Override
        public void run(Turn turn) {
            later(slowness(), () -> {
                if (shard.isCurrent(turn)) {
                    fenced(() -> begin(turn));
                }
            });
        }

        private void begin(Turn turn) throws IOException {
            EntityCall call = turn.call;
            Outcome remembered = call.request() == null ? null : store.outcomeOf(call.key(), call.request());
            if (remembered != null || turn.verdict != null) {
                shard.finish(
                        turn,
                        remembered == null
                                ? Turn.Result.of(turn, turn.verdict)
                                : new Turn.Result(remembered, null, null));
                return;
            }
            SimulatedAccount account = SimulatedAccount.of(store.stateOf(call.key()));
            EntityModel.Operation operation = model.operationOf(call);
            Consumer<Outcome> end = outcome -> shard.finish(
                    turn,
                    outcome instanceof Failure failure
                            ? Turn.Result.of(turn, failure)
                            : resultOf(call, account, operation));
            if (operation.fails()) {
                end.accept(new Failure(Failure.Kind.TASK_FAILED, "it threw"));
            } else if (operation.deposit() == null || account.balance() + operation.amount() < 0) {
                end.accept(Payload.NOTHING);
            } else {
                EntityCall deposit = operation.deposit().call(null);
                Runnable make = () -> {
                    if (shard.isCurrent(turn)) {
                        send(turn, shard.childOf(turn, deposit, ""), operation.waits() ? end : null);
                        if (!operation.waits()) {
                            later(slowness(), () -> end.accept(Payload.NOTHING));
                        }
                    }
                };
                if (shard.mustBegin(turn, deposit)) {
                    shard.begin(turn, "", make);
                } else {
                    make.run();
                }
            }
        }

        private static Turn.Result resultOf(EntityCall call, SimulatedAccount before, EntityModel.Operation operation) {
            SimulatedAccount after = call.mode() == EntityCall.Mode.READ ? before : before.after(operation);
            Outcome outcome = new Payload.Inline(after.bytes(), List.of());
            return new Turn.Result(
                    outcome,
                    after.equals(before) ? null : new ShardRecord.State(call.key(), after.bytes()),
                    call.request() == null ? null : outcome);
        }

        private void send(Turn turn, Turn.Child child, Consumer<Outcome> awaiter) {
            child.id = home.callEntity(child.call, outcome -> {
                if (!ended) {
                    shard.childFinished(turn, child);
                    if (awaiter != null) {
                        turn.attachment = null;
                        awaiter.accept(outcome);
                    }
                }
            });
            if (awaiter != null) {
                turn.attachment = child.id;
            }
        }

        @Override
        public void send(Turn.Child child) {
            send(null, child, null);
        }

        @Override
        public ShardCore core() {
            return shard;
        }

        @Override
        public long entities() {
            return store == null ? -1 : store.entities();
        }

        @Override
        public int inMemory() {
            return 0;
        }

        @Override
        public long ageMs() {
            return world.nowMs();
        }

        @Override
        public void interrupt(Turn turn) {}

        @Override
        public void write(ShardRecord record) {
            store.add(record);
        }

        @Override
        public List<RefId> awaitedBy(Turn turn) {
            return turn.attachment instanceof RefId awaited ? List.of(awaited) : List.of();
        }

        @Override
        public void trace(Turn turn, List<EntityCall.Wait> waits) {
            throw new AssertionError("simulated entities wait only for entities");
        }

        @Override
        public void cancel(Turn turn, RefId awaited, String cycle) {
            throw new AssertionError("simulated entities wait only for entities");
        }

        @Override
        public void probe(FromProcess.Probe probe) {
            home.send(probe);
        }

        @Override
        public void closed(boolean unfinished) {
            if (unfinished) {
                core.leftUnfinished();
            }
        }
    }
}
