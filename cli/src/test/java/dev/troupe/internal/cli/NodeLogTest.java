package dev.troupe.internal.cli;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import ch.qos.logback.classic.LoggerContext;
import ch.qos.logback.classic.util.LogbackMDCAdapter;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.PrintStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.FileTime;
import java.nio.file.attribute.PosixFilePermissions;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class NodeLogTest {
    @TempDir
    Path logs;

    @ParameterizedTest
    @ValueSource(strings = {"plain", "100%d (old) {a} b"})
    void filesAreRotatedBoundedAndTheirOwnersAlone(String home) throws IOException {
        Path folder = Files.createDirectory(logs.resolve(home));
        LoggerContext logging = new LoggerContext();
        logging.setMDCAdapter(new LogbackMDCAdapter());
        var logger = logging.getLogger("test");
        logger.addAppender(NodeLog.appender(logging, folder.resolve("node.log"), 1000));

        for (int line = 0; line < 500; line++) {
            logger.info("line {}", line);
        }
        logging.stop();

        Set<Path> files = list(folder);
        assertEquals(
                Stream.of("", ".1", ".2", ".3")
                        .map(end -> folder.resolve("node.log" + end))
                        .collect(Collectors.toSet()),
                files);
        for (Path file : files) {
            assertEquals("rw-------", PosixFilePermissions.toString(Files.getPosixFilePermissions(file)));
            assertTrue(Files.size(file) < 1100, file::toString);
        }
        assertTrue(Files.readString(folder.resolve("node.log")).endsWith("INFO test: line 499\n"));
    }

    @Test
    void onlyTheOldestLogsOfEndedNodesAreDeleted() throws IOException {
        Instant now = Instant.now();
        Path foreign = aged(Files.createDirectory(logs.resolve("mine")), 9000);
        try (LogFolder running = LogFolder.create(logs, "[::1]:7400", now)) {
            List<Path> kept = new ArrayList<>(List.of(foreign, aged(running.path(), 9000)));
            for (int age = 0; age < LogFolder.ENDED_KEPT + 3; age++) {
                try (LogFolder ended = LogFolder.create(logs, "[::1]:7400", now)) {
                    aged(ended.path(), 100 + age);
                    if (age < LogFolder.ENDED_KEPT) {
                        kept.add(ended.path());
                    }
                }
            }

            LogFolder.prune(logs, now);

            assertEquals(Set.copyOf(kept), list(logs));
        }
    }

    @Test
    void cappedOutputEndsWithOneLineThatSaysSo() {
        ByteArrayOutputStream bytes = new ByteArrayOutputStream();
        PrintStream out = new PrintStream(new CappedOutput(bytes, 6, "no more"), true, UTF_8);

        List.of("abcd", "efgh", "ijkl").forEach(out::print);

        assertEquals("abcdef\nno more\n", bytes.toString(UTF_8));
    }

    private static Path aged(Path folder, int seconds) throws IOException {
        return Files.setLastModifiedTime(folder, FileTime.from(Instant.now().minusSeconds(seconds)));
    }

    private static Set<Path> list(Path folder) throws IOException {
        try (Stream<Path> files = Files.list(folder)) {
            return files.collect(Collectors.toSet());
        }
    }
}
