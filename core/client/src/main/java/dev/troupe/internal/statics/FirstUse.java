package dev.troupe.internal.statics;

import dev.troupe.internal.code.ClassFiles;
import dev.troupe.internal.code.SystemLoader;
import dev.troupe.internal.statics.Routine.Call;
import java.io.File;
import java.lang.classfile.ClassFile;
import java.lang.classfile.Instruction;
import java.lang.classfile.Opcode;
import java.lang.classfile.TypeKind;
import java.lang.classfile.instruction.BranchInstruction;
import java.lang.classfile.instruction.FieldInstruction;
import java.lang.classfile.instruction.InvokeDynamicInstruction;
import java.lang.classfile.instruction.InvokeInstruction;
import java.lang.constant.ClassDesc;
import java.lang.constant.MethodTypeDesc;
import java.lang.invoke.MethodHandles.Lookup;
import java.lang.invoke.MethodType;
import java.lang.reflect.Field;
import java.lang.reflect.Modifier;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Date;
import java.util.EnumSet;
import java.util.List;
import java.util.Set;
import java.util.UUID;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.atomic.AtomicReference;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * How work draws an id or a time on first use, as in {@code if (id == null) id = UUID.randomUUID()}. Each worker would draw
 * another, so the driver draws one for all. It runs that expression alone, as the rest of the method is the work's.
 */
record FirstUse(Field field, Class<?> owner, List<Instruction> expression) {
    private static final Set<Class<?>> TYPES = Set.of(
            String.class,
            UUID.class,
            Date.class,
            int.class,
            long.class,
            Integer.class,
            Long.class,
            Double.class,
            Path.class,
            File.class);

    /** These may lie between the field and its test. */
    private static final Set<Opcode.Kind> MOVES = EnumSet.of(Opcode.Kind.LOAD, Opcode.Kind.STORE, Opcode.Kind.STACK);

    private static final Set<Opcode.Kind> NO_EXPRESSION = EnumSet.of(
            Opcode.Kind.BRANCH,
            Opcode.Kind.TABLE_SWITCH,
            Opcode.Kind.LOOKUP_SWITCH,
            Opcode.Kind.RETURN,
            Opcode.Kind.THROW_EXCEPTION,
            Opcode.Kind.MONITOR);

    /** What may be skipped with the draw, as it only makes a log line. */
    private static final Pattern IDLE = Pattern.compile(
            "java/(lang/(String(Builder)?|IO)|io/PrintStream)\\..*|.*(Logger|/Log)\\.(?!set|add).*|.*\\.(toString|valueOf|getLogger)");

    /** These make a value, though they return none. */
    private static final Pattern FILLING = Pattern.compile(".*\\.(<init>|nextBytes)");

    /** Returns null unless this is all that the work ever does to the field, and any machine could do it. */
    static @Nullable FirstUse of(Field field, Collection<Routine> work, OwnCode code, Draws draws) {
        if (isAtomic(field)) {
            return ofAtomic(field, work, code, draws);
        } else if (Modifier.isFinal(field.getModifiers()) || !isPlain(field.getType())) {
            return null;
        }
        FirstUse found = null;
        for (Routine routine : work) {
            List<Instruction> steps = routine.name.equals("<clinit>") ? List.of() : routine.instructions();
            for (int put = 0; put < steps.size(); put++) {
                if (is(Opcode.PUTSTATIC, field, steps.get(put), routine, code)) {
                    List<Instruction> expression = found == null ? guardedBefore(put, field, routine, code) : List.of();
                    if (expression.isEmpty()
                            || Draws.storesOf(routine, field).noneMatch(draws::isDrawn)
                            || !isPortable(routine.part(expression), field.getType(), code, draws)) {
                        return null;
                    }
                    found = new FirstUse(field, routine.owner, expression);
                }
            }
        }
        return found;
    }

    private static boolean isPlain(Class<?> type) {
        return TYPES.contains(type) || type.getPackageName().equals("java.time");
    }

    private static boolean isAtomic(Field field) {
        return Modifier.isFinal(field.getModifiers())
                && (field.getType() == AtomicReference.class || field.getType() == AtomicLong.class);
    }

    /** Takes {@code ID.compareAndSet(null, …)}, or a {@code set} under {@code if (ID.get() == null)}. */
    private static @Nullable FirstUse ofAtomic(Field field, Collection<Routine> work, OwnCode code, Draws draws) {
        FirstUse found = null;
        for (Routine routine : work) {
            List<Instruction> steps = routine.name.equals("<clinit>") ? List.of() : routine.instructions();
            for (int get = 0; get < steps.size(); get++) {
                if (is(Opcode.GETSTATIC, field, steps.get(get), routine, code)
                        && !calls(steps.get(get + 1), field, "get")) {
                    List<Instruction> expression = found == null ? offeredAfter(get, field, routine, code) : List.of();
                    if (expression.isEmpty()
                            || Draws.storesOf(routine, field).noneMatch(draws::isDrawn)
                            || !isPortable(routine.part(expression), field.getType(), code, draws)) {
                        return null;
                    }
                    found = new FirstUse(field, routine.owner, expression);
                }
            }
        }
        return found;
    }

