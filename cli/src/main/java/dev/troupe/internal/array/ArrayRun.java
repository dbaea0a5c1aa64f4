package dev.troupe.internal.array;

import static java.util.Objects.requireNonNull;

import dev.troupe.Blob;
import dev.troupe.Cluster;
import dev.troupe.ObjectLostException;
import dev.troupe.Ref;
import dev.troupe.Resources;
import dev.troupe.TaskBuilder;
import dev.troupe.TaskFailedException;
import dev.troupe.WorkerLostException;
import dev.troupe.internal.command.ItemResult;
import dev.troupe.internal.link.Clock;
import dev.troupe.internal.session.ProgressBar;
import dev.troupe.internal.session.SubmittableCommand;
import dev.troupe.internal.spi.Excerpt;
import dev.troupe.internal.tune.view.ResultsCsv;
import java.io.IOException;
import java.io.Writer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.HashMap;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;
import org.jspecify.annotations.Nullable;

/** One run of an array. It keeps a window of items in the cluster, and all else on the disk. */
public final class ArrayRun implements AutoCloseable {
    /** The window is also what the autoscaler sees, so it is some times what the cluster can run. */
    private static final int ITEMS_PER_CPU = 4;

    /** Quick items share a task that is about this long. */
    private static final double TASK_MS = 100;

    private static final int MOST_IN_A_TASK = 128;
    private static final int LEAST_WINDOW = 64;

    /** Items' files beyond this are shipped only as the cluster has CPUs for them. */
    private static final long MOST_BYTES_AHEAD = 1L << 30;

    /** Each file in an item's folder counts as so many bytes towards that, which bounds the stamps in memory. */
    private static final long BYTES_PER_STAMP = 2048;

    private static final long COUNT_CPUS_EVERY_MS = 2000;
    private static final long SETTLE_EVERY_MS = 30_000;
    private static final int ITEMS_SHOWN = 10;
    private static final long COARSEST_FILE_TIME_MS = 2000;

    /** How many items have ended in each way. */
    public record Tally(long succeeded, long failed, long unfinished) {}

    /** An item in the cluster. */
    private record Item(
            long number,
            String text,
            String key,
            Map<String, Ref<Blob>> own,
            ItemInputs.Before before,
            long bytes,
            int attempt,
            int retriesLeft) {}

    private record Ended(List<Item> items, Ref<?> result) {}

    private interface Step {
        void take(long number, String text, String key) throws IOException, InterruptedException;
    }

    private final ArrayProgram program;
    private ItemInputs onDisk;
    private final TextSpool items;
    private final ResultsFolder results;
    private TextSpool keys = new TextSpool();
    private final BlockingQueue<Ended> ended = new LinkedBlockingQueue<>();
    private final Map<String, Ref<Blob>> inputs = new TreeMap<>();
    private final Map<Ref<?>, List<Item>> inFlight = new HashMap<>();

    /** By number less one. */
    private final BitSet due = new BitSet();

    /** The items that are to share the next task. */
    private final List<Item> gathered = new ArrayList<>();

    private final boolean recorded;

    /** What all items' keys begin with, and a time before which no file was read for them. */
    private String shared = "";

    private final long plannedAtMs = System.currentTimeMillis() - COARSEST_FILE_TIME_MS;
    private double meanMs = TASK_MS;
    private long bytesAhead;
    private long failures;
    private long told;
    private long warned;
    private boolean hadFailures;
    private int cpus;
    private long countCpusAtMs;
    private long settleAtMs;
    private @Nullable NodeChanges onNodes;

    /** @param recorded whether it is a durable job, which finds an item's record only if that has a task of its own */
    public ArrayRun(ArrayProgram program, TextSpool items, ResultsFolder results, boolean recorded) throws IOException {
        this.recorded = recorded;
        this.program = program;
        onDisk = new ItemInputs(new ItemFiles(program), results);
        this.items = items;
        this.results = results;
    }

    private void forEach(Step step) throws IOException, InterruptedException {
        try (TextSpool.Cursor key = keys.read()) {
            ItemSources.forEach(items.file(), (number, text) -> step.take(number, text, key.next()));
        }
    }

