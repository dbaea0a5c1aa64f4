package dev.troupe.internal.http;

import dev.troupe.TroupeException;
import dev.troupe.internal.credentials.Tls;
import dev.troupe.internal.grpc.GrpcServer;
import dev.troupe.internal.grpc.HostPort;
import java.util.Optional;
import java.util.concurrent.CompletionException;
import java.util.concurrent.CompletionStage;
import javax.net.ssl.SSLEngine;
import org.apache.pekko.Done;
import org.apache.pekko.NotUsed;
import org.apache.pekko.actor.typed.ActorSystem;
import org.apache.pekko.http.impl.engine.http2.Http2Blueprint;
import org.apache.pekko.http.impl.engine.http2.NoOpTelemetry$;
import org.apache.pekko.http.impl.engine.rendering.DateHeaderRendering;
import org.apache.pekko.http.javadsl.Http;
import org.apache.pekko.http.javadsl.model.HttpRequest;
import org.apache.pekko.http.javadsl.model.HttpResponse;
import org.apache.pekko.http.javadsl.settings.ServerSettings;
import org.apache.pekko.stream.Attributes;
import org.apache.pekko.stream.SystemMaterializer;
import org.apache.pekko.stream.TLSClosing;
import org.apache.pekko.stream.TLSProtocol.SessionBytes;
import org.apache.pekko.stream.TLSProtocol.SslTlsInbound;
import org.apache.pekko.stream.TLSProtocol.SslTlsOutbound;
import org.apache.pekko.stream.javadsl.BidiFlow;
import org.apache.pekko.stream.javadsl.Flow;
import org.apache.pekko.stream.javadsl.Keep;
import org.apache.pekko.stream.javadsl.Sink;
import org.apache.pekko.stream.javadsl.Source;
import org.apache.pekko.stream.javadsl.TLS;
import org.apache.pekko.stream.javadsl.TLSPlacebo;
import org.apache.pekko.stream.javadsl.Tcp;
import org.apache.pekko.util.ByteString;
import scala.jdk.javaapi.FutureConverters;

/**
 * Accepts HTTPS and plain HTTP on one port, and tells the handler which a request came by. Pekko HTTP's own server
 * speaks only one of them, but a node on all addresses is reached both through tunnels and over the network.
 * HTTP/2 is for gRPC alone, whose clients cannot show a token on the first port, as that wants a certificate.
 */
final class HttpListener {
    /** The type of a TLS connection's first record. No HTTP method starts with it. */
    private static final byte TLS_HANDSHAKE = 22;

    /** How a connection of HTTP/2 begins. */
    private static final ByteString HTTP2_PREFACE = ByteString.fromString("PRI ");

    enum Transport {
        TLS,
        PLAIN_ON_LOOPBACK,
        PLAIN_OFF_LOOPBACK
    }

    interface Handler {
        CompletionStage<HttpResponse> handle(HttpRequest request, Transport transport);
    }

    private final ActorSystem<?> system;
    private final Tls tls;
    private final Handler handler;
    private final GrpcServer.Api api;
    private final ServerSettings settings;

    HttpListener(ActorSystem<?> system, Tls tls, Handler handler, GrpcServer.Api api) {
        this.api = api;
        this.system = system;
        this.tls = tls;
        this.handler = handler;
        var config = system.settings().config();
        settings = ServerSettings.create(
                config.getConfig("troupe.http").atPath("pekko.http.server").withFallback(config));
    }

    /** Listens for as long as the actor system runs. */
    void listen(HostPort at) {
        var idle = Optional.of(system.settings().config().getDuration("troupe.http.idle-timeout"));
        try {
            Tcp.get(system)
                    .bind(at.host(), at.port(), settings.getBacklog(), settings.getSocketOptions(), false, idle)
                    .mapAsyncUnordered(settings.getMaxConnections(), this::serve)
                    .to(Sink.ignore())
                    .run(system)
                    .toCompletableFuture()
                    .join();
        } catch (CompletionException e) {
            throw new TroupeException("cannot listen on " + at + ": " + e.getMessage(), e);
        }
    }

