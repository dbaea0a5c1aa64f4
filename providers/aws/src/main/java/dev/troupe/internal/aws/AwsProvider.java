package dev.troupe.internal.aws;

import dev.troupe.internal.autoscaler.config.ClusterConfig;
import dev.troupe.internal.autoscaler.config.ClusterConfig.NodeType;
import dev.troupe.internal.autoscaler.provider.BatchProvider.Standing;
import dev.troupe.internal.autoscaler.provider.CloudProvider;
import dev.troupe.internal.credentials.CredentialsFile;
import dev.troupe.provider.Launch;
import dev.troupe.provider.ProviderContext;
import java.io.IOException;
import java.net.Inet4Address;
import java.net.InetAddress;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.concurrent.locks.ReentrantLock;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.slf4j.LoggerFactory;
import software.amazon.awssdk.core.exception.AbortedException;
import software.amazon.awssdk.core.exception.SdkException;
import software.amazon.awssdk.services.ec2.model.IamInstanceProfileSpecification;
import software.amazon.awssdk.services.ec2.model.Instance;
import software.amazon.awssdk.services.ec2.model.InstanceStateName;
import software.amazon.awssdk.services.ec2.model.RunInstancesRequest;
import software.amazon.awssdk.services.ec2.model.Subnet;
import software.amazon.awssdk.services.ec2.model.Volume;
import software.amazon.awssdk.services.ec2.model.VolumeState;

/** Runs each node on an EC2 instance. It makes the bucket, the roles and the security group when they are first needed. */
final class AwsProvider implements CloudProvider {
    private static final Duration LISTING_LASTS = Duration.ofSeconds(3);
    private static final Duration LONGEST_SHUTDOWN = Duration.ofMinutes(20);
    private static final String SEEDS = "--seed-nodes=";

    private final ProviderContext context;
    private final AwsSettings settings;
    private final AwsClients aws;
    private final Ec2Catalog catalog;
    private final Map<InstanceSpec, Blueprint> blueprints = new HashMap<>();
    private final ReentrantLock preparing = new ReentrantLock();
    private final ReentrantLock listing = new ReentrantLock();
    private @Nullable Parts parts;
    private List<Instance> listed = List.of();
    private long listedAtNanos = System.nanoTime() - LISTING_LASTS.toNanos();

    /** What goes by the cluster's mark, which {@link #claim} may change. */
    private record Parts(
            ClusterMark mark,
            ClusterBucket bucket,
            InstanceRoles roles,
            ClusterFirewall firewall,
            Ec2Instances instances) {}

    /** All that the launches of a node type have in common. The first group is the cluster's. */
    private record Blueprint(RunInstancesRequest request, List<Subnet> subnets, List<String> groups, String code) {}

    private interface Call<T> {
        T make(Parts parts) throws IOException, InterruptedException;
    }

    AwsProvider(ProviderContext context) {
        this.context = context;
        settings = AwsSettings.of(context.settings());
        aws = new AwsClients(settings);
        catalog = new Ec2Catalog(aws, settings);
    }

    private synchronized Parts parts() throws IOException {
        if (parts == null) {
            ClusterMark mark = ClusterMark.of(
                    context.clusterName(),
                    context.stateDirectory(),
                    aws.region().id());
            ClusterBucket bucket = new ClusterBucket(aws, mark);
            parts = new Parts(
                    mark,
                    bucket,
                    new InstanceRoles(aws, mark, bucket, settings.storage()),
                    new ClusterFirewall(aws, mark),
                    new Ec2Instances(aws, mark, bucket));
        }
        return parts;
    }

    private <T> T call(Call<T> call) throws IOException, InterruptedException {
        try {
            return call.make(parts());
        } catch (SdkException e) {
            if (Thread.interrupted() || e instanceof AbortedException) {
                throw new InterruptedException(e.getMessage());
            }
            throw AwsClients.explain(e);
        }
    }

    @Override
    public void check(NodeType type) {
        var _ = AwsProviderFactory.specOf(type);
    }

    @Override
    public synchronized void claim() throws IOException {
        ClusterMark.writeRandom(context.stateDirectory());
        parts = null;
    }

    @Override
    public void launch(Launch launch) throws IOException, InterruptedException {
        InstanceSpec spec = InstanceSpec.of(launch.nodeType(), launch.nodeConfig());
        call(own -> {
            if (!own.instances.isLaunched(launch.id())) {
                Blueprint blueprint = blueprint(own, spec);
                for (String head : headsIn(launch.arguments())) {
                    own.firewall.allowHead(blueprint.groups.getFirst(), head);
                }
                run(own, blueprint, launch.id(), launch.nodeType(), spec.commands(), launch.arguments());
            }
            return launch;
        });
    }

    /** A head that Troupe has not rented is outside the security group. */
    private static List<String> headsIn(List<String> arguments) throws IOException {
        List<String> addresses = new ArrayList<>();
        for (String argument : arguments) {
            if (argument.startsWith(SEEDS)) {
                for (String seed : argument.substring(SEEDS.length()).split(",", -1)) {
                    Stream.of(InetAddress.getAllByName(seed.replaceFirst(":\\d+$", "")))
                            .filter(Inet4Address.class::isInstance)
                            .forEach(address -> addresses.add(address.getHostAddress()));
                }
            }
        }
        return addresses;
    }

