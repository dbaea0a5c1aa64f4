package dev.troupe.internal.cli;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;
import static org.junit.jupiter.api.DynamicTest.dynamicTest;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import dev.troupe.internal.ranks.Hostfile;
import dev.troupe.internal.ranks.LaunchRefusal;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.DynamicTest;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.TestFactory;
import org.junit.jupiter.api.condition.EnabledIfSystemProperty;
import org.junit.jupiter.api.io.TempDir;

/** Puts the maps and hostfiles of {@code launcher.json} to the command. The property {@code troupe.cases} names its directory. */
@Tag("servers")
@EnabledIfSystemProperty(named = "troupe.cases", matches = ".+")
class LauncherConformanceTest {
    /** What users would expect, where PRRTE has a quirk. */
    private static final Map<String, String> QUIRKS = Map.of(
            "max-first", "max_slots_below_slots",
            "unknown-word", "parse_error",
            "two-hosts", "parse_error",
            "colon", "aa 3 null",
            "comment-no-newline", "aa 3 null",
            "crlf", "aa 3 null, bb 1 null",
            "keyword-host", "cpu 1 null");

    /** Where Troupe departs from PRRTE on purpose: it reads keys in any case, and PRRTE refuses {@code SLOTS=3}. */
    private static final Map<String, String> DEPARTURES = Map.of("upper", "aa 3 null");

    private static final Map<String, String> REFUSALS = Map.of(
            "not_enough_slots", "not enough slots",
            "hostfile_missing", "there is no such file",
            "no_hosts", "names no host",
            "host_not_in_allocation", "is not in the hostfile");

    @TempDir
    Path folder;

    private static Stream<JsonNode> section(String name) throws IOException {
        Path file = Path.of(System.getProperty("troupe.cases"), "launcher.json");
        return new ObjectMapper().readTree(file.toFile()).required(name).valueStream();
    }

    @TestFactory
    Stream<DynamicTest> ranksGoWhereTheyShould() throws IOException {
        return Stream.concat(section("cases"), section("disputed"))
                .map(each -> dynamicTest(each.get("id").asText(), () -> map(each)));
    }

    private void map(JsonNode each) throws IOException {
        List<String> options = new ArrayList<>(List.of(
                "--local-host",
                each.get("local_host").asText(),
                "--default-slots",
                each.get("cores_per_host").asText()));
        each.get("args").forEach(word -> options.add(word.asText()));
        Path file = folder.resolve(each.get("id").asText());
        if (!each.get("hostfile").isNull()) {
            Files.writeString(file, each.get("hostfile").asText());
        }
        if (Files.exists(file) || each.get("hostfile_missing").asBoolean()) {
            options.addAll(List.of("--hostfile", file.toString()));
        }

        DryRun run = DryRun.of(options);

        JsonNode expected = each.has("expect") ? each.get("expect") : each.required("suggested");
        if (expected.has("refuse")) {
            assertEquals(1, run.code());
            assertTrue(
                    run.complaint().contains(REFUSALS.get(expected.get("refuse").asText())), run.complaint());
        } else {
            assertEquals(
                    expected.get("ranks").valueStream().map(JsonNode::asText).toList(), run.ranks(), run.complaint());
        }
    }

    @TestFactory
    Stream<DynamicTest> hostfilesReadAsTheyShould() throws IOException {
        return section("parse_cases")
                .map(each -> dynamicTest(each.get("id").asText(), () -> {
                    JsonNode expect = each.get("expect");
                    String expected = each.get("quirk").asBoolean()
                            ? QUIRKS.get(each.get("id").asText())
                            : expect.has("refuse")
                                    ? expect.get("refuse").asText()
                                    : expect.get("hosts")
                                            .valueStream()
                                            .map(host -> host.get("name").asText() + " " + host.get("slots") + " "
                                                    + host.get("max_slots"))
                                            .collect(Collectors.joining(", "));
                    assertEquals(
                            DEPARTURES.getOrDefault(each.get("id").asText(), expected),
                            read(each.get("hostfile").asText()));
                }));
    }

    private static String read(String text) {
        try {
            return Hostfile.parse("hosts", text, _ -> false).stream()
                    .map(host -> host.name() + " " + host.slots() + " " + host.maxSlots())
                    .collect(Collectors.joining(", "));
        } catch (LaunchRefusal e) {
            return e.kind().name().toLowerCase(Locale.ROOT);
        }
    }
}
