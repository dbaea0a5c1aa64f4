package dev.troupe.internal.command;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElseGet;

import dev.troupe.Blob;
import dev.troupe.CommandFailedException;
import dev.troupe.WorkerLostException;
import dev.troupe.internal.codec.ValueCodec;
import dev.troupe.internal.process.Locales;
import dev.troupe.internal.process.OwnedProcess;
import dev.troupe.internal.process.ScratchFolders;
import dev.troupe.internal.process.StreamPump;
import dev.troupe.internal.session.NodeLookup;
import dev.troupe.internal.session.VariadicTask;
import dev.troupe.internal.spi.Excerpt;
import dev.troupe.internal.watch.PlaceWatch;
import dev.troupe.internal.watch.Watch;
import dev.troupe.internal.wire.ProcessReply;
import dev.troupe.internal.wire.TaskOptions;
import dev.troupe.internal.worker.WorkerMain;
import java.io.FileOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.io.PrintStream;
import java.lang.foreign.Arena;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The function of a command's task. Its arguments are the inputs, and its results what was printed and the outputs. */
public final class CommandTask implements VariadicTask {
    private static final int MOST_LOSSES = 100;
    private static final int KILLED = 128 + 9;
    private static final int STDOUT_BYTES = 1 << 20;
    private static final int STDERR_BYTES = 8 << 10;
    private static final int STDERR_LINES_IN_MESSAGE = 20;

    final List<String> argv;
    final List<String> inputs;
    final List<String> outputs;
    final @Nullable String stdout;
    final int ranks;
    private final boolean mayRunAgain;

    /** More variables than its task has. */
    final Map<String, String> env;

    /** What each rank gets; null if there are none. */
    final @Nullable TaskOptions perRank;

    /** Set in the worker, and only if the command is cached. */
    transient @Nullable NodeLookup lookup;

    /** Set in the worker, for items that run one after another in a moment, so that the PATH is searched once. */
    transient @Nullable Map<String, Path> programsFound;

    /** Set in the worker, for an item that names files by absolute paths. */
    transient @Nullable PlaceWatch placeWatch;

    record Outlets(StreamPump.Sink out, StreamPump.Sink err) {}

    /** How a command ended. The trouble follows the program's name in a sentence, and is null if it succeeded. */
    record Ending(int code, @Nullable String trouble, boolean outOfMemory) {
        Ending(int code, @Nullable String trouble) {
            this(code, trouble, false);
        }
    }

    CommandTask(CommandSpec spec, TaskOptions options, Map<String, String> env) {
        this.env = env;
        argv = spec.argv();
        argv.forEach(argument -> Locales.requireUndamaged("the argument '" + Excerpt.of(argument) + "'", argument));
        inputs = List.copyOf(spec.inputs().keySet());
        outputs = spec.outputs();
        stdout = spec.stdout();
        ranks = spec.ranks();
        mayRunAgain = options.retries() != 0;
        perRank = ranks == 0 ? null : options;
    }

    @Override
    public Object identity() {
        return Stream.of(argv, inputs, outputs, List.of(Objects.toString(stdout, ""), Integer.toString(ranks)))
                .map(words -> words.toArray(String[]::new))
                .toArray(String[][]::new);
    }

    @Override
    public Map<String, String> programs() {
        return ProgramFiles.codeOf(argv);
    }

    @Override
    public VariadicTask cachedBy(NodeLookup cache) {
        lookup = cache;
        return this;
    }

    @Override
    public Object call(List<@Nullable Object> arguments) throws IOException, InterruptedException {
        return inScratch(arguments, this::run);
    }

    /** One try at the command. What it returns can be read for as long as the arena is open. */
    interface Body {
        List<Object> run(Path scratch, List<Blob> contents, Arena arena)
                throws IOException, InterruptedException, RankedAttempt.Lost;
    }

    Perishable inScratch(List<@Nullable Object> arguments, Body body) throws IOException, InterruptedException {
        List<Blob> contents = arguments.stream()
                .map(each -> (Blob) requireNonNull(each, "an input is null"))
                .toList();
        for (int losses = 1; ; losses++) {
            try {
                return attempt(contents, body);
            } catch (RankedAttempt.Lost lost) {
                if (!mayRunAgain || losses >= MOST_LOSSES) {
                    throw new WorkerLostException("it cannot run again: " + lost.getMessage());
                }
                System.err.println("troupe: the command starts again: " + lost.getMessage());
            } catch (CommandKey.Hindered e) {
                if (!mayRunAgain) {
                    throw new CommandFailedException(
                            argv.getFirst() + " cannot be cached, as " + e.getMessage()
                                    + "; it was ended there, and has no retries",
                            KILLED,
                            "");
                }
                requireNonNull(lookup).withhold(e.getMessage() + "; it was ended there, and starts again");
                lookup = null;
            }
        }
    }

    @SuppressWarnings("MustBeClosedChecker") // Whoever packs the results closes the arena.
    private static Perishable attempt(List<Blob> contents, Body body)
            throws IOException, InterruptedException, RankedAttempt.Lost {
        Path scratch = Files.createTempDirectory(Files.createDirectories(WorkerMain.scratch()), "command");
        Arena arena = Arena.ofShared();
        Runnable release = () -> {
            arena.close();
            ScratchFolders.delete(scratch);
        };
        try {
            return new Perishable(body.run(scratch, contents, arena), release);
        } catch (Throwable e) {
            release.run();
            throw e;
        }
    }

