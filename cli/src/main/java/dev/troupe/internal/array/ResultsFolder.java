package dev.troupe.internal.array;

import static java.util.Objects.requireNonNull;

import com.fasterxml.jackson.core.JacksonException;
import com.fasterxml.jackson.databind.ObjectMapper;
import dev.troupe.Blob;
import dev.troupe.internal.home.AtomicFile;
import dev.troupe.internal.spawn.FolderLock;
import dev.troupe.internal.spawn.Folders;
import java.io.File;
import java.io.FileOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.charset.StandardCharsets;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.BitSet;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.UUID;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * An array's results: a folder for each item by its number, which is renamed into place once it is whole, unless
 * all its files are empty. A result that is no longer
 * its number's goes to {@code earlier}, by its key, and comes back if an item has that key again.
 */
public final class ResultsFolder implements AutoCloseable {
    /** The names in an item's folder that no output may have. */
    public static final Set<String> RESERVED = Set.of("stdout", "stderr", ".item.json", ".unsure");

    private static final String FORMAT = "1";
    private static final String RECORD = ".item.json";
    private static final String UNSURE = ".unsure";
    private static final String SURVEY = ".troupe-map/node.json";
    private static final String EDITS = ".troupe-map/edits-in-place";
    private static final Pattern NUMBER = Pattern.compile("[1-9]\\d{0,17}");
    private static final ObjectMapper JSON = new ObjectMapper();

    // So many records are kept for the summary, which would take a twentieth of a quick array to read them again.
    private static final int MOST_RECENT = 20_000;
    private static final int SHORT_ITEM = 200;

    private final Path root;
    private final Path earlier;
    private final Path unfinished;
    private final FolderLock lock;

    /** The items whose results this run has stored, by number less one, and the records of the first of them. */
    private final BitSet stored = new BitSet();

    private final Map<Long, ItemRecord> recent = new HashMap<>();
    private boolean beganEmpty;

    private ResultsFolder(Path root, FolderLock lock) {
        this.root = root;
        this.lock = lock;
        earlier = root.resolve("earlier");
        unfinished = root.resolve(".troupe-map/unfinished");
    }

    public static ResultsFolder open(Path root) throws IOException {
        Path own = root.resolve(".troupe-map");
        if (!Files.exists(own)) {
            try (Stream<Path> others = Files.list(Files.createDirectories(root))) {
                Optional<String> taken = others.map(each -> String.valueOf(each.getFileName()))
                        .filter(ResultsFolder::isForResults)
                        .findAny();
                if (taken.isPresent()) {
                    throw new IOException(root.resolve(taken.get())
                            + " is not an array's result; give another folder with --results");
                }
            }
        }
        FolderLock lock =
                FolderLock.tryTake(own).orElseThrow(() -> new IOException("another array is writing to " + root));
        try {
            Path format = own.resolve("format");
            if (!Files.exists(format)) {
                AtomicFile.replace(format, (FORMAT + "\n").getBytes(StandardCharsets.UTF_8));
            } else if (!Files.readString(format).strip().equals(FORMAT)) {
                throw new IOException(root + " was written by a newer release of Troupe");
            }
            ResultsFolder folder = new ResultsFolder(root, lock);
            Folders.delete(folder.unfinished);
            Files.createDirectory(folder.unfinished);
            folder.beganEmpty = folder.isEmpty();
            return folder;
        } catch (IOException | RuntimeException e) {
            lock.close();
            throw e;
        }
    }

    private static boolean isForResults(String name) {
        return NUMBER.matcher(name).matches()
                || Set.of("summary.csv", "earlier", ".troupe-map").contains(name);
    }

    /** Takes an absolute path. The folder may have other files too, as when it is the working folder. */
    boolean owns(Path file) {
        return owns(root, file);
    }

    static boolean owns(Path root, Path file) {
        Path top = root.toAbsolutePath().normalize();
        return file.startsWith(top)
                && isForResults(top.relativize(file).getName(0).toString());
    }

    Path folderOf(long number) {
        return root.resolve(Long.toString(number));
    }

    /** Returns whether it has no result, of this run or an earlier one. */
    boolean isEmpty() throws IOException {
        try (Stream<Path> all = Files.list(root)) {
            return all.allMatch(each -> each.endsWith(".troupe-map"));
        }
    }

    Path summary() {
        return root.resolve("summary.csv");
    }

    /** Returns null if the item has no record, or one that a crash has cut short. */
    @Nullable
    ItemRecord recordOf(long number) throws IOException {
        if (beganEmpty && !stored.get((int) number - 1)) {
            return null;
        } else if (recent.containsKey(number)) {
            return recent.get(number);
        }
        File file = folderOf(number).resolve(RECORD).toFile();
        try {
            return file.isFile() ? JSON.readValue(file, ItemRecord.class) : null;
        } catch (JacksonException _) {
            return null;
        }
    }

    Optional<NodeSurvey> survey() throws IOException {
        File file = root.resolve(SURVEY).toFile();
        return file.exists() ? Optional.of(JSON.readValue(file, NodeSurvey.class)) : Optional.empty();
    }

    void keep(NodeSurvey survey) throws IOException {
        AtomicFile.replace(root.resolve(SURVEY), JSON.writeValueAsBytes(survey));
    }

