package dev.troupe.internal.statics;

import static java.util.Objects.requireNonNullElse;

import dev.troupe.SerializationException;
import dev.troupe.internal.code.ClassFiles;
import dev.troupe.internal.codec.Encoded;
import dev.troupe.internal.codec.ValueCodec;
import dev.troupe.internal.statics.Plans.Read;
import dev.troupe.internal.statics.Verdict.Origin;
import dev.troupe.internal.statics.WithStatics.Mode;
import java.lang.reflect.Field;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.ConcurrentModificationException;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.random.RandomGenerator;
import org.jspecify.annotations.Nullable;

/** The static fields that a driver has changed. A JVM has one value for all its tasks, so each may have only one in a job. Any thread may use it. */
final class ChangedFields {
    /** @param examples an object of each class in the value, whose code may read further fields */
    record Change(WithStatics.Value value, List<Object> examples) {}

    /** A memo that is larger is not worth sending with each task to work that can fill it. */
    private static final int LARGEST_MEMO_BYTES = 1 << 20;

    private static final String NAME_IT =
            "; if the function does not read it, name the method that it calls or cast the object that it makes";

    private final ValueCodec codec;
    private final Plans plans;
    private final Map<String, Change> sent = new ConcurrentHashMap<>();
    private final Map<Field, Verdict> verdicts = new ConcurrentHashMap<>();
    private final Map<Field, Counts.Changes> counts = new ConcurrentHashMap<>();

    /** The paths whose values each JVM makes for itself, as the driver's cannot or need not travel. */
    private final Set<String> kept = ConcurrentHashMap.newKeySet();

    /** The paths whose values earlier work has drawn for itself, as the driver had none. */
    private final Set<String> drawnByWork = ConcurrentHashMap.newKeySet();

    /** The paths that the driver has tried to fill as work would on first use, with any value that it has drawn. */
    private final Map<String, Optional<Object>> drawnEarly = new ConcurrentHashMap<>();

    /** Those of them that the driver's own field has had, so that it is unset only if the program has reset it. */
    private final Set<String> heldByDriver = ConcurrentHashMap.newKeySet();

    ChangedFields(ValueCodec codec, Plans plans) {
        this.codec = codec;
        this.plans = plans;
    }

    /** Returns null if a worker has the right value by itself. Throws if it cannot be given one. */
    @Nullable
    Change of(Read read) {
        StaticPath path = read.path();
        Change early = read.firstUse() == null ? null : drawnOnFirstUse(read, read.firstUse());
        if (early != null) {
            return early;
        }
        Verdict verdict = verdicts.get(path.last());
        if ((verdict != null && !read.drawn() && isLeftToWork(verdict, read))
                || !isInitialized(read)
                || !(path.exists() || (read.drawn() && makeSingleton(read)))) {
            return null;
        }
        Object value = path.get();
        if (verdict == null) {
            verdict = plans.verdictOn(path, value);
            if (verdict.origin() == Origin.OWN && read.firstUse() != null) {
                // The driver has come to it before any work.
                verdict = new Verdict(Origin.DRAWN, verdict.differs(), verdict.startsBlank());
            }
            verdicts.put(path.last(), verdict);
        }
        Change last = sent.get(read.name());
        if (read.guessed()
                && (isLeftToWork(verdict, read)
                        || (path.isFinal() && !Contents.canBeReplaced(value))
                        || (last == null && !verdict.differs().test(value)))) {
            return null;
        } else if (read.doubtful() && last == null && (Parts.isLive(value) || !canTravel(value))) {
            return null;
        }
        if (read.drawn()
                && (verdict.origin() == Origin.OWN
                        || (verdict.origin() == Origin.MEMO
                                && path.last().getType().isArray()))) {
            return null; // Each worker would go through the same numbers from a seed that work advances.
        } else if (isLeftToWork(verdict, read)
                || (last == null && !verdict.differs().test(value))) {
            return read.drawn() ? drawn(read, value, last) : null;
        }
        return verdict.origin() == Origin.DRIVER
                ? changed(read, verdict, value, last)
                : filled(read, verdict, value, last);
    }

