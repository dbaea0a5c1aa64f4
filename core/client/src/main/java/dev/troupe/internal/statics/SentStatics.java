package dev.troupe.internal.statics;

import dev.troupe.internal.codec.Encoded;
import dev.troupe.internal.codec.ValueCodec;
import dev.troupe.internal.statics.Plans.Plan;
import dev.troupe.internal.statics.Plans.Read;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;

/**
 * Encodes a process's functions with the static fields that they need: in a driver those that it has changed, and in a
 * worker those that it was sent. Any thread may use it.
 */
public final class SentStatics {
    private static final int MOST_PLANS = 10_000;

    public enum Kind {
        /** A task, or a call to an actor. */
        WORK,
        /** The same with refs for arguments, whose values bring code too. */
        WITH_ARGUMENTS,
        /** The constructor of an actor that other jobs may call. */
        LASTING,
        /** A call to an entity, which has static fields of its own. */
        GUEST
    }

    /**
     * An encoded function.
     *
     * @param shared a static field that it reads and only other work writes, if there is any
     */
    public record Sent(
            Encoded encoded, boolean hasStatics, @Nullable String shared) {}

    private record Key(Set<Class<?>> classes, Kind kind) {}

    private final ValueCodec codec;
    private final boolean isDriver;
    private final Plans plans = new Plans();
    private final ChangedFields changed;
    private final ChangedDefaults defaults;
    private final SharedObjects sharedObjects;

    /** By {@link Key}, or for a lone lambda of a task by its class. */
    private final Map<Object, Plan> known = new ConcurrentHashMap<>();

    /** What the methods of this driver's detached actors and entities read, and were not sent when those were made. */
    private final Set<String> ofLasting = ConcurrentHashMap.newKeySet();

    /** The earliest revision that one of those was made with, of each field that it was sent. */
    private final Map<String, Integer> lastingRevisions = new ConcurrentHashMap<>();

    public SentStatics(ValueCodec codec, boolean isDriver) {
        this.codec = codec;
        this.isDriver = isDriver;
        changed = new ChangedFields(codec, plans);
        defaults = new ChangedDefaults(codec);
        sharedObjects = new SharedObjects(codec);
    }

    private boolean hasNone() {
        return !isDriver && (ReceivedStatics.isEmpty() || codec.peer().isPresent());
    }

    /** Encodes a value that may become an argument. */
    public Encoded encodeValue(@Nullable Object value) {
        List<Object> examples = new ArrayList<>(0);
        Encoded encoded = codec.encode(value, hasNone() ? null : examples);
        for (Object example : examples) {
            if (example.getClass().isHidden() && plans.addArgument(example)) {
                known.clear();
            }
        }
        return encoded;
    }

    /**
     * Throws {@link dev.troupe.SerializationException} if the function, or a field that it needs, cannot travel.
     *
     * @param properties for a call to what may be another job's actor, the system properties that the driver has changed
     */
    public Sent encode(Object function, Kind kind, Map<String, @Nullable String> properties) {
        if (hasNone() && (properties.isEmpty() || codec.peer().isPresent())) {
            return new Sent(codec.encode(function), false, null);
        }
        List<Object> examples = new ArrayList<>(4);
        Encoded plain = codec.encode(function, examples);
        Plan plan = planFor(examples, kind);
        if (plan.reads().isEmpty()
                && plan.defaults().isEmpty()
                && plan.holders().isEmpty()
                && plan.drawn().isEmpty()
                && properties.isEmpty()) {
            return new Sent(plain, false, null);
        }
        List<WithStatics.Value> values = new ArrayList<>();
        for (int count = examples.size(); ; count = examples.size()) {
            if (isDriver) {
                // Said first, or the value would count as one that earlier work has drawn.
                plan.drawn().forEach(ShownDraws.Need::requireInitialized);
            }
            values.clear();
            gather(plan, kind, values, examples);
            if (examples.size() == count) {
                break;
            }
            plan = planFor(examples, kind);
        }
        if (isDriver) {
            plan.holders().forEach(holder -> LazyHolders.requireSent(holder, values, codec));
            plan.drawn().forEach(need -> need.requireSent(values, codec));
        }
        if (kind != Kind.GUEST) {
            sharedObjects.patternOf(plan, values, changed::isFilledByWork).ifPresent(values::add);
        }
        for (String name : properties.keySet()) {
            if (plan.properties().contains(name)) {
                values.add(new WithStatics.Value(
                        name,
                        codec.encode(properties.get(name)).toBytes(),
                        List.of(),
                        "",
                        true,
                        WithStatics.Mode.PROPERTY));
            }
        }
        return values.isEmpty()
                ? new Sent(plain, false, plan.shared())
                : new Sent(codec.encode(new WithStatics(values, function)), true, plan.shared());
    }

