package dev.troupe.internal.autoscaler.batch;

import dev.troupe.Resources;
import dev.troupe.internal.spawn.ShellQuoting;
import dev.troupe.internal.spawn.ToolRun;
import dev.troupe.internal.spi.Excerpt;
import java.io.IOException;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Gatherers;
import java.util.stream.Stream;

/** OpenPBS and PBS Professional. A job gets none of the head's environment, which {@code qstat -f} may show to everyone. */
final class Pbs implements BatchSystem {
    private static final Map<String, String> PASSED_ON = Map.of("queue", "-q", "project", "-P", "account", "-A");
    private static final String SELECT = "select";

    static final PilotSettings.Keys KEYS =
            new PilotSettings.Keys(List.of("queue", "project", "account", SELECT, QsubOptions.KEY), List.of());

    private static final Pattern RESERVED = Pattern.compile(
            "-[NoejSCJrIXzhkRu]( .*)?|-l (.*,)? *(select|walltime|nodes|ncpus)=.*|-W (.*,)? *(block|depend)=.*");

    /** The low bytes of PBSE_UNKJOBID and PBSE_HISTJOBID, with which a command exits if a job has just ended. */
    private static final Set<Integer> JOB_HAS_ENDED = Set.of(15_001 & 0xff, 15_139 & 0xff);

    private static final int IDS_AT_ONCE = 200;
    private static final Pattern ATTRIBUTE = Pattern.compile("(?m)^    ([\\w.]+) = (.*)$");

    private final Map<String, Object> settings;
    private final BatchTools tools;

    Pbs(Map<String, Object> settings) throws IOException {
        this.settings = settings;
        tools = new BatchTools("pbs", KEYS.of(settings), List.of("qsub", "qselect", "qstat", "qdel"));
    }

    @Override
    public String title() {
        return "PBS";
    }

    @Override
    public String prefixOf(String cluster) {
        return BatchSystem.plainPrefixOf(cluster);
    }

    @Override
    public void check(String type, Map<String, Object> nodeConfig) {
        var _ = optionsOf(new PilotSettings(KEYS, settings, type, nodeConfig), Resources.none());
    }

    /** Returns the options that say what to allocate. Each machine is one chunk, and one line of the job's node file. */
    static List<String> optionsOf(PilotSettings pilot, Resources resources) {
        Map<String, String> chunk = new LinkedHashMap<>();
        chunk.put("ncpus", Long.toString(Math.max(1, QsubOptions.countOf(resources, "CPU"))));
        if (resources.get("memory") > 0) {
            chunk.put("mem", Math.ceilDiv(QsubOptions.countOf(resources, "memory"), 1 << 20) + "mb");
        }
        if (resources.get("GPU") > 0) {
            chunk.put("ngpus", Long.toString(QsubOptions.countOf(resources, "GPU")));
        }
        for (String wish : pilot.line(SELECT).stream()
                .flatMap(line -> Stream.of(line.split(":", -1)))
                .toList()) {
            if (!wish.matches("(?!mpiprocs=)[\\w.-]+=[^+\\s]+")) {
                throw pilot.having(SELECT)
                        .error(
                                SELECT,
                                "cannot have '" + Excerpt.of(wish)
                                        + "'; give what one machine needs, as in model=rome:mem=200gb");
            }
            chunk.put(wish.substring(0, wish.indexOf('=')), wish.substring(wish.indexOf('=') + 1));
        }
        List<String> words = new ArrayList<>();
        QsubOptions.pass(pilot, PASSED_ON, words);
        words.addAll(List.of(
                "-l",
                chunk.entrySet().stream()
                        .map(Object::toString)
                        .collect(Collectors.joining(":", "select=" + pilot.nodes + ":", ":mpiprocs=1"))));
        pilot.time(0, false).ifPresent(time -> words.addAll(List.of("-l", "walltime=" + time.toSeconds())));
        List<String> own = QsubOptions.of(pilot, RESERVED);
        if (own.stream().anyMatch(word -> word.matches("(.*,)? *(mem|ngpus)=.*"))) {
            throw pilot.having(QsubOptions.KEY)
                    .error(QsubOptions.KEY, "cannot have a job's mem or ngpus; give each machine's under select");
        }
        if (pilot.nodes > 1 && own.stream().noneMatch(word -> word.matches("(.*,)?place=.*"))) {
            words.addAll(List.of("-l", "place=scatter"));
        }
        words.addAll(own);
        return words;
    }

