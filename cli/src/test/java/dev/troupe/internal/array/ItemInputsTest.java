package dev.troupe.internal.array;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertNotNull;
import static org.junit.jupiter.api.Assertions.assertNull;
import static org.junit.jupiter.api.Assertions.assertTrue;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.troupe.internal.command.ItemCommand;
import dev.troupe.internal.process.OwnedProcess;
import dev.troupe.internal.watch.FileStamps;
import dev.troupe.internal.watch.InputUse;
import dev.troupe.internal.watch.PlaceUse;
import dev.troupe.internal.watch.PlaceWatch;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.FileTime;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Runs real programs as the item {@code s1}, which their scripts have as {@code $0}. One that says {@code pause} is edited under there. */
@EnabledOnOs(OS.LINUX)
@Timeout(60)
class ItemInputsTest {
    @TempDir
    Path data;

    @TempDir
    Path scratch;

    private ResultsFolder results;
    private boolean watched = true;
    private String itemsName = "s1";
    private List<String> argv = List.of("run", "{}");
    private String editedAtPause = "s1/a.fq";
    private String atPause = "";
    private final List<String> doubts = new ArrayList<>();
    private String printed;
    private PlaceUse use;
    private ItemInputs.After after;

    @BeforeEach
    void fill() throws IOException {
        results = ResultsFolder.open(scratch.resolve("results"));
        write("s1/a.fq", "1");
        Files.setLastModifiedTime(data.resolve("s1/a.fq"), FileTime.fromMillis(0));
    }

    @AfterEach
    void close() throws IOException {
        results.close();
    }

    private void write(String name, String text) throws IOException {
        Files.createDirectories(data.resolve(name).getParent());
        Files.writeString(data.resolve(name), text + "\n");
    }

    private String item() {
        return data.resolve(itemsName).toString();
    }

    private ItemInputs inputs() throws IOException {
        return new ItemInputs(
                new ItemFiles(new ArrayProgram(argv, new TreeMap<>(), List.of(), Map.of(), 0, 0, 0, null)), results);
    }

    private int run(String script) throws Exception {
        ItemInputs inputs = inputs();
        ItemInputs.Before before = inputs.before(item());
        ItemCommand.Places places = Objects.requireNonNull(before.forNode());
        // The shell's last process before the pause is its sign that it has done with what it wrote.
        String pause = "pause() { sleep 0.1; sleep 0; echo; until [ -e go ]; do sleep 0.01; done; }; ";
        ProcessBuilder builder =
                OwnedProcess.withoutInput(List.of("sh", "-c", pause + script, item()), scratch, Map.of());
        int code;
        try (PlaceWatch watch = new PlaceWatch(places.named(), places.files());
                OwnedProcess process = watched ? OwnedProcess.start(builder, watch) : OwnedProcess.start(builder);
                var out = process.output();
                var err = process.errors()) {
            if (!watched) {
                watch.skip("it has ranks", false);
            }
            if (script.contains("pause")) {
                assertEquals('\n', out.read());
                if (atPause.isEmpty()) {
                    write(editedAtPause, "the user's");
                } else {
                    inData(atPause);
                }
                Files.createFile(scratch.resolve("go"));
            }
            printed = new String(out.readAllBytes(), UTF_8) + new String(err.readAllBytes(), UTF_8);
            code = process.await();
            use = watch.use();
        }
        after = inputs.after(item(), before, use);
        return code;
    }

    private Optional<String> change() throws IOException {
        return inputs().changeFor(
                        1,
                        new ItemRecord(
                                "", item(), 0, null, 1, "", 0, Map.of(), after.stamps(), after.knownUntilMs(), null),
                        doubts::add);
    }

    /** Writes until the file's own clock, which is coarser than ours, has passed the item's end. */
    private void writeLater(String name) throws IOException {
        long nowMs = System.currentTimeMillis();
        do {
            write(name, "later");
        } while (data.resolve(name).toFile().lastModified() <= nowMs);
    }

    @ParameterizedTest
    @CsvSource({
        "cat $0/*, s1/b.fq",
        "cat $0/*, s1/a.fq",
        "find $0 -type f, s1/lane/b.fq",
        "test -e $0/options, s1/options",
        "test -s $0/made || echo 1 > $0/made; cat $0/made, s1/made",
        "sed -i s/1/2/ $0/a.fq, s1/a.fq"
    })
    void aLaterChangeToWhatItUsedOrMadeCountsWatchedOrNot(String script, String file) throws Exception {
        for (boolean each : new boolean[] {true, false}) {
            watched = each;
            run(script);
            assertEquals(each, use.gap() == null, use.gap());
            write("s10/a.fq", "another's");
            assertEquals(Optional.empty(), change());

            writeLater(file);

            assertTrue(change().isPresent());
            Files.delete(data.resolve(file));
            write("s1/a.fq", "1");
        }
    }

