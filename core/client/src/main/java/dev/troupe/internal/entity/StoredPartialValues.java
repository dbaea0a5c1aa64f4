package dev.troupe.internal.entity;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.troupe.SerializationException;
import dev.troupe.internal.codec.PartialValues;
import dev.troupe.internal.credentials.Sha256;
import dev.troupe.internal.session.WorkContext;
import dev.troupe.internal.storage.Storage;
import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.time.Duration;
import java.util.HexFormat;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.locks.LockSupport;

/**
 * Keeps a mark for each shape in the storage, where every host of every kind sees it. A mark is stored before the object leaves,
 * so it is there when the object comes back. That a mark is absent is never remembered, as another host may write it at any time.
 */
public final class StoredPartialValues implements PartialValues {
    /** Its number is that of the format. A mark is named by the SHA-256 of its shape, which is also its content. */
    private static final String FOLDER = "entities/sent-in-part-1/";

    private static final Duration PAUSE = Duration.ofMillis(200);

    private interface Step {
        boolean run(Storage storage) throws IOException;
    }

    private final EntityHost host;
    private final Set<String> marked = ConcurrentHashMap.newKeySet();

    StoredPartialValues(EntityHost host) {
        this.host = host;
    }

    @Override
    public void sending(String shape) {
        if (WorkContext.current() instanceof RunningTurn turn && turn.isPassingOn()) {
            throw new SerializationException("the caller's version of a class is " + shape
                    + ", so an object that its function passes on to another entity would lose the values of its newer fields;"
                    + " run the newer program");
        }
        if (!marked.contains(shape)) {
            var _ = patiently(storage -> {
                storage.write(nameOf(shape), List.of(MemorySegment.ofArray(shape.getBytes(UTF_8))));
                return true;
            });
            marked.add(shape);
        }
    }

    @Override
    public boolean mayBePartial(String shape) {
        if (WorkContext.current() instanceof RunningTurn turn && turn.isReadingCheckedFunction()) {
            return false;
        }
        if (!marked.contains(shape) && patiently(storage -> has(storage, shape))) {
            marked.add(shape);
        }
        return marked.contains(shape);
    }

    private static boolean has(Storage storage, String shape) throws IOException {
        try (Arena arena = Arena.ofShared()) {
            return storage.read(nameOf(shape), arena).isPresent();
        }
    }

    public static String nameOf(String shape) {
        return FOLDER + HexFormat.of().formatHex(Sha256.start().digest(shape.getBytes(UTF_8)));
    }

    /** Callers see a pause while the storage fails. Nobody takes the result of a turn that has been given up. */
    private boolean patiently(Step step) {
        boolean interrupted = false;
        try {
            for (boolean failed = false; ; failed = true) {
                interrupted |= Thread.interrupted();
                try {
                    boolean result = step.run(host.storage.join());
                    if (failed) {
                        host.storageFails(null);
                    }
                    return result;
                } catch (IOException e) {
                    String why = "node " + host.context.nodeName() + " cannot use the storage: " + e.getMessage();
                    if (!(WorkContext.current() instanceof RunningTurn turn) || turn.isOver()) {
                        throw new SerializationException(why, e);
                    }
                    host.storageFails(why);
                    LockSupport.parkNanos(PAUSE.toNanos());
                }
            }
        } finally {
            if (interrupted) {
                Thread.currentThread().interrupt();
            }
        }
    }
}
