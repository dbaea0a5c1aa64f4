package dev.troupe.internal.driver;

import static java.util.Objects.requireNonNull;

import dev.troupe.ActorBuilder;
import dev.troupe.Cluster;
import dev.troupe.ClusterBuilder;
import dev.troupe.ClusterUnavailableException;
import dev.troupe.Entities;
import dev.troupe.Entity;
import dev.troupe.GroupBuilder;
import dev.troupe.TaskBuilder;
import dev.troupe.WorkBuilder;
import dev.troupe.internal.codec.Handle;
import dev.troupe.internal.link.Clock;
import dev.troupe.internal.session.Session;
import java.lang.reflect.InvocationHandler;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.lang.reflect.Proxy;
import java.util.Set;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * Stands for a cluster whose job may be replaced, or for something that was derived from it and owns nothing in that job. It keeps
 * how it was derived, and does so again in each new job.
 */
final class Reconnecting implements InvocationHandler {
    private static final Set<Class<?>> DERIVED =
            Set.of(TaskBuilder.class, ActorBuilder.class, GroupBuilder.class, Entities.class, Entity.class);

    /** After a failure to open a job, callers get that failure for this long, and do not each wait for their own. */
    private static final long RETRY_AFTER_MS = 1000;

    private static final class Jobs {
        private final ClusterBuilder builder;
        private final ClassLoader classes = Thread.currentThread().getContextClassLoader();
        private final ReentrantLock lock = new ReentrantLock();
        private volatile Cluster job;
        private volatile boolean closed;
        private @Nullable ClusterUnavailableException failure;
        private long failedAtMs;

        Jobs(ClusterBuilder builder) {
            this.builder = builder;
            job = builder.open();
        }

        Cluster current() {
            if (!Session.of(job).hasEnded() || closed) {
                return job;
            }
            lock.lock();
            try {
                if (failure != null && Clock.nowMs() - failedAtMs < RETRY_AFTER_MS) {
                    throw new ClusterUnavailableException(String.valueOf(failure.getMessage()), failure);
                } else if (Session.of(job).hasEnded() && !closed) {
                    reopen();
                }
                return job;
            } finally {
                lock.unlock();
            }
        }

        /** The job's class path is that of the thread which opened the first. */
        private void reopen() {
            ClassLoader own = Thread.currentThread().getContextClassLoader();
            Thread.currentThread().setContextClassLoader(classes);
            try {
                job.close();
                job = builder.open();
                failure = null;
            } catch (ClusterUnavailableException e) {
                failure = e;
                failedAtMs = Clock.nowMs();
                throw e;
            } finally {
                Thread.currentThread().setContextClassLoader(own);
            }
        }

        void close() {
            closed = true;
            lock.lock();
            try {
                job.close();
            } finally {
                lock.unlock();
            }
        }
    }

    private record Made(Cluster job, Object value) {}

    private final Jobs jobs;
    private final Function<Cluster, Object> derivation;
    private volatile @Nullable Made last;

    private Reconnecting(Jobs jobs, Function<Cluster, Object> derivation) {
        this.jobs = jobs;
        this.derivation = derivation;
    }

    static ClusterBuilder builder(ClusterBuilder plain) {
        return (ClusterBuilder) Proxy.newProxyInstance(
                Reconnecting.class.getClassLoader(),
                new Class<?>[] {ClusterBuilder.class},
                (self, method, arguments) -> switch (method.getName()) {
                    case "open" -> new Reconnecting(new Jobs(plain), job -> job).as(Cluster.class);
                    case "reconnecting" -> self;
                    default ->
                        method.getReturnType() == ClusterBuilder.class
                                ? builder((ClusterBuilder) requireNonNull(call(method, plain, arguments)))
                                : call(method, plain, arguments);
                });
    }

    private Object as(Class<?> type) {
        return Proxy.newProxyInstance(Reconnecting.class.getClassLoader(), new Class<?>[] {type, Handle.class}, this);
    }

    private Object in(Cluster job) {
        Made made = last;
        if (made == null || !made.job.equals(job)) {
            made = new Made(job, derivation.apply(job));
            last = made;
        }
        return made.value;
    }

    @Override
    public @Nullable Object invoke(Object self, Method method, @Nullable Object @Nullable [] arguments) {
        if (method.getDeclaringClass() == Object.class) {
            Object value = in(jobs.job);
            Object other = arguments == null ? null : arguments[0];
            return switch (method.getName()) {
                case "equals" ->
                    self instanceof Cluster
                            ? other instanceof Proxy && equals(Proxy.getInvocationHandler(other))
                            : other instanceof Handle handle && value.equals(handle.current());
                case "hashCode" -> self instanceof Cluster ? hashCode() : value.hashCode();
                default -> value.toString();
            };
        } else if (method.getDeclaringClass() == Handle.class) {
            return in(jobs.current());
        } else if (method.getName().equals("close")) {
            jobs.close();
            return null;
        }
        Cluster job = jobs.current();
        Object result = call(method, in(job), arguments);
        // A builder's own methods are declared to return its supertype.
        Class<?> type = method.getReturnType() == WorkBuilder.class
                ? self.getClass().getInterfaces()[0]
                : method.getReturnType();
        if (!DERIVED.contains(type)) {
            return result;
        }
        Reconnecting derived = new Reconnecting(jobs, next -> requireNonNull(call(method, in(next), arguments)));
        derived.last = new Made(job, requireNonNull(result));
        return derived.as(type);
    }

    private static @Nullable Object call(Method method, Object target, @Nullable Object @Nullable [] arguments) {
        try {
            return method.invoke(target, arguments);
        } catch (InvocationTargetException e) {
            if (e.getCause() instanceof Error error) {
                throw error;
            }
            throw (RuntimeException) requireNonNull(e.getCause());
        } catch (IllegalAccessException e) {
            throw new AssertionError("the API is public", e);
        }
    }
}
