package dev.troupe.it.simulator;

import dev.troupe.internal.job.Inspection;
import dev.troupe.internal.wire.Amounts;
import dev.troupe.internal.wire.JobId;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/** One simulation: a cluster, its jobs and its faults, all picked by one seed. */
final class World {
    /** Longer than every timeout of the cores, and than two of the longest in a row. */
    private static final long PATIENCE_MS = 20 * 60_000;

    private static final long MOST_EVENTS = 2_000_000;

    final Dice dice;
    final Scenario scenario;
    final Timeline time = new Timeline();
    final History history = new History(this);
    final Network network = new Network(this);
    final MembershipModel membership = new MembershipModel(this);
    final RecordsModel records = new RecordsModel(this);
    final Fleet fleet = new Fleet(this);
    final ProviderModel provider = new ProviderModel(this);
    final Departures departures = new Departures(this);
    final Workload workload;
    final DurableModel durable = new DurableModel(this);
    final EntityModel entities = new EntityModel(this);
    final StreamModel streams = new StreamModel(this);
    final List<LaunchModel> launches = new ArrayList<>();
    final List<ExperimentModel> experiments = new ArrayList<>();
    final Map<JobId, JobModel> jobs = new LinkedHashMap<>();

    /** A check reads all of a core's state, which is too slow for a very large job. */
    boolean checksEachEvent = true;

    /** Whether the drivers record their results. */
    final boolean recording;

    /**
     * Decides when drivers say that they wait. That matters only to tasks of a few microseconds, so with these dice all
     * work is reported as that brief. Null in other worlds.
     */
    Dice waits;

    private final long seed;
    private final List<Shell> changed = new ArrayList<>();
    private final List<Script> drivers = new ArrayList<>();

    /**
     * How a simulation went.
     *
     * @param fingerprint differs between two runs that sent different frames
     * @param trouble the broken invariant and the story behind it; null if all held
     */
    record Result(long seed, long events, int work, long fingerprint, String trouble) {}

    World(long seed) {
        this(seed, null);
    }

    /** The seed picks the scenario if none is given. */
    World(long seed, Scenario given) {
        this.seed = seed;
        dice = new Dice(seed);
        recording = given == null && seed % 5 == 0;
        scenario = given == null ? Scenario.pick(dice) : given;
        workload = new Workload(dice);
        TaskMoves.offerTo(workload);
        ObjectMoves.offerTo(workload);
        ActorMoves.offerTo(workload);
        LaunchModel.offerTo(workload);
        if (scenario.placement()) {
            GroupMoves.offerTo(workload);
        }
    }

    static World withBriefTasks(long seed) {
        World world = new World(seed);
        world.waits = new Dice(~seed);
        TaskMoves.offerLastBatchesTo(world.workload);
        return world;
    }

    long nowMs() {
        return time.nowMs();
    }

    /** Frames go on being lost for a while after the last process has been, so that recovery suffers too. */
    boolean isStormy() {
        return nowMs() < 3L * scenario.stormMs();
    }

    void changed(Shell shell) {
        changed.add(shell);
    }

    /** Runs the next event, and checks the cores that it changed. Returns false if there is none. */
    boolean step() {
        boolean stepped = time.step();
        if (checksEachEvent) {
            changed.forEach(Checks::afterEvent);
        }
        changed.clear();
        return stepped;
    }

    /** Runs until all is quiet, and checks that nothing is left. */
    void playOut() {
        boolean goesOn = true;
        long lastEvent = time.eventsPlanned() + MOST_EVENTS;
        while (goesOn && nowMs() < PATIENCE_MS && time.eventsPlanned() < lastEvent) {
            goesOn = step();
        }
        conclude();
    }

    Result run() {
        String trouble = null;
        try {
            begin();
            playOut();
        } catch (Violation e) {
            trouble = report(e);
        } catch (RuntimeException | StackOverflowError e) {
            trouble = report(Invariant.NO_CORE_THROWS.thrown(e));
        }
        return new Result(seed, time.eventsPlanned(), history.plans().size(), network.fingerprint(), trouble);
    }

