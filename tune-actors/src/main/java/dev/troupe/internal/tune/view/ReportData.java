package dev.troupe.internal.tune.view;

import com.fasterxml.jackson.core.JsonGenerator;
import dev.troupe.internal.tune.search.Goal;
import dev.troupe.internal.tune.view.Overview.Report;
import dev.troupe.internal.tune.view.Overview.Row;
import dev.troupe.internal.tune.view.Overview.State;
import dev.troupe.tune.Parameter;
import java.io.IOException;
import java.io.StringWriter;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.EnumMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Collectors;

/** Picks what the report shows, and writes it as a JavaScript value. Counts and bests are always those of all trials. */
final class ReportData {
    private static final int MAX_TRIALS = 10_000;
    private static final int MAX_CELLS = 150_000;
    private static final int MAX_PARAMETERS = 40;
    private static final int MAX_METRICS = 12;
    private static final int MAX_CURVES = 150;
    private static final int BEST_CURVES = 10;
    private static final int MAX_CURVE_VALUES = 100_000;
    private static final int MAX_CURVE_POINTS = 500;
    private static final int MAX_STEPS = 2_000;
    private static final int MAX_ERRORS = 100;
    private static final int MAX_IDS_PER_ERROR = 20;
    private static final int TEXT_COLUMNS = 120;
    private static final int ERROR_COLUMNS = 6_000;

    private final Overview overview;
    private final List<Row> trials;
    private final JsonGenerator json;
    private final List<String> metrics = new ArrayList<>();
    private final List<String> parameters = new ArrayList<>();

    /** Each text of a parameter is written once, and the trials refer to it by number. */
    private final Map<String, Integer> texts = new LinkedHashMap<>();

    private ReportData(Overview overview, JsonGenerator json) {
        this.overview = overview;
        this.trials = overview.trials();
        this.json = json;
    }

    static String of(Overview overview) throws IOException {
        StringWriter text = new StringWriter();
        try (JsonGenerator json = FileFormats.JSON.createGenerator(text)) {
            new ReportData(overview, json).write();
        }
        return text.toString();
    }

    private void write() throws IOException {
        json.writeStartObject();
        summary();
        columns();
        List<Integer> ranked = ranked();
        int room = Math.min(MAX_TRIALS, MAX_CELLS / (metrics.size() + parameters.size()));
        Set<String> front = overview.goal().objectives().size() > 1
                ? overview.front().stream().map(Row::id).collect(Collectors.toSet())
                : Set.of();
        Set<Integer> picked = new HashSet<>(pick(ranked, room / 10, room));
        picked.addAll(pick(
                ranked.stream()
                        .filter(index -> front.contains(trials.get(index).id()))
                        .toList(),
                1,
                room / 10));
        List<Integer> listed = ranked.stream().filter(picked::contains).toList();
        goal();
        numbers("front", listed, row -> front.contains(row.id()));
        numbers(
                "infeasible",
                listed,
                row -> overview.isScored(row) && !overview.goal().isMetBy(row.scores()));
        json.writeArrayFieldStart("trials");
        for (int index : listed) {
            trial(index);
        }
        json.writeEndArray();
        curves(listed);
        steps();
        errors();
        json.writeFieldName("texts");
        FileFormats.value(json, List.copyOf(texts.keySet()));
        json.writeEndObject();
    }

    private void summary() throws IOException {
        json.writeStringField("name", DisplayText.cut(overview.name(), TEXT_COLUMNS));
        json.writeBooleanField("maximize", overview.maximize());
        json.writeBooleanField("hasBest", overview.best().isPresent());
        json.writeNumberField("total", trials.size());
        json.writeNumberField("planned", overview.planned() == Integer.MAX_VALUE ? 0 : overview.planned());
        json.writeStringField("elapsed", DisplayText.duration(overview.elapsedMs()));
        Map<State, Integer> states = new EnumMap<>(State.class);
        long reports = 0;
        for (Row row : trials) {
            states.put(row.state(), states.getOrDefault(row.state(), 0) + 1);
            reports += row.reports().size();
        }
        json.writeNumberField("reports", reports);
        json.writeObjectFieldStart("states");
        for (Map.Entry<State, Integer> state : states.entrySet()) {
            json.writeNumberField(StatusLines.word(state.getKey()), state.getValue());
        }
        json.writeEndObject();
    }

