package dev.troupe.internal.worker;

import dev.troupe.internal.process.ScratchFolders;
import dev.troupe.internal.wire.FromProcess;
import dev.troupe.internal.wire.ToProcess;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.text.ParseException;
import java.time.Duration;
import java.util.List;
import java.util.function.Consumer;
import jdk.jfr.Configuration;
import jdk.jfr.Recording;

/** Records this JVM with the Flight Recorder. */
final class Profiler {
    private static final long MOST_BYTES = 48 << 20;

    /** These may hold secrets, and say nothing of speed. */
    private static final List<String> LEFT_OUT = List.of(
            "jdk.InitialEnvironmentVariable",
            "jdk.InitialSystemProperty",
            "jdk.JVMInformation",
            "jdk.SystemProcess",
            "jdk.ProcessStart");

    private Profiler() {}

    static void record(ToProcess.Dump order, Path scratch, Consumer<FromProcess> answer) {
        Thread.ofPlatform().name("troupe-profile").daemon().start(() -> {
            Path file = scratch.resolve("profile-" + order.ticket() + ".jfr");
            try (Recording recording = new Recording(Configuration.getConfiguration("profile"))) {
                LEFT_OUT.forEach(recording::disable);
                recording.setMaxSize(MOST_BYTES);
                recording.start();
                Thread.sleep(Duration.ofSeconds(order.seconds()));
                Files.createDirectories(scratch);
                recording.dump(file);
                answer.accept(new FromProcess.Dumped(order.ticket(), "", Files.readAllBytes(file)));
            } catch (IOException | ParseException | InterruptedException | RuntimeException | LinkageError e) {
                answer.accept(new FromProcess.Dumped(order.ticket(), "The Flight Recorder has failed: " + e));
            } finally {
                ScratchFolders.delete(file);
            }
        });
    }
}
