package dev.troupe.internal.cluster;

import java.util.concurrent.TimeUnit;
import org.apache.pekko.actor.ActorSystem;
import org.apache.pekko.actor.Props;
import org.apache.pekko.cluster.DowningProvider;
import scala.Option;
import scala.concurrent.duration.FiniteDuration;

public final class Downing extends DowningProvider {
    /** Pekko calls this, and requires the parameter. */
    public Downing(ActorSystem system) {}

    /** Needs none: the journal and the epoch fence off a head that has not yet seen that it is down. */
    @Override
    public FiniteDuration downRemovalMargin() {
        return FiniteDuration.apply(0, TimeUnit.SECONDS);
    }

    @Override
    public Option<Props> downingActorProps() {
        return Option.apply(Props.create(DowningShell.class, DowningShell::new));
    }
}