    /** Ships the inputs, gives each item the result that it has from an earlier run, and returns how many are left to run.
     *
     * @param listing the file that the items were read from */
    public long plan(Cluster cluster, TaskBuilder tasks, Resources resources, @Nullable Path listing)
            throws IOException, InterruptedException {
        String own = program.digest();
        program.inputs().forEach((name, file) -> inputs.put(name, cluster.putFile(file)));
        Surveyor surveyor = new Surveyor(cluster, tasks, resources, () -> program.surveyOf(inputs));
        onNodes = new NodeChanges(program, items, results, surveyor::look, ArrayRun::say);
        onNodes.plan(onDisk.files(), listing, generation -> {
            int count = match(own, generation);
            return new NodeChanges.Due(count, hadFailures);
        });
        tellHowManyMore();
        return due.cardinality();
    }

    /** Gives each item its key and any result that has that, and returns how many are left to run. */
    private int match(String own, int generation) throws IOException, InterruptedException {
        keys.close();
        keys = new TextSpool();
        shared = generation == 0 ? own : own + " " + generation;
        ItemSources.forEach(items.file(), (number, text) -> keys.add(program.keyOf(shared, number, text)));
        if (results.isEmpty()) {
            due.set(0, (int) items.size());
            return due.cardinality();
        }
        results.setAsideAfter(items.size());
        forEach((number, _, key) -> {
            ItemRecord record = results.recordOf(number);
            if (record != null && !record.key().equals(key)) {
                results.setAside(number);
            }
        });
        forEach((number, _, key) -> {
            results.bringBack(number, key);
            ItemRecord record = results.recordOf(number);
            boolean failed = record != null && record.error() != null && record.unsure() == null;
            hadFailures |= failed;
            due.set((int) number - 1, record == null || failed || !stands(number, record));
        });
        return due.cardinality();
    }

    /** One that is unsure stays failed without running, as it may have edited a file in place. */
    private boolean stands(long number, ItemRecord record) throws IOException {
        List<String> unsure = record.unsure();
        boolean accepted = unsure != null && !Files.exists(results.unsureOf(number));
        if (unsure != null && accepted) {
            results.addWritten(record.item(), unsure);
            results.amend(number, record.accepted());
        }
        if (!results.isWhole(number, record)) {
            return false;
        }
        Optional<String> change = onDisk.changeFor(
                number,
                record,
                folder -> warn("item " + number + " is not run again, though " + folder
                        + " is too large to tell whether it has changed; if it has, delete "
                        + results.folderOf(number)));
        if (change.isPresent()) {
            tell("item " + number + " runs again, as " + change.get() + " has changed");
        } else if (unsure != null && !accepted) {
            tell("item " + number + " is not run again: " + record.error());
        }
        Map<String, String> stamps = change.isEmpty() ? ItemInputs.renewed(record.stamps()) : record.stamps();
        if (!stamps.equals(record.stamps())) {
            results.amend(number, (accepted ? record.accepted() : record).withStamps(stamps));
        }
        return change.isEmpty();
    }

    private void tell(String news) {
        if (++told <= ITEMS_SHOWN) {
            say(news);
        }
    }

    /** These have a count of their own, so that other news does not crowd them out. */
    private void warn(String doubt) {
        if (++warned <= ITEMS_SHOWN) {
            say(doubt);
        }
    }

    private void tellHowManyMore() {
        if (warned > ITEMS_SHOWN) {
            say("there are " + (warned - ITEMS_SHOWN) + " more such doubts about items' files");
        }
        told = 0;
        warned = 0;
    }

    private static void say(String news) {
        System.err.println("troupe: " + news);
    }

    /**
     * Notes which files the items have written, so that those do not count as changes. It is for after any run, and is done during one too, in case of a crash.
     *
     * @param over whether all items have ended, so that a later change is not theirs
     */
    public void settle(boolean over) throws IOException, InterruptedException {
        long beganMs = Clock.nowMs();
        requireNonNull(onNodes).settle(over);
        settleAtMs = Clock.nowMs() + Math.max(SETTLE_EVERY_MS, 20 * (Clock.nowMs() - beganMs));
    }

