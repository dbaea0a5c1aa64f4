package dev.troupe.internal.node;

import dev.troupe.internal.process.ScratchFolders;
import dev.troupe.internal.process.TemporaryFolder;
import dev.troupe.internal.wire.PmixLines;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.Proxy;
import java.net.Socket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.UUID;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Serves PMIx to the ranks of one launch on this node. They connect to their PMI ports, and only the first that does takes a
 * process that hosts libpmix. So a program that needs none pays nothing, and one that a script starts is served too.
 */
final class PmixHost {
    private static final Path SHARED_MEMORY = Path.of("/dev/shm");
    private static final String LIBRARY_VARIABLE = "TROUPE_PMIX_LIBRARY";
    private static final Pattern MAPPED_LIBRARY = Pattern.compile(" (/.*/libpmix\\.so[.\\d]*)$");

    private final int pmiId;
    private final IdlePmixProcesses idle;

    /** For the ranks' shared memory and session files, which a killed rank would leave behind. */
    private final Path folder;

    private final BlockingQueue<Integer> ports = new LinkedBlockingQueue<>();
    private final CompletableFuture<String> trouble = new CompletableFuture<>();
    private final Object opening = new Object();
    private @Nullable PmixProcess process;
    private boolean closed;
    private long tickets;

    PmixHost(int pmiId, IdlePmixProcesses idle) {
        this.idle = idle;
        this.pmiId = pmiId;
        folder = (Files.isWritable(SHARED_MEMORY) ? SHARED_MEMORY : TemporaryFolder.path())
                .resolve("troupe-pmix-" + ProcessHandle.current().pid() + "-"
                        + UUID.randomUUID().toString().substring(24));
    }

    /** Adds what {@code PMIx_server_setup_fork} would, for a server that has yet to start. */
    void addVariables(Map<String, String> env, String address) {
        for (String version : List.of("2", "21", "3", "4", "41")) {
            env.put("PMIX_SERVER_URI" + version, PmixLines.SERVER + ".0;tcp4://" + address);
        }
        env.put("PMIX_SECURITY_MODE", "native");
        env.put("PMIX_GDS_MODULE", "hash");
        env.put("PMIX_SERVER_TMPDIR", folder.toString());
        env.put("PMIX_SYSTEM_TMPDIR", folder.toString());
        // A rank that gives up on a slow start would run as a job of its own.
        env.putIfAbsent("PMIX_MCA_ptl_base_handshake_wait_time", "600");
        if (!env.containsKey("OMPI_MCA_btl_sm_backing_directory")) {
            env.putIfAbsent("OMPI_MCA_btl_vader_backing_directory", folder.toString());
        }
    }

    /** A rank that has connected: its number, its PMI port, its environment and its first process. */
    record Client(int rank, int port, Map<String, String> env, long pid) {}

    /**
     * Carries a connection's bytes to the library and back, until it ends.
     *
     * @return why the rank cannot be served, if that is so; its connection is then left open, or it might go on alone
     */
    Optional<String> relay(Client client, Socket socket, byte[] greeting) throws InterruptedException {
        long ticket;
        int port;
        synchronized (opening) {
            ticket = ++tickets;
            start(client);
            tell("open " + ticket + " " + client.rank + " " + client.port);
            port = trouble.isDone() ? 0 : ports.take();
        }
        if (port == 0) {
            return Optional.ofNullable(trouble.getNow(null));
        }
        CountDownLatch over = new CountDownLatch(1);
        AtomicBoolean rankLeft = new AtomicBoolean();
        try (Socket library = new Socket(Proxy.NO_PROXY)) {
            library.connect(new InetSocketAddress(socket.getLocalAddress(), port));
            library.setTcpNoDelay(true);
            library.getOutputStream().write(greeting);
            carry(library, socket, over::countDown);
            carry(socket, library, () -> {
                rankLeft.set(true);
                over.countDown();
            });
            over.await();
        } catch (IOException e) {
            // The host's end is looked into below.
        } finally {
            tell("close " + ticket);
        }
        try {
            return rankLeft.get() ? Optional.empty() : Optional.of(trouble.get(1, TimeUnit.SECONDS));
        } catch (ExecutionException | TimeoutException hostLivesOn) {
            return Optional.empty();
        }
    }

    /** Says so if it is the source that has ended. */
    private static void carry(Socket from, Socket to, Runnable ended) {
        Thread.ofPlatform().name("troupe-pmix").daemon().start(() -> {
            byte[] buffer = new byte[16 << 10];
            try {
                for (int count; (count = from.getInputStream().read(buffer)) >= 0; ) {
                    if (!write(to, buffer, count)) {
                        return;
                    }
                }
            } catch (IOException reset) {
                // As at its end.
            }
            ended.run();
        });
    }

    private static boolean write(Socket to, byte[] buffer, int count) {
        try {
            to.getOutputStream().write(buffer, 0, count);
            return true;
        } catch (IOException closed) {
            return false;
        }
    }

    private synchronized void start(Client client) {
        if (process != null || closed) {
            return;
        }
        ProcessBuilder builder = WorkerCommand.ofPmixHost(librariesFor(client));
        // A server keeps the host's name that it has started with, so that too must match.
        Stream.of("LD_LIBRARY_PATH", "PMIX_INSTALL_PREFIX", "PMIX_HOSTNAME")
                .filter(client.env::containsKey)
                .forEach(name -> builder.environment().put(name, client.env.get(name)));
        try {
            process = idle.takeOrStart(builder);
            var _ = process.begin(folder.toString(), pmiId, ports::add).thenAccept(this::fail);
        } catch (IOException e) {
            fail(String.valueOf(e.getMessage()));
        }
    }

    /** The library that the rank itself has loaded is sure to fit it. */
    private static List<String> librariesFor(Client client) {
        String named = client.env.getOrDefault(LIBRARY_VARIABLE, "");
        Stream<String> loaded = ProcessHandle.of(client.pid).stream()
                .flatMap(first -> Stream.concat(Stream.of(first), first.descendants()))
                .flatMap(PmixHost::librariesOf);
        return named.isEmpty()
                ? Stream.concat(loaded.limit(1), Stream.of("libpmix.so.2")).toList()
                : List.of(named);
    }

    private static Stream<String> librariesOf(ProcessHandle process) {
        try {
            return Files.readAllLines(Path.of("/proc/" + process.pid() + "/maps")).stream()
                    .flatMap(line -> MAPPED_LIBRARY.matcher(line).results())
                    .map(found -> found.group(1));
        } catch (IOException goneOrNotLinux) {
            return Stream.empty();
        }
    }

    private void fail(String why) {
        trouble.complete("needs PMIx, but on that node " + why);
        ports.add(0);
    }

    private synchronized void tell(String line) {
        if (process != null) {
            process.tell(line);
        }
    }

    /** Returns when the folder has gone, and the process has too or is idle. */
    void close() {
        PmixProcess used;
        synchronized (this) {
            closed = true;
            used = process;
            process = null;
        }
        fail("the launch has ended");
        if (used != null && used.end()) {
            idle.keep(used);
        } else if (used != null) {
            ScratchFolders.delete(folder);
        }
    }
}
