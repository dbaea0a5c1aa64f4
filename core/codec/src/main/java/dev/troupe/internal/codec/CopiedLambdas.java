package dev.troupe.internal.codec;

import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodType;
import java.lang.invoke.SerializedLambda;
import java.lang.reflect.Field;
import java.util.List;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Function;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/** The lambdas that copies of one caller's methods have made. Each is written under the names that it has in the caller's code. */
public final class CopiedLambdas {
    /** It lets the classes go with the job that made them. */
    private final ClassValue<AtomicReference<@Nullable LambdaClass>> classes = new ClassValue<>() {
        @Override
        protected AtomicReference<@Nullable LambdaClass> computeValue(Class<?> type) {
            return new AtomicReference<>();
        }
    };

    /** Returns a handle that takes a lambda of this form, notes it, and returns it. */
    public MethodHandle noting(Class<?> capturing, SerializedLambda form) {
        UnaryOperator<Object> note = lambda -> note(capturing, form, lambda);
        try {
            return MethodHandles.publicLookup()
                    .findVirtual(Function.class, "apply", MethodType.genericMethodType(1))
                    .bindTo(note);
        } catch (ReflectiveOperationException e) {
            throw new LinkageError("Function has this method", e);
        }
    }

    private Object note(Class<?> capturing, SerializedLambda form, Object lambda) {
        if (find(lambda.getClass()) == null) {
            List<Field> captures = Captures.fieldsOf(lambda.getClass());
            classes.get(lambda.getClass())
                    .set(new LambdaClass(
                            each -> LambdaFactory.withCaptures(capturing, form, Captures.valuesOf(captures, each))));
        }
        return lambda;
    }

    @Nullable
    LambdaClass find(Class<?> type) {
        return classes.get(type).get();
    }
}
