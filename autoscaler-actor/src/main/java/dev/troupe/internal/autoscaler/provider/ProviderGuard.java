package dev.troupe.internal.autoscaler.provider;

import dev.troupe.internal.autoscaler.config.ClusterConfig;
import dev.troupe.internal.autoscaler.config.ConfigChange;
import dev.troupe.internal.provisioner.ProvisionerCalls;
import dev.troupe.internal.spi.Excerpt;
import dev.troupe.provider.Launch;
import dev.troupe.provider.NodeProvider;
import java.io.IOException;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.function.Supplier;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Calls a cluster's provider on behalf of its heads, so that they and the drivers beside them need none of its rights.
 * Those drivers have the credentials, and so can call too. A caller therefore chooses only a node's arguments: all else
 * comes from this process's own copy of {@code cluster.yaml}, which is read at each call.
 */
public final class ProviderGuard implements AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(ProviderGuard.class);

    /** Opens the provider that a file names. */
    public interface Opener {
        NodeProvider open(ClusterConfig config) throws IOException;
    }

    private record InForce(ClusterConfig config, NodeProvider provider) {}

    private final Supplier<ClusterConfig> file;
    private final Opener opener;

    /** The ids at the last listing, and those launched since. */
    private final Set<String> known = new HashSet<>();

    /** A listing may not show these yet. */
    private final Set<String> underWay = new HashSet<>();

    /** Calls that began with an earlier provider may still be using it. */
    private final List<NodeProvider> opened = new ArrayList<>();

    private InForce inForce;
    private String complaint = "";

    public ProviderGuard(Supplier<ClusterConfig> file, Opener opener) throws IOException {
        this.file = file;
        this.opener = opener;
        ClusterConfig config = file.get();
        inForce = new InForce(config, opener.open(config));
        opened.add(inForce.provider);
    }

    /** Takes and returns what {@link ProvisionerCalls} describes. */
    List<String> answer(List<String> call) throws InterruptedException {
        InForce now = refresh();
        List<String> answer = new ArrayList<>(List.of(ProvisionerCalls.DONE));
        try {
            String verb = call.getFirst();
            if (verb.equals(ProvisionerCalls.LAUNCH) && call.size() >= 4) {
                launch(now, call.get(1), call.get(2), call.get(3), call.subList(4, call.size()));
            } else if (verb.equals(ProvisionerCalls.STOP) && call.size() == 2) {
                now.provider.stop(call.get(1));
            } else if (verb.equals(ProvisionerCalls.RUNNING)) {
                answer.addAll(list(now));
            } else {
                throw new IOException("the provisioner does not know this call; give it the heads' version of Troupe");
            }
            return answer;
        } catch (IOException | RuntimeException e) {
            String reason = e.getMessage() == null ? e.toString() : e.getMessage();
            return List.of(ProvisionerCalls.FAILED, reason.substring(0, Math.min(reason.length(), 10_000)));
        }
    }

    private void launch(InForce now, String id, String typeName, String shape, List<String> arguments)
            throws IOException, InterruptedException {
        ClusterConfig.NodeType type = now.config.nodeTypes().get(typeName);
        if (type == null
                || type.maxWorkers() == 0
                || !shape.equals(ProvisionerCalls.shapeOf(type.resources(), type.nodeConfig()))) {
            throw new IOException("the provisioner's cluster.yaml does not have the node type " + Excerpt.of(typeName)
                    + " as the head's does; a change may take a minute to reach both");
        }
        Launch launch = Launch.of(id, typeName, type.resources(), arguments).withNodeConfig(type.nodeConfig());
        admit(now, id);
        try {
            now.provider.launch(launch);
        } finally {
            synchronized (this) {
                underWay.remove(id);
                known.add(id);
            }
        }
    }

    /** Nodes that are leaving do not count against {@code max_workers}, so as many again are allowed. */
    private synchronized void admit(InForce now, String id) throws IOException, InterruptedException {
        int most = 2 * now.config.maxWorkers();
        if (known.isEmpty() || known.size() >= most) {
            var _ = list(now);
        }
        if (known.size() >= most && !known.contains(id)) {
            throw new IOException("the provisioner has " + known.size() + " instances, and allows twice max_workers");
        }
        known.add(id);
        underWay.add(id);
    }

    private synchronized Set<String> list(InForce now) throws IOException, InterruptedException {
        Set<String> ids = now.provider.running();
        known.clear();
        known.addAll(ids);
        known.addAll(underWay);
        return ids;
    }

    /** A bad file changes nothing. */
    private synchronized InForce refresh() {
        try {
            ClusterConfig config = file.get();
            if (!config.equals(inForce.config)) {
                new ConfigChange(inForce.config, config).checkLive();
                Providers.check(config);
            }
            NodeProvider provider = inForce.provider;
            if (!config.providerSettings().equals(inForce.config.providerSettings())) {
                provider = opener.open(config);
                opened.add(provider);
            }
            inForce = new InForce(config, provider);
            complaint = "";
        } catch (IOException | RuntimeException e) {
            if (!e.toString().equals(complaint)) {
                complaint = e.toString();
                LOG.warn("The provisioner keeps the cluster.yaml that it had: {}", e.getMessage());
            }
        }
        return inForce;
    }

    @Override
    public synchronized void close() {
        opened.forEach(NodeProvider::close);
    }
}
