package dev.troupe.internal.statics;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import dev.troupe.SerializationException;
import dev.troupe.internal.codec.ValueCodec;
import dev.troupe.internal.credentials.Sha256;
import java.io.File;
import java.lang.foreign.MemorySegment;
import java.lang.reflect.Array;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.nio.file.Path;
import java.security.MessageDigest;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The static fields that this worker has been sent. Each is set once, so that what its tasks add to one stays. */
public final class ReceivedStatics {
    private static final Map<String, ChangedFields.Change> RECEIVED = new ConcurrentHashMap<>();

    private static final Set<String> LINKED = ConcurrentHashMap.newKeySet();

    private ReceivedStatics() {}

    static boolean isEmpty() {
        return RECEIVED.isEmpty();
    }

    static ChangedFields.@Nullable Change changeOf(String path) {
        return RECEIVED.get(path);
    }

    private static @Nullable String digestAt(String path) {
        ChangedFields.Change change = RECEIVED.get(path);
        return change == null ? null : change.value().digest();
    }

    static String digestOf(@Nullable Object value, ValueCodec codec) {
        MessageDigest sha = Sha256.start();
        for (MemorySegment part : codec.fingerprintOf(value).bytes().parts()) {
            sha.update(part.toArray(JAVA_BYTE));
        }
        return HexFormat.of().formatHex(sha.digest(), 0, 16);
    }

    /** Sets the fields that came with a function of the job that owns this JVM, and returns the function. */
    public static Object apply(Object sent, ClassLoader classes, ValueCodec codec) {
        if (!(sent instanceof WithStatics with)) {
            return sent;
        }
        for (WithStatics.Value each : with.statics()) {
            switch (each.mode()) {
                case PROPERTY -> {} // The call's context has set it.
                case PATTERN -> {
                    if (!LINKED.contains(each.path() + each.digest())) {
                        link(each, classes, codec);
                    }
                }
                case DEFAULT -> {
                    if (each.revision() == ChangedDefaults.LEFT_TO_WORK) {
                        leaveToWork(JdkDefault.valueOf(each.path()));
                    } else if (isNewer(each)) {
                        install(each, classes, codec);
                    }
                }
                case SET, ADD, DRAWN, LOGGED, SUM, RESET -> {
                    if (isDue(each)) {
                        set(each, classes, codec);
                    }
                }
            }
        }
        return with.function();
    }

    private static boolean isNewer(WithStatics.Value sent) {
        ChangedFields.Change had = RECEIVED.get(sent.path());
        return had == null
                || had.value().revision() < sent.revision()
                || (had.value().revision() == sent.revision()
                        && !had.value().digest().equals(sent.digest()));
    }

    private static synchronized void install(WithStatics.Value sent, ClassLoader classes, ValueCodec codec) {
        if (!isNewer(sent)) {
            return;
        }
        JdkDefault what = JdkDefault.valueOf(sent.path());
        try {
            Object value = codec.decode(sent.encoding());
            List<Object> examples = new ArrayList<>();
            var _ = codec.encode(value, examples);
            if (value instanceof CopiedAuthenticator copy) {
                value = copy.make();
                examples.add(value);
            }
            what.install(value, classes);
            RECEIVED.put(sent.path(), new ChangedFields.Change(sent, examples));
        } catch (ReflectiveOperationException e) {
            throw new SerializationException(
                    "cannot repeat the driver's " + what.shown() + " here: " + requireNonNullElse(e.getCause(), e), e);
        }
    }

    private static synchronized void leaveToWork(JdkDefault what) {
        try {
            what.leaveToWork();
        } catch (ReflectiveOperationException e) {
            throw new SerializationException("cannot undo the driver's " + what.shown() + " here: " + e, e);
        }
    }

    private static synchronized void link(WithStatics.Value pattern, ClassLoader classes, ValueCodec codec) {
        try {
            if (!LINKED.contains(pattern.path() + pattern.digest())) {
                new FieldLinker(codec).apply(pattern, classes);
                LINKED.add(pattern.path() + pattern.digest());
            }
        } catch (ReflectiveOperationException | RuntimeException e) {
            String fields = Stream.of(
                            pattern.path().replace(SharedObjects.UNSENT, "").split(Pattern.quote(SharedObjects.AND)))
                    .map(StaticPath::shown)
                    .collect(Collectors.joining(" and "));
            throw new SerializationException(
                    "the static fields " + fields + " share an object in the driver, and cannot be made to here: " + e,
                    e);
        }
    }

    private static boolean isDue(WithStatics.Value sent) {
        ChangedFields.Change had = RECEIVED.get(sent.path());
        if (had != null
                && had.value().revision() == sent.revision()
                && !had.value().digest().equals(sent.digest())) {
            throw differs(sent);
        }
        return had == null || had.value().revision() < sent.revision();
    }

