package dev.troupe.internal.autoscaler.batch;

import dev.troupe.internal.document.SettingsSection;
import dev.troupe.internal.spawn.ShellQuoting;
import dev.troupe.provider.Launch;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

final class Slurm implements BatchSystem {
    private static final String CLUSTER = "CLUSTER: ";
    private static final Pattern ROW = Pattern.compile("(\\d+)\\|([A-Z_]+)\\|([^|]*)\\|(.*)");
    private static final Set<String> ENDS = Set.of(
            "BOOT_FAIL",
            "CANCELLED",
            "COMPLETED",
            "DEADLINE",
            "FAILED",
            "NODE_FAIL",
            "OUT_OF_MEMORY",
            "PREEMPTED",
            "TIMEOUT");

    /** Another cluster of the federation has taken the job, so this is no end. */
    private static final String REVOKED = "REVOKED";

    /**
     * What is kept from the commands: filters that would hide jobs, the shape of a job that the head itself runs in,
     * defaults for options that are Troupe's to set, and a secret, as Slurm stores a job's environment.
     */
    private static final Pattern WITHHELD = Pattern.compile("(SQUEUE|SCANCEL|SRUN)_.*|SLURM_(?!CONF|JWT$).*"
            + "|SBATCH_(ARRAY_INX|CLUSTERS|ERROR|WAIT)|TROUPE_JOURNAL_PASSWORD");

    private final Map<String, Object> settings;
    private final @Nullable Path configuration;
    private final BatchTools tools;

    /** The clusters that the user has chosen, or none for the local one. All three commands must mean the same. */
    private final String clusters = Stream.of("SLURM_CLUSTERS", "SBATCH_CLUSTERS")
            .map(name -> System.getenv().getOrDefault(name, "").strip())
            .filter(value -> !value.isEmpty())
            .findFirst()
            .orElse("");

    Slurm(Map<String, Object> settings) throws IOException {
        this.settings = settings;
        SettingsSection section = SbatchSettings.KEYS.of(settings);
        configuration = section.file("slurm_conf").orElse(null);
        tools = new BatchTools("slurm", section, List.of("sbatch", "squeue", "scancel"));
    }

    @Override
    public String title() {
        return "Slurm";
    }

    @Override
    public String prefixOf(String cluster) {
        return "troupe:" + cluster + ":";
    }

    @Override
    public void check(String type, Map<String, Object> nodeConfig) {
        var _ = new SbatchSettings(settings, type, nodeConfig);
    }

    @Override
    public void submit(Submission job) throws IOException, InterruptedException {
        Launch launch = job.launch();
        SbatchSettings wishes = new SbatchSettings(settings, launch.nodeType(), launch.nodeConfig());
        List<String> options = new ArrayList<>(wishes.sbatchOptions(launch.resources()));
        options.addAll(List.of(
                "--job-name=" + job.name(),
                "--chdir=" + job.log().getParent(),
                "--output=" + job.log().toString().replace("%", "%%"),
                "--export=ALL",
                "--no-kill",
                // No two nodes may have one id: not when a job is run again, nor when two heads submit it at once.
                "--no-requeue",
                "--dependency=singleton"));
        String part = JobScript.machinesPart(launch, wishes.pilot, "$SLURM_PROCID", "$SLURMD_NODENAME");
        var _ = run("sbatch", options, scriptOf(part, wishes.pilot.nodes), clusters);
    }

    /**
     * A machine's part travels in the environment, as anyone can read a command line and the set-up may hold secrets. The
     * options of srun keep one node's exit, or its machine's death, from ending the others. It stays on the job's cluster.
     */
    private String scriptOf(String part, int nodes) {
        return """
        #!/usr/bin/env bash
        set -u
        export TROUPE_PILOT=%s
        exec env -u SLURM_CLUSTERS %s --nodes=%s --ntasks=%<s --cpus-per-task="$SLURM_CPUS_PER_TASK" --kill-on-bad-exit=0 --wait=0 --no-kill \\
          --export=ALL --mpi=none --cpu-bind=none --input=none --label bash -c 'eval "$TROUPE_PILOT"'
        """.formatted(ShellQuoting.quote(part), ShellQuoting.quote(tools.pathOf("srun")), nodes);
    }

    /** Returns the jobs that the controllers remember, which they do for some minutes after their end. */
    @Override
    public List<BatchJob> jobs() throws IOException, InterruptedException {
        // The header stays, as only it says which cluster the rows are of.
        return parse(run(
                "squeue", List.of("--me", "--all", "--sibling", "--states=all", "--format=%i|%T|%r|%j"), "", clusters));
    }

    /** In a federation a job has a row for each cluster that was offered it. A revoked one counts only if it is alone. */
    static List<BatchJob> parse(String listing) {
        List<BatchJob> jobs = new ArrayList<>();
        String cluster = "";
        for (String line : listing.lines().toList()) {
            Matcher row = ROW.matcher(line);
            if (line.startsWith(CLUSTER)) {
                cluster = line.substring(CLUSTER.length()).strip();
            } else if (row.matches()) {
                BatchJob.Phase phase = phaseOf(row.group(2));
                boolean explained =
                        phase == BatchJob.Phase.QUEUED && !row.group(3).equals("None");
                jobs.add(new BatchJob(
                        row.group(1),
                        row.group(4),
                        phase,
                        row.group(2) + (explained ? ": " + row.group(3) : ""),
                        cluster));
            }
        }
        Set<String> held = jobs.stream()
                .filter(job -> !job.state().equals(REVOKED))
                .map(BatchJob::id)
                .collect(Collectors.toSet());
        return jobs.stream()
                .filter(job -> !job.state().equals(REVOKED) || !held.contains(job.id()))
                .toList();
    }

    private static BatchJob.Phase phaseOf(String state) {
        return switch (state) {
            case "RUNNING", "COMPLETING", REVOKED -> BatchJob.Phase.STARTED;
            default -> ENDS.contains(state) ? BatchJob.Phase.ENDED : BatchJob.Phase.QUEUED;
        };
    }

    @Override
    public void cancel(BatchJob job) throws IOException, InterruptedException {
        // Another cluster may have another job of this id. With --quiet, a job that has just ended is no error.
        var _ = run("scancel", List.of("--quiet", job.id()), "", job.cluster().isEmpty() ? clusters : job.cluster());
    }

    private String run(String program, List<String> arguments, String input, String onClusters)
            throws IOException, InterruptedException {
        List<String> changes = new ArrayList<>();
        System.getenv().keySet().stream()
                .filter(WITHHELD.asMatchPredicate())
                .forEach(name -> changes.addAll(List.of("-u", name)));
        if (!onClusters.isEmpty()) {
            changes.add("SLURM_CLUSTERS=" + onClusters);
        }
        if (configuration != null) {
            changes.add("SLURM_CONF=" + configuration);
        }
        return BatchTools.outputOf(program, tools.attempt(changes, program, arguments, input));
    }
}
