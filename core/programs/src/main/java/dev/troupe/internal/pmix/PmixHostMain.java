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
 * Takes files to try as libpmix. Its node writes on its input a folder to make and the launch's secret, and then a line for each
 * connection of a rank: {@code open TICKET RANK PMI-PORT}, which is answered with the port of the library, and {@code close TICKET}.
 * At the end of its input, as when the node dies, it removes the folder and exits. If it fails, its last line says why.
 */
public final class PmixHostMain {
    private static volatile @Nullable Path made;

    private PmixHostMain() {}

    public static void main(String[] args) {
        Thread.setDefaultUncaughtExceptionHandler((_, fault) -> {
            System.out.println(Objects.toString(fault.getMessage(), fault.toString()));
            exit(1);
        });
        try {
            PmixLibrary library = load(List.of(args));
            BufferedReader orders = new BufferedReader(new InputStreamReader(System.in, UTF_8));
            if (!orders.ready()) {
                // It is a spare, with time to link what it will need.
                rehearse();
            }
            String folder = orders.readLine();
            if (folder != null) {
                serve(library, Path.of(folder), orders);
            }
        } catch (IOException e) {
            throw new UncheckedIOException(e.getMessage(), e);
        }
        exit(0);
    }

    /** Does what it can of a launch's steps without the library, so that a spare or a JVM that is recorded for an AOT cache has linked those. */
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
        Optional.ofNullable(made).ifPresent(ScratchFolders::delete);
        Runtime.getRuntime().halt(code);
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

    private static void serve(PmixLibrary library, Path folder, BufferedReader orders) throws IOException {
        made = Files.createDirectory(
                folder, PosixFilePermissions.asFileAttribute(PosixFilePermissions.fromString("rwx------")));
        int pmiId = Integer.parseInt(orders.readLine());
        Map<String, RankLink> links = new HashMap<>();
        PmixServer server = null;
        for (String order = orders.readLine(); order != null; order = orders.readLine()) {
            String[] words = order.split(" ", -1);
            if (words[0].equals("close")) {
                RankLink link = links.remove(words[1]);
                if (link != null) {
                    requireNonNull(server).detach(link);
                }
                continue;
            }
            RankLink link;
            String layout;
            try {
                link = new RankLink(Integer.parseInt(words[2]), Integer.parseInt(words[3]), pmiId);
                layout = server == null ? link.ask(PmixLines.LAYOUT, PmixLines.ANSWER) : "";
            } catch (IOException rankHasEnded) {
                System.out.println("port 0");
                continue;
            }
            if (server == null) {
                server = new PmixServer(
                        library,
                        PmixLines.namespaceOf(pmiId),
                        LaunchLayout.parse(layout),
                        link.rank,
                        folder.toString());
            }
            links.put(words[1], link);
            server.attach(link);
            System.out.println("port " + server.port);
        }
    }
}
