package dev.troupe.internal.home;

import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.util.Optional;

/**
 * A process as it is written to a file, for another JVM to find. The system gives a pid out again, but never with the
 * same start.
 */
public record ProcessRecord(long pid, String start) {
    private static final Path BOOT_ID = Path.of("/proc/sys/kernel/random/boot_id");

    // Fields of /proc/PID/stat, counted from the one after the program's name.
    private static final int STATE = 0;
    private static final int THREADS = 17;
    private static final int START_TICKS = 19;

    /** Returns nothing if the process has ended. */
    public static Optional<ProcessRecord> of(ProcessHandle process) {
        return startOf(process).map(start -> new ProcessRecord(process.pid(), start));
    }

    public static Optional<ProcessRecord> parse(String text) {
        String[] words = text.strip().split(" ", -1);
        return words.length == 2 && words[0].matches("\\d{1,18}")
                ? Optional.of(new ProcessRecord(Long.parseLong(words[0]), words[1]))
                : Optional.empty();
    }

    /** Returns the process, if this very one still runs. */
    public Optional<ProcessHandle> find() {
        return ProcessHandle.of(pid).filter(process -> startOf(process).equals(Optional.of(start)));
    }

    public boolean isAlive() {
        return find().isPresent();
    }

    // On Linux the JDK's start time moves when the clock is set, and it takes an orphan that nobody reaps to be alive.
    private static Optional<String> startOf(ProcessHandle process) {
        if (!Files.exists(BOOT_ID)) {
            return process.info().startInstant().map(Instant::toString);
        }
        try {
            String stat = Files.readString(Path.of("/proc/" + process.pid() + "/stat"), StandardCharsets.ISO_8859_1);
            String[] fields = stat.substring(stat.lastIndexOf(')') + 1).strip().split(" ", -1);
            boolean ended = fields.length <= START_TICKS
                    || (fields[STATE].matches("[ZX]") && Integer.parseInt(fields[THREADS]) <= 1);
            return ended
                    ? Optional.empty()
                    : Optional.of(Files.readAllLines(BOOT_ID).getFirst() + "/" + fields[START_TICKS]);
        } catch (IOException e) {
            return Optional.empty();
        }
    }

    @Override
    public String toString() {
        return pid + " " + start;
    }
}