    public void run(Cluster cluster, TaskBuilder tasks) throws IOException, InterruptedException {
        onDisk = new ItemInputs(new ItemFiles(program), results); // The plan's has older listings of folders.
        ProgressBar bar =
                ProgressBar.onStandardError("items", due.cardinality()).withTimeLeft();
        try {
            forEach((number, text, key) -> {
                if (due.get((int) number - 1)) {
                    while (!ended.isEmpty() || !hasRoom(cluster)) {
                        finish(ended.take(), tasks, bar);
                    }
                    start(cluster, tasks, number, text, key);
                }
            });
            submitGathered(tasks);
            while (!inFlight.isEmpty()) {
                finish(ended.take(), tasks, bar);
            }
        } finally {
            inFlight.keySet().forEach(Ref::cancel);
            bar.finish();
            tellHowManyMore();
            // Nothing watches ranks, so the next run must know what these have made.
            for (List<Item> some : program.ranks() > 0 ? inFlight.values() : List.<List<Item>>of()) {
                for (Item item : some) {
                    var _ = onDisk.after(item.text, item.before, null);
                }
            }
        }
    }

    private boolean hasRoom(Cluster cluster) {
        if (Clock.nowMs() >= countCpusAtMs) {
            cpus = (int) cluster.nodes().stream()
                    .mapToDouble(node -> node.total().get("CPU"))
                    .sum();
            countCpusAtMs = Clock.nowMs() + COUNT_CPUS_EVERY_MS;
        }
        return inFlight.size() <= cpus
                || (inFlight.size() < Math.max(LEAST_WINDOW, ITEMS_PER_CPU * cpus) && bytesAhead < MOST_BYTES_AHEAD);
    }

    private void start(Cluster cluster, TaskBuilder tasks, long number, String text, String key) throws IOException {
        Path file = program.fileOf() == null ? null : program.fileOf().apply(number, text);
        ItemRecord last = results.recordOf(number);
        Map<String, Ref<Blob>> own =
                file == null ? Map.of() : Map.of(ArrayProgram.nameOf(Path.of(text)), cluster.putFile(file));
        // A result of other content must not stand for this one, even if the edit is undone.
        boolean edited = file != null
                && file.toFile().lastModified() >= plannedAtMs
                && !program.keyOf(shared, number, text).equals(key);
        ItemInputs.Before before = onDisk.before(text);
        Item item = new Item(
                number,
                text,
                edited ? key + "-edited" : key,
                own,
                before,
                (file == null ? 0 : Files.size(file))
                        + BYTES_PER_STAMP * before.stamps().size(),
                last == null ? 1 : last.attempts() + 1,
                program.retries());
        bytesAhead += item.bytes;
        gathered.add(item);
        if (recorded || file != null || gathered.size() >= Math.min(MOST_IN_A_TASK, TASK_MS / meanMs)) {
            submitGathered(tasks);
        }
    }

    private void submitGathered(TaskBuilder tasks) {
        if (!gathered.isEmpty()) {
            submit(List.copyOf(gathered), tasks);
            gathered.clear();
        }
    }

    private void submit(List<Item> some, TaskBuilder tasks) {
        Item first = some.getFirst();
        Map<String, Ref<Blob>> files = new TreeMap<>(inputs);
        files.putAll(first.own);
        Ref<?> result = SubmittableCommand.resultOf(tasks.command(program.commandOf(
                some.stream()
                        .map(item -> program.itemOf(item.text, files, item.before.forNode()))
                        .toList(),
                first.key + " " + first.attempt)));
        inFlight.put(result, some);
        var _ = result.toCompletionStage().whenComplete((_, _) -> ended.add(new Ended(some, result)));
    }

    /** The items that a task has not got to, or that may have been another's victims, go on alone. */
    private void finish(Ended news, TaskBuilder tasks, ProgressBar bar) throws IOException, InterruptedException {
        if (Clock.nowMs() >= settleAtMs) {
            settle(false);
        }
        inFlight.remove(news.result);
        Iterator<Item> each = news.items.iterator();
        try {
            for (Object ran : (List<?>) requireNonNull(news.result.get())) {
                Item item = each.next();
                ItemResult result = (ItemResult) ran;
                meanMs += (result.tookMs() - meanMs) / 8;
                String subject = program.argvOf(item.text).getFirst() + (program.ranks() > 0 ? ": " : " ");
                conclude(item, result, result.trouble() == null ? null : subject + result.trouble(), tasks, bar);
            }
        } catch (TaskFailedException | WorkerLostException | ObjectLostException e) {
            if (news.items.size() == 1 && each.hasNext()) {
                conclude(each.next(), null, String.valueOf(e.getMessage()), tasks, bar);
            }
        }
        each.forEachRemaining(item -> submit(List.of(item), tasks));
        news.result.release();
    }

