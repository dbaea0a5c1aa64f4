package dev.troupe.internal.pmix;

import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.FunctionDescriptor;
import java.lang.foreign.Linker;
import java.lang.foreign.MemoryLayout;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.SymbolLookup;
import java.lang.foreign.ValueLayout;
import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.util.Arrays;
import java.util.Collections;

/**
 * The functions of libpmix. All their parameters are integers or pointers, which on 64-bit Linux each take one register or one
 * word of the stack. So one signature of eight longs serves for all, which spares a launch the making of a dozen stubs.
 */
@SuppressWarnings("restricted") // It is started with native access.
final class PmixLibrary {
    static final int SUCCESS = 0;
    static final int NOT_FOUND = -46;
    static final int NOT_SUPPORTED = -47;
    static final int DONE_AT_ONCE = -157;
    static final int ALL_RANKS = -2;

    /** A process is its namespace, and then its rank. */
    private static final int RANK_OFFSET = 256;

    static final int PROCESS_BYTES = RANK_OFFSET + Integer.BYTES;

    private static final int WORDS = 8;
    private static final FunctionDescriptor ANY = FunctionDescriptor.of(
            ValueLayout.JAVA_LONG,
            Collections.nCopies(WORDS, ValueLayout.JAVA_LONG).toArray(MemoryLayout[]::new));
    private static final MethodHandle CALL = Linker.nativeLinker().downcallHandle(ANY);
    private static final MemorySegment MEMORY = MemorySegment.NULL.reinterpret(Long.MAX_VALUE);

    /** A function that the library calls. What is an {@code int} there must be cast to one. */
    interface Upcall {
        int call(long[] arguments) throws IOException;
    }

    private final SymbolLookup symbols;

    /** Throws {@link IllegalArgumentException} unless the file is a libpmix of version 4.2 or later. */
    PmixLibrary(String file) {
        symbols = SymbolLookup.libraryLookup(file, Arena.global());
        if (symbols.find("PMIx_Info_list_convert").isEmpty()) {
            throw new IllegalArgumentException(file + " is too old");
        }
    }

    long addressOf(String function) {
        return symbols.findOrThrow(function).address();
    }

    long call(String function, long... arguments) {
        return call(addressOf(function), arguments);
    }

    /** Calls a function that returns a status. */
    void check(String function, long... arguments) throws IOException {
        int status = (int) call(function, arguments);
        if (status != SUCCESS && status != DONE_AT_ONCE) {
            throw new IOException(function + " has failed with " + textAt(call("PMIx_Error_string", status)));
        }
    }

    static long call(long function, long... arguments) {
        long[] a = Arrays.copyOf(arguments, WORDS);
        try {
            return (long)
                    CALL.invokeExact(MemorySegment.ofAddress(function), a[0], a[1], a[2], a[3], a[4], a[5], a[6], a[7]);
        } catch (Throwable e) {
            throw new IllegalStateException("cannot call libpmix", e);
        }
    }

    /** Returns a pointer to the function. If that throws, the JVM ends, and the launch with it. */
    static long pointerTo(Upcall function) {
        try {
            MethodHandle target = MethodHandles.lookup()
                    .findStatic(PmixLibrary.class, "enter", ANY.toMethodType().insertParameterTypes(0, Upcall.class));
            return Linker.nativeLinker()
                    .upcallStub(target.bindTo(function), ANY, Arena.global())
                    .address();
        } catch (ReflectiveOperationException e) {
            throw new LinkageError("the method is below", e);
        }
    }

    @SuppressWarnings("unused") // By its handle.
    private static long enter(Upcall function, long a, long b, long c, long d, long e, long f, long g, long h)
            throws IOException {
        return function.call(new long[] {a, b, c, d, e, f, g, h});
    }

    /** Returns zeroed memory that lasts as long as the process. */
    static long allocate(long bytes) {
        return Arena.global().allocate(bytes, Long.BYTES).address();
    }

    static long text(String text) {
        return Arena.global().allocateFrom(text).address();
    }

    static long process(String namespace, int rank) {
        long process = allocate(PROCESS_BYTES);
        MEMORY.setString(process, namespace);
        MEMORY.set(ValueLayout.JAVA_INT, process + RANK_OFFSET, rank);
        return process;
    }

    static int rankAt(long process) {
        return MEMORY.get(ValueLayout.JAVA_INT, process + RANK_OFFSET);
    }

    static String textAt(long address) {
        return MEMORY.getString(address);
    }

    static long wordAt(long address) {
        return MEMORY.get(ValueLayout.JAVA_LONG, address);
    }

    static void setWord(long address, long value) {
        MEMORY.set(ValueLayout.JAVA_LONG, address, value);
    }

    static byte[] bytesAt(long address, long count) {
        return address == 0 ? new byte[0] : MEMORY.asSlice(address, count).toArray(ValueLayout.JAVA_BYTE);
    }

    /** Calls a {@code pmix_modex_cbfunc_t}, which frees the copy that it gets. */
    void deliver(long callback, long itsData, int status, byte[] bytes) {
        long copy = bytes.length == 0 ? 0 : call("malloc", bytes.length);
        MemorySegment.copy(MemorySegment.ofArray(bytes), 0, MEMORY, copy, bytes.length);
        call(callback, status, copy, bytes.length, itsData, addressOf("free"), copy);
    }
}
