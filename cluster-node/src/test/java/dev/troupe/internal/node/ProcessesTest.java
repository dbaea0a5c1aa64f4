package dev.troupe.internal.node;

import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertTrue;

import org.junit.jupiter.api.Test;

class ProcessesTest {
    @Test
    void waitingForACpuADebuggerOrADiskExcusesSilence() {
        assertTrue(Processes.isExcused("SSRS", false));
        assertTrue(Processes.isExcused("tttt", false));
        assertTrue(Processes.isExcused("SDSS", false));
        assertTrue(Processes.isExcused("SSSS", true));
    }

    @Test
    void aStopSignalOrAFrozenCgroupDoesNot() {
        assertFalse(Processes.isExcused("TTTT", false));
        assertFalse(Processes.isExcused("TTTT", true));
        assertFalse(Processes.isExcused("DDDD", false));
        assertFalse(Processes.isExcused("SSSS", false));
    }
}
