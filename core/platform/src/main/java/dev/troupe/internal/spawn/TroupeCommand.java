package dev.troupe.internal.spawn;

import dev.troupe.TroupeException;
import dev.troupe.internal.code.SystemLoader;
import java.io.File;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** The command line that runs {@code troupe} in a new JVM, from the JDK and the classes of this one. */
public final class TroupeCommand {
    private static final String MAIN = "dev.troupe.internal.cli.Main";

    /**
     * Up to twenty times the JDK's thresholds for its optimizing compiler, and five times those for its quick one. They
     * otherwise take half of the processor time of a node's start, on code that never runs again. The code that carries
     * messages is spared. {@code bin/troupe} gives a node the same options, and an embedded one all but the last.
     */
    public static final List<String> OPTIMIZE_LATE = Stream.concat(
                    JitOptions.FOR_CALLS.stream(),
                    Stream.of(
                            "-XX:Tier3InvocationThreshold=1000",
                            "-XX:Tier3MinInvocationThreshold=500",
                            "-XX:Tier3CompileThreshold=6000",
                            "-XX:Tier4InvocationThreshold=60000",
                            "-XX:Tier4MinInvocationThreshold=36000",
                            "-XX:Tier4CompileThreshold=300000",
                            "-XX:Tier4BackEdgeThreshold=800000",
                            "-XX:CompileCommand=CompileThresholdScaling,dev.troupe.*::*,0.05",
                            "-XX:CompileCommand=CompileThresholdScaling,sun.security.ssl.SSL*::*,0.05",
                            "-XX:CompileCommand=CompileThresholdScaling,sun.nio.ch.*::*,0.05",
                            // These keep the optimizing compiler from what makes lambdas and reads settings.
                            "-XX:CompileCommand=MaxNodeLimit,jdk.internal.classfile.impl.StackMapGenerator*::*,1",
                            "-XX:CompileCommand=MaxNodeLimit,jdk.internal.classfile.impl.SplitConstantPool::*,1",
                            "-XX:CompileCommand=MaxNodeLimit,com.typesafe.config.*::*,1",
                            // G1's refinement thread would wake twenty times a second on an idle node.
                            "-XX:G1ConcRefinementThreads=0"))
            .toList();

    private TroupeCommand() {}

    /** Returns the command with a fresh AOT cache if there is one, these JVM options, and then the user's. */
    public static List<String> line(List<String> defaults) {
        if (TroupeCommand.class.getClassLoader().getResource(MAIN.replace('.', '/') + ".class") == null) {
            throw new TroupeException(
                    "starting a node or a driver needs the troupe command, but troupe-cli is not on the class path");
        }
        List<String> options =
                new ArrayList<>(AotCache.ofThisJvm().map(AotCache::options).orElse(List.of()));
        options.addAll(defaults);
        Stream.of(System.getenv().getOrDefault("TROUPE_JAVA_OPTS", "").split("\\s+"))
                .filter(option -> !option.isEmpty())
                .forEach(options::add);
        return bare(options);
    }

    public static List<String> small(Class<?> main) {
        return List.of(
                javaHome().resolve("bin/java").toString(),
                "-Xmx32m",
                "-XX:+UseSerialGC",
                "-XX:TieredStopAtLevel=1",
                "-XX:-UsePerfData",
                "-cp",
                classPath(),
                main.getName());
    }

    static List<String> bare(List<String> options) {
        List<String> line = new ArrayList<>(List.of(
                javaHome().resolve("bin/java").toString(),
                "--sun-misc-unsafe-memory-access=allow",
                "--enable-native-access=ALL-UNNAMED"));
        line.addAll(options);
        line.addAll(List.of("-cp", classPath(), MAIN));
        return line;
    }

    static Path javaHome() {
        return Path.of(System.getProperty("java.home"));
    }

    static String classPath() {
        return Stream.of(SystemLoader.originalClassPath().split(File.pathSeparator))
                .map(entry -> Path.of(entry).toAbsolutePath().normalize().toString())
                .collect(Collectors.joining(File.pathSeparator));
    }
}
