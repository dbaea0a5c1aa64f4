package dev.troupe.internal.cli;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.troupe.internal.credentials.Credentials;
import java.io.IOException;
import java.io.OutputStream;
import java.util.Base64;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** The Kubernetes Secret from which a cluster's pods have their credentials, reached by the user's {@code kubectl}. */
final class CredentialsSecret {
    private static final Pattern NAME = Pattern.compile("(?:([a-z0-9][a-z0-9-]*)/)?([a-z0-9][a-z0-9.-]*)");

    private final String name;
    private final @Nullable String namespace;

    /** That of the last read. A write fails if the Secret has changed since. */
    private String version = "";

    CredentialsSecret(String text) {
        Matcher parts = NAME.matcher(text);
        if (!parts.matches()) {
            throw new UsageException("Invalid value for option '--secret': write NAME or NAMESPACE/NAME");
        }
        namespace = parts.group(1);
        name = parts.group(2);
    }

    Credentials read() throws InterruptedException {
        String[] words = kubectl("get", "--output=jsonpath={.metadata.resourceVersion} {.data.credentials\\.pem}", "")
                .split(" ", 2);
        version = words[0];
        return Credentials.parse(
                new String(Base64.getMimeDecoder().decode(words[words.length - 1]), UTF_8), toString());
    }

    /** Also writes the keys that the chart's monitor uses. */
    void write(Credentials credentials) throws InterruptedException {
        var _ = kubectl("patch", "--patch-file=/dev/stdin", """
    {"metadata": {"resourceVersion": "%s"},
     "data": {"credentials.pem": "%s", "authority.pem": "%s", "read-only-token": "%s"}}
    """.formatted(
                        version,
                        encode(credentials.export()),
                        encode(credentials.authority()),
                        encode(credentials.readOnlyToken())));
    }

    private static String encode(String text) {
        return Base64.getEncoder().encodeToString(text.getBytes(UTF_8));
    }

    private String kubectl(String verb, String option, String input) throws InterruptedException {
        ProcessBuilder command = new ProcessBuilder("kubectl", verb, "secret", name, option)
                .redirectError(ProcessBuilder.Redirect.INHERIT);
        if (namespace != null) {
            command.command().add("--namespace=" + namespace);
        }
        try {
            Process process = command.start();
            try (OutputStream in = process.getOutputStream()) {
                in.write(input.getBytes(UTF_8));
            }
            String output = new String(process.getInputStream().readAllBytes(), UTF_8);
            if (process.waitFor() != 0) {
                throw new CommandException("kubectl could not " + verb + " " + this);
            }
            return output;
        } catch (IOException e) {
            throw new CommandException("--secret needs kubectl: " + e.getMessage(), e);
        }
    }

    @Override
    public String toString() {
        return "the Secret " + name;
    }
}
