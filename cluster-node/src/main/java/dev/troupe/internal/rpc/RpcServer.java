package dev.troupe.internal.rpc;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.troupe.internal.credentials.Credentials;
import dev.troupe.internal.grpc.StandardServices;
import dev.troupe.internal.operations.Access;
import dev.troupe.internal.operations.JobOperations;
import dev.troupe.internal.operations.NodeDrains;
import dev.troupe.internal.v1.ClusterHandlerFactory;
import dev.troupe.internal.v1.JobsHandlerFactory;
import io.grpc.Status;
import io.grpc.StatusRuntimeException;
import java.net.URLEncoder;
import java.nio.file.Path;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Semaphore;
import java.util.function.BooleanSupplier;
import org.apache.pekko.NotUsed;
import org.apache.pekko.actor.typed.ActorSystem;
import org.apache.pekko.grpc.Trailers;
import org.apache.pekko.http.javadsl.model.HttpEntities;
import org.apache.pekko.http.javadsl.model.HttpEntity.ChunkStreamPart;
import org.apache.pekko.http.javadsl.model.HttpRequest;
import org.apache.pekko.http.javadsl.model.HttpResponse;
import org.apache.pekko.http.javadsl.model.RequestEntity;
import org.apache.pekko.http.javadsl.model.StatusCodes;
import org.apache.pekko.stream.FlowShape;
import org.apache.pekko.stream.Materializer;
import org.apache.pekko.stream.javadsl.Broadcast;
import org.apache.pekko.stream.javadsl.Flow;
import org.apache.pekko.stream.javadsl.GraphDSL;
import org.apache.pekko.stream.javadsl.Sink;
import org.apache.pekko.stream.javadsl.Source;
import org.apache.pekko.util.ByteString;
import org.jspecify.annotations.Nullable;

/** Lets calls of {@code troupe.v1} in, from either of a node's first two ports, and hands each to its generated handler. */
public final class RpcServer implements AutoCloseable {
    /** Each has a thread, and most a link to a head. */
    private static final int MOST_CALLS = 256;

    private static final int MOST_REQUEST_BYTES = 1 << 20;
    private static final String JOBS = "/troupe.v1.Jobs/";
    private static final String CLUSTER = "/troupe.v1.Cluster/";
    private static final String SUBMIT = JOBS + "SubmitJob";
    private static final Set<String> READS = Set.of(
            JOBS + "GetJob",
            JOBS + "ListJobs",
            JOBS + "WaitJob",
            JOBS + "ReadLog",
            JOBS + "FetchOutput",
            CLUSTER + "ListNodes",
            CLUSTER + "WatchEvents");
    private static final Set<String> WRITES =
            Set.of(SUBMIT, JOBS + "StopJob", JOBS + "RemoveJob", CLUSTER + "DrainNode");

    private final ActorSystem<?> system;
    private final Credentials credentials;
    private final String cluster;
    private final Path scratch;
    private final BooleanSupplier serving;
    private final Semaphore vacancies = new Semaphore(MOST_CALLS);
    private final ExecutorService threads = Executors.newCachedThreadPool(
            Thread.ofPlatform().name("troupe-rpc").daemon().factory());
    private @Nullable StandardServices standard;

    /**
     * @param cluster the address of this node
     * @param scratch a private folder for uploads
     */
    public RpcServer(
            ActorSystem<?> system, Credentials credentials, String cluster, Path scratch, BooleanSupplier serving) {
        this.system = system;
        this.credentials = credentials;
        this.cluster = cluster;
        this.scratch = scratch;
        this.serving = serving;
    }

    /**
     * Answers a request without blocking.
     *
     * @param certified whether its caller has shown the cluster's certificate, which counts unless it sends a token too
     */
    public CompletionStage<HttpResponse> handle(HttpRequest request, boolean certified) {
        Access access = request.getHeader("authorization")
                .map(header -> Access.of(credentials, header.value()))
                .orElse(certified ? Access.WRITE : Access.NONE);
        String path = request.getUri().path();
        if (!request.entity().getContentType().toString().matches("application/grpc(\\+proto)?")) {
            return refuse(
                    request,
                    HttpResponse.create()
                            .withStatus(StatusCodes.UNSUPPORTED_MEDIA_TYPE)
                            .withEntity("Over HTTP/2 this node speaks only gRPC.\n"));
        } else if (access == Access.NONE) {
            return refuse(request, Status.UNAUTHENTICATED.withDescription(Access.NO_TOKEN));
        } else if (path.startsWith("/grpc.")) {
            return standard()
                    .serve(request.withEntity((RequestEntity) request.entity().withSizeLimit(MOST_REQUEST_BYTES)));
        } else if (!READS.contains(path) && !WRITES.contains(path)) {
            return refuse(request, Status.UNIMPLEMENTED.withDescription("this release of Troupe has no such method"));
        } else if (access == Access.READ && WRITES.contains(path)) {
            return refuse(request, Status.PERMISSION_DENIED.withDescription(Access.READ_ONLY));
        } else if (!serving.getAsBoolean()) {
            return refuse(request, Status.UNAVAILABLE.withDescription("this node is not in a cluster just now"));
        }
        // The answer to a caller that has hung up is never run, so a call begins only once it is.
        return CompletableFuture.completedFuture(
                RpcResponse.of(Source.fromMaterializer((materializer, _) -> begin(request, access, materializer))));
    }

