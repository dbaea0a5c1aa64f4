package dev.troupe.internal.cache;

import java.lang.classfile.CodeElement;
import java.lang.classfile.Instruction;
import java.lang.classfile.Label;
import java.lang.classfile.MethodModel;
import java.lang.classfile.Opcode;
import java.lang.classfile.instruction.BranchInstruction;
import java.lang.classfile.instruction.ConstantInstruction;
import java.lang.classfile.instruction.DiscontinuedInstruction;
import java.lang.classfile.instruction.ExceptionCatch;
import java.lang.classfile.instruction.FieldInstruction;
import java.lang.classfile.instruction.IncrementInstruction;
import java.lang.classfile.instruction.InvokeDynamicInstruction;
import java.lang.classfile.instruction.InvokeInstruction;
import java.lang.classfile.instruction.LabelTarget;
import java.lang.classfile.instruction.LoadInstruction;
import java.lang.classfile.instruction.LookupSwitchInstruction;
import java.lang.classfile.instruction.NewMultiArrayInstruction;
import java.lang.classfile.instruction.NewObjectInstruction;
import java.lang.classfile.instruction.NewPrimitiveArrayInstruction;
import java.lang.classfile.instruction.NewReferenceArrayInstruction;
import java.lang.classfile.instruction.StoreInstruction;
import java.lang.classfile.instruction.SwitchCase;
import java.lang.classfile.instruction.TableSwitchInstruction;
import java.lang.classfile.instruction.TypeCheckInstruction;
import java.lang.constant.ClassDesc;
import java.lang.constant.ConstantDesc;
import java.lang.constant.DirectMethodHandleDesc;
import java.lang.constant.DynamicConstantDesc;
import java.lang.constant.MethodTypeDesc;
import java.lang.invoke.MethodHandleInfo;
import java.lang.reflect.AccessFlag;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * A digest of one method's instructions, and what they use. It stays the same when the rest of its file is edited: it has
 * no line numbers or pool indexes, and holds the bodies of its lambdas in place of the numbers that a compiler gave them.
 */
final class MethodCode {
    sealed interface Use {}

    /** The constant is the call's first argument, if that is known. */
    record Call(
            String owner,
            String name,
            String descriptor,
            boolean virtual,
            @Nullable ConstantDesc constant) implements Use {
        String describe() {
            return "calls " + owner.substring(owner.lastIndexOf('/') + 1) + "." + name;
        }

        String madeBy(String user) {
            return user.replace('/', '.') + " " + describe();
        }
    }

    /** @param sets whether it sets a static field */
    record Access(String owner, String field, boolean sets) implements Use {}

    record Creation(String type) implements Use {}

    record Literal(String type) implements Use {}

    final Set<Use> uses = new LinkedHashSet<>();
    final String digest;

    private final ClassCode owner;
    private final CacheKeys text = new CacheKeys();
    private final Map<Label, Integer> labels = new HashMap<>();

    /** As much of the top of the operand stack as simple instructions have pushed; null for a value that is no constant. */
    private final List<@Nullable ConstantDesc> stack = new ArrayList<>();

    MethodCode(ClassCode owner, MethodModel method) {
        this.owner = owner;
        text.add(method.flags().flagsMask() + method.methodType().stringValue());
        method.code().ifPresent(code -> code.forEach(this::add));
        digest = text.finish();
        labels.clear();
    }

    private void add(CodeElement element) {
        if (element instanceof Instruction instruction) {
            // Which of the two loads a constant depends on its place in the pool.
            Opcode opcode = instruction.opcode() == Opcode.LDC_W ? Opcode.LDC : instruction.opcode();
            text.add(opcode.name() + " " + operandsOf(instruction));
        } else if (element instanceof LabelTarget target) {
            text.add("label " + numberOf(target.label()));
        } else if (element instanceof ExceptionCatch handler) {
            text.add("catch "
                    + List.of(numberOf(handler.tryStart()), numberOf(handler.tryEnd()), numberOf(handler.handler()))
                    + handler.catchType().map(type -> type.asInternalName()).orElse(""));
        }
        track(element);
    }

    private void track(CodeElement element) {
        switch (element) {
            case ConstantInstruction constant -> stack.add(constant.constantValue());
            case LoadInstruction _ -> stack.add(null);
            case FieldInstruction field when field.opcode() == Opcode.GETSTATIC -> stack.add(null);
            case InvokeInstruction call -> {
                int taken = call.typeSymbol().parameterCount() + (call.opcode() == Opcode.INVOKESTATIC ? 0 : 1);
                stack.subList(Math.max(0, stack.size() - taken), stack.size()).clear();
                if (!call.type().stringValue().endsWith(")V")) {
                    stack.add(null);
                }
            }
            default -> stack.clear();
        }
    }

    private @Nullable ConstantDesc firstArgumentOf(InvokeInstruction call) {
        int count = call.typeSymbol().parameterCount();
        return count == 0 || count > stack.size() ? null : stack.get(stack.size() - count);
    }

