package dev.troupe.it.simulator;

import dev.troupe.internal.session.core.RefState;
import dev.troupe.internal.wire.BlobId;
import dev.troupe.internal.wire.FromProcess;
import dev.troupe.internal.wire.Invocation;
import dev.troupe.internal.wire.JobReply;
import dev.troupe.internal.wire.JobRequest;
import dev.troupe.internal.wire.JvmProfile;
import dev.troupe.internal.wire.Payload;
import dev.troupe.internal.wire.RefId;
import dev.troupe.internal.wire.Shape;
import dev.troupe.internal.wire.StreamItem;
import dev.troupe.internal.wire.TaskOptions;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.function.Consumer;
import java.util.function.LongConsumer;

/** Drivers that each read one stream, slowly or fast, whose producer crashes now and then, and whose large values may be lost. */
final class StreamModel {
    private static final int VALUES_BETWEEN_ROOMS = 4;

    int resumed;
    int rewound;
    int finished;

    private final World world;
    private final Map<Long, Reading> readings = new LinkedHashMap<>();

    StreamModel(World world) {
        this.world = world;
    }

    void plan() {
        for (int i = world.dice.between(1, 3); i > 0; i--) {
            world.time.after(
                    world.dice.between(0, world.scenario.stormMs()),
                    () -> JobModel.drive(world, job -> new Reading(job).take(false)));
        }
    }

    /** Returns the plan of a job's stream, which each of its producers follows; null if it has none. */
    Plan planOf(long job) {
        return readings.containsKey(job) ? readings.get(job).plan : null;
    }

    void conclude() {
        readings.values()
                .forEach(reading -> Invariant.EVERY_REF_RESOLVES.require(
                        !reading.script.session.job.alive, reading.plan.id, "is still being read"));
    }

    private final class Reading {
        final Script script;
        final Plan plan;
        final int length = world.dice.oneOf(0, 1, 10, 60);
        final int leftAt = world.dice.chance(0.2) ? world.dice.between(0, length) : -1;
        final double large = world.dice.percent(0, 10, 60);
        final int pauseMs = world.dice.oneOf(0, 5, 200);
        final Map<BlobId, Long> stored = new HashMap<>();
        final Set<RefId> laterProducers = new HashSet<>();
        int crashesLeft = world.dice.between(0, 2);
        RefId reader;
        long next;

        /** How often a reader has asked for a value that was lost, or that an earlier reader had taken. */
        int askedAgain;

        Reading(JobModel job) {
            script = new Script(world, job.session());
            plan = world.history.add(new Plan(script.session.mintId(1), script));
            plan.retries = 10;
            plan.waits = true;
            plan.body = this::produce;
            readings.put(job.id.value(), this);
            ObjectMoves.resultOf(script, plan, true).large = false;
            TaskMoves.send(
                    script,
                    plan,
                    new Invocation(
                            world.history.encode(new Value(null, null, List.of())),
                            List.of(),
                            Invocation.Form.STREAM,
                            "Script.java"),
                    List.of(),
                    new TaskOptions(
                            new Shape(Stage.cpus(1), false, JvmProfile.SHARED), plan.retries, List.of(), 0, null, 0));
            // No user sees the first producer's own outcome.
            script.hand.getLast().borrowed = true;
        }

        private void produce(Script thread, Runnable end) {
            Run run = thread.run();
            if (!run.work.id().equals(plan.id)) {
                laterProducers.add(run.work.id());
                require(laterProducers.size() <= askedAgain, "has a new producer that no reader needs");
            }
            run.ask(new JobRequest.OpenStream(run.work.id()), reply -> {
                if (reply instanceof JobReply.Resume from) {
                    require(from.digest() == from.skip(), "is resumed with the wrong digest");
                    resumed += from.skip() > 0 ? 1 : 0;
                    emit(run, from.epoch(), from.skip(), end);
                } else {
                    run.abort();
                }
            });
        }

