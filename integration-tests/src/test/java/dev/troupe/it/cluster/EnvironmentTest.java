package dev.troupe.it.cluster;

import static dev.troupe.it.cluster.Jobs.assertMentions;
import static org.junit.jupiter.api.Assertions.assertEquals;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** What programs are given on nodes that were started in an odd locale, or as a rank of another launcher's job. */
@Tag("slow")
class EnvironmentTest {
    /** The shell makes the bytes, so that this JVM's own locale has no say. */
    private static final String WORD = "word=$(printf 'caf\\303\\251-\\346\\227\\245'); ";

    private static final String TEXT = "caf\u00e9-\u65e5";
    private static final String PILOT =
            "SLURM_PROCID=3 SLURM_JOB_ID=7 PMI_RANK=3 PMIX_RANK=3 OMPI_COMM_WORLD_RANK=3 SLURM_CONF=/conf ";

    /** A rank has its own PMI_RANK, and not the pilot job's. */
    private static final String OWN_RANK = "0";

    private static final String SHOW = """
            #!/bin/sh
            touch "$2.$$" && rm "$2.$$"
            echo "$1 $2 ${LC_ALL-unset} ${LANG-unset} $SLURM_CONF$SLURM_PROCID$SLURM_JOB_ID$PMI_RANK$PMIX_RANK$OMPI_COMM_WORLD_RANK"
            """;

    private static final String APP = """
            import dev.troupe.*;
            import java.nio.file.*;

            public class App {
                public static void main(String[] args) throws Exception {
                    String word = args[0];
                    System.out.println("driver " + word + " " + System.getenv("LC_ALL") + " " + java.util.Locale.getDefault().getLanguage());
                    try (Cluster cluster = Cluster.open()) {
                        System.out.println(cluster.submit(() -> "task " + Path.of(word) + " " + System.getenv("LC_ALL") + " "
                                + System.getenv("SLURM_PROCID")).get());
                        Ref<Blob> show = cluster.putFile(Path.of("show"));
                        cluster.task().command(Command.of("sh", word, "command", word).input(word, show)).get();
                        cluster.task().env("LC_ALL", "POSIX").command(Command.of("sh", word, "own", word).input(word, show)).get();
                        cluster.task().command(Command.of("sh", word, "rank", word).input(word, show).ranks(1)).get();
                    }
                }
            }
            """;

    @TempDir
    Path folder;

    private Shell shell;

    @BeforeEach
    void writePrograms() throws Exception {
        shell = new Shell(folder, folder.resolve("home"), "");
        Path work = Files.createDirectory(folder.resolve("work"));
        Files.writeString(work.resolve("show"), SHOW);
        Files.writeString(work.resolve("App.java"), APP);
    }

    private String in(String locale, String line) {
        return WORD + "cd work; unset TROUPE_CLUSTER LC_ALL LC_CTYPE LANG; export " + PILOT + locale + "; " + line;
    }

    @ParameterizedTest
    @CsvSource({"LC_ALL=C, C unset", "LANG=POSIX, unset POSIX", "LANG=C.UTF-8 LC_TIME=xx_XX.UTF-8, unset C.UTF-8"})
    void aRankGetsItsArgumentAndTheUsersLocale(String locale, String seen) throws Exception {
        assertEquals(
                "rank " + TEXT + " " + seen + " /conf" + OWN_RANK + "\n",
                shell.output(in(locale, "troupe exec -n 1 sh show rank \"$word\"")));
    }

    @Test
    void aSubmittedDriverAndAllItsWorkGetTheirArgumentsAndTheUsersLocale() throws Exception {
        try {
            String log = shell.output(in(
                    "LC_ALL=C",
                    "troupe up --port 0 --cpus 2 >&2 && id=$(troupe submit --working-dir . App.java \"$word\")"
                            + " && troupe logs -f $id"));

            assertEquals(
                    List.of(
                            "command " + TEXT + " C unset /conf",
                            "driver " + TEXT + " C en",
                            "own " + TEXT + " POSIX unset /conf",
                            "rank " + TEXT + " C unset /conf" + OWN_RANK,
                            "task " + TEXT + " C null"),
                    log.lines()
                            .map(line -> line.replaceFirst("^(\\(.*?\\)|\\[.*?]) ", ""))
                            .filter(line -> !line.startsWith("troupe"))
                            .sorted()
                            .toList(),
                    log);
        } finally {
            shell.run(in("LC_ALL=C", "troupe down"));
        }
    }

    @Test
    void aTrialGetsItsValue() throws Exception {
        Files.writeString(folder.resolve("work/trial"), "sh show trial \"$1\" > \"$2\"; echo '{\"loss\": 1}'\n");
        Files.writeString(folder.resolve("work/experiment.yaml"), """
                command: [sh, trial, "{x}", "%s"]
                space: {x: {grid: ["%s"]}}
                minimize: loss
                """.formatted(folder.resolve("seen"), TEXT));

        shell.output(in("LANG=xx_XX.UTF-8", "troupe tune experiment.yaml"));

        assertEquals("trial " + TEXT + " unset xx_XX.UTF-8 /conf\n", shell.read("seen"));
    }

    @Test
    void bytesThatAreNotTextAreRefused() throws Exception {
        Shell.Ended ended = shell.run(in("LC_ALL=C", "troupe exec echo \"$(printf 'caf\\351')\""));

        assertEquals(1, ended.code());
        assertMentions(ended.err(), "has bytes that are not text in UTF-8");
    }

    @Test
    void aDriverUnderPlainJavaIsRightOrToldWhy() throws Exception {
        Files.writeString(folder.resolve("work/Plain.java"), """
                import dev.troupe.*;

                public class Plain {
                    public static void main(String[] args) {
                        try (Cluster cluster = Cluster.builder().classPath(java.util.List.of()).open()) {
                            String word = "caf\\u00e9";
                            System.out.println(cluster.command(Command.of("echo", word)).get().stdout().equals(word + "\\n"));
                            for (Command each : new Command[] {Command.of("echo", args[0]), Command.of("echo", word).ranks(1)}) {
                                try {
                                    cluster.command(each).get();
                                } catch (RuntimeException e) {
                                    System.out.println(e.getMessage());
                                }
                            }
                        }
                    }
                }
                """);

        String out = shell.output(in(
                "LC_ALL=C",
                "$JAVA_HOME/bin/java $TROUPE_JAVA_OPTS -cp '" + Program.CHECKOUT
                        + "/cli/target/lib/*' Plain.java \"$word\""));

        assertMentions(out, "true\n", "has bytes that are not text in US-ASCII", "cannot be written in US-ASCII");
    }
}
