package dev.troupe.internal.session;

import static java.util.Objects.requireNonNull;

import dev.troupe.Cluster;
import dev.troupe.Task1;
import dev.troupe.Task2;
import dev.troupe.internal.codec.FunctionSnapshot;
import dev.troupe.internal.codec.ValueCodec;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.OptionalInt;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * Applies a function to several inputs in one task or call.
 *
 * @param keeper null unless the results are to be refs, which this then makes
 * @param apart whether each result gets a ref of the task's own
 */
record InputBatch(Object function, @Nullable Cluster keeper, boolean apart)
        implements Task1<List<@Nullable Object>, Object>, Task2<Object, List<@Nullable Object>, Object> {
    private static final String MARK = "input of the batch: ";

    /** Goes with what an input has thrown, which itself stays as it is, so that {@code retryOn} sees it. */
    private static final class Position extends Exception {
        private static final long serialVersionUID = 1;

        Position(int index) {
            super(MARK + index, null, false, false);
        }
    }

    /** Returns which input has caused a failure, if that is known. */
    static OptionalInt culpritOf(@Nullable Throwable thrown) {
        Matcher mark = Pattern.compile(Pattern.quote(MARK) + "(\\d+)")
                .matcher(thrown == null ? "" : Arrays.toString(thrown.getSuppressed()));
        return mark.results()
                .mapToInt(found -> Integer.parseInt(found.group(1)))
                .reduce((_, last) -> last);
    }

    @Override
    @SuppressWarnings("unchecked")
    public Object call(List<@Nullable Object> inputs) throws Exception {
        return each(inputs, (Task1<@Nullable Object, @Nullable Object>) function);
    }

    @Override
    @SuppressWarnings("unchecked")
    public Object call(Object actor, List<@Nullable Object> inputs) throws Exception {
        return each(inputs, input -> ((Task2<Object, @Nullable Object, @Nullable Object>) function).call(actor, input));
    }

    /** Each result is copied as it is returned, as the next call may use the same object. */
    private Object each(List<@Nullable Object> inputs, Task1<@Nullable Object, @Nullable Object> step)
            throws Exception {
        ValueCodec codec =
                requireNonNull(WorkContext.current()).session().values().codec();
        List<FunctionSnapshot> results = new ArrayList<>(inputs.size());
        try {
            for (Object input : inputs) {
                if (Thread.interrupted()) {
                    throw new InterruptedException();
                }
                Object result = step.call(input);
                results.add(codec.keep(keeper == null ? result : keeper.put(result)));
            }
            return apart ? results : FunctionSnapshot.listOf(results);
        } catch (Exception | Error e) {
            e.addSuppressed(new Position(results.size()));
            throw e;
        }
    }
}
