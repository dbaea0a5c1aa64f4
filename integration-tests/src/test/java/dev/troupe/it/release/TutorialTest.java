package dev.troupe.it.release;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertLinesMatch;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Follows the tutorial word for word: saves its files, runs its commands, and expects their output. */
@Tag("slow")
class TutorialTest {
    private static final Pattern BLOCK = Pattern.compile("(?ms)(?:Save this as `([^`]+)`:\\s+)?^```(\\w+)\\n(.*?)^```");

    @Test
    void eachCommandPrintsWhatThePageShows(@TempDir Path top) throws Exception {
        Commands reader = new Commands(Files.createDirectory(top.resolve("work")), top.resolve("home"));
        int commands = 0;
        try {
            for (MatchResult block : BLOCK.matcher(Files.readString(Commands.CHECKOUT.resolve("docs/tutorial.md")))
                    .results()
                    .toList()) {
                if (block.group(1) != null) {
                    Files.writeString(reader.folder().resolve(block.group(1)), block.group(3));
                    continue;
                }
                assertEquals("console", block.group(2));
                for (String step : block.group(3).substring(2).split("(?m)^\\$ ", -1)) {
                    List<String> lines = step.lines().toList();
                    assertLinesMatch(
                            lines.stream().skip(1).map(TutorialTest::patternOf).toList(),
                            run(reader, lines.getFirst()).lines().toList(),
                            lines.getFirst());
                    commands++;
                }
            }
        } finally {
            run(reader, "troupe down || true");
        }
        assertTrue(commands > 10);
    }

    private static String run(Commands reader, String line) throws IOException, InterruptedException {
        return reader.run(
                        "env",
                        "TROUPE_NO_BUILD=1",
                        "TROUPE_JAVA_OPTS=-XX:TieredStopAtLevel=1 -XX:+UseSerialGC",
                        "PATH=" + Commands.CHECKOUT.resolve("bin") + ":" + System.getenv("PATH"),
                        "sh",
                        "-c",
                        line)
                .out();
    }

    private static String patternOf(String shown) {
        return Stream.of(shown.split(" ?… ?", -1)).map(Pattern::quote).collect(Collectors.joining(".*"));
    }
}