    private Blueprint blueprint(Parts own, InstanceSpec spec) throws IOException, InterruptedException {
        preparing.lockInterruptibly();
        try {
            Blueprint blueprint = blueprints.get(spec);
            if (blueprint == null) {
                blueprint = prepare(own, spec, false);
                blueprints.put(spec, blueprint);
            }
            return blueprint;
        } finally {
            preparing.unlock();
        }
    }

    private Blueprint prepare(Parts own, InstanceSpec spec, boolean head) throws IOException, InterruptedException {
        String vpc =
                settings.vpc() != null ? settings.vpc() : catalog.vpcOf(spec).orElseGet(catalog::defaultVpc);
        RunInstancesRequest request = catalog.complete(spec);
        List<Subnet> subnets = catalog.subnets(spec, vpc);
        List<String> groups = new ArrayList<>(catalog.groupIds(spec, vpc));
        groups.addFirst(own.firewall.prepare(vpc));
        String code = own.bucket.prepare();
        IamInstanceProfileSpecification profile = own.roles.prepare(request.iamInstanceProfile(), head);
        return new Blueprint(request.toBuilder().iamInstanceProfile(profile).build(), subnets, groups, code);
    }

    private void run(
            Parts own, Blueprint blueprint, String id, String nodeType, List<String> commands, List<String> arguments)
            throws IOException, InterruptedException {
        RunInstancesRequest request = LaunchRequests.forLaunch(blueprint.request, own.mark, id, nodeType).toBuilder()
                .userData(BootScripts.userData(own.bucket.url(), aws.region().id(), id, blueprint.request.userData()))
                .build();
        own.bucket.write(ClusterBucket.CREDENTIALS, CredentialsFile.own().export());
        own.bucket.write(
                ClusterBucket.SCRIPTS + id,
                BootScripts.nodeScript(
                        settings, own.mark, id.equals(own.mark.headLaunch()), blueprint.code, commands, arguments));
        own.instances.run(
                id, blueprint.subnets, subnet -> LaunchRequests.in(request, subnet.subnetId(), blueprint.groups));
    }

    @Override
    public String launchHead(ClusterConfig config, byte[] file, List<String> arguments)
            throws IOException, InterruptedException {
        NodeType type = Objects.requireNonNull(config.headType());
        return call(own -> {
            String id = own.mark.headLaunch();
            if (!own.instances.isLaunched(id)) {
                Blueprint blueprint = prepareForHead(own, config);
                own.bucket.write(ClusterBucket.CLUSTER_FILE, file);
                run(own, blueprint, id, type.name(), settings.headCommands(), arguments);
            }
            return id;
        });
    }

    /** The head may make nothing but instances, so all that its workers need is made beforehand. */
    private Blueprint prepareForHead(Parts own, ClusterConfig config) throws IOException, InterruptedException {
        for (NodeType worker : config.nodeTypes().values()) {
            if (worker.maxWorkers() > 0) {
                var _ = blueprint(own, InstanceSpec.of(worker.name(), worker.nodeConfig()));
            }
        }
        NodeType head = Objects.requireNonNull(config.headType());
        return prepare(own, InstanceSpec.of(head.name(), head.nodeConfig()), true);
    }

    @Override
    public byte[] headFile() throws IOException, InterruptedException {
        return call(own -> own.bucket
                .get(ClusterBucket.CLUSTER_FILE)
                .orElseThrow(() -> new IOException("the bucket " + own.mark.name() + " has lost the head's file"))
                .asByteArray());
    }

    @Override
    public void changeHeadFile(ClusterConfig config, byte[] file) throws IOException, InterruptedException {
        call(own -> {
            var _ = prepareForHead(own, config);
            own.bucket.delete(ClusterBucket.VERDICT);
            own.bucket.write(ClusterBucket.CLUSTER_FILE, file);
            return config;
        });
    }

    @Override
    public Optional<String> headVerdict() throws IOException, InterruptedException {
        return call(own -> own.bucket.read(ClusterBucket.VERDICT).map(ClusterBucket.Note::text));
    }

    @Override
    public String reachHead(int port) throws IOException, InterruptedException {
        return call(own -> {
            Instance head = awaitRunning(own, own.mark.headLaunch());
            boolean internal = settings.internalIps() || head.publicIpAddress() == null;
            String address = internal ? head.privateIpAddress() : head.publicIpAddress();
            List<String> ranges = settings.allowFrom().isEmpty()
                    ? List.of((internal ? CallerAddress.towards(address, port) : CallerAddress.onTheInternet()) + "/32")
                    : settings.allowFrom();
            own.firewall.allowOnly(own.firewall.prepare(head.vpcId()), ranges, port, head.keyName() != null);
            return address;
        });
    }

