package dev.troupe.internal.aws;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.troupe.internal.credentials.CredentialsFile;
import dev.troupe.internal.credentials.Sha256;
import dev.troupe.internal.home.AtomicFile;
import dev.troupe.internal.home.Home;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.SecureRandom;
import java.util.HexFormat;
import java.util.List;
import software.amazon.awssdk.services.ec2.model.Filter;
import software.amazon.awssdk.services.ec2.model.Tag;

/**
 * What tells a cluster's things in an account from all others. It is kept in the provider's folder.
 *
 * @param inside whether this is a head that {@code troupe up} has rented, which finds all that it needs made already
 */
record ClusterMark(String cluster, String id, boolean inside) {
    static final String FILE = "aws-cluster.v1";
    static final String NAME_TAG = "troupe-cluster";
    static final String ID_TAG = "troupe-cluster-id";
    static final String LAUNCH_TAG = "troupe-launch";

    private static final int ID_BYTES = 10;

    /** With none on record, the id follows from the credentials, so that the heads of one cluster agree on it. */
    static ClusterMark of(String cluster, Path folder, String region) throws IOException {
        Path file = folder.resolve(FILE);
        if (!Files.exists(file)) {
            write(
                    folder,
                    Sha256.start()
                            .digest(("aws " + region + " " + cluster + " "
                                            + CredentialsFile.own().firstToken())
                                    .getBytes(UTF_8)));
        }
        String text = Files.readString(file).strip();
        if (!text.matches("[0-9a-f]{20}( inside)?")) {
            throw new IOException(file + " is damaged; it should hold the value of the instances' tag " + ID_TAG);
        }
        return new ClusterMark(cluster, text.substring(0, 2 * ID_BYTES), text.endsWith("inside"));
    }

    static void writeRandom(Path folder) throws IOException {
        byte[] id = new byte[ID_BYTES];
        new SecureRandom().nextBytes(id);
        write(folder, id);
    }

    private static void write(Path folder, byte[] id) throws IOException {
        AtomicFile.replaceSynced(
                Home.create(folder).resolve(FILE), (HexFormat.of().formatHex(id, 0, ID_BYTES) + "\n").getBytes(UTF_8));
    }

    /** Returns the name of the bucket and of the security group, with which the roles' names begin. */
    String name() {
        return "troupe-" + id;
    }

    String headLaunch() {
        return "head-" + id;
    }

    List<Tag> tags() {
        return List.of(tag(NAME_TAG, cluster), tag(ID_TAG, id));
    }

    Filter own() {
        return filter("tag:" + ID_TAG, id);
    }

    Filter sameName() {
        return filter("tag:" + NAME_TAG, cluster);
    }

    static Tag tag(String key, String value) {
        return Tag.builder().key(key).value(value).build();
    }

    static Filter filter(String name, String... values) {
        return Filter.builder().name(name).values(values).build();
    }
}
