package dev.troupe.it.cluster;

import static dev.troupe.it.cluster.Jobs.assertMentions;
import static dev.troupe.it.cluster.Jobs.connect;
import static dev.troupe.it.cluster.Jobs.head;
import static dev.troupe.testkit.TestCluster.await;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;

import dev.troupe.Cluster;
import dev.troupe.ClusterUnavailableException;
import dev.troupe.fixtures.Postgres;
import dev.troupe.internal.listing.Status;
import dev.troupe.testkit.NodeConfig;
import dev.troupe.testkit.TestCluster;
import java.io.IOException;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.Optional;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;

@Tag("servers")
class JournalFaultsTest {
    /** What a server with a full disk says, of events that are too large for the room that is left. */
    private static final String FILL = """
            CREATE OR REPLACE FUNCTION refuse() RETURNS trigger LANGUAGE plpgsql AS
              $$ BEGIN RAISE 'No space left on device' USING ERRCODE = 'disk_full'; END $$;
            CREATE OR REPLACE TRIGGER no_room BEFORE INSERT ON event_journal
              FOR EACH ROW WHEN (length(NEW.event_payload) >= %d) EXECUTE FUNCTION refuse()""";

    static Postgres database;

    @RegisterExtension
    final TestCluster nodes = TestCluster.of();

    @BeforeAll
    static void startDatabase(@TempDir Path folder) throws Exception {
        database = Postgres.withoutPassword(folder);
    }

    @AfterAll
    static void stopDatabase() throws Exception {
        database.close();
    }

    @Test
    void whilePostgresIsFullOrDownSpawnSaysSoAndTheHeadIsUnhealthyAndAfterwardsAllWorks() throws Exception {
        nodes.add(Stream.of("head", "second", "third")
                .map(name -> head(name).journal(database.url()))
                .toArray(NodeConfig[]::new));
        Cluster cluster = connect(nodes);
        assertEquals(200, ready());

        execute(FILL.formatted(50));
        assertSpawnFails(cluster, "full");
        execute(FILL.formatted(0));
        assertUnhealthy(cluster, "No space left on device");
        execute("DROP TRIGGER no_room ON event_journal");
        assertRecovers(cluster, "full");

        database.stop();
        assertSpawnFails(cluster, "down");
        assertUnhealthy(cluster, "refused");
        database.start();
        assertRecovers(cluster, "down");
    }

    private static void assertSpawnFails(Cluster cluster, String name) {
        String why = assertThrows(
                        ClusterUnavailableException.class,
                        () -> cluster.actor().cpus(0).named(name).detached().spawn(() -> "first"))
                .getMessage();
        assertMentions(why, "cannot write its journal in PostgreSQL");
    }

    private void assertUnhealthy(Cluster cluster, String cause) {
        await("the status has the cause", () -> status().problems().toString().contains(cause));
        assertEquals("unhealthy", status().nodes().getFirst().state());
        await("the head is not ready", () -> ready() == 500);
        assertEquals(1, cluster.submit(() -> 1).get());
    }

    private void assertRecovers(Cluster cluster, String name) {
        await("the head is well", () -> status().problems().isEmpty() && ready() == 200);
        assertEquals(Optional.empty(), cluster.findActor(name, String.class));
        var actor = cluster.actor().cpus(0).named(name).detached().spawn(() -> "second");
        assertEquals("second", actor.call(text -> text).get());
        actor.kill();
    }

    private Status status() {
        return Status.of(nodes.address());
    }

    private int ready() {
        String[] address = nodes.node("head").address().split(":", 2);
        URI uri = URI.create("http://" + address[0] + ":" + (Integer.parseInt(address[1]) + 1) + "/ready");
        try (HttpClient client = HttpClient.newHttpClient()) {
            return client.send(HttpRequest.newBuilder(uri).build(), HttpResponse.BodyHandlers.discarding())
                    .statusCode();
        } catch (IOException | InterruptedException e) {
            throw new IllegalStateException(e);
        }
    }

    private static void execute(String sql) throws SQLException {
        try (Connection connection = DriverManager.getConnection(database.url());
                Statement statement = connection.createStatement()) {
            statement.execute(sql);
        }
    }
}
