package dev.troupe.internal.statics;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;

import dev.troupe.SerializationException;
import dev.troupe.internal.codec.ValueCodec;
import dev.troupe.internal.credentials.Sha256;
import java.lang.foreign.MemorySegment;
import java.security.MessageDigest;
import java.util.HexFormat;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;

/** The static fields that this worker has been sent. Each is set once, so that what its tasks add to one stays. */
public final class ReceivedStatics {
    private static final Map<String, String> DIGESTS = new ConcurrentHashMap<>();

    private ReceivedStatics() {}

    static boolean isEmpty() {
        return DIGESTS.isEmpty();
    }

    static @Nullable String digestOf(String path) {
        return DIGESTS.get(path);
    }

    static String digestOf(@Nullable Object value, ValueCodec codec) {
        MessageDigest sha = Sha256.start();
        for (MemorySegment part : codec.fingerprintOf(value).bytes().parts()) {
            sha.update(part.toArray(JAVA_BYTE));
        }
        return HexFormat.of().formatHex(sha.digest(), 0, 16);
    }

    /** Sets the fields that came with a function of the job that owns this JVM, and returns the function. */
    public static Object apply(Object sent, ClassLoader classes) {
        if (!(sent instanceof WithStatics with)) {
            return sent;
        }
        for (WithStatics.Value each : with.statics()) {
            if (!each.digest().equals(DIGESTS.get(each.path()))) {
                set(each, classes);
            }
        }
        return with.function();
    }

    private static synchronized void set(WithStatics.Value sent, ClassLoader classes) {
        String before = DIGESTS.get(sent.path());
        if (before != null && !before.equals(sent.digest())) {
            throw differs(sent);
        }
        try {
            if (before == null) {
                StaticPath.named(sent.path(), classes).set(sent.value());
                DIGESTS.put(sent.path(), sent.digest());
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
                        && !each.digest().equals(DIGESTS.get(each.path()))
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
