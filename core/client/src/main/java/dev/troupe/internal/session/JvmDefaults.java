package dev.troupe.internal.session;

import dev.troupe.internal.statics.StartingProperties;
import dev.troupe.internal.wire.JvmProfile;
import java.lang.management.ManagementFactory;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Properties;
import java.util.TreeMap;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * What work takes from the JVM that submits it: the time zone and locale, the system properties, the assertions and the
 * working folder. They are a part of its profile, so work with other defaults runs in another JVM.
 */
public final class JvmDefaults {
    /** These describe one JVM or its machine, or are what a launcher or a library notes there about this very process. */
    private static final Pattern OF_THE_PROCESS = Pattern.compile(
            String.join(
                    "|",
                    "(troupe|kryo|sun|com\\.sun\\.management|jdk\\.module|jdk\\.launcher|picocli|apple|slf4j\\.internal)\\..*",
                    "java\\.(class|vm|runtime|specification|rmi\\.server)\\..*",
                    "java\\.(vendor.*|version.*|home|io\\.tmpdir|library\\.path|system\\.class\\.loader|security\\.manager)",
                    "os\\.(name|arch|version)|(file|path|line)\\.separator|(file|native|stdin|stdout|stderr)\\.encoding",
                    "user\\.(name|home|dir|timezone|(language|script|country|variant|region|extensions)(\\..*)?)",
                    "jdk\\.(debug|jfr\\..*|reflect\\..*|internal\\..*)",
                    "(surefire|maven|classworlds|org\\.gradle|idea|catalina|jnidispatch)\\..*|jna\\.(loaded|platform\\..*)|PID"));

    private static final Pattern ASSERTIONS = Pattern.compile("-([ed]a|(en|dis)ableassertions)(:.*)?");

    /** In a worker, the properties that it would have had anyway. */
    private static volatile Map<Object, Object> own = Map.of();

    private static volatile @Nullable List<String> fixedOptions;
    private static volatile @Nullable JvmDefaults last;

    private final ZoneAndLocale zoneAndLocale;
    private final Properties source;
    private final int size;
    private final Map<String, String> properties = new TreeMap<>();

    private JvmDefaults(ZoneAndLocale zoneAndLocale, Properties source) {
        this.zoneAndLocale = zoneAndLocale;
        this.source = source;
        size = source.size();
        for (Map.Entry<Object, Object> each : source.entrySet()) {
            if (each.getKey() instanceof String key
                    && each.getValue() instanceof String value
                    && !value.equals(own.get(key))
                    && !OF_THE_PROCESS.matcher(key).matches()) {
                properties.put(key, value);
            }
        }
    }

    /** Has this worker take on what its profile has from a submitter, and pass that on in its turn. */
    public static void inherit(JvmProfile profile) {
        Map<Object, Object> before = new HashMap<>(System.getProperties());
        profile.inheritedProperties().forEach((key, value) -> {
            before.remove(key);
            System.setProperty(key, value);
        });
        own = before;
        StartingProperties.note(profile);
        fixedOptions = profile.jvmOptions().stream()
                .filter(JvmProfile::isFixedByDriver)
                .toList();
    }

    Map<String, String> properties() {
        return properties;
    }

    /** Returns the same instance for as long as the defaults are the same. */
    @SuppressWarnings("ReferenceEquality") // Each submission asks.
    static JvmDefaults current() {
        ZoneAndLocale zoneAndLocale = ZoneAndLocale.current();
        Properties source = System.getProperties();
        JvmDefaults known = last;
        if (known == null || known.zoneAndLocale != zoneAndLocale || known.haveChanged()) {
            known = new JvmDefaults(zoneAndLocale, source);
            last = known;
        }
        return known;
    }

    /** Returns whether the system properties may be others by now. */
    @SuppressWarnings("ReferenceEquality")
    boolean haveChanged() {
        boolean changed = source != System.getProperties() || source.size() != size;
        if (!properties.isEmpty()) {
            for (Map.Entry<String, String> each : properties.entrySet()) {
                changed |= !each.getValue().equals(source.get(each.getKey()));
            }
        }
        return changed;
    }

    /** What the profile itself sets wins. */
    JvmProfile applyTo(JvmProfile profile) {
        List<String> options = new ArrayList<>(fixedOptions());
        properties.forEach((key, value) -> {
            if (!profile.sets(key)) {
                options.add(JvmProfile.inheritedProperty(key, value));
            }
        });
        return zoneAndLocale.applyTo(profile).withJvmOptions(options);
    }

    private static List<String> fixedOptions() {
        List<String> options = fixedOptions;
        if (options == null) {
            options = new ArrayList<>(List.of(JvmProfile.folder(System.getProperty("user.dir"))));
            if (System.getProperty("troupe.job-id") != null) {
                options.add(JvmProfile.SHIPPED_FOLDER);
            }
            // The JVM's arguments take longer to get than all else in a first submission.
            if (StackWalker.getInstance(StackWalker.Option.RETAIN_CLASS_REFERENCE)
                    .walk(frames -> frames.map(StackWalker.StackFrame::getDeclaringClass)
                            .anyMatch(type -> type.getClassLoader() != null && type.desiredAssertionStatus()))) {
                List<String> given = ManagementFactory.getRuntimeMXBean().getInputArguments().stream()
                        .filter(ASSERTIONS.asMatchPredicate())
                        .toList();
                // Surefire turns them on in its class loader.
                for (String option : given.isEmpty() ? List.of("-ea") : given) {
                    options.add(JvmProfile.inheritedAssertion(option));
                }
            }
            fixedOptions = options;
        }
        return options;
    }
}
