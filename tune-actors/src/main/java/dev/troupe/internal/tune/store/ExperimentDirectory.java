package dev.troupe.internal.tune.store;

import dev.troupe.Blob;
import dev.troupe.internal.home.AtomicFile;
import dev.troupe.internal.process.ScratchFolders;
import dev.troupe.internal.spawn.FolderLock;
import dev.troupe.internal.trial.FolderZip;
import dev.troupe.internal.tune.core.Checkpoint;
import dev.troupe.internal.tune.core.ExperimentEffect;
import dev.troupe.internal.tune.core.ExperimentState;
import dev.troupe.internal.tune.core.Fact;
import dev.troupe.internal.tune.core.TrialState;
import dev.troupe.internal.tune.view.Overview;
import dev.troupe.internal.tune.view.ReportPage;
import dev.troupe.internal.tune.view.ResultsCsv;
import dev.troupe.internal.tune.view.TrialFiles;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentSkipListSet;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** An experiment's directory, held against other runs. The journal is the truth, and all else there follows it. */
public final class ExperimentDirectory implements AutoCloseable {
    private static final String RESULTS = "results.csv";
    private static final String REPORT = "report.html";
    static final String DRAFTS = ".drafts";
    private static final String VALUE = "value.bin";

    private final ExperimentPlace place;
    private final Path root;
    private final FolderLock lock;
    private final ExperimentJournal journal;

    private final @Nullable StoredExperiment stored;

    /** The trials whose files have changed since they were published. */
    private final Set<String> shown = new ConcurrentSkipListSet<>();

    private final TrialLogs logs;

    private ExperimentDirectory(
            ExperimentPlace place, FolderLock lock, ExperimentJournal journal, @Nullable StoredExperiment stored) {
        this.place = place;
        root = place.root();
        this.lock = lock;
        logs = new TrialLogs(root, shown::add);
        this.journal = journal;
        this.stored = stored;
    }

    /** Takes the directory and reads its journal. It throws as {@link dev.troupe.tune.Experiment#run} does. */
    public static ExperimentDirectory open(ExperimentPlace place, Header wanted) throws IOException {
        Path root = place.root();
        Path file = root.resolve(ExperimentJournal.NAME);
        if (Files.exists(root) && !Files.isDirectory(root)) {
            throw new IllegalArgumentException(root + " is a file, and an experiment needs a directory");
        } else if (Files.exists(root) && !Files.exists(file)) {
            checkUnused(place, namesIn(root));
        }
        FolderLock lock = FolderLock.tryTake(root)
                .orElseThrow(() -> new IllegalStateException(place
                        + " is in use by an experiment that is running; wait for it, or choose another directory"));
        StoredExperiment stored = null;
        try {
            stored = place.storage() == null ? null : StoredExperiment.open(place);
            return new ExperimentDirectory(place, lock, new ExperimentJournal(file, wanted), stored);
        } catch (IOException | RuntimeException e) {
            try (lock;
                    StoredExperiment _ = stored) {
                throw e;
            }
        }
    }

    static void checkUnused(ExperimentPlace place, List<String> names) {
        for (String name : names) {
            if (name.equals(RESULTS) || name.equals(REPORT) || name.equals(DRAFTS) || FactFormat.isTrial(name)) {
                throw new IllegalArgumentException(
                        place + " has no " + (place.published() ? "journal" : ExperimentJournal.NAME) + ", so its "
                                + name + " is not this experiment's to overwrite; choose another directory");
            }
        }
    }

    static List<String> namesIn(Path folder) throws IOException {
        try (Stream<Path> entries = Files.list(folder)) {
            return entries.map(entry -> entry.getFileName().toString()).sorted().toList();
        }
    }

    public TrialLogs logs() {
        return logs;
    }

    public ExperimentJournal journal() {
        return journal;
    }

    /** Makes the first change: it undoes what a run that was killed had begun and not journaled. */
    public void mend(ExperimentState state) throws IOException {
        journal.beginWriting();
        ScratchFolders.delete(root.resolve(DRAFTS));
        Set<String> unknown = new HashSet<>(namesIn(root));
        for (TrialState trial : state.trials()) {
            unknown.remove(trial.id());
            Path folder = root.resolve(trial.id());
            TrialFiles.write(folder, trial.row(false));
            trial.forgetCheckpoints(checkpoint -> !Files.exists(contentOf(trial.id(), checkpoint)));
            shown.add(trial.id());
            if (stored != null) {
                for (Checkpoint checkpoint : trial.checkpoints()) {
                    stored.adopt(nameOf(trial.id(), checkpoint));
                }
            }
            for (String name : namesIn(folder)) {
                Checkpoint.numberIn(name)
                        .filter(number -> !trial.hasHad(number))
                        .ifPresent(_ -> ScratchFolders.delete(folder.resolve(name)));
            }
        }
        unknown.stream().filter(FactFormat::isTrial).forEach(name -> ScratchFolders.delete(root.resolve(name)));
    }

    /** Records what the trials do from now on. */
    public void follow(Recipe recipe) throws IOException {
        journal.follow(recipe);
        commit();
    }

