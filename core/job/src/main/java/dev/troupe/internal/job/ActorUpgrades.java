package dev.troupe.internal.job;

import static java.util.Objects.requireNonNull;

import dev.troupe.internal.wire.ActorOptions;
import dev.troupe.internal.wire.Amounts;
import dev.troupe.internal.wire.Code;
import dev.troupe.internal.wire.Failure;
import dev.troupe.internal.wire.FromProcess;
import dev.troupe.internal.wire.HostedActorSpec;
import dev.troupe.internal.wire.Invocation;
import dev.troupe.internal.wire.Payload;
import dev.troupe.internal.wire.RecordAnswer;
import dev.troupe.internal.wire.RecordId;
import dev.troupe.internal.wire.RefId;
import dev.troupe.internal.wire.Shape;
import dev.troupe.internal.wire.ToRecord;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Gives actors other constructors. One of this job's own moves, and falls back to its last constructor if the new one fails.
 * A detached one's record does the same with its code, and is asked until it has.
 */
final class ActorUpgrades {
    private static final long ASK_AGAIN_MS = 100;

    private record Remote(RefEntry result, String name, ToRecord.Upgrade request) {}

    private final Code code;
    private final EventLoop loop;
    private final RefGraph refs;
    private final RecordRequests records;
    private final OwnActors actors;
    private final ActorMigration migration;

    /** With when to ask again. */
    private final Map<Remote, Long> unfinished = new LinkedHashMap<>();

    /** By name, in their order. Only the first of each is asked for. */
    private final Map<String, Deque<Remote>> queues = new HashMap<>();

    ActorUpgrades(
            Code code,
            EventLoop loop,
            RefGraph refs,
            RecordRequests records,
            OwnActors actors,
            ActorMigration migration) {
        this.code = code;
        this.loop = loop;
        this.refs = refs;
        this.records = records;
        this.actors = actors;
        this.migration = migration;
    }

    void upgrade(JobProcess from, FromProcess.Upgrade order) {
        RefEntry result = refs.create(order.id(), from, "");
        result.submitter = from;
        refs.pin(result);
        OwnActor own = actors.find(order.actor().id());
        String name = order.actor().name();
        Invocation constructor = order.constructor();
        if (own != null && !own.options.detached() && !own.isDead()) {
            List<RefEntry> handle = Stream.ofNullable(own.entry).toList();
            handle.forEach(refs::pin);
            own.upgrades.add(new OwnActor.Upgrade(constructor, failure -> {
                finish(result, failure);
                loop.later(() -> refs.unpinAll(handle));
            }));
            migration.consider(own);
        } else if (name == null) {
            finish(result, "it is dead");
        } else {
            // Its record takes only the constructor, the code, the system properties and any isolation from this.
            ActorOptions unused =
                    new ActorOptions(new Shape(Amounts.NONE, true, order.profile()), 0, 0, 1, name, true, 0);
            HostedActorSpec spec = HostedActorSpec.of(
                    order.actor().id(),
                    name,
                    unused,
                    requireNonNull(constructor.function()).bytes(),
                    constructor.site(),
                    code,
                    null);
            Deque<Remote> queue = queues.computeIfAbsent(name, _ -> new ArrayDeque<>());
            queue.add(new Remote(result, name, new ToRecord.Upgrade(order.id(), spec)));
            if (queue.size() == 1) {
                ask(queue.element());
            }
        }
    }

    private void ask(Remote upgrade) {
        records.ask(RecordId.ofActor(upgrade.name), upgrade.request, null, listed -> {
            if (listed.more() instanceof RecordAnswer.Upgraded outcome) {
                finish(upgrade.result, outcome.failure());
                Deque<Remote> queue = requireNonNull(queues.get(upgrade.name));
                queue.remove();
                if (queue.isEmpty()) {
                    queues.remove(upgrade.name);
                } else {
                    ask(queue.element());
                }
            } else {
                unfinished.put(upgrade, loop.nowMs + ASK_AGAIN_MS);
            }
        });
    }

    private void finish(RefEntry result, @Nullable String failure) {
        refs.publish(
                result,
                failure == null
                        ? Payload.NOTHING
                        : new Failure(Failure.Kind.TASK_FAILED, "the actor was not upgraded: " + failure));
        refs.unpinAll(List.of(result));
    }

    /** The record of this job's detached actor has new code for it. */
    void ordered(RefId id) {
        OwnActor actor = actors.find(id);
        if (actor != null && actor.upgrades.isEmpty() && !records.busy()) {
            actor.upgrades.add(new OwnActor.Upgrade(actor.construction.invocation, failure -> {
                if (!actor.isDead()) {
                    records.askOfActor(
                            requireNonNull(actor.name), new ToRecord.Unsaved(requireNonNull(failure)), null, _ -> {});
                }
            }));
            migration.consider(actor);
        }
    }

    void tick() {
        for (Remote upgrade : List.copyOf(unfinished.keySet())) {
            if (loop.nowMs >= requireNonNull(unfinished.get(upgrade))) {
                unfinished.remove(upgrade);
                ask(upgrade);
            }
        }
    }

    boolean busy() {
        return !unfinished.isEmpty();
    }
}
