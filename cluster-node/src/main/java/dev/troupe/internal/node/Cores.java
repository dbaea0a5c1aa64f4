package dev.troupe.internal.node;

import static java.util.Objects.requireNonNull;

import dev.troupe.internal.autoscaler.config.ClusterConfig;
import dev.troupe.internal.autoscaler.core.Autoscaler;
import dev.troupe.internal.autoscaler.plan.Snapshot;
import dev.troupe.internal.cluster.RecordPlugin;
import dev.troupe.internal.cluster.Roles;
import dev.troupe.internal.ledger.LedgerCore;
import dev.troupe.internal.ledger.Outlook;
import dev.troupe.internal.records.ActorRecord;
import dev.troupe.internal.records.GroupRecord;
import dev.troupe.internal.records.JobRecord;
import dev.troupe.internal.wire.RecordId;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.ServiceLoader;

/** Says which cores a head runs, and what they go by. */
final class Cores {
    private Cores() {}

    static Roles of(NodeOptions options) {
        ClusterConfig config = options.config();
        List<Snapshot.NodeType> types = config == null
                ? null
                : config.nodeTypes().values().stream()
                        .map(type -> type.toPlan(true))
                        .toList();
        Autoscaler.Settings scaling = config == null
                ? null
                : new Autoscaler.Settings(
                        requireNonNull(types),
                        config.limits(),
                        config.launchTimeout().toMillis());
        List<Outlook.Type> launchable = config == null
                ? null
                : requireNonNull(types).stream()
                        .map(type -> new Outlook.Type(
                                type.resources(),
                                type.labels(),
                                Math.min(type.max(), config.maxWorkers()) / type.perLaunch() * type.perLaunch()))
                        .toList();
        Map<RecordId.Kind, Roles.Role<?>> records = new EnumMap<>(RecordId.Kind.class);
        records.put(RecordId.Kind.JOB, new Roles.Role<>(JobRecord::new, JobRecord.State.class));
        records.put(RecordId.Kind.ACTOR, new Roles.Role<>(ActorRecord::new, ActorRecord.State.class));
        records.put(RecordId.Kind.GROUP, new Roles.Role<>(GroupRecord::new, GroupRecord.State.class));
        records.put(
                RecordId.Kind.AUTOSCALER,
                new Roles.Role<>((_, state) -> new Autoscaler(scaling, state), Autoscaler.State.class));
        ServiceLoader.load(RecordPlugin.class, Cores.class.getClassLoader())
                .forEach(plugin -> records.put(plugin.kind(), plugin.role()));
        return new Roles(
                (self, network, nowMs) -> new LedgerCore(
                        self,
                        new Outlook(options.member().embedded(), launchable, System.currentTimeMillis() - nowMs),
                        network),
                records);
    }
}
