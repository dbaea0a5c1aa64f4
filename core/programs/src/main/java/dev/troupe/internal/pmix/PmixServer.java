package dev.troupe.internal.pmix;

import static java.util.Objects.requireNonNull;

import dev.troupe.internal.wire.PmixLines;
import java.io.IOException;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Runs libpmix's server, which starts only once in a process, for one launch after another. */
final class PmixServer {
    // Places in a pmix_server_module_t, which has grown from release to release.
    private static final int FINALIZED = 1;
    private static final int ABORT = 2;
    private static final int FENCE = 3;
    private static final int DIRECT_MODEX = 4;
    private static final int MODULE_WORDS = 128;

    private final PmixLibrary library;
    private boolean started;
    private volatile @Nullable PmixNamespace latest;

    PmixServer(PmixLibrary library) {
        this.library = library;
    }

    PmixNamespace register(int pmiId, LaunchLayout layout, int localRank, String folder) throws IOException {
        if (!started) {
            start(layout.hostOf(localRank), folder);
            started = true;
        }
        PmixNamespace namespace = new PmixNamespace(library, PmixLines.namespaceOf(pmiId), layout, localRank, folder);
        latest = namespace;
        return namespace;
    }

    /** The library wants a folder, but the server keeps its data in memory and serves no tools, so it writes nothing there. */
    private void start(String host, String folder) throws IOException {
        long module = PmixLibrary.allocate(MODULE_WORDS * Long.BYTES);
        Map.<Integer, PmixLibrary.Upcall>of(
                        FINALIZED, arguments -> latest().finalized(arguments),
                        ABORT, arguments -> latest().abort(arguments),
                        FENCE, arguments -> latest().fence(arguments),
                        DIRECT_MODEX, arguments -> latest().get(arguments))
                .forEach((place, upcall) ->
                        PmixLibrary.setWord(module + (long) place * Long.BYTES, PmixLibrary.pointerTo(upcall)));
        InfoList.Array settings = new InfoList(library)
                .text("pmix.srv.nspace", PmixLines.SERVER)
                .rank("pmix.srv.rank", 0)
                .text("pmix.hname", host)
                .text("pmix.srvr.tmpdir", folder)
                .text("pmix.sys.tmpdir", folder)
                .finish();
        library.check("PMIx_server_init", module, settings.items(), settings.size());
    }

    /** The library calls back only once a rank has connected. */
    private PmixNamespace latest() {
        return requireNonNull(latest);
    }
}
