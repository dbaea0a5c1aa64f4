package dev.troupe.internal.command;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.troupe.internal.cache.Uncacheable;
import java.io.File;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.channels.FileChannel;
import java.util.LinkedHashSet;
import java.util.Set;
import java.util.regex.Pattern;

/** The files and folders whose names are in an ELF file. Go and Rust do not mark a string's end, so the disk must tell it. */
final class CompiledNames {
    private static final int MOST_BYTES = 256 << 20;
    private static final int LONGEST_NAME = 255;
    private static final int LOADED = 1;

    /** What follows the name of a folder in which names are made up. */
    private static final Pattern OPEN_END = Pattern.compile("(?s)/?[\0:].*|/[\\w.-]*[%{*].*|/[\\w.-]*[_-]\0.*");

    private static final Pattern NO_DATA =
            Pattern.compile("/(proc|sys|dev|run|var/run)(/.*)?|/(home|root|opt|var(/\\w+)?)");

    /** Libraries for terminals have these, which change no result. */
    private static final Pattern OF_A_TERMINAL = Pattern.compile("(COLOR)?TERM.*|COLUMNS|LINES|SHELL|LS_COLORS");

    private final File binary;
    private final String text;
    private final Set<File> found = new LinkedHashSet<>();

    /** Leaves out what is not loaded, as debugging information names the folder of the build. */
    CompiledNames(File binary) throws IOException {
        this.binary = binary;
        try (FileChannel file = FileChannel.open(binary.toPath())) {
            ByteBuffer bytes = file.map(FileChannel.MapMode.READ_ONLY, 0, Math.min(file.size(), MOST_BYTES))
                    .order(ByteOrder.LITTLE_ENDIAN);
            // The offsets are those of a 64-bit file. Any other is read whole.
            boolean wide = bytes.getShort(4) == 0x102;
            long end = wide ? 0 : file.size();
            for (int i = 0; wide && i < bytes.getShort(56); i++) {
                int segment = (int) bytes.getLong(32) + i * bytes.getShort(54);
                if (bytes.getInt(segment) == LOADED) {
                    end = Math.max(end, bytes.getLong(segment + 8) + bytes.getLong(segment + 32));
                }
            }
            StringBuilder strings = new StringBuilder();
            for (int at = 0, start = 0; at <= end; at++) {
                if (at == end || (bytes.get(at) >= 0 && bytes.get(at) < ' ')) {
                    if (at - start > 2) {
                        strings.append('\0').append(UTF_8.decode(bytes.slice(start, at - start)));
                    }
                    start = at + 1;
                }
            }
            text = strings.append('\0').toString().replace("$ORIGIN", binary.getParent());
        } catch (IndexOutOfBoundsException e) {
            throw new Uncacheable(binary + " is damaged, or too large to search for the names of files");
        }
    }

    /** Relative names are looked for in the given folders, and beside the program or at home if it could look there. */
    Set<File> files(Set<File> entered, String home) {
        search(new File("/"), "/");
        Set<File> bases = new LinkedHashSet<>(entered);
        if (text.contains("/proc/self/exe") || text.contains("dirname") || text.contains("chdir")) {
            bases.add(binary.getParentFile());
        }
        if (text.contains("HOME") && home.startsWith("/")) {
            bases.add(new File(home));
        }
        bases.forEach(base -> search(base, ""));
        return found;
    }

    /** A short name is a part of many others, so it must stand alone. */
    boolean mayRead(String variable) {
        return text.contains(variable.length() < 5 ? "\0" + variable + "\0" : variable)
                && !OF_A_TERMINAL.matcher(variable).matches();
    }

    private void search(File base, String lead) {
        Set<File> children = new LinkedHashSet<>(Installation.childrenOf(base));
        if (lead.isEmpty()) {
            children.add(new File(base, ".."));
        }
        for (File child : children) {
            String name = lead + child.getName();
            // A short word is a part of many others.
            boolean distinct = !lead.isEmpty() || name.matches("\\.\\.|.{2,}\\..+");
            for (int at = text.indexOf(name); at >= 0; at = text.indexOf(name, at + 1)) {
                int end = at + name.length();
                if (distinct || ("\0/ ".indexOf(text.charAt(at - 1)) >= 0 && "\0/".indexOf(text.charAt(end)) >= 0)) {
                    descend(child, end, !lead.isEmpty());
                }
            }
        }
    }

    /** Follows the text from the end of a name that exists. */
    private void descend(File file, int at, boolean absolute) {
        String rest = text.substring(at, Math.min(text.length(), at + LONGEST_NAME));
        if (file.isFile()
                || (OPEN_END.matcher(rest).matches()
                        && (absolute || (rest.startsWith("/") && !file.getName().equals("..")))
                        && !ScriptText.isInstalled(file)
                        && !NO_DATA.matcher(file.getPath()).matches())) {
            found.add(file);
        }
        for (int end = 2;
                rest.startsWith("/") && end < rest.length() && "\0/".indexOf(rest.charAt(end - 1)) < 0;
                end++) {
            File child = new File(file, rest.substring(1, end));
            if (child.exists()) {
                descend(child, at + end, absolute);
            }
        }
    }
}