    /** Returns null if the field goes by the other rules, as when the driver has given it a value before any work. */
    private @Nullable Change drawnOnFirstUse(Read read, FirstUse use) {
        Field field = use.field();
        Class<?> owner = field.getDeclaringClass();
        Object drawn = drawnEarly
                .computeIfAbsent(
                        read.name(),
                        _ -> ClassFiles.isInitialized(owner) && use.held() != null
                                ? Optional.empty()
                                : Optional.ofNullable(use.draw()))
                .orElse(null);
        if (drawn == null) {
            return null;
        }
        // The program must find the same when it comes to use the field.
        if (ClassFiles.isInitialized(owner) || (!sent.containsKey(read.name()) && initialize(owner))) {
            Object own = use.held();
            boolean hadIt = !heldByDriver.add(read.name());
            if (own == null && hadIt && sent.containsKey(read.name()) && !read.logged()) {
                throw refusal(read, "it was reset after earlier work was sent its value", null);
            } else if (own == null) {
                try {
                    use.give(drawn);
                } catch (ReflectiveOperationException e) {
                    throw refusal(read, "it cannot be set: " + e, e);
                }
            } else if (!drawn.equals(own) && sent.containsKey(read.name()) && !read.logged()) {
                throw drawnTwice(read);
            } else if (!drawn.equals(own) && !sent.containsKey(read.name())) {
                drawnEarly.put(read.name(), Optional.empty()); // Its initializer has given it one.
                return null;
            }
        }
        verdicts.putIfAbsent(field, new Verdict(Origin.DRAWN, _ -> true, true));
        return sent.computeIfAbsent(read.name(), _ -> copy(read, use.asField(drawn), null, Mode.DRAWN));
    }

    /** Returns whether the driver could make the object whose field work would draw. */
    private boolean makeSingleton(Read read) {
        if (drawnEarly.putIfAbsent(read.name(), Optional.empty()) != null
                || !read.path().makers().stream().allMatch(plans::isHarmless)) {
            return false;
        }
        try {
            read.path().makeRoot();
        } catch (ReflectiveOperationException | LinkageError _) {
            // The work will say why.
        }
        return read.path().exists();
    }

    private boolean canTravel(@Nullable Object value) {
        try {
            var _ = codec.encode(value);
            return true;
        } catch (SerializationException _) {
            return false;
        }
    }

    /** Returns whether work that lacks the driver's value makes its own, as with a memo. */
    boolean isOptional(StaticPath path) {
        return isFilledByWork(path)
                && verdicts.getOrDefault(path.last(), Verdict.UNTOUCHED).origin() != Origin.GIVEN;
    }

    boolean isFilledByWork(StaticPath path) {
        Origin origin = verdicts.getOrDefault(path.last(), Verdict.UNTOUCHED).origin();
        return origin != Origin.INITIALIZER && origin != Origin.DRIVER;
    }

    private static boolean isLeftToWork(Verdict verdict, Read read) {
        return switch (verdict.origin()) {
            case INITIALIZER, OWN -> true;
            case MEMO -> read.use() != Plans.Use.LOOKS;
            case DRIVER, GIVEN, SUPPLIED, DRAWN, STAMPED -> false;
        };
    }

    /** Has the driver draw a value that work needs, so that all workers have the same. */
    private boolean isInitialized(Read read) {
        Class<?> owner = read.path().fields().getFirst().getDeclaringClass();
        if (ClassFiles.isInitialized(owner)) {
            return true;
        } else if (!read.drawn() || drawnByWork.contains(read.name())) {
            return false;
        }
        if (initialize(owner)) {
            return true;
        }
        drawnByWork.add(read.name());
        return false;
    }

    private boolean initialize(Class<?> owner) {
        try {
            if (plans.isHarmless(owner)) {
                Class.forName(owner.getName(), true, owner.getClassLoader());
                return true;
            }
        } catch (ClassNotFoundException | LinkageError _) {
            // The work will say why.
        }
        return false;
    }

    private @Nullable Change drawn(Read read, @Nullable Object value, @Nullable Change last) {
        if (last != null || kept.contains(read.name()) || (read.logged() && drawnByWork.contains(read.name()))) {
            return last;
        }
        Change now = null;
        try {
            now = Parts.isData(value) ? copy(read, value, null, Mode.DRAWN) : null;
        } catch (SerializationException _) {
            // It is each JVM's own, as a client is.
        }
        if (now == null) {
            kept.add(read.name());
            return null;
        } else if (drawnByWork.contains(read.name())) {
            throw drawnTwice(read);
        }
        return requireNonNullElse(sent.putIfAbsent(read.name(), now), now);
    }

    private static SerializationException drawnTwice(Read read) {
        return new SerializationException("the function reads the static field " + StaticPath.shown(read.name())
                + ", which is made from the time or by chance, and earlier work has made another value of it than the"
                + " driver now has; use its class in the driver before the first task");
    }

