package dev.troupe.internal.home;

import java.io.File;
import java.io.FileNotFoundException;
import java.io.IOException;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * Where work starts on a node that lacks its driver's folder. In the node's own, a relative path could find a stranger's file.
 * It begins empty, and lasts as long as the folder that it stands for would, as it may hold the only copy of what a task wrote.
 */
public final class StandInFolder {
    private static final String NAME = "/troupe-stand-in";
    private static final int MOST_CAUSES = 20;

    private StandInFolder() {}

    /**
     * Returns the folder itself if it is here. It may be another node's stand-in, for work that a task has submitted.
     *
     * @param root where the stand-in is to lie if the caller will remove it, as that of a submitted job's folder
     */
    public static File unlessPresent(File wanted, @Nullable Path root) throws IOException {
        return unlessPresent(
                wanted, root == null ? List.of(Path.of("").toAbsolutePath(), Home.directory()) : List.of(root));
    }

    static File unlessPresent(File wanted, List<Path> roots) throws IOException {
        File drivers = new File(driversOf(wanted.getPath()));
        if (isUsable(wanted)) {
            return wanted;
        } else if (isUsable(drivers)) {
            return drivers;
        }
        for (Path root : roots) {
            File made = new File(root + NAME + drivers);
            try {
                Home.create(root);
            } catch (IOException _) {
                continue;
            }
            if (made.mkdirs() || (isUsable(made) && made.canWrite())) {
                return made;
            }
        }
        throw new IOException("this node lacks the driver's working folder " + drivers
                + ", and cannot make one in its place under "
                + roots.stream().map(Path::toString).collect(Collectors.joining(" or "))
                + "; make that folder at the node, or start the node with a TROUPE_HOME that it may write to");
    }

    private static boolean isUsable(File folder) {
        return folder.isDirectory() && folder.canExecute() && folder.canRead();
    }

    private static String driversOf(String path) {
        int at = path.lastIndexOf(NAME + "/");
        return at < 0 ? path : path.substring(at + NAME.length());
    }

    /** Returns what to add to the message of a failure: its likely cause, if a relative path was not found in a stand-in. */
    public static String noteOn(Throwable error) {
        String here = System.getProperty("user.dir", "");
        return here.contains(NAME + "/") && missesRelativePath(error, MOST_CAUSES)
                ? " (its node lacks the driver's working folder " + driversOf(here) + ", so it ran in " + here
                        + "; send the file with putFile, or give an absolute path)"
                : "";
    }

    private static boolean missesRelativePath(@Nullable Throwable error, int causesLeft) {
        if (error instanceof NoSuchFileException || error instanceof FileNotFoundException) {
            return !String.valueOf(error.getMessage()).startsWith("/");
        }
        return error != null && causesLeft > 0 && missesRelativePath(error.getCause(), causesLeft - 1);
    }
}
