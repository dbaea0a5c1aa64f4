package dev.troupe.internal.session;

import static java.util.Objects.requireNonNull;

import dev.troupe.Action;
import dev.troupe.Action1;
import dev.troupe.Command;
import dev.troupe.CommandRef;
import dev.troupe.Mapping;
import dev.troupe.Ref;
import dev.troupe.Resources;
import dev.troupe.Task;
import dev.troupe.Task1;
import dev.troupe.Task2;
import dev.troupe.Task3;
import dev.troupe.TaskBuilder;
import dev.troupe.internal.cache.TaskKeys;
import dev.troupe.internal.codec.Snapshot;
import dev.troupe.internal.spi.Applier;
import dev.troupe.internal.spi.Bound;
import dev.troupe.internal.wire.Amounts;
import dev.troupe.internal.wire.Constraints;
import dev.troupe.internal.wire.FromProcess;
import dev.troupe.internal.wire.Heritage;
import dev.troupe.internal.wire.Invocation;
import dev.troupe.internal.wire.Profile;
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

/** A task builder, and the submission of tasks. */
final class TaskSubmitter extends WorkOptions<TaskBuilder> implements TaskBuilder, Applier {
    private static final int DEFAULT_RETRIES = 3;

    private final TaskOptions options;
    private final List<RefInstance<?>> after;

    /** Null unless results are cached. */
    private final @Nullable String version;

    private volatile @Nullable Effective lastEffective;

    private record Effective(
            ZoneAndLocale defaults, @Nullable Heritage heritage, TaskOptions options) {}

    TaskSubmitter(Session session, Profile profile) {
        this(
                session,
                new Wishes(new Shape(Amounts.of(Resources.cpus(1)), false, profile)),
                DEFAULT_RETRIES,
                List.of(),
                0,
                List.of(),
                null);
    }

    private TaskSubmitter(
            Session session,
            Wishes wishes,
            int retries,
            List<String> retryOn,
            long timeoutMs,
            List<RefInstance<?>> after,
            @Nullable String version) {
        super(session, wishes);
        options = new TaskOptions(wishes.shape(), retries, retryOn, timeoutMs, wishes.name(), wishes.priorityOrZero());
        this.after = after;
        this.version = version;
    }

    @Override
    TaskSubmitter with(Wishes changed) {
        return new TaskSubmitter(
                session, changed, options.retries(), options.retryOn(), options.timeoutMs(), after, version);
    }