    private static Instance awaitRunning(Parts own, String launch) throws IOException, InterruptedException {
        Lag lag = new Lag(Lag.LONGEST);
        do {
            for (Instance instance : own.instances.of(launch)) {
                if (instance.state().name() == InstanceStateName.RUNNING) {
                    return instance;
                } else if (instance.state().name() != InstanceStateName.PENDING) {
                    throw new IOException(whyEnded(own, instance));
                }
            }
        } while (lag.pause());
        throw new IOException("EC2 lists no running instance for it");
    }

    @Override
    public Standing standing(String id) throws IOException, InterruptedException {
        return call(own -> recentInstances(own).stream()
                .filter(instance -> Ec2Instances.launchOf(instance).equals(id) && Ec2Instances.isEnding(instance))
                .<Standing>map(instance -> new Standing.Ended(whyEnded(own, instance)))
                .findFirst()
                .orElseGet(Standing.Started::new));
    }

    /** Every launch under way is asked about every few seconds, so they share a listing. */
    private List<Instance> recentInstances(Parts own) throws InterruptedException {
        listing.lockInterruptibly();
        try {
            if (System.nanoTime() - listedAtNanos >= LISTING_LASTS.toNanos()) {
                listed = own.instances.list(own.mark.own());
                listedAtNanos = System.nanoTime();
            }
        } catch (SdkException e) {
            // The launch timeout still applies, and a head that is starting is not given up for this.
            LoggerFactory.getLogger(AwsProvider.class)
                    .warn("Cannot list the instances: {}", AwsClients.explain(e).getMessage());
            listedAtNanos = System.nanoTime();
        } finally {
            listing.unlock();
        }
        return listed;
    }

    private static String whyEnded(Parts own, Instance instance) {
        String name = "instance " + instance.instanceId();
        return own.bucket
                .read(ClusterBucket.FAILURES + Ec2Instances.launchOf(instance))
                .map(note -> {
                    // The cause is the last line, and an event has room only for the start of this.
                    List<String> lines = note.text().strip().lines().toList();
                    return name + " failed to start: " + (lines.isEmpty() ? "" : lines.getLast())
                            + (lines.size() < 2
                                    ? ""
                                    : ", after:\n"
                                            + String.join(
                                                    "\n",
                                                    lines.subList(Math.max(0, lines.size() - 8), lines.size() - 1)));
                })
                .orElseGet(() -> name + " is " + instance.state().nameAsString()
                        + (instance.stateReason() == null
                                ? ""
                                : " (" + instance.stateReason().message() + ")")
                        + "; if it shut itself down, check that its subnet has a route to S3");
    }

    @Override
    public void stop(String id) throws IOException, InterruptedException {
        // No launch has another id, and a filter would take * and ? for wildcards.
        if (id.matches("[a-z0-9-]{1,40}")) {
            call(own -> {
                own.instances.stop(id);
                return id;
            });
        }
    }

    @Override
    public Set<String> running() throws IOException, InterruptedException {
        return call(own -> own.instances.list(own.mark.sameName()).stream()
                .filter(instance -> !Ec2Instances.isEnding(instance))
                .map(Ec2Instances::launchOf)
                .filter(id -> !id.isEmpty())
                .collect(Collectors.toCollection(TreeSet::new)));
    }

    @Override
    public List<String> removeAll() throws IOException, InterruptedException {
        return call(own -> {
            terminateAll(own);
            own.bucket.remove();
            own.firewall.remove();
            List<String> warnings = new ArrayList<>(own.roles.remove());
            blueprints.clear();
            for (Volume volume : aws.ec2()
                    .describeVolumesPaginator(ask -> ask.filters(own.mark.own()))
                    .volumes()) {
                if (volume.state() == VolumeState.AVAILABLE) {
                    warnings.add("the volume " + volume.volumeId()
                            + " is kept, as its DeleteOnTermination was false; it costs money until you delete it");
                }
            }
            return warnings;
        });
    }

    /** The head may launch until it has gone, so this goes on until nothing is left or on order. */
    private static void terminateAll(Parts own) throws IOException, InterruptedException {
        Lag lag = new Lag(LONGEST_SHUTDOWN);
        while (true) {
            List<Instance> left = own.instances.list(own.mark.own()).stream()
                    .filter(instance -> instance.state().name() != InstanceStateName.TERMINATED)
                    .sorted(Comparator.comparing(
                            instance -> !Ec2Instances.launchOf(instance).equals(own.mark.headLaunch())))
                    .toList();
            left.stream()
                    .filter(instance -> !Ec2Instances.isEnding(instance))
                    .forEach(instance -> own.instances.terminate(instance.instanceId()));
            List<String> attempts = own.bucket.keys(ClusterBucket.ATTEMPTS);
            for (String key : attempts) {
                own.instances.stop(key.substring(ClusterBucket.ATTEMPTS.length()));
            }
            if (left.isEmpty() && attempts.isEmpty()) {
                return;
            }
            if (!lag.pause()) {
                throw new IOException("EC2 still lists "
                        + left.stream().map(Instance::instanceId).toList());
            }
        }
    }

    @Override
    public void close() {
        aws.close();
    }
}
