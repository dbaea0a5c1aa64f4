package dev.troupe.internal.node;

import dev.troupe.internal.process.OwnedProcess;
import dev.troupe.internal.process.TemporaryFolder;
import dev.troupe.internal.wire.ProcessCall;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.channels.FileChannel;
import java.nio.channels.FileLock;
import java.nio.file.LinkOption;
import java.nio.file.StandardOpenOption;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * The CPUs that a rank is bound to. Each is a locked byte of one file, so that a user's nodes on one machine keep out of each other's
 * way, and a node that dies holds none.
 */
final class CoreClaim implements AutoCloseable {
    private static final String TASKSET = "taskset";

    /** A rankfile may give one CPU to several ranks of its launch. */
    private record Holding(FileLock lock, int launch, Set<CoreClaim> claims) {}

    private static final Map<Integer, Holding> HELD = new HashMap<>();

    /** Is open only while a CPU is held. There is one, as closing any channel to a file drops all of a process's locks on it. */
    private static @Nullable FileChannel locks;

    private final List<Integer> cpus = new ArrayList<>();

    private CoreClaim() {}

    /** Throws with words for the user if the CPUs are not free. */
    static synchronized CoreClaim of(ProcessCall.Binding binding, int launch) throws IOException {
        if (!OwnedProcess.isInstalled(TASKSET)) {
            throw new IOException(
                    "binding needs Linux and its taskset, of the package util-linux; or give --bind-to none");
        }
        CoreClaim claim = new CoreClaim();
        try {
            CpuLayout layout = CpuLayout.ofThisProcess();
            if (binding.named() != null) {
                for (int cpu : layout.named(binding.named())) {
                    if (!claim.take(cpu, launch, true)) {
                        throw new IOException("another launch is bound to one of its cores, slot=" + binding.named());
                    }
                }
                return claim;
            }
            for (int cpu : layout.spread()) {
                if (claim.take(cpu, launch, false) && claim.cpus.size() == binding.count()) {
                    return claim;
                }
            }
            throw new IOException("it is to be bound to " + binding.count() + " of the machine's "
                    + layout.spread().size() + " cores, but other ranks leave " + claim.cpus.size()
                    + "; ask for fewer, or give --bind-to none");
        } catch (IOException | RuntimeException e) {
            claim.close();
            throw e;
        }
    }

    private boolean take(int cpu, int launch, boolean shares) throws IOException {
        Holding holding = HELD.get(cpu);
        if (holding == null) {
            if (locks == null) {
                locks = FileChannel.open(
                        TemporaryFolder.STANDARD.resolve("troupe-cores-" + System.getProperty("user.name")),
                        Set.of(StandardOpenOption.CREATE, StandardOpenOption.WRITE, LinkOption.NOFOLLOW_LINKS),
                        PosixFilePermissions.asFileAttribute(PosixFilePermissions.fromString("rw-------")));
            }
            FileLock lock = locks.tryLock(cpu, 1, false);
            if (lock == null) {
                return false;
            }
            holding = new Holding(lock, launch, new HashSet<>());
            HELD.put(cpu, holding);
        } else if (!shares || holding.launch != launch) {
            return false;
        }
        holding.claims.add(this);
        cpus.add(cpu);
        return true;
    }

    /** Returns the command that runs its further arguments on these CPUs. */
    List<String> wrapper() {
        return List.of(TASKSET, "-c", cpus.stream().map(String::valueOf).collect(Collectors.joining(",")));
    }

    @Override
    public void close() {
        synchronized (CoreClaim.class) {
            try {
                for (int cpu : cpus) {
                    Holding holding = HELD.get(cpu);
                    if (holding != null && holding.claims.remove(this) && holding.claims.isEmpty()) {
                        HELD.remove(cpu);
                        holding.lock.release();
                    }
                }
                if (HELD.isEmpty() && locks != null) {
                    locks.close();
                    locks = null;
                }
            } catch (IOException e) {
                throw new UncheckedIOException(e);
            }
        }
    }
}
