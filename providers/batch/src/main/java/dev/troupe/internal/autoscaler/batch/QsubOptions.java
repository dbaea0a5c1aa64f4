package dev.troupe.internal.autoscaler.batch;

import dev.troupe.Resources;
import dev.troupe.internal.document.SettingsSection;
import dev.troupe.internal.spi.Excerpt;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Reads {@code qsub_options}, whose items are each an option with its value, as in {@code -l h_vmem=4G}. */
final class QsubOptions {
    static final String KEY = "qsub_options";

    private static final Pattern OPTION = Pattern.compile("(-[A-Za-z_@]+)(?: +(\\P{Cntrl}+))?");

    private QsubOptions() {}

    /** @param reserved matches the items that would hide a job from the provider, or change what it runs or for how long */
    static List<String> of(PilotSettings settings, Pattern reserved) {
        List<String> words = new ArrayList<>();
        for (SettingsSection section : settings.sections) {
            for (String item : section.texts(KEY)) {
                Matcher parts = OPTION.matcher(item.strip());
                if (!parts.matches() || item.strip().matches(".* -[A-Za-z].*")) {
                    throw section.error(
                            KEY,
                            "cannot have '" + Excerpt.of(item)
                                    + "'; list the options one by one, as in ['-l scratch=1g', '-p -10']");
                } else if (reserved.matcher(item.strip()).matches()) {
                    throw section.error(
                            KEY,
                            "cannot have '" + Excerpt.of(item)
                                    + "', which Troupe sets itself or cannot work with; remove it, or use the keys time and nodes");
                }
                words.add(parts.group(1));
                Optional.ofNullable(parts.group(2)).ifPresent(words::add);
            }
        }
        return words;
    }

    /** Adds the options that keys stand for. */
    static void pass(PilotSettings settings, Map<String, String> optionOfKey, List<String> words) {
        new TreeMap<>(optionOfKey)
                .forEach((key, option) -> settings.line(key).ifPresent(value -> words.addAll(List.of(option, value))));
    }

    static long countOf(Resources resources, String name) {
        return (long) Math.ceil(resources.get(name));
    }
}