    /** Adds the values that must travel, and the further classes that are in those. */
    private void gather(Plan plan, Kind kind, List<WithStatics.Value> values, List<Object> examples) {
        for (DefaultUses.Use use : kind == Kind.GUEST ? List.<DefaultUses.Use>of() : plan.defaults()) {
            ChangedFields.Change change = isDriver ? defaults.of(use) : defaults.received(use);
            if (change != null) {
                values.add(change.value());
                addExamples(change, examples);
            }
        }
        String whole = "/";
        for (Read read : plan.reads()) {
            boolean direct = read.direct() || (kind != Kind.LASTING && ofLasting.contains(read.name()));
            Integer first = kind != Kind.LASTING && read.maintained() && !changed.isOptional(read.path())
                    ? lastingRevisions.get(read.name())
                    : null;
            if (kind == Kind.GUEST && !direct && first == null) {
                continue;
            }
            ChangedFields.Change change = read.name().startsWith(whole)
                    ? null
                    : isDriver ? changed.of(read) : ReceivedStatics.changeOf(read.name());
            if (kind == Kind.LASTING) {
                var _ = change == null ? ofLasting.add(read.name()) : ofLasting.remove(read.name());
            }
            if (change != null) {
                if (kind == Kind.LASTING && isDriver) {
                    lastingRevisions.putIfAbsent(read.name(), change.value().revision());
                }
                // What outlives this job takes none of its later changes, so it must refuse the call.
                direct |= first != null && first < change.value().revision();
                boolean optional = isDriver
                        ? changed.isOptional(read.path())
                        : read.maintained() && change.value().mode() == WithStatics.Mode.ADD;
                if (kind == Kind.GUEST && (optional || !direct)) {
                    continue;
                }
                values.add(change.value().asDirect(direct && !optional).asLogged(read.logged()));
                // One that work fills too is sent only once, so the driver's later changes go by its fields.
                if (isDriver && !changed.isFilledByWork(read.path())) {
                    whole = read.name() + "/";
                }
                addExamples(change, examples);
            }
        }
    }

    private static void addExamples(ChangedFields.Change change, List<Object> examples) {
        for (Object example : change.examples()) {
            if (examples.stream().noneMatch(each -> each.getClass() == example.getClass())) {
                examples.add(example);
            }
        }
    }

    private Plan planFor(List<Object> examples, Kind kind) {
        Object key =
                examples.size() == 1 && kind == Kind.WORK ? examples.getFirst().getClass() : keyOf(examples, kind);
        Set<Class<?>> met = codec.classesMet();
        Plan plan = known.get(key);
        if (plan == null || plan.classesMet() != met.size()) {
            plan = plans.of(examples, kind, met);
            if (known.size() >= MOST_PLANS) {
                known.clear();
            }
            known.put(key, plan);
        }
        return plan;
    }

    private static Key keyOf(List<Object> examples, Kind kind) {
        Class<?>[] classes = new Class<?>[examples.size()];
        for (int i = 0; i < classes.length; i++) {
            classes[i] = examples.get(i).getClass();
        }
        return new Key(Set.of(classes), kind);
    }
}
