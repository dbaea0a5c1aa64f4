package dev.troupe.it.cluster;

import static org.junit.jupiter.api.Assertions.assertEquals;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.spi.ToolProvider;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** What a driver sets up in a library or in the JDK reaches its work, whatever the call is named. */
@Tag("slow")
class LibraryStaticsTest {
    private static final String LIBRARY = """
            package org.shop;

            import java.nio.charset.Charset;
            import java.util.*;

            public class Shop {
                private static final Map<String, String> ALIASES = new HashMap<>();
                private static final Map<String, Integer> CACHE = new HashMap<>();
                private static final Shop INSTANCE = new Shop();
                private static Builder installed;
                private static boolean strict;
                private static Charset charset = Charset.forName("UTF-8");
                private static Thread rules, reporter;
                private int tax;

                static { alias("pc", "piece"); }

                public static void alias(String from, String to) { ALIASES.put(from, to); }
                public static void strictly() { strict = true; }
                public static void setTax(int percent) { INSTANCE.tax = percent; }
                public static Builder builder() { return new Builder(); }

                public static class Builder {
                    int digits;
                    public Builder digits(int n) { digits = n; return this; }
                    public void install() { installed = this; }
                }

                public static String describe() {
                    if (installed == null) installed = new Builder();
                    return ALIASES.get("kg") + " " + strict + " " + INSTANCE.tax + " " + installed.digits;
                }

                public static int price(String item) { return CACHE.computeIfAbsent(item, String::length); }
                public static void warm(String item) { price(item); }

                public static void setCharset(Charset to) { charset = to; }
                public static void setReporter(Thread to) { reporter = to; }
                public static void setRules(Thread to) { rules = to; }

                public static String deep() { return a(); }
                static String a() { return b(); }
                static String b() { return c(); }
                static String c() { return d(); }
                static String d() {
                    if (reporter != null) reporter.getName();
                    return charset + " " + (rules != null);
                }
            }
            """;

    @TempDir
    Path folder;

    @Test
    void whatACallHasKeptArrivesAndACacheRefusesNothing() throws Exception {
        assertEquals("kilo true 19 3\n1\n2\n3\n", outputOf("""
                Shop.alias("kg", "kilo");
                Shop.strictly();
                Shop.setTax(19);
                Shop.builder().digits(3).install();
                IO.println(cluster.submit(() -> Shop.describe()).get());
                for (String item : List.of("a", "bb", "ccc")) {
                    Shop.warm(item);
                    IO.println(cluster.submit(() -> Shop.price(item)).get());
                }
                """));
    }

    @Test
    void aSettingThatIsReadDeepArrivesOrIsRefusedUnlessItOnlyObserves() throws Exception {
        assertEquals("UTF-16 false\ntrue\n", outputOf("""
                Shop.setCharset(StandardCharsets.UTF_16);
                Shop.setReporter(Thread.currentThread());
                IO.println(cluster.submit(() -> Shop.deep()).get());
                Shop.setRules(Thread.currentThread());
                try {
                    cluster.submit(() -> Shop.deep());
                } catch (SerializationException e) {
                    IO.println(e.getMessage().contains("org.shop.Shop.rules"));
                }
                """));
    }

    @Test
    void aSettingArrivesThatWorkUsesOnlyThroughAnotherLibrary() throws Exception {
        assertEquals("UTF-16 false\n", outputOf("""
                Shop.setCharset(StandardCharsets.UTF_16);
                IO.println(cluster.submit(() -> org.mall.Mall.ask()).get());
                """));
    }

    @Test
    void theJdksDefaultsArrive() throws Exception {
        assertEquals("Own\nOwn\nfalse true\n", outputOf("""
                Security.insertProviderAt(new Own(), 1);
                IO.println(cluster.submit(() -> Security.getProviders()[0].getName()).get());
                IO.println(cluster.submit(() -> Cluster.current().task().isolated()
                        .submit(() -> Security.getProviders()[0].getName()).get()).get());
                HttpURLConnection.setFollowRedirects(false);
                ProxySelector.setDefault(new Direct());
                IO.println(cluster.submit(() -> HttpURLConnection.getFollowRedirects()
                        + " " + (ProxySelector.getDefault() instanceof Direct)).get());
                """));
    }

    private String outputOf(String body) throws Exception {
        Path source = Files.writeString(
                Files.createDirectory(folder.resolve("library")).resolve("Shop.java"), LIBRARY);
        String classes = folder.resolve("library/classes").toString();
        Path other = Files.writeString(source.resolveSibling("Mall.java"), """
                package org.mall;

                public class Mall {
                    public static String ask() { return org.shop.Shop.deep(); }
                }
                """);
        run("javac", "-d", classes, source.toString(), other.toString());
        run("jar", "cf", folder.resolve("shop.jar").toString(), "-C", classes, ".");
        Files.writeString(folder.resolve("App.java"), """
                import dev.troupe.*;
                import org.shop.Shop;

                static class Own extends Provider { Own() { super("Own", "1", ""); } }

                static class Direct extends ProxySelector {
                    public List<java.net.Proxy> select(URI uri) { return List.of(java.net.Proxy.NO_PROXY); }
                    public void connectFailed(URI uri, SocketAddress at, IOException e) {}
                }

                void main() {
                    try (Cluster cluster = Cluster.open()) {
                        %s
                    }
                }
                """.formatted(body));
        return new Shell(folder, folder.resolve("home"), "local")
                .output("troupe run --cpus=1 --class-path shop.jar App.java");
    }

    private static void run(String tool, String... arguments) {
        assertEquals(0, ToolProvider.findFirst(tool).orElseThrow().run(System.out, System.err, arguments));
    }
}
