package dev.troupe.internal.codec;

import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandleInfo;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodType;
import java.lang.invoke.SerializedLambda;
import java.lang.reflect.Field;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Describes one of Kotlin's function values as a serializable lambda would describe itself. Kotlin 2 makes them as Java makes a plain
 * lambda, and only the constant pool of their hidden class says which method they call.
 */
final class KotlinLambda implements LambdaClass.Describer {
    private final Class<?> type;
    private final Method functional;
    private final List<Field> captures;
    private final String bodyName;
    private final MethodType bodyType;
    private final String instantiated;

    private KotlinLambda(Class<?> type, Method functional, String bodyName, MethodType bodyType) {
        this.type = type;
        this.functional = functional;
        this.bodyName = bodyName;
        this.bodyType = bodyType;
        captures = Captures.fieldsOf(type);
        MethodType own = bodyType.dropParameterTypes(0, captures.size());
        MethodType boxed = own.wrap();
        for (int i = 0; i < own.parameterCount(); i++) {
            own = functional.getParameterTypes()[i].isPrimitive()
                    ? own
                    : own.changeParameterType(i, boxed.parameterType(i));
        }
        instantiated = own.changeReturnType(
                        functional.getReturnType().isPrimitive() ? functional.getReturnType() : boxed.returnType())
                .toMethodDescriptorString();
    }

    /** Returns whether a method is the body of such a value, for which the compiler has written no way to deserialize it. */
    static boolean isBody(String method) {
        return method.contains("$lambda$") || method.contains("$lambda-");
    }

    /** Returns null if the class is none of Kotlin's lambdas. */
    static @Nullable KotlinLambda of(Class<?> type) {
        Class<?> host = type.getNestHost();
        if (Stream.of(host.getDeclaredAnnotations())
                .noneMatch(mark -> mark.annotationType().getName().equals("kotlin.Metadata"))) {
            return null;
        }
        try {
            MethodHandles.Lookup jdk = SerialAccess.trustedLookup();
            Object pool = jdk.unreflect(Class.class.getDeclaredMethod("getConstantPool"))
                    .invoke(type);
            MethodHandle tagAt = jdk.unreflect(pool.getClass().getMethod("getTagAt", int.class));
            MethodHandle memberAt = jdk.unreflect(pool.getClass().getMethod("getMemberRefInfoAt", int.class));
            int size = (int) jdk.unreflect(pool.getClass().getMethod("getSize")).invoke(pool);
            for (int i = 1; i < size; i++) {
                String[] member = tagAt.invoke(pool, i).toString().endsWith("METHODREF")
                        ? (String[]) memberAt.invoke(pool, i)
                        : null;
                if (member != null && isBody(member[1]) && member[0].equals(internalName(host))) {
                    Method functional = Stream.of(type.getDeclaredMethods())
                            .filter(each -> Modifier.isPublic(each.getModifiers()))
                            .findFirst()
                            .orElseThrow();
                    return new KotlinLambda(
                            type,
                            functional,
                            member[1],
                            MethodType.fromMethodDescriptorString(member[2], type.getClassLoader()));
                }
            }
            return null;
        } catch (Throwable e) {
            throw new NotEncodableException(
                    "a Kotlin lambda from " + host.getName(),
                    "this JDK does not show its body (" + e + "); mark it with @JvmSerializableLambda");
        }
    }

    private static String internalName(Class<?> type) {
        return type.getName().replace('.', '/');
    }

    @Override
    public SerializedLambda formOf(Object lambda) throws IllegalAccessException {
        return new SerializedLambda(
                type.getNestHost(),
                internalName(type.getInterfaces()[0]),
                functional.getName(),
                MethodType.methodType(functional.getReturnType(), functional.getParameterTypes())
                        .toMethodDescriptorString(),
                MethodHandleInfo.REF_invokeStatic,
                internalName(type.getNestHost()),
                bodyName,
                bodyType.toMethodDescriptorString(),
                instantiated,
                Captures.valuesOf(captures, lambda));
    }
}
