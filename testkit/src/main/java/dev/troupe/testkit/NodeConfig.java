package dev.troupe.testkit;

import static java.util.Objects.requireNonNull;

import dev.troupe.Resources;
import dev.troupe.internal.storage.StorageLocation;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Properties;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * Describes a node of a {@link TestCluster}. Immutable: each method returns a new description. Unless told otherwise, a node
 * offers one CPU, has a store of 256 MiB, and may spill 4 GiB.
 */
public final class NodeConfig {
    private static final String ENV = "env.";

    private final Map<String, String> settings;
    private final List<String> jvmOptions;

    private NodeConfig(Map<String, String> settings, List<String> jvmOptions) {
        this.settings = settings;
        this.jvmOptions = jvmOptions;
    }

    /** Describes a head. A cluster has one, or three or five that share a {@linkplain #journal journal}. */
    public static NodeConfig head(String name) {
        return node(name).with("head", true);
    }

    /**
     * Describes a node that is not a head.
     *
     * @param name letters, digits, {@code -} and {@code _}; tasks see it as {@link dev.troupe.TaskContext#nodeName()}
     */
    public static NodeConfig node(String name) {
        if (!name.matches("[\\w-]{1,64}")) {
            throw new IllegalArgumentException(
                    "a node's name is 1 to 64 letters, digits, '-' and '_', unlike '" + name + "'");
        }
        return new NodeConfig(Map.of("name", name), List.of())
                .cpus(1)
                .storeBytes(256L << 20)
                .spillQuotaBytes(4L << 30);
    }

    /** Sets the CPUs that the node offers, which need not be the machine's. */
    public NodeConfig cpus(double amount) {
        return resource("CPU", amount);
    }

    /** Offers another resource. One that no other node has is the way to send work to this node. */
    public NodeConfig resource(String name, double amount) {
        return with("resource." + name, Resources.none().with(name, amount).get(name));
    }

    /** Sets the size of the node's shared memory. */
    public NodeConfig storeBytes(long bytes) {
        return withSize("store", bytes);
    }

    /** Sets how much the node may spill to disk. */
    public NodeConfig spillQuotaBytes(long bytes) {
        return withSize("spill", bytes);
    }

    /** Gives one of several heads its PostgreSQL database. The password is read from {@code TROUPE_JOURNAL_PASSWORD}; with one in the URL, the node does not start. */
    public NodeConfig journal(String jdbcUrl) {
        return with("journal", jdbcUrl);
    }

    /** Gives the node a {@code TROUPE_HOME} of its own, as on another machine: no shared cache of code, and no socket for drivers. */
    public NodeConfig ownHome() {
        return with("ownHome", true);
    }

    /** Adds options, such as {@code -Xmx64m} or a system property, to the node's JVM. Its workers do not get them. */
    public NodeConfig jvmOptions(String... options) {
        return new NodeConfig(
                settings, Stream.concat(jvmOptions.stream(), Stream.of(options)).toList());
    }

    /** Sets where a head keeps entities: a directory or {@code s3://BUCKET/PREFIX}. Several heads need the same; a sole one has its own. */
    public NodeConfig storage(String location) {
        return with("storage", StorageLocation.parse(location));
    }

    /** Sets a variable for the node and its workers, such as those that name a bucket's server. */
    public NodeConfig env(String key, String value) {
        return with(ENV + key, value);
    }

    Map<String, String> environment() {
        return settings.keySet().stream()
                .filter(key -> key.startsWith(ENV))
                .collect(Collectors.toMap(key -> key.substring(ENV.length()), settings::get));
    }

    String name() {
        return requireNonNull(settings.get("name"));
    }

    boolean isHead() {
        return settings.containsKey("head");
    }

    boolean hasOwnHome() {
        return settings.containsKey("ownHome");
    }

    List<String> extraJvmOptions() {
        return jvmOptions;
    }

    /** Writes the file that the node's JVM reads. */
    Path writeTo(Path folder, int port, List<String> heads) throws IOException {
        Properties all = new Properties();
        all.putAll(settings);
        all.setProperty("port", Integer.toString(port));
        all.setProperty("heads", Integer.toString(Math.max(1, heads.size())));
        all.setProperty("seeds", isHead() && heads.size() == 1 ? "" : String.join(",", heads));
        all.setProperty("state", folder.resolve("state").toString());
        Path file = folder.resolve("node.properties");
        try (var out = Files.newBufferedWriter(file)) {
            all.store(out, null);
        }
        return file;
    }

    private NodeConfig withSize(String key, long bytes) {
        if (bytes < 0) {
            throw new IllegalArgumentException("a size cannot be negative, but is " + bytes);
        }
        return with(key, bytes);
    }

    private NodeConfig with(String key, Object value) {
        Map<String, String> changed = new HashMap<>(settings);
        changed.put(key, value.toString());
        return new NodeConfig(changed, jvmOptions);
    }
}
