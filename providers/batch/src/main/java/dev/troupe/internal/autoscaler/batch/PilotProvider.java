package dev.troupe.internal.autoscaler.batch;

import dev.troupe.internal.autoscaler.config.ClusterConfig;
import dev.troupe.internal.autoscaler.provider.BatchProvider;
import dev.troupe.internal.autoscaler.provider.BatchProvider.Standing;
import dev.troupe.internal.document.SettingsCheck;
import dev.troupe.internal.document.SettingsSection;
import dev.troupe.internal.home.Home;
import dev.troupe.provider.Launch;
import dev.troupe.provider.NodeProvider;
import dev.troupe.provider.ProviderContext;
import java.io.IOException;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Collectors;

/** Submits a job for each launch. All that it knows is in the batch system's queue, where the job's name has the cluster's and the launch's. */
public final class PilotProvider implements BatchProvider {
    private final BatchSystem system;
    private final String prefix;
    private final JobLogs logs;
    private final QueueReader queue;

    private PilotProvider(String type, ProviderContext context, BatchSystem system) {
        this.system = system;
        prefix = system.prefixOf(context.clusterName());
        logs = new JobLogs(new SettingsSection("provider", context.settings())
                .absolutePath(PilotSettings.LOG_KEY)
                .orElse(Home.directory().resolve(type))
                .resolve(context.clusterName()));
        queue = new QueueReader(system::jobs);
    }

    public static final class ForSlurm implements NodeProvider.Factory, SettingsCheck {
        @Override
        public void check(Map<String, Object> settings, Launch launch) {
            var _ = new SbatchSettings(settings, launch.nodeType(), launch.nodeConfig());
        }

        @Override
        public String type() {
            return "slurm";
        }

        @Override
        public NodeProvider open(ProviderContext context) throws IOException {
            return new PilotProvider(type(), context, new Slurm(context.settings()));
        }
    }

    public static final class ForGridEngine implements NodeProvider.Factory, SettingsCheck {
        @Override
        public void check(Map<String, Object> settings, Launch launch) {
            var _ = GridEngine.optionsOf(
                    new PilotSettings(GridEngine.KEYS, settings, launch.nodeType(), launch.nodeConfig()),
                    launch.resources());
        }

        @Override
        public String type() {
            return "grid_engine";
        }

        @Override
        public NodeProvider open(ProviderContext context) throws IOException {
            return new PilotProvider(type(), context, new GridEngine(context.settings()));
        }
    }

    public static final class ForPbs implements NodeProvider.Factory, SettingsCheck {
        @Override
        public void check(Map<String, Object> settings, Launch launch) {
            var _ = Pbs.optionsOf(
                    new PilotSettings(Pbs.KEYS, settings, launch.nodeType(), launch.nodeConfig()), launch.resources());
        }

        @Override
        public String type() {
            return "pbs";
        }

        @Override
        public NodeProvider open(ProviderContext context) throws IOException {
            return new PilotProvider(type(), context, new Pbs(context.settings()));
        }
    }

    @Override
    public void check(ClusterConfig.NodeType type) {
        system.check(type.name(), type.nodeConfig());
    }

    @Override
    public void launch(Launch launch) throws IOException, InterruptedException {
        system.check(launch.nodeType(), launch.nodeConfig());
        List<BatchJob> jobs = queue.fresh();
        if (of(launch.id(), jobs).isEmpty()) {
            logs.makeRoom(active(jobs));
            system.submit(new BatchSystem.Submission(prefix + launch.id(), launch, logs.of(launch.id())));
        }
    }

    @Override
    public void stop(String id) throws IOException, InterruptedException {
        // The latest first, or a twin that waits for an earlier job would start.
        for (BatchJob job : of(id, queue.fresh()).reversed()) {
            if (!job.hasEnded()) {
                system.cancel(job);
            }
        }
        logs.dropScript(id);
    }

    @Override
    public Set<String> running() throws IOException, InterruptedException {
        return active(queue.fresh());
    }

    @Override
    public Standing standing(String id) throws IOException, InterruptedException {
        List<BatchJob> jobs = lately(id);
        if (jobs.isEmpty()) {
            return new Standing.Ended(system.title() + " no longer has its job; " + logs.describe(id));
        }
        BatchJob job = jobs.getFirst();
        String subject = system.title() + "'s job " + job.id();
        return switch (job.phase()) {
            case QUEUED -> new Standing.Queued(subject + " is " + job.state());
            case STARTED -> new Standing.Started();
            case STUCK -> new Standing.Ended(subject + " is " + system.explain(job));
            case ENDED -> new Standing.Ended(subject + " has ended as " + job.state() + "; " + logs.describe(id));
        };
    }

    /** Returns a launch's jobs from a recent look. One that lacks them may be older than they are, so it is taken again. */
    private List<BatchJob> lately(String id) throws IOException, InterruptedException {
        List<BatchJob> jobs = of(id, queue.recent());
        return jobs.isEmpty() ? of(id, queue.fresh()) : jobs;
    }

    /** Returns a launch's jobs, the earliest first. */
    private List<BatchJob> of(String id, List<BatchJob> jobs) {
        return jobs.stream()
                .filter(job -> job.name().equals(prefix + id))
                .sorted(Comparator.comparingLong(BatchJob::number))
                .toList();
    }

    private Set<String> active(List<BatchJob> jobs) {
        return jobs.stream()
                .filter(job -> job.name().startsWith(prefix) && !job.hasEnded())
                .map(job -> job.name().substring(prefix.length()))
                .collect(Collectors.toCollection(TreeSet::new));
    }
}
