package dev.troupe.internal.cache;

import static dev.troupe.internal.cache.NameSource.Origin.COMPUTED;
import static dev.troupe.internal.cache.NameSource.Origin.GIVEN;
import static dev.troupe.internal.cache.NameSource.Origin.NEW;
import static java.lang.constant.ConstantDescs.CD_String;
import static java.lang.constant.ConstantDescs.CD_void;

import dev.troupe.internal.cache.MethodCode.Call;
import java.lang.classfile.CodeElement;
import java.lang.classfile.Instruction;
import java.lang.classfile.MethodModel;
import java.lang.classfile.Opcode;
import java.lang.classfile.TypeKind;
import java.lang.classfile.instruction.ArrayLoadInstruction;
import java.lang.classfile.instruction.ArrayStoreInstruction;
import java.lang.classfile.instruction.ConstantInstruction;
import java.lang.classfile.instruction.ConvertInstruction;
import java.lang.classfile.instruction.FieldInstruction;
import java.lang.classfile.instruction.InvokeDynamicInstruction;
import java.lang.classfile.instruction.InvokeInstruction;
import java.lang.classfile.instruction.LoadInstruction;
import java.lang.classfile.instruction.NewObjectInstruction;
import java.lang.classfile.instruction.NewPrimitiveArrayInstruction;
import java.lang.classfile.instruction.NewReferenceArrayInstruction;
import java.lang.classfile.instruction.OperatorInstruction;
import java.lang.classfile.instruction.StoreInstruction;
import java.lang.constant.ClassDesc;
import java.lang.constant.ConstantDesc;
import java.lang.constant.DirectMethodHandleDesc;
import java.lang.constant.MethodTypeDesc;
import java.lang.reflect.AccessFlag;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/**
 * Notes where the values in a task's methods come from, in no order. It knows the top of the operand stack, and forgets
 * that at a jump or at an instruction that has no rule. What it does not know is computed.
 */
final class NameFlow {
    private static final Pattern TAKES_MEMBER =
            Pattern.compile("java/(util/\\w*(List|Set|Collection|Map|Map\\$Entry|Iterator|Optional)|lang/Iterable)"
                    + "\\.(get(First|Last|Key|Value)?|iterator|next|values|keySet|entrySet|orElseThrow)");

    private static final Pattern CHANGES_MEMBERS = Pattern.compile(
            "java/util/.*\\.(add|put|set|replace|compute|merge|offer|push|fill|copy$|toArray).*|java/lang/System\\.arraycopy");

    private static final Pattern HOLDS_NO_DATA =
            Pattern.compile("L(java|org|(com/fasterxml|tools)/jackson)/.*(Logger|Mapper);");

    /** The option or the flag by which a file is opened to append. As a name it is computed. */
    private static final NameSource.Place APPEND = new NameSource.Place("append");

    private final TaskCode code;
    private final FileNameTracer names;

    /** Whether reflection or deserialization can set a class's fields. */
    private final Predicate<String> isOpen;

    private final Set<String> read = new HashSet<>();
    private final List<NameSource> stack = new ArrayList<>();
    private final List<Runnable> lambdas = new ArrayList<>();
    private String user = "";

    NameFlow(TaskCode code, FileNameTracer names, Predicate<String> isOpen) {
        this.code = code;
        this.names = names;
        this.isOpen = isOpen;
        names.flow(APPEND, COMPUTED);
    }

    /** Methods of one signature share their parameters and results, as one may override another. */
    private static NameSource.Place placeOf(String owner, String signature, String part) {
        boolean own = signature.startsWith("<") || signature.startsWith("lambda$");
        return new NameSource.Place((own ? owner : "") + "." + signature + part);
    }

    /** Notes a call from outside the code, with any number of arguments from one source. */
    void enter(Call call, NameSource arguments) {
        user = call.owner();
        int count = MethodTypeDesc.ofDescriptor(call.descriptor()).parameterCount();
        boolean hasReceiver = call.virtual() || call.name().equals("<init>");
        var _ = call(call, hasReceiver, Collections.nCopies(hasReceiver ? count + 1 : count, arguments));
    }

