package dev.troupe.internal.node;

import java.io.File;
import java.nio.file.Path;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * How much a node may spill.
 *
 * @param keepFreeBytes what it must leave free on the disk, whoever has filled the rest
 */
record SpillQuota(long bytes, long keepFreeBytes) {
    private static final Logger LOG = LoggerFactory.getLogger(SpillQuota.class);

    /** By default a kubelet evicts pods when 10% of its own disk is free, or 15% of that for images. */
    private static final int KEEP_FREE_PERCENT = 16;

    static SpillQuota byDefault(Path folder) {
        if (NodeFolders.isInMemory(folder)) {
            LOG.warn("The object store will not spill, as {} is in memory; set TMPDIR to a folder on a disk", folder);
            return new SpillQuota(0, 0);
        }
        File disk = folder.toFile();
        return byDefault(disk.getTotalSpace(), disk.getUsableSpace(), System.getenv("KUBERNETES_SERVICE_HOST") != null);
    }

    /** Outside a pod nothing is evicted, so a disk that is nearly full still gives a little. */
    static SpillQuota byDefault(long capacityBytes, long freeBytes, boolean inPod) {
        long line = capacityBytes / 100 * KEEP_FREE_PERCENT;
        long above = Math.max(0, freeBytes - line) / 10 * 9;
        return inPod ? new SpillQuota(above, line) : new SpillQuota(Math.max(above, freeBytes / 10), 0);
    }
}
