package dev.troupe.internal.statics;

import java.lang.classfile.CodeElement;
import java.lang.classfile.Instruction;
import java.lang.classfile.Label;
import java.lang.classfile.Opcode;
import java.lang.classfile.TypeKind;
import java.lang.classfile.constantpool.LoadableConstantEntry;
import java.lang.classfile.constantpool.MethodHandleEntry;
import java.lang.classfile.instruction.ArrayLoadInstruction;
import java.lang.classfile.instruction.ArrayStoreInstruction;
import java.lang.classfile.instruction.BranchInstruction;
import java.lang.classfile.instruction.ConstantInstruction;
import java.lang.classfile.instruction.ConvertInstruction;
import java.lang.classfile.instruction.ExceptionCatch;
import java.lang.classfile.instruction.FieldInstruction;
import java.lang.classfile.instruction.InvokeDynamicInstruction;
import java.lang.classfile.instruction.InvokeInstruction;
import java.lang.classfile.instruction.LabelTarget;
import java.lang.classfile.instruction.LoadInstruction;
import java.lang.classfile.instruction.LookupSwitchInstruction;
import java.lang.classfile.instruction.NewMultiArrayInstruction;
import java.lang.classfile.instruction.NewObjectInstruction;
import java.lang.classfile.instruction.OperatorInstruction;
import java.lang.classfile.instruction.ReturnInstruction;
import java.lang.classfile.instruction.StoreInstruction;
import java.lang.classfile.instruction.SwitchCase;
import java.lang.classfile.instruction.TableSwitchInstruction;
import java.lang.constant.ClassDesc;
import java.lang.constant.ConstantDescs;
import java.lang.constant.MethodTypeDesc;
import java.lang.reflect.AccessFlag;
import java.lang.reflect.Field;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** What each value in one method is made from. A call's result counts as made from all its arguments. */
final class Flow {
    /** Their first argument says where in the receiver they look or write. */
    private static final Pattern KEYED = Pattern.compile("get(OrDefault)?|containsKey|put(IfAbsent)?|compute.*|merge");

    private static final Pattern LOGGING = Pattern.compile(
            "java/lang/IO\\.print.*|(java|org|com/google)/.*(Logger|/Log)\\.(trace|debug|info|warn|warning|error|fatal|severe|fine.*|log)");

    /** They only make a result of their arguments. */
    private static final Pattern PURE = Pattern.compile(
            "java/(lang/(Math|Long|Integer|Double)\\..*|lang/String\\.(format|formatted|valueOf|substring)|time/.*"
                    + "|util/UUID\\..*|util/concurrent/TimeUnit\\.(to.*|convert))");

    private static final Pattern WRITING = Pattern.compile(
            "java/(nio/file/Files\\.(write\\w*|newOutputStream|newBufferedWriter|copy|move)|io/File(OutputStream|Writer)\\.<init>)");

    /** What is put in a field, or in the object that it has. */
    record Store(Field field, Term content) {}

    /** A call of one of the program's methods, or a lambda with its captures. A receiver is the first argument. */
    record Site(Routine callee, List<Term> arguments, Term result) {}

    private record Write(Term target, List<Term> content, boolean isKey) {}

    /** A long or a double takes two places. */
    private record Frame(Map<Integer, Term> locals, List<Term> stack) {}

    final Term result = new Term();
    final List<Term> parameters = new ArrayList<>();
    final List<Store> stores = new ArrayList<>();
    final List<Store> keys = new ArrayList<>();
    final List<Site> sites = new ArrayList<>();

    /** What decides a branch by more than being null, is thrown, or goes to others' code for more than a log line. */
    final List<Term> effects = new ArrayList<>();

    /** The names and the content of the files that it writes. */
    final List<Term> outputs = new ArrayList<>();

    private final Set<Term> consoles = new HashSet<>();
    private final OwnCode code;
    private final Routine routine;
    private final List<Write> writes = new ArrayList<>();
    private final Map<Label, Frame> joins = new HashMap<>();
    private Map<Integer, Term> locals = new HashMap<>();
    private List<Term> stack = new ArrayList<>();
    private Term condition = new Term();
    private boolean goesOn = true;

