package dev.troupe.it.simulator;

import dev.troupe.internal.tune.core.ExperimentCore;
import dev.troupe.internal.tune.core.ExperimentEffect;
import dev.troupe.internal.tune.core.ExperimentEvent;
import dev.troupe.internal.tune.core.ExperimentState;
import dev.troupe.internal.tune.view.Overview;
import dev.troupe.internal.wire.DesiredTrialState;
import dev.troupe.internal.wire.DesiredTrialState.Phase;
import dev.troupe.internal.wire.FromProcess;
import dev.troupe.internal.wire.GroupAddress;
import dev.troupe.internal.wire.JobReply;
import dev.troupe.internal.wire.TrialId;
import dev.troupe.internal.wire.TrialUpdate;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;

/** An experiment in a driver: the real Experiment core, in a model of its shell. It may be interrupted and resumed. */
final class ExperimentModel {
    /** Less than a ledger waits for word of a group that nobody vouches for, so that this cannot hide a leak. */
    private static final long GROUPS_BACK_WITHIN_MS = 40_000;

    /** Null until the experiment is over. */
    List<Overview.Row> result;

    private final ExperimentPlan plan;
    private final Script script;
    private final World world;
    private final SimulatedSession session;
    private final Runnable then;
    private final ExperimentChecks checks;
    private final Map<GroupAddress, DesiredTrialState> desiredStates = new LinkedHashMap<>();
    private final Map<String, TrialAttempt> running = new HashMap<>();
    private final Set<Long> unanswered = new LinkedHashSet<>();
    private int attempts;
    private long number;
    private ExperimentState book;
    private ExperimentCore core;

    ExperimentModel(Script script, ExperimentPlan plan, Runnable then) {
        this.script = script;
        this.plan = plan;
        this.then = then;
        world = script.world;
        session = script.session;
        checks = new ExperimentChecks(plan);
        world.experiments.add(this);
        begin();
    }

    static void runAny(Script script, Runnable next) {
        ExperimentModel experiment = new ExperimentModel(script, ExperimentPlan.pick(script.world), next);
        if (script.dice.chance(0.2)) {
            script.sleep(script.dice.between(0, script.world.scenario.stormMs()), experiment::interruptAndResume);
        }
    }

    private void begin() {
        long run = session.mintId(1).number();
        number = run;
        book = checks.replay();
        core = new ExperimentCore(
                plan.settings(),
                book,
                trial -> new GroupAddress(session.mintId(1), null, new TrialId(session.job.id, run, trial)));
        session.experiments.put(run, news -> heard(run, news));
        world.history.event("job " + session.job.id + " runs " + plan);
        handle(run, new ExperimentEvent.Began());
    }

    private void interruptAndResume() {
        if (result == null) {
            close(true);
            begin();
        }
    }

    private void heard(long run, TrialUpdate news) {
        Runnable handling = () -> handle(run, new ExperimentEvent.Heard(news, world.nowMs()));
        if (!(news instanceof TrialUpdate.Reported reported)) {
            script.sleep(0, handling);
            return;
        }
        unanswered.add(reported.ticket());
        if (reported.report().checkpoint() == null) {
            script.sleep(0, handling);
            return;
        }
        // A checkpoint is fetched and written by another thread, so later news may overtake its report.
        Script disk = new Script(world, session);
        disk.hand.add(session.borrow(reported.report().checkpoint()));
        disk.get(disk.hand.getFirst(), failure -> {
            disk.stop();
            script.sleep(
                    world.dice.oneOf(0, 2, 2, 200),
                    failure == null
                            ? handling
                            : () -> answer(reported.ticket(), new JobReply.Refused(failure.message())));
        });
    }

    private void handle(long run, ExperimentEvent event) {
        if (run != number || result != null) {
            return;
        }
        core.handle(event).forEach(this::perform);
        if (core.isOver()) {
            close(false);
            result = core.overview("", 0).trials();
            awaitGroups(Math.max(world.nowMs(), world.calmMs()) + GROUPS_BACK_WITHIN_MS);
        }
    }

    private void perform(ExperimentEffect effect) {
        switch (effect) {
            case ExperimentEffect.Keep keep -> checks.keep(keep.trial(), keep.checkpoint());
            case ExperimentEffect.Inherit order -> checks.inherit(order);
            case ExperimentEffect.Show _ -> {}
            case ExperimentEffect.Write write -> write.facts().forEach(checks::write);
            case ExperimentEffect.Discard discard -> checks.discard(discard.trial(), discard.checkpoint());
            case ExperimentEffect.Answer answer ->
                answer(answer.ticket(), answer.goOn() ? new JobReply.Done() : new JobReply.Halt());
            case ExperimentEffect.Steer steer -> steer(steer.desired());
            case ExperimentEffect.Launch launch -> launch(launch);
            case ExperimentEffect.Cancel cancel -> running.get(cancel.trial()).cancel();
            case ExperimentEffect.Refuse refuse ->
                throw Invariant.EXPERIMENT_ENDS.broken(null, "it is refused: " + refuse);
        }
    }

    private void answer(long ticket, JobReply reply) {
        if (unanswered.remove(ticket)) {
            session.send(new FromProcess.Verdict(ticket, reply));
        }
    }

    private void steer(DesiredTrialState desired) {
        GroupAddress address = desired.group().address();
        desiredStates.put(address, desired);
        world.history.groups.computeIfAbsent(address, _ -> new GroupPlan(desired.group(), session)).closed =
                desired.phase() == Phase.RESTING;
        world.history.note(address.id(), "of " + desired.trial().name() + " is " + desired.phase(), desired.counts());
        session.send(new FromProcess.Steer(desired));
    }

    private void launch(ExperimentEffect.Launch launch) {
        TrialAttempt attempt = new TrialAttempt(world, plan, launch, ++attempts);
        checks.launched(attempt);
        running.put(launch.desired().trial().name(), attempt);
        long run = number;
        attempt.start(session, finished -> handle(run, finished));
    }

    private void close(boolean interrupted) {
        session.experiments.remove(number);
        List.copyOf(unanswered).forEach(ticket -> answer(ticket, new JobReply.Halt()));
        core.handle(new ExperimentEvent.Interrupted()).forEach(this::perform);
        checks.conclude(book, interrupted);
        unreleased().forEach(desired -> {
            throw Invariant.TRIALS_GIVE_BACK.broken(desired.group().address().id(), "is still wanted");
        });
    }

    private Stream<DesiredTrialState> unreleased() {
        return desiredStates.values().stream().filter(desired -> desired.phase() != Phase.RESTING);
    }

    /** The driver stays until the groups are back, as the end of its job would take them back anyway. */
    private void awaitGroups(long deadlineMs) {
        Optional<GroupAddress> held = world.membership.running().stream()
                .flatMap(node -> node.core().bundles().stream())
                .map(bundle -> bundle.id().group())
                .filter(desiredStates::containsKey)
                .findFirst();
        if (held.isEmpty()) {
            script.sleep(0, then);
        } else {
            Invariant.TRIALS_GIVE_BACK.require(
                    world.nowMs() < deadlineMs, held.get().id(), "is still held");
            script.sleep(200, () -> awaitGroups(deadlineMs));
        }
    }

    /** Checks a world in which nothing more will happen. */
    void conclude() {
        if (result == null && script.isRunning()) {
            throw Invariant.EXPERIMENT_ENDS.broken(
                    unreleased()
                            .map(desired -> desired.group().address().id())
                            .findFirst()
                            .orElse(null),
                    "keeps its experiment waiting: " + unreleased().toList());
        }
    }
}
