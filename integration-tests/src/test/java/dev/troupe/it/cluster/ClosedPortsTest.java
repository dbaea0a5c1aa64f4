package dev.troupe.it.cluster;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.troupe.Cluster;
import dev.troupe.ClusterUnavailableException;
import dev.troupe.Ref;
import dev.troupe.internal.credentials.Credentials;
import dev.troupe.internal.credentials.CredentialsFile;
import dev.troupe.internal.link.LocalSockets;
import dev.troupe.internal.link.SocketLink;
import dev.troupe.internal.wire.Wire;
import dev.troupe.testkit.NodeConfig;
import dev.troupe.testkit.TestCluster;
import dev.troupe.testkit.TestNode;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.net.InetAddress;
import java.net.Socket;
import java.net.SocketTimeoutException;
import java.net.URI;
import java.net.UnixDomainSocketAddress;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.nio.ByteBuffer;
import java.nio.channels.Channels;
import java.nio.channels.SocketChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.security.KeyStore;
import java.security.cert.CertificateFactory;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import javax.net.ssl.SSLContext;
import javax.net.ssl.SSLSocket;
import javax.net.ssl.SSLSocketFactory;
import javax.net.ssl.TrustManagerFactory;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.function.Executable;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** A client with no credentials, or another cluster's, gets nothing from any port, and the node carries on. */
@Tag("slow")
class ClosedPortsTest {
    private static final int GRPC = 0;
    private static final int ARTERY = 2;
    private static final int OBJECTS = 3;
    private static final int TLS_ALERT = 21;
    private static final byte[] HTTP2 = "PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n\0\0\0\4\0\0\0\0\0".getBytes(UTF_8);
    private static final Credentials THEIRS = CredentialsFile.fresh();

    @RegisterExtension
    static final TestCluster nodes = TestCluster.of(
            NodeConfig.head("head").cpus(1), NodeConfig.node("other").cpus(1));

    @TempDir
    Path folder;

    @AfterEach
    void theNodesCarryOnQuietly() {
        try (Cluster cluster = nodes.connectRemotely(builder -> builder)) {
            Ref<byte[]> large = cluster.task().onNode("head").submit(() -> new byte[1 << 20]);
            assertEquals(
                    1 << 20,
                    cluster.task()
                            .onNode("other")
                            .submit(bytes -> bytes.length, large)
                            .get());
        }
        String log = nodes.node("head").log();
        assertFalse(log.contains("\tat ") || log.contains("ERROR"), log);
    }

    private static Socket open(int offset) throws IOException {
        Socket socket = new Socket(
                InetAddress.getLoopbackAddress(),
                Integer.parseInt(nodes.node("head").address().split(":", 2)[1]) + offset);
        socket.setSoTimeout(60_000);
        return socket;
    }

    /** Returns what the node says before it hangs up, which it must. */
    private static byte[] answer(Socket socket, byte[] request) throws IOException {
        ByteArrayOutputStream heard = new ByteArrayOutputStream();
        try (socket) {
            socket.getOutputStream().write(request);
            socket.getInputStream().transferTo(heard);
        } catch (SocketTimeoutException stillOpen) {
            throw stillOpen;
        } catch (IOException _) {
            // A reset or an alert is a way to hang up too.
        }
        return heard.toByteArray();
    }

    private static Socket secure(SSLSocketFactory factory, int offset) throws IOException {
        Socket plain = open(offset);
        SSLSocket socket = (SSLSocket) factory.createSocket(plain, "troupe", plain.getPort(), true);
        var parameters = socket.getSSLParameters();
        parameters.setApplicationProtocols(new String[] {"h2"});
        socket.setSSLParameters(parameters);
        return socket;
    }

    private static List<String> blocksOf(Credentials credentials) {
        return new ArrayList<>(List.of(credentials.export().split("(?=-----BEGIN)")));
    }

    private static String ourAuthority() {
        return blocksOf(CredentialsFile.own()).get(2);
    }

    /** These clients trust the node, so it is the node that must refuse. */
    private static List<SSLSocketFactory> strangers() throws Exception {
        KeyStore trusted = KeyStore.getInstance("PKCS12");
        trusted.load(null, null);
        trusted.setCertificateEntry(
                "ours",
                CertificateFactory.getInstance("X.509")
                        .generateCertificate(
                                new ByteArrayInputStream(ourAuthority().getBytes(UTF_8))));
        TrustManagerFactory trust = TrustManagerFactory.getInstance("PKIX");
        trust.init(trusted);
        SSLContext anonymous = SSLContext.getInstance("TLS");
        anonymous.init(null, trust.getTrustManagers(), null);
        List<String> mixed = blocksOf(THEIRS);
        mixed.set(2, ourAuthority());
        return List.of(
                anonymous.getSocketFactory(),
                Credentials.parse(String.join("", mixed), "a mix").tls().sockets());
    }

    @ParameterizedTest
    @ValueSource(ints = {GRPC, ARTERY})
    void aTlsPortHangsUpOnPlainTextNoCertificateAndAnothersCertificate(int port) throws Exception {
        byte[] toPlainText = answer(open(port), HTTP2);
        assertTrue(toPlainText.length == 0 || toPlainText[0] == TLS_ALERT, () -> new String(toPlainText, UTF_8));
        for (SSLSocketFactory stranger : strangers()) {
            assertEquals(0, answer(secure(stranger, port), HTTP2).length);
        }
    }

    @Test
    void theSameRequestIsAnsweredWithTheClustersCertificate() throws IOException {
        try (Socket socket = secure(CredentialsFile.own().tls().sockets(), GRPC)) {
            socket.getOutputStream().write(HTTP2);
            assertEquals(9, socket.getInputStream().readNBytes(9).length);
        }
    }

