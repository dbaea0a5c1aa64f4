package dev.troupe.internal.node;

import dev.troupe.internal.node.core.WorkerExit;
import dev.troupe.internal.wire.JvmProfile;
import org.apache.pekko.actor.typed.ActorRef;
import org.apache.pekko.actor.typed.Behavior;
import org.apache.pekko.actor.typed.PostStop;
import org.apache.pekko.actor.typed.javadsl.Behaviors;

/** The actor that owns one worker process: the process starts with it, and is killed when it stops. */
final class WorkerActor {
    sealed interface Command {}

    record Stop(boolean orderly) implements Command {}

    private record Ended(WorkerExit exit) implements Command {}

    private WorkerActor() {}

    static Behavior<Command> behavior(
            WorkerProcess process, JvmProfile profile, WorkerSupervisor supervisor, ActorRef<NodeActor.Input> node) {
        return Behaviors.setup(context -> {
            supervisor.start(
                    process,
                    profile,
                    (error, lines) -> node.tell((core, _) -> core.workerWrote(process.id, error, lines)));
            context.pipeToSelf(process.ended, (exit, _) -> new Ended(exit));
            return Behaviors.<Command>receive(
                    (_, command) -> switch (command) {
                        case Stop stop
                        when stop.orderly() -> {
                            process.dismiss();
                            yield Behaviors.same();
                        }
                        case Stop _ -> {
                            process.kill();
                            yield Behaviors.same();
                        }
                        case Ended ended -> {
                            node.tell(new NodeActor.WorkerEnded(process.id, ended.exit()));
                            yield Behaviors.stopped();
                        }
                    },
                    (_, signal) -> {
                        if (signal instanceof PostStop) {
                            process.kill();
                        }
                        return Behaviors.same();
                    });
        });
    }
}