    Flow(OwnCode code, Routine routine, MethodTypeDesc type, List<CodeElement> elements) {
        this.code = code;
        this.routine = routine;
        int slot = 0;
        for (ClassDesc each : operandsOf(type, !routine.is(AccessFlag.STATIC))) {
            parameters.add(new Term());
            locals.put(slot, parameters.getLast());
            slot += TypeKind.from(each).slotSize();
        }
        Set<Label> targets = new HashSet<>();
        Map<Label, List<Label>> handlers = new HashMap<>();
        for (CodeElement element : elements) {
            targets.addAll(targetsOf(element));
            if (element instanceof ExceptionCatch block) {
                handlers.computeIfAbsent(block.tryStart(), _ -> new ArrayList<>())
                        .add(block.handler());
            }
        }
        for (CodeElement element : elements) {
            if (element instanceof LabelTarget place) {
                if (targets.contains(place.label())) {
                    arriveAt(place.label());
                }
                handlers.getOrDefault(place.label(), List.of()).forEach(each -> jump(each, List.of(new Term())));
            } else if (element instanceof Instruction step) {
                run(step);
                targetsOf(step).forEach(each -> jump(each, stack));
            }
        }
        writes.forEach(this::apply);
    }

    private static List<ClassDesc> operandsOf(MethodTypeDesc type, boolean hasReceiver) {
        return (hasReceiver ? type.insertParameterTypes(0, ConstantDescs.CD_Object) : type).parameterList();
    }

    static List<Label> targetsOf(CodeElement element) {
        return switch (element) {
            case BranchInstruction branch -> List.of(branch.target());
            case TableSwitchInstruction table -> targetsOf(table.defaultTarget(), table.cases());
            case LookupSwitchInstruction lookup -> targetsOf(lookup.defaultTarget(), lookup.cases());
            case ExceptionCatch block -> List.of(block.handler());
            default -> List.of();
        };
    }

    private static List<Label> targetsOf(Label otherwise, List<SwitchCase> cases) {
        return Stream.concat(Stream.of(otherwise), cases.stream().map(SwitchCase::target))
                .toList();
    }

    private void arriveAt(Label label) {
        if (goesOn || !joins.containsKey(label)) {
            jump(label, stack);
        }
        Frame frame = frameAt(label);
        locals = new HashMap<>(frame.locals);
        stack = new ArrayList<>(frame.stack);
        goesOn = true;
    }

    private Frame frameAt(Label label) {
        return joins.computeIfAbsent(label, _ -> new Frame(new HashMap<>(), new ArrayList<>()));
    }

    private void jump(Label label, List<Term> operands) {
        Frame frame = frameAt(label);
        locals.forEach((slot, value) ->
                frame.locals.computeIfAbsent(slot, _ -> new Term()).partOf(value));
        for (int i = 0; i < operands.size(); i++) {
            if (frame.stack.size() == i) {
                frame.stack.add(new Term());
            }
            frame.stack.get(i).partOf(operands.get(i));
        }
        if (!goesOn && !operands.isEmpty()) {
            // An arm of a conditional expression has ended.
            frame.stack.get(operands.size() - 1).sources.add(condition);
        }
    }

    private Term pop(int size) {
        Term top = stack.isEmpty() ? new Term() : stack.getLast();
        stack.subList(Math.max(0, stack.size() - size), stack.size()).clear();
        return top;
    }

    private void push(Term value, int size) {
        for (int i = 0; i < size; i++) {
            stack.add(value);
        }
    }

    private void run(Instruction step) {
        switch (step) {
            case LoadInstruction load ->
                push(
                        locals.computeIfAbsent(load.slot(), _ -> new Term()),
                        load.typeKind().slotSize());
            case StoreInstruction store ->
                locals.put(store.slot(), pop(store.typeKind().slotSize()));
            case ConstantInstruction constant ->
                push(new Term(), constant.typeKind().slotSize());
            case ConvertInstruction convert ->
                push(pop(convert.fromType().slotSize()), convert.toType().slotSize());
            case OperatorInstruction operator -> compute(operator);
            case FieldInstruction access -> access(access);
            case InvokeInstruction call -> call(call);
            case InvokeDynamicInstruction lambda -> capture(lambda);
            case ArrayLoadInstruction load -> {
                Term index = pop(1);
                Term array = pop(1);
                writes.add(new Write(array, List.of(index), true));
                push(Term.of(List.of(index)).partOf(array), load.typeKind().slotSize());
            }
            case ArrayStoreInstruction store -> {
                Term value = pop(store.typeKind().slotSize());
                Term index = pop(1);
                Term array = pop(1);
                writes.add(new Write(array, List.of(index), true));
                writes.add(new Write(array, List.of(value), false));
            }
            case NewObjectInstruction object -> {
                Term made = new Term();
                made.type = object.className().asInternalName();
                push(made, 1);
            }
            case NewMultiArrayInstruction array -> push(Term.of(List.of(pop(array.dimensions()))), 1);
            case ReturnInstruction exit -> {
                if (exit.typeKind() != TypeKind.VOID) {
                    result.sources.add(pop(exit.typeKind().slotSize()));
                }
                goesOn = false;
            }
            default -> runOther(step.opcode());
        }
    }

