package dev.troupe.internal.cli;

import static java.util.Objects.requireNonNull;

import dev.troupe.TroupeException;
import java.io.UncheckedIOException;
import java.util.Objects;
import org.slf4j.LoggerFactory;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.ParameterException;
import picocli.CommandLine.ScopeType;
import picocli.CommandLine.UnmatchedArgumentException;

/**
 * Parses the command line, and turns failures into one line and an exit code. A command reports what the user can put
 * right by throwing {@link CommandException}, and a usage error by throwing picocli's {@link ParameterException}.
 */
@Command(
        name = "troupe",
        description = "Runs Java tasks and actors on a cluster.",
        subcommands = {
            RunCommand.class,
            UpCommand.class,
            DownCommand.class,
            NodeCommand.class,
            StatusCommand.class,
            ListCommand.class,
            ExplainCommand.class,
            StackCommand.class,
            DrainCommand.class,
            PlanCommand.class,
            AotCommand.class,
            RehearseCommand.class
        },
        synopsisSubcommandLabel = "COMMAND",
        mixinStandardHelpOptions = true,
        versionProvider = Main.Version.class,
        scope = ScopeType.INHERIT)
public final class Main {
    private static final int FAILED = 1;
    private static final int MISUSED = 2;

    private Main() {}

    /** After a success the JVM ends when its threads have, as an app's own threads may outlive its main method. */
    public static void main(String[] args) throws Throwable {
        int code;
        try {
            code = execute(commandLine(), args);
        } catch (App.Failure failure) {
            throw requireNonNull(failure.getCause()); // The JVM reports it, just as under `java`.
        }
        if (code != 0) {
            System.exit(code);
        }
    }

    static CommandLine commandLine() {
        CommandLine line = new CommandLine(new Main()).setExpandAtFiles(false);
        line.getCommandSpec()
                .usageMessage()
                .footer(
                        "",
                        "Try: troupe run examples/WordCount.java docs",
                        "",
                        "Environment:",
                        "  TROUPE_CLUSTER     The cluster to use: HOST:PORT[,...] or local.",
                        "  TROUPE_HOME        Credentials, caches and state (default: ~/.troupe).",
                        "  TROUPE_JAVA_OPTS   Options for this command's JVM.",
                        "  TROUPE_LOG         How much to log: error, warn (default), info or debug.");
        return line;
    }

    static int execute(CommandLine line, String... args) {
        try {
            CommandLine.ParseResult parsed = line.parseArgs(args);
            return new CommandLine.RunLast().execute(parsed);
        } catch (ParameterException e) {
            return misused(e);
        } catch (CommandLine.ExecutionException e) {
            Throwable cause = Objects.requireNonNullElse(e.getCause(), e);
            if (cause instanceof App.Failure failure) {
                throw failure;
            }
            return failed(line, cause);
        }
    }

    private static int misused(ParameterException error) {
        CommandLine line = error.getCommandLine();
        String hint = error instanceof UnmatchedArgumentException unmatched
                        && !unmatched.getSuggestions().isEmpty()
                ? " Did you mean " + unmatched.getSuggestions().getFirst() + "?"
                : "";
        line.getErr()
                .println("troupe: " + error.getMessage() + "." + hint + " See '"
                        + line.getCommandSpec().qualifiedName() + " --help'.");
        line.getErr().flush();
        return MISUSED;
    }

    private static int failed(CommandLine line, Throwable failure) {
        boolean worded = failure instanceof CommandException
                || failure instanceof TroupeException
                || failure instanceof UncheckedIOException
                || failure instanceof IllegalArgumentException;
        String message = worded && failure.getMessage() != null ? failure.getMessage() : failure.toString();
        line.getErr().println("troupe: " + message.strip().replaceAll("\\s*\\R\\s*", " "));
        line.getErr().flush();
        LoggerFactory.getLogger(Main.class).debug("The command failed", failure);
        return FAILED;
    }

    static final class Version implements CommandLine.IVersionProvider {
        @Override
        public String[] getVersion() {
            String version = Main.class.getPackage().getImplementationVersion();
            return new String[] {"troupe " + Objects.requireNonNullElse(version, "(not packaged)")};
        }
    }
}
