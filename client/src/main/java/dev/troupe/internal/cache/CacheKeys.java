package dev.troupe.internal.cache;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.troupe.internal.codec.Encoded;
import dev.troupe.internal.codec.ValueCodec;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.lang.classfile.ClassFile;
import java.lang.classfile.ClassModel;
import java.lang.classfile.CodeElement;
import java.lang.classfile.CodeTransform;
import java.lang.classfile.MethodModel;
import java.lang.classfile.instruction.InvokeDynamicInstruction;
import java.lang.classfile.instruction.InvokeInstruction;
import java.lang.constant.ClassDesc;
import java.lang.constant.DirectMethodHandleDesc;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.lang.invoke.SerializedLambda;
import java.nio.ByteBuffer;
import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import java.util.ArrayDeque;
import java.util.Collections;
import java.util.Deque;
import java.util.HashMap;
import java.util.HashSet;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.WeakHashMap;
import java.util.stream.LongStream;
import java.util.stream.Stream;

/** Digests what a task is. Every part goes in with its length, so that two lists of parts never run together alike. */
public final class CacheKeys {
    private static final int SLICE_BYTES = 1 << 20;
    private static final int DEEPEST_CAPTURE = 8;

    private static final ClassFile WITHOUT_POSITIONS = ClassFile.of(
            ClassFile.DebugElementsOption.DROP_DEBUG,
            ClassFile.LineNumbersOption.DROP_LINE_NUMBERS,
            ClassFile.StackMapsOption.DROP_STACK_MAPS,
            ClassFile.DeadCodeOption.KEEP_DEAD_CODE,
            ClassFile.ConstantPoolSharingOption.NEW_POOL);

    /** The digest of a function's code, by its class, which for a lambda stands for that one expression. */
    private static final Map<Class<?>, byte[]> CODE = Collections.synchronizedMap(new WeakHashMap<>());

    private final MessageDigest digest;

    public CacheKeys() {
        try {
            digest = MessageDigest.getInstance("SHA-256");
        } catch (NoSuchAlgorithmException e) {
            throw new AssertionError("every JDK has it", e);
        }
    }

    /** Returns the key of a function with its captures. */
    public static String of(List<String> settings, Object function, Encoded encoded) {
        CacheKeys key = new CacheKeys().add(Integer.toString(settings.size()));
        settings.forEach(key::add);
        return key.add(encoded.parts()).addCode(function, 0).finish();
    }

    public CacheKeys add(String text) {
        return add(List.of(MemorySegment.ofArray(text.getBytes(UTF_8))));
    }

    public CacheKeys add(List<MemorySegment> parts) {
        long size = parts.stream().mapToLong(MemorySegment::byteSize).sum();
        digest.update(ByteBuffer.allocate(Long.BYTES).putLong(size).flip());
        for (MemorySegment part : parts) {
            slicesOf(part).forEach(digest::update);
        }
        return this;
    }

    /** Copies, as a segment over an array of anything but bytes has no buffer. */
    private static Stream<byte[]> slicesOf(MemorySegment part) {
        return LongStream.iterate(0, offset -> offset < part.byteSize(), offset -> offset + SLICE_BYTES)
                .mapToObj(offset -> part.asSlice(offset, Math.min(SLICE_BYTES, part.byteSize() - offset))
                        .toArray(ValueLayout.JAVA_BYTE));
    }

    public String finish() {
        return HexFormat.of().formatHex(digest.digest());
    }

    /** A lambda's name says little: an edit may give it to another, and two programs may both have it. */
    private CacheKeys addCode(Object function, int depth) {
        Optional<SerializedLambda> lambda = ValueCodec.formOf(function);
        Class<?> type = function.getClass();
        if (type.getClassLoader() != null && (depth == 0 || lambda.isPresent())) {
            add(List.of(MemorySegment.ofArray(CODE.computeIfAbsent(type, _ -> codeOf(type, lambda)))));
        }
        for (int i = 0; lambda.isPresent() && i < lambda.get().getCapturedArgCount() && depth < DEEPEST_CAPTURE; i++) {
            Object capture = lambda.get().getCapturedArg(i);
            if (capture != null) {
                addCode(capture, depth + 1);
            }
        }
        return this;
    }

    private record Callee(String owner, String name) {}

    /** Digests a function's method, and the methods of the same top-level class that it names, at any depth. */
    private static byte[] codeOf(Class<?> type, Optional<SerializedLambda> lambda) {
        String own = type.getName().replace('.', '/');
        List<Callee> roots = lambda.map(form -> List.of(new Callee(form.getImplClass(), form.getImplMethodName())))
                .orElse(List.of(new Callee(own, "call"), new Callee(own, "run")));
        String top = topOf(roots.getFirst().owner());
        CacheKeys code = new CacheKeys();
        Set<Callee> seen = new HashSet<>(roots);
        Map<String, Optional<ClassModel>> classes = new HashMap<>();
        for (Deque<Callee> todo = new ArrayDeque<>(roots); !todo.isEmpty(); ) {
            Callee callee = todo.remove();
            classes.computeIfAbsent(callee.owner(), owner -> read(type.getClassLoader(), owner)).stream()
                    .flatMap(model -> model.methods().stream())
                    .filter(method -> method.methodName().equalsString(callee.name())
                            && method.code().isPresent())
                    .forEach(method -> {
                        code.digest.update(alone(method));
                        method.code()
                                .orElseThrow()
                                .elementStream()
                                .flatMap(CacheKeys::calleesOf)
                                .filter(next -> topOf(next.owner()).equals(top) && seen.add(next))
                                .forEach(todo::add);
                    });
        }
        return code.digest.digest();
    }

    private static String topOf(String owner) {
        return owner.replaceFirst("\\$[^/]*$", "");
    }

    /** The JDK's own methods are left out, or a new JDK would empty the cache. */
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
