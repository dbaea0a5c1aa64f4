package dev.troupe;

import dev.troupe.internal.spi.LocalId;
import java.util.Deque;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentLinkedDeque;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.locks.ReentrantLock;
import org.jspecify.annotations.Nullable;

/**
 * A value that each JVM makes once, at its first use, such as a model or a connection. If it is {@link AutoCloseable}, it is
 * closed when the JVM exits, as a worker does with its job. All the tasks in a worker share it, so it must be thread-safe.
 *
 * {@snippet :
 * static final WorkerLocal<Model> MODEL = WorkerLocal.of(Model::load);
 * }
 *
 * <p>A task may capture one instead. That sends the factory and never the value.
 */
public final class WorkerLocal<T> {
    private static final Map<LocalId, Cell> CELLS = new ConcurrentHashMap<>();

    /** The last made is closed first, as it may use the others. */
    private static final Deque<AutoCloseable> OPEN = new ConcurrentLinkedDeque<>();

    private static final AtomicBoolean HOOKED = new AtomicBoolean();

    private static final class Cell {
        final ReentrantLock lock = new ReentrantLock();
        volatile @Nullable Object value;
    }

    private final LocalId id = LocalId.fresh();
    private final Task<? extends T> factory;

    private WorkerLocal(Task<? extends T> factory) {
        this.factory = factory;
    }

    /** Makes nothing yet. */
    public static <T> WorkerLocal<T> of(Task<? extends T> factory) {
        return new WorkerLocal<>(Objects.requireNonNull(factory, "the factory is null"));
    }

    /**
     * Returns this JVM's value. Other threads wait while it is made. If that fails, the next call tries again.
     *
     * @throws TaskFailedException with a checked exception that the factory has thrown
     */
    @SuppressWarnings("unchecked")
    public T get() {
        Cell cell = CELLS.computeIfAbsent(id, key -> new Cell());
        Object value = cell.value;
        try {
            return (T) (value == null ? make(cell) : value);
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            throw new CancelledException("the thread was interrupted while a WorkerLocal was made", e);
        } catch (RuntimeException e) {
            throw e;
        } catch (Exception e) {
            throw new TaskFailedException("a WorkerLocal could not be made: " + e, e);
        }
    }

    private Object make(Cell cell) throws Exception {
        if (cell.lock.isHeldByCurrentThread()) {
            throw new IllegalStateException("the factory of a WorkerLocal asks for its own value");
        }
        cell.lock.lockInterruptibly();
        try {
            Object value = cell.value;
            if (value == null) {
                value = Objects.requireNonNull(factory.call(), "the factory of a WorkerLocal returned null");
                cell.value = value;
                if (value instanceof AutoCloseable closeable) {
                    closeAtExit(closeable);
                }
            }
            return value;
        } finally {
            cell.lock.unlock();
        }
    }

    private static void closeAtExit(AutoCloseable value) {
        OPEN.push(value);
        if (HOOKED.compareAndSet(false, true)) {
            Runtime.getRuntime()
                    .addShutdownHook(new Thread(null, WorkerLocal::closeAll, "troupe-worker-locals", 0, false));
        }
    }

    private static void closeAll() {
        for (AutoCloseable value = OPEN.poll(); value != null; value = OPEN.poll()) {
            try {
                value.close();
            } catch (Exception e) {
                System.err.println("troupe: a WorkerLocal could not be closed: " + e);
            }
        }
    }
}
