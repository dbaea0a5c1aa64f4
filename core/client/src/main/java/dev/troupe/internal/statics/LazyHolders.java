package dev.troupe.internal.statics;

import dev.troupe.SerializationException;
import dev.troupe.internal.codec.ValueCodec;
import dev.troupe.internal.statics.Routine.Call;
import java.lang.classfile.Opcode;
import java.lang.constant.MethodTypeDesc;
import java.lang.reflect.AccessFlag;
import java.lang.reflect.Field;
import java.lang.reflect.Modifier;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.atomic.AtomicReference;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Finds the static fields that hold an id, a time or a temporary folder which a function draws on first use, as with
 * {@code memoize(UUID::randomUUID)}. Each JVM's holder would draw another.
 */
final class LazyHolders {
    /** The JDK's and libraries' ways to make a holder that never calls its function again. */
    private static final Pattern KEEPING = Pattern.compile(
            "[^.]*(\\.memoized?|/LazyKt\\w*\\.lazy|/(Lazy|LazyConstant|SingletonSupplier)\\.of\\w*|/StableValue\\.supplier"
                    + "|/FutureTask\\.<init>|/CompletableFuture\\.supplyAsync|Initializer\\$Builder\\.get)\\(.*");

    private static final Pattern KEEPING_CLASS = Pattern.compile(".*\\.(Lazy|Atomic|AtomicSafe)Initializer");

    private static final Pattern SUPPLYING =
            Pattern.compile("[^.]*(Supplier\\.get\\w*|Callable\\.call|Function0\\.invoke|Lazy\\.get\\w*)\\(\\).*");

    /** What a function may call, beside what is harmless, and still make nothing but its value. */
    private static final Pattern INCIDENTAL =
            Pattern.compile("kotlin/(jvm/internal|text)/.*|java/(nio/file/Files\\.createDirector|io/File\\.mkdir).*");

    /** These make what is of use only on their own machine. */
    private static final Pattern OF_MACHINE = Pattern.compile("[^.]*\\.(nanoTime|createTempFile).*");

    private static final Pattern PLAIN =
            Pattern.compile("[IJD]|Ljava/(lang/(String|Integer|Long|Double)|util/(UUID|Date)|nio/file/Path|io/File"
                    + "|time/(?!Clock|InstantSource)\\w+);");

    /** A holder that calls these has a value for a while, or for a thread. */
    private static final Pattern PASSING = Pattern.compile("java/(time/|lang/\\w*ThreadLocal).*");

    private final OwnCode code;
    private final LibraryCode libraries;
    private final Draws draws;
    private final Purposes purposes;

    LazyHolders(OwnCode code, Draws draws, Purposes purposes) {
        this.code = code;
        libraries = new LibraryCode(code);
        this.draws = draws;
        this.purposes = purposes;
    }

    /** Returns the names of those whose value some work needs. */
    List<String> neededBy(Reach work) {
        return work.reads.stream()
                .filter(field -> Modifier.isStatic(field.getModifiers())
                        && !isPlain(field.getType())
                        && !Plans.isLocal(field.getType())
                        && draws.firstValuesOf(field).anyMatch(value -> isHolder(field, value, work))
                        && !purposes.tellsJvmsApart(field, work.routines)
                        && !purposes.isContentOnlyLogged(field, work.routines))
                .map(field -> new StaticPath(List.of(field)).name())
                .sorted()
                .toList();
    }

    /** Throws unless the values that go with some work bring what the driver's holder has made. */
    static void requireSent(String holder, List<WithStatics.Value> values, ValueCodec codec) {
        for (WithStatics.Value each : values) {
            boolean isWhole = each.path().equals(holder);
            if ((isWhole && each.mode() == WithStatics.Mode.SET)
                    || ((isWhole || each.path().startsWith(holder + "/"))
                            && hasResult(codec.decode(each.encoding())))) {
                return;
            }
        }
        throw refusalOf(holder);
    }

    static SerializationException refusalOf(String holder) {
        return new SerializationException(
                "the function reads the static field " + StaticPath.shown(holder)
                        + ", which makes a value from the time or by chance on first use, so each JVM would have another; copy"
                        + " the value to a local variable, and use that in the function, or use a WorkerLocal for one in each JVM");
    }

    static boolean hasResult(@Nullable Object sent) {
        return isResult(sent)
                || (sent != null && Parts.fieldsOf(sent).stream().anyMatch(part -> isResult(Parts.read(part, sent))));
    }

