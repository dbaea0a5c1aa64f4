package dev.troupe.testkit;

import dev.troupe.internal.credentials.Credentials;
import dev.troupe.internal.credentials.CredentialsFile;
import dev.troupe.internal.home.ProcessRecord;
import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Owns one cluster's folder and processes. */
final class Site implements AutoCloseable {
    final Path folder;
    final Path home;
    final List<TestNode> nodes = new CopyOnWriteArrayList<>();

    private final NodeReaper reaper;
    private final Set<ProcessHandle> paused = ConcurrentHashMap.newKeySet();

    /** What killed nodes had started. It is no longer among our descendants, but must end all the same. */
    private final Set<ProcessHandle> orphans = ConcurrentHashMap.newKeySet();

    Site() throws IOException {
        Credentials credentials = CredentialsFile.own();
        // Not java.io.tmpdir, which can be too long a path for the nodes' sockets.
        folder = Files.createTempDirectory(
                Path.of("/tmp"), "troupe-test-" + ProcessHandle.current().pid() + "-");
        try {
            reaper = new NodeReaper(folder);
        } catch (IOException e) {
            Files.delete(folder);
            throw e;
        }
        home = folder.resolve("home");
        // The test's own, so that it can also connect by address.
        CredentialsFile.write(home.resolve(CredentialsFile.NAME), credentials);
    }

    List<TestNode> start(List<NodeConfig> configs) {
        Set<String> names = nodes.stream().map(TestNode::name).collect(Collectors.toCollection(HashSet::new));
        for (NodeConfig config : configs) {
            if (!names.add(config.name())) {
                throw new IllegalArgumentException("two nodes are named " + config.name());
            }
        }
        if (!configs.isEmpty() && configs.stream().anyMatch(NodeConfig::isHead) != nodes.isEmpty()) {
            throw new IllegalArgumentException("a cluster's heads must all be among its first nodes, and it needs one");
        }
        List<TestNode> added =
                configs.stream().map(config -> new TestNode(config, this)).toList();
        nodes.addAll(added);
        launchAll(added);
        return added;
    }

    void launchAll(List<TestNode> stopped) {
        stopped.forEach(TestNode::launch);
        stopped.forEach(TestNode::awaitReady);
    }

    Process launch(ProcessBuilder command) throws IOException {
        Process process = command.start();
        reaper.guard(process.toHandle());
        var _ = process.onExit().thenRun(() -> reaper.forget(process.toHandle()));
        return process;
    }

    List<String> headAddresses() {
        return nodes.stream()
                .filter(node -> node.config.isHead())
                .map(TestNode::address)
                .toList();
    }

    List<TestNode> living() {
        return nodes.stream().filter(TestNode::isAlive).toList();
    }

    /** Returns the addresses of the nodes that could answer, or else of the heads. */
    String addresses() {
        List<String> awake = living().stream()
                .filter(node -> !isPaused(node.process().toHandle()))
                .map(TestNode::address)
                .toList();
        return String.join(",", awake.isEmpty() ? headAddresses() : awake);
    }

    boolean hasMajority() {
        return 2 * living().stream().filter(node -> node.config.isHead()).count()
                > headAddresses().size();
    }

    void kill(List<TestNode> victims) {
        List<Process> processes = victims.stream()
                .filter(TestNode::isAlive)
                .map(TestNode::process)
                .toList();
        orphans.removeIf(orphan -> !isRunning(orphan));
        processes.forEach(process -> process.descendants().forEach(orphans::add));
        processes.forEach(Process::destroyForcibly);
        TestCluster.await(victims + " end", () -> processes.stream().noneMatch(Process::isAlive));
    }

    void pause(ProcessHandle process) {
        if (process.isAlive() && paused.add(process)) {
            reaper.guard(process);
            reaper.signal("STOP", process);
        }
    }

    void resume(ProcessHandle process) {
        if (paused.remove(process)) {
            reaper.signal("CONT", process);
            if (!process.isAlive() || living().stream().noneMatch(node -> node.pid() == process.pid())) {
                reaper.forget(process);
            }
        }
    }

    boolean isPaused(ProcessHandle process) {
        return paused.contains(process);
    }

    void resumeAll() {
        List.copyOf(paused).forEach(this::resume);
    }

    /** Returns the processes that are rightly there while the cluster runs. */
    Set<ProcessHandle> processes() {
        return living().stream()
                .map(node -> node.process().toHandle())
                .flatMap(node -> Stream.concat(Stream.of(node), node.descendants()))
                .collect(Collectors.toSet());
    }

    /** Lists a node's scratch folders, which may go at any moment. If ours is in memory, it spills elsewhere. */
    List<Path> scratchFiles(long pid) {
        return Stream.of(folder.toFile(), new File("/var/tmp"))
                .flatMap(Site::children)
                .filter(scratch -> scratch.getName().startsWith("troupe-node-" + pid + "-"))
                .flatMap(Site::children)
                .map(File::toPath)
                .sorted()
                .toList();
    }

    private static Stream<File> children(File parent) {
        File[] files = parent.listFiles();
        return files == null ? Stream.of() : Stream.of(files);
    }

    /** Unlike {@link ProcessHandle#isAlive}, does not count a process that has ended and waits to be reaped. */
    static boolean isRunning(ProcessHandle process) {
        return process.isAlive() && ProcessRecord.of(process).isPresent();
    }

    @Override
    public void close() throws IOException {
        try (reaper) {
            kill(nodes);
            resumeAll();
            Poll.until(Footprint.PATIENCE, () -> orphans.stream().noneMatch(Site::isRunning));
            List<ProcessHandle> left = orphans.stream().filter(Site::isRunning).toList();
            left.forEach(ProcessHandle::destroyForcibly);
            if (!left.isEmpty()) {
                throw new AssertionError("These processes outlived their nodes: " + left);
            }
        }
    }
}
