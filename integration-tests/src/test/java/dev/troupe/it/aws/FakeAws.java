package dev.troupe.it.aws;

import static dev.troupe.testkit.TestCluster.await;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.junit.jupiter.api.Assertions.assertEquals;

import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpServer;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.NetworkInterface;
import java.net.Socket;
import java.net.URI;
import java.net.URLDecoder;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.time.ZoneOffset;
import java.time.format.DateTimeFormatter;
import java.util.Base64;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.Executors;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import software.amazon.awssdk.http.SdkHttpMethod;
import software.amazon.awssdk.http.SdkHttpRequest;
import software.amazon.awssdk.http.auth.aws.signer.AwsV4HttpSigner;
import software.amazon.awssdk.http.auth.spi.signer.HttpSigner;
import software.amazon.awssdk.http.urlconnection.UrlConnectionHttpClient;
import software.amazon.awssdk.identity.spi.AwsSessionCredentialsIdentity;
import software.amazon.awssdk.regions.Region;
import software.amazon.awssdk.services.ec2.Ec2Client;
import software.amazon.awssdk.services.ec2.model.Filter;
import software.amazon.awssdk.services.ec2.model.Instance;
import software.amazon.awssdk.services.ec2.model.InstanceStateName;
import software.amazon.awssdk.services.iam.IamClient;
import software.amazon.awssdk.services.s3.S3Client;

/**
 * AWS on loopback: moto, behind a proxy that adds what moto lacks. That is client tokens that hold within a zone, zones
 * with no capacity, replies that are paged, late, throttled or lost, and a {@link StandInMachine} for each instance.
 */
final class FakeAws implements AutoCloseable {
    /** The namespace is the test's own, so its ports are free. */
    static final String URL = "http://127.0.0.1:4566";

    static final String REGION = "us-west-2";
    static final String CALLER = "203.0.113.7";
    private static final String MOTO = "http://127.0.0.1:4567";

    private static FakeAws current;

    /** Instance types, and zones, that have no capacity. */
    final Set<String> full = ConcurrentHashMap.newKeySet();

    final AtomicInteger throttled = new AtomicInteger();

    /** For how many more calls EC2 knows of no instance. */
    final AtomicInteger late = new AtomicInteger();

    /** The parameters of each {@code RunInstances} that was not throttled. */
    final List<Map<String, String>> runs = new CopyOnWriteArrayList<>();

    /** The calls to EC2 and IAM that instances have made. */
    final Set<String> callsOfMachines = ConcurrentHashMap.newKeySet();

    final List<StandInMachine> machines = new CopyOnWriteArrayList<>();
    final AtomicInteger laterPages = new AtomicInteger();

    /** While this is shut, an instance is made, but does not boot, and the caller gets no answer. */
    volatile CountDownLatch gate = new CountDownLatch(0);

    volatile boolean boots;

    final Ec2Client ec2 = Ec2Client.builder()
            .region(Region.of(REGION))
            .endpointOverride(URI.create(MOTO))
            .httpClient(UrlConnectionHttpClient.create())
            .build();
    final S3Client s3 = S3Client.builder()
            .region(Region.of(REGION))
            .endpointOverride(URI.create(MOTO))
            .httpClient(UrlConnectionHttpClient.create())
            .build();
    final IamClient iam = IamClient.builder()
            .region(Region.of(REGION))
            .endpointOverride(URI.create(MOTO))
            .httpClient(UrlConnectionHttpClient.create())
            .build();

    private final Path folder = Files.createTempDirectory("aws");
    private final HttpClient client =
            HttpClient.newBuilder().version(HttpClient.Version.HTTP_1_1).build();
    private final Map<String, Reply> byToken = new HashMap<>();
    private final Map<String, Integer> addresses = new ConcurrentHashMap<>();
    private final Process moto;
    private final HttpServer server;

    private record Reply(int status, String body) {
        static Reply error(int status, String code) {
            return new Reply(
                    status,
                    "<Response><Errors><Error><Code>" + code
                            + "</Code><Message>as the test has it</Message></Error></Errors></Response>");
        }
    }

    /** Returns what keeps the SDK from looking for anything but this. */
    static Map<String, String> environment(String key) {
        return Map.of(
                "AWS_ENDPOINT_URL",
                URL,
                "AWS_ACCESS_KEY_ID",
                key,
                "AWS_SECRET_ACCESS_KEY",
                "dummy",
                "AWS_EC2_METADATA_DISABLED",
                "true",
                "AWS_CONFIG_FILE",
                "/dev/null",
                "AWS_SHARED_CREDENTIALS_FILE",
                "/dev/null",
                "TROUPE_NO_AOT",
                "1",
                "TROUPE_JAVA_OPTS",
                "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC -Dtroupe.aws.check-ip-url=" + URL + "/mock/caller");
    }

