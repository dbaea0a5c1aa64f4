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

    @Test
    void credentialsDriversAndSecurityPropertiesArriveAsTheyChange() throws Exception {
        assertEquals("ann:secret\nann:secret\nnull\n17 true\ntrue 7\n", outputOf("""
                var server = com.sun.net.httpserver.HttpServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 0);
                server.createContext("/", call -> {
                    String given = call.getRequestHeaders().getFirst("Authorization");
                    call.getResponseHeaders().add("WWW-Authenticate", "Basic realm=shop");
                    call.sendResponseHeaders(given == null ? 401 : 200, 0);
                    call.getResponseBody().write(given == null ? new byte[0] : Base64.getDecoder().decode(given.substring(6)));
                    call.close();
                });
                server.start();
                String url = "http://127.0.0.1:" + server.getAddress().getPort();
                String user = "ANN".toLowerCase();
                password = "secret";
                Authenticator.setDefault(new Authenticator() {
                    protected PasswordAuthentication getPasswordAuthentication() {
                        return new PasswordAuthentication(user, password.toCharArray());
                    }
                });
                try {
                    IO.println(cluster.submit(() -> org.mall.Mall.fetch(url)).get());
                    IO.println(cluster.submit(() -> Cluster.current().task().isolated().submit(() -> org.mall.Mall.fetch(url)).get()).get());
                } finally {
                    server.stop(0);
                }
                Authenticator.setDefault(null);
                IO.println(cluster.submit(() -> Authenticator.getDefault()).get());

                Security.setProperty("networkaddress.cache.ttl", "17");
                HttpsURLConnection.setDefaultHostnameVerifier((HostnameVerifier & Serializable) (host, _) -> host.equals("shop"));
                IO.println(cluster.submit(() -> Security.getProperty("networkaddress.cache.ttl") + " "
                        + HttpsURLConnection.getDefaultHostnameVerifier().verify("shop", null)).get());

                DriverManager.registerDriver(new Ledger("jdbc:ledger"));
                DriverManager.setLoginTimeout(7);
                IO.println(cluster.submit(() -> (DriverManager.getDriver("jdbc:ledger") instanceof Ledger)
                        + " " + DriverManager.getLoginTimeout()).get());
                """));
    }

    @Test
    void whatCannotTravelRefusesOnlyTheWorkThatCouldUseIt() throws Exception {
        assertEquals("ran\ntrue\nran\ntrue\ntrue\nran\nran\nran\ntrue\nran\n", outputOf("""
                BiConsumer<String, Task<?>> attempt = (named, work) -> {
                    try {
                        cluster.submit(work).get();
                        IO.println("ran");
                    } catch (SerializationException e) {
                        IO.println(e.getMessage().contains(named) ? "true" : e.getMessage());
                    }
                };
                Task<?> connects = () -> URI.create("https://127.0.0.1").toURL().openConnection().getURL().getHost();
                HttpsURLConnection.getDefaultSSLSocketFactory();
                attempt.accept("", connects);

                CookieManager.setDefault(new CookieManager());
                attempt.accept("CookieHandler.setDefault", connects);
                CookieHandler.setDefault(null);
                attempt.accept("", connects);

                SSLContext own = SSLContext.getInstance("TLS");
                own.init(null, null, null);
                HttpsURLConnection.setDefaultSSLSocketFactory(own.getSocketFactory());
                attempt.accept("setDefaultSSLSocketFactory", () -> org.mall.Mall.fetch("https://127.0.0.1:0"));
                SSLContext.setDefault(own);
                attempt.accept("SSLContext.setDefault", () -> java.net.http.HttpClient.newHttpClient().version());
                attempt.accept("", () -> org.mall.Mall.ask());
                attempt.accept("", () -> Object.class.getResource("Object.class").openStream().read());
                attempt.accept("", () -> {
                    SSLContext.setDefault(SSLContext.getInstance("Default"));
                    return SSLContext.getDefault().getProtocol();
                });

                attempt.accept("Ids.KEPT", () -> Ids.KEPT.value());
                attempt.accept("", () -> Ids.FRESH.value());
                """));
    }

    @Test
    void workThatBringsItsOwnIsNeitherRefusedNorHindered() throws Exception {
        assertEquals("shop shop shop\nshop shop\nHTTP_2\nTLS\ntrue\n0\n", outputOf("""
                Handlers.protocol();
                Task<String> sent = () -> URI.create("shop://a").toURL().getProtocol();
                IO.println(cluster.submit(sent).get() + " " + cluster.submit(Handlers::protocol).get() + " " + cluster.submit(sent).get());
                var other = cluster.actor().isolated().spawn(() -> new StringBuilder(Handlers.protocol()));
                IO.println(other.call(text -> text + " " + URI.create("shop://a").toURL().getProtocol()).get());

                new Secured();
                IO.println(cluster.submit(() -> java.net.http.HttpClient.newBuilder().sslContext(Secured.context()).build().version()).get());
                IO.println(cluster.spawn(Secured::new).call(Secured::protocol).get());
                try {
                    Secured copied = new Secured();
                    cluster.submit(() -> copied.protocol());
                } catch (SerializationException e) {
                    IO.println(e.getMessage().contains("SSLContext.setDefault"));
                }

                Security.setProperty("jdk.tls.disabledAlgorithms", "SSLv3");
                IO.println(cluster.submit(() -> new SecureRandom().nextInt(1)).get());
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

                    public static String fetch(String url) throws Exception {
                        try (var in = java.net.URI.create(url).toURL().openStream()) { return new String(in.readAllBytes()); }
                    }

                    public static class Cell<T> {
                        private final java.util.function.Supplier<T> maker;
                        private T made;

                        public Cell(java.util.function.Supplier<T> maker) { this.maker = maker; }
                        public T value() { return made == null ? made = maker.get() : made; }
                    }

                    public record Tap<T>(java.util.function.Supplier<T> maker) {
                        public T value() { return maker.get(); }
                    }
                }
                """);
        run("javac", "-d", classes, source.toString(), other.toString());
        run("jar", "cf", folder.resolve("shop.jar").toString(), "-C", classes, ".");
        Files.writeString(folder.resolve("App.java"), """
                import dev.troupe.*;
                import java.sql.*;
                import javax.net.ssl.*;
                import org.shop.Shop;

                static String password;

                static class Ids {
                    static final org.mall.Mall.Cell<UUID> KEPT = new org.mall.Mall.Cell<>(UUID::randomUUID);
                    static final org.mall.Mall.Tap<UUID> FRESH = new org.mall.Mall.Tap<>(UUID::randomUUID);
                }

                record Ledger(String url) implements Driver {
                    public Connection connect(String to, Properties info) { return null; }
                    public boolean acceptsURL(String to) { return url.equals(to); }
                    public DriverPropertyInfo[] getPropertyInfo(String to, Properties info) { return null; }
                    public int getMajorVersion() { return 1; }
                    public int getMinorVersion() { return 0; }
                    public boolean jdbcCompliant() { return false; }
                    public java.util.logging.Logger getParentLogger() { return null; }
                }

                static class Handlers implements URLStreamHandlerFactory {
                    public URLStreamHandler createURLStreamHandler(String protocol) {
                        return !protocol.equals("shop") ? null : new URLStreamHandler() {
                            protected URLConnection openConnection(URL url) { return null; }
                        };
                    }

                    static class Installed {
                        static { URL.setURLStreamHandlerFactory(new Handlers()); }
                    }

                    static String protocol() throws IOException {
                        new Installed();
                        return URI.create("shop://a").toURL().getProtocol();
                    }
                }

                static class Secured {
                    Secured() throws Exception { SSLContext.setDefault(context()); }
                    String protocol() throws Exception { return SSLContext.getDefault().getProtocol(); }

                    static SSLContext context() throws Exception {
                        SSLContext made = SSLContext.getInstance("TLS");
                        made.init(null, null, null);
                        return made;
                    }
                }

                static class Own extends Provider { Own() { super("Own", "1", ""); } }

                static class Direct extends ProxySelector {
                    public List<java.net.Proxy> select(URI uri) { return List.of(java.net.Proxy.NO_PROXY); }
                    public void connectFailed(URI uri, SocketAddress at, IOException e) {}
                }

                void main() throws Exception {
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
