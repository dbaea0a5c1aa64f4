package dev.troupe.internal.rpc;

import io.grpc.Status;
import java.time.Duration;
import java.time.temporal.ChronoUnit;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.TimeoutException;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.apache.pekko.NotUsed;
import org.apache.pekko.http.javadsl.model.ContentType;
import org.apache.pekko.http.javadsl.model.ContentTypes;
import org.apache.pekko.http.javadsl.model.HttpEntity;
import org.apache.pekko.http.javadsl.model.HttpEntity.ChunkStreamPart;
import org.apache.pekko.http.javadsl.model.HttpHeader;
import org.apache.pekko.http.javadsl.model.HttpRequest;
import org.apache.pekko.http.javadsl.model.HttpResponse;
import org.apache.pekko.http.javadsl.model.headers.RawHeader;
import org.apache.pekko.stream.javadsl.Source;

/**
 * Makes a generated handler's answer a stream that begins at once. Pekko gRPC knows no deadlines, and only a stream is told
 * when its caller has gone, so a call that waits would otherwise go on for good.
 */
final class RpcResponse {
    private static final ContentType GRPC = ContentTypes.parse("application/grpc+proto");
    private static final String STATUS = "grpc-status";
    private static final String MESSAGE = "grpc-message";
    private static final Pattern TIMEOUT = Pattern.compile("([0-9]{1,8})([HMSmun])");
    private static final List<ChronoUnit> UNITS = List.of(
            ChronoUnit.HOURS,
            ChronoUnit.MINUTES,
            ChronoUnit.SECONDS,
            ChronoUnit.MILLIS,
            ChronoUnit.MICROS,
            ChronoUnit.NANOS);

    /** Pekko's scheduler takes no longer delay. */
    private static final Duration LONGEST_TIMEOUT = Duration.ofDays(200);

    private RpcResponse() {}

    /** The description must be plain ASCII. */
    static HttpResponse refusal(Status status) {
        return HttpResponse.create().withEntity(GRPC, new byte[0]).addHeaders(headersOf(status));
    }

    private static List<HttpHeader> headersOf(Status status) {
        return List.of(
                RawHeader.create(STATUS, Integer.toString(status.getCode().value())),
                RawHeader.create(MESSAGE, Objects.toString(status.getDescription(), "")));
    }

    static Optional<Duration> timeoutOf(HttpRequest request) {
        return request.getHeader("grpc-timeout")
                .map(header -> TIMEOUT.matcher(header.value()))
                .filter(Matcher::matches)
                .map(time -> Duration.of(
                        Math.max(1, Long.parseLong(time.group(1))), UNITS.get("HMSmun".indexOf(time.group(2)))))
                .filter(time -> time.compareTo(LONGEST_TIMEOUT) < 0);
    }

    /** The listener is run once, when the stream has ended in whatever way. */
    static Source<ChunkStreamPart, NotUsed> parts(
            CompletionStage<HttpResponse> answer, Optional<Duration> timeout, Runnable ended) {
        Source<ChunkStreamPart, ?> parts = Source.completionStage(answer)
                .flatMapConcat(RpcResponse::partsOf)
                .takeWhile(part -> !part.isLastChunk(), true);
        if (timeout.isPresent()) {
            parts = parts.completionTimeout(timeout.get());
        }
        return parts.recover(
                        TimeoutException.class,
                        () -> last(headersOf(Status.DEADLINE_EXCEEDED.withDescription("the deadline has passed"))))
                .watchTermination((_, done) -> {
                    var _ = done.whenComplete((_, _) -> ended.run());
                    return NotUsed.getInstance();
                });
    }

    static HttpResponse of(Source<ChunkStreamPart, ?> parts) {
        return HttpResponse.create()
                .withEntity(new org.apache.pekko.http.scaladsl.model.HttpEntity.Chunked(
                        (org.apache.pekko.http.scaladsl.model.ContentType) GRPC,
                        parts.map(org.apache.pekko.http.scaladsl.model.HttpEntity.ChunkStreamPart.class::cast)
                                .mapMaterializedValue(value -> (Object) value)
                                .asScala()));
    }

    /** A failure has its status in the headers, a stream in its last chunk, and a single message has succeeded. */
    private static Source<ChunkStreamPart, ?> partsOf(HttpResponse answer) {
        if (answer.getHeader(STATUS).isPresent()) {
            return Source.single(last(Stream.of(STATUS, MESSAGE)
                    .flatMap(name -> answer.getHeader(name).stream())
                    .toList()));
        } else if (answer.entity() instanceof HttpEntity.Chunked stream) {
            return stream.getChunks();
        }
        return answer.entity()
                .getDataBytes()
                .map(ChunkStreamPart::create)
                .concat(Source.single(last(headersOf(Status.OK))));
    }

    private static ChunkStreamPart last(List<HttpHeader> trailers) {
        return ChunkStreamPart.createLast("", trailers);
    }
}
