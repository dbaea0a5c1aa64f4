// Finds the commonest words of a folder's files with tr, sort, uniq and head. Every step is cached: kill it midway, run
// it again, and it goes on where it was. Change one file, and only the steps that depend on it run.
//
//   troupe run examples/Pipeline.java FOLDER [SECONDS_TO_PAUSE_IN_EACH_STEP]

import dev.troupe.Blob;
import dev.troupe.Cluster;
import dev.troupe.Command;
import dev.troupe.CommandRef;
import dev.troupe.Ref;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

public final class Pipeline {
    private static final String OUTPUT = "out";

    private final Cluster cluster;
    private final String pause;
    private final Map<CommandRef, String> steps = new LinkedHashMap<>();

    private Pipeline(Cluster cluster, String pause) {
        this.cluster = cluster;
        this.pause = pause;
    }

    public static void main(String[] args) throws IOException {
        if (args.length == 0 || !Files.isDirectory(Path.of(args[0]))) {
            System.err.println("usage: troupe run Pipeline.java FOLDER [SECONDS_TO_PAUSE_IN_EACH_STEP]");
            System.exit(2);
        }
        try (Stream<Path> entries = Files.list(Path.of(args[0]));
                Cluster cluster = Cluster.open()) {
            new Pipeline(cluster, args.length > 1 ? args[1] : "0")
                    .run(entries.filter(Files::isRegularFile).sorted().toList());
        }
    }

    private void run(List<Path> files) throws IOException {
        Map<String, Ref<Blob>> sorted = new LinkedHashMap<>();
        for (Path file : files) {
            Ref<Blob> words = step(
                    "split " + file.getFileName(),
                    "tr -cs A-Za-z '\\n' < text | tr A-Z a-z",
                    Map.of("text", cluster.putFile(file)));
            sorted.put(
                    "part" + sorted.size(), step("sort " + file.getFileName(), "sort words", Map.of("words", words)));
        }
        Ref<Blob> counts =
                step("count", "sort -m " + String.join(" ", sorted.keySet()) + " | grep . | uniq -c", sorted);
        Ref<Blob> top = step("rank", "sort -k1,1nr -k2 counts | head", Map.of("counts", counts));

        for (CommandRef step : Ref.asCompleted(steps.keySet())) {
            step.get();
            System.err.println("finished " + steps.get(step));
        }
        try (var content = top.get().open()) {
            content.transferTo(System.out);
        }
    }

    /** Submits a line of the shell, and returns the ref of what it will print. */
    private Ref<Blob> step(String name, String line, Map<String, Ref<Blob>> inputs) {
        String script = "echo \"running $1\" >&2; sleep \"$2\"; export LC_ALL=C; " + line;
        Command command = Command.of("sh", "-c", script, "sh", name, pause).stdoutTo(OUTPUT);
        for (Map.Entry<String, Ref<Blob>> input : inputs.entrySet()) {
            command = command.input(input.getKey(), input.getValue());
        }
        CommandRef step = cluster.task().cached("1").command(command);
        steps.put(step, name);
        return step.file(OUTPUT);
    }
}
