package dev.troupe.it.cluster;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import com.google.protobuf.ByteString;
import com.google.protobuf.Empty;
import com.google.protobuf.Message;
import dev.troupe.internal.credentials.Credentials;
import dev.troupe.internal.credentials.CredentialsFile;
import dev.troupe.internal.credentials.Tls;
import dev.troupe.internal.spawn.ShellQuoting;
import dev.troupe.internal.v1.Command;
import dev.troupe.internal.v1.DrainNodeRequest;
import dev.troupe.internal.v1.DrainNodeResponse;
import dev.troupe.internal.v1.Event;
import dev.troupe.internal.v1.FetchOutputRequest;
import dev.troupe.internal.v1.FileChunk;
import dev.troupe.internal.v1.FileKind;
import dev.troupe.internal.v1.GetJobRequest;
import dev.troupe.internal.v1.JavaProgram;
import dev.troupe.internal.v1.Job;
import dev.troupe.internal.v1.JobSpec;
import dev.troupe.internal.v1.JobState;
import dev.troupe.internal.v1.ListJobsRequest;
import dev.troupe.internal.v1.ListJobsResponse;
import dev.troupe.internal.v1.ListNodesRequest;
import dev.troupe.internal.v1.ListNodesResponse;
import dev.troupe.internal.v1.LogChunk;
import dev.troupe.internal.v1.Node;
import dev.troupe.internal.v1.ReadLogRequest;
import dev.troupe.internal.v1.RemoveJobRequest;
import dev.troupe.internal.v1.RemoveJobResponse;
import dev.troupe.internal.v1.StopJobRequest;
import dev.troupe.internal.v1.SubmitJobRequest;
import dev.troupe.internal.v1.WaitJobRequest;
import dev.troupe.internal.v1.WatchEventsRequest;
import dev.troupe.testkit.TestCluster;
import io.grpc.CallOptions;
import io.grpc.Channel;
import io.grpc.ClientCall;
import io.grpc.ClientInterceptors;
import io.grpc.ManagedChannel;
import io.grpc.Metadata;
import io.grpc.MethodDescriptor;
import io.grpc.Status;
import io.grpc.okhttp.OkHttpChannelBuilder;
import io.grpc.protobuf.ProtoUtils;
import io.grpc.stub.ClientCalls;
import io.grpc.stub.MetadataUtils;
import io.grpc.stub.StreamObserver;
import java.io.IOException;
import java.io.InputStream;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Spliterator;
import java.util.Spliterators;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.jar.JarEntry;
import java.util.jar.JarOutputStream;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import java.util.stream.StreamSupport;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.function.Executable;
import org.junit.jupiter.api.io.TempDir;

/** Calls {@code troupe.v1} on one real head, beside the command and the routes that do the same. */
@Tag("slow")
class GrpcApiTest {
    @TempDir
    static Path folder;

    private static CommandHeads heads;
    private static Credentials credentials;
    private static int port;
    private static ManagedChannel plain;
    private static Channel writer;
    private static Channel reader;

    public static final class Greets {
        public static void main(String[] args) {
            System.out.println(System.getenv("GREETING") + " " + String.join("|", args));
        }

        private Greets() {}
    }

    @BeforeAll
    static void start() throws IOException {
        heads = new CommandHeads(folder, 1, Map.of(), "--cpus=2", "--object-store-memory=16m");
        credentials = CredentialsFile.read(heads.home().resolve("credentials.pem"));
        port = Integer.parseInt(heads.addresses().split(":", 2)[1]);
        plain = OkHttpChannelBuilder.forAddress("127.0.0.1", port + 1)
                .proxyDetector(_ -> null)
                .usePlaintext()
                .build();
        writer = with(plain, credentials.bearerToken());
        reader = with(plain, credentials.readOnlyToken());
    }

    @AfterAll
    static void stop() throws Exception {
        plain.shutdownNow();
        heads.close();
    }

    private static Channel with(Channel channel, String token) {
        Metadata headers = new Metadata();
        headers.put(Metadata.Key.of("authorization", Metadata.ASCII_STRING_MARSHALLER), "Bearer " + token);
        return ClientInterceptors.intercept(channel, MetadataUtils.newAttachHeadersInterceptor(headers));
    }

    private static <R extends Message> ClientCall<Message, R> open(
            Channel channel, String name, R reply, CallOptions options) {
        return channel.newCall(
                MethodDescriptor.newBuilder(
                                ProtoUtils.<Message>marshaller(Empty.getDefaultInstance()),
                                ProtoUtils.marshaller(reply))
                        .setFullMethodName("troupe.v1." + name)
                        .setType(MethodDescriptor.MethodType.UNKNOWN)
                        .build(),
                options);
    }

