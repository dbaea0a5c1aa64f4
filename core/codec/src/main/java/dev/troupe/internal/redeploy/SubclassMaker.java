package dev.troupe.internal.redeploy;

import static java.lang.constant.ConstantDescs.CD_MethodHandle;

import dev.troupe.Action;
import dev.troupe.Action1;
import dev.troupe.Action2;
import dev.troupe.Task;
import dev.troupe.Task1;
import dev.troupe.Task2;
import dev.troupe.Task3;
import dev.troupe.internal.codec.CallerVersion;
import dev.troupe.internal.codec.SerialAccess;
import java.lang.classfile.ClassBuilder;
import java.lang.classfile.ClassFile;
import java.lang.classfile.TypeKind;
import java.lang.constant.ClassDesc;
import java.lang.constant.MethodTypeDesc;
import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodType;
import java.lang.reflect.AccessFlag;
import java.lang.reflect.Constructor;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Modifier;
import java.util.List;
import java.util.Set;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.Stream;

/** Makes a subclass whose methods call given handles. It is not hidden, as the codec takes a hidden class for a lambda. */
final class SubclassMaker {
    private static final AtomicLong MADE = new AtomicLong();
    private static final Set<String> OF_A_VALUE = Set.of("equals", "writeReplace", "readResolve");
    private static final List<Class<?>> FUNCTIONS =
            List.of(Task.class, Task1.class, Task2.class, Task3.class, Action.class, Action1.class, Action2.class);

    private SubclassMaker() {}

    /** A subclass passes only for a class that is nothing but a function, as code may compare or look up the class of any other object. */
    static boolean canStandInFor(Class<?> type) {
        return (type.isAnonymousClass() || FUNCTIONS.stream().anyMatch(function -> function.isAssignableFrom(type)))
                && type.getSuperclass() == Object.class
                && !Modifier.isFinal(type.getModifiers())
                && !type.isSealed()
                && Stream.of(type.getDeclaredMethods())
                        .noneMatch(method -> OF_A_VALUE.contains(method.getName())
                                || method.accessFlags().containsAll(Set.of(AccessFlag.PUBLIC, AccessFlag.FINAL)));
    }

    /** Returns a handle that makes an object of a subclass with a constructor of the class above. */
    static MethodHandle factory(Class<?> subclass, MethodType type) throws ReflectiveOperationException {
        Constructor<?> constructor =
                SerialAccess.constructorFor(subclass, type.returnType().getDeclaredConstructor(type.parameterArray()));
        return MethodHandles.lookup()
                .findStatic(
                        SubclassMaker.class,
                        "make",
                        MethodType.methodType(Object.class, Constructor.class, Object[].class))
                .bindTo(constructor)
                .asCollector(Object[].class, type.parameterCount())
                .asType(type);
    }

    @SuppressWarnings("UnusedMethod") // A handle calls it.
    private static Object make(Constructor<?> constructor, Object[] arguments) throws Throwable {
        try {
            return constructor.newInstance(arguments);
        } catch (InvocationTargetException e) {
            throw e.getTargetException();
        }
    }

    static Class<?> define(Class<?> type, List<MemberRef> methods, List<MethodHandle> bodies) {
        ClassDesc above = ClassDesc.of(type.getName());
        ClassDesc name = ClassDesc.of(type.getName() + CallerVersion.COPY + MADE.incrementAndGet());
        byte[] bytes = ClassFile.of().build(name, builder -> {
            builder.withSuperclass(above);
            for (int i = 0; i < methods.size(); i++) {
                addOverride(builder, name, methods.get(i), "body" + i);
            }
        });
        try {
            MethodHandles.Lookup beside = MethodHandles.privateLookupIn(type, MethodHandles.lookup());
            Class<?> subclass = beside.defineClass(bytes);
            for (int i = 0; i < bodies.size(); i++) {
                beside.findStaticVarHandle(subclass, "body" + i, MethodHandle.class)
                        .set(bodies.get(i));
            }
            return subclass;
        } catch (ReflectiveOperationException | LinkageError e) {
            throw LinkCheck.differs(type.getName(), "its methods cannot be replaced: " + e);
        }
    }

    private static void addOverride(ClassBuilder builder, ClassDesc name, MemberRef method, String field) {
        MethodTypeDesc type = MethodTypeDesc.ofDescriptor(method.descriptor());
        builder.withField(field, CD_MethodHandle, ClassFile.ACC_STATIC);
        builder.withMethodBody(method.name(), type, ClassFile.ACC_PUBLIC, code -> {
            code.getstatic(name, field, CD_MethodHandle).aload(0);
            for (int i = 0; i < type.parameterCount(); i++) {
                code.loadLocal(TypeKind.from(type.parameterType(i)), code.parameterSlot(i));
            }
            code.invokevirtual(CD_MethodHandle, "invoke", type.insertParameterTypes(0, name))
                    .return_(TypeKind.from(type.returnType()));
        });
    }
}
