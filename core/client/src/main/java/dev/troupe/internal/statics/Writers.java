package dev.troupe.internal.statics;

import java.lang.classfile.Instruction;
import java.lang.classfile.Opcode;
import java.lang.classfile.instruction.ConstantInstruction;
import java.lang.classfile.instruction.FieldInstruction;
import java.lang.classfile.instruction.InvokeInstruction;
import java.lang.reflect.AccessFlag;
import java.lang.reflect.Field;
import java.lang.reflect.Modifier;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Predicate;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** Tells a field that the driver has changed from one that each JVM fills for itself, in an initializer or on first use. */
final class Writers {
    private static final Pattern BLANK =
            Pattern.compile("java/util/(.*(Map|Set|List|Queue|Deque|Properties)\\.(<init>|new\\w+)"
                    + "\\((I|F|Z|Ljava/util/Comparator;|Ljava/lang/Class;)*\\).*|.*Atomic\\w+\\.<init>\\(\\)V)");

    /** What work has been sent to run. */
    final Set<Routine> remote = new HashSet<>();

    private final OwnCode code;
    private final Map<Routine, List<Routine>> callers = new HashMap<>();

    private final SharedWriters shared;

    Writers(OwnCode code, Draws draws) {
        this.code = code;
        shared = new SharedWriters(this, draws);
    }

    private List<Routine> usersOf(Field field) {
        return code
                .mentioning(field.getDeclaringClass(), field.getName(), Modifier.isPrivate(field.getModifiers()))
                .stream()
                .filter(each -> each.uses().writes().contains(field)
                        || each.uses().reads().contains(field))
                .toList();
    }

    /** Returns the methods by which the driver may write a field, whether or not work runs them too. */
    List<Routine> inDriver(Field field) {
        return usersOf(field).stream()
                .filter(each -> each.uses().writes().contains(field) && !initializes(each, field, new HashSet<>()))
                .filter(each -> !remote.contains(each) || shared.runsInDriver(each, field, new HashSet<>()))
                .toList();
    }

    Verdict verdictOn(Field field, boolean isContainer) {
        List<Routine> users = usersOf(field);
        List<Routine> writers = users.stream()
                .filter(each -> each.uses().writes().contains(field) && !initializes(each, field, new HashSet<>()))
                .toList();
        boolean written = writers.stream().anyMatch(each -> runsInDriver(each, field));
        Predicate<@Nullable Object> differs = Modifier.isStatic(field.getModifiers())
                        && users.stream()
                                .filter(each -> !each.signature.equals(Routine.INITIALIZER))
                                .noneMatch(each -> each.uses().writes().contains(field)
                                        && initializes(each, field, new HashSet<>()))
                ? differsFromFirst(field)
                : null;
        if (writers.isEmpty() && differs == null) {
            return Verdict.UNTOUCHED;
        }
        // With no writer in sight, a change has come by reflection or through another variable.
        return new Verdict(
                written || writers.isEmpty() ? Verdict.Origin.DRIVER : shared.originOf(field, isContainer, writers),
                differs == null ? _ -> true : differs,
                differs != null);
    }

    private boolean runsInDriver(Routine writer, Field field) {
        if (!remote.contains(writer)) {
            return writer.mayBeEntry() || !callersOf(writer).isEmpty();
        }
        // Work that reads what it writes keeps a count or a memo of its own. A plain setter may serve both sides.
        return !writer.is(AccessFlag.SYNTHETIC)
                && (!writer.uses().reads().contains(field)
                        || writer.uses().assigns().contains(field))
                && writer.signature.endsWith(")V")
                && callersOf(writer).stream()
                        .anyMatch(caller -> !remote.contains(caller) && !initializes(caller, field, new HashSet<>()));
    }

    /** Returns whether a method runs only as a part of the initializer of the field's class or object. */
    boolean initializes(Routine routine, Field field, Set<Routine> seen) {
        if (routine.signature.equals(Routine.INITIALIZER)
                || (routine.name.equals("<init>") && !Modifier.isStatic(field.getModifiers()))
                || !seen.add(routine)) {
            return true;
        }
        List<Routine> above = routine.name.equals("main") ? List.of() : callersOf(routine);
        return !above.isEmpty() && above.stream().allMatch(caller -> initializes(caller, field, seen));
    }

    List<Routine> callersOf(Routine routine) {
        String owner = routine.owner.getName().replace('.', '/');
        return callers.computeIfAbsent(
                routine,
                _ -> code.mentioning(routine.owner, routine.name, routine.is(AccessFlag.PRIVATE)).stream()
                        .filter(each -> each.uses().calls().stream()
                                .anyMatch(call -> call.signature().equals(routine.signature)
                                        && (call.owner().equals(owner) || !routine.name.equals("<init>"))))
                        .toList());
    }

    /** Returns null unless the initializer gives the field a literal, an empty container or nothing, and leaves it at that. */
    @Nullable
    Predicate<@Nullable Object> differsFromFirst(Field field) {
        Routine initializer = code.routinesOf(field.getDeclaringClass()).get(Routine.INITIALIZER);
        List<Instruction> steps = initializer == null ? List.of() : initializer.instructions();
        int[] uses = IntStream.range(0, steps.size())
                .filter(i -> steps.get(i) instanceof FieldInstruction access
                        && access.name().equalsString(field.getName())
                        && (access.opcode() == Opcode.PUTSTATIC
                                || (!field.getType().isPrimitive() && !isView(steps.get(i + 1)))))
                .toArray();
        if (uses.length == 0) {
            return value -> field.getType().isPrimitive() ? !isLiteral(0, value) : value != null;
        }
        int put = uses[0];
        if (uses.length > 1 || put == 0 || (put > 1 && steps.get(put - 2).opcode() == Opcode.GOTO)) {
            return null;
        } else if (steps.get(put - 1) instanceof ConstantInstruction constant) {
            Object first = constant.constantValue();
            return constant.opcode() == Opcode.ACONST_NULL ? value -> value != null : value -> !isLiteral(first, value);
        }
        Instruction maker = steps.get(put > 1 && isView(steps.get(put - 1)) ? put - 2 : put - 1);
        return makesBlank(maker) ? value -> !Contents.isBlank(value) : null;
    }

    private static boolean isView(Instruction step) {
        return step instanceof InvokeInstruction call
                && call.name().stringValue().matches("(unmodifiable|synchronized).*|newSetFromMap");
    }

    private static boolean makesBlank(Instruction step) {
        return step instanceof InvokeInstruction call
                ? BLANK.matcher(call.owner().asInternalName() + "." + call.name() + call.type())
                        .matches()
                : step.opcode().kind() == Opcode.Kind.NEW_PRIMITIVE_ARRAY
                        || step.opcode().kind() == Opcode.Kind.NEW_REF_ARRAY
                        || step.opcode().kind() == Opcode.Kind.NEW_MULTI_ARRAY;
    }

    /** Class files have ints for the smaller types. */
    private static boolean isLiteral(Object literal, @Nullable Object value) {
        return switch (value) {
            case null -> false;
            case Boolean flag -> literal.equals(flag ? 1 : 0);
            case Character letter -> literal.equals((int) letter);
            case Long number -> literal instanceof Number first && first.longValue() == number;
            case Number number ->
                literal instanceof Number first && Double.compare(first.doubleValue(), number.doubleValue()) == 0;
            default -> literal.equals(value);
        };
    }
}
