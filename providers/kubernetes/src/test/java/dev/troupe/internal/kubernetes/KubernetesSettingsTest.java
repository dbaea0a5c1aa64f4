package dev.troupe.internal.kubernetes;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.fabric8.kubernetes.client.Config;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Nothing here calls a server. */
class KubernetesSettingsTest {
    private static final String CONTEXTS = """
            contexts:
              - {name: one, context: {cluster: one}}
              - {name: two, context: {cluster: two, namespace: theirs}}
              - {name: dangling, context: {cluster: gone}}
            clusters:
              - {name: one, cluster: {server: "https://127.0.0.1:1"}}
              - {name: two, cluster: {server: "https://127.0.0.1:2"}}
            """;

    @TempDir
    Path folder;

    private String kubeconfig(String text) throws IOException {
        return Files.writeString(folder.resolve("config"), text).toString();
    }

    private static String refusal(String expected, Map<String, Object> settings) {
        String message = assertThrows(
                        IllegalArgumentException.class,
                        () -> KubernetesSettings.of(settings).findServer())
                .getMessage();
        assertTrue(message.contains(expected), message);
        return message;
    }

    private static String found(Map<String, Object> settings) {
        Config config = KubernetesSettings.of(settings).findServer();
        return config.getMasterUrl() + config.getNamespace();
    }

    @Test
    void aWrongSettingIsNamed() {
        refusal("provider.namspace is not a known key here; did you mean namespace?", Map.of("namspace", "a"));
        refusal("provider.namespace cannot be 'a/b'", Map.of("namespace", "a/b"));
        refusal("provider.image must be text, but has a list", Map.of("image", List.of("a")));
        refusal("provider.credentials_secret must be the name", Map.of("credentials_secret", "-----BEGIN"));
        refusal("start_timeout_minutes must be a number above 0", Map.of("start_timeout_minutes", "5m"));
        refusal("start_timeout_minutes must be a number above 0", Map.of("start_timeout_minutes", 0L));
        refusal("which is not a file", Map.of("kubeconfig", folder.toString()));
    }

    @Test
    void theContextGivesTheServerAndUnlessOneIsSetTheNamespace() throws IOException {
        String file = kubeconfig(CONTEXTS + "current-context: one");

        assertEquals("https://127.0.0.1:1/default", found(Map.of("kubeconfig", file)));
        assertEquals("https://127.0.0.1:2/theirs", found(Map.of("kubeconfig", file, "context", "two")));
        assertEquals("https://127.0.0.1:2/7", found(Map.of("kubeconfig", file, "context", "two", "namespace", 7L)));
    }

    @Test
    void noOtherContextAndNoDefaultAddressStandsIn() throws IOException {
        String file = kubeconfig(CONTEXTS + "current-context: one");
        refusal("has no such context", Map.of("kubeconfig", file, "context", "three"));
        refusal("no current context that names a server", Map.of("kubeconfig", file, "context", "dangling"));
        refusal("no current context that names a server", Map.of("kubeconfig", kubeconfig(CONTEXTS)));
    }

    @Test
    void aDamagedKubeconfigIsNamedButNotQuoted() throws IOException {
        for (String text : List.of("", "users: [{user: {token: hush", CONTEXTS.replace("server", "sever"))) {
            String file = kubeconfig(text);
            assertFalse(
                    refusal(file, Map.of("kubeconfig", file, "context", "one")).contains("hush"));
        }
    }
}
