package dev.troupe.it.cluster;

import static dev.troupe.it.cluster.Jobs.assertMentions;
import static dev.troupe.it.cluster.Jobs.head;
import static java.util.Objects.requireNonNull;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;
import static org.junit.jupiter.api.DynamicTest.dynamicTest;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import dev.troupe.testkit.TestCluster;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.DynamicTest;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestFactory;
import org.junit.jupiter.api.condition.EnabledIfSystemProperty;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;

/** Plays the {@code behaviour} of {@code launcher.json}. The property {@code troupe.cases} names the file's directory. */
@Tag("servers")
@EnabledIfSystemProperty(named = "troupe.cases", matches = ".+")
class ExecConformanceTest {
    private static final String PRINTS = " -n 1 sh -c 'echo out; echo err >&2'";
    private static final String READS = " -n 2 sh -c 'echo $TROUPE_RANK$(cat)'";

    /** The options and the program that make each scenario. */
    private static final Map<String, String> LINES = Map.ofEntries(
            Map.entry("all-zero", "-n 2 true"),
            Map.entry("one-fails", "-n 3 sh -c 'test $TROUPE_RANK = 1 && exit 7; sleep 600'"),
            Map.entry(
                    "first-failure-wins",
                    "-n 3 sh -c 'trap \"exit 3\" TERM; test $TROUPE_RANK = 2 && exit 5; sleep 600 & wait'"),
            Map.entry("signal", "-n 2 sh -c 'test $TROUPE_RANK = 1 && kill -9 $$; sleep 600'"),
            Map.entry("no-executable", "-n 1 no-such-tool"),
            Map.entry("timeout", "-n 1 --timeout 1 sleep 600"),
            Map.entry("default", READS),
            Map.entry("rank-1", "--stdin 1" + READS),
            Map.entry("none", "--stdin none" + READS),
            Map.entry("tag", "--output tag" + PRINTS),
            Map.entry("timestamp", "--output timestamp" + PRINTS),
            Map.entry("both", "--output tag,timestamp" + PRINTS));

    /** What is left out, and must be refused by name. */
    private static final Map<String, String> REFUSED = Map.of(
            "tolerate-nonzero", "--runtime-options error-nonzero-status=false",
            "tag-fullname", "--output tag-fullname",
            "tag-detailed", "--output tag-detailed");

    @RegisterExtension
    static final TestCluster nodes = TestCluster.of(head("head").cpus(3));

    @TempDir
    Path folder;

    private static JsonNode behaviour() throws IOException {
        Path file = Path.of(System.getProperty("troupe.cases"), "launcher.json");
        return new ObjectMapper().readTree(file.toFile()).required("behaviour");
    }

    @TestFactory
    Stream<DynamicTest> eachScenarioEndsAsExpected() throws IOException {
        JsonNode behaviour = behaviour();
        return Stream.of("exit", "stdin", "tagging")
                .flatMap(section -> behaviour.required(section).valueStream())
                .map(each -> dynamicTest(
                        each.get("id").asText(), () -> play(each.get("id").asText(), each.get("expect"))));
    }

    private void play(String id, JsonNode expect) throws Exception {
        Shell shell = new Shell(folder, nodes);
        if (REFUSED.containsKey(id)) {
            Shell.Ended refused = shell.run("troupe exec " + REFUSED.get(id) + " true");
            assertEquals(2, refused.code());
            assertMentions(refused.err(), id.startsWith("tag") ? id : "--runtime-options", "not supported");
            return;
        }
        Shell.Ended ended = shell.run("printf hi | troupe exec " + requireNonNull(LINES.get(id), id));
        JsonNode exit = expect.path("exit");
        assertTrue(exit.isTextual() ? ended.code() != 0 : ended.code() == exit.asInt(), ended::toString);
        if (expect.has("message_names_rank")) {
            assertMentions(ended.err(), "rank " + expect.get("message_names_rank"));
        } else if (expect.has("reads")) {
            assertEquals(
                    List.of(
                            "0" + expect.at("/reads/0").asText(),
                            "1" + expect.at("/reads/1").asText()),
                    ended.sortedLines());
        } else if (expect.has("lines")) {
            assertEquals(
                    expect.get("lines").valueStream().map(JsonNode::asText).toList(),
                    (ended.out() + ended.err()).lines().toList());
        } else if (expect.has("pattern")) {
            String line = expect.get("pattern")
                    .asText()
                    .replace("JOB,RANK", "1,0")
                    .replace("STREAM", "stdout")
                    .replace("TEXT", "out");
            assertEquals(line + "\n", ended.out().replaceFirst("\\d{4}-[\\d-]+T[\\d:.]+Z", "DATE"));
        }
    }

    @Test
    void signalsAreForwarded() throws Exception {
        List<String> names = behaviour()
                .required("forwarded_signals")
                .valueStream()
                .map(JsonNode::asText)
                .toList();
        Shell shell = new Shell(folder, nodes);
        String traps = names.stream()
                .map(name -> "trap \"echo " + name + "\" " + name + "; ")
                .collect(Collectors.joining());
        Process exec = shell.start(
                "exec troupe exec -n 1 sh -c '" + traps + "echo $$ > pids; while :; do sleep 0.1; done 2>/dev/null'");
        long rank = shell.awaitProcesses("pids", 1).getFirst().pid();
        // A shell runs pending traps by their signals' numbers, so each is awaited before the next is sent.
        StringBuilder trapped = new StringBuilder();
        for (String name : names) {
            signal(name, exec);
            if (name.equals("TSTP")) {
                TestCluster.await("both have stopped", () -> isStopped(rank) && isStopped(exec.pid()));
                signal("CONT", exec);
                TestCluster.await("the rank goes on", () -> !isStopped(rank));
            }
            trapped.append(name.equals("TSTP") ? "CONT" : name).append('\n');
            TestCluster.await(name + " arrives", () -> shell.read("stdout").contentEquals(trapped));
        }
        exec.destroy();
        assertEquals(143, shell.await(exec).code());
    }

    private static void signal(String name, Process process) throws Exception {
        assertEquals(
                0,
                new ProcessBuilder("sh", "-c", "kill -s " + name + " " + process.pid())
                        .start()
                        .waitFor());
    }

    private boolean isStopped(long pid) {
        return new Shell(folder, nodes).read("/proc/" + pid + "/stat").contains(") T ");
    }
}
