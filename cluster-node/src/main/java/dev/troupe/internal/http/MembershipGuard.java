package dev.troupe.internal.http;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.troupe.internal.grpc.HostPort;
import java.net.URLDecoder;
import java.util.Map;
import java.util.concurrent.ExecutionException;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.apache.pekko.actor.typed.ActorSystem;
import org.apache.pekko.http.javadsl.model.HttpEntity;
import org.apache.pekko.http.javadsl.model.HttpMessage;
import org.apache.pekko.http.javadsl.model.HttpMethods;
import org.apache.pekko.http.javadsl.model.HttpRequest;

/** Stands before Management's routes that change membership, which would go past drains and admission. */
record MembershipGuard(WriteRoutes writes, ActorSystem<?> system) {
    private static final Pattern MEMBER = Pattern.compile("/cluster/members/(?:pekko://)?troupe@(.+):([0-9]{1,5})");

    /** Returns an answer, or a request for Management to answer. */
    HttpMessage change(HttpRequest request) throws InterruptedException {
        Matcher member = MEMBER.matcher(URLDecoder.decode(request.getUri().path(), UTF_8));
        boolean put = request.method().equals(HttpMethods.PUT);
        if (!member.matches() || !(put || request.method().equals(HttpMethods.DELETE))) {
            throw new HttpStatusException(
                    405,
                    "a member, written troupe@HOST:PORT, can be told to leave or be downed; nothing else is changed here");
        }
        if (put) {
            HttpEntity.Strict form = read(request);
            String operation = org.apache.pekko.http.javadsl.model.Query.create(
                            form.getData().utf8String())
                    .getOrElse("operation", "");
            if (operation.equalsIgnoreCase("down")) {
                return request.withEntity(form);
            } else if (!operation.equalsIgnoreCase("leave")) {
                throw new HttpStatusException(400, "send the URL-encoded form operation=leave or operation=down");
            }
        }
        writes.beginDrain(member.group(1) + ":" + (Integer.parseInt(member.group(2)) - HostPort.ARTERY));
        return Responses.json(
                200, Map.of("message", "Leaving pekko://troupe@" + member.group(1) + ":" + member.group(2)));
    }

    private HttpEntity.Strict read(HttpRequest request) throws InterruptedException {
        try {
            return request.entity()
                    .toStrict(10_000, system)
                    .toCompletableFuture()
                    .get();
        } catch (ExecutionException e) {
            throw new HttpStatusException(400, "the form has not arrived whole");
        }
    }
}