    private void conclude(
            Item item, @Nullable ItemResult result, @Nullable String error, TaskBuilder tasks, ProgressBar bar)
            throws IOException {
        if (error != null && item.retriesLeft > 0) {
            submit(
                    List.of(new Item(
                            item.number,
                            item.text,
                            item.key,
                            item.own,
                            item.before,
                            item.bytes,
                            item.attempt + 1,
                            item.retriesLeft - 1)),
                    tasks);
        } else {
            store(item, result, error);
            item.own.values().forEach(Ref::release);
            bytesAhead -= item.bytes;
            bar.advance();
        }
    }

    private void store(Item item, @Nullable ItemResult result, @Nullable String trouble) throws IOException {
        Map<String, Blob> files = result == null ? Map.of() : result.files();
        Map<String, Long> sizes = new TreeMap<>();
        ItemInputs.After after = onDisk.after(item.text, item.before, result == null ? null : result.use());
        List<String> unsure = trouble == null && !after.unsure().isEmpty() ? after.unsure() : null;
        String error = unsure == null
                ? trouble
                : unsure.getFirst() + " changed while it ran, and who changed it is not known, as " + after.gap()
                        + ". If the item did, or the content is the same, delete " + results.unsureOf(item.number)
                        + " to keep its result; if not, delete "
                        + results.folderOf(item.number) + ". Then run this again";
        if (error == null && after.changed().isPresent()) {
            tell(ItemInputs.nameOf(after.changed().get()) + " has changed while item " + item.number
                    + " ran, so the same command will run it again");
        }
        if (error == null && !after.assumed().isEmpty()) {
            int others = after.assumed().size() - 1;
            warn(after.assumed().getFirst() + (others == 0 ? "" : " and " + others + " more")
                    + " came or changed unseen while item " + item.number
                    + " ran, which is taken for its own work; if it was not, delete "
                    + results.folderOf(item.number) + " and run this again");
        }
        files.forEach((name, content) -> sizes.put(name, content.size()));
        results.store(
                item.number,
                new ItemRecord(
                        item.key,
                        item.text,
                        result == null ? null : result.code(),
                        error,
                        item.attempt,
                        result == null ? "" : result.node(),
                        result == null ? 0 : result.tookMs(),
                        sizes,
                        after.stamps(),
                        after.knownUntilMs(),
                        unsure),
                files);
        due.clear((int) item.number - 1);
        if (error != null && ++failures <= ITEMS_SHOWN) {
            System.err.println("troupe: item " + item.number + " (" + Excerpt.of(item.text) + ") failed: " + error
                    + (result == null || unsure != null
                            ? ""
                            : "; see " + results.folderOf(item.number).resolve("stderr")));
        }
    }

    /** Writes {@code summary.csv}, with a line for each item. */
    public Tally summarize() throws IOException, InterruptedException {
        long[] counts = new long[3];
        Path draft = results.summary().resolveSibling(".troupe-map/summary.csv");
        try (Writer csv = Files.newBufferedWriter(draft)) {
            csv.write("number,item,status,exit_code,attempts,seconds,node,error\n");
            forEach((number, text, _) -> {
                ItemRecord record = due.get((int) number - 1) ? null : results.recordOf(number);
                counts[record == null ? 2 : record.error() == null ? 0 : 1]++;
                csv.write(number + "," + ResultsCsv.inert(text) + ","
                        + (record == null ? "unfinished,,,,," : record.cells()) + "\n");
            });
        }
        // A folder that the command names may hold it, and must not seem to have changed.
        if (Files.exists(results.summary()) && Files.mismatch(draft, results.summary()) < 0) {
            Files.delete(draft);
        } else {
            Files.move(draft, results.summary(), StandardCopyOption.ATOMIC_MOVE);
        }
        return new Tally(counts[0], counts[1], counts[2]);
    }

    @Override
    public void close() throws IOException {
        keys.close();
    }
}
