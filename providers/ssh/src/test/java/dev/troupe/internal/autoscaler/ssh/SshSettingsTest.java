package dev.troupe.internal.autoscaler.ssh;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.troupe.internal.autoscaler.config.ClusterConfig;
import dev.troupe.internal.autoscaler.config.ClusterFile;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class SshSettingsTest {
    @TempDir
    Path folder;

    private ClusterConfig read(String provider, String auth) throws IOException {
        return ClusterFile.read(Files.writeString(
                folder.resolve("cluster.yaml"), "provider: {type: ssh, " + provider + "}\nauth: " + auth + "\n"));
    }

    private static String endOf(List<String> command) {
        return String.join(" ", command.subList(command.indexOf("-i") + 2, command.size() - 1));
    }

    @Test
    void raysKeysReachSshAndAHostIsNeverAnOption() throws Exception {
        Path key = Files.createFile(folder.resolve("key"));
        ClusterConfig config = read(
                "worker_ips: [aa, 'you@bb:2222', '[::1]:22', '::2', '-v']",
                "{ssh_user: me, ssh_private_key: '" + key + "'}");
        SshSettings settings = SshSettings.of(config.providerSettings());

        assertEquals(List.of(), config.ignoredKeys());
        assertEquals(key, settings.key());
        assertEquals(
                List.of("-l me -- aa", "-l you -p 2222 -- bb", "-l me -p 22 -- ::1", "-l me -- ::2", "-l me -- -v"),
                settings.hosts().stream()
                        .map(host -> endOf(new Ssh(settings).command(host)))
                        .toList());
        settings.hosts().forEach(host -> assertEquals(host, SshTarget.parse(host.toString())));
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '"', textBlock = """
            head_ip: aa                         | {}                        | provider.worker_ips must list the hosts
            worker_ips: aa                      | {}                        | provider.worker_ips must list the hosts
            worker_ip: [aa]                     | {}                        | did you mean worker_ips?
            worker_ips: [aa, aa]                | {}                        | names aa twice
            worker_ips: ['$(id)']               | {}                        | '$(id)' is not the name of a host
            worker_ips: ['-x@aa']               | {}                        | '-x' is not the name of a user
            worker_ips: ['aa:99999']            | {}                        | the port of aa is '99999'
            worker_ips: [[aa]]                  | {}                        | must be text, but has a list
            worker_ips: [aa], node_port: high   | {}                        | provider.node_port must be a whole number from 0 to 65532
            worker_ips: [aa], ssh_config: here  | {}                        | must begin with / or ~/
            worker_ips: [aa]                    | {ssh_usr: me}             | did you mean ssh_user?
            worker_ips: [aa]                    | {ssh_user: a b}           | 'a b' is not the name of a user
            worker_ips: [aa]                    | {ssh_private_key: /no/k}  | not a file that can be read
            """)
    void aMistakeIsNamed(String provider, String auth, String words) throws Exception {
        Map<String, Object> settings = read(provider, auth).providerSettings();
        String message = assertThrows(IllegalArgumentException.class, () -> SshSettings.of(settings))
                .getMessage();
        assertTrue(message.contains(words), message);
    }

    @Test
    void aNodeTypeMayPickOnlyFromTheProvidersHosts() {
        SshSettings settings = SshSettings.of(Map.of("worker_ips", List.of("aa", "bb")));
        assertEquals(List.of(SshTarget.parse("bb")), settings.hostsFor(Map.of("worker_ips", List.of("bb"))));
        assertThrows(IllegalArgumentException.class, () -> settings.hostsFor(Map.of("worker_ips", List.of("cc"))));
    }
}
