package dev.troupe.internal.cli;

import dev.troupe.internal.durable.DurableSettings;
import dev.troupe.internal.spawn.ThisProgram;
import dev.troupe.internal.storage.StorageLocation;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

@Command(
        name = "run",
        description = {
            "Runs a program here, as the driver of a job, and exits with its code.",
            "Options come before APP; everything after APP is the program's."
        },
        customSynopsis = {
            "troupe run [OPTIONS] APP [ARGS...]",
            "       troupe run [OPTIONS] --class-path PATH --main CLASS [ARGS...]"
        },
        footer = {
            "",
            "Examples:",
            "  troupe run examples/WordCount.java docs",
            "  troupe run --durable records examples/Primes.java",
            "  troupe run --cluster head:7400 --class-path 'lib/*' train.jar --epochs 3"
        },
        sortOptions = false)
final class RunCommand implements Runnable {
    @Option(
            names = "--cluster",
            paramLabel = "CLUSTER",
            description = "What Cluster.open() opens: HOST:PORT[,...], or local for an embedded cluster."
                    + " Default: TROUPE_CLUSTER, else the one that is up, else local.")
    private @Nullable String cluster;

    @Option(
            names = "--cpus",
            paramLabel = "N",
            description = "The CPUs of an embedded cluster. Default: this machine's.")
    private @Nullable Double cpus;

    @Option(
            names = "--durable",
            paramLabel = "DIR",
            description =
                    "Records each task's result in this directory, or s3://BUCKET/PREFIX. The same command again goes on from there.")
    private @Nullable String durable;

    @Option(names = "--retry-failed", description = "With --durable, runs the tasks again whose failure is recorded.")
    private boolean retryFailed;

    @Mixin
    private AppOptions program = new AppOptions();

    @Override
    public void run() {
        ClusterOption.allowEmbedded(cluster, cpus);
        if (cluster != null) {
            System.setProperty("troupe.cluster", cluster);
        }
        if (program.noCache) {
            System.setProperty("troupe.no-cache", "true");
        }
        if (durable == null && retryFailed) {
            throw new UsageException("--retry-failed needs --durable");
        }
        String records = durable;
        StorageLocation storage = records == null ? null : UsageException.check(() -> StorageLocation.parse(records));
        App app = program.app();
        if (storage != null) {
            DurableDirectory.claim(storage);
            DurableSettings.enable(storage.toString(), retryFailed);
        }
        ThisProgram.nameFor(program.name());
        app.run(program.arguments());
    }
}
