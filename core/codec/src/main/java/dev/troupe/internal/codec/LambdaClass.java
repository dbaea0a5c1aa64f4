package dev.troupe.internal.codec;

import static java.util.Objects.requireNonNull;

import com.esotericsoftware.kryo.kryo5.io.Output;
import java.io.Serializable;
import java.lang.invoke.MethodHandle;
import java.lang.invoke.SerializedLambda;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/** What is the same for every instance of one lambda expression, worked out once. */
final class LambdaClass {
    private static final ClassValue<LambdaClass> OF = new ClassValue<>() {
        @Override
        protected LambdaClass computeValue(Class<?> type) {
            return new LambdaClass(type);
        }
    };

    // One of these is null.
    private final @Nullable MethodHandle writeReplace;
    private final @Nullable Describer describer;

    private volatile byte @Nullable [] descriptor;

    /** The whole encoding, if the lambda captures nothing and has been encoded before. */
    volatile @Nullable Encoded constant;

    /** Speaks for a lambda that cannot describe itself. */
    interface Describer {
        SerializedLambda formOf(Object lambda) throws IllegalAccessException;
    }

    LambdaClass(Describer describer) {
        this.describer = describer;
        writeReplace = null;
    }

    private LambdaClass(Class<?> type) {
        ClassFinder.checkNotCopied(type.getName());
        MethodHandle hook = Serializable.class.isAssignableFrom(type) ? SerialAccess.hook("writeReplace", type) : null;
        describer = hook == null ? KotlinLambda.of(type) : null;
        if (hook == null && describer == null) {
            String kind = type.getInterfaces().length == 0 ? "" : type.getInterfaces()[0].getName() + " ";
            throw new NotEncodableException(
                    "a " + kind + "lambda from " + type.getNestHost().getName(),
                    "its interface is not Serializable; declare it as a dev.troupe.Task1 or the like,"
                            + " cast it to (... & Serializable), or make it inside the task");
        }
        writeReplace = hook;
    }

    static LambdaClass of(Class<?> type) {
        return OF.get(type);
    }

    SerializedLambda formOf(Object lambda) {
        try {
            return writeReplace == null
                    ? requireNonNull(describer).formOf(lambda)
                    : (SerializedLambda) (Object) writeReplace.invokeExact(lambda);
        } catch (Throwable e) {
            throw NotEncodableException.of(lambda, e);
        }
    }

    /** Returns the bytes that name the lambda: a hash by which a reader finds its factory, a length, and the names. */
    byte[] descriptor(SerializedLambda form) {
        byte[] bytes = descriptor;
        if (bytes == null) {
            byte[] names = LambdaFactory.describe(form);
            Output output = new Output(names.length + 9);
            output.writeInt(Arrays.hashCode(names));
            output.writeVarInt(names.length, true);
            output.writeBytes(names);
            bytes = output.toBytes();
            descriptor = bytes;
        }
        return bytes;
    }
}
