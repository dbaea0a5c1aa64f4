package dev.troupe.internal.http;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.troupe.internal.credentials.Credentials;
import dev.troupe.internal.credentials.Tls;
import dev.troupe.internal.operations.Access;
import java.time.Instant;
import java.util.Collection;
import java.util.HexFormat;
import java.util.Locale;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.pekko.http.javadsl.model.HttpHeader;
import org.apache.pekko.http.javadsl.model.HttpMethods;
import org.apache.pekko.http.javadsl.model.HttpRequest;
import org.apache.pekko.http.javadsl.model.HttpResponse;
import org.apache.pekko.http.javadsl.model.StatusCodes;
import org.apache.pekko.http.javadsl.model.headers.Location;
import org.apache.pekko.http.javadsl.model.headers.RawHeader;

final class Authenticator {
    /** A page of another site can only pose as this one under a name of its own, so an address is always safe. */
    private static final Pattern ADDRESS = Pattern.compile("[0-9]{1,3}(\\.[0-9]{1,3}){3}|\\[[0-9a-f:.]+]");

    private final Credentials credentials;
    private final SignIn signIn;
    private final Set<String> names;
    private final String cookie;

    Authenticator(Credentials credentials, Collection<String> names) {
        this.credentials = credentials;
        this.names = names.stream()
                .map(name -> name.strip().toLowerCase(Locale.ROOT))
                .collect(Collectors.toSet());
        signIn = new SignIn(credentials, Instant::now);
        // A browser does not keep the cookies of two ports apart, as those of two tunnels are.
        cookie = "troupe-" + HexFormat.of().formatHex(credentials.sign("dashboard cookie".getBytes(UTF_8)), 0, 4);
    }

    /** Returns the answer to a request that may not go on. */
    Optional<HttpResponse> stop(HttpRequest request, boolean encrypted) {
        String host = header(request, "host").toLowerCase(Locale.ROOT);
        String name = host.replaceFirst(":[0-9]+$", "");
        if (!name.equals("localhost")
                && !(encrypted && name.equals(Tls.NAME))
                && !names.contains(name)
                && !ADDRESS.matcher(name).matches()) {
            return Optional.of(
                    Responses.error(
                            403,
                            "this node does not answer to that Host; use its address, or start it with -Dtroupe.http-hosts=NAME in TROUPE_JAVA_OPTS"));
        }
        String origin = header(request, "origin").toLowerCase(Locale.ROOT);
        if (request.getHeader("origin").isPresent()
                && !origin.equals("http://" + host)
                && !origin.equals("https://" + host)) {
            return Optional.of(Responses.error(403, "a page of another Origin may not use this node"));
        }
        Access access = Access.of(credentials, header(request, "authorization"));
        if (access == Access.WRITE) {
            return Optional.empty();
        }
        boolean reads = request.method().equals(HttpMethods.GET);
        if (access == Access.READ) {
            return reads ? Optional.empty() : Optional.of(Responses.error(403, Access.READ_ONLY));
        }
        boolean page = reads && request.getUri().path().equals("/");
        String query = request.getUri().rawQueryString().orElse("");
        if (page
                && query.startsWith(SignIn.PARAMETER + "=")
                && signIn.isLink(query.substring(SignIn.PARAMETER.length() + 1))) {
            return Optional.of(HttpResponse.create()
                    .withStatus(StatusCodes.SEE_OTHER)
                    .addHeader(Location.create("/"))
                    .addHeader(RawHeader.create(
                            "Set-Cookie",
                            cookie + "=" + signIn.session() + "; Path=/; HttpOnly; SameSite=Lax; Max-Age="
                                    + SignIn.SESSION_LASTS.toSeconds() + (encrypted ? "; Secure" : ""))));
        }
        // Every other server on the host is sent the cookie too, so it is not enough to change anything.
        if (reads && hasSession(request)) {
            return Optional.empty();
        }
        HttpResponse refusal = page
                ? HttpResponse.create()
                        .withStatus(401)
                        .withEntity(
                                "You are not signed in, or the link has expired. Run 'troupe dashboard', and open the link that it prints.\n")
                : Responses.error(401, Access.NO_TOKEN);
        return Optional.of(refusal.addHeader(RawHeader.create("WWW-Authenticate", "Bearer realm=\"troupe\"")));
    }

    /** Returns whether a request that was let in would be so still. */
    boolean mayRead(HttpRequest request) {
        Access access = Access.of(credentials, header(request, "authorization"));
        return access == Access.READ || access == Access.WRITE || hasSession(request);
    }

    private boolean hasSession(HttpRequest request) {
        return Stream.of(header(request, "cookie").split("; *", -1))
                .anyMatch(
                        pair -> pair.startsWith(cookie + "=") && signIn.isSession(pair.substring(cookie.length() + 1)));
    }

    private static String header(HttpRequest request, String name) {
        return request.getHeader(name).map(HttpHeader::value).orElse("");
    }
}
