package dev.troupe.internal.http;

import dev.troupe.TroupeException;
import dev.troupe.internal.credentials.Credentials;
import dev.troupe.internal.grpc.HostPort;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.CompletionStage;
import java.util.function.BooleanSupplier;
import org.apache.pekko.actor.typed.ActorSystem;
import org.apache.pekko.http.javadsl.Http;
import org.apache.pekko.http.javadsl.model.ContentTypes;
import org.apache.pekko.http.javadsl.model.HttpHeader;
import org.apache.pekko.http.javadsl.model.HttpRequest;
import org.apache.pekko.http.javadsl.model.HttpResponse;
import org.apache.pekko.http.javadsl.model.StatusCodes;
import org.apache.pekko.http.javadsl.model.headers.Connection;
import org.apache.pekko.http.javadsl.model.headers.RawHeader;
import org.apache.pekko.http.javadsl.settings.ServerSettings;
import org.apache.pekko.japi.function.Function;
import org.apache.pekko.management.javadsl.PekkoManagement;
import org.jspecify.annotations.Nullable;

/** Serves Management's routes for as long as the actor system runs. Its own server could not leave some of them open. */
public final class HttpServer {
    private static final Set<String> OPEN = Set.of("/alive", "/ready", "/bootstrap/seed-nodes");

    private final ActorSystem<?> system;
    private final Credentials credentials;
    private @Nullable Function<HttpRequest, CompletionStage<HttpResponse>> management;

    public HttpServer(ActorSystem<?> system, Credentials credentials, BooleanSupplier serving) {
        this.system = system;
        this.credentials = credentials;
        Readiness.follow(system, serving);
    }

    public void listen(HostPort at) {
        var config = system.settings().config();
        try {
            Http.get(system)
                    .newServerAt(at.host(), at.port())
                    .withSettings(ServerSettings.create(config.getConfig("troupe.http")
                            .atPath("pekko.http.server")
                            .withFallback(config)))
                    .bind(this::handle)
                    .toCompletableFuture()
                    .join();
        } catch (CompletionException e) {
            throw new TroupeException("cannot listen on " + at + ": " + e.getMessage(), e);
        }
    }

    /** Makes the routes now. Otherwise the first request does, which keeps them out of the node's start. */
    public void prepare() {
        var _ = management();
    }

    private synchronized Function<HttpRequest, CompletionStage<HttpResponse>> management() {
        if (management == null) {
            management = PekkoManagement.get(system.classicSystem())
                    .getRoutes()
                    .seal()
                    .handler(system);
        }
        return management;
    }

    private CompletionStage<HttpResponse> handle(HttpRequest request) throws Exception {
        if (OPEN.contains(request.getUri().path()) || hasToken(request)) {
            return management().apply(request);
        }
        return CompletableFuture.completedFuture(
                HttpResponse.create()
                        .withStatus(StatusCodes.UNAUTHORIZED)
                        .addHeader(RawHeader.create("WWW-Authenticate", "Bearer realm=\"troupe\""))
                        .addHeader(Connection.create("close"))
                        .withEntity(
                                ContentTypes.APPLICATION_JSON,
                                "{\"error\":\"send the header 'Authorization: Bearer TOKEN', with what 'troupe token' prints on a machine of this cluster\"}"));
    }

    private boolean hasToken(HttpRequest request) {
        String header =
                request.getHeader("authorization").map(HttpHeader::value).orElse("");
        return header.regionMatches(true, 0, "Bearer ", 0, 7)
                && credentials.isBearerToken(header.substring(7).strip());
    }
}
