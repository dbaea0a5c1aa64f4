package dev.troupe.internal.http;

import dev.troupe.internal.listing.ListingKind;
import dev.troupe.internal.operations.OperationException;
import java.io.IOException;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.pekko.http.javadsl.model.HttpRequest;
import org.apache.pekko.http.scaladsl.model.IllegalUriException;

/** The table of our routes, which {@code openapi.json} describes. Their handlers block. */
final class Routes {
    static final String API = "/api/v1/";
    static final String ASSETS = "dev/troupe/internal/http/";

    /** Returns a response, or a value to answer with as JSON. */
    interface Handler {
        Object handle(HttpCall call) throws IOException, InterruptedException;
    }

    /** A path may have one part {@code {id}}. */
    record Signature(String method, String path, List<String> parameters) {}

    private final Map<Signature, Handler> table = new LinkedHashMap<>();

    Routes(ReadRoutes reads, StackRoutes stacks, WriteRoutes writes, EventStream live, Metrics metrics) {
        add("GET", API + "status", "", _ -> reads.status());
        for (ListingKind kind : ListingKind.values()) {
            add("GET", API + kind.word(), "job state node name offset limit", call -> reads.page(kind, call));
        }
        add("GET", API + "load", "", _ -> reads.load());
        add("GET", API + "jobs/{id}", "", reads::job);
        add("GET", API + "jobs/{id}/timeline", "", reads::timeline);
        add("GET", API + "jobs/{id}/log", "offset", reads::log);
        add("GET", API + "tasks/{id}/stack", "", stacks::stack);
        add("GET", API + "tasks/{id}/profile", "seconds", stacks::profile);
        add("POST", API + "jobs", "main name arg user", writes::submit);
        add("POST", API + "jobs/{id}/stop", "user force", writes::stop);
        add("DELETE", API + "jobs/{id}", "user force", writes::remove);
        add("POST", API + "nodes/{id}/drain", "deadline", writes::drain);
        add("GET", API + "live", "of", call -> live.stream(call, this));
        add("GET", API + "openapi.json", "", _ -> Responses.resource(ASSETS + "openapi.json"));
        add("GET", "/metrics", "", _ -> metrics.scrape());
        add("GET", "/", SignIn.PARAMETER, _ -> Responses.resource(ASSETS + "dashboard/index.html"));
        add("GET", "/assets/{id}", "", call -> Assets.named(call.subject()));
    }

    private void add(String method, String path, String parameters, Handler handler) {
        table.put(
                new Signature(method, path, parameters.isEmpty() ? List.of() : List.of(parameters.split(" ", -1))),
                handler);
    }

    Set<Signature> signatures() {
        return table.keySet();
    }

    Object answer(HttpRequest request) throws IOException, InterruptedException {
        List<String> parts = new ArrayList<>();
        request.getUri().pathSegments().forEach(parts::add);
        List<String> methods = new ArrayList<>();
        for (Map.Entry<Signature, Handler> route : table.entrySet()) {
            Signature signature = route.getKey();
            List<String> pattern = Stream.of(signature.path.split("/", -1))
                    .filter(part -> !part.isEmpty())
                    .toList();
            int id = pattern.indexOf("{id}");
            if (pattern.size() == parts.size()
                    && IntStream.range(0, parts.size())
                            .allMatch(i -> i == id || pattern.get(i).equals(parts.get(i)))) {
                if (signature.method.equals(request.method().value())) {
                    return route.getValue()
                            .handle(new HttpCall(request, id < 0 ? "" : parts.get(id), queryOf(request, signature)));
                }
                methods.add(signature.method);
            }
        }
        throw methods.isEmpty()
                ? new HttpStatusException(404, "there is no such route; " + API + "openapi.json lists them")
                : new HttpStatusException(405, "this route takes " + String.join(" or ", methods));
    }

    private static Map<String, List<String>> queryOf(HttpRequest request, Signature signature) {
        Map<String, List<String>> query = new LinkedHashMap<>();
        for (var pair : request.getUri().query().toList()) {
            if (signature.parameters.contains(pair.first())) {
                query.computeIfAbsent(pair.first(), _ -> new ArrayList<>()).add(pair.second());
            } else if (!pair.first().isEmpty()) {
                throw new HttpStatusException(
                        400,
                        "this route has no parameter '" + pair.first() + "'"
                                + (signature.parameters.isEmpty()
                                        ? ""
                                        : "; it has " + String.join(", ", signature.parameters)));
            }
        }
        return query;
    }

    static HttpStatusException refusalFor(Exception failure) {
        if (failure instanceof HttpStatusException refusal) {
            return refusal;
        } else if (failure instanceof IllegalUriException) {
            return new HttpStatusException(400, String.valueOf(failure.getMessage()));
        }
        OperationException refusal = OperationException.of(failure);
        int status = switch (refusal.reason) {
            case INVALID -> 400;
            case NOT_FOUND -> 404;
            case REFUSED -> 409;
            case INTERNAL -> 500;
            case UNAVAILABLE -> 503;
        };
        return new HttpStatusException(status, String.valueOf(refusal.getMessage()));
    }
}
