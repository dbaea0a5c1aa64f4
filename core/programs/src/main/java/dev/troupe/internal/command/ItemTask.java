package dev.troupe.internal.command;

import dev.troupe.Blob;
import dev.troupe.TaskContext;
import dev.troupe.internal.link.Clock;
import dev.troupe.internal.session.NodeLookup;
import dev.troupe.internal.session.VariadicTask;
import dev.troupe.internal.watch.PlaceUse;
import dev.troupe.internal.watch.PlaceWatch;
import java.io.File;
import java.io.IOException;
import java.lang.foreign.Arena;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The function of an {@link ItemCommand}'s task.
 *
 * @param places by index, for the commands that have any
 */
record ItemTask(List<CommandTask> commands, Map<Integer, ItemCommand.Places> places, long limitMs, String run)
        implements VariadicTask {
    /** After this, it starts no further item, so that those are not kept from other CPUs. */
    private static final long SHARE_MS = 250;

    /** What {@code timeout} exits with. */
    private static final int TIMED_OUT = 124;

    /** Interrupts the thread that made it at the limit, unless it is closed by then. */
    private static final class Alarm implements AutoCloseable {
        private final Thread thread = Thread.currentThread();
        private final CompletableFuture<Boolean> due = new CompletableFuture<>();
        private boolean closed;
        private volatile boolean rang;

        void set(long ms) {
            var _ = due.completeOnTimeout(true, ms, TimeUnit.MILLISECONDS).thenRun(this::ring);
        }

        private synchronized void ring() {
            if (!closed) {
                rang = true;
                thread.interrupt();
            }
        }

        @Override
        public synchronized void close() {
            closed = true;
            due.complete(false);
            var _ = rang && Thread.interrupted();
        }
    }

    @Override
    public Object call(List<@Nullable Object> arguments) throws IOException, InterruptedException {
        return commands.getFirst().inScratch(arguments, (scratch, contents, arena) -> {
            long endMs = Clock.nowMs() + SHARE_MS;
            List<ItemResult> results = new ArrayList<>();
            Path folder = scratch.resolve("work");
            Map<String, Path> programsFound = new HashMap<>();
            commands.forEach(command -> command.programsFound = programsFound);
            do {
                // Making and removing a folder takes a tenth as long as a short program.
                if (!results.isEmpty()
                        && !(commands.getFirst().outputs.isEmpty() && new CommandFolder(folder).isAsNew())) {
                    folder = scratch.resolve("work" + results.size());
                }
                results.add(run(commands.get(results.size()), folder, results.size(), contents, arena));
            } while (results.size() < commands.size()
                    && Clock.nowMs() < endMs
                    && !Thread.currentThread().isInterrupted());
            return List.of(results);
        });
    }

    private ItemResult run(CommandTask command, Path folder, int index, List<Blob> contents, Arena arena)
            throws IOException, InterruptedException, RankedAttempt.Lost {
        long beganMs = Clock.nowMs();
        Map<String, Blob> files = new HashMap<>();
        CommandTask.Ending ending;
        PlaceUse use;
        Alarm alarm = new Alarm();
        try (PlaceWatch watch = watchOf(places.get(index));
                SpooledOutput out = new SpooledOutput(folder.resolveSibling("stdout" + index));
                SpooledOutput err = new SpooledOutput(folder.resolveSibling("stderr" + index))) {
            command.placeWatch = watch;
            try (alarm) {
                if (limitMs > 0) {
                    alarm.set(limitMs);
                }
                ending = command.execute(
                        folder, contents, new CommandTask.Outlets(out::write, err::write), files, arena);
            } catch (InterruptedException | IOException | RuntimeException e) {
                if (!alarm.rang) {
                    throw e;
                }
                ending = new CommandTask.Ending(TIMED_OUT, "ran past its time limit");
            }
            use = watch == null ? null : watch.use();
            files.put("stdout", out.finish(arena));
            files.put("stderr", err.finish(arena));
        }
        return new ItemResult(
                ending.code(),
                command.troubleOf(ending, files),
                TaskContext.current().nodeName(),
                Clock.nowMs() - beganMs,
                files,
                use);
    }

    /** A word such as sed's {@code /{}/p} only looks like a path. */
    private static @Nullable PlaceWatch watchOf(ItemCommand.@Nullable Places own) {
        return own == null || own.named().stream().map(File::new).noneMatch(ItemTask::mayBeUsed)
                ? null
                : new PlaceWatch(own.named(), own.files());
    }

    private static boolean mayBeUsed(File place) {
        return Stream.iterate(place, each -> each != null && each.getParent() != null, File::getParentFile)
                .anyMatch(File::exists);
    }

    @Override
    public Object identity() {
        return run + " " + limitMs;
    }

    /** They are in its identity, and are not looked at again for each item. */
    @Override
    public Map<String, String> programs() {
        return Map.of();
    }

    @Override
    public VariadicTask cachedBy(NodeLookup lookup) {
        throw new IllegalArgumentException("an item is kept in its array's results, and not in the task cache");
    }
}
