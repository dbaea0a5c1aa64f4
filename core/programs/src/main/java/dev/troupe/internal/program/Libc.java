package dev.troupe.internal.program;

import static java.lang.foreign.ValueLayout.ADDRESS;
import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_LONG;

import java.lang.foreign.FunctionDescriptor;
import java.lang.foreign.Linker;
import java.lang.foreign.MemoryLayout;
import java.lang.invoke.MethodHandle;
import java.util.List;

/** The calls of Linux that holding a program needs, with the constants of x86-64 and ARM64. Each returns -1 if it fails. */
enum Libc {
    MKFIFO("mkfifo", JAVA_INT, -1, ADDRESS, JAVA_INT),
    OPEN("open", JAVA_INT, 2, ADDRESS, JAVA_INT),
    CLOSE("close", JAVA_INT, -1, JAVA_INT),
    READ("read", JAVA_LONG, -1, JAVA_INT, ADDRESS, JAVA_LONG),
    WRITE("write", JAVA_LONG, -1, JAVA_INT, ADDRESS, JAVA_LONG),
    LSEEK("lseek", JAVA_LONG, -1, JAVA_INT, JAVA_LONG, JAVA_INT),
    POLL("poll", JAVA_INT, -1, ADDRESS, JAVA_LONG, JAVA_INT),
    FCNTL("fcntl", JAVA_INT, 2, JAVA_INT, JAVA_INT, JAVA_LONG),
    KILL("kill", JAVA_INT, -1, JAVA_INT, JAVA_INT),
    GETPAGESIZE("getpagesize", JAVA_INT, -1),
    INOTIFY_INIT("inotify_init1", JAVA_INT, -1, JAVA_INT),
    INOTIFY_ADD_WATCH("inotify_add_watch", JAVA_INT, -1, JAVA_INT, ADDRESS, JAVA_INT);

    static final int O_RDONLY = 0;
    static final int O_WRONLY = 1;
    static final int O_ACCMODE = 3;
    static final int O_APPEND = 0x400;
    static final int O_NONBLOCK = 0x800;
    static final int O_ASYNC = 0x2000;
    static final int O_CLOEXEC = 0x80000;
    static final int F_SETFL = 4;
    static final int F_SETOWN_EX = 15;
    static final int F_SETSIG = 10;
    static final int SEEK_DATA = 3;
    static final int IN_MODIFY = 2;
    static final short POLLIN = 1;
    static final int SIGCONT = 18;
    static final int SIGSTOP = 19;

    @SuppressWarnings("ImmutableEnumChecker") // A method handle never changes.
    private final MethodHandle handle;

    /** Takes the index at which the function's variadic arguments start, or -1 if it has none. */
    @SuppressWarnings("restricted") // Workers have native access.
    Libc(String name, MemoryLayout result, int variadic, MemoryLayout... parameters) {
        Linker linker = Linker.nativeLinker();
        List<Linker.Option> options = variadic < 0 ? List.of() : List.of(Linker.Option.firstVariadicArg(variadic));
        MethodHandle exact = linker.downcallHandle(
                linker.defaultLookup().findOrThrow(name),
                FunctionDescriptor.of(result, parameters),
                options.toArray(Linker.Option[]::new));
        handle = exact.asType(exact.type().generic()).asSpreader(Object[].class, parameters.length);
    }

    int call(Object... arguments) {
        try {
            return ((Number) (Object) handle.invokeExact(arguments)).intValue();
        } catch (Throwable e) {
            throw new IllegalStateException("cannot call " + this, e);
        }
    }
}
