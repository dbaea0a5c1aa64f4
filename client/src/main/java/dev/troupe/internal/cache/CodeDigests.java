package dev.troupe.internal.cache;

import dev.troupe.internal.codec.Handle;
import dev.troupe.internal.codec.ValueCodec;
import dev.troupe.internal.spi.Bound;
import java.io.IOException;
import java.io.InputStream;
import java.io.Serializable;
import java.io.UncheckedIOException;
import java.lang.classfile.ClassFile;
import java.lang.classfile.ClassModel;
import java.lang.classfile.CodeElement;
import java.lang.classfile.CodeTransform;
import java.lang.classfile.MethodModel;
import java.lang.classfile.Opcode;
import java.lang.classfile.instruction.FieldInstruction;
import java.lang.classfile.instruction.InvokeDynamicInstruction;
import java.lang.classfile.instruction.InvokeInstruction;
import java.lang.classfile.instruction.NewObjectInstruction;
import java.lang.constant.ClassDesc;
import java.lang.constant.DirectMethodHandleDesc;
import java.lang.foreign.MemorySegment;
import java.lang.invoke.SerializedLambda;
import java.lang.reflect.Field;
import java.lang.reflect.Modifier;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.Collections;
import java.util.Deque;
import java.util.HashMap;
import java.util.HashSet;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.SortedSet;
import java.util.TreeSet;
import java.util.WeakHashMap;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Digests the code in a value. A name says too little: an edit may give it to another lambda, and two programs may both have it. */
final class CodeDigests {
    private static final String EVERY_METHOD = "*";

    private static final ClassFile WITHOUT_POSITIONS = ClassFile.of(
            ClassFile.DebugElementsOption.DROP_DEBUG,
            ClassFile.LineNumbersOption.DROP_LINE_NUMBERS,
            ClassFile.StackMapsOption.DROP_STACK_MAPS,
            ClassFile.DeadCodeOption.KEEP_DEAD_CODE,
            ClassFile.ConstantPoolSharingOption.NEW_POOL);

    /** By class, which for a lambda stands for that one expression. */
    private static final Map<Class<?>, String> KNOWN = Collections.synchronizedMap(new WeakHashMap<>());

    private record Callee(String owner, String name) {}

    private CodeDigests() {}

    /** Returns a digest for each lambda and each of the user's classes in a value that can be encoded. */
    static SortedSet<String> of(Object value) {
        SortedSet<String> digests = new TreeSet<>();
        Set<Object> seen = Collections.newSetFromMap(new IdentityHashMap<>());
        for (Deque<Object> todo = new ArrayDeque<>(List.of(value)); !todo.isEmpty(); ) {
            Object next = todo.remove();
            if (!(next instanceof String || next instanceof Number || next instanceof Handle) && seen.add(next)) {
                visit(next, digests).filter(Objects::nonNull).forEach(todo::add);
            }
        }
        return digests;
    }

    /** Adds an object's own code, and returns its parts. */
    private static Stream<?> visit(Object value, Set<String> digests) {
        Class<?> type = value.getClass();
        SerializedLambda lambda =
                value instanceof Serializable ? ValueCodec.formOf(value).orElse(null) : null;
        if (lambda != null) {
            if (isUsers(type)) {
                digests.add(digestOf(type, new Callee(lambda.getImplClass(), lambda.getImplMethodName())));
            }
            return IntStream.range(0, lambda.getCapturedArgCount()).mapToObj(lambda::getCapturedArg);
        }
        List<@Nullable Object> fields = new ArrayList<>();
        for (Class<?> level = type;
                level != null && isUsers(level) && !level.isArray();
                level = level.getSuperclass()) {
            digests.add(digestOf(level, new Callee(level.getName().replace('.', '/'), EVERY_METHOD)));
            Stream.of(level.getDeclaredFields()).forEach(field -> fields.add(valueOf(field, value)));
        }
        return Stream.concat(
                fields.stream(),
                switch (value) {
                    case Object[] array -> Arrays.stream(array);
                    case Collection<?> collection -> collection.stream();
                    case Map<?, ?> map -> Stream.concat(map.keySet().stream(), map.values().stream());
                    case Optional<?> optional -> optional.stream();
                    case Bound bound -> Stream.of(bound.function(), bound.last());
                    default -> Stream.empty();
                });
    }

