package dev.troupe.internal.credentials;

import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Base64;
import java.util.HexFormat;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Labelled blocks of Base64, as RFC 7468 has them. */
final class Pem {
    private Pem() {}

    static String write(String label, byte[] content) {
        return "-----BEGIN " + label + "-----\n"
                + Base64.getMimeEncoder(64, new byte[] {'\n'}).encodeToString(content)
                + "\n-----END " + label + "-----\n";
    }

    /** Returns the blocks with this label that are whole. */
    static List<byte[]> read(String text, String label) {
        List<byte[]> blocks = new ArrayList<>();
        Matcher block = Pattern.compile("-----BEGIN " + label + "-----([^-]+)-----END " + label + "-----")
                .matcher(text);
        while (block.find()) {
            try {
                blocks.add(Base64.getMimeDecoder().decode(block.group(1)));
            } catch (IllegalArgumentException _) {
                // The caller finds that one is missing.
            }
        }
        return blocks;
    }

    /** Wraps a key of the curve P-256 from SEC 1 in PKCS #8, which is all that the JDK reads. */
    static byte[] pkcs8OfP256(byte[] sec1) {
        // A sequence of the version, the algorithm with its curve, and the key. One of P-256 takes up to 121 bytes.
        byte[] content = HexFormat.of().parseHex("020100" + "301306072a8648ce3d020106082a8648ce3d030107" + "04");
        return ByteBuffer.allocate(content.length + sec1.length + 4)
                .put(new byte[] {0x30, (byte) 0x81, (byte) (content.length + 1 + sec1.length)})
                .put(content)
                .put((byte) sec1.length)
                .put(sec1)
                .array();
    }
}
