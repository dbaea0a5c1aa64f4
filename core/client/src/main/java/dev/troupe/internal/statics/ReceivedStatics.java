package dev.troupe.internal.statics;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;

import dev.troupe.SerializationException;
import dev.troupe.internal.codec.ValueCodec;
import dev.troupe.internal.credentials.Sha256;
import java.lang.foreign.MemorySegment;
import java.security.MessageDigest;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;

/** The static fields that this worker has been sent. Each is set once, so that what its tasks add to one stays. */
public final class ReceivedStatics {
    private static final Map<String, ChangedFields.Change> RECEIVED = new ConcurrentHashMap<>();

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
            if (!each.digest().equals(digestAt(each.path()))) {
                set(each, classes, codec);
            }
        }
        return with.function();
    }

    private static synchronized void set(WithStatics.Value sent, ClassLoader classes, ValueCodec codec) {
        String before = digestAt(sent.path());
        if (before != null && !before.equals(sent.digest())) {
            throw differs(sent);
        }
        try {
            if (before == null) {
                Object value = codec.decode(sent.encoding());
                StaticPath.named(sent.path(), classes).set(value);
                List<Object> examples = new ArrayList<>();
                var _ = codec.encode(value, examples);
                RECEIVED.put(sent.path(), new ChangedFields.Change(sent, examples));
            }
        } catch (ReflectiveOperationException | RuntimeException e) {
            throw new SerializationException(
                    "cannot give the static field " + StaticPath.shown(sent.path()) + " its driver's value: " + e, e);
        }
    }

    /** Returns the function of another job. The fields here are its actor's, so those that it reads itself must agree. */
    public static Object check(Object sent, boolean constructs, ClassLoader classes, ValueCodec codec) {
        if (!(sent instanceof WithStatics with)) {
            return sent;
        }
        for (WithStatics.Value each : with.statics()) {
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
