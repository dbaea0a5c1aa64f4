package dev.troupe.internal.tune.core;

import static org.junit.jupiter.api.Assertions.assertNull;

import dev.troupe.Resources;
import dev.troupe.Strategy;
import dev.troupe.internal.tune.search.Goal;
import dev.troupe.internal.tune.trial.TrialCore;
import dev.troupe.internal.wire.Amounts;
import dev.troupe.internal.wire.DesiredTrialState.Phase;
import dev.troupe.internal.wire.Frame;
import dev.troupe.internal.wire.GroupAddress;
import dev.troupe.internal.wire.JobId;
import dev.troupe.internal.wire.Message;
import dev.troupe.internal.wire.RefId;
import dev.troupe.internal.wire.ToJob;
import dev.troupe.internal.wire.ToLedger;
import dev.troupe.internal.wire.ToRecord;
import dev.troupe.internal.wire.TrialId;
import dev.troupe.internal.wire.TrialUpdate;
import dev.troupe.tune.Scheduler;
import dev.troupe.tune.Searcher;
import dev.troupe.tune.Space;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** Runs a real Experiment core and real trials over a ledger that has room for so many groups. Tests play the functions. */
final class FakeCluster {
    private static final JobId JOB = new JobId(1);

    final ExperimentState state;
    final ExperimentCore core;
    final List<Fact> journal = new ArrayList<>();

    /** The attempts that have been launched and have not finished, by trial. */
    final Map<String, ExperimentEffect.Launch> running = new LinkedHashMap<>();

    final Set<GroupAddress> held = new LinkedHashSet<>();
    final Set<GroupAddress> waiting = new LinkedHashSet<>();

    private final Map<TrialId, TrialCore> trials = new HashMap<>();
    private final Deque<Runnable> mail = new ArrayDeque<>();
    private int room;
    private long lastNumber;

    FakeCluster(ExperimentSettings settings, int room) {
        this.room = room;
        state = new ExperimentState(settings);
        core = new ExperimentCore(
                settings,
                state,
                trial -> new GroupAddress(new RefId(JOB.value(), 0, ++lastNumber), null, new TrialId(JOB, 1, trial)));
        tell(new ExperimentEvent.Began());
    }

    static ExperimentSettings settings(
            Searcher searcher, Scheduler scheduler, int trials, int concurrent, int failures) {
        return new ExperimentSettings(
                Space.builder().uniform("x", 0, 1).build(),
                Goal.minimizing("loss"),
                1,
                List.of(),
                searcher,
                scheduler,
                new ExperimentSettings.Limits(trials, concurrent, Integer.MAX_VALUE, Double.NaN, failures, false, 1),
                Strategy.PACK,
                List.of(Amounts.of(Resources.cpus(1))));
    }

    void grow() {
        room++;
        place();
        deliver();
    }

    /** Returns whether the function is to go on. */
    boolean report(ExperimentEffect.Launch attempt, double loss, boolean checkpoint, boolean draining) {
        TrialUpdate.Report report = new TrialUpdate.Report(
                attempt.desired().trial(),
                attempt.desired().counts().attempts(),
                List.of(new TrialUpdate.Metric("loss", loss)),
                1,
                checkpoint ? new RefId(JOB.value(), 1, ++lastNumber) : null,
                false);
        long ticket = ++lastNumber;
        return tell(new ExperimentEvent.Heard(new TrialUpdate.Reported(ticket, report, "node", draining), 0))
                .contains(new ExperimentEffect.Answer(ticket, true));
    }

    void disturb(ExperimentEffect.Launch attempt, Phase blame) {
        tell(new ExperimentEvent.Heard(
                new TrialUpdate.Disturbed(attempt.desired().trial(), blame), 0));
    }

    void finish(ExperimentEffect.Launch attempt, ExperimentEvent.Ending ending) {
        String trial = attempt.desired().trial().name();
        running.remove(trial, attempt);
        tell(new ExperimentEvent.Finished(trial, attempt.desired().counts().attempts(), ending, ending.name()));
    }

    /** Returns what the event itself led to, once all that follows from it has happened. */
    List<ExperimentEffect> tell(ExperimentEvent event) {
        List<ExperimentEffect> effects = handle(event);
        deliver();
        return effects;
    }

    private void deliver() {
        while (!mail.isEmpty()) {
            mail.remove().run();
        }
    }

    private List<ExperimentEffect> handle(ExperimentEvent event) {
        List<ExperimentEffect> effects = core.handle(event);
        for (ExperimentEffect effect : effects) {
            switch (effect) {
                case ExperimentEffect.Write write -> journal.addAll(write.facts());
                case ExperimentEffect.Steer steer -> post(steer.desired().trial(), new ToRecord.Steer(steer.desired()));
                case ExperimentEffect.Launch launch ->
                    assertNull(running.put(launch.desired().trial().name(), launch), "two attempts run at once");
                default -> {}
            }
        }
        return effects;
    }

    private void post(TrialId to, ToRecord message) {
        mail.add(() -> trials.computeIfAbsent(to, _ -> new TrialCore(to.record()))
                .receive(new Frame(JOB, to.record(), null, 0, 0, List.of(message)))
                .forEach(frame -> frame.messages().forEach(this::fromTrial)));
    }

    private void fromTrial(Message message) {
        switch (message) {
            case ToJob.Steered steered when steered.order().step() == TrialUpdate.Step.WAIT -> {}
            case ToJob.Steered steered -> handle(new ExperimentEvent.Heard(steered.order(), 0));
            case ToLedger.WantGroup want
            when held.contains(want.spec().address()) -> ready(want.spec().address());
            case ToLedger.WantGroup want -> waiting.add(want.spec().address());
            case ToLedger.DropGroup drop -> {
                held.remove(drop.group());
                waiting.remove(drop.group());
                post(drop.group().trial(), new ToRecord.GroupEnded(drop.group().id(), drop.why()));
            }
            default -> throw new AssertionError("a trial has sent " + message);
        }
        place();
    }

    private void place() {
        while (held.size() < room && !waiting.isEmpty()) {
            GroupAddress group = waiting.iterator().next();
            waiting.remove(group);
            held.add(group);
            ready(group);
        }
    }

    private void ready(GroupAddress group) {
        post(group.trial(), new ToRecord.GroupReady(group.id()));
    }
}
