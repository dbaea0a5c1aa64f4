package dev.troupe.internal.node;

import dev.troupe.internal.autoscaler.core.Autoscaler;
import dev.troupe.internal.autoscaler.provider.LiveConfig;
import dev.troupe.internal.cluster.HeadCores;
import dev.troupe.internal.cluster.RecordPlugin;
import dev.troupe.internal.ledger.LedgerCore;
import dev.troupe.internal.ledger.ScalingOutlook;
import dev.troupe.internal.records.ActorRecord;
import dev.troupe.internal.records.DurableJobRecord;
import dev.troupe.internal.records.GroupRecord;
import dev.troupe.internal.records.JobRecord;
import dev.troupe.internal.records.KindRecord;
import dev.troupe.internal.wire.DurableJob;
import dev.troupe.internal.wire.RecordId;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.ServiceLoader;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

final class NodeHeadCores {
    private NodeHeadCores() {}

    private static List<ScalingOutlook.Type> launchable(Autoscaler.Settings settings) {
        return settings.types().stream()
                .map(type -> new ScalingOutlook.Type(
                        type.resources(),
                        type.labels(),
                        Math.min(type.max(), settings.limits().maxWorkers()) / type.perLaunch() * type.perLaunch()))
                .toList();
    }

    static HeadCores of(NodeOptions options, @Nullable LiveConfig config) {
        Supplier<Autoscaler.Revision> scaling = config == null ? null : config::revision;
        Map<RecordId.Kind, HeadCores.Role<?>> records = new EnumMap<>(RecordId.Kind.class);
        records.put(RecordId.Kind.JOB, new HeadCores.Role<>(JobRecord::new, JobRecord.State.class));
        records.put(RecordId.Kind.ACTOR, new HeadCores.Role<>(ActorRecord::new, ActorRecord.State.class));
        records.put(RecordId.Kind.GROUP, new HeadCores.Role<>(GroupRecord::new, GroupRecord.State.class));
        records.put(RecordId.Kind.DURABLE, new HeadCores.Role<>(DurableJobRecord::new, DurableJob.class));
        EntityStorage storage = new EntityStorage(options);
        records.put(
                RecordId.Kind.ENTITIES,
                new HeadCores.Role<>((self, state) -> new KindRecord(self, state, storage), KindRecord.State.class));
        records.put(
                RecordId.Kind.AUTOSCALER,
                new HeadCores.Role<>((_, state) -> new Autoscaler(scaling, state), Autoscaler.State.class));
        ServiceLoader.load(RecordPlugin.class, NodeHeadCores.class.getClassLoader())
                .forEach(plugin -> records.put(plugin.kind(), plugin.role()));
        return new HeadCores(
                (self, network, nowMs) -> {
                    long zeroMs = System.currentTimeMillis() - nowMs;
                    return new LedgerCore(
                            self,
                            () -> new ScalingOutlook(
                                    options.member().embedded(),
                                    scaling == null
                                            ? null
                                            : launchable(scaling.get().settings()),
                                    zeroMs),
                            network);
                },
                records);
    }
}
