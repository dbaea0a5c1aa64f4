package dev.troupe.internal.program;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_16LE;

import java.io.IOException;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;

/**
 * Finds the reports that wait in the streams and writers of a held JVM. Its heap is full of text that has long been written, so an
 * array counts only while an object holds, beside its reference to the array, the number of elements that end with the report.
 * {@code BufferedOutputStream}, {@code BufferedWriter} and {@code ByteBuffer} do so until they are flushed.
 */
final class JvmBuffers {
    /** A heap with compressed references lies below this, and the JVM's native memory above. */
    static final long LOW_HEAP = 1L << 40;

    private static final String MARK = "\"checkpoint\"";
    private static final String WIDE_MARK = new String(MARK.getBytes(UTF_16LE), ISO_8859_1);
    private static final int LEAST_CAPACITY = 512;
    private static final VarHandle INTS = MethodHandles.byteArrayViewVarHandle(int[].class, ByteOrder.nativeOrder());
    private static final int SLOT_BITS = 12;

    /** A hash table of the four bytes that begin at each of a mark's first eight. */
    private static final int[] MARK_WORDS = markWords();

    /** Output of more bytes than this counts as late anyway. */
    private static final int MOST_TEXT = 16 << 10;

    /** How many bytes from its count an object has its reference. */
    private static final int MOST_BEFORE = 12;

    private static final int MOST_AFTER = 32;

    /** The report's line, and the array whose first so many elements end with it. */
    private record Text(String line, long elements, int count) {
        /** An array's header has 12, 16 or 24 bytes. A reference may be shifted to the right to compress it, or to the left by ZGC. */
        boolean isReferredToBy(int narrow, long wide) {
            for (long at = (elements - 12) & -Long.BYTES; at >= elements - 24; at -= Long.BYTES) {
                int shift = Long.numberOfLeadingZeros(at) - Long.numberOfLeadingZeros(wide);
                if (narrow == (int) at || narrow == (int) (at >>> 3) || (shift > 0 && wide >>> shift == at)) {
                    return true;
                }
            }
            return false;
        }
    }

    private JvmBuffers() {}

    static Set<String> waitingReports(long pid, long below) {
        Set<String> lines = new HashSet<>();
        try (ProcessMemory memory = new ProcessMemory(pid)) {
            List<Text> texts = new ArrayList<>();
            memory.scan(below, (piece, address) -> {
                if (!mayHoldMark(piece)) {
                    return;
                }
                String all = new String(piece.array(), piece.arrayOffset(), piece.limit(), ISO_8859_1);
                for (String mark : List.of(MARK, WIDE_MARK)) {
                    for (int at = all.indexOf(mark); at >= 0; at = all.indexOf(mark, at + 1)) {
                        addText(memory, address + at, mark.length() / MARK.length(), texts);
                    }
                }
            });
            if (!texts.isEmpty()) {
                memory.scan(below, (piece, _) -> addCounted(piece, texts, lines));
            }
        } catch (IOException gone) {
            // Nothing was seen.
        }
        return lines;
    }

    /** Wherever a mark lies, it covers four bytes that begin at a multiple of eight. */
    private static boolean mayHoldMark(ByteBuffer piece) {
        int end = piece.arrayOffset() + piece.limit();
        byte[] bytes = piece.array();
        for (int at = piece.arrayOffset(); at + Integer.BYTES <= end; at += Long.BYTES) {
            int word = (int) INTS.get(bytes, at);
            if (MARK_WORDS[slotOf(word)] == word) {
                return true;
            }
        }
        return false;
    }

    private static int slotOf(int word) {
        return (word * 0x9E3779B1) >>> (Integer.SIZE - SLOT_BITS);
    }

    private static int[] markWords() {
        int[] words = new int[1 << SLOT_BITS];
        words[slotOf(0)] = 1;
        for (String mark : List.of(MARK, WIDE_MARK)) {
            for (int at = 0; at < Long.BYTES; at++) {
                int word = (int) INTS.get(mark.getBytes(ISO_8859_1), at);
                if (words[slotOf(word)] != 0) {
                    throw new AssertionError("two parts of the marks have one slot");
                }
                words[slotOf(word)] = word;
            }
        }
        return words;
    }

    /** Returns where the next word is that is one of the counts, or the end. */
    private static int nextCount(ByteBuffer piece, int from, int end, boolean[] counts) {
        int offset = piece.arrayOffset();
        byte[] bytes = piece.array();
        for (int at = from; at < end; at += Integer.BYTES) {
            int count = (int) INTS.get(bytes, offset + at);
            if (count >>> Short.SIZE == 0 && counts[count]) {
                return at;
            }
        }
        return end;
    }

    /** The array's length stands before its elements, and its upper bytes are the first that are no text. */
    private static void addText(ProcessMemory memory, long mark, int width, List<Text> texts) {
        int reach = (int) Math.min(MOST_TEXT, readableBefore(memory, mark));
        ByteBuffer around = memory.read(mark - reach, reach + MOST_TEXT);
        int start = reach;
        while (start >= 2 * Long.BYTES && unitAt(around, start - width, width) >= '\b') {
            start -= width;
        }
        start += (int) (-(mark - reach + start) & (Integer.BYTES - 1));
        if (start < Long.BYTES) {
            return;
        }
        int length = around.getInt(start - 4) != 0 ? around.getInt(start - 4) : around.getInt(start - 8);
        // A StringBuilder has a count too, but grows to twice its size and two.
        if (length < LEAST_CAPACITY || length % 4 != 0) {
            return;
        }
        StringBuilder line = new StringBuilder();
        for (int at = start; at + width <= around.limit() && at - start < (long) length * width; at += width) {
            char unit = unitAt(around, at, width);
            if (unit != '\n') {
                line.append(unit);
            } else if (at < reach) {
                line.setLength(0);
            } else {
                texts.add(new Text(essenceOf(line.toString()), mark - reach + start, (at - start) / width + 1));
                return;
            }
        }
    }

    /** A read that begins before its mapping gives nothing. */
    private static long readableBefore(ProcessMemory memory, long mark) {
        int reach = MOST_TEXT;
        while (reach > 0 && memory.read(mark - reach, reach + 1).get(reach) == 0) {
            reach = reach / 4 * 2;
        }
        return reach;
    }

    private static char unitAt(ByteBuffer bytes, int at, int width) {
        return width == 1 ? (char) Byte.toUnsignedInt(bytes.get(at)) : bytes.getChar(at);
    }

    /** Leaves what is the same in every encoding. */
    static String essenceOf(String line) {
        return line.replaceAll("[^!-~]|\\?", "");
    }

    private static void addCounted(ByteBuffer piece, List<Text> texts, Set<String> lines) {
        boolean[] counts = new boolean[1 << Short.SIZE];
        texts.forEach(text -> counts[text.count] = true);
        int end = piece.limit() - MOST_AFTER - Long.BYTES + 1;
        for (int at = nextCount(piece, MOST_BEFORE, end, counts);
                at < end;
                at = nextCount(piece, at + Integer.BYTES, end, counts)) {
            int count = piece.getInt(at);
            // An encoder leaves behind a CharBuffer whose position and limit are both the count.
            if (piece.getInt(at - Integer.BYTES) == count || piece.getInt(at + Integer.BYTES) == count) {
                continue;
            }
            for (int field = at - MOST_BEFORE; field <= at + MOST_AFTER; field += Integer.BYTES) {
                int narrow = piece.getInt(field);
                for (Text text : texts) {
                    if (text.count == count && text.isReferredToBy(narrow, piece.getLong(field))) {
                        lines.add(text.line);
                    }
                }
            }
        }
    }
}
