package dev.troupe.internal.session;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.troupe.internal.wire.JvmProfile;
import java.nio.charset.Charset;
import java.time.ZoneOffset;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.TimeZone;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * The defaults by which a process reads and writes dates, numbers and text.
 */
record ZoneAndLocale(TimeZone zone, Locale general, Locale display, Locale format) {
    private static volatile @Nullable ZoneAndLocale last;

    /** Returns the same instance for as long as the defaults are the same. */
    static ZoneAndLocale current() {
        TimeZone zone = TimeZone.getDefault();
        Locale general = Locale.getDefault();
        Locale display = Locale.getDefault(Locale.Category.DISPLAY);
        Locale format = Locale.getDefault(Locale.Category.FORMAT);
        ZoneAndLocale known = last;
        if (known == null
                || !known.zone.getID().equals(zone.getID())
                || known.zone.getRawOffset() != zone.getRawOffset()
                || !known.general.equals(general)
                || !known.display.equals(display)
                || !known.format.equals(format)) {
            known = new ZoneAndLocale(zone, general, display, format);
            last = known;
        }
        return known;
    }

    /** What the profile itself sets, by an option or a variable, wins. */
    JvmProfile applyTo(JvmProfile profile) {
        List<String> options = new ArrayList<>();
        if (!profile.env().containsKey("TZ")) {
            options.add("-Duser.timezone=" + zoneId());
        }
        if (profile.env().keySet().stream().noneMatch(name -> name.equals("LANG") || name.startsWith("LC_"))
                && profile.jvmOptions().stream().noneMatch(option -> option.startsWith("-Duser.language="))) {
            addLocale(options, general, "");
            if (!display.equals(general)) {
                addLocale(options, display, ".display");
            }
            if (!format.equals(general)) {
                addLocale(options, format, ".format");
            }
        }
        if (!Charset.defaultCharset().equals(UTF_8)) {
            options.add("-Dfile.encoding=" + Charset.defaultCharset().name());
        }
        options.addAll(profile.jvmOptions());
        return new JvmProfile(profile.isolated(), profile.env(), List.copyOf(options), profile.process());
    }

    /** A JVM takes a name that it does not know for GMT. */
    private String zoneId() {
        if (TimeZone.getTimeZone(zone.getID()).hasSameRules(zone)) {
            return zone.getID();
        }
        if (zone.observesDaylightTime()) {
            throw new IllegalStateException("workers cannot be given the default time zone '" + zone.getID()
                    + "', as its rules are not the JDK's; make a zone such as Europe/Paris the default");
        }
        int seconds = zone.getRawOffset() / 1000;
        return seconds == 0 ? "GMT" : "GMT" + ZoneOffset.ofTotalSeconds(seconds);
    }

    /** Empty parts are given too, or the node's own would fill them. */
    private static void addLocale(List<String> options, Locale locale, String category) {
        options.add("-Duser.language" + category + "=" + locale.getLanguage());
        options.add("-Duser.script" + category + "=" + locale.getScript());
        options.add("-Duser.country" + category + "=" + locale.getCountry());
        options.add("-Duser.variant" + category + "=" + locale.getVariant());
        if (locale.hasExtensions()) {
            options.add("-Duser.extensions" + category + "="
                    + locale.getExtensionKeys().stream()
                            .map(key -> key + "-" + locale.getExtension(key))
                            .collect(Collectors.joining("-")));
        }
    }
}
