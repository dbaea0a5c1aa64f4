package dev.troupe.it.cluster;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.troupe.internal.credentials.Credentials;
import dev.troupe.internal.credentials.CredentialsFile;
import dev.troupe.testkit.TestCluster;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Three nodes with networks of their own, around a router. The head is behind NAT, and so is not at its own address. */
@Tag("servers")
class NamespacesTest {
    private static final String ADVERTISED = "10.9.9.9";
    private static final String HEAD = ADVERTISED + ":7400";
    private static final long BYTES = 16 << 20;

    /** All its objects are runs of the letter Z, which the router looks for. */
    private static final String JOB = """
            import module java.base;
            import dev.troupe.*;

            void main(String[] args) throws Exception {
                String folder = args[0];
                int size = Integer.parseInt(args[1]);
                try (Cluster cluster = Cluster.builder().jvmOptions("-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC").open()) {
                    Ref<byte[]> value = cluster.task().onNode("head").submit(() -> Steps.filled(size));
                    for (String node : List.of("kept", "cut", "head")) {
                        value = cluster.task().onNode(node).submit(bytes -> Steps.filled(Steps.count(bytes) + 1), value);
                    }
                    IO.println("round " + Steps.count(value.get()));

                    // Each of the two other nodes has one "side", so each makes one part, and then holds one task.
                    TaskBuilder aside = cluster.task().resource("side", 1);
                    List<Ref<byte[]>> parts = Stream.of(1, 2).map(n -> aside.submit(() -> {
                        Steps.meet(folder, "made");
                        return Steps.filled(size + n);
                    })).toList();
                    Ref.await(parts, 2, Duration.ofMinutes(2));
                    List<Ref<String>> held = Stream.of(1, 2).map(_ -> aside.submit(() -> {
                        Steps.meet(folder, "held");
                        Steps.await(Path.of(folder, "partitioned"));
                        return TaskContext.current().nodeName() + TaskContext.current().attempt();
                    })).toList();
                    Steps.await(Path.of(folder, "partitioned"));
                    Ref<Integer> sum = cluster.task().onNode("head")
                            .submit((one, two) -> Steps.count(one) + Steps.count(two), parts.get(0), parts.get(1));
                    IO.println("sum " + sum.get());
                    IO.println("held " + new TreeSet<>(Ref.getAll(held)));
                }
            }

            static class Steps {
                static byte[] filled(int size) {
                    byte[] bytes = new byte[size];
                    Arrays.fill(bytes, (byte) 'Z');
                    return bytes;
                }

                static int count(byte[] bytes) {
                    return (int) IntStream.range(0, bytes.length).filter(i -> bytes[i] == 'Z').count();
                }

                static void meet(String folder, String step) throws Exception {
                    Files.writeString(Path.of(folder, step + "-" + TaskContext.current().nodeName()), "");
                    await(Path.of(folder, step + "-kept"));
                    await(Path.of(folder, step + "-cut"));
                }

                static void await(Path file) throws InterruptedException {
                    while (!Files.exists(file)) {
                        Thread.sleep(20);
                    }
                }
            }
            """;

    private final Credentials credentials = CredentialsFile.fresh();

    @AutoClose
    private final Namespace router = new Namespace();

    @TempDir
    Path folder;

    NamespacesTest() throws IOException, InterruptedException {}

    @Test
    void aJobRunsAcrossThemEncryptedAndSurvivesAPartition() throws Exception {
        try (Namespace head = new Namespace();
                Namespace kept = new Namespace();
                Namespace cut = new Namespace()) {
            wire(List.of(head, kept, cut));
            start(head, "head", "node --head --name head --cpus 1 --host 0.0.0.0 --advertise-host " + ADVERTISED);
            String join = "node --cpus 1 --resource side=1 --seed-nodes " + HEAD;
            start(kept, "kept", join + " --name kept --host 10.9.2.2");
            Process lost = start(cut, "cut", join + " --name cut --host 10.9.3.2");
            for (String node : List.of("head", "kept", "cut")) {
                TestCluster.await(node + " is ready", () -> log(node).contains("ready "));
            }
            Jobs.assertMentions(log("head"), "ready " + HEAD);
            assertOnlyHttpsLeavesTheMachine(head, kept);

            Path source = Files.writeString(folder.resolve("Across.java"), JOB);
            Process driver = kept.troupe(
                    home("driver"),
                    folder.resolve("driver.log"),
                    "run",
                    "--cluster=" + HEAD,
                    source.toString(),
                    folder.toString(),
                    Long.toString(BYTES));
            TestCluster.await(
                    "both nodes hold a task",
                    () -> !driver.isAlive()
                            || Stream.of("held-kept", "held-cut").allMatch(name -> Files.exists(folder.resolve(name))));
            router.administer("nft 'add rule ip site cut iifname to3 drop; add rule ip site cut oifname to3 drop'");
            Files.createFile(folder.resolve("partitioned"));

            assertEquals(0, driver.waitFor(), () -> log("driver") + log("head"));
            assertTrue(log("driver").startsWith("round "), "nothing is printed before the job's own output");
            Jobs.assertMentions(
                    log("driver"),
                    "round " + (BYTES + 3) + "\n",
                    "sum " + (2 * BYTES + 3) + "\n",
                    "held [kept0, kept1]\n");
            assertObjectsCrossedEncrypted(head);

            router.administer("nft flush chain ip site cut");
            assertEquals(1, lost.waitFor(), () -> log("cut"));
            Jobs.assertMentions(log("cut"), "the node stops");
            for (String name : List.of("head", "kept", "driver")) {
                assertPrivate(folder.resolve(name));
            }
        } catch (AssertionError e) {
            Stream.of("head", "kept", "cut", "driver").forEach(name -> System.err.println(name + ":\n" + log(name)));
            throw e;
        }
    }

