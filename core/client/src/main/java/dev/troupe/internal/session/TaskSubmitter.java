package dev.troupe.internal.session;

import static java.util.Objects.requireNonNull;

import dev.troupe.Command;
import dev.troupe.CommandRef;
import dev.troupe.Mapping;
import dev.troupe.Ref;
import dev.troupe.RefStream;
import dev.troupe.Resources;
import dev.troupe.Task1;
import dev.troupe.TaskBuilder;
import dev.troupe.internal.cache.TaskKeys;
import dev.troupe.internal.codec.FunctionSnapshot;
import dev.troupe.internal.spi.Bound;
import dev.troupe.internal.spi.work.RepeatedSubmitter;
import dev.troupe.internal.wire.Amounts;
import dev.troupe.internal.wire.Constraints;
import dev.troupe.internal.wire.FromProcess;
import dev.troupe.internal.wire.InheritedOptions;
import dev.troupe.internal.wire.Invocation;
import dev.troupe.internal.wire.JvmProfile;
import dev.troupe.internal.wire.RefId;
import dev.troupe.internal.wire.Shape;
import dev.troupe.internal.wire.TaskOptions;
import java.time.Duration;
import java.util.List;
import java.util.Objects;
import java.util.function.Function;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

final class TaskSubmitter extends WorkOptions<TaskBuilder> implements TaskBuilder, SubmitOverloads, RepeatedSubmitter {
    private static final int DEFAULT_RETRIES = 3;

    private final TaskOptions options;
    private final List<RefInstance<?>> after;

    /** Null unless results are cached. */
    private final @Nullable String version;

    private volatile @Nullable Effective lastEffective;

    private record Effective(JvmDefaults defaults, @Nullable InheritedOptions inheritedOptions, TaskOptions options) {}

    TaskSubmitter(Session session, JvmProfile profile) {
        this(
                session,
                new WorkSettings(new Shape(Amounts.of(Resources.cpus(1)), false, profile)),
                DEFAULT_RETRIES,
                List.of(),
                0,
                null,
                List.of(),
                null);
    }

    private TaskSubmitter(
            Session session,
            WorkSettings workSettings,
            int retries,
            List<String> retryOn,
            long timeoutMs,
            TaskOptions.@Nullable Backoff backoff,
            List<RefInstance<?>> after,
            @Nullable String version) {
        super(session, workSettings);
        options = new TaskOptions(
                workSettings.shape(),
                retries,
                retryOn,
                timeoutMs,
                workSettings.name(),
                workSettings.priorityOrZero(),
                null,
                backoff);
        this.after = after;
        this.version = version;
    }

    @Override
    TaskSubmitter with(WorkSettings changed) {
        return with(changed, after, version);
    }

    private TaskSubmitter with(WorkSettings changed, List<RefInstance<?>> awaited, @Nullable String cachedAs) {
        return new TaskSubmitter(
                session,
                changed,
                options.retries(),
                options.retryOn(),
                options.timeoutMs(),
                options.backoff(),
                awaited,
                cachedAs);
    }

    private TaskBuilder with(int retries, List<String> retryOn, long timeoutMs) {
        return new TaskSubmitter(session, workSettings, retries, retryOn, timeoutMs, options.backoff(), after, version);
    }

    @Override
    public TaskSubmitter task() {
        return this;
    }

    @Override
    public TaskBuilder retries(int count) {
        return with(atLeast(0, "retries", count), options.retryOn(), options.timeoutMs());
    }

    @Override
    public TaskBuilder retryOn(Class<? extends Throwable> type) {
        return with(
                options.retries(),
                Stream.concat(options.retryOn().stream(), Stream.of(type.getName()))
                        .toList(),
                options.timeoutMs());
    }

    @Override
    public TaskBuilder timeout(Duration limit) {
        if (!limit.isPositive()) {
            throw new IllegalArgumentException("a timeout must be positive, but is " + limit);
        }
        return with(options.retries(), options.retryOn(), Math.max(1, new Deadline(limit).limitMs()));
    }

    @Override
    public TaskBuilder backoff(Duration first, Duration longest) {
        if (!first.isPositive() || longest.compareTo(first) < 0) {
            throw new IllegalArgumentException(
                    "a backoff's first pause must be positive and no longer than its longest, but they are " + first
                            + " and " + longest);
        }
        TaskOptions.Backoff backoff = new TaskOptions.Backoff(
                Math.max(1, new Deadline(first).limitMs()), Math.max(1, new Deadline(longest).limitMs()));
        return new TaskSubmitter(
                session,
                workSettings,
                options.retries(),
                options.retryOn(),
                options.timeoutMs(),
                backoff,
                after,
                version);
    }

    <R extends @Nullable Object> RefStream<R> stream(Object function) {
        if (version != null) {
            throw new IllegalArgumentException("a stream cannot be cached; cache a task that returns a list");
        }
        TaskOptions effective = effective();
        return new Submission(session, function, Invocation.Form.STREAM).send(invocation -> {
            FromProcess.Submit submit = submitOf(invocation, 1, effective);
            RefStream<R> stream = StreamInstance.of(session, submit.id());
            session.send(submit);
            return stream;
        });
    }

