package dev.troupe.internal.tune.view;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.core.JsonGenerator;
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
import java.time.LocalDateTime;
import java.time.ZoneId;
import java.util.Arrays;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.StringJoiner;
import java.util.TreeMap;
import java.util.TreeSet;

/**
 * Writes a trial's {@code params.json}, {@code result.json} and {@code progress.csv} as Ray Tune lays them out. A metric
 * that has the name of one of Ray's fields is written as {@code metrics/NAME}. One thread at a time may write a folder.
 */
public final class TrialFiles {
    private static final String PARAMS = "params.json";
    private static final String RESULT = "result.json";
    private static final String PROGRESS = "progress.csv";

    /** The total is last, so that the next report finds it at the end of the file. */
    private static final String FIELDS =
            "timestamp,checkpoint_dir_name,done,training_iteration,trial_id,date,hostname,time_this_iter_s,time_total_s";

    private static final Set<String> TAKEN = Set.of((FIELDS + ",config").split(",", -1));
    private static final int TOTAL_MAX_BYTES = 32;
    private static final int PAGE_BYTES = 4096;

    private TrialFiles() {}

    /** Brings the three files up to date, and makes the folder if need be. */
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
        if (!Files.exists(resultFile) || !Files.exists(progressFile)) {
            return false;
        }
        Report last = row.reports().getLast();
        Report previous = row.reports().get(row.reports().size() - 2);
        Set<String> metrics = new TreeSet<>(row.metrics().keySet());
        metrics.addAll(last.metrics().keySet());
        try (RandomAccessFile result = new RandomAccessFile(resultFile.toFile(), "rw");
                RandomAccessFile progress = new RandomAccessFile(progressFile.toFile(), "rw")) {
            long totalMs = totalMs(progress);
            Line before = new Line(row.id(), previous, totalMs, false);
            if (!startsWith(progress, header(metrics))
                    || !endsWith(progress, before.csv(metrics))
                    || !endsWith(result, before.json())) {
                return false;
            }
            // Having read their last lines, we stand at the files' ends.
            Line line = new Line(row.id(), last, totalMs + last.tookMs(), done(row));
            result.write(line.json().getBytes(UTF_8));
            progress.write(line.csv(metrics).getBytes(UTF_8));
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

    private static boolean endsWith(RandomAccessFile file, String text) throws IOException {
        byte[] bytes = text.getBytes(UTF_8);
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
        try (JsonGenerator json = Formats.JSON.createGenerator(text).useDefaultPrettyPrinter()) {
            Formats.value(json, params.asMap());
        }
        put(trialFolder.resolve(PARAMS), text.append('\n').toString());
    }

    /** Replacing a file makes some file systems write it out at once, so what fits in one page is written in place. */
    private static void put(Path file, String text) throws IOException {
        byte[] content = text.getBytes(UTF_8);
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
        Formats.replace(file, content);
    }

    private static String header(Set<String> metrics) {
        StringBuilder header = new StringBuilder();
        for (String metric : metrics) {
            header.append(Formats.cell(Formats.column(metric, TAKEN))).append(',');
        }
        return header.append(FIELDS).append('\n').toString();
    }

    private record Line(String trial, Report report, long totalMs, boolean done) {
        String json() throws IOException {
            StringWriter text = new StringWriter();
            try (JsonGenerator json = Formats.JSON.createGenerator(text)) {
                json.writeStartObject();
                for (Map.Entry<String, Double> metric : new TreeMap<>(report.metrics()).entrySet()) {
                    json.writeNumberField(Formats.column(metric.getKey(), TAKEN), metric.getValue());
                }
                json.writeNumberField("timestamp", report.atMs() / 1000);
                json.writeStringField("checkpoint_dir_name", report.checkpoint());
                json.writeBooleanField("done", done);
                json.writeNumberField("training_iteration", report.iteration());
                json.writeStringField("trial_id", trial);
                json.writeStringField("date", date());
                json.writeStringField("hostname", report.node());
                json.writeNumberField("time_this_iter_s", report.tookMs() / 1000.0);
                json.writeNumberField("time_total_s", totalMs / 1000.0);
                json.writeFieldName("config");
                Formats.value(json, report.params().asMap());
                json.writeEndObject();
            }
            return text.append('\n').toString();
        }

        String csv(Set<String> metrics) {
            StringJoiner cells = new StringJoiner(",", "", "\n");
            for (String metric : metrics) {
                cells.add(Formats.cell(report.metrics().get(metric)));
            }
            return cells.add(Long.toString(report.atMs() / 1000))
                    .add(Formats.cell(Objects.requireNonNullElse(report.checkpoint(), "")))
                    .add(done ? "True" : "False")
                    .add(Integer.toString(report.iteration()))
                    .add(Formats.cell(trial))
                    .add(date())
                    .add(Formats.cell(report.node()))
                    .add(Double.toString(report.tookMs() / 1000.0))
                    .add(Double.toString(totalMs / 1000.0))
                    .toString();
        }

        /** Returns local time as in 2026-03-01_17-05-00. */
        private String date() {
            LocalDateTime time = LocalDateTime.ofInstant(Instant.ofEpochMilli(report.atMs()), ZoneId.systemDefault());
            StringBuilder date = new StringBuilder(time.toLocalDate().toString());
            char separator = '_';
            for (int part : new int[] {time.getHour(), time.getMinute(), time.getSecond()}) {
                date.append(separator).append(part / 10).append(part % 10);
                separator = '-';
            }
            return date.toString();
        }
    }
}