    static FakeAws start() throws Exception {
        assertEquals(
                List.of("lo"),
                NetworkInterface.networkInterfaces()
                        .map(NetworkInterface::getName)
                        .toList(),
                "run these through AwsTest");
        current = new FakeAws();
        return current;
    }

    /** Returns the one that {@link AwsTest} has started, with no fault set and no instance on record. */
    static FakeAws fresh(boolean boots) {
        FakeAws aws = Objects.requireNonNull(current, "run these through AwsTest");
        aws.machines.forEach(StandInMachine::close);
        Stream.<Collection<?>>of(aws.full, aws.runs, aws.callsOfMachines, aws.machines)
                .forEach(Collection::clear);
        Stream.of(aws.throttled, aws.late, aws.laterPages).forEach(count -> count.set(0));
        aws.gate.countDown();
        aws.boots = boots;
        return aws;
    }

    private FakeAws() throws Exception {
        Path installed = Path.of(System.getProperty("user.home"), ".cache/troupe-ci/moto/bin/moto_server");
        ProcessBuilder builder = new ProcessBuilder(
                Files.exists(installed) ? installed.toString() : "moto_server", "-H", "127.0.0.1", "-p", "4567");
        builder.environment()
                .put(
                        "MOTO_AMIS_PATH",
                        Files.writeString(
                                        folder.resolve("images.json"),
                                        "[" + image("ami-00000001", "20250101") + ","
                                                + image("ami-00000002", "20260101") + "]")
                                .toString());
        moto = builder.redirectErrorStream(true)
                .redirectOutput(folder.resolve("moto.log").toFile())
                .start();
        server = HttpServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), 4566), 0);
        server.setExecutor(Executors.newVirtualThreadPerTaskExecutor());
        server.createContext("/", exchange -> {
            try (exchange) {
                serve(exchange);
            } catch (InterruptedException e) {
                Thread.currentThread().interrupt();
            }
        });
        server.start();
        await("moto listens", () -> {
            try (Socket _ = new Socket(InetAddress.getLoopbackAddress(), 4567)) {
                return true;
            } catch (IOException e) {
                return false;
            }
        });
    }

    private static String image(String id, String date) {
        return """
                {"ami_id": "%s", "name": "ubuntu/images/hvm-ssd-gp3/ubuntu-noble-24.04-amd64-server-%s", "owner_id": "099720109477",
                 "state": "available", "public": true, "architecture": "x86_64", "root_device_name": "/dev/sda1", "description": ""}
                """.formatted(id, date);
    }

    List<Instance> instances(String cluster) {
        return ec2
                .describeInstances(ask -> ask.filters(Filter.builder()
                        .name("tag:troupe-cluster")
                        .values(cluster)
                        .build()))
                .reservations()
                .stream()
                .flatMap(reservation -> reservation.instances().stream())
                .toList();
    }

    List<Instance> alive(String cluster) {
        return instances(cluster).stream()
                .filter(instance -> instance.state().name() != InstanceStateName.TERMINATED)
                .toList();
    }

    /** Names all that is in the account, but for what a new one has. */
    List<String> things() {
        return Stream.of(
                        ec2.describeInstances().reservations().stream()
                                .flatMap(each -> each.instances().stream())
                                .filter(instance -> instance.state().name() != InstanceStateName.TERMINATED)
                                .map(Instance::instanceId),
                        ec2.describeVolumes().volumes().stream()
                                .filter(volume -> !volume.tags().isEmpty())
                                .map(volume -> volume.volumeId()),
                        ec2.describeSecurityGroups().securityGroups().stream()
                                .map(group -> group.groupName())
                                .filter(name -> !name.equals("default")),
                        s3.listBuckets().buckets().stream().map(bucket -> bucket.name()),
                        iam.listRoles().roles().stream().map(role -> role.roleName()),
                        iam.listInstanceProfiles().instanceProfiles().stream()
                                .map(profile -> profile.instanceProfileName()))
                .flatMap(names -> names)
                .sorted()
                .toList();
    }

    private void serve(HttpExchange exchange) throws IOException, InterruptedException {
        String path = exchange.getRequestURI().getPath();
        byte[] body = exchange.getRequestBody().readAllBytes();

        if (path.equals("/mock/caller")) {
            answer(exchange, 200, (CALLER + "\n").getBytes(UTF_8));
        } else if (path.equals("/mock/jdk.tar.gz")) {
            answer(exchange, 200, StandInMachine.jdkArchive(folder));
        } else if (path.startsWith("/mock/")) {
            serveMachine(exchange, path.split("/", 4));
        } else if (path.equals("/") && exchange.getRequestMethod().equals("POST")) {
            Reply reply = query(exchange, new String(body, UTF_8));
            answer(exchange, reply.status, onLoopback(reply.body).getBytes(UTF_8));
        } else if (authorization(exchange).contains("=" + StandInMachine.ROLE_KEY + "/")
                && !isSignedRightly(exchange)) {
            answer(exchange, 403, new byte[0]);
        } else {
            HttpResponse<byte[]> response = forward(exchange, body);
            Stream.of("Last-Modified", "ETag")
                    .forEach(name -> response.headers()
                            .firstValue(name)
                            .ifPresent(value -> exchange.getResponseHeaders().set(name, value)));
            answer(exchange, response.statusCode(), response.body());
        }
    }

    private void serveMachine(HttpExchange exchange, String[] path) throws IOException {
        StandInMachine machine;
        // A machine may ask before it has been added.
        synchronized (folder) {
            machine = machines.stream()
                    .filter(each -> each.id.equals(path[2]))
                    .findFirst()
                    .orElseThrow();
        }
        if (path[3].equals("shutdown")) {
            ec2.terminateInstances(terminate -> terminate.instanceIds(machine.id));
            machine.close();
            return;
        }
        Optional<String> item = machine.metadata(
                exchange.getRequestMethod(),
                path[3],
                exchange.getRequestHeaders().getFirst("X-aws-ec2-metadata-token"));
        answer(exchange, item.isPresent() ? 200 : 404, item.orElse("").getBytes(UTF_8));
    }

    private static String authorization(HttpExchange exchange) {
        return String.valueOf(exchange.getRequestHeaders().getFirst("Authorization"));
    }

    /** moto takes any signature, so that of a machine's script is compared with the SDK's. */
    private static boolean isSignedRightly(HttpExchange exchange) {
        Instant time = DateTimeFormatter.ofPattern("uuuuMMdd'T'HHmmssX")
                .parse(exchange.getRequestHeaders().getFirst("x-amz-date"), Instant::from);
        // Only over HTTPS does the SDK leave the payload unsigned. The scheme is not signed.
        URI uri = URI.create(URL.replace("http:", "https:") + exchange.getRequestURI());
        return AwsV4HttpSigner.create()
                .sign(sign -> sign.identity(AwsSessionCredentialsIdentity.create(
                                StandInMachine.ROLE_KEY, StandInMachine.ROLE_SECRET, StandInMachine.ROLE_TOKEN))
                        .request(SdkHttpRequest.builder()
                                .uri(uri)
                                .method(SdkHttpMethod.fromValue(exchange.getRequestMethod()))
                                .build())
                        .putProperty(AwsV4HttpSigner.SERVICE_SIGNING_NAME, "s3")
                        .putProperty(AwsV4HttpSigner.REGION_NAME, REGION)
                        .putProperty(AwsV4HttpSigner.PAYLOAD_SIGNING_ENABLED, false)
                        .putProperty(HttpSigner.SIGNING_CLOCK, java.time.Clock.fixed(time, ZoneOffset.UTC)))
                .request()
                .firstMatchingHeader("Authorization")
                .equals(Optional.of(authorization(exchange)));
    }

    private Reply query(HttpExchange exchange, String form) throws IOException, InterruptedException {
        Map<String, String> call = new TreeMap<>();
        for (String pair : form.split("&", -1)) {
            String[] parts = pair.split("=", 2);
            call.put(parts[0], parts.length < 2 ? "" : URLDecoder.decode(parts[1], UTF_8));
        }
        String action = call.get("Action");
        if (authorization(exchange).contains("=" + StandInMachine.SDK_KEY + "/")) {
            callsOfMachines.add(action);
        }
        if (action.endsWith("Instances") && takeOne(throttled)) {
            return Reply.error(503, "RequestLimitExceeded");
        }
        return switch (action) {
            case "RunInstances" -> run(exchange, form, call);
            case "DescribeInstances" -> {
                laterPages.addAndGet(call.containsKey("NextToken") ? 1 : 0);
                yield takeOne(late)
                        ? new Reply(200, "<DescribeInstancesResponse><reservationSet/></DescribeInstancesResponse>")
                        : ask(exchange, form.replaceFirst("MaxResults=\\d+", "MaxResults=2"));
            }
            case "TerminateInstances" -> {
                if (takeOne(late)) {
                    yield Reply.error(400, "InvalidInstanceID.NotFound");
                }
                machines.stream()
                        .filter(machine -> call.containsValue(machine.id))
                        .forEach(StandInMachine::close);
                yield ask(exchange, form);
            }
            default -> ask(exchange, form);
        };
    }

    private static boolean takeOne(AtomicInteger count) {
        return count.getAndUpdate(left -> Math.max(0, left - 1)) > 0;
    }

    private Reply run(HttpExchange exchange, String form, Map<String, String> call)
            throws IOException, InterruptedException {
        String subnet = call.getOrDefault("SubnetId", call.get("NetworkInterface.1.SubnetId"));
        String zone = ec2.describeSubnets(ask -> ask.subnetIds(subnet))
                .subnets()
                .getFirst()
                .availabilityZone();
        String token = zone + call.get("ClientToken");
        CountDownLatch held = gate;
        call.put("(zone)", zone);
        Reply reply;
        synchronized (byToken) {
            if (byToken.containsKey(token)) {
                runs.add(call);
                return byToken.get(token);
            }
            reply = full.contains(zone) || full.contains(call.getOrDefault("InstanceType", ""))
                    ? Reply.error(500, "InsufficientInstanceCapacity")
                    : ask(exchange, form);
            runs.add(call);
            if (reply.status != 200) {
                return reply;
            }
            byToken.put(token, reply);
        }
        held.await();
        if (boots) {
            String id = field(reply.body, "instanceId");
            synchronized (folder) {
                machines.add(new StandInMachine(
                        id,
                        number(field(reply.body, "privateIpAddress")),
                        folder.resolve(id),
                        Base64.getDecoder().decode(call.get("UserData"))));
            }
        }
        return reply;
    }

    private static String field(String xml, String name) {
        return Pattern.compile("<" + name + ">([^<]*)")
                .matcher(xml)
                .results()
                .findFirst()
                .orElseThrow()
                .group(1);
    }

    private int number(String privateAddress) {
        synchronized (addresses) {
            return addresses.computeIfAbsent(privateAddress, _ -> addresses.size() + 1);
        }
    }

    /** Gives each instance the two addresses of its stand-in. */
    private String onLoopback(String xml) {
        return Pattern.compile("(?s)<instancesSet>.*?</instancesSet>")
                .matcher(xml)
                .replaceAll(instance -> {
                    String text = instance.group();
                    if (text.contains("<privateIpAddress>")) {
                        int number = number(field(text, "privateIpAddress"));
                        text = text.replaceAll(
                                        "<privateIpAddress>[^<]*",
                                        "<privateIpAddress>" + StandInMachine.PRIVATE + number)
                                .replaceAll("<(ipAddress|publicIp)>[^<]*", "<$1>" + StandInMachine.PUBLIC + number);
                    }
                    return Matcher.quoteReplacement(text);
                });
    }

    /** moto is not safe for two threads. */
    private synchronized Reply ask(HttpExchange exchange, String form) throws IOException, InterruptedException {
        HttpResponse<byte[]> response = forward(exchange, form.getBytes(UTF_8));
        return new Reply(response.statusCode(), new String(response.body(), UTF_8));
    }

    private HttpResponse<byte[]> forward(HttpExchange exchange, byte[] body) throws IOException, InterruptedException {
        HttpRequest.Builder request = HttpRequest.newBuilder(URI.create(MOTO + exchange.getRequestURI()))
                .method(exchange.getRequestMethod(), HttpRequest.BodyPublishers.ofByteArray(body));
        exchange.getRequestHeaders().forEach((name, values) -> {
            if (name.matches("(?i)authorization|content-type|content-encoding|x-amz-.*")) {
                request.header(name, values.getFirst());
            }
        });
        return client.send(request.build(), HttpResponse.BodyHandlers.ofByteArray());
    }

    private static void answer(HttpExchange exchange, int status, byte[] body) throws IOException {
        exchange.sendResponseHeaders(status, body.length == 0 ? -1 : body.length);
        exchange.getResponseBody().write(body);
    }

    @Override
    public void close() {
        machines.forEach(StandInMachine::close);
        server.stop(0);
        moto.destroyForcibly().onExit().join();
    }
}
