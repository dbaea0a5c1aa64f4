package dev.troupe.internal.autoscaler.ssh;

import dev.troupe.internal.document.SettingsSection;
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
        List<SshTarget> hosts,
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
        SettingsSection provider = new SettingsSection("provider", settings).only(KEYS);
        if (!(settings.getOrDefault("auth", Map.of()) instanceof Map<?, ?> credentials)) {
            throw new IllegalArgumentException("auth must be a map, as in {ssh_user: me}");
        }
        SettingsSection auth = new SettingsSection("auth", credentials).only(AUTH_KEYS);
        auth.line("ssh_user").ifPresent(SshTarget::checkUser);
        return new SshSettings(
                hostsIn(provider),
                provider.line("head_ip").orElse(null),
                auth.line("ssh_user").orElse(null),
                auth.file("ssh_private_key").orElse(null),
                provider.file(CONFIG).orElse(null),
                provider.line("java_home").orElse(null),
                provider.line("troupe_home").orElse(null),
                provider.whole("node_port", 0, HIGHEST_FIRST_PORT).orElse(0));
    }

    /** Returns the hosts on which a node type may run, given its {@code node_config}. */
    public List<SshTarget> hostsFor(Map<String, Object> nodeConfig) {
        SettingsSection type = new SettingsSection("node_config", nodeConfig).only(List.of(HOSTS));
        List<SshTarget> chosen = nodeConfig.isEmpty() ? hosts : hostsIn(type);
        for (SshTarget host : chosen) {
            if (!hosts.contains(host)) {
                throw type.error(HOSTS, "names " + host + ", which is not in provider." + HOSTS);
            }
        }
        return chosen;
    }

    private static List<SshTarget> hostsIn(SettingsSection section) {
        if (!(section.values().get(HOSTS) instanceof List<?> listed) || listed.isEmpty()) {
            throw section.error(HOSTS, "must list the hosts, as in [aa, me@bb:2222]");
        }
        List<SshTarget> hosts = new ArrayList<>();
        for (String text : section.texts(HOSTS)) {
            SshTarget host;
            try {
                host = SshTarget.parse(text.strip());
            } catch (IllegalArgumentException e) {
                throw section.error(HOSTS, "is wrong: " + e.getMessage());
            }
            if (hosts.contains(host)) {
                throw section.error(HOSTS, "names " + host + " twice, but a host runs one node");
            }
            hosts.add(host);
        }
        return List.copyOf(hosts);
    }
}