    void read(ClassCode type, String signature) {
        MethodModel method = type.methods.get(signature);
        String id = type.name + "." + signature;
        if (method == null || !read.add(id)) {
            return;
        }
        user = type.name;
        int slot = 0;
        if (!method.flags().has(AccessFlag.STATIC)) {
            names.flow(new NameSource.Place(id + " " + slot++), COMPUTED);
        }
        List<ClassDesc> parameters = method.methodTypeSymbol().parameterList();
        for (int i = 0; i < parameters.size(); i++) {
            names.flow(new NameSource.Place(id + " " + slot), placeOf(type.name, signature, "#" + i));
            slot += TypeKind.from(parameters.get(i)).slotSize();
        }
        method.code().ifPresent(body -> body.forEach(element -> step(element, type, signature)));
        while (!lambdas.isEmpty()) {
            lambdas.removeLast().run();
        }
    }

    private void step(CodeElement element, ClassCode type, String signature) {
        String locals = type.name + "." + signature + " ";
        switch (element) {
            case ConstantInstruction constant when constant.opcode() == Opcode.ICONST_1 -> stack.add(APPEND);
            case FieldInstruction field
            when field.name().equalsString("APPEND")
                    && field.owner().name().equalsString("java/nio/file/StandardOpenOption") -> stack.add(APPEND);
            case ConstantInstruction constant ->
                stack.add(constant.constantValue() instanceof String text ? new NameSource.Text(text) : COMPUTED);
            case LoadInstruction load -> stack.add(new NameSource.Place(locals + load.slot()));
            case StoreInstruction store -> {
                NameSource value = pop();
                if (store.typeKind() == TypeKind.REFERENCE) {
                    names.flow(new NameSource.Place(locals + store.slot()), value);
                }
            }
            case FieldInstruction field -> access(field, type);
            case InvokeInstruction call -> invoke(call);
            case InvokeDynamicInstruction call -> invoke(call, type);
            case NewObjectInstruction _ -> stack.add(NEW);
            case NewReferenceArrayInstruction _ -> replace(1, new NameSource.Varargs(new ArrayList<>()));
            case NewPrimitiveArrayInstruction _ -> replace(1, NEW);
            case ArrayLoadInstruction _ -> stack.add(new NameSource.Member(pop(2).getFirst()));
            case ArrayStoreInstruction store -> {
                List<NameSource> operands = pop(3);
                if (operands.getFirst() instanceof NameSource.Varargs array) {
                    array.members().add(operands.getLast());
                } else if (store.typeKind() == TypeKind.REFERENCE) {
                    names.changed(operands.getFirst());
                }
            }
            case ConvertInstruction _ -> replace(1, COMPUTED);
            case OperatorInstruction operator ->
                replace(operator.opcode().name().matches(".NEG|ARRAYLENGTH") ? 1 : 2, COMPUTED);
            case Instruction other when other.opcode() == Opcode.CHECKCAST -> {}
            case Instruction other when other.opcode() == Opcode.DUP -> stack.addAll(Collections.nCopies(2, pop()));
            case Instruction other
            when other.opcode() == Opcode.ARETURN -> names.flow(placeOf(type.name, signature, ""), pop());
            default -> stack.clear();
        }
    }

    private NameSource pop() {
        return stack.isEmpty() ? COMPUTED : stack.removeLast();
    }

    private List<NameSource> pop(int count) {
        return new ArrayList<>(Stream.generate(this::pop).limit(count).toList().reversed());
    }

    private void replace(int count, NameSource result) {
        var _ = pop(count);
        stack.add(result);
    }

    private void access(FieldInstruction field, ClassCode from) {
        String owner = field.owner().asInternalName();
        String name = field.name().stringValue();
        NameSource.Place place = new NameSource.Place(name + ":" + field.type().stringValue());
        switch (field.opcode()) {
            case PUTFIELD -> names.flow(place, pop(2).getLast());
            case PUTSTATIC -> {
                names.flow(place, pop());
                boolean enumConstant = from.parents.contains("java/lang/Enum")
                        && field.type().equalsString("L" + from.name + ";")
                        && from.layout().endsWith("[]");
                if (!name.startsWith("$")
                        && !enumConstant
                        && !HOLDS_NO_DATA.matcher(field.type()).matches()) {
                    names.remembered(place);
                }
            }
            default -> {
                boolean ofInstance = field.opcode() == Opcode.GETFIELD;
                if (ofInstance) {
                    names.flow(place, GIVEN);
                }
                boolean known = code.ancestryOf(owner).classes().stream()
                        .anyMatch(level -> level.fieldsNamed(name).findAny().isPresent());
                replace(ofInstance ? 1 : 0, known && !(ofInstance && isOpen.test(owner)) ? place : COMPUTED);
            }
        }
    }

