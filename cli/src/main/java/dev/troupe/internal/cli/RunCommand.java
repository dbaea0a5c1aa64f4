package dev.troupe.internal.cli;

import static java.util.Objects.requireNonNull;

import dev.troupe.Resources;
import java.math.BigDecimal;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.ParameterException;
import picocli.CommandLine.Spec;

/** Runs a driver in this JVM. */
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

    @Spec
    private @Nullable CommandSpec spec;

    @Override
    public void run() {
        passOptionsOn();
        program.app(requireNonNull(spec)).run(program.arguments());
    }

    private void passOptionsOn() {
        if (program.noCache) {
            System.setProperty("troupe.no-cache", "true");
        }
        if (cluster != null) {
            if (cluster.isBlank()) {
                throw misuse("Invalid value for option '--cluster': it is empty");
            }
            System.setProperty("troupe.cluster", cluster);
        }
        if (cpus != null) {
            try {
                double amount = Resources.cpus(cpus).get("CPU");
                System.setProperty(
                        "troupe.cpus",
                        BigDecimal.valueOf(amount).stripTrailingZeros().toPlainString());
            } catch (IllegalArgumentException e) {
                throw misuse("Invalid value for option '--cpus': " + e.getMessage());
            }
        }
    }

    private ParameterException misuse(String message) {
        return new ParameterException(requireNonNull(spec).commandLine(), message);
    }
}
