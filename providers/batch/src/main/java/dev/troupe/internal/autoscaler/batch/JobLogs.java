package dev.troupe.internal.autoscaler.batch;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.troupe.internal.home.Home;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** The folder in which a cluster's jobs run, and write a log each. */
record JobLogs(Path folder) {
    private static final int ENDED_KEPT = 100;
    private static final int TAIL_BYTES = 2048;
    private static final int LINES_SHOWN = 3;

    Path of(String id) {
        return folder.resolve("troupe-" + id + ".log");
    }

    /** Makes the folder, and deletes the oldest logs but those of the given launches. */
    void makeRoom(Set<String> active) throws IOException {
        Home.create(folder);
        Map<Path, Long> changed = new HashMap<>();
        try (DirectoryStream<Path> logs = Files.newDirectoryStream(folder, "troupe-*.log")) {
            logs.forEach(log -> changed.put(log, log.toFile().lastModified()));
        }
        active.forEach(id -> changed.remove(of(id)));
        for (Map.Entry<Path, Long> old : changed.entrySet().stream()
                .sorted(Map.Entry.<Path, Long>comparingByValue().reversed())
                .skip(ENDED_KEPT)
                .toList()) {
            Files.deleteIfExists(old.getKey());
        }
    }

    /** Deletes the script that a job which was killed has left beside its log. */
    void dropScript(String id) throws IOException {
        Files.deleteIfExists(folder.resolve("troupe-" + id + ".sh"));
    }

    /** Says where a job's log is, and how it ends. */
    String describe(String id) {
        Path log = of(id);
        try (InputStream in = Files.newInputStream(log)) {
            in.skipNBytes(Math.max(0, Files.size(log) - TAIL_BYTES));
            List<String> lines = new String(in.readNBytes(TAIL_BYTES), UTF_8)
                    .lines()
                    .filter(line -> !line.isBlank() && !line.startsWith("srun:"))
                    .toList();
            return "its log is " + log
                    + (lines.isEmpty()
                            ? ""
                            : ", which ends: "
                                    + String.join(
                                            " | ",
                                            lines.subList(Math.max(0, lines.size() - LINES_SHOWN), lines.size())));
        } catch (IOException _) {
            return "it wrote no log to " + folder + ", which the machines must share with the head";
        }
    }
}
