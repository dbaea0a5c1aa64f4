package dev.troupe.internal.worker;

import java.lang.classfile.ClassFile;
import java.lang.classfile.ClassModel;
import java.lang.classfile.CodeElement;
import java.lang.classfile.constantpool.MethodHandleEntry;
import java.lang.classfile.instruction.InvokeDynamicInstruction;
import java.lang.classfile.instruction.InvokeInstruction;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.Semaphore;
import java.util.concurrent.locks.Lock;
import java.util.concurrent.locks.ReentrantReadWriteLock;
import java.util.concurrent.locks.StampedLock;
import java.util.function.Function;
import java.util.stream.Stream;

/** Reads from the user's code whether a thread is on its way to release a permit or a read lock, whose holders the JVM does not know. */
final class ReleasingCode {
    /** Deep enough for a class that wraps the lock. */
    private static final int DEPTH = 3;

    private record Method(String owner, String name) {}

    private final Function<String, Optional<byte[]>> usersClasses;
    private final Map<String, Optional<ClassModel>> classes = new HashMap<>();
    private final Map<Method, Set<Class<?>>> released = new HashMap<>();

    ReleasingCode(Function<String, Optional<byte[]>> usersClasses) {
        this.usersClasses = usersClasses;
    }

    /** Returns whether the JDK's code at the top of a stack was called by the user's, and not by Troupe's. */
    boolean isCalledByUser(StackTraceElement[] stack) {
        return Stream.of(stack)
                .filter(frame -> frame.getModuleName() == null)
                .findFirst()
                .flatMap(frame -> classOf(frame.getClassName()))
                .isPresent();
    }

    /** Returns whether a method on a stack releases a lock of this class. */
    boolean releases(StackTraceElement[] stack, Class<?> lock) {
        return Stream.of(stack)
                .map(frame -> new Method(frame.getClassName(), frame.getMethodName()))
                .anyMatch(method ->
                        released.computeIfAbsent(method, this::releasedBy).contains(lock));
    }

    private Set<Class<?>> releasedBy(Method start) {
        Set<Method> seen = new HashSet<>();
        List<Method> level = List.of(start);
        for (int depth = 0; depth < DEPTH; depth++) {
            level = level.stream().flatMap(this::callsIn).filter(seen::add).toList();
        }
        Set<Class<?>> locks = new HashSet<>();
        for (Method method : seen) {
            if (method.equals(new Method(Semaphore.class.getName(), "release"))) {
                locks.add(Semaphore.class);
            } else if (method.equals(new Method(Lock.class.getName(), "unlock"))) {
                locks.addAll(List.of(ReentrantReadWriteLock.class, StampedLock.class));
            } else if (method.equals(new Method(ReentrantReadWriteLock.ReadLock.class.getName(), "unlock"))) {
                locks.add(ReentrantReadWriteLock.class);
            } else if (method.owner.equals(StampedLock.class.getName()) && method.name.startsWith("unlock")) {
                locks.add(StampedLock.class);
            }
        }
        return locks;
    }

    private Stream<Method> callsIn(Method method) {
        return classOf(method.owner).stream()
                .flatMap(type -> type.methods().stream())
                .filter(each -> each.methodName().equalsString(method.name))
                .flatMap(each -> each.code().stream())
                .flatMap(code -> code.elementStream())
                .flatMap(ReleasingCode::calledBy);
    }

    /** A lambda or a method reference counts as a call. */
    private static Stream<Method> calledBy(CodeElement element) {
        return switch (element) {
            case InvokeInstruction call ->
                Stream.of(methodOf(call.owner().asInternalName(), call.name().stringValue()));
            case InvokeDynamicInstruction lambda ->
                lambda.invokedynamic().bootstrap().arguments().stream()
                        .flatMap(argument -> argument instanceof MethodHandleEntry handle
                                ? Stream.of(handle.reference())
                                : Stream.empty())
                        .map(target -> methodOf(
                                target.owner().asInternalName(), target.name().stringValue()));
            default -> Stream.empty();
        };
    }

    private static Method methodOf(String owner, String name) {
        return new Method(owner.replace('/', '.'), name);
    }

    private Optional<ClassModel> classOf(String name) {
        return classes.computeIfAbsent(name, _ -> usersClasses.apply(name).map(ClassFile.of()::parse));
    }
}
