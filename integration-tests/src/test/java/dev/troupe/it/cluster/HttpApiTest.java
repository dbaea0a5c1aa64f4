package dev.troupe.it.cluster;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import dev.troupe.Cluster;
import dev.troupe.Ref;
import dev.troupe.TaskFailedException;
import dev.troupe.internal.credentials.CredentialsFile;
import dev.troupe.internal.home.Home;
import dev.troupe.internal.listing.ListingKind;
import dev.troupe.internal.spawn.FreePorts;
import dev.troupe.internal.spawn.ThisProgram;
import dev.troupe.testkit.NodeConfig;
import dev.troupe.testkit.TestCluster;
import dev.troupe.tune.Experiment;
import dev.troupe.tune.Space;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.jar.JarEntry;
import java.util.jar.JarOutputStream;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;

/** The routes of real nodes, and the commands that show the same. */
@Tag("slow")
class HttpApiTest {
    @RegisterExtension
    static final TestCluster nodes = TestCluster.of(NodeConfig.head("head").cpus(2));

    @TempDir
    Path folder;

    /** The address of a head to ask in place of the test cluster's. */
    private String other;

    /** A submitted program that never ends by itself. */
    public static final class Waits {
        public static void main(String[] args) throws InterruptedException {
            System.out.println(String.join("|", args));
            Thread.currentThread().join();
        }

        private Waits() {}
    }

    private HttpRequest request(String method, String path, byte[] body) {
        String[] address = (other == null ? nodes.node("head").address() : other).split(":", 2);
        return HttpRequest.newBuilder(
                        URI.create("http://" + address[0] + ":" + (Integer.parseInt(address[1]) + 1) + path))
                .header("Authorization", "Bearer " + CredentialsFile.own().bearerToken())
                .header("Content-Type", "application/x-www-form-urlencoded")
                .version(HttpClient.Version.HTTP_1_1)
                .method(method, HttpRequest.BodyPublishers.ofByteArray(body))
                .build();
    }

    private String text(int status, String method, String path, byte[] body) {
        try (HttpClient client = HttpClient.newHttpClient()) {
            HttpResponse<String> response =
                    client.send(request(method, path, body), HttpResponse.BodyHandlers.ofString());
            assertEquals(status, response.statusCode(), response.body());
            return response.body();
        } catch (IOException | InterruptedException e) {
            throw new IllegalStateException(e);
        }
    }

