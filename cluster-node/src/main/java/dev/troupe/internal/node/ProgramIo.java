package dev.troupe.internal.node;

import static java.util.Objects.requireNonNull;

import dev.troupe.internal.link.IdlePools;
import dev.troupe.internal.node.core.ProcessCore;
import dev.troupe.internal.process.InheritedEnvironment;
import dev.troupe.internal.process.Locales;
import dev.troupe.internal.process.OwnedProcess;
import dev.troupe.internal.process.ScratchFolders;
import dev.troupe.internal.process.StreamPump;
import dev.troupe.internal.watch.Trace;
import dev.troupe.internal.watch.Watch;
import dev.troupe.internal.wire.ProcessCall;
import dev.troupe.internal.wire.ProcessReply;
import java.io.File;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.file.Path;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Semaphore;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The OS side of a Process actor: the threads that do whatever blocks. No method blocks but {@link #awaitEnd}. */
final class ProgramIo {
    private static final String CUDA_DEVICES = "CUDA_VISIBLE_DEVICES";

    final Path folder;

    /** Completes once it has been discarded, and its group and its folder are gone. */
    final CompletableFuture<Void> gone = new CompletableFuture<>();

    /** Starts and signals the process, in order. */
    private final ExecutorService control = IdlePools.of(1, "troupe-program");

    private final ExecutorService input = IdlePools.of(1, "troupe-program-input");
    private final ExecutorService pmiAnswers = IdlePools.of(1, "troupe-program-pmi");
    private final Map<ProcessCore.Outlet, Semaphore> taken = new EnumMap<>(ProcessCore.Outlet.class);
    private final List<StreamPump> pumps = new CopyOnWriteArrayList<>();
    private final CompletableFuture<Optional<OwnedProcess>> process = new CompletableFuture<>();
    private volatile @Nullable PmiPort port;
    private final PmixHosts pmixHosts;
    private volatile Runnable leaveHost = () -> {};
    private volatile @Nullable CoreClaim cores;
    private volatile @Nullable Watch watch;

    private volatile Consumer<ProcessActor.Input> owner = _ -> {};

    ProgramIo(Path folder, PmixHosts pmixHosts) {
        this.pmixHosts = pmixHosts;
        this.folder = folder;
        Stream.of(ProcessCore.Outlet.values()).forEach(outlet -> taken.put(outlet, new Semaphore(0)));
    }

    void start(ProcessCall.Start order, Map<String, String> confinement, Consumer<ProcessActor.Input> actor) {
        owner = actor;
        control.execute(() -> {
            try {
                OwnedProcess started = launch(order, confinement);
                process.complete(Optional.of(started));
                Thread.ofPlatform().name("troupe-program-exit").daemon().start(() -> await(started));
            } catch (IOException | RuntimeException e) {
                process.complete(Optional.empty());
                letGo();
                owner.accept(core -> {
                    core.exited(new ProcessReply.Exit(OwnedProcess.NOT_STARTED, String.valueOf(e.getMessage())));
                    core.drained();
                });
            }
        });
    }

    private OwnedProcess launch(ProcessCall.Start order, Map<String, String> confinement) throws IOException {
        Locales.check("the folder " + order.directory(), order.directory());
        File directory = new File(order.directory());
        if (!directory.isDirectory() && order.directoryRequired()) {
            throw new IOException("there is no folder " + directory);
        }
        File home = new File(System.getProperty("user.home"));
        ProcessBuilder builder = new ProcessBuilder(order.argv())
                .directory(directory.isDirectory() ? directory : home.isDirectory() ? home : new File("/"));
        if (!order.input()) {
            builder.redirectInput(new File("/dev/null"));
        }
        Map<String, String> env = builder.environment();
        InheritedEnvironment.trim(env);
        env.putAll(confinement);
        env.putAll(order.env());
        // A rank that was given GPUs sees those, whatever the launcher's own variable says.
        if (!confinement.getOrDefault(CUDA_DEVICES, "").isEmpty()) {
            env.put(CUDA_DEVICES, confinement.get(CUDA_DEVICES));
        }
        env.put("PWD", builder.directory().getAbsolutePath());
        listen(order, env);
        CoreClaim claim = order.binding() == null ? null : CoreClaim.of(order.binding(), order.pmiId());
        cores = claim;
        OwnedProcess started = OwnedProcess.start(
                builder,
                claim == null ? List.of() : claim.wrapper(),
                "PMI_PORT",
                order.watched() ? watch(builder) : ProcessBuilder::start);
        ProcessTable.offerToOomKiller(started.pid());
        pumps.add(new StreamPump(started.output(), sink(ProcessCore.Outlet.OUT)));
        pumps.add(new StreamPump(started.errors(), sink(ProcessCore.Outlet.ERR)));
        return started;
    }

    private Watch watch(ProcessBuilder builder) throws IOException {
        String pmix = builder.environment().get("PMIX_SERVER_TMPDIR");
        Watch made = new Watch(Stream.concat(
                        Stream.of(builder.directory().toPath()),
                        Stream.ofNullable(pmix).map(Path::of))
                .toList());
        made.allow(Integer.parseInt(requireNonNull(port).address().replaceFirst(".*:", "")));
        watch = made;
        return made;
    }

    /** Without the file, the command's result is not cached. */
    private synchronized void leaveTrace() {
        Watch finished = control.isShutdown() ? null : watch;
        try {
            if (finished != null) {
                finished.trace().writeTo(Trace.fileBeside(folder));
            }
        } catch (IOException _) {
            var _ = Trace.fileBeside(folder).toFile().delete();
        }
    }

    private void listen(ProcessCall.Start order, Map<String, String> env) throws IOException {
        Integer rank = order.pmixRank();
        PmixHost host = rank == null ? null : pmixHosts.join(order.pmiId());
        if (host != null) {
            leaveHost = () -> pmixHosts.leave(order.pmiId());
        }
        PmiPort listening = new PmiPort(
                order.pmiId(),
                sink(ProcessCore.Outlet.PMI),
                (socket, greeting) -> host == null || rank == null
                        ? Optional.empty()
                        : host.relay(
                                new PmixHost.Client(
                                        rank,
                                        socket.getLocalPort(),
                                        env,
                                        process.join().map(OwnedProcess::pid).orElse(0L)),
                                socket,
                                greeting));
        port = listening;
        env.put("PMI_PORT", listening.address());
        env.put("PMI_ID", Integer.toString(order.pmiId()));
        if (host != null) {
            host.addVariables(env, listening.address());
        }
    }

    private StreamPump.Sink sink(ProcessCore.Outlet outlet) {
        return chunk -> {
            owner.accept(core -> core.wrote(outlet, chunk));
            requireNonNull(taken.get(outlet)).acquire();
        };
    }

    private void await(OwnedProcess started) {
        try {
            int code = started.await();
            leaveTrace();
            owner.accept(core -> core.exited(new ProcessReply.Exit(code, null)));
            for (StreamPump pump : pumps) {
                pump.awaitEnd();
            }
            requireNonNull(port).awaitEnd();
        } catch (IOException | InterruptedException e) {
            started.kill();
        } finally {
            letGo();
            owner.accept(ProcessCore::drained);
        }
    }

    void resume(ProcessCore.Outlet outlet) {
        requireNonNull(taken.get(outlet)).release();
    }

    void write(byte[] bytes) {
        input.execute(() -> {
            boolean open = process.join()
                    .filter(running -> feed(running.input(), bytes))
                    .isPresent();
            owner.accept(core -> core.written(open));
        });
    }

    private static boolean feed(OutputStream stream, byte[] bytes) {
        try {
            stream.write(bytes);
            stream.flush();
            if (bytes.length == 0) {
                stream.close();
            }
            return bytes.length > 0;
        } catch (IOException closed) {
            return false;
        }
    }

    void answerPmi(String lines) {
        pmiAnswers.execute(() -> requireNonNull(port).send(lines));
    }

    void signal(String name) {
        control.execute(() -> started().ifPresent(running -> running.signal(name)));
    }

    void kill() {
        control.execute(this::killNow);
    }

    private void killNow() {
        started().ifPresent(OwnedProcess::close);
        pumps.forEach(StreamPump::abandon);
        letGo();
    }

    Optional<OwnedProcess> started() {
        return process.getNow(Optional.empty());
    }

    /** Gives up what a rank holds while it runs. */
    private void letGo() {
        Optional.ofNullable(cores).ifPresent(CoreClaim::close);
        PmiPort listening = port;
        if (listening != null) {
            listening.close();
        }
    }

    /** Kills whatever is left, removes the folder, and takes no more orders. */
    synchronized void discard() {
        control.execute(() -> {
            killNow();
            process.complete(Optional.empty());
            leaveHost.run();
            input.shutdown();
            pmiAnswers.shutdown();
            ScratchFolders.delete(folder);
            var _ = Trace.fileBeside(folder).toFile().delete();
            gone.complete(null);
        });
        control.shutdown();
    }

    void awaitEnd() {
        gone.join();
    }
}
