package dev.troupe.internal.kubernetes;

import static java.util.Objects.requireNonNullElseGet;

import com.fasterxml.jackson.databind.JsonMappingException;
import com.fasterxml.jackson.databind.ObjectMapper;
import dev.troupe.internal.credentials.CredentialsFile;
import dev.troupe.internal.document.ByteSizes;
import dev.troupe.internal.document.SettingsSection;
import dev.troupe.provider.Launch;
import io.fabric8.kubernetes.api.model.Container;
import io.fabric8.kubernetes.api.model.EmptyDirVolumeSource;
import io.fabric8.kubernetes.api.model.EnvVar;
import io.fabric8.kubernetes.api.model.EnvVarSource;
import io.fabric8.kubernetes.api.model.KeyToPath;
import io.fabric8.kubernetes.api.model.ObjectFieldSelector;
import io.fabric8.kubernetes.api.model.ObjectMeta;
import io.fabric8.kubernetes.api.model.Pod;
import io.fabric8.kubernetes.api.model.PodSpec;
import io.fabric8.kubernetes.api.model.Quantity;
import io.fabric8.kubernetes.api.model.ResourceRequirements;
import io.fabric8.kubernetes.api.model.SecretVolumeSource;
import io.fabric8.kubernetes.api.model.Volume;
import io.fabric8.kubernetes.api.model.VolumeMount;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Makes a launch's pod from its node type's template. A wrong template is an {@link IllegalArgumentException}. */
final class PodDraft {
    /** Names the node's container, which admission may have put others before. It also serves {@code kubectl logs}. */
    static final String NODE_CONTAINER = "kubectl.kubernetes.io/default-container";

    private static final ObjectMapper JSON = new ObjectMapper();
    private static final String FORMAT = "troupe.dev/format";
    private static final String ADDRESS = "TROUPE_POD_IP";
    private static final String CREDENTIALS = "/var/run/secrets/troupe";
    private static final String SHARED_MEMORY = "/dev/shm";
    private static final String STORE_OPTION = "--object-store-memory=";
    private static final long MIB = 1 << 20;

    /** For the node's own JVM, which is no part of the memory that it offers. */
    private static final long NODE_BYTES = 512 * MIB;

    /** After SIGTERM a node waits 30 s for its work, and then up to 30 s for its objects to move. */
    private static final long DRAIN_SECONDS = 65;

    private final Launch launch;
    private final String where;
    private final Pod pod;
    private final PodSpec spec;
    private final Container node;

    private PodDraft(Launch launch) {
        this.launch = launch;
        where = launch.nodeType() + ".node_config";
        pod = template(where, launch.nodeConfig());
        spec = requireNonNullElseGet(pod.getSpec(), PodSpec::new);
        pod.setSpec(spec);
        if (spec.getContainers().isEmpty()) {
            spec.getContainers().add(new Container());
        }
        node = spec.getContainers().getFirst();
    }

    static Pod of(String cluster, KubernetesSettings settings, Launch launch) {
        PodDraft draft = new PodDraft(launch);
        draft.fillSpec();
        draft.fillContainer(settings);
        draft.mark(cluster);
        draft.addArguments();
        draft.addResources();
        draft.addCredentials(settings.credentialsSecret());
        draft.addSharedMemory();
        return draft.pod;
    }

    private static Pod template(String where, Map<String, Object> written) {
        var _ = new SettingsSection(where, written).only(List.of("metadata", "spec", "apiVersion", "kind"));
        if (!written.getOrDefault("kind", "Pod").equals("Pod")) {
            throw new IllegalArgumentException(where + " must be a pod, but its kind is " + written.get("kind"));
        }
        try {
            return JSON.convertValue(withOctalModes("", written), Pod.class);
        } catch (IllegalArgumentException e) {
            String path = e.getCause() instanceof JsonMappingException mapping
                    ? mapping.getPath().stream()
                            .map(step -> step.getFieldName() == null
                                    ? "[" + step.getIndex() + "]"
                                    : "." + step.getFieldName())
                            .collect(Collectors.joining())
                    : "";
            throw new IllegalArgumentException(
                    where + path + " is not of the type that a pod has there; see 'kubectl explain pod"
                            + path.replaceAll("\\[\\d+]", "") + "'",
                    e);
        }
    }

