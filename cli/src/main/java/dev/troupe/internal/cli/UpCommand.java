package dev.troupe.internal.cli;

import static java.util.Objects.requireNonNull;

import dev.troupe.Resources;
import dev.troupe.internal.driver.Addresses;
import dev.troupe.internal.home.Background;
import dev.troupe.internal.spawn.Ports;
import java.io.IOException;
import java.net.InetAddress;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.ParameterException;
import picocli.CommandLine.Parameters;
import picocli.CommandLine.Spec;

/** Starts a head in the background, and records it as the cluster to use. */
@Command(
        name = "up",
        description = {
            "Starts a cluster in the background, and prints 'ready HOST:PORT'.",
            "Commands and Cluster.open() use it from then on, until 'troupe down'."
        },
        footer = {"", "Examples:", "  troupe up", "  troupe up cluster.yaml"},
        sortOptions = false)
final class UpCommand implements Callable<Integer> {
    @Parameters(
            arity = "0..1",
            paramLabel = "cluster.yaml",
            description =
                    "The node types to grow and shrink by. Without it, the cluster is one head with this machine's CPUs.")
    private @Nullable Path file;

    @Option(
            names = "--host",
            paramLabel = "HOST",
            description =
                    "The address that the head listens on. Default: loopback, or this machine's address if nodes run on others.")
    private @Nullable String host;

    @Option(
            names = "--advertise-host",
            paramLabel = "HOST",
            description = "The address at which nodes reach the head. Default: --host.")
    private @Nullable String advertiseHost;

    @Option(
            names = "--port",
            paramLabel = "PORT",
            description = "The first of the head's four ports; 0 for any. Default: " + Addresses.DEFAULT_PORT
                    + ", if it is free.")
    private @Nullable Integer port;

    @Option(names = "--cpus", paramLabel = "N", description = "The CPUs that the head offers.")
    private @Nullable Double cpus;

    @Spec
    private @Nullable CommandSpec spec;

    @Override
    public Integer call() throws InterruptedException {
        List<String> options = new ArrayList<>();
        if (cpus != null) {
            try {
                options.add("--cpus=" + Resources.cpus(cpus).get("CPU"));
            } catch (IllegalArgumentException e) {
                throw new ParameterException(
                        requireNonNull(spec).commandLine(), "Invalid value for option '--cpus': " + e.getMessage());
            }
        }
        boolean spreads =
                file != null && !NodeCommand.readConfig(file).providerType().equals("local");
        HeadAddress address = HeadAddress.choose(
                host, advertiseHost, () -> spreads || host != null ? HeadAddress.ofThisMachine() : Background.HOST);
        try (RecordedCluster cluster = RecordedCluster.lock()) {
            Optional<Background> earlier = cluster.head();
            if (earlier.filter(head -> head.process().isAlive()).isPresent()) {
                throw new CommandException(
                        "a cluster is up already, at " + earlier.get().address() + "; run 'troupe down' first");
            }
            if (earlier.isPresent()) {
                System.err.println("troupe: the last cluster's head is gone; stopping what is left of that cluster");
                var _ = cluster.stop(earlier.get());
            }
            Background head = cluster.start(file, address, choosePort(address.listening()), options);
            System.out.println("ready " + head.address());
            Addresses.named()
                    .ifPresent(
                            other -> System.err.println("troupe: warning: TROUPE_CLUSTER is set, so commands will use "
                                    + other + " and not this cluster"));
            return 0;
        } catch (IOException e) {
            throw new CommandException("cannot start the cluster: " + e, e);
        }
    }

    private int choosePort(InetAddress listening) throws IOException {
        if (port == null && Ports.areFree(listening, Addresses.DEFAULT_PORT)) {
            return Addresses.DEFAULT_PORT;
        }
        return port == null || port == 0 ? Ports.findFree(listening, Set.of()) : port;
    }
}
