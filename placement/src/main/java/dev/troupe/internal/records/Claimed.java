package dev.troupe.internal.records;

import dev.troupe.internal.wire.JobId;
import java.util.List;
import java.util.stream.Stream;

/**
 * A job's last request for a name, granted or not. A request is decided once: a late repeat must not take a name that has
 * come free, for an actor or a group that nobody expects.
 */
public record Claimed(JobId by, long request) {
    private static final int JOBS_REMEMBERED = 64;

    boolean isDecidedIn(List<Claimed> decided) {
        return decided.stream().anyMatch(each -> each.by.equals(by) && each.request >= request);
    }

    /** Returns what a record remembers once it has decided this request too. */
    List<Claimed> addedTo(List<Claimed> decided) {
        List<Claimed> all = Stream.concat(decided.stream().filter(each -> !each.by.equals(by)), Stream.of(this))
                .toList();
        return List.copyOf(all.subList(Math.max(0, all.size() - JOBS_REMEMBERED), all.size()));
    }
}
