package dev.troupe.internal.redeploy;

import static java.lang.constant.ConstantDescs.CD_MethodHandle;

import dev.troupe.internal.codec.CallerVersion;
import java.lang.classfile.ClassBuilder;
import java.lang.classfile.ClassFile;
import java.lang.classfile.TypeKind;
import java.lang.constant.ClassDesc;
import java.lang.constant.MethodTypeDesc;
import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.util.List;
import java.util.concurrent.atomic.AtomicLong;

/** Makes a subclass whose methods call given handles. It is not hidden, as the codec takes a hidden class for a lambda. */
final class SubclassMaker {
    private static final AtomicLong MADE = new AtomicLong();

    private SubclassMaker() {}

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
