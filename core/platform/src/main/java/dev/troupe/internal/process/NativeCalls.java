package dev.troupe.internal.process;

import java.lang.foreign.FunctionDescriptor;
import java.lang.foreign.Linker;
import java.lang.foreign.MemoryLayout;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.lang.invoke.MethodHandle;
import java.util.Arrays;
import java.util.Collections;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;

/** Calls those functions of the C library whose parameters each take one register, so that one signature serves for all. */
@SuppressWarnings("restricted") // Workers and nodes have native access.
public final class NativeCalls {
    private static final int WORDS = 6;
    private static final Linker LINKER = Linker.nativeLinker();
    private static final Map<String, Optional<MemorySegment>> FUNCTIONS = new ConcurrentHashMap<>();
    private static final MethodHandle CALL = LINKER.downcallHandle(FunctionDescriptor.of(
            ValueLayout.JAVA_INT,
            Collections.nCopies(WORDS, ValueLayout.JAVA_LONG).toArray(MemoryLayout[]::new)));

    private NativeCalls() {}

    static boolean has(String function) {
        return find(function).isPresent();
    }

    private static Optional<MemorySegment> find(String function) {
        return FUNCTIONS.computeIfAbsent(
                function, name -> LINKER.defaultLookup().find(name));
    }

    public static int call(String function, long... arguments) {
        long[] a = Arrays.copyOf(arguments, WORDS);
        try {
            return (int) CALL.invokeExact(find(function).orElseThrow(), a[0], a[1], a[2], a[3], a[4], a[5]);
        } catch (Throwable e) {
            throw new IllegalStateException("cannot call " + function, e);
        }
    }
}