    /** Gives the namespaces the addresses 10.9.N.2. The first is reached only at the advertised one. */
    private void wire(List<Namespace> sites) throws IOException, InterruptedException {
        for (int n = 1; n <= sites.size(); n++) {
            Namespace site = sites.get(n - 1);
            router.administer("""
                    ip link add to%1$d type veth peer name uplink netns %2$d
                    ip address add 10.9.%1$d.1/24 dev to%1$d
                    ip link set to%1$d up
                    """.formatted(n, site.pid));
            site.administer("""
                    ip address add 10.9.%1$d.2/24 dev uplink
                    ip link set uplink up
                    ip route add default via 10.9.%1$d.1
                    """.formatted(n));
        }
        router.administer("""
                echo 1 >/proc/sys/net/ipv4/ip_forward
                nft -f - <<END
                table ip site {
                    counter objects {}
                    counter legible {}
                    chain translate {
                        type nat hook prerouting priority -100
                        ip daddr %s dnat to 10.9.1.2
                    }
                    chain watch {
                        type filter hook forward priority 0
                        oifname to1 ct state new ct status ! dnat drop
                        tcp sport 7403 counter name objects
                        @th,1024,64 0x5a5a5a5a5a5a5a5a counter name legible
                    }
                    chain cut {
                        type filter hook forward priority -1
                    }
                }
                END
                """.formatted(ADVERTISED));
    }

    private void assertOnlyHttpsLeavesTheMachine(Namespace head, Namespace other)
            throws IOException, InterruptedException {
        Path authority = Files.writeString(folder.resolve("authority.pem"), credentials.authority());
        String https = "--cacert " + authority + " --connect-to troupe::" + ADVERTISED + " https://troupe:7401";
        String reader = "-H 'Authorization: Bearer " + credentials.readOnlyToken() + "' ";
        Jobs.assertMentions(curl(other, https + "/alive"), " 200 ");
        Jobs.assertMentions(curl(other, https + "/cluster/members"), " 401 ");
        Jobs.assertMentions(curl(other, reader + https + "/metrics"), " 200 ", "troupe_nodes");
        Jobs.assertMentions(curl(other, reader + "-X POST " + https + "/api/v1/nodes/cut/drain"), " 403 ");
        for (String path : List.of("/alive", "/bootstrap/seed-nodes", "/metrics")) {
            Jobs.assertMentions(curl(other, reader + ADVERTISED + ":7401" + path), " 400 ", "only HTTPS");
            Jobs.assertMentions(curl(head, reader + "127.0.0.1:7401" + path), " 200 ");
        }
    }

    private static String curl(Namespace from, String arguments) throws IOException, InterruptedException {
        return from.administer("curl -sSi --noproxy '*' " + arguments);
    }

    private Process start(Namespace site, String name, String line) throws IOException {
        return site.troupe(
                home(name), folder.resolve(name + ".log"), (line + " --object-store-memory 256m").split(" "));
    }

    /** The machines share nothing but their credentials. Each home is one that its user has left open to all. */
    private Path home(String name) throws IOException {
        Path home = Files.createDirectory(folder.resolve(name));
        Files.setPosixFilePermissions(home, PosixFilePermissions.fromString("rwxr-xr-x"));
        CredentialsFile.write(home.resolve(CredentialsFile.NAME), credentials);
        return home;
    }

    private void assertObjectsCrossedEncrypted(Namespace sender) throws IOException, InterruptedException {
        // Three hops of the round, and both parts.
        assertTrue(counted("objects") > 5 * BYTES, "the objects passed the router");
        assertEquals(0, counted("legible"));
        sender.administer("printf %s " + "Z".repeat(500) + " >/dev/udp/10.9.2.2/9");
        assertTrue(counted("legible") > 0, "the router does find plain text");
    }

    private long counted(String counter) throws IOException, InterruptedException {
        return Long.parseLong(
                router.administer("nft list counter ip site " + counter).replaceAll("(?s).*bytes (\\d+).*", "$1"));
    }

    private static void assertPrivate(Path home) throws IOException {
        try (Stream<Path> entries = Files.list(home)) {
            for (Path entry : entries.toList()) {
                String mode =
                        PosixFilePermissions.toString(Files.getPosixFilePermissions(entry, LinkOption.NOFOLLOW_LINKS));
                assertTrue(mode.endsWith("------"), entry + " is " + mode);
            }
        }
    }

    private String log(String name) {
        Path file = folder.resolve(name + ".log");
        try {
            return Files.exists(file) ? Files.readString(file) : "";
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
