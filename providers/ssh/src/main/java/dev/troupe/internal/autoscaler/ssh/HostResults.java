package dev.troupe.internal.autoscaler.ssh;

import java.io.IOException;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.stream.Collectors;

/** What came of asking several hosts at once, in the order in which they were given. */
public record HostResults<T>(Map<SshTarget, T> values, Map<SshTarget, String> failures) {
    private static final int AT_ONCE = 32;

    @FunctionalInterface
    public interface Question<T> {
        T ask(SshTarget host) throws IOException, InterruptedException;
    }

    public static <T> HostResults<T> from(Collection<SshTarget> hosts, Question<T> question)
            throws InterruptedException {
        HostResults<T> answers = new HostResults<>(new LinkedHashMap<>(), new LinkedHashMap<>());
        try (ExecutorService threads = Executors.newFixedThreadPool(
                AT_ONCE, Thread.ofPlatform().name("troupe-ssh-", 0).daemon().factory())) {
            Map<SshTarget, Future<T>> calls = new LinkedHashMap<>();
            hosts.forEach(host -> calls.put(host, threads.submit(() -> question.ask(host))));
            for (Map.Entry<SshTarget, Future<T>> call : calls.entrySet()) {
                try {
                    answers.values.put(call.getKey(), call.getValue().get());
                } catch (ExecutionException e) {
                    answers.failures.put(
                            call.getKey(),
                            String.valueOf(e.getCause() instanceof IOException why ? why.getMessage() : e.getCause()));
                } catch (InterruptedException e) {
                    threads.shutdownNow();
                    throw e;
                }
            }
        }
        return answers;
    }

    static String inWords(Map<SshTarget, String> failures) {
        return failures.entrySet().stream()
                .map(failure -> failure.getKey() + ": " + failure.getValue())
                .collect(Collectors.joining("; "));
    }
}
