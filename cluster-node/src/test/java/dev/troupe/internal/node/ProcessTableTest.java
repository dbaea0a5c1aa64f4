package dev.troupe.internal.node;

import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertTrue;

import org.junit.jupiter.api.Test;

class ProcessTableTest {
    @Test
    void waitingForACpuADebuggerOrADiskExcusesSilence() {
        assertTrue(ProcessTable.isExcused("SSRS", false));
        assertTrue(ProcessTable.isExcused("tttt", false));
        assertTrue(ProcessTable.isExcused("SDSS", false));
        assertTrue(ProcessTable.isExcused("SSSS", true));
    }

    @Test
    void aStopSignalOrAFrozenCgroupDoesNot() {
        assertFalse(ProcessTable.isExcused("TTTT", false));
        assertFalse(ProcessTable.isExcused("TTTT", true));
        assertFalse(ProcessTable.isExcused("DDDD", false));
        assertFalse(ProcessTable.isExcused("SSSS", false));
    }
}
