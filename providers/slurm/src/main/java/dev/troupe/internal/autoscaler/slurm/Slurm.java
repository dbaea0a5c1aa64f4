package dev.troupe.internal.autoscaler.slurm;

import dev.troupe.internal.process.OwnedProcess;
import dev.troupe.internal.spawn.ToolRun;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Slurm's commands, for this user's jobs. Each failure is an {@link IOException} in Slurm's own words. */
final class Slurm {
    private static final Duration PATIENCE = Duration.ofMinutes(2);
    private static final String CLUSTER = "CLUSTER: ";
    private static final Pattern ROW = Pattern.compile("(\\d+)\\|([A-Z_]+)\\|([^|]*)\\|(.*)");

    /**
     * What is kept from the commands: filters that would hide jobs, the shape of a job that the head itself runs in,
     * defaults for options that are Troupe's to set, and a secret, as Slurm stores a job's environment.
     */
    private static final Pattern WITHHELD = Pattern.compile("(SQUEUE|SCANCEL|SRUN)_.*|SLURM_(?!CONF|JWT$).*"
            + "|SBATCH_(ARRAY_INX|CLUSTERS|ERROR|WAIT)|TROUPE_JOURNAL_PASSWORD");

    private final @Nullable Path configuration;

    /** The clusters that the user has chosen, or none for the local one. All three commands must mean the same. */
    private final String clusters = Stream.of("SLURM_CLUSTERS", "SBATCH_CLUSTERS")
            .map(name -> System.getenv().getOrDefault(name, "").strip())
            .filter(value -> !value.isEmpty())
            .findFirst()
            .orElse("");

    /** The cluster is empty unless the user has chosen some. */
    record Job(String id, String state, String reason, String name, String cluster) {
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

        boolean hasEnded() {
            return ENDS.contains(state);
        }

        /** Another cluster of the federation has taken the job, so this is no end. */
        boolean isRevoked() {
            return state.equals("REVOKED");
        }

        boolean hasStarted() {
            return state.equals("RUNNING") || state.equals("COMPLETING") || isRevoked();
        }
    }

    Slurm(@Nullable Path configuration) {
        this.configuration = configuration;
    }

    static void requireInstalled() throws IOException {
        for (String program : List.of("sbatch", "squeue", "scancel")) {
            if (!OwnedProcess.isInstalled(program)) {
                throw new IOException("the provider slurm needs " + program
                        + ", which is not on the PATH; run the head on a machine that can submit jobs");
            }
        }
    }

    void submit(List<String> options, String script) throws IOException, InterruptedException {
        var _ = run("sbatch", options, script, clusters);
    }

    /** Returns the jobs that the controllers remember, which they do for some minutes after their end. */
    List<Job> jobs() throws IOException, InterruptedException {
        // The header stays, as only it says which cluster the rows are of.
        return parse(run(
                "squeue", List.of("--me", "--all", "--sibling", "--states=all", "--format=%i|%T|%r|%j"), "", clusters));
    }

    /** In a federation a job has a row for each cluster that was offered it. A revoked one counts only if it is alone. */
    static List<Job> parse(String listing) {
        List<Job> jobs = new ArrayList<>();
        String cluster = "";
        for (String line : listing.lines().toList()) {
            Matcher row = ROW.matcher(line);
            if (line.startsWith(CLUSTER)) {
                cluster = line.substring(CLUSTER.length()).strip();
            } else if (row.matches()) {
                jobs.add(new Job(row.group(1), row.group(2), row.group(3), row.group(4), cluster));
            }
        }
        Set<String> held =
                jobs.stream().filter(job -> !job.isRevoked()).map(Job::id).collect(Collectors.toSet());
        return jobs.stream()
                .filter(job -> !job.isRevoked() || !held.contains(job.id))
                .toList();
    }

    void cancel(Job job) throws IOException, InterruptedException {
        // Another cluster may have another job of this id. With --quiet, a job that has just ended is no error.
        var _ = run("scancel", List.of("--quiet", job.id), "", job.cluster.isEmpty() ? clusters : job.cluster);
    }

    private String run(String program, List<String> arguments, String input, String onClusters)
            throws IOException, InterruptedException {
        List<String> line = new ArrayList<>(List.of("env"));
        System.getenv().keySet().stream()
                .filter(WITHHELD.asMatchPredicate())
                .forEach(name -> line.addAll(List.of("-u", name)));
        if (!onClusters.isEmpty()) {
            line.add("SLURM_CLUSTERS=" + onClusters);
        }
        if (configuration != null) {
            line.add("SLURM_CONF=" + configuration);
        }
        line.add(program);
        line.addAll(arguments);
        ToolRun.Result result;
        try {
            result = ToolRun.of(line).input(input).timeout(PATIENCE).run();
        } catch (IOException e) {
            throw new IOException("cannot run " + program + ": " + e.getMessage(), e);
        }
        if (result.code() != 0) {
            throw new IOException(
                    result.err().isBlank()
                            ? program + " exited with " + result.code()
                            : result.err().strip().lines().limit(10).collect(Collectors.joining("; ")));
        }
        return result.out();
    }
}
