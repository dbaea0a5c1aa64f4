package dev.troupe.internal.watch;

import static dev.troupe.internal.process.NativeCalls.call;
import static java.util.Objects.requireNonNull;

import dev.troupe.internal.process.OwnedProcess;
import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;

/**
 * Learns what one program does with some files and folders, and never gets in its way.
 *
 * <p>It has no filter, as that could not be taken off again, and so stops the program at every call. It lets go of a thread that is about
 * to gain privileges, trace or enter a container, or that makes so many calls as to be slowed. What it reports then has a gap.
 */
public final class PlaceWatch extends Tracer implements AutoCloseable {
    private static final int TO_NEXT_EVENT = 7;
    private static final int TO_NEXT_CALL = 24;
    private static final int INTERRUPT = 0x4207;
    private static final int GET_EVENT = 0x4201;
    private static final int FORK_EVENT = 1;
    private static final int CLONE_EVENT = 3;
    private static final int AT_A_CALL = 0x85;

    // A call is two stops, of some tens of microseconds each.
    private static final long FIRST_STOPS = 30_000;
    private static final long NANOS_PER_FURTHER_STOP = 1_000_000;

    /** Beyond those, a thread is busy after so many of its own. The shell that waits for it, and a {@code mv} that follows, are not. */
    private static final int STOPS_OF_A_BRIEF_THREAD = 1_000;

    /** A parent in {@code vfork} cannot stop until its child goes on. */
    private static final long LONGEST_RELEASE_NANOS = 200_000_000;

    private static final long RELEASE_POLL_NANOS = 200_000;

    /** Looking for the files that it has done with takes at most one part in so many of its time. */
    private static final int SHARE_OF_LOOKS = 10;

    private final PlaceRecorder uses;
    private final FileReads reads;
    private final Set<Integer> threads = new HashSet<>();

    /** The threads that are within a call which changes a file. */
    private final Set<Integer> writing = new HashSet<>();

    private final Map<Integer, Integer> stopsByThread = new HashMap<>();

    private final long beganNanos = System.nanoTime();
    private long lookAtNanos = beganNanos;
    private long stops;
    private boolean releasing;

    /** What {@code setsid} is to become; null once that has been recorded. */
    private @Nullable Path program;

    /** It does not stop at the calls of {@code setsid}, which are as many as a short program's. */
    private int order = TO_NEXT_EVENT;

    /**
     * @param places absolute paths, each of which also stands for what is in it and for the files of its stem
     * @param files those that are there, of which it tells whether they were read even after a gap
     */
    public PlaceWatch(List<String> places, List<String> files) {
        this(new PlaceRecorder(places), files);
    }

    private PlaceWatch(PlaceRecorder uses, List<String> files) {
        super(uses);
        this.uses = uses;
        reads = new FileReads(files);
    }

    /** Is for a program that this does not start. */
    public void skip(String why, boolean onOtherMachines) {
        uses.missed(why);
        if (onOtherMachines) {
            uses.reachesOtherMachines();
        }
    }

    /** Is for when the program has ended. */
    public PlaceUse use() {
        return uses.use(reads::unread);
    }

    @Override
    boolean prepare() {
        return true;
    }

    @Override
    void starting(ProcessBuilder builder) throws IOException {
        program = OwnedProcess.programAfterSetsid(builder);
        uses.worksIn(requireNonNull(builder.directory()));
    }

    @Override
    void stopped(StoppedThread thread, int event, int signal) {
        int id = thread.id();
        int passed = event == 0 && signal != AT_A_CALL ? signal : 0;
        threads.add(id);
        endWrite(id);
        if (event >= FORK_EVENT && event <= CLONE_EVENT) {
            // The child has its parent's files before its own first stop is heard of.
            MemorySegment child = thread.arena().allocate(ValueLayout.JAVA_LONG);
            if (call("ptrace", GET_EVENT, id, 0, child.address()) == 0) {
                threads.add((int) child.get(ValueLayout.JAVA_LONG, 0));
            }
        }
        long misses = uses.misses();
        if (event == EXEC_EVENT && program != null) {
            recordAhead(thread, program);
            program = null;
        } else if (!releasing && (signal == AT_A_CALL || event == EXEC_EVENT)) {
            order = TO_NEXT_CALL;
            long writes = uses.writes();
            SystemCall made = record(thread, event == EXEC_EVENT);
            if (uses.writes() != writes) {
                writing.add(id);
            }
            if (made == SystemCall.PTRACE || made == SystemCall.CLONE) {
                releaseAllBut(id);
            } else if (isTooBusyAfterStop(id)) {
                uses.missed("it makes too many system calls to be watched");
            } else if (event == EXEC_EVENT) {
                lookForFinishedFiles();
            }
        }
        if (releasing || uses.misses() != misses) {
            uses.leftWith(OpenFiles.writtenBy(id));
            threads.remove(id);
            stopsByThread.remove(id);
            detach(id, passed);
        } else {
            resume(order, id, event, event == 0 ? passed : signal);
        }
    }

    private void endWrite(int thread) {
        if (writing.remove(thread) && writing.isEmpty()) {
            uses.writesEnded();
        }
    }

    private boolean isTooBusyAfterStop(int thread) {
        long excess = ++stops - FIRST_STOPS - (System.nanoTime() - beganNanos) / NANOS_PER_FURTHER_STOP;
        int own = stopsByThread.merge(thread, 1, Integer::sum);
        return excess > (own > STOPS_OF_A_BRIEF_THREAD ? 0 : FIRST_STOPS);
    }

    /** A thread can have only one tracer, and this one may be about to trace any of the others. */
    private void releaseAllBut(int tracer) {
        releasing = true;
        threads.remove(tracer);
        threads.removeIf(thread -> call("ptrace", INTERRUPT, thread) != 0);
        long endNanos = System.nanoTime() + LONGEST_RELEASE_NANOS;
        while (!threads.isEmpty() && System.nanoTime() - endNanos < 0) {
            if (!serveNext(false)) {
                LockSupport.parkNanos(RELEASE_POLL_NANOS);
            }
        }
    }

    @Override
    void ended(int thread) {
        threads.remove(thread);
        endWrite(thread);
        stopsByThread.remove(thread);
        lookForFinishedFiles();
    }

    private void lookForFinishedFiles() {
        long nowNanos = System.nanoTime();
        if (writing.isEmpty() && uses.isWriting() && nowNanos - lookAtNanos >= 0) {
            Set<Object> held = new HashSet<>();
            threads.forEach(thread -> held.addAll(OpenFiles.writtenBy(thread)));
            uses.finishedWithAllBut(held);
            lookAtNanos = nowNanos + SHARE_OF_LOOKS * (System.nanoTime() - nowNanos);
        }
    }

    @Override
    public void close() {
        reads.close();
    }
}