    /** Replaces a record, and leaves the files beside it. */
    void amend(long number, ItemRecord record) throws IOException {
        AtomicFile.replace(folderOf(number).resolve(RECORD), JSON.writeValueAsBytes(record));
    }

    long storedAtMs(long number) {
        return folderOf(number).resolve(RECORD).toFile().lastModified();
    }

    /** Returns the file that a user deletes to say that the item itself has changed those which it lists. */
    Path unsureOf(long number) {
        return folderOf(number).resolve(UNSURE);
    }

    /** They are kept by its text, as it writes the same files when its program or its number has changed. */
    private File writtenFileOf(String item) {
        return root.resolve(".troupe-map/written/" + UUID.nameUUIDFromBytes(item.getBytes(StandardCharsets.UTF_8)))
                .toFile();
    }

    /** Returns the files that an item is known to write, from the runs in which it was not watched. */
    Set<String> writtenBy(String item) throws IOException {
        File file = writtenFileOf(item);
        try {
            return file.isFile() ? Set.copyOf(List.of(JSON.readValue(file, String[].class))) : Set.of();
        } catch (JacksonException _) {
            return Set.of();
        }
    }

    void addWritten(String item, Collection<String> files) throws IOException {
        Set<String> all = new TreeSet<>(writtenBy(item));
        if (all.addAll(files)) {
            all.removeIf(file -> !new File(file).isFile());
            Files.createDirectories(root.resolve(".troupe-map/written"));
            JSON.writeValue(writtenFileOf(item), all);
        }
    }

    /** Returns whether an item has changed a file that it had read, so that running all again could do harm. */
    boolean hasEditsInPlace() {
        return Files.exists(root.resolve(EDITS));
    }

    void noteEditInPlace() throws IOException {
        if (!hasEditsInPlace()) {
            Files.createFile(root.resolve(EDITS));
        }
    }

    boolean isWhole(long number, ItemRecord record) {
        return record.sizes().entrySet().stream().allMatch(size -> {
            File file = folderOf(number).resolve(size.getKey()).toFile();
            return file.isFile() && file.length() == size.getValue();
        });
    }

    /** Clears a number's place. */
    void setAside(long number) throws IOException {
        Path folder = folderOf(number);
        if (!Files.exists(folder, LinkOption.NOFOLLOW_LINKS)) {
            return;
        }
        ItemRecord record = recordOf(number);
        Path place = Files.createDirectories(earlier).resolve(record == null ? "unknown" : record.key());
        if (Files.exists(place)) {
            Files.move(place, earlier.resolve(place.getFileName() + "-" + UUID.randomUUID()));
        }
        Files.move(folder, place);
        recent.remove(number);
    }

    void setAsideAfter(long last) throws IOException {
        try (DirectoryStream<Path> all = Files.newDirectoryStream(root)) {
            for (Path each : all) {
                String name = String.valueOf(each.getFileName());
                if (NUMBER.matcher(name).matches() && Long.parseLong(name) > last) {
                    setAside(Long.parseLong(name));
                }
            }
        }
    }

    void bringBack(long number, String key) throws IOException {
        if (earlier.resolve(key).toFile().exists() && !folderOf(number).toFile().exists()) {
            Files.move(earlier.resolve(key), folderOf(number));
        }
    }

    void store(long number, ItemRecord record, Map<String, Blob> files) throws IOException {
        // Empty files cannot be seen half-written, and a folder counts only with its record.
        boolean inPlace = files.values().stream().allMatch(file -> file.size() == 0)
                && folderOf(number).toFile().mkdir();
        Path draft = inPlace ? folderOf(number) : Files.createDirectory(unfinished.resolve(Long.toString(number)));
        for (Map.Entry<String, Blob> file : files.entrySet()) {
            Path target = draft.resolve(file.getKey());
            if (file.getKey().contains("/")) {
                Files.createDirectories(requireNonNull(target.getParent()));
            }
            try (OutputStream out = new FileOutputStream(target.toFile());
                    InputStream content =
                            file.getValue().size() == 0 ? null : file.getValue().open()) {
                if (content != null) {
                    content.transferTo(out);
                }
            }
        }
        if (record.unsure() != null) {
            Files.write(draft.resolve(UNSURE), record.unsure());
        }
        JSON.writeValue(draft.resolve(RECORD).toFile(), record);
        if (!inPlace) {
            moveIntoPlace(draft, number);
        }
        stored.set((int) number - 1);
        recent.remove(number);
        if (recent.size() < MOST_RECENT
                && record.error() == null
                && record.stamps().isEmpty()
                && record.item().length() < SHORT_ITEM) {
            recent.put(number, record);
        }
    }

    private void moveIntoPlace(Path draft, long number) throws IOException {
        ItemRecord last = recordOf(number);
        if (last != null && last.error() != null) {
            Folders.delete(folderOf(number));
        } else if (folderOf(number).toFile().exists()) {
            setAside(number);
        }
        Files.move(draft, folderOf(number), StandardCopyOption.ATOMIC_MOVE);
    }

    @Override
    public void close() throws IOException {
        lock.close();
    }
}
