package dev.troupe.internal.watch;

import java.util.Map;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The system calls at which a watched program stops, with their numbers on x86-64 and on ARM64, which lacks the older ones. */
enum SystemCall {
    OPEN(2, -1),
    CREAT(85, -1),
    OPENAT(257, 56),
    OPENAT2(437, 437),
    EXECVE(59, 221),
    EXECVEAT(322, 281),
    STAT(4, -1),
    LSTAT(6, -1),
    NEWFSTATAT(262, 79),
    STATX(332, 291),
    ACCESS(21, -1),
    FACCESSAT(269, 48),
    FACCESSAT2(439, 439),
    READLINK(89, -1),
    READLINKAT(267, 78),
    CHDIR(80, 49),
    GETDENTS(78, -1),
    GETDENTS64(217, 61),
    TRUNCATE(76, 45),
    CHMOD(90, -1),
    FCHMODAT(268, 53),
    /** Only with a name. */
    UTIMENSAT(280, 88, 1, -1),
    MKDIR(83, -1),
    MKDIRAT(258, 34),
    MKNOD(133, -1),
    MKNODAT(259, 33),
    RMDIR(84, -1),
    UNLINK(87, -1),
    UNLINKAT(263, 35),
    RENAME(82, -1),
    RENAMEAT(264, 38),
    RENAMEAT2(316, 276),
    LINK(86, -1),
    LINKAT(265, 37),
    SYMLINK(88, -1),
    SYMLINKAT(266, 36),
    BIND(49, 200),
    LISTEN(50, 201),
    CONNECT(42, 203),
    /** Only with an address. */
    SENDTO(44, 206, 5, -1),
    MOUNT(165, 40),
    MOVE_MOUNT(429, 429),
    CHROOT(161, 51),
    PIVOT_ROOT(155, 41),
    SETNS(308, 268),
    OPEN_BY_HANDLE_AT(304, 265),
    PTRACE(101, 117),
    /** Only with {@code CLONE_UNTRACED}. */
    CLONE(56, 220, 0, 0x00800000);

    private static final Map<Integer, SystemCall> BY_NUMBER = Stream.of(values())
            .filter(call -> call.number >= 0)
            .collect(Collectors.toMap(call -> call.number, Function.identity()));

    /** Negative if this machine has no such call. */
    final int number;

    /** Unless these are 0, the program stops only if that argument has one of these bits. */
    final int bits;

    final int argument;

    SystemCall(int onX86, int onArm) {
        this(onX86, onArm, 0, 0);
    }

    SystemCall(int onX86, int onArm, int argument, int bits) {
        number = isArm() ? onArm : onX86;
        this.argument = argument;
        this.bits = bits;
    }

    /** Returns whether a call with these arguments is one to stop at. */
    boolean matters(long[] arguments) {
        return bits == 0 || (arguments[argument] & bits) != 0;
    }

    static boolean isArm() {
        return System.getProperty("os.arch").equals("aarch64");
    }

    static @Nullable SystemCall of(int number) {
        return BY_NUMBER.get(number);
    }
}
