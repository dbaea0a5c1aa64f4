package dev.troupe.internal.autoscaler.batch;

import dev.troupe.internal.document.Durations;
import dev.troupe.internal.document.SettingsSection;
import dev.troupe.internal.spi.Excerpt;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** What the user says of a node type's jobs on any batch system: the provider's settings, and over them the type's {@code node_config}. */
final class PilotSettings {
    static final String LOG_KEY = "log_directory";

    private static final List<String> SHARED = List.of("time", "setup", "interface", "address", "notice_seconds");
    private static final Pattern SLURM_TIME = Pattern.compile("(?:(\\d{1,5})-)?(\\d{1,7}(?::\\d{1,7}){0,2})");
    private static final int DEFAULT_NOTICE_SECONDS = 60;

    /** After its notice has run out, a node may take this long to hand over its objects. */
    private static final int HANDOVER_SECONDS = 30;

    final int nodes;
    final int noticeSeconds;
    final List<String> setup;

    /** The arguments that tell {@link AddressProbe} which address to take. */
    final List<String> addressRule;

    /** The provider's, and then the type's. */
    final List<SettingsSection> sections;

    /** A system's own keys: those that a node type may have too, and those that it may not. */
    record Keys(List<String> shared, List<String> providers) {
        SettingsSection of(Map<String, Object> settings) {
            return new SettingsSection("provider", settings)
                    .only(join(join(SHARED, shared), join(providers, List.of(LOG_KEY, BatchTools.FOLDER_KEY))));
        }
    }

    /** Throws {@link IllegalArgumentException} for a mistake in either. */
    PilotSettings(Keys keys, Map<String, Object> settings, String typeName, Map<String, Object> nodeConfig) {
        SettingsSection provider = keys.of(settings);
        SettingsSection type = new SettingsSection("available_node_types." + typeName + ".node_config", nodeConfig)
                .only(join(join(SHARED, keys.shared), List.of("nodes")));
        sections = List.of(provider, type);
        nodes = type.whole("nodes", 1, Integer.MAX_VALUE).orElse(1);
        noticeSeconds = having("notice_seconds")
                .whole("notice_seconds", 0, 65_535 - HANDOVER_SECONDS)
                .orElse(DEFAULT_NOTICE_SECONDS);
        setup = join(provider.texts("setup"), type.texts("setup"));
        addressRule = addressRule(type.has("interface") || type.has("address") ? type : provider);
    }

    SettingsSection having(String key) {
        return sections.getLast().has(key) ? sections.getLast() : sections.getFirst();
    }

    Optional<String> line(String key) {
        return having(key).line(key);
    }

    /** Returns how long before the end of the wall time the nodes start to drain. */
    int leadSeconds() {
        return noticeSeconds + HANDOVER_SECONDS;
    }

    /**
     * Returns the wall time.
     *
     * @param earlySeconds how much sooner than asked the system may give its notice
     * @param inMinutes whether a number alone is minutes, as for Slurm; if not, it is refused, as systems differ on it
     */
    Optional<Duration> time(int earlySeconds, boolean inMinutes) {
        SettingsSection section = having("time");
        return section.line("time").map(time -> {
            long seconds = !inMinutes && time.matches("\\d+(:\\d+)?") ? -1 : seconds(time);
            if (seconds < 0) {
                throw section.error(
                        "time",
                        "cannot be '" + Excerpt.of(time) + "'; write " + (inMinutes ? "minutes, " : "")
                                + "HH:MM:SS, DAYS-HH:MM:SS, or a time such as 2h");
            }
            long whole = inMinutes ? Math.ceilDiv(seconds, 60) * 60 : seconds;
            int lead = leadSeconds() + earlySeconds;
            if (whole <= lead) {
                throw section.error(
                        "time",
                        "is " + (inMinutes ? whole / 60 + " min" : whole + " s") + ", but nodes start to drain up to "
                                + lead + " s before its end; raise it, or lower notice_seconds");
            }
            return Duration.ofSeconds(whole);
        });
    }

    private static List<String> addressRule(SettingsSection section) {
        if (section.has("interface") && section.has("address")) {
            throw section.error("address", "and interface both say where a node listens; remove one");
        }
        return section.line("interface")
                .map(name -> List.of(AddressProbe.INTERFACE, name))
                .or(() -> section.line("address").map(address -> List.of(AddressProbe.ADDRESS, address)))
                .orElse(List.of());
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

    static List<String> join(List<String> first, List<String> second) {
        return Stream.concat(first.stream(), second.stream()).toList();
    }
}
