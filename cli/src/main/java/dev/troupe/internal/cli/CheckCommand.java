package dev.troupe.internal.cli;

import dev.troupe.internal.autoscaler.config.ClusterConfig;
import dev.troupe.internal.autoscaler.provider.Providers;
import dev.troupe.internal.document.Document;
import dev.troupe.internal.document.DocumentException;
import dev.troupe.internal.document.DocumentValue;
import dev.troupe.internal.ranks.Host;
import dev.troupe.internal.ranks.Hostfile;
import dev.troupe.internal.ranks.LaunchRefusal;
import dev.troupe.internal.spi.Excerpt;
import dev.troupe.internal.tune.file.ExperimentFile;
import dev.troupe.tune.Experiment;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.Callable;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Parameters;
import picocli.CommandLine.Spec;

@Command(
        name = "check",
        description =
                "Validates a cluster file, an experiment file or a hostfile, and contacts nothing. Exits with 0 or 2.")
final class CheckCommand implements Callable<Integer> {
    private static final int INVALID = 2;
    private static final Pattern YAML_NAME = Pattern.compile("(?i).*\\.(ya?ml|json)");
    private static final Pattern YAML_KEY = Pattern.compile(
            "(?m)^[\\h{]*+\"?(cluster_name|provider|available_node_types|command|space)\"?\\h*+:(\\h|$)");
    private static final List<String> EXPERIMENT_KEYS =
            List.of("command", "space", "param_space", "minimize", "maximize", "trials");

    @Parameters(paramLabel = "FILE", description = "Its name and its keys say which kind it is.")
    private Path file = Path.of("");

    @Spec
    private @Nullable CommandSpec spec;

    @Override
    public Integer call() {
        CommandLine line = Objects.requireNonNull(spec).commandLine();
        try {
            line.getOut().println(file + ": " + check());
            return 0;
        } catch (DocumentException | LaunchRefusal e) {
            line.getErr().println("troupe: " + e.getMessage());
        } catch (IOException | IllegalArgumentException e) {
            line.getErr().println("troupe: " + file + ": " + e.getMessage());
        }
        return INVALID;
    }

    /** Returns what the file has turned out to be. */
    private String check() throws IOException {
        if (!YAML_NAME.matcher(file.toString()).matches()) {
            String text = Hostfile.textOf(file);
            if (!YAML_KEY.matcher(text).find()) {
                return "a hostfile, with the hosts "
                        + Excerpt.of(Hostfile.parse(file.toString(), text, RankOptions::mayBeAnAddress).stream()
                                .map(Host::name)
                                .collect(Collectors.joining(", ")));
            }
        }
        DocumentValue root = Document.readYaml(file);
        return EXPERIMENT_KEYS.stream().anyMatch(key -> root.find(key).isPresent())
                ? checkExperiment()
                : checkCluster();
    }

    private String checkExperiment() {
        ExperimentFile experiment = ExperimentFile.read(file);
        var _ = experiment.configure(Experiment.of(_ -> {}));
        var _ = experiment.workingDirectory();
        var _ = experiment.directory();
        return "an experiment file";
    }

    private String checkCluster() throws IOException {
        ClusterConfig config = NodeCommand.readConfigOffline(file);
        Providers.check(config);
        return "a cluster file for '" + config.name() + "', with the provider " + config.providerType()
                + " and the node types " + String.join(", ", config.nodeTypes().keySet());
    }
}
