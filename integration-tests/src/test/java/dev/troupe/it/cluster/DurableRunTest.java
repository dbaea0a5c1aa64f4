package dev.troupe.it.cluster;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertNotEquals;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** What {@code troupe run --durable} runs again after an edit. */
@Tag("slow")
class DurableRunTest {
    private static final String APP = """
    import dev.troupe.*;

    static class Scale { static int of(int n) { return n * 10; } }

    static int noting(String log, String name, int value) throws IOException {
        Files.writeString(Path.of(log), name + " ", StandardOpenOption.CREATE, StandardOpenOption.APPEND);
        return value;
    }

    void main() throws Exception {
        String log = Path.of("log").toAbsolutePath().toString();
        String script = Path.of("step.sh").toAbsolutePath().toString();
        Files.deleteIfExists(Path.of(log));
        Files.createFile(Path.of(log));
        try (Cluster cluster = Cluster.open()) {
            Ref<Integer> first = cluster.submit(() -> noting(log, "first", 2));
            Ref<Integer> scaled = cluster.submit(n -> noting(log, "scaled", Scale.of(n)), first);
            IO.println(cluster.submit(n -> noting(log, "last", n + 1), scaled).get());
            IO.println(cluster.command(Command.of("sh", script, log)).get().stdout().strip());
        }
    }
    """;

    @Test
    void onlyWhatAnEditReachesRunsAgain(@TempDir Path folder) throws Exception {
        Shell shell = new Shell(folder, folder.resolve("home"), "local");
        Files.writeString(folder.resolve("App.java"), APP);
        Files.writeString(folder.resolve("step.sh"), "printf 'step ' >> $1; echo one");
        String run = "troupe run --cpus=1 --durable records App.java && cat log";

        assertEquals("21\none\nfirst scaled last step ", quiet(shell.output(run)));
        assertEquals("21\none\n", shell.output(run));

        Files.writeString(folder.resolve("App.java"), "// A remark.\n" + APP.replace("n * 10", "n * 20"));
        assertEquals("41\none\nscaled last ", shell.output(run));

        Files.writeString(folder.resolve("App.java"), APP.replace("n * 10", "n * 10 + 20"));
        Files.writeString(folder.resolve("step.sh"), "printf 'step ' >> $1; echo two");
        assertEquals("41\ntwo\nscaled step ", quiet(shell.output(run)));
    }

    @Test
    void anEditReachesParentsFollowersAndCatchersButGivesNobodyAnothersChild(@TempDir Path folder) throws Exception {
        String app = """
    import dev.troupe.*;

    static int version() { return 1; }

    static int fail() { throw new IllegalStateException("row " + version()); }

    static String child() { return Cluster.current().submit(() -> UUID.randomUUID().toString()).get(); }

    void main() throws Exception {
        String here = Path.of("").toAbsolutePath().toString();
        try (Cluster cluster = Cluster.open()) {
            IO.println(cluster.submit(() -> cluster.command(Command.of("sh", here + "/step.sh")).get().stdout().strip()).get());
            Ref<Void> written = cluster.run(() -> Files.writeString(Path.of(here, "side"), "side " + version()));
            IO.println(cluster.task().after(written).submit(() -> Files.readString(Path.of(here, "side"))).get());
            Ref<Integer> failed = cluster.submit(() -> fail());
            IO.println(cluster.submit(() -> {
                try {
                    return "" + failed.get();
                } catch (TaskFailedException e) {
                    return e.getCause().getMessage();
                }
            }).get());
            IO.println(cluster.submit(() -> "first " + child()).get());
            // more
            IO.println(cluster.submit(() -> "last " + child()).get());
        }
    }
    """;
        Shell shell = new Shell(folder, folder.resolve("home"), "local");
        String run = "troupe run --cpus=1 --durable records App.java";
        Files.writeString(folder.resolve("App.java"), app);
        Files.writeString(folder.resolve("step.sh"), "echo one");
        List<String> before = quiet(shell.output(run)).lines().toList();

        Files.writeString(
                folder.resolve("App.java"),
                app.replace("return 1;", "return 2;")
                        .replace("first ", "mended ")
                        .replace("// more", "IO.println(cluster.submit(() -> \"new \" + child()).get());"));
        Files.writeString(folder.resolve("step.sh"), "echo two");
        List<String> after = quiet(shell.output(run)).lines().toList();

        assertEquals(List.of("one", "side 1", "row 1"), before.subList(0, 3));
        assertEquals(List.of("two", "side 2", "row 2", before.get(3).replace("first", "mended")), after.subList(0, 4));
        assertNotEquals(before.get(4).replace("last", "new"), after.get(4));
        assertEquals(before.get(4), after.get(5));
    }

    @Test
    void fromAnotherFolderOnlyTasksThatCouldUseFilesRunAgain(@TempDir Path folder) throws Exception {
        Files.writeString(folder.resolve("App.java"), """
                import dev.troupe.*;

                void main() {
                    try (Cluster cluster = Cluster.open()) {
                        IO.println(cluster.submit(() -> UUID.randomUUID()).get());
                        IO.println(cluster.submit(() -> Files.readString(Path.of("in")) + " " + UUID.randomUUID()).get());
                    }
                }
                """);
        for (String name : List.of("a", "b")) {
            Files.writeString(Files.createDirectory(folder.resolve(name)).resolve("in"), name);
        }
        Shell shell = new Shell(folder, folder.resolve("home"), "local");
        String run = " && troupe run --cpus=1 --durable ../records ../App.java";

        String first = shell.output("cd a" + run);
        assertEquals(first, shell.output("cd a" + run));
        List<String> moved = shell.output("cd b" + run).lines().toList();
        assertEquals(first.lines().findFirst().orElseThrow(), moved.getFirst());
        assertEquals('b', moved.getLast().charAt(0));
    }

    @Test
    void aStaticStartTimeMakesNewTasksOnlyOfThoseThatDoMoreThanLogIt(@TempDir Path folder) throws Exception {
        Files.writeString(folder.resolve("App.java"), """
                import dev.troupe.*;

                static final long START = System.currentTimeMillis();

                static long elapsed() {
                    return System.currentTimeMillis() - START;
                }

                static void log(String line) {
                    System.out.printf("%s%n", line);
                }

                static UUID work() {
                    log("at " + elapsed() / 1000.0);
                    return UUID.randomUUID();
                }

                void main() {
                    try (Cluster cluster = Cluster.open()) {
                        IO.println(cluster.submit(() -> work()).get());
                        IO.println(cluster.submit(() -> elapsed() + " " + UUID.randomUUID()).get());
                        IO.println(cluster.submit(() -> START).get() == START);
                    }
                }
                """);
        Shell shell = new Shell(folder, folder.resolve("home"), "local");
        String run = "troupe run --cpus=1 --durable records App.java";

        List<String> first = quiet(shell.output(run)).lines().toList();
        List<String> second = quiet(shell.output(run)).lines().toList();
        assertEquals(first.getFirst(), second.getFirst());
        assertNotEquals(first.get(1), second.get(1));
        assertEquals("true", second.getLast());
    }

    private static String quiet(String output) {
        return output.replaceAll("(?m)^\\[task .*\n", "");
    }
}