    private void runOther(Opcode opcode) {
        String name = opcode.name();
        switch (opcode.kind()) {
            case NEW_PRIMITIVE_ARRAY, NEW_REF_ARRAY -> push(Term.of(List.of(pop(1))), 1);
            case MONITOR -> pop(1);
            case BRANCH -> {
                goesOn = !name.startsWith("GOTO");
                if (goesOn) {
                    condition = name.startsWith("IF_") ? Term.of(List.of(pop(1), pop(1))) : pop(1);
                    if (!name.endsWith("NULL")) {
                        effects.add(condition);
                    }
                }
            }
            case TABLE_SWITCH, LOOKUP_SWITCH, THROW_EXCEPTION -> {
                condition = pop(1);
                effects.add(condition);
                goesOn = false;
            }
            case STACK -> {
                int size = name.startsWith("DUP2") || name.equals("POP2") ? 2 : 1;
                int below = name.endsWith("X2") ? 2 : (name.endsWith("X1") || name.equals("SWAP")) ? 1 : 0;
                if (!name.startsWith("POP") && stack.size() >= size + below) {
                    stack.addAll(
                            stack.size() - size - below, List.copyOf(stack.subList(stack.size() - size, stack.size())));
                }
                if (!name.startsWith("DUP")) {
                    pop(size);
                }
            }
            default -> {}
        }
    }

    private void compute(OperatorInstruction operator) {
        String name = operator.opcode().name();
        int size = name.startsWith("L") || name.startsWith("D") ? 2 : 1;
        boolean unary = name.endsWith("NEG") || name.equals("ARRAYLENGTH");
        Term right = pop(name.contains("SH") ? 1 : size);
        Term made = Term.of(unary ? List.of(right) : List.of(right, pop(size)));
        made.isDifference = name.equals("LSUB") || name.equals("LCMP");
        push(made, name.contains("CMP") ? 1 : size);
    }

    private void access(FieldInstruction access) {
        Field field = code.field(
                routine.owner, access.owner().asInternalName(), access.name().stringValue());
        int size = TypeKind.from(access.typeSymbol()).slotSize();
        if (access.opcode() == Opcode.GETSTATIC || access.opcode() == Opcode.GETFIELD) {
            Term read = access.opcode() == Opcode.GETFIELD ? new Term().partOf(pop(1)) : new Term();
            read.field = field;
            if (access.owner().name().equalsString("java/lang/System")) {
                consoles.add(read);
            }
            push(read, size);
            return;
        }
        Term value = pop(size);
        if (field != null) {
            stores.add(new Store(field, value));
        } else {
            effects.add(value);
        }
        if (access.opcode() == Opcode.PUTFIELD) {
            writes.add(new Write(pop(1), List.of(value), false));
        }
    }

    private List<Term> popAll(List<ClassDesc> types) {
        List<Term> arguments = new ArrayList<>();
        for (ClassDesc type : types.reversed()) {
            arguments.addFirst(pop(TypeKind.from(type).slotSize()));
        }
        return arguments;
    }

