package dev.troupe.internal.grpc;

import static dev.troupe.internal.grpc.GrpcServer.BYTES;

import com.google.protobuf.Descriptors.FileDescriptor;
import com.google.protobuf.InvalidProtocolBufferException;
import dev.troupe.internal.v1.Cluster;
import dev.troupe.internal.v1.Jobs;
import io.grpc.Status;
import io.grpc.health.v1.HealthCheckRequest;
import io.grpc.health.v1.HealthCheckResponse;
import io.grpc.health.v1.HealthCheckResponse.ServingStatus;
import io.grpc.health.v1.HealthProto;
import io.grpc.reflection.v1.ServerReflectionProto;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.CompletionStage;
import java.util.function.BooleanSupplier;
import org.apache.pekko.NotUsed;
import org.apache.pekko.actor.typed.ActorSystem;
import org.apache.pekko.grpc.GrpcProtocol.GrpcProtocolReader;
import org.apache.pekko.grpc.GrpcProtocol.GrpcProtocolWriter;
import org.apache.pekko.grpc.GrpcServiceException;
import org.apache.pekko.grpc.ServiceDescription;
import org.apache.pekko.grpc.javadsl.GrpcExceptionHandler;
import org.apache.pekko.grpc.javadsl.GrpcMarshalling;
import org.apache.pekko.grpc.javadsl.ServerReflection;
import org.apache.pekko.http.javadsl.model.HttpRequest;
import org.apache.pekko.http.javadsl.model.HttpResponse;
import org.apache.pekko.japi.function.Function;
import org.apache.pekko.stream.Materializer;
import org.apache.pekko.stream.javadsl.Flow;
import org.apache.pekko.stream.javadsl.Source;
import org.apache.pekko.util.ByteString;

/**
 * Health and reflection, which any gRPC tool knows. Reflection leaves out {@link NodeService}: its messages are not
 * protobuf, so no descriptor would be true of them.
 */
public final class StandardServices {
    private static final String HEALTH = "grpc.health.v1.Health";
    private static final String REFLECTION = "grpc.reflection.v1.ServerReflection";
    private static final String REFLECT = "/" + REFLECTION + "/ServerReflectionInfo";
    private static final String REFLECT_ALPHA = "/grpc.reflection.v1alpha.ServerReflection/ServerReflectionInfo";
    private static final Duration LOOK_EVERY = Duration.ofMillis(200);

    private record Service(String name, FileDescriptor descriptor) implements ServiceDescription {}

    private final ActorSystem<?> system;
    private final BooleanSupplier up;
    private final Function<HttpRequest, CompletionStage<HttpResponse>> reflection;

    public StandardServices(ActorSystem<?> system, BooleanSupplier up) {
        this.system = system;
        this.up = up;
        // Pekko serves only v1alpha, from which v1 differs in name alone.
        reflection = ServerReflection.create(
                List.of(
                        Cluster.description,
                        Jobs.description,
                        new Service(HEALTH, HealthProto.getDescriptor()),
                        new Service(REFLECTION, ServerReflectionProto.getDescriptor())),
                system);
    }

    /** Takes a request whose content type is gRPC's. */
    public CompletionStage<HttpResponse> serve(HttpRequest request) {
        HttpRequest plain = request.removeHeader("grpc-accept-encoding");
        return GrpcMarshalling.<HttpResponse>negotiated(plain, (reader, writer) -> serve(plain, reader, writer))
                .orElseThrow();
    }

    private CompletionStage<HttpResponse> serve(
            HttpRequest request, GrpcProtocolReader reader, GrpcProtocolWriter writer) {
        CompletionStage<HttpResponse> response = switch (request.getUri().path()) {
            case REFLECT, REFLECT_ALPHA -> reflect(request);
            case "/" + HEALTH + "/Check" ->
                serviceIn(request, reader)
                        .thenApply(service -> GrpcMarshalling.marshal(
                                check(service), BYTES, writer, system, GrpcExceptionHandler.defaultMapper()));
            case "/" + HEALTH + "/Watch" ->
                serviceIn(request, reader)
                        .thenApply(service -> GrpcMarshalling.marshalStream(
                                watch(service), BYTES, writer, system, GrpcExceptionHandler.defaultMapper()));
            default -> {
                request.discardEntityBytes(system);
                yield CompletableFuture.failedStage(new GrpcServiceException(Status.UNIMPLEMENTED));
            }
        };
        return response.exceptionally(failure -> GrpcExceptionHandler.standard(
                failure instanceof CompletionException && failure.getCause() != null ? failure.getCause() : failure,
                writer,
                system));
    }

    private CompletionStage<HttpResponse> reflect(HttpRequest request) {
        try {
            // A tool holds this stream open, and Pekko would log an error when the tool is interrupted.
            return reflection.apply(request.withUri(request.getUri().path(REFLECT_ALPHA))
                    .transformEntityDataBytes(Flow.of(ByteString.class).onErrorComplete()));
        } catch (Exception e) {
            return CompletableFuture.failedStage(e);
        }
    }

    private CompletionStage<String> serviceIn(HttpRequest request, GrpcProtocolReader reader) {
        return GrpcMarshalling.unmarshal(request.entity(), BYTES, Materializer.matFromSystem(system), reader)
                .thenApplyAsync(StandardServices::serviceIn, Runnable::run);
    }

    private static String serviceIn(byte[] request) {
        try {
            return HealthCheckRequest.parseFrom(request).getService();
        } catch (InvalidProtocolBufferException e) {
            throw new GrpcServiceException(
                    Status.INVALID_ARGUMENT.withDescription("this is no HealthCheckRequest: " + e.getMessage()));
        }
    }

    private static byte[] response(ServingStatus state) {
        return HealthCheckResponse.newBuilder().setStatus(state).build().toByteArray();
    }

    private ServingStatus stateOf(String service) {
        if (!List.of("", NodeService.SERVICE, Jobs.name, Cluster.name).contains(service)) {
            return ServingStatus.SERVICE_UNKNOWN;
        }
        return up.getAsBoolean() ? ServingStatus.SERVING : ServingStatus.NOT_SERVING;
    }

    private byte[] check(String service) {
        ServingStatus state = stateOf(service);
        if (state == ServingStatus.SERVICE_UNKNOWN) {
            throw new GrpcServiceException(Status.NOT_FOUND.withDescription(
                    "name no service, or " + String.join(" or ", NodeService.SERVICE, Jobs.name, Cluster.name)));
        }
        return response(state);
    }

    private Source<byte[], NotUsed> watch(String service) {
        return Source.single(true)
                .concat(Source.tick(LOOK_EVERY, LOOK_EVERY, true))
                .map(_ -> stateOf(service))
                .dropRepeated()
                .map(StandardServices::response);
    }
}
