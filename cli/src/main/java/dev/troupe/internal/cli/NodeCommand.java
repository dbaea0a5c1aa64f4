package dev.troupe.internal.cli;

import static java.util.Objects.requireNonNull;

import dev.troupe.Resources;
import dev.troupe.internal.autoscaler.config.ClusterConfig;
import dev.troupe.internal.autoscaler.config.ClusterFile;
import dev.troupe.internal.autoscaler.provider.Providers;
import dev.troupe.internal.cluster.MemberSettings;
import dev.troupe.internal.connect.Addresses;
import dev.troupe.internal.document.ByteSizes;
import dev.troupe.internal.home.Home;
import dev.troupe.internal.node.Machine;
import dev.troupe.internal.node.NodeOptions;
import dev.troupe.internal.node.RunningNode;
import dev.troupe.internal.spawn.AotCache;
import dev.troupe.internal.storage.StorageLocation;
import dev.troupe.internal.wire.Selector;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicBoolean;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

@Command(
        name = "node",
        description = {
            "Runs a node in the foreground, and prints 'ready HOST:PORT' once it has joined and serves requests.",
            "On SIGTERM it drains first. It exits with 1 if it is declared down. Its log is in TROUPE_HOME/logs."
        },
        footer = {
            "",
            "Examples:",
            "  troupe node --head",
            "  troupe node --seed-nodes 127.0.0.1:7400 --port 7410 --cpus 4 --resource licence=1"
        },
        sortOptions = false)
final class NodeCommand implements Runnable {
    /** A cluster's first minutes are not slowed by building the AOT cache, and a short-lived one never builds it. */
    private static final Duration AOT_DELAY = Duration.ofMinutes(2);

    @Option(
            names = "--head",
            description = "Be a head. With no seeds, found a cluster, or rejoin the one in the state directory.")
    private boolean head;

    @Option(
            names = "--seed-nodes",
            split = ",",
            paramLabel = "HOST:PORT",
            description = "Nodes of the cluster to join.")
    private List<String> seeds = new ArrayList<>();

    @Option(
            names = "--bootstrap",
            paramLabel = "NAME",
            description = "Find the seeds with Pekko Cluster Bootstrap: on Kubernetes, the pods labelled app=NAME.")
    private @Nullable String bootstrap;

    @Option(names = "--host", paramLabel = "HOST", description = "The address to listen on. Default: ${DEFAULT-VALUE}.")
    private String host = "127.0.0.1";

    @Option(
            names = "--advertise-host",
            paramLabel = "HOST",
            description = "The address at which others reach this node. Default: --host.")
    private @Nullable String advertiseHost;

    @Option(
            names = "--port",
            paramLabel = "PORT",
            description = "The first of the node's four ports. Default: ${DEFAULT-VALUE}.")
    private int port = Addresses.DEFAULT_PORT;

    @Option(
            names = "--name",
            paramLabel = "NAME",
            description = "The node's name in listings and errors. Default: HOST:PORT.")
    private @Nullable String name;

    @Option(names = "--cpus", paramLabel = "N", description = "The CPUs to offer. Default: this machine's.")
    private @Nullable Double cpus;

    @Option(
            names = "--gpus",
            paramLabel = "N",
            description = "The GPUs to offer. Default: those that nvidia-smi and CUDA_VISIBLE_DEVICES show.")
    private @Nullable Integer gpus;

    @Option(names = "--resource", paramLabel = "NAME=N", description = "Another resource to offer. May be repeated.")
    private Map<String, Double> resources = new LinkedHashMap<>();

    @Option(names = "--label", paramLabel = "KEY=VALUE", description = "A label for the node. May be repeated.")
    private Map<String, String> labels = new LinkedHashMap<>();

    @Option(
            names = "--object-store-memory",
            paramLabel = "SIZE",
            converter = Size.class,
            description = "The shared memory for large values, such as 512m. Default: 30%% of this machine's memory.")
    private @Nullable Long storeBytes;

