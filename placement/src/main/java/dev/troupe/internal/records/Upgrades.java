package dev.troupe.internal.records;

import dev.troupe.internal.wire.HostedActorSpec;
import dev.troupe.internal.wire.RecordAnswer;
import dev.troupe.internal.wire.RefId;
import dev.troupe.internal.wire.ToRecord;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * A detached actor's upgrades, which take turns.
 *
 * @param current the one under way; null if none is
 * @param other its code while the actor runs the old, and the old while the new is on trial
 * @param onTrial the actor is being constructed with the new code
 * @param past the latest, oldest first
 */
public record Upgrades(@Nullable RefId current, @Nullable HostedActorSpec other, boolean onTrial, List<Past> past) {
    static final Upgrades NONE = new Upgrades(null, null, false, List.of());

    private static final int REMEMBERED = 32;

    public record Past(RefId id, @Nullable String failure) {}

    boolean awaitsSave() {
        return current != null && !onTrial;
    }

    Upgrades asked(ToRecord.Upgrade request) {
        return current != null || outcomeOf(request.id()) != null
                ? this
                : new Upgrades(request.id(), request.hosting(), false, past);
    }

    Upgrades tried(HostedActorSpec old) {
        return new Upgrades(current, old.next(null, true), true, past);
    }

    Upgrades ended(@Nullable String failure) {
        return current == null
                ? this
                : new Upgrades(
                        null,
                        null,
                        false,
                        Stream.concat(
                                        past.stream().skip(past.size() / REMEMBERED),
                                        Stream.of(new Past(current, failure)))
                                .toList());
    }

    RecordAnswer.@Nullable Upgraded outcomeOf(RefId id) {
        return past.stream()
                .filter(each -> each.id.equals(id))
                .findFirst()
                .map(each -> new RecordAnswer.Upgraded(each.failure))
                .orElse(null);
    }
}
