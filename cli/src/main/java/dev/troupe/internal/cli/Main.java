package dev.troupe.internal.cli;

import static java.util.Objects.requireNonNull;

import dev.troupe.TroupeException;
import dev.troupe.internal.cluster.ClusterMember;
import dev.troupe.internal.process.Locales;
import dev.troupe.internal.spawn.ThisProgram;
import dev.troupe.internal.spi.Excerpt;
import dev.troupe.internal.submitted.ExitMark;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;
import org.slf4j.LoggerFactory;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.ParameterException;
import picocli.CommandLine.ScopeType;
import picocli.CommandLine.UnmatchedArgumentException;

/**
 * Parses the command line, and turns failures into one line and an exit code. A command reports what the user can put
 * right by throwing {@link CommandException}, and a usage error by throwing {@link UsageException}.
 */
@Command(
        name = "troupe",
        description = "Runs Java tasks, actors and plain programs on a cluster.",
        synopsisSubcommandLabel = "COMMAND",
        mixinStandardHelpOptions = true,
        versionProvider = Main.Version.class,
        scope = ScopeType.INHERIT)
public final class Main {
    static final int FAILED = 1;
    private static final int MISUSED = 2;
    private static final int FILE_TYPE = 0xF000;
    private static final int PIPE = 0x1000;

    private static final Set<String> OPEN_A_JOB = Set.of("run", "exec", "map", "tune");

    private static final List<Class<?>> COMMANDS = List.of(
            RunCommand.class,
            ExecCommand.class,
            MapCommand.class,
            TuneCommand.class,
            SubmitCommand.class,
            JobCommand.Wait.class,
            JobCommand.Logs.class,
            JobCommand.Stop.class,
            ResumeCommand.class,
            JobCommand.Remove.class,
            UpCommand.class,
            DownCommand.class,
            NodeCommand.class,
            StatusCommand.class,
            ListCommand.class,
            TimelineCommand.class,
            DashboardCommand.class,
            ExplainCommand.class,
            StackCommand.class,
            ProfileCommand.class,
            DrainCommand.class,
            PlanCommand.class,
            CheckCommand.class,
            TokenCommand.class,
            CredentialsCommand.class,
            AotCommand.class,
            ProvisionerCommand.class,
            ProgramCommand.class,
            RehearseCommand.class,
            EmbeddedRehearsalCommand.class,
            BriefRehearsalCommand.class);

    private Main() {}

    /** After a success the JVM ends when its threads have, as an app's own threads may outlive its main method. */
    public static void main(String[] args) throws Throwable {
        Locales.restore();
        ExitMark.install();
        ThisProgram.startedAs(
                Stream.concat(Stream.of("troupe"), Stream.of(args)).toList());
        if (args.length > 0 && args[0].equals("node")) {
            ClusterMember.prepare();
        }
        Runnable awaitStart = args.length > 0 && OPEN_A_JOB.contains(args[0]) ? DriverStart.begin() : () -> {};
        int code;
        try {
            code = execute(commandLine(args), awaitStart, args);
        } catch (App.Failure failure) {
            throw requireNonNull(failure.getCause()); // The JVM reports it, just as under `java`.
        }
        if (code == 0 && !Stream.of(args).limit(1).allMatch("run"::equals) && outputIsLost()) {
            System.err.println("troupe: cannot write to standard output; its disk may be full");
            code = FAILED;
        }
        if (code != 0) {
            System.exit(code);
        }
    }

    /** A pipe's reader, such as {@code head}, may stop when it has had enough. */
    private static boolean outputIsLost() throws IOException {
        Path output = Path.of("/dev/stdout");
        return System.out.checkError() && ((int) Files.getAttribute(output, "unix:mode") & FILE_TYPE) != PIPE;
    }

    /** Reading a command's options takes time, so if the arguments start with one's name, the others are left out. */
    static CommandLine commandLine(String... args) {
        CommandLine line = new CommandLine(new Main());
        COMMANDS.stream()
                .filter(command -> args.length > 0
                        && args[0].equals(command.getAnnotation(Command.class).name()))
                .findFirst()
                .<List<Class<?>>>map(List::of)
                .orElse(COMMANDS)
                .forEach(line::addSubcommand);
        line.setExpandAtFiles(false);
        // What follows a program's name is the program's own.
        Stream.of("run", "submit", "resume", "exec", "map", "program")
                .flatMap(name -> Stream.ofNullable(line.getSubcommands().get(name)))
                .forEach(command -> command.setStopAtPositional(true));
        // Options such as -np are words, and not clusters of letters.
        Optional.ofNullable(line.getSubcommands().get("exec"))
                .ifPresent(
                        exec -> exec.setPosixClusteredShortOptionsAllowed(false).setOverwrittenOptionsAllowed(true));
        line.getCommandSpec()
                .usageMessage()
                .footer(
                        "",
                        "Try: troupe run examples/WordCount.java docs",
                        "",
                        "Environment:",
                        "  TROUPE_CLUSTER     The cluster to use: HOST:PORT[,...] or local.",
                        "  TROUPE_CREDENTIALS A file of credentials to use in place of TROUPE_HOME's.",
                        "  TROUPE_HOME        Credentials, caches and state (default: ~/.troupe).",
                        "  TROUPE_USER        Who owns the jobs that you start (default: your account).",
                        "  TROUPE_JAVA_OPTS   Options for this command's JVM.",
                        "  TROUPE_LOG         How much to log: error, warn (default), info or debug.");
        return line;
    }

    static int execute(CommandLine line, String... args) {
        return execute(line, () -> {}, args);
    }

    private static int execute(CommandLine line, Runnable onceParsed, String... args) {
        try {
            Stream.of(args).forEach(argument -> Locales.requireReadable("the argument '" + argument + "'", argument));
        } catch (IllegalArgumentException e) {
            return failed(line, e);
        }
        try {
            CommandLine.ParseResult parsed = line.parseArgs(args);
            onceParsed.run();
            return new CommandLine.RunLast().execute(parsed);
        } catch (ParameterException e) {
            return misused(e);
        } catch (CommandLine.ExecutionException e) {
            Throwable cause = Objects.requireNonNullElse(e.getCause(), e);
            if (cause instanceof App.Failure failure) {
                throw failure;
            } else if (cause instanceof UsageException) {
                return misused(new ParameterException(e.getCommandLine(), cause.getMessage()));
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
                .println("troupe: " + Excerpt.within(String.valueOf(error.getMessage())) + "." + hint + " See '"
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
        line.getErr().println("troupe: " + Excerpt.within(message).strip().replaceAll("\\s*\\R\\s*", " "));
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
