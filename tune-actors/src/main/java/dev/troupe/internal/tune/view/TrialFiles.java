package dev.troupe.internal.tune.view;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.core.JsonGenerator;
import dev.troupe.internal.home.AtomicFile;
import dev.troupe.internal.tune.view.Overview.Report;
import dev.troupe.internal.tune.view.Overview.Row;
import dev.troupe.internal.tune.view.Overview.State;
import dev.troupe.tune.Params;
import java.io.IOException;
import java.io.RandomAccessFile;
import java.io.StringWriter;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.time.ZoneId;
import java.time.format.DateTimeFormatter;
import java.util.Arrays;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.StringJoiner;
import java.util.TreeMap;
import java.util.TreeSet;
import org.jspecify.annotations.Nullable;

/**
 * Writes a trial's {@code params.json}, {@code result.json} and {@code progress.csv} as Ray Tune lays them out, and its {@link EventFile}. A metric
 * that has the name of one of Ray's fields is written as {@code metrics/NAME}. One thread at a time may write a folder.
 * Nothing is synced, as the journal can give all of it again.
 */
public final class TrialFiles {
    private static final String PARAMS = "params.json";
    private static final String RESULT = "result.json";
    private static final String PROGRESS = "progress.csv";

    /** The total is last, so that the next report finds it at the end of the file. */
    private static final String FIELDS =
            "timestamp,checkpoint_dir_name,done,training_iteration,trial_id,date,hostname,time_this_iter_s,time_total_s";

    private static final Set<String> TAKEN = Set.of((FIELDS + ",config").split(",", -1));
    private static final DateTimeFormatter DATE = DateTimeFormatter.ofPattern("uuuu-MM-dd_HH-mm-ss", Locale.ROOT);
    private static final int TOTAL_MAX_BYTES = 32;
    private static final int PAGE_BYTES = 4096;

    private TrialFiles() {}

    /** Brings the files up to date, and makes the folder if need be. */
    public static void write(Path trialFolder, Row row) throws IOException {
        Set<String> metrics = new TreeSet<>(row.metrics().keySet());
        for (Report report : row.reports()) {
            metrics.addAll(report.metrics().keySet());
        }
        StringBuilder result = new StringBuilder();
        StringBuilder progress = new StringBuilder(header(metrics));
        long totalMs = 0;
        int left = row.reports().size();
        for (Report report : row.reports()) {
            totalMs += report.tookMs();
            Line line = new Line(row.id(), report, totalMs, --left == 0 && done(row));
            result.append(line.json());
            progress.append(line.csv(metrics));
        }
        if (!Files.isDirectory(trialFolder)) {
            Files.createDirectories(trialFolder);
        }
        writeParams(trialFolder, row.params());
        put(trialFolder.resolve(RESULT), result.toString());
        put(trialFolder.resolve(PROGRESS), progress.toString());
        if (!row.reports().isEmpty()) {
            put(trialFolder.resolve(EventFile.NAME), EventFile.of(row.reports()));
        }
    }

    /**
     * Adds the row's last report, at a cost that does not grow with their number. Unless the files have the right columns
     * and end with the report before it, they are written anew: so a torn line, a missed report or a rollback mends itself.
     */
    public static void append(Path trialFolder, Row row) throws IOException {
        if (row.reports().size() < 2 || !extend(trialFolder, row)) {
            write(trialFolder, row);
        }
    }

    private static boolean extend(Path trialFolder, Row row) throws IOException {
        Path resultFile = trialFolder.resolve(RESULT);
        Path progressFile = trialFolder.resolve(PROGRESS);
        Path eventFile = trialFolder.resolve(EventFile.NAME);
        if (!Files.exists(resultFile) || !Files.exists(progressFile) || !Files.exists(eventFile)) {
            return false;
        }
        Report last = row.reports().getLast();
        Report previous = row.reports().get(row.reports().size() - 2);
        Set<String> metrics = new TreeSet<>(row.metrics().keySet());
        metrics.addAll(last.metrics().keySet());
        try (RandomAccessFile result = new RandomAccessFile(resultFile.toFile(), "rw");
                RandomAccessFile progress = new RandomAccessFile(progressFile.toFile(), "rw");
                RandomAccessFile events = new RandomAccessFile(eventFile.toFile(), "rw")) {
            long totalMs = totalMs(progress);
            Line before = new Line(row.id(), previous, totalMs, false);
            if (!startsWith(progress, header(metrics))
                    || !endsWith(progress, before.csv(metrics).getBytes(UTF_8))
                    || !endsWith(result, before.json().getBytes(UTF_8))
                    || !endsWith(events, EventFile.recordOf(previous))) {
                return false;
            }
            // Having read their last lines, we stand at the files' ends.
            Line line = new Line(row.id(), last, totalMs + last.tookMs(), done(row));
            result.write(line.json().getBytes(UTF_8));
            progress.write(line.csv(metrics).getBytes(UTF_8));
            events.write(EventFile.recordOf(last));
        }
        if (!row.params().equals(last.params()) || !last.params().equals(previous.params())) {
            writeParams(trialFolder, row.params());
        }
        return true;
    }

