package dev.troupe.internal.watch;

import java.util.Map;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The system calls that can change a file which is open, with their numbers on x86-64 and on ARM64, and the argument that has the file. */
enum DescriptorCall {
    WRITE(1, 64, 0),
    PWRITE(18, 68, 0),
    WRITEV(20, 66, 0),
    PWRITEV(296, 70, 0),
    PWRITEV2(328, 287, 0),
    FTRUNCATE(77, 46, 0),
    FALLOCATE(285, 47, 0),
    SENDFILE(40, 71, 0),
    SPLICE(275, 76, 2),
    COPY_FILE_RANGE(326, 285, 2),
    IOCTL(16, 29, 0),
    UTIMENSAT(280, 88, 0),
    /** A file system on a server may set the time only at these. */
    FSYNC(74, 82, 0),
    FDATASYNC(75, 83, 0),
    CLOSE(3, 57, 0),
    /** Only if the mapping is shared. */
    MMAP(9, 222, 4),
    /** It names no file, and writes later. */
    IO_SETUP(206, 0, 0);

    private static final Map<Integer, DescriptorCall> BY_NUMBER =
            Stream.of(values()).collect(Collectors.toMap(call -> call.number, Function.identity()));

    private static final int FLAGS_OF_MMAP = 3;
    private static final int SHARED = 1;

    private final int number;
    final int argument;

    DescriptorCall(int onX86, int onArm, int argument) {
        number = SystemCall.isArm() ? onArm : onX86;
        this.argument = argument;
    }

    static @Nullable DescriptorCall of(int number, long[] arguments) {
        DescriptorCall call = BY_NUMBER.get(number);
        return call == MMAP && (arguments[FLAGS_OF_MMAP] & SHARED) == 0 ? null : call;
    }
}
