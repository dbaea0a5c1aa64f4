package dev.troupe.internal.autoscaler.batch;

import dev.troupe.Resources;
import dev.troupe.internal.document.SettingsSection;
import dev.troupe.internal.spi.Excerpt;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** The options of {@code sbatch} for a node type's jobs. */
final class SbatchSettings {
    private static final List<String> PASSED_ON = List.of("partition", "account", "qos", "constraint");
    static final PilotSettings.Keys KEYS =
            new PilotSettings.Keys(PilotSettings.join(PASSED_ON, List.of("sbatch_options")), List.of("slurm_conf"));

    /** Options that would hide a job from the provider, or change what it runs. */
    private static final List<String> RESERVED = List.of(
            "array",
            "chdir",
            "clusters",
            "dependency",
            "error",
            "export",
            "export-file",
            "help",
            "job-name",
            "ntasks",
            "ntasks-per-node",
            "output",
            "parsable",
            "quiet",
            "requeue",
            "signal",
            "test-only",
            "uid",
            "usage",
            "version",
            "wait",
            "wrap");

    private static final Pattern OPTION = Pattern.compile("--([a-z][a-z-]*)(=\\P{Cntrl}*)?");

    /** Slurm may send a job's signal this much sooner than asked. */
    private static final int EARLY_SECONDS = 60;

    final PilotSettings pilot;

    private final List<String> options = new ArrayList<>();

    /** Throws {@link IllegalArgumentException} for a mistake in either. */
    SbatchSettings(Map<String, Object> settings, String typeName, Map<String, Object> nodeConfig) {
        pilot = new PilotSettings(KEYS, settings, typeName, nodeConfig);
        PASSED_ON.forEach(key -> pilot.line(key).ifPresent(value -> options.add("--" + key + "=" + value)));
        pilot.time(EARLY_SECONDS, true).ifPresent(time -> options.add("--time=" + time.toMinutes()));
        for (SettingsSection section : pilot.sections) {
            section.texts("sbatch_options").forEach(option -> options.add(checked(section, option.strip())));
        }
    }

    /** Returns the options that say what to allocate. Of two that are alike, sbatch takes the later. */
    List<String> sbatchOptions(Resources resources) {
        List<String> all = new ArrayList<>(List.of(
                "--nodes=" + pilot.nodes,
                "--ntasks-per-node=1",
                "--cpus-per-task=" + Math.max(1, (long) Math.ceil(resources.get("CPU"))),
                // Slurm may signal every process of a node, and this is one that its workers ignore.
                "--signal=URG@" + pilot.leadSeconds()));
        if (resources.get("memory") > 0 && lacks("--mem(-per-[cg]pu)?=.*")) {
            all.add("--mem=" + (long) Math.ceil(resources.get("memory") / (1 << 20)) + "M");
        }
        all.addAll(options);
        if (resources.get("GPU") > 0 && lacks("--gpus.*|--gres=(.*,)?gpu.*")) {
            String others = options.stream()
                    .filter(option -> option.startsWith("--gres="))
                    .reduce("--gres=", (_, later) -> later + ",");
            all.add(others + "gpu:" + (long) Math.ceil(resources.get("GPU")));
        }
        return all;
    }

    private boolean lacks(String pattern) {
        return options.stream().noneMatch(option -> option.matches(pattern));
    }

    /** A word that is no option would be taken for the job's script. sbatch also takes the start of a name for the whole. */
    private static String checked(SettingsSection section, String option) {
        Matcher parts = OPTION.matcher(option);
        if (!parts.matches()) {
            throw section.error(
                    "sbatch_options",
                    "cannot have '" + Excerpt.of(option)
                            + "'; list long options one by one, as in [--exclusive, --reservation=mine]");
        }
        String name = parts.group(1);
        for (String key : List.of("nodes", "time")) {
            if (key.startsWith(name)) {
                throw section.error(
                        "sbatch_options", "cannot have --" + name + "; use the key " + key + " in node_config");
            }
        }
        if (RESERVED.stream().anyMatch(reserved -> reserved.startsWith(name))) {
            throw section.error(
                    "sbatch_options", "cannot have --" + name + ", as Troupe would lose track of its jobs; remove it");
        }
        return option;
    }
}
