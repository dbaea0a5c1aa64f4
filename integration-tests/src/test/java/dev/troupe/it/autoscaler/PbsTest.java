package dev.troupe.it.autoscaler;

import static dev.troupe.testkit.TestCluster.await;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.troupe.internal.autoscaler.batch.PilotProvider;
import dev.troupe.internal.home.BackgroundNode;
import dev.troupe.provider.NodeProvider;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Nested;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/**
 * The provider {@code pbs}, against commands of our own that run jobs on this machine. They print and exit as OpenPBS's manual pages
 * and {@code src/cmds} say, and always have a job that ends between {@code qselect} and {@code qstat}.
 */
@Tag("slow")
class PbsTest {
    private static final String COMMAND = """
        #!/usr/bin/env bash
        cd "${0%/*}"
        case ${0##*/} in
        qsub)
          while [ $# -gt 0 ]; do
            case "$1 $2" in
              -N*) name=$2 ;;
              -q*) queue=$2 ;;
              "-l select="*) chunks=${2#select=}; chunks=${chunks%%:*} ;;
              -[lSrjo]*) ;;
              *) echo "qsub: invalid option $1" >&2; exit 2 ;;
            esac
            shift 2
          done
          job=$$.server
          mkdir "new$job"
          cat >"new$job/script"
          echo "$name" >"new$job/name"
          seq -f 'n%g' "$chunks" >"new$job/nodes"
          [ "$queue" = closed ] || touch "new$job/runs"
          mv "new$job" "$job"
          [ "$queue" = closed ] || PBS_NODEFILE=$PWD/$job/nodes setsid -f bash -c \\
            'echo $$ >$0/session; setsid -f bash -c "while kill -0 $$; do sleep 0.1; done; rm -rf $0"; exec bash $0/script' "$job" >/dev/null 2>&1 </dev/null
          [ "$queue" = closed ] || until [ -s "$job/session" ] || ! [ -d "$job" ]; do sleep 0.02; done
          echo "$job" ;;
        qselect) echo 1.server; ls | grep '^[0-9]*.server$' || true ;;
        qstat)
          shift 2
          for job; do
            name=$(cat "$job/name" 2>/dev/null) || { echo "qstat: Unknown Job Id $job" >&2; code=153; continue; }
            [ -e "$job/runs" ] && state=R || state=Q
            printf 'Job Id: %s\\n    Job_Name = %s\\n    job_state = %s\\n\\n' "$job" "$name" "$state"
          done
          exit $code ;;
        qdel)
          [ -d "$1" ] || { echo "qdel: Unknown Job Id $1" >&2; exit 153; }
          if [ -e "$1/runs" ]; then kill -KILL -- "-$(cat "$1/session")" || true; else rm -r "$1"; fi ;;
        pbsdsh) shift 3; exec "$@" ;;
        esac
        """;

    @TempDir
    Path home;

    private Path commands;

    @BeforeEach
    void install() throws IOException {
        commands = Files.createDirectory(home.resolve("pbs"));
        for (String name : List.of("qsub", "qselect", "qstat", "qdel", "pbsdsh")) {
            assertTrue(
                    Files.writeString(commands.resolve(name), COMMAND).toFile().setExecutable(true));
        }
    }

    private List<String> jobs() {
        return Stream.of(commands.toFile().list())
                .filter(name -> name.matches("\\d+\\.server"))
                .toList();
    }

    @AfterEach
    void down() throws Exception {
        if (BackgroundNode.read(home.resolve("up")).isPresent()) {
            new Troupe(home).down();
        }
        await("no job is left", () -> jobs().isEmpty());
    }

    @Nested
    class Contract extends PilotContract {
        @Override
        protected NodeProvider.Factory factory() {
            return new PilotProvider.ForPbs();
        }

        @Override
        protected Map<String, Object> settings() {
            return Map.of("bin_directory", commands.toString(), "log_directory", home.toString(), "setup", QUICK_JVMS);
        }
    }

    @Test
    void aClusterOfJobsOnTwoMachinesGrowsReplacesALostNodeAndShrinks() throws Exception {
        Pilots.up(home, "type: pbs, bin_directory: " + commands, "{nodes: 2}")
                .growReplaceALostNodeAndShrink(this::jobs);
    }
}
