package dev.troupe.internal.statics;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertNull;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.troupe.SerializationException;
import java.net.FileNameMap;
import java.net.ProxySelector;
import java.net.URLConnection;
import java.security.Security;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import javax.net.ssl.HttpsURLConnection;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

class JdkDefaultTest {
    private final ClassLoader classes = getClass().getClassLoader();

    @ParameterizedTest
    @EnumSource(JdkDefault.class)
    void whatTheJdkMakesByItselfIsNotSent(JdkDefault what) throws Exception {
        var _ = List.of(HttpsURLConnection.getDefaultSSLSocketFactory(), URLConnection.getFileNameMap());
        Class<?> owner = Class.forName(what.owner.replace('/', '.'));

        assertTrue(Stream.of(owner.getMethods()).anyMatch(each -> each.getName().matches(what.setter)));
        assertNull(what.installed(() -> true));
    }

    @Test
    void aWorkerHasItsOwnAgainOnceTheDriverHas() throws Exception {
        ProxySelector proxies = ProxySelector.getDefault();
        List<?> providers = List.of(Security.getProviders());
        Map<JdkDefault, Object> sent = Map.of(
                JdkDefault.PROXIES,
                false,
                JdkDefault.FILE_TYPES,
                (FileNameMap) _ -> "text/own",
                JdkDefault.REMOVED_PROVIDERS,
                List.of("SunSASL"));
        for (var each : sent.entrySet()) {
            each.getKey().install(each.getValue(), classes);
            assertEquals(each.getValue(), each.getKey().installed(() -> true));
            each.getKey().install(null, classes);
            assertNull(each.getKey().installed(() -> true));
        }
        assertEquals(proxies, ProxySelector.getDefault());
        assertEquals(providers, List.of(Security.getProviders()));
    }

    @Test
    void aSecurityPropertyThatComesTooLateIsRefused() {
        var _ = HttpsURLConnection.getDefaultSSLSocketFactory().getDefaultCipherSuites();

        String message = assertThrows(
                        SerializationException.class,
                        () -> JdkDefault.TLS_RULES.install(Map.of("jdk.tls.disabledAlgorithms", "TLSv1.2"), classes))
                .getMessage();

        assertTrue(message.contains("jdk.tls.disabledAlgorithms") && message.contains("jvmOptions"), message);
    }
}
