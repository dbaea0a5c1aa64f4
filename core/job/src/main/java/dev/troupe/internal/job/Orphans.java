package dev.troupe.internal.job;

import static java.util.Objects.requireNonNull;

import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** Tells whether the refs of a dead attempt's children have reached anyone but the process that submitted them. */
final class Orphans {
    private final JobProcess submitter;

    /** A parent that waits for its children with {@code Ref.all} has not passed them on by doing so. */
    private final Map<RefEntry, List<RefEntry>> gatheredIn = new HashMap<>();

    Orphans(JobProcess submitter) {
        this.submitter = submitter;
        for (RefEntry gathering : submitter.gatherings) {
            if (!gathering.dormant) {
                requireNonNull(gathering.parts)
                        .forEach(part -> gatheredIn
                                .computeIfAbsent(part, _ -> new ArrayList<>())
                                .add(gathering));
            }
        }
    }

    boolean areOf(JobProcess holder) {
        return submitter.equals(holder);
    }

    boolean hasEscaped(RefEntry entry) {
        Set<RefEntry> seen = new HashSet<>(List.of(entry));
        Deque<RefEntry> open = new ArrayDeque<>(List.of(entry));
        for (RefEntry next = open.poll(); next != null; next = open.poll()) {
            List<RefEntry> gatherings = gatheredIn.getOrDefault(next, List.of());
            if (next.pins > next.watches + gatherings.size()
                    || !next.holders().stream().allMatch(this::areOf)) {
                return true;
            }
            gatherings.stream().filter(seen::add).forEach(open::add);
        }
        return false;
    }
}
