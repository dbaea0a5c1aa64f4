package dev.troupe.internal.statics;

import static java.util.Objects.requireNonNull;

import dev.troupe.SerializationException;
import java.lang.reflect.Method;
import java.net.Authenticator;
import java.util.EnumMap;
import java.util.EnumSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.BooleanSupplier;
import java.util.regex.Pattern;
import javax.net.ssl.SSLContext;
import org.jspecify.annotations.Nullable;

/**
 * A default that a program installs in the JDK, and that goes with the functions that could use it. They are installed in
 * this order. Heads store their names.
 */
enum JdkDefault {
    SECURITY_PROPERTIES("java/security/Security", "setProperty", "", Users.SECURITY_OR_NETWORK),
    /** The security properties that the JDK reads only once. */
    SECURITY_RULES("java/security/Security", "setProperty", "", Users.SECURITY_OR_NETWORK),
    /** Those of them that concern only connections and certificates. */
    TLS_RULES("java/security/Security", "setProperty", "", Users.TLS_OR_CERTIFICATES),
    REMOVED_PROVIDERS("java/security/Security", "removeProvider", "", Users.SECURITY),
    PROVIDERS("java/security/Security", "addProvider|insertProviderAt", "", Users.SECURITY),
    PROXIES("java/net/ProxySelector", "setDefault", "theProxySelector", Users.HTTP),
    REDIRECTS("java/net/HttpURLConnection", "setFollowRedirects", "followRedirects", Users.HTTP),
    AUTHENTICATOR("java/net/Authenticator", "setDefault", "theAuthenticator", Users.AUTHENTICATING),
    COOKIES("java/net/CookieHandler", "setDefault", "cookieHandler", Users.URL_CONNECTIONS),
    RESPONSE_CACHE("java/net/ResponseCache", "setDefault", "theResponseCache", Users.URL_CONNECTIONS),
    SSL_CONTEXT("javax/net/ssl/SSLContext", "setDefault", "defaultContext", Users.TLS),
    SSL_SOCKETS(
            "javax/net/ssl/HttpsURLConnection",
            "setDefaultSSLSocketFactory",
            "defaultSSLSocketFactory",
            Users.URL_CONNECTIONS),
    HOSTNAME_VERIFIER(
            "javax/net/ssl/HttpsURLConnection",
            "setDefaultHostnameVerifier",
            "defaultHostnameVerifier",
            Users.URL_CONNECTIONS),
    URL_HANDLERS("java/net/URL", "setURLStreamHandlerFactory", "factory", Users.URLS),
    CONTENT_HANDLERS("java/net/URLConnection", "setContentHandlerFactory", "factory", Users.URL_CONNECTIONS),
    FILE_TYPES("java/net/URLConnection", "setFileNameMap", "fileNameMap", Users.URL_CONNECTIONS),
    RMI_SOCKETS("java/rmi/server/RMISocketFactory", "setSocketFactory", "factory", Users.RMI),
    LOGIN_CONFIGURATION("javax/security/auth/login/Configuration", "setConfiguration", "configuration", Users.LOGIN),
    NAMING("javax/naming/spi/NamingManager", "setInitialContextFactoryBuilder", "initctx_factory_builder", Users.JNDI),
    SERIAL_FILTER("java/io/ObjectInputFilter$Config", "setSerialFilter", "serialFilter", Users.OBJECT_STREAMS),
    JDBC_DRIVERS("java/sql/DriverManager", "registerDriver", "", Users.JDBC),
    LOGIN_TIMEOUT("java/sql/DriverManager", "setLoginTimeout", "loginTimeout", Users.JDBC);

    /** The calls that go by a default. Opening a URL is apart, as that is also how a resource is read. */
    enum Users {
        SECURITY("javax?/(security|crypto|net/ssl)/.*", false),
        SECURITY_OR_NETWORK(
                "javax?/(security/(?!MessageDigest)|crypto|net/ssl|xml/crypto).*|java/net/(http/HttpClient|InetAddress|Http\\w*Connection).*",
                true),
        TLS_OR_CERTIFICATES(
                "javax/net/ssl/.*|java/security/(cert/|Security\\.getProperty).*|java/net/(http/HttpClient|Http\\w*Connection).*",
                true),
        HTTP("java/net/(http/HttpClient|\\w*URLConnection|ProxySelector).*", true),
        AUTHENTICATING(
                "java/net/(HttpURLConnection|Authenticator\\.(get|request)|Socket\\.<init>\\(Ljava/net/Proxy).*", true),
        URL_CONNECTIONS(
                "javax?/net/((ssl/)?Https?URLConnection|URLConnection\\.(guess|getFileNameMap)|(CookieHandler|ResponseCache)\\.getDefault).*",
                true),
        TLS("javax?/net/((ssl/)?Https?URLConnection|http/HttpClient\\.new|ssl/SSL\\w+\\.getDefault\\().*", true),
        URLS("java/net/(URL\\.(<init>|of)|URI\\.toURL).*", false),
        RMI("java/rmi/.*", false),
        LOGIN("javax/security/(auth/login|sasl)/.*", false),
        JNDI("javax/naming/.*", false),
        OBJECT_STREAMS("java/io/(ObjectInputStream\\.<init>|ObjectInputFilter\\$Config\\.get).*", false),
        JDBC("java/sql/DriverManager\\.(get|drivers).*|javax/sql/.*", false);

        final Pattern calls;
        final boolean includesOpenedUrls;

