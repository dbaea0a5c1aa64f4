package dev.troupe.internal.autoscaler.slurm;

import dev.troupe.Resources;
import dev.troupe.internal.document.Durations;
import dev.troupe.internal.document.SettingsSection;
import dev.troupe.internal.spi.Excerpt;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** What the user says of a node type's jobs: the provider's settings, and over them the type's {@code node_config}. */
final class SbatchSettings {
    private static final List<String> PASSED_ON = List.of("partition", "account", "qos", "constraint");
    private static final List<String> SHARED =
            join(PASSED_ON, List.of("time", "sbatch_options", "setup", "interface", "address", "notice_seconds"));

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
    private static final Pattern SLURM_TIME = Pattern.compile("(?:(\\d{1,5})-)?(\\d{1,7}(?::\\d{1,7}){0,2})");
    private static final int DEFAULT_NOTICE_SECONDS = 60;

    /** After its notice has run out, a node may take this long to hand over its objects. */
    private static final int HANDOVER_SECONDS = 30;

    /** Slurm may send a job's signal this much sooner than asked. */
    private static final int EARLY_SECONDS = 60;

    final int nodes;
    final int noticeSeconds;
    final List<String> setup;

    /** The arguments that tell {@link SlurmAddressProbe} which address to take. */
    final List<String> addressRule;

    private final List<String> options = new ArrayList<>();
    private final SettingsSection provider;
    private final SettingsSection type;

    /** Throws {@link IllegalArgumentException} for a mistake in either. */
    SbatchSettings(Map<String, Object> settings, String typeName, Map<String, Object> nodeConfig) {
        provider = providerSection(settings);
        type = new SettingsSection("available_node_types." + typeName + ".node_config", nodeConfig)
                .only(join(SHARED, List.of("nodes")));
        nodes = type.whole("nodes", 1, Integer.MAX_VALUE).orElse(1);
        noticeSeconds = having("notice_seconds")
                .whole("notice_seconds", 0, 65_535 - HANDOVER_SECONDS)
                .orElse(DEFAULT_NOTICE_SECONDS);
        setup = join(provider.texts("setup"), type.texts("setup"));
        addressRule = addressRule(type.has("interface") || type.has("address") ? type : provider);
        PASSED_ON.forEach(key -> having(key).line(key).ifPresent(value -> options.add("--" + key + "=" + value)));
        having("time").line("time").ifPresent(time -> options.add("--time=" + minutes(time)));
        for (SettingsSection section : List.of(provider, type)) {
            section.texts("sbatch_options").forEach(option -> options.add(checked(section, option.strip())));
        }
    }

    static SettingsSection providerSection(Map<String, Object> settings) {
        return new SettingsSection("provider", settings).only(join(SHARED, List.of("log_directory", "slurm_conf")));
    }

    /** Returns the options that say what to allocate. Of two that are alike, sbatch takes the later. */
    List<String> sbatchOptions(Resources resources) {
        List<String> all = new ArrayList<>(List.of(
                "--nodes=" + nodes,
                "--ntasks-per-node=1",
                "--cpus-per-task=" + Math.max(1, (long) Math.ceil(resources.get("CPU"))),
                // Slurm may signal every process of a node, and this is one that its workers ignore.
                "--signal=URG@" + (noticeSeconds + HANDOVER_SECONDS)));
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

    private SettingsSection having(String key) {
        return type.has(key) ? type : provider;
    }

    private static List<String> addressRule(SettingsSection section) {
        if (section.has("interface") && section.has("address")) {
            throw section.error("address", "and interface both say where a node listens; remove one");
        }
        return section.line("interface")
                .map(name -> List.of(SlurmAddressProbe.INTERFACE, name))
                .or(() -> section.line("address").map(address -> List.of(SlurmAddressProbe.ADDRESS, address)))
                .orElse(List.of());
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

    private long minutes(String time) {
        SettingsSection section = having("time");
        long seconds = seconds(time);
        if (seconds < 0) {
            throw section.error(
                    "time",
                    "cannot be '" + Excerpt.of(time)
                            + "'; write minutes, HH:MM:SS, DAYS-HH:MM:SS, or a time such as 2h");
        }
        long minutes = Math.ceilDiv(seconds, 60);
        int lead = noticeSeconds + HANDOVER_SECONDS + EARLY_SECONDS;
        if (minutes * 60 <= lead) {
            throw section.error(
                    "time",
                    "is " + minutes + " min, but nodes start to drain up to " + lead
                            + " s before its end; raise it, or lower notice_seconds");
        }
        return minutes;
    }

    /** Reads Slurm's forms, in which a bare number is minutes, and Troupe's. Returns -1 for any other. */
    private static long seconds(String time) {
        Matcher slurm = SLURM_TIME.matcher(time);
        if (!slurm.matches()) {
            return Durations.parse(time)
                    .filter(_ -> !time.matches("[\\d.]+"))
                    .map(length -> Math.ceilDiv(length.toMillis(), 1000))
                    .orElse(-1L);
        }
        String[] parts = slurm.group(2).split(":", -1);
        long seconds = slurm.group(1) == null ? 0 : Long.parseLong(slurm.group(1)) * 86_400;
        long unit = slurm.group(1) != null || parts.length == 3 ? 3600 : 60;
        for (String part : parts) {
            seconds += Long.parseLong(part) * unit;
            unit /= 60;
        }
        return seconds;
    }

    private static List<String> join(List<String> first, List<String> second) {
        return Stream.concat(first.stream(), second.stream()).toList();
    }
}
