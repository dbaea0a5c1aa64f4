package dev.troupe.internal.credentials;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import dev.troupe.TroupeException;
import dev.troupe.internal.home.AtomicFile;
import dev.troupe.internal.home.Home;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.FileAlreadyExistsException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.nio.file.attribute.PosixFileAttributes;
import java.nio.file.attribute.PosixFilePermission;
import java.nio.file.attribute.PosixFilePermissions;
import java.security.GeneralSecurityException;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import java.util.Set;

/** Where credentials are kept. Every method throws a {@link TroupeException} that names the file if it cannot be used. */
public final class CredentialsFile {
    public static final String NAME = "credentials.pem";

    /** Names a file to use in place of the home's, such as a mounted secret. */
    public static final String VARIABLE = "TROUPE_CREDENTIALS";

    /** Far more than credentials take, so that a wrong file is not read whole. */
    private static final int MOST_BYTES = 64 * 1024;

    private static final Set<PosixFilePermission> PRIVATE = PosixFilePermissions.fromString("rw-------");

    private CredentialsFile() {}

    /** Returns this process's credentials, which are made if this is their first use. */
    public static Credentials own() {
        return of(Home.directory());
    }

    public static Credentials of(Path home) {
        Path file = location(home);
        if (named().isEmpty()) {
            try {
                if (!Files.exists(file)) {
                    create(file);
                }
            } catch (IOException e) {
                throw new TroupeException(
                        "cannot make credentials in " + home + " (" + e + "); point TROUPE_HOME at a folder of yours",
                        e);
            }
            tighten(file);
        }
        return read(file);
    }

    /** Returns credentials that are stored nowhere, and that nobody else has. */
    public static Credentials fresh() {
        return new Credentials(new Keyring(Authority.issue(), null, List.of()), "this process", null);
    }

    public static Path location(Path home) {
        return named().orElse(home.resolve(NAME));
    }

    private static Optional<Path> named() {
        return Optional.ofNullable(System.getenv(VARIABLE))
                .filter(name -> !name.isBlank())
                .map(name -> fileAt(Path.of(name).toAbsolutePath()));
    }

    private static Path fileAt(Path path) {
        return Files.isDirectory(path) ? path.resolve(NAME) : path;
    }

    /** Reads a file, or the one that a folder has. */
    public static Credentials read(Path path) {
        Path file = fileAt(path);
        try {
            // A pipe can be read only once.
            return new Credentials(
                    Keyring.parse(textOf(file), file.toString()),
                    file.toString(),
                    Files.isRegularFile(file) ? file.toAbsolutePath() : null);
        } catch (NoSuchFileException e) {
            throw new TroupeException(
                    "there are no credentials at " + file
                            + "; 'troupe credentials export FILE' on a machine of the cluster writes them",
                    e);
        } catch (IOException e) {
            throw new TroupeException("cannot read the credentials in " + file + ": " + e, e);
        }
    }

    static String textOf(Path file) throws IOException {
        try (InputStream in = Files.newInputStream(file)) {
            return new String(in.readNBytes(MOST_BYTES), UTF_8);
        }
    }

    public static Credentials read(InputStream in, String origin) throws IOException {
        return Credentials.parse(new String(in.readNBytes(MOST_BYTES), UTF_8), origin);
    }

    /** Returns whether a file that is about to be shipped holds any cluster's credentials, whatever it is called. */
    public static boolean isOne(Path file, long size) {
        if (size > MOST_BYTES || file.toString().endsWith(".class")) {
            return false;
        }
        try {
            return Credentials.hasToken(new String(Files.readAllBytes(file), ISO_8859_1));
        } catch (IOException _) {
            // It cannot be shipped either, and the attempt says why.
            return false;
        }
    }

    /** Processes that start together must end up with the same credentials, so the first to finish wins. */
    private static void create(Path file) throws IOException {
        String text = fresh().export();
        Path draft = Files.writeString(draftOf(file), text, StandardOpenOption.WRITE, StandardOpenOption.SYNC);
        try {
            try {
                Files.createLink(file, draft);
            } catch (IOException | UnsupportedOperationException _) {
                Files.move(draft, file);
            }
        } catch (FileAlreadyExistsException _) {
            // Another has won.
        } finally {
            Files.deleteIfExists(draft);
        }
    }

    /** A copy may have lost its mode on the way. */
    private static void tighten(Path file) {
        try {
            if (!PRIVATE.containsAll(Files.getPosixFilePermissions(file))) {
                Files.setPosixFilePermissions(file, PRIVATE);
            }
        } catch (IOException | UnsupportedOperationException _) {
            // It is another's, or mounted read-only, so its mode is not ours to choose.
        }
    }

    /** Writes a file that only its owner can read, in one step. */
    public static void write(Path file, Credentials credentials) {
        try {
            AtomicFile.replace(
                    file,
                    draftOf(file),
                    true,
                    out -> out.write(credentials.export().getBytes(UTF_8)));
        } catch (IOException e) {
            throw new TroupeException("cannot write credentials to " + file + ": " + e, e);
        }
    }

    /** Takes a file to a later step of a replacement, and leaves any other as it is. It keeps its mode, and links to it hold. */
    public static void advance(Path file, Credentials step) {
        if (step.areAfter(read(file))) {
            try {
                Path real = file.toRealPath();
                Path draft = draftOf(real);
                AtomicFile.replace(real, draft, true, out -> {
                    out.write(step.export().getBytes(UTF_8));
                    PosixFileAttributes old = Files.readAttributes(real, PosixFileAttributes.class);
                    if (!PRIVATE.containsAll(old.permissions())) {
                        Files.setAttribute(draft, "posix:group", old.group());
                    }
                    Files.setPosixFilePermissions(draft, old.permissions());
                });
            } catch (IOException e) {
                throw new TroupeException(
                        "cannot write credentials to " + file + " (" + e
                                + "); if it is from a Secret, name that in --secret",
                        e);
            }
        }
    }

    /** Checks the credentials and writes them. If the file held anything else, this returns where that is now. */
    public static Optional<Path> replace(Path file, Credentials credentials) {
        try {
            credentials.tls().check();
            Path kept = null;
            if (Files.exists(file)
                    && !Arrays.equals(
                            Files.readAllBytes(file), credentials.export().getBytes(UTF_8))) {
                kept = keep(file);
            }
            write(file, credentials);
            return Optional.ofNullable(kept);
        } catch (GeneralSecurityException e) {
            throw new TroupeException(credentials + " are damaged: " + e.getMessage(), e);
        } catch (IOException e) {
            throw new TroupeException("cannot replace the credentials in " + file + ": " + e, e);
        }
    }

    /** Copies a file that is about to be replaced, and returns the copy. */
    public static Path keep(Path file) throws IOException {
        return Files.write(
                Files.createTempFile(file.toAbsolutePath().getParent(), "credentials-replaced-", ".pem"),
                Files.readAllBytes(file));
    }

    /** A temporary file is its owner's alone. */
    private static Path draftOf(Path file) throws IOException {
        return Files.createTempFile(
                Home.create(requireNonNull(file.toAbsolutePath().getParent())), ".credentials-", "");
    }
}