    private static <R extends Message> R call(Channel channel, String name, Message.Builder request, R reply) {
        return ClientCalls.blockingUnaryCall(open(channel, name, reply, CallOptions.DEFAULT), request.build());
    }

    private static <R extends Message> Stream<R> stream(String name, Message.Builder request, R reply) {
        Iterator<R> replies = ClientCalls.blockingServerStreamingCall(
                open(reader, name, reply, CallOptions.DEFAULT), request.build());
        return StreamSupport.stream(Spliterators.spliteratorUnknownSize(replies, Spliterator.ORDERED), false);
    }

    private static StreamObserver<Message> beginSubmitting(Channel channel, CompletableFuture<Job> job) {
        return ClientCalls.asyncClientStreamingCall(
                open(channel, "Jobs/SubmitJob", Job.getDefaultInstance(), CallOptions.DEFAULT), new StreamObserver<>() {
                    @Override
                    public void onNext(Job value) {
                        job.complete(value);
                    }

                    @Override
                    public void onError(Throwable failure) {
                        job.completeExceptionally(failure);
                    }

                    @Override
                    public void onCompleted() {}
                });
    }

    private static Job submit(Channel channel, SubmitJobRequest... parts) {
        CompletableFuture<Job> job = new CompletableFuture<>();
        StreamObserver<Message> out = beginSubmitting(channel, job);
        Stream.of(parts).forEach(out::onNext);
        out.onCompleted();
        return job.join();
    }

    private static SubmitJobRequest command(String user, String... argv) {
        return SubmitJobRequest.newBuilder()
                .setSpec(JobSpec.newBuilder()
                        .setUser(user)
                        .setCommand(Command.newBuilder().addAllArgv(List.of(argv))))
                .build();
    }

    private static SubmitJobRequest file(String path, FileKind kind, ByteString data) {
        return SubmitJobRequest.newBuilder()
                .setFileChunk(FileChunk.newBuilder().setPath(path).setKind(kind).setData(data))
                .build();
    }

    private static Job await(String id) {
        return call(reader, "Jobs/WaitJob", WaitJobRequest.newBuilder().setId(id), Job.getDefaultInstance());
    }

    private static String logOf(String id, long offset) {
        return stream(
                        "Jobs/ReadLog",
                        ReadLogRequest.newBuilder().setId(id).setOffset(offset).setFollow(true),
                        LogChunk.getDefaultInstance())
                .map(LogChunk::getData)
                .reduce(ByteString.EMPTY, ByteString::concat)
                .toStringUtf8();
    }

    private static ListJobsResponse list(Channel channel, ListJobsRequest.Builder request) {
        return call(channel, "Jobs/ListJobs", request, ListJobsResponse.getDefaultInstance());
    }

    private static void assertFails(Status.Code code, String words, Executable call) {
        Status status = Status.fromThrowable(assertThrows(RuntimeException.class, call));
        assertEquals(code, status.getCode(), status::toString);
        Jobs.assertMentions(status.getDescription(), words);
    }

    private static String http(int status, String method, String path) throws Exception {
        try (HttpClient client = HttpClient.newHttpClient()) {
            HttpResponse<String> response = client.send(
                    HttpRequest.newBuilder(URI.create("http://127.0.0.1:" + (port + 1) + "/api/v1/" + path))
                            .header("Authorization", "Bearer " + credentials.bearerToken())
                            .version(HttpClient.Version.HTTP_1_1)
                            .method(method, HttpRequest.BodyPublishers.noBody())
                            .build(),
                    HttpResponse.BodyHandlers.ofString());
            assertEquals(status, response.statusCode(), response.body());
            return response.body();
        }
    }

