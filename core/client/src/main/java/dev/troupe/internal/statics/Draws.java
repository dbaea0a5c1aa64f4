package dev.troupe.internal.statics;

import java.lang.reflect.AccessFlag;
import java.lang.reflect.Field;
import java.lang.reflect.Modifier;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.random.RandomGenerator;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** Finds the values that are <em>drawn</em>: made from the time or by chance, so that each JVM would make another. */
final class Draws {
    private static final Pattern DRAWING = Pattern.compile(String.join(
            "|",
            "java/lang/System\\.(nanoTime|currentTimeMillis)\\(.*",
            "java/time/(Clock|InstantSource)\\.(system.*|tick.+)\\(.*",
            "java/util/(Date|GregorianCalendar|Random|SplittableRandom)\\.<init>\\(\\)V",
            "java/util/(Calendar\\.getInstance|concurrent/ThreadLocalRandom\\.current|random/.*\\.(of|getDefault))\\(.*",
            "java/util/Collections\\.shuffle\\(Ljava/util/List;\\)V",
            "java/security/(SecureRandom\\..*|KeyPairGenerator\\.gen.*)|javax/crypto/KeyGenerator\\.gen.*",
            "[^.]*\\.(now|random(UUID|Uuid|Alpha\\w*|Numeric|Ascii)?|createTemp\\w+)\\(.*"));

    private static final Pattern TIME =
            Pattern.compile("java/(lang/System|time/\\w+|util/(Date|\\w*Calendar))\\..*|[^.]*\\.now\\(.*");

    /** What an initializer may call for a driver to run it early: nothing that needs a node's files or devices. */
    private static final Pattern HARMLESS = Pattern.compile(
            "(?!java/lang/(Thread|Runtime|Process|System\\.(load|exit)|foreign|reflect|Class\\.(forName|getResource))"
                    + "|java/lang/management/RuntimeMXBean\\.get(Name|Pid)"
                    + "|java/util/(concurrent/.*(Executor|ForkJoin)|Timer|ServiceLoader|zip|jar))"
                    + "(java/(lang|util|time|math|text|security)/.*|java/nio/file/Paths?\\..*|.*\\.createTemp.*"
                    + "|java/io/(PrintStream\\.print|File\\.(<init>|to|get|deleteOnExit)|\\w*Exception).*"
                    + "|.*(Logger|LogManager|LogFactory).*|dev/troupe/WorkerLocal\\.of.*|\\[.*)");

    private final OwnCode code;
    private final Map<Class<?>, List<Routine>> initializers = new HashMap<>();
    private final Map<Field, Boolean> known = new HashMap<>();

    Draws(OwnCode code) {
        this.code = code;
    }

    /** Returns whether the initializer of its class leaves a drawn value at a path. */
    boolean isInitial(StaticPath path) {
        Field root = path.fields().getFirst();
        if (path.fields().stream().anyMatch(each -> RandomGenerator.class.isAssignableFrom(each.getType()))) {
            return false;
        } else if (path.fields().size() > 1 && !path.makers().isEmpty() && isDrawnByConstructor(path.last())) {
            return true;
        } else if (!known.computeIfAbsent(root, _ -> firstValuesOf(root).anyMatch(this::isDrawn))) {
            return false;
        }
        return path.fields().size() == 1
                || initializerOf(root.getDeclaringClass()).stream()
                        .anyMatch(each ->
                                storesOf(each, path.last()).anyMatch(value -> isDrawn(value) || isPassed(each, value)));
    }

    /** Returns whether an object of a class stays where it is, and gets the drawn values of its fields. */
    boolean goesByFields(Class<?> type) {
        return code.has(type) && !type.isRecord() && !type.isEnum() && !type.isInterface();
    }

