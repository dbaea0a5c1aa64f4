package dev.troupe.internal.aws;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import software.amazon.awssdk.core.ResponseBytes;
import software.amazon.awssdk.core.sync.RequestBody;
import software.amazon.awssdk.regions.Region;
import software.amazon.awssdk.services.s3.model.GetObjectResponse;

/** The private bucket from which a cluster's machines fetch all that must not be in their user data. */
final class ClusterBucket {
    static final String CREDENTIALS = "credentials.pem";
    static final String CLUSTER_FILE = "cluster.yaml";

    /** What the head has made of the last change to that file. */
    static final String VERDICT = "config-verdict";

    /** The script that starts each launch's node. A machine that finds none ends itself. */
    static final String SCRIPTS = "scripts/";

    /** Where each launch was last sent, and the instance that came of it. */
    static final String ATTEMPTS = "attempts/";

    /** The last lines of each machine whose start-up failed. Workers may write only here. */
    static final String FAILURES = "failures/";

    record Note(String text, Instant written) {}

    private final AwsClients aws;
    private final ClusterMark mark;
    private final String name;
    private @Nullable String code;

    ClusterBucket(AwsClients aws, ClusterMark mark) {
        this.aws = aws;
        this.mark = mark;
        name = mark.name();
    }

    URI url() {
        return aws.urlOf(name);
    }

    String arn() {
        return "arn:" + aws.partition().id() + ":s3:::" + name;
    }

    /** Makes the bucket and puts Troupe in it, unless that is done, and returns the key of that archive. */
    synchronized String prepare() throws IOException {
        if (code == null) {
            if (!mark.inside()) {
                create();
            }
            CommandJars troupe = CommandJars.own();
            String key = "code/" + troupe.hash() + ".zip";
            if (!keys("code/").contains(key)) {
                Path zip = Files.createTempFile("troupe-", ".zip");
                try {
                    troupe.pack(zip);
                    aws.s3().putObject(put -> put.bucket(name).key(key), RequestBody.fromFile(zip));
                } finally {
                    Files.delete(zip);
                }
            }
            code = key;
        }
        return code;
    }

    /** This fails if the name is another account's, so nothing is ever put in a stranger's bucket. */
    private void create() {
        AwsClients.unless(
                () -> aws.s3().createBucket(create -> {
                    create.bucket(name);
                    if (!aws.region().equals(Region.US_EAST_1)) {
                        create.createBucketConfiguration(
                                where -> where.locationConstraint(aws.region().id()));
                    }
                }),
                "BucketAlreadyOwnedByYou");
        aws.s3()
                .putPublicAccessBlock(put -> put.bucket(name)
                        .publicAccessBlockConfiguration(block -> block.blockPublicAcls(true)
                                .ignorePublicAcls(true)
                                .blockPublicPolicy(true)
                                .restrictPublicBuckets(true)));
    }

    void write(String key, String text) {
        write(key, text.getBytes(UTF_8));
    }

    void write(String key, byte[] bytes) {
        aws.s3().putObject(put -> put.bucket(name).key(key), RequestBody.fromBytes(bytes));
    }

    Optional<Note> read(String key) {
        return get(key).map(object -> new Note(
                new String(object.asByteArray(), UTF_8), object.response().lastModified()));
    }

    Optional<ResponseBytes<GetObjectResponse>> get(String key) {
        return AwsClients.find(
                () -> aws.s3().getObjectAsBytes(get -> get.bucket(name).key(key)), "NoSuchKey", "NoSuchBucket");
    }

    List<String> keys(String prefix) {
        List<String> keys = new ArrayList<>();
        AwsClients.unless(
                () -> aws.s3()
                        .listObjectsV2Paginator(list -> list.bucket(name).prefix(prefix))
                        .contents()
                        .forEach(object -> keys.add(object.key())),
                "NoSuchBucket");
        return keys;
    }

    void delete(String key) {
        AwsClients.unless(
                () -> aws.s3().deleteObject(delete -> delete.bucket(name).key(key)), "NoSuchBucket");
    }

    synchronized void remove() {
        keys("").forEach(this::delete);
        AwsClients.unless(() -> aws.s3().deleteBucket(delete -> delete.bucket(name)), "NoSuchBucket");
        code = null;
    }
}