    /** A number such as 0440 arrives as text. To kubectl it is octal, and the mapper would take it for decimal. */
    private static Object withOctalModes(Object key, Object value) {
        return switch (value) {
            case Map<?, ?> map -> {
                Map<Object, Object> copy = new LinkedHashMap<>();
                map.forEach((name, each) -> copy.put(name, withOctalModes(name, each)));
                yield copy;
            }
            case List<?> list ->
                list.stream().map(each -> withOctalModes(key, each)).toList();
            case String text
            when (key.equals("defaultMode") || key.equals("mode")) && text.matches("0[0-7]{3}") ->
                Integer.parseInt(text, 8);
            default -> value;
        };
    }

    private void fillSpec() {
        if (spec.getRestartPolicy() != null && !spec.getRestartPolicy().equals("Never")) {
            throw new IllegalArgumentException(where
                    + ".spec.restartPolicy must be Never, as the autoscaler replaces a node that ends; remove it");
        }
        spec.setRestartPolicy("Never");
        spec.setTerminationGracePeriodSeconds(
                requireNonNullElseGet(spec.getTerminationGracePeriodSeconds(), () -> DRAIN_SECONDS));
        // The pod's pause process then reaps what tasks leave behind, which a JVM with process id 1 would not.
        if (spec.getShareProcessNamespace() == null && !Boolean.TRUE.equals(spec.getHostPID())) {
            spec.setShareProcessNamespace(true);
        }
        // A Service named troupe would otherwise set variables that start with TROUPE_.
        spec.setEnableServiceLinks(Boolean.TRUE.equals(spec.getEnableServiceLinks()));
        if (spec.getServiceAccountName() == null && spec.getAutomountServiceAccountToken() == null) {
            spec.setAutomountServiceAccountToken(false);
        }
    }

    private void fillContainer(KubernetesSettings settings) {
        if (node.getImage() == null && settings.image() == null) {
            throw new IllegalArgumentException("the node type " + launch.nodeType()
                    + " has no image; set provider.image, or " + where + ".spec.containers[0].image");
        }
        if (node.getImage() == null) {
            node.setImage(settings.image());
        }
        node.setName(requireNonNullElseGet(node.getName(), () -> "node"));
        node.setTerminationMessagePolicy(
                requireNonNullElseGet(node.getTerminationMessagePolicy(), () -> "FallbackToLogsOnError"));
    }

    private void mark(String cluster) {
        ObjectMeta metadata = requireNonNullElseGet(pod.getMetadata(), ObjectMeta::new);
        pod.setMetadata(metadata);
        if (metadata.getName() != null || metadata.getNamespace() != null) {
            throw new IllegalArgumentException(where + ".metadata cannot have a name or a namespace, as each pod is"
                    + " named after its launch; remove them, and set provider.namespace if need be");
        }
        metadata.setGenerateName(null);
        metadata.setName(KubernetesNames.pod(cluster, launch.id()));
        metadata.getLabels().put(KubernetesNames.CLUSTER, KubernetesNames.labelValue(cluster));
        metadata.getLabels().put(KubernetesNames.NODE_TYPE, KubernetesNames.labelValue(launch.nodeType()));
        metadata.getLabels().put(KubernetesNames.LAUNCH, launch.id());
        metadata.getAnnotations().put(KubernetesNames.CLUSTER, cluster);
        metadata.getAnnotations().put(KubernetesNames.NODE_TYPE, launch.nodeType());
        metadata.getAnnotations().put(FORMAT, "1");
        metadata.getAnnotations().put(NODE_CONTAINER, node.getName());
    }

