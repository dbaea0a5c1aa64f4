package dev.troupe.internal.cli;

import static java.util.Objects.requireNonNull;

import com.fasterxml.jackson.databind.ObjectMapper;
import dev.troupe.Resources;
import dev.troupe.internal.autoscaler.ssh.HostResults;
import dev.troupe.internal.autoscaler.ssh.SshProvider;
import dev.troupe.internal.autoscaler.ssh.SshSettings;
import dev.troupe.internal.autoscaler.ssh.SshTarget;
import dev.troupe.internal.connect.QueryClient;
import dev.troupe.internal.ranks.Host;
import dev.troupe.internal.ranks.Hostfile;
import dev.troupe.provider.Launch;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.UUID;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** A node for each host of a hostfile. The ssh provider starts and stops them, but no autoscaler owns them. */
final class HostfileNodes {
    private static final Duration LONGEST_LISTING = Duration.ofMinutes(1);
    private static final Duration LOOK_EVERY = Duration.ofMillis(100);

    private final Map<SshTarget, Host> hosts = new LinkedHashMap<>();
    private final Map<SshTarget, String> ids = new LinkedHashMap<>();
    private final Map<String, Object> provider = new LinkedHashMap<>();

    HostfileNodes(Path file, @Nullable Path sshConfig) {
        for (Hostfile.Entry entry : Hostfile.entries(file.toString(), Hostfile.textOf(file))) {
            try {
                SshTarget login = SshTarget.of(entry.user(), entry.host().name(), entry.port());
                hosts.put(login, entry.host());
                ids.put(login, "host-" + hosts.size());
            } catch (IllegalArgumentException e) {
                throw new CommandException(file + ": " + e.getMessage(), e);
            }
        }
        provider.put(
                SshSettings.HOSTS,
                hosts.keySet().stream().map(SshTarget::toString).toList());
        if (sshConfig != null) {
            if (!Files.isReadable(sshConfig) || Files.isDirectory(sshConfig)) {
                throw new CommandException("--ssh-config is " + sshConfig + ", which is not a file that can be read");
            }
            provider.put(SshSettings.CONFIG, sshConfig.toAbsolutePath().toString());
        }
    }

    SshSettings settings() {
        return SshSettings.of(provider);
    }

    /** Returns a {@code cluster.yaml} with no node types, by which {@code troupe down} finds the nodes. */
    byte[] clusterFile() throws IOException {
        Map<String, Object> typed = new LinkedHashMap<>(provider);
        typed.put("type", SshProvider.TYPE);
        return new ObjectMapper()
                .writeValueAsBytes(Map.of("cluster_name", "hostfile-" + UUID.randomUUID(), "provider", typed));
    }

    /** Starts nodes on these hosts and waits for them to join. It returns why each of the others did not. */
    Map<SshTarget, String> start(Collection<SshTarget> reached, SshProvider ssh, String head)
            throws InterruptedException {
        HostResults<String> started = HostResults.from(reached, login -> {
            Launch launch = order(login, head);
            ssh.launch(launch);
            return launch.id();
        });
        HostResults<String> ready = HostResults.from(started.values().keySet(), login -> {
            ssh.awaitReady(requireNonNull(ids.get(login)));
            return requireNonNull(hosts.get(login)).name();
        });
        Map<SshTarget, String> failures = new LinkedHashMap<>();
        // A failed launch names its host, which our caller does for all.
        started.failures().forEach((login, why) -> failures.put(login, withoutName(login, why)));
        failures.putAll(ready.failures());
        awaitListing(ready.values(), head).forEach(login -> failures.put(login, "its node joined, but has gone again"));
        return failures;
    }

    private static String withoutName(SshTarget login, String why) {
        String name = login + ": ";
        return why.startsWith(name) ? why.substring(name.length()) : why;
    }

    /** The next command may name any of the nodes, so the head must know them all. This returns those it does not. */
    private static List<SshTarget> awaitListing(Map<SshTarget, String> names, String head) throws InterruptedException {
        long began = System.nanoTime();
        while (true) {
            Set<String> listed = QueryClient.status(head).nodes().stream()
                    .map(node -> node.spec().name())
                    .collect(Collectors.toSet());
            List<SshTarget> missing = names.keySet().stream()
                    .filter(login -> !listed.contains(names.get(login)))
                    .toList();
            if (missing.isEmpty() || System.nanoTime() - began > LONGEST_LISTING.toNanos()) {
                return missing;
            }
            Thread.sleep(LOOK_EVERY);
        }
    }

    private Launch order(SshTarget login, String head) {
        Host host = requireNonNull(hosts.get(login));
        List<String> arguments = new ArrayList<>(List.of("--seed-nodes=" + head, "--name=" + host.name()));
        if (host.slots() != null) {
            arguments.add("--cpus=" + host.slots());
        }
        return Launch.of(requireNonNull(ids.get(login)), "host", Resources.none(), arguments)
                .withNodeConfig(Map.of(SshSettings.HOSTS, List.of(login.toString())));
    }
}
