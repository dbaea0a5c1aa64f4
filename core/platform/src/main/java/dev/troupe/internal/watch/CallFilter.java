package dev.troupe.internal.watch;

import static dev.troupe.internal.process.NativeCalls.call;

import java.lang.foreign.Arena;
import java.lang.foreign.ValueLayout;
import java.util.stream.LongStream;

/** The {@code seccomp} program that stops a process at each {@link SystemCall}, and lets all others run at full speed. */
final class CallFilter {
    /** This machine's kind of program, as the kernel's audit numbers it. */
    static final int ARCHITECTURE = SystemCall.isArm() ? 0xc00000b7 : 0xc000003e;

    /** Flags that no program has a use for, as they are for writing and open for reading. They pass before there is a tracer. */
    static final int UNWATCHED_OPEN = 0x100 | 0x400 | 0x1000;

    static final int IO_URING_SETUP = 425;

    private static final int LOAD = 0x20;
    private static final int IF_EQUAL = 0x15;
    private static final int IF_ANY_BIT = 0x45;
    private static final int RETURN = 0x06;
    private static final int ALLOW = 0x7fff0000;
    private static final int STOP = 0x7ff00000;
    private static final int NO_SUCH_CALL = 0x00050000 | 38;
    private static final int SET_SECCOMP = 22;
    private static final int SET_NO_NEW_PRIVILEGES = 38;
    private static final int FILTER_MODE = 2;

    private static final long PROGRAM = compile();

    private CallFilter() {}

    /** Puts it on this thread for good, and so on the processes that the thread starts. Returns whether the kernel took it. */
    static boolean install() {
        return call("prctl", SET_NO_NEW_PRIVILEGES, 1) == 0 && call("prctl", SET_SECCOMP, FILTER_MODE, PROGRAM) == 0;
    }

    private static long compile() {
        LongStream.Builder steps = LongStream.builder();
        steps.add(step(LOAD, 4)).add(test(IF_EQUAL, ARCHITECTURE, 1, 0)).add(step(RETURN, ALLOW));
        steps.add(step(LOAD, 0));
        // A ring would open files unseen. Programs do without one, as they must in most containers.
        steps.add(test(IF_EQUAL, IO_URING_SETUP, 0, 1)).add(step(RETURN, NO_SUCH_CALL));
        for (SystemCall each : SystemCall.values()) {
            if (each == SystemCall.OPENAT) {
                addByArgument(steps, each, 2, test(IF_EQUAL, UNWATCHED_OPEN, 1, 0));
            } else if (each.bits != 0) {
                addByArgument(steps, each, each.argument, test(IF_ANY_BIT, each.bits, 0, 1));
            } else if (each.number >= 0) {
                steps.add(test(IF_EQUAL, each.number, 0, 1)).add(step(RETURN, STOP));
            }
        }
        long[] all = steps.add(step(RETURN, ALLOW)).build().toArray();
        long address = Arena.global().allocateFrom(ValueLayout.JAVA_LONG, all).address();
        return Arena.global()
                .allocateFrom(ValueLayout.JAVA_LONG, all.length, address)
                .address();
    }

    /** The test skips no step to stop the call, and one to allow it. */
    private static void addByArgument(LongStream.Builder steps, SystemCall call, int argument, long test) {
        steps.add(test(IF_EQUAL, call.number, 0, 4))
                .add(step(LOAD, 16 + Long.BYTES * argument))
                .add(test)
                .add(step(RETURN, STOP))
                .add(step(RETURN, ALLOW));
    }

    private static long step(int code, int value) {
        return test(code, value, 0, 0);
    }

    private static long test(int code, int value, int skippedIfSo, int skippedIfNot) {
        return (long) value << 32 | (long) skippedIfNot << 24 | (long) skippedIfSo << 16 | code;
    }
}
