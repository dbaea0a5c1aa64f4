package dev.troupe.internal.tune.store;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.util.Objects.requireNonNull;

import dev.troupe.internal.codec.ValueCodec;
import dev.troupe.internal.process.ScratchFolders;
import dev.troupe.internal.storage.FencedException;
import dev.troupe.internal.storage.FencedLog;
import dev.troupe.internal.storage.PatientStorage;
import dev.troupe.internal.storage.Storage;
import dev.troupe.internal.trial.FolderZip;
import dev.troupe.internal.tune.core.Checkpoint;
import java.io.ByteArrayOutputStream;
import java.io.FileInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.InterruptedIOException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.UUID;
import java.util.concurrent.ConcurrentHashMap;
import java.util.regex.Pattern;

/**
 * An experiment in a storage, from which any machine can make its directory again. A batch in the log {@code journal} is a line of
 * JSON, with the format and the checkpoints that were kept and dropped, and then new lines of the journal. Each checkpoint is a zip
 * in {@code checkpoints} whose name is never used twice, so a run that has been replaced can spoil nothing.
 */
final class StoredExperiment implements AutoCloseable {
    private static final int FORMAT = 1;
    private static final String CHECKPOINTS = "checkpoints";

    private final ExperimentPlace place;
    private final Storage storage;
    private final FencedLog log;
    private final PatientStorage patiently = new PatientStorage();

    /** The object of each checkpoint, by its folder in the directory. Trials that have inherited one share its object. */
    private final Map<String, String> objects = new HashMap<>();

    private final Map<Long, String> drafts = new ConcurrentHashMap<>();
    private final List<Map<String, Object>> changes = new ArrayList<>();
    private final List<String> unused = new ArrayList<>();
    private long journalBytes;

    /** It is unknown whether the log has the last batch, so no other may follow. */
    private boolean broken;

    private StoredExperiment(ExperimentPlace place, Storage storage, FencedLog log) {
        this.place = place;
        this.storage = storage;
        this.log = log;
    }

    /** Fences off earlier runs, and makes the directory hold what they stored, if anything. */
    static StoredExperiment open(ExperimentPlace place) throws IOException {
        Storage storage = requireNonNull(place.storage()).open();
        try {
            // A mistyped bucket must not be waited for. What is listed before the takeover is no later run's.
            List<Storage.Item> present = storage.list("");
            if (present.stream().noneMatch(item -> item.name().startsWith("journal/"))) {
                ExperimentDirectory.checkUnused(
                        place,
                        present.stream()
                                .map(item -> item.name().split("/", 2)[0])
                                .toList());
            }
            StoredExperiment stored = new StoredExperiment(place, storage, storage.takeOver("journal", place.epoch()));
            try {
                stored.restore(present);
            } catch (IOException | RuntimeException e) {
                stored.log.close();
                throw e;
            }
            return stored;
        } catch (IOException | RuntimeException e) {
            storage.close();
            throw e;
        }
    }

    private void restore(List<Storage.Item> present) throws IOException {
        ByteArrayOutputStream journal = new ByteArrayOutputStream();
        log.replay((_, batch) -> take(batch, journal));
        journalBytes = journal.size();
        if (journalBytes > 0 || place.published()) {
            for (String name : ExperimentDirectory.namesIn(place.root())) {
                if (FactFormat.isTrial(name)) {
                    ScratchFolders.delete(place.root().resolve(name));
                }
            }
            Files.write(place.root().resolve(ExperimentJournal.NAME), journal.toByteArray());
        }
        for (Map.Entry<String, String> checkpoint : objects.entrySet()) {
            try (Arena arena = Arena.ofShared()) {
                MemorySegment zip = storage.read(checkpoint.getValue(), arena)
                        .orElseThrow(() -> new IOException(place.storage() + " has lost " + checkpoint.getValue()
                                + ", which is " + checkpoint.getKey()));
                FolderZip.unpack(
                        ValueCodec.blobOf(zip),
                        Files.createDirectories(place.root().resolve(checkpoint.getKey())),
                        false);
            }
        }
        for (Storage.Item item : present) {
            if (item.name().matches("trial_\\d+/" + Pattern.quote(TrialLogs.NAME))) {
                restoreLog(item.name());
            }
        }
        Set<String> used = Set.copyOf(objects.values());
        present.stream()
                .map(Storage.Item::name)
                .filter(name -> name.matches(CHECKPOINTS + "/[0-9a-f-]{36}\\.zip") && !used.contains(name))
                .forEach(unused::add);
    }

    /** Of the published files, only a log cannot be made again from the journal. */
    private void restoreLog(String name) throws IOException {
        try (Arena arena = Arena.ofShared()) {
            Optional<MemorySegment> content = storage.read(name, arena);
            if (content.isPresent()) {
                Path file = place.root().resolve(name);
                Files.createDirectories(requireNonNull(file.getParent()));
                FolderZip.write(ValueCodec.blobOf(content.get()).open(), file, false);
            }
        }
    }