    private TaskBuilder with(int retries, List<String> retryOn, long timeoutMs) {
        return new TaskSubmitter(session, wishes, retries, retryOn, timeoutMs, after, version);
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
    public TaskBuilder after(Ref<?>... refs) {
        return new TaskSubmitter(
                session,
                wishes,
                options.retries(),
                options.retryOn(),
                options.timeoutMs(),
                Stream.concat(after.stream(), Submission.instancesOf(session, refs).stream())
                        .toList(),
                version);
    }

    @Override
    public TaskBuilder cached(String newVersion) {
        return new TaskSubmitter(
                session,
                wishes,
                options.retries(),
                options.retryOn(),
                options.timeoutMs(),
                after,
                requireNonNull(newVersion, "version"));
    }

    @Override
    public CommandRef command(Command command) {
        if (!(requireNonNull(command, "command") instanceof SubmittableCommand spec)) {
            throw new IllegalArgumentException(
                    "Command.of did not make this command: " + command.getClass().getName());
        }
        TaskOptions effective = effective();
        Submission submission = new Submission(
                session, spec.task(effective), Invocation.Form.MANY, spec.inputs().values().toArray(Ref<?>[]::new));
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
    public <R extends @Nullable Object> Ref<R> submit(Task<R> task) {
        return one(new Submission(session, task, Invocation.Form.VALUE));
    }

    @Override
    public <A extends @Nullable Object, R extends @Nullable Object> Ref<R> submit(Task1<? super A, R> task, Ref<A> a) {
        return one(new Submission(session, task, Invocation.Form.VALUE, a));
    }

    @Override
    public <A extends @Nullable Object, B extends @Nullable Object, R extends @Nullable Object> Ref<R> submit(
            Task2<? super A, ? super B, R> task, Ref<A> a, Ref<B> b) {
        return one(new Submission(session, task, Invocation.Form.VALUE, a, b));
    }

    @Override
    public <
                    A extends @Nullable Object,
                    B extends @Nullable Object,
                    C extends @Nullable Object,
                    R extends @Nullable Object>
            Ref<R> submit(Task3<? super A, ? super B, ? super C, R> task, Ref<A> a, Ref<B> b, Ref<C> c) {
        return one(new Submission(session, task, Invocation.Form.VALUE, a, b, c));
    }

    @Override
    public <R extends @Nullable Object> List<Ref<R>> submitMany(int count, Task<? extends List<? extends R>> task) {
        return many(atLeast(1, "the number of results", count), new Submission(session, task, Invocation.Form.MANY));
    }

    @Override
    public <A extends @Nullable Object, R extends @Nullable Object> List<Ref<R>> submitMany(
            int count, Task1<? super A, ? extends List<? extends R>> task, Ref<A> a) {
        return many(atLeast(1, "the number of results", count), new Submission(session, task, Invocation.Form.MANY, a));
    }

    @Override
    public <T extends @Nullable Object, R extends @Nullable Object> Mapping<R> map(
            Iterable<T> inputs, Task1<? super T, R> function) {
        return new TaskMapping<>(requireNonNull(inputs, "inputs"), () -> {}, applying(function));
    }

    @Override
    @SuppressWarnings("StreamToIterable") // A second pass is documented to fail.
    public <T extends @Nullable Object, R extends @Nullable Object> Mapping<R> map(
            Stream<T> inputs, Task1<? super T, R> function) {
        return new TaskMapping<>(inputs::iterator, inputs::close, applying(function));
    }

    @Override
    public <T extends @Nullable Object, R extends @Nullable Object> Function<T, Ref<R>> applying(
            Task1<? super T, R> function) {
        Snapshot snapshot = session.values().codec().snapshot(requireNonNull(function, "the function is null"));
        return input ->
                snapshot.send(copy -> one(new Submission(session, new Bound(copy, input), Invocation.Form.VALUE)));
    }

    @Override
    public Ref<Void> run(Action action) {
        return one(new Submission(session, action, Invocation.Form.NOTHING));
    }

    @Override
    public <A extends @Nullable Object> Ref<Void> run(Action1<? super A> action, Ref<A> a) {
        return one(new Submission(session, action, Invocation.Form.NOTHING, a));
    }

    private <R extends @Nullable Object> Ref<R> one(Submission submission) {
        TaskOptions effective = keyed(effective(), submission, 1, false);
        return submission.send(invocation -> session.refs.mint(send(invocation, 1, effective), true));
    }

    private <R extends @Nullable Object> List<Ref<R>> many(int count, Submission submission) {
        return many(count, submission, effective().shape(), false);
    }

    private <R extends @Nullable Object> List<Ref<R>> many(
            int count, Submission submission, Shape shape, boolean command) {
        TaskOptions effective = keyed(effective().with(shape, null), submission, count, command);
        return submission.send(invocation -> {
            RefId first = send(invocation, count, effective);
            return IntStream.range(0, count)
                    .<Ref<R>>mapToObj(index -> session.refs.mint(first.plus(index), true))
                    .toList();
        });
    }

    @SuppressWarnings("ReferenceEquality") // Unchanged defaults are the same instance.
    private TaskOptions effective() {
        ZoneAndLocale defaults = ZoneAndLocale.current();
        Heritage heritage = heritage();
        Effective known = lastEffective;
        if (known == null || known.defaults != defaults || !Objects.equals(known.heritage, heritage)) {
            known = new Effective(defaults, heritage, with(inEffect(defaults, heritage)).options);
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
                TaskKeys.settings(version, form, wishes.shape().profile(), command));
    }

    private RefId send(Invocation invocation, int results, TaskOptions effective) {
        List<RefId> awaited = after.isEmpty()
                ? List.of()
                : after.stream().map(session.refs::share).toList();
        Activity parent = session.activity();
        RefId id = session.mintId(results);
        session.send(new FromProcess.Submit(
                id, invocation, results, awaited, effective, parent == null ? null : parent.asParent()));
        return id;
    }
}
