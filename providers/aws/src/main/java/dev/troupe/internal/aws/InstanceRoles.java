package dev.troupe.internal.aws;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.ObjectMapper;
import dev.troupe.internal.credentials.Sha256;
import dev.troupe.internal.storage.StorageLocation;
import java.io.IOException;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import org.jspecify.annotations.Nullable;
import software.amazon.awssdk.awscore.exception.AwsServiceException;
import software.amazon.awssdk.services.ec2.model.IamInstanceProfileSpecification;
import software.amazon.awssdk.services.iam.model.Role;

/** The instance profiles of a cluster's machines. A worker's reads the bucket, and the head's also launches workers. */
final class InstanceRoles {
    private static final String POLICY = "troupe";
    private static final String GONE = "NoSuchEntity";
    private static final ObjectMapper JSON = new ObjectMapper();

    private final AwsClients aws;
    private final ClusterMark mark;
    private final ClusterBucket bucket;
    private final StorageLocation.@Nullable Bucket storage;

    private final Set<String> workerRoles = new TreeSet<>();
    private final Set<String> made = new HashSet<>();

    InstanceRoles(AwsClients aws, ClusterMark mark, ClusterBucket bucket, StorageLocation.@Nullable Bucket storage) {
        this.aws = aws;
        this.mark = mark;
        this.bucket = bucket;
        this.storage = storage;
    }

    /** Returns the profile to launch with: the stated one, or else ours. The workers' come before the head's. */
    synchronized IamInstanceProfileSpecification prepare(@Nullable IamInstanceProfileSpecification stated, boolean head)
            throws IOException, InterruptedException {
        String name = nameOf(head);
        if (!mark.inside() && stated != null) {
            admit(stated, head);
        } else if (!mark.inside() && !made.contains(name)) {
            create(name, head);
            made.add(name);
        }
        return stated != null
                ? stated
                : IamInstanceProfileSpecification.builder().name(name).build();
    }

    private String nameOf(boolean head) {
        return mark.name() + (head ? "-head" : "-worker");
    }

    private void create(String name, boolean head) throws InterruptedException {
        String trust = policy(List.of(Map.of(
                "Effect",
                "Allow",
                "Principal",
                Map.of("Service", "ec2." + aws.partition().dnsSuffix()),
                "Action",
                "sts:AssumeRole")));
        AwsClients.unless(
                () -> aws.iam().createRole(role -> role.roleName(name).assumeRolePolicyDocument(trust)),
                "EntityAlreadyExists");
        AwsClients.unless(
                () -> aws.iam().createInstanceProfile(profile -> profile.instanceProfileName(name)),
                "EntityAlreadyExists");
        List<Map<String, Object>> rights = new ArrayList<>(bucketRights(head));
        rights.addAll(storageRights());
        if (head) {
            rights.addAll(launchRights());
        }
        Lag.outlast(
                () -> {
                    aws.iam()
                            .putRolePolicy(
                                    put -> put.roleName(name).policyName(POLICY).policyDocument(policy(rights)));
                    if (rolesOf(name).isEmpty()) {
                        // A profile holds one role, so the limit says that it is there.
                        AwsClients.unless(
                                () -> aws.iam()
                                        .addRoleToInstanceProfile(add ->
                                                add.instanceProfileName(name).roleName(name)),
                                "LimitExceeded");
                    }
                    if (!head) {
                        workerRoles.add(aws.iam()
                                .getRole(get -> get.roleName(name))
                                .role()
                                .arn());
                    }
                },
                GONE);
    }

    private List<Role> rolesOf(String profile) {
        return aws.iam()
                .getInstanceProfile(get -> get.instanceProfileName(profile))
                .instanceProfile()
                .roles();
    }

    /** The user's role is left as it is. It is the bucket's policy that lets it in, and that goes with the bucket. */
    private void admit(IamInstanceProfileSpecification stated, boolean head) throws IOException {
        String name = stated.name() != null
                ? stated.name()
                : String.valueOf(stated.arn()).replaceFirst(".*/", "");
        if (made.contains(head + " " + name)) {
            return;
        }
        String role = rolesOf(name).stream()
                .findFirst()
                .orElseThrow(() -> new IllegalArgumentException(
                        "the IamInstanceProfile " + name + " has no role, so its machines cannot fetch Troupe"))
                .arn();
        if (!head) {
            workerRoles.add(role);
        }
        // Machines that an earlier head launched with other roles may still be starting.
        Map<String, Object> statements = new TreeMap<>();
        Optional<String> earlier = AwsClients.find(
                () -> aws.s3().getBucketPolicy(get -> get.bucket(mark.name())).policy(), "NoSuchBucketPolicy");
        JSON.readTree(earlier.orElse("{}"))
                .path("Statement")
                .forEach(statement -> statements.put(statement.path("Sid").asText(), statement));
        for (Map<String, Object> right : bucketRights(head)) {
            String id = HexFormat.of()
                    .formatHex(Sha256.start().digest((role + new TreeMap<>(right)).getBytes(UTF_8)), 0, 8);
            statements.put(id, with(with(right, "Sid", id), "Principal", Map.of("AWS", role)));
        }
        aws.s3().putBucketPolicy(put -> put.bucket(mark.name()).policy(policy(List.copyOf(statements.values()))));
        made.add(head + " " + name);
    }