    private List<Object> run(Path scratch, List<Blob> contents, Arena arena)
            throws IOException, InterruptedException, RankedAttempt.Lost {
        StreamTail out = new StreamTail(STDOUT_BYTES);
        StreamTail err = new StreamTail(STDERR_BYTES);
        Map<String, Blob> written = new HashMap<>();

        Ending ending;
        // It lies outside the program's folder, so that it may have the name of an input.
        try (OutputStream redirected =
                new FileOutputStream(scratch.resolve("stdout").toFile())) {
            Outlets outlets =
                    new Outlets(stdout == null ? both(out, System.out) : redirected::write, both(err, System.err));
            ending = execute(scratch.resolve("work"), contents, outlets, written, arena);
        }
        if (stdout != null) {
            written.put(stdout, ValueCodec.blobOf(scratch.resolve("stdout"), arena));
        }
        String trouble = troubleOf(ending, written);
        if (trouble != null) {
            // What ended a launch is a sentence of its own.
            String subject = argv.getFirst() + (ranks > 0 && ending.trouble() != null ? ":" : "");
            CommandFailedException failure = failure(subject, ending.code(), trouble, err.toString());
            if (ending.outOfMemory()) {
                failure.initCause(new OutOfMemoryError(trouble));
            }
            throw failure;
        }
        Object printed = out.droppedBytes() == 0
                ? new Printed(out.toString(), err.toString())
                : new PrintedInPart(argv.getFirst(), out.droppedBytes(), out.toString(), err.toString());
        return Stream.concat(Stream.of(printed), outputs.stream().map(written::get))
                .toList();
    }

    Ending execute(Path folder, List<Blob> contents, Outlets outlets, Map<String, Blob> written, Arena arena)
            throws IOException, InterruptedException, RankedAttempt.Lost {
        List<String> files = stdout == null
                ? outputs
                : outputs.stream().filter(name -> !name.equals(stdout)).toList();
        return ranks == 0
                ? runHere(new CommandFolder(folder), contents, files, outlets, written, arena)
                : new RankedAttempt(this, outlets).run(contents, files, written);
    }

    @Nullable
    String troubleOf(Ending ending, Map<String, Blob> written) {
        return ending.trouble() != null || outputs.isEmpty()
                ? ending.trouble()
                : outputs.stream()
                        .filter(name -> !written.containsKey(name))
                        .findFirst()
                        .map(name -> "did not write its output '" + name + "' as a file")
                        .orElse(null);
    }

    private static StreamPump.Sink both(StreamTail tail, PrintStream driver) {
        return chunk -> {
            tail.add(chunk);
            driver.write(chunk, 0, chunk.length);
        };
    }

    private Ending runHere(
            CommandFolder folder,
            List<Blob> contents,
            List<String> files,
            Outlets outlets,
            Map<String, Blob> written,
            Arena arena)
            throws IOException, InterruptedException {
        folder.fill(inputs, contents, files);
        Map<String, String> variables = new HashMap<>(env);
        variables.putIfAbsent("PWD", folder.path().toString());
        Watch watch = lookup == null ? null : new Watch(List.of(folder.path()));
        CommandKey key = watch == null
                ? null
                : new CommandKey(requireNonNull(lookup), new ThisNode(argv, folder.path(), variables, watch), false);
        OwnedProcess.Launcher launcher = watch == null ? placeWatch : watch;
        OwnedProcess process;
        try {
            process = launcher == null
                    ? OwnedProcess.startQuickly(
                            argv, folder.path(), variables, requireNonNullElseGet(programsFound, HashMap::new))
                    : OwnedProcess.start(OwnedProcess.withoutInput(argv, folder.path(), variables), launcher);
        } catch (IOException e) {
            return endingOf(new ProcessReply.Exit(OwnedProcess.NOT_STARTED, String.valueOf(e.getMessage())));
        }
        List<StreamPump> pumps = new ArrayList<>();
        try (process) {
            pumps.add(new StreamPump(process.output(), outlets.out));
            pumps.add(new StreamPump(process.errors(), outlets.err));
            int code = process.awaitUnlessPreempted();
            for (StreamPump pump : pumps) {
                pump.awaitEnd();
            }
            if (key != null) {
                key.ended(code == 0);
            }
            written.putAll(folder.read(code == 0 ? files : List.of(), arena));
            return process.whyKilled()
                    .filter(_ -> code != 0)
                    .map(why -> new Ending(code, why, true))
                    .orElseGet(() -> endingOf(new ProcessReply.Exit(code, null)));
        } finally {
            pumps.forEach(StreamPump::abandon);
        }
    }

    private record ThisNode(List<String> argv, Path folder, Map<String, String> variables, Watch watch)
            implements CommandKey.Nodes {
        @Override
        public Map<String, String> environment() {
            return ProgramFiles.variablesOf(argv, folder, variables);
        }

        @Override
        public Map<String, String> digestsOf(Collection<String> parts) {
            return UsedFiles.digestsOf(parts);
        }

        @Override
        public List<UsedFiles> usedFiles() {
            return List.of(UsedFiles.of(List.of(watch.trace())));
        }
    }

    private static Ending endingOf(ProcessReply.Exit exit) {
        return new Ending(exit.code(), exit.code() == 0 ? null : exit.predicate());
    }

    /** Words a failure. The trouble follows the program's name in a sentence. */
    public static CommandFailedException failure(String program, int code, String trouble, String errors) {
        List<String> lines = errors.lines().toList();
        String end =
                String.join("\n", lines.subList(Math.max(0, lines.size() - STDERR_LINES_IN_MESSAGE), lines.size()));
        return new CommandFailedException(
                program + " " + trouble + (end.isBlank() ? "" : ". Its standard error ends:\n" + end), code, errors);
    }
}