    /** Returns the file's last cell, or -1 if that is no number. */
    private static long totalMs(RandomAccessFile progress) throws IOException {
        byte[] end = new byte[(int) Math.min(TOTAL_MAX_BYTES, progress.length())];
        progress.seek(progress.length() - end.length);
        progress.readFully(end);
        String text = new String(end, UTF_8);
        try {
            return Math.round(1000 * Double.parseDouble(text.substring(text.lastIndexOf(',') + 1)));
        } catch (NumberFormatException e) {
            return -1;
        }
    }

    private static boolean startsWith(RandomAccessFile file, String text) throws IOException {
        return holds(file, 0, text.getBytes(UTF_8));
    }

    private static boolean endsWith(RandomAccessFile file, byte[] bytes) throws IOException {
        long position = file.length() - bytes.length;
        return position >= 0 && holds(file, position, bytes);
    }

    private static boolean holds(RandomAccessFile file, long position, byte[] expected) throws IOException {
        byte[] found = new byte[expected.length];
        file.seek(position);
        return file.read(found) == found.length && Arrays.equals(expected, found);
    }

    private static boolean done(Row row) {
        return row.state() == State.COMPLETED || row.state() == State.STOPPED;
    }

    private static void writeParams(Path trialFolder, Params params) throws IOException {
        StringWriter text = new StringWriter();
        try (JsonGenerator json = FileFormats.JSON.createGenerator(text).useDefaultPrettyPrinter()) {
            FileFormats.value(json, params.asMap());
        }
        put(trialFolder.resolve(PARAMS), text.append('\n').toString());
    }

    private static void put(Path file, String text) throws IOException {
        put(file, text.getBytes(UTF_8));
    }

    /** Replacing a file makes some file systems write it out at once, so what fits in one page is written in place. */
    private static void put(Path file, byte[] content) throws IOException {
        try (RandomAccessFile out = new RandomAccessFile(file.toFile(), "rw")) {
            long length = out.length();
            if (length == content.length && holds(out, 0, content)) {
                return;
            }
            if (Math.max(length, content.length) <= PAGE_BYTES) {
                out.seek(0);
                out.write(content);
                if (length > content.length) {
                    out.setLength(content.length);
                }
                return;
            }
        }
        AtomicFile.replace(file, content);
    }

    private static String header(Set<String> metrics) {
        StringBuilder header = new StringBuilder();
        for (String metric : metrics) {
            header.append(FileFormats.cell(FileFormats.column(metric, TAKEN))).append(',');
        }
        return header.append(FIELDS).append('\n').toString();
    }

    private record Line(String trial, Report report, long totalMs, boolean done) {
        /** Returns Ray's fields, in the order of {@link #FIELDS}. */
        private List<@Nullable Object> fields() {
            return Arrays.asList(
                    report.atMs() / 1000,
                    report.checkpoint(),
                    done,
                    report.iteration(),
                    trial,
                    DATE.format(Instant.ofEpochMilli(report.atMs()).atZone(ZoneId.systemDefault())),
                    report.node(),
                    report.tookMs() / 1000.0,
                    totalMs / 1000.0);
        }

        String json() {
            Map<String, @Nullable Object> line = new LinkedHashMap<>();
            new TreeMap<>(report.metrics()).forEach((name, value) -> line.put(FileFormats.column(name, TAKEN), value));
            Iterator<String> names = List.of(FIELDS.split(",", -1)).iterator();
            fields().forEach(value -> line.put(names.next(), value));
            line.put("config", report.params().asMap());
            return FileFormats.json(line) + "\n";
        }

        String csv(Set<String> metrics) {
            StringJoiner cells = new StringJoiner(",", "", "\n");
            for (String metric : metrics) {
                cells.add(FileFormats.cell(report.metrics().get(metric)));
            }
            for (Object value : fields()) {
                cells.add(
                        value instanceof Boolean truth
                                ? (truth ? "True" : "False")
                                : FileFormats.cell(Objects.toString(value, "")));
            }
            return cells.toString();
        }
    }
}
