package dev.troupe.internal.statics;

import java.lang.classfile.Instruction;
import java.lang.classfile.Opcode;
import java.lang.classfile.instruction.BranchInstruction;
import java.lang.classfile.instruction.FieldInstruction;
import java.lang.classfile.instruction.InvokeInstruction;
import java.lang.reflect.Field;
import java.lang.reflect.Modifier;
import java.util.ArrayDeque;
import java.util.BitSet;
import java.util.Deque;
import java.util.List;
import java.util.Set;
import java.util.function.IntPredicate;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** Tells whether work fills a static field only while it is empty, or a flag is down, and so once in each JVM. */
final class Guards {
    private static final int CALLERS_HEARD = 2;

    private static final Set<Opcode> JUMPS_IF_EMPTY = Set.of(Opcode.IFNULL, Opcode.IFEQ);
    private static final Set<Opcode> JUMPS_IF_FILLED = Set.of(Opcode.IFNONNULL, Opcode.IFNE);
    private static final Set<Opcode> EMPTY = Set.of(Opcode.ACONST_NULL, Opcode.LCONST_0, Opcode.ICONST_0);

    private final OwnCode code;
    private final Slices slices;
    private final Field field;
    private final List<Routine> work;

    Guards(OwnCode code, Slices slices, Field field, Set<Routine> work) {
        this.code = code;
        this.slices = slices;
        this.field = field;
        this.work = work.stream()
                .filter(each -> !each.signature.equals(Routine.INITIALIZER))
                .toList();
    }

    boolean isFilledOnce() {
        // A method that only sets it to null has no use of it noted.
        return work.stream().allMatch(routine -> {
            List<Instruction> steps = routine.instructions();
            return isGuarded(routine, i -> fills(routine, steps, i), CALLERS_HEARD);
        });
    }

    private boolean fills(Routine routine, List<Instruction> steps, int index) {
        if (!(steps.get(index) instanceof FieldInstruction access)
                || !access.name().equalsString(field.getName())
                || !field.equals(staticOf(routine, access))) {
            return false;
        } else if (access.opcode() == Opcode.PUTSTATIC) {
            return true;
        } else if (!field.getType().getName().startsWith("java.util.concurrent.atomic.")
                || isGetter(steps.get(index + 1))) {
            return false;
        }
        return !EMPTY.contains(steps.get(index + 1).opcode())
                || routine.uses().calls().stream()
                        .noneMatch(call -> call.signature().startsWith("compareAndSet("));
    }

    private static boolean isGetter(Instruction step) {
        return step instanceof InvokeInstruction call && call.name().equalsString("get");
    }

    private @Nullable Field staticOf(Routine routine, FieldInstruction access) {
        Field found = code.field(
                routine.owner, access.owner().asInternalName(), access.name().stringValue());
        return found != null && Modifier.isStatic(found.getModifiers()) ? found : null;
    }

    /** Returns whether none of some instructions runs once the field is filled. */
    private boolean isGuarded(Routine routine, IntPredicate which, int callers) {
        int[] places =
                IntStream.range(0, routine.instructions().size()).filter(which).toArray();
        if (places.length == 0 || IntStream.of(places).noneMatch(runOnceFilled(routine)::get)) {
            return true;
        }
        List<Routine> above = callers == 0 ? List.of() : slices.callersOf(routine);
        return !above.isEmpty()
                && above.stream().allMatch(caller -> {
                    List<Instruction> steps = caller.instructions();
                    IntPredicate calls = i -> steps.get(i) instanceof InvokeInstruction call
                            && routine.signature.equals(call.name().stringValue() + call.type());
                    return IntStream.range(0, steps.size()).anyMatch(calls) && isGuarded(caller, calls, callers - 1);
                });
    }

    /** Returns the instructions that can be reached without finding the field empty. */
    private BitSet runOnceFilled(Routine routine) {
        List<Instruction> steps = routine.instructions();
        BitSet reached = new BitSet();
        Deque<Integer> left = new ArrayDeque<>(List.of(0));
        for (Integer next = left.poll(); next != null; next = left.poll()) {
            int index = next;
            if (index >= steps.size() || reached.get(index)) {
                continue;
            }
            reached.set(index);
            Instruction step = steps.get(index);
            Opcode opcode = step.opcode();
            boolean isTest = step instanceof BranchInstruction && testsField(routine, steps, index);
            if (!(isTest && JUMPS_IF_EMPTY.contains(opcode))) {
                Flow.targetsOf(step).forEach(label -> left.add(routine.indexOf(label)));
            }
            if (!(isTest && JUMPS_IF_FILLED.contains(opcode))
                    && opcode.kind() != Opcode.Kind.RETURN
                    && !opcode.name().matches("GOTO.*|ATHROW|.*SWITCH")) {
                left.add(index + 1);
            }
        }
        return reached;
    }

    private boolean testsField(Routine routine, List<Instruction> steps, int branch) {
        int get = branch - 1;
        while (get > 0 && (FirstUse.isPartOfTest(steps.get(get)) || isGetter(steps.get(get)))) {
            get--;
        }
        Field tested =
                get >= 0 && steps.get(get) instanceof FieldInstruction access && access.opcode() == Opcode.GETSTATIC
                        ? staticOf(routine, access)
                        : null;
        return tested != null
                && (tested.equals(field)
                        || (routine.uses().writes().contains(tested)
                                && work.stream().noneMatch(each -> lowers(each, tested))));
    }

    /** Returns whether a method may empty another field again that stands for this one being filled. */
    private boolean lowers(Routine routine, Field flag) {
        List<Instruction> steps = routine.instructions();
        return IntStream.range(1, steps.size())
                .filter(i -> steps.get(i) instanceof FieldInstruction access
                        && access.opcode() == Opcode.PUTSTATIC
                        && access.name().equalsString(flag.getName())
                        && flag.equals(staticOf(routine, access)))
                .mapToObj(i -> steps.get(i - 1).opcode())
                .anyMatch(source ->
                        flag.getType().isPrimitive() ? source != Opcode.ICONST_1 : source == Opcode.ACONST_NULL);
    }
}