    private void take(byte[] batch, ByteArrayOutputStream journal) throws IOException {
        int end = new String(batch, ISO_8859_1).indexOf('\n') + 1;
        Fields head = Fields.of(JsonLine.read(Arrays.copyOf(batch, end)));
        if (head.count("format") > FORMAT) {
            throw new IOException(place.storage() + " was written by a newer release of Troupe");
        }
        for (Fields change : head.objects("checkpoints")) {
            String folder = change.text("folder");
            if (!isCheckpoint(folder)) {
                throw new IOException(place.storage() + " is damaged: '" + folder + "' is no checkpoint");
            } else if (change.has("object")) {
                objects.put(folder, change.text("object"));
            } else {
                objects.remove(folder);
            }
        }
        journal.write(batch, end, batch.length - end);
    }

    private static boolean isCheckpoint(String folder) {
        String[] parts = folder.split("/", 2);
        return parts.length == 2
                && FactFormat.isTrial(parts[0])
                && Checkpoint.numberIn(parts[1]).isPresent();
    }

    /** Stores a checkpoint that was in the directory before the storage knew of the experiment. */
    void adopt(String folder) throws IOException {
        if (!objects.containsKey(folder)) {
            keep(folder, upload(place.root().resolve(folder)));
        }
    }

    /** Any thread may call it. */
    void receive(long ticket, Path draft) throws IOException {
        drafts.put(ticket, upload(draft));
    }

    private String upload(Path folder) throws IOException {
        String object = CHECKPOINTS + "/" + UUID.randomUUID() + ".zip";
        Path zip = Files.createDirectories(place.root().resolve(ExperimentDirectory.DRAFTS))
                .resolve(UUID.randomUUID() + ".zip");
        try {
            FolderZip.pack(folder, zip);
            insist(() -> write(object, zip));
        } finally {
            Files.deleteIfExists(zip);
        }
        return object;
    }

    private void write(String name, Path file) throws IOException {
        try (Arena arena = Arena.ofShared();
                FileChannel channel = FileChannel.open(file)) {
            storage.write(name, List.of(channel.map(FileChannel.MapMode.READ_ONLY, 0, channel.size(), arena)));
        }
    }

    void keep(long ticket, String folder) {
        keep(folder, requireNonNull(drafts.remove(ticket)));
    }

    void inherit(String from, String folder) {
        keep(folder, requireNonNull(objects.get(from)));
    }

    private void keep(String folder, String object) {
        objects.put(folder, object);
        changes.add(new Fields().put("folder", folder).put("object", object).map());
    }

    void dropDraft(long ticket) {
        Optional.ofNullable(drafts.remove(ticket)).ifPresent(unused::add);
    }

    void discard(String folder) {
        String object = objects.remove(folder);
        changes.add(new Fields().put("folder", folder).map());
        if (object != null && !objects.containsValue(object)) {
            unused.add(object);
        }
    }

    /** Stores what the journal has gained, and the changes to the checkpoints, all or none. */
    void commit() throws IOException {
        if (broken) {
            return;
        }
        ByteArrayOutputStream batch = new ByteArrayOutputStream();
        batch.write(JsonLine.write(
                new Fields().put("format", FORMAT).put("checkpoints", changes).map()));
        byte[] added;
        try (InputStream journal =
                new FileInputStream(place.root().resolve(ExperimentJournal.NAME).toFile())) {
            journal.skipNBytes(journalBytes);
            added = journal.readAllBytes();
        }
        // A full disk may have cut the last line short.
        int whole = new String(added, ISO_8859_1).lastIndexOf('\n') + 1;
        batch.write(added, 0, whole);
        broken = true;
        if (whole > 0 || !changes.isEmpty()) {
            insist(() -> log.append(batch.toByteArray()));
        }
        journalBytes += whole;
        changes.clear();
        for (String object : unused) {
            insist(() -> storage.delete(object));
        }
        unused.clear();
        broken = false;
    }

    /** Copies files of the directory to where users look for them. */
    void publish(List<String> files) throws IOException {
        for (String file : place.published() && !broken ? files : List.<String>of()) {
            if (Files.exists(place.root().resolve(file))) {
                insist(() -> write(file, place.root().resolve(file)));
            }
        }
    }

    private interface Step {
        void run() throws IOException;
    }

    private void insist(Step step) throws IOException {
        try {
            var _ = patiently.get(() -> {
                step.run();
                return true;
            });
        } catch (FencedException e) {
            throw new IOException("a later run has taken the experiment over", e);
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            throw new InterruptedIOException("the wait for " + place.storage() + " was interrupted");
        }
    }

    @Override
    public void close() {
        try (storage) {
            log.close();
        }
    }
}