    @Test
    void aCommandRunsAmongItsFilesAndItsOwnJobsAreItsOwners() {
        byte[] bytes = new byte[3 << 20];
        new Random(1).nextBytes(bytes);
        ByteString large = ByteString.copyFrom(bytes);
        String id = submit(
                        writer,
                        file(
                                "run.sh",
                                FileKind.FILE_KIND_EXECUTABLE,
                                ByteString.copyFromUtf8(
                                        "#!/bin/sh\nmkdir out; cp in/data out/copy; troupe exec -n 2 true; echo \"got $1\"; exit 3\n")),
                        file("in/data", FileKind.FILE_KIND_UNSPECIFIED, large.substring(0, 100)),
                        file("in/data", FileKind.FILE_KIND_UNSPECIFIED, large.substring(100)),
                        command("zoë", "./run.sh", "a b"))
                .getId();

        assertEquals("got a b\n", logOf(id, 0));
        assertEquals("a b\n", logOf(id, 4));
        Job job = await(id);
        assertEquals(
                List.of(JobState.JOB_STATE_FAILED, 3, "zoë", "./run.sh 'a b'", "h1"),
                List.of(job.getState(), job.getExitCode(), job.getOwner(), job.getCommand(), job.getHead()));
        assertEquals(job, call(reader, "Jobs/GetJob", GetJobRequest.newBuilder().setId(id), Job.getDefaultInstance()));
        assertEquals(
                Map.of("out", ByteString.EMPTY, "out/copy", large),
                stream(
                                "Jobs/FetchOutput",
                                FetchOutputRequest.newBuilder().setId(id).addPaths("out"),
                                FileChunk.getDefaultInstance())
                        .collect(Collectors.toMap(FileChunk::getPath, FileChunk::getData, ByteString::concat)));
        assertFails(
                Status.Code.NOT_FOUND,
                "has no 'né'",
                () -> stream(
                                "Jobs/FetchOutput",
                                FetchOutputRequest.newBuilder().setId(id).addPaths("né"),
                                FileChunk.getDefaultInstance())
                        .toList());
        assertFalse(
                Files.exists(heads.stateOf("h1").resolve("jobs/" + id + "/fetched-log")),
                "a reader has changed something");

        ListJobsRequest.Builder mine =
                ListJobsRequest.newBuilder().setOwner("zoë").setPageSize(1);
        ListJobsResponse first = list(reader, mine);
        ListJobsResponse second = list(reader, mine.setPageToken(first.getNextPageToken()));
        assertEquals(List.of(job), first.getJobsList());
        assertEquals("", second.getNextPageToken());
        Job exec = second.getJobs(0);
        assertEquals(
                List.of("true", "troupe exec -n 2 true", true, 0, 0L),
                List.of(
                        exec.getName(),
                        exec.getCommand(),
                        exec.hasExitCode(),
                        exec.getExitCode(),
                        exec.getTasks().getSubmitted()));
    }

    @Test
    void aDurableJarWithAnIdStartsOnceAndIsRemovedOnlyByItsOwnerOrByForce() throws Exception {
        String entry = Greets.class.getName().replace('.', '/') + ".class";
        ByteString.Output bytes = ByteString.newOutput();
        try (JarOutputStream jar = new JarOutputStream(bytes);
                InputStream in = Greets.class.getResourceAsStream("/" + entry)) {
            jar.putNextEntry(new JarEntry(entry));
            in.transferTo(jar);
        }
        SubmitJobRequest spec = SubmitJobRequest.newBuilder()
                .setSpec(JobSpec.newBuilder()
                        .setUser("ana")
                        .putEnv("GREETING", "hello")
                        .setJava(JavaProgram.newBuilder()
                                .setMainClass(Greets.class.getName())
                                .setName("Greets")
                                .addArgs("-x")
                                .addArgs("y z")
                                .setDurable(true)
                                .setId("nightly")))
                .build();
        SubmitJobRequest jar =
                SubmitJobRequest.newBuilder().setJarChunk(bytes.toByteString()).build();

        assertEquals("nightly", submit(writer, jar, spec).getId());
        Job job = await("nightly");
        assertEquals(JobState.JOB_STATE_SUCCEEDED, job.getState());
        assertEquals(job, submit(writer, jar, spec));
        Jobs.assertMentions(logOf("nightly", 0), "hello -x|y z");
        Jobs.assertMentions(http(409, "DELETE", "jobs/nightly"), "belongs to ana, and you are http");
        http(200, "DELETE", "jobs/nightly?user=ben&force=true");
        Jobs.assertMentions(
                http(200, "GET", "events?job=nightly"), "job-removed", "ben removed Greets by force; it was ana's");
        assertFails(Status.Code.NOT_FOUND, "nightly", () -> await("nightly"));
    }

