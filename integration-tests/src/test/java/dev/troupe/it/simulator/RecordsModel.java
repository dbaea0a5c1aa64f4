package dev.troupe.it.simulator;

import dev.troupe.internal.autoscaler.core.Autoscaler;
import dev.troupe.internal.channel.RecordRole;
import dev.troupe.internal.records.ActorRecord;
import dev.troupe.internal.records.DurableJobRecord;
import dev.troupe.internal.records.GroupRecord;
import dev.troupe.internal.records.JobRecord;
import dev.troupe.internal.records.KindRecord;
import dev.troupe.internal.records.Refusals;
import dev.troupe.internal.tune.trial.TrialCore;
import dev.troupe.internal.wire.DurableJob;
import dev.troupe.internal.wire.Frame;
import dev.troupe.internal.wire.JobId;
import dev.troupe.internal.wire.RecordId;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.stream.Stream;

/** The journal, and the records that are in memory. They run beside the ledger, and are recovered when it moves. */
final class RecordsModel {
    /** The records whose mail is lost. */
    final Set<RecordId> deaf = new HashSet<>();

    private final World world;
    private final Map<RecordId, Object> journal = new LinkedHashMap<>();
    private final Map<RecordId, Entity> loaded = new HashMap<>();

    private final Set<RecordId> backingOff = new HashSet<>();

    /** The journal takes no writes until then. */
    private long refusesUntilMs;

    RecordsModel(World world) {
        this.world = world;
    }

    private RecordRole<?> recover(RecordId id) {
        return switch (id.kind()) {
            case JOB -> new JobRecord(id, (JobRecord.State) journal.get(id));
            case ACTOR -> new ActorRecord(id, (ActorRecord.State) journal.get(id));
            case TRIAL -> new TrialCore(id);
            case GROUP -> new GroupRecord(id, (GroupRecord.State) journal.get(id));
            case DURABLE -> new DurableJobRecord(id, (DurableJob) journal.get(id));
            case ENTITIES -> new KindRecord(id, (KindRecord.State) journal.get(id), () -> EntityModel.STORAGE);
            case AUTOSCALER -> new Autoscaler(world.fleet.revisions(), (Autoscaler.State) journal.get(id));
        };
    }

    void receive(Frame frame) {
        if (deaf.contains(frame.to())) {
            return;
        }
        if (refusesWrites()) {
            Refusals.answer(frame, "it is full")
                    .ifPresent(answer -> world.network.send(world.membership.ledgerHost(), answer));
            if (!Refusals.admits(frame)) {
                return;
            }
        }
        if (backingOff.contains(frame.to())) {
            return;
        }
        world.fleet.told(frame);
        world.durable.told(frame);
        Entity entity = load((RecordId) frame.to());
        if (entity.equals(loaded.get(entity.id))) {
            entity.commit(entity.core.receive(frame));
        }
    }

    void refuseWrites(int forMs) {
        world.history.event("the journal refuses writes for " + forMs + " ms");
        refusesUntilMs = Math.max(refusesUntilMs, world.nowMs() + forMs);
    }

    private boolean refusesWrites() {
        return world.nowMs() < refusesUntilMs;
    }

    /** Lists the latest first. */
    List<JobId> endedJobs() {
        return journal.values().stream()
                .flatMap(state -> state instanceof JobRecord.State job && job.ended() != null
                        ? Stream.of(job.job())
                        : Stream.empty())
                .toList()
                .reversed();
    }

    Object stateOf(RecordId id) {
        return journal.get(id);
    }

    void erase(RecordId id) {
        journal.remove(id);
        loaded.remove(id);
    }

    void unload() {
        loaded.clear();
    }

    void wake() {
        live().forEach(this::load);
    }

    List<RecordId> live() {
        return journal.keySet().stream().filter(id -> recover(id).live()).toList();
    }

    private Entity load(RecordId id) {
        Entity entity = loaded.get(id);
        if (entity == null) {
            entity = new Entity(id);
            loaded.put(id, entity);
            entity.commit(entity.core.tick());
        }
        return entity;
    }

    private final class Entity {
        final RecordId id;
        final RecordRole<?> core;
        final NodeModel host = world.membership.ledgerHost();

        boolean tickPlanned;

        Entity(RecordId id) {
            this.id = id;
            core = recover(id);
        }

        void commit(List<Frame> frames) {
            if (refusesWrites() && !Objects.equals(core.state(), journal.get(id))) {
                // Its actor fails and backs off, and what it was about to say is lost.
                loaded.remove(id);
                backingOff.add(id);
                world.time.after(world.dice.between(100, 500), () -> {
                    backingOff.remove(id);
                    if (world.membership.ledgerHost() != null) {
                        load(id);
                    }
                });
                return;
            }
            if (core.state() != null) {
                journal.put(id, core.state());
            }
            if (core.state() instanceof DurableJob state) {
                world.durable.journaled(state);
            }
            if (core.state() instanceof Autoscaler.State state) {
                frames.forEach(world.fleet::told);
                world.fleet.journaled(state, world.fleet.settings);
            }
            frames.forEach(frame -> world.network.send(host, frame));
            if (core.live() && !tickPlanned) {
                tickPlanned = true;
                world.time.after(RecordRole.TICK_MS, this::tick);
            }
        }

        private void tick() {
            tickPlanned = false;
            if (host.alive && equals(loaded.get(id)) && core.live()) {
                commit(core.tick());
            }
        }
    }
}
