package dev.troupe.internal.cli;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

final class AppOptions {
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

    @Option(names = "--no-cache", description = "Neither read nor write the task cache.")
    boolean noCache;

    /** For the driver of a submitted job, which has only classes, and whose first argument may look like an APP. */
    @Option(names = "--submitted-as", hidden = true)
    private @Nullable String submittedAs;

    @Parameters(
            paramLabel = "APP [ARGS...]",
            hideParamSyntax = true,
            description = "A .java file, which is compiled with the files beside it that it uses, or a jar.")
    private List<String> words = new ArrayList<>();

    /** Takes the first word away, for a command that has a parameter before APP. */
    Optional<String> takeFirstWord() {
        return words.isEmpty() ? Optional.empty() : Optional.of(words.removeFirst());
    }

    boolean isGiven() {
        return !words.isEmpty() || mainClass != null || !classPath.isEmpty() || noCache;
    }

    private boolean namesAFile() {
        return mainClass == null
                || classPath.isEmpty()
                || (submittedAs == null
                        && !words.isEmpty()
                        && (words.getFirst().endsWith(".java")
                                || words.getFirst().endsWith(".jar")));
    }

    App app() {
        if (namesAFile() && words.isEmpty()) {
            throw new UsageException("Missing APP, a .java file or a jar");
        }
        List<Path> libraries = App.parseClassPath(classPath);
        return namesAFile()
                ? App.at(Path.of(words.getFirst()), libraries, mainClass)
                : new App(libraries, requireNonNull(mainClass));
    }

    String name() {
        return namesAFile()
                ? String.valueOf(Path.of(words.getFirst()).getFileName())
                : requireNonNullElse(submittedAs, requireNonNull(mainClass));
    }

    List<String> arguments() {
        return words.subList(namesAFile() ? 1 : 0, words.size());
    }

    /** Returns a program that is not Java with its arguments, if that is what was given. */
    Optional<List<String>> otherProgram() throws IOException {
        return mainClass == null && classPath.isEmpty() && !words.isEmpty() && ProgramCommand.names(words.getFirst())
                ? Optional.of(words)
                : Optional.empty();
    }
}
