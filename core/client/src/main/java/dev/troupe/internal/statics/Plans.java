package dev.troupe.internal.statics;

import dev.troupe.internal.codec.ValueCodec;
import dev.troupe.internal.statics.Reach.Extent;
import java.lang.invoke.SerializedLambda;
import java.lang.reflect.Field;
import java.lang.reflect.Modifier;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Comparator;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Works out which static fields a function could read. One thread at a time may use it. */
final class Plans {
    private static final int LONGEST_PATH = 3;

    /** Each JVM is meant to have its own of these, whatever is set on them. */
    private static final String LOCAL_TYPES =
            ".*(Logger|Log|ThreadLocal|WorkerLocal|Thread|Executor\\w*|Stream|Writer|Lock)";

    /** @param direct as in {@link WithStatics.Value} */
    record Read(StaticPath path, String name, boolean direct) {}

    /**
     * What one kind of function reads.
     *
     * @param reads each after the paths that lead to it
     * @param shared one that only other work writes, if there is any
     * @param classesMet how many classes the codec had met
     */
    record Plan(List<Read> reads, @Nullable String shared, int classesMet) {}

    final OwnCode code = new OwnCode();
    final Writers writers = new Writers(code);

    private final Set<Class<?>> instantiated = new HashSet<>();
    private final Set<Field> writtenByWork = new HashSet<>();

    /**
     * Plans for a function.
     *
     * @param examples an object of each class in it, its lambdas among them
     * @param met the classes of all the values so far, any of which may be an argument
     */
    Plan of(Collection<Object> examples, boolean lasting, Set<Class<?>> met) {
        int classesMet = met.size();
        for (Object example : examples) {
            if (example.getClass().isHidden() || isFunction(example.getClass())) {
                code.add(example.getClass().getNestHost());
            }
        }
        for (Class<?> type : met) {
            if (!type.isHidden() && code.has(type)) {
                instantiated.add(type);
            }
        }
        Reach all = reach(examples, lasting ? Extent.LASTING : Extent.INITIALIZED);
        Reach called = reach(examples, Extent.CALLED);
        Reach direct = reach(examples, Extent.DIRECT);
        instantiated.addAll(all.made);
        writers.remote.addAll(called.routines);
        writtenByWork.addAll(called.writes);

        List<Read> reads = new ArrayList<>();
        for (Field field : all.reads) {
            if (Modifier.isStatic(field.getModifiers())) {
                add(new StaticPath(List.of(field)), all, direct.reads.contains(field), reads);
            }
        }
        String shared = null;
        if (!reads.isEmpty()) {
            reads.sort(Comparator.comparing(Read::name));
            shared = reads.stream()
                    .filter(read -> read.path.fields().size() == 1)
                    .filter(read ->
                            writtenByWork.contains(read.path.last()) && !called.writes.contains(read.path.last()))
                    .map(Read::name)
                    .findFirst()
                    .orElse(null);
        }
        return new Plan(reads, shared, classesMet);
    }

    private static boolean isFunction(Class<?> type) {
        for (Class<?> above : type.getInterfaces()) {
            if (above.getName().startsWith("dev.troupe.")) {
                return true;
            }
        }
        return false;
    }

    private Reach reach(Collection<Object> examples, Extent extent) {
        Reach reach = new Reach(code, extent, instantiated);
        for (Object example : examples) {
            SerializedLambda form = ValueCodec.formOf(example).orElse(null);
            if (form != null) {
                // The body of a lambda that uses this is the function's own code.
                boolean own = form.getImplMethodName().startsWith("lambda$");
                reach.call(
                        example.getClass(),
                        Routine.Call.of(
                                own ? 0 : form.getImplMethodKind(),
                                form.getImplClass(),
                                form.getImplMethodName() + form.getImplMethodSignature()));
            } else if (code.has(example.getClass())) {
                reach.make(example.getClass());
            }
        }
        return reach.walk();
    }

    private void add(StaticPath path, Reach reach, boolean direct, List<Read> reads) {
        Class<?> type = path.last().getType();
        if (!path.isFinal() || mayChange(type)) {
            reads.add(new Read(path, path.name(), direct));
        }
        for (Field next : code.has(type) && path.fields().size() < LONGEST_PATH ? reach.reads : Set.<Field>of()) {
            if (!Modifier.isStatic(next.getModifiers())
                    && next.getDeclaringClass().isAssignableFrom(type)
                    && !path.fields().contains(next)) {
                add(path.then(next), reach, direct, reads);
            }
        }
    }

    private boolean mayChange(Class<?> type) {
        return !type.isPrimitive()
                && type != String.class
                && !code.has(type)
                && !type.getName().matches(LOCAL_TYPES);
    }
}
