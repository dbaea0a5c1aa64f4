package dev.troupe.it.autoscaler;

import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertTrue;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import dev.troupe.testkit.TestCluster;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.WebSocket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.TimeUnit;
import java.util.regex.Pattern;

/** One tab of the {@code chromium} on the PATH, driven by the DevTools protocol on loopback. */
final class Browser implements AutoCloseable {
    private static final ObjectMapper JSON = new ObjectMapper();

    private final Process process;
    private final HttpClient client = HttpClient.newHttpClient();
    private final Map<Integer, CompletableFuture<JsonNode>> calls = new ConcurrentHashMap<>();
    private final List<String> problems = new CopyOnWriteArrayList<>();
    private WebSocket socket;
    private String session;
    private int lastCall;

    Browser(Path folder) throws IOException {
        Path profile = folder.resolve("profile");
        List<String> command = new ArrayList<>(List.of(
                "chromium",
                "--headless",
                "--disable-gpu",
                "--disable-quic",
                "--no-first-run",
                "--disable-background-networking",
                "--disable-component-update",
                "--disable-sync",
                "--no-proxy-server",
                "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
                "--remote-debugging-port=0",
                "--user-data-dir=" + profile));
        if (System.getProperty("user.name").equals("root")) {
            command.add("--no-sandbox");
        }
        Path log = folder.resolve("chromium.log");
        process = new ProcessBuilder(command)
                .redirectErrorStream(true)
                .redirectOutput(log.toFile())
                .start();
        try {
            Path port = profile.resolve("DevToolsActivePort");
            TestCluster.await("Chromium listens", () -> lines(port).size() == 2 || !process.isAlive());
            assertTrue(process.isAlive(), () -> String.join("\n", lines(log)));
            attach(URI.create("ws://127.0.0.1:" + String.join("", lines(port))));
        } catch (RuntimeException | AssertionError e) {
            close();
            throw e;
        }
    }

    private static List<String> lines(Path file) {
        try {
            return Files.exists(file) ? Files.readAllLines(file) : List.of();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    private void attach(URI address) {
        socket =
                client.newWebSocketBuilder().buildAsync(address, new Listener()).join();
        String tab = call("Target.createTarget", Map.of("url", "about:blank"))
                .get("targetId")
                .asText();
        session = call("Target.attachToTarget", Map.of("targetId", tab, "flatten", true))
                .get("sessionId")
                .asText();
        call("Runtime.enable", Map.of());
        call("Log.enable", Map.of());
        call("Emulation.setFocusEmulationEnabled", Map.of("enabled", true));
    }

    JsonNode call(String method, Map<String, ?> parameters) {
        CompletableFuture<JsonNode> reply = new CompletableFuture<>();
        calls.put(++lastCall, reply);
        var message = JSON.createObjectNode().put("id", lastCall).put("method", method);
        message.set("params", JSON.valueToTree(parameters));
        if (session != null) {
            message.put("sessionId", session);
        }
        socket.sendText(message.toString(), true).join();
        JsonNode answer = reply.orTimeout(1, TimeUnit.MINUTES).join();
        assertFalse(answer.has("error"), () -> method + ": " + answer);
        return answer.get("result");
    }

    void open(String address) {
        call("Page.navigate", Map.of("url", address));
    }

    /** Returns a script's value as text. */
    String run(String script) {
        JsonNode result = call("Runtime.evaluate", Map.of("expression", script));
        assertFalse(result.has("exceptionDetails"), result::toString);
        return result.at("/result/value").asText();
    }

    /** Returns the text that can be seen in the first element that matches, if any. */
    String text(String selector) {
        return run("document.querySelector(\"" + selector + "\")?.innerText");
    }

    void awaitText(String selector, String... parts) {
        try {
            TestCluster.await(
                    selector + " shows " + List.of(parts),
                    () -> List.of(parts).stream().allMatch(text(selector)::contains));
        } catch (AssertionError e) {
            throw new AssertionError(e.getMessage() + "; the page has " + problems + " and shows:\n" + text("body"), e);
        }
    }

    static String card(String title) {
        return "section[aria-label='" + title + "']";
    }

    /** Waits until a regular expression is found in an element's text. */
    void awaitMatch(String selector, String regex) {
        Pattern pattern = Pattern.compile(regex, Pattern.DOTALL);
        try {
            TestCluster.await(
                    selector + " matches " + regex,
                    () -> pattern.matcher(text(selector)).find());
        } catch (AssertionError e) {
            throw new AssertionError(e.getMessage() + "; the page has " + problems + " and shows:\n" + text("body"), e);
        }
    }

    /** Goes to a page of the dashboard, and waits until that has been drawn. */
    void goTo(String page) {
        run("window.arrived = location.hash === '#/" + page
                + "'; addEventListener('hashchange', () => { window.arrived = true; }, { once: true }); location.hash = '#/"
                + page + "'");
        TestCluster.await(page + " is open", () -> run("window.arrived").equals("true"));
    }

    /** Replaces the text of a field, as if by typing. */
    void type(String selector, String text) {
        run("(field => { field.focus(); field.select(); })(document.querySelector(\"" + selector + "\"))");
        call("Input.insertText", Map.of("text", text));
    }

    void resize(int width, int height) {
        call(
                "Emulation.setDeviceMetricsOverride",
                Map.of("width", width, "height", height, "deviceScaleFactor", 1, "mobile", false));
    }

    /** Focuses an element, and presses Enter. */
    void enter(String selector) {
        run("document.querySelector(\"" + selector + "\").focus()");
        call(
                "Input.dispatchKeyEvent",
                Map.of("type", "keyDown", "key", "Enter", "windowsVirtualKeyCode", 13, "text", "\r"));
        call("Input.dispatchKeyEvent", Map.of("type", "keyUp", "key", "Enter", "windowsVirtualKeyCode", 13));
    }

    /** Returns what scripts have thrown, and what the Content-Security-Policy has refused. */
    List<String> problems() {
        return List.copyOf(problems);
    }

    @Override
    public void close() {
        client.shutdownNow();
        List<ProcessHandle> children = process.descendants().toList();
        // Asked to end, it removes its temporary files.
        process.destroy();
        process.onExit().completeOnTimeout(process, 30, TimeUnit.SECONDS).join().destroyForcibly();
        children.forEach(ProcessHandle::destroyForcibly);
    }

    private final class Listener implements WebSocket.Listener {
        private final StringBuilder text = new StringBuilder();

        @Override
        public CompletionStage<?> onText(WebSocket from, CharSequence part, boolean last) {
            text.append(part);
            if (last) {
                try {
                    take(JSON.readTree(text.toString()));
                } catch (IOException e) {
                    throw new UncheckedIOException(e);
                }
                text.setLength(0);
            }
            from.request(1);
            return null;
        }

        private void take(JsonNode message) {
            if (message.has("id")) {
                calls.remove(message.get("id").asInt()).complete(message);
            } else if (message.path("method").asText().equals("Runtime.exceptionThrown")
                    || message.at("/params/entry/source").asText().equals("security")) {
                problems.add(message.toString());
            }
        }
    }
}
