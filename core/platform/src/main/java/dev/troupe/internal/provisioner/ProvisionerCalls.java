package dev.troupe.internal.provisioner;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.troupe.Resources;
import dev.troupe.internal.credentials.Sha256;
import java.io.BufferedOutputStream;
import java.io.DataInputStream;
import java.io.DataOutputStream;
import java.io.IOException;
import java.net.Socket;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;

/**
 * What a head and its provisioner say to each other. A connection, over mutual TLS, carries one call and its answer, and
 * each is a list of texts that starts with one of these words.
 */
public final class ProvisionerCalls {
    /** The key of {@code provider} that has the provisioner's address. */
    public static final String SETTING = "provisioner";

    /** Is followed by the launch's id, its type's name, its {@link #shapeOf shape}, and its arguments. */
    public static final String LAUNCH = "launch";

    /** Is followed by the id. */
    public static final String STOP = "stop";

    public static final String RUNNING = "running";

    /** Is followed by the result. */
    public static final String DONE = "done";

    /** Is followed by the reason. */
    public static final String FAILED = "failed";

    private static final int MOST_CHARS = 16 << 20;

    private ProvisionerCalls() {}

    /** Returns a digest of what a node type is made of, by which two processes know that they have read the same. */
    public static String shapeOf(Resources resources, Map<String, Object> nodeConfig) {
        return HexFormat.of().formatHex(Sha256.start().digest((resources + " " + sorted(nodeConfig)).getBytes(UTF_8)));
    }

    private static Object sorted(Object value) {
        return switch (value) {
            case Map<?, ?> map -> {
                Map<String, Object> copy = new TreeMap<>();
                map.forEach((key, each) -> copy.put(key.toString(), sorted(each)));
                yield copy;
            }
            case List<?> list -> list.stream().map(ProvisionerCalls::sorted).toList();
            default -> value;
        };
    }

    public static void write(Socket socket, List<String> texts) throws IOException {
        DataOutputStream out = new DataOutputStream(new BufferedOutputStream(socket.getOutputStream()));
        out.writeInt(texts.size());
        for (String text : texts) {
            out.writeUTF(text);
        }
        out.flush();
    }

    public static List<String> read(Socket socket) throws IOException {
        DataInputStream in = new DataInputStream(socket.getInputStream());
        List<String> texts = new ArrayList<>();
        int chars = 0;
        for (int left = in.readInt(); left > 0 && chars <= MOST_CHARS; left--) {
            texts.add(in.readUTF());
            chars += 16 + texts.getLast().length();
        }
        if (texts.isEmpty() || chars > MOST_CHARS) {
            throw new IOException("the message is empty, or too large");
        }
        return texts;
    }
}
