package dev.troupe.internal.aws;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.URI;
import java.time.Duration;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import software.amazon.awssdk.auth.credentials.AnonymousCredentialsProvider;
import software.amazon.awssdk.awscore.client.builder.AwsClientBuilder;
import software.amazon.awssdk.awscore.exception.AwsServiceException;
import software.amazon.awssdk.core.checksums.RequestChecksumCalculation;
import software.amazon.awssdk.core.checksums.ResponseChecksumValidation;
import software.amazon.awssdk.core.client.builder.SdkSyncClientBuilder;
import software.amazon.awssdk.core.exception.SdkException;
import software.amazon.awssdk.http.urlconnection.UrlConnectionHttpClient;
import software.amazon.awssdk.regions.PartitionMetadata;
import software.amazon.awssdk.regions.Region;
import software.amazon.awssdk.retries.DefaultRetryStrategy;
import software.amazon.awssdk.retries.api.BackoffStrategy;
import software.amazon.awssdk.retries.api.RetryStrategy;
import software.amazon.awssdk.services.ec2.Ec2Client;
import software.amazon.awssdk.services.iam.IamClient;
import software.amazon.awssdk.services.s3.S3Client;

/** The SDK's clients for one region, from AWS's usual settings. They repeat a call that was throttled or lost. */
final class AwsClients implements AutoCloseable {
    private static final int ATTEMPTS = 8;

    /** EC2 answers some of these with 500, but they are about the zone, and another is a better bet than another try. */
    private static final Set<String> NO_CAPACITY = Set.of(
            "InsufficientInstanceCapacity",
            "InsufficientCapacity",
            "InsufficientHostCapacity",
            "InsufficientReservedInstanceCapacity",
            "InsufficientVolumeCapacity",
            "InsufficientFreeAddressesInSubnet",
            "ReservationCapacityExceeded",
            "SpotMaxPriceTooLow",
            "UnfulfillableCapacity",
            "Unsupported",
            "VolumeTypeNotAvailableInZone");

    private final Region region;
    private @Nullable Ec2Client ec2;
    private @Nullable IamClient iam;
    private @Nullable S3Client s3;

    AwsClients(AwsSettings settings) {
        region = Region.of(settings.region());
    }

    Region region() {
        return region;
    }

    PartitionMetadata partition() {
        return PartitionMetadata.of(region);
    }

    synchronized Ec2Client ec2() {
        if (ec2 == null) {
            ec2 = build(Ec2Client.builder());
        }
        return ec2;
    }

    synchronized IamClient iam() {
        if (iam == null) {
            iam = build(IamClient.builder());
        }
        return iam;
    }

    synchronized S3Client s3() {
        if (s3 == null) {
            // Only a client says which of the many settings has named another server.
            try (S3Client probe =
                    build(S3Client.builder().credentialsProvider(AnonymousCredentialsProvider.create()))) {
                s3 = build(S3Client.builder()
                        .forcePathStyle(probe.serviceClientConfiguration()
                                .endpointOverride()
                                .isPresent())
                        .requestChecksumCalculation(RequestChecksumCalculation.WHEN_REQUIRED)
                        .responseChecksumValidation(ResponseChecksumValidation.WHEN_REQUIRED));
            }
        }
        return s3;
    }

    URI urlOf(String bucket) {
        return URI.create(s3().serviceClientConfiguration()
                .endpointOverride()
                .map(server -> server.toString().replaceFirst("/+$", "") + "/" + bucket)
                .orElse("https://" + bucket + ".s3." + region + "."
                        + partition().dnsSuffix()));
    }

    private <B extends AwsClientBuilder<B, C> & SdkSyncClientBuilder<B, C>, C> C build(B builder) {
        Thread thread = Thread.currentThread();
        ClassLoader callers = thread.getContextClassLoader();
        // The SDK looks for its own parts there.
        thread.setContextClassLoader(AwsClients.class.getClassLoader());
        try {
            return builder.region(region)
                    .httpClientBuilder(UrlConnectionHttpClient.builder()
                            .connectionTimeout(Duration.ofSeconds(5))
                            .socketTimeout(Duration.ofSeconds(60)))
                    .overrideConfiguration(config -> config.retryStrategy(retries()))
                    .build();
        } finally {
            thread.setContextClassLoader(callers);
        }
    }

    /** A burst of launches is throttled as a matter of course, so there is no breaker to fail the later ones. */
    private static RetryStrategy retries() {
        return DefaultRetryStrategy.standardStrategyBuilder()
                .maxAttempts(ATTEMPTS)
                .useClientDefaults(false)
                .circuitBreakerEnabled(false)
                .retryOnException(AwsClients::isPassing)
                .treatAsThrottling(failure -> failure instanceof AwsServiceException e && e.isThrottlingException())
                .backoffStrategy(BackoffStrategy.exponentialDelay(Duration.ofMillis(100), Duration.ofSeconds(5)))
                .throttlingBackoffStrategy(
                        BackoffStrategy.exponentialDelay(Duration.ofMillis(500), Duration.ofSeconds(20)))
                .build();
    }

    /** Returns whether the same call may fare better. Such a call may also have been carried out. */
    static boolean isPassing(Throwable failure) {
        if (failure instanceof AwsServiceException e) {
            return !lacksCapacity(e)
                    && (e.isThrottlingException()
                            || e.isClockSkewException()
                            || e.statusCode() >= 500
                            || is(e, "RequestTimeout", "OperationAborted"));
        }
        return failure instanceof IOException
                || failure instanceof UncheckedIOException
                || (failure.getCause() != null && isPassing(failure.getCause()));
    }

    static boolean lacksCapacity(AwsServiceException e) {
        return NO_CAPACITY.contains(codeOf(e));
    }

    static boolean is(AwsServiceException e, String... codes) {
        return List.of(codes).contains(codeOf(e));
    }

    static String codeOf(AwsServiceException e) {
        return e.awsErrorDetails() == null
                ? ""
                : Objects.requireNonNullElse(e.awsErrorDetails().errorCode(), "");
    }

    /** Makes a call for which the errors with these codes mean that nothing was left to do. */
    static void unless(Runnable call, String... codes) {
        try {
            call.run();
        } catch (AwsServiceException e) {
            if (!is(e, codes)) {
                throw e;
            }
        }
    }

    /** Makes a call for which the errors with these codes mean that there is no such thing. */
    static <T> Optional<T> find(Supplier<T> call, String... codes) {
        try {
            return Optional.of(call.get());
        } catch (AwsServiceException e) {
            if (is(e, codes)) {
                return Optional.empty();
            }
            throw e;
        }
    }

    static IOException explain(SdkException failure) {
        if (failure instanceof AwsServiceException e && e.awsErrorDetails() != null) {
            return new IOException(
                    e.awsErrorDetails().serviceName() + " answered "
                            + (codeOf(e).isEmpty() ? String.valueOf(e.statusCode()) : codeOf(e)) + ": "
                            + e.awsErrorDetails().errorMessage(),
                    e);
        }
        if (String.valueOf(failure.getMessage()).startsWith("Unable to load credentials from any")) {
            return new IOException(
                    "there are no AWS credentials; set AWS_PROFILE, or AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY",
                    failure);
        }
        return new IOException("cannot call AWS: " + failure.getMessage(), failure);
    }

    @Override
    public synchronized void close() {
        Stream.of(ec2, iam, s3).filter(Objects::nonNull).forEach(client -> client.close());
    }
}
