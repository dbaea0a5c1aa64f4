package dev.troupe.internal.cluster;

import com.typesafe.config.Config;
import java.io.IOException;
import java.time.Duration;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.SequencedMap;
import java.util.SequencedSet;
import javax.net.ssl.SSLEngine;
import javax.net.ssl.SSLSession;
import org.apache.pekko.actor.AbstractActorWithTimers;
import org.apache.pekko.actor.ActorCell;
import org.apache.pekko.actor.ActorRef;
import org.apache.pekko.actor.ExtendedActorSystem;
import org.apache.pekko.actor.Props;
import org.apache.pekko.actor.Terminated;
import org.apache.pekko.stream.impl.FanIn;
import org.apache.pekko.stream.impl.io.TLSActor;

/**
 * Limits the connections to the Artery port by dropping the oldest. Those that are not authenticated are counted apart,
 * so that strangers cannot push out a member. They are also dropped at a deadline.
 *
 * <p>Artery has no such limit and shows no connection to its user. So this leans on two internals of Pekko: each
 * connection has a {@link TLSActor}, which asks for its engine while it is constructed; and that actor aborts the
 * connection when told that its input has failed.
 */
final class ArteryConnections extends AbstractActorWithTimers {
    record Opened(ActorRef connection, SSLEngine engine) {
        /** Must be called on the thread that asks for the engine. */
        static Opened here(SSLEngine engine) {
            // The head of the stack only marks that an actor is under construction.
            return new Opened(ActorCell.contextStack().get().apply(1).self(), engine);
        }
    }

    record Authenticated(SSLSession session) {}

    private record Overdue(ActorRef connection) {}

    private final Duration deadline =
            getContext().getSystem().settings().config().getDuration("troupe.cluster.handshake-timeout");
    private final SequencedMap<ActorRef, SSLEngine> strangers = new LinkedHashMap<>();
    private final SequencedSet<ActorRef> members = new LinkedHashSet<>();
    private final int maxStrangers;
    private final int maxMembers;

    private ArteryConnections(int maxStrangers, int maxMembers) {
        this.maxStrangers = maxStrangers;
        this.maxMembers = maxMembers;
    }

    static ActorRef start(ExtendedActorSystem system) {
        Config config = system.settings().config();
        int strangers = config.getInt("troupe.cluster.unauthenticated-connections");
        int members = config.getInt("troupe.cluster.authenticated-connections");
        return system.systemActorOf(
                Props.create(ArteryConnections.class, () -> new ArteryConnections(strangers, members)),
                "troupe-artery-connections");
    }

    @Override
    public Receive createReceive() {
        return receiveBuilder()
                .match(Opened.class, this::opened)
                .match(Authenticated.class, this::authenticated)
                .match(Overdue.class, this::overdue)
                .match(Terminated.class, this::closed)
                .build();
    }

    private void opened(Opened opened) {
        strangers.put(getContext().watch(opened.connection()), opened.engine());
        getTimers().startSingleTimer(opened.connection(), new Overdue(opened.connection()), deadline);
        trim(strangers.sequencedKeySet(), maxStrangers);
    }

    private void overdue(Overdue overdue) {
        if (strangers.remove(overdue.connection()) != null) {
            drop(overdue.connection(), "the handshake has not ended in time");
        }
    }

    private void authenticated(Authenticated peer) {
        strangers.forEach((connection, engine) -> {
            if (engine.getSession().equals(peer.session())) {
                members.add(connection);
            }
        });
        strangers.keySet().removeIf(members::contains);
        trim(members, maxMembers);
    }

    private void closed(Terminated closed) {
        getTimers().cancel(closed.actor());
        strangers.remove(closed.actor());
        members.remove(closed.actor());
    }

    private void trim(SequencedSet<ActorRef> connections, int limit) {
        while (connections.size() > limit) {
            drop(connections.removeFirst(), "the Artery port has more than " + limit + " such connections");
        }
    }

    private void drop(ActorRef connection, String reason) {
        connection.tell(new FanIn.OnError(TLSActor.TransportIn(), new IOException(reason)), getSelf());
    }
}
