package dev.troupe.internal.codec;

import dev.troupe.internal.code.WorkerJars;
import java.lang.classfile.ClassModel;
import java.lang.classfile.Instruction;
import java.lang.classfile.MethodModel;
import java.lang.classfile.Opcode;
import java.lang.classfile.constantpool.ClassEntry;
import java.lang.classfile.constantpool.MemberRefEntry;
import java.lang.classfile.constantpool.MethodHandleEntry;
import java.lang.classfile.constantpool.StringEntry;
import java.lang.classfile.instruction.ConstantInstruction;
import java.lang.classfile.instruction.FieldInstruction;
import java.lang.classfile.instruction.InvokeDynamicInstruction;
import java.lang.classfile.instruction.InvokeInstruction;
import java.security.ProtectionDomain;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Finds the methods of a value's or a lambda's class, and those that they call. One thread at a time may use it. */
final class CalledCode {
    /** How many classes deep calls are followed into other jars and folders. What lies beyond is {@link DistantCode}. */
    private static final int FOREIGN_DEPTH = 2;

    private static final String ALL = "*";

    private static final Set<String> REFLECTING = Set.of(
            "forName",
            "loadClass",
            "getMethod",
            "getDeclaredMethod",
            "getConstructor",
            "getDeclaredConstructor",
            "findStatic",
            "findVirtual");

    /** The least depth at which each has been read. */
    private final Map<Methods, Integer> depths = new HashMap<>();

    /** The classes at which this visit has stopped. */
    private final Set<Class<?>> beyond = new LinkedHashSet<>();

    /** The jars and folders of which data could name any class. */
    private final Set<ProtectionDomain> searched = new HashSet<>();

    private @Nullable DistantCode distant;

    private record Methods(Class<?> owner, String name) {}

    /** Passes on the code of the methods that earlier calls have not. */
    void visit(Class<?> type, Consumer<List<Instruction>> visitor, Consumer<List<Instruction>> distantVisitor) {
        Deque<Methods> left = new ArrayDeque<>();
        Map<Class<?>, List<MethodModel>> files = new HashMap<>();
        try {
            Class<?> host = type.getNestHost();
            (type.isHidden() ? Stream.of(host.getNestMembers()) : Stream.of(type, host))
                    .forEach(root -> reach(new Methods(root, ALL), 0, left));
        } catch (LinkageError _) {
            // It names a class that is missing here.
        }
        while (!left.isEmpty()) {
            Methods next = left.remove();
            int depth = depths.getOrDefault(next, 0);
            for (MethodModel method : files.computeIfAbsent(
                    next.owner,
                    owner ->
                            FieldUse.classFileOf(owner).map(ClassModel::methods).orElse(List.of()))) {
                if (next.name.equals(ALL) || method.methodName().equalsString(next.name)) {
                    List<Instruction> code = FieldUse.codeOf(method);
                    visitor.accept(code);
                    code.stream().flatMap(CalledCode::usedBy).forEach(used -> follow(used, next.owner, depth, left));
                    followReflection(code, next.owner, depth, left);
                    if (depth == 0 && loadsByData(code) && searched.add(next.owner.getProtectionDomain())) {
                        DistantCode.visitBeside(next.owner, distantVisitor);
                    }
                }
            }
        }
        for (Class<?> start : beyond) {
            distant = distant != null ? distant : new DistantCode();
            distant.visit(start, distantVisitor);
        }
        beyond.clear();
    }

    private static Stream<MemberRefEntry> usedBy(Instruction instruction) {
        return switch (instruction) {
            case InvokeInstruction call -> Stream.of(call.method());
            case FieldInstruction access -> Stream.of(access.field());
            case InvokeDynamicInstruction lambda ->
                lambda.invokedynamic().bootstrap().arguments().stream()
                        .flatMap(each ->
                                each instanceof MethodHandleEntry body ? Stream.of(body.reference()) : Stream.empty());
            default -> Stream.empty();
        };
    }

    /** A method that loads or looks into classes may run any that it names. */
    private void followReflection(List<Instruction> code, Class<?> caller, int depth, Deque<Methods> left) {
        if (code.stream().noneMatch(CalledCode::reflects)) {
            return;
        }
        for (Instruction step : code) {
            if (step instanceof ConstantInstruction.LoadConstantInstruction load) {
                String name = switch (load.constantEntry()) {
                    case ClassEntry type -> type.asInternalName().replace('/', '.');
                    case StringEntry text -> text.stringValue();
                    default -> "";
                };
                try {
                    reach(new Methods(Class.forName(name, false, caller.getClassLoader()), ALL), depth + 1, left);
                } catch (ClassNotFoundException | LinkageError _) {
                    // It is some other text.
                }
            }
        }
    }

    /** Returns whether it makes use of a class whose name is not written at the call. */
    private static boolean loadsByData(List<Instruction> code) {
        for (int i = 1; i + 1 < code.size(); i++) {
            if (code.get(i) instanceof InvokeInstruction call
                    && (call.name().equalsString("forName") || call.name().equalsString("loadClass"))
                    && call.type().stringValue().endsWith(")Ljava/lang/Class;")
                    && !(code.get(i - 1) instanceof ConstantInstruction.LoadConstantInstruction)
                    && code.get(i + 1).opcode() != Opcode.POP) {
                return true;
            }
        }
        return false;
    }

    private static boolean reflects(Instruction step) {
        return step instanceof InvokeInstruction call
                && REFLECTING.contains(call.name().stringValue())
                && call.owner().asInternalName().startsWith("java/lang/");
    }

    private void follow(MemberRefEntry used, Class<?> caller, int depth, Deque<Methods> left) {
        try {
            Class<?> owner =
                    Class.forName(used.owner().asInternalName().replace('/', '.'), false, caller.getClassLoader());
            boolean near = owner == caller
                    || (depth == 0 && owner.getProtectionDomain().equals(caller.getProtectionDomain()));
            // Any method of an object that is made may be called, through a supertype.
            String name = used.name().equalsString("<init>") ? ALL : used.name().stringValue();
            reach(new Methods(owner, name), near ? depth : depth + 1, left);
            reach(new Methods(owner, "<clinit>"), near ? depth : depth + 1, left);
        } catch (ClassNotFoundException | LinkageError _) {
            // Nor could it be called.
        }
    }

    private void reach(Methods methods, int depth, Deque<Methods> left) {
        Class<?> owner = methods.owner;
        if (depth >= depths.getOrDefault(methods, Integer.MAX_VALUE)
                || depth >= depths.getOrDefault(new Methods(owner, ALL), Integer.MAX_VALUE)
                || owner.isArray()
                || !ClassLayout.isOpen(owner)
                || (owner.getName().startsWith("dev.troupe.") && WorkerJars.contain(owner))) {
            return;
        } else if (depth > FOREIGN_DEPTH) {
            beyond.add(owner);
            return;
        }
        depths.put(methods, depth);
        left.add(methods);
        Stream.concat(Stream.ofNullable(owner.getSuperclass()), Stream.of(owner.getInterfaces()))
                .forEach(parent -> reach(new Methods(parent, methods.name), depth, left));
    }
}