    private void invoke(InvokeInstruction instruction) {
        boolean hasReceiver = instruction.opcode() != Opcode.INVOKESTATIC;
        List<NameSource> operands = pop(instruction.typeSymbol().parameterCount() + (hasReceiver ? 1 : 0));
        Call call = new Call(
                instruction.owner().asInternalName(),
                instruction.name().stringValue(),
                instruction.type().stringValue(),
                hasReceiver,
                null);
        NameSource result = call(call, hasReceiver, operands);
        if (!instruction.typeSymbol().returnType().equals(CD_void)) {
            stack.add(result);
        } else if (result instanceof NameSource.Joined && operands.getFirst() == NEW) {
            replace(1, result);
        }
    }

    private void invoke(InvokeDynamicInstruction site, ClassCode from) {
        List<NameSource> captured = pop(site.typeSymbol().parameterCount());
        for (ConstantDesc argument : site.bootstrapArgs()) {
            if (argument instanceof DirectMethodHandleDesc handle
                    && handle.lookupDescriptor().startsWith("(")) {
                Call call = new Call(
                        MethodCode.nameOf(handle.owner()), handle.methodName(), handle.lookupDescriptor(), false, null);
                List<NameSource> operands = new ArrayList<>(call.name().equals("<init>") ? List.of(NEW) : List.of());
                int count = operands.size() + handle.invocationType().parameterCount();
                operands.addAll(captured);
                operands.addAll(Collections.nCopies(count, COMPUTED));
                var _ = call(call, !handle.kind().name().endsWith("STATIC"), operands.subList(0, count));
                if (call.owner().equals(from.name) && call.name().startsWith("lambda$")) {
                    lambdas.add(() -> read(from, call.name() + call.descriptor()));
                }
            }
        }
        boolean joinsText = site.name().equalsString("makeConcatWithConstants")
                && site.bootstrapArgs().size() == 1
                && site.typeSymbol().parameterList().stream().allMatch(CD_String::equals);
        if (joinsText && site.bootstrapArgs().getFirst() instanceof String recipe) {
            String format = recipe.replace("%", "%%").replace("\1", "%s");
            stack.add(new NameSource.Joined(captured, texts -> format.formatted(texts.toArray())));
        } else {
            stack.add(COMPUTED);
        }
    }

    /** A log that tasks only add to has no part in their results, and is never as one of them left it. */
    private static boolean appends(Call call, List<NameSource> operands) {
        return FileCalls.onlyWrites(call)
                && (operands.getLast() instanceof NameSource.Varargs options
                        ? options.members().contains(APPEND)
                        : call.owner().startsWith("java/io/File")
                                && operands.getLast().equals(APPEND));
    }

    /** Returns the source of the result. */
    private NameSource call(Call call, boolean hasReceiver, List<NameSource> operands) {
        String signature = call.name() + call.descriptor();
        List<MethodModel> declared = code.declarationsOf(call);
        if (!declared.isEmpty()) {
            int first = operands.size()
                    - MethodTypeDesc.ofDescriptor(call.descriptor()).parameterCount();
            for (int i = first; i < operands.size(); i++) {
                names.flow(placeOf(call.owner(), signature, "#" + (i - first)), operands.get(i));
            }
            // A lambda may stand for an abstract method.
            return declared.getFirst().code().isPresent() ? placeOf(call.owner(), signature, "") : COMPUTED;
        }
        if (!appends(call, operands)) {
            FileCalls.namesIn(call, hasReceiver).forEach(index -> names.opened(operands.get(index), call, user));
        }
        String method = call.owner() + "." + call.name();
        if (CHANGES_MEMBERS.matcher(method).matches() && !operands.isEmpty()) {
            boolean intoFirst = !call.name().matches("arraycopy|toArray");
            operands.stream()
                    .skip(call.name().equals("toArray") ? 1 : 0)
                    .limit(intoFirst ? 1 : 3)
                    .forEach(names::changed);
        }
        if (hasReceiver && TAKES_MEMBER.matcher(method).matches()) {
            return new NameSource.Member(operands.getFirst());
        }
        Function<List<String>, Object> joiner = FileCalls.joinerOf(call);
        boolean restIsKnown = !call.descriptor().contains("[")
                || operands.isEmpty()
                || operands.getLast() instanceof NameSource.Varargs;
        return joiner == null || !restIsKnown
                ? COMPUTED
                : new NameSource.Joined(
                        operands.stream()
                                .skip(call.name().equals("<init>") ? 1 : 0)
                                .flatMap(each -> each instanceof NameSource.Varargs array
                                        ? array.members().stream()
                                        : Stream.of(each))
                                .toList(),
                        joiner);
    }
}
