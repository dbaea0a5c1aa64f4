package dev.troupe.internal.home;

import java.io.File;
import java.io.FileNotFoundException;
import java.io.IOException;
import java.nio.file.NoSuchFileException;
import org.jspecify.annotations.Nullable;

/**
 * Where work starts on a node that lacks its driver's folder. In the node's own, a relative path could find a stranger's file.
 * It begins empty, and is never removed, as it may hold the only copy of what a task wrote.
 */
public final class StandInFolder {
    private static final String NAME = "/troupe-stand-in";
    private static final int MOST_CAUSES = 20;

    private StandInFolder() {}

    /** Returns the folder itself if it is here. It may be another node's stand-in, for work that a task has submitted. */
    public static File unlessPresent(File wanted) throws IOException {
        File drivers = new File(driversOf(wanted.getPath()));
        if (isUsable(wanted)) {
            return wanted;
        } else if (isUsable(drivers)) {
            return drivers;
        }
        File own = new File("").getAbsoluteFile();
        File made = new File((own.canWrite() ? own : Home.create(Home.directory())) + NAME + drivers);
        if (!made.mkdirs() && !isUsable(made)) {
            throw new IOException(
                    "this node lacks the driver's working folder, and cannot make " + made + " in its place");
        }
        return made;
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
