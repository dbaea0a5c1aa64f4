package dev.troupe.internal.statics;

import java.lang.classfile.Attributes;
import java.lang.classfile.CodeElement;
import java.lang.classfile.CodeModel;
import java.lang.classfile.Instruction;
import java.lang.classfile.Label;
import java.lang.classfile.MethodModel;
import java.lang.classfile.Opcode;
import java.lang.classfile.TypeKind;
import java.lang.classfile.constantpool.ClassEntry;
import java.lang.classfile.constantpool.LoadableConstantEntry;
import java.lang.classfile.constantpool.MemberRefEntry;
import java.lang.classfile.constantpool.MethodHandleEntry;
import java.lang.classfile.constantpool.StringEntry;
import java.lang.classfile.instruction.BranchInstruction;
import java.lang.classfile.instruction.ConstantInstruction;
import java.lang.classfile.instruction.FieldInstruction;
import java.lang.classfile.instruction.InvokeDynamicInstruction;
import java.lang.classfile.instruction.InvokeInstruction;
import java.lang.classfile.instruction.LabelTarget;
import java.lang.classfile.instruction.LoadInstruction;
import java.lang.classfile.instruction.ReturnInstruction;
import java.lang.classfile.instruction.TypeCheckInstruction;
import java.lang.invoke.MethodHandleInfo;
import java.lang.reflect.AccessFlag;
import java.lang.reflect.Field;
import java.lang.reflect.Modifier;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** One method of the program: what it calls, and what it does with the program's fields. */
final class Routine {
    static final String INITIALIZER = "<clinit>()V";

    /** @param signature the method's name and descriptor */
    record Call(String owner, String signature, boolean virtual) {
        static Call of(int handleKind, String owner, String signature) {
            return new Call(
                    owner,
                    signature,
                    handleKind == MethodHandleInfo.REF_invokeVirtual
                            || handleKind == MethodHandleInfo.REF_invokeInterface);
        }
    }

    /**
     * What it does.
     *
     * @param writes the fields that it sets, or whose content it changes
     * @param counts those that it sets to a result of arithmetic
     * @param assigns those that it sets to a parameter
     * @param foreignReads the static fields of others' classes that it reads, with a name in place of a signature
     * @param literals the classes that it has as constants
     */
    record Uses(
            Set<Call> calls,
            Set<Field> reads,
            Set<Field> writes,
            Set<Field> counts,
            Set<Field> assigns,
            Set<Call> foreignReads,
            Set<Call> foreignWrites,
            Set<String> texts,
            Set<String> literals,
            Set<String> casts) {}

    final Class<?> owner;
    final String name;
    final String signature;

    private final OwnCode code;
    private final MethodModel model;
    private @Nullable List<Instruction> part;
    private @Nullable Uses uses;
    private @Nullable Flow flow;

    Routine(OwnCode code, Class<?> owner, MethodModel model) {
        this.code = code;
        this.owner = owner;
        this.model = model;
        name = model.methodName().stringValue();
        signature = name + model.methodType().stringValue();
    }

    boolean is(AccessFlag flag) {
        return model.flags().has(flag);
    }

    /** Returns whether anything but the program's own code might call it. */
    boolean mayBeEntry() {
        return !is(AccessFlag.STATIC)
                || name.equals("main")
                || model.findAttribute(Attributes.runtimeVisibleAnnotations()).isPresent();
    }

    /** Returns a run of its instructions as a method of its own, to ask what that {@link #uses}. */
    Routine part(List<Instruction> steps) {
        Routine made = new Routine(code, owner, model);
        // What becomes of a field's value is told by the instructions that follow it.
        made.part = new ArrayList<>(steps);
        made.part.add(ReturnInstruction.of(Opcode.ARETURN));
        return made;
    }

    List<Instruction> instructions() {
        if (part != null) {
            return part;
        }
        List<Instruction> all = new ArrayList<>();
        if (model.code().isPresent()) {
            for (CodeElement element : model.code().get()) {
                if (element instanceof Instruction instruction) {
                    all.add(instruction);
                }
            }
        }
        return all;
    }

    /** Returns the index among its {@link #instructions} to which a branch leads. */
    int targetOf(BranchInstruction branch) {
        return indexOf(branch.target());
    }

    int indexOf(Label label) {
        return (int) model.code()
                .orElseThrow()
                .elementStream()
                .takeWhile(each ->
                        !(each instanceof LabelTarget place && place.label().equals(label)))
                .filter(Instruction.class::isInstance)
                .count();
    }