    private static JsonNode json(String text) {
        try {
            return new ObjectMapper().readTree(text);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    private JsonNode api(int status, String method, String path) {
        return json(text(status, method, "/api/v1/" + path, new byte[0]));
    }

    private JsonNode get(String path) {
        return api(200, "GET", path);
    }

    @Test
    void aJobsProgressFailuresOutputAndTimelineOutliveIt() throws Exception {
        String job;
        try (Cluster cluster = Jobs.connect(nodes)) {
            job = cluster.jobId();
            Ref.getAll(IntStream.range(0, 5)
                    .mapToObj(i -> cluster.task().named("fine").run(() -> System.out.println("line " + i)))
                    .toList());
            assertThrows(TaskFailedException.class, cluster.task().named("bad").run(() -> {
                throw new IllegalStateException("outer\033[2J", new IOException("inner"));
            })::get);
        }

        JsonNode detail = get("jobs/" + job);
        assertEquals("ended", detail.at("/job/state").asText());
        assertEquals(5, detail.at("/job/tasks/succeeded").asInt());
        assertEquals(ThisProgram.user(), detail.at("/job/owner").asText());
        assertTrue(detail.at("/job/command").asText().startsWith("java "));
        Jobs.assertMentions(
                detail.at("/failures/0/stack").asText(),
                "outer",
                "HttpApiTest.java",
                "Caused by: java.io.IOException: inner");
        Jobs.assertMentions(detail.get("output").asText(), "line 4");
        JsonNode page = get("tasks?state=succeeded&name=fine&node=head&offset=2&limit=2&job=" + job);
        assertEquals(
                List.of(2, 5, 4),
                List.of(
                        page.get("tasks").size(),
                        page.get("total").asInt(),
                        page.get("next").asInt()));
        Shell shell = new Shell(folder, nodes);
        JsonNode trace = json(shell.output("troupe timeline " + job));
        assertEquals(get("jobs/" + job + "/timeline"), trace);
        assertEquals(6, trace.findValues("dur").size());
        Jobs.assertMentions(shell.output("troupe list tasks --state failed --job " + job), "bad", "outer [2J");
    }

    @Test
    void aBlockedParentShowsInTheStatusTheStreamAndTheMetrics() throws Exception {
        try (Cluster cluster = Jobs.connect(nodes);
                HttpClient client = HttpClient.newHttpClient()) {
            var events = client.send(
                    request("GET", "/api/v1/live?of=status&of=jobs/nope", new byte[0]),
                    HttpResponse.BodyHandlers.ofLines());
            Ref<Integer> parent = cluster.submit(() -> Cluster.current()
                    .task()
                    .resource("absent", 1)
                    .submit(() -> 1)
                    .get());
            try (Stream<String> lines = events.body()) {
                assertTrue(
                        lines.anyMatch(line -> line.contains("blocked-task") && line.contains("\"lent\":{\"CPU\":1}")));
            }
            assertEquals(
                    1,
                    get("tasks?state=blocked&job=" + cluster.jobId())
                            .get("total")
                            .asInt());
            TestCluster.await(
                    "the metrics show it",
                    () -> text(200, "GET", "/metrics", new byte[0]).contains("troupe_tasks{state=\"blocked\"} 1.0"));
            Jobs.assertMentions(
                    text(200, "GET", "/metrics", new byte[0]),
                    "troupe_resources{resource=\"CPU\",state=\"lent\"} 1.0",
                    "troupe_store_spilled_bytes 0.0",
                    "troupe_messages_dropped_total",
                    "troupe_task_run_seconds_count");
            assertEquals(1, get("load").findValues("wanted").getLast().asInt());
            parent.cancel();
        }
    }

    private double metric(String name) {
        return text(200, "GET", "/metrics", new byte[0])
                .lines()
                .filter(line -> line.startsWith(name + " "))
                .mapToDouble(line -> Double.parseDouble(line.substring(name.length())))
                .findFirst()
                .orElseThrow();
    }

    private double longerThan(String kind, String seconds) {
        return metric("troupe_task_" + kind + "_seconds_count")
                - metric("troupe_task_" + kind + "_seconds_bucket{le=\"" + seconds + "\"}");
    }

    @Test
    void theHistogramsHaveEachRunAndWaitAndCancelledTasksHaveNotFailed() {
        double runs = metric("troupe_task_run_seconds_count");
        double slowRuns = longerThan("run", "0.1");
        double slowWaits = longerThan("queue", "0.1");
        double failed = metric("troupe_tasks_finished_total{state=\"failed\"}");
        String job;
        try (Cluster cluster = Jobs.connect(nodes)) {
            job = cluster.jobId();
            Ref.getAll(IntStream.range(0, 2)
                    .mapToObj(_ -> cluster.task().cpus(2).run(() -> Thread.sleep(200)))
                    .toList());
            cluster.submit(() -> {
                        for (int i = 0; i < 100; i++) {
                            Cluster.current().submit(() -> 1).get();
                        }
                        return 0;
                    })
                    .get();
            cluster.task().resource("absent", 1).submit(() -> 1).cancel();
        }

        assertEquals(
                "{\"submitted\":104,\"pending\":0,\"running\":0,\"blocked\":0,\"succeeded\":103,\"failed\":0,\"cancelled\":1,\"retried\":0}",
                get("jobs/" + job).at("/job/tasks").toString());
        assertEquals(runs + 103, metric("troupe_task_run_seconds_count"));
        assertTrue(longerThan("run", "0.1") >= slowRuns + 2);
        assertTrue(longerThan("queue", "0.1") >= slowWaits + 1);
        assertEquals(failed, metric("troupe_tasks_finished_total{state=\"failed\"}"));
    }

    @Test
    @Tag("servers")
    void promtoolAcceptsTheMetrics() throws Exception {
        Files.writeString(folder.resolve("metrics"), text(200, "GET", "/metrics", new byte[0]));

        assertEquals(new Shell.Ended(0, "", ""), new Shell(folder, nodes).run("promtool check metrics < metrics"));
    }

    @Test
    @Tag("servers")
    void theExampleRulesAndDashboardAreValidAndAskOnlyForMetricsThatAHeadHas() throws Exception {
        Path examples = Program.CHECKOUT.resolve("examples/monitoring");
        ObjectMapper json = new ObjectMapper();
        List<Map<String, String>> panels =
                json.readTree(examples.resolve("grafana.json").toFile()).findValuesAsText("expr").stream()
                        .map(query -> Map.of("record", "panel", "expr", query))
                        .toList();
        json.writeValue(
                folder.resolve("panels").toFile(),
                Map.of("groups", List.of(Map.of("name", "panels", "rules", panels))));
        Files.copy(examples.resolve("alerts.yaml"), folder.resolve("alerts"));
        Shell shell = new Shell(folder, nodes);
        String metrics = text(200, "GET", "/metrics", new byte[0]);

        assertEquals(
                0, shell.run("promtool check rules --lint=none alerts panels").code());
        assertEquals(
                List.of(),
                Pattern.compile("troupe_\\w+|(state|kind|resource)=\"[^\"]+\"")
                        .matcher(shell.read("alerts") + panels)
                        .results()
                        .map(MatchResult::group)
                        .filter(word -> !metrics.contains(word))
                        .toList());
    }

    @Test
    void anExperimentAndItsCurvesAreListed() throws Exception {
        try (Cluster cluster = Jobs.connect(nodes)) {
            var _ = Experiment.of(trial -> {
                        trial.report(Map.of("loss", 9));
                        trial.report(Map.of("loss", trial.params().getDouble("x")));
                    })
                    .space(Space.builder().grid("x", 2.0, 1.0, 3.0).build())
                    .minimize("loss")
                    .directory(folder.resolve("search"))
                    .run(cluster);

            TestCluster.await(
                    "it is listed as ended",
                    () -> get("experiments?state=ended&job=" + cluster.jobId())
                                    .get("total")
                                    .asInt()
                            == 1);
            assertEquals(
                    "[[1,9.0],[2,1.0]]",
                    get("experiments?name=search")
                            .at("/experiments/0/best/curve")
                            .toString());
            assertEquals(
                    3,
                    get("trials?state=completed&job=" + cluster.jobId())
                            .get("total")
                            .asInt());
            Jobs.assertMentions(new Shell(folder, nodes).output("troupe list trials"), "search", "x=3");
        }
    }

    @Test
    void aJarIsSubmittedFollowedAndStopped() throws Exception {
        int port = FreePorts.findFree(Set.of());
        other = "127.0.0.1:" + port;
        // Only the command's own class path can start a driver.
        try (Program head = new Program(
                folder,
                Home.directory(),
                "node",
                "--head",
                "--port=" + port,
                "--state-dir=" + folder.resolve("state"),
                "--object-store-memory=16m")) {
            head.awaitOutput("ready");
            submitFollowAndStop();
        }
    }

    private void submitFollowAndStop() throws IOException {
        String entry = Waits.class.getName().replace('.', '/') + ".class";
        ByteArrayOutputStream bytes = new ByteArrayOutputStream();
        try (JarOutputStream jar = new JarOutputStream(bytes);
                InputStream in = Waits.class.getResourceAsStream("/" + entry)) {
            jar.putNextEntry(new JarEntry(entry));
            in.transferTo(jar);
        }
        Jobs.assertMentions(text(400, "POST", "/api/v1/jobs", bytes.toByteArray()), "Main-Class");

        String id = json(text(
                        201, "POST", "/api/v1/jobs?arg=b+c&arg=-a&main=" + Waits.class.getName(), bytes.toByteArray()))
                .get("id")
                .asText();

        TestCluster.await(
                "it has printed",
                () -> get("jobs/" + id + "/log").get("text").asText().contains("b c|-a"));
        assertEquals(
                "stopped", api(200, "POST", "jobs/" + id + "/stop").get("state").asText());
        assertEquals(1, get("jobs?state=stopped&job=" + id).get("total").asInt());
    }

    @Test
    void aDrainAndALeaveBothKeepTheObjectsOfTheNodeThatGoes() {
        nodes.add(Jobs.node("a"), Jobs.node("b"));
        try (Cluster cluster = Jobs.connect(nodes, "head")) {
            List<Ref<byte[]>> values = Stream.of("a", "b")
                    .map(node -> Jobs.on(node, cluster).retries(0).submit(() -> new byte[1 << 20]))
                    .toList();
            Jobs.awaitDone(values);
            String[] b = nodes.node("b").address().split(":", 2);

            api(202, "POST", "nodes/a/drain?deadline=5s");
            text(
                    200,
                    "PUT",
                    "/cluster/members/troupe@" + b[0] + ":" + (Integer.parseInt(b[1]) + 2),
                    "operation=Leave".getBytes(UTF_8));

            TestCluster.await(
                    "both have gone",
                    () -> get("events?state=drained").get("total").asInt() == 2);
            values.forEach(value -> assertEquals(1 << 20, value.get().length));
        }
    }

    @Test
    void aMistakeGetsAJsonErrorThatNamesIt() {
        Jobs.assertMentions(api(400, "GET", "tasks?state=done").get("error").asText(), "'done'", "running");
        Jobs.assertMentions(api(400, "GET", "tasks?limit=0").get("error").asText(), "limit");
        Jobs.assertMentions(api(400, "GET", "tasks?jobs=1").get("error").asText(), "'jobs'");
        Jobs.assertMentions(api(400, "POST", "jobs").get("error").asText(), "must be a jar");
        Jobs.assertMentions(api(404, "GET", "jobs/1").get("error").asText(), "no job");
        Jobs.assertMentions(api(404, "POST", "nodes/nope/drain").get("error").asText(), "no such node");
        Jobs.assertMentions(api(405, "DELETE", "jobs").get("error").asText(), "GET or POST");
        Jobs.assertMentions(api(409, "POST", "nodes/head/drain").get("error").asText(), "only head");
        for (ListingKind kind : ListingKind.values()) {
            assertTrue(get(kind.word()).get(kind.word()).isArray());
        }
    }
}
