package dev.troupe.it.autoscaler;

import static dev.troupe.testkit.TestCluster.await;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertNotEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;

import dev.troupe.Cluster;
import dev.troupe.Ref;
import dev.troupe.TaskFailedException;
import dev.troupe.internal.home.BackgroundNode;
import dev.troupe.internal.spawn.ThisProgram;
import dev.troupe.tune.Experiment;
import dev.troupe.tune.Space;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The dashboard of a cluster that grows, in a real browser. Its steps share one of each, as both are slow to start. */
@Tag("servers")
class DashboardTest {
    private static final String MARKUP = "<img src=x onerror=document.title='run'>";

    @TempDir
    Path home;

    private Browser browser;

    @AfterEach
    void down() throws Exception {
        if (browser != null) {
            browser.close();
        }
        new Troupe(home).down();
    }

    private static String card(String title) {
        return "section[aria-label='" + title + "']";
    }

    private void goTo(String page) {
        browser.enter("a[href='#/" + page + "']");
    }

    @Test
    void aUserSignsInWatchesAJobAndIsToldWhenThePageIsStale() throws Exception {
        Troupe troupe = new Troupe(home);
        BackgroundNode head = troupe.up(Files.writeString(
                        home.resolve("cluster.yaml"),
                        "{provider: {type: local}, available_node_types: {small: {resources: {CPU: 2}, max_workers: 2, object_store_memory: 64m}}}")
                .toString());
        String link = troupe.run("dashboard").out().strip();
        browser = new Browser(home);

        signIn(link);
        try (Cluster cluster = Cluster.connect(head.address())) {
            seeABlockedParentAndTheNodeThatCameForIt(cluster);
            seeAFailureAndKeepReadingItThroughUpdates(cluster);
            seeAnExperiment(cluster);
        }
        changeTheTheme();

        browser.call("Network.clearBrowserCookies", Map.of());
        goTo("jobs");
        browser.awaitText("#trouble", "Signed out", "troupe dashboard");

        browser.open(troupe.run("dashboard").out().strip());
        browser.awaitText(card("Nodes"), "head");
        troupe.down();
        browser.awaitText("#trouble", "Disconnected", "stale");
        browser.awaitText("#connection", "Not live");
        browser.awaitText(card("Nodes"), "head");
        assertEquals(List.of(), browser.problems());
    }

    private void signIn(String link) {
        browser.open(link.substring(0, link.indexOf('?')));
        browser.awaitText("body", "not signed in");

        browser.open(link);
        browser.awaitText("#connection", "Live");
        assertEquals("", browser.run("location.search"));
        goTo("jobs");
        browser.awaitText("main", "No job is running");
        goTo("nodes");
        browser.awaitText(card("Waiting work"), "Nothing is waiting");
        assertFalse(browser.text(card("Nodes")).contains("small"));
    }

    private void seeABlockedParentAndTheNodeThatCameForIt(Cluster cluster) {
        Ref<Integer> parent = cluster.task()
                .named("parent")
                .submit(() -> Cluster.current()
                        .task()
                        .named("child")
                        .resource("absent", 1)
                        .submit(() -> 1)
                        .get());

        browser.awaitText(card("Nodes") + " tbody tr + tr", "small", "blocked task", "1 lent, 1 free");
        browser.awaitText(card("Waiting work"), "1 task", "1 absent");
        goTo("autoscaler");
        browser.awaitText(card("Decisions"), "launch", "waiting work needs it", "joined");
        awaitPainted("Demand and supply");
        goTo("jobs");
        browser.awaitText(card("Running"), cluster.jobId());
        goTo("jobs/" + cluster.jobId());
        browser.awaitText(card("Unfinished tasks"), "parent", "blocked", "child", "queued");
        browser.awaitText("header.heading", "Owned by " + ThisProgram.user());
        browser.awaitText(card("Command"), "java ");
        parent.cancel();
    }

    private void seeAFailureAndKeepReadingItThroughUpdates(Cluster cluster) {
        assertThrows(TaskFailedException.class, cluster.task().named(MARKUP).run(() -> {
            System.out.println(MARKUP);
            throw new IllegalStateException(MARKUP, new IOException("the cause"));
        })::get);

        browser.awaitText(card("Failures"), MARKUP);
        browser.awaitText(card("Output"), MARKUP);
        browser.run("[...document.querySelectorAll('summary')].find(each => each.firstChild.innerText === \"" + MARKUP
                + "\").id = 'read'");
        browser.enter("#read");
        browser.awaitText(
                "details[open] pre", MARKUP, "DashboardTest.java", "Caused by: java.io.IOException: the cause");
        assertEquals("0", browser.run("document.images.length"));
        awaitPainted("Timeline");

        browser.run("getSelection().selectAllChildren(document.querySelector('details[open] pre'))");
        String selected = browser.run("getSelection().toString()");
        assertThrows(TaskFailedException.class, cluster.task().named("later").run(() -> {
            throw new IllegalStateException("another");
        })::get);
        browser.awaitText(card("Failures"), "later", "the cause");
        assertEquals("read", browser.run("document.activeElement.id"));
        assertEquals(selected, browser.run("getSelection().toString()"));

        browser.run("document.querySelector('troupe-chart').focus()");
        browser.call("Input.dispatchKeyEvent", Map.of("type", "keyDown", "key", "End"));
        browser.awaitText(card("Timeline"), "later failed on small");
    }

    private void seeAnExperiment(Cluster cluster) {
        var _ = Experiment.of(trial -> {
                    trial.report(Map.of("loss", 9));
                    double x = trial.params().getDouble("x");
                    trial.report(Map.of("loss", x, "speed", x + 40));
                })
                .space(Space.builder().grid("x", 2.5, 1.25).build())
                .minimize("loss")
                .maximize("speed")
                .maxConcurrent(1)
                .quiet()
                .directory(home.resolve("search"))
                .run(cluster);

        goTo("experiments");
        browser.awaitText("main", "search", "2 completed");
        browser.enter("td.name a");
        browser.awaitText(card("Trials") + " tbody tr", "best", "1.25");
        awaitPainted("Curves");
        browser.awaitText(card("Trials"), "front", "42.5");
        awaitPainted("Front");
    }

    private void changeTheTheme() {
        String background = "getComputedStyle(document.body).backgroundColor";
        String before = browser.run(background);
        browser.enter("#theme");
        assertNotEquals(before, browser.run(background));
    }

    /** Axes are grey, so a strong colour is data. */
    private void awaitPainted(String title) {
        await(
                title + " shows data",
                () -> browser.run("""
                (canvas => canvas?.getContext('2d').getImageData(0, 0, canvas.width, canvas.height).data
                    .some((red, i, all) => i %% 4 === 0 && all[i + 3] === 255 && Math.abs(red - all[i + 1]) > 60)
                )(document.querySelector("%s canvas"))""".formatted(card(title))).equals("true"));
    }
}