    private List<Map<String, Object>> bucketRights(boolean head) {
        String arn = bucket.arn();
        return List.of(
                allow(List.of(arn), "s3:ListBucket"),
                allow(List.of(arn + "/*"), "s3:GetObject"),
                head
                        ? allow(List.of(arn + "/*"), "s3:PutObject", "s3:DeleteObject")
                        : allow(List.of(arn + "/" + ClusterBucket.FAILURES + "*"), "s3:PutObject"));
    }

    private List<Map<String, Object>> storageRights() {
        if (storage == null) {
            return List.of();
        }
        String arn = "arn:" + aws.partition().id() + ":s3:::" + storage.name();
        // In a policy these characters are wildcards and variables.
        String prefix = storage.prefix().isEmpty() ? "" : storage.prefix().replaceAll("[*?$]", "\\${$0}") + "/";
        return List.of(
                allow(List.of(arn), "s3:ListBucket"),
                allow(
                        List.of(arn + "/" + prefix + "*"),
                        "s3:GetObject",
                        "s3:PutObject",
                        "s3:DeleteObject",
                        "s3:AbortMultipartUpload"));
    }

    private List<Map<String, Object>> launchRights() {
        List<String> any = List.of("*");
        List<Map<String, Object>> rights = new ArrayList<>(List.of(
                allow(any, "ec2:Describe*", "ec2:RunInstances"),
                when(allow(any, "ec2:CreateTags"), "ec2:CreateAction", "RunInstances"),
                when(allow(any, "ec2:TerminateInstances"), "aws:ResourceTag/" + ClusterMark.ID_TAG, mark.id()),
                // An account's first spot instance makes this role.
                when(allow(any, "iam:CreateServiceLinkedRole"), "iam:AWSServiceName", "spot.amazonaws.com")));
        if (!workerRoles.isEmpty()) {
            rights.add(allow(List.copyOf(workerRoles), "iam:PassRole"));
        }
        return rights;
    }

    private static Map<String, Object> allow(List<String> resources, String... actions) {
        return Map.of("Effect", "Allow", "Action", List.of(actions), "Resource", resources);
    }

    private static Map<String, Object> when(Map<String, Object> statement, String key, String value) {
        return with(statement, "Condition", Map.of("StringEquals", Map.of(key, value)));
    }

    private static Map<String, Object> with(Map<String, Object> statement, String key, Object value) {
        Map<String, Object> more = new TreeMap<>(statement);
        more.put(key, value);
        return more;
    }

    private static String policy(List<?> statements) {
        return JSON.valueToTree(new TreeMap<>(Map.of("Version", "2012-10-17", "Statement", statements)).reversed())
                .toString();
    }

    /** Returns warnings. One who may not use IAM has named profiles of their own, and roles cost nothing. */
    synchronized List<String> remove() throws InterruptedException {
        List<String> warnings = new ArrayList<>();
        for (String name : List.of(nameOf(true), nameOf(false))) {
            try {
                AwsClients.unless(
                        () -> {
                            for (Role role : rolesOf(name)) {
                                aws.iam()
                                        .removeRoleFromInstanceProfile(remove ->
                                                remove.instanceProfileName(name).roleName(role.roleName()));
                            }
                        },
                        GONE);
                Lag.outlast(
                        () -> {
                            AwsClients.unless(
                                    () -> aws.iam().deleteInstanceProfile(delete -> delete.instanceProfileName(name)),
                                    GONE);
                            AwsClients.unless(
                                    () -> aws.iam()
                                            .deleteRolePolicy(delete ->
                                                    delete.roleName(name).policyName(POLICY)),
                                    GONE);
                            AwsClients.unless(() -> aws.iam().deleteRole(delete -> delete.roleName(name)), GONE);
                        },
                        "DeleteConflict");
            } catch (AwsServiceException e) {
                if (!AwsClients.is(e, "AccessDenied")) {
                    throw e;
                }
                warnings.add("you may not delete the IAM role " + name + ", so it is left if it was made");
            }
        }
        made.clear();
        return warnings;
    }
}
