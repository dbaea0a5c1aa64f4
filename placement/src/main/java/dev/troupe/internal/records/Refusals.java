package dev.troupe.internal.records;

import dev.troupe.internal.wire.Frame;
import dev.troupe.internal.wire.ToJob;
import dev.troupe.internal.wire.ToRecord;
import java.util.List;
import java.util.Optional;

/** What becomes of a frame for a record while the journal takes no writes. */
public final class Refusals {
    private Refusals() {}

    /** Returns the answer that gives the cause, if the frame has a request. */
    public static Optional<Frame> answer(Frame frame, String trouble) {
        return frame.messages().stream().anyMatch(ToRecord.Request.class::isInstance)
                ? Optional.of(new Frame(
                        frame.to(), frame.from(), frame.route(), 0, 0, List.of(new ToJob.Unwritable(trouble))))
                : Optional.empty();
    }

    /** What would make a new actor or group is kept out, so that none appears after its caller has been refused. */
    public static boolean admits(Frame frame) {
        return frame.messages().stream()
                .noneMatch(message -> message instanceof ToRecord.Request request
                        && (request.change() instanceof ToRecord.Claim || request.change() instanceof ToRecord.Open));
    }
}
