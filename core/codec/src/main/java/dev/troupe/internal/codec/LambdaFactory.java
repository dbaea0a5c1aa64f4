package dev.troupe.internal.codec;

import static java.util.Objects.requireNonNull;

import com.esotericsoftware.kryo.kryo5.io.Input;
import com.esotericsoftware.kryo.kryo5.io.Output;
import dev.troupe.SerializationException;
import dev.troupe.internal.code.UserLoader;
import java.io.InvalidObjectException;
import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodType;
import java.lang.invoke.SerializedLambda;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** Makes the instances of one lambda expression, through the method that the compiler put in its class for that. */
final class LambdaFactory {
    private final byte[] names;
    private final Class<?> owner;
    private final SerializedLambda form;
    private final int captureCount;
    private final MethodHandle deserialize;
    private volatile @Nullable Object constant;
    private volatile boolean checked;
    private volatile @Nullable MethodHandle relinked;

    static byte[] describe(SerializedLambda form) {
        Output output = new Output(256, -1);
        output.writeVarInt(form.getCapturedArgCount(), true);
        output.writeString(form.getCapturingClass());
        output.writeString(form.getFunctionalInterfaceClass());
        output.writeString(form.getFunctionalInterfaceMethodName());
        output.writeString(form.getFunctionalInterfaceMethodSignature());
        output.writeByte(form.getImplMethodKind());
        output.writeString(form.getImplClass().equals(form.getCapturingClass()) ? null : form.getImplClass());
        output.writeString(form.getImplMethodName());
        output.writeString(form.getImplMethodSignature());
        output.writeString(form.getInstantiatedMethodType());
        return output.toBytes();
    }

    LambdaFactory(byte[] names, ClassFinder classes) {
        this.names = names;
        Input input = new Input(names);
        captureCount = input.readVarInt(true);
        String ownerName = input.readString();
        owner = classes.named(ownerName.replace('/', '.'));
        // Interned, because the compiler's method compares them with its constants each time.
        form = new SerializedLambda(
                owner,
                input.readString().intern(),
                input.readString().intern(),
                input.readString().intern(),
                input.readByte(),
                Objects.requireNonNullElse(input.readString(), ownerName).intern(),
                input.readString().intern(),
                input.readString().intern(),
                input.readString().intern(),
                new Object[0]);
        deserialize = deserializer(owner);
        CallerVersion peer = classes.peer();
        if (peer != null) {
            relinked = linkPeers(peer);
        }
    }

    /** Returns null if the compiler's method here makes what the peer meant. */
    private @Nullable MethodHandle linkPeers(CallerVersion peer) {
        CallerVersion.Body body = peer.bodyOf(form).orElse(null);
        try {
            if (body != null) {
                return MethodHandles.filterReturnValue(
                        Relinker.link(body.lookup(), body.method(), form, captureCount, List.of()),
                        peer.copiedLambdas().noting(owner, form));
            }
            // The version here may never have referred to this method.
            boolean mayBeNew = owner.getClassLoader() instanceof UserLoader
                    && !form.getImplMethodName().startsWith("lambda$");
            return mayBeNew ? Relinker.link(owner, form, captureCount, List.of()) : null;
        } catch (Throwable e) {
            throw NotEncodableException.unreadable("a lambda of " + owner.getName(), e);
        }
    }

    private static MethodHandle deserializer(Class<?> owner) {
        try {
            MethodType type = MethodType.methodType(Object.class, SerializedLambda.class);
            return MethodHandles.privateLookupIn(owner, MethodHandles.lookup())
                    .findStatic(owner, "$deserializeLambda$", type)
                    .asType(type.erase());
        } catch (ReflectiveOperationException closed) {
            // The JDK's own lambdas, such as comparators, take its slower way.
            return requireNonNull(SerialAccess.hook("readResolve", SerializedLambda.class));
        }
    }

    boolean isFor(byte[] bytes, int offset, int length) {
        return Arrays.equals(names, 0, names.length, bytes, offset, offset + length);
    }

    int captureCount() {
        return captureCount;
    }

    Object make(@Nullable Object[] captures) {
        Object lambda = constant;
        if (lambda == null) {
            lambda = instantiate(captures);
            if (captureCount == 0) {
                constant = lambda;
            }
        }
        return lambda;
    }

    private Object instantiate(@Nullable Object[] captures) {
        try {
            MethodHandle linked = relinked;
            if (linked != null) {
                return (Object) linked.invokeExact(captures);
            }
            if (KotlinLambda.isBody(form.getImplMethodName())
                    && !form.getImplMethodName().startsWith("lambda$")) {
                relinked = Relinker.link(owner, form, captureCount, List.of());
                return instantiate(captures);
            }
            Object lambda = deserialize(captures);
            if (!checked) {
                if (!hasTheRightTypes(lambda)) {
                    relinked = Relinker.link(
                            owner, form, captureCount, List.of(lambda.getClass().getInterfaces()));
                    return instantiate(captures);
                }
                checked = true;
            }
            return lambda;
        } catch (Throwable e) {
            throw NotEncodableException.unreadable("a lambda of " + owner.getName(), e);
        }
    }

    private boolean hasTheRightTypes(Object lambda) {
        return form.getImplMethodName().startsWith("lambda$")
                || LambdaClass.of(lambda.getClass())
                        .formOf(lambda)
                        .getInstantiatedMethodType()
                        .equals(form.getInstantiatedMethodType());
    }

    static SerializedLambda withCaptures(Class<?> owner, SerializedLambda form, @Nullable Object[] captures) {
        return new SerializedLambda(
                owner,
                form.getFunctionalInterfaceClass(),
                form.getFunctionalInterfaceMethodName(),
                form.getFunctionalInterfaceMethodSignature(),
                form.getImplMethodKind(),
                form.getImplClass(),
                form.getImplMethodName(),
                form.getImplMethodSignature(),
                form.getInstantiatedMethodType(),
                captures);
    }

    private Object deserialize(@Nullable Object[] captures) throws Throwable {
        try {
            return (Object) deserialize.invokeExact((Object) withCaptures(owner, form, captures));
        } catch (IllegalArgumentException | InvalidObjectException e) {
            throw new SerializationException(
                    "cannot deserialize " + form.getImplMethodName() + ": this process has another version of "
                            + owner.getName() + ", without that lambda",
                    e);
        }
    }
}