    @Override
    public void submit(Submission job) throws IOException, InterruptedException {
        PilotSettings pilot = new PilotSettings(
                KEYS, settings, job.launch().nodeType(), job.launch().nodeConfig());
        List<String> words = optionsOf(pilot, job.launch().resources());
        words.addAll(List.of("-N", job.name(), "-S", "/bin/bash", "-r", "n", "-j", "oe", "-o", "/dev/null"));
        // PBS reads directives only as far as a script's first command, so none of the user's set-up is taken for one.
        var _ = tools.run(
                "qsub",
                words,
                JobScript.spreading(
                        job,
                        pilot,
                        pilot.time(0, false),
                        "cat \"$PBS_NODEFILE\"",
                        ShellQuoting.quote(tools.pathOf("pbsdsh")) + " -n \"$index\" -- /usr/bin/env \"$@\""));
    }

    /** Only the long listing has whole names, and it cannot be limited to one user. A job that has ended is in neither. */
    @Override
    public List<BatchJob> jobs() throws IOException, InterruptedException {
        List<BatchJob> jobs = new ArrayList<>();
        Stream<String> ids = tools.run("qselect", List.of("-u", System.getProperty("user.name")), "")
                .lines()
                .filter(id -> id.matches("\\d+(\\.\\S+)?"));
        for (List<String> some : ids.gather(Gatherers.windowFixed(IDS_AT_ONCE)).toList()) {
            jobs.addAll(parse(despiteEnds("qstat", PilotSettings.join(List.of("-f", "-w"), some))));
        }
        return jobs;
    }

    private String despiteEnds(String program, List<String> arguments) throws IOException, InterruptedException {
        ToolRun.Result result = tools.attempt(List.of(), program, arguments, "");
        // The code is that of the last job, so the complaints are read too.
        boolean onlyEnds = JOB_HAS_ENDED.contains(result.code())
                && result.err()
                        .lines()
                        .allMatch(line -> line.contains("Unknown Job Id") || line.contains("Job has finished"));
        return onlyEnds ? result.out() : BatchTools.outputOf(program, result);
    }

    static List<BatchJob> parse(String listing) {
        return Stream.of(listing.split("(?m)^Job Id: ", -1))
                .skip(1)
                .map(Pbs::jobOf)
                .toList();
    }

    private static BatchJob jobOf(String text) {
        Map<String, String> attributes = ATTRIBUTE
                .matcher(text)
                .results()
                .collect(Collectors.toMap(found -> found.group(1), found -> found.group(2), (first, _) -> first));
        String state = attributes.getOrDefault("job_state", "?");
        BatchJob.Phase phase = switch (state) {
            case "R", "E", "S", "U" -> BatchJob.Phase.STARTED;
            case "F", "X" -> BatchJob.Phase.ENDED;
            // After twenty failures to start a job, the server holds it for good.
            case "H" ->
                attributes.getOrDefault("Hold_Types", "").contains("s") && attributes.containsKey("run_count")
                        ? BatchJob.Phase.STUCK
                        : BatchJob.Phase.QUEUED;
            default -> BatchJob.Phase.QUEUED;
        };
        String comment = attributes.containsKey("comment") ? ": " + attributes.get("comment") : "";
        return new BatchJob(
                text.lines().findFirst().orElse("").strip(),
                attributes.getOrDefault("Job_Name", ""),
                phase,
                "in state " + state + comment,
                "");
    }

    @Override
    public void cancel(BatchJob job) throws IOException, InterruptedException {
        // One that is exiting already cannot be deleted.
        if (!job.state().startsWith("in state E")) {
            var _ = despiteEnds("qdel", List.of(job.id()));
        }
    }
}
