package dev.troupe.internal.cli;

import dev.troupe.TroupeException;
import dev.troupe.internal.autoscaler.config.ClusterConfig;
import dev.troupe.internal.autoscaler.config.ClusterFile;
import dev.troupe.internal.autoscaler.provider.BatchProvider.Standing;
import dev.troupe.internal.autoscaler.provider.CloudProvider;
import dev.troupe.internal.autoscaler.provider.Providers;
import dev.troupe.internal.connect.Addresses;
import dev.troupe.internal.connect.Addresses.HostPort;
import dev.troupe.internal.connect.QueryClient;
import dev.troupe.internal.credentials.Sha256;
import dev.troupe.internal.home.AtomicFile;
import dev.troupe.internal.home.BackgroundNode;
import dev.troupe.internal.home.Home;
import dev.troupe.internal.home.RentedHead;
import dev.troupe.internal.spawn.Folders;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.Socket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.List;
import java.util.Optional;

/**
 * The cluster of {@code troupe up}, when its head is on a cloud's machine. The caller holds the lock of a {@link
 * RecordedCluster}. An {@code up} or a {@code down} that is killed can be run again.
 */
final class RentedCluster {
    private static final Duration LOOK_EVERY = Duration.ofMillis(500);
    private static final Duration LONGEST_CHANGE = Duration.ofMinutes(5);
    private static final Duration LONGEST_RESTART = Duration.ofMinutes(2);
    private static final int CONNECT_WITHIN_MS = 3_000;

    private final Path up = BackgroundNode.upFolder();
    private final Path folder = up.resolve("rented");
    private final Path file = folder.resolve("cluster.yaml");

    Optional<RentedHead> head() throws IOException {
        return RentedHead.read(up);
    }

    /** Returns the head's address once it is ready. If a new one never is, all that was rented is given back. */
    String start(Path usersFile, ClusterConfig config, int port, List<String> arguments)
            throws IOException, InterruptedException {
        Optional<RentedHead> earlier = head();
        if (earlier.filter(RentedHead::isReady).isPresent()) {
            change(usersFile, config);
        } else if (earlier.isPresent() && Files.mismatch(file, usersFile) >= 0) {
            throw new CommandException(
                    "a cluster is starting already, from another cluster.yaml; run 'troupe down' first");
        }
        if (earlier.isEmpty()) {
            Folders.delete(folder);
            AtomicFile.replaceSynced(Home.create(folder).resolve(file.getFileName()), Files.readAllBytes(usersFile));
        }
        try (CloudProvider cloud = open(config)) {
            if (earlier.isEmpty()) {
                cloud.claim();
                new RentedHead("").write(up);
            }
            Optional<HostPort> known = earlier.filter(RentedHead::isReady)
                    .map(head -> Addresses.parse(head.address()).getFirst());
            try {
                return startHead(cloud, config, known.map(HostPort::port).orElse(port), arguments);
            } catch (IOException | IllegalArgumentException e) {
                // A cluster that an earlier command has started may have work, and only be out of reach.
                System.err.println("troupe: " + e.getMessage());
                throw new CommandException(
                        "the head is not up; "
                                + (earlier.isPresent() ? "'troupe down' removes the cluster" : giveBack(cloud)),
                        e);
            }
        }
    }

    /** Applies a file to the running head, and prints the difference. If the head refuses it, the old one is put back. */
    private void change(Path usersFile, ClusterConfig config) throws InterruptedException {
        try (CloudProvider cloud = open(ClusterFile.read(file))) {
            byte[] old = acceptedFile(cloud);
            byte[] next = Files.readAllBytes(usersFile);
            AtomicFile.replaceSynced(file, old);
            if (Arrays.equals(old, next)) {
                System.out.println("no setting has changed");
                return;
            }
            LiveChange.refuseEarly(file, usersFile, next);
            try {
                List<String> difference = offer(config, next);
                AtomicFile.replaceSynced(file, next);
                (difference.isEmpty() ? List.of("no setting has changed") : difference).forEach(System.out::println);
            } catch (IOException | IllegalArgumentException e) {
                if (!Arrays.equals(old, cloud.headFile())) {
                    ClusterConfig before = Providers.complete(ClusterFile.read(file));
                    try (CloudProvider earlier = open(before)) {
                        earlier.changeHeadFile(before, old);
                    }
                }
                throw e;
            }
        } catch (IOException | IllegalArgumentException e) {
            throw new CommandException(usersFile + " is not applied: " + e.getMessage(), e);
        }
    }

    /** Returns the head's file. One that an interrupted command has left with it, and that it has refused, is taken back. */
    private byte[] acceptedFile(CloudProvider cloud) throws IOException, InterruptedException {
        byte[] given = cloud.headFile();
        if (verdictOn(given, cloud).filter(verdict -> !verdict.applied()).isEmpty()) {
            return given;
        }
        ClusterConfig before = Providers.complete(ClusterFile.read(file));
        try (CloudProvider earlier = open(before)) {
            earlier.changeHeadFile(before, Files.readAllBytes(file));
        }
        return Files.readAllBytes(file);
    }

    private static Optional<ConfigWatcher.Verdict> verdictOn(byte[] content, CloudProvider cloud)
            throws IOException, InterruptedException {
        String digest = HexFormat.of().formatHex(Sha256.start().digest(content));
        return cloud.headVerdict()
                .flatMap(text -> ConfigWatcher.Verdict.parse(text.lines().toList()))
                .filter(each -> each.digest().equals(digest));
    }

