package dev.troupe.it.simulator;

import dev.troupe.internal.tune.core.ExperimentEffect;
import dev.troupe.internal.tune.core.ExperimentEvent;
import dev.troupe.internal.wire.BundleId;
import dev.troupe.internal.wire.Constraints;
import dev.troupe.internal.wire.DesiredTrialState;
import dev.troupe.internal.wire.Failure;
import dev.troupe.internal.wire.FromProcess;
import dev.troupe.internal.wire.GroupSpec;
import dev.troupe.internal.wire.JobReply;
import dev.troupe.internal.wire.JobRequest;
import dev.troupe.internal.wire.JvmProfile;
import dev.troupe.internal.wire.RefId;
import dev.troupe.internal.wire.Shape;
import dev.troupe.internal.wire.TaskOptions;
import dev.troupe.internal.wire.TrialUpdate;
import java.util.List;
import java.util.function.Consumer;
import java.util.stream.Stream;

/** One attempt at a trial: a task in the trial's group, whose function iterates, reports and misbehaves. */
final class TrialAttempt {
    final ExperimentEffect.Launch launch;

    /** Its place among all the attempts of its experiment. */
    final int serial;

    /** The driver has heard how it ended. */
    boolean finished;

    private final ExperimentPlan experiment;
    private final World world;

    /** Null until it is submitted. */
    private Plan plan;

    /** It threw only because an object was lost, such as its checkpoint on the way to the driver. */
    private boolean deprived;

    /** The task whose failure it has thrown; null if there is none. */
    private Plan failedChild;

    TrialAttempt(World world, ExperimentPlan experiment, ExperimentEffect.Launch launch, int serial) {
        this.world = world;
        this.experiment = experiment;
        this.launch = launch;
        this.serial = serial;
    }

    /** Stores the checkpoint that it starts from, if there is one, and submits the task. */
    void start(SimulatedSession driver, Consumer<ExperimentEvent.Finished> then) {
        Script thread = new Script(world, driver);
        if (launch.from() == null) {
            submit(thread, then);
        } else {
            ObjectMoves.put(thread, List.of(), isLarge(), () -> submit(thread, then));
        }
    }

    private boolean isLarge() {
        return world.dice.chance(world.scenario.large());
    }

    private void submit(Script thread, Consumer<ExperimentEvent.Finished> then) {
        DesiredTrialState desired = launch.desired();
        Shape shape = shapeOfBundle(0);
        plan = world.history.add(new Plan(thread.session.mintId(1), thread));
        plan.shape = desired.counts().isolated() ? shape.asIsolated() : shape;
        plan.group = world.history.groups.get(desired.group().address());
        plan.durationMs = 0;
        plan.body = (run, next) ->
                iterate(run, launch.from() == null ? 1 : launch.from().iteration() + 1, next);
        Fact result = ObjectMoves.resultOf(thread, plan, true);
        result.large = false;
        result.nests = false;
        TaskOptions options = new TaskOptions(plan.shape, 0, List.of(), 0, null, 0);
        ObjectMoves.invoke(thread, plan, List.copyOf(thread.hand), List.of(), function -> {
            thread.session.send(new FromProcess.Submit(plan.id, function, 1, List.of(), options, null));
            List.copyOf(thread.hand).forEach(thread::release);
            thread.hand.add(thread.session.mint(result, true));
            thread.get(thread.hand.getFirst(), failure -> {
                finished = true;
                thread.stop();
                then.accept(new ExperimentEvent.Finished(
                        desired.trial().name(),
                        desired.counts().attempts(),
                        endingOf(failure),
                        failure == null ? "" : failure.message()));
            });
        });
    }

    private ExperimentEvent.Ending endingOf(Failure failure) {
        if (failure == null) {
            return ExperimentEvent.Ending.RETURNED;
        }
        return switch (failure.kind()) {
            case WORKER_LOST -> ExperimentEvent.Ending.DIED;
            case CANCELLED, OBJECT_LOST, UNSCHEDULABLE, CLUSTER_UNAVAILABLE -> ExperimentEvent.Ending.DEPRIVED;
            default -> deprived ? ExperimentEvent.Ending.DEPRIVED : ExperimentEvent.Ending.THREW;
        };
    }

