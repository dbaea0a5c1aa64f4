package dev.troupe.it.release;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Builds the image with no registry: this machine's JDK and a few of its programs take the base image's place. */
@Tag("servers")
class ImageTest {
    /** Takes the folder to fill, and the JDK. Links to other places of this machine are followed. */
    private static final String BASE = """
   mkdir -p "$0/opt/java/openjdk"
   tar -ch -C "$1" --exclude=src.zip --exclude='*.jsa' --ignore-failed-read bin conf lib release | tar -x -C "$0/opt/java/openjdk"
   programs=$(echo /bin/sh /usr/bin/env; for name in bash dirname readlink setsid rm sleep locale id; do type -P $name; done)
   libraries=$(ldd $programs "$1/bin/java" "$1"/lib/{server/libjvm,libjava,libzip,libjimage,libnio}.so | grep -o '[[:space:]]/[^ ]*' | grep -vF "$1")
   cp --parents -RL /usr/lib/locale/C.[uU]* $(printf '%s\\n' $programs $libraries | sort -u) "$0"
   """;

    /** Does what a container runtime would. Takes the root, the user, the working folder, and the command line. */
    private static final String RUN = """
   root=$0 user=$1 folder=$2
   shift 2
   mkdir -p "$root"/{proc,dev,tmp,sys}
   mount -t proc proc "$root/proc"
   chmod 1777 "$root/tmp"
   mount -t tmpfs -o mode=755 tmpfs "$root/dev"
   mkdir -m 1777 "$root/dev/shm"
   for device in null zero random urandom; do
     touch "$root/dev/$device"
     mount --bind /dev/$device "$root/dev/$device"
   done
   exec chroot --userspec="$user" --groups= "$root" /usr/bin/env -i -C "$folder" "$@"
   """;

    @Test
    void unpackedItCountsWordsUnderChrootAsItsOwnUser(@TempDir Path folder) throws Exception {
        Commands builder = new Commands(folder, folder.resolve("home"));
        builder.run("bash", "-ec", BASE, folder.resolve("base"), System.getProperty("java.home"));
        builder.run(
                System.getProperty("maven") + "/bin/mvn",
                "-B",
                "-ntp",
                "-Dmaven.repo.local=" + System.getProperty("repository"),
                "-f",
                Commands.CHECKOUT.resolve("packaging/image"),
                "package",
                "jib:buildTar",
                "-Dimage.base=scratch",
                "-Dimage.files=" + folder.resolve("base"),
                "-Djib.outputPaths.tar=" + folder.resolve("image.tar"),
                "-Djib.applicationCache=" + folder.resolve("cache"),
                "-Djib.baseImageCache=" + folder.resolve("cache"),
                "-Djib.disableUpdateChecks=true");
        builder.run("tar", "-xf", "image.tar");
        JsonNode manifest = json(folder.resolve("manifest.json")).get(0);
        Path root = Files.createDirectory(
                folder.resolve("root"),
                PosixFilePermissions.asFileAttribute(PosixFilePermissions.fromString("rwxr-xr-x")));
        for (JsonNode layer : manifest.get("Layers")) {
            builder.run("tar", "-xpf", layer.asText(), "-C", root);
        }
        JsonNode config = json(folder.resolve(manifest.get("Config").asText())).get("config");
        Files.writeString(Files.createDirectory(root.resolve("texts")).resolve("a.txt"), "to be or not to be, to see");

        List<Object> container =
                new ArrayList<>(System.getProperty("user.name").equals("root") ? List.of() : List.of("sudo", "-n"));
        container.addAll(List.of(
                "unshare",
                "--mount",
                "--net",
                "--pid",
                "--fork",
                "--kill-child",
                "bash",
                "-ec",
                RUN,
                root,
                config.get("User").asText(),
                config.get("WorkingDir").asText(),
                "PATH=/usr/local/bin:/usr/bin:/bin"));
        config.get("Env").forEach(variable -> container.add(variable.asText()));
        List<Object> count = new ArrayList<>(container);
        config.get("Entrypoint").forEach(word -> count.add(word.asText()));
        count.addAll(List.of("run", "/opt/troupe/examples/WordCount.java", "/texts", 2));
        assertEquals(new Commands.Printed("3 to\n2 be\n", ""), builder.run(count.toArray()));

        assertEquals(10001, Files.getAttribute(root.resolve("home/troupe/.troupe"), "unix:uid"));
        container.addAll(List.of("sh", "-c", "id -un; troupe --version; rm -rf .troupe /tmp/hsperfdata_troupe"));
        String said = builder.run(container.toArray()).out();
        assertTrue(said.startsWith("troupe\n") && said.contains(System.getProperty("version")), said);
        assertTrue(Files.isDirectory(root.resolve("opt/troupe/libexec/providers/kubernetes")));
    }

    private static JsonNode json(Path file) throws IOException {
        return new ObjectMapper().readTree(file.toFile());
    }
}
