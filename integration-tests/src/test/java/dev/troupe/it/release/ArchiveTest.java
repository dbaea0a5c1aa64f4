package dev.troupe.it.release;

import static org.junit.jupiter.api.Assertions.assertEquals;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

@Tag("slow")
class ArchiveTest {
    @Test
    void unpackedInAPathWithASpaceBehindALinkItCountsWordsForAUserWhoIsNotRoot(@TempDir Path folder) throws Exception {
        String name = "troupe-" + System.getProperty("version");
        Path unpacked = Files.createDirectory(folder.resolve("my tools"));
        Path own = Files.createDirectory(folder.resolve("user"));
        Commands user = new Commands(own, own.resolve("home"));
        user.run(
                "tar",
                "-xzf",
                Commands.CHECKOUT.resolve("packaging/distribution/target/" + name + ".tar.gz"),
                "-C",
                unpacked);
        Path link = Files.createSymbolicLink(own.resolve("troupe"), Path.of("../my tools", name, "bin/troupe"));
        Path texts = Files.createDirectory(own.resolve("texts"));
        Files.writeString(texts.resolve("a.txt"), "to be or not to be, to see");
        List<Object> line = new ArrayList<>();
        if (System.getProperty("user.name").equals("root")) {
            user.run("chmod", "755", folder);
            user.run("chown", "-R", "65534", own);
            line.addAll(List.of("setpriv", "--reuid=65534", "--regid=65534", "--clear-groups"));
        }
        line.addAll(List.of(link, "run", unpacked.resolve(name + "/examples/WordCount.java"), texts, 2));

        assertEquals(new Commands.Printed("3 to\n2 be\n", ""), user.run(line.toArray()));
    }
}