    @Option(
            names = "--spill-quota",
            paramLabel = "SIZE",
            converter = Size.class,
            description =
                    "How much of the disk large values may take. Default: most of what is free, but for 16%% of the disk.")
    private @Nullable Long spillQuotaBytes;

    @Option(
            names = "--state-dir",
            paramLabel = "DIR",
            description = "Where a head keeps its journal. Default: TROUPE_HOME/state/PORT.")
    private @Nullable Path stateDirectory;

    @Option(names = "--heads", paramLabel = "N", description = "How many heads the cluster has: 1, 3 or 5. Default: 1.")
    private int heads = 1;

    @Option(
            names = "--journal-url",
            paramLabel = "URL",
            description =
                    "The JDBC URL of the PostgreSQL database that several heads share. Its password is in TROUPE_JOURNAL_PASSWORD.")
    private @Nullable String journalUrl;

    @Option(
            names = "--storage",
            paramLabel = "DIR|s3://BUCKET/PREFIX",
            converter = Location.class,
            description =
                    "Where durable jobs are kept. Default: storage in --config, or else a sole head's state directory.")
    private @Nullable StorageLocation storage;

    @Option(
            names = "--config",
            paramLabel = "cluster.yaml",
            description =
                    "Grow and shrink the cluster by this file. The head then offers only what --cpus or the file's head_node_type gives it.")
    private @Nullable Path configFile;

    @Option(names = "--launch-id", hidden = true)
    private @Nullable String launchId;

    @Option(names = "--detached", hidden = true)
    private boolean detached;

    static final class Size implements CommandLine.ITypeConverter<Long> {
        @Override
        public Long convert(String text) {
            try {
                return ByteSizes.parse(text);
            } catch (IllegalArgumentException e) {
                throw new CommandLine.TypeConversionException(e.getMessage());
            }
        }
    }

    static final class Location implements CommandLine.ITypeConverter<StorageLocation> {
        @Override
        public StorageLocation convert(String text) {
            try {
                return StorageLocation.parse(text);
            } catch (IllegalArgumentException e) {
                throw new CommandLine.TypeConversionException(e.getMessage());
            }
        }
    }

    @Override
    public void run() {
        AtomicBoolean signalled = new AtomicBoolean();
        ConfigWatcher watcher = configFile == null ? null : new ConfigWatcher(configFile);
        NodeOptions options = options();
        try (RunningNode node = new RunningNode(options);
                AotCache.Pending cache = AotCache.ofThisJvm()
                        .filter(_ -> head)
                        .map(each -> each.buildAfter(AOT_DELAY))
                        .orElse(null)) {
            // Kubernetes rotates what a pod prints, and keeps it longer than the pod's files.
            NodeLog.open(
                    node.address(), detached || (launchId != null && System.getenv("KUBERNETES_SERVICE_HOST") == null));
            Logger log = LoggerFactory.getLogger(NodeCommand.class);
            log.info(
                    "{} starts {} {} at {}, as process {} on Java {}, offering {}",
                    new Main.Version().getVersion()[0],
                    head ? "head" : "node",
                    options.name(),
                    node.address(),
                    ProcessHandle.current().pid(),
                    Runtime.version(),
                    options.resources());
            Runtime.getRuntime().addShutdownHook(new Thread(() -> {
                signalled.set(true);
                if (!node.whenStopped().toCompletableFuture().isDone()) {
                    log.info("The node was signalled to stop");
                }
                if (cache != null) {
                    cache.close();
                }
                node.drain(Duration.ofSeconds(Long.getLong("troupe.notice-seconds", 30)));
                node.close();
            }));
            node.start();
            log.info("The node is ready");
            if (watcher != null) {
                watcher.start(node, requireNonNull(options.member().stateDirectory()));
            }
            System.out.println("ready " + node.address());
            String reason = node.whenStopped().toCompletableFuture().join();
            if (!signalled.get() && !node.wasDrained()) {
                throw new CommandException("the node stops: " + reason);
            }
        }
    }

