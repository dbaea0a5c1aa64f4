package dev.troupe.internal.program;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.troupe.CommandFailedException;
import dev.troupe.internal.home.ProcessRecord;
import dev.troupe.tune.Params;
import dev.troupe.tune.Trial;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.PrintStream;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.RepeatedTest;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

@Tag("slow")
class ProgramRunTest {
    @TempDir
    Path folder;

    private final ByteArrayOutputStream output = new ByteArrayOutputStream();
    private final FakeTrial trial = new FakeTrial();

    private static final class Stop extends Error {
        private static final long serialVersionUID = 1;
    }

    private static final class FakeTrial implements Trial {
        final List<Map<String, ? extends Number>> reports = new ArrayList<>();
        final List<String> checkpoints = new ArrayList<>();
        Optional<Path> restored = Optional.empty();
        Runnable afterReport = () -> {};

        @Override
        public String id() {
            return "t7";
        }

        @Override
        public Params params() {
            return Params.of(Map.of("rate", 0.5));
        }

        @Override
        public int iteration() {
            return reports.size() + (restored.isPresent() ? 1 : 0);
        }

        @Override
        public void report(Map<String, ? extends Number> metrics) {
            reports.add(metrics);
            afterReport.run();
        }

        @Override
        public void report(Map<String, ? extends Number> metrics, Object checkpoint) {
            throw new AssertionError("a program's checkpoint is a folder");
        }

        @Override
        public void reportDirectory(Map<String, ? extends Number> metrics, Path folder) {
            try {
                checkpoints.add(Files.readString(folder.resolve("model")).strip());
            } catch (IOException e) {
                throw new UncheckedIOException(e);
            }
            report(metrics);
        }

        @Override
        public <T> Optional<T> checkpoint(Class<T> type) {
            throw new AssertionError("a program's checkpoint is a folder");
        }

        @Override
        public Optional<Path> checkpointDirectory() {
            return restored;
        }
    }

    private void run(String script) throws IOException, InterruptedException {
        Files.writeString(folder.resolve("train.sh"), script);
        List<ArgumentTemplate> command =
                Stream.of("sh", "train.sh", "{rate}").map(ArgumentTemplate::new).toList();
        new ProgramRun(
                        new TrialProgram(
                                List.of(command), Map.of("COLOUR", "red"), List.of("rate"), List.of("loss", "memory")),
                        trial,
                        folder,
                        new PrintStream(output, true, UTF_8))
                .run();
    }

    private String failureOf(String script) {
        return assertThrows(CommandFailedException.class, () -> run(script)).getMessage();
    }

    @Test
    void aCheckpointMayBeOneFileThatIsRewritten() throws Exception {
        run("""
                for step in 1 2 3; do
                  echo $step > model
                  echo '{"loss": 1, "checkpoint": "model"}'
                done
                """);

        assertEquals(List.of("1", "2", "3"), trial.checkpoints);
    }

    @Test
    void aCheckpointFileThatIsStillOpenFailsTheTrial() {
        String failure = failureOf("""
                exec 3> model
                echo 1 >&3
                echo '{"loss": 1, "checkpoint": "model"}'
                """);

        assertTrue(failure.contains("had model there open for writing"), failure);
    }

    @Test
    void onlyObjectsThatHoldTheMetricAreReports() throws Exception {
        run("""
                echo starting
                echo '{"epochs": 3}'
                echo '{"loss": NaN, "up": Infinity, "down": -Infinity, "note": "x", "deep": {"loss": 1}, "ok": true}'
                echo '{"loss": 1} and more'
                echo '{"loss": 2'
                printf '50%%\\r {"loss": 1e-3}\\r\\n'
                printf '{"loss": %s}' $1
                """);

        assertEquals(
                List.of(
                        Map.of("loss", Double.NaN, "up", Double.POSITIVE_INFINITY, "down", Double.NEGATIVE_INFINITY),
                        Map.of("loss", 0.001),
                        Map.of("loss", 0.5)),
                trial.reports);
        assertEquals("starting\n{\"epochs\": 3}\n{\"loss\": 1} and more\n{\"loss\": 2\n50%\n", output.toString(UTF_8));
    }