    @ParameterizedTest
    @CsvSource({"cat $0_*, s1_R2.fq", "cat ${0%1}2.fq, s2.fq", "cat $0/link/a, elsewhere/a", "ls $0/link/, elsewhere/b"
    })
    void soDoesOneBesideItOrBehindALink(String script, String file) throws Exception {
        write("s1_R1.fq", "1");
        write("elsewhere/a", "1");
        Files.createSymbolicLink(data.resolve("s1/link"), Path.of("../elsewhere"));
        run(script);
        write("s10_R1.fq", "another's");
        assertEquals(Optional.empty(), change());

        write(file, "22");

        assertTrue(change().isPresent());
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "sed -i s/1/22/ $0/a.fq",
                "cat $0/*; echo 2 >> $0/a.fq; echo 3 >> $0/a.fq",
                "cat $0/a.fq; echo 22 1<> $0/a.fq",
                "exec 3>> $0/a.fq; cat $0/a.fq; sleep 0; echo 2 >&3",
                "ln -s a.fq $0/link; cat $0/a.fq $0/link; echo 2 >> $0/link",
                "touch $0/tmp; ls $0; rm $0/tmp; mkdir $0/out; gzip $0/a.fq; mv $0/a.fq.gz $0/out",
                "ln $0/a.fq here; cat here",
                "cat $0/a.fq; chmod 600 $0/a.fq",
                "cat $0/a.fq; for i in 1 2 3 4; do seq 9999 >> $0/a.fq & done; wait; truncate -s 9 $0/a.fq; touch $0/a.fq",
                "ls $0; mv $0 $0.done"
            })
    void itsOwnEditIsNoChange(String script) throws Exception {
        assertEquals(0, run(script), printed);

        assertNull(use.gap());
        assertEquals(Optional.empty(), after.changed());
        assertEquals(List.of(), after.unsure());
        assertEquals(List.of(), after.assumed());
        assertEquals(Optional.empty(), change());
    }

    @ParameterizedTest
    @CsvSource({
        "cat $0/a.fq > copy; pause, s1/a.fq",
        "cat $0/* > $0/all; pause, s1/b.fq",
        "sed -i s/1/2/ $0/a.fq; pause, s1/a.fq"
    })
    void anothersEditUnderItIsAChange(String script, String file) throws Exception {
        editedAtPause = file;
        run(script);

        assertTrue(after.changed().isPresent());
        assertEquals(after.changed().map(ItemInputs::nameOf), change());
    }

    @ParameterizedTest
    @ValueSource(strings = {"mv", "cp -p"})
    void anotherFileOfItsSizeAndTimeIsAChangeButANewModeIsNone(String command) throws Exception {
        write("other", "2");
        Files.setLastModifiedTime(data.resolve("other"), FileTime.fromMillis(0));
        run("cat $0/a.fq");
        inData("chmod 600 s1/a.fq && ln s1/a.fq link");
        assertEquals(Optional.empty(), change());

        inData(command + " other s1/a.fq");

        assertEquals(Optional.of(item() + "/a.fq"), change());
    }

    /** Changes a byte in the middle, and keeps the size, the time and the inode. */
    private static final String SPOIL =
            "touch -r s1/b.bin old; printf x | dd of=s1/b.bin bs=1 seek=50000 conv=notrunc status=none; touch -r old s1/b.bin";

    private static final String RETOUCH = "chmod -R go= s1; ln s1/b.bin link";

    @ParameterizedTest
    @CsvSource({"100K, true, false", "100K, false, false", "257M, true, true"})
    void aChangeInTheMiddleCountsAndANewModeOnlyForALargeFile(String size, boolean watched, boolean modeCounts)
            throws Exception {
        this.watched = watched;
        inData("truncate -s " + size + " s1/b.bin");
        run("head -c 1 $0/b.bin");
        assertEquals(Optional.empty(), change());
        inData(RETOUCH);
        assertEquals(modeCounts, change().isPresent());
        run("head -c 1 $0/b.bin");

        inData(SPOIL);

        assertEquals(Optional.of(item() + "/b.bin"), change());
    }

    @Test
    void aFileWithANewModeIsReadOnlyOnce() throws Exception {
        inData("truncate -s 100K s1/b.bin");
        run("head -c 1 $0/b.bin");
        assertEquals(after.stamps(), ItemInputs.renewed(after.stamps()));

        inData(RETOUCH);
        Map<String, String> renewed = ItemInputs.renewed(after.stamps());
        String file = item() + "/b.bin";
        assertTrue(renewed.get(file).contains(FileStamps.versionOf(Path.of(file).toFile())));

        inData(SPOIL);
        assertEquals(renewed, ItemInputs.renewed(renewed));
    }

    @Test
    void anUnwatchedItemsFolderIsListedAgainOnlyIfItHasChanged() throws Exception {
        itemsName = "s2";
        ItemInputs inputs = inputs();
        Files.setLastModifiedTime(data, FileTime.fromMillis(1000));
        ItemInputs.Before before = inputs.before(item());

        write("s2_R2.fq", "2");
        Files.setLastModifiedTime(data, FileTime.fromMillis(1000));
        assertEquals(List.of(), inputs.after(item(), before, null).assumed());

        Files.setLastModifiedTime(data, FileTime.fromMillis(2000));
        assertEquals(
                List.of(item() + "_R2.fq"), inputs.after(item(), before, null).assumed());
    }

    @Test
    void oneThatEditsInPlaceDoesNotRunAgainForANewModeOfAFileOfAnySize() throws Exception {
        inData("truncate -s 257M s1/b.bin");
        run("head -c 1 $0/b.bin; sed -i s/1/2/ $0/a.fq");
        inData(RETOUCH);
        assertEquals(Optional.empty(), change());
        assertTrue(results.hasEditsInPlace());

        inData(SPOIL);

        assertTrue(change().isPresent());
    }

    @ParameterizedTest
    @CsvSource({"true, true, false", "true, sed -i s/1/2/ $0/a.fq, true", "false, true, true"})
    void aChangeUnderItThatKeepsTheSizeAndTimeIsNoticed(boolean watched, String more, boolean unsure) throws Exception {
        this.watched = watched;
        inData("truncate -s 100K s1/b.bin");
        atPause = SPOIL;
        run("cat $0/b.bin > copy; pause; " + more);

        assertEquals(unsure ? List.of(item() + "/b.bin") : List.of(), after.unsure());
        assertEquals(!unsure, after.changed().isPresent());
        assertEquals(!unsure, change().isPresent());
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "exec 3<> $0/a.fq; cat <&3 > copy; pause",
                "exec 3<> $0/a.fq; cat <&3 > copy; echo 2 >&3; pause; echo 3 >&3",
                "cat $0/a.fq > copy; pause; mv copy $0/a.fq"
            })
    void anothersEditOfAFileThatItEditsTooIsUnsure(String script) throws Exception {
        run(script);

        assertEquals(List.of(item() + "/a.fq"), after.unsure());
    }

    @ParameterizedTest
    @CsvSource({"s1, s1/b.fq", "s2, s2_R2.fq"})
    void aFileThatComesUnderAnUnwatchedItemIsReported(String item, String file) throws Exception {
        watched = false;
        itemsName = item;
        editedAtPause = file;
        run("pause");

        assertEquals(List.of(data.resolve(file).toString()), after.assumed());
    }

    @Test
    void soIsALargeFolderThatMayHaveChanged() throws Exception {
        watched = false;
        inData("truncate -s 100K s1/b.bin; cd s1; seq 1000 | xargs touch");
        run("pause");
        assertEquals(1, after.assumed().size());
        assertEquals(Optional.empty(), change());
        assertEquals(List.of(), doubts);

        inData(SPOIL);

        assertEquals(Optional.empty(), change());
        assertEquals(List.of(item()), doubts);
    }

    private void inData(String script) throws Exception {
        assertEquals(
                0,
                new ProcessBuilder("sh", "-c", script)
                        .directory(data.toFile())
                        .start()
                        .waitFor());
    }

    @ParameterizedTest
    @ValueSource(strings = {"s2.bam", "aligned/s2.bam"})
    void aDeletedOutputThatIsNamedAfterItsFileIsAChange(String output) throws Exception {
        itemsName = "s2.fq.gz";
        argv = List.of(
                "run",
                "{}",
                data.resolve("aligned").toString(),
                data.resolve("tmp").toString(),
                scratch.toString());
        write(itemsName, "1");
        inData("mkdir aligned tmp");
        run("touch s2.part; cd ${0%/*}; touch s2.log done tmp/s2.part; cat $0 > s2.new; mv s2.new " + output);
        Files.delete(scratch.resolve("s2.part"));
        inData("rm s2.log done tmp/s2.part; echo 2 >> " + output);
        assertEquals(Optional.empty(), change());

        Files.delete(data.resolve(output));

        assertEquals(Optional.of(data.resolve(output).toString()), change());
    }

    @Test
    void anEditBeforeItReadsIsNone() throws Exception {
        run("pause; cat $0/a.fq");

        assertEquals(Optional.empty(), change());
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void twoStepsInOneFolderDoNotRerunEachOther(boolean watched) throws Exception {
        this.watched = watched;
        write("s1/sorted", "old");
        write("s1/count", "a later step's");
        run("cat $0/*.fq > $0/sorted");
        write("s1/count", "a later step's again");

        assertEquals(List.of(), after.unsure());
        assertEquals(Optional.empty(), change());
    }

    @Test
    void withoutAWatchOnlyAChangeToWhatItHasReadAndNeverWrittenIsUnsure() throws Exception {
        watched = false;
        String script = "cat $0/* > copy; echo 1 >> $0/made; ";
        run(script);
        run(script + "pause");

        assertEquals(List.of(item() + "/a.fq"), after.unsure());
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "strace -o /dev/null true",
                "exec strace -f -o /dev/null sh -c 'exit 7'",
                "dd if=/dev/zero of=/dev/null bs=1 count=100000 status=none"
            })
    void oneThatCannotBeWatchedToItsEndRunsOnceAllTheSame(String program) throws Exception {
        assumeTrue(program.startsWith("dd") || OwnedProcess.isInstalled("strace"));

        assertEquals(7, run("cat $0/a.fq; echo 2 >> $0/a.fq; " + program + " && exit 7"), printed);

        assertNotNull(use.gap());
        assertEquals("1\n1\n2\n", printed + Files.readString(data.resolve("s1/a.fq")));
        assertEquals(List.of(), after.unsure());
        assertEquals(Optional.empty(), change());
    }

    @Test
    void theRenameAfterABusyProgramIsKnownAsItsOwn() throws Exception {
        run("dd if=/dev/zero of=/dev/null bs=1 count=15000; cat $0/a.fq $0/a.fq > $0/new; mv $0/new $0/a.fq");

        assertEquals(List.of(), after.unsure());
        assertEquals(Optional.empty(), change());
    }

    @Test
    void aProgramKeepsItsPrivileges() throws Exception {
        assumeTrue(new ProcessBuilder(
                                "sh",
                                "-c",
                                "cp /usr/bin/id . && chown 65534 id && chmod u+s id && [ $(./id -u) != $(id -u) ]")
                        .directory(scratch.toFile())
                        .start()
                        .waitFor()
                == 0);

        run("./id -u");

        assertEquals("65534\n", printed);
        assertTrue(String.valueOf(use.gap()).endsWith("which has privileges of its own"));

        try (PlaceWatch watch = new PlaceWatch(List.of(item()), List.of());
                OwnedProcess direct =
                        OwnedProcess.start(OwnedProcess.withoutInput(List.of("./id", "-u"), scratch, Map.of()), watch);
                var out = direct.output();
                var _ = direct.errors()) {
            assertEquals("65534\n", new String(out.readAllBytes(), UTF_8));
            assertEquals(use.gap(), watch.use().gap());
        }
    }

    @Test
    void aNodesOwnCopyOfAFileIsNoChangeButAnEditBeforeItsNewsComesIs() throws Exception {
        PlaceUse ofACopy = new PlaceUse(
                Map.of(item() + "/a.fq", "2 5"), Set.of(), Set.of(), Set.of(), Set.of(), InputUse.NONE, null);
        after = inputs().after(item(), inputs().before(item()), ofACopy);
        assertEquals(Optional.empty(), change());

        ItemInputs.Before before = inputs().before(item());
        run("cat ${0%1}2.fq");
        writeLater("s2.fq");
        after = inputs().after(item(), before, use);

        assertTrue(change().isPresent());
    }

    @Test
    void aRecordFromBeforeItemsWereWatchedStandsUntilAFileComes() throws Exception {
        Files.writeString(
                Files.createDirectory(results.folderOf(1)).resolve(".item.json"),
                "{\"key\":\"k\",\"item\":\"%1$s\",\"code\":0,\"error\":null,\"attempts\":1,\"node\":\"a\",\"tookMs\":1,\"sizes\":{},\"stamps\":{\"%1$s/a.fq\":\"%2$s\"}}"
                        .formatted(item(), FileStamps.of(data.resolve("s1/a.fq").toFile())));
        results.close();
        results = ResultsFolder.open(scratch.resolve("results"));
        ItemRecord record = Objects.requireNonNull(results.recordOf(1));
        assertEquals(Optional.empty(), inputs().changeFor(1, record, doubts::add));

        writeLater("s1/b.fq");

        assertTrue(inputs().changeFor(1, record, doubts::add).isPresent());
    }
}
