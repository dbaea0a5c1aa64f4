package dev.troupe.internal.pmix;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import dev.troupe.internal.process.ScratchFolders;
import dev.troupe.internal.wire.PmixLines;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.io.UncheckedIOException;
import java.net.Proxy;
import java.net.Socket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * Takes files to try as libpmix, and serves one launch at a time. For each, its node writes on its input a folder to make and the
 * launch's secret; then for each connection of a rank {@code open TICKET RANK PMI-PORT}, which is answered with the port of the
 * library, and {@code close TICKET}; and at last {@code end}. That is answered with {@code ready} only after a launch that ended in
 * order. After any other, and at the end of its input, as when the node dies, it removes the folder and exits. If it fails, its last
 * line says why.
 */
public final class PmixHostMain {
    /** Each launch leaves a little native memory behind. */
    private static final int MOST_LAUNCHES = 100;

    private static volatile @Nullable Path made;

    private PmixHostMain() {}

    public static void main(String[] args) {
        Thread.setDefaultUncaughtExceptionHandler((_, fault) -> {
            System.out.println(Objects.toString(fault.getMessage(), fault.toString()));
            exit(1);
        });
        try {
            PmixServer server = new PmixServer(load(List.of(args)));
            BufferedReader orders = new BufferedReader(new InputStreamReader(System.in, UTF_8));
            for (int launches = 1; serve(server, orders) && launches < MOST_LAUNCHES; launches++) {
                removeFolder();
                System.out.println("ready");
            }
        } catch (IOException e) {
            throw new UncheckedIOException(e.getMessage(), e);
        }
        exit(0);
    }

    /** Does what it can of a launch's steps without the library, so that a JVM that is recorded for an AOT cache has linked those. */
    public static void rehearse() throws IOException {
        var _ = LaunchLayout.parse("host;0;1").beside(0);
        PmixLines.of(PmixLines.FENCE, "text").forEach(PmixLines::wordsOf);
        try (Socket socket = new Socket(Proxy.NO_PROXY)) {
            socket.setTcpNoDelay(true);
        }
        PmixLibrary.call(
                PmixLibrary.pointerTo(arguments -> PmixLibrary.rankAt(arguments[0])), PmixLibrary.process("", 0));
    }

    private static void exit(int code) {
        removeFolder();
        Runtime.getRuntime().halt(code);
    }

    private static void removeFolder() {
        Optional.ofNullable(made).ifPresent(ScratchFolders::delete);
        made = null;
    }

    private static PmixLibrary load(List<String> files) throws IOException {
        for (String file : files) {
            try {
                return new PmixLibrary(file);
            } catch (IllegalArgumentException unusable) {
                // The next may do.
            }
        }
        throw new IOException(
                "there is no libpmix of version 4.2 or later, having tried " + String.join(" and ", files)
                        + "; install Debian's libpmix2, Red Hat's pmix or conda-forge's libpmix, or name the file in TROUPE_PMIX_LIBRARY");
    }

    /** Serves one launch, and returns whether the library is fit for another. */
    private static boolean serve(PmixServer server, BufferedReader orders) throws IOException {
        String folder = orders.readLine();
        if (folder == null) {
            return false;
        }
        made = Files.createDirectory(
                Path.of(folder), PosixFilePermissions.asFileAttribute(PosixFilePermissions.fromString("rwx------")));
        int pmiId = Integer.parseInt(orders.readLine());
        Map<String, RankLink> links = new HashMap<>();
        PmixNamespace namespace = null;
        for (String order = orders.readLine(); order != null; order = orders.readLine()) {
            String[] words = order.split(" ", -1);
            if (words[0].equals("end")) {
                return namespace != null && namespace.deregister();
            } else if (words[0].equals("close")) {
                RankLink link = links.remove(words[1]);
                if (link != null) {
                    requireNonNull(namespace).detach(link);
                }
                continue;
            }
            RankLink link;
            String layout;
            try {
                link = new RankLink(Integer.parseInt(words[2]), Integer.parseInt(words[3]), pmiId);
                layout = namespace == null ? link.ask(PmixLines.LAYOUT, PmixLines.ANSWER) : "";
            } catch (IOException rankHasEnded) {
                System.out.println("port 0");
                continue;
            }
            if (namespace == null) {
                namespace = server.register(pmiId, LaunchLayout.parse(layout), link.rank, folder);
            }
            links.put(words[1], link);
            namespace.attach(link);
            System.out.println("port " + namespace.port);
        }
        return false;
    }
}
