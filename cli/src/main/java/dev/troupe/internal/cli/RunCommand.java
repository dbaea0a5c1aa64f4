package dev.troupe.internal.cli;

import static java.util.Objects.requireNonNull;

import dev.troupe.Resources;
import java.math.BigDecimal;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.IModelTransformer;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.ParameterException;
import picocli.CommandLine.Parameters;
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
        sortOptions = false,
        modelTransformer = RunCommand.StopAtApp.class)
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
            names = {"--class-path", "-cp"},
            paramLabel = "PATH",
            description = "More jars and folders, separated by colons; DIR/* means every jar in DIR."
                    + " They are shipped to the nodes with the program.")
    private List<String> classPath = new ArrayList<>();

    @Option(
            names = "--main",
            paramLabel = "CLASS",
            description = "The class to run. Default: the jar's Main-Class, or the file's first class.")
    private @Nullable String mainClass;

    @Parameters(
            paramLabel = "APP [ARGS...]",
            hideParamSyntax = true,
            description = "A .java file, which is compiled with the files beside it that it uses, or a jar.")
    private List<String> words = new ArrayList<>();

    @Spec
    private @Nullable CommandSpec spec;

    @Override
    public void run() {
        boolean hasApp = mainClass == null
                || classPath.isEmpty()
                || (!words.isEmpty()
                        && (words.getFirst().endsWith(".java")
                                || words.getFirst().endsWith(".jar")));
        if (hasApp && words.isEmpty()) {
            throw misuse("Missing APP, a .java file or a jar");
        }
        passOptionsOn();
        List<Path> libraries = App.parseClassPath(classPath);
        if (hasApp) {
            App.at(Path.of(words.getFirst()), libraries, mainClass).run(words.subList(1, words.size()));
        } else {
            new App(libraries, requireNonNull(mainClass)).run(words);
        }
    }

    private void passOptionsOn() {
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

    static final class StopAtApp implements IModelTransformer {
        @Override
        public CommandSpec transform(CommandSpec command) {
            command.parser().stopAtPositional(true);
            return command;
        }
    }
}
