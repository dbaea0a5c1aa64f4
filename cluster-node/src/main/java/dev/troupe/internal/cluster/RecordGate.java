package dev.troupe.internal.cluster;

import dev.troupe.internal.cluster.RecordShell.Command;
import dev.troupe.internal.records.Refusals;
import dev.troupe.internal.wire.Frame;
import java.util.Optional;
import org.apache.pekko.actor.typed.Behavior;
import org.apache.pekko.actor.typed.BehaviorInterceptor;
import org.apache.pekko.actor.typed.TypedActorContext;
import org.apache.pekko.actor.typed.javadsl.Behaviors;

/**
 * Stands before a journaled record, and tells those who ask why the journal takes no writes. The record itself could not,
 * as it hears nothing while it writes or recovers.
 */
final class RecordGate extends BehaviorInterceptor<Command, Command> {
    private final RecordShell.Setup<?> setup;
    private final FrameAssembler assembler = new FrameAssembler();

    RecordGate(RecordShell.Setup<?> setup) {
        super(Command.class);
        this.setup = setup;
    }

    @Override
    public Behavior<Command> aroundReceive(
            TypedActorContext<Command> context, Command command, ReceiveTarget<Command> record) {
        Command whole = command instanceof ArteryMessage.RecordPiece part
                ? assembler
                        .add(part.piece())
                        .map(frame -> new RecordShell.Whole(part.record(), frame))
                        .orElse(null)
                : command;
        if (whole == null || (whole instanceof RecordShell.Whole message && !admit(message.frame()))) {
            return Behaviors.same();
        }
        return record.apply(context, whole);
    }

    private boolean admit(Frame frame) {
        Optional<String> trouble = setup.journal().trouble();
        trouble.flatMap(why -> Refusals.answer(frame, why)).ifPresent(setup.frameSender()::send);
        return trouble.isEmpty() || Refusals.admits(frame);
    }
}
