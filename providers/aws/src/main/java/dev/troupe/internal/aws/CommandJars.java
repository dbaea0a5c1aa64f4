package dev.troupe.internal.aws;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.troupe.internal.credentials.Sha256;
import java.io.BufferedOutputStream;
import java.io.IOException;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.MessageDigest;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.List;
import java.util.stream.Stream;
import java.util.zip.Deflater;
import java.util.zip.ZipEntry;
import java.util.zip.ZipOutputStream;

/** The command's jars on this machine. They are packed as in Troupe's archive, so that {@code bin/troupe} runs them. */
record CommandJars(Path folder) {
    private static final List<String> SCRIPTS = List.of("bin/troupe", "bin/jdk.bash");

    /** Finds the folder with {@code troupe.jar}, where this provider is in {@code providers/aws}. */
    static CommandJars own() throws IOException {
        Path jar = Path.of(URI.create(CommandJars.class
                .getProtectionDomain()
                .getCodeSource()
                .getLocation()
                .toString()));
        Path folder = Path.of(System.getProperty(
                "troupe.aws.installation", jar.resolve("../../..").normalize().toString()));
        if (!Files.exists(folder.resolve("troupe.jar"))) {
            throw new IOException(
                    "the provider aws copies the troupe command to its machines, but " + folder + " has no troupe.jar");
        }
        return new CommandJars(folder);
    }

    String hash() throws IOException {
        MessageDigest digest = Sha256.start();
        for (String script : SCRIPTS) {
            digest.update(BootScripts.resource(script).getBytes(UTF_8));
        }
        for (Path jar : jars()) {
            digest.update(folder.relativize(jar).toString().getBytes(UTF_8));
            digest.update(Sha256.of(jar));
        }
        return HexFormat.of().formatHex(digest.digest(), 0, 12);
    }

    void pack(Path file) throws IOException {
        try (ZipOutputStream zip =
                new ZipOutputStream(new BufferedOutputStream(Files.newOutputStream(file), 1 << 16))) {
            zip.setLevel(Deflater.NO_COMPRESSION);
            for (String script : SCRIPTS) {
                zip.putNextEntry(new ZipEntry(script));
                zip.write(BootScripts.resource(script).getBytes(UTF_8));
            }
            for (Path jar : jars()) {
                zip.putNextEntry(new ZipEntry("libexec/" + folder.relativize(jar)));
                Files.copy(jar, zip);
            }
        }
    }

    private List<Path> jars() throws IOException {
        List<Path> jars = new ArrayList<>(List.of(folder.resolve("troupe.jar")));
        for (String part : List.of("lib", "providers/aws", "providers/s3")) {
            try (Stream<Path> files = Files.list(folder.resolve(part))) {
                files.filter(file -> file.toString().endsWith(".jar")).sorted().forEach(jars::add);
            }
        }
        return jars;
    }
}
