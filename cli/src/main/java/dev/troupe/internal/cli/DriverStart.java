package dev.troupe.internal.cli;

import dev.troupe.Cluster;
import dev.troupe.internal.spawn.AotCache;
import java.security.SecureRandom;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;

/** The part of a driver's start that needs no arguments, and so runs on another core while those are read. */
final class DriverStart {
    private DriverStart() {}

    /** Returns what waits for it. */
    static Runnable begin() {
        CompletableFuture<Optional<AotCache>> missing = CompletableFuture.supplyAsync(
                DriverStart::prepare,
                work -> Thread.ofPlatform().name("troupe-prepare").daemon().start(work));
        // The user may never start a head. The build begins at the exit, so that it takes nothing from the command.
        return () -> missing.join()
                .ifPresent(cache -> Runtime.getRuntime().addShutdownHook(new Thread(cache::buildInBackground)));
    }

    /** Loading the log and the client opens every jar. Returns the AOT cache if that is yet to be built. */
    private static Optional<AotCache> prepare() {
        Optional<AotCache> missing = AotCache.ofThisJvm().filter(cache -> !cache.isBuilt());
        var _ = Cluster.builder();
        var _ = new SecureRandom().nextLong();
        return missing;
    }
}
