package dev.troupe.internal.autoscaler.slurm;

import dev.troupe.internal.credentials.CredentialsFile;
import dev.troupe.internal.home.Home;
import dev.troupe.internal.spawn.ShellQuoting;
import dev.troupe.internal.spawn.TroupeCommand;
import dev.troupe.provider.Launch;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Collectors;

/** Writes a pilot job. It has no {@code #SBATCH} line, and all that comes from the user is quoted. */
final class JobScript {
    private static final String SEEDS = "--seed-nodes=";

    private JobScript() {}

    /**
     * A machine's part travels in the environment, as anyone can read a command line and the set-up may hold secrets. The
     * options of srun keep one node's exit, or its machine's death, from ending the others. It stays on the job's cluster.
     */
    static String of(Launch launch, SbatchSettings settings) {
        return """
            #!/usr/bin/env bash
            set -u
            export TROUPE_PILOT=%s
            exec env -u SLURM_CLUSTERS srun --nodes=%s --ntasks=%<s --cpus-per-task="$SLURM_CPUS_PER_TASK" --kill-on-bad-exit=0 --wait=0 --no-kill \\
              --export=ALL --mpi=none --cpu-bind=none --input=none --label bash -c 'eval "$TROUPE_PILOT"'
            """.formatted(ShellQuoting.quote(machinesPart(launch, settings)), settings.nodes);
    }

    /** A shell has what it starts in the background ignore INT and QUIT, which the node's ranks would inherit. */
    private static String machinesPart(Launch launch, SbatchSettings settings) {
        List<String> addressProbe = new ArrayList<>(TroupeCommand.small(SlurmAddressProbe.class));
        addressProbe.addAll(
                settings.addressRule.isEmpty()
                        ? List.of(SlurmAddressProbe.TOWARDS, seeds(launch))
                        : settings.addressRule);
        List<String> options = new ArrayList<>(TroupeCommand.OPTIMIZE_LATE);
        options.add("-Dtroupe.notice-seconds=" + settings.noticeSeconds);
        List<String> node = TroupeCommand.line(options);
        return """
            unset TROUPE_PILOT
            trap 'exit 0' URG
            export TROUPE_HOME=%s %s=%s
            eval %s
            status=$?
            set +eu
            if [ "$status" != 0 ]; then
              echo "troupe: the setup script failed with status $status" >&2
              exit "$status"
            fi
            troupe_address=$(%s) || exit
            troupe_address=${troupe_address##*$'\\n'}
            suffix=
            [ "$SLURM_PROCID" = 0 ] || suffix=_$SLURM_PROCID
            %s
            (trap - INT QUIT; use_utf8; exec %s ${locale_option:+"$locale_option"} %s node --host="${troupe_address%% *}" --port="${troupe_address#* }" %s) &
            node=$!
            trap 'kill -TERM "$node"' URG TERM
            while :; do
              wait "$node"
              status=$?
              kill -0 "$node" 2>/dev/null || exit "$status"
            done
            """.formatted(
                ShellQuoting.quote(Home.directory().toString()),
                CredentialsFile.VARIABLE,
                ShellQuoting.quote(CredentialsFile.location(Home.directory()).toString()),
                ShellQuoting.quote(String.join("\n", settings.setup)),
                ShellQuoting.line(addressProbe),
                ShellQuoting.jdkFunctions(),
                ShellQuoting.quote(node.getFirst()),
                ShellQuoting.line(node.subList(1, node.size())),
                launch.arguments().stream().map(JobScript::argument).collect(Collectors.joining(" ")));
    }

    /** Each node of a launch has an id and a name of its own, as the autoscaler expects them. */
    private static String argument(String argument) {
        return ShellQuoting.quote(argument)
                + (argument.startsWith("--launch-id=") || argument.startsWith("--name=") ? "\"$suffix\"" : "");
    }

    private static String seeds(Launch launch) {
        return launch.arguments().stream()
                .filter(argument -> argument.startsWith(SEEDS))
                .findFirst()
                .orElseThrow(() -> new IllegalArgumentException("the launch " + launch + " names no seed nodes"))
                .substring(SEEDS.length());
    }
}
