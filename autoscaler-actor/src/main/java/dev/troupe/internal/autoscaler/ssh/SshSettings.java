package dev.troupe.internal.autoscaler.ssh;

import dev.troupe.internal.document.Spelling;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * The provider's settings, checked. Each method throws {@link IllegalArgumentException} for a mistake in them.
 *
 * @param headIp where the hosts reach the head
 * @param user for the hosts that name none
 * @param config a file to read in place of the user's own configuration
 * @param javaHome the JDK on the hosts
 * @param home Troupe's folder on the hosts
 * @param nodePort the first of each node's ports; 0 for any
 */
public record SshSettings(
        List<Login> hosts,
        @Nullable String headIp,
        @Nullable String user,
        @Nullable Path key,
        @Nullable Path config,
        @Nullable String javaHome,
        @Nullable String home,
        int nodePort) {
    public static final String HOSTS = "worker_ips";
    public static final String CONFIG = "ssh_config";

    private static final List<String> KEYS =
            List.of(HOSTS, "head_ip", CONFIG, "java_home", "troupe_home", "node_port", "auth");
    private static final List<String> AUTH_KEYS = List.of("ssh_user", "ssh_private_key");
    private static final int HIGHEST_FIRST_PORT = 65_532;

    public static SshSettings of(Map<String, Object> settings) {
        Section provider = new Section("provider.", settings, KEYS);
        if (!(settings.getOrDefault("auth", Map.of()) instanceof Map<?, ?> credentials)) {
            throw new IllegalArgumentException("auth must be a map, as in {ssh_user: me}");
        }
        Section auth = new Section("auth.", credentials, AUTH_KEYS);
        String user = auth.text("ssh_user");
        if (user != null) {
            Login.checkUser(user);
        }
        String port = provider.text("node_port");
        if (port != null && (!port.matches("\\d{1,5}") || Integer.parseInt(port) > HIGHEST_FIRST_PORT)) {
            throw provider.error("node_port", "is " + port + ", but must be a port up to " + HIGHEST_FIRST_PORT);
        }
        return new SshSettings(
                provider.hosts(),
                provider.text("head_ip"),
                user,
                auth.file("ssh_private_key"),
                provider.file(CONFIG),
                provider.text("java_home"),
                provider.text("troupe_home"),
                port == null ? 0 : Integer.parseInt(port));
    }

    /** Returns the hosts on which a node type may run, given its {@code node_config}. */
    public List<Login> hostsFor(Map<String, Object> nodeConfig) {
        Section type = new Section("node_config.", nodeConfig, List.of(HOSTS));
        List<Login> chosen = nodeConfig.isEmpty() ? hosts : type.hosts();
        for (Login host : chosen) {
            if (!hosts.contains(host)) {
                throw type.error(HOSTS, "names " + host + ", which is not in provider." + HOSTS);
            }
        }
        return chosen;
    }

    private record Section(String prefix, Map<?, ?> values, List<String> known) {
        Section {
            for (Object key : values.keySet()) {
                if (!known.contains(String.valueOf(key))) {
                    throw new IllegalArgumentException(prefix + key + " is not a setting of the ssh provider; "
                            + Spelling.nearest(String.valueOf(key), known)
                                    .map(near -> "did you mean " + near + "?")
                                    .orElse("use " + String.join(", ", known)
                                            + ", and put ssh's other options in its own configuration"));
                }
            }
        }

        @Nullable
        String text(String key) {
            Object value = values.get(key);
            return value == null ? null : word(key, value);
        }

        private String word(String key, Object value) {
            if (!(value instanceof String || value instanceof Long || value instanceof Integer)
                    || value.toString().isBlank()) {
                throw error(key, "has '" + value + "' where it needs text");
            }
            return value.toString();
        }

        /** The head and a later {@code troupe down} must find the same file, wherever they are run. */
        @Nullable
        Path file(String key) {
            String text = text(key);
            if (text == null) {
                return null;
            }
            Path file =
                    text.startsWith("~/") ? Path.of(System.getProperty("user.home"), text.substring(2)) : Path.of(text);
            if (!file.isAbsolute()) {
                throw error(key, "is " + text + ", but must begin with / or ~/");
            }
            if (!Files.isReadable(file) || Files.isDirectory(file)) {
                throw error(key, "is " + text + ", which is not a file that can be read");
            }
            return file;
        }

        List<Login> hosts() {
            if (!(values.get(HOSTS) instanceof List<?> listed) || listed.isEmpty()) {
                throw error(HOSTS, "must list the hosts, as in [aa, me@bb:2222]");
            }
            List<Login> hosts = new ArrayList<>();
            for (Object each : listed) {
                String text = word(HOSTS, each).strip();
                Login host;
                try {
                    host = Login.parse(text);
                } catch (IllegalArgumentException e) {
                    throw new IllegalArgumentException(prefix + HOSTS + ": " + e.getMessage(), e);
                }
                if (hosts.contains(host)) {
                    throw error(HOSTS, "names " + host + " twice, but a host runs one node");
                }
                hosts.add(host);
            }
            return List.copyOf(hosts);
        }

        IllegalArgumentException error(String key, String what) {
            return new IllegalArgumentException(prefix + key + " " + what);
        }
    }
}
