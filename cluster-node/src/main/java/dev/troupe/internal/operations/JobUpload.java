package dev.troupe.internal.operations;

import dev.troupe.internal.connect.SubmissionClient;
import dev.troupe.internal.listing.JobListing;
import dev.troupe.internal.spi.Excerpt;
import dev.troupe.internal.submitted.Heads;
import dev.troupe.internal.submitted.JobIds;
import dev.troupe.internal.wire.SubmissionRequest;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.jar.JarFile;
import java.util.jar.Manifest;
import java.util.stream.Stream;
import java.util.zip.ZipException;
import org.jspecify.annotations.Nullable;

/** A job on its way to a head. Unless it is started, closing this leaves nothing of it there. */
public final class JobUpload implements AutoCloseable {
    public static final long MOST_JAR_BYTES = 1L << 30;
    private static final String JAR = "app/0.jar";

    /** What is left out comes from the jar. Only a durable job may have an id. */
    public record JarProgram(
            @Nullable String main,
            @Nullable String name,
            List<String> arguments,
            boolean durable,
            @Nullable String id) {}

    private final String cluster;
    private final String address;
    private final SubmissionClient head;

    private final Set<String> paths = new HashSet<>();
    private String lastPath = "";

    public JobUpload(String cluster) throws IOException {
        this.cluster = cluster;
        address = Heads.pick(cluster);
        head = SubmissionClient.open(address);
    }

    private static void checkVariables(Map<String, String> env) {
        env.forEach((name, value) -> {
            if (name.isEmpty() || name.contains("=")) {
                throw OperationException.invalid("'" + name + "' cannot be the name of a variable");
            }
            checkWords(List.of(name, value));
        });
    }

    private static void checkWords(List<String> words) {
        if (words.stream().anyMatch(word -> word.indexOf(0) >= 0)) {
            throw OperationException.invalid("no argument or variable of a program can have a NUL character");
        }
    }

    /** Returns a path within a job's folder as that folder's listing has it. */
    public static String checkPath(String path) {
        List<String> parts = Stream.of(path.split("/", -1))
                .filter(part -> !part.isEmpty() && !part.equals("."))
                .toList();
        if (path.startsWith("/") || parts.isEmpty() || parts.contains("..") || path.indexOf(0) >= 0) {
            throw OperationException.invalid("'" + path + "' is not a path inside the job's folder");
        }
        return String.join("/", parts);
    }

    /** Adds to a file of the folder that the job will run in. */
    public void add(String given, SubmissionRequest.Mode mode, InputStream bytes)
            throws IOException, InterruptedException {
        String path = checkPath(given);
        if (!paths.add(path) && !path.equals(lastPath) && mode != SubmissionRequest.Mode.FOLDER) {
            throw OperationException.invalid("'" + path + "' is sent twice; the pieces of a file must come together");
        }
        lastPath = path;
        send("work/" + path, mode, bytes);
    }

    private void send(String path, SubmissionRequest.Mode mode, InputStream bytes)
            throws IOException, InterruptedException {
        byte[] chunk;
        do {
            chunk = bytes.readNBytes(SubmissionRequest.CHUNK_BYTES);
            head.post(new SubmissionRequest.Upload(path, mode, chunk));
        } while (chunk.length == SubmissionRequest.CHUNK_BYTES);
    }

    public JobListing.Item startJar(Path jar, JarProgram program, Map<String, String> env, @Nullable String user)
            throws IOException, InterruptedException {
        String owner = JobOperations.user(user);
        checkVariables(env);
        checkWords(program.arguments);
        if (program.id != null) {
            checkId(program.id, program.durable);
        }
        String main = mainClassOf(jar, program.main);
        if (program.durable) {
            var _ = head.ask(new SubmissionRequest.CheckStorage());
        }
        try (InputStream in = Files.newInputStream(jar)) {
            send(JAR, SubmissionRequest.Mode.FILE, in);
        }
        SubmissionRequest.Start start = new SubmissionRequest.Start(
                Excerpt.of(Objects.requireNonNullElse(program.name, main)),
                List.of(JAR),
                main,
                program.arguments,
                env,
                false,
                owner);
        return start(program.durable ? new SubmissionRequest.StartDurable(start, program.id) : start);
    }

    private static void checkId(String id, boolean durable) {
        if (!durable) {
            throw OperationException.invalid("only a durable job has an id of your choice");
        }
        try {
            var _ = JobIds.keyOf(id);
        } catch (IllegalArgumentException e) {
            throw OperationException.invalid(String.valueOf(e.getMessage()));
        }
    }

    public JobListing.Item startCommand(List<String> argv, Map<String, String> env, @Nullable String user)
            throws IOException, InterruptedException {
        String owner = JobOperations.user(user);
        checkVariables(env);
        if (argv.isEmpty() || argv.getFirst().isEmpty()) {
            throw OperationException.invalid("a command's argv must begin with its program");
        }
        checkWords(argv);
        head.post(new SubmissionRequest.Upload("app/own", SubmissionRequest.Mode.FOLDER, new byte[0]));
        return start(SubmissionRequest.Start.ofCommand(
                "program", argv.getFirst(), List.copyOf(argv.subList(1, argv.size())), env, owner));
    }

    private JobListing.Item start(SubmissionRequest request) throws IOException, InterruptedException {
        return JobListing.item(
                cluster, ((SubmissionRequest.Jobs) head.ask(request)).jobs().getFirst(), address);
    }

    private static String mainClassOf(Path file, @Nullable String given) throws IOException {
        try (JarFile jar = new JarFile(file.toFile(), false)) {
            Manifest manifest = jar.getManifest();
            String main = given != null || manifest == null
                    ? given
                    : manifest.getMainAttributes().getValue("Main-Class");
            if (main == null) {
                throw OperationException.invalid(
                        "the jar's manifest has no Main-Class, so the request must name the main class");
            }
            if (jar.getEntry(main.replace('.', '/') + ".class") == null) {
                throw OperationException.invalid("the jar has no class " + main);
            }
            return main;
        } catch (ZipException e) {
            throw OperationException.invalid(
                    "what is sent must be a jar, in the body as 'curl --data-binary @app.jar' sends it, or in jar_chunk over gRPC");
        }
    }

    @Override
    public void close() {
        head.close();
    }
}
