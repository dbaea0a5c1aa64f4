package dev.troupe.it.autoscaler;

import static dev.troupe.it.autoscaler.Browser.card;
import static dev.troupe.testkit.TestCluster.await;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertNotEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import dev.troupe.Cluster;
import dev.troupe.Ref;
import dev.troupe.internal.home.BackgroundNode;
import dev.troupe.tune.Experiment;
import dev.troupe.tune.Space;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CountDownLatch;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.MethodOrderer;
import org.junit.jupiter.api.Order;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestMethodOrder;
import org.junit.jupiter.api.io.TempDir;

/** What an operator finds in the dashboard. The cases share a cluster and a browser, and later ones look at what earlier ones have left. */
@Tag("servers")
@TestMethodOrder(MethodOrderer.OrderAnnotation.class)
class OperatorDashboardTest {
    /** Lists the words that are drawn on two lines though one could hold them, and says if the page is too wide. */
    private static final String BROKEN_WORDS = """
            (() => {
              const broken = document.documentElement.scrollWidth > innerWidth ? ['the page is too wide'] : [];
              const texts = document.createTreeWalker(document.body, NodeFilter.SHOW_TEXT);
              for (let text; (text = texts.nextNode());) {
                for (const word of text.data.matchAll(/[\\p{L}\\p{N}._]+/gu)) {
                  const range = new Range();
                  range.setStart(text, word.index);
                  range.setEnd(text, word.index + word[0].length);
                  const pieces = [...range.getClientRects()].filter(piece => piece.width > 0);
                  const width = pieces.reduce((sum, piece) => sum + piece.width, 0);
                  if (new Set(pieces.map(piece => piece.top)).size > 1 && width < 280) broken.push(word[0]);
                }
              }
              return broken.join(' ');
            })()""";

    @TempDir
    static Path home;

    private static Troupe troupe;
    private static BackgroundNode head;
    private static Browser browser;
    private static Cluster cluster;

    @BeforeAll
    static void up() throws Exception {
        troupe = new Troupe(home);
        head = troupe.up(Files.writeString(
                        home.resolve("cluster.yaml"),
                        "{provider: {type: local}, available_node_types: {small: {resources: {CPU: 2}, max_workers: 1, object_store_memory: 64m}}}")
                .toString());
        browser = new Browser(home);
        browser.resize(1280, 500);
        browser.open(troupe.run("dashboard").out().strip());
        browser.awaitText("#connection", "Live");
        cluster = Cluster.connect(head.address());
    }

    @AfterEach
    void noScriptHasFailed() {
        assertEquals(List.of(), browser.problems());
    }

    @AfterAll
    static void down() throws Exception {
        try (Browser _ = browser;
                Cluster _ = cluster) {
            // Both are closed, whichever fails.
        } finally {
            troupe.down();
        }
    }

    private static long spin() throws InterruptedException {
        long sum = 1;
        while (!Thread.interrupted()) {
            for (int i = 0; i < 1_000_000; i++) {
                sum = sum * 31 + (sum >>> 7);
            }
        }
        throw new InterruptedException("at " + sum);
    }

    private static Ref<Integer> waiter(Cluster in, String name) {
        return in.task().named(name).submit(() -> {
            new CountDownLatch(1).await();
            return 0;
        });
    }

    private static void assertNothingBreaksOnAPhone() {
        browser.resize(360, 700);
        try {
            await("the page is narrow", () -> browser.run("innerWidth").equals("360"));
            assertEquals("", browser.run(BROKEN_WORDS), () -> browser.text("body"));
        } finally {
            browser.resize(1280, 500);
        }
    }

    /** Opens the newest job of a name, once it has ended. */
    private static void openEnded(String name) {
        browser.goTo("jobs");
        browser.awaitText(card("Ended") + " tbody tr", name);
        browser.enter(card("Ended") + " a");
        browser.awaitText("h1", name);
    }

