package dev.troupe.internal.cli;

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
        program.app().run(program.arguments());
    }
}
