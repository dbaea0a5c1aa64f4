package dev.troupe.internal.process;

import java.util.Map;
import java.util.Set;
import java.util.regex.Pattern;

/**
 * What a node's work does not inherit from it: a secret, and what the launcher that started the node has told it of its
 * own job and rank. A library that finds such variables takes the work for that rank.
 */
public final class InheritedEnvironment {
    private static final Pattern WITHHELD = Pattern.compile(String.join(
            "|",
            "TROUPE_(JOURNAL_PASSWORD|RANK|SIZE|LOCAL_RANK|NODE)",
            "(SLURM|SRUN|PMI|PMIX|HYDI|PALS|ALPS_APP|JSM_NAMESPACE|MV2_COMM_WORLD|TORCHELASTIC)_.*",
            "OMPI_((COMM_)?WORLD_.*|UNIVERSE_SIZE|APP_CTX_NUM_PROCS|NUM_APP_CTX|FIRST_RANKS|ARGV|COMMAND|FILE_LOCATION)",
            "OMPI_MCA_(ess|ess_base_.*|orte_.*|pmix|schizo|initial_wdir|num_procs|mpi_oversubscribe)",
            "PRTE_LAUNCHED|OPAL_USER_PARAMS_GIVEN|MPI_LOCAL(RANKID|NRANKS)|MPIRUN_(RANK|NPROCS)",
            "FLUX_(TASK_.*|PMI_.*|JOB_(ID|SIZE|NNODES))|PBS_(NODENUM|TASKNUM|VNODENUM)"));

    /** Settings of the site or the user, which work needs for an {@code sbatch} or {@code mpirun} of its own. */
    private static final Pattern KEPT = Pattern.compile(
            "SLURM_(CONF|CONF_SERVER|JWT|CLUSTERS|TIME_FORMAT|TMPDIR|HOME|ROOT)|PMIX_(MCA_.*|INSTALL_PREFIX)");

    /** These names are common, so they count only where {@code torchrun} has set them. */
    private static final Pattern OF_TORCHRUN =
            Pattern.compile("((LOCAL|GROUP|ROLE)_)?(RANK|WORLD_SIZE)|ROLE_NAME|MASTER_(ADDR|PORT)");

    private InheritedEnvironment() {}

    /** Takes those variables out of a copy of this process's environment. */
    public static void trim(Map<String, String> env) {
        boolean underTorchrun = env.containsKey("TORCHELASTIC_RUN_ID");
        if (env.containsKey("TROUPE_RANK")) {
            // Our own launcher sets these.
            env.keySet().removeAll(Set.of("MPIR_CVAR_PMI_VERSION", "OMPI_MCA_btl_vader_backing_directory"));
        }
        env.keySet()
                .removeIf(name ->
                        (WITHHELD.matcher(name).matches() && !KEPT.matcher(name).matches())
                                || (underTorchrun && OF_TORCHRUN.matcher(name).matches()));
    }
}
