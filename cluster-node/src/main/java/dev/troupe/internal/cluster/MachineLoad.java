package dev.troupe.internal.cluster;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;

/** Linux's load average. In a container it is the host's, so it is divided by the host's cores and not by the JVM's. */
final class MachineLoad {
    private long cores;

    /** Returns zero where the system does not tell. */
    double perCore() {
        try {
            if (cores == 0) {
                cores = Files.readAllLines(Path.of("/proc/stat")).stream()
                        .filter(line -> line.matches("cpu[0-9]+ .*"))
                        .count();
            }
            String lastMinute = Files.readString(Path.of("/proc/loadavg")).split(" ", 2)[0];
            return Double.parseDouble(lastMinute) / Math.max(1, cores);
        } catch (IOException | NumberFormatException _) {
            return 0;
        }
    }
}
