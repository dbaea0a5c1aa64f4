package dev.troupe.internal.node;

import dev.troupe.internal.home.StandInFolder;
import dev.troupe.internal.link.Link;
import dev.troupe.internal.node.core.WorkerExit;
import dev.troupe.internal.process.Locales;
import dev.troupe.internal.process.PidFiles;
import dev.troupe.internal.process.ProcessGroups;
import dev.troupe.internal.process.ScratchFolders;
import dev.troupe.internal.wire.LinkMessage;
import dev.troupe.internal.wire.Message;
import dev.troupe.internal.wire.WorkerId;
import java.io.File;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import org.jspecify.annotations.Nullable;

/** One worker's OS process, with its streams, its descendants and its link. Safe for any thread. */
final class WorkerProcess {
    /** How long its shutdown hooks may take. */
    private static final Duration EXIT_GRACE = Duration.ofSeconds(5);

    /** How long to wait for the rest of a dead worker's messages and output, which a stray child could hold open. */
    private static final Duration DRAIN = Duration.ofSeconds(2);

    final WorkerId id;
    final WorkerOutput output = new WorkerOutput();

    /** Completes with how it ended, once the process and its group are gone and all that it said has been passed on. */
    final CompletableFuture<WorkerExit> ended = new CompletableFuture<>();

    final Path folder;

    /** Where a stand-in for its working folder lies if that is to go with its job. It is set before the start. */
    volatile @Nullable Path standInRoot;

    private final CountDownLatch linkClosed = new CountDownLatch(1);
    private final List<Message> unsent = new ArrayList<>();
    private @Nullable Link link;
    private @Nullable Process process;
    private boolean killed;
    private volatile boolean launched;
    private volatile boolean debugged;
    private volatile boolean answered;
    private boolean pinged;
    private boolean dismissed;
    private @Nullable Duration cpuTime;

    /** What it had started when it was dismissed, if it leads no group by which that could be found later. */
    private volatile List<ProcessHandle> family = List.of();

    WorkerProcess(WorkerId id, Path folder) {
        this.id = id;
        this.folder = folder;
    }

    /** Starts the process on a thread of its own, which then waits for it. */
    void start(ProcessBuilder command, byte[] setup, WorkerOutput.Sink sink) {
        launched = true;
        debugged = WorkerCommand.hasDebugAgent(command);
        Thread.ofPlatform().name("troupe-worker-" + id).daemon().start(() -> {
            try {
                ended.complete(run(command, setup, sink));
            } catch (IOException | InterruptedException | RuntimeException e) {
                kill();
                failedToStart(e);
            }
        });
    }

    private WorkerExit run(ProcessBuilder command, byte[] setup, WorkerOutput.Sink sink)
            throws IOException, InterruptedException {
        // Looked at here, as a network's disk may keep a thread waiting.
        File wanted = command.directory();
        if (wanted != null) {
            File found = StandInFolder.unlessPresent(wanted, standInRoot);
            command.directory(found).environment().put("PWD", found.getPath());
        }
        Process started = Locales.forJvm(command).start();
        synchronized (this) {
            process = started;
            if (killed) {
                kill();
            }
        }
        ProcessTable.offerToOomKiller(started.pid());
        // Not in its command line or environment, which others can read and its children inherit.
        try (OutputStream input = started.getOutputStream()) {
            input.write(setup);
        } catch (IOException _) {
            // It has ended already, and its code says why.
        }
        output.relay(started.getInputStream(), false, "troupe-worker-output-" + id, sink);
        output.relay(started.getErrorStream(), true, "troupe-worker-output-" + id, sink);
        int code = started.waitFor();
        family.forEach(ProcessHandle::destroyForcibly);
        ProcessGroups.kill(started.toHandle(), WorkerCommand.LEADS_GROUP);
        output.finish(DRAIN);
        Link connected;
        synchronized (this) {
            killed = true;
            connected = link;
        }
        if (connected != null && !linkClosed.await(DRAIN.toMillis(), TimeUnit.MILLISECONDS)) {
            connected.close();
            linkClosed.await();
        }
        ScratchFolders.delete(folder);
        String how = code > 128 && code < 160 ? "was killed by signal " + (code - 128) : "exited with code " + code;
        String lastWords = output.lastWords();
        return new WorkerExit(causeOf(code, lastWords), how, lastWords);
    }

