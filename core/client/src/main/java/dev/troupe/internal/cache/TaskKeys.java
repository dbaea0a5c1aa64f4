package dev.troupe.internal.cache;

import static java.util.Objects.requireNonNull;

import dev.troupe.Cluster;
import dev.troupe.internal.codec.Fingerprint;
import dev.troupe.internal.codec.ValueCodec;
import dev.troupe.internal.spi.Bound;
import dev.troupe.internal.wire.JobReply;
import dev.troupe.internal.wire.JvmProfile;
import java.lang.invoke.SerializedLambda;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TimeZone;
import java.util.TreeMap;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Makes the keys of one job's tasks from their settings, functions and arguments. One thread uses it. */
public final class TaskKeys implements AutoCloseable {
    /** The part that a command's node adds once it has given all the others. */
    public static final String WATCHED = "the way that its files were found";

    private static final String ZONE = "the time zone or the locale";
    private static final String PROPERTY = "the system property ";
    private static final String SHARED = "a shared static field";

    /** A function or an argument: a digest that equal values share, and the code in it. */
    public static final class Input {
        private final String digest;
        private final CodeRoots roots;
        private final boolean command;

        /** Those that could name a file; null if they are not all known. */
        private final @Nullable Set<String> texts;

        private Input(String digest, CodeRoots roots, boolean command) {
            this(digest, roots, command, roots.whyUnknown() == null ? Set.of() : null);
        }

        private Input(String digest, CodeRoots roots, boolean command, @Nullable Set<String> texts) {
            this.texts = texts == null || texts.size() > Fingerprint.MOST_TEXTS ? null : texts;
            this.digest = digest;
            this.roots = roots;
            this.command = command;
        }
    }

    private final ClassPathFiles files;
    private final Function<@Nullable Object, Fingerprint> fingerprints;
    private final TaskCode code;
    private final List<String> zoneAtStart = zoneAndLocale();

    /** Must be made as the job begins. It reads nothing until it is asked for a key. */
    public TaskKeys(List<Path> classPath, Function<@Nullable Object, Fingerprint> fingerprints) {
        this.fingerprints = fingerprints;
        files = new ClassPathFiles(classPath);
        code = new TaskCode(files, false);
    }

    /** Returns the parts of a key that only a task's submitter knows, as text. A command has no use for a JVM's. */
    public static String settings(String version, String form, JvmProfile profile, boolean command) {
        Map<String, String> parts = new TreeMap<>();
        parts.put("its version", CacheKeys.of(List.of(version)));
        parts.put("its number of results", CacheKeys.of(List.of(form)));
        parts.put("its env options", CacheKeys.of(List.of(TaskKey.write(EnvironmentKey.partsOf(profile.env())))));
        if (!command) {
            // A run that is repeated with more memory must find what had finished.
            List<String> options = profile.jvmOptions().stream()
                    .filter(option -> !option.matches("-X(m[xsn]|ss)\\d.*"))
                    .toList();
            parts.put("its JVM options", CacheKeys.of(options));
            parts.put(ZONE, CacheKeys.of(zoneAndLocale()));
        }
        return TaskKey.write(parts);
    }

    /**
     * Returns more such text, for what a function has from its submitter's JVM.
     *
     * @param sharedStatic a static field that it reads, and only other work writes
     */
    public static String inherited(JvmProfile profile, @Nullable String sharedStatic) {
        Map<String, String> parts = new TreeMap<>();
        profile.inheritedProperties()
                .forEach((name, value) -> parts.put(PROPERTY + name, CacheKeys.of(List.of(value))));
        List<String> assertions = profile.commandLine().stream()
                .filter(option -> option.matches("-([ed]a|(en|dis)ableassertions).*"))
                .toList();
        if (!assertions.isEmpty()) {
            parts.put("its assertions", CacheKeys.of(assertions));
        }
        if (sharedStatic != null) {
            parts.put(SHARED, sharedStatic);
        }
        return TaskKey.write(parts);
    }

    /** Returns whether the JDK may read a system property in the course of ordinary calls. */
    public static boolean isReadByJdk(String property) {
        return property.startsWith("java.") || property.startsWith("javax.") || property.startsWith("jdk.");
    }

    private static List<String> zoneAndLocale() {
        return List.of(
                TimeZone.getDefault().getID(),
                Locale.getDefault().toLanguageTag(),
                Locale.getDefault(Locale.Category.FORMAT).toLanguageTag(),
                Locale.getDefault(Locale.Category.DISPLAY).toLanguageTag());
    }

    /** Throws {@link Uncacheable} if the value has a handle in it. */
    public Input argument(@Nullable Object value) {
        Fingerprint print = fingerprints.apply(value);
        if (!print.bytes().handles().stream().allMatch(Cluster.class::isInstance)) {
            throw new Uncacheable("an argument contains an actor or a group, whose state is not known");
        }
        return new Input(
                new CacheKeys().add(print.bytes().parts()).finish(), CodeRoots.of(print), false, print.texts());
    }

