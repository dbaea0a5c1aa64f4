package dev.troupe.internal.statics;

import dev.troupe.internal.codec.ValueCodec;
import dev.troupe.internal.statics.Reach.Extent;
import dev.troupe.internal.statics.SentStatics.Kind;
import java.lang.invoke.SerializedLambda;
import java.lang.reflect.Field;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Works out which static fields a function could read. Any thread may use it. */
final class Plans {
    private static final int LONGEST_PATH = 3;

    /** Each JVM is meant to have its own of these, whatever is set on them. */
    private static final Pattern LOCAL_TYPES = Pattern.compile(
            ".*(Logger|\\.Log|WorkerLocal)|java\\..*(ThreadLocal|Executor\\w*|ForkJoinPool|Print(Stream|Writer)|Lock)");

    private static final ClassValue<Boolean> LOCAL = new ClassValue<>() {
        @Override
        protected Boolean computeValue(Class<?> type) {
            return LOCAL_TYPES.matcher(type.getName()).matches();
        }
    };

    /** What the work's own methods, and not initializers, do with a field. */
    enum Use {
        NONE,
        /** They only add to it, as for statistics. */
        ADDS,
        /** All that read it also write it. */
        FILLS,
        LOOKS
    }

    /**
     * A field that a function reads.
     *
     * @param direct whether the function itself does, and not only the methods of objects
     * @param maintained whether it is a count or a memo that the work keeps up, so that the driver's is only where that starts
     * @param drawn whether the work needs a value that the initializer makes from the time or by chance
     * @param logged whether it makes only log lines of that value
     * @param doubtful whether it is left behind if it cannot travel, as a library's setting that the work is not seen to read
     * @param guessed whether only data could lead the work to it
     * @param firstUse how the work would draw it, if that is left until it is needed
     */
    record Read(
            StaticPath path,
            String name,
            boolean direct,
            boolean maintained,
            Use use,
            boolean drawn,
            boolean logged,
            boolean doubtful,
            boolean guessed,
            @Nullable FirstUse firstUse) {}

    /**
     * What one kind of function reads.
     *
     * @param reads each after the paths that lead to it
     * @param shared one that only other work writes, if there is any
     * @param classesMet how many classes the codec had met
     * @param objects all the paths to objects that it reads, by name, and each after those that lead to it
     * @param properties the names of the system properties that it could read
     * @param holders the names of the {@link LazyHolders} whose values it needs
     * @param drawn the values in its result that each JVM would draw for itself, unless the driver's are sent
     */
    record Plan(
            List<Read> reads,
            @Nullable String shared,
            int classesMet,
            Map<String, StaticPath> objects,
            Set<String> properties,
            List<DefaultUses.Use> defaults,
            List<String> holders,
            List<ShownDraws.Need> drawn) {}

    private final OwnCode code = new OwnCode();
    private final Draws draws = new Draws(code);
    private final Purposes purposes = new Purposes(code);
    private final LazyHolders holders = new LazyHolders(code, draws, purposes);
    private final ShownDraws shown = new ShownDraws(code, draws, purposes, holders);
    private final DefaultUses defaultUses = new DefaultUses(code, this);
    private final Writers writers = new Writers(code, draws);
    private final LibrarySettings settings = new LibrarySettings(code);
    private final Set<Class<?>> instantiated = new HashSet<>();
    private final Set<Field> writtenByWork = new HashSet<>();

    /** The bodies of the lambdas that have been put. */
    private final Map<Class<?>, Routine.Call> arguments = new HashMap<>();

    /** Returns whether it is the first of its class. */
    synchronized boolean addArgument(Object lambda) {
        return !arguments.containsKey(lambda.getClass())
                && arguments.put(
                                lambda.getClass(),
                                bodyOf(ValueCodec.formOf(lambda).orElseThrow()))
                        == null;
    }

