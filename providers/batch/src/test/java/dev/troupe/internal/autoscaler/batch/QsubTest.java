package dev.troupe.internal.autoscaler.batch;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.troupe.Resources;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** PBS's forms are those of OpenPBS's manual pages and of {@code qstat.c}. */
class QsubTest {
    private static final Resources LARGE = Resources.cpus(7.5).with("GPU", 2).with("memory", 1L << 30);

    private static String pbs(Map<String, Object> nodeConfig) {
        return String.join(
                " ",
                Pbs.optionsOf(new PilotSettings(Pbs.KEYS, Map.of("account", "physics"), "large", nodeConfig), LARGE));
    }

    private static String gridEngine(Map<String, Object> nodeConfig) {
        return String.join(
                " ",
                GridEngine.optionsOf(
                        new PilotSettings(GridEngine.KEYS, Map.of("queue", "long.q"), "large", nodeConfig), LARGE));
    }

    @Test
    void aTypesResourcesAreAskedFor() {
        assertEquals(
                "-A physics -l select=3:ncpus=8:mem=4gb:ngpus=2:model=rome:mpiprocs=1 -l walltime=7200 -l place=scatter -p -10",
                pbs(Map.of("nodes", 3, "time", "2h", "select", "model=rome:mem=4gb", "qsub_options", "-p -10")));
        assertEquals("-q long.q -pe smp 8 -l gpu=2 -l h_rt=5400", gridEngine(Map.of("time", "1:30:00")));
        assertEquals(
                "-q long.q -pe eight 16 -l cuda=0.25",
                gridEngine(Map.of("nodes", 2, "parallel_environment", "eight", "gpu_resource", "cuda=0.25")));
    }

    @ParameterizedTest
    @CsvSource(
            delimiter = '|',
            value = {
                "time | 120 | write HH:MM:SS",
                "time | 1m | raise it",
                "qsub_options | -N mine | sets itself",
                "qsub_options | -q a -P b | one by one",
                "qsub_options | job.sh | one by one",
                "partition | main | not a known key"
            })
    void aMistakeIsNamed(String key, String value, String complaint) {
        for (Function<Map<String, Object>, String> system :
                List.<Function<Map<String, Object>, String>>of(QsubTest::pbs, QsubTest::gridEngine)) {
            String message = assertThrows(IllegalArgumentException.class, () -> system.apply(Map.of(key, value)))
                    .getMessage();
            assertTrue(message.contains("node_config." + key) && message.contains(complaint), message);
        }
    }

    @Test
    void pbsGivesEachJobsStateAndComment() {
        assertEquals(
                List.of(
                        new BatchJob(
                                "41.pbs01",
                                "troupe.a.b-1",
                                BatchJob.Phase.QUEUED,
                                "in state Q: Not Running: Insufficient amount of resource: ncpus",
                                ""),
                        new BatchJob(
                                "42.pbs01",
                                "troupe.a.b-2",
                                BatchJob.Phase.STUCK,
                                "in state H: job held, too many failed attempts to run",
                                ""),
                        new BatchJob("43.pbs01", "other", BatchJob.Phase.STARTED, "in state R", "")),
                Pbs.parse("""
                    Job Id: 41.pbs01
                        Job_Name = troupe.a.b-1
                        job_state = Q
                        Resource_List.select = 1:ncpus=8
                        comment = Not Running: Insufficient amount of resource: ncpus

                    Job Id: 42.pbs01
                        Job_Name = troupe.a.b-2
                        job_state = H
                        Hold_Types = s
                        comment = job held, too many failed attempts to run
                        run_count = 21

                    Job Id: 43.pbs01
                        Job_Name = other
                        job_state = R
                        Variable_List = NOTE=Job Id: 9,PBS_O_HOME=/home/a

                    """));
    }

    @Test
    void noClustersPrefixStartsAnothers() {
        assertEquals("troupe.+C3+A9+2E1.", BatchSystem.plainPrefixOf("é.1"));
    }

    @Test
    void pbsTakesMemoryOnlyForEachMachine() {
        String message = assertThrows(IllegalArgumentException.class, () -> pbs(Map.of("qsub_options", "-l mem=8gb")))
                .getMessage();
        assertTrue(message.contains("under select"), message);
    }
}