    @Test
    void noPartOfAnOverlongLineIsAReport() throws Exception {
        run("printf 'x%1100000s{\"loss\": 1}\\n' ''; echo '{\"loss\": 2}'");

        assertEquals(List.of(Map.of("loss", 2.0)), trial.reports);
    }

    @Test
    void aRestartedProgramFindsItsCheckpointAndNeedNotReport() throws Exception {
        trial.restored = Optional.of(folder.resolve("last"));
        run("echo $TROUPE_CHECKPOINT_DIR $TROUPE_TRIAL_ID $PYTHONUNBUFFERED $COLOUR");

        assertEquals(folder.resolve("last") + " t7 1 red\n", output.toString(UTF_8));
    }

    @Test
    void allThatCameBeforeAFailureIsReported() {
        String message = failureOf("""
                mkdir saved; echo 1 > saved/model
                for i in $(seq 100); do echo '{"loss": 1, "checkpoint": "saved"}'; done
                echo out of luck >&2
                exit 3
                """);

        assertEquals("sh exited with code 3. Its standard error ends:\nout of luck", message);
        assertEquals(Collections.nCopies(100, "1"), trial.checkpoints);
    }

    @Test
    void aProgramThatNeverReportsTheMetricFailsWithWhatItDidReport() {
        assertEquals(
                "sh never reported loss, only val_loss, epoch", failureOf("echo '{\"val_loss\": 1, \"epoch\": 1}'"));
        assertTrue(failureOf("echo \"{'loss': 1}\"").endsWith("such as {\"loss\": 0.5}, unlike {'loss': 1}"));
    }

    @Test
    void aCheckpointMustBeAFolderOrAFile() {
        assertTrue(failureOf("echo '{\"loss\": 1, \"checkpoint\": \"/dev/null\"}'")
                .startsWith("sh named the checkpoint '/dev/null', which is not a folder or a file"));
    }

    /** Runs eight epochs that take no time, so that only a program that is held has its checkpoints copied. */
    private static String epochs(String body) {
        return """
                save() { mkdir -p $1; echo $i > $1/model; echo $i >> $1/model; }
                say() { echo "{\\"loss\\": $i, \\"checkpoint\\": \\"$1\\"}"; }
                train() { for i in 1 2 3 4 5 6 7 8; do %s; done; }
                """.formatted(body);
    }

