package dev.troupe.it.aws;

import dev.troupe.Cluster;
import dev.troupe.Ref;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;

/** The tasks of {@link AwsClusterCases}. They are shipped alone, as the tests' whole class path would take seconds. */
final class MachineTasks {
    private MachineTasks() {}

    static Cluster connect(String head, Path folder) throws IOException {
        Path file = folder.resolve(MachineTasks.class.getName().replace('.', '/') + ".class");
        Files.createDirectories(file.getParent());
        try (InputStream bytes =
                MachineTasks.class.getResourceAsStream(file.getFileName().toString())) {
            Files.copy(bytes, file);
        }
        return Cluster.builder().address(head).classPath(List.of(folder)).open();
    }

    static Ref<String> variable(Cluster cluster, String name) {
        return cluster.submit(() -> System.getenv(name));
    }

    /** Returns a value that stays on its node, and cannot be made again. */
    static Ref<byte[]> onlyCopy(Cluster cluster) {
        return cluster.task().retries(0).submit(() -> new byte[1 << 20]);
    }
}
