package dev.troupe.it.aws;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.jar.Attributes;
import java.util.jar.JarOutputStream;
import java.util.jar.Manifest;

/** Has the provider in this JVM copy a jar that only points to the checkout's, where the real ones would take seconds. */
final class SmallInstallation {
    private SmallInstallation() {}

    static void use(Path folder) throws IOException {
        for (String part : List.of("lib", "providers/aws", "providers/s3")) {
            Files.createDirectories(folder.resolve(part));
        }
        Manifest manifest = new Manifest();
        manifest.getMainAttributes().put(Attributes.Name.MANIFEST_VERSION, "1.0");
        manifest.getMainAttributes().put(Attributes.Name.MAIN_CLASS, "dev.troupe.internal.cli.Main");
        manifest.getMainAttributes()
                .put(
                        Attributes.Name.CLASS_PATH,
                        Path.of(System.getProperty("checkout"), "cli/target/troupe.jar")
                                .toUri()
                                .toString());
        new JarOutputStream(Files.newOutputStream(folder.resolve("troupe.jar")), manifest).close();
        System.setProperty("troupe.aws.installation", folder.toString());
    }
}