        Users(String calls, boolean includesOpenedUrls) {
            this.calls = Pattern.compile(calls);
            this.includesOpenedUrls = includesOpenedUrls;
        }
    }

    /** The classes of what the JDK installs by itself. */
    private static final Pattern BUILT_IN =
            Pattern.compile("sun\\..*|javax\\.net\\..*\\$DefaultHostnameVerifier|java\\.net\\.URLConnection\\$.*");

    /** What this worker had before it was sent one. */
    private static final Map<JdkDefault, Optional<Object>> ORIGINALS = new EnumMap<>(JdkDefault.class);

    /** Of those that the JDK takes only once, the ones that this worker has from its driver. */
    private static final Set<JdkDefault> COPIED = EnumSet.noneOf(JdkDefault.class);

    /** Of the same, the ones that this worker's work installs. */
    private static final Set<JdkDefault> LEFT_TO_WORK = EnumSet.noneOf(JdkDefault.class);

    final String owner;
    final Users users;

    /** The names of the methods that install it, as a pattern. */
    final String setter;

    private final String field;

    JdkDefault(String owner, String setter, String field, Users users) {
        this.owner = owner;
        this.setter = setter;
        this.field = field;
        this.users = users;
    }

    /** Returns the call that installs it, as source code has it. */
    String shown() {
        return owner.replace('/', '.').replace('$', '.') + "." + setter.replaceFirst("\\|.*", "");
    }

    /** Returns whether the JDK refuses a second. */
    boolean isSetOnce() {
        return this == URL_HANDLERS || this == CONTENT_HANDLERS || this == RMI_SOCKETS || this == NAMING;
    }

    /**
     * Returns null while the JDK's own holds.
     *
     * @param isUsed tells whether the work is seen to go by it, which may take a look into libraries
     */
    @Nullable
    Object installed(BooleanSupplier isUsed) {
        return switch (this) {
            case SECURITY_PROPERTIES, SECURITY_RULES, TLS_RULES -> SecuritySettings.changedProperties(this);
            case REMOVED_PROVIDERS -> SecuritySettings.removedProviders();
            case PROVIDERS -> SecuritySettings.addedProviders(isUsed);
            case JDBC_DRIVERS -> JdbcDrivers.registered();
            default -> {
                Object value = JdkFields.ofClass(owner, field);
                if (value == null) {
                    // A program that takes the JDK's selector away has turned proxies off.
                    yield (this == PROXIES && JdkFields.isInUse(owner)) ? false : null;
                }
                yield isBuiltIn(value) ? null : value;
            }
        };
    }

    private boolean isBuiltIn(Object value) {
        String type = value.getClass().getName();
        return switch (this) {
            case REDIRECTS -> value.equals(true);
            case LOGIN_TIMEOUT -> value.equals(0);
            case SSL_CONTEXT -> ((SSLContext) value).getProtocol().equals("Default");
            case SSL_SOCKETS ->
                type.startsWith("sun.")
                        && requireNonNull(JdkFields.ofObject(value, "context"))
                                .getClass()
                                .getName()
                                .endsWith("$DefaultSSLContext");
            case SERIAL_FILTER -> System.getProperty("jdk.serialFilter") != null;
            default -> BUILT_IN.matcher(type).matches();
        };
    }

    /** Returns what is sent for the value that is installed. Throws if nothing can be. */
    Object asSent(Object installed) {
        return switch (this) {
            case SSL_CONTEXT, SSL_SOCKETS ->
                throw new SerializationException("its keys and sessions stay in their JVM");
            case SERIAL_FILTER -> throw new SerializationException("it would filter a worker's own values too");
            case AUTHENTICATOR -> CopiedAuthenticator.of((Authenticator) installed);
            default -> installed;
        };
    }

    /** One thread at a time may call it. Null stands for the JDK's own. */
    void install(@Nullable Object sent, ClassLoader classes) throws ReflectiveOperationException {
        switch (this) {
            case SECURITY_PROPERTIES, SECURITY_RULES, TLS_RULES ->
                SecuritySettings.setProperties(this, sent == null ? Map.of() : (Map<?, ?>) sent);
            case REMOVED_PROVIDERS -> SecuritySettings.removeProviders(listOf(sent));
            case PROVIDERS -> SecuritySettings.addProviders(listOf(sent), classes);
            case JDBC_DRIVERS -> JdbcDrivers.register(listOf(sent), classes);
            default -> {
                if (!isSetOnce()) {
                    set(sent);
                } else if (!LEFT_TO_WORK.contains(this) && JdkFields.ofClass(owner, field) == null) {
                    set(sent);
                    COPIED.add(this);
                }
            }
        }
    }

    /** Makes room for work that installs one which the JDK takes only once. One thread at a time may call it. */
    void leaveToWork() throws ReflectiveOperationException {
        LEFT_TO_WORK.add(this);
        if (COPIED.remove(this)) {
            JdkFields.clear(owner, field);
        }
    }

    private static List<?> listOf(@Nullable Object sent) {
        return sent == null ? List.of() : (List<?>) sent;
    }

    private void set(@Nullable Object sent) throws ReflectiveOperationException {
        Class<?> type = Class.forName(owner.replace('/', '.'));
        Object original = ORIGINALS
                .computeIfAbsent(this, _ -> Optional.ofNullable(JdkFields.ofClass(owner, field)))
                .orElse(null);
        Object value = sent == null ? original : (this == PROXIES && sent.equals(false)) ? null : sent;
        for (Method each : type.getMethods()) {
            if (each.getName().equals(setter)) {
                each.invoke(null, value);
            }
        }
    }
}
