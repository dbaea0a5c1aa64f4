package dev.troupe.internal.records;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import dev.troupe.internal.channel.RecordRole;
import dev.troupe.internal.wire.ActorListing;
import dev.troupe.internal.wire.BlobId;
import dev.troupe.internal.wire.Frame;
import dev.troupe.internal.wire.HostedActorSpec;
import dev.troupe.internal.wire.JobId;
import dev.troupe.internal.wire.Message;
import dev.troupe.internal.wire.RecordAnswer;
import dev.troupe.internal.wire.RecordId;
import dev.troupe.internal.wire.RefId;
import dev.troupe.internal.wire.ToJob;
import dev.troupe.internal.wire.ToLedger;
import dev.troupe.internal.wire.ToRecord;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Owns one actor name: who has it and where that actor is. A name has one holder at a time. For a detached actor it
 * also keeps the constructor, and restarts it. Its state is journaled, and read back on another head if its own is lost.
 */
public final class ActorRecord implements RecordRole<ActorRecord.State> {
    /**
     * What is journaled.
     *
     * @param hosting how to start the current incarnation, if the actor is detached and not dead
     * @param lastUpdate the number of the owner's last request that counted, so that a late one does not
     * @param doomed actors that were killed here, and whose owners have not yet said that they know
     * @param claims the last claim of each of the jobs that claimed most recently, granted or not
     * @param upgrades null if the name has had none
     */
    public record State(
            ActorListing listing,
            @Nullable HostedActorSpec hosting,
            long lastUpdate,
            List<Doomed> doomed,
            List<NameClaim> claims,
            @Nullable Upgrades upgrades) {
        State with(ActorListing now, @Nullable HostedActorSpec spec, long update) {
            return new State(now, spec, update, doomed, claims, upgrades);
        }

        State with(List<Doomed> left) {
            return new State(listing, hosting, lastUpdate, left, claims, upgrades);
        }

        State with(Upgrades changed) {
            return new State(listing, hosting, lastUpdate, doomed, claims, changed);
        }

        Upgrades upgradesOrNone() {
            return upgrades == null ? Upgrades.NONE : upgrades;
        }
    }

    public record Doomed(JobId owner, RefId actor) {}

    private final String name;
    private final Reminders reminders;
    private @Nullable State state;

    public ActorRecord(RecordId self, @Nullable State state) {
        name = self.key();
        reminders = new Reminders(self);
        this.state = state;
    }

    @Override
    public List<Frame> receive(Frame frame) {
        State before = state;
        List<Frame> out = new ArrayList<>();
        for (Message message : frame.messages()) {
            if (message instanceof ToRecord.Request request && frame.from() instanceof JobId job) {
                state = changed(job, request);
                out.add(reminders.replyTo(
                        frame,
                        new ToJob.Listed(
                                request.number(),
                                state == null ? null : state.listing,
                                null,
                                outcomeOf(request.change()))));
            } else if (message instanceof ToRecord.JobEnded ended && state != null) {
                state = jobEnded(state, ended);
            } else if (message instanceof ToRecord.Unhostable refusal
                    && state != null
                    && isLiving(state, refusal.actor())) {
                state = dead(state, "actor " + name + " cannot run: " + refusal.reason());
            }
        }
        if (!Objects.equals(before, state)) {
            out.addAll(0, remind(true));
        }
        BlobId kept = largeStateOf(before);
        if (kept != null && !kept.equals(largeStateOf(state))) {
            out.add(reminders.toLedger(new ToLedger.DropState(kept)));
        }
        return out;
    }

    private @Nullable RecordAnswer outcomeOf(ToRecord.Change change) {
        if (!(change instanceof ToRecord.Upgrade upgrade)) {
            return null;
        }
        RecordAnswer.Upgraded outcome =
                state == null ? null : state.upgradesOrNone().outcomeOf(upgrade.id());
        if (outcome == null
                && (state == null || !isLiving(state, upgrade.hosting().actor()))) {
            return new RecordAnswer.Upgraded(
                    requireNonNullElse(state == null ? null : state.listing.death(), "it has ended"));
        }
        return outcome == null && requireNonNull(state).hosting == null
                ? new RecordAnswer.Upgraded("it is another job's, and is not detached")
                : outcome;
    }

    private static @Nullable BlobId largeStateOf(@Nullable State state) {
        HostedActorSpec.LargeState large = state == null || state.hosting == null ? null : state.hosting.largeState();
        return large == null ? null : large.blob();
    }

    private @Nullable State changed(JobId from, ToRecord.Request request) {
        return switch (request.change()) {
            case ToRecord.Look _,
                    ToRecord.Open _,
                    ToRecord.Close _,
                    ToRecord.Define _,
                    ToRecord.Want _,
                    ToRecord.Hosting _ -> state;
            case ToRecord.Unsaved(String why) ->
                state == null || !from.equals(state.listing.owner()) || request.number() <= state.lastUpdate
                        ? state
                        : state.with(state.listing, state.hosting, request.number())
                                .with(state.upgradesOrNone().ended(why));
            case ToRecord.Upgrade upgrade ->
                state == null
                                || state.hosting == null
                                || !isLiving(state, upgrade.hosting().actor())
                        ? state
                        : state.with(state.upgradesOrNone().asked(upgrade));
            case ToRecord.Claim claim -> claimed(new NameClaim(from, request.number()), claim);
            case ToRecord.Update update -> state == null ? null : updated(state, from, request.number(), update);
            case ToRecord.Kill kill -> state == null || !isLiving(state, kill.actor()) ? state : killed(state);
        };
    }

