package dev.troupe.internal.statics;

import java.lang.classfile.Instruction;
import java.lang.classfile.Opcode;
import java.lang.classfile.TypeKind;
import java.lang.classfile.constantpool.LoadableConstantEntry;
import java.lang.classfile.constantpool.MemberRefEntry;
import java.lang.classfile.constantpool.MethodHandleEntry;
import java.lang.classfile.instruction.FieldInstruction;
import java.lang.classfile.instruction.InvokeDynamicInstruction;
import java.lang.classfile.instruction.InvokeInstruction;
import java.lang.classfile.instruction.LoadInstruction;
import java.lang.classfile.instruction.NewMultiArrayInstruction;
import java.lang.classfile.instruction.StoreInstruction;
import java.lang.constant.ClassDesc;
import java.lang.constant.MethodTypeDesc;
import java.lang.invoke.MethodHandleInfo;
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
    private static final Pattern LEADING_IN =
            Pattern.compile("get(First|Last|Value|OrDefault)?|keySet|values|entrySet|subList|iterator|next");

    private static final Pattern CHANGING_FIRST_ARGUMENT = Pattern.compile(
            "java/util/(Arrays|Collections)\\.(fill|(parallel)?[sS](ort|etAll)|addAll|shuffle|reverse|swap)");

    private static final int MOST_STEPS = 4;

    private final OwnCode own;
    private final Class<?> owner;
    private final List<Instruction> code;

    Operands(OwnCode own, Class<?> owner, List<Instruction> code) {
        this.own = own;
        this.owner = owner;
        this.code = code;
    }

    Effect effectOn(int pushed) {
        return effectOn(pushed, MOST_STEPS);
    }

    /** The steps are how many more variables and parameters it may be followed through. */
    private Effect effectOn(int pushed, int steps) {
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
                if (!receives && isChangedBy(call.method(), call.opcode() == Opcode.INVOKESTATIC, position, steps)) {
                    return Effect.BOTH;
                } else if (!receives
                        || !LEADING_IN.matcher(call.name().stringValue()).matches()) {
                    return effectOf(call, position, code.get(i + 1));
                }
            } else if (step instanceof InvokeDynamicInstruction lambda) {
                return isChangedBy(lambda, position, steps) ? Effect.BOTH : Effect.READS;
            } else if (step instanceof StoreInstruction store) {
                return isChangedIn(store.slot(), i, steps) ? Effect.BOTH : Effect.READS;
            } else if (position == 0
                    && (step.opcode().kind() == Opcode.Kind.ARRAY_STORE || step.opcode() == Opcode.PUTFIELD)) {
                return Effect.CHANGES;
            } else if ((step.opcode() == Opcode.DUP2 && above == 1)
                    || (step.opcode() == Opcode.DUP && code.get(i + 1).opcode() == Opcode.GETFIELD)) {
                // As in counts[i]++.
                return Effect.BOTH;
            } else if (isNullCheck(i)) {
                i += 2;
            } else if (step.opcode() != Opcode.AALOAD && step.opcode() != Opcode.CHECKCAST) {
                break;
            }
            above = 0;
        }
        return Effect.READS;
    }

    /** A compiler puts one before a reference such as {@code list::add}. */
    private boolean isNullCheck(int start) {
        return code.get(start).opcode() == Opcode.DUP
                && code.get(start + 1) instanceof InvokeInstruction call
                && call.name().equalsString("requireNonNull");
    }

    /** Looks at the uses of a variable from one instruction on, until it is given another value. */
    private boolean isChangedIn(int slot, int start, int steps) {
        for (int i = start + 1; steps > 0 && i < code.size(); i++) {
            if (code.get(i) instanceof StoreInstruction store && store.slot() == slot) {
                break;
            } else if (code.get(i) instanceof LoadInstruction load
                    && load.slot() == slot
                    && load.typeKind() == TypeKind.REFERENCE
                    && effectOn(i, steps - 1) != Effect.READS) {
                return true;
            }
        }
        return false;
    }

    private boolean isChangedBy(InvokeDynamicInstruction lambda, int position, int steps) {
        for (LoadableConstantEntry argument : lambda.invokedynamic().bootstrap().arguments()) {
            if (argument instanceof MethodHandleEntry body) {
                boolean isStatic = body.kind() == MethodHandleInfo.REF_invokeStatic;
                return (!isStatic && position == 0)
                        ? CHANGING.matcher(body.reference().name().stringValue())
                                .matches()
                        : isChangedBy(body.reference(), isStatic, position, steps);
            }
        }
        return false;
    }

    /** Follows an argument into one of the program's methods. */
    private boolean isChangedBy(MemberRefEntry method, boolean isStatic, int position, int steps) {
        String signature = method.name().stringValue() + method.type().stringValue();
        for (Class<?> level : own.lineage(own.find(owner, method.owner().asInternalName()))) {
            Routine callee = own.routinesOf(level).get(signature);
            if (callee != null) {
                int slot = isStatic ? 0 : 1;
                for (ClassDesc earlier : MethodTypeDesc.ofDescriptor(
                                method.type().stringValue())
                        .parameterList()
                        .subList(0, position - slot)) {
                    slot += TypeKind.from(earlier).slotSize();
                }
                return new Operands(own, level, callee.instructions()).isChangedIn(slot, -1, steps);
            }
        }
        return false;
    }

    static boolean leadsIn(String name) {
        return LEADING_IN.matcher(name).matches();
    }

    /** Returns which operand a method of the JDK or a library changes, or -1. A receiver is the first. */
    static int changedBy(String method, String name, boolean hasReceiver) {
        if (hasReceiver) {
            return name.equals("nextBytes") ? 1 : CHANGING.matcher(name).matches() ? 0 : -1;
        }
        return CHANGING_FIRST_ARGUMENT.matcher(method).matches()
                ? 0
                : method.equals("java/lang/System.arraycopy") ? 2 : -1;
    }

    private static Effect effectOf(InvokeInstruction call, int position, Instruction next) {
        String name = call.name().stringValue();
        if (position
                != changedBy(call.owner().asInternalName() + "." + name, name, call.opcode() != Opcode.INVOKESTATIC)) {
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