    /**
     * Plans for a function.
     *
     * @param examples an object of each class in it, its lambdas among them
     * @param met the classes of all the values so far, any of which may be an argument
     */
    synchronized Plan of(Collection<Object> examples, Kind kind, Set<Class<?>> met) {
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
        Reach all = reach(examples, kind == Kind.LASTING ? Extent.LASTING : Extent.INITIALIZED);
        if (kind == Kind.WITH_ARGUMENTS) {
            arguments.forEach(all::call);
            for (Class<?> type : instantiated) {
                if (!isFunction(type)) {
                    all.make(type);
                }
            }
            all.walk();
        }
        Reach called = reach(examples, Extent.CALLED);
        instantiated.addAll(all.made);
        writers.remote.addAll(called.routines);
        writtenByWork.addAll(called.writes);

        List<StaticPath> paths = pathsOf(all);
        Set<String> libraries = settings.reachedBy(all.routines);
        boolean loadsByData = all.routines.stream().anyMatch(Reflection::loadsByData);
        List<DefaultUses.Use> defaults = List.of();
        if (!libraries.isEmpty() || loadsByData || DefaultUses.mayConcern(all.routines)) {
            addSubmitters();
            // A ref's value may have been made in any JVM.
            defaults = defaultUses.of(
                    kind == Kind.WITH_ARGUMENTS ? List.of() : examples,
                    met,
                    all.routines,
                    libraries.isEmpty() && !loadsByData ? null : () -> settings.runBy(all.routines, libraries, met));
        }
        Map<StaticPath, Boolean> ofLibraries = settings.of(libraries, all.routines, met);
        paths.addAll(ofLibraries.keySet());
        List<Read> guesses = loadsByData ? guessesBeside(paths, all) : List.of();
        List<Read> reads = paths.isEmpty() && guesses.isEmpty()
                ? List.of()
                : readsOf(paths, ofLibraries, guesses, all, called, reach(examples, Extent.DIRECT));
        return new Plan(
                reads,
                sharedAmong(reads, called),
                classesMet,
                paths.isEmpty() && guesses.isEmpty() ? Map.of() : objectsOf(paths, all),
                PropertyReads.of(all),
                defaults,
                holders.neededBy(called),
                kind == Kind.GUEST ? List.of() : shown.neededBy(examples, all));
    }

    private List<StaticPath> pathsOf(Reach reach) {
        List<StaticPath> paths = new ArrayList<>();
        for (Field field : reach.reads) {
            if (Modifier.isStatic(field.getModifiers())) {
                add(new StaticPath(List.of(field)), reach, paths);
            }
        }
        return paths;
    }

    /** Returns what a class that only data names could read: the settings of any jar, and perhaps any of the program's fields. */
    private List<Read> guessesBeside(List<StaticPath> seen, Reach all) {
        Set<StaticPath> paths = new HashSet<>(
                settings.of(settings.configured(), all.routines, Set.of()).keySet());
        Set<StaticPath> needed = new HashSet<>();
        Reach any = new Reach(code, Extent.CALLED, instantiated);
        if (all.hasNoClue) {
            any.readsByName = all.readsByName;
            new Reflection(code, any).followAny();
            List<StaticPath> own = pathsOf(any.walk());
            paths.addAll(own);
            own.stream().filter(path -> isGivenByDriver(path.last(), any)).forEach(needed::add);
        }
        seen.forEach(paths::remove);
        return paths.stream()
                .map(path -> new Read(
                        path,
                        path.name(),
                        false,
                        isMaintained(path, any),
                        Use.NONE,
                        false,
                        false,
                        !needed.contains(path),
                        true,
                        null))
                .toList();
    }

    /** Returns false for what its users make on first use, and for the driver's own handle on the cluster. */
    private static boolean isGivenByDriver(Field field, Reach users) {
        return !(field.getType().getName().startsWith("dev.troupe.") && OwnCode.isPlatform(field.getType()))
                && users.routines.stream()
                        .map(Routine::uses)
                        .noneMatch(uses ->
                                uses.reads().contains(field) && uses.writes().contains(field));
    }