    private boolean isDrawnByConstructor(Field field) {
        return known.computeIfAbsent(
                field,
                _ -> code.routinesOf(field.getDeclaringClass()).values().stream()
                        .filter(each -> each.name.equals("<init>"))
                        .flatMap(each -> storesOf(each, field))
                        .anyMatch(this::isDrawn));
    }

    /** Returns whether a call that the initializer makes gives a method a drawn value that goes into a term. */
    private boolean isPassed(Routine method, Term value) {
        Set<Integer> used = method.flow().parametersIn(value);
        return initializers.values().stream()
                .flatMap(List::stream)
                .filter(caller -> caller.uses().calls().stream()
                        .anyMatch(call -> call.signature().equals(method.signature)))
                .toList()
                .stream()
                .anyMatch(caller -> caller.flow().sites.stream()
                        .filter(site -> site.callee().equals(method))
                        .flatMap(site -> used.stream()
                                .filter(index -> index < site.arguments().size())
                                .map(site.arguments()::get))
                        .anyMatch(given -> isDrawn(given)
                                || !caller.flow().parametersIn(given).isEmpty()));
    }

    /** Takes a method's class, name and descriptor. */
    static boolean isDrawing(String call) {
        return DRAWING.matcher(call).matches();
    }

    static boolean isHarmlessCall(String call) {
        return HARMLESS.matcher(call).matches();
    }

    boolean isDrawn(Term value) {
        return value.closure(this::inputsOf).stream()
                .anyMatch(
                        each -> each.call != null && DRAWING.matcher(each.call).matches());
    }

    /** Returns whether a value is drawn from more than the time. */
    boolean isByChance(Term value) {
        return value.closure(this::inputsOf).stream()
                .anyMatch(each -> each.call != null
                        && DRAWING.matcher(each.call).matches()
                        && !TIME.matcher(each.call).matches());
    }

    private Stream<Term> inputsOf(Term value) {
        Field field = value.field;
        Stream<Term> elsewhere = value.inCallee != null
                ? Stream.of(value.inCallee.get())
                : field != null && Modifier.isStatic(field.getModifiers()) ? firstValuesOf(field) : Stream.empty();
        return Stream.concat(value.inputs(), elsewhere);
    }

    Stream<Term> firstValuesOf(Field field) {
        return initializerOf(field.getDeclaringClass()).stream().flatMap(each -> storesOf(each, field));
    }

    static Stream<Term> storesOf(Routine routine, Field field) {
        return routine.uses().writes().contains(field)
                ? routine.flow().stores.stream()
                        .filter(store -> store.field().equals(field))
                        .map(Flow.Store::content)
                : Stream.empty();
    }

    /** Returns a class's initializer, and the program's methods that it calls. */
    List<Routine> initializerOf(Class<?> type) {
        return initializers.computeIfAbsent(type, _ -> {
            List<Routine> all = new ArrayList<>();
            Set<Routine> seen = new HashSet<>();
            Stream.ofNullable(code.routinesOf(type).get(Routine.INITIALIZER)).forEach(all::add);
            for (int i = 0; i < all.size(); i++) {
                for (Routine.Call call : all.get(i).uses().calls()) {
                    Routine callee = code.routine(all.get(i).owner, call.owner(), call.signature());
                    if (callee != null && seen.add(callee)) {
                        all.add(callee);
                    }
                }
            }
            return all;
        });
    }

    /** Returns whether a class can be initialized wherever it is. */
    boolean isHarmless(Class<?> type) {
        Reach reach = new Reach(code, Reach.Extent.INITIALIZED, Set.of());
        reach.initialize(type);
        return isHarmless(reach.walk());
    }

    boolean isHarmless(Reach reach) {
        return reach.routines.stream()
                .allMatch(each -> !each.is(AccessFlag.NATIVE)
                        && each.uses().calls().stream()
                                .allMatch(call -> code.find(each.owner, call.owner()) != null
                                        || HARMLESS.matcher(call.owner() + "." + call.signature())
                                                .matches()));
    }
}