    /** Reads a file, and has its provider look up what it leaves out. */
    static ClusterConfig readConfig(Path file) {
        return completed(file, readConfigOffline(file));
    }

    static ClusterConfig completed(Path file, ClusterConfig config) {
        try {
            return Providers.complete(config);
        } catch (IOException | IllegalArgumentException e) {
            throw new CommandException(file + ": " + e.getMessage(), e);
        }
    }

    static ClusterConfig readConfigOffline(Path file) {
        ClusterConfig config = ClusterFile.readToRun(file, Providers.types());
        config.warning().ifPresent(warning -> System.err.println("troupe: warning: " + file + ": " + warning));
        return config;
    }

    private NodeOptions options() {
        if (!head && seeds.isEmpty() && bootstrap == null) {
            throw new UsageException("Give --head to found a cluster, or --seed-nodes to join one");
        }
        if (name != null && name.isBlank()) {
            throw new UsageException("Invalid value for option '--name': it is empty");
        }
        if (configFile != null && !head) {
            throw new UsageException("Only a head has an autoscaler, so --config needs --head");
        }
        if (storage != null && !head) {
            throw new UsageException("Other nodes learn the storage from the heads, so --storage needs --head");
        }
        Path state = stateDirectory == null && head
                ? Home.directory().resolve("state").resolve(Integer.toString(port))
                : stateDirectory;
        ClusterConfig config = configFile == null ? null : ConfigWatcher.readAtStart(configFile, requireNonNull(state));
        ClusterConfig.NodeType headType = config == null ? null : config.headType();
        Map<String, String> allLabels = new LinkedHashMap<>(headType == null ? Map.of() : headType.labels());
        allLabels.putAll(labels);
        String advertised = advertiseHost == null ? host : advertiseHost;

        try {
            List<String> seedAddresses = seeds.isEmpty()
                    ? List.of()
                    : Addresses.parse(String.join(",", seeds)).stream()
                            .map(Object::toString)
                            .toList();
            MemberSettings member = new MemberSettings(
                    false,
                    head,
                    host,
                    advertised,
                    port,
                    seedAddresses,
                    heads,
                    state,
                    journalUrl,
                    System.getenv("TROUPE_JOURNAL_PASSWORD"),
                    bootstrap);
            labels.forEach((key, value) -> {
                if (key.isBlank() || !Selector.isValue(value)) {
                    throw new IllegalArgumentException("the label '" + key + "=" + value
                            + "' needs a key, and a value with no space, comma, bracket or '!'");
                }
            });
            return new NodeOptions(
                    member,
                    name == null ? advertised + ":" + port : name,
                    offered(config),
                    allLabels,
                    storeBytes == null && headType != null ? headType.storeBytes() : storeBytes,
                    spillQuotaBytes,
                    config,
                    launchId,
                    storage == null && config != null ? config.storage() : storage);
        } catch (IllegalArgumentException e) {
            throw new UsageException("Invalid option: " + e.getMessage());
        }
    }

    private Resources offered(@Nullable ClusterConfig config) {
        Resources offered = Resources.none();
        if (config == null) {
            // A launched node offers what its type says, and so does not wait for nvidia-smi.
            offered = launchId != null || gpus != null ? Resources.cpus(Machine.cpus()) : Machine.resources();
        } else {
            ClusterConfig.NodeType headType = config.headType();
            offered = headType == null ? Resources.none() : headType.resources();
        }
        if (gpus != null) {
            offered = offered.with("GPU", gpus);
        }
        if (cpus != null) {
            offered = offered.with("CPU", cpus);
        }
        for (Map.Entry<String, Double> each : resources.entrySet()) {
            offered = offered.with(each.getKey(), each.getValue());
        }
        return offered;
    }
}
