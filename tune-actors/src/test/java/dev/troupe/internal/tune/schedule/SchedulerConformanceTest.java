package dev.troupe.internal.tune.schedule;

import static org.junit.jupiter.api.Assertions.assertEquals;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import dev.troupe.tune.Decision;
import dev.troupe.tune.Params;
import dev.troupe.tune.Scheduler;
import dev.troupe.tune.Schedulers;
import dev.troupe.tune.Space;
import dev.troupe.tune.TrialResult;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Stream;
import java.util.stream.StreamSupport;
import org.junit.jupiter.api.Named;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.condition.EnabledIfSystemProperty;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** Plays Ray's cases of {@code schedulers.json}. The property {@code troupe.cases} names the file's directory. */
@Tag("servers")
@EnabledIfSystemProperty(named = "troupe.cases", matches = ".+")
class SchedulerConformanceTest {
    private final Set<String> ended = new TreeSet<>();

    static Stream<Named<JsonNode>> cases() throws IOException {
        Path file = Path.of(System.getProperty("troupe.cases"), "schedulers.json");
        return StreamSupport.stream(
                        new ObjectMapper().readTree(file.toFile()).get("cases").spliterator(), false)
                .filter(each -> each.get("scheduler").asText().startsWith("ray_"))
                .map(each -> Named.of(each.get("id").asText(), each));
    }

    @ParameterizedTest
    @MethodSource("cases")
    void decidesAsRayDoes(JsonNode given) {
        Scheduler.Schedule schedule = scheduler(given).start(Space.builder().build(), 0);
        given.get("trials").forEach(trial -> schedule.added(trial.asText(), Params.of(Map.of())));
        // Ray knows all its trials from the start. This is how our schedules learn that no more will come.
        assertEquals(List.of(), schedule.stalled());

        for (JsonNode event : given.get("events")) {
            String trial = event.get(1).asText();
            String operation = event.get(0).asText();
            if (operation.equals("error")) {
                end(schedule, trial, TrialResult.Status.FAILED);
                continue;
            }
            double value = event.get(3).asDouble();
            double loss = given.get("mode").asText().equals("max") ? -value : value;
            List<Decision> decisions = schedule.reported(trial, event.get(2).asInt(), loss, true);
            noteStops(decisions);
            if (operation.equals("complete")) {
                end(schedule, trial, TrialResult.Status.COMPLETED);
            } else if (!event.get(4).isNull()) {
                assertEquals(expected(given, event), verdict(decisions, trial), event.toString());
            }
        }

        if (!given.get("stopped_at_end").isNull()) {
            Set<String> expected = new TreeSet<>();
            given.get("stopped_at_end").forEach(trial -> expected.add(trial.asText()));
            assertEquals(expected, ended);
        }
    }

    /** Ray lets NaN pass. We rank it last, so it stops at each rung of that case. */
    private static String expected(JsonNode given, JsonNode event) {
        boolean atRung = given.get("id").asText().equals("asha-nan")
                && Set.of(1, 2, 4, 8).contains(event.get(2).asInt());
        return atRung && Double.isNaN(event.get(3).asDouble())
                ? "STOP"
                : event.get(4).asText();
    }

    private static String verdict(List<Decision> decisions, String trial) {
        return decisions.stream()
                .filter(decision -> decision.trial().equals(trial))
                .map(decision -> ends(decision) ? "STOP" : decision.kind().name())
                .findFirst()
                .orElse("CONTINUE");
    }

    private void end(Scheduler.Schedule schedule, String trial, TrialResult.Status status) {
        ended.add(trial);
        noteStops(schedule.ended(trial, status));
    }

    private void noteStops(List<Decision> decisions) {
        decisions.stream().filter(SchedulerConformanceTest::ends).forEach(decision -> ended.add(decision.trial()));
    }

    private static Scheduler scheduler(JsonNode given) {
        JsonNode params = given.get("params");
        // Iterations are whole, so a grace of 2.5 ends at the third.
        int grace = (int) Math.ceil(params.path("grace_period").asDouble());
        int max = params.path("max_t").asInt();
        int factor = params.path("reduction_factor").asInt();
        int minTrials = params.path("min_samples_required").asInt();
        return switch (given.get("scheduler").asText()) {
            case "ray_asha" ->
                Schedulers.asha(
                        max, grace, factor, params.get("stop_last_trials").asBoolean());
            case "ray_median" ->
                params.get("hard_stop").asBoolean()
                        ? Schedulers.median(grace, minTrials)
                        : Schedulers.medianPausing(grace, minTrials);
            case "ray_hyperband" -> Schedulers.hyperBand(max, factor);
            default -> throw new AssertionError("no such scheduler: " + given.get("scheduler"));
        };
    }

    /** Ray has one word for a trial that is cut short and one that has had all its iterations. */
    private static boolean ends(Decision decision) {
        return decision.kind() == Decision.Kind.STOP || decision.kind() == Decision.Kind.COMPLETE;
    }
}
