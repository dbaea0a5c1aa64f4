package dev.troupe.internal.statics;

import java.lang.classfile.Instruction;
import java.lang.classfile.Opcode;
import java.lang.classfile.instruction.FieldInstruction;
import java.lang.classfile.instruction.InvokeDynamicInstruction;
import java.lang.classfile.instruction.InvokeInstruction;
import java.lang.classfile.instruction.NewMultiArrayInstruction;
import java.util.List;
import java.util.regex.Pattern;

/** Follows a value from the instruction that pushes it to the one that takes it, to see whether its content is changed. */
final class Operands {
    enum Effect {
        READS,
        CHANGES,
        BOTH
    }

    private static final Pattern CHANGING = Pattern.compile(
            "(add|put|remove|retain|replace|compute|offer|poll|set|load|append|insert|delete|register|getAnd|compareAnd)([A-Z].*)?"
                    + "|.*AndGet|merge|clear|sort|push|pop|increment|decrement|configure|enable|disable|applyPattern");

    /** What these return is a part or a view of their receiver. */
    private static final Pattern LEADING_IN = Pattern.compile("get|getFirst|getLast|keySet|values|entrySet|subList");

    private static final Pattern CHANGING_FIRST_ARGUMENT = Pattern.compile(
            "java/util/(Arrays|Collections)\\.(fill|(parallel)?[sS](ort|etAll)|addAll|shuffle|reverse|swap)");

    private Operands() {}

    static Effect effectOn(List<Instruction> code, int pushed) {
        int above = 0;
        for (int i = pushed + 1; i < code.size(); i++) {
            Instruction step = code.get(i);
            int taken = takes(step, above);
            if (taken <= above) {
                above += gives(step) - taken;
                continue;
            }
            int position = taken - above - 1;
            if (step instanceof InvokeInstruction call) {
                boolean receives = position == 0 && call.opcode() != Opcode.INVOKESTATIC;
                if (!receives || !LEADING_IN.matcher(call.name().stringValue()).matches()) {
                    return effectOf(call, position, receives, code.get(i + 1));
                }
            } else if (step.opcode().kind() == Opcode.Kind.ARRAY_STORE && position == 0) {
                return Effect.CHANGES;
            } else if (step.opcode() == Opcode.DUP2 && above == 1) {
                // As in counts[i]++.
                return Effect.BOTH;
            } else if (step.opcode() != Opcode.AALOAD && step.opcode() != Opcode.CHECKCAST) {
                break;
            }
            above = 0;
        }
        return Effect.READS;
    }

    private static Effect effectOf(InvokeInstruction call, int position, boolean receives, Instruction next) {
        String method = call.owner().asInternalName() + "." + call.name().stringValue();
        boolean changes = receives
                ? CHANGING.matcher(call.name().stringValue()).matches()
                : position == 0
                        ? CHANGING_FIRST_ARGUMENT.matcher(method).matches()
                        : position == 2 && method.equals("java/lang/System.arraycopy");
        if (!changes) {
            return Effect.READS;
        }
        return gives(call) == 0 || next.opcode() == Opcode.POP || next.opcode() == Opcode.POP2
                ? Effect.CHANGES
                : Effect.BOTH;
    }

    /** Counts values, whatever their size. A jump ends one arm of a conditional, whose value the other arm gives again. */
    private static int takes(Instruction step, int above) {
        String name = step.opcode().name();
        return switch (step) {
            case InvokeInstruction call ->
                call.typeSymbol().parameterCount() + (call.opcode() == Opcode.INVOKESTATIC ? 0 : 1);
            case InvokeDynamicInstruction call -> call.typeSymbol().parameterCount();
            case FieldInstruction _ -> (name.startsWith("PUT") ? 1 : 0) + (name.endsWith("FIELD") ? 1 : 0);
            case NewMultiArrayInstruction array -> array.dimensions();
            default ->
                switch (step.opcode().kind()) {
                    case LOAD, CONSTANT, NEW_OBJECT, INCREMENT, NOP -> 0;
                    case ARRAY_LOAD -> 2;
                    case ARRAY_STORE -> 3;
                    case OPERATOR -> name.endsWith("NEG") || name.equals("ARRAYLENGTH") ? 1 : 2;
                    case BRANCH -> name.startsWith("GOTO") ? Math.min(1, above) : name.startsWith("IF_") ? 2 : 1;
                    case STACK -> name.equals("DUP2") && above == 1 ? 2 : 1;
                    default -> 1;
                };
        };
    }

    private static int gives(Instruction step) {
        return switch (step) {
            case InvokeInstruction call -> call.type().stringValue().endsWith(")V") ? 0 : 1;
            case FieldInstruction _ -> step.opcode().name().startsWith("PUT") ? 0 : 1;
            default ->
                switch (step.opcode().kind()) {
                    case STORE, ARRAY_STORE, BRANCH, INCREMENT, NOP, MONITOR, TABLE_SWITCH, LOOKUP_SWITCH -> 0;
                    case STACK -> step.opcode().name().startsWith("DUP") ? 2 : 0;
                    default -> 1;
                };
        };
    }
}
