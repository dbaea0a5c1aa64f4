package dev.troupe.internal.autoscaler.batch;

import dev.troupe.Resources;
import dev.troupe.internal.spawn.ShellQuoting;
import dev.troupe.internal.spawn.ToolRun;
import dev.troupe.internal.spi.Excerpt;
import java.io.IOException;
import java.io.StringReader;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.function.UnaryOperator;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import javax.xml.parsers.DocumentBuilderFactory;
import javax.xml.parsers.ParserConfigurationException;
import org.w3c.dom.Element;
import org.w3c.dom.NodeList;
import org.xml.sax.InputSource;
import org.xml.sax.SAXException;

/** Sun's Grid Engine and its heirs. A job gets none of the head's environment, which {@code qstat -j} would show to everyone. */
final class GridEngine implements BatchSystem {
    private static final Map<String, String> PASSED_ON = Map.of("queue", "-q", "project", "-P", "account", "-A");
    private static final String ENVIRONMENT = "parallel_environment";
    private static final String GPUS = "gpu_resource";

    static final PilotSettings.Keys KEYS = new PilotSettings.Keys(
            List.of("queue", "project", "account", ENVIRONMENT, GPUS, QsubOptions.KEY), List.of());

    private static final Pattern RESERVED = Pattern.compile(
            "-(N|o|e|i|j|wd|cwd|S|C|b|sync|now|t|tc|pe|r|terse|verify|w|h|help|hold_jid|clear|@)( .*)?|-l (.*,)? *[hs]_rt=.*");

    private final Map<String, Object> settings;
    private final BatchTools tools;

    GridEngine(Map<String, Object> settings) throws IOException {
        this.settings = settings;
        tools = new BatchTools("grid_engine", KEYS.of(settings), List.of("qsub", "qstat", "qdel"));
    }

    @Override
    public String title() {
        return "Grid Engine";
    }

    @Override
    public String prefixOf(String cluster) {
        return BatchSystem.plainPrefixOf(cluster);
    }

    @Override
    public void check(String type, Map<String, Object> nodeConfig) {
        var _ = optionsOf(new PilotSettings(KEYS, settings, type, nodeConfig), Resources.none());
    }

    /** Returns the options that say what to allocate. */
    static List<String> optionsOf(PilotSettings pilot, Resources resources) {
        List<String> words = new ArrayList<>();
        QsubOptions.pass(pilot, PASSED_ON, words);
        long slots = pilot.nodes * Math.max(1, QsubOptions.countOf(resources, "CPU"));
        if (pilot.nodes > 1 && pilot.line(ENVIRONMENT).isEmpty()) {
            throw pilot.having("nodes")
                    .error(
                            "nodes",
                            "needs a " + ENVIRONMENT + " that gives each machine as many slots as the type has CPUs");
        } else if (slots > 1 || pilot.line(ENVIRONMENT).isPresent()) {
            words.addAll(List.of("-pe", pilot.line(ENVIRONMENT).orElse("smp"), Long.toString(slots)));
        }
        if (resources.get("GPU") > 0) {
            words.addAll(List.of(
                    "-l",
                    pilot.line(GPUS)
                            .map(own -> own.contains("=") ? own : own + "=" + QsubOptions.countOf(resources, "GPU"))
                            .orElse("gpu=" + QsubOptions.countOf(resources, "GPU"))));
        }
        pilot.time(0, false).ifPresent(time -> words.addAll(List.of("-l", "h_rt=" + time.toSeconds())));
        words.addAll(QsubOptions.of(pilot, RESERVED));
        return words;
    }

    @Override
    public void submit(Submission job) throws IOException, InterruptedException {
        PilotSettings pilot = new PilotSettings(
                KEYS, settings, job.launch().nodeType(), job.launch().nodeConfig());
        List<String> words = optionsOf(pilot, job.launch().resources());
        // With an empty -C, no line of the user's set-up is taken for a directive.
        words.addAll(List.of(
                "-N",
                job.name(),
                "-C",
                "",
                "-S",
                "/bin/bash",
                "-b",
                "n",
                "-r",
                "n",
                "-j",
                "y",
                "-o",
                "/dev/null",
                "-sync",
                "n"));
        var _ = tools.run(
                "qsub",
                words,
                JobScript.spreading(
                        job,
                        pilot,
                        pilot.time(0, false),
                        "if [ -n \"$PE_HOSTFILE\" ]; then awk '!seen[$1]++ { print $1 }' \"$PE_HOSTFILE\"; else echo \"$HOSTNAME\"; fi",
                        // The words are read by a shell again.
                        ShellQuoting.quote(tools.pathOf("qrsh"))
                                + " -inherit -nostdin \"$machine\" \"$(printf '%q ' \"$@\")\""));
    }

    /** A job that has ended is no longer listed. */
    @Override
    public List<BatchJob> jobs() throws IOException, InterruptedException {
        return parse(tools.run("qstat", List.of("-xml", "-s", "prs", "-u", System.getProperty("user.name")), ""));
    }

    static List<BatchJob> parse(String listing) throws IOException {
        NodeList rows;
        try {
            DocumentBuilderFactory factory = DocumentBuilderFactory.newDefaultInstance();
            factory.setFeature("http://apache.org/xml/features/disallow-doctype-decl", true);
            Element root = factory.newDocumentBuilder()
                    .parse(new InputSource(new StringReader(listing)))
                    .getDocumentElement();
            if (!root.getTagName().equals("job_info")) {
                throw new IOException(
                        "qstat says: " + root.getTextContent().strip().replaceAll("\\s+", " "));
            }
            rows = root.getElementsByTagName("job_list");
        } catch (ParserConfigurationException | SAXException e) {
            throw new IOException("qstat has printed no list of jobs: " + Excerpt.of(listing), e);
        }
        return IntStream.range(0, rows.getLength())
                .mapToObj(i -> jobOf((Element) rows.item(i)))
                .distinct()
                .toList();
    }

    private static BatchJob jobOf(Element row) {
        UnaryOperator<String> field =
                name -> row.getElementsByTagName(name).item(0).getTextContent();
        String id = field.apply("JB_job_number");
        String state = field.apply("state");
        BatchJob.Phase phase = state.contains("E")
                ? BatchJob.Phase.STUCK
                : state.contains("q") ? BatchJob.Phase.QUEUED : BatchJob.Phase.STARTED;
        return new BatchJob(id, field.apply("JB_name"), phase, "in state " + state, "");
    }

    /** Adds the reason of a job that is in an error state, which goes with the job. */
    @Override
    public String explain(BatchJob job) throws IOException, InterruptedException {
        return tools.attempt(List.of(), "qstat", List.of("-j", job.id()), "")
                .out()
                .lines()
                .filter(line -> line.startsWith("error reason"))
                .findFirst()
                .map(line -> job.state() + ": "
                        + line.substring(line.indexOf(':') + 1).strip())
                .orElse(job.state());
    }

    @Override
    public void cancel(BatchJob job) throws IOException, InterruptedException {
        ToolRun.Result result = tools.attempt(List.of(), "qdel", List.of(job.id()), "");
        if (result.code() != 0
                && jobs().stream()
                        .anyMatch(each ->
                                each.id().equals(job.id()) && !each.state().matches("in state .*d.*"))) {
            var _ = BatchTools.outputOf("qdel", result);
        }
    }
}