    private static boolean isResult(@Nullable Object value) {
        return switch (value) {
            case null -> false;
            case AtomicReference<?> reference -> isResult(reference.get());
            case Optional<?> optional -> isResult(optional.orElse(null));
            case Number number -> number.doubleValue() != 0;
            default -> value instanceof Path || value instanceof Record || isPlain(value.getClass());
        };
    }

    static boolean isPlain(Class<?> type) {
        return PLAIN.matcher(type.descriptorString()).matches();
    }

    private boolean isHolder(Field field, Term value, Reach work) {
        Class<?> user = field.getDeclaringClass();
        List<Call> functions = functionsOf(user, value);
        return functions.size() == 1 && onlyDraws(user, functions.getFirst()) && keeps(user, value, work);
    }

    /** Returns the functions that a value is made with, or that its class has. */
    List<Call> functionsOf(Class<?> user, Term value) {
        Set<Term> forms = value.closure(LazyHolders::formsOf);
        List<Call> functions = forms.stream()
                .flatMap(each -> each.origins(term -> term.body == null || forms.contains(term)).stream())
                .distinct()
                .filter(each -> !forms.contains(each))
                .flatMap(each -> each.body != null
                        ? Stream.of(each.body)
                        : classOf(user, each).flatMap(this::overridesIn))
                .toList();
        return functions.isEmpty()
                ? forms.stream()
                        .flatMap(each -> classOf(user, each))
                        .flatMap(this::overridesIn)
                        .toList()
                : functions;
    }

    /** Returns whether a value is a holder that calls its function only once. */
    boolean keeps(Class<?> user, Term value, Reach work) {
        Set<Term> forms = value.closure(LazyHolders::formsOf);
        return forms.stream().anyMatch(this::keeps)
                || forms.stream().flatMap(each -> classOf(user, each)).anyMatch(type -> keeps(type, work));
    }

    /** Returns whether a library makes a value by code that stores what a function gives, and that has no way to let it go. */
    boolean isKeptByLibrary(Routine user, Term value) {
        return Stream.concat(Stream.of(value), value.content.stream())
                .flatMap(each -> Stream.ofNullable(each.call))
                .map(call ->
                        new Call(call.substring(0, call.indexOf('.')), call.substring(call.indexOf('.') + 1), false))
                .map(call -> libraries.madeBy(user, call))
                .anyMatch(methods -> methods.stream().anyMatch(LazyHolders::storesSupplied)
                        && methods.stream()
                                .flatMap(each -> each.uses().calls().stream())
                                .map(call -> call.owner() + "." + call.signature())
                                .noneMatch(call -> Draws.isDrawing(call)
                                        || PASSING.matcher(call).matches()));
    }

    private static boolean storesSupplied(Routine method) {
        return !method.name.startsWith("<")
                && method.flow().stores.stream()
                        .flatMap(store -> store.content().origins(_ -> true).stream())
                        .anyMatch(LazyHolders::isSupplied);
    }

    /** Returns what a value may be, behind a conditional, one of the program's factories, or {@code holder::get}. */
    private static Stream<Term> formsOf(Term value) {
        if (value.body != null) {
            return value.body.signature().startsWith("get()") ? value.sources.stream() : Stream.empty();
        } else if (value.inCallee != null) {
            return Stream.of(value.inCallee.get());
        }
        return value.call == null && value.field == null ? value.sources.stream() : Stream.empty();
    }

    /** Kotlin may keep a function as the one object of a class. */
    private Stream<Class<?>> classOf(Class<?> user, Term value) {
        if (value.field != null && value.field.getType() == value.field.getDeclaringClass()) {
            return Stream.of(value.field.getType());
        }
        return Stream.ofNullable(value.type == null ? null : code.find(user, value.type));
    }

    /** Returns the methods by which an object of a class may serve as a function. */
    private Stream<Call> overridesIn(Class<?> type) {
        return code.routinesOf(type).values().stream()
                .filter(each -> each.signature.matches("(get\\w*|call|invoke|initialize|create|compute)\\(\\).*")
                        && !each.is(AccessFlag.STATIC)
                        && !each.is(AccessFlag.BRIDGE))
                .map(each -> new Call(type.getName().replace('.', '/'), each.signature, false));
    }