    private static boolean isMaintained(StaticPath path, Reach called) {
        return (path.isFinal() || Contents.isContainer(path.last().getType()))
                ? called.writes.contains(path.last())
                : called.routines.stream().anyMatch(each -> each.uses().counts().contains(path.last()));
    }

    /** An id that keeps the JVMs' counts apart must be left to each. */
    private @Nullable FirstUse firstUseOf(StaticPath path, Reach all) {
        FirstUse use = path.fields().size() == 1 && all.writes.contains(path.last())
                ? FirstUse.of(path.last(), all.routines, code, draws)
                : null;
        return use == null || purposes.tellsJvmsApart(path.last(), all.routines) ? null : use;
    }

    private Map<String, StaticPath> objectsOf(List<StaticPath> paths, Reach all) {
        Map<String, StaticPath> objects = new TreeMap<>(Comparator.comparing(name -> name + "/"));
        Stream.concat(
                        paths.stream(),
                        all.reads.stream()
                                .filter(field -> Modifier.isStatic(field.getModifiers()) && code.has(field.getType()))
                                .map(field -> new StaticPath(List.of(field))))
                .filter(path ->
                        !path.last().getType().isPrimitive() && path.last().getType() != String.class)
                .forEach(path -> objects.put(path.name(), path));
        return objects;
    }

    private List<Read> readsOf(
            List<StaticPath> paths,
            Map<StaticPath, Boolean> ofLibraries,
            List<Read> guesses,
            Reach all,
            Reach called,
            Reach direct) {
        Stream<Read> seen = paths.stream()
                .filter(path -> !isScratch(path, all))
                .map(path -> new Read(
                        path,
                        path.name(),
                        direct.reads.contains(path.fields().getFirst()),
                        isMaintained(path, called),
                        useOf(path.last(), called),
                        !ofLibraries.containsKey(path) && needsDrawn(path, all),
                        path.fields().size() == 1
                                && !ofLibraries.containsKey(path)
                                && (needsDrawn(path, all) || firstUseOf(path, all) != null)
                                && purposes.isOnlyLogged(path.last(), all.routines),
                        !ofLibraries.getOrDefault(path, true),
                        false,
                        firstUseOf(path, all)));
        return Stream.concat(seen, guesses.stream())
                .sorted(Comparator.comparing(read -> read.name + "/"))
                .toList();
    }

    private @Nullable String sharedAmong(List<Read> reads, Reach called) {
        return reads.stream()
                .filter(read -> read.path.fields().size() == 1 && !read.guessed)
                .filter(read -> writtenByWork.contains(read.path.last()) && !called.writes.contains(read.path.last()))
                .map(Read::name)
                .findFirst()
                .orElse(null);
    }

    private boolean isScratch(StaticPath path, Reach all) {
        return path.fields().size() == 1
                && path.isFinal()
                && Contents.isContainer(path.last().getType())
                && all.writes.contains(path.last())
                && purposes.isScratch(path.last(), withoutInitializerOf(path.last(), all));
    }

    private static Set<Routine> withoutInitializerOf(Field field, Reach all) {
        Set<Routine> routines = new HashSet<>(all.routines);
        routines.removeIf(
                each -> each.owner == field.getDeclaringClass() && each.signature.equals(Routine.INITIALIZER));
        return routines;
    }

    private static Use useOf(Field field, Reach called) {
        if (!called.reads.contains(field)) {
            return Use.NONE;
        } else if (field.getType().isPrimitive() && Counts.isOnlyAddedTo(field, called.routines)) {
            return Use.ADDS;
        }
        return called.routines.stream()
                        .map(Routine::uses)
                        .anyMatch(uses ->
                                uses.reads().contains(field) && !uses.writes().contains(field))
                ? Use.LOOKS
                : Use.FILLS;
    }

