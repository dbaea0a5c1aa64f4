package dev.troupe.internal.spring;

import dev.troupe.Cluster;
import dev.troupe.ClusterBuilder;
import dev.troupe.Resources;
import java.nio.file.Path;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.springframework.boot.context.properties.ConfigurationProperties;

/** A misspelt name is refused, as it would otherwise give an embedded cluster in place of the one that was meant. */
@ConfigurationProperties(prefix = "troupe", ignoreUnknownFields = false)
record TroupeProperties(
        @Nullable String cluster,
        @Nullable Double cpus,
        @Nullable String credentials,
        @Nullable List<String> jvmOptions) {
    ClusterBuilder builder() {
        ClusterBuilder builder = Cluster.builder();
        builder = cluster == null ? builder : builder.address(cluster);
        builder = cpus == null ? builder : builder.resources(Resources.cpus(cpus));
        builder = credentials == null ? builder : builder.credentials(Path.of(credentials));
        return jvmOptions == null ? builder : builder.jvmOptions(jvmOptions.toArray(String[]::new));
    }
}