    private State claimed(NameClaim request, ToRecord.Claim claim) {
        if (state != null && request.isDecidedIn(state.claims)) {
            return state;
        }
        List<NameClaim> claims = request.addedTo(state == null ? List.of() : state.claims);
        if (state != null
                && (state.listing.death() == null || state.listing.actor().equals(claim.actor()))) {
            return new State(state.listing, state.hosting, state.lastUpdate, state.doomed, claims, state.upgrades);
        }
        ActorListing listing = new ActorListing(
                claim.actor(), claim.hosting() == null ? request.by() : null, 0, claim.callRetries(), null, null);
        return new State(listing, claim.hosting(), 0, state == null ? List.of() : state.doomed, claims, null);
    }

    private static State updated(State current, JobId from, long number, ToRecord.Update update) {
        ActorListing told = update.listing();
        JobId owner = current.listing.owner();
        boolean adopts = owner == null && told.incarnation() == current.listing.incarnation() && told.death() == null;
        if (!isLiving(current, told.actor()) || !(adopts || (from.equals(owner) && number > current.lastUpdate))) {
            return told.death() == null
                    ? current
                    : without(current, doomed -> doomed.equals(new Doomed(from, told.actor())));
        }
        if (told.death() == null) {
            HostedActorSpec hosting =
                    current.hosting == null || told.place() == null ? current.hosting : current.hosting.constructed();
            State next = current.with(told, hosting, number);
            return told.place() != null && current.upgradesOrNone().onTrial()
                    ? next.with(current.upgradesOrNone().ended(null))
                    : next;
        }
        Upgrades upgrades = current.upgradesOrNone();
        if (upgrades.onTrial()
                && current.hosting != null
                && (update.move() == null || !update.move().free())) {
            // The new code has failed before it had a call, so the old goes on from the same state.
            HostedActorSpec back = current.hosting.withCodeOf(requireNonNull(upgrades.other()));
            return startAgain(current, back.next(back.saved(), true)).with(upgrades.ended(told.death()));
        }
        return update.move() == null ? dead(current, told.death()) : lost(current, told.death(), update.move());
    }

    private State killed(State current) {
        State dead = dead(current, "actor " + name + " died: it was killed");
        JobId owner = current.listing.owner();
        return owner == null
                ? dead
                : dead.with(Stream.concat(dead.doomed.stream(), Stream.of(new Doomed(owner, dead.listing.actor())))
                        .toList());
    }

    private State jobEnded(State current, ToRecord.JobEnded ended) {
        State next = without(current, doomed -> doomed.owner.equals(ended.job()));
        boolean owned = next.listing.death() == null && ended.job().equals(next.listing.owner());
        if (!owned) {
            return next;
        }
        String death = "actor " + name + " died: its job ended, as " + ended.reason();
        ActorListing.Place place = next.listing.place();
        if (next.hosting == null) {
            return dead(next, death);
        }
        // Its calls never wait for the heads, so only its job had the state that goes with their results.
        return place != null && place.needsLatestState()
                ? dead(next, death + ", and its latest state went with it")
                : lost(next, death, new ToRecord.Move(next.hosting.saved(), false));
    }

    private static State lost(State current, String death, ToRecord.Move move) {
        HostedActorSpec hosting = current.hosting;
        if (hosting == null
                || (!move.free()
                        && hosting.incarnation() - hosting.moves()
                                >= hosting.options().restarts())) {
            return dead(current, death);
        }
        // An incarnation that was never constructed had only a copy of what the heads keep.
        HostedActorSpec next = hosting.next(hosting.largeState() == null ? move.state() : hosting.saved(), move.free());
        next = move.apart() ? next.apart() : next;
        Upgrades upgrades = current.upgradesOrNone();
        // Only a state that was saved for the upgrade can be read by other code.
        return move.upgraded() && upgrades.awaitsSave()
                ? startAgain(current, next.withCodeOf(requireNonNull(upgrades.other())))
                        .with(upgrades.tried(hosting))
                : startAgain(current, next);
    }

    private static State startAgain(State current, HostedActorSpec next) {
        ActorListing old = current.listing;
        return current.with(
                new ActorListing(old.actor(), null, next.incarnation(), old.callRetries(), null, null), next, 0);
    }

    private static State dead(State current, String death) {
        ActorListing old = current.listing;
        return (current.upgrades == null ? current : current.with(current.upgrades.ended(death)))
                .with(
                        new ActorListing(old.actor(), old.owner(), old.incarnation(), old.callRetries(), null, death),
                        null,
                        0);
    }

    private static State without(State current, Predicate<Doomed> known) {
        return current.with(current.doomed.stream().filter(known.negate()).toList());
    }

    private static boolean isLiving(State current, RefId actor) {
        return current.listing.actor().equals(actor) && current.listing.death() == null;
    }

    @Override
    public List<Frame> tick() {
        return remind(reminders.due());
    }

    private List<Frame> remind(boolean ofOwner) {
        if (state == null) {
            return List.of();
        }
        List<Frame> out = new ArrayList<>();
        state.doomed.forEach(
                doomed -> out.add(reminders.toLedger(new ToLedger.Follow(doomed.owner, List.of(doomed.actor)))));
        JobId owner = state.listing.owner();
        if (owner == null && state.hosting != null) {
            out.add(reminders.toLedger(new ToLedger.Host(state.hosting)));
        } else if (owner != null && state.listing.death() == null && ofOwner) {
            RefId upgraded = state.upgradesOrNone().awaitsSave() ? state.listing.actor() : null;
            out.add(reminders.toLedger(new ToLedger.Follow(owner, List.of(), state.hosting != null, upgraded)));
        }
        return out;
    }

    @Override
    public @Nullable State state() {
        return state;
    }

    @Override
    public boolean live() {
        return state != null && (state.listing.death() == null || !state.doomed.isEmpty());
    }
}