    private static boolean calls(Instruction step, Field atomic, String method) {
        return step instanceof InvokeInstruction call
                && nameOf(call).equals(atomic.getType().getName().replace('.', '/') + "." + method);
    }

    /** Returns the straight code whose value an atomic takes while it is empty, if nothing else depends on that. */
    private static List<Instruction> offeredAfter(int get, Field field, Routine routine, OwnCode code) {
        List<Instruction> steps = routine.instructions();
        int put = get + 1;
        while (!calls(steps.get(put), field, "compareAndSet") && !calls(steps.get(put), field, "set")) {
            if (NO_EXPRESSION.contains(steps.get(put++).opcode().kind())) {
                return List.of();
            }
        }
        boolean compares = calls(steps.get(put), field, "compareAndSet");
        int first = 0;
        while (!is(Opcode.GETSTATIC, field, steps.get(first), routine, code)) {
            first++;
        }
        boolean guarded = first < get
                && Set.of(Opcode.IFNONNULL, Opcode.IFNE)
                        .contains(steps.get(get - 1).opcode())
                && steps.subList(first + 2, get - 1).stream().allMatch(FirstUse::isPartOfTest);
        int end = guarded ? routine.targetOf((BranchInstruction) steps.get(get - 1)) : put + 1;
        boolean onlyIfEmpty = compares
                ? (guarded || first == get)
                        && Set.of(Opcode.ACONST_NULL, Opcode.LCONST_0)
                                .contains(steps.get(get + 1).opcode())
                        && steps.get(put + 1).opcode() == Opcode.POP
                : guarded;
        return onlyIfEmpty
                        && end > put
                        && steps.subList(put + 1, end).stream()
                                .allMatch(each -> isIdle(each)
                                        || calls(each, field, "get")
                                        || each.opcode().kind() == Opcode.Kind.STORE)
                ? steps.subList(get + (compares ? 2 : 1), put)
                : List.of();
    }

    static boolean isPartOfTest(Instruction step) {
        return MOVES.contains(step.opcode().kind())
                || Set.of(Opcode.LCMP, Opcode.LCONST_0, Opcode.CHECKCAST).contains(step.opcode());
    }

    private static boolean is(Opcode opcode, Field field, Instruction step, Routine user, OwnCode code) {
        return step.opcode() == opcode
                && step instanceof FieldInstruction access
                && access.name().equalsString(field.getName())
                && field.equals(code.field(user.owner, access.owner().asInternalName(), field.getName()));
    }

    /** Returns the straight code that leads to a store, if it runs just when the field is null or zero. */
    private static List<Instruction> guardedBefore(int put, Field field, Routine routine, OwnCode code) {
        List<Instruction> steps = routine.instructions();
        int start = put;
        while (start > 0
                && !NO_EXPRESSION.contains(steps.get(start - 1).opcode().kind())) {
            start--;
        }
        // The other form is `if (id != null) return id;`.
        boolean returns = start > 2 && steps.get(start - 1).opcode().kind() == Opcode.Kind.RETURN;
        int test = returns ? start - 3 : start - 1;
        if (test < 1
                || !(returns ? Set.of(Opcode.IFNULL, Opcode.IFEQ) : Set.of(Opcode.IFNONNULL, Opcode.IFNE))
                        .contains(steps.get(test).opcode())) {
            return List.of();
        }
        int get = test - 1;
        while (get > 0 && isPartOfTest(steps.get(get))) {
            get--;
        }
        if (!is(Opcode.GETSTATIC, field, steps.get(get), routine, code)) {
            return List.of();
        }
        int end = returns ? steps.size() - 1 : routine.targetOf((BranchInstruction) steps.get(test));
        boolean givesField = !returns
                || is(Opcode.GETSTATIC, field, steps.get(start - 2), routine, code)
                || steps.get(start - 2).opcode().kind() == Opcode.Kind.LOAD;
        return givesField
                        && end > put
                        && onlyDraws(steps.subList(start, put + 1))
                        && steps.subList(put + 1, end).stream()
                                .takeWhile(each -> !leaves(each, end, routine))
                                .allMatch(FirstUse::isIdle)
                ? steps.subList(start, put)
                : List.of();
    }

    /** What follows such a jump is a {@code catch} block. */
    private static boolean leaves(Instruction step, int end, Routine routine) {
        return step.opcode() == Opcode.GOTO && routine.targetOf((BranchInstruction) step) >= end;
    }

