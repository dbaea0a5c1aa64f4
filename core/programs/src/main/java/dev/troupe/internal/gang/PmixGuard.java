package dev.troupe.internal.gang;

import java.util.HashMap;
import java.util.Map;

/**
 * Makes {@code MPI_Init} fail in ranks that need PMIx. One that finds no server would otherwise run as rank 0 of 1. The
 * variables ask the library for a component that does not exist, so they work however it was linked or loaded, and other
 * programs ignore them. {@code PMIX_NAMESPACE} would not do: MPICH then refuses PMI-1.
 */
final class PmixGuard {
    static final String PREDICATE =
            "needs PMIx to find the other ranks, as Open MPI and some builds of MPICH do, but Troupe"
                    + " serves only PMI-1; use an MPICH that speaks that, such as conda-forge's";

    private static final String COMPONENT = "troupe-does-not-serve-PMIx";

    /** The last is for Open MPI before 5, which would start a PMIx server of its own, or do without. */
    static final Map<String, String> VARIABLES =
            Map.of("PMIX_SECURITY_MODE", COMPONENT, "PMIX_MCA_psec", COMPONENT, "OMPI_MCA_schizo", COMPONENT);

    private static final int OVERLAP = 64;

    /** A rank that complains later than this still fails, but in the library's words alone. */
    private static final int WATCHED_BYTES = 256 << 10;

    private record Stream(int rank, boolean error) {}

    private record Seen(long bytes, String end) {}

    private final Map<Stream, Seen> seen = new HashMap<>();

    /** Takes a rank's next output, and returns whether the library has complained in it. */
    boolean isTripped(int rank, boolean error, byte[] bytes) {
        Stream stream = new Stream(rank, error);
        Seen before = seen.getOrDefault(stream, new Seen(0, ""));
        if (bytes.length == 0 || before.bytes >= WATCHED_BYTES) {
            return false;
        }
        StringBuilder latest = new StringBuilder(before.end);
        for (byte each : bytes) {
            latest.append((char) (each & 0xff));
        }
        String text = latest.toString();
        seen.put(stream, new Seen(before.bytes + bytes.length, text.substring(Math.max(0, text.length() - OVERLAP))));
        // The second complaint does not name us, so on standard output it may be a log that the rank prints.
        return text.contains("Component: " + COMPONENT)
                || (error && text.contains("PMIx_Init failed for the following reason"));
    }
}