    private void call(InvokeInstruction call) {
        boolean hasReceiver = call.opcode() != Opcode.INVOKESTATIC;
        List<ClassDesc> types = operandsOf(call.typeSymbol(), hasReceiver);
        List<Term> arguments = popAll(types);
        String name = call.name().stringValue();
        String method = call.owner().asInternalName() + "." + name;
        Term returned = Term.of(arguments);
        Routine callee = code.routine(routine.owner, call.owner().asInternalName(), name + call.type());
        if (callee != null) {
            enter(callee, types, arguments, returned);
        } else if (name.equals("valueOf")
                && method.startsWith("java/lang/")
                && types.getFirst().isPrimitive()) {
            returned = arguments.getFirst();
        } else {
            returned.call = method + call.type();
            if ((hasReceiver && consoles.contains(arguments.getFirst()))
                    || LOGGING.matcher(method).matches()) {
                push(returned, TypeKind.from(call.typeSymbol().returnType()).slotSize());
                return;
            } else if (!PURE.matcher(method).matches()) {
                effects.addAll(arguments);
                if (WRITING.matcher(method).matches()) {
                    outputs.addAll(arguments);
                }
            }
            if (hasReceiver && arguments.size() > 1 && KEYED.matcher(name).matches()) {
                writes.add(new Write(arguments.getFirst(), List.of(arguments.get(1)), true));
            }
            if (hasReceiver && (name.startsWith("compute") || name.equals("append") || Operands.leadsIn(name))) {
                returned.partOf(arguments.getFirst());
            }
            int changed = name.equals("<init>") ? 0 : Operands.changedBy(method, name, hasReceiver);
            if (changed >= 0 && changed < arguments.size() && !name.matches("remove.*|clear")) {
                Term content = Term.of(without(arguments, changed));
                content.call = returned.call;
                content.isChange = true;
                writes.add(new Write(arguments.get(changed), List.of(content), false));
            }
        }
        push(returned, TypeKind.from(call.typeSymbol().returnType()).slotSize());
    }

    private void capture(InvokeDynamicInstruction lambda) {
        List<ClassDesc> types = lambda.typeSymbol().parameterList();
        List<Term> captures = popAll(types);
        Term made = Term.of(captures);
        for (LoadableConstantEntry argument : lambda.invokedynamic().bootstrap().arguments()) {
            if (argument instanceof MethodHandleEntry body) {
                String owner = body.reference().owner().asInternalName();
                String signature =
                        body.reference().name().stringValue() + body.reference().type();
                made.body = Routine.Call.of(body.kind(), owner, signature);
                Routine callee = code.routine(routine.owner, owner, signature);
                if (callee == null) {
                    made.call = owner + "." + signature;
                } else {
                    enter(callee, types, captures, made);
                }
            }
        }
        push(made, TypeKind.from(lambda.typeSymbol().returnType()).slotSize());
    }

    /** The callee may put its other arguments, and what it makes, in any that is an object. */
    private void enter(Routine callee, List<ClassDesc> types, List<Term> arguments, Term returned) {
        sites.add(new Site(callee, arguments, returned));
        returned.callee = callee;
        returned.inCallee = () -> callee.name.equals("<init>") ? callee.flow().parameter(0) : callee.flow().result;
        for (int i = 0; i < arguments.size(); i++) {
            if (!types.get(i).isPrimitive() && !types.get(i).equals(ConstantDescs.CD_String)) {
                int index = i;
                Term content = Term.of(without(arguments, i));
                content.inCallee = () -> callee.flow().parameter(index);
                writes.add(new Write(arguments.get(i), List.of(content), false));
            }
        }
    }

    Term parameter(int index) {
        return index < parameters.size() ? parameters.get(index) : new Term();
    }

    private static List<Term> without(List<Term> all, int index) {
        List<Term> others = new ArrayList<>(all);
        others.remove(index);
        return others;
    }

    private void apply(Write write) {
        for (Term whole : write.target.wholes()) {
            Field field = whole.field;
            for (Term content : write.content) {
                if (field != null) {
                    (write.isKey ? keys : stores).add(new Store(field, content));
                }
                if (!write.isKey) {
                    whole.content.add(content);
                }
            }
        }
    }

    /** Returns the numbers of the parameters that go into a value. */
    Set<Integer> parametersIn(Term value) {
        return parametersAmong(value.origins(term -> term.field == null && !parameters.contains(term)));
    }

    Set<Integer> parametersAmong(Set<Term> terms) {
        Set<Integer> found = new HashSet<>();
        for (Term each : terms) {
            if (parameters.contains(each)) {
                found.add(parameters.indexOf(each));
            }
        }
        return found;
    }
}