    private void addArguments() {
        if (!node.getArgs().isEmpty() && !node.getArgs().getFirst().startsWith("--")) {
            throw new IllegalArgumentException(where + ".spec.containers[0].args are added to those of 'troupe node',"
                    + " so they must be its options; to run another program, set command");
        }
        EnvVarSource address = new EnvVarSource();
        address.setFieldRef(new ObjectFieldSelector("v1", "status.podIP"));
        node.getEnv().addFirst(new EnvVar(ADDRESS, null, address));
        List<String> arguments = new ArrayList<>(List.of("node", "--host=$(" + ADDRESS + ")"));
        // The kubelet replaces $(NAME) in an argument, and $$ with $.
        launch.arguments().forEach(argument -> arguments.add(argument.replace("$", "$$")));
        arguments.addAll(node.getArgs());
        node.setArgs(arguments);
    }

    private void addResources() {
        ResourceRequirements resources = requireNonNullElseGet(node.getResources(), ResourceRequirements::new);
        node.setResources(resources);
        Set<String> given = Stream.of(resources.getRequests(), resources.getLimits())
                .flatMap(amounts -> amounts.keySet().stream())
                .collect(Collectors.toSet());
        double cpus = launch.resources().get("CPU");
        if (cpus > 0 && !given.contains("cpu")) {
            resources.getRequests().put("cpu", new Quantity(Math.ceilDiv(Math.round(cpus * 10_000), 10) + "m"));
        }
        double memory = launch.resources().get("memory");
        if (memory > 0 && !given.contains("memory")) {
            Quantity whole = new Quantity(Math.ceilDiv(withStore((long) memory + NODE_BYTES), MIB) + "Mi");
            resources.getRequests().put("memory", whole);
            resources.getLimits().put("memory", whole);
        }
        double gpus = launch.resources().get("GPU");
        if (gpus > 0 && given.stream().noneMatch(name -> name.contains("gpu") || name.contains("/mig-"))) {
            resources.getLimits().put("nvidia.com/gpu", new Quantity(Long.toString((long) Math.ceil(gpus))));
        }
    }

    /** Shared memory counts against a container's limit. A store of no stated size takes 30% of that limit. */
    private long withStore(long bytes) {
        return launch.arguments().stream()
                .filter(argument -> argument.startsWith(STORE_OPTION))
                .map(argument -> bytes + ByteSizes.parse(argument.substring(STORE_OPTION.length())))
                .findFirst()
                .orElse(bytes * 10 / 7);
    }

    private void addCredentials(String secretName) {
        if (node.getEnv().stream().anyMatch(variable -> CredentialsFile.VARIABLE.equals(variable.getName()))) {
            return;
        }
        // The file is root's, so without an fsGroup the node can read it only as "other".
        boolean grouped =
                spec.getSecurityContext() != null && spec.getSecurityContext().getFsGroup() != null;
        KeyToPath file = new KeyToPath();
        file.setKey(CredentialsFile.NAME);
        file.setPath(CredentialsFile.NAME);
        SecretVolumeSource secret = new SecretVolumeSource();
        secret.setSecretName(secretName);
        secret.setDefaultMode(Integer.parseInt(grouped ? "440" : "444", 8));
        secret.setItems(List.of(file));
        mount("troupe-credentials", CREDENTIALS).setSecret(secret);
        node.getEnv().add(new EnvVar(CredentialsFile.VARIABLE, CREDENTIALS + "/" + CredentialsFile.NAME, null));
    }

    /** A container's own is 64 MiB. */
    private void addSharedMemory() {
        if (node.getVolumeMounts().stream().noneMatch(mount -> SHARED_MEMORY.equals(mount.getMountPath()))) {
            EmptyDirVolumeSource memory = new EmptyDirVolumeSource();
            memory.setMedium("Memory");
            mount("troupe-shm", SHARED_MEMORY).setEmptyDir(memory);
        }
    }

    private Volume mount(String name, String path) {
        VolumeMount mount = new VolumeMount();
        mount.setName(name);
        mount.setMountPath(path);
        node.getVolumeMounts().add(mount);
        Volume volume = new Volume();
        volume.setName(name);
        spec.getVolumes().add(volume);
        return volume;
    }
}