    @Test
    @Order(1)
    void aLaunchSaysWhoseWorkItIsForAndRealUseStandsBesideTheLease() throws Exception {
        Ref<Long> busy = cluster.task().named("spinner").submit(() -> spin());

        browser.goTo("autoscaler");
        browser.awaitText(
                card("Decisions"),
                "joined",
                "waiting work needs it: 1 task of job " + cluster.jobId() + " 'OperatorDashboardTest.java' (1 CPU)");
        assertEquals(cluster.jobId(), browser.text(card("Decisions") + " a[href='#/jobs/" + cluster.jobId() + "']"));
        assertNothingBreaksOnAPhone();
        browser.goTo("nodes");
        browser.awaitMatch(
                card("Workers") + " tbody",
                "OperatorDashboardTest.java\\s+(0\\.[1-9]|[1-9])[0-9.]*\\s+1 leased\\s+[0-9.]+ MiB");
        browser.awaitMatch(card("Nodes") + " tbody tr + tr", "1 leased.*used of.*memory.*iB of.*disk.*iB free");
        assertNothingBreaksOnAPhone();
        JsonNode use = new ObjectMapper()
                .readTree(troupe.run("list", "nodes", "--json").out())
                .at("/nodes/1/use");
        assertEquals(1, use.at("/workers/0/leased/CPU").asInt(), use::toString);
        assertTrue(
                use.get("memoryBytes").asLong()
                        > use.at("/workers/0/memoryBytes").asLong(),
                use::toString);

        browser.goTo("jobs/" + cluster.jobId());
        browser.awaitText(card("Unfinished tasks"), "spinner", "running");
        browser.enter("button[aria-label='Stack of spinner']");
        browser.awaitText(card("Stack"), "(spinner)", "OperatorDashboardTest.spin");
        browser.enter("button[aria-label='Profile of spinner']");
        browser.awaitText(card("Profile") + " tbody tr", "%", "OperatorDashboardTest.spin");
        assertNothingBreaksOnAPhone();

        busy.cancel();
        browser.awaitText(card("Unfinished tasks"), "No task is unfinished");
        browser.enter(card("Profile") + " button");
        browser.awaitText(card("Profile"), "There is no profile of spinner");
        browser.awaitMatch(card("Progress"), "0\\s+failed\\s+1\\s+cancelled");
        browser.awaitText(card("Failures"), "No task has failed");
    }

    @Test
    @Order(2)
    void aLentCpuCountsOnceAndAnObstacleIsToldOnce() {
        Ref<Integer> parent = cluster.task()
                .cpus(2)
                .named("parent")
                .submit(() -> waiter(Cluster.current(), "child").get());
        browser.awaitText(card("Unfinished tasks"), "blocked", "running");
        browser.goTo("nodes");
        browser.awaitText(card("Workers"), "1 leased");
        for (int wave = 0; wave < 2; wave++) {
            Ref<Integer> large = cluster.task().cpus(2).submit(() -> 1);
            browser.awaitText(card("Waiting work"), "of job " + cluster.jobId() + " 'OperatorDashboardTest.java' (2)");
            assertEquals(cluster.jobId(), browser.text(".why a[href='#/jobs/" + cluster.jobId() + "']"));
            assertNothingBreaksOnAPhone();
            browser.goTo("autoscaler");
            browser.awaitText(card("Decisions"), "unmet", "2 CPU");
            large.cancel();
            browser.goTo("nodes");
            browser.awaitText(card("Waiting work"), "Nothing is waiting");
        }
        parent.cancel();

        browser.goTo("autoscaler");
        browser.awaitText(card("Decisions"), "unmet");
        assertEquals(
                "1",
                browser.run(
                        "[...document.querySelectorAll('.events strong')].filter(each => each.innerText === '2 CPU').length"));
    }

