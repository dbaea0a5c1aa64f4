package dev.troupe.internal.command;

import static java.util.Objects.requireNonNull;

import dev.troupe.internal.session.NodeLookup;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** Looks for a command's results once its node is known, and makes sure that what they are kept for is what ran. */
final class CommandKey {
    /** Gives the {@link ProgramFiles} of the nodes that run the command. */
    interface Survey {
        Map<String, String> parts() throws InterruptedException;
    }

    private final @Nullable NodeLookup lookup;
    private final Survey survey;
    private Map<String, String> before = Map.of();

    /** Does nothing without a lookup, which a command has only if it is cached. */
    CommandKey(@Nullable NodeLookup lookup, Survey survey) {
        this.lookup = lookup;
        this.survey = survey;
    }

    /** Throws if the command need not run. */
    void starting() throws InterruptedException {
        if (lookup != null) {
            before = survey.parts();
            unknownIn(before)
                    .ifPresentOrElse(
                            lookup::withhold, () -> requireNonNull(lookup).lookUp(before));
        }
    }

    private static Optional<String> unknownIn(Map<String, String> parts) {
        return parts.keySet().stream()
                .filter(part -> part.startsWith(ProgramFiles.UNKNOWN))
                .map(part -> part.substring(ProgramFiles.UNKNOWN.length()))
                .findFirst();
    }

    void succeeded() throws InterruptedException {
        if (lookup == null || unknownIn(before).isPresent()) {
            return;
        }
        Map<String, String> after = survey.parts();
        Optional<String> changed = before.keySet().stream()
                .filter(part -> !Objects.equals(before.get(part), after.get(part)))
                .findFirst()
                .map(part -> part + " changed while it ran");
        changed = unknownIn(after).isPresent() ? unknownIn(after) : changed;
        if (changed.isPresent()) {
            lookup.withhold(changed.get());
        } else if (!after.equals(before)) {
            // It has made a file that it names. The result holds for as long as that stays.
            lookup.lookUp(after);
        }
    }
}