    /** Takes a field that is written by methods which work runs too. */
    private @Nullable Change filled(Read read, Verdict verdict, @Nullable Object value, @Nullable Change last) {
        boolean needed = verdict.origin() == Origin.GIVEN && read.use() != Plans.Use.NONE;
        if (!needed && (kept.contains(read.name()) || (last != null && !Additions.suit(value)))) {
            return last;
        } else if (needed) {
            return changed(read, verdict, value, last);
        }
        try {
            boolean isMemo = verdict.origin() == Origin.STAMPED || (verdict.origin() == Origin.MEMO && last == null);
            if (Parts.isData(value)
                    && (!isMemo || !read.maintained() || codec.encode(value).size() <= LARGEST_MEMO_BYTES)) {
                return value == null ? null : changed(read, verdict, value, last);
            }
        } catch (SerializationException _) {
            // Work makes its own where it finds none, as with a client.
        } catch (ConcurrentModificationException _) {
            return last; // Another thread is filling it.
        }
        kept.add(read.name());
        return last;
    }

    private Change changed(Read read, Verdict verdict, @Nullable Object value, @Nullable Change last) {
        boolean isShared = read.maintained() || verdict.origin() != Origin.DRIVER;
        if (last != null && isShared && !Additions.suit(value)) {
            return isFollowed(read, verdict, value) ? revised(read, last) : last;
        } else if (value instanceof RandomGenerator) {
            throw refusal(read, "each worker would draw the same numbers from its copy; give each task a seed", null);
        } else if (read.path().isFinal() && !Contents.canBeReplaced(value)) {
            throw refusal(read, "workers make their own; set it up in its class's initializer", null);
        }
        boolean adds = isShared && verdict.startsBlank() && Additions.suit(value);
        Change now = copy(read, value, last, adds ? Mode.ADD : Mode.SET);
        Change known = sent.computeIfAbsent(read.name(), _ -> now);
        if (known.value.digest().equals(now.value.digest())) {
            return known;
        } else if (isShared) {
            return sent.merge(read.name(), now, (before, _) -> new Change(now.value.after(before.value), now.examples));
        }
        throw refusal(
                read,
                "earlier work was sent another value of it, and a JVM has one for all its tasks; copy it to a local"
                        + " variable, and use that in the function",
                null);
    }

    /** Returns whether work goes by a number or an atomic that the driver changes too. */
    private static boolean isFollowed(Read read, Verdict verdict, @Nullable Object value) {
        return verdict.origin() == Origin.DRIVER
                && (read.use() == Plans.Use.LOOKS || read.use() == Plans.Use.FILLS)
                && (read.path().last().getType().isPrimitive()
                        || value instanceof Number
                        || (Contents.isReplaceable(read.path().last().getType()) && Parts.isData(value)));
    }

    /** Reads the field again, so that a thread that was overtaken sends no older value as a later one. */
    private synchronized Change revised(Read read, Change first) {
        Change last = sent.getOrDefault(read.name(), first);
        Object value = read.path().get();
        Change now = copy(read, value, last, Mode.RESET);
        if (now.value.digest().equals(last.value.digest())) {
            return last;
        }
        Counts.Changes changes = counts.computeIfAbsent(read.path().last(), plans::changesTo);
        Mode mode = Counts.isAddition(changes, codec.decode(last.value.encoding()), value) ? Mode.SUM : Mode.RESET;
        Change next = new Change(now.value.after(last.value, mode), now.examples);
        sent.put(read.name(), next);
        return next;
    }

    private Change copy(Read read, @Nullable Object value, @Nullable Change last, Mode mode) {
        try {
            List<Object> examples = new ArrayList<>();
            Encoded encoded = codec.encode(value, examples);
            byte[] bytes = encoded.toBytes();
            if (last != null && Arrays.equals(bytes, last.value.encoding())) {
                return last;
            }
            String digest = ReceivedStatics.digestOf(value, codec);
            return new Change(
                    new WithStatics.Value(read.name(), bytes, encoded.handles(), digest, false, mode), examples);
        } catch (SerializationException e) {
            throw refusal(read, "its value cannot travel: " + e.getMessage() + (read.guessed() ? NAME_IT : ""), e);
        }
    }

    private static SerializationException refusal(Read read, String why, @Nullable Throwable cause) {
        return new SerializationException(
                (read.guessed()
                                ? "the function loads a class by a computed name, so it may read"
                                : "the function reads")
                        + " the static field " + StaticPath.shown(read.name())
                        + ", which this program changes, and " + why,
                cause);
    }
}
