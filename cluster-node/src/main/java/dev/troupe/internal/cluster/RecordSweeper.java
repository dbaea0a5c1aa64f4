package dev.troupe.internal.cluster;

import static java.util.Objects.requireNonNull;

import com.typesafe.config.Config;
import dev.troupe.TroupeException;
import dev.troupe.internal.journal.Journal;
import dev.troupe.internal.journal.Json;
import dev.troupe.internal.wire.DurableJob;
import dev.troupe.internal.wire.JobId;
import dev.troupe.internal.wire.RecordId;
import java.io.IOException;
import java.time.Duration;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.stream.Collectors;
import org.apache.pekko.actor.typed.ActorRef;
import org.apache.pekko.actor.typed.Behavior;
import org.apache.pekko.actor.typed.DispatcherSelector;
import org.apache.pekko.actor.typed.PostStop;
import org.apache.pekko.actor.typed.javadsl.ActorContext;
import org.apache.pekko.actor.typed.javadsl.Behaviors;
import org.apache.pekko.actor.typed.javadsl.TimerScheduler;
import org.jspecify.annotations.Nullable;

/**
 * Runs beside the ledger. It wakes the live records, and has the oldest ended ones erased. Either message may be lost, so
 * it sweeps again and again: quickly after a change of heads, and then seldom.
 */
final class RecordSweeper {
    private static final Duration SOON = Duration.ofMillis(250);

    sealed interface Command {}

    private record HeadLeft() implements Command {}

    private record Sweep() implements Command {}

    private record Swept(@Nullable Throwable failure) implements Command {}

    private final Journal journal;
    private final RecordSharding records;
    private final ActorContext<Command> context;
    private final TimerScheduler<Command> timers;
    private final int kept;
    private final Duration seldom;
    private Duration pause = SOON;
    private boolean sweeping;

    private RecordSweeper(
            Journal journal, RecordSharding records, ActorContext<Command> context, TimerScheduler<Command> timers) {
        this.journal = journal;
        this.records = records;
        this.context = context;
        this.timers = timers;
        Config config = context.getSystem().settings().config();
        kept = config.getInt("troupe.journal.ended-records");
        seldom = config.getDuration("troupe.journal.sweep-interval");
    }

    static Behavior<Command> create(Journal journal, MemberList memberList, RecordSharding records) {
        return Behaviors.setup(context -> Behaviors.withTimers(timers -> {
            ActorRef<Command> self = context.getSelf();
            MemberList.Observer observer = (before, after) -> {
                if (after == null && requireNonNull(before).head()) {
                    self.tell(new HeadLeft());
                }
            };
            memberList.watch(observer);
            self.tell(new Sweep());
            return Behaviors.receive(Command.class)
                    .onAnyMessage(new RecordSweeper(journal, records, context, timers)::receive)
                    .onSignal(PostStop.class, _ -> {
                        memberList.unwatch(observer);
                        return Behaviors.same();
                    })
                    .build();
        }));
    }

    /** Lists the jobs whose records say that they have ended, the latest first. It blocks. */
    static List<JobId> endedJobs(Journal journal) {
        return journal.endedRecordsBeyond(0).stream()
                .map(RecordSharding::idOf)
                .filter(record -> record.kind() == RecordId.Kind.JOB)
                .flatMap(record -> JobId.parse(record.key()).stream())
                .toList();
    }

    /** Returns the durable jobs by their keys, with those that were removed. It blocks. */
    static Map<JobId, DurableJob> durableJobs(Journal journal) {
        Map<JobId, DurableJob> jobs = new LinkedHashMap<>();
        journal.states(RecordSharding.nameOf(new RecordId(RecordId.Kind.DURABLE, "")))
                .forEach((record, json) -> {
                    try {
                        jobs.put(
                                JobId.parse(RecordSharding.idOf(record).key()).orElseThrow(),
                                requireNonNull(Json.read(json, DurableJob.class)));
                    } catch (IOException e) {
                        throw new TroupeException("the journal's entry for " + record + " cannot be read", e);
                    }
                });
        return jobs;
    }

    private static boolean isKind(String record) {
        return RecordSharding.idOf(record).kind() == RecordId.Kind.ENTITIES;
    }

    /** A durable job stays until it is removed, and its record is not woken to say so. */
    private List<String> endedRecords() {
        List<String> ended = journal.endedRecordsBeyond(0);
        Set<RecordId> staying = ended.size() <= kept
                ? Set.of()
                : durableJobs(journal).entrySet().stream()
                        .filter(job -> !job.getValue().removed())
                        .map(job -> RecordId.ofDurable(job.getKey()))
                        .collect(Collectors.toSet());
        return ended.stream()
                .filter(record -> !staying.contains(RecordSharding.idOf(record)) && !isKind(record))
                .toList();
    }

    private Behavior<Command> receive(Command command) {
        switch (command) {
            case HeadLeft _ -> {
                pause = SOON;
                sweep();
            }
            case Sweep _ -> sweep();
            case Swept(Throwable failure) -> {
                if (failure != null) {
                    context.getLog().warn("The journal could not be swept: {}", failure.getMessage());
                }
                sweeping = false;
                timers.startSingleTimer(Sweep.class, new Sweep(), pause);
                pause = Collections.min(List.of(pause.multipliedBy(3).dividedBy(2), seldom));
            }
        }
        return Behaviors.same();
    }

    private void sweep() {
        if (sweeping) {
            return;
        }
        sweeping = true;
        Runnable sweep = () -> {
            journal.liveRecords().forEach(record -> records.tell(new ArteryMessage.Wake(record)));
            // An idle kind of entities is woken too, as a new ledger lists only those that have told it of themselves.
            journal.endedRecordsBeyond(0).stream()
                    .filter(RecordSweeper::isKind)
                    .forEach(record -> records.tell(new ArteryMessage.Wake(record)));
            // Jobs are counted apart, or one that closes many groups would push the others' histories out.
            endedRecords().stream()
                    .collect(Collectors.partitioningBy(
                            record -> RecordSharding.idOf(record).kind() == RecordId.Kind.JOB))
                    .values()
                    .forEach(ended ->
                            ended.stream().skip(kept).forEach(record -> records.tell(new ArteryMessage.Erase(record))));
        };
        Executor blocking = context.getSystem().dispatchers().lookup(DispatcherSelector.blocking());
        context.pipeToSelf(CompletableFuture.runAsync(sweep, blocking), (_, failure) -> new Swept(failure));
    }
}
