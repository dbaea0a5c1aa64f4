package dev.troupe.internal.grpc;

import dev.troupe.internal.credentials.Tls;
import dev.troupe.internal.grpc.ProbeResult.Description;
import dev.troupe.internal.journal.Json;
import dev.troupe.internal.link.Link;
import dev.troupe.internal.wire.Wire;
import io.grpc.Status;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.Semaphore;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.apache.pekko.actor.typed.ActorSystem;
import org.apache.pekko.grpc.GrpcProtocol.GrpcProtocolReader;
import org.apache.pekko.grpc.GrpcProtocol.GrpcProtocolWriter;
import org.apache.pekko.grpc.GrpcServiceException;
import org.apache.pekko.grpc.ProtobufSerializer;
import org.apache.pekko.grpc.javadsl.GrpcExceptionHandler;
import org.apache.pekko.grpc.javadsl.GrpcMarshalling;
import org.apache.pekko.http.javadsl.ConnectionContext;
import org.apache.pekko.http.javadsl.Http;
import org.apache.pekko.http.javadsl.model.HttpHeader;
import org.apache.pekko.http.javadsl.model.HttpRequest;
import org.apache.pekko.http.javadsl.model.HttpResponse;
import org.apache.pekko.http.javadsl.model.StatusCodes;
import org.apache.pekko.http.javadsl.model.headers.RawHeader;
import org.apache.pekko.stream.Materializer;
import org.apache.pekko.util.ByteString;
import org.jspecify.annotations.Nullable;

/** Serves {@link NodeService}, an {@link Api} and the {@link StandardServices} with Pekko gRPC, for as long as the actor system runs. */
public final class GrpcServer {
    static final ProtobufSerializer<byte[]> BYTES = new ProtobufSerializer<>() {
        @Override
        public ByteString serialize(byte[] bytes) {
            return ByteString.fromArrayUnsafe(bytes);
        }

        @Override
        public byte[] deserialize(ByteString bytes) {
            return bytes.toArray();
        }
    };

    /** Half of the port's connections, so that a node with no room can still say so, and be asked for its cluster. */
    private static final int MOST_LINKS = 1024;

    /** Serves the services of {@code troupe.v1}, which do not depend on the version of the protocol. It must not block. */
    public interface Api {
        Api NONE = _ -> CompletableFuture.completedFuture(HttpResponse.create().withStatus(StatusCodes.NOT_FOUND));

        CompletionStage<HttpResponse> call(HttpRequest request);
    }

    private final ActorSystem<?> system;
    private final Materializer materializer;
    private final Supplier<Description> description;
    private final Consumer<Link> accepted;
    private final Api api;
    private final int mostLinks;
    private final Semaphore vacancies;
    private @Nullable StandardServices standard;

    private GrpcServer(
            ActorSystem<?> system, Supplier<Description> description, Consumer<Link> accepted, Api api, int mostLinks) {
        this.api = api;
        this.mostLinks = mostLinks;
        this.vacancies = new Semaphore(mostLinks);
        this.system = system;
        this.materializer = Materializer.matFromSystem(system);
        this.description = description;
        this.accepted = accepted;
    }

    /** Listens on a port. Links are accepted only while the description says that the node is up. */
    public static CompletionStage<?> start(
            ActorSystem<?> system,
            HostPort at,
            Tls tls,
            Supplier<Description> description,
            Consumer<Link> accepted,
            Api api) {
        return start(system, at, tls, description, accepted, api, MOST_LINKS);
    }

    static CompletionStage<?> start(
            ActorSystem<?> system,
            HostPort at,
            Tls tls,
            Supplier<Description> description,
            Consumer<Link> accepted,
            Api api,
            int mostLinks) {
        return Http.get(system)
                .newServerAt(at.host(), at.port())
                .adaptSettings(settings -> settings.withMaxConnections(2 * MOST_LINKS))
                .enableHttps(ConnectionContext.httpsServer(tls::server))
                .bind(new GrpcServer(system, description, accepted, api, mostLinks)::handle);
    }

