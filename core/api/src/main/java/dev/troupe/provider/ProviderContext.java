package dev.troupe.provider;

import static java.util.Objects.requireNonNull;

import java.nio.file.Path;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.Map;

/** The cluster that a provider serves. It is immutable. */
public final class ProviderContext {
    private final String clusterName;
    private final Path stateDirectory;
    private final Map<String, Object> settings;

    private ProviderContext(String clusterName, Path stateDirectory, Map<String, ?> settings) {
        this.clusterName = requireNonNull(clusterName, "clusterName");
        this.stateDirectory = stateDirectory.toAbsolutePath();
        this.settings = Collections.unmodifiableMap(new LinkedHashMap<>(settings));
    }

    public static ProviderContext of(String clusterName, Path stateDirectory) {
        return new ProviderContext(clusterName, stateDirectory, Map.of());
    }

    public ProviderContext withSettings(Map<String, ?> settings) {
        return new ProviderContext(clusterName, stateDirectory, settings);
    }

    /** Returns {@code cluster_name}. Mark instances with it where clusters share an account or a namespace. */
    public String clusterName() {
        return clusterName;
    }

    /**
     * Returns a folder for this cluster's provider alone, which may not exist yet. It outlives a restart of the head, but
     * heads on other machines do not see it.
     */
    public Path stateDirectory() {
        return stateDirectory;
    }

    /**
     * Returns the keys of {@code provider} other than {@code type}. A value is a {@code String}, {@code Boolean}, {@code
     * Long} or {@code Double}, or a list or map of values. What is empty in the file is left out.
     */
    public Map<String, Object> settings() {
        return settings;
    }
}
