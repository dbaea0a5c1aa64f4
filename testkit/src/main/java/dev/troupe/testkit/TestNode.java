package dev.troupe.testkit;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import dev.troupe.internal.credentials.CredentialsFile;
import dev.troupe.internal.home.AtomicFile;
import dev.troupe.internal.process.Locales;
import dev.troupe.internal.testkit.NodeMain;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;
import org.jspecify.annotations.Nullable;

/** A node of a {@link TestCluster}: a JVM of its own. Its name, address and state directory outlast a restart. */
public final class TestNode {
    private static final Duration START = Duration.ofMinutes(2);

    final NodeConfig config;
    private final Site site;
    private final int port = TestPorts.next();
    private final Path folder;
    private final Set<String> cutFrom = new TreeSet<>();
    private volatile @Nullable Process process;
    private boolean cutOff;
    private int logBeforeStart;

    TestNode(NodeConfig config, Site site) {
        this.config = config;
        this.site = site;
        folder = site.folder.resolve("nodes").resolve(config.name());
    }

    public String name() {
        return config.name();
    }

    /** Returns the {@code host:port} at which drivers connect. */
    public String address() {
        return "127.0.0.1:" + port;
    }

    /** Returns the id of the node's latest process. */
    public long pid() {
        return process().pid();
    }

    public boolean isAlive() {
        Process current = process;
        return current != null && current.isAlive();
    }

    /** Sends SIGKILL, and returns once the process has ended. Its workers notice, and exit by themselves. */
    public void kill() {
        site.kill(List.of(this));
    }

    /** Freezes the node's JVM with SIGSTOP. Its workers go on. A node that stays silent for some seconds is declared down. */
    public void pause() {
        site.pause(process().toHandle());
    }

    /** Lets a paused node go on. If it was declared down meanwhile, it exits. */
    public void resume() {
        site.resume(process().toHandle());
    }

    /** Kills the node if it is alive, starts it again, and returns once it has joined the cluster. */
    public void restart() {
        kill();
        launch();
        awaitReady();
    }

    /** Waits until the node has ended, as it does when it learns that it was declared down, and returns its exit code. */
    public int awaitExit() {
        TestCluster.await(this + " exits", () -> !isAlive());
        return process().exitValue();
    }

    /** Returns the node's worker JVMs as they are now. */
    public List<TestWorker> workers() {
        return isAlive()
                ? process().children().map(child -> new TestWorker(child, site)).toList()
                : List.of();
    }

    /** Returns the files to which the node's latest process has spilled, for a test to count or to damage. */
    public List<Path> spillFiles() {
        return site.scratchFiles(pid()).stream()
                .filter(file -> file.getFileName().toString().startsWith("spill-"))
                .toList();
    }

    /** Returns all that the node has logged, before its restarts too. */
    public String log() {
        try {
            Path log = folder.resolve("log");
            return Files.exists(log) ? new String(Files.readAllBytes(log), StandardCharsets.UTF_8) : "";
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    @Override
    public String toString() {
        return "node " + name();
    }

    Process process() {
        return requireNonNull(process, "the node has not been started");
    }

    void launch() {
        try {
            Files.createDirectories(folder);
            List<String> options = new ArrayList<>(NodeJvm.archiveFlags(site.folder));
            options.add("-Djava.io.tmpdir=" + site.folder);
            options.add("-Dtroupe.cluster.partition-file=" + folder.resolve("cut"));
            options.addAll(config.extraJvmOptions());
            var log = ProcessBuilder.Redirect.appendTo(folder.resolve("log").toFile());
            ProcessBuilder command = NodeJvm.command(
                            folder,
                            options,
                            config.writeTo(folder, port, site.headAddresses()).toString())
                    .redirectOutput(log)
                    .redirectError(log);
            command.environment()
                    .put("TROUPE_HOME", (config.hasOwnHome() ? folder.resolve("home") : site.home).toString());
            command.environment().put(CredentialsFile.VARIABLE, site.home.toString());
            command.environment().putAll(config.environment());
            logBeforeStart = log().length();
            process = site.launch(Locales.forJvm(command));
        } catch (IOException e) {
            throw new UncheckedIOException("cannot start " + this, e);
        }
    }

    void awaitReady() {
        Poll.until(START, () -> !isAlive() || isReady());
        if (!isReady()) {
            throw new IllegalStateException(this + " did not start. Its log:\n" + log().substring(logBeforeStart));
        }
    }

    private boolean isReady() {
        return log().indexOf(NodeMain.READY, logBeforeStart) >= 0;
    }

    /** Returns whether the test has put this node on the far side of a partition. */
    boolean isCutOff() {
        return cutOff;
    }

    void cutFrom(Collection<TestNode> others, boolean farSide) {
        cutOff |= farSide;
        others.forEach(other -> cutFrom.add(other.address()));
        writeCuts();
    }

    void mend() {
        cutOff = false;
        if (!cutFrom.isEmpty()) {
            cutFrom.clear();
            writeCuts();
        }
    }

    /** A node that does not run now will read its cuts when it does. */
    boolean hasAppliedCuts() {
        try {
            return !isAlive()
                    || site.isPaused(process().toHandle())
                    || Files.readString(folder.resolve("cut.applied")).equals(String.join("\n", cutFrom));
        } catch (IOException notYet) {
            return false;
        }
    }

    private void writeCuts() {
        try {
            AtomicFile.replace(folder.resolve("cut"), String.join("\n", cutFrom).getBytes(UTF_8));
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