    private Source<ChunkStreamPart, NotUsed> begin(HttpRequest request, Access access, Materializer materializer) {
        if (!vacancies.tryAcquire()) {
            return RpcResponse.parts(
                    refuse(
                            request,
                            Status.RESOURCE_EXHAUSTED.withDescription(
                                    "this node serves " + MOST_CALLS + " calls already")),
                    Optional.empty(),
                    () -> {});
        }
        RpcCall call = new RpcCall(threads, access == Access.WRITE);
        return RpcResponse.parts(dispatch(request, call, materializer), RpcResponse.timeoutOf(request), () -> {
            call.end();
            vacancies.release();
        });
    }

    private CompletionStage<HttpResponse> dispatch(HttpRequest request, RpcCall call, Materializer materializer) {
        String path = request.getUri().path();
        RequestEntity body = HttpEntities.createChunked(
                request.entity().getContentType(),
                request.entity().withoutSizeLimit().getDataBytes().via(readToTheEnd()));
        var handler = path.startsWith(JOBS)
                ? JobsHandlerFactory.create(
                        new JobsService(new JobOperations(cluster), scratch, materializer, call),
                        _ -> RpcServer::trailersFor,
                        system)
                : ClusterHandlerFactory.create(
                        new ClusterService(cluster, new NodeDrains(cluster, threads), call),
                        _ -> RpcServer::trailersFor,
                        system);
        try {
            // The response's headers have gone, and named no compression.
            return handler.apply(request.removeHeader("grpc-accept-encoding")
                    .withEntity((RequestEntity) (path.equals(SUBMIT) ? body : body.withSizeLimit(MOST_REQUEST_BYTES))));
        } catch (Exception e) {
            return refuse(request, Status.INTERNAL.withDescription("the request cannot be read"));
        }
    }

    /** Pekko resets a stream whose request is not read, and that could overtake the status that says why. */
    private static Flow<ByteString, ByteString, NotUsed> readToTheEnd() {
        return Flow.fromGraph(GraphDSL.create(graph -> {
            var both = graph.add(Broadcast.<ByteString>create(2, false));
            graph.from(both.out(1)).to(graph.add(Sink.<ByteString>ignore()));
            return FlowShape.of(both.in(), both.out(0));
        }));
    }

    /** The services fail only with a status, so anything else comes from reading the request. */
    private static Trailers trailersFor(Throwable failure) {
        Throwable cause =
                failure instanceof CompletionException && failure.getCause() != null ? failure.getCause() : failure;
        return new Trailers(
                cause instanceof StatusRuntimeException status
                        ? escaped(status.getStatus())
                        : Status.INVALID_ARGUMENT.withDescription(
                                "the request must be one well-formed message of up to 1 MiB"));
    }

    /** Pekko undoes the escapes in a description before it makes its own, which would garble one that has a percent sign. */
    private static Status escaped(Status status) {
        return status.withDescription(URLEncoder.encode(Objects.toString(status.getDescription(), ""), UTF_8)
                .replace("+", "%20"));
    }

    private synchronized StandardServices standard() {
        if (standard == null) {
            standard = new StandardServices(system, serving);
        }
        return standard;
    }

    private CompletionStage<HttpResponse> refuse(HttpRequest request, Status status) {
        return refuse(request, RpcResponse.refusal(status));
    }

    private CompletionStage<HttpResponse> refuse(HttpRequest request, HttpResponse response) {
        request.discardEntityBytes(system);
        return CompletableFuture.completedFuture(response);
    }

    @Override
    public void close() {
        threads.shutdownNow();
        threads.close();
    }
}