    <T extends @Nullable Object, R extends @Nullable Object> Mapping<R> mapping(
            Iterable<T> inputs, Runnable closeInputs, Object function) {
        MapTarget target =
                (call, results) -> results == 0 ? List.of(one(call, Invocation.Form.VALUE)) : many(results, call);
        return new TaskMapping<>(
                session,
                inputs,
                closeInputs,
                session.values().codec().snapshot(requireNonNull(function, "the function is null")),
                target);
    }

    @Override
    public TaskBuilder after(Ref<?>... refs) {
        Stream<RefInstance<?>> more = Submission.instancesOf(session, refs).stream();
        return with(workSettings, Stream.concat(after.stream(), more).toList(), version);
    }

    @Override
    public TaskBuilder cached(String newVersion) {
        return with(workSettings, after, requireNonNull(newVersion, "version"));
    }

    @Override
    public CommandRef command(Command command) {
        if (!(requireNonNull(command, "command") instanceof SubmittableCommand spec)) {
            throw new IllegalArgumentException("Command.of did not make this command: "
                    + command.getClass().getName());
        }
        TaskOptions effective = effective();
        Submission submission = new Submission(
                session,
                spec.task(effective),
                Invocation.Form.MANY,
                spec.inputs().values().toArray(Ref<?>[]::new));
        // Ranks hold the resources. The task that starts them only waits, and ends with their group if they have one.
        Shape shape = spec.ranks() == 0
                ? effective.shape()
                : new Shape(
                        Amounts.NONE,
                        false,
                        ((TaskSubmitter) session.cluster().task())
                                .effective()
                                .shape()
                                .profile(),
                        Constraints.NONE.in(effective.shape().constraints().bundle()));
        return CommandInstance.of(spec.outputs(), many(1 + spec.outputs().size(), submission, shape, true));
    }

    @Override
    public <T extends @Nullable Object, R extends @Nullable Object> Function<T, Ref<R>> applying(
            Task1<? super T, R> function) {
        FunctionSnapshot snapshot = session.values().codec().snapshot(requireNonNull(function, "the function is null"));
        return input -> snapshot.send(copy -> one(new Bound(copy, input), Invocation.Form.VALUE));
    }

    <R extends @Nullable Object> Ref<R> one(Object function, Invocation.Form form, Ref<?>... arguments) {
        Submission submission = new Submission(session, function, form, arguments);
        TaskOptions effective = keyed(effective(), submission, 1, false);
        return submission.send(invocation -> {
            FromProcess.Submit submit = submitOf(invocation, 1, effective);
            Ref<R> result = session.refs.mint(submit.id(), true);
            session.send(submit);
            return result;
        });
    }

    <R extends @Nullable Object> List<Ref<R>> many(int count, Object function, Ref<?>... arguments) {
        atLeast(1, "the number of results", count);
        return many(
                count,
                new Submission(session, function, Invocation.Form.MANY, arguments),
                effective().shape(),
                false);
    }

    private <R extends @Nullable Object> List<Ref<R>> many(
            int count, Submission submission, Shape shape, boolean command) {
        TaskOptions effective = keyed(effective().with(shape, null), submission, count, command);
        return submission.send(invocation -> {
            FromProcess.Submit submit = submitOf(invocation, count, effective);
            List<Ref<R>> results = IntStream.range(0, count)
                    .<Ref<R>>mapToObj(index -> session.refs.mint(submit.id().plus(index), true))
                    .toList();
            session.send(submit);
            return results;
        });
    }

    @SuppressWarnings("ReferenceEquality") // Unchanged defaults are the same instance.
    private TaskOptions effective() {
        JvmDefaults defaults = JvmDefaults.current();
        InheritedOptions inheritedOptions = inheritedOptions();
        Effective known = lastEffective;
        if (known == null || known.defaults != defaults || !Objects.equals(known.inheritedOptions, inheritedOptions)) {
            known = new Effective(defaults, inheritedOptions, with(inEffect(defaults, inheritedOptions)).options);
            lastEffective = known;
        }
        return known.options;
    }

    private TaskOptions keyed(TaskOptions effective, Submission submission, int results, boolean command) {
        if (version == null) {
            return effective;
        }
        if (submission.capturesHandles()) {
            throw new IllegalArgumentException(
                    "a cached task cannot capture a ref, an actor or a group, as a later run could not"
                            + " tell whether it is the same; pass a ref as an argument");
        }
        String form = submission.form() + " " + results;
        return effective.with(
                effective.shape(),
                TaskKeys.settings(version, form, workSettings.shape().profile(), command)
                        + (command ? "" : TaskKeys.inherited(effective.shape().profile(), submission.sharedStatic)));
    }

    private FromProcess.Submit submitOf(Invocation invocation, int results, TaskOptions effective) {
        List<RefId> awaited = after.isEmpty()
                ? List.of()
                : after.stream().map(session.refs::share).toList();
        WorkContext parent = session.workContext();
        return new FromProcess.Submit(
                session.mintId(results),
                invocation,
                results,
                awaited,
                effective,
                parent == null ? null : parent.asParent());
    }
}