    @Test
    void anothersJobIsStoppedOnlyByForceAndAnEventSaysWho() throws Exception {
        String id = submit(writer, command("ana", "sleep", "600")).getId();
        StopJobRequest.Builder stop = StopJobRequest.newBuilder().setId(id).setUser("ben");
        RemoveJobRequest.Builder remove =
                RemoveJobRequest.newBuilder().setId(id).setUser("ana");
        Shell shell = heads.shell("ben");

        assertFails(
                Status.Code.FAILED_PRECONDITION,
                "belongs to ana",
                () -> call(writer, "Jobs/StopJob", stop, Job.getDefaultInstance()));
        assertFails(
                Status.Code.FAILED_PRECONDITION,
                "stop it first",
                () -> call(writer, "Jobs/RemoveJob", remove, RemoveJobResponse.getDefaultInstance()));
        Jobs.assertMentions(http(409, "POST", "jobs/" + id + "/stop?user=ben"), "belongs to ana");
        Jobs.assertMentions(
                shell.run("TROUPE_USER=ben troupe stop " + id).err(), "belongs to ana, and you are ben", "--force");
        assertFails(
                Status.Code.DEADLINE_EXCEEDED,
                "",
                () -> ClientCalls.blockingUnaryCall(
                        open(
                                reader,
                                "Jobs/WaitJob",
                                Job.getDefaultInstance(),
                                CallOptions.DEFAULT.withDeadlineAfter(200, TimeUnit.MILLISECONDS)),
                        WaitJobRequest.newBuilder().setId(id).build()));
        assertEquals("running", heads.job(id).get("state").asText());

        assertEquals("stopped " + id + "\n", shell.output("TROUPE_USER=ben troupe stop --force " + id));
        assertEquals(
                JobState.JOB_STATE_STOPPED,
                call(writer, "Jobs/StopJob", stop, Job.getDefaultInstance()).getState());
        Iterator<String> events = stream(
                        "Cluster/WatchEvents", WatchEventsRequest.newBuilder(), Event.getDefaultInstance())
                .filter(event -> event.getSubject().equals(id))
                .map(event -> event.getKind() + ": " + event.getReason())
                .iterator();
        assertEquals("job-stopped: ben stopped sleep by force; it was ana's", events.next());
        call(writer, "Jobs/RemoveJob", remove, RemoveJobResponse.getDefaultInstance());
        assertEquals("job-removed: ana removed sleep", events.next());
    }

    @Test
    void aCallNeedsATokenOrTheCertificateAndAReadOnlyTokenChangesNothing() {
        ManagedChannel certified = OkHttpChannelBuilder.forAddress("127.0.0.1", port)
                .proxyDetector(_ -> null)
                .sslSocketFactory(credentials.tls().sockets())
                .tlsConnectionSpec(new String[] {Tls.PROTOCOL}, new String[] {Tls.CIPHER})
                .overrideAuthority(Tls.NAME)
                .build();
        try {
            for (Channel stranger : List.of(plain, with(plain, "wrong"), with(certified, "wrong"))) {
                assertFails(
                        Status.Code.UNAUTHENTICATED,
                        "troupe token",
                        () -> list(stranger, ListJobsRequest.newBuilder()));
            }
            for (Channel limited : List.of(reader, with(certified, credentials.readOnlyToken()))) {
                for (String name : List.of("Jobs/SubmitJob", "Jobs/StopJob", "Jobs/RemoveJob", "Cluster/DrainNode")) {
                    assertFails(
                            Status.Code.PERMISSION_DENIED,
                            "only read",
                            () -> call(limited, name, Empty.newBuilder(), Empty.getDefaultInstance()));
                }
            }
            assertFails(
                    Status.Code.FAILED_PRECONDITION,
                    "only head",
                    () -> call(
                            certified,
                            "Cluster/DrainNode",
                            DrainNodeRequest.newBuilder().setNode("h1"),
                            DrainNodeResponse.getDefaultInstance()));
        } finally {
            certified.shutdownNow();
        }
    }

    @Test
    void aNodeIsListedAndDrained() throws IOException {
        heads.addNode("spare");
        List<Node> nodes = call(
                        reader,
                        "Cluster/ListNodes",
                        ListNodesRequest.newBuilder(),
                        ListNodesResponse.getDefaultInstance())
                .getNodesList();
        assertEquals(
                List.of("h1 true 2.0", "spare false 2.0"),
                nodes.stream()
                        .map(node -> node.getName() + " " + node.getHead() + " " + node.getTotalOrThrow("CPU"))
                        .toList());

        call(
                writer,
                "Cluster/DrainNode",
                DrainNodeRequest.newBuilder().setNode("spare"),
                DrainNodeResponse.getDefaultInstance());

        assertTrue(stream("Cluster/WatchEvents", WatchEventsRequest.newBuilder(), Event.getDefaultInstance())
                .anyMatch(event ->
                        event.getKind().equals("drained") && event.getSubject().equals("spare")));
        heads.kill("spare");
    }

