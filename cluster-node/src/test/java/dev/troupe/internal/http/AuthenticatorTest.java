package dev.troupe.internal.http;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.troupe.internal.credentials.Credentials;
import dev.troupe.internal.credentials.CredentialsFile;
import dev.troupe.internal.grpc.HostPort;
import java.time.Instant;
import java.util.List;
import org.apache.pekko.http.javadsl.model.HttpMethods;
import org.apache.pekko.http.javadsl.model.HttpRequest;
import org.apache.pekko.http.javadsl.model.HttpResponse;
import org.apache.pekko.http.javadsl.model.headers.RawHeader;
import org.junit.jupiter.api.Test;

class AuthenticatorTest {
    private static final Credentials OURS = CredentialsFile.fresh();
    private static final HostPort AT = new HostPort("127.0.0.1", 7401);
    private static final String TOKEN = "Bearer " + OURS.bearerToken();

    private final Authenticator auth = new Authenticator(OURS, List.of("Head.example"));

    private static HttpRequest request(String uri, String... headers) {
        HttpRequest request = HttpRequest.create(uri);
        for (int i = 0; i < headers.length; i += 2) {
            request = request.addHeader(RawHeader.create(headers[i], headers[i + 1]));
        }
        return request.getHeader("host").isPresent()
                ? request
                : request.addHeader(RawHeader.create("Host", AT.toString()));
    }

    private int status(HttpRequest request) {
        return auth.stop(request, false)
                .map(response -> response.status().intValue())
                .orElse(200);
    }

    @Test
    void aForeignHostOrOriginIsRefusedEvenWithTheToken() {
        for (String host : List.of("localhost:9000", "head.example", "10.1.2.3:7401", "[::1]:7401")) {
            assertEquals(
                    200, status(request("/", "Authorization", TOKEN, "Host", host, "Origin", "http://" + host)), host);
        }
        for (String host : List.of("other.example", "127.0.0.1.other.example:7401", "")) {
            assertEquals(403, status(request("/", "Authorization", TOKEN, "Host", host)), host);
        }
        for (String origin : List.of("http://other.example", "http://127.0.0.1:8080", "null")) {
            assertEquals(403, status(request("/", "Authorization", TOKEN, "Origin", origin)), origin);
        }
    }

    @Test
    void aLinkGivesACookieThatCanLookButNotChange() {
        HttpResponse answer = auth.stop(request(new SignIn(OURS, Instant::now).link(AT)), false)
                .orElseThrow();
        String cookie = answer.getHeader("set-cookie").orElseThrow().value().split(";", 2)[0];

        assertEquals(303, answer.status().intValue());
        assertFalse(cookie.contains(OURS.bearerToken()));
        assertEquals(200, status(request("/api/v1/jobs", "Cookie", "a=b; " + cookie)));
        assertEquals(401, status(request("/api/v1/jobs", "Cookie", cookie).withMethod(HttpMethods.POST)));
        assertEquals(401, status(request("/?sign-in=" + cookie.split("=", 2)[1])));
    }

    @Test
    void offLoopbackTheLinkIsHttpsAndItsCookieIsNeverSentInTheClear() {
        SignIn signIn = new SignIn(OURS, Instant::now);
        for (String host : List.of("127.0.0.1", "127.0.9.2", "localhost", "::1")) {
            assertTrue(signIn.link(new HostPort(host, 7401)).startsWith("http://"), host);
        }
        for (String host : List.of("10.1.2.3", "head.example", "127.0.0.1.example", "fd00::1")) {
            String link = signIn.link(new HostPort(host, 7401));
            HttpResponse answer = auth.stop(request(link), true).orElseThrow();

            assertTrue(link.startsWith("https://"), host);
            assertTrue(answer.getHeader("set-cookie").orElseThrow().value().endsWith("; Secure"));
        }
    }

    @Test
    void theReadOnlyTokenLooksAndChangesNothing() {
        HttpRequest request = request("/api/v1/jobs", "Authorization", "Bearer " + OURS.readOnlyToken());

        assertEquals(200, status(request));
        for (var method : List.of(HttpMethods.POST, HttpMethods.PUT, HttpMethods.DELETE)) {
            assertEquals(403, status(request.withMethod(method)));
        }
        assertEquals(
                401,
                status(request(
                        "/metrics",
                        "Authorization",
                        "Bearer " + CredentialsFile.fresh().readOnlyToken())));
    }

    @Test
    void anOldLinkAndAnotherClustersAreRefused() {
        assertEquals(401, status(request(new SignIn(OURS, () -> Instant.now().minusSeconds(302)).link(AT))));
        assertEquals(401, status(request(new SignIn(CredentialsFile.fresh(), Instant::now).link(AT))));
        assertEquals(401, status(request("/?sign-in=99999999999.00")));
    }
}