    private void iterate(Script run, int step, Runnable end) {
        if (step > experiment.iterations()) {
            end.run();
            return;
        }
        work(run, () -> {
            if (failedChild != null) {
                plan.throwings = 1;
                end.run();
            } else if (world.dice.chance(experiment.misbehaviour())) {
                plan.throwings = 1;
                plan.crashes = world.dice.oneOf(0, 0, 1);
                end.run();
            } else if (experiment.checkpointEvery() > 0 && step % experiment.checkpointEvery() == 0) {
                ObjectMoves.put(run, List.of(), isLarge(), () -> report(run, step, List.of(run.hand.getLast()), end));
            } else {
                report(run, step, List.of(), end);
            }
        });
    }

    /** Spends an iteration's time, by itself or in a task without retries in the group's last bundle. */
    private void work(Script run, Runnable then) {
        int durationMs = world.dice.between(0, experiment.iterationMs());
        if (!world.dice.chance(experiment.delegation())) {
            run.sleep(durationMs, then);
            return;
        }
        SimulatedRef child = Directed.task(
                run, shapeOfBundle(launch.desired().group().bundles().size() - 1), durationMs);
        child.fact.plan.group = plan.group;
        child.fact.large = false;
        run.hand.add(child);
        run.get(child, failure -> {
            failedChild = failure == null ? null : child.fact.plan;
            deprived = failure != null && failure.kind() == Failure.Kind.OBJECT_LOST;
            run.release(child);
            then.run();
        });
    }

    private Shape shapeOfBundle(int index) {
        GroupSpec group = launch.desired().group();
        Constraints place = new Constraints(List.of(), null, false, new BundleId(group.address(), index));
        return new Shape(group.bundles().get(index), false, JvmProfile.SHARED, place);
    }

    private void report(Script run, int step, List<SimulatedRef> checkpoint, Runnable end) {
        TrialUpdate.Report report = new TrialUpdate.Report(
                launch.desired().trial(),
                launch.desired().counts().attempts(),
                List.of(
                        new TrialUpdate.Metric(ExperimentPlan.ATTEMPT, serial),
                        new TrialUpdate.Metric(
                                ExperimentPlan.LOSS, launch.params().getDouble("x")),
                        new TrialUpdate.Metric(ExperimentPlan.STEP, step)),
                1,
                run.session.share(checkpoint).stream().findFirst().orElse(null),
                false);
        world.history.note(plan.id, "reports iteration " + step, null);
        run.ask(new JobRequest.Report(report), verdict -> {
            checkpoint.forEach(run::release);
            if (verdict instanceof JobReply.Refused) {
                deprived = true;
                plan.throwings = 1;
            }
            if (verdict instanceof JobReply.Done) {
                iterate(run, step + 1, end);
            } else {
                end.run();
            }
        });
    }

    void cancel() {
        if (plan != null && !finished && !plan.submitter.hand.isEmpty()) {
            plan.cancelled = true;
            plan.submitter.session.send(new FromProcess.Cancel(plan.id));
        }
    }

    /** Returns whether it has thrown, other than for a lost node, or crashed a JVM that it had to itself. */
    boolean isAtFault() {
        boolean own = failedChild == null || workersOf(failedChild).anyMatch(worker -> worker.crashed);
        return (plan.thrown > 0 && !deprived && own)
                || workersOf(plan).anyMatch(worker -> worker.isolated && worker.crashed);
    }

    private Stream<SimulatedWorker> workersOf(Plan work) {
        return work.sentTo.stream().map(world.history.workers::get);
    }

    /** Returns its task, or null if it has none yet. */
    RefId id() {
        return plan == null ? null : plan.id;
    }
}
