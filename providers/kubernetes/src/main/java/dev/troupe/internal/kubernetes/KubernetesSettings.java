package dev.troupe.internal.kubernetes;

import dev.troupe.internal.connect.Addresses;
import dev.troupe.internal.document.SettingsSection;
import dev.troupe.internal.home.Home;
import dev.troupe.internal.provisioner.ProvisionerCalls;
import io.fabric8.kubernetes.client.Config;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * The keys of {@code provider} in {@code cluster.yaml}. A wrong one is an {@link IllegalArgumentException}.
 *
 * @param image for the node types whose template names none
 * @param startTimeout how long a pod may wait for a machine, its image and its volumes
 * @param provisioner the process that calls Kubernetes in the head's place
 */
record KubernetesSettings(
        @Nullable String kubeconfig,
        @Nullable String context,
        @Nullable String namespace,
        @Nullable String image,
        String credentialsSecret,
        Duration startTimeout,
        Addresses.@Nullable HostPort provisioner) {
    private static final List<String> KEYS = List.of(
            "namespace",
            "image",
            "credentials_secret",
            "start_timeout_minutes",
            "kubeconfig",
            "context",
            ProvisionerCalls.SETTING);

    /** Under the default {@code launch_timeout_minutes}, so that the pod's reason is the one that is reported. */
    private static final Duration START_TIMEOUT = Duration.ofMinutes(4);

    static KubernetesSettings of(Map<String, Object> written) {
        SettingsSection provider = new SettingsSection("provider", written).only(KEYS);
        String namespace = text(provider, "namespace");
        if (namespace != null && !KubernetesNames.isDnsLabel(namespace)) {
            throw new IllegalArgumentException("provider.namespace cannot be '" + namespace
                    + "'; use up to 63 lower-case letters, digits and inner hyphens");
        }
        String secret = text(provider, "credentials_secret");
        if (secret != null && !secret.matches("[a-z0-9]([a-z0-9.-]{0,251}[a-z0-9])?")) {
            // The value is not shown, as it may be the credentials themselves.
            throw new IllegalArgumentException("provider.credentials_secret must be the name of a Secret");
        }
        String minutes = text(provider, "start_timeout_minutes");
        return new KubernetesSettings(
                text(provider, "kubeconfig"),
                text(provider, "context"),
                namespace,
                text(provider, "image"),
                secret == null ? "troupe" : secret,
                minutes == null ? START_TIMEOUT : startTimeout(minutes),
                provisioner(text(provider, ProvisionerCalls.SETTING)));
    }

    private static Addresses.@Nullable HostPort provisioner(@Nullable String address) {
        try {
            return address == null ? null : Addresses.parse(address).getFirst();
        } catch (IllegalArgumentException e) {
            throw new IllegalArgumentException("provider.provisioner must be HOST:PORT, but is '" + address + "'", e);
        }
    }

    /** A blank value counts as none. */
    private static @Nullable String text(SettingsSection provider, String key) {
        return String.valueOf(provider.values().get(key)).isBlank()
                ? null
                : provider.line(key).orElse(null);
    }

    private static Duration startTimeout(String minutes) {
        String hint = "provider.start_timeout_minutes must be a number above 0, but is '" + minutes + "'";
        try {
            double value = Double.parseDouble(minutes);
            if (value > 0) {
                return Duration.ofNanos(Math.round(value * 60e9));
            }
        } catch (NumberFormatException e) {
            throw new IllegalArgumentException(hint, e);
        }
        throw new IllegalArgumentException(hint);
    }

    /**
     * Finds the API server and the way to sign in to it, without calling it. The client would fall back to another
     * context, or to a default address, and so perhaps start pods in the wrong cluster; that is refused here.
     */
    Config findServer() {
        Config config = load();
        String found = config.getCurrentContext() == null
                ? null
                : config.getCurrentContext().getName();
        if (context != null && !context.equals(found)) {
            throw new IllegalArgumentException("provider.context is '" + context
                    + "', but the kubeconfig has no such context; 'kubectl config get-contexts' lists them");
        }
        String server = config.getMasterUrl();
        boolean stated = found != null && config.getFileWithCluster() != null;
        if (!stated && server.matches("\\Q" + Config.DEFAULT_MASTER_URL + "\\E/?")) {
            throw new IllegalArgumentException(
                    kubeconfig == null && config.getContexts().isEmpty()
                            ? "the kubernetes provider found no API server: this is not a pod, and there is no kubeconfig in "
                                    + String.join(" or ", Config.getKubeconfigFilenames())
                                    + "; set KUBECONFIG or provider.kubeconfig, or run the head in a pod"
                            : "the kubeconfig has no current context that names a server; set provider.context,"
                                    + " or run 'kubectl config use-context'");
        }
        if (namespace != null) {
            config.setNamespace(namespace);
        } else if (config.getNamespace() == null || config.getNamespace().isBlank()) {
            config.setNamespace("default");
        }
        return config;
    }

    private Config load() {
        Path file = kubeconfig == null ? null : Home.expand(kubeconfig).toAbsolutePath();
        if (file != null && !Files.isRegularFile(file)) {
            throw new IllegalArgumentException("provider.kubeconfig names " + file + ", which is not a file");
        }
        try {
            return file == null ? Config.autoConfigure(context) : Config.fromKubeconfig(context, file.toFile());
        } catch (RuntimeException _) {
            // The cause is dropped, as a parser quotes the line that it stopped at, which may hold a token.
            throw new IllegalArgumentException("cannot read the kubeconfig in "
                    + (file == null ? String.join(" or ", Config.getKubeconfigFilenames()) : file)
                    + "; 'kubectl config view' says what is wrong with it");
        }
    }
}