    private static HttpResponse<String> http(String method, String path, String token) throws Exception {
        String[] address = nodes.node("head").address().split(":", 2);
        var request = HttpRequest.newBuilder(
                        URI.create("http://" + address[0] + ":" + (Integer.parseInt(address[1]) + 1) + path))
                .method(method, HttpRequest.BodyPublishers.noBody());
        if (token != null) {
            request.header("Authorization", "Bearer " + token);
        }
        try (HttpClient client =
                HttpClient.newBuilder().version(HttpClient.Version.HTTP_1_1).build()) {
            return client.send(request.build(), HttpResponse.BodyHandlers.ofString());
        }
    }

    @Test
    void theHttpPortAnswers401OnEveryPathThatIsNotOpen() throws Exception {
        String member = "/cluster/members/troupe@" + nodes.node("other").address();
        for (String token : new String[] {null, THEIRS.bearerToken()}) {
            for (String path : List.of(
                    "/",
                    "/cluster/members",
                    "/cluster/shards",
                    "/startup",
                    "/nothing",
                    "/alive/x",
                    "/alive/../cluster/members")) {
                assertEquals(401, http("GET", path, token).statusCode(), path);
            }
            assertEquals(401, http("DELETE", member, token).statusCode());
        }
        for (String path : List.of("/alive", "/ready", "/bootstrap/seed-nodes")) {
            assertEquals(200, http("GET", path, null).statusCode(), path);
        }
        String ours = CredentialsFile.own().bearerToken();
        assertTrue(http("GET", "/cluster/members", ours).body().contains("\"status\":\"Up\""));
        assertEquals(200, http("GET", "/cluster/shards", ours).statusCode());
        assertEquals(404, http("GET", "/nothing", ours).statusCode());
    }

    @Test
    void theObjectPortGivesAStrangerAChallengeAndNoMore() throws IOException {
        assertEquals(0, answer(open(OBJECTS), HTTP2).length);

        byte[] request = ByteBuffer.allocate(25 + 32 + 50)
                .put("TrOb".getBytes(UTF_8))
                .putInt(Wire.VERSION)
                .array();
        assertTrue(answer(open(OBJECTS), request).length <= 9 + 16 + 32);
    }

    @Test
    void theUnixSocketIsPrivateAndReadsNothingAfterAWrongToken() throws IOException {
        String[] address = nodes.node("head").address().split(":", 2);
        Path socket =
                Files.readSymbolicLink(LocalSockets.pointer(nodes.home(), address[0], Integer.parseInt(address[1])));
        assertEquals("rwx------", PosixFilePermissions.toString(Files.getPosixFilePermissions(socket.getParent())));
        assertEquals("rw-------", PosixFilePermissions.toString(Files.getPosixFilePermissions(socket)));

        for (byte[] token : List.of(THEIRS.token(), new byte[Credentials.TOKEN_BYTES])) {
            try (SocketChannel channel = SocketChannel.open(UnixDomainSocketAddress.of(socket))) {
                channel.write(ByteBuffer.wrap(token));
                assertArrayEquals(
                        SocketLink.refusal().array(),
                        Channels.newInputStream(channel).readAllBytes());
            }
        }
    }

    @Test
    void aDriverWithOtherCredentialsIsToldWhatToCopyWhere() {
        Path file = folder.resolve("theirs.pem");
        CredentialsFile.write(file, THEIRS);

        for (Executable attempt : List.<Executable>of(
                () -> nodes.connect(builder -> builder.credentials(file)),
                () -> nodes.connectRemotely(builder -> builder.credentials(file)))) {
            String message =
                    assertThrows(ClusterUnavailableException.class, attempt).getMessage();
            assertTrue(message.contains(file.toString()) && message.contains("troupe credentials import"), message);
        }
    }

    @Test
    void aNodeWithOtherCredentialsIsToldSoAndTheCommandsThatItNamesLetItsMachineIn() throws Exception {
        Shell shell = new Shell(folder, folder.resolve("home"), nodes.address());

        Shell.Ended refused = shell.run("troupe node --seed-nodes " + nodes.address() + " --port "
                + dev.troupe.internal.spawn.FreePorts.findFree(Set.of()));
        assertEquals(1, refused.code());
        assertTrue(refused.err().contains("troupe credentials export FILE"), refused.err());

        shell.output("TROUPE_HOME='" + nodes.home() + "' troupe credentials export | troupe credentials import");
        assertTrue(shell.output("troupe status").contains("other"));
        assertEquals(CredentialsFile.own().bearerToken() + "\n", shell.output("troupe token"));
    }

    @Test
    void noProcessHasASecretInItsCommandLineOrEnvironmentAndNoLogHasOne() throws IOException {
        Cluster cluster = nodes.connect();
        long worker = cluster.task()
                .onNode("head")
                .submit(() -> ProcessHandle.current().pid())
                .get();
        TestNode head = nodes.node("head");
        StringBuilder visible = new StringBuilder(head.log());
        for (long pid : List.of(worker, head.pid())) {
            for (String file : List.of("cmdline", "environ")) {
                visible.append(new String(Files.readAllBytes(Path.of("/proc", Long.toString(pid), file)), UTF_8));
            }
        }

        assertTrue(visible.indexOf("WorkerMain") >= 0);
        assertEquals(-1, visible.indexOf(CredentialsFile.own().bearerToken()));
        CredentialsFile.own()
                .export()
                .lines()
                .filter(line -> line.length() > 40)
                .forEach(line -> assertEquals(-1, visible.indexOf(line)));
    }
}
