package dev.troupe.internal.cli;

import dev.troupe.internal.autoscaler.config.ClusterConfig;
import dev.troupe.internal.autoscaler.provider.Providers;
import dev.troupe.internal.autoscaler.ssh.SshProvider;
import dev.troupe.internal.autoscaler.ssh.SshSettings;
import dev.troupe.internal.autoscaler.ssh.SshTarget;
import dev.troupe.internal.connect.Addresses;
import dev.troupe.internal.home.BackgroundNode;
import dev.troupe.internal.spawn.FreePorts;
import dev.troupe.internal.storage.StorageLocation;
import dev.troupe.provider.NodeProvider;
import java.io.IOException;
import java.net.InetAddress;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
        name = "up",
        description = {
            "Starts a cluster in the background, and prints 'ready HOST:PORT'.",
            "Commands and Cluster.open() use it from then on, until 'troupe down'.",
            "It carries on with the last cluster's jobs, logs and cache. A head that has died is started as it was.",
            "Given a cluster.yaml while its cluster runs, it applies the file, and prints the difference."
        },
        footer = {"", "Examples:", "  troupe up", "  troupe up cluster.yaml", "  troupe up --hostfile hosts"},
        sortOptions = false)
final class UpCommand implements Callable<Integer> {
    @Parameters(
            arity = "0..1",
            paramLabel = "cluster.yaml",
            description =
                    "The node types to grow and shrink by. Without it, the cluster is one head with this machine's CPUs.")
    private @Nullable Path file;

    @Option(
            names = "--hostfile",
            paramLabel = "FILE",
            description = "Start a node on each of these hosts, through ssh. Their slots become CPUs.")
    private @Nullable Path hostfile;

    @Option(
            names = "--ssh-config",
            paramLabel = "FILE",
            description = "With --hostfile, the configuration for ssh to read in place of yours.")
    private @Nullable Path sshConfig;

    @Option(
            names = "--host",
            paramLabel = "HOST",
            description =
                    "The address that the head listens on. Default: loopback, or this machine's address if nodes run on others.")
    private @Nullable String host;

    @Option(
            names = "--advertise-host",
            paramLabel = "HOST",
            description = "The address at which nodes reach the head. Default: --host.")
    private @Nullable String advertiseHost;

    @Option(
            names = "--port",
            paramLabel = "PORT",
            description = "The first of the head's four ports; 0 for any. Default: " + Addresses.DEFAULT_PORT
                    + ", if it is free.")
    private @Nullable Integer port;

    @Option(names = "--cpus", paramLabel = "N", description = "The CPUs that the head offers.")
    private @Nullable Double cpus;

    @Option(
            names = "--storage",
            paramLabel = "DIR|s3://BUCKET/PREFIX",
            converter = NodeCommand.Location.class,
            description =
                    "Where durable jobs are kept. Default: storage in cluster.yaml, or else with the head's state.")
    private @Nullable StorageLocation storage;

    @Option(
            names = "--fresh",
            description =
                    "Discard the last cluster's jobs with their logs and results, its cache, and its detached actors.")
    private boolean fresh;

    @Override
    public Integer call() throws InterruptedException {
        List<String> options = headOptions();
        ClusterConfig config = file == null ? null : NodeCommand.readConfig(file);
        if (storage == null && config != null) {
            storage = config.storage();
        }
        HostfileNodes nodes = hostfile == null ? null : new HostfileNodes(hostfile, sshConfig);
        try (RecordedCluster cluster = RecordedCluster.lock()) {
            Optional<BackgroundNode> running =
                    cluster.head().filter(head -> head.process().isAlive());
            if (running.isPresent() && file != null) {
                return change(cluster, running.get(), file, options);
            }
            Optional<BackgroundNode> dead = deadHead(cluster);
            if (file != null && config != null && Providers.rentsHead(config)) {
                if (dead.isPresent()) {
                    stopRemains(cluster, dead.get());
                }
                return startRented(file, config, options);
            }
            if (new RentedCluster().head().isPresent()) {
                throw new CommandException("a cluster is up already, in the cloud; run 'troupe down' first");
            }
            if (dead.isPresent()) {
                Optional<HeadOptions> last = cluster.lastOptions();
                if (last.isPresent() && asksForTheSame(cluster, last.get())) {
                    return restart(cluster, last.get(), options);
                }
                stopRemains(cluster, dead.get());
            }
            if (nodes != null) {
                return startOnHosts(cluster, nodes, options);
            }
            HeadAddress address = headAddress(config);
            reset(cluster, file == null ? null : Files.readAllBytes(file));
            announce(cluster.start(
                    new HeadOptions(file != null, address, choosePort(address.listening()), options, storage)));
            return 0;
        } catch (IOException e) {
            throw new CommandException("cannot start the cluster: " + e, e);
        }
    }

