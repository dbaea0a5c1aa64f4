package dev.troupe.internal.kubernetes;

import static java.net.HttpURLConnection.HTTP_CONFLICT;
import static java.net.HttpURLConnection.HTTP_FORBIDDEN;
import static java.net.HttpURLConnection.HTTP_GONE;
import static java.net.HttpURLConnection.HTTP_NOT_FOUND;
import static java.net.HttpURLConnection.HTTP_UNAUTHORIZED;
import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.ObjectMapper;
import io.fabric8.kubernetes.api.model.DeleteOptions;
import io.fabric8.kubernetes.api.model.Pod;
import io.fabric8.kubernetes.api.model.PodList;
import io.fabric8.kubernetes.api.model.Preconditions;
import io.fabric8.kubernetes.client.Config;
import io.fabric8.kubernetes.client.http.HttpClient;
import io.fabric8.kubernetes.client.http.HttpRequest;
import io.fabric8.kubernetes.client.http.HttpResponse;
import io.fabric8.kubernetes.client.jdkhttp.JdkHttpClientFactory;
import java.io.IOException;
import java.net.URLEncoder;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/** The pods of one namespace. The client signs in, renews tokens, and repeats a call that the server was too busy for. */
public final class Pods implements AutoCloseable {
    private static final ObjectMapper JSON = new ObjectMapper();
    private static final int PAGE_SIZE = 100;
    private static final int ATTEMPTS = 5;
    private static final int CALL_TIMEOUT_SECONDS = 30;

    /** A node is stopped only once it has left or been given up, so it has nothing to hand over. */
    private static final long GRACE_SECONDS = 5;

    private final HttpClient client;
    private final String server;
    private final String namespace;

    public Pods(Config config) {
        config.setRequestRetryBackoffLimit(ATTEMPTS);
        server = config.getMasterUrl().replaceAll("/$", "");
        namespace = config.getNamespace();
        client = new JdkHttpClientFactory().newBuilder(config).build();
    }

    String namespace() {
        return namespace;
    }

    public Optional<Pod> find(String name) throws IOException, InterruptedException {
        HttpResponse<byte[]> response = call("GET", "/" + name, null);
        return response.code() == HTTP_NOT_FOUND
                ? Optional.empty()
                : Optional.of(JSON.readValue(body(response, "read pod " + name), Pod.class));
    }

    /** Returns the pod that has this one's name, having created it if there was none. */
    Pod createIfAbsent(Pod pod) throws IOException, InterruptedException {
        String name = pod.getMetadata().getName();
        for (int attempt = 1; ; attempt++) {
            // Without Strict the server drops a misspelt field in silence.
            HttpResponse<byte[]> response = call("POST", "?fieldValidation=Strict", pod);
            // A quota is checked before the name, so a refusal of any kind may hide that the pod is there.
            Optional<Pod> existing = response.isSuccessful() ? Optional.empty() : find(name);
            if (existing.isPresent()) {
                return existing.get();
            }
            // Pods that are created at once conflict over their quota's count.
            if (response.code() != HTTP_CONFLICT || attempt == ATTEMPTS) {
                return JSON.readValue(body(response, "create pod " + name), Pod.class);
            }
        }
    }

    /** Deletes this very pod, and never a later one of the same name. */
    public void delete(Pod pod) throws IOException, InterruptedException {
        String name = pod.getMetadata().getName();
        DeleteOptions options = new DeleteOptions();
        options.setGracePeriodSeconds(GRACE_SECONDS);
        options.setPreconditions(new Preconditions());
        options.getPreconditions().setUid(pod.getMetadata().getUid());
        HttpResponse<byte[]> response = call("DELETE", "/" + name, options);
        if (response.code() != HTTP_NOT_FOUND && response.code() != HTTP_CONFLICT) {
            var _ = body(response, "delete pod " + name);
        }
    }

    List<Pod> list(String labelSelector) throws IOException, InterruptedException {
        String first = "?limit=" + PAGE_SIZE + "&labelSelector=" + URLEncoder.encode(labelSelector, UTF_8);
        List<Pod> pods = new ArrayList<>();
        String query = first;
        int attempt = 1;
        while (true) {
            HttpResponse<byte[]> response = call("GET", query, null);
            if (response.code() == HTTP_GONE && attempt++ < ATTEMPTS) {
                // The server no longer has the moment that the earlier pages were from.
                pods.clear();
                query = first;
                continue;
            }
            PodList page = JSON.readValue(body(response, "list pods"), PodList.class);
            pods.addAll(page.getItems());
            String next = page.getMetadata().getContinue();
            if (next == null || next.isEmpty()) {
                return pods;
            }
            query = first + "&continue=" + URLEncoder.encode(next, UTF_8);
        }
    }

    private HttpResponse<byte[]> call(String method, String rest, @Nullable Object body)
            throws IOException, InterruptedException {
        HttpRequest.Builder request = client.newHttpRequestBuilder()
                .uri(server + "/api/v1/namespaces/" + namespace + "/pods" + rest)
                .timeout(CALL_TIMEOUT_SECONDS, TimeUnit.SECONDS);
        if (body != null) {
            request.method(method, "application/json", JSON.writeValueAsString(body));
        }
        CompletableFuture<HttpResponse<byte[]>> answer = client.sendAsync(request.build(), byte[].class);
        try {
            return answer.get();
        } catch (ExecutionException e) {
            throw new IOException("cannot reach the Kubernetes API server at " + server + ": " + e.getCause(), e);
        } finally {
            answer.cancel(true);
        }
    }

    private byte[] body(HttpResponse<byte[]> response, String action) throws IOException {
        if (response.isSuccessful()) {
            return response.body();
        }
        String reason = reason(response);
        String hint = "";
        if (response.code() == HTTP_UNAUTHORIZED) {
            hint = "; it does not accept the head's token or certificate";
        } else if (response.code() == HTTP_FORBIDDEN && reason.contains(" resource \"pods\"")) {
            hint =
                    "; the account needs a Role with get, list, create and delete on pods, as the Helm chart gives its provisioner";
        }
        throw new IOException("Kubernetes would not " + action + " in namespace " + namespace + ": " + reason + hint);
    }

    private static String reason(HttpResponse<byte[]> response) {
        String code = "HTTP status " + response.code();
        try {
            return JSON.readTree(response.body()).path("message").asText(code);
        } catch (IOException _) {
            return code; // A proxy's page, and not the server's Status.
        }
    }

    @Override
    public void close() {
        client.close();
    }
}
