package dev.troupe.internal.aws;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.DatagramSocket;
import java.net.Inet4Address;
import java.net.InetSocketAddress;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.time.Duration;

/** Finds the address from which a machine on EC2 sees this one come. */
final class CallerAddress {
    private static final Duration PATIENCE = Duration.ofSeconds(15);

    private CallerAddress() {}

    /** Returns this machine's address on its route to a private one. It sends nothing. */
    static String towards(String host, int port) throws IOException {
        try (DatagramSocket socket = new DatagramSocket()) {
            socket.connect(new InetSocketAddress(host, port));
            return socket.getLocalAddress().getHostAddress();
        } catch (IOException | UncheckedIOException e) {
            throw new IOException("this machine has no route to the head's private address, " + host, e);
        }
    }

    /** Asks AWS, as this machine may be behind NAT. */
    static String onTheInternet() throws IOException, InterruptedException {
        URI service = URI.create(System.getProperty("troupe.aws.check-ip-url", "https://checkip.amazonaws.com"));
        try (HttpClient client =
                HttpClient.newBuilder().connectTimeout(PATIENCE).build()) {
            String answer = client.send(
                            HttpRequest.newBuilder(service).timeout(PATIENCE).build(),
                            HttpResponse.BodyHandlers.ofString())
                    .body();
            return Inet4Address.ofLiteral(answer.strip()).getHostAddress();
        } catch (IOException | IllegalArgumentException e) {
            throw new IOException(
                    "cannot learn this machine's public address from " + service + "; give it in provider.allow_from",
                    e);
        }
    }
}
