package dev.troupe.internal.aws;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.troupe.internal.credentials.Sha256;
import java.io.IOException;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HexFormat;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import software.amazon.awssdk.awscore.exception.AwsServiceException;
import software.amazon.awssdk.services.ec2.model.Filter;
import software.amazon.awssdk.services.ec2.model.Instance;
import software.amazon.awssdk.services.ec2.model.InstanceStateName;
import software.amazon.awssdk.services.ec2.model.RunInstancesRequest;
import software.amazon.awssdk.services.ec2.model.Subnet;
import software.amazon.awssdk.services.ec2.model.Tag;

/**
 * Starts, finds and terminates the one instance of each launch.
 *
 * <p>EC2 lists a new instance late, and a client token holds only within a zone. So each request is first noted in the
 * bucket, which is never late. Whoever repeats a launch begins at that zone, and whoever stops it knows what to wait for.
 */
final class Ec2Instances {
    private static final Logger LOG = LoggerFactory.getLogger(Ec2Instances.class);
    private static final int PAGE = 1000;

    /** How long EC2 may take to honour a new profile or security group. */
    private static final Duration NEW_FOR = Duration.ofMinutes(2);

    private final AwsClients aws;
    private final ClusterMark mark;
    private final ClusterBucket bucket;

    /** A request, with the instance that came of it once that is known. */
    private record Attempt(String subnet, @Nullable String instance, Instant noted) {
        /** Returns how much longer EC2 may deny its instance. */
        Duration doubt() {
            Duration left = Duration.between(Instant.now(), noted.plus(Lag.LONGEST));
            return left.compareTo(Lag.LONGEST) > 0 ? Lag.LONGEST : left;
        }
    }

    Ec2Instances(AwsClients aws, ClusterMark mark, ClusterBucket bucket) {
        this.aws = aws;
        this.mark = mark;
        this.bucket = bucket;
    }

    List<Instance> list(Filter... filters) {
        return aws
                .ec2()
                .describeInstancesPaginator(ask -> ask.filters(filters).maxResults(PAGE))
                .reservations()
                .stream()
                .flatMap(reservation -> reservation.instances().stream())
                .toList();
    }

    List<Instance> of(String launch) {
        return list(mark.sameName(), ClusterMark.filter("tag:" + ClusterMark.LAUNCH_TAG, launch));
    }

    static String launchOf(Instance instance) {
        return instance.tags().stream()
                .filter(tag -> tag.key().equals(ClusterMark.LAUNCH_TAG))
                .map(Tag::value)
                .findFirst()
                .orElse("");
    }

    static boolean isEnding(Instance instance) {
        return instance.state().name() == InstanceStateName.SHUTTING_DOWN
                || instance.state().name() == InstanceStateName.TERMINATED;
    }

    boolean isLaunched(String launch) {
        return attempt(launch).filter(attempt -> attempt.instance() != null).isPresent()
                || !of(launch).isEmpty();
    }

    private Optional<Attempt> attempt(String launch) {
        return bucket.read(ClusterBucket.ATTEMPTS + launch).map(note -> {
            List<String> lines = note.text().lines().toList();
            return new Attempt(lines.getFirst(), lines.size() > 1 ? lines.get(1) : null, note.written());
        });
    }

    /** Tries each subnet in turn, for as long as they lack capacity. */
    void run(String launch, List<Subnet> subnets, Function<Subnet, RunInstancesRequest> requests)
            throws IOException, InterruptedException {
        String key = ClusterBucket.ATTEMPTS + launch;
        Optional<String> inDoubt = attempt(launch).map(Attempt::subnet);
        List<Subnet> order = new ArrayList<>(subnets);
        order.sort(Comparator.comparing(subnet -> !inDoubt.equals(Optional.of(subnet.subnetId()))));
        if (inDoubt.isPresent() && !inDoubt.get().equals(order.getFirst().subnetId())) {
            throw new IOException("it was sent to " + inDoubt.get() + ", which its node type no longer uses");
        }
        List<String> refusals = new ArrayList<>();
        for (Subnet subnet : order) {
            bucket.write(key, subnet.subnetId());
            try {
                String instance = send(requests.apply(subnet).toBuilder()
                        .clientToken(token(launch, subnet))
                        .build());
                bucket.write(key, subnet.subnetId() + "\n" + instance);
                LOG.info("Launch {} is instance {} in {}", launch, instance, subnet.availabilityZone());
                return;
            } catch (AwsServiceException e) {
                if (AwsClients.is(e, "IdempotentParameterMismatch")) {
                    return; // The first request went through, as with an image that has since had a newer release.
                }
                if (!AwsClients.lacksCapacity(e)) {
                    if (!AwsClients.isPassing(e) && inDoubt.isEmpty()) {
                        bucket.delete(key);
                    }
                    throw e;
                }
                refusals.add(subnet.availabilityZone() + " (" + AwsClients.codeOf(e) + ")");
                if (refusals.size() == order.size()) {
                    bucket.delete(key);
                    throw new IOException(
                            "EC2 has no capacity for it in " + String.join(", ", refusals) + ": "
                                    + e.awsErrorDetails().errorMessage(),
                            e);
                }
            }
        }
    }

    private String token(String launch, Subnet subnet) {
        return HexFormat.of()
                .formatHex(Sha256.start()
                        .digest((mark.cluster() + " " + launch + " " + subnet.subnetId()).getBytes(UTF_8)));
    }

    private String send(RunInstancesRequest request) throws InterruptedException {
        Lag lag = new Lag(NEW_FOR);
        while (true) {
            try {
                return aws.ec2().runInstances(request).instances().getFirst().instanceId();
            } catch (AwsServiceException e) {
                boolean tooNew = AwsClients.is(e, "InvalidGroup.NotFound", "InvalidSecurityGroupID.NotFound")
                        || (AwsClients.is(e, "InvalidParameterValue")
                                && String.valueOf(e.getMessage())
                                        .toLowerCase(Locale.ROOT)
                                        .contains("iam instance profile"));
                if (!tooNew || !lag.pause()) {
                    throw e;
                }
            }
        }
    }

    void stop(String launch) throws InterruptedException {
        // An instance that is missed all the same then ends itself.
        bucket.delete(ClusterBucket.SCRIPTS + launch);
        Optional<Attempt> attempt = attempt(launch);
        Lag lag = new Lag(attempt.map(Attempt::doubt).orElse(Duration.ZERO));
        boolean done;
        do {
            Set<String> ids = new TreeSet<>();
            attempt.map(Attempt::instance).ifPresent(ids::add);
            of(launch).forEach(instance -> ids.add(instance.instanceId()));
            done = !ids.isEmpty();
            for (String id : ids) {
                done &= terminate(id);
            }
        } while (!done && lag.pause());
        bucket.delete(ClusterBucket.FAILURES + launch);
        bucket.delete(ClusterBucket.ATTEMPTS + launch);
    }

    /** Returns false if EC2 does not know the instance: not yet, or no longer. */
    boolean terminate(String id) {
        try {
            aws.ec2().terminateInstances(terminate -> terminate.instanceIds(id));
            return true;
        } catch (AwsServiceException e) {
            if (AwsClients.is(e, "InvalidInstanceID.NotFound")) {
                return false;
            }
            throw e;
        }
    }
}
