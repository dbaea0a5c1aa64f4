package dev.troupe.internal.autoscaler.slurm;

import dev.troupe.internal.autoscaler.config.ClusterConfig;
import dev.troupe.internal.autoscaler.provider.BatchProvider;
import dev.troupe.internal.autoscaler.slurm.Slurm.Job;
import dev.troupe.internal.document.SettingsSection;
import dev.troupe.internal.home.Home;
import dev.troupe.provider.Launch;
import dev.troupe.provider.NodeProvider;
import dev.troupe.provider.ProviderContext;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Collectors;

/** Submits a job for each launch. All that it knows is in Slurm's queue, where the job is named {@code troupe:CLUSTER:ID}. */
public final class SlurmProvider implements BatchProvider {
    private final Map<String, Object> settings;
    private final String prefix;
    private final Slurm slurm;
    private final SlurmLogs logs;
    private final QueueReader queue;

    private SlurmProvider(ProviderContext context) throws IOException {
        settings = context.settings();
        prefix = "troupe:" + context.clusterName() + ":";
        SettingsSection section = SbatchSettings.providerSection(settings);
        Path configuration = section.file("slurm_conf").orElse(null);
        Path parent =
                section.absolutePath("log_directory").orElse(Home.directory().resolve("slurm"));
        logs = new SlurmLogs(parent.resolve(context.clusterName()));
        Slurm.requireInstalled();
        slurm = new Slurm(configuration);
        queue = new QueueReader(slurm::jobs);
    }

    public static final class Factory implements NodeProvider.Factory {
        @Override
        public String type() {
            return "slurm";
        }

        @Override
        public NodeProvider open(ProviderContext context) throws IOException {
            return new SlurmProvider(context);
        }
    }

    @Override
    public void check(ClusterConfig.NodeType type) {
        var _ = new SbatchSettings(settings, type.name(), type.nodeConfig());
    }

    @Override
    public void launch(Launch launch) throws IOException, InterruptedException {
        SbatchSettings job = new SbatchSettings(settings, launch.nodeType(), launch.nodeConfig());
        List<Job> jobs = queue.fresh();
        if (!of(launch.id(), jobs).isEmpty()) {
            return;
        }
        logs.makeRoom(active(jobs));
        List<String> options = new ArrayList<>(job.sbatchOptions(launch.resources()));
        options.addAll(List.of(
                "--job-name=" + prefix + launch.id(),
                "--chdir=" + logs.folder(),
                "--output=" + logs.of(launch.id()).toString().replace("%", "%%"),
                "--export=ALL",
                "--no-kill",
                // No two nodes may have one id: not when a job is run again, nor when two heads submit it at once.
                "--no-requeue",
                "--dependency=singleton"));
        slurm.submit(options, JobScript.of(launch, job));
    }

    @Override
    public void stop(String id) throws IOException, InterruptedException {
        // The latest first, or a twin that waits for an earlier job would start.
        for (Job job : of(id, queue.fresh()).reversed()) {
            if (!job.hasEnded()) {
                slurm.cancel(job);
            }
        }
    }

    @Override
    public Set<String> running() throws IOException, InterruptedException {
        return active(queue.fresh());
    }

    @Override
    public Standing standing(String id) throws IOException, InterruptedException {
        List<Job> jobs = lately(id);
        if (jobs.isEmpty()) {
            return new Standing.Ended("Slurm no longer has its job; " + logs.describe(id));
        }
        Job job = jobs.getFirst();
        if (job.hasEnded()) {
            return new Standing.Ended(
                    "Slurm's job " + job.id() + " has ended as " + job.state() + "; " + logs.describe(id));
        }
        return job.hasStarted()
                ? new Standing.Started()
                : new Standing.Queued("Slurm's job " + job.id() + " is " + job.state()
                        + (job.reason().equals("None") ? "" : ": " + job.reason()));
    }

    /** Returns a launch's jobs from a recent look. One that lacks them may be older than they are, so it is taken again. */
    private List<Job> lately(String id) throws IOException, InterruptedException {
        List<Job> jobs = of(id, queue.recent());
        return jobs.isEmpty() ? of(id, queue.fresh()) : jobs;
    }

    /** Returns a launch's jobs, the earliest first. */
    private List<Job> of(String id, List<Job> jobs) {
        return jobs.stream()
                .filter(job -> job.name().equals(prefix + id))
                .sorted(Comparator.comparingLong(job -> Long.parseLong(job.id())))
                .toList();
    }

    private Set<String> active(List<Job> jobs) {
        return jobs.stream()
                .filter(job -> job.name().startsWith(prefix) && !job.hasEnded())
                .map(job -> job.name().substring(prefix.length()))
                .collect(Collectors.toCollection(TreeSet::new));
    }
}