    private int change(RecordedCluster cluster, BackgroundNode head, Path to, List<String> options)
            throws IOException, InterruptedException {
        HeadOptions last = cluster.lastOptions().filter(HeadOptions::scales).orElse(null);
        if (last == null || fresh || !hasTheSameHead(last) || (cpus != null && !options.equals(last.resources()))) {
            throw new CommandException("a cluster is up already, at " + head.address() + ", and "
                    + (last == null
                            ? "was started with no cluster.yaml"
                            : "only its cluster.yaml can change while it runs, not its head's options or its storage")
                    + "; run 'troupe down' first");
        }
        List<String> difference = cluster.change(head, to);
        (difference.isEmpty() ? List.of("no setting has changed") : difference).forEach(System.out::println);
        announce(head);
        return 0;
    }

    private int startRented(Path from, ClusterConfig config, List<String> options)
            throws IOException, InterruptedException {
        if (host != null || advertiseHost != null || !Objects.equals(storage, config.storage())) {
            throw new UsageException("The head is to run on " + config.providerType()
                    + ", so --host and --advertise-host do not apply, and storage belongs in " + from);
        }
        if (fresh && new RentedCluster().head().isPresent()) {
            throw new CommandException("a cluster is up already, in the cloud; run 'troupe down' first");
        }
        announce(new RentedCluster()
                .start(from, config, port == null || port == 0 ? Addresses.DEFAULT_PORT : port, options));
        return 0;
    }

    private List<String> headOptions() {
        if (file != null && hostfile != null) {
            throw new UsageException("Give a cluster.yaml or --hostfile, and not both");
        }
        if (sshConfig != null && hostfile == null) {
            throw new UsageException("--ssh-config needs --hostfile; in a cluster.yaml, write provider.ssh_config");
        }
        if (cpus == null) {
            return hostfile == null ? List.of() : List.of("--cpus=0", "--gpus=0");
        }
        return List.of("--cpus=" + ClusterOption.checkCpus(cpus));
    }

    private static Optional<BackgroundNode> deadHead(RecordedCluster cluster) throws IOException {
        Optional<BackgroundNode> earlier = cluster.head();
        if (earlier.filter(head -> head.process().isAlive()).isPresent()) {
            throw new CommandException(
                    "a cluster is up already, at " + earlier.get().address() + "; run 'troupe down' first");
        }
        return earlier;
    }

    /** What is left out is as it was. A hostfile asks for nodes to be started, which needs the old ones gone. */
    private boolean asksForTheSame(RecordedCluster cluster, HeadOptions last) throws IOException {
        return !fresh && hostfile == null && (file == null || cluster.hasClusterFile(file)) && hasTheSameHead(last);
    }

    private boolean hasTheSameHead(HeadOptions last) {
        return (storage == null || storage.equals(last.storage()))
                && (host == null || host.equals(last.address().host()))
                && (advertiseHost == null || advertiseHost.equals(last.address().advertised()))
                && (port == null || port == 0 || port == last.port());
    }

    private int restart(RecordedCluster cluster, HeadOptions last, List<String> options)
            throws IOException, InterruptedException {
        System.err.println(
                "troupe: the last cluster's head is gone; starting it again, for its nodes and jobs to go on");
        announce(cluster.restart(
                cpus == null
                        ? last
                        : new HeadOptions(last.scales(), last.address(), last.port(), options, last.storage())));
        return 0;
    }

