package dev.troupe.it.cluster;

import static dev.troupe.testkit.TestCluster.await;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.troupe.testkit.NodeConfig;
import dev.troupe.testkit.TestCluster;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;

@Tag("slow")
class RedeployTest {
    @RegisterExtension
    final TestCluster nodes = TestCluster.of(NodeConfig.head("head").cpus(1));

    @TempDir
    Path folder;

    private String deploy(String method, int price, String call) throws Exception {
        String source = """
                static class Till {
                    private long cents;
                    long add(long more) { return cents += more; }
                    %s
                }
                long price() { return %d; }
                void main() {
                    try (Cluster cluster = Cluster.open()) {
                        ActorHandle<Till> till = cluster.findActor("till", Till.class)
                                .orElseGet(() -> cluster.actor().named("till").detached().spawn(Till::new));
                        try {
                            IO.println(till.call(t -> %s).get());
                        } catch (SerializationException e) {
                            IO.println(e.getMessage());
                        }
                    }
                }
                """.formatted(method, price, call);
        try (Program app = Program.runSource(folder, nodes, "Shop", source)) {
            return app.output();
        }
    }

    @Test
    void eachVersionOfAProgramRunsItsOwnCodeInTheActorThatTheFirstLeft() throws Exception {
        assertEquals("5\n", deploy("", 5, "t.add(price())"));
        assertEquals("total 145\n", deploy("", 70, "\"total \" + t.add(2 * price())"));
        String refusal = deploy("long empty() { return cents = 0; }", 70, "t.add(1) + t.empty()");
        assertTrue(refusal.contains("another version of the class Shop$Till"), refusal);
        assertEquals("150\n", deploy("", 5, "t.add(price())"));
        nodes.connect().findActor("till", Object.class).orElseThrow().kill();
    }

    @Test
    void tasksDetachedActorsAndEntitiesOnARunningClusterStartInTheirDriversFolder() throws Exception {
        Path data = Files.createDirectory(folder.resolve("my data"));
        Files.writeString(data.resolve("rate.txt"), "7");
        String source = """
                static class Rate implements Checkpointed<String> {
                    String rate;

                    Rate() throws IOException { rate = Files.readString(Path.of("rate.txt")); }

                    public String save() { return rate; }

                    public void restore(String saved) { rate = saved; }
                }

                void main() {
                    System.setProperty("user.dir", "%s");
                    try (Cluster cluster = Cluster.open()) {
                        IO.println(cluster.submit(() -> Files.readString(Path.of("rate.txt"))).get());
                        var actor = cluster.actor().detached().spawn(Rate::new);
                        IO.println(actor.call(Rate::save).get());
                        actor.kill();
                        IO.println(cluster.actor().entities("rate", _ -> new Rate()).get("a").call(Rate::save).get());
                    }
                }
                """.formatted(data);
        try (Program app = Program.runSource(folder, nodes, "Reader", source)) {
            assertEquals("7\n7\n7\n", app.output());
        }
    }

    @Test
    void onANodeThatLacksTheDriversFolderARelativePathFindsOnlyWhatItsWorkWrote() throws Exception {
        Path missing = folder.resolve("only at the driver");
        String source = """
                void main() throws IOException {
                    System.setProperty("user.dir", "%s");
                    try (Cluster cluster = Cluster.open()) {
                        IO.println(cluster.submit(() -> {
                            int found = new File(".").list().length;
                            return found + " " + Files.writeString(Path.of("out.txt"), "kept").toAbsolutePath();
                        }).get());
                        try {
                            cluster.submit(() -> Files.readString(Path.of("pom.xml"))).get();
                        } catch (TaskFailedException e) {
                            IO.println(e.getMessage());
                        }
                    }
                }
                """.formatted(missing);
        try (Program app = Program.runSource(folder, nodes, "Stranger", source)) {
            String[] lines = app.output().split("\n", 2);
            assertTrue(lines[0].startsWith("0 /"), lines[0]);
            assertTrue(lines[1].contains("lacks the driver's working folder " + missing), lines[1]);
            Path written = Path.of(lines[0].substring(2));
            assertEquals("kept", Files.readString(written));
            for (Path made = written;
                    made.toString().contains("troupe-stand-in") && made.toFile().delete(); ) {
                made = made.getParent();
            }
        }
    }

    @Test
    void theStandInForASubmittedJobsFolderServesAllItsWorkersAndGoesWithTheJob() throws Exception {
        String source = """
                void main() throws IOException {
                    System.setProperty("user.dir", "%s");
                    // As a head does for a driver that it starts.
                    System.setProperty("troupe.job-id", "%s");
                    try (Cluster cluster = Cluster.open()) {
                        IO.println(cluster.submit(() -> Files.writeString(Path.of("out.txt"), "7").toAbsolutePath().toString()).get());
                        IO.println(cluster.task().isolated().submit(() -> Files.readString(Path.of("out.txt"))).get());
                    }
                }
                """.formatted(folder.resolve("only at the head"), "00000000002a");
        try (Program app = Program.runSource(folder, nodes, "Submitted", source)) {
            List<String> lines = app.output().lines().toList();
            assertEquals("7", lines.getLast());
            Path root = Path.of(lines.getFirst().split("/troupe-stand-in/", -1)[0]);
            await("the stand-in is removed", () -> !Files.exists(root));
        }
    }
}