    @Test
    @Order(3)
    void ranksAreNotCountedAsFailedTasks() throws Exception {
        assertEquals(0, troupe.run("exec", "-n", "2", "true").code());
        openEnded("true");
        browser.awaitText("header.heading", "Exit code 0");
        browser.awaitText(card("Failures"), "No task has failed");

        assertNotEquals(0, troupe.run("exec", "-n", "200", "hostname").code());
        openEnded("hostname");
        browser.awaitText(card("Failures"), "No task has failed");
        browser.run("fetch('/metrics').then(answer => answer.text()).then(text => { window.metrics = text; })");
        await("the metrics have come", () -> !browser.run("window.metrics").isEmpty());
        assertTrue(
                browser.run("window.metrics")
                        .matches("(?s).*troupe_tasks_finished_total\\{state=\"failed\"} 0(\\.0)?\n.*"),
                () -> browser.run("window.metrics"));
    }

    @Test
    @Order(4)
    void aKilledSearchIsNamedForItsFileAndHasNoRunningTrial() throws Exception {
        Path folder = Files.createDirectory(home.resolve("search"));
        Path file = Files.writeString(folder.resolve("learning_rates.yaml"), """
                command: [sh, -c, 'echo "{{\\"loss\\": {x} }}"; sleep 600']
                space: {x: {grid: [1]}}
                minimize: loss
                directory: %s
                """.formatted(home.resolve("killed")));
        Process tune = troupe.command("tune", file.toString())
                .redirectErrorStream(true)
                .redirectOutput(home.resolve("tune.log").toFile())
                .start();
        try {
            browser.goTo("experiments");
            browser.awaitText("main", "killed", "1 running", "learning_rates.yaml");
        } finally {
            tune.destroyForcibly().waitFor();
        }

        browser.awaitText("main", "ended", "1 interrupted");
        browser.enter("td.name a");
        browser.awaitText(card("Trials"), "interrupted");
        assertFalse(browser.text(card("Trials")).contains("running"));
    }

    private static void search(String name, double... scores) {
        var _ = Experiment.of(trial ->
                        trial.report(Map.of("score", scores[trial.params().getInt("i")])))
                .space(Space.builder()
                        .grid("i", IntStream.range(0, scores.length).boxed().toArray())
                        .build())
                .maximize("score")
                .quiet()
                .directory(home.resolve(name))
                .run(cluster);
    }

    @Test
    @Order(5)
    void valuesAreShownAsWhatTheyAre() throws Exception {
        search("diverged", Double.POSITIVE_INFINITY, Double.NaN);
        search("almost_perfect", 99.9999999);

        browser.goTo("experiments");
        browser.awaitMatch("main", "almost_perfect.*99\\.9999999.*diverged.*Infinity");
        assertNothingBreaksOnAPhone();
        browser.enter("td.name a[href*='" + cluster.jobId() + "']");
        browser.awaitText(card("Trials"), "99.9999999");
        assertNothingBreaksOnAPhone();
        browser.goTo("experiments");
        browser.awaitText("main", "diverged");
        browser.enter("tbody tr:last-child td.name a");
        browser.awaitText(card("Trials"), "Infinity", "NaN");
        String trials = troupe.run("list", "trials").out();
        assertTrue(Stream.of("Infinity", "NaN", "99.9999999").allMatch(trials::contains), trials);
    }

