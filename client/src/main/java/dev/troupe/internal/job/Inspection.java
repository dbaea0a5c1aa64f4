package dev.troupe.internal.job;

import static java.util.Objects.requireNonNull;

import dev.troupe.internal.wire.BlobId;
import dev.troupe.internal.wire.Finding;
import dev.troupe.internal.wire.Payload;
import dev.troupe.internal.wire.RefId;
import dev.troupe.internal.wire.WorkerId;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.BiConsumer;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Reads a job's state for people: listings, the stories of troubled tasks, and a recount of its books. */
public final class Inspection {
    /** A listing names this many objects of a job at most, the largest. */
    private static final int MOST_ROWS = 10_000;

    private static final int MOST_HOLDERS = 8;
    private static final int MOST_STORIES = 40;

    private final Job job;

    Inspection(Job job) {
        this.job = job;
    }

    /** Lists the values that the job keeps, with who holds each. */
    public List<Finding.ObjectRow> objects() {
        List<Entry> largest = job.entries.all().stream()
                .filter(entry -> entry.outcome instanceof Payload)
                .sorted(Comparator.comparingLong(Inspection::sizeOf).reversed())
                .limit(MOST_ROWS)
                .toList();
        Map<Entry, List<String>> holders = new LinkedHashMap<>();
        largest.forEach(entry -> holders.put(
                entry,
                new ArrayList<>(
                        entry.holders().stream().map(job.peers::describe).toList())));
        forEachPin((entry, by) -> {
            List<String> names = holders.get(entry);
            if (names != null && names.size() <= MOST_HOLDERS) {
                names.add(names.size() == MOST_HOLDERS ? "others" : by.get());
            }
        });
        List<Finding.ObjectRow> rows = new ArrayList<>();
        holders.forEach((entry, names) -> rows.add(new Finding.ObjectRow(
                entry.id,
                sizeOf(entry),
                entry.outcome instanceof Payload.Stored stored ? stored.blob() : null,
                names.isEmpty() ? List.of(entry.lineageHolds > 0 ? "lineage" : "its task") : names)));
        return rows;
    }

    private static long sizeOf(Entry entry) {
        return switch (entry.outcome) {
            case Payload.Stored stored -> stored.size();
            case Payload.Inline inline -> inline.bytes().length;
            case null, default -> 0;
        };
    }

    private void forEachPin(BiConsumer<Entry, Supplier<String>> visitor) {
        for (Entry entry : job.entries.all()) {
            entry.inner.forEach(inner -> visitor.accept(inner, () -> "object " + entry.id));
            if (entry.parts != null && !entry.dormant) {
                entry.parts.forEach(part -> visitor.accept(part, () -> "object " + entry.id));
            }
        }
        for (Task task : unfinishedTasks()) {
            Stream.concat(task.inputs().stream(), task.after.stream())
                    .forEach(input -> visitor.accept(input, () -> "task " + task.id));
            if (task.target != null && task.target.entry != null) {
                visitor.accept(task.target.entry, () -> "call " + task.id);
            }
        }
        for (Actor actor : job.actors.all()) {
            if (actor.death == null) {
                Stream.concat(actor.inputs().stream(), Stream.ofNullable(actor.checkpoint))
                        .forEach(input -> visitor.accept(input, () -> "actor " + actor.id));
            }
        }
    }

    private Set<Task> unfinishedTasks() {
        Set<Task> tasks = new LinkedHashSet<>();
        for (Entry entry : job.entries.all()) {
            if (entry.producer != null && entry.producer.isUnfinished()) {
                tasks.add(entry.producer);
            }
        }
        return tasks;
    }

    /** Returns whether the job counts a process among the holders of a ref. */
    public boolean isHeldBy(RefId id, WorkerId process) {
        Entry entry = job.entries.find(id);
        return entry != null && entry.holders().stream().anyMatch(holder -> holder.id.equals(process));
    }

    /** Returns whether a value that the job keeps is in this blob. */
    public boolean keeps(BlobId blob) {
        return job.blobs.sizeOf(blob) > 0;
    }

    /** Tells what is still known of one task or actor. */
    public String storyOf(RefId id) {
        return story(id, job.story.tell(job.peers).getOrDefault(id, List.of()));
    }

    /** Tells the stories of the tasks that are unfinished, or did not simply succeed at their first attempt. */
    public String troubledStories() {
        Map<RefId, List<String>> stories = job.story.tell(job.peers);
        stories.values().removeIf(steps -> steps.size() <= 3 && steps.getLast().equals("succeeded"));
        List<RefId> ids = List.copyOf(stories.keySet());
        return ids.subList(Math.max(0, ids.size() - MOST_STORIES), ids.size()).stream()
                .map(id -> story(id, requireNonNull(stories.get(id))))
                .collect(Collectors.joining());
    }

    private String story(RefId id, List<String> steps) {
        StringBuilder text = new StringBuilder(id + "\n");
        steps.forEach(step -> text.append("  ").append(step).append('\n'));
        Task task = job.tasks.unfinished(id);
        if (task != null) {
            text.append("  now: ").append(whereIs(task)).append('\n');
        }
        return text.toString();
    }

    private String whereIs(Task task) {
        if (task.attempt != null) {
            return (task.attempt.lease.blocked ? "blocked in " : "with ")
                    + job.peers.describe(task.attempt.lease.worker);
        }
        if (task.waiter != null) {
            return "awaits "
                    + task.waiter.inputs.stream()
                            .filter(input -> !Entries.haveValues(List.of(input)))
                            .map(input -> input.id)
                            .toList();
        }
        return task.target != null
                ? "waits for " + task.target.label()
                : "waits for " + task.shape().resources();
    }

    /** Recounts what the job counts as it goes, and describes each difference. */
    public List<String> inconsistencies() {
        List<String> found = new ArrayList<>();
        Map<Entry, Integer> pins = new HashMap<>();
        forEachPin((entry, _) -> pins.merge(entry, 1, Integer::sum));
        for (Entry entry : job.entries.all()) {
            // Watches and claims that are under way pin as well, so the count may be higher, but never lower.
            if (entry.pins < pins.getOrDefault(entry, 0)) {
                found.add(entry.id + " counts " + entry.pins + " pins but has " + pins.get(entry));
            }
            if (entry.isHeld() && entry.dormant) {
                found.add(entry.id + " is held but dormant");
            }
            if (entry.outcome instanceof Payload.Stored stored
                    && job.blobs.nodesOf(stored.blob()).isEmpty()) {
                found.add(entry.id + " has a stored value but no copy");
            }
        }
        pins.keySet().stream()
                .filter(entry -> !entry.equals(job.entries.find(entry.id)))
                .map(entry -> entry.id + " is pinned but was freed")
                .sorted()
                .forEach(found::add);
        return found;
    }

    /** Describes all that the job still has. Once every ref is released and every task has ended, that is nothing. */
    public List<String> leftovers() {
        List<String> left = new ArrayList<>(job.lineage.leftovers());
        job.entries
                .all()
                .forEach(entry -> left.add("entry " + entry.id + " with " + entry.pins + " pins, held by "
                        + entry.holders().stream().map(job.peers::describe).toList()));
        job.blobs.all().forEach(blob -> left.add("blob " + blob));
        job.leases.all().forEach(lease -> left.add("lease " + lease.id));
        job.actors.all().forEach(actor -> left.add("actor " + actor.id));
        return left;
    }
}