    /** Records one step. If the experiment is in a storage, this waits until that has it. */
    public void append(List<Fact> facts, long elapsedMs) throws IOException {
        journal.append(facts, elapsedMs);
        commit();
        for (Fact fact : facts) {
            logs.happened(fact);
        }
    }

    private void commit() throws IOException {
        if (stored != null) {
            stored.commit();
        }
    }

    private static String nameOf(String trial, Checkpoint checkpoint) {
        return trial + "/" + checkpoint.name();
    }

    /** Returns a path at which a file or a folder can be prepared. Any thread may call it. */
    public Path draft(String name) throws IOException {
        return Files.createDirectories(root.resolve(DRAFTS)).resolve(name);
    }

    /** Writes a report's checkpoint as a draft. Any thread may call it. */
    public void receive(long ticket, Blob content, boolean folder) throws IOException {
        Path draft = Files.createDirectory(draft(Long.toString(ticket)));
        if (folder) {
            FolderZip.unpack(content, draft, true);
        } else {
            FolderZip.write(content.open(), draft.resolve(VALUE), true);
        }
        if (stored != null) {
            stored.receive(ticket, draft);
        }
    }

    public void keep(long ticket, String trial, Checkpoint checkpoint) throws IOException {
        AtomicFile.rename(draft(Long.toString(ticket)), folderOf(root, trial, checkpoint));
        if (stored != null) {
            stored.keep(ticket, nameOf(trial, checkpoint));
        }
    }

    public void dropDraft(long ticket) {
        ScratchFolders.delete(root.resolve(DRAFTS).resolve(Long.toString(ticket)));
        if (stored != null) {
            stored.dropDraft(ticket);
        }
    }

    /** Links the files where the file system can, as a checkpoint never changes. */
    public void inherit(ExperimentEffect.Inherit order) throws IOException {
        Path from = folderOf(root, order.donor(), order.from());
        Path draft = draft("inherited");
        try (Stream<Path> paths = Files.walk(from)) {
            for (Path path : paths.toList()) {
                Path copy = draft.resolve(from.relativize(path));
                if (Files.isDirectory(path)) {
                    Files.createDirectories(copy);
                } else {
                    link(path, copy);
                }
            }
        }
        Files.createDirectories(root.resolve(order.trial()));
        AtomicFile.rename(draft, folderOf(root, order.trial(), order.to()));
        if (stored != null) {
            stored.inherit(nameOf(order.donor(), order.from()), nameOf(order.trial(), order.to()));
        }
    }

    private static void link(Path file, Path copy) throws IOException {
        try {
            Files.createLink(copy, file);
        } catch (IOException | UnsupportedOperationException e) {
            Files.copy(file, copy);
        }
    }

    /** Older ones go too, as a run may have been killed between keeping one and discarding the one before. */
    public void discard(ExperimentEffect.Discard order) throws IOException {
        String trial = order.trial();
        int spared = order.spared() == null ? -1 : order.spared().number();
        // Or a loss of power could leave a journal whose last checkpoint is this one.
        journal.force();
        for (String name : namesIn(root.resolve(trial))) {
            if (Checkpoint.numberIn(name)
                    .filter(number -> number <= order.checkpoint().number() && number != spared)
                    .isPresent()) {
                ScratchFolders.delete(root.resolve(trial).resolve(name));
                if (stored != null) {
                    stored.discard(trial + "/" + name);
                }
            }
        }
        commit();
    }

    public void show(Overview.Row row, boolean grown) throws IOException {
        shown.add(row.id());
        if (grown) {
            TrialFiles.append(root.resolve(row.id()), row);
        } else {
            TrialFiles.write(root.resolve(row.id()), row);
        }
    }

    public void summarize(Overview overview) throws IOException {
        ResultsCsv.write(root.resolve(RESULTS), overview);
        ReportPage.write(root.resolve(REPORT), overview);
        commit();
        if (stored != null) {
            List<String> files = new ArrayList<>(List.of(RESULTS, REPORT));
            for (String trial : List.copyOf(shown)) {
                shown.remove(trial);
                namesIn(root.resolve(trial)).stream()
                        .filter(name -> Checkpoint.numberIn(name).isEmpty())
                        .forEach(name -> files.add(trial + "/" + name));
            }
            stored.publish(files);
        }
    }

    public ExperimentPlace place() {
        return place;
    }

    public Path root() {
        return root;
    }

    private static Path folderOf(Path root, String trial, Checkpoint checkpoint) {
        return root.resolve(trial).resolve(checkpoint.name());
    }

    /** Returns a checkpoint's folder, or the file that has its value. */
    public Path contentOf(String trial, Checkpoint checkpoint) {
        Path folder = folderOf(root, trial, checkpoint);
        return checkpoint.folder() ? folder : folder.resolve(VALUE);
    }

    @Override
    public void close() throws IOException {
        try (lock;
                stored;
                journal) {
            ScratchFolders.delete(root.resolve(DRAFTS));
        }
    }
}
