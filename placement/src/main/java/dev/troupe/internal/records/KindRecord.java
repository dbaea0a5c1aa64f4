package dev.troupe.internal.records;

import static java.util.Objects.requireNonNull;

import dev.troupe.internal.channel.RecordRole;
import dev.troupe.internal.wire.ActorListing;
import dev.troupe.internal.wire.Frame;
import dev.troupe.internal.wire.JobId;
import dev.troupe.internal.wire.KindDefinition;
import dev.troupe.internal.wire.Message;
import dev.troupe.internal.wire.RecordAnswer;
import dev.troupe.internal.wire.RecordId;
import dev.troupe.internal.wire.RefId;
import dev.troupe.internal.wire.ShardReport;
import dev.troupe.internal.wire.ToJob;
import dev.troupe.internal.wire.ToLedger;
import dev.troupe.internal.wire.ToRecord;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Owns a kind of entities: its code, its {@link KindHosts hosts}, and which has each {@link KindShards shard}. While the kind is in
 * use every shard has a host, so that calls need no head. The entities themselves are in the storage, and would survive the
 * loss of this record. It is journaled, and after a head change hears anew from the ledger and the hosts.
 */
public final class KindRecord implements RecordRole<KindRecord.State> {
    public static final int FORMAT = 1;

    private static final int EARLIER_CODE_REMEMBERED = 50;

    /** A kind that was wanted this recently stays in use, as the caller may not have found its hosts yet. */
    private static final int WANTED_TICKS = 6;

    /**
     * What is journaled.
     *
     * @param stored whether a host has ever reached the storage, so that a trouble with it is likely to pass
     */
    public record State(
            int format,
            Deployment deployment,
            RecordAnswer.Site storage,
            boolean stored,
            boolean inUse,
            long lastHost,
            List<KindHost> hosts,
            List<Shard> shards) {}

    /**
     * The code that the kind has, or is moving to.
     *
     * @param startedMs when the driver started that brought it
     * @param earlier the hashes of the code that it has replaced
     */
    public record Deployment(int version, KindDefinition definition, JobId by, long startedMs, List<Long> earlier) {}

    public record Shard(@Nullable RefId host, long epoch, boolean leaving, long entities) {}

    /** The storage of the head that the record is on. */
    public sealed interface HeadStorage {}

    /** It is {@code shared} if there are other heads, whose directory of this name must be the same one. */
    public record Usable(RecordAnswer.Site site, boolean shared) implements HeadStorage {}

    public record Missing(String why) implements HeadStorage {}

    private final String kind;
    private final Reminders reminders;
    private final Supplier<HeadStorage> head;
    private final KindHosts hosts = new KindHosts();
    private final KindShards shards;
    private @Nullable Deployment deployment;
    private RecordAnswer.@Nullable Site storage;
    private boolean stored;
    private boolean inUse;
    private long lastHost;
    private long calls;
    private int wantedForTicks;
    private boolean recovered = true;

    public KindRecord(RecordId self, @Nullable State state, Supplier<HeadStorage> head) {
        if (state != null && state.format > FORMAT) {
            throw new IllegalStateException("the entities " + self.key() + " were stored by a newer release of Troupe");
        }
        kind = self.key();
        reminders = new Reminders(self);
        this.head = head;
        shards = new KindShards(hosts, state == null ? List.of() : state.shards);
        if (state != null) {
            deployment = state.deployment;
            storage = state.storage;
            stored = state.stored;
            inUse = state.inUse;
            lastHost = state.lastHost;
            state.hosts.forEach(host -> hosts.table.put(host.actor(), new KindHosts.Host(host)));
        }
    }

    @Override
    public List<Frame> receive(Frame frame) {
        List<Frame> out = new ArrayList<>();
        for (Message message : frame.messages()) {
            boolean wasInUse = inUse;
            int version = version();
            long entities = shards.entities();
            boolean owing = isOwing();
            switch (message) {
                case ToRecord.Request request -> {
                    String refusal = change((JobId) frame.from(), request.change());
                    plan(out);
                    out.add(reminders.replyTo(frame, answer(request, refusal)));
                }
                case ToRecord.HostNodes nodes -> hosts.heard(nodes);
                case ToRecord.JobEnded ended ->
                    hosts.table.values().removeIf(host -> ended.job().equals(host.journaled.job()));
                case ToRecord.Unhostable(RefId actor, String reason) -> {
                    KindHosts.Host host = hosts.table.remove(actor);
                    hosts.refusal = host != null && host.journaled.node() == null
                            ? "their JVM fits no node: " + reason
                            : hosts.refusal;
                }
                default -> throw new IllegalArgumentException("the record of a kind cannot act on " + message);
            }
            plan(out);
            if (wasInUse != inUse || version != version() || entities != shards.entities() || owing != isOwing()) {
                out.add(tellLedger());
            }
        }
        return out;
    }