    private void goal() throws IOException {
        Goal goal = overview.goal();
        json.writeBooleanField("byBest", goal.byBest());
        json.writeFieldName("directions");
        FileFormats.value(
                json,
                goal.objectives().stream()
                        .limit(MAX_METRICS)
                        .map(Goal.Objective::direction)
                        .toList());
        json.writeFieldName("constraints");
        FileFormats.value(
                json,
                goal.constraints().stream()
                        .map(each -> DisplayText.cut(each.toString(), TEXT_COLUMNS))
                        .toList());
        json.writeFieldName("importance");
        FileFormats.value(
                json,
                overview.importance().entrySet().stream()
                        .limit(MAX_PARAMETERS)
                        .map(each -> List.<Object>of(DisplayText.cut(each.getKey(), TEXT_COLUMNS), each.getValue()))
                        .toList());
    }

    /** Writes the numbers of the listed trials that pass a test. */
    private void numbers(String name, List<Integer> listed, Predicate<Row> test) throws IOException {
        json.writeFieldName(name);
        FileFormats.value(
                json,
                listed.stream()
                        .filter(index -> test.test(trials.get(index)))
                        .map(index -> index + 1)
                        .toList());
    }

    private void columns() throws IOException {
        List<String> allMetrics = Columns.metrics(overview);
        Map<String, List<Parameter>> allParameters = Columns.parameters(overview);
        json.writeArrayFieldStart("metrics");
        for (String name : allMetrics.subList(0, Math.min(MAX_METRICS, allMetrics.size()))) {
            metrics.add(name);
            json.writeString(DisplayText.cut(name, TEXT_COLUMNS));
        }
        json.writeEndArray();
        json.writeArrayFieldStart("parameters");
        for (Map.Entry<String, List<Parameter>> parameter : allParameters.entrySet()) {
            if (parameters.size() < MAX_PARAMETERS) {
                parameters.add(parameter.getKey());
                json.writeStartObject();
                json.writeStringField("name", DisplayText.cut(parameter.getKey(), TEXT_COLUMNS));
                json.writeStringField("scale", scale(parameter.getValue()));
                json.writeEndObject();
            }
        }
        json.writeEndArray();
        json.writeNumberField(
                "columnsLeftOut", allMetrics.size() - metrics.size() + allParameters.size() - parameters.size());
    }

    private static String scale(List<Parameter> definitions) {
        boolean log = !definitions.isEmpty();
        boolean listed = log;
        for (Parameter each : definitions) {
            log &= each.kind() == Parameter.Kind.LOG_UNIFORM || each.kind() == Parameter.Kind.LOG_INTEGER;
            listed &= !each.values().isEmpty();
        }
        if (listed) {
            return "choice";
        }
        return log ? "log" : "linear";
    }

    /** Returns the trials' indexes, best first; those that failed or have no number are last. */
    private List<Integer> ranked() {
        List<Integer> all = new ArrayList<>();
        for (int i = 0; i < trials.size(); i++) {
            all.add(i);
        }
        all.sort(Comparator.comparing(trials::get, overview.ranking()));
        return all;
    }

    private double loss(int index) {
        return overview.loss(trials.get(index));
    }

    /** Keeps the first few, and fills the room with an even sample of the rest that includes the last. */
    static <T> List<T> pick(List<T> all, int first, int room) {
        if (all.size() <= room) {
            return all;
        }
        List<T> picked = new ArrayList<>(all.subList(0, first));
        for (long i = 1; i <= room - first; i++) {
            picked.add(all.get((int) (first - 1 + i * (all.size() - first) / (room - first))));
        }
        return picked;
    }

