package dev.troupe.internal.worker;

import dev.troupe.Action;
import dev.troupe.Action1;
import dev.troupe.Action2;
import dev.troupe.Checkpointed;
import dev.troupe.Task;
import dev.troupe.Task1;
import dev.troupe.Task2;
import dev.troupe.Task3;
import dev.troupe.internal.session.VariadicTask;
import dev.troupe.internal.spi.Bound;
import dev.troupe.internal.spi.work.TwoStepCall;
import dev.troupe.internal.wire.Invocation;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Calls users' functions, whose types the compiler checked in the process that submitted them. */
@SuppressWarnings({"unchecked", "rawtypes", "NullAway"})
final class Functions {
    private Functions() {}

    static @Nullable Object apply(Object function, Invocation.Form form, List<@Nullable Object> arguments)
            throws Exception {
        if (function instanceof VariadicTask variadic) {
            return variadic.call(arguments);
        }
        if (function instanceof Bound bound) {
            arguments.add(bound.last());
            return apply(bound.function(), form, arguments);
        }
        if (form == Invocation.Form.NOTHING || form == Invocation.Form.STREAM) {
            switch (arguments.size()) {
                case 0 -> ((Action) function).run();
                case 1 -> ((Action1) function).run(arguments.get(0));
                default -> ((Action2) function).run(arguments.get(0), arguments.get(1));
            }
            return null;
        }
        return switch (arguments.size()) {
            case 0 -> ((Task) function).call();
            case 1 -> ((Task1) function).call(arguments.get(0));
            case 2 -> ((Task2) function).call(arguments.get(0), arguments.get(1));
            default -> ((Task3) function).call(arguments.get(0), arguments.get(1), arguments.get(2));
        };
    }

    static Object begin(TwoStepCall twoStep, @Nullable Object actor) {
        return twoStep.begin(actor);
    }

    static void restore(@Nullable Object actor, @Nullable Object state) throws Exception {
        ((Checkpointed) actor).restore(state);
    }

    /** Returns the names of a class and of all that it extends or implements, its own first. */
    static List<String> typesOf(Class<?> type) {
        Stream<Class<?>> supertypes =
                Stream.concat(Stream.ofNullable(type.getSuperclass()), Stream.of(type.getInterfaces()));
        return Stream.concat(Stream.of(type.getName()), supertypes.flatMap(each -> typesOf(each).stream()))
                .distinct()
                .toList();
    }
}
