package dev.troupe.internal.cli;

import dev.troupe.TroupeException;
import dev.troupe.internal.code.ClassPaths;
import dev.troupe.internal.code.UserLoader;
import dev.troupe.internal.connect.SubmissionClient;
import dev.troupe.internal.home.AtomicFile;
import dev.troupe.internal.program.WorkingFolder;
import dev.troupe.internal.spawn.ThisProgram;
import dev.troupe.internal.submitted.SubmittedJob;
import dev.troupe.internal.wire.SubmissionRequest;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;

final class JobFileTransfer {
    private JobFileTransfer() {}

    /** Uploads a program's class path, and returns how to start it. */
    static SubmissionRequest.Start upload(SubmissionClient head, AppOptions program, App app, Map<String, String> env)
            throws IOException, InterruptedException {
        List<Path> entries;
        try (UserLoader loader = UserLoader.of(app.classPath())) {
            entries = ClassPaths.of(loader);
        }
        List<String> classPath = new ArrayList<>();
        for (Path entry : entries) {
            classPath.add("app/" + classPath.size() + (Files.isDirectory(entry) ? "" : ".jar"));
            upload(head, entry, classPath.getLast(), List.of());
        }
        return new SubmissionRequest.Start(
                program.name(),
                classPath,
                app.mainClass(),
                program.arguments(),
                env,
                program.noCache,
                ThisProgram.user());
    }

    /** Sends the request that starts what was uploaded, and prints the job's id. */
    static void start(SubmissionClient head, SubmissionRequest request) throws IOException, InterruptedException {
        System.out.println(
                ((SubmissionRequest.Jobs) head.ask(request)).jobs().getFirst().label());
    }

    /** Uploads a file or a folder, as {@link WorkingFolder#list} finds it. */
    static void upload(SubmissionClient head, Path source, String target, List<Path> less)
            throws IOException, InterruptedException {
        for (Path file : WorkingFolder.list(source, less)) {
            String path = file.equals(source) ? target : target + "/" + source.relativize(file);
            if (Files.isDirectory(file)) {
                head.post(new SubmissionRequest.Upload(path, SubmissionRequest.Mode.FOLDER, new byte[0]));
                continue;
            }
            SubmissionRequest.Mode mode =
                    Files.isExecutable(file) ? SubmissionRequest.Mode.PROGRAM : SubmissionRequest.Mode.FILE;
            try (InputStream in = Files.newInputStream(file)) {
                byte[] chunk;
                do {
                    chunk = in.readNBytes(SubmissionRequest.CHUNK_BYTES);
                    head.post(new SubmissionRequest.Upload(path, mode, chunk));
                } while (chunk.length == SubmissionRequest.CHUNK_BYTES);
            }
        }
    }

    static void download(SubmittedJob job, Path folder) throws IOException, InterruptedException {
        List<String> failures = new ArrayList<>();
        boolean whole = true;
        for (Map.Entry<String, SubmissionRequest.Mode> each : ((SubmissionRequest.Listing)
                        job.ask(new SubmissionRequest.ListFiles(job.id)))
                .files()
                .entrySet()) {
            if (each.getValue() == SubmissionRequest.Mode.OTHER) {
                System.err.println("troupe: " + each.getKey()
                        + " is not copied, as it is no file or folder, or its name is not text");
                whole = false;
                continue;
            }
            Path target = folder.resolve(each.getKey()).normalize();
            if (!target.startsWith(folder)) {
                throw new IOException(each.getKey() + " is not inside the job's folder");
            }
            try {
                if (each.getValue() == SubmissionRequest.Mode.FOLDER) {
                    Files.createDirectories(target);
                } else {
                    download(job, each.getKey(), target);
                    var _ = each.getValue() == SubmissionRequest.Mode.PROGRAM
                            && target.toFile().setExecutable(true);
                }
            } catch (TroupeException refused) {
                failures.add(each.getKey() + " (" + refused.getMessage() + ")");
            }
        }
        if (!failures.isEmpty()) {
            throw new CommandException("all was copied but " + String.join(", ", failures));
        }
        if (whole) {
            job.ask(new SubmissionRequest.Fetched(job.id, SubmissionRequest.Output.FILES));
        }
    }

    /** A file that is there stays as it is until the new one is whole. */
    private static void download(SubmittedJob job, String path, Path target) throws IOException, InterruptedException {
        AtomicFile.replace(target, target.resolveSibling(".troupe-" + job.id), false, out -> {
            byte[] chunk;
            long offset = 0;
            do {
                chunk = ((SubmissionRequest.Chunk) job.ask(new SubmissionRequest.ReadFile(job.id, path, offset)))
                        .bytes();
                out.write(chunk);
                offset += chunk.length;
            } while (chunk.length == SubmissionRequest.CHUNK_BYTES);
        });
    }
}
