package dev.troupe.internal.codec;

import java.lang.classfile.ClassFile;
import java.lang.constant.ClassDesc;
import java.lang.constant.ConstantDescs;
import java.lang.constant.MethodTypeDesc;
import java.lang.invoke.LambdaMetafactory;
import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandleInfo;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodType;
import java.lang.invoke.SerializedLambda;
import java.lang.reflect.Method;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.atomic.AtomicLong;

/**
 * Links a method reference anew, where javac's own way of deserializing it is wrong. When a class refers to one method
 * at two types, such as an inherited method through two subclasses, javac gives both the casts of the first.
 */
public final class Relinker {
    private static final AtomicLong HELPERS = new AtomicLong();

    private Relinker() {}

    /** Returns a handle that makes the lambda from an array of its captures. */
    static MethodHandle link(Class<?> owner, SerializedLambda form, int captureCount, List<Class<?>> interfaces)
            throws Throwable {
        MethodHandles.Lookup lookup = lookupOf(owner);
        return link(lookup, target(lookup, form), form, captureCount, interfaces);
    }

    /** Likewise for a lambda that is to have the given body, and to be made in the lookup's class. */
    static MethodHandle link(
            MethodHandles.Lookup lookup,
            MethodHandle target,
            SerializedLambda form,
            int captureCount,
            List<Class<?>> interfaces)
            throws Throwable {
        ClassLoader loader = lookup.lookupClass().getClassLoader();
        Class<?> functional =
                lookup.findClass(form.getFunctionalInterfaceClass().replace('/', '.'));
        List<Object> arguments = new ArrayList<>(List.of(
                MethodType.fromMethodDescriptorString(form.getFunctionalInterfaceMethodSignature(), loader),
                target,
                MethodType.fromMethodDescriptorString(form.getInstantiatedMethodType(), loader),
                LambdaMetafactory.FLAG_SERIALIZABLE | LambdaMetafactory.FLAG_MARKERS,
                interfaces.size()));
        arguments.addAll(interfaces);
        MethodType factory =
                MethodType.methodType(functional, target.type().parameterList().subList(0, captureCount));
        return LambdaMetafactory.altMetafactory(
                        lookup, form.getFunctionalInterfaceMethodName(), factory, arguments.toArray())
                .getTarget()
                .asSpreader(Object[].class, captureCount)
                .asType(MethodType.methodType(Object.class, Object[].class));
    }

    private static MethodHandle target(MethodHandles.Lookup lookup, SerializedLambda form)
            throws ReflectiveOperationException {
        Class<?> declaring = Class.forName(
                form.getImplClass().replace('/', '.'),
                false,
                lookup.lookupClass().getClassLoader());
        MethodType type = MethodType.fromMethodDescriptorString(
                form.getImplMethodSignature(), lookup.lookupClass().getClassLoader());
        return switch (form.getImplMethodKind()) {
            case MethodHandleInfo.REF_invokeStatic -> lookup.findStatic(declaring, form.getImplMethodName(), type);
            case MethodHandleInfo.REF_newInvokeSpecial -> lookup.findConstructor(declaring, type);
            default -> lookup.findVirtual(declaring, form.getImplMethodName(), type);
        };
    }

    /** Only code of the owner's own module may link its lambdas, so a class of one method is defined there. */
    public static MethodHandles.Lookup lookupOf(Class<?> owner) throws ReflectiveOperationException {
        ClassDesc name = ClassDesc.of(owner.getName() + "$$TroupeLookup" + HELPERS.incrementAndGet());
        MethodTypeDesc givesLookup = MethodTypeDesc.of(ConstantDescs.CD_MethodHandles_Lookup);
        byte[] helper = ClassFile.of()
                .build(
                        name,
                        type -> type.withMethodBody(
                                "lookup",
                                givesLookup,
                                ClassFile.ACC_STATIC,
                                code -> code.invokestatic(ConstantDescs.CD_MethodHandles, "lookup", givesLookup)
                                        .areturn()));
        Method lookup = MethodHandles.privateLookupIn(owner, MethodHandles.lookup())
                .defineClass(helper)
                .getDeclaredMethod("lookup");
        lookup.setAccessible(true);
        return MethodHandles.privateLookupIn(owner, (MethodHandles.Lookup) lookup.invoke(null));
    }
}
