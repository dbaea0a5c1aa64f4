package dev.troupe.internal.codec;

import java.io.IOException;
import java.io.InputStream;
import java.lang.classfile.ClassFile;
import java.lang.classfile.ClassModel;
import java.lang.classfile.Instruction;
import java.lang.classfile.MethodModel;
import java.lang.classfile.Opcode;
import java.lang.classfile.instruction.FieldInstruction;
import java.lang.classfile.instruction.InvokeInstruction;
import java.lang.reflect.Field;
import java.lang.reflect.Modifier;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** What the methods of a class and of its superclasses do with its fields. It tells a cache from data. */
final class FieldUse {
    private static final String HASH_CODE = "hashCode()I";
    private static final String READ_OBJECT = "readObject(Ljava/io/ObjectInputStream;)V";
    private static final Set<Opcode> TESTS = Set.of(Opcode.IFNULL, Opcode.IFNONNULL, Opcode.IFEQ, Opcode.IFNE);

    private static final ClassValue<FieldUse> OF = new ClassValue<>() {
        @Override
        protected FieldUse computeValue(Class<?> type) {
            return new FieldUse(type);
        }
    };

    /** By name and descriptor. A method is taken together with those that it overrides. */
    private final Map<String, Uses> methods = new HashMap<>();

    /** The fields that a method tests for null, zero or false, those that it sets, and the methods that it calls. */
    private record Uses(Set<String> tests, Set<String> sets, Set<String> calls) {}

    private FieldUse(Class<?> type) {
        List<ClassModel> levels = ClassLayout.hierarchy(type)
                .filter(ClassLayout::isOpen)
                .flatMap(level -> classFileOf(level).stream())
                .toList();
        Set<String> own =
                levels.stream().map(level -> level.thisClass().asInternalName()).collect(Collectors.toSet());
        levels.stream()
                .flatMap(level -> level.methods().stream())
                .filter(method -> !method.methodName().stringValue().startsWith("<"))
                .forEach(method -> note(method, own));
    }

    static FieldUse of(Class<?> type) {
        return OF.get(type);
    }

    static Optional<ClassModel> classFileOf(Class<?> type) {
        return classFileOf(type, type.getName().replace('.', '/'));
    }

    static Optional<ClassModel> classFileOf(Class<?> neighbour, String internalName) {
        try (InputStream file = neighbour.getResourceAsStream("/" + internalName + ".class")) {
            return file == null ? Optional.empty() : Optional.of(ClassFile.of().parse(file.readAllBytes()));
        } catch (IOException | IllegalArgumentException e) {
            return Optional.empty();
        }
    }

    static List<Instruction> codeOf(MethodModel method) {
        return method.code().stream()
                .flatMap(body -> body.elementStream())
                .filter(Instruction.class::isInstance)
                .map(Instruction.class::cast)
                .toList();
    }

    private void note(MethodModel method, Set<String> own) {
        Uses uses = methods.computeIfAbsent(
                method.methodName().stringValue() + method.methodType().stringValue(),
                _ -> new Uses(new HashSet<>(), new HashSet<>(), new HashSet<>()));
        List<Instruction> code = codeOf(method);
        for (int i = 0; i < code.size(); i++) {
            if (code.get(i) instanceof InvokeInstruction call
                    && own.contains(call.owner().asInternalName())) {
                uses.calls.add(call.name().stringValue() + call.type().stringValue());
            } else if (code.get(i) instanceof FieldInstruction access
                    && own.contains(access.owner().asInternalName())) {
                if (access.opcode() == Opcode.PUTFIELD) {
                    uses.sets.add(access.name().stringValue());
                } else if (access.opcode() == Opcode.GETFIELD && isTest(code, i + 1)) {
                    uses.tests.add(access.name().stringValue());
                }
            }
        }
    }

    /** The value may pass through a local variable first. */
    private static boolean isTest(List<Instruction> code, int start) {
        int i = code.get(start).opcode() == Opcode.DUP ? start + 1 : start;
        if (code.get(i).opcode().kind() == Opcode.Kind.STORE) {
            i += i == start && code.get(i + 1).opcode().kind() == Opcode.Kind.LOAD ? 2 : 1;
        }
        return TESTS.contains(code.get(i).opcode());
    }