    private static synchronized void set(WithStatics.Value sent, ClassLoader classes, ValueCodec codec) {
        if (!isDue(sent)) {
            return;
        }
        ChangedFields.Change had = RECEIVED.get(sent.path());
        try {
            Object value = codec.decode(sent.encoding());
            List<Object> examples = new ArrayList<>();
            var _ = codec.encode(value, examples);
            StaticPath path = StaticPath.named(sent.path(), classes);
            Object own = path.reach();
            boolean isReset = sent.lastReset() > (had == null ? 0 : had.value().revision());
            if (isReset) {
                path.set(value);
            } else if (sent.mode() == WithStatics.Mode.SUM && had != null && own instanceof Number && value != null) {
                Number before = (Number) requireNonNull(codec.decode(had.value().encoding()));
                synchronized (lockOf(path, path.last().getDeclaringClass())) {
                    Counts.add(path, (Number) requireNonNull(path.get()), before, (Number) value);
                }
            } else if (own != null
                    && value != null
                    && (had != null || sent.mode() == WithStatics.Mode.ADD)
                    && (path.isFinal() || isAlike(own, value))) {
                synchronized (lockOf(path, own)) {
                    new Additions(codec)
                            .apply(
                                    own,
                                    had == null
                                            ? null
                                            : codec.decode(had.value().encoding()),
                                    value);
                }
            } else if (sent.mode() == WithStatics.Mode.DRAWN || sent.mode() == WithStatics.Mode.LOGGED) {
                replaceDrawn(path, own, value);
            } else {
                path.set(value);
            }
            RECEIVED.put(sent.path(), new ChangedFields.Change(sent, examples));
        } catch (ReflectiveOperationException | RuntimeException e) {
            throw new SerializationException(
                    "cannot give the static field " + StaticPath.shown(sent.path()) + " its driver's value: " + e, e);
        }
    }

    private static boolean isAlike(Object own, Object sent) {
        return own.getClass() == sent.getClass()
                && Contents.isOpen(own)
                && (!own.getClass().isArray() || Array.getLength(own) == Array.getLength(sent));
    }

    /** Returns the monitor by which running work is likely to guard a container. */
    private static Object lockOf(StaticPath path, Object container) {
        Class<?> owner = path.last().getDeclaringClass();
        boolean isStatic = path.fields().size() == 1;
        return Stream.of(owner.getDeclaredMethods())
                        .map(Method::getModifiers)
                        .anyMatch(flags -> Modifier.isSynchronized(flags) && Modifier.isStatic(flags) == isStatic)
                ? isStatic ? owner : requireNonNull(path.parent().get())
                : container;
    }

    private static void replaceDrawn(StaticPath path, @Nullable Object own, @Nullable Object value)
            throws ReflectiveOperationException {
        if (own != null && value != null && isAlike(own, value)) {
            // Other fields may have views of it.
            Contents.replace(own, value);
            return;
        }
        path.assign(value);
        if (value != null && namesFile(value) && (own == null || new File(own.toString()).isDirectory())) {
            // On another machine than the driver's, work needs a temporary folder of that name.
            var _ = new File(value.toString()).mkdirs();
        }
    }

    private static boolean namesFile(Object value) {
        return value instanceof Path || value instanceof File;
    }

    /** Returns the function of another job. The fields here are its actor's, so those that it reads itself must agree. */
    public static Object check(Object sent, boolean constructs, ClassLoader classes, ValueCodec codec) {
        if (!(sent instanceof WithStatics with)) {
            return sent;
        }
        for (WithStatics.Value each : with.statics()) {
            if (each.mode() == WithStatics.Mode.PROPERTY) {
                StartingProperties.check(each.path(), codec.decode(each.encoding()));
            }
            if (each.mode() == WithStatics.Mode.PROPERTY
                    || each.mode() == WithStatics.Mode.PATTERN
                    || each.mode() == WithStatics.Mode.DEFAULT
                    || each.mode() == WithStatics.Mode.LOGGED) {
                continue;
            }
            try {
                if ((constructs || each.direct())
                        && !each.digest().equals(digestAt(each.path()))
                        && !each.digest()
                                .equals(digestOf(
                                        StaticPath.named(each.path(), classes).get(), codec))) {
                    throw differs(each);
                }
            } catch (ReflectiveOperationException | NullPointerException _) {
                throw differs(each);
            }
        }
        return with.function();
    }

    private static SerializationException differs(WithStatics.Value sent) {
        return new SerializationException("the function reads the static field " + StaticPath.shown(sent.path())
                + ", which has another value in the actor's JVM than in its caller's; copy it to a local variable,"
                + " and use that in the function");
    }
}
