package dev.troupe.internal.journal;

import static java.util.Objects.requireNonNull;

import com.fasterxml.jackson.databind.JsonNode;
import dev.troupe.TroupeException;
import dev.troupe.internal.home.AtomicFile;
import dev.troupe.internal.home.Home;
import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** A node's hold on its state directory, and what it remembers there. Files that are not its own are left alone. */
public final class StateDirectory implements AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(StateDirectory.class);
    private static final String MEMORY = "member.json";
    private static final String LOCK = "member.lock";
    private static final String JOURNAL = "journal.mv.db";

    /** Closing any descriptor of a file drops the process's lock on it, so a second user here must not open it. */
    private static final Set<Path> HELD = ConcurrentHashMap.newKeySet();

    public enum Owner {
        SOLE_HEAD("a cluster's only head"),
        SHARED_HEAD("one of several heads"),
        OTHER("a node that is not a head");

        private final String words;

        Owner(String words) {
            this.words = words;
        }
    }

    private record Memory(int format, Owner owner, @Nullable ClusterIdentity lineage, List<String> members) {
        Memory {
            requireNonNull(owner);
            members = List.copyOf(members);
        }
    }

    private final Path path;
    /** What to remove if the node never joins, so that a refused start leaves nothing. */
    private final Deque<Path> created = new ArrayDeque<>();

    private @Nullable Path held;
    private @Nullable FileChannel lock;
    private Memory memory;

    private StateDirectory(Path path, Owner owner) {
        this.path = path;
        this.memory = new Memory(Schema.FORMAT, owner, null, List.of());
    }

    /** Locks a directory and reads it, or throws {@link TroupeException} and leaves it as it was. */
    public static StateDirectory open(Path path, Owner owner) {
        StateDirectory directory = new StateDirectory(path.toAbsolutePath().normalize(), owner);
        try {
            directory.lock();
            directory.load();
            return directory;
        } catch (IOException e) {
            directory.close();
            throw new TroupeException("the state directory " + directory + " cannot be used: " + e);
        } catch (TroupeException e) {
            directory.close();
            throw e;
        }
    }

    /** Returns whether a node holds a directory. Only a process that runs no node may ask, or it would lose its lock. */
    public static boolean isInUse(Path path) throws IOException {
        try (FileChannel file = FileChannel.open(path.resolve(LOCK), StandardOpenOption.WRITE)) {
            return file.tryLock() == null;
        } catch (NoSuchFileException _) {
            return false;
        }
    }

    /** Returns the cluster that the node last belonged to. */
    public synchronized Optional<ClusterIdentity> lineage() {
        return Optional.ofNullable(memory.lineage());
    }

    /** Returns the other members that the node last knew, as {@code HOST:PORT}. */
    public synchronized List<String> members() {
        return memory.members();
    }

    public synchronized void remember(ClusterIdentity lineage, List<String> members) throws IOException {
        Memory next = new Memory(Schema.FORMAT, memory.owner(), lineage, members);
        if (lock != null && !next.equals(memory)) {
            created.clear();
            store(next);
        }
    }

    @Override
    public synchronized void close() {
        try (FileChannel _ = lock) {
            while (!created.isEmpty()) {
                Files.deleteIfExists(created.removeLast());
            }
        } catch (IOException e) {
            LOG.debug("The state directory {} was not tidied", path, e);
        }
        lock = null;
        if (held != null) {
            HELD.remove(held);
            held = null;
        }
    }

    @Override
    public String toString() {
        return path.toString();
    }

    Path journalFile() {
        return path.resolve(JOURNAL);
    }

    TroupeException damaged(String how) {
        return new TroupeException("the state directory " + path + " is damaged: " + how
                + "; restore it, or use an empty one to start a new cluster. For a cluster of 'troupe up',"
                + " 'troupe up --fresh' discards it, with all its jobs' results");
    }

    private void lock() throws IOException {
        if (Files.isRegularFile(path)) {
            throw new TroupeException("the state directory " + path + " is a file; give a folder");
        }
        for (Path missing = path; missing != null && Files.notExists(missing); missing = missing.getParent()) {
            created.addFirst(missing);
        }
        Home.create(path);
        Path real = path.toRealPath();
        if (HELD.add(real)) {
            held = real;
            boolean absent = Files.notExists(path.resolve(LOCK));
            lock = FileChannel.open(Home.createFile(path.resolve(LOCK)), StandardOpenOption.WRITE);
            if (lock.tryLock() != null) {
                if (absent) {
                    created.addLast(path.resolve(LOCK));
                }
                return;
            }
        }
        throw new TroupeException(
                "the state directory " + path + " is locked by a node that is running; give each node its own");
    }

    private void load() throws IOException {
        Path file = path.resolve(MEMORY);
        if (Files.notExists(file)) {
            if (Files.exists(journalFile())) {
                throw damaged(MEMORY + " is missing");
            }
            created.addAll(List.of(file, journalFile()));
            store(memory);
            return;
        }
        Memory found = parse(Files.readAllBytes(file));
        if (found.owner() == memory.owner()) {
            memory = found;
        } else if (found.owner() == Owner.OTHER) {
            // Such a node kept only its cluster's id, which a head takes from its journal.
            store(memory);
        } else {
            throw new TroupeException("the state directory " + path + " belongs to " + found.owner().words
                    + ", but this is " + memory.owner().words);
        }
    }

    private Memory parse(byte[] bytes) {
        try {
            JsonNode tree = Json.read(bytes, JsonNode.class);
            int format = tree == null ? 0 : tree.path("format").asInt();
            if (format < 1) {
                throw damaged(MEMORY + " has no format version");
            }
            Schema.requireKnown(format, "the state directory " + path);
            return requireNonNull(Json.read(bytes, Memory.class));
        } catch (IOException _) {
            throw damaged(MEMORY + " is not what Troupe wrote");
        }
    }

    private void store(Memory next) throws IOException {
        Path file = path.resolve(MEMORY);
        AtomicFile.replace(file, Home.createFile(AtomicFile.draftOf(file)), true, out -> out.write(Json.write(next)));
        syncNames();
        memory = next;
    }

    /** Forces the names of the directory's files to the disk, which syncing a file does not. */
    void syncNames() throws IOException {
        try (FileChannel names = FileChannel.open(path)) {
            names.force(true);
        }
    }
}