    private List<String> offer(ClusterConfig config, byte[] next) throws IOException, InterruptedException {

        try (CloudProvider cloud = open(config)) {
            cloud.changeHeadFile(config, next);
            for (long began = System.nanoTime();
                    System.nanoTime() - began < LONGEST_CHANGE.toNanos();
                    Thread.sleep(LOOK_EVERY)) {
                Optional<ConfigWatcher.Verdict> verdict = verdictOn(next, cloud);
                if (verdict.isPresent() && verdict.get().applied()) {
                    return verdict.get().text();
                } else if (verdict.isPresent()) {
                    throw new IOException(String.join("\n", verdict.get().text()));
                }
            }
        }
        throw new IOException("the head has not taken it in " + LONGEST_CHANGE.toMinutes() + " minutes");
    }

    private String startHead(CloudProvider cloud, ClusterConfig config, int port, List<String> arguments)
            throws IOException, InterruptedException {
        List<String> all = new ArrayList<>(arguments);
        all.add("--port=" + port);
        if (head().filter(RentedHead::isReady).isEmpty()) {
            System.err.println("troupe: starting the head on " + config.providerType() + ", which takes some minutes");
        } else if (!arguments.isEmpty()) {
            System.err.println("troupe: warning: the head keeps the options that it was started with");
        }
        String launch = cloud.launchHead(config, Files.readAllBytes(file), all);
        HostPort address = new HostPort(cloud.reachHead(port), port);
        long began = System.nanoTime();
        // A head that has been up has no setup to wait for.
        Duration patience = head().filter(RentedHead::isReady).isPresent() ? LONGEST_RESTART : config.launchTimeout();
        for (Optional<String> silence = whySilent(address); silence.isPresent(); silence = whySilent(address)) {
            if (cloud.standing(launch) instanceof Standing.Ended(var reason)) {
                throw new IOException(reason);
            }
            if (System.nanoTime() - began > patience.toNanos()) {
                throw new IOException("it did not answer at " + address + " within " + patience.toSeconds()
                        + " s (a first start has launch_timeout_minutes): " + silence.get());
            }
            Thread.sleep(LOOK_EVERY);
        }
        new RentedHead(address.toString()).write(up);
        return address.toString();
    }

    private String giveBack(CloudProvider cloud) throws InterruptedException {
        try {
            remove(cloud);
            return "all that was made for the cluster has been removed";
        } catch (IOException e) {
            return "run 'troupe down', as what was made for the cluster cannot be removed now: " + e.getMessage();
        }
    }

    private static Optional<String> whySilent(HostPort address) {
        try (Socket socket = new Socket()) {
            socket.connect(new InetSocketAddress(address.host(), address.port()), CONNECT_WITHIN_MS);
            return QueryClient.status(address.toString()).nodes().isEmpty()
                    ? Optional.of("it lists no node")
                    : Optional.empty();
        } catch (IOException | TroupeException e) {
            return Optional.of(String.valueOf(e.getMessage()));
        }
    }

    /** The head's disk goes with it, so what its jobs have left is brought here first. */
    private void rescue(HostPort address, Duration deadline, boolean force) throws IOException, InterruptedException {
        if (whySilent(address).isPresent()) {
            try (CloudProvider cloud = open(ClusterFile.read(file))) {
                var _ = cloud.reachHead(address.port());
            }
        }
        Optional<String> silence = whySilent(address);
        if (silence.isPresent()) {
            throw new IOException("the head does not answer: " + silence.get());
        }
        Optional<String> loss = JobRescue.uncopyable(
                QueryClient.kinds(Home.directory(), address.toString()).kinds(),
                QueryClient.status(address.toString()).nodes().stream()
                        .flatMap(node -> node.obligations().stream())
                        .toList(),
                ClusterFile.read(file).storage() != null);
        if (loss.isPresent() && !force) {
            throw new IOException(loss.get());
        }
        DownCommand.saveWork(address.toString(), deadline, force);
        JobRescue.copyAll(address.toString(), Home.directory().resolve("rescued"));
    }

    void stop(RentedHead head, Duration deadline, boolean force) throws IOException, InterruptedException {
        try {
            if (head.isReady()) {
                rescue(Addresses.parse(head.address()).getFirst(), deadline, force);
            }
        } catch (IOException | TroupeException | CommandException e) {
            if (!force) {
                throw new CommandException(
                        "no machine is stopped, and they still cost money, as results or state would be lost;"
                                + " --force deletes those: " + e.getMessage(),
                        e);
            }
            System.err.println("troupe: warning: the jobs' results are lost: " + e.getMessage());
        }
        try (CloudProvider cloud = open(ClusterFile.read(file))) {
            remove(cloud);
        } catch (IOException | IllegalArgumentException e) {
            if (!force) {
                throw e;
            }
            RentedHead.erase(up);
            System.err.println(
                    "troupe: warning: the head and its nodes may still be running, and cost money: " + e.getMessage());
            return;
        }
        System.out.println(
                "stopped " + (head.isReady() ? head.address() : "the head") + " and all that was made for it");
    }

    private void remove(CloudProvider cloud) throws IOException, InterruptedException {
        removeAll(cloud);
        RentedHead.erase(up);
        Folders.delete(folder);
    }

    static void removeAll(CloudProvider cloud) throws IOException, InterruptedException {
        cloud.removeAll().forEach(left -> System.err.println("troupe: warning: " + left));
    }

    private CloudProvider open(ClusterConfig config) throws IOException {
        return (CloudProvider) Providers.open(config, Providers.stateIn(folder));
    }
}
