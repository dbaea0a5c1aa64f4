package dev.troupe.internal.node;

import dev.troupe.internal.node.core.NodeEffect;
import dev.troupe.internal.node.core.ProcessCore;
import dev.troupe.internal.wire.FromProcess;
import dev.troupe.internal.wire.JvmProfile;
import dev.troupe.internal.wire.Message;
import dev.troupe.internal.wire.ProcessCall;
import dev.troupe.internal.wire.ProcessReply;
import dev.troupe.internal.wire.WorkerId;
import java.util.ArrayList;
import java.util.List;
import org.apache.pekko.actor.typed.ActorRef;
import org.apache.pekko.actor.typed.Behavior;
import org.apache.pekko.actor.typed.PostStop;
import org.apache.pekko.actor.typed.javadsl.Behaviors;

final class ProcessActor implements ProcessCore.Effects {
    /** Something that happened, as the call on the core that reports it. */
    interface Input {
        void applyTo(ProcessCore core);
    }

    private final WorkerId id;
    private final ProgramIo program;
    private final JvmProfile profile;
    private final ActorRef<Input> self;
    private final ActorRef<NodeActor.Input> node;
    private final List<Message> reports = new ArrayList<>();
    private boolean over;

    private ProcessActor(
            NodeEffect.StartWorker order, ProgramIo program, ActorRef<Input> self, ActorRef<NodeActor.Input> node) {
        id = order.worker();
        profile = order.profile();
        this.program = program;
        this.self = self;
        this.node = node;
    }

    static Behavior<Input> behavior(
            NodeEffect.StartWorker order, String nodeName, ProgramIo program, ActorRef<NodeActor.Input> node) {
        return Behaviors.setup(context -> {
            ProcessActor shell = new ProcessActor(order, program, context.getSelf(), node);
            ProcessCore core = new ProcessCore(new ProcessReply.Located(nodeName, program.folder.toString()), shell);
            return Behaviors.<Input>receive(
                    (_, input) -> {
                        input.applyTo(core);
                        return shell.flush();
                    },
                    (_, signal) -> {
                        if (signal instanceof PostStop) {
                            program.discard();
                        }
                        return Behaviors.same();
                    });
        });
    }

    private Behavior<Input> flush() {
        if (!reports.isEmpty()) {
            List<Message> batch = List.copyOf(reports);
            reports.clear();
            node.tell((core, _) -> core.fromWorker(id, batch));
        }
        if (over) {
            node.tell(new NodeActor.WorkerEnded(id, "has ended"));
        }
        return over ? Behaviors.stopped() : Behaviors.same();
    }

    @Override
    public void report(FromProcess message) {
        reports.add(message);
    }

    @Override
    public void start(ProcessCall.Start order) {
        program.start(order, profile.env(), self::tell);
    }

    @Override
    public void write(byte[] bytes) {
        program.write(bytes);
    }

    @Override
    public void answerPmi(String lines) {
        program.answerPmi(lines);
    }

    @Override
    public void signal(String name) {
        program.signal(name);
    }

    @Override
    public void resume(ProcessCore.Outlet outlet) {
        program.resume(outlet);
    }

    @Override
    public void kill() {
        program.kill();
    }

    @Override
    public void end() {
        over = true;
    }
}
