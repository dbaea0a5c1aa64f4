package dev.troupe.internal.redeploy;

import java.lang.classfile.CodeElement;
import java.lang.classfile.Instruction;
import java.lang.classfile.Label;
import java.lang.classfile.Opcode;
import java.lang.classfile.constantpool.ClassEntry;
import java.lang.classfile.instruction.BranchInstruction;
import java.lang.classfile.instruction.ConstantInstruction;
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
import java.lang.constant.DirectMethodHandleDesc;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.Stream;

final class Bytecode {
    private Bytecode() {}

    /** Returns whether two pieces of code are the same, wherever their constants stand in their files. */
    static boolean same(List<CodeElement> one, List<CodeElement> other) {
        return meaningOf(one).equals(meaningOf(other));
    }

    private static List<List<?>> meaningOf(List<CodeElement> code) {
        Map<Label, Integer> numbers = new HashMap<>();
        Function<Label, Integer> label = each -> numbers.computeIfAbsent(each, _ -> numbers.size());
        return code.stream().<List<?>>map(element -> meaningOf(element, label)).toList();
    }

    private static List<?> meaningOf(CodeElement element, Function<Label, Integer> label) {
        return switch (element) {
            case LabelTarget target -> List.of("label", label.apply(target.label()));
            case ExceptionCatch handler ->
                List.of(
                        label.apply(handler.tryStart()),
                        label.apply(handler.tryEnd()),
                        label.apply(handler.handler()),
                        handler.catchType().map(ClassEntry::asSymbol));
            case BranchInstruction branch -> List.of(branch.opcode(), label.apply(branch.target()));
            case TableSwitchInstruction table -> List.of(label.apply(table.defaultTarget()), of(table.cases(), label));
            case LookupSwitchInstruction table -> List.of(label.apply(table.defaultTarget()), of(table.cases(), label));
            case ConstantInstruction constant -> List.of("constant", constant.constantValue());
            case FieldInstruction field -> List.of(field.opcode(), MemberRef.of(field.field()));
            case InvokeInstruction call -> List.of(call.opcode(), MemberRef.of(call.method()));
            case InvokeDynamicInstruction call -> List.of(call.invokedynamic().asSymbol());
            case TypeCheckInstruction check ->
                List.of(check.opcode(), check.type().asSymbol());
            case NewObjectInstruction made ->
                List.of(made.opcode(), made.className().asSymbol());
            case NewPrimitiveArrayInstruction made -> List.of(made.opcode(), made.typeKind());
            case NewReferenceArrayInstruction made ->
                List.of(made.opcode(), made.componentType().asSymbol());
            case NewMultiArrayInstruction made -> List.of(made.arrayType().asSymbol(), made.dimensions());
            case LoadInstruction load -> List.of(load.opcode(), load.slot());
            case StoreInstruction store -> List.of(store.opcode(), store.slot());
            case IncrementInstruction increment -> List.of(increment.opcode(), increment.slot(), increment.constant());
            case Instruction plain -> List.of(plain.opcode());
            default -> List.of();
        };
    }

    private static List<List<Integer>> of(List<SwitchCase> cases, Function<Label, Integer> label) {
        return cases.stream()
                .map(each -> List.of(each.caseValue(), label.apply(each.target())))
                .toList();
    }

    /** Returns the members that some code uses, as it names them. */
    static Stream<MemberRef> references(List<CodeElement> code) {
        return code.stream().flatMap(element -> switch (element) {
            case FieldInstruction field -> Stream.of(MemberRef.of(field.field()));
            case InvokeInstruction call -> Stream.of(MemberRef.of(call.method()));
            case InvokeDynamicInstruction call ->
                call.bootstrapArgs().stream()
                        .filter(DirectMethodHandleDesc.class::isInstance)
                        .map(handle -> MemberRef.of((DirectMethodHandleDesc) handle));
            default -> Stream.empty();
        });
    }

    /** Returns whether some code makes an object of a class, or a reference to its constructor. */
    static boolean makes(List<CodeElement> code, String className) {
        return code.stream().anyMatch(element -> switch (element) {
            case NewObjectInstruction made ->
                MemberRef.nameOf(made.className().asSymbol()).equals(className);
            case InvokeDynamicInstruction _ ->
                references(List.of(element))
                        .anyMatch(used -> used.isConstructor() && used.owner().equals(className));
            default -> false;
        });
    }

    /** Returns whether it is the {@code toString}, {@code equals} or {@code hashCode} that a compiler gives a record. */
    static boolean followsComponents(List<CodeElement> code) {
        return code.stream()
                .anyMatch(element -> element instanceof InvokeDynamicInstruction call
                        && call.bootstrapMethod().owner().displayName().equals("ObjectMethods"));
    }

    /** Returns whether some code seems to keep what it has worked out in a static field, where another version of it would find that. */
    static boolean memoizes(List<CodeElement> code) {
        Set<MemberRef> read = new HashSet<>();
        boolean hasMap = false;
        for (CodeElement element : code) {
            if (element instanceof FieldInstruction field && !field.typeSymbol().isPrimitive()) {
                if (field.opcode() == Opcode.GETSTATIC) {
                    read.add(MemberRef.of(field.field()));
                    hasMap |= field.type().stringValue().matches(".*(Map|Cache|Hashtable);");
                } else if (field.opcode() == Opcode.PUTSTATIC && read.contains(MemberRef.of(field.field()))) {
                    return true;
                }
            } else if (hasMap
                    && element instanceof InvokeInstruction call
                    && call.name().stringValue().matches("computeIfAbsent|putIfAbsent|put")) {
                return true;
            }
        }
        return false;
    }

    /** Returns a static initializer without the statements that only give another field its value. */
    static List<CodeElement> initializing(MemberRef field, List<CodeElement> initializer) {
        List<CodeElement> kept = new ArrayList<>();
        List<CodeElement> statement = new ArrayList<>();
        for (CodeElement element : initializer) {
            statement.add(element);
            if (element instanceof FieldInstruction put && put.opcode() == Opcode.PUTSTATIC) {
                if (references(statement).anyMatch(field::equals)
                        || statement.stream().anyMatch(Bytecode::reachesOut)) {
                    kept.addAll(statement);
                }
                statement.clear();
            }
        }
        kept.addAll(statement);
        return kept;
    }

    private static boolean reachesOut(CodeElement element) {
        return element instanceof StoreInstruction
                || (element instanceof InvokeInstruction call
                        && call.opcode() == Opcode.INVOKESTATIC
                        && call.type().stringValue().endsWith(")V"));
    }
}