    private void assertEachCheckpointIsOfItsIteration(int count) {
        assertEquals(IntStream.rangeClosed(1, count).mapToObj(i -> i + "\n" + i).toList(), trial.checkpoints);
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "save ck; say ck",
                "save ck; say ck >> /dev/stdout; echo next",
                "save ck; say ck > line; cat line",
                "save ck$i; rm -rf ck$((i - 2)); say ck$i",
                "save ck$i; say ck$i; rm -rf ck$i",
                "save ck$i; ln -sfn ck$i last; say last"
            })
    void aProgramThatReusesOrRemovesItsFoldersIsHeldWhileTheyAreCopied(String body) throws Exception {
        run(epochs(body) + "train");

        assertEachCheckpointIsOfItsIteration(8);
    }

    @ParameterizedTest
    @ValueSource(strings = {"train > all; cat all", "train | cat", "setsid -w sh -c '. ./epochs; train'"})
    void lateReportsOfFoldersThatAreKeptAreBelieved(String how) throws Exception {
        Files.writeString(folder.resolve("epochs"), epochs("save ck$i; say ck$i"));
        run(". ./epochs; " + how);

        assertEachCheckpointIsOfItsIteration(8);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '#', textBlock = """
            save ck; say ck                            # train > all; cat all # output is buffered
            save ck$((i % 2)); say ck$((i % 2))        # train > all; cat all # output is buffered
            save ck$i; rm -rf ck$((i - 2)); say ck$i   # train > all; cat all # or is one no more
            save ck; say ck                            # train | tee log      # straight to standard output
            exec 3> model; say .                       # train                # had model there open for writing
            """)
    void aCopyThatMayBeOfAnotherIterationFailsTheTrialAndIsNotStored(String body, String how, String cause) {
        String message = failureOf(epochs(body) + how);

        assertTrue(message.contains(cause), message);
        assertEquals(List.of(), trial.checkpoints);
    }

    /** A sleep on the monotonic clock has the same first argument as a write to standard output. */
    @RepeatedTest(20)
    void aWriterThatCannotBeHeldNeverHasALaterIterationStored() throws Exception {
        Files.writeString(folder.resolve("train.pl"), """
                use Time::HiRes qw(clock_nanosleep CLOCK_MONOTONIC);
                open OUT, ">&=3"; mkdir "ck";
                for $i (1..3) {
                  open MODEL, ">ck/model"; print MODEL "$i\\n$i"; close MODEL;
                  clock_nanosleep(CLOCK_MONOTONIC, 1e8);
                  syswrite OUT, qq({"loss": $i, "checkpoint": "ck"}\\n);
                }
                """);
        try {
            run("setsid -w perl train.pl 3>&1 > /dev/null");
        } catch (CommandFailedException e) {
            assertTrue(String.valueOf(e.getMessage()).contains("named the checkpoint 'ck'"), e::getMessage);
        }

        assertEachCheckpointIsOfItsIteration(trial.checkpoints.size());
    }

    /** Perl buffers its output. */
    private void runPerl(String body) throws Exception {
        Files.writeString(folder.resolve("train.pl"), """
                use File::Path qw(make_path remove_tree);
                sub put { open MODEL, ">$_[0]"; print MODEL "$i\\n$i"; close MODEL }
                sub save { make_path $_[0]; put "$_[0]/model" }
                sub swap_file { make_path "ck"; put "ck/new"; rename "ck/new", "ck/model" }
                sub swap_folder { save "new"; remove_tree "ck"; rename "new", "ck" }
                sub report { print qq({"loss": $i, "checkpoint": "$_[0]"}\\n) }
                sub flush { STDOUT->flush }
                for $i (1..3) { %s }
                """.formatted(body));
        run("perl train.pl");
    }

    @ParameterizedTest
    @ValueSource(strings = {"save 'ck'", "swap_file", "swap_folder"})
    void aLoneReportThatIsFlushedOnlyAfterTheNextSaveFailsTheTrial(String save) {
        String message = assertThrows(CommandFailedException.class, () -> runPerl(save + "; flush; report 'ck'"))
                .getMessage();

        assertTrue(message.contains("was saved twice with no report between"), message);
        assertEquals(List.of(), trial.checkpoints);
    }

    @Test
    void checkpointsFromBeforeALateFlushAreKept() {
        assertThrows(CommandFailedException.class, () -> runPerl("save 'ck'; flush; report 'ck'; flush if $i != 2"));

        assertEachCheckpointIsOfItsIteration(1);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '#', textBlock = """
            save 'ck' if $i != 2; flush; report 'ck'; flush if $i == 1                         # 1
            swap_file if $i != 2; flush; report 'ck'; flush if $i == 1                         # 1
            swap_folder if $i != 2; flush; report 'ck'; flush if $i == 1                       # 1
            if ($i == 1) { print qq({"loss": 1}\\n) } else { save 'ck'; flush; report 'ck' }   # 0
            """)
    void aSaveThatIsSkippedAsTheFlushesTurnLateFailsTheTrial(String body, int stored) {
        String message =
                assertThrows(CommandFailedException.class, () -> runPerl(body)).getMessage();

        assertTrue(message.contains("still in its buffer when it saved"), message);
        assertEachCheckpointIsOfItsIteration(stored);
    }

    /** The kernel may run the reader before it has sent the signal that stops the program, about one time in fifty. */
    @RepeatedTest(100)
    void aSkippedSaveIsSeenHoweverEarlyTheReaderIsWoken() {
        aSaveThatIsSkippedAsTheFlushesTurnLateFailsTheTrial(
                "swap_file if $i != 2; flush; report 'ck'; flush if $i == 1", 1);
    }

    @Test
    void aJvmWhoseFirstReportHasNoSaveAndComesLateFailsTheTrial() throws Exception {
        Files.writeString(folder.resolve("Train.java"), """
                void main() throws IOException {
                    PrintWriter out = new PrintWriter(System.out);
                    out.println("{\\"loss\\": 1}");
                    for (int i = 2; i <= 4; i++) {
                        Files.writeString(Files.createDirectories(Path.of("ck")).resolve("model"), "" + i);
                        out.flush();
                        out.println("{\\"loss\\": 1, \\"checkpoint\\": \\"ck\\"}");
                    }
                    out.flush();
                }
                """);

        String message = failureOf("exec " + Path.of(System.getProperty("java.home"), "bin", "java") + " Train.java");

        assertTrue(message.contains("before a report that did not name it"), message);
        assertEquals(List.of(), trial.checkpoints);
    }

    @Test
    @Tag("servers")
    void aReportThatWaitsInAStaticBufferIsSeen() throws Exception {
        Files.writeString(folder.resolve("train.c"), """
                #include <stdio.h>
                static char buffer[4096];
                int main(void) {
                    setvbuf(stdout, buffer, _IOFBF, sizeof buffer);
                    for (int i = 1; i <= 4; i++) {
                        if (i != 2) { FILE *model = fopen("ck/model", "w"); fprintf(model, "%d\\n%d", i, i); fclose(model); }
                        fflush(stdout);
                        printf("{\\"loss\\": %d, \\"checkpoint\\": \\"ck\\"}\\n", i);
                        if (i == 1) fflush(stdout);
                    }
                }
                """);

        String message = failureOf("mkdir ck && cc train.c && exec ./a.out");

        assertEachCheckpointIsOfItsIteration(1);
        assertTrue(message.contains("still in its buffer when it saved"), message);
    }

    /** Runs four epochs, each of which may use {@code out}, {@code save(i)} and its {@code line}. */
    private void runJava(String options, String out, String loss, String body) throws Exception {
        Files.writeString(folder.resolve("Train.java"), """
                void save(int i) throws IOException {
                    Files.writeString(Files.createDirectories(Path.of("ck")).resolve("model"), i + "\\n" + i);
                }
                void main() throws Exception {
                    var out = %s;
                    for (int i = 1; i <= 4; i++) {
                        String line = "{\\"loss\\": " + %s + ", \\"checkpoint\\": \\"ck\\"}";
                        %s;
                    }
                    out.flush();
                }
                """.formatted(out, loss, body));
        run("exec " + Path.of(System.getProperty("java.home"), "bin", "java") + " " + options + " Train.java");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '#', textBlock = """
            -Xmx200m                     # new PrintWriter(System.out)                             # i
            -Xmx8g                       # new PrintWriter(System.out)                             # 1
            -XX:-UseCompressedOops       # new PrintWriter(new OutputStreamWriter(System.out))     # i
            -XX:+UseCompactObjectHeaders # new PrintStream(new BufferedOutputStream(System.out))   # 1
            -XX:+UseZGC                  # new PrintWriter(System.out)                             # i
            """)
    void aJvmThatSkipsASaveAsItsFlushesTurnLateFailsAtOnce(String options, String out, String loss) {
        String late = "if (i != 2) save(i); out.flush(); out.println(line); if (i == 1) out.flush(); System.gc()";

        String message = assertThrows(CommandFailedException.class, () -> runJava(options, out, loss, late))
                .getMessage();

        assertEachCheckpointIsOfItsIteration(1);
        assertTrue(message.contains("still in its buffer when it saved"), message);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '#', textBlock = """
            -Xmx200m         # System.out                  # i # save(i); out.println(line); System.gc()
            -XX:+UseZGC      # System.out                  # 1 # save(i); out.println(line)
            -XX:+UseSerialGC # new PrintWriter(System.out) # 1 # save(i); out.println(line); out.flush(); System.gc()
            -Xmx8g           # System.out                  # i # line = "%s%n".formatted(line); save(i); out.print(line)
            -Xmx8g           # System.out                  # i # try (var log = new PrintWriter("log")) { log.println(line); } save(i); out.println(line)
            """)
    void aJvmThatFlushesEachReportIsBelieved(String options, String out, String loss, String body) throws Exception {
        runJava(options, out, loss, body);

        assertEachCheckpointIsOfItsIteration(4);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '#', textBlock = """
            new PrintWriter(System.out, true) # save(i); out.println(line)
            System.out # save(i); java.util.logging.Logger.getGlobal().info(line); out.println(line)
            System.out # java.util.logging.Logger.getGlobal().info(line); save(i); out.println(line)
            """)
    void aJvmThatFlushesByItselfOrLogsItsReportsIsBelieved(String out, String body) throws Exception {
        runJava("-Xmx200m", out, "i", body);

        assertEachCheckpointIsOfItsIteration(4);
    }

    @Test
    @Tag("slow")
    void aJvmWithALargeHeapIsBelieved() throws Exception {
        String fill = "if (i == 1) System.getProperties().put(0, new Random(1).doubles(1 << 27).toArray());";

        runJava("-Xmx2g", "System.out", "i", fill + "save(i); out.println(line)");

        assertEachCheckpointIsOfItsIteration(4);
    }

    /** The program pauses after each save, as it may report from a thread that cannot be held. */
    private void runGo(String body) throws Exception {
        Files.writeString(folder.resolve("train.go"), """
                package main
                import ("bufio"; "fmt"; "io"; "os"; "time")
                var _ = io.Discard
                func save(i int) {
                    os.MkdirAll("ck", 0777)
                    file, _ := os.Create("ck/model")
                    model := bufio.NewWriter(file)
                    fmt.Fprintf(model, "%%d\\n%%d", i, i)
                    model.Flush()
                    file.Close()
                    time.Sleep(30 * time.Millisecond)
                }
                func line(i int) string { time.Sleep(30 * time.Millisecond); return fmt.Sprintf(`{"loss": %%d, "checkpoint": "ck"}`, i) }
                func main() { %s; time.Sleep(100 * time.Millisecond) }
                """.formatted(body));
        Path installed = Path.of(System.getProperty("user.home"), ".cache/troupe-ci/go/bin/go");
        run("CGO_ENABLED=0 '" + (Files.exists(installed) ? installed : "go")
                + "' build -o train train.go && exec ./train");
    }

    @Test
    @Tag("servers")
    void aGoProgramThatPrintsStraightAwayIsBelieved() throws Exception {
        runGo("for i := 1; i <= 4; i++ { save(i); fmt.Println(line(i)); line(i) }");

        assertEachCheckpointIsOfItsIteration(4);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '#', textBlock = """
            os.Stdout
            io.MultiWriter(io.Discard, os.Stdout)
            """)
    @Tag("servers")
    void aGoProgramThatBuffersItsReportsMayNotReuseAFolder(String target) {
        String late =
                "out := bufio.NewWriter(" + target + "); for i := 1; i <= 4; i++ { if i != 2 { save(i) }; out.Flush();"
                        + " fmt.Fprintln(out, line(i)); if i == 1 { out.Flush(); line(i) } }; out.Flush()";

        String message =
                assertThrows(CommandFailedException.class, () -> runGo(late)).getMessage();

        assertEachCheckpointIsOfItsIteration(1);
        assertTrue(message.contains("print each with fmt.Println"), message);
    }

    @Test
    void aProgramWhoseBufferIsSeenNeedNotNameEachSave() throws Exception {
        runPerl("save 'ck'; $i == 3 ? report 'ck' : print qq({\"loss\": 1}\\n); flush");

        assertEquals(List.of("3\n3"), trial.checkpoints);
    }

    @RepeatedTest(5)
    void twoSavesStraightAfterTheFolderIsMadeAreBothSeen() throws Exception {
        Files.writeString(folder.resolve("train.pl"), """
                mkdir "ck";
                for $i (1..3) {
                  open MODEL, ">ck/model"; print MODEL $i; close MODEL;
                  $| = 1; $| = 0; print qq({"loss": $i, "checkpoint": "ck"}\\n);
                }
                """);

        assertTrue(failureOf("exec perl train.pl").contains("was saved twice"));
        assertEquals(List.of(), trial.checkpoints);
    }

    @Test
    void aVariableThatAShellWouldDropReachesTheProgram() throws Exception {
        List<ArgumentTemplate> command =
                Stream.of("printenv", "a.b").map(ArgumentTemplate::new).toList();
        TrialProgram program = new TrialProgram(List.of(command), Map.of("a.b", "c d"), List.of(), List.of("loss"));
        trial.restored = Optional.of(folder);

        new ProgramRun(program, trial, folder, new PrintStream(output, true, UTF_8)).run();

        assertEquals("c d\n", output.toString(UTF_8));
    }

    @Test
    void aFolderThatABufferingProgramNamesAgainUnsavedFailsTheTrial() {
        String message = assertThrows(
                        CommandFailedException.class, () -> runPerl("save 'ck' if $i == 1; report 'ck'; flush"))
                .getMessage();

        assertTrue(message.contains("name it only after a save"), message);
        assertEachCheckpointIsOfItsIteration(1);
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "save 'ck'; report 'ck'",
                "swap_file; report 'ck'",
                "swap_folder; report 'ck'",
                "remove_tree 'runs'; save 'runs/ck'; report 'runs/ck'",
                "save $i; save $i; report $i"
            })
    void aBufferingProgramThatFlushesEachReportIsBelieved(String body) throws Exception {
        runPerl(body + "; flush");

        assertEachCheckpointIsOfItsIteration(3);
    }

    @Test
    void anUnbufferedProgramMaySaveMoreOrLessOftenThanItReports() throws Exception {
        Files.writeString(folder.resolve("train.py"), """
                import json, os
                os.mkdir("ck")
                for saves in [0, 1], [], [2, 3]:
                    for step in saves:
                        with open("ck/model", "w") as model:
                            model.write(str(step))
                    print(json.dumps({"loss": 1, "checkpoint": "ck"}))
                """);
        run("python3 train.py");

        assertEquals(List.of("1", "1", "3"), trial.checkpoints);
    }

    @Test
    void aJvmInAnotherGroupIsHeldToo() throws Exception {
        Files.writeString(folder.resolve("Train.java"), """
                void main() throws IOException {
                    Path model = Files.createDirectories(Path.of("ck")).resolve("model");
                    for (int i = 1; i <= 8; i++) {
                        Files.writeString(model, i + "\\n" + i);
                        IO.println("{\\"loss\\": 1, \\"checkpoint\\": \\"ck\\"}");
                    }
                }
                """);
        run("setsid -w " + Path.of(System.getProperty("java.home"), "bin", "java") + " Train.java; true");

        assertEachCheckpointIsOfItsIteration(8);
    }

    @Test
    void aLongWriteIsNotCutShort() throws Exception {
        run("perl -e 'syswrite STDOUT, \"x\" x 500000 . \"\\n\"'; echo '{\"loss\": 1}'");

        assertEquals(500_001, output.size());
    }

    @Test
    void aLossThatDivergesIsNotMistakenForTheOneBefore() throws Exception {
        run("for x in .5 -nan inf -inf '\"NaN\"'; do echo \"{\\\"loss\\\": $x}\"; done");

        assertEquals(
                List.of(0.5, Double.NaN, Double.POSITIVE_INFINITY, Double.NEGATIVE_INFINITY, Double.NaN),
                trial.reports.stream().map(report -> report.get("loss")).toList());
        assertTrue(failureOf("echo '{\"loss\": 1}'; echo '{\"step\": 2, \"loss\": null}'")
                .startsWith("sh ended with no number for loss"));
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "saving...{\"loss\": 0.9}",
                "{\"loss\": \"0.9\"}",
                "{\"step\": 2, \"loss\": [0.9]}",
                "{'loss': 0.9}",
                "{\"memory\": 9}",
                "{\"loss\": 0.2, \"memory\": null}"
            })
    void aLastValueThatIsNotUnderstoodFailsTheTrial(String last) throws IOException {
        Files.writeString(folder.resolve("lines"), "{\"loss\": 0.1, \"memory\": 1}\n" + last + "\n");

        String failure = failureOf("cat lines");

        assertTrue(failure.startsWith("sh ended with no number for ") && failure.contains(last), failure);
    }

    @Test
    void aSummaryMayRepeatTheBestOfMoreValuesThanAreRemembered() {
        ReportParser parser = new ReportParser(List.of("loss"));
        for (int loss = 1; loss <= 25_000; loss++) {
            assertTrue(parser.read("{\"loss\": " + loss + "}").isPresent());
        }

        assertEquals(Optional.empty(), parser.read("{'loss': 1}"));

        assertEquals(Optional.empty(), parser.whyUnfinished());
    }

    @Test
    void aClosingSummaryThatAgreesWithTheLastReportIsOnlyOutput() throws Exception {
        Files.writeString(folder.resolve("lines"), """
                {'loss': 7}
                {"loss": 0.12345}
                {'loss': np.float64(0.123)}
                {'loss': [0.5, 0.12345]}
                Test set: {'loss': 0.35}
                Saved with {'optimizer': 'adam', 'loss': 'mse'}
                {"best": {"loss": 0.01}}
                """);

        run("cat lines");

        assertEquals(List.of(Map.of("loss", 0.12345)), trial.reports);
    }

    @Test
    void aStoppedProgramHasTimeToEndThoughItsWrapperDiesAtOnce() throws IOException {
        trial.afterReport = () -> {
            throw new Stop();
        };
        Files.writeString(folder.resolve("inner.sh"), """
                trap 'sleep 0.2; echo tidied; exit' TERM
                echo '{"loss": 1}'
                while :; do sleep 0.1; done 2> /dev/null
                """);

        assertThrows(Stop.class, () -> run("sh inner.sh; echo never"));
        assertEquals("tidied\n", output.toString(UTF_8));
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void aStopOrAnInterruptEndsTheProgramAndItsChildren(boolean interrupt) throws Exception {
        List<ProcessRecord> family = new ArrayList<>();
        trial.afterReport = () -> {
            Stream.of("loss", "child")
                    .map(name -> ProcessHandle.of(
                                    trial.reports.getFirst().get(name).longValue())
                            .orElseThrow())
                    .forEach(process -> family.add(ProcessRecord.of(process).orElseThrow()));
            if (!interrupt) {
                throw new Stop();
            }
            Thread.currentThread().interrupt();
        };

        Class<? extends Throwable> expected = interrupt ? InterruptedException.class : Stop.class;
        assertThrows(expected, () -> run("sleep 600 & echo \"{\\\"loss\\\": $$, \\\"child\\\": $!}\"; wait"));
        assertEquals(2, family.size());
        while (family.stream().anyMatch(ProcessRecord::isAlive)) {
            assertFalse(Thread.interrupted(), "the processes live on");
        }
    }
}
