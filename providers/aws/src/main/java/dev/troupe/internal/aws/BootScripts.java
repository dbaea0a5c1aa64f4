package dev.troupe.internal.aws;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.net.URI;
import java.util.Base64;
import java.util.List;
import java.util.Objects;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** Writes what a new machine runs: its user data, and the script that this fetches from the bucket. */
final class BootScripts {
    /** EC2's limit, before base64. */
    private static final int MOST_USER_DATA_BYTES = 16 * 1024;

    private static final String BOUNDARY = "=troupe-user-data=";

    private BootScripts() {}

    /** Returns the user data in base64. It is the same each time, as a client token needs. */
    static String userData(URI bucket, String region, String launch, @Nullable String usersOwn) {
        String text = "#!/bin/bash\n" + set("bucket", bucket.toString()) + set("region", region) + set("launch", launch)
                + resource("user-data.bash");
        if (usersOwn != null) {
            // cloud-init tells the kind of a text/plain part by its first line, and runs the scripts in this order.
            text = "Content-Type: multipart/mixed; boundary=\"" + BOUNDARY + "\"\nMIME-Version: 1.0\n"
                    + part("text/plain", usersOwn + "\n") + part("text/x-shellscript", text) + "\n--" + BOUNDARY
                    + "--\n";
        }
        byte[] bytes = text.getBytes(UTF_8);
        if (bytes.length > MOST_USER_DATA_BYTES) {
            throw new IllegalArgumentException("node_config.UserData is " + (bytes.length - MOST_USER_DATA_BYTES)
                    + " bytes too long to fit beside Troupe's own; move some of it to setup_commands");
        }
        return Base64.getEncoder().encodeToString(bytes);
    }

    private static String part(String type, String text) {
        return "\n--" + BOUNDARY + "\nContent-Type: " + type
                + "; charset=\"utf-8\"\nContent-Transfer-Encoding: base64\n\n"
                + Base64.getMimeEncoder(76, new byte[] {'\n'}).encodeToString(text.getBytes(UTF_8));
    }

    static String nodeScript(
            AwsSettings settings,
            ClusterMark mark,
            boolean head,
            String code,
            List<String> commands,
            List<String> arguments) {
        return set("code", code)
                + set("user", Objects.requireNonNullElse(settings.user(), ""))
                + set("jdk_url", Objects.requireNonNullElse(settings.jdkUrl(), ""))
                + set("head_mark", head ? mark.id() + " inside" : "")
                + set("mark_file", ClusterMark.FILE)
                + set("commands", commands)
                + set("arguments", arguments)
                + resource("bin/jdk.bash")
                + resource("node.bash");
    }

    private static String set(String name, String value) {
        return name + "=" + quote(value) + "\n";
    }

    private static String set(String name, List<String> values) {
        return name + "=(" + values.stream().map(BootScripts::quote).collect(Collectors.joining(" ")) + ")\n";
    }

    private static String quote(String text) {
        return "'" + text.replace("'", "'\\''") + "'";
    }

    static String resource(String name) {
        try (InputStream in = Objects.requireNonNull(BootScripts.class.getResourceAsStream(name), name)) {
            return new String(in.readAllBytes(), UTF_8);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
