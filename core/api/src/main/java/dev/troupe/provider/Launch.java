package dev.troupe.provider;

import static java.util.Objects.requireNonNull;

import dev.troupe.Resources;
import dev.troupe.internal.spi.Excerpt;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;

/** An order for one instance. It is immutable. */
public final class Launch {
    private static final Pattern ID = Pattern.compile("[a-z0-9]([a-z0-9-]{0,38}[a-z0-9])?");

    private final String id;
    private final String nodeType;
    private final Resources resources;
    private final List<String> arguments;
    private final Map<String, Object> nodeConfig;

    private Launch(String id, String nodeType, Resources resources, List<String> arguments, Map<String, ?> nodeConfig) {
        if (!ID.matcher(id).matches()) {
            throw new IllegalArgumentException(
                    "a launch id is up to 40 lower-case letters, digits and inner hyphens, but this is '"
                            + Excerpt.of(id) + "'");
        }
        this.id = id;
        this.nodeType = requireNonNull(nodeType, "nodeType");
        this.resources = requireNonNull(resources, "resources");
        this.arguments = List.copyOf(arguments);
        this.nodeConfig = Collections.unmodifiableMap(new LinkedHashMap<>(nodeConfig));
    }

    /** Describes a launch, as for a test. Throws {@link IllegalArgumentException} if the id is unfit for {@link #id()}. */
    public static Launch of(String id, String nodeType, Resources resources, List<String> arguments) {
        return new Launch(id, nodeType, resources, arguments, Map.of());
    }

    public Launch withNodeConfig(Map<String, ?> nodeConfig) {
        return new Launch(id, nodeType, resources, arguments, nodeConfig);
    }

    /** Returns up to 40 lower-case letters, digits and inner hyphens, fit for the name of a file, a pod or a job. */
    public String id() {
        return id;
    }

    public String nodeType() {
        return nodeType;
    }

    /** Returns what the node will offer, which the instance should therefore have. */
    public Resources resources() {
        return resources;
    }

    /**
     * Returns the arguments to give {@code troupe node}. They hold users' text, so they must never meet a shell unquoted.
     * The provider adds where the node listens: {@code --host}, {@code --advertise-host} and {@code --port}.
     */
    public List<String> arguments() {
        return arguments;
    }

    /** Returns the node type's {@code node_config}, with values as in {@link ProviderContext#settings()}. */
    public Map<String, Object> nodeConfig() {
        return nodeConfig;
    }

    @Override
    public String toString() {
        return id + " (" + nodeType + ")";
    }
}