    /** Writes number, id, state, iterations, failures, metrics and parameters. A text is its number, in an array. */
    private void trial(int index) throws IOException {
        Row row = trials.get(index);
        json.writeStartArray();
        json.writeNumber(index + 1);
        json.writeString(DisplayText.cut(row.id(), TEXT_COLUMNS));
        json.writeString(StatusLines.word(row.state()));
        json.writeNumber(row.reports().size());
        json.writeNumber(row.failures());
        for (String metric : metrics) {
            json.writeObject(row.scores().get(metric));
        }
        for (String name : parameters) {
            Object value = row.params().asMap().get(name);
            if (value == null || value instanceof Double || value instanceof Integer || exactInScript(value)) {
                json.writeObject(value);
            } else {
                String text = DisplayText.cut(FileFormats.text(value), TEXT_COLUMNS);
                json.writeArray(new int[] {texts.computeIfAbsent(text, _ -> texts.size())}, 0, 1);
            }
        }
        json.writeEndArray();
    }

    private static boolean exactInScript(Object value) {
        return value instanceof Long whole && whole >= -(1L << 53) && whole <= 1L << 53;
    }

    /** For each trial picked and each metric, writes iterations and values in turn. */
    private void curves(List<Integer> listed) throws IOException {
        List<Integer> reported = new ArrayList<>();
        for (int index : listed) {
            if (!trials.get(index).reports().isEmpty()) {
                reported.add(index);
            }
        }
        List<Integer> drawn = pick(reported, BEST_CURVES, MAX_CURVES);
        int points = Math.min(MAX_CURVE_POINTS, MAX_CURVE_VALUES / Math.max(1, drawn.size() * metrics.size()));
        boolean thinned = false;
        json.writeObjectFieldStart("curves");
        for (int index : drawn) {
            json.writeArrayFieldStart(Integer.toString(index + 1));
            for (String metric : metrics) {
                thinned |= curve(trials.get(index), metric, points);
            }
            json.writeEndArray();
        }
        json.writeEndObject();
        json.writeNumberField("thinnedTo", thinned ? points : 0);
    }

    /** Returns whether it left points out. */
    private boolean curve(Row row, String metric, int points) throws IOException {
        List<Report> reports = new ArrayList<>();
        for (Report report : row.reports()) {
            if (report.metrics().containsKey(metric)) {
                reports.add(report);
            }
        }
        json.writeStartArray();
        for (Report report : pick(reports, 1, points)) {
            json.writeNumber(report.iteration());
            json.writeObject(report.metrics().get(metric));
        }
        json.writeEndArray();
        return reports.size() > points;
    }

    /** Writes the number and the value of each contender that beat all before it. */
    private void steps() throws IOException {
        List<Integer> records = new ArrayList<>();
        Predicate<Row> contends = overview.contenders();
        for (int i = 0; i < trials.size(); i++) {
            if (contends.test(trials.get(i)) && (records.isEmpty() || loss(i) < loss(records.getLast()))) {
                records.add(i);
            }
        }
        json.writeArrayFieldStart("steps");
        for (int index : pick(records, 1, MAX_STEPS)) {
            json.writeStartArray();
            json.writeNumber(index + 1);
            json.writeObject(trials.get(index).scores().get(overview.metric()));
            json.writeEndArray();
        }
        json.writeEndArray();
    }

    /** Groups the trials by their errors' first lines. */
    private void errors() throws IOException {
        Map<String, List<Row>> byLine = new LinkedHashMap<>();
        for (Row row : trials) {
            if (row.error() != null || row.state() == State.FAILED) {
                byLine.computeIfAbsent(DisplayText.gist(row.error()), _ -> new ArrayList<>())
                        .add(row);
            }
        }
        json.writeNumberField("errorsLeftOut", Math.max(0, byLine.size() - MAX_ERRORS));
        json.writeArrayFieldStart("errors");
        for (List<Row> rows : new ArrayList<>(byLine.values()).subList(0, Math.min(MAX_ERRORS, byLine.size()))) {
            json.writeStartObject();
            String error = Objects.requireNonNullElse(rows.getFirst().error(), "No reason was recorded.");
            json.writeStringField("text", DisplayText.cut(error.strip(), ERROR_COLUMNS));
            json.writeNumberField("count", rows.size());
            json.writeArrayFieldStart("trials");
            for (Row row : rows.subList(0, Math.min(MAX_IDS_PER_ERROR, rows.size()))) {
                json.writeString(
                        DisplayText.cut(row.id(), TEXT_COLUMNS) + (row.state() == State.FAILED ? "" : " (retried)"));
            }
            json.writeEndArray();
            json.writeEndObject();
        }
        json.writeEndArray();
    }
}
