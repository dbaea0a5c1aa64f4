package dev.troupe.internal.cluster;

import dev.troupe.internal.credentials.Credentials;
import javax.net.ssl.SSLEngine;
import javax.net.ssl.SSLSession;
import org.apache.pekko.actor.ActorRef;
import org.apache.pekko.remote.artery.tcp.SSLEngineProvider;
import scala.Option;

/** Has Artery talk only to holders of the cluster's certificate. The engines check that, so a session needs no more. */
record ArteryTls(Credentials credentials, ActorRef connections) implements SSLEngineProvider {
    @Override
    public SSLEngine createServerSSLEngine(String host, int port) {
        SSLEngine engine = credentials.tls().server();
        connections.tell(ArteryConnections.Opened.here(engine), ActorRef.noSender());
        return engine;
    }

    @Override
    public SSLEngine createClientSSLEngine(String host, int port) {
        return credentials.tls().client(host, port);
    }

    @Override
    public Option<Throwable> verifyClientSession(String host, SSLSession session) {
        return Option.empty();
    }

    @Override
    public Option<Throwable> verifyServerSession(String host, SSLSession session) {
        connections.tell(new ArteryConnections.Authenticated(session), ActorRef.noSender());
        return Option.empty();
    }
}
