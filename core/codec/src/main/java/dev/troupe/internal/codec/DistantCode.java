package dev.troupe.internal.codec;

import dev.troupe.internal.code.ClassFiles;
import java.lang.classfile.Attributes;
import java.lang.classfile.ClassFile;
import java.lang.classfile.ClassModel;
import java.lang.classfile.Instruction;
import java.lang.classfile.MethodModel;
import java.lang.classfile.Opcode;
import java.lang.classfile.constantpool.ClassEntry;
import java.lang.classfile.constantpool.MemberRefEntry;
import java.lang.classfile.constantpool.PoolEntry;
import java.nio.file.Files;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * Finds the methods that compare by identity in all that a library's class leads to. That may be thousands of classes, so it
 * loads none, goes by their constant pools, and decodes few methods. One thread at a time may use it.
 */
final class DistantCode {
    private static final Set<String> JDK_PACKAGES = ModuleLayer.boot().modules().stream()
            .filter(module ->
                    module.getName().startsWith("java.") || module.getName().startsWith("jdk."))
            .flatMap(module -> module.getPackages().stream())
            .collect(Collectors.toSet());

    /** A larger one is likely to have libraries in it too. */
    private static final long SMALL_JAR_BYTES = 1 << 20;

    private final Set<String> seen = new HashSet<>();

    /** Passes on the code of the methods that earlier calls have not. */
    void visit(Class<?> start, Consumer<List<Instruction>> visitor) {
        Deque<String> left = new ArrayDeque<>();
        reach(start.getName().replace('.', '/'), left);
        while (!left.isEmpty()) {
            try {
                FieldUse.classFileOf(start, left.remove()).ifPresent(file -> read(file, visitor, left));
            } catch (IllegalArgumentException _) {
                // Nor could the JVM load it.
            }
        }
    }

    /** Passes on the code in the folder or the small jar of a class. In a large jar, that is the code of its own packages. */
    static void visitBeside(Class<?> type, Consumer<List<Instruction>> visitor) {
        boolean isSmall = ClassFiles.homeOf(type)
                .filter(home -> Files.isDirectory(home) || home.toFile().length() <= SMALL_JAR_BYTES)
                .isPresent();
        String root = Stream.of(type.getPackageName().split("\\.", -1)).limit(2).collect(Collectors.joining("/"));
        ClassFiles.forEachBeside(
                type,
                name -> isSmall || (root.isEmpty() ? !name.contains("/") : name.startsWith(root + "/")),
                (_, bytes) -> {
                    try {
                        ClassFile.of().parse(bytes).methods().stream()
                                .filter(DistantCode::mayCompare)
                                .forEach(method -> visitor.accept(FieldUse.codeOf(method)));
                    } catch (IllegalArgumentException _) {
                        // Nor could the JVM load it.
                    }
                });
    }

    private void read(ClassModel file, Consumer<List<Instruction>> visitor, Deque<String> left) {
        file.superclass().map(ClassEntry::asInternalName).ifPresent(parent -> reach(parent, left));
        file.interfaces().forEach(parent -> reach(parent.asInternalName(), left));
        for (PoolEntry entry : file.constantPool()) {
            if (entry instanceof MemberRefEntry used) {
                reach(used.owner().asInternalName(), left);
            }
        }
        for (MethodModel method : file.methods()) {
            if (mayCompare(method)) {
                visitor.accept(FieldUse.codeOf(method));
            }
        }
    }

    private static boolean mayCompare(MethodModel method) {
        for (byte each : method.findAttribute(Attributes.code())
                .map(code -> code.codeArray())
                .orElse(new byte[0])) {
            if (each == (byte) Opcode.IF_ACMPEQ.bytecode() || each == (byte) Opcode.IF_ACMPNE.bytecode()) {
                return true;
            }
        }
        return false;
    }

    private void reach(String name, Deque<String> left) {
        if (seen.add(name) && !name.startsWith("[") && !isPlatform(name)) {
            left.add(name);
        }
    }

    private static boolean isPlatform(String name) {
        return name.startsWith("dev/troupe/")
                || JDK_PACKAGES.contains(
                        name.substring(0, Math.max(0, name.lastIndexOf('/'))).replace('/', '.'));
    }
}