    private boolean isOwing() {
        return hosts.table.values().stream().anyMatch(host -> host.report != null && host.report.owing());
    }

    private int version() {
        return deployment == null ? 0 : deployment.version;
    }

    /** Returns why the request is refused, or null. */
    private @Nullable String change(JobId from, ToRecord.Change change) {
        switch (change) {
            case ToRecord.Define define -> {
                String refusal = use();
                if (refusal == null) {
                    define(from, define);
                }
                return refusal;
            }
            case ToRecord.Want want -> {
                shards.want(want.shards());
                return deployment == null ? "the cluster has no such kind; call cluster.entities first" : use();
            }
            case ToRecord.Update update -> updated(from, update);
            case ToRecord.Hosting(ShardReport report) -> reported(report);
            default -> throw new IllegalArgumentException("the record of a kind cannot act on " + change);
        }
        return null;
    }

    private @Nullable String use() {
        String refusal = live() ? null : followStorage();
        if (refusal == null) {
            inUse = true;
            wantedForTicks = WANTED_TICKS;
        }
        return refusal;
    }

    /** Takes on this head's storage, which may have been moved. Returns why it has none, or null. */
    private @Nullable String followStorage() {
        HeadStorage offered = head.get();
        // Another head's directory of the same name would have none of the entities.
        if (offered instanceof Usable(RecordAnswer.Site site, boolean shared)
                && !site.equals(storage)
                && (storage == null || !site.location().equals(storage.location()) || !shared)) {
            storage = site;
            stored = false;
            hosts.table.clear();
        }
        return offered instanceof Missing missing ? missing.why : null;
    }

    private void define(JobId from, ToRecord.Define define) {
        Deployment old = deployment;
        KindDefinition definition = define.definition();
        if (old != null && !replaces(define, old)) {
            return;
        }
        List<Long> earlier = old == null
                ? List.of()
                : Stream.concat(Stream.of(old.definition.codeHash()), old.earlier.stream())
                        .distinct()
                        .limit(EARLIER_CODE_REMEMBERED)
                        .toList();
        deployment = new Deployment(version() + 1, definition, from, define.startedMs(), earlier);
        hosts.table.values().removeIf(host -> !host.isReady());
        hosts.forgetFailures();
    }

    /** A driver that was running before its code was replaced must not bring that back. One that starts later may. */
    private static boolean replaces(ToRecord.Define define, Deployment old) {
        long code = define.definition().codeHash();
        if (define.byDriver()) {
            return !define.definition().isSameAs(old.definition)
                    && (!old.earlier.contains(code) || define.startedMs() >= old.startedMs);
        }
        // An actor brings only a newer program's code or settings, and leaves a driver's options as they are.
        boolean otherCode = code != old.definition.codeHash();
        return define.startedMs() == 0
                ? otherCode && old.startedMs == 0 && !old.earlier.contains(code)
                : define.startedMs() > old.startedMs
                        && (otherCode || !define.definition().hasSettingsOf(old.definition));
    }

    private void updated(JobId from, ToRecord.Update update) {
        ActorListing told = update.listing();
        KindHosts.Host host = hosts.table.get(told.actor());
        if (host == null || (host.journaled.job() != null && !from.equals(host.journaled.job()))) {
            return;
        }
        KindHost old = host.journaled;
        if (told.death() == null) {
            host.journaled = new KindHost(
                    old.actor(), old.version(), old.node(), from, told.place() == null ? old.place() : told.place());
            if (host.isReady()) {
                hosts.started();
            }
        } else if (update.move() == null && !host.isReady()) {
            hosts.failed(host, told.death());
        } else if (update.move() != null && !update.move().free()) {
            hosts.crashed(host, told.death());
        } else {
            hosts.table.remove(host.actor());
        }
    }

    private void reported(ShardReport report) {
        KindHosts.Host host = hosts.table.get(report.host());
        if (host == null || (host.report != null && report.calls() < host.report.calls())) {
            return;
        }
        calls += report.calls() - (host.report == null ? 0 : host.report.calls());
        host.report = report;
        stored |= report.stored();
        inUse |= !report.idle();
        host.retiring |= report.stopping();
        shards.reported(report);
        if (report.trouble() != null && (report.hopeless() || !stored)) {
            hosts.failed(host, report.trouble());
        }
    }