    Flow flow() {
        if (flow == null) {
            flow = new Flow(
                    code,
                    this,
                    model.methodTypeSymbol(),
                    model.code().map(CodeModel::elementList).orElse(List.of()));
        }
        return flow;
    }

    Uses uses() {
        if (uses == null) {
            uses = new Uses(
                    new HashSet<>(),
                    new HashSet<>(),
                    new HashSet<>(),
                    new HashSet<>(),
                    new HashSet<>(),
                    new HashSet<>(),
                    new HashSet<>(),
                    new HashSet<>(),
                    new HashSet<>(),
                    new HashSet<>());
            List<Instruction> all = instructions();
            for (int i = 0; i < all.size(); i++) {
                note(all, i, uses);
            }
        }
        return uses;
    }

    private void note(List<Instruction> all, int index, Uses found) {
        Instruction step = all.get(index);
        if (step instanceof InvokeInstruction call) {
            boolean virtual = call.opcode() == Opcode.INVOKEVIRTUAL || call.opcode() == Opcode.INVOKEINTERFACE;
            found.calls.add(new Call(call.owner().asInternalName(), signatureOf(call.method()), virtual));
        } else if (step instanceof InvokeDynamicInstruction lambda) {
            for (LoadableConstantEntry argument :
                    lambda.invokedynamic().bootstrap().arguments()) {
                if (argument instanceof MethodHandleEntry body) {
                    MemberRefEntry member = body.reference();
                    found.calls.add(Call.of(body.kind(), member.owner().asInternalName(), signatureOf(member)));
                }
            }
        } else if (step instanceof ConstantInstruction.LoadConstantInstruction load) {
            if (load.constantEntry() instanceof StringEntry text) {
                found.texts.add(text.stringValue());
            } else if (load.constantEntry() instanceof ClassEntry type) {
                found.literals.add(type.asInternalName());
            }
        } else if (step instanceof TypeCheckInstruction cast) {
            found.casts.add(cast.type().asInternalName());
        } else if (step instanceof FieldInstruction access) {
            Field field = code.field(
                    owner, access.owner().asInternalName(), access.name().stringValue());
            if (field == null) {
                noteForeign(all, index, access, found);
                return;
            }
            boolean sets = access.opcode() == Opcode.PUTSTATIC || access.opcode() == Opcode.PUTFIELD;
            Opcode source = sets ? all.get(index - 1).opcode() : Opcode.NOP;
            if (source == Opcode.ACONST_NULL) {
                return; // It lets go of what was made on first use.
            } else if (source.kind() == Opcode.Kind.OPERATOR || source.kind() == Opcode.Kind.STACK) {
                found.counts.add(field);
            } else if (sets && all.get(index - 1) instanceof LoadInstruction load && load.slot() < parameterSlots()) {
                found.assigns.add(field);
            }
            Operands.Effect effect = sets
                    ? Operands.Effect.CHANGES
                    // The methods of the program's own objects are read, and need no guess.
                    : field.getType().isPrimitive() || code.has(field.getType())
                            ? Operands.Effect.READS
                            : new Operands(code, owner, all).effectOn(index);
            // To add to a variable's container, it needs the one that is there.
            if (effect != Operands.Effect.CHANGES || (!sets && !Modifier.isFinal(field.getModifiers()))) {
                found.reads.add(field);
            }
            if (effect != Operands.Effect.READS) {
                found.writes.add(field);
            }
        }
    }

    private void noteForeign(List<Instruction> all, int index, FieldInstruction access, Uses found) {
        Call use = new Call(access.owner().asInternalName(), access.name().stringValue(), false);
        if (access.opcode() == Opcode.PUTSTATIC) {
            found.foreignWrites.add(use);
        } else if (access.opcode() == Opcode.GETSTATIC && !use.owner.startsWith("java/")) {
            found.foreignReads.add(use);
            if (access.type().stringValue().matches("\\[.*|Ljava/util/.*(Map|Set|List|Properties|Atomic\\w+);")
                    && new Operands(code, owner, all).effectOn(index) != Operands.Effect.READS) {
                found.foreignWrites.add(use);
            }
        }
    }

    private int parameterSlots() {
        return (is(AccessFlag.STATIC) ? 0 : 1)
                + model.methodTypeSymbol().parameterList().stream()
                        .mapToInt(type -> TypeKind.from(type).slotSize())
                        .sum();
    }

    private static String signatureOf(MemberRefEntry member) {
        return member.name().stringValue() + member.type().stringValue();
    }
}
