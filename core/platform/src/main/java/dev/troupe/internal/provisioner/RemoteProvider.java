package dev.troupe.internal.provisioner;

import dev.troupe.internal.connect.Addresses;
import dev.troupe.internal.credentials.Credentials;
import dev.troupe.internal.credentials.Tls;
import dev.troupe.provider.Launch;
import dev.troupe.provider.NodeProvider;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.Proxy;
import java.net.Socket;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.FutureTask;

/** Passes each call on to {@code troupe provisioner}. It needs only the cluster's credentials. */
public final class RemoteProvider implements NodeProvider {
    private static final int CONNECT_TIMEOUT_MS = 10_000;

    private final Addresses.HostPort address;
    private final Credentials credentials;

    public RemoteProvider(Addresses.HostPort address, Credentials credentials) {
        this.address = address;
        this.credentials = credentials;
    }

    @Override
    public void launch(Launch launch) throws IOException, InterruptedException {
        List<String> words = new ArrayList<>(List.of(
                ProvisionerCalls.LAUNCH,
                launch.id(),
                launch.nodeType(),
                ProvisionerCalls.shapeOf(launch.resources(), launch.nodeConfig())));
        words.addAll(launch.arguments());
        var _ = call(words);
    }

    @Override
    public void stop(String id) throws IOException, InterruptedException {
        var _ = call(List.of(ProvisionerCalls.STOP, id));
    }

    @Override
    public Set<String> running() throws IOException, InterruptedException {
        return new TreeSet<>(call(List.of(ProvisionerCalls.RUNNING)));
    }

    private List<String> call(List<String> words) throws IOException, InterruptedException {
        // The caller's deadline is an interrupt, which ends a wait for a socket only on a virtual thread.
        FutureTask<List<String>> exchange = new FutureTask<>(() -> exchange(words));
        Thread.startVirtualThread(exchange);
        try {
            List<String> answer = exchange.get();
            if (!answer.getFirst().equals(ProvisionerCalls.DONE)) {
                throw new IOException(answer.getLast());
            }
            return answer.subList(1, answer.size());
        } catch (ExecutionException e) {
            throw new IOException(
                    Tls.metAStranger(e)
                            ? credentials.refusedBy("the provisioner at " + address)
                            : "the provisioner at " + address + " does not answer: " + e.getCause(),
                    e);
        } finally {
            exchange.cancel(true);
        }
    }

    private List<String> exchange(List<String> words) throws IOException {
        try (Socket plain = new Socket(Proxy.NO_PROXY)) {
            plain.connect(new InetSocketAddress(address.host(), address.port()), CONNECT_TIMEOUT_MS);
            Socket socket = credentials.tls().secure(plain, true);
            ProvisionerCalls.write(socket, words);
            return ProvisionerCalls.read(socket);
        }
    }
}