    /** The JDK's classes and Troupe's are left out, or a new release of either would empty the cache. */
    private static boolean isUsers(Class<?> type) {
        return !type.getModule().isNamed() && !type.getPackageName().matches("dev\\.troupe(\\.internal\\..*)?");
    }

    private static @Nullable Object valueOf(Field field, Object owner) {
        boolean travels = !Modifier.isStatic(field.getModifiers()) && !Modifier.isTransient(field.getModifiers());
        try {
            return travels && !field.getType().isPrimitive() && field.trySetAccessible() ? field.get(owner) : null;
        } catch (IllegalAccessException e) {
            throw new AssertionError("it was made accessible", e);
        }
    }

    private static String digestOf(Class<?> type, Callee root) {
        return KNOWN.computeIfAbsent(type, _ -> digestFrom(root, type.getClassLoader()));
    }

    /** Digests a method, and those of the same top-level class that it names, at any depth. */
    private static String digestFrom(Callee root, ClassLoader loader) {
        CacheKeys code = new CacheKeys();
        Set<Callee> seen = new HashSet<>(List.of(root));
        Map<String, Optional<ClassModel>> classes = new HashMap<>();
        for (Deque<Callee> todo = new ArrayDeque<>(List.of(root)); !todo.isEmpty(); ) {
            Callee callee = todo.remove();
            classes.computeIfAbsent(callee.owner(), owner -> read(loader, owner)).stream()
                    .flatMap(model -> {
                        List<MethodModel> methods = model.methods().stream()
                                .filter(method -> method.code().isPresent()
                                        && (callee.name().equals(EVERY_METHOD)
                                                || method.methodName().equalsString(callee.name())))
                                .toList();
                        methods.forEach(method -> code.add(List.of(MemorySegment.ofArray(alone(method)))));
                        return Stream.concat(
                                Stream.concat(model.superclass().stream(), model.interfaces().stream())
                                        .map(parent -> new Callee(parent.asInternalName(), callee.name())),
                                methods.stream()
                                        .flatMap(method ->
                                                method.code().orElseThrow().elementStream())
                                        .flatMap(CodeDigests::calleesOf));
                    })
                    .filter(next -> topOf(next.owner()).equals(topOf(root.owner())) && seen.add(next))
                    .forEach(todo::add);
        }
        return code.finish();
    }

    private static String topOf(String owner) {
        return owner.replaceFirst("\\$[^/]*$", "");
    }

    private static Optional<ClassModel> read(ClassLoader loader, String owner) {
        try (InputStream bytes = owner.startsWith("java/") ? null : loader.getResourceAsStream(owner + ".class")) {
            return bytes == null ? Optional.empty() : Optional.of(WITHOUT_POSITIONS.parse(bytes.readAllBytes()));
        } catch (IOException e) {
            throw new UncheckedIOException("cannot read the class " + owner, e);
        }
    }

    /** Returns a class that has only this method, and so stays the same when the rest of its file is edited. */
    private static byte[] alone(MethodModel method) {
        return WITHOUT_POSITIONS.build(
                ClassDesc.of("Alone"),
                type -> type.withVersion(ClassFile.JAVA_25_VERSION, 0)
                        .withMethod(
                                method.methodName().stringValue(),
                                method.methodTypeSymbol(),
                                method.flags().flagsMask(),
                                copy -> copy.transformCode(method.code().orElseThrow(), CodeTransform.ACCEPT_ALL)));
    }

    private static Stream<Callee> calleesOf(CodeElement element) {
        return switch (element) {
            case InvokeInstruction call ->
                Stream.of(new Callee(call.owner().asInternalName(), call.name().stringValue()));
            case NewObjectInstruction made ->
                Stream.of(new Callee(made.className().asInternalName(), EVERY_METHOD));
            case FieldInstruction field
            when field.opcode() == Opcode.GETSTATIC ->
                Stream.of(new Callee(field.owner().asInternalName(), "<clinit>"));
            case InvokeDynamicInstruction call ->
                call.bootstrapArgs().stream()
                        .filter(DirectMethodHandleDesc.class::isInstance)
                        .map(DirectMethodHandleDesc.class::cast)
                        .map(handle -> new Callee(
                                handle.owner().descriptorString().replaceAll("^L|;$", ""), handle.methodName()));
            default -> Stream.empty();
        };
    }
}
