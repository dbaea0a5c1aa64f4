package dev.troupe.internal.command;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.io.FileInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.util.regex.Pattern;

/**
 * What some code shows of asking for files' times, owners or modes.
 *
 * @param forTimes whether it plainly asks for a time
 * @param possible whether it may ask for any of the three, as it may if it cannot be read
 */
record StatusQuestions(boolean forTimes, boolean possible) {
    static final StatusQuestions NONE = new StatusQuestions(false, false);
    static final StatusQuestions UNKNOWN = new StatusQuestions(false, true);

    private static final Pattern ASKS_TIME =
            Pattern.compile("(\\b|_|get)[mc]time|[lL]astModified|file\\.info|\\bstat ?\\(|-M \\$|-[no]t ");

    private static final Pattern MAY_ASK = Pattern.compile(
            "(\\b|_|get)atime|birthtime|\\b[lf]?stat([xs]?Sync)?\\b|\\bfile\\.?mode|\\.(owner|group)\\(\\)|__TIMESTAMP__"
                    + "|readAttributes|getAttribute|getOwner|PosixFile|-[MACoOugk][ (]+[$\"'_]|(\\[|test|!) -[NOGugk] "
                    // These copy a file's status, or run text from anywhere.
                    + "|tarfile|zipfile|make_archive|\\bcopy(2|stat|mode|tree)\\b|runpy|(?<![.\\w])(exec|eval)\\(");

    /** With the path of a file of code, a library can ask in the script's place. */
    private static final Pattern OWN_PATH = Pattern.compile("__file__|__FILE__|__filename|\\bget(source)?file\\(");

    private static final Pattern ITS_FOLDER = Pattern.compile("dirname|\\.parent");

    /** The ends of the names by which a compiled program gets at a file's status. */
    private static final Pattern SYMBOL = Pattern.compile(
            "(stat(x|at)?|ftw|fts\\d*_read)(64)?\\x00|(syscall|dlsym)\\x00|filesystem|gfortran_[fl]?stat");

    private static final int MOST_BYTES = 1 << 20;

    static StatusQuestions inScript(String text) {
        boolean forTimes = ASKS_TIME.matcher(text).find();
        return new StatusQuestions(
                forTimes,
                forTimes
                        || MAY_ASK.matcher(text).find()
                        || text.lines()
                                .anyMatch(line -> OWN_PATH.matcher(line).find()
                                        && !ITS_FOLDER.matcher(line).find()));
    }

    static StatusQuestions inFile(String file) {
        try (InputStream in = new FileInputStream(file)) {
            String text = new String(in.readNBytes(MOST_BYTES), ISO_8859_1);
            StatusQuestions unread = in.read() < 0 ? NONE : UNKNOWN;
            if (text.indexOf('\0') < 0) {
                return inScript(text).or(unread);
            }
            // Only what goes through the system's C library has to name its calls.
            boolean namesItsCalls = text.startsWith("\177ELF") && text.contains("libc.so");
            return namesItsCalls && !SYMBOL.matcher(text).find() ? unread : UNKNOWN;
        } catch (IOException _) {
            return UNKNOWN;
        }
    }

    StatusQuestions or(StatusQuestions other) {
        return new StatusQuestions(forTimes || other.forTimes, possible || other.possible);
    }
}
