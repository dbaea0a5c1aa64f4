package dev.troupe.internal.cluster;

import com.typesafe.config.Config;
import java.io.IOException;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.SequencedMap;
import java.util.SequencedSet;
import javax.net.ssl.SSLEngine;
import javax.net.ssl.SSLSession;
import org.apache.pekko.actor.AbstractActor;
import org.apache.pekko.actor.ActorCell;
import org.apache.pekko.actor.ActorRef;
import org.apache.pekko.actor.ExtendedActorSystem;
import org.apache.pekko.actor.Props;
import org.apache.pekko.actor.Terminated;
import org.apache.pekko.stream.impl.FanIn;
import org.apache.pekko.stream.impl.io.TLSActor;

/**
 * Limits the connections to the Artery port by dropping the oldest. Those that are not authenticated are counted apart,
 * so that strangers cannot push out a member. They have no deadline, since {@link Tripwires} are among them.
 *
 * <p>Artery has no such limit and shows no connection to its user. So this leans on two internals of Pekko: each
 * connection has a {@link TLSActor}, which asks for its engine while it is constructed; and that actor aborts the
 * connection when told that its input has failed.
 */
final class ArteryConnections extends AbstractActor {
    record Opened(ActorRef connection, SSLEngine engine) {
        /** Must be called on the thread that asks for the engine. */
        static Opened here(SSLEngine engine) {
            // The head of the stack only marks that an actor is under construction.
            return new Opened(ActorCell.contextStack().get().apply(1).self(), engine);
        }
    }

    record Authenticated(SSLSession session) {}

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
                .match(Terminated.class, this::closed)
                .build();
    }

    private void opened(Opened opened) {
        strangers.put(getContext().watch(opened.connection()), opened.engine());
        trim(strangers.sequencedKeySet(), maxStrangers);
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
        strangers.remove(closed.actor());
        members.remove(closed.actor());
    }

    private void trim(SequencedSet<ActorRef> connections, int limit) {
        while (connections.size() > limit) {
            var reason = new IOException("the Artery port has more than " + limit + " such connections");
            connections.removeFirst().tell(new FanIn.OnError(TLSActor.TransportIn(), reason), getSelf());
        }
    }
}
