package dev.troupe.internal.session;

import static java.util.Objects.requireNonNull;

import dev.troupe.GroupBuilder;
import dev.troupe.PlacementGroup;
import dev.troupe.Resources;
import dev.troupe.Strategy;
import dev.troupe.internal.codec.Handle;
import dev.troupe.internal.wire.Amounts;
import dev.troupe.internal.wire.GroupAddress;
import dev.troupe.internal.wire.GroupSpec;
import dev.troupe.internal.wire.JobReply;
import dev.troupe.internal.wire.JobRequest;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

record GroupReserver(
        Session session,
        List<Amounts> sizes,
        Strategy layout,
        @Nullable String name,
        boolean outlivesJob,
        int rank) implements GroupBuilder, Handle {
    GroupReserver(Session session) {
        this(session, List.of(), Strategy.PACK, null, false, 0);
    }

    @Override
    public GroupBuilder strategy(Strategy strategy) {
        return new GroupReserver(session, sizes, requireNonNull(strategy, "strategy"), name, outlivesJob, rank);
    }

    @Override
    public GroupBuilder bundle(Resources resources) {
        return bundles(1, resources);
    }

    @Override
    public GroupBuilder bundles(int count, Resources resources) {
        Amounts size = Amounts.of(resources);
        GroupSpec.checkBundle(size);
        if (WorkOptions.atLeast(1, "the number of bundles", count) > GroupSpec.MOST_BUNDLES - sizes.size()) {
            throw new IllegalArgumentException("a placement group may have " + GroupSpec.MOST_BUNDLES + " bundles");
        }
        List<Amounts> more = Stream.concat(sizes.stream(), Collections.nCopies(count, size).stream())
                .toList();
        return new GroupReserver(session, more, layout, name, outlivesJob, rank);
    }

    @Override
    public GroupBuilder named(String newName) {
        return new GroupReserver(session, sizes, layout, WorkOptions.checkName(newName), outlivesJob, rank);
    }

    @Override
    public GroupBuilder detached() {
        return new GroupReserver(session, sizes, layout, name, true, rank);
    }

    @Override
    public GroupBuilder priority(int priority) {
        return new GroupReserver(session, sizes, layout, name, outlivesJob, priority);
    }

    @Override
    public PlacementGroup reserve() {
        GroupAddress address = new GroupAddress(session.mintId(1), name);
        JobRequest open =
                new JobRequest.OpenGroup(new GroupSpec(address, sizes, layout, rank, outlivesJob ? null : session.job));
        CompletableFuture<JobReply> reply = session.starting(() -> session.pose(open));
        if ((name != null || outlivesJob) && session.answerTo(reply) instanceof JobReply.Refused refused) {
            throw new IllegalArgumentException(refused.reason());
        }
        return new GroupInstance(session, address, sizes.size());
    }
}
