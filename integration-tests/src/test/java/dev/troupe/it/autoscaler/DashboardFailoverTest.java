package dev.troupe.it.autoscaler;

import static dev.troupe.it.autoscaler.Browser.card;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.troupe.Cluster;
import dev.troupe.fixtures.Postgres;
import dev.troupe.internal.credentials.CredentialsFile;
import dev.troupe.internal.grpc.HostPort;
import dev.troupe.internal.http.SignIn;
import dev.troupe.testkit.NodeConfig;
import dev.troupe.testkit.TestCluster;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;

/** The dashboard of a cluster with three heads and a GPU. The steps share it, as it is slow to start. */
@Tag("servers")
class DashboardFailoverTest {
    static Postgres database;

    @RegisterExtension
    final TestCluster nodes = TestCluster.of();

    @TempDir
    Path folder;

    @BeforeAll
    static void startDatabase(@TempDir Path data) throws Exception {
        database = Postgres.withoutPassword(data);
    }

    @AfterAll
    static void stopDatabase() throws Exception {
        database.close();
    }

    @Test
    void aPageShowsAGpuOutlivesTheLeadingHeadAndSaysWhenItsSignInHasExpired() throws Exception {
        Path smi = Files.writeString(folder.resolve("nvidia-smi"), """
                #!/bin/sh
                case $1 in
                  -L) echo 'GPU 0: Test (UUID: GPU-a)' ;;
                  --query-gpu=*) echo '0, GPU-a, 87, 16384, 4096, Test' ;;
                esac
                """);
        assertTrue(smi.toFile().setExecutable(true));
        nodes.add(
                NodeConfig.head("first").journal(database.url()),
                NodeConfig.head("second").journal(database.url()),
                NodeConfig.head("third")
                        .journal(database.url())
                        .cpus(1)
                        .resource("GPU", 1)
                        .env("PATH", folder + ":" + System.getenv("PATH")));
        HostPort third = HostPort.parse(nodes.node("third").address());
        HostPort http = new HostPort(third.host(), third.port() + HostPort.HTTP);
        try (Browser browser = new Browser(folder)) {
            browser.open(
                    new SignIn(CredentialsFile.own(), () -> Instant.now().minus(Duration.ofMinutes(6))).link(http));
            browser.awaitText("body", "the link has expired");
            browser.open(new SignIn(CredentialsFile.own(), Instant::now).link(http));
            browser.awaitText(card("Nodes"), "first", "second", "GPU 0", "87% busy, 4 GiB of 16 GiB");

            outliveTheLeadingHead(browser);
            outliveTheSignIn(browser, http);
            assertEquals(List.of(), browser.problems());
        }
    }

    private void outliveTheLeadingHead(Browser browser) {
        try (Cluster cluster = Cluster.connect(nodes.node("third").address())) {
            assertEquals(1, cluster.submit(() -> 1).get());
            browser.goTo("jobs/" + cluster.jobId());
            browser.awaitMatch(card("Progress"), "1\\s+succeeded");
            browser.run("window.sameDocument = true");

            // The first seed has founded the cluster, so it is the oldest and has the ledger.
            nodes.node("first").kill();

            assertEquals(2, cluster.submit(() -> 2).get());
            browser.awaitMatch(card("Progress"), "2\\s+succeeded");
            browser.goTo("nodes");
            browser.awaitMatch(card("Nodes"), "^(?!.*first).*second.*used of.*third.*used of");
            browser.awaitText("#connection", "Live");
            assertEquals("true", browser.run("window.sameDocument"));
        }
    }

    /** The browser is given a session that has only seconds left, and keeps sending it, so it is the node that ends it. */
    private static void outliveTheSignIn(Browser browser, HostPort http) {
        String cookie = browser.call("Network.getCookies", Map.of())
                .at("/cookies/0/name")
                .asText();
        long expiry = Instant.now().plusSeconds(4).getEpochSecond();
        byte[] signature = CredentialsFile.own().sign(("dashboard session " + expiry).getBytes(UTF_8));
        browser.call(
                "Network.setCookie",
                Map.of(
                        "name",
                        cookie,
                        "value",
                        expiry + "." + HexFormat.of().formatHex(signature),
                        "url",
                        "http://" + http + "/",
                        "httpOnly",
                        true));
        browser.goTo("jobs");

        browser.awaitText("#trouble", "Signed out", "troupe dashboard", "stale");
        assertTrue(Instant.now().getEpochSecond() > expiry, "it was signed out before its time");
        browser.open(new SignIn(CredentialsFile.own(), Instant::now).link(http));
        browser.awaitText("#connection", "Live");
    }
}
