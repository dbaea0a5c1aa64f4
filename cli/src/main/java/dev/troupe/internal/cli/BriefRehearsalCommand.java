package dev.troupe.internal.cli;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.troupe.internal.process.OwnedProcess;
import dev.troupe.internal.spawn.AotCache;
import dev.troupe.internal.spawn.Folders;
import dev.troupe.internal.spawn.FreePorts;
import dev.troupe.internal.spawn.TroupeCommand;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.Callable;
import java.util.stream.Stream;
import picocli.CommandLine.Command;

/** Does once what the commands that only talk to a node do. The node is another process, so its classes stay out of their cache. */
@Command(name = AotCache.BRIEF_TRAINING, hidden = true)
final class BriefRehearsalCommand implements Callable<Integer> {
    /** Says to its launcher what the host of libpmix says for a rank. */
    private static final String PMIX_RANK = """
            exec 3<>/dev/tcp/${PMI_PORT/://}
            printf 'cmd=%s\\n' "initack pmiid=$PMI_ID" 'init pmix=1' pmix_layout finalize >&3
            while read -r -t 60 line <&3 && [[ $line != *finalize_ack* ]]; do :; done
            """;

    @Override
    public Integer call() throws IOException {
        RehearseCommand.endWithParent();
        int port = FreePorts.findFree(Set.of());
        List<String> line = new ArrayList<>(TroupeCommand.line(List.of("-XX:TieredStopAtLevel=1")));
        line.addAll(List.of("node", "--head", "--cpus=2", "--object-store-memory=16m", "--port=" + port));
        Path results = Files.createTempDirectory("troupe-rehearsal");
        try (OwnedProcess head =
                        OwnedProcess.start(new ProcessBuilder(line).redirectError(ProcessBuilder.Redirect.INHERIT));
                BufferedReader output = new BufferedReader(new InputStreamReader(head.output(), UTF_8))) {
            String cluster =
                    "--cluster=" + Objects.toString(output.readLine(), "").replace("ready ", "");
            int code = Stream.of(
                            new String[] {"exec", cluster, "-n", "2", "--output=tag", "echo"},
                            new String[] {"exec", cluster, "-n", "3", "--oversubscribe", "bash", "-c", PMIX_RANK},
                            new String[] {"map", cluster, "--range=1-3", "--results=" + results, "true"},
                            new String[] {"status", cluster},
                            new String[] {"list", "jobs", cluster})
                    .mapToInt(words -> Main.execute(Main.commandLine(words), words))
                    .sum();
            head.signal("TERM");
            var _ = output.readLine();
            return code;
        } finally {
            Folders.delete(results);
        }
    }
}
