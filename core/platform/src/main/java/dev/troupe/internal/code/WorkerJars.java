package dev.troupe.internal.code;

import java.net.URI;
import java.nio.file.Path;
import java.security.ProtectionDomain;
import java.util.List;
import java.util.Optional;

/**
 * The jars that make up a worker. Each is known by the name of one of its classes, so that a node can start workers
 * without being compiled against the code that handles users' values.
 */
public final class WorkerJars {
    public static final String MAIN = "dev.troupe.internal.worker.WorkerMain";
    public static final String PMIX_HOST = "dev.troupe.internal.pmix.PmixHostMain";

    private static final List<String> MARKERS = List.of(
            MAIN,
            "dev.troupe.Cluster",
            "dev.troupe.internal.wire.JobId",
            "dev.troupe.internal.code.WorkerJars",
            "dev.troupe.internal.codec.Encoded",
            "dev.troupe.internal.job.JobSettings",
            "dev.troupe.internal.command.Printed",
            "com.fasterxml.jackson.core.JsonToken",
            "com.esotericsoftware.kryo.kryo5.KryoException");

    /** A module's own tests run without the modules above it. */
    private static final List<ProtectionDomain> FOUND =
            MARKERS.stream().flatMap(name -> jarOf(name).stream()).toList();

    private WorkerJars() {}

    private static Optional<ProtectionDomain> jarOf(String className) {
        try {
            return Optional.of(Class.forName(className, false, WorkerJars.class.getClassLoader())
                    .getProtectionDomain());
        } catch (ClassNotFoundException e) {
            return Optional.empty();
        }
    }

    public static List<Path> paths() {
        return MARKERS.stream()
                .map(name ->
                        jarOf(name).orElseThrow(() -> new IllegalStateException("workers need the jar of " + name)))
                .map(jar -> jar.getCodeSource().getLocation())
                .map(url -> NestedJars.outerOf(url).isPresent()
                        ? NestedJars.unpack(url)
                        : Path.of(URI.create(url.toString())))
                .distinct()
                .toList();
    }

    public static boolean contain(Class<?> type) {
        return FOUND.contains(type.getProtectionDomain());
    }
}
