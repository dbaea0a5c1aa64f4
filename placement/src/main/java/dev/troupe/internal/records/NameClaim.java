package dev.troupe.internal.records;

import dev.troupe.internal.wire.JobId;
import java.util.List;
import java.util.stream.Stream;

/**
 * A job's last request for a name, granted or not. A request is decided once: a late repeat must not take a name that has
 * come free, for an actor or a group that nobody expects.
 */
public record NameClaim(JobId by, long request) {
    private static final int JOBS_REMEMBERED = 64;

    boolean isDecidedIn(List<NameClaim> decided) {
        return decided.stream().anyMatch(each -> each.by.equals(by) && each.request >= request);
    }

    /** Returns what a record remembers once it has decided this request too. */
    List<NameClaim> addedTo(List<NameClaim> decided) {
        List<NameClaim> all = Stream.concat(decided.stream().filter(each -> !each.by.equals(by)), Stream.of(this))
                .toList();
        return List.copyOf(all.subList(Math.max(0, all.size() - JOBS_REMEMBERED), all.size()));
    }
}