    private void plan(List<Frame> out) {
        if (deployment == null) {
            return;
        }
        List<KindHosts.Host> usable = hosts.usable(version());
        if (wantedForTicks == 0
                && !usable.isEmpty()
                && usable.stream().allMatch(KindHosts.Host::isIdle)
                && usable.size() == hosts.table.size()) {
            inUse = false;
        }
        if (inUse) {
            hosts.retireIdle(version());
            for (Optional<String> node : hosts.toStart(version())) {
                RefId actor = new RefId(deployment.by.value(), kind.hashCode() * 2L + 1, ++lastHost);
                KindHosts.Host host = new KindHosts.Host(new KindHost(actor, version(), node.orElse(null), null, null));
                hosts.table.put(actor, host);
                out.add(order(host.journaled));
            }
            usable = hosts.usable(version());
            shards.spreadOver(usable);
        } else {
            usable = List.of();
            shards.leaveAll();
            hosts.forgetFailures();
        }
        List<KindHosts.Host> kept = usable;
        hosts.table.values().removeIf(host -> !kept.contains(host) && shards.count(host) == 0);
    }

    private ToJob.Listed answer(ToRecord.Request request, @Nullable String refusal) {
        RefId asker = switch (request.change()) {
            case ToRecord.Update update -> update.listing().actor();
            case ToRecord.Hosting hosting -> hosting.report().host();
            default -> null;
        };
        KindHosts.Host found = asker == null ? null : hosts.table.get(asker);
        KindHost host = found == null ? null : found.journaled;
        return new ToJob.Listed(
                request.number(),
                host == null ? null : new ActorListing(host.actor(), host.job(), 0, 0, host.place(), null),
                null,
                new RecordAnswer.Shards(
                        refusal == null ? version() : 0,
                        shards.assignments(),
                        storage,
                        refusal == null ? hosts.refusal : refusal,
                        host == null ? 0 : host.version(),
                        host != null && host.version() == version() ? requireNonNull(deployment).startedMs : 0));
    }

    private Frame order(KindHost host) {
        JobId job = host.job();
        return reminders.toLedger(
                job == null
                        ? new ToLedger.Host(
                                requireNonNull(deployment).definition.host(kind, host.actor(), host.node()))
                        : new ToLedger.Follow(job, List.of(), true, null));
    }

    private Frame tellLedger() {
        List<ShardReport> reports = hosts.table.values().stream()
                .flatMap(host -> Stream.ofNullable(host.report))
                .toList();
        String trouble = Stream.concat(
                        Stream.of(hosts.refusal), reports.stream().map(ShardReport::trouble))
                .filter(Objects::nonNull)
                .findFirst()
                .orElse(null);
        boolean settled = shards.assignments().stream()
                .allMatch(shard -> shard.host() != null && shard.place() != null && shard.version() == version());
        ToLedger.KindCounts counts = new ToLedger.KindCounts(
                kind,
                !inUse ? "idle" : settled ? "serving" : "moving",
                version(),
                shards.entities(),
                reports.stream()
                        .flatMap(report -> report.shards().stream())
                        .mapToLong(ShardReport.Shard::inMemory)
                        .sum(),
                calls,
                isOwing(),
                trouble);
        return reminders.toLedger(new ToLedger.OfKind(
                counts,
                hosts.places(),
                hosts.journaled().stream()
                        .flatMap(host -> Stream.ofNullable(host.job()))
                        .toList(),
                inUse ? requireNonNull(deployment).definition.shape() : null));
    }

    @Override
    public List<Frame> tick() {
        if (deployment == null) {
            return List.of();
        }
        List<Frame> out = new ArrayList<>();
        if (recovered && live()) {
            hosts.refusal = followStorage();
        }
        recovered = false;
        wantedForTicks = Math.max(0, wantedForTicks - 1);
        shards.tick();
        if (hosts.tick()) {
            // The next call tries again. If hosts of older code go on, so does the search for their successors.
            inUse = hosts.table.values().stream().anyMatch(host -> !host.isIdle());
            hosts.forgetFailures();
        }
        plan(out);
        boolean due = reminders.due();
        hosts.journaled().stream().filter(host -> due || host.job() == null).forEach(host -> out.add(order(host)));
        out.add(tellLedger());
        return out;
    }

    @Override
    public @Nullable State state() {
        return deployment == null
                ? null
                : new State(
                        FORMAT,
                        deployment,
                        requireNonNull(storage),
                        stored,
                        inUse,
                        lastHost,
                        hosts.journaled(),
                        shards.journaled());
    }

    @Override
    public boolean live() {
        return inUse || !hosts.table.isEmpty();
    }

    @Override
    public boolean erasable() {
        return deployment == null;
    }
}
