package dev.troupe.internal.process;

import static org.junit.jupiter.api.Assertions.assertEquals;

import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Stream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class InheritedEnvironmentTest {
    @ParameterizedTest
    @CsvSource({
        "SLURM_PROCID SLURM_NTASKS SLURM_JOB_ID SLURM_STEP_ID SRUN_DEBUG, PATH SLURMD_NODENAME SLURM_CONF SLURM_JWT",
        "PMI_FD PMI_RANK HYDI_CONTROL_FD MPI_LOCALRANKID, MPICH_CC RANK",
        "OMPI_COMM_WORLD_RANK OMPI_MCA_ess OMPI_MCA_orte_hnp_uri PMIX_RANK PRTE_LAUNCHED, OMPI_CC OMPI_MCA_btl PMIX_MCA_psec",
        "TORCHELASTIC_RUN_ID RANK LOCAL_RANK WORLD_SIZE MASTER_PORT, NCCL_DEBUG",
        "TROUPE_RANK TROUPE_JOURNAL_PASSWORD PMI_PORT OMPI_MCA_btl_vader_backing_directory PMIX_SECURITY_MODE OMPI_MCA_schizo, TROUPE_HOME"
    })
    void aLaunchersVariablesGoAndSettingsStay(String gone, String kept) {
        Map<String, String> env = new TreeMap<>();
        Stream.of((gone + " " + kept).split(" ")).forEach(name -> env.put(name, "3"));

        InheritedEnvironment.trim(env);

        assertEquals(kept, String.join(" ", env.keySet()));
    }
}