    /** The result completes when the connection has ended, in whatever way. */
    private CompletionStage<Done> serve(Tcp.IncomingConnection connection) {
        Transport plain = connection.remoteAddress().getAddress().isLoopbackAddress()
                ? Transport.PLAIN_ON_LOOPBACK
                : Transport.PLAIN_OFF_LOOPBACK;
        return Flow.of(ByteString.class)
                .flatMapPrefix(
                        1,
                        first -> Flow.of(ByteString.class)
                                .prepend(Source.from(first))
                                .via(protocol(startsTls(first) ? Transport.TLS : plain)))
                .watchTermination(Keep.right())
                .join(connection.flow())
                // As in Pekko HTTP's server, or a cancellation could overtake the last response.
                .addAttributes(
                        Attributes.apply(new Attributes.CancellationStrategy(Attributes.cancellationStrategyAfterDelay(
                                settings.getStreamCancellationDelay(), Attributes.cancellationStrategyFailStage()))))
                .run(SystemMaterializer.get(system).materializer())
                .exceptionally(_ -> Done.done());
    }

    private static boolean startsTls(Iterable<ByteString> first) {
        var chunks = first.iterator();
        return chunks.hasNext() && chunks.next().head() == TLS_HANDSHAKE;
    }

    private Flow<ByteString, ByteString, NotUsed> protocol(Transport transport) {
        return Flow.of(SslTlsInbound.class)
                .flatMapPrefix(
                        1,
                        first -> Flow.of(SslTlsInbound.class)
                                .prepend(Source.from(first))
                                .via(
                                        transport != Transport.PLAIN_OFF_LOOPBACK && startsHttp2(first)
                                                ? http2()
                                                : http1(transport)))
                .join(encryption(transport));
    }

    private static boolean startsHttp2(Iterable<SslTlsInbound> first) {
        var chunks = first.iterator();
        return chunks.hasNext()
                && chunks.next() instanceof SessionBytes chunk
                && chunk.bytes().take(HTTP2_PREFACE.size()).equals(HTTP2_PREFACE);
    }

    private Flow<SslTlsInbound, SslTlsOutbound, NotUsed> http1(Transport transport) {
        return Flow.of(HttpRequest.class)
                .mapAsync(1, request -> handler.handle(request, transport))
                .join(Http.get(system).serverLayer(settings));
    }

    /** Pekko HTTP offers its HTTP/2 only with a port of its own, so this puts it together as that does. */
    private Flow<SslTlsInbound, SslTlsOutbound, NotUsed> http2() {
        var own = (org.apache.pekko.http.scaladsl.settings.ServerSettings) settings;
        var requests = Http2Blueprint.handleWithStreamIdHeader(
                own.http2Settings().maxConcurrentStreams(),
                request -> FutureConverters.asScala(
                        api.call(request).thenApply(org.apache.pekko.http.scaladsl.model.HttpResponse.class::cast)),
                system.executionContext());
        return requests.join(Http2Blueprint.serverStackTls(
                        own,
                        system.classicSystem().log(),
                        NoOpTelemetry$.MODULE$,
                        DateHeaderRendering.apply(System::currentTimeMillis, system)))
                .asJava();
    }

    /** A client that speaks both versions, as a browser does, gets the first. */
    private SSLEngine engine() {
        SSLEngine engine = tls.serverForAnyone();
        engine.setHandshakeApplicationProtocolSelector(
                (_, offered) -> offered.contains("http/1.1") ? "http/1.1" : offered.contains("h2") ? "h2" : "");
        return engine;
    }

    private BidiFlow<SslTlsOutbound, ByteString, ByteString, SslTlsInbound, NotUsed> encryption(Transport transport) {
        if (transport == Transport.TLS) {
            return TLS.create(this::engine, TLSClosing.eagerClose());
        }
        Flow<SessionBytes, SslTlsInbound, NotUsed> widened = Flow.upcast(Flow.of(SessionBytes.class));
        return BidiFlow.fromFlows(Flow.of(SslTlsOutbound.class), widened).atop(TLSPlacebo.getInstance());
    }
}
