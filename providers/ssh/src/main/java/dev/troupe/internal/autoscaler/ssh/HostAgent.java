package dev.troupe.internal.autoscaler.ssh;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.troupe.internal.connect.Addresses;
import dev.troupe.internal.credentials.Credentials;
import dev.troupe.internal.credentials.CredentialsFile;
import dev.troupe.internal.home.Home;
import dev.troupe.internal.process.Locales;
import dev.troupe.internal.spawn.TroupeCommand;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.Socket;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;

/** The small JVM that {@code host.bash} runs on a host for one call. It is always of the caller's own release. */
public final class HostAgent {
    private static final String SEEDS = "--seed-nodes=";
    private static final int CONNECT_TIMEOUT_MS = 10_000;

    private HostAgent() {}

    /** Takes the hash of its jars, the mark of the cluster on this host, a verb, and that verb's arguments. */
    public static void main(String[] args) throws InterruptedException {
        Locales.restore();
        HostNodes nodes = new HostNodes(Home.directory().resolve("ssh"), args[0], args[1]);
        String answer;
        try {
            answer = "ok " + carryOut(nodes, args[2], List.of(args).subList(3, args.length));
        } catch (HostRefusedException e) {
            answer = "refused " + e.getMessage();
        } catch (IOException | RuntimeException e) {
            answer = "failed " + e;
        }
        System.out.writeBytes(("\n" + Ssh.ANSWER + answer.replaceAll("\\s*\\R\\s*", " ") + "\n").getBytes(UTF_8));
        System.out.flush();
    }

    private static String carryOut(HostNodes nodes, String verb, List<String> args)
            throws IOException, InterruptedException {
        switch (verb) {
            case "list" -> {
                return String.join(" ", nodes.running());
            }
            case "start" -> start(nodes, args.getFirst(), Integer.parseInt(args.get(1)), args.subList(2, args.size()));
            case "await" -> nodes.awaitReady(args.getFirst());
            case "stop" -> nodes.stop(args.getFirst());
            default -> throw new IllegalArgumentException("there is no verb " + verb);
        }
        return "";
    }

    private static void start(HostNodes nodes, String id, int port, List<String> arguments)
            throws IOException, InterruptedException {
        Credentials credentials = CredentialsFile.read(System.in, "what the head has sent");
        if (nodes.knows(id)) {
            return;
        }
        String seeds = arguments.stream()
                .filter(argument -> argument.startsWith(SEEDS))
                .findFirst()
                .orElseThrow(() -> new HostRefusedException("the launch has no " + SEEDS))
                .substring(SEEDS.length());
        InetAddress own =
                addressTowards(seeds, SshEndpoints.parse(System.getenv().getOrDefault("SSH_CONNECTION", "")));
        List<String> command = new ArrayList<>(TroupeCommand.line(TroupeCommand.OPTIMIZE_LATE));
        command.add("node");
        command.addAll(arguments);
        nodes.start(id, command, own, port, credentials);
    }

    /** Returns the address from which this host reaches a head, which is the likeliest for the head to reach in turn. */
    static InetAddress addressTowards(String seeds, Optional<SshEndpoints> route) throws HostRefusedException {
        List<String> failures = new ArrayList<>();
        for (Addresses.HostPort seed : Addresses.parse(seeds)) {
            try (Socket socket = new Socket()) {
                InetAddress head = InetAddress.getByName(seed.host());
                if (head.isLoopbackAddress()
                        && route.filter(SshEndpoints::leavesTheMachine).isPresent()) {
                    failures.add(seed + ", which is loopback");
                } else {
                    socket.connect(new InetSocketAddress(head, seed.port()), CONNECT_TIMEOUT_MS);
                    return socket.getLocalAddress();
                }
            } catch (IOException e) {
                failures.add(seed + " (" + e.getMessage() + ")");
            }
        }
        throw new HostRefusedException("it cannot reach the head at " + String.join(" or ", failures)
                + "; give the head a --host that it can reach, and open the head's four ports");
    }
}