    /** A field that has a value skips all that its test guards, so it must not be the flag of other set-up. */
    private static boolean onlyDraws(List<Instruction> steps) {
        for (int i = 1; i < steps.size(); i++) {
            Opcode next = steps.get(i).opcode();
            if (steps.get(i - 1) instanceof InvokeInstruction call
                    ? (call.type().stringValue().endsWith(")V") || next.name().startsWith("POP"))
                            && !isIdle(call)
                            && !FILLING.matcher(nameOf(call)).matches()
                    : steps.get(i - 1).opcode().kind() == Opcode.Kind.CONSTANT && next.kind() == Opcode.Kind.STORE) {
                return false;
            }
        }
        return true;
    }

    private static boolean isIdle(Instruction step) {
        return switch (step) {
            case InvokeInstruction call -> IDLE.matcher(nameOf(call)).matches();
            case InvokeDynamicInstruction call -> call.name().equalsString("makeConcatWithConstants");
            default ->
                switch (step.opcode().kind()) {
                    case LOAD, CONSTANT, STACK, NEW_OBJECT, TYPE_CHECK -> true;
                    default -> step.opcode() == Opcode.GETSTATIC || step.opcode() == Opcode.GOTO;
                };
        };
    }

    private static String nameOf(InvokeInstruction call) {
        return call.owner().asInternalName() + "." + call.name();
    }

    /** Another node's {@code nanoTime} has another origin. It lacks the driver's temporary files, but can make a folder. */
    private static boolean isPortable(Routine expression, Class<?> type, OwnCode code, Draws draws) {
        Reach reach = new Reach(code, Reach.Extent.CALLED, Set.of());
        reach.add(expression);
        reach.walk();
        List<Class<?>> used = new ArrayList<>();
        reach.reads.forEach(read -> used.add(read.getDeclaringClass()));
        reach.routines.stream().filter(each -> !each.equals(expression)).forEach(each -> used.add(each.owner));
        List<String> calls = reach.routines.stream()
                .flatMap(each -> each.uses().calls().stream())
                .map(Call::signature)
                .toList();
        boolean isFolder = (type == Path.class || type == File.class)
                && calls.stream().anyMatch(call -> call.startsWith("createTempDirectory"))
                && calls.stream()
                        .noneMatch(call -> call.startsWith("resolve") || call.startsWith("<init>(Ljava/io/File"));
        return reach.writes.isEmpty()
                && (isFolder || (type != Path.class && type != File.class))
                && draws.isHarmless(reach)
                && used.stream().allMatch(each -> ClassFiles.isInitialized(each) || draws.isHarmless(each))
                && calls.stream()
                        .noneMatch(call -> call.matches("(nanoTime|getenv|createTempFile).*")
                                || (call.startsWith("createTemp") && !isFolder));
    }

    /** Returns null while the driver has made none. */
    @Nullable
    Object held() {
        Object value = new StaticPath(List.of(field)).get();
        return switch (value) {
            case AtomicReference<?> reference -> reference.get();
            case AtomicLong number -> number.get() == 0 ? null : (Object) number.get();
            case Number number when field.getType().isPrimitive() -> number.longValue() == 0 ? null : number;
            case null, default -> value;
        };
    }

    /** Returns what the field holds once a value has been drawn. */
    Object asField(Object drawn) {
        if (!isAtomic(field)) {
            return drawn;
        }
        return field.getType() == AtomicLong.class ? new AtomicLong((Long) drawn) : new AtomicReference<>(drawn);
    }

    void give(Object drawn) throws ReflectiveOperationException {
        new StaticPath(List.of(field)).set(asField(drawn));
    }

    /** Returns null if the expression fails, or needs a variable of its method. */
    @Nullable
    Object draw() {
        Class<?> result = field.getType() == AtomicLong.class
                ? long.class
                : field.getType().isPrimitive() ? field.getType() : Object.class;
        ClassDesc type = result.describeConstable().orElseThrow();
        try {
            byte[] file = ClassFile.of()
                    .build(
                            ClassDesc.of(owner.getName() + "$FirstUse"),
                            made -> made.withMethodBody("draw", MethodTypeDesc.of(type), ClassFile.ACC_STATIC, body -> {
                                expression.forEach(body::with);
                                body.return_(TypeKind.from(type));
                            }));
            Lookup hidden =
                    SystemLoader.trustedLookup().in(owner).defineHiddenClass(file, true, Lookup.ClassOption.NESTMATE);
            Object drawn = hidden.findStatic(hidden.lookupClass(), "draw", MethodType.methodType(result))
                    .invoke();
            return drawn != null && (!isAtomic(field) || isPlain(drawn.getClass())) ? drawn : null;
        } catch (Throwable _) {
            return null;
        }
    }
}