    private void stopRemains(RecordedCluster cluster, BackgroundNode dead) throws InterruptedException {
        BackgroundNode head = fresh ? dead : cluster.reviveToStop(dead);
        DownCommand.saveWork(head, DownCommand.USUAL_DEADLINE, fresh);
        System.err.println("troupe: the last cluster's head is gone; stopping that cluster's nodes and jobs");
        try {
            var _ = cluster.stop(head);
        } catch (IOException e) {
            throw new CommandException(
                    "nodes of the last cluster may still be running; 'troupe down --force' forgets them: "
                            + e.getMessage(),
                    e);
        }
    }

    private void reset(RecordedCluster cluster, byte @Nullable [] clusterFile) throws IOException {
        if (fresh) {
            cluster.discard();
        }
        cluster.reset(clusterFile);
    }

    private HeadAddress headAddress(@Nullable ClusterConfig config) throws InterruptedException {
        if (config != null && config.providerType().equals(SshProvider.TYPE)) {
            SshHosts hosts = SshHosts.greet(sshSettings(config));
            hosts.greetings()
                    .failures()
                    .forEach((login, why) -> System.err.println("troupe: warning: " + login + ": " + why));
            return hosts.headAddress(host, advertiseHost);
        }
        boolean spreads = config != null && !config.providerType().equals("local");
        return HeadAddress.choose(
                host, advertiseHost, () -> spreads || host != null ? HeadAddress.ofThisMachine() : BackgroundNode.HOST);
    }

    private SshSettings sshSettings(ClusterConfig config) {
        try {
            SshSettings settings = SshSettings.of(config.providerSettings());
            for (ClusterConfig.NodeType type : config.nodeTypes().values()) {
                var _ = settings.hostsFor(type.nodeConfig());
            }
            return settings;
        } catch (IllegalArgumentException e) {
            throw new CommandException(file + ": " + e.getMessage(), e);
        }
    }

    /** The hosts that work are kept when others fail, as starting hundreds again for the sake of one would be slow. */
    private int startOnHosts(RecordedCluster cluster, HostfileNodes nodes, List<String> options)
            throws IOException, InterruptedException {
        SshHosts hosts = SshHosts.greet(nodes.settings());
        Set<SshTarget> reached = hosts.greetings().values().keySet();
        report(hosts.greetings().failures());
        if (reached.isEmpty()) {
            throw new CommandException("no host of " + hostfile + " can be reached, so no cluster is up");
        }
        HeadAddress address = hosts.headAddress(host, advertiseHost);
        reset(cluster, nodes.clusterFile());
        BackgroundNode head =
                cluster.start(new HeadOptions(false, address, choosePort(address.listening()), options, storage));
        Map<SshTarget, String> failures;
        try (NodeProvider provider = cluster.openProvider()) {
            failures = nodes.start(reached, (SshProvider) provider, head.address());
        }
        report(failures);
        int joined = reached.size() - failures.size();
        if (joined == 0) {
            var _ = cluster.stop(head);
            throw new CommandException("no host of " + hostfile + " has a node, so no cluster is up");
        }
        announce(head);
        int listed = nodes.settings().hosts().size();
        if (joined < listed) {
            throw new CommandException(
                    "the cluster is up on only " + joined + " of " + listed + " hosts; 'troupe down' stops it");
        }
        return 0;
    }

    private static void report(Map<SshTarget, String> failures) {
        failures.forEach((login, why) -> System.err.println("troupe: " + login + " failed: " + why));
    }

    private static void announce(BackgroundNode head) {
        announce(head.address());
    }

    private static void announce(String address) {
        System.out.println("ready " + address);
        Addresses.named()
                .ifPresent(other -> System.err.println("troupe: warning: TROUPE_CLUSTER is set, so commands will use "
                        + other + " and not this cluster"));
    }

    private int choosePort(InetAddress listening) throws IOException {
        if (port == null && FreePorts.areFree(listening, Addresses.DEFAULT_PORT)) {
            return Addresses.DEFAULT_PORT;
        }
        return port == null || port == 0 ? FreePorts.findFree(listening, Set.of()) : port;
    }
}
