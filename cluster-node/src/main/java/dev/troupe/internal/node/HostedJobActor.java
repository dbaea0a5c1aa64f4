package dev.troupe.internal.node;

import static java.util.Objects.requireNonNullElse;

import dev.troupe.internal.job.JobCore;
import dev.troupe.internal.job.JobSettings;
import dev.troupe.internal.link.Clock;
import dev.troupe.internal.node.core.NodeEffect;
import dev.troupe.internal.wire.DriverRoute;
import dev.troupe.internal.wire.Frame;
import dev.troupe.internal.wire.NodeId;
import dev.troupe.internal.wire.ToProcess;
import org.apache.pekko.actor.typed.Behavior;
import org.apache.pekko.actor.typed.javadsl.ActorContext;
import org.apache.pekko.actor.typed.javadsl.Behaviors;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The shell of the Job core that drives one incarnation of a detached actor. It runs none of the user's code. */
final class HostedJobActor {
    private static final Logger LOG = LoggerFactory.getLogger(HostedJobActor.class);

    /** A frame, or a tick if there is none. */
    record Input(@Nullable Frame frame) {}

    private final JobCore core;
    private final Ticks<Input> ticks;
    private final String name;
    private boolean over;

    private HostedJobActor(ActorContext<Input> context, NodeEffect.HostJob order, FrameRouter router) {
        name = requireNonNullElse(
                order.hosting().options().name(), order.hosting().name());
        ticks = new Ticks<>(context, new Input(null));
        core = new JobCore(JobSettings.hosting(order.job(), order.hosting()), router::route, this::told);
    }

    static Behavior<Input> behavior(NodeEffect.HostJob order, NodeId node, FrameRouter router) {
        return Behaviors.setup(context -> {
            HostedJobActor shell = new HostedJobActor(context, order, router);
            shell.core.attached(new DriverRoute(node, 0), Clock.nowMs());
            shell.core.host(order.hosting());
            shell.ticks.flush(shell.core, Clock.nowMs());
            return Behaviors.receiveMessage(shell::receive);
        });
    }

    private Behavior<Input> receive(Input input) {
        long nowMs = Clock.nowMs();
        if (input.frame == null) {
            ticks.tick(core, nowMs);
        } else {
            core.receive(input.frame, nowMs);
        }
        ticks.flush(core, nowMs);
        return over ? Behaviors.stopped() : Behaviors.same();
    }

    private void told(ToProcess message) {
        over |= message instanceof ToProcess.Over;
        if (message instanceof ToProcess.Output output) {
            LOG.info("Detached actor {}: {}", name, output.text().stripTrailing());
        }
    }
}
