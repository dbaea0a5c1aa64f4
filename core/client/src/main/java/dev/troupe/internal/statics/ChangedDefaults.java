package dev.troupe.internal.statics;

import dev.troupe.SerializationException;
import dev.troupe.internal.codec.Encoded;
import dev.troupe.internal.codec.ValueCodec;
import dev.troupe.internal.statics.ChangedFields.Change;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * The {@link JdkDefault}s that a driver has installed. Each change has a higher revision, so that a task that was overtaken
 * brings no older value back. Any thread may use it.
 */
final class ChangedDefaults {
    /** The revision that has no value, and says that the work installs a default which the JDK takes only once. */
    static final int LEFT_TO_WORK = -1;

    private final ValueCodec codec;
    private final Map<JdkDefault, Change> sent = new EnumMap<>(JdkDefault.class);

    /** The values that could not travel, which it would be slow to try again for work that does not need them. */
    private final Map<JdkDefault, Object> stuck = new EnumMap<>(JdkDefault.class);

    ChangedDefaults(ValueCodec codec) {
        this.codec = codec;
    }

    /** Returns null while the JDK's own has always held, or if the work is not seen to need one that cannot travel. */
    @SuppressWarnings("ReferenceEquality")
    synchronized @Nullable Change of(DefaultUses.Use use) {
        JdkDefault what = use.of();
        Change last = sent.get(what);
        if (use.isOwn()) {
            return what.installed(use.isSeen()) == null ? null : leftToWork(what);
        } else if (last != null && what.isSetOnce()) {
            return last;
        }
        Object value = null;
        try {
            value = what.installed(use.isSeen());
            if (value == null && last == null) {
                return null;
            }
            // A worker refuses a rule that comes too late, which must not fail work that has no use for it.
            boolean needsUse = what == JdkDefault.SECURITY_RULES
                    || what == JdkDefault.TLS_RULES
                    || (value != null && value == stuck.get(what));
            return needsUse && !use.isSeen().getAsBoolean() ? null : revise(what, value, last);
        } catch (SerializationException e) {
            if (use.isSeen().getAsBoolean()) {
                throw new SerializationException(
                        "the function may use what this program has installed with " + what.shown()
                                + ", which cannot travel: " + e.getMessage() + "; install it in the function too",
                        e);
            } else if (value != null) {
                stuck.put(what, value);
            }
            return null;
        }
    }

    /** Returns what a worker passes on of the one that it was sent. */
    @Nullable
    Change received(DefaultUses.Use use) {
        Change had = ReceivedStatics.changeOf(use.of().name());
        return had != null && use.isOwn() ? leftToWork(use.of()) : had;
    }

    private Change leftToWork(JdkDefault what) {
        byte[] none = codec.encode(null).toBytes();
        return new Change(
                new WithStatics.Value(
                        what.name(), none, List.of(), "", false, WithStatics.Mode.DEFAULT, LEFT_TO_WORK, 0),
                List.of());
    }

    private Change revise(JdkDefault what, @Nullable Object value, @Nullable Change last) {
        Object form = value == null ? null : what.asSent(value);
        List<Object> examples = new ArrayList<>();
        Encoded encoded = codec.encode(form, examples);
        byte[] bytes = encoded.toBytes();
        if (last != null && Arrays.equals(bytes, last.value().encoding())) {
            return last;
        } else if (value != null && form instanceof CopiedAuthenticator) {
            examples.add(value); // Its methods may read static fields.
        }
        String digest = ReceivedStatics.digestOf(form, codec);
        WithStatics.Value now =
                new WithStatics.Value(what.name(), bytes, encoded.handles(), digest, false, WithStatics.Mode.DEFAULT);
        Change change = new Change(last == null ? now : now.after(last.value()), examples);
        sent.put(what, change);
        return change;
    }
}