    /** HotSpot exits with 3 when its heap is full. So may a task, and only the JVM's last words tell the two apart. */
    private static WorkerExit.Cause causeOf(int code, String lastWords) {
        return switch (code) {
            case 128 + 15 -> WorkerExit.Cause.SIGTERM;
            case 3 ->
                lastWords.contains(OutOfMemoryError.class.getName())
                        ? WorkerExit.Cause.HEAP_FULL
                        : WorkerExit.Cause.OTHER;
            case LinkMessage.RID_OF_KILLED_ACTOR ->
                lastWords.contains(LinkMessage.KILLED_ACTOR_RAN_ON)
                        ? WorkerExit.Cause.KILLED_ACTOR
                        : WorkerExit.Cause.OTHER;
            default -> WorkerExit.Cause.OTHER;
        };
    }

    void failedToStart(Exception cause) {
        ended.complete(WorkerExit.of("could not be started: " + cause.getMessage()));
    }

    /** Returns false if it is too late for that. */
    synchronized boolean connected(Link newLink) {
        if (killed || link != null) {
            return false;
        }
        link = newLink;
        newLink.send(List.copyOf(unsent));
        unsent.clear();
        return true;
    }

    synchronized void send(List<? extends Message> messages) {
        if (link == null) {
            unsent.addAll(messages);
        } else {
            link.send(messages);
        }
    }

    /** A worker without its link is of no use. It is given a moment to exit by itself, so that its own code is seen. */
    void linkClosed() {
        linkClosed.countDown();
        killAfter(DRAIN);
    }

    /** Has it exit in order, and kills it if that takes too long. One that has not connected has run nothing. */
    synchronized void dismiss() {
        if (link == null || process == null) {
            kill();
        } else if (!dismissed && !killed) {
            dismissed = true;
            family = WorkerCommand.LEADS_GROUP
                    ? List.of()
                    : process.descendants().toList();
            link.send(new LinkMessage.Exit(EXIT_GRACE.toMillis()));
            killAfter(EXIT_GRACE);
        }
    }

    synchronized Optional<ProcessHandle> handle() {
        return Optional.ofNullable(process).map(Process::toHandle);
    }

    void ponged() {
        answered = true;
    }

    /** Pings it, and returns whether it has answered since the last probe, or has some excuse. For one thread only. */
    boolean probe() {
        Process running;
        synchronized (this) {
            running = process;
            boolean heard = answered;
            if (link != null && (heard || !pinged)) {
                answered = false;
                pinged = true;
                link.send(new LinkMessage.Ping());
            }
            if (heard || running == null || killed) {
                return true;
            }
        }
        // A collection of any length takes CPU time, unless it waits to write its log to a pipe that we hold back.
        Duration before = cpuTime;
        cpuTime = running.info().totalCpuDuration().orElse(null);
        return cpuTime == null
                || !cpuTime.equals(before)
                || output.isHeldBack()
                || ProcessTable.isExcused(ProcessTable.threadStates(running.pid()), debugged);
    }

    /** Kills one of its commands. The worker ends what is left of the command's group, as after any exit. */
    void killCommand(long pid, String why) {
        handle().flatMap(worker ->
                        worker.children().filter(child -> child.pid() == pid).findAny())
                .ifPresent(command -> {
                    PidFiles.explain(folder, pid, why);
                    List<ProcessHandle> descendants = command.descendants().toList();
                    // First, or a shell might outlive its child and exit with zero.
                    command.destroyForcibly();
                    descendants.forEach(ProcessHandle::destroyForcibly);
                });
    }

    private void killAfter(Duration patience) {
        Thread.ofPlatform().name("troupe-worker-exit-" + id).daemon().start(() -> {
            try {
                var _ = ended.get(patience.toMillis(), TimeUnit.MILLISECONDS);
            } catch (TimeoutException | ExecutionException | InterruptedException e) {
                kill();
            }
        });
    }

    void awaitEnd() {
        if (launched) {
            ended.join();
        }
    }

    synchronized void kill() {
        killed = true;
        if (process != null) {
            if (!WorkerCommand.LEADS_GROUP) {
                ProcessGroups.kill(process.toHandle(), false);
            }
            // Through the handle, as the process would also close the streams that hold its last words.
            process.toHandle().destroyForcibly();
        }
    }
}
