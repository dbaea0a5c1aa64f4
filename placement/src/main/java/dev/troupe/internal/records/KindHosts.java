package dev.troupe.internal.records;

import dev.troupe.internal.wire.ActorListing;
import dev.troupe.internal.wire.EntityCall;
import dev.troupe.internal.wire.NodeId;
import dev.troupe.internal.wire.RefId;
import dev.troupe.internal.wire.ShardReport;
import dev.troupe.internal.wire.ToRecord;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Decides on which nodes a kind of entities has hosts, and which of those may keep shards. Only {@link #journaled} outlasts a head. */
final class KindHosts {
    /** A host that has not started after so many ticks is no longer waited for. */
    static final int PATIENCE_TICKS = 20;

    private static final int MOST_CRASHES_AT_START = 8;
    private static final int REFUSAL_TICKS = 6;

    static final class Host {
        KindHost journaled;
        int ticks;
        boolean retiring;

        @Nullable
        ShardReport report;

        Host(KindHost journaled) {
            this.journaled = journaled;
        }

        RefId actor() {
            return journaled.actor();
        }

        boolean isReady() {
            return journaled.place() != null;
        }

        boolean isIdle() {
            return report != null && report.idle();
        }

        boolean isOn(ToRecord.HostNode node) {
            ActorListing.Place place = journaled.place();
            return place == null
                    ? node.name().equals(journaled.node())
                    : place.node().equals(node.id());
        }
    }

    final Map<RefId, Host> table = new LinkedHashMap<>();

    /** Why no host can be had; null if one may be. */
    @Nullable
    String refusal;

    private final Map<String, String> unfit = new LinkedHashMap<>();
    private ToRecord.@Nullable HostNodes nodes;
    private int crashesAtStart;
    private int refusedForTicks;

    List<KindHost> journaled() {
        return table.values().stream().map(host -> host.journaled).toList();
    }

    List<NodeId> places() {
        return table.values().stream()
                .flatMap(host -> Stream.ofNullable(host.journaled.place()))
                .map(ActorListing.Place::node)
                .distinct()
                .toList();
    }

    /** Returns the hosts that shards may go to and stay on. */
    List<Host> usable(int version) {
        return table.values().stream()
                .filter(host -> host.journaled.version() == version && !host.retiring)
                .toList();
    }

    void heard(ToRecord.HostNodes news) {
        nodes = news;
        for (Host host : List.copyOf(table.values())) {
            ActorListing.Place place = host.journaled.place();
            host.retiring |= place != null && news.leaving().contains(place.node());
            boolean stuck = host.ticks > PATIENCE_TICKS || news.open().stream().noneMatch(host::isOn);
            if (host.journaled.job() == null && host.journaled.node() != null && stuck) {
                table.remove(host.actor());
            }
        }
    }

    /** Returns where hosts should start, with nothing for any node that the ledger can find or the autoscaler launch. */
    List<Optional<String>> toStart(int version) {
        if (nodes == null || refusal != null) {
            return List.of();
        }
        List<Host> usable = usable(version);
        // One that any node would do for may turn up on any.
        if (usable.stream().anyMatch(host -> !host.isReady() && host.journaled.node() == null)) {
            return List.of();
        }
        boolean grows = usable.isEmpty() || usable.stream().anyMatch(host -> host.report != null && host.report.busy());
        List<ToRecord.HostNode> fit = nodes.open().stream()
                .filter(node -> !unfit.containsKey(node.name()))
                .toList();
        List<Optional<String>> chosen = fit.stream()
                .filter(node -> node.hasRoom()
                        && (grows || !node.scaled())
                        && usable.stream().noneMatch(host -> host.isOn(node)))
                .limit(Math.max(0, EntityCall.SHARDS - usable.size()))
                .map(node -> Optional.of(node.name()))
                .toList();
        if (!chosen.isEmpty() || !usable.isEmpty()) {
            return chosen;
        } else if (unfit.isEmpty()) {
            return List.of(Optional.empty());
        } else if (fit.isEmpty()) {
            refusal = unfit.values().iterator().next();
        }
        return fit.stream().limit(1).map(node -> Optional.of(node.name())).toList();
    }

    /** Lets go of a node that only the entities keep, if they could do without it. */
    void retireIdle(int version) {
        List<Host> usable = usable(version);
        if (nodes != null && usable.stream().anyMatch(host -> host.report != null && !host.isIdle())) {
            for (ToRecord.HostNode node : nodes.open()) {
                usable.forEach(host -> host.retiring |= node.scaled() && host.isIdle() && host.isOn(node));
            }
        }
    }

    void started() {
        crashesAtStart = 0;
    }

    void crashed(Host host, String why) {
        if (!host.isReady() && ++crashesAtStart >= MOST_CRASHES_AT_START) {
            failed(host, why);
        }
        table.remove(host.actor());
    }

    /** The host cannot work, and another on its node would not either. */
    void failed(Host host, String why) {
        table.remove(host.actor());
        String node = host.journaled.node() != null || nodes == null
                ? host.journaled.node()
                : nodes.open().stream()
                        .filter(host::isOn)
                        .map(ToRecord.HostNode::name)
                        .findFirst()
                        .orElse(null);
        if (node == null) {
            refusal = why;
        } else {
            unfit.put(node, why);
        }
    }

    void forgetFailures() {
        refusal = null;
        unfit.clear();
        crashesAtStart = 0;
        refusedForTicks = 0;
    }

    /** Returns whether a refusal has stood for long enough that all who waited have heard it. */
    boolean tick() {
        table.values().forEach(host -> host.ticks++);
        return refusal != null && ++refusedForTicks > REFUSAL_TICKS;
    }
}