    private static boolean headHasAnUpload() {
        String[] names = heads.stateOf("h1").resolve("jobs").toFile().list();
        return names != null && Stream.of(names).anyMatch(name -> name.startsWith("upload-"));
    }

    @Test
    void aSubmissionThatIsWrongOrBreaksOffStartsNothing() {
        SubmitJobRequest spec = command("careless", "true");
        SubmitJobRequest a = file("a", FileKind.FILE_KIND_FILE, ByteString.EMPTY);
        Status.Code invalid = Status.Code.INVALID_ARGUMENT;
        assertFails(invalid, "last message", () -> submit(writer));
        assertFails(invalid, "last message", () -> submit(writer, a));
        assertFails(invalid, "last message", () -> submit(writer, spec, a));
        assertFails(invalid, "argv", () -> submit(writer, command("careless")));
        assertFails(invalid, "NUL", () -> submit(writer, command("careless", "echo", "\0")));
        assertFails(invalid, "control characters", () -> submit(writer, command("a\nb", "true")));
        assertFails(
                invalid,
                "'../app/é%'",
                () -> submit(writer, file("../app/é%", FileKind.FILE_KIND_FILE, ByteString.EMPTY)));
        assertFails(invalid, "twice", () -> submit(writer, a, file("b", FileKind.FILE_KIND_FILE, ByteString.EMPTY), a));
        assertFails(
                invalid,
                "page_token",
                () -> list(reader, ListJobsRequest.newBuilder().setPageToken("?")));
        assertFails(
                invalid,
                "1 MiB",
                () -> list(reader, ListJobsRequest.newBuilder().setOwner("x".repeat(2 << 20))));
        assertFails(
                Status.Code.UNIMPLEMENTED,
                "no such method",
                () -> call(writer, "Jobs/Other", Empty.newBuilder(), Empty.getDefaultInstance()));

        for (boolean hangsUp : List.of(false, true)) {
            TestCluster.await("the head has no upload", () -> !headHasAnUpload());
            ManagedChannel own = OkHttpChannelBuilder.forAddress("127.0.0.1", port + 1)
                    .proxyDetector(_ -> null)
                    .usePlaintext()
                    .build();
            StreamObserver<Message> out =
                    beginSubmitting(with(own, credentials.bearerToken()), new CompletableFuture<>());
            out.onNext(a);
            TestCluster.await("the file has reached the head", GrpcApiTest::headHasAnUpload);
            if (hangsUp) {
                own.shutdownNow();
            } else {
                out.onError(new IOException("the client has failed"));
            }
            TestCluster.await("the head has dropped it", () -> !headHasAnUpload());
            own.shutdownNow();
        }
        assertEquals(
                List.of(),
                list(reader, ListJobsRequest.newBuilder().setOwner("careless")).getJobsList());
    }

    /** Needs {@code grpcio} and {@code grpcio-tools} in {@code python3}, or in the Python that {@code GRPC_PYTHON} names. */
    @Test
    @Tag("servers")
    void thePythonExampleAndTheManualsSnippetRunJobs() throws Exception {
        Shell shell = heads.shell("python");
        String manual = Files.readString(Program.CHECKOUT.resolve("docs/grpc.md"));
        Files.writeString(
                shell.folder().resolve("snippet.py"),
                manual.split("```python\n", 2)[1].split("```", 2)[0].replace("7401", Integer.toString(port + 1)));
        Files.writeString(shell.folder().resolve("authority.pem"), credentials.authority());
        String python = "no_grpc_proxy=127.0.0.1 TROUPE_TOKEN=" + credentials.bearerToken() + " PYTHONPATH="
                + ShellQuoting.quote(Program.CHECKOUT.resolve("proto").toString()) + " \"${GRPC_PYTHON:-python3}\" ";

        Shell.Ended ended = shell.run(python
                + ShellQuoting.quote(
                        Program.CHECKOUT.resolve("examples/grpc/run_job.py").toString()) + " 127.0.0.1:" + (port + 1)
                + " authority.pem results sh -c 'echo é | tee name.txt; exit 7'");

        assertEquals(
                List.of(7, "é\n", "é\n"),
                List.of(ended.code(), ended.out(), shell.read("results/name.txt")),
                ended::toString);
        assertEquals("JOB_STATE_SUCCEEDED\n", shell.output(python + "snippet.py"));
    }
}