        private void emit(Run run, int epoch, long index, Runnable end) {
            if (index == length) {
                end.run();
            } else if (crashesLeft > 0 && world.dice.chance(0.1)) {
                crashesLeft--;
                run.worker.crash();
            } else if (world.dice.chance(large)) {
                run.pack(new Value(plan.results.getFirst(), null, List.of()), true, value -> {
                    stored.put(((Payload.Stored) value).blob(), index);
                    send(run, epoch, index, value, end);
                });
            } else {
                send(run, epoch, index, new Payload.Inline(new byte[] {(byte) index}, List.of()), end);
            }
        }

        private void send(Run run, int epoch, long index, Payload value, Runnable end) {
            run.session.send(new FromProcess.Emitted(run.work.id(), epoch, value, index + 1, true));
            if (index % VALUES_BETWEEN_ROOMS != 0) {
                run.sleep(world.dice.oneOf(0, 0, 20), () -> emit(run, epoch, index + 1, end));
                return;
            }
            run.blocked(true);
            run.ask(new JobRequest.StreamRoom(run.work.id(), epoch), reply -> {
                run.blocked(false);
                if (reply instanceof JobReply.Halt) {
                    run.abort();
                } else {
                    emit(run, epoch, index + 1, end);
                }
            });
        }

        void take(boolean lost) {
            if (leftAt >= 0 && next >= leftAt) {
                script.send(new FromProcess.CloseStream(plan.id, null));
                leave();
                return;
            }
            // Now and then the reader is a task's next attempt, which begins further back.
            boolean first = reader == null || world.dice.chance(0.02);
            long reached = next;
            if (first) {
                reader = script.session.mintId(1);
                next = world.dice.between(0, (int) next);
            }
            askedAgain += lost || next < reached ? 1 : 0;
            rewound += lost || (first && next > 0) ? 1 : 0;
            script.ask(new JobRequest.TakeItems(plan.id, reader, first, next, next, lost), reply -> {
                JobReply.Items batch = (JobReply.Items) reply;
                require(batch.failure() == null, "has failed: " + batch.failure());
                if (batch.items().isEmpty()) {
                    require(next == length, "has ended after " + next + " of " + length);
                    finished++;
                    leave();
                } else {
                    List<RefState> held = script.session.table.accept(batch.items().stream()
                            .map(StreamItem::ref)
                            .filter(Objects::nonNull)
                            .toList());
                    read(batch.items(), missing -> {
                        held.forEach(script.session.table::drop);
                        script.sleep(pauseMs, () -> take(missing));
                    });
                }
            });
        }

        /** Answers with whether a value is lost. */
        private void read(List<StreamItem> items, Consumer<Boolean> then) {
            if (items.isEmpty()) {
                then.accept(false);
                return;
            }
            StreamItem item = items.getFirst();
            LongConsumer seen = index -> {
                require(index == next && item.digest() == next + 1, "gives " + index + " in place of " + next);
                next++;
                read(items.subList(1, items.size()), then);
            };
            if (item.ref() == null) {
                seen.accept(item.value().bytes()[0]);
            } else {
                RefState cell = script.session.table.use(item.ref());
                fetch(cell, index -> {
                    script.session.table.drop(cell);
                    if (index < 0) {
                        then.accept(true);
                    } else {
                        seen.accept(index);
                    }
                });
            }
        }

        private void fetch(RefState cell, LongConsumer then) {
            switch (cell.outcome()) {
                case null -> script.session.table.listen(cell, script.unlessStopped(() -> fetch(cell, then)));
                case Payload.Stored value ->
                    script.session
                            .port
                            .node()
                            .store
                            .open(
                                    value,
                                    found -> script.sleep(
                                            found == null ? SimulatedSession.PAUSE_AFTER_MISS_MS : 0, () -> {
                                                if (found == null) {
                                                    script.session.table.invalidate(cell, value);
                                                    fetch(cell, then);
                                                } else {
                                                    then.accept(stored.get(value.blob()));
                                                }
                                            }));
                default -> then.accept(-1);
            }
        }

        private void leave() {
            plan.cancelled = true;
            script.stop();
            world.time.after(1000, script.session.job::finish);
        }

        private void require(boolean holds, String otherwise) {
            Invariant.STREAMS_HAVE_NO_GAP.require(holds, plan.id, otherwise);
        }
    }
}