    /** Returns the fields that a method sets, itself or through others. */
    private Set<String> setBy(String method) {
        Set<String> fields = new HashSet<>();
        Set<String> seen = new HashSet<>();
        List<String> left = new ArrayList<>(List.of(method));
        while (!left.isEmpty()) {
            String next = left.removeLast();
            Uses uses = methods.get(next);
            if (uses != null && seen.add(next)) {
                fields.addAll(uses.sets);
                left.addAll(uses.calls);
            }
        }
        return fields;
    }

    /** Returns whether {@code hashCode} keeps its result in a field. That may be wrong in another process. */
    static boolean remembersHash(Class<?> type, Field field) {
        if (Modifier.isFinal(field.getModifiers()) || !isSmall(field) || ContainerMembers.isHashedByIdentity(type)) {
            return false;
        }
        FieldUse use = of(type);
        Uses direct = use.methods.get(HASH_CODE);
        Set<String> all = use.setBy(HASH_CODE);
        if (direct == null || !all.contains(field.getName())) {
            return false;
        }
        // Where hashCode sets more than a number and a flag of its own, it may be loading data.
        return Modifier.isTransient(field.getModifiers())
                || (all.equals(direct.sets)
                        && ClassLayout.hierarchy(type)
                                .flatMap(level -> Stream.of(level.getDeclaredFields()))
                                .filter(each -> all.contains(each.getName()))
                                .allMatch(FieldUse::isSmall));
    }

    private static boolean isSmall(Field field) {
        return field.getType().isPrimitive() || field.getType() == Integer.class;
    }

    /** Returns whether a class's {@code readObject} may see to its transient fields: it sets one, or may by reflection. */
    static boolean restoresTransients(Class<?> type) {
        return ClassLayout.transientFields(type)
                .anyMatch(field -> Modifier.isFinal(field.getModifiers())
                        || of(type).setBy(READ_OBJECT).contains(field.getName()));
    }

    /** Returns whether a constructor works out the hash code from an enum's, which differs in another process. */
    static boolean fixesHashOfEnum(Class<?> type) {
        if (ContainerMembers.isHashedByIdentity(type)
                || type.isRecord()
                || GraphWalker.fieldsOf(type).stream()
                        .noneMatch(field -> field.getType().isEnum())) {
            return false;
        }
        boolean stored = false;
        Set<String> calls = new HashSet<>();
        for (MethodModel method : classFileOf(type).map(ClassModel::methods).orElse(List.of())) {
            List<Instruction> code = codeOf(method);
            if (method.methodName().equalsString("hashCode")) {
                stored |= code.size() == 3 && code.get(1).opcode() == Opcode.GETFIELD;
            } else if (method.methodName().stringValue().matches("(?i)<init>|.*hash.*")) {
                code.forEach(each -> calls.add(
                        each instanceof InvokeInstruction call ? call.name().stringValue() : ""));
            }
        }
        return stored
                && (calls.contains("hash") || calls.contains("hashCode"))
                && !(calls.contains("name") || calls.contains("ordinal"));
    }

    boolean isTested(Field field) {
        return testers(field).findAny().isPresent();
    }

    /** Returns whether a method looks at the guard to see if it must make a field, which may be the guard itself. */
    boolean guards(Field guard, Field field) {
        return testers(guard).anyMatch(method -> sets(method, guard, field));
    }

    /** Returns whether a field is made on first use by a method without parameters, and so from other state. */
    boolean isDerived(Field field) {
        return testers(field).anyMatch(method -> method.contains("()") && sets(method, field, field));
    }

    private boolean sets(String method, Field one, Field other) {
        return setBy(method).containsAll(List.of(one.getName(), other.getName()));
    }

    private Stream<String> testers(Field field) {
        return methods.entrySet().stream()
                .filter(method -> method.getValue().tests.contains(field.getName()))
                .map(Map.Entry::getKey);
    }
}
