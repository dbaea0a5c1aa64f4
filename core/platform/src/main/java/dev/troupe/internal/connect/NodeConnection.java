package dev.troupe.internal.connect;

import static java.util.Objects.requireNonNull;

import dev.troupe.CancelledException;
import dev.troupe.ClusterUnavailableException;
import dev.troupe.internal.link.Dialer;
import dev.troupe.internal.link.Link;
import dev.troupe.internal.link.LocalSockets;
import dev.troupe.internal.link.SocketLink;
import java.io.IOException;
import java.net.UnknownHostException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.ServiceLoader;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.stream.Collectors;

public record NodeConnection(Link link, boolean sameMachine) {
    /** How long users wait to learn that there is no cluster, which leaves time to start a JVM and compile within ten seconds. */
    private static final Duration FIRST_CONTACT = Duration.ofSeconds(5);

    private static final Duration LONGEST_TRY = Duration.ofSeconds(5);
    private static final Duration PAUSE = Duration.ofMillis(200);

    public interface Use<T> {
        /** Takes over the connection's link, and closes it if it throws. */
        T of(Addresses.HostPort address, NodeConnection connection, Duration timeout)
                throws IOException, InterruptedException;
    }

    public static NodeConnection open(ClientIdentity caller, Addresses.HostPort address, Duration timeout)
            throws IOException {
        Path pointer = LocalSockets.pointer(caller.home(), address.host(), address.port());
        if (!"grpc".equals(System.getProperty("troupe.transport")) && Files.exists(pointer)) {
            try {
                return new NodeConnection(
                        SocketLink.connect(
                                Files.readSymbolicLink(pointer),
                                caller.credentials().token(),
                                caller.credentials().refusedBy("the node at " + address)),
                        true);
            } catch (IOException e) {
                // A node that was killed has left it behind; another may have the port now.
            }
        }
        Dialer dialer = ServiceLoader.load(Dialer.class, Dialer.class.getClassLoader())
                .findFirst()
                .orElseThrow(() -> new ClusterUnavailableException(
                        "reaching " + address + " needs dev.troupe:troupe-runtime on the class path"));
        return new NodeConnection(dialer.dial(address.host(), address.port(), caller.credentials(), timeout), false);
    }

    /** Tries the addresses in turn, again and again, as a node that is starting refuses at first. */
    public static <T> T first(ClientIdentity caller, List<Addresses.HostPort> addresses, Use<T> use) {
        long end = System.nanoTime() + FIRST_CONTACT.toNanos();
        Map<Addresses.HostPort, String> reasons = new LinkedHashMap<>();
        try {
            for (int turn = 0; System.nanoTime() < end; turn++) {
                Addresses.HostPort address = addresses.get(turn % addresses.size());
                Duration left = Duration.ofNanos(Math.max(end - System.nanoTime(), PAUSE.toNanos()));
                Duration timeout =
                        addresses.size() == 1 ? left : Collections.min(List.of(left, LONGEST_TRY.dividedBy(2)));
                try {
                    return use.of(address, open(caller, address, timeout), timeout);
                } catch (IOException e) {
                    reasons.putIfAbsent(
                            address,
                            e instanceof UnknownHostException ? "unknown host" : String.valueOf(e.getMessage()));
                }
                if ((turn + 1) % addresses.size() == 0) {
                    Thread.sleep(PAUSE);
                }
            }
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            throw new CancelledException("the thread was interrupted while it connected", e);
        }
        String tried = reasons.entrySet().stream()
                .map(each -> each.getKey() + " (" + each.getValue() + ")")
                .collect(Collectors.joining(", "));
        throw new ClusterUnavailableException(
                "no Troupe cluster answers at " + tried + "; start one with: troupe node --head");
    }

    /** Waits for what a link's listener completes. A peer of another protocol version or cluster is not worth another try. */
    public static <T> T await(CompletableFuture<T> answer, Duration timeout) throws IOException, InterruptedException {
        try {
            return answer.get(timeout.toNanos(), TimeUnit.NANOSECONDS);
        } catch (TimeoutException e) {
            throw new IOException("no answer", e);
        } catch (ExecutionException e) {
            String reason = String.valueOf(requireNonNull(e.getCause()).getMessage());
            if (e.getCause() instanceof ClusterUnavailableException) {
                throw new ClusterUnavailableException(reason);
            }
            throw new IOException(reason, e);
        }
    }
}