    /** What the initializer itself makes of a drawn value is drawn too, so its own reads do not count. */
    private boolean needsDrawn(StaticPath path, Reach all) {
        Class<?> type = path.last().getType();
        Field root = path.fields().getFirst();
        return !draws.goesByFields(type)
                && !(path.fields().size() > 1 && path.last().getDeclaringClass().isRecord())
                && !path.last().isEnumConstant()
                && draws.isInitial(path)
                && path.fields().stream().noneMatch(each -> purposes.tellsJvmsApart(each, all.routines))
                && all.routines.stream()
                        .anyMatch(each -> each.uses().reads().contains(root)
                                && !(each.owner == root.getDeclaringClass()
                                        && each.signature.equals(Routine.INITIALIZER)));
    }

    synchronized Counts.Changes changesTo(Field count) {
        return Counts.changesBy(writers.inDriver(count), count);
    }

    static boolean isLocal(Class<?> type) {
        return LOCAL.get(type);
    }

    synchronized boolean isHarmless(Class<?> type) {
        return draws.isHarmless(type);
    }

    /** Returns whether a singleton can be made wherever it is. */
    synchronized boolean isHarmless(Method maker) {
        Reach reach = new Reach(code, Extent.INITIALIZED, Set.of());
        Class<?> owner = maker.getDeclaringClass();
        reach.call(
                owner,
                Routine.Call.of(
                        0,
                        owner.getName().replace('.', '/'),
                        maker.getName() + "()" + maker.getReturnType().descriptorString()));
        return draws.isHarmless(reach.walk());
    }

    private boolean isFixed(StaticPath path) {
        Class<?> type = path.last().getType();
        return path.isFinal() && (type.isPrimitive() || type == String.class || code.has(type));
    }

    static boolean isFunction(Class<?> type) {
        for (Class<?> above : type.getInterfaces()) {
            if (above.getName().startsWith("dev.troupe.") && above.isAnnotationPresent(FunctionalInterface.class)) {
                return true;
            }
        }
        return false;
    }

    static Routine.Call bodyOf(SerializedLambda form) {
        // The body of a lambda that uses this is the function's own code.
        boolean own = form.getImplMethodName().startsWith("lambda$");
        return Routine.Call.of(
                own ? 0 : form.getImplMethodKind(),
                form.getImplClass(),
                form.getImplMethodName() + form.getImplMethodSignature());
    }

    private Reach reach(Collection<Object> examples, Extent extent) {
        Reach reach = new Reach(code, extent, instantiated);
        for (Object example : examples) {
            SerializedLambda form = ValueCodec.formOf(example).orElse(null);
            if (form != null) {
                reach.call(example.getClass(), bodyOf(form));
            } else if (code.has(example.getClass())) {
                reach.make(example.getClass());
            }
        }
        return reach.walk();
    }

    private void add(StaticPath path, Reach reach, List<StaticPath> paths) {
        Class<?> type = path.last().getType();
        if (!isLocal(type) && (!isFixed(path) || needsDrawn(path, reach))) {
            paths.add(path);
        }
        for (Field next : code.has(type) && path.fields().size() < LONGEST_PATH ? reach.reads : Set.<Field>of()) {
            Class<?> owner = next.getDeclaringClass();
            if (!Modifier.isStatic(next.getModifiers())
                    && (owner.isAssignableFrom(type) || type.isAssignableFrom(owner))
                    && !path.fields().contains(next)) {
                add(path.then(next), reach, paths);
            }
        }
    }

    /** Judges a path's last field, which now has this value. */
    synchronized Verdict verdictOn(StaticPath path, @Nullable Object value) {
        if (isFixed(path) || (path.isFinal() && path.fields().size() == 1 && Contents.isFixed(value))) {
            return Verdict.UNTOUCHED;
        }
        Verdict ofLibrary = settings.verdictOn(path.last());
        if (ofLibrary != null) {
            return ofLibrary;
        }
        addSubmitters();
        return writers.verdictOn(
                path.last(),
                Additions.suit(value) || Contents.isContainer(path.last().getType()));
    }

    /** The code that submits the work may be what sets a field. */
    private void addSubmitters() {
        StackWalker.getInstance(StackWalker.Option.RETAIN_CLASS_REFERENCE).forEach(frame -> {
            if (code.has(frame.getDeclaringClass())) {
                code.add(frame.getDeclaringClass());
            }
        });
    }
}
