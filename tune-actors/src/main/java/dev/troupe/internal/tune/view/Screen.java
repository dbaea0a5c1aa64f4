package dev.troupe.internal.tune.view;

import java.io.OutputStream;
import java.io.PrintStream;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/**
 * Keeps live tables on a terminal, below whatever else is printed.
 *
 * <p>The cursor rests where ordinary output left it, above the tables, and only what is below it is ever erased. So an
 * unfinished line stays as it is, and output that does not pass through {@link #sharing} is not lost either.
 */
final class Screen {
    record Size(int columns, int lines) {}

    private static final String SAVE = "\0337";
    private static final String RESTORE = "\0338";
    private static final String DOWN_OR_SCROLL = "\033D";
    private static final String NEXT_LINE = "\033[B\r";
    private static final String ERASE_LINE = "\033[2K";
    private static final String ERASE_BELOW = "\033[J";
    private static final String NO_WRAP = "\033[?7l";
    private static final String WRAP = "\033[?7h";

    /** Between two ticks, the tables come back at once after so many writes; a flood is not slowed by more. */
    private static final int EAGER_REPAINTS = 8;

    private final PrintStream terminal;
    private final Map<Object, Overview> experiments = new LinkedHashMap<>();
    private Size size = new Size(80, 24);
    private List<String> wanted = List.of();
    private List<String> drawn = List.of();
    private boolean midLine;
    private int characterBytesLeft;
    private boolean retired;
    private int eagerRepaintsLeft = EAGER_REPAINTS;

    Screen(PrintStream terminal) {
        this.terminal = terminal;
    }

    synchronized void show(Object owner, Overview overview, Size size) {
        if (!this.size.equals(size)) {
            erase();
            this.size = size;
        }
        experiments.put(owner, overview);
        layOut();
        repaint();
    }

    /** Removes the owner's table, and prints these lines for good. */
    synchronized void finish(Object owner, List<String> lines) {
        erase();
        experiments.remove(owner);
        if (!lines.isEmpty()) {
            terminal.print((midLine ? "\n" : "") + String.join("\n", lines) + "\n");
            terminal.flush();
            midLine = false;
        }
        layOut();
        repaint();
    }

    /** Erases the tables for good, so that a shell's prompt does not land on them. */
    synchronized void retire() {
        retired = true;
        erase();
    }

    private void layOut() {
        // A third of the screen is left to the trials' own output.
        int room = Math.max(0, size.lines() - 1 - size.lines() / 3);
        int each = Math.max(1, room / Math.max(1, experiments.size()));
        wanted = experiments.values().stream()
                .flatMap(overview -> TrialTable.of(overview, size.columns(), each).stream())
                .limit(room)
                .toList();
    }

    synchronized void tick() {
        eagerRepaintsLeft = EAGER_REPAINTS;
        repaint();
    }

    /** Draws the tables if they have changed, or output has displaced them. */
    private void repaint() {
        if (retired || characterBytesLeft > 0 || wanted.equals(drawn)) {
            return;
        }
        if (wanted.isEmpty()) {
            erase();
            return;
        }
        // Room is made first, as a saved position does not move when the screen scrolls.
        StringBuilder frame = new StringBuilder(DOWN_OR_SCROLL.repeat(wanted.size()))
                .append("\033[" + wanted.size() + "A" + SAVE + NO_WRAP);
        for (int i = 0; i < wanted.size(); i++) {
            frame.append(NEXT_LINE)
                    .append(i == wanted.size() - 1 ? ERASE_BELOW : ERASE_LINE)
                    .append(wanted.get(i));
        }
        terminal.print(frame.append(WRAP + RESTORE));
        terminal.flush();
        drawn = wanted;
    }

    private void erase() {
        if (!drawn.isEmpty()) {
            terminal.print(SAVE + NEXT_LINE + ERASE_BELOW + RESTORE);
            terminal.flush();
            drawn = List.of();
        }
    }

    /** Returns a stream that gets the tables out of the way, and then passes its bytes on unchanged. */
    PrintStream sharing(PrintStream stream) {
        OutputStream shared = new OutputStream() {
            @Override
            public void write(int value) {
                write(new byte[] {(byte) value}, 0, 1);
            }

            @Override
            public void write(byte[] bytes, int offset, int length) {
                pass(stream, bytes, offset, length);
            }
        };
        return new PrintStream(shared, false, stream.charset());
    }

    private synchronized void pass(PrintStream stream, byte[] bytes, int offset, int length) {
        erase();
        stream.write(bytes, offset, length);
        stream.flush();
        for (int i = offset + Math.max(0, length - 4); i < offset + length; i++) {
            // In UTF-8, the leading ones of a character's first byte count its bytes; the others have a single one.
            int ones = Integer.numberOfLeadingZeros(~(bytes[i] << 24));
            characterBytesLeft = Math.max(0, ones == 1 ? characterBytesLeft - 1 : ones - 1);
            midLine = bytes[i] != '\n';
        }
        // Single bytes may be the middle of an escape sequence.
        if (eagerRepaintsLeft > 0 && (length > 1 || !midLine)) {
            eagerRepaintsLeft--;
            repaint();
        }
    }
}
