package dev.troupe.internal.job;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import dev.troupe.internal.results.ValueNote;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;

/** Keeps a {@link ValueNote} for each ref that a recorded task meets, and makes entries again from recorded ones. */
record ValueNotes(RefGraph refs) {
    ValueNote of(RefEntry entry) {
        if (entry.note == null) {
            entry.note = new ValueNote(entry.id);
            // A stream, like an actor, has a state that ends with the job.
            entry.note.actor = entry.actor != null || entry.endStream != null;
            entry.note.gathering = entry.parts != null;
        }
        return entry.note;
    }

    /** Returns notes with all that is known now. */
    List<ValueNote> of(List<RefEntry> entries) {
        if (entries.isEmpty()) {
            return List.of();
        }
        var _ = new Walk(entries).advance(true);
        return entries.stream().map(this::of).toList();
    }

    /** Returns whether some entries have their outcomes, and so have all the refs that those lead to. */
    boolean areWhole(List<RefEntry> entries) {
        return entries.isEmpty() || new Walk(entries).advance(false) == null;
    }

    /** Calls back once the entries, which the caller holds, are whole, unless that is no longer wanted by then. */
    void whenWhole(List<RefEntry> entries, BooleanSupplier wanted, Runnable then) {
        resume(new Walk(entries), wanted, then);
    }

    private void resume(Walk walk, BooleanSupplier wanted, Runnable then) {
        if (!wanted.getAsBoolean()) {
            return;
        }
        RefEntry pending = walk.advance(false);
        if (pending == null) {
            then.run();
        } else {
            List<RefEntry> awaited = refs.pinAll(List.of(pending.id));
            refs.await(new InputWait(awaited, true, _ -> {
                resume(walk, wanted, then);
                refs.unpinAll(awaited);
            }));
        }
    }

    /** Fills in the notes of all that some entries lead to. */
    private final class Walk {
        private final Deque<RefEntry> open;
        private final Set<RefEntry> seen = new LinkedHashSet<>();
        private boolean gaps;

        Walk(List<RefEntry> roots) {
            open = new ArrayDeque<>(roots);
        }

        /** Returns the entry that it must wait for, or null at the end. If it may skip, it waits for none. */
        @Nullable
        RefEntry advance(boolean skip) {
            for (RefEntry entry = open.peek(); entry != null; entry = open.peek()) {
                ValueNote note = of(entry);
                boolean pending =
                        !note.whole && !note.actor && !note.gathering && entry.outcome == null && !entry.shelved;
                if (pending && !entry.equals(refs.find(entry.id))) {
                    // The value that contained it has been lost since the walk began.
                    note.rebuilt = true;
                } else if (pending && !skip) {
                    return entry;
                }
                open.remove();
                gaps |= pending;
                if (!pending && !note.whole && seen.add(entry)) {
                    List<RefEntry> inner = requireNonNullElse(entry.parts, entry.inner);
                    open.addAll(inner);
                    fill(note, entry, inner);
                }
            }
            if (!gaps) {
                seen.forEach(entry -> of(entry).whole = true);
            }
            return null;
        }

        private void fill(ValueNote note, RefEntry entry, List<RefEntry> inner) {
            if (note.outcome == null) {
                if (note.inner.isEmpty()) {
                    note.inner = inner.stream().map(ValueNotes.this::of).toList();
                }
                if (!note.actor && !note.gathering) {
                    note.outcome = entry.shelved ? refs.awayValueOf(entry) : refs.outcomeOf(entry);
                }
            }
        }
    }

    /** Makes the entries that a recorded value contains, under the ids that its bytes have. The caller unpins them. */
    List<RefEntry> revive(List<ValueNote> notes) {
        List<RefEntry> pinned = new ArrayList<>(notes.size());
        for (ValueNote note : notes) {
            RefEntry entry = refs.find(note.id);
            if (entry != null) {
                refs.pin(entry);
            } else {
                entry = refs.createPinned(note.id, "it was recorded by an earlier attempt");
                entry.note = note;
                if (note.gathering) {
                    entry.parts =
                            refs.pinAll(note.inner.stream().map(part -> part.id).toList());
                } else {
                    refs.publish(entry, requireNonNull(note.outcome));
                }
            }
            pinned.add(entry);
        }
        return pinned;
    }
}
