package dev.troupe.internal.autoscaler.ssh;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.troupe.internal.code.ClassPaths;
import dev.troupe.internal.code.PackedCode;
import dev.troupe.internal.credentials.Sha256;
import dev.troupe.internal.wire.Code;
import java.io.BufferedOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.file.Files;
import java.util.HexFormat;
import java.util.List;
import java.util.Locale;
import java.util.zip.Deflater;
import java.util.zip.ZipEntry;
import java.util.zip.ZipOutputStream;

/** This JVM's class path, as it is copied to hosts. */
final class ShippedJars {
    private ShippedJars() {}

    /** Returns the name of the folder that holds it, which follows from its content. */
    static String hash() {
        try (PackedCode packed = pack()) {
            return digest(String.join(" ", hashesIn(packed)));
        }
    }

    /** Writes a zip of that folder. The jars' names sort in their order, and the last entry shows that none is lacking. */
    static void write(String hash, OutputStream stream) throws IOException {
        try (PackedCode packed = pack();
                ZipOutputStream zip = new ZipOutputStream(new BufferedOutputStream(stream, 1 << 16))) {
            List<String> jars = hashesIn(packed);
            if (!digest(String.join(" ", jars)).equals(hash)) {
                throw new IOException(
                        "Troupe's jars have changed on this machine since the head started; start it again");
            }
            zip.setLevel(Deflater.NO_COMPRESSION);
            for (int i = 0; i < jars.size(); i++) {
                zip.putNextEntry(new ZipEntry(String.format(Locale.ROOT, "%s/%04d.jar", hash, i)));
                Files.copy(packed.file(jars.get(i)), zip);
            }
            zip.putNextEntry(new ZipEntry(hash + "/whole"));
        }
    }

    private static PackedCode pack() {
        return PackedCode.of(ClassPaths.of(ClassLoader.getSystemClassLoader()));
    }

    private static List<String> hashesIn(PackedCode packed) {
        return packed.code().entries().stream()
                .map(entry -> ((Code.Shipped) entry).hash())
                .toList();
    }

    /** Returns enough of a SHA-256 to name a folder by. */
    static String digest(String text) {
        return HexFormat.of().formatHex(Sha256.start().digest(text.getBytes(UTF_8)), 0, 12);
    }
}
