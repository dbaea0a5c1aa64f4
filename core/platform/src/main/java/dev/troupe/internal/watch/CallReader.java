package dev.troupe.internal.watch;

import static dev.troupe.internal.process.NativeCalls.call;
import static dev.troupe.internal.watch.StoppedThread.WORKING_FOLDER;

import dev.troupe.internal.watch.Trace.Use;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.Map;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Works out what each system call is about to use. */
final class CallReader {
    private static final int ACCESS_MODE = 3;
    private static final int WRITE_ONLY = 1;
    private static final int CREATE = 0x40;
    private static final int EXCLUSIVE = 0x80;
    private static final int TRUNCATE = 0x200;
    private static final int APPEND = 0x400;
    private static final int PATH_ONLY = 0x200000;
    private static final int EXCHANGE = 2;
    private static final int SET_USER = 0x800;
    private static final int SET_GROUP = 0x400;
    private final UseRecorder recorder;
    private final SocketCalls sockets;
    private final PythonImports imports = new PythonImports();

    CallReader(UseRecorder recorder) {
        this.recorder = recorder;
        sockets = new SocketCalls(recorder);
    }

    void read(StoppedThread thread, SystemCall call, long[] a) throws IOException {
        switch (call) {
            case OPEN -> open(thread, WORKING_FOLDER, a[0], a[1]);
            case CREAT -> open(thread, WORKING_FOLDER, a[0], WRITE_ONLY | CREATE | TRUNCATE);
            case OPENAT -> open(thread, a[0], a[1], a[2]);
            case OPENAT2 ->
                open(
                        thread,
                        a[0],
                        a[1],
                        ByteBuffer.wrap(thread.read(a[2], Long.BYTES))
                                .order(ByteOrder.nativeOrder())
                                .getLong());
            case TRUNCATE -> open(thread, WORKING_FOLDER, a[0], a[1] == 0 ? WRITE_ONLY | TRUNCATE : WRITE_ONLY);
            case EXECVE -> execute(thread, find(thread, WORKING_FOLDER, a[0], true));
            case EXECVEAT -> execute(thread, find(thread, a[0], a[1], true));
            case STAT, LSTAT, ACCESS -> look(thread, find(thread, WORKING_FOLDER, a[0], Use.LOOK));
            case READLINK, CHDIR -> look(thread, find(thread, WORKING_FOLDER, a[0], true));
            case NEWFSTATAT, STATX, FACCESSAT, FACCESSAT2 -> look(thread, find(thread, a[0], a[1], Use.LOOK));
            case READLINKAT -> look(thread, find(thread, a[0], a[1], true));
            case CHMOD -> alter(find(thread, WORKING_FOLDER, a[0], true), Use.PERMIT);
            case FCHMODAT -> alter(find(thread, a[0], a[1], true), Use.PERMIT);
            case UTIMENSAT -> alter(find(thread, a[0], a[1], Use.LOOK), Use.UPDATE);
            case GETDENTS, GETDENTS64 -> {
                Path folder = thread.pathOf(a[0]);
                note(folder, imports.explainsListing(thread, folder) ? Use.IMPORT : Use.LIST);
            }
            case MKDIR, MKNOD -> make(find(thread, WORKING_FOLDER, a[0], false));
            case MKDIRAT, MKNODAT -> make(find(thread, a[0], a[1], false));
            case SYMLINK -> make(find(thread, WORKING_FOLDER, a[1], false));
            case SYMLINKAT -> make(find(thread, a[1], a[2], false));
            case RMDIR, UNLINK -> note(find(thread, WORKING_FOLDER, a[0], false), Use.LOOK, Use.WRITE);
            case UNLINKAT -> note(find(thread, a[0], a[1], false), Use.LOOK, Use.WRITE);
            case RENAME -> rename(thread, new long[] {WORKING_FOLDER, a[0], WORKING_FOLDER, a[1]}, false);
            case RENAMEAT -> rename(thread, a, false);
            case RENAMEAT2 -> rename(thread, a, (a[4] & EXCHANGE) != 0);
            case LINK -> link(thread, new long[] {WORKING_FOLDER, a[0], WORKING_FOLDER, a[1]});
            case LINKAT -> link(thread, a);
            case BIND -> make(sockets.bind(thread, a[1], a[2]));
            case LISTEN -> sockets.listen(thread.addressOf(a[0]));
            case CONNECT -> sockets.connect(thread, a[1], a[2]);
            case SENDTO -> sockets.connect(thread, a[4], a[5]);
            case MOUNT, MOVE_MOUNT, CHROOT, PIVOT_ROOT, SETNS, OPEN_BY_HANDLE_AT ->
                recorder.missed("it has a view of the files that is not its node's, as a container does");
            case PTRACE, CLONE -> recorder.hindered("it traces a process, as a debugger or a leak checker does");
        }
    }

    /** The kernel has opened a new program's interpreter and loader by itself. */
    void started(StoppedThread thread) throws IOException {
        for (Path file : thread.mappedFiles()) {
            recorder.note(file, Use.READ);
        }
        recorder.started(thread);
        // That of a script stands first, as its first line has it.
        byte[] name = thread.programsName();
        Path interpreter = name.length > 0 && name[0] == '/' ? thread.absolute(WORKING_FOLDER, name) : null;
        if (interpreter != null) {
            recorder.note(recorder.resolve(thread.id(), interpreter, Use.READ), Use.READ);
        }
    }

