package dev.troupe.internal.kubernetes;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.util.Locale;
import java.util.UUID;

/** Turns users' names into those that Kubernetes takes. One that has to change gets a hash, which keeps it distinct. */
final class KubernetesNames {
    static final String CLUSTER = "troupe.dev/cluster";
    static final String LAUNCH = "troupe.dev/launch";
    static final String NODE_TYPE = "troupe.dev/node-type";

    private static final int LONGEST = 63;
    private static final int HASH_LENGTH = 8;

    /** What a hyphen and the longest launch id leave of a host name. */
    private static final int LONGEST_PREFIX = LONGEST - 41;

    private KubernetesNames() {}

    static boolean isDnsLabel(String name) {
        return name.matches("[a-z0-9]([a-z0-9-]{0,61}[a-z0-9])?");
    }

    static String pod(String cluster, String launchId) {
        boolean fits = isDnsLabel(cluster) && cluster.length() <= LONGEST_PREFIX;
        return (fits ? cluster : hashed(cluster, LONGEST_PREFIX)) + "-" + launchId;
    }

    static String labelValue(String name) {
        return name.matches("[A-Za-z0-9]([\\w.-]{0,61}[A-Za-z0-9])?") ? name : hashed(name, LONGEST);
    }

    private static String hashed(String name, int longest) {
        String plain = name.toLowerCase(Locale.ROOT).replaceAll("[^a-z0-9]+", "-");
        String stem = plain.substring(0, Math.min(plain.length(), longest - HASH_LENGTH - 1))
                .replaceAll("^-|-$", "");
        String hash = UUID.nameUUIDFromBytes(name.getBytes(UTF_8)).toString().substring(0, HASH_LENGTH);
        return stem.isEmpty() ? hash : stem + "-" + hash;
    }
}
