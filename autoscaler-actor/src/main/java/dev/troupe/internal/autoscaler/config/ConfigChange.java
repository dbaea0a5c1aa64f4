package dev.troupe.internal.autoscaler.config;

import dev.troupe.internal.autoscaler.config.ClusterConfig.NodeType;
import dev.troupe.internal.wire.Amounts;
import java.math.BigDecimal;
import java.math.MathContext;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.function.Function;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The difference between two versions of {@code cluster.yaml}. It never shows a provider's settings, which may hold secrets. */
public record ConfigChange(ClusterConfig before, ClusterConfig after) {
    /** Throws {@link IllegalArgumentException} if the change needs a new cluster. */
    public void checkLive() {
        requireSame("cluster_name", ClusterConfig::name);
        requireSame("provider.type", ClusterConfig::providerType);
        requireSame("storage", ClusterConfig::storage);
        requireSame("the region or the VPC", AwsFile::network);
        requireSame(
                "what the head offers",
                config -> Optional.ofNullable(config.headType())
                        .map(type -> Arrays.asList(Amounts.of(type.resources()), type.labels(), type.storeBytes())));
    }

    private void requireSame(String what, Function<ClusterConfig, @Nullable Object> part) {
        if (!Objects.equals(part.apply(before), part.apply(after))) {
            throw new IllegalArgumentException(what + " cannot change while the cluster runs; stop it first");
        }
    }

    /** Returns a line for each thing that differs. */
    public List<String> lines() {
        List<String> lines = new ArrayList<>();
        compare(lines, "max_workers", before.maxWorkers(), after.maxWorkers());
        compare(lines, "upscaling_speed", before.upscalingSpeed(), after.upscalingSpeed());
        compare(lines, "idle_timeout_minutes", minutes(before.idleTimeout()), minutes(after.idleTimeout()));
        compare(lines, "launch_timeout_minutes", minutes(before.launchTimeout()), minutes(after.launchTimeout()));
        compareHidden(lines, "provider", before.providerSettings(), after.providerSettings());
        before.nodeTypes().keySet().stream()
                .filter(name -> !after.nodeTypes().containsKey(name))
                .forEach(name -> lines.add("- " + name + ": its nodes are drained"));
        after.nodeTypes().forEach((name, type) -> {
            NodeType old = before.nodeTypes().get(name);
            if (old == null) {
                lines.add("+ " + name + ": " + type.minWorkers() + " to " + type.maxWorkers() + " nodes with "
                        + Amounts.of(type.resources()));
            } else {
                compare(lines, old, type);
            }
        });
        return lines;
    }

    private static void compare(List<String> lines, NodeType old, NodeType type) {
        String name = type.name();
        compare(lines, name + ".min_workers", old.minWorkers(), type.minWorkers());
        compare(lines, name + ".max_workers", old.maxWorkers(), type.maxWorkers());
        compare(lines, name + ".cost_per_hour", old.costPerHour(), type.costPerHour());
        List<String> ofNodes = new ArrayList<>();
        compare(ofNodes, name + ".resources", Amounts.of(old.resources()), Amounts.of(type.resources()));
        compare(ofNodes, name + ".labels", old.labels(), type.labels());
        compare(ofNodes, name + ".object_store_memory", old.storeBytes(), type.storeBytes());
        compareHidden(ofNodes, name + ".node_config", old.nodeConfig(), type.nodeConfig());
        ofNodes.forEach(line -> lines.add(line + ", for new nodes"));
    }

    private static void compare(List<String> lines, String key, @Nullable Object old, @Nullable Object now) {
        if (!Objects.equals(old, now)) {
            lines.add("~ " + key + ": " + Objects.toString(old, "none") + " -> " + Objects.toString(now, "none"));
        }
    }

    private static void compareHidden(
            List<String> lines, String key, Map<String, Object> old, Map<String, Object> now) {
        Stream.concat(old.keySet().stream(), now.keySet().stream())
                .distinct()
                .filter(each -> !Objects.equals(old.get(each), now.get(each)))
                .forEach(each -> lines.add("~ " + key + "." + each + " has changed"));
    }

    private static String minutes(Duration time) {
        return new BigDecimal(time.toMillis() / 60_000.0, new MathContext(6))
                .stripTrailingZeros()
                .toPlainString();
    }
}