    public Input function(Object function) {
        if (function instanceof Bound bound) {
            return and(function(bound.function()), "bound", List.of(argument(bound.last())));
        }
        Optional<SerializedLambda> lambda = ValueCodec.formOf(function);
        if (lambda.isEmpty()) {
            return and(
                    new Input("", CodeRoots.ofFunction(function.getClass()), false), "", List.of(argument(function)));
        }
        SerializedLambda form = lambda.get();
        // The last parts of a lambda's name depend on the code around it.
        String method = CodeRoots.isExpression(form)
                ? form.getImplMethodName().replaceFirst("\\$\\p{XDigit}+\\$\\d+$", "")
                : form.getImplMethodName();
        String name = CacheKeys.of(List.of(
                form.getImplMethodKind() + form.getImplClass(),
                method,
                form.getImplMethodSignature(),
                form.getInstantiatedMethodType()));
        Object[] captures = IntStream.range(0, form.getCapturedArgCount())
                .mapToObj(form::getCapturedArg)
                .toArray();
        return and(new Input(name, CodeRoots.ofFunction(form), false), "lambda", List.of(argument(captures)));
    }

    /** Adds the static fields that travel with a function. Their values may be code, or name files. */
    public Input withStatics(Input function, List<@Nullable Object> pathsAndValues) {
        return and(function, "statics", List.of(argument(pathsAndValues.toArray())));
    }

    /** Takes a value that is equal for equal commands. */
    public Input command(Object identity) {
        return new Input(argument(identity).digest, CodeRoots.NONE, true);
    }

    /** Stands for an encoding that holds no code. */
    public static Input data(String digest) {
        return new Input("data " + digest, CodeRoots.NONE, false);
    }

    /** Stands for an encoding that cannot be looked into. */
    public static Input unread(String digest, String why) {
        return new Input("unread " + digest, CodeRoots.unknown(why), false);
    }

    public static Input list(List<Input> elements) {
        return and(data(""), "list", elements);
    }

    private static Input and(Input first, String how, List<Input> others) {
        CacheKeys digest = new CacheKeys().add(first.digest).add(how);
        others.forEach(other -> digest.add(other.digest));
        CodeRoots roots = others.stream().map(other -> other.roots).distinct().reduce(first.roots, CodeRoots::and);
        List<Input> all = Stream.concat(Stream.of(first), others.stream()).toList();
        Set<String> texts = all.stream().anyMatch(each -> each.texts == null)
                ? null
                : all.stream()
                        .flatMap(each -> requireNonNull(each.texts).stream())
                        .distinct()
                        .limit(Fingerprint.MOST_TEXTS + 1)
                        .collect(Collectors.toSet());
        return new Input(digest.finish(), roots, first.command, texts);
    }

    /**
     * Returns a task's key, or nothing if that depends on what a node has yet to say.
     *
     * @param node what the node has that is about to run it
     * @throws Uncacheable if it can have none
     */
    public Optional<TaskKey> keyOf(
            String settings, Input function, List<Input> arguments, @Nullable Map<String, String> node) {
        Input call = and(function, "call", arguments);
        List<Map<String, String>> groups = new ArrayList<>(List.of(TaskKey.read(settings)));
        if (call.command) {
            return Optional.ofNullable(node)
                    .filter(parts -> parts.containsKey(WATCHED))
                    .map(parts -> new TaskKey(call.digest, List.of(groups.getFirst(), parts)));
        }
        TaskCode.Coverage coverage = code.coverageOf(call.roots);
        String shared = groups.getFirst().get(SHARED);
        if (shared != null) {
            throw new Uncacheable(
                    "it reads the static field " + shared + ", which other work changes; pass it the value instead");
        }
        Predicate<String> counts = coverage.readsProperty().or(TaskKeys::isReadByJdk);
        groups.getFirst()
                .keySet()
                .removeIf(part -> part.startsWith(PROPERTY) && !counts.test(part.substring(PROPERTY.length())));
        groups.add(coverage.parts());
        groups.getFirst().put("the JDK", CacheKeys.of(List.of(Runtime.version().toString())));
        groups.getFirst()
                .compute(
                        ZONE,
                        (_, submitters) -> CacheKeys.of(Stream.concat(Stream.of("" + submitters), zoneAtStart.stream())
                                .toList()));
        if (coverage.anyVariable() || !coverage.variables().isEmpty()) {
            if (node == null) {
                return Optional.empty();
            }
            groups.add(EnvironmentKey.select(node, coverage.variables(), coverage.anyVariable()));
        }
        JobReply.Survey survey = surveyOf(call);
        if (survey != null) {
            Map<String, String> opened = new TreeMap<>();
            for (String name : Stream.concat(survey.read().stream(), survey.written().stream())
                    .toList()) {
                String digest = node == null ? null : node.get(OpenedFiles.PART + name);
                if (digest == null) {
                    return Optional.empty();
                }
                opened.put(OpenedFiles.PART + name, digest);
            }
            groups.add(opened);
        }
        return Optional.of(new TaskKey(call.digest, groups));
    }

    /**
     * Returns the files that a node must add to a task's key, if there are any.
     *
     * @param nearest gives the description of a call's last entry
     */
    public JobReply.@Nullable Survey surveyOf(
            Input function, List<Input> arguments, Function<String, Optional<String>> nearest) {
        Input call = and(function, "call", arguments);
        if (!call.command) {
            return surveyOf(call);
        }
        Map<String, String> last = TaskKey.read(nearest.apply(call.digest).orElse(""));
        return new JobReply.Survey(
                last.containsKey(WATCHED) ? List.copyOf(last.keySet()) : List.of(), List.of(), false);
    }

    private JobReply.@Nullable Survey surveyOf(Input call) {
        FileNameTracer names = code.coverageOf(call.roots).files();
        return names == null ? null : names.surveyFor(call.texts);
    }

    /** Throws {@link Uncacheable} if a file that went into a key has changed since. Safe for any thread. */
    public void checkCodeUnchanged() {
        files.checkUnchanged();
    }

    @Override
    public void close() {
        files.close();
    }
}
