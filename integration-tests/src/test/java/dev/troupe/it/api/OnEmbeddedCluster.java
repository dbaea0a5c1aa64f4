package dev.troupe.it.api;

import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.troupe.Cluster;
import dev.troupe.Resources;
import java.nio.file.Path;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.io.TempDir;

/** Gives the tests of a class one embedded cluster, which each must leave with all its resources free. */
abstract class OnEmbeddedCluster {
    private static Cluster shared;

    @TempDir
    Path folder;

    @BeforeAll
    static void open() {
        shared = Cluster.local(Resources.cpus(2).with("licence", 1).with("GPU", 2));
    }

    @AfterEach
    void resourcesReturn() {
        Eventually.allIsFree(shared);
    }

    @AfterAll
    static void close() {
        shared.close();
    }

    /** Tasks capture the result, where a field would make them capture the test. */
    static Cluster cluster() {
        return shared;
    }

    static long pid() {
        return ProcessHandle.current().pid();
    }

    static void assertMentions(Throwable error, String... parts) {
        for (String part : parts) {
            assertTrue(error.getMessage().contains(part), () -> "'" + part + "' is not in: " + error.getMessage());
        }
    }
}
