package dev.troupe.internal.store.core;

import dev.troupe.internal.wire.JobId;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.StringJoiner;

public final class SizeText {
    private static final List<String> UNITS = List.of("KiB", "MiB", "GiB", "TiB", "PiB", "EiB");

    private SizeText() {}

    public static String of(long bytes) {
        if (bytes < 1024) {
            return bytes + " B";
        }
        int power = (63 - Long.numberOfLeadingZeros(bytes)) / 10;
        return String.format(Locale.ROOT, "%.1f %s", bytes / Math.pow(1024, power), UNITS.get(power - 1));
    }

    /** Says what keeps these copies, and which job has the most. */
    static String breakdown(Collection<BlobCopy> copies) {
        Map<String, Long> byUse = new LinkedHashMap<>();
        Map<JobId, Long> byJob = new LinkedHashMap<>();
        for (BlobCopy copy : copies) {
            byUse.merge(useOf(copy), copy.size, Long::sum);
            byJob.merge(copy.blob.job(), copy.size, Long::sum);
        }
        StringJoiner text = new StringJoiner(", ", " (", ")").setEmptyValue("");
        byUse.forEach((use, bytes) -> text.add(of(bytes) + " " + use));
        byJob.entrySet().stream()
                .max(Map.Entry.comparingByValue())
                .ifPresent(most -> text.add("with " + of(most.getValue()) + " belonging to job " + most.getKey()));
        return text.toString();
    }

    private static String useOf(BlobCopy copy) {
        if (!copy.whole) {
            return "being written or fetched";
        } else if (copy.freed) {
            return "freed but still held by views";
        } else if (!copy.holders.isEmpty()) {
            return "being read";
        }
        return copy.primary ? "referenced" : "cached";
    }
}
