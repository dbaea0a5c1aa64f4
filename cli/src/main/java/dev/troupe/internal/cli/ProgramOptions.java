package dev.troupe.internal.cli;

import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** What one program of a launch has for itself. */
final class ProgramOptions {
    @Option(
            names = {"-n", "-np", "--np", "--n", "-c"},
            paramLabel = "N",
            description = "How many ranks to start. Default: one for each slot, or one of each of several programs.")
    @Nullable
    Integer ranks;

    @Option(
            names = {"--host", "-host", "-H"},
            paramLabel = "NODE[:N],...",
            description = "The nodes to use. Each mention is one slot, or N.")
    List<String> hosts = new ArrayList<>();

    @Option(
            names = "-x",
            paramLabel = "NAME[=VALUE]",
            description = "Gives the ranks a variable; by default with its value here. NAME* gives all that start so.")
    List<String> variables = new ArrayList<>();

    @Option(
            names = "-env",
            arity = "2",
            paramLabel = "NAME VALUE",
            hideParamSyntax = true,
            description = "Gives a variable to this program's ranks alone.")
    List<String> pairs = new ArrayList<>();

    @Option(
            names = {"--wdir", "-wdir", "--wd", "-wd"},
            paramLabel = "DIR",
            description =
                    "Where this program's ranks run. Default: this folder; on a node that lacks it, home, unless a file here is named.")
    @Nullable
    Path directory;

    @Parameters(
            paramLabel = "PROGRAM [ARGS...]",
            hideParamSyntax = true,
            description = "The program, which every node must have, and its arguments.")
    List<String> argv = new ArrayList<>();

    /** Returns this program and those that follow it, each after a lone colon. A colon at the very end is an argument. */
    List<ProgramOptions> all() {
        List<ProgramOptions> programs = new ArrayList<>(List.of(this));
        for (ProgramOptions last = this;
                last.argv.contains(":") && last.argv.indexOf(":") < last.argv.size() - 1;
                last = programs.getLast()) {
            int colon = last.argv.indexOf(":");
            programs.add(parse(last.argv.subList(colon + 1, last.argv.size())));
            last.argv = List.copyOf(last.argv.subList(0, colon));
        }
        if (programs.size() > 1 && programs.stream().anyMatch(program -> program.argv.isEmpty())) {
            throw new IllegalArgumentException("A ':' stands between two programs, but one is missing");
        }
        return programs;
    }

    private static ProgramOptions parse(List<String> words) {
        ProgramOptions next = new ProgramOptions();
        try {
            new CommandLine(next)
                    .setExpandAtFiles(false)
                    .setStopAtPositional(true)
                    .setPosixClusteredShortOptionsAllowed(false)
                    .parseArgs(words.toArray(String[]::new));
        } catch (CommandLine.ParameterException e) {
            throw new IllegalArgumentException(
                    e.getMessage()
                            + ". After a ':' come -n, --host, -x, -env and --wdir, and then the next program; other options go first",
                    e);
        }
        return next;
    }

    Path folder() {
        return Objects.requireNonNullElse(directory, Path.of(""))
                .toAbsolutePath()
                .normalize();
    }
}
