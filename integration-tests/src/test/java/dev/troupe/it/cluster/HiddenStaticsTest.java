package dev.troupe.it.cluster;

import static org.junit.jupiter.api.Assertions.assertEquals;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.spi.ToolProvider;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Static fields that a function reads by way of reflection, a service or a library. */
@Tag("slow")
class HiddenStaticsTest {
    @TempDir
    Path folder;

    @Test
    void classesThatAreChosenAsTheTaskRunsHaveTheDriversFields() throws Exception {
        Files.writeString(folder.resolve("App.java"), """
                import dev.troupe.*;
                import java.util.*;
                import java.util.function.*;

                public class App {
                    static int served, named, invoked, round;
                    static Thread driver, client;
                    static Cluster shared;

                    public static Cluster shared() { return shared; }
                    public static Thread client() { return client == null ? client = new Thread() : client; }

                    public interface Plugin { int value(); }
                    public static class Served implements Plugin { public int value() { return served; } }
                    public static class Named implements IntSupplier { public int getAsInt() { return named; } }
                    public static class Tools { public static int measure() { return invoked; } }
                    public static class Blind {
                        static int rate, calls;
                        public static int go() { calls++; return driver == null ? rate : -1; }
                    }
                    static class Unrelated { int read() { return round; } }

                    @SuppressWarnings("unchecked")
                    static <T> T create(String name) throws Exception {
                        return (T) Class.forName(name).getConstructor().newInstance();
                    }

                    public static void main(String[] args) {
                        served = 1;
                        named = 2;
                        invoked = 3;
                        try (Cluster cluster = Cluster.open()) {
                            Blind.rate = 4;
                            shared = cluster;
                            client();
                            Blind.go();
                            IO.println(cluster.submit(() -> Class.forName(args[2]).getMethod(args[3]).invoke(null)).get());
                            Blind.go();
                            IO.println(cluster.submit(() -> Class.forName(args[2]).getMethod(args[3]).invoke(null)).get());
                            driver = Thread.currentThread();
                            try {
                                cluster.submit(() -> Class.forName(args[2]).getMethod(args[3]).invoke(null));
                            } catch (SerializationException e) {
                                IO.println(e.getMessage().contains("App.driver"));
                            }
                            for (round = 1; round <= 2; round++) {
                                IO.println(cluster.submit(() -> ServiceLoader.load(Plugin.class).findFirst().get().value()).get());
                                IO.println(cluster.submit(() -> App.<IntSupplier>create(args[0]).getAsInt()).get());
                                IO.println(cluster.submit(() -> Class.forName(args[1]).getMethod("measure").invoke(null)).get());
                            }
                        }
                    }
                }
                """);
        Path services = Files.createDirectories(folder.resolve("resources/META-INF/services"));
        Files.writeString(services.resolve("App$Plugin"), "App$Served\n");

        assertEquals(
                "4\n4\ntrue\n" + "1\n2\n3\n".repeat(2),
                shell().output(
                                "troupe run --cpus=1 --class-path resources App.java 'App$Named' 'App$Tools' 'App$Blind' go"));
    }

    @Test
    void reflectionThatNoneOfTheProgramsClassesFitsRefusesNothing() throws Exception {
        Files.writeString(folder.resolve("App.java"), """
                import dev.troupe.*;

                class Progress {
                    static String phase;
                    static String phase() { return phase; }
                }

                void main(String[] args) {
                    try (Cluster cluster = Cluster.open()) {
                        for (String phase : List.of("a", "b")) {
                            Progress.phase = phase;
                            IO.println(cluster.submit(() -> (RandomAccess) Class.forName(args[0]).getConstructor().newInstance()).get());
                            IO.println(cluster.submit(() -> Class.forName(args[0]).getMethod("get", int.class).getName()).get());
                        }
                    }
                }
                """);

        assertEquals("[]\nget\n".repeat(2), shell().output("troupe run --cpus=1 App.java java.util.ArrayList"));
    }

    @Test
    void aLibrarysSettingThatTheDriverMakesArrives() throws Exception {
        Path source = Files.createDirectory(folder.resolve("library")).resolve("Units.java");
        Files.writeString(source, """
                package org.units;

                public class Units {
                    public static int digits = 1;
                    private static String unit = "m";
                    private static Thread reporter;
                    private static long pid;

                    public static void setDefault(String name) {
                        unit = name;
                        pid = ProcessHandle.current().pid();
                    }

                    public static void setReporter(Thread thread) { reporter = thread; }

                    private static String home;
                    public static Object client;

                    public static void init(String at) {
                        if (home == null) {
                            home = at;
                            client = "up";
                        }
                    }

                    public static class Config {
                        private static Config instance;
                        private int scale = 1;

                        public static Config get() { return instance == null ? instance = new Config() : instance; }
                        public void setScale(int to) { scale = to; }
                    }

                    public static class Plugin implements java.util.function.IntSupplier {
                        public int getAsInt() { return digits * Config.get().scale; }
                    }

                    public static class Format {
                        public String of(int n) { return n + unit + digits + " " + pid; }
                    }
                }
                """);
        String classes = folder.resolve("library/classes").toString();
        run("javac", "-d", classes, source.toString());
        run("jar", "cf", folder.resolve("units.jar").toString(), "-C", classes, ".");
        Files.writeString(folder.resolve("App.java"), """
                import dev.troupe.*;
                import org.units.Units;

                void main() {
                    Units.setDefault("km");
                    Units.digits = 3;
                    Units.setReporter(Thread.currentThread());
                    Units.Config.get().setScale(10);
                    Units.init("here");
                    try (Cluster cluster = Cluster.open()) {
                        IO.println(cluster.submit(() -> { Units.init("here"); return Units.client; }).get());
                        String plugin = "org.units.Units$".concat("Plugin");
                        IO.println(cluster.submit(() -> ((IntSupplier) Class.forName(plugin).getConstructor().newInstance()).getAsInt()).get());
                        IO.println(cluster.submit(() -> new Units.Format().of(5)).get());
                        Units.setDefault("mi");
                        try {
                            cluster.submit(() -> new Units.Format().of(6));
                        } catch (SerializationException e) {
                            IO.println(e.getMessage().contains("org.units.Units.unit"));
                        }
                    }
                }
                """);

        assertEquals("up\n30\n5km3 0\ntrue\n", shell().output("troupe run --cpus=1 --class-path units.jar App.java"));
    }

    private static void run(String tool, String... arguments) {
        assertEquals(0, ToolProvider.findFirst(tool).orElseThrow().run(System.out, System.err, arguments));
    }

    private Shell shell() throws Exception {
        return new Shell(folder, folder.resolve("home"), "local");
    }
}
