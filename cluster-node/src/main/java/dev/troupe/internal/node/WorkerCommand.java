package dev.troupe.internal.node;

import dev.troupe.internal.code.WorkerJars;
import dev.troupe.internal.process.InheritedEnvironment;
import dev.troupe.internal.process.OwnedProcess;
import dev.troupe.internal.spawn.AotCache;
import dev.troupe.internal.spawn.AotConflicts;
import dev.troupe.internal.spawn.JitOptions;
import dev.troupe.internal.wire.JvmProfile;
import dev.troupe.internal.wire.WorkerId;
import java.io.File;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;

final class WorkerCommand {
    /** A worker leads a process group where it can, so that all it starts can be ended with it. */
    static final boolean LEADS_GROUP = OwnedProcess.SETSID.isPresent();

    private static final List<String> FLAGS = List.of(
            // After this error nothing in a JVM can be trusted, so it counts as a crash.
            "-XX:+ExitOnOutOfMemoryError",
            "-XX:+DisplayVMOutputToStderr",
            // The file would be left behind by a worker that is killed.
            "-XX:-UsePerfData",
            "--enable-native-access=ALL-UNNAMED",
            "--sun-misc-unsafe-memory-access=allow");

    private static final Pattern DEBUG_AGENT = Pattern.compile("-agentlib:jdwp|-Xrunjdwp|-agentpath:\\S*jdwp");

    private static final String CLASS_PATH =
            WorkerJars.paths().stream().map(Path::toString).collect(Collectors.joining(File.pathSeparator));

    private WorkerCommand() {}

    /** Returns whether a debugger can suspend the JVM, which then looks just like a frozen one. */
    static boolean hasDebugAgent(ProcessBuilder command) {
        return Stream.concat(
                        command.command().stream(),
                        Stream.of("JAVA_TOOL_OPTIONS", "JDK_JAVA_OPTIONS", "_JAVA_OPTIONS")
                                .map(name -> command.environment().getOrDefault(name, "")))
                .anyMatch(DEBUG_AGENT.asPredicate());
    }

    /** Returns the command of a small JVM that hosts libpmix. If it crashes, it leaves no files. */
    static ProcessBuilder ofPmixHost(List<String> libraries) {
        List<String> command = new ArrayList<>(OwnedProcess.SETSID.stream().toList());
        command.add(Path.of(System.getProperty("java.home"), "bin", "java").toString());
        command.addAll(FLAGS);
        command.addAll(List.of(
                "-XX:TieredStopAtLevel=1",
                "-XX:+UseSerialGC",
                "-XX:-CreateCoredumpOnCrash",
                "-XX:+SuppressFatalErrorMessage"));
        AotCache.ofThisJvm().ifPresent(cache -> command.addAll(cache.workerOptions()));
        command.addAll(List.of("-cp", CLASS_PATH, WorkerJars.PMIX_HOST));
        command.addAll(libraries);
        ProcessBuilder builder = new ProcessBuilder(command).redirectErrorStream(true);
        InheritedEnvironment.trim(builder.environment());
        builder.environment().put("PMIX_MCA_gds", "hash");
        return AotConflicts.avoid(builder);
    }

    static ProcessBuilder of(WorkerId id, JvmProfile profile, Path socket, Path folder) {
        List<String> command = new ArrayList<>(OwnedProcess.SETSID.stream().toList());
        command.add(Path.of(System.getProperty("java.home"), "bin", "java").toString());
        command.addAll(FLAGS);
        command.addAll(JitOptions.FOR_CALLS);
        // The JVM refuses to start with a cache beside some options.
        if (profile.commandLine().stream()
                .allMatch(option -> option.startsWith("-D")
                        || option.matches("-[ed]a(:.*)?")
                        || option.startsWith("-Xm")
                        || option.startsWith("-XX:TieredStopAtLevel="))) {
            AotCache.ofThisJvm().ifPresent(cache -> command.addAll(cache.workerOptions()));
        }
        command.addAll(profile.commandLine());
        command.addAll(List.of(
                "-cp",
                CLASS_PATH,
                WorkerJars.MAIN,
                socket.toAbsolutePath().toString(),
                Long.toString(id.value()),
                Boolean.toString(LEADS_GROUP),
                folder.toAbsolutePath().toString()));
        ProcessBuilder builder = new ProcessBuilder(command)
                .directory(profile.folder().map(File::new).orElse(null));
        InheritedEnvironment.trim(builder.environment());
        builder.environment().putAll(profile.env());
        return AotConflicts.avoid(builder);
    }
}