    private CompletionStage<HttpResponse> handle(HttpRequest request) {
        // Replies would be gzipped otherwise, which costs more time than it saves.
        return GrpcMarshalling.<HttpResponse>negotiated(
                        request.removeHeader("grpc-accept-encoding"),
                        (reader, writer) -> route(request, reader, writer))
                .orElseGet(() -> {
                    request.discardEntityBytes(system);
                    return CompletableFuture.completedFuture(HttpResponse.create()
                            .withStatus(StatusCodes.UNSUPPORTED_MEDIA_TYPE)
                            .withEntity("This is the gRPC port of a Troupe node.\n"));
                })
                .thenApply(response -> response.addHeader(
                        RawHeader.create(NodeService.VERSION_HEADER, Integer.toString(Wire.VERSION))));
    }

    private CompletionStage<HttpResponse> route(
            HttpRequest request, GrpcProtocolReader reader, GrpcProtocolWriter writer) {
        if (request.getUri().path().startsWith("/grpc.")) {
            return standard().serve(request);
        } else if (request.getUri().path().startsWith("/troupe.v1.")) {
            return api.call(request);
        }
        String version = request.getHeader(NodeService.VERSION_HEADER)
                .map(HttpHeader::value)
                .orElse("");
        if (!version.equals(Integer.toString(Wire.VERSION))) {
            int theirs = version.matches("[0-9]{1,9}") ? Integer.parseInt(version) : 0;
            return refuse(
                    request,
                    writer,
                    Status.FAILED_PRECONDITION.withDescription(Wire.versionMismatch("the caller", theirs)));
        }
        return switch (request.getUri().path()) {
            case "/" + NodeService.DESCRIBE ->
                GrpcMarshalling.unmarshal(request.entity(), BYTES, materializer, reader)
                        .thenApplyAsync(
                                _ -> GrpcMarshalling.marshal(
                                        Json.write(description.get()),
                                        BYTES,
                                        writer,
                                        system,
                                        GrpcExceptionHandler.defaultMapper()),
                                Runnable::run);
            case "/" + NodeService.ATTACH ->
                description.get().self().up()
                        ? attach(request, reader, writer)
                        : refuse(
                                request,
                                writer,
                                Status.UNAVAILABLE.withDescription("the node is not a member of a cluster yet"));
            default -> refuse(request, writer, Status.UNIMPLEMENTED);
        };
    }

    /** They load protobuf, which a node's start need not wait for. */
    private synchronized StandardServices standard() {
        if (standard == null) {
            standard =
                    new StandardServices(system, () -> description.get().self().up());
        }
        return standard;
    }

    private CompletionStage<HttpResponse> attach(
            HttpRequest request, GrpcProtocolReader reader, GrpcProtocolWriter writer) {
        if (!vacancies.tryAcquire()) {
            return refuse(
                    request,
                    writer,
                    Status.RESOURCE_EXHAUSTED.withDescription(
                            "the node is at its limit of " + mostLinks + " links from other machines"));
        }
        return GrpcMarshalling.unmarshalStream(request.entity().withoutSizeLimit(), BYTES, materializer, reader)
                .thenApplyAsync(
                        incoming -> {
                            AcceptedLink link = new AcceptedLink(incoming, materializer, vacancies::release);
                            accepted.accept(link);
                            return GrpcMarshalling.marshalStream(
                                            link.outgoing(),
                                            BYTES,
                                            writer,
                                            system,
                                            GrpcExceptionHandler.defaultMapper())
                                    .addHeader(RawHeader.create(NodeService.ATTACHED.name(), "yes"));
                        },
                        Runnable::run);
    }

    private CompletionStage<HttpResponse> refuse(HttpRequest request, GrpcProtocolWriter writer, Status status) {
        request.discardEntityBytes(system);
        return CompletableFuture.completedFuture(
                GrpcExceptionHandler.standard(new GrpcServiceException(status), writer, system));
    }
}
