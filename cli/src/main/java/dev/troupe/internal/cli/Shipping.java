package dev.troupe.internal.cli;

import dev.troupe.TroupeException;
import dev.troupe.internal.driver.HeadLine;
import dev.troupe.internal.home.AtomicFile;
import dev.troupe.internal.program.WorkingFolder;
import dev.troupe.internal.submitted.SubmittedJob;
import dev.troupe.internal.wire.Errand;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;

/** Copies folders to and from a submitted job. */
final class Shipping {
    private Shipping() {}

    /** Uploads a file or a folder, as {@link WorkingFolder#list} finds it. */
    static void upload(HeadLine head, Path source, String target, List<Path> less)
            throws IOException, InterruptedException {
        for (Path file : WorkingFolder.list(source, less)) {
            String path = file.equals(source) ? target : target + "/" + source.relativize(file);
            if (Files.isDirectory(file)) {
                head.post(new Errand.Upload(path, Errand.Mode.FOLDER, new byte[0]));
                continue;
            }
            Errand.Mode mode = Files.isExecutable(file) ? Errand.Mode.PROGRAM : Errand.Mode.FILE;
            try (InputStream in = Files.newInputStream(file)) {
                byte[] chunk;
                do {
                    chunk = in.readNBytes(Errand.CHUNK_BYTES);
                    head.post(new Errand.Upload(path, mode, chunk));
                } while (chunk.length == Errand.CHUNK_BYTES);
            }
        }
    }

    static void download(SubmittedJob job, Path folder) throws IOException, InterruptedException {
        List<String> failures = new ArrayList<>();
        boolean whole = true;
        for (Map.Entry<String, Errand.Mode> each :
                ((Errand.Listing) job.ask(new Errand.ListFiles(job.id))).files().entrySet()) {
            if (each.getValue() == Errand.Mode.OTHER) {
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
                if (each.getValue() == Errand.Mode.FOLDER) {
                    Files.createDirectories(target);
                } else {
                    download(job, each.getKey(), target);
                    var _ = each.getValue() == Errand.Mode.PROGRAM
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
            job.ask(new Errand.Fetched(job.id, Errand.Output.FILES));
        }
    }

    /** A file that is there stays as it is until the new one is whole. */
    private static void download(SubmittedJob job, String path, Path target) throws IOException, InterruptedException {
        AtomicFile.replace(target, target.resolveSibling(".troupe-" + job.id), false, out -> {
            byte[] chunk;
            long offset = 0;
            do {
                chunk = ((Errand.Chunk) job.ask(new Errand.ReadFile(job.id, path, offset))).bytes();
                out.write(chunk);
                offset += chunk.length;
            } while (chunk.length == Errand.CHUNK_BYTES);
        });
    }
}