    /** A function that does more, such as filling its folder, sets up its own JVM. */
    private boolean onlyDraws(Class<?> user, Call function) {
        String signature = function.signature();
        String result = signature.startsWith("<init>")
                ? "L" + function.owner() + ";"
                : MethodTypeDesc.ofDescriptor(signature.substring(signature.indexOf('(')))
                        .returnType()
                        .descriptorString();
        if (!PLAIN.matcher(result).matches()) {
            return false;
        }
        Routine body = code.routine(user, function.owner(), signature);
        if (body == null) {
            String call = function.owner() + "." + signature;
            return Draws.isDrawing(call) && !OF_MACHINE.matcher(call).matches();
        }
        return draws.isDrawn(body.flow().result)
                && foreignCallsOf(List.of(body))
                        .allMatch(call -> !OF_MACHINE.matcher(call).matches()
                                && (Draws.isHarmlessCall(call)
                                        || Draws.isDrawing(call)
                                        || SUPPLYING.matcher(call).matches()
                                        || INCIDENTAL.matcher(call).matches()));
    }

    private Stream<String> foreignCallsOf(List<Routine> routines) {
        Reach reach = new Reach(code, Reach.Extent.CALLED, Set.of());
        routines.forEach(reach::add);
        return reach.walk().routines.stream()
                .flatMap(each -> each.uses().calls().stream()
                        .filter(call -> code.find(each.owner, call.owner()) == null)
                        .map(call -> call.owner() + "." + call.signature()));
    }

    /** What looks at a clock lets its value expire. */
    private boolean expires(List<Routine> routines) {
        return foreignCallsOf(routines).anyMatch(call -> Draws.isDrawing(call) || call.startsWith("java/time/"));
    }

    private boolean keeps(Term holder) {
        if (holder.callee != null) {
            return holder.body == null
                    && holder.callee.name.matches("memoized?|once")
                    && !expires(List.of(holder.callee));
        }
        return Stream.concat(Stream.of(holder), holder.content.stream())
                .anyMatch(
                        each -> each.call != null && KEEPING.matcher(each.call).matches());
    }

    boolean keeps(Class<?> type, Reach work) {
        for (Class<?> level = type; level != null; level = level.getSuperclass()) {
            if (!code.has(level) && KEEPING_CLASS.matcher(level.getName()).matches()) {
                return true;
            }
        }
        for (Class<?> level : code.lineage(type)) {
            List<Routine> methods = code.routinesOf(level).values().stream()
                    .filter(each -> !each.name.startsWith("<"))
                    .toList();
            if (OwnCode.fieldsOf(level).stream().anyMatch(field -> isFilledOnce(field, methods, work))
                    && methods.stream()
                            .allMatch(each -> each.uses().counts().stream()
                                    .noneMatch(count -> count.getType() == int.class || count.getType() == long.class))
                    && !expires(methods)) {
                return true;
            }
        }
        return false;
    }

    /** Returns whether work asks for a field that is given a function's result under a condition, and never resets it. */
    private static boolean isFilledOnce(Field field, List<Routine> methods, Reach work) {
        Class<?> type = field.getType();
        List<Routine> fillers = methods.stream()
                .filter(each -> Draws.storesOf(each, field)
                        .flatMap(value -> value.origins(_ -> true).stream())
                        .anyMatch(LazyHolders::isSupplied))
                .toList();
        return (type == Object.class || type == AtomicReference.class || type == Optional.class || isPlain(type))
                && !fillers.isEmpty()
                && methods.stream()
                        .filter(each -> !fillers.contains(each) && work.routines.contains(each))
                        .flatMap(each -> each.flow().stores.stream())
                        .noneMatch(store -> store.field().equals(field))
                && methods.stream().anyMatch(each -> gives(each, field) && isNamedBy(work, each));
    }

    private static boolean isSupplied(Term value) {
        return value.callee != null
                ? value.callee.is(AccessFlag.ABSTRACT) && value.callee.signature.contains("()")
                : value.call != null && SUPPLYING.matcher(value.call).matches();
    }

    private static boolean gives(Routine method, Field field) {
        return method.flow().result.origins(_ -> true).stream().anyMatch(each -> field.equals(each.field))
                && method.instructions().stream().anyMatch(each -> each.opcode().kind() == Opcode.Kind.BRANCH);
    }

    private static boolean isNamedBy(Reach work, Routine method) {
        return work.routines.stream()
                        .flatMap(each -> each.uses().calls().stream())
                        .anyMatch(call -> call.signature().startsWith(method.name + "()")
                                && Reach.isA(method.owner, call.owner()))
                || work.routines.contains(method);
    }
}