    @Test
    @Order(6)
    void aLogIsDrawnAsByATerminalAndSearchedWholeAndAStoppedJobAddsUp() throws Exception {
        // The last 64 KiB of the log begin within a character, and have no whole line before the last two.
        Path program = Files.writeString(home.resolve("NightlyReport.java"), """
                void main() throws Exception {
                    var out = new PrintStream(System.out, true, "UTF-8");
                    var cluster = dev.troupe.Cluster.open();
                    cluster.submit(() -> {
                        System.out.print("step 1 of 2\\rstep 2\\r\\nother\\n");
                        return 0;
                    }).get();
                    var last = cluster.submit(() -> {
                        Thread.sleep(600_000);
                        return 0;
                    });
                    out.print("an early <b>(Needle)</b>\\n" + "€".repeat(30_000) + "\\n10%\\r100%\\nthe end.\\n");
                    last.get();
                }
                """);
        Troupe.Result submitted = troupe.run("submit", program.toString());
        assertEquals(0, submitted.code(), submitted::toString);
        String job = submitted.out().strip();
        browser.goTo("jobs/" + job);

        browser.awaitText(card("Log") + " pre", "the end");
        assertEquals("100%\nthe end.", browser.text(card("Log") + " pre").strip());
        browser.awaitText(card("Output") + " pre", "] step 2 of 2\n", "] other");
        assertFalse(browser.text(card("Output")).contains("step 1"));
        browser.run("fetch('/api/v1/jobs/" + job
                + "/log').then(answer => answer.json()).then(tail => { window.tail = tail.text; })");
        await("the tail has come", () -> !browser.run("window.tail").isEmpty());
        assertEquals("€", browser.run("window.tail[0]"));

        browser.type(card("Output") + " input", "OTHER");
        browser.awaitText(card("Output"), "Found in 1 line.");
        assertFalse(browser.text(card("Output")).contains("step"));
        browser.type(card("Log") + " input", "absent");
        browser.awaitText(card("Log"), "No line matches.");
        browser.type(card("Log") + " input", "(needle");
        browser.awaitText(card("Log"), "an early <b>(Needle)</b>", "Found in 1 line.");
        assertEquals("(Needle", browser.text(card("Log") + " mark"));

        browser.awaitText(card("Progress"), "2 submitted");
        browser.run("fetch('/api/v1/jobs/" + job
                + "/stop', { method: 'POST' }).then(answer => { window.refusal = answer.status; })");
        await("a browser may not stop it", () -> browser.run("window.refusal").equals("401"));
        assertEquals(0, troupe.run("stop", job).code());
        browser.awaitText("header.heading", "NightlyReport.java", "stopped");
        browser.awaitMatch(
                card("Progress"),
                "1\\s+succeeded\\s+0\\s+failed\\s+1\\s+cancelled\\s+0\\s+running\\s+0\\s+blocked\\s+0\\s+pending");
        assertNothingBreaksOnAPhone();
    }

    @Test
    @Order(7)
    void goingBackKeepsThePlaceTheFocusAndASearch() {
        browser.goTo("jobs");
        browser.awaitText(card("Ended"), "NightlyReport.java");
        assertNothingBreaksOnAPhone();
        await("the page is wide", () -> browser.run("innerWidth").equals("1280"));
        browser.run("scrollTo(0, 90)");
        browser.enter(card("Ended") + " a");
        browser.awaitText(card("Output"), "other");
        assertEquals("0", browser.run("scrollY"));
        browser.type(card("Output") + " input", "other");

        browser.run("history.back()");
        browser.awaitText(card("Ended"), "NightlyReport.java");
        browser.awaitText("#connection", "Live");
        assertEquals("90", browser.run("scrollY"));
        assertEquals("NightlyReport.java", browser.run("document.activeElement.innerText"));

        browser.run("history.forward()");
        browser.awaitText(card("Output"), "Found in 1 line.");
        assertNotEquals("0", browser.run("scrollY"));
    }

    @Test
    @Order(8)
    void aHeadThatStopsWithAPageOpenLogsNoError() throws Exception {
        cluster.close();
        browser.goTo("nodes");
        browser.awaitText(card("Nodes"), "used of");

        troupe.down();

        browser.awaitText("#trouble", "Disconnected");
        StringBuilder logs = new StringBuilder();
        try (Stream<Path> files = Files.walk(home.resolve("logs"))) {
            for (Path file : files.filter(each -> each.endsWith("node.log")).toList()) {
                logs.append(Files.readString(file));
            }
        }
        assertTrue(logs.toString().contains("The node has stopped"), logs::toString);
        assertFalse(logs.toString().matches("(?s).*( ERROR |Exception).*"), logs::toString);
    }
}