    private String operandsOf(Instruction instruction) {
        return switch (instruction) {
            case InvokeInstruction call -> {
                String type = call.owner().asInternalName();
                boolean virtual = call.opcode() == Opcode.INVOKEVIRTUAL || call.opcode() == Opcode.INVOKEINTERFACE;
                uses.add(new Call(
                        type, call.name().stringValue(), call.type().stringValue(), virtual, firstArgumentOf(call)));
                yield type + "." + call.name().stringValue() + call.type().stringValue();
            }
            case FieldInstruction field -> {
                String type = field.owner().asInternalName();
                uses.add(new Access(type, field.name().stringValue(), field.opcode() == Opcode.PUTSTATIC));
                yield type + "." + field.name().stringValue() + " "
                        + field.type().stringValue();
            }
            case NewObjectInstruction made -> {
                uses.add(new Creation(made.className().asInternalName()));
                yield made.className().asInternalName();
            }
            case InvokeDynamicInstruction call -> describe(call);
            case ConstantInstruction constant -> describe(constant.constantValue());
            case BranchInstruction branch -> "" + numberOf(branch.target());
            case LookupSwitchInstruction choice -> describe(choice.cases(), choice.defaultTarget());
            case TableSwitchInstruction choice -> describe(choice.cases(), choice.defaultTarget());
            case LoadInstruction load -> "" + load.slot();
            case StoreInstruction store -> "" + store.slot();
            case IncrementInstruction increment -> increment.slot() + " " + increment.constant();
            case TypeCheckInstruction check -> check.type().asInternalName();
            case NewPrimitiveArrayInstruction array -> array.typeKind().name();
            case NewReferenceArrayInstruction array ->
                describe(array.componentType().asSymbol());
            case NewMultiArrayInstruction array -> describe(array.arrayType().asSymbol()) + array.dimensions();
            case DiscontinuedInstruction.JsrInstruction jump -> "" + numberOf(jump.target());
            case DiscontinuedInstruction.RetInstruction back -> "" + back.slot();
            default -> ""; // The opcode says it all.
        };
    }

    private int numberOf(Label label) {
        return labels.computeIfAbsent(label, _ -> labels.size());
    }

    private String describe(List<SwitchCase> cases, Label otherwise) {
        return cases.stream()
                        .map(each -> each.caseValue() + ":" + numberOf(each.target()))
                        .toList()
                + " " + numberOf(otherwise);
    }

    private String describe(InvokeDynamicInstruction call) {
        // Only this factory makes lambdas that cannot be serialized. The name of any other may end up in a result.
        boolean nameless = call.bootstrapMethod().methodName().equals("metafactory");
        uses.add(new Creation(nameOf(call.typeSymbol().returnType())));
        CacheKeys site = new CacheKeys()
                .add(call.name().stringValue() + call.type().stringValue())
                .add(describe(call.bootstrapMethod()));
        for (ConstantDesc argument : call.bootstrapArgs()) {
            if (nameless && argument instanceof DirectMethodHandleDesc handle && isOwnLambda(handle)) {
                MethodCode body = owner.method(handle.methodName() + handle.lookupDescriptor());
                uses.addAll(body.uses);
                site.add(body.digest);
            } else {
                site.add(describe(argument));
            }
        }
        return site.finish();
    }

    private boolean isOwnLambda(DirectMethodHandleDesc handle) {
        MethodModel body = owner.methods.get(handle.methodName() + handle.lookupDescriptor());
        return nameOf(handle.owner()).equals(owner.name)
                && handle.methodName().startsWith("lambda$")
                && body != null
                && body.flags().has(AccessFlag.PRIVATE)
                && body.flags().has(AccessFlag.SYNTHETIC);
    }

    private String describe(ConstantDesc constant) {
        return switch (constant) {
            case ClassDesc type -> {
                uses.add(new Literal(nameOf(type)));
                yield type.descriptorString();
            }
            case MethodTypeDesc type -> type.descriptorString();
            case DirectMethodHandleDesc handle -> {
                String type = nameOf(handle.owner());
                uses.addAll(usesOf(handle.refKind(), type, handle.methodName(), handle.lookupDescriptor()));
                yield handle.kind() + " " + type + "." + handle.methodName() + handle.lookupDescriptor();
            }
            case DynamicConstantDesc<?> computed -> {
                CacheKeys all = new CacheKeys()
                        .add(computed.constantName())
                        .add(describe(computed.constantType()))
                        .add(describe(computed.bootstrapMethod()));
                computed.bootstrapArgsList().forEach(argument -> all.add(describe(argument)));
                yield all.finish();
            }
            default -> constant.getClass().getSimpleName() + " " + constant;
        };
    }

    /** Returns what a method handle uses. Its kind is one of {@link MethodHandleInfo}'s. */
    static List<Use> usesOf(int kind, String type, String name, String descriptor) {
        if (kind <= MethodHandleInfo.REF_putStatic) {
            return List.of(new Access(type, name, kind == MethodHandleInfo.REF_putStatic));
        }
        boolean virtual = kind == MethodHandleInfo.REF_invokeVirtual || kind == MethodHandleInfo.REF_invokeInterface;
        Call call = new Call(type, name, descriptor, virtual, null);
        return name.equals("<init>") ? List.of(new Creation(type), call) : List.of(call);
    }

    /** Returns the internal name of a class, or of an array's elements. */
    static String nameOf(ClassDesc type) {
        return type.descriptorString().replaceAll("^\\[*L|;$", "");
    }
}