    void ended(int thread) {
        imports.ended(thread);
    }

    private @Nullable Path find(StoppedThread thread, long folder, long name, boolean followLast) throws IOException {
        return find(thread, folder, name, followLast ? Use.READ : null);
    }

    private @Nullable Path find(StoppedThread thread, long folder, long name, @Nullable Use ofLink) throws IOException {
        Path path = thread.pathAt(folder, name);
        return path == null ? null : recorder.resolve(thread.id(), path, ofLink);
    }

    private void note(@Nullable Path path, Use... uses) {
        if (path != null) {
            Arrays.stream(uses).forEach(use -> recorder.note(path, use));
        }
    }

    private void open(StoppedThread thread, long folder, long name, long flags) throws IOException {
        Path path = find(thread, folder, name, (flags & PATH_ONLY) != 0 ? Use.LOOK : Use.READ);
        if (path == null || (flags & PATH_ONLY) != 0 || Files.isDirectory(path)) {
            look(thread, path);
            return;
        }
        boolean there = Files.exists(path);
        boolean creates = (flags & CREATE) != 0;
        if (creates && !there) {
            noteIfBarred(path);
        }
        if (there && creates && (flags & EXCLUSIVE) != 0) {
            note(path, Use.LOOK);
        } else if (!there && !creates) {
            note(path, Use.READ);
        } else if ((flags & TRUNCATE) != 0) {
            note(path, Use.WRITE);
        } else if ((flags & APPEND) != 0 && (flags & EXCLUSIVE) == 0) {
            note(path, Use.APPEND, (flags & ACCESS_MODE) == WRITE_ONLY ? Use.APPEND : Use.READ);
        } else if ((flags & ACCESS_MODE) == WRITE_ONLY && Files.isRegularFile(path)) {
            note(path, Use.UPDATE);
        } else if ((flags & ACCESS_MODE) != 0 && Files.isRegularFile(path)) {
            note(path, Use.READ, Use.UPDATE);
        } else {
            note(path, there ? Use.READ : Use.WRITE);
        }
    }

    /** A file that cannot be made leaves no sign of itself, and a program may go on without it. */
    private void noteIfBarred(Path file) {
        Path folder = file.getParent();
        if (folder != null && !(Files.isDirectory(folder) && Files.isWritable(folder))) {
            note(folder, Use.LOOK);
        }
    }

    private void alter(@Nullable Path path, Use use) {
        note(path, path != null && Files.exists(path) ? use : Use.LOOK);
    }

    void execute(StoppedThread thread, @Nullable Path program) throws IOException {
        if (program == null || !Files.isRegularFile(program)) {
            note(program, Use.LOOK);
            return;
        }
        note(program, Use.READ);
        recorder.runs(program);
        Map<String, Object> status = Files.readAttributes(program, "unix:mode,uid,gid");
        int mode = (Integer) status.getOrDefault("mode", 0);
        long name = thread.arena().allocateFrom(program.toString()).address();
        long capabilities = thread.arena().allocateFrom("security.capability").address();
        boolean gains = ((mode & SET_USER) != 0
                        && !status.getOrDefault("uid", 0).equals(call("geteuid")))
                || ((mode & SET_GROUP) != 0 && !status.getOrDefault("gid", 0).equals(call("getegid")))
                || (call("geteuid") != 0 && call("getxattr", name, capabilities) > 0);
        if (gains) {
            recorder.hindered("it starts " + program + ", which has privileges of its own");
        }
    }

    private void look(StoppedThread thread, @Nullable Path path) {
        if (path != null) {
            recorder.note(path, Use.LOOK);
            imports.looked(thread.id(), path);
        }
    }

    private void make(@Nullable Path path) {
        if (path == null || Files.exists(path, LinkOption.NOFOLLOW_LINKS)) {
            note(path, Use.LOOK);
        } else {
            noteIfBarred(path);
            note(path, Use.WRITE);
        }
    }

    private void rename(StoppedThread thread, long[] a, boolean exchange) throws IOException {
        Path from = find(thread, a[0], a[1], false);
        Path to = find(thread, a[2], a[3], false);
        if (from == null || to == null || (recorder.isOwn(from) && recorder.isOwn(to))) {
            return;
        }
        if (exchange) {
            recorder.missed("it swaps " + from + " with " + to);
        } else if (!Files.isDirectory(from, LinkOption.NOFOLLOW_LINKS)) {
            note(from, Use.READ, Use.WRITE);
            note(to, Use.WRITE);
        } else {
            // All that is in a folder moves with it.
            try (Stream<Path> all = Files.walk(from)) {
                all.limit(Trace.MOST_PATHS + 1).forEach(each -> {
                    note(each, Files.isDirectory(each, LinkOption.NOFOLLOW_LINKS) ? Use.LIST : Use.READ, Use.WRITE);
                    note(to.resolve(from.relativize(each)), Use.WRITE);
                });
            }
        }
    }

    private void link(StoppedThread thread, long[] a) throws IOException {
        Path file = find(thread, a[0], a[1], true);
        note(file, Use.READ);
        if (file != null) {
            recorder.links(file);
        }
        make(find(thread, a[2], a[3], false));
    }
}