    private void begin() {
        boolean scales = !scenario.embedded() && dice.chance(0.5);
        if (scales) {
            fleet.pick();
        }
        // With groups, an autoscaler that is at its caps could keep work waiting for good.
        boolean bare = scales && !scenario.placement() && dice.chance(0.7);
        int nodes = scenario.heads() + (bare ? 0 : scenario.otherNodes());
        for (int i = 0; i < nodes; i++) {
            boolean head = i < scenario.heads();
            boolean last = i == nodes - 1 && !bare;
            long cpus = head && !last ? dice.oneOf(0, 2) : last && scenario.placement() ? 3 : dice.oneOf(2, 2, 3);
            long gpus = !scenario.placement() || cpus == 0 ? 0 : last ? 2 : dice.between(0, 2);
            long licenses = last || (cpus > 0 && dice.chance(0.3)) ? 1 : 0;
            membership.join(
                    head,
                    new Amounts(Map.of(
                            Amounts.CPU,
                            cpus * 10_000,
                            TaskMoves.CUSTOM,
                            licenses * 10_000,
                            Amounts.GPU,
                            gpus * 10_000)),
                    Map.of(Placing.ZONE, last || dice.chance(0.5) ? "a" : "b"));
        }
        for (int i = 0; i < scenario.jobs(); i++) {
            time.after(dice.between(0, i * 200), () -> JobModel.drive(this, this::program));
        }
        new Faults(this).plan();
        if (!scenario.embedded()) {
            departures.plan();
        }
        if (!scenario.embedded() && dice.chance(0.3)) {
            durable.plan();
        }
        if (seed % 4 == 1) {
            entities.plan();
        }
        if (seed % 4 == 3) {
            streams.plan();
        }
        time.after(calmMs(), new GroupWatch(this)::look);
        time.after(calmMs(), this::cleanUpAfterDrivers);
    }

    /** By then the last fault has struck, and the last late frame has arrived. */
    long calmMs() {
        return 3L * scenario.stormMs() + 1000L * scenario.faults() + scenario.slowMs();
    }

    /** An experiment takes the place of most of a driver's moves, so that it runs while the storm lasts. */
    private void play(Script driver, Runnable then) {
        if (scenario.placement() && dice.chance(0.25)) {
            driver.play(dice.between(0, 3), () -> ExperimentModel.runAny(driver, then));
        } else {
            driver.play(scenario.movesPerDriver(), then);
        }
    }

    /** Most drivers wait for all their refs and release them, and must then be left with nothing. Some just leave. */
    private void program(JobModel job) {
        Script script = new Script(this, job.session());
        drivers.add(script);
        play(script, () -> {
            if (dice.chance(0.15)) {
                job.finish();
                return;
            }
            script.getAll(
                    script.hand.stream().filter(ref -> ref.fact.isReadable()).toList(),
                    () -> workload.farewell(script, () -> {
                        script.stop();
                        finishWhenEmpty(job, 100);
                    }));
        });
    }

    private void finishWhenEmpty(JobModel job, long pauseMs) {
        if (job.alive && Checks.leftOf(job).isEmpty()) {
            job.finish();
        } else if (job.alive) {
            time.after(pauseMs, () -> finishWhenEmpty(job, Math.min(2 * pauseMs, 3001)));
        }
    }

    boolean hasDrivers() {
        return jobs.values().stream().anyMatch(job -> job.alive && !job.hosted);
    }

    private void cleanUpAfterDrivers() {
        if (hasDrivers() || durable.isBusy()) {
            time.after(1000, this::cleanUpAfterDrivers);
        } else {
            runJob(workload::cleanUp);
            fleet.windDown();
        }
    }

    /** Starts a job that makes one move. */
    void runJob(Workload.Move move) {
        JobModel.drive(this, job -> {
            Script script = new Script(this, job.session());
            drivers.add(script);
            move.make(script, job::finish);
        });
    }

    private void conclude() {
        experiments.forEach(ExperimentModel::conclude);
        durable.conclude();
        entities.conclude();
        streams.conclude();
        for (Script script : Stream.concat(runs(), drivers.stream()).toList()) {
            if (script.isRunning()) {
                throw script.awaited == null
                        ? Invariant.EVERY_REF_RESOLVES.broken(
                                null, "a script of job " + script.session.job.id + " never ends")
                        : Invariant.EVERY_REF_RESOLVES.broken(script.awaited.id, "is still awaited");
            }
        }
        List<String> left = Checks.leftIn(this);
        Invariant.EVERYTHING_COMES_BACK.require(left.isEmpty(), null, "these are left: " + left);
        Invariant.EVERYTHING_COMES_BACK.require(!time.step(), null, "the cluster never falls quiet");
    }

    /** Returns what runs in the workers, the most deeply nested first, as the rest may only be waiting for it. */
    private Stream<Script> runs() {
        return membership.running().stream()
                .flatMap(node -> node.workers.values().stream())
                .flatMap(SimulatedWorker::running)
                .sorted(Comparator.comparingInt(run -> -run.plan.depth))
                .map(Script.class::cast);
    }

    private String report(Violation violation) {
        StringBuilder text = new StringBuilder("seed " + seed + (waits == null ? "" : " with brief tasks") + " at "
                        + nowMs() + " ms: " + violation.getMessage())
                .append("\n" + scenario + "\n")
                .append(history.eventsOf(violation.subject));
        boolean stuck = violation.subject == null || violation.invariant == Invariant.EVERY_REF_RESOLVES;
        for (JobModel job : jobs.values()) {
            Inspection inspection = job.core().inspect();
            if (stuck && job.alive) {
                text.append("As job " + job.id + " tells it:\n").append(inspection.troubledStories());
            } else if (!stuck && violation.subject.job() == job.id.value()) {
                text.append("As its job tells it:\n").append(inspection.eventsOf(violation.subject));
            }
        }
        return text.toString();
    }
}
