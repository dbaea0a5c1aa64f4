package dev.troupe.internal.tune.store;

import dev.troupe.internal.tune.core.Checkpoint;
import dev.troupe.internal.tune.core.Fact;
import dev.troupe.tune.Params;
import dev.troupe.tune.Space;
import dev.troupe.tune.TrialResult;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Facts as the journal has them. These names are part of the stored format, and those of the classes are not. */
final class FactFormat {
    private static final Pattern TRIAL = Pattern.compile("trial_\\d+");

    private FactFormat() {}

    static Fields write(Fact fact) {
        return switch (fact) {
            case Fact.Added added ->
                of("added", added.trial()).put("params", added.params().asMap()).put("suggested", added.suggested());
            case Fact.Reported report ->
                of("reported", report.trial())
                        .put("iteration", report.iteration())
                        .put("metrics", report.metrics())
                        .put("at_ms", report.atMs())
                        .put("took_ms", report.tookMs())
                        .put("node", report.node())
                        .put("checkpoint", report.checkpoint() == null ? null : write(report.checkpoint()));
            case Fact.Failed failed -> of("failed", failed.trial()).put("error", failed.error());
            case Fact.Paused paused -> of("paused", paused.trial());
            case Fact.Resumed resumed -> of("resumed", resumed.trial());
            case Fact.Exploited exploit ->
                of("exploited", exploit.trial())
                        .put("donor", exploit.donor())
                        .put("params", exploit.params().asMap())
                        .put("checkpoint", write(exploit.checkpoint()));
            case Fact.Ended ended ->
                of("ended", ended.trial()).put("status", ended.status().name()).put("error", ended.error());
            case Fact.Learnt learnt ->
                of("learnt", null)
                        .put("params", learnt.params().asMap())
                        .put("metrics", learnt.metrics())
                        .put("iterations", learnt.iterations());
            case Fact.Stalled _ -> of("stalled", null);
        };
    }

    private static Fields of(String fact, @Nullable String trial) {
        return new Fields().put("fact", fact).put("trial", trial);
    }

    private static Fields write(Checkpoint checkpoint) {
        return new Fields()
                .put("number", checkpoint.number())
                .put("iteration", checkpoint.iteration())
                .put("folder", checkpoint.folder());
    }

    static Fact read(Fields fields, Space space) {
        String fact = fields.text("fact");
        if (fact.equals("stalled")) {
            return new Fact.Stalled();
        } else if (fact.equals("learnt")) {
            return new Fact.Learnt(
                    paramsIn(fields, space), metricsIn(fields.object("metrics")), fields.count("iterations"));
        }
        String trial = fields.text("trial");
        if (!isTrial(trial)) {
            throw new IllegalArgumentException(trial + " is no trial's name");
        }
        return switch (fact) {
            case "added" -> new Fact.Added(trial, paramsIn(fields, space), fields.flag("suggested"));
            case "reported" ->
                new Fact.Reported(
                        trial,
                        fields.count("iteration"),
                        metricsIn(fields.object("metrics")),
                        fields.whole("at_ms"),
                        fields.whole("took_ms"),
                        fields.text("node"),
                        fields.has("checkpoint") ? checkpointIn(fields) : null);
            case "failed" -> new Fact.Failed(trial, fields.text("error"));
            case "paused" -> new Fact.Paused(trial);
            case "resumed" -> new Fact.Resumed(trial);
            case "exploited" ->
                new Fact.Exploited(trial, fields.text("donor"), paramsIn(fields, space), checkpointIn(fields));
            case "ended" ->
                new Fact.Ended(
                        trial,
                        TrialResult.Status.valueOf(fields.text("status")),
                        fields.has("error") ? fields.text("error") : null);
            default -> throw new IllegalArgumentException("there is no such fact as " + fact);
        };
    }

    static boolean isTrial(String name) {
        return TRIAL.matcher(name).matches();
    }

    private static Params paramsIn(Fields fields, Space space) {
        return StoredValues.restore(Params.of(fields.object("params").map()), space);
    }

    private static Map<String, Double> metricsIn(Fields fields) {
        Map<String, Double> metrics = new LinkedHashMap<>();
        fields.map().keySet().forEach(name -> metrics.put(name, fields.real(name)));
        return Collections.unmodifiableMap(metrics);
    }

    private static Checkpoint checkpointIn(Fields fact) {
        Fields fields = fact.object("checkpoint");
        return new Checkpoint(fields.count("number"), fields.count("iteration"), fields.flag("folder"));
    }
}
