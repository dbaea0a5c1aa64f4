package dev.troupe.internal.autoscaler.ssh;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.troupe.internal.credentials.CredentialsFile;
import dev.troupe.internal.home.AtomicFile;
import dev.troupe.internal.spawn.FolderLock;
import dev.troupe.internal.spawn.Folders;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * Which host each launch has, in the provider's folder. The hosts know best what they run; this is for when they do not
 * answer, and keeps two launches from one host. A claim is written before its host is told to start anything.
 */
final class HostAssignments {
    private static final String FORMAT = "1";
    private static final String FILE = "claim";
    private static final int STOPPED_KEPT = 100;

    private final Path folder;
    private final String clusterName;

    enum Phase {
        /** Nothing runs yet. */
        PREPARING,
        /** The host may have started the node, or may be about to. */
        SENT,
        STARTED,
        STOPPED
    }

    record Claim(Phase phase, @Nullable SshTarget host) {
        static final Claim STOPPED = new Claim(Phase.STOPPED, null);

        boolean mayRun() {
            return phase == Phase.SENT || phase == Phase.STARTED;
        }
    }

    HostAssignments(Path folder, String clusterName) {
        this.folder = folder;
        this.clusterName = clusterName;
    }

    /**
     * Returns what tells this cluster from others on the same hosts, which are often all named "default". Every head
     * derives the same. It is then stored, so that the nodes are still found after the credentials were replaced.
     */
    String clusterKey() throws IOException, InterruptedException {
        try (var _ = FolderLock.take(folder)) {
            Path file = folder.resolve("cluster.key");
            if (!Files.exists(file)) {
                AtomicFile.replaceSynced(
                        file,
                        ShippedJars.digest(clusterName + " "
                                        + CredentialsFile.own().firstToken())
                                .getBytes(UTF_8));
            }
            return Files.readString(file);
        }
    }

    /** Keeps other launches and stops of this id out. */
    FolderLock lock(String id) throws IOException, InterruptedException {
        return FolderLock.take(folder.resolve(id));
    }

    Optional<Claim> read(String id) throws IOException {
        Path file = folder.resolve(id).resolve(FILE);
        if (!Files.exists(file)) {
            return Optional.empty();
        }
        String[] words = Files.readString(file).strip().split(" ", -1);
        try {
            if (words.length < 2 || !words[0].equals(FORMAT)) {
                throw new IllegalArgumentException("its format is not " + FORMAT);
            }
            return Optional.of(new Claim(Phase.valueOf(words[1]), words.length > 2 ? SshTarget.parse(words[2]) : null));
        } catch (IllegalArgumentException e) {
            throw new IOException(file + " is damaged, or from a newer release of Troupe: " + e.getMessage(), e);
        }
    }

    Map<String, Claim> all() throws IOException, InterruptedException {
        try (var _ = FolderLock.take(folder)) {
            return readAll();
        }
    }

    /** Gives the launch the first of the hosts that no other has. */
    Optional<SshTarget> take(String id, List<SshTarget> hosts) throws IOException, InterruptedException {
        try (var _ = FolderLock.take(folder)) {
            List<SshTarget> free = new ArrayList<>(hosts);
            readAll().forEach((other, claim) -> {
                if (!other.equals(id) && claim.host() != null) {
                    free.remove(claim.host());
                }
            });
            Optional<SshTarget> host = free.stream().findFirst();
            store(id, new Claim(Phase.PREPARING, host.orElse(null)));
            return host;
        }
    }

    void write(String id, Claim claim) throws IOException, InterruptedException {
        try (var _ = FolderLock.take(folder)) {
            store(id, claim);
        }
    }

    /** Writes what a listing has shown, unless a launch or a stop has changed the claim since the listing began. */
    void correct(String id, @Nullable Claim before, Claim claim) throws IOException, InterruptedException {
        try (var _ = FolderLock.take(folder)) {
            if (read(id).equals(Optional.ofNullable(before))) {
                store(id, claim);
            }
        }
    }

    private Map<String, Claim> readAll() throws IOException {
        Map<String, Claim> claims = new LinkedHashMap<>();
        for (Path each : Folders.newestFirst(folder)) {
            String id = each.getFileName().toString();
            read(id).ifPresent(claim -> claims.put(id, claim));
        }
        return claims;
    }

    private void store(String id, Claim claim) throws IOException {
        String line = FORMAT + " " + claim.phase() + (claim.host() == null ? "" : " " + claim.host()) + "\n";
        AtomicFile.replaceSynced(Files.createDirectories(folder.resolve(id)).resolve(FILE), line.getBytes(UTF_8));
        if (claim.phase() == Phase.STOPPED) {
            List<String> old = readAll().entrySet().stream()
                    .filter(each -> each.getValue().phase() == Phase.STOPPED)
                    .skip(STOPPED_KEPT)
                    .map(Map.Entry::getKey)
                    .toList();
            for (String each : old) {
                Folders.delete(folder.resolve(each));
            }
        }
    }
}
