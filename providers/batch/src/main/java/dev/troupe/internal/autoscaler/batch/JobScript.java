package dev.troupe.internal.autoscaler.batch;

import dev.troupe.internal.credentials.CredentialsFile;
import dev.troupe.internal.home.Home;
import dev.troupe.internal.spawn.ShellQuoting;
import dev.troupe.internal.spawn.TroupeCommand;
import dev.troupe.provider.Launch;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.stream.Collectors;

/** Writes a pilot job. It has no directives, and all that comes from the user is quoted. */
final class JobScript {
    private static final String SEEDS = "--seed-nodes=";

    private JobScript() {}

    /**
     * Returns a job for a system that can give no notice of its wall time, keeps no two jobs of one name apart, and runs a script on the
     * first machine alone. No two nodes may have one id, so a job that finds its log there has a twin, and exits.
     *
     * @param machines a command that prints the name of each machine of the job
     * @param remote a command that runs {@code "$@"} on the machine {@code $machine}, whose number is {@code $index}
     */
    static String spreading(
            BatchSystem.Submission job,
            PilotSettings settings,
            Optional<Duration> time,
            String machines,
            String remote) {
        String alarm = time.map(wall ->
                        "(sleep $((%d - $3)) && kill -URG $$) >/dev/null 2>&1 &\nalarm=$!\ntrap 'pkill -P $alarm' EXIT\n"
                                .formatted(wall.toSeconds() - settings.leadSeconds()))
                .orElse("");
        return """
#!/usr/bin/env bash
log=%s
mask=$(umask)
umask 077
set -C
: >"$log" || exit 0
exec >>"$log" 2>&1 </dev/null
cd "${log%%/*}" || exit
part=${log%%.log}.sh
printf '%%s' %s >"$part" || exit
umask "$mask"
machines=($(%s))
if [ "${#machines[@]}" != %d ]; then
  echo "troupe: the job was given ${#machines[@]} machines, and not %<d: ${machines[*]}"
  exit 1
fi
trap : TERM
for index in "${!machines[@]}"; do
  machine=${machines[$index]}
  set -- bash "$part" "$index" "$machine" "$SECONDS"
  (trap - INT QUIT; if [ "$index" = 0 ]; then exec "$@"; else exec %s; fi) 2>&1 |
    while IFS= read -r line; do printf '%%s: %%s\\n' "$index" "$line"; done &
done
until wait; do :; done
rm -f "$part"
""".formatted(
                        ShellQuoting.quote(job.log().toString()),
                        ShellQuoting.quote(alarm + machinesPart(job.launch(), settings, "$1", "$2")),
                        machines,
                        settings.nodes,
                        remote);
    }

    /**
     * Returns what each machine runs. It drains its node at SIGURG or SIGTERM. A shell has what it starts in the background ignore INT and
     * QUIT, which the node's ranks would inherit.
     *
     * @param index the shell's words for the machine's number in the job, as {@code name} is for its name
     */
    static String machinesPart(Launch launch, PilotSettings settings, String index, String name) {
        List<String> addressProbe = new ArrayList<>(TroupeCommand.small(AddressProbe.class));
        addressProbe.addAll(
                settings.addressRule.isEmpty() ? List.of(AddressProbe.TOWARDS, seeds(launch)) : settings.addressRule);
        List<String> options = new ArrayList<>(TroupeCommand.OPTIMIZE_LATE);
        options.add("-Dtroupe.notice-seconds=" + settings.noticeSeconds);
        List<String> node = TroupeCommand.line(options);
        return """
            unset TROUPE_PILOT
            troupe_index=%s troupe_machine=%s
            trap 'exit 0' URG
            export TROUPE_HOME=%s %s=%s
            eval %s
            status=$?
            set +eu
            if [ "$status" != 0 ]; then
              echo "troupe: the setup script failed with status $status" >&2
              exit "$status"
            fi
            troupe_address=$(%s "$troupe_machine") || exit
            troupe_address=${troupe_address##*$'\\n'}
            suffix=
            [ "$troupe_index" = 0 ] || suffix=_$troupe_index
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
                index,
                name,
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
