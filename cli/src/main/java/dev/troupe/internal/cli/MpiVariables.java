package dev.troupe.internal.cli;

import dev.troupe.internal.process.InheritedEnvironment;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.regex.Pattern;
import java.util.stream.Gatherers;
import java.util.stream.Stream;
import picocli.CommandLine.Option;

/** The variables that all ranks of a launch get from its launcher. */
final class MpiVariables {
    /** These tune MPI, its networks and OpenMP, and mean the same on any machine. */
    private static final Pattern TUNING = Pattern.compile("(OMPI_MCA|PMIX_MCA|MPIR_CVAR|MPICH|I_MPI|FI|UCX|OMP)_.*");

    /** Open MPI's own launcher reads these, so here they would do nothing. */
    private static final Pattern OF_THE_LAUNCHER =
            Pattern.compile("(prte_)?(rmaps.*|hwloc_.*bind.*|hwloc_.*cpu.*)|(orte|prte)_(default_hostfile|rankfile)");

    private static final Pattern PLACING = Pattern.compile(
            "(OMPI|PRTE)_MCA_(\\w+_(mapping|ranking|binding)_policy|\\w+_(default_hostfile|rankfile|rank_file_path))");

    @Option(
            names = "-genv",
            arity = "2",
            paramLabel = "NAME VALUE",
            hideParamSyntax = true,
            description = "The same as -x NAME=VALUE.")
    private List<String> pairs = new ArrayList<>();

    @Option(
            names = {"--mca", "-mca", "--gmca", "-gmca"},
            arity = "2",
            paramLabel = "NAME VALUE",
            hideParamSyntax = true,
            description = "Sets a parameter of Open MPI.")
    private List<String> parameters = new ArrayList<>();

    /** Throws if a variable would have Open MPI's own launcher place the ranks in another way. */
    static void refusePlacement(Map<String, String> environment) {
        environment.forEach((name, value) -> {
            if (PLACING.matcher(name).matches() && !value.matches("(?i)(none|slot)?(:oversubscribe)?|:oversubscribe")) {
                throw new IllegalArgumentException(
                        "the variable " + name
                                + " is for Open MPI's own launcher; unset it, or give --map-by, --bind-to, --rankfile or --hostfile");
            }
        });
    }

    static List<String> joined(List<String> pairs) {
        return pairs.stream()
                .gather(Gatherers.windowFixed(2))
                .map(pair -> String.join("=", pair))
                .toList();
    }

    /** @param exported the words of {@code -x} */
    Map<String, String> with(List<String> exported) {
        Map<String, String> env = new TreeMap<>(System.getenv());
        InheritedEnvironment.trim(env);
        env.keySet().removeIf(name -> !TUNING.matcher(name).matches());
        for (int i = 0; i < parameters.size(); i += 2) {
            String name = parameters.get(i);
            if (!name.matches("\\w+")) {
                throw new IllegalArgumentException(
                        "--mca takes a name and a value, as in --mca btl tcp,self, unlike '" + name + "'");
            } else if (OF_THE_LAUNCHER.matcher(name).matches()) {
                throw new IllegalArgumentException("--mca " + name
                        + " is for Open MPI's own launcher; use --map-by, --bind-to, --oversubscribe or --hostfile");
            }
            env.put("OMPI_MCA_" + name, parameters.get(i + 1));
        }
        env.putAll(EnvOptions.exported(
                Stream.concat(exported.stream(), joined(pairs).stream()).toList()));
        return env;
    }
}
