package dev.troupe.internal.http;

import dev.troupe.internal.credentials.Credentials;
import dev.troupe.internal.credentials.Tls;
import dev.troupe.internal.grpc.GrpcServer;
import dev.troupe.internal.grpc.HostPort;
import dev.troupe.internal.http.HttpListener.Transport;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.RejectedExecutionException;
import java.util.function.BooleanSupplier;
import java.util.function.LongSupplier;
import java.util.stream.Stream;
import org.apache.pekko.actor.typed.ActorSystem;
import org.apache.pekko.http.javadsl.ConnectionContext;
import org.apache.pekko.http.javadsl.Http;
import org.apache.pekko.http.javadsl.model.HttpHeader;
import org.apache.pekko.http.javadsl.model.HttpMessage;
import org.apache.pekko.http.javadsl.model.HttpMethods;
import org.apache.pekko.http.javadsl.model.HttpRequest;
import org.apache.pekko.http.javadsl.model.HttpResponse;
import org.apache.pekko.http.javadsl.model.headers.Connection;
import org.apache.pekko.http.javadsl.model.headers.RawHeader;
import org.apache.pekko.japi.function.Function;
import org.apache.pekko.management.javadsl.PekkoManagement;
import org.apache.pekko.stream.KillSwitches;
import org.apache.pekko.stream.SharedKillSwitch;
import org.jspecify.annotations.Nullable;

/** Serves Management's routes and ours. Management's own server could not leave some paths open and close the rest. */
public final class HttpServer implements AutoCloseable {
    private static final Set<String> OPEN = Set.of("/alive", "/ready", "/bootstrap/seed-nodes");
    private static final List<HttpHeader> HEADERS = List.of(
            RawHeader.create(
                    "Content-Security-Policy",
                    "default-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'"),
            RawHeader.create("X-Content-Type-Options", "nosniff"),
            RawHeader.create("Referrer-Policy", "no-referrer"),
            RawHeader.create("Cache-Control", "no-store"));

    /**
     * The node that is served.
     *
     * @param address where others reach it
     * @param scratch a private folder for uploads
     * @param dropped counts the messages that it has dropped
     */
    public record Host(HostPort address, boolean head, Path scratch, BooleanSupplier serving, LongSupplier dropped) {}

    private record Parts(
            Function<HttpRequest, CompletionStage<HttpResponse>> management,
            Authenticator auth,
            Routes routes,
            MembershipGuard guard) {}

    private final ActorSystem<?> system;
    private final Credentials credentials;
    private final Host host;
    private final ExecutorService threads = Executors.newCachedThreadPool(
            Thread.ofPlatform().name("troupe-http").daemon().factory());
    private final SharedKillSwitch closing = KillSwitches.shared("live");
    private @Nullable Parts parts;

    public HttpServer(ActorSystem<?> system, Credentials credentials, Host host) {
        this.system = system;
        this.credentials = credentials;
        this.host = host;
        Readiness.follow(system, host.serving);
    }

    /** Listens for as long as the actor system runs. What comes over HTTP/2 goes to the API, which checks its token. */
    public void listen(HostPort at, GrpcServer.Api api) {
        new HttpListener(system, credentials.tls(), this::handle, api).listen(at);
    }

    /**
     * Has Cluster Bootstrap trust the cluster's authority alone, and makes the routes that it needs. Otherwise the first
     * request makes them, which keeps them out of the node's start.
     */
    public void prepare() {
        Http.get(system).setDefaultClientHttpsContext(ConnectionContext.httpsClient(credentials.tls()::client));
        var _ = parts();
    }

    private synchronized Parts parts() {
        if (parts == null) {
            String cluster = host.address.toString();
            WriteRoutes writes = new WriteRoutes(cluster, system, threads, host.scratch);
            String names =
                    host.address.host() + "," + system.settings().config().getString("troupe.http-hosts");
            parts = new Parts(
                    PekkoManagement.get(system.classicSystem())
                            // Bootstrap probes others with the scheme that it is served by.
                            .getRoutes(settings -> settings.withHttpsConnectionContext(
                                    ConnectionContext.httpsServer(credentials.tls()::serverForAnyone)))
                            .seal()
                            .handler(system),
                    new Authenticator(
                            credentials,
                            Stream.of(names.split(",", -1))
                                    .filter(name -> !name.isBlank())
                                    .toList()),
                    new Routes(
                            new ReadRoutes(cluster),
                            new StackRoutes(cluster, host.scratch),
                            writes,
                            new EventStream(
                                    threads, closing, request -> parts().auth.mayRead(request)),
                            new Metrics(cluster, host.head, host.dropped)),
                    new MembershipGuard(writes, system));
        }
        return parts;
    }

    private CompletionStage<HttpResponse> handle(HttpRequest request, Transport transport) {
        try {
            return CompletableFuture.supplyAsync(
                    () -> answer(request, transport).addHeaders(HEADERS), threads);
        } catch (RejectedExecutionException closed) {
            return CompletableFuture.completedStage(Responses.error(503, "this node is stopping")
                    .addHeaders(HEADERS)
                    .addHeader(Connection.create("close")));
        }
    }

    private HttpResponse answer(HttpRequest request, Transport transport) {
        if (transport == Transport.PLAIN_OFF_LOOPBACK) {
            return Responses.error(
                            400,
                            "off loopback this port speaks only HTTPS; use https://, trust what 'troupe credentials authority' prints, and expect the name '"
                                    + Tls.NAME + "' in the certificate")
                    .addHeader(Connection.create("close"));
        }
        try {
            return route(parts(), request, transport == Transport.TLS);
        } catch (Exception e) {
            HttpStatusException refusal = Routes.refusalFor(e);
            return Responses.error(refusal.status, String.valueOf(refusal.getMessage()));
        }
    }

    private HttpResponse route(Parts all, HttpRequest request, boolean encrypted) throws Exception {
        String path = request.getUri().path();
        Optional<HttpResponse> stopped = OPEN.contains(path) ? Optional.empty() : all.auth.stop(request, encrypted);
        if (stopped.isPresent()) {
            return stopped.get().addHeader(Connection.create("close"));
        }
        boolean ofCluster = path.startsWith("/cluster");
        if (ofCluster || OPEN.contains(path)) {
            HttpMessage next =
                    ofCluster && !request.method().equals(HttpMethods.GET) ? all.guard.change(request) : request;
            return next instanceof HttpResponse response
                    ? response
                    : all.management
                            .apply((HttpRequest) next)
                            .toCompletableFuture()
                            .get();
        }
        if (!host.serving.getAsBoolean()) {
            throw new HttpStatusException(503, "this node is not in a cluster just now");
        }
        Object answer = all.routes.answer(request);
        return answer instanceof HttpResponse response ? response : Responses.json(200, answer);
    }

    @Override
    public void close() {
        closing.shutdown();
        threads.shutdownNow();
        threads.close();
    }
}
