package dev.troupe.internal.kubernetes;

import dev.troupe.internal.credentials.CredentialsFile;
import dev.troupe.internal.document.SettingsCheck;
import dev.troupe.internal.provisioner.RemoteProvider;
import dev.troupe.provider.Launch;
import dev.troupe.provider.NodeProvider;
import dev.troupe.provider.ProviderContext;
import io.fabric8.kubernetes.api.model.Pod;
import io.fabric8.kubernetes.client.Config;
import io.fabric8.kubernetes.client.KubernetesClientException;
import java.io.IOException;
import java.time.Duration;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Runs each node as a pod. A pod's name follows from its cluster and launch, so the API server is the only record. */
public final class KubernetesProvider implements NodeProvider {
    private static final Logger LOG = LoggerFactory.getLogger(KubernetesProvider.class);
    private static final long FIRST_PAUSE_MS = 100;
    private static final long LONGEST_PAUSE_MS = 2_000;

    private final String cluster;
    private final KubernetesSettings settings;
    private final Pods pods;

    private KubernetesProvider(String cluster, KubernetesSettings settings, Pods pods) {
        this.cluster = cluster;
        this.settings = settings;
        this.pods = pods;
    }

    public static final class Factory implements NodeProvider.Factory, SettingsCheck {
        @Override
        public void check(Map<String, Object> settings, Launch launch) {
            var _ = PodDraft.of("check", KubernetesSettings.of(settings), launch);
        }

        @Override
        public String type() {
            return "kubernetes";
        }

        /** Does not call the API server, as a head is of use while that is away. */
        @Override
        public NodeProvider open(ProviderContext context) throws IOException {
            KubernetesSettings settings = KubernetesSettings.of(context.settings());
            if (settings.provisioner() != null) {
                return new RemoteProvider(settings.provisioner(), CredentialsFile.own());
            }
            Config server = settings.findServer();
            try {
                return new KubernetesProvider(context.clusterName(), settings, new Pods(server));
            } catch (KubernetesClientException e) {
                throw new IOException(
                        "cannot use the certificates, key or proxy for " + server.getMasterUrl() + ": "
                                + (e.getCause() == null ? e : e.getCause()),
                        e);
            }
        }
    }

    /** Waits until the pod's container has started, since only then can it say why one does not. */
    @Override
    public void launch(Launch launch) throws IOException, InterruptedException {
        Pod pod = pods.createIfAbsent(PodDraft.of(cluster, settings, launch));
        if (!isOf(launch.id(), pod)) {
            throw new IOException(describe(pod) + " is there already, and is not of this cluster");
        }
        pod = awaitStart(pod);
        String address = pod.getStatus().getPodIP();
        boolean headOnLoopback = launch.arguments().stream()
                .anyMatch(argument -> argument.matches("--seed-nodes=(127\\.[\\d.]+|localhost):\\d+"));
        if (headOnLoopback && address != null && !address.startsWith("127.")) {
            throw new IOException(
                    describe(pod) + " cannot reach a head that listens on loopback; run the heads as pods,"
                            + " or give 'troupe node --head' a --host that pods can reach");
        }
    }

    private Pod awaitStart(Pod created) throws IOException, InterruptedException {
        String name = created.getMetadata().getName();
        long began = System.nanoTime();
        boolean warned = false;
        Pod pod = created;
        for (long pauseMs = FIRST_PAUSE_MS; ; pauseMs = Math.min(2 * pauseMs, LONGEST_PAUSE_MS)) {
            switch (PodState.of(pod)) {
                case PodState.Started _ -> {
                    return pod;
                }
                case PodState.Stuck(String reason) -> throw new IOException(describe(pod) + " " + reason);
                case PodState.Ended ended -> throw new IOException(describe(pod) + " " + ended.reason());
                case PodState.Waiting(String reason, boolean troubled) -> {
                    if (Duration.ofNanos(System.nanoTime() - began).compareTo(settings.startTimeout()) > 0) {
                        throw new IOException(describe(pod) + " has not started within provider.start_timeout_minutes,"
                                + " and " + reason + "; see 'kubectl events -n " + pods.namespace() + " --for pod/"
                                + name + "'");
                    } else if (troubled && !warned) {
                        LOG.warn("The {} {}", describe(pod), reason);
                        warned = true;
                    }
                }
            }
            Thread.sleep(pauseMs);
            pod = pods.find(name)
                    .filter(now -> now.getMetadata()
                            .getUid()
                            .equals(created.getMetadata().getUid()))
                    .orElseThrow(() -> new IOException(describe(created) + " was deleted before it started"));
        }
    }

    @Override
    public void stop(String id) throws IOException, InterruptedException {
        String name = KubernetesNames.pod(cluster, id);
        // No launch has an id that makes another kind of name, and it must not change the path of a request.
        Optional<Pod> pod = KubernetesNames.isDnsLabel(name) ? pods.find(name) : Optional.empty();
        if (pod.isPresent() && isOf(id, pod.get())) {
            delete(pod.get());
        }
    }

    /** Also deletes the pods whose nodes have ended, as nobody would stop what is not listed. */
    @Override
    public Set<String> running() throws IOException, InterruptedException {
        Set<String> ids = new TreeSet<>();
        for (Pod pod : pods.list(
                KubernetesNames.CLUSTER + "=" + KubernetesNames.labelValue(cluster) + "," + KubernetesNames.LAUNCH)) {
            String id = pod.getMetadata().getLabels().get(KubernetesNames.LAUNCH);
            if (id == null || !isOf(id, pod)) {
                continue;
            }
            if (PodState.of(pod) instanceof PodState.Ended) {
                delete(pod);
            } else {
                ids.add(id);
            }
        }
        return ids;
    }

    private void delete(Pod pod) throws IOException, InterruptedException {
        // Why it failed goes with the pod.
        if (pod.getMetadata().getDeletionTimestamp() == null
                && PodState.of(pod) instanceof PodState.Ended(String reason, boolean failed)
                && failed) {
            LOG.warn("The {} {}", describe(pod), reason);
        }
        pods.delete(pod);
    }

    /** A copy that somebody made of a pod has its labels, but another name. */
    private boolean isOf(String launchId, Pod pod) {
        return pod.getMetadata().getName().equals(KubernetesNames.pod(cluster, launchId))
                && launchId.equals(pod.getMetadata().getLabels().get(KubernetesNames.LAUNCH))
                && KubernetesNames.labelValue(cluster)
                        .equals(pod.getMetadata().getLabels().get(KubernetesNames.CLUSTER));
    }

    private String describe(Pod pod) {
        return "pod " + pods.namespace() + "/" + pod.getMetadata().getName();
    }

    @Override
    public void close() {
        pods.close();
    }
}
