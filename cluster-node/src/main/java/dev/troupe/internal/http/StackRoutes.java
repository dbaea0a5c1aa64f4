package dev.troupe.internal.http;

import dev.troupe.internal.connect.QueryClient;
import dev.troupe.internal.wire.Query;
import dev.troupe.internal.wire.QueryResult;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Semaphore;
import jdk.jfr.consumer.RecordedEvent;
import jdk.jfr.consumer.RecordedStackTrace;
import jdk.jfr.consumer.RecordingFile;

/** The routes that look into a running task or actor. A profile is given as counts of methods, and never as the recording. */
final class StackRoutes {
    private static final int USUAL_SECONDS = 5;
    private static final int MOST_SECONDS = 15;
    private static final int MOST_METHODS = 50;

    /** Those who may only look must not be able to slow the work down much. */
    private static final int MOST_RECORDINGS = 2;

    record Stack(String subject, String stack) {}

    record Profile(String subject, int seconds, long samples, List<Method> methods) {}

    /** Counts the samples in which a method was running itself, and those in which it was anywhere on the stack. */
    record Method(String name, long self, long total) {}

    private final String cluster;
    private final Path scratch;
    private final Semaphore recordings = new Semaphore(MOST_RECORDINGS);

    StackRoutes(String cluster, Path scratch) {
        this.cluster = cluster;
        this.scratch = scratch;
    }

    Stack stack(HttpCall call) {
        QueryResult.Stack found = ask(call.subject(), 0);
        return new Stack(found.subject(), found.text());
    }

    Profile profile(HttpCall call) throws IOException {
        int seconds = (int) call.number("seconds", USUAL_SECONDS, 1, MOST_SECONDS);
        if (!recordings.tryAcquire()) {
            throw new HttpStatusException(
                    429, "this node is taking " + MOST_RECORDINGS + " profiles already; try again when one has ended");
        }
        try {
            QueryResult.Stack found = ask(call.subject(), seconds);
            if (found.recording().length == 0) {
                throw new HttpStatusException(
                        409,
                        found.subject() + " was not recorded. " + found.text().strip());
            }
            Path file = Files.createTempFile(scratch, "profile", ".jfr");
            try {
                return summarize(found.subject(), seconds, Files.write(file, found.recording()));
            } finally {
                Files.delete(file);
            }
        } finally {
            recordings.release();
        }
    }

    private QueryResult.Stack ask(String subject, int seconds) {
        return switch (QueryClient.inspect(cluster, new Query.Stack(subject, seconds))) {
            case QueryResult.Stack found -> found;
            case QueryResult.Explained explained ->
                throw new HttpStatusException(409, "it is not running: " + explained.sentence());
            case QueryResult.Unknown(List<String> silent)
            when !silent.isEmpty() ->
                throw new HttpStatusException(503, "there was no answer from " + String.join(", ", silent));
            default -> throw new HttpStatusException(404, "no unfinished task or actor is called '" + subject + "'");
        };
    }

    private static Profile summarize(String subject, int seconds, Path file) throws IOException {
        Map<String, Long> self = new HashMap<>();
        Map<String, Long> total = new HashMap<>();
        long samples = 0;
        try (RecordingFile recording = new RecordingFile(file)) {
            while (recording.hasMoreEvents()) {
                RecordedEvent event = recording.readEvent();
                RecordedStackTrace stack =
                        event.getEventType().getName().equals("jdk.ExecutionSample") ? event.getStackTrace() : null;
                if (stack != null && !stack.getFrames().isEmpty()) {
                    List<String> names = stack.getFrames().stream()
                            .map(frame -> frame.getMethod().getType().getName() + "."
                                    + frame.getMethod().getName())
                            .distinct()
                            .toList();
                    samples++;
                    self.merge(names.getFirst(), 1L, Long::sum);
                    names.forEach(name -> total.merge(name, 1L, Long::sum));
                }
            }
        }
        return new Profile(
                subject,
                seconds,
                samples,
                total.entrySet().stream()
                        .map(each -> new Method(each.getKey(), self.getOrDefault(each.getKey(), 0L), each.getValue()))
                        .sorted(Comparator.comparingLong(Method::self)
                                .thenComparingLong(Method::total)
                                .reversed()
                                .thenComparing(Method::name))
                        .limit(MOST_METHODS)
                        .toList());
    }
}
