package dev.troupe.it.kubernetes;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.JsonNode;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.ArrayList;
import java.util.Base64;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * Runs a pod's first container as a process, with {@code bin/troupe} for the image's entry point. With no namespaces to
 * give it, a volume is a folder whose path replaces the mount's in arguments and variables, and 0.0.0.0 and
 * 127.0.0.1:7400 are at the pod's address.
 */
final class Sandbox {
    /** The file beside the pods' folders that stands in for DNS. */
    static final String HOSTS = "hosts";

    private static final String ACCOUNT = "/var/run/secrets/kubernetes.io/serviceaccount";
    private static final Pattern REFERENCE = Pattern.compile("\\$\\$|\\$\\(([^)]*)\\)");

    private final ApiServer api;
    private final JsonNode pod;
    private final JsonNode container;
    private final String address;
    private final Path folder;
    private final Map<String, Path> mounts = new LinkedHashMap<>();
    private final Map<String, String> variables = new LinkedHashMap<>();

    /** A Secret or ConfigMap that the pod names, or a key of one, is not there. */
    static final class Missing extends Exception {
        Missing(String what) {
            super(what + " not found");
        }
    }

    Sandbox(ApiServer api, JsonNode pod, String address, Path folder) {
        this.api = api;
        this.pod = pod;
        this.container = pod.at("/spec/containers/0");
        this.address = address;
        this.folder = folder;
    }

    synchronized void mountVolumes() throws IOException, Missing {
        for (JsonNode mount : container.path("volumeMounts")) {
            for (JsonNode volume : pod.at("/spec/volumes")) {
                if (volume.get("name").equals(mount.get("name"))) {
                    mounts.put(mount.get("mountPath").asText(), fill(volume));
                }
            }
        }
    }

    Process start(Path log) throws IOException, Missing {
        mountVolumes();
        for (JsonNode variable : container.path("env")) {
            variables.put(variable.get("name").asText(), value(variable));
        }
        List<String> line = new ArrayList<>();
        container.path("command").forEach(word -> line.add(expand(word.asText())));
        if (line.isEmpty()) {
            line.add(System.getProperty("checkout") + "/bin/troupe");
        }
        container.path("args").forEach(word -> line.add(expand(word.asText())));
        ProcessBuilder builder = new ProcessBuilder(line)
                .directory(Files.createDirectories(folder).toFile())
                .redirectErrorStream(true)
                .redirectOutput(log.toFile());
        builder.environment().clear();
        builder.environment().putAll(imageVariables());
        builder.environment().putAll(variables);
        return builder.start();
    }

    private Map<String, String> imageVariables() {
        String options = "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC -Djava.io.tmpdir=" + folder
                + " -Djdk.net.hosts.file=" + folder.resolveSibling(HOSTS);
        Path account = mounts.get(ACCOUNT);
        if (account != null) {
            options += (" -Dkubernetes.auth.serviceAccount.token=@/token -Dkubernetes.certs.ca.file=@/ca.crt"
                            + " -Dkubenamespace=@/namespace -Dpekko.discovery.kubernetes-api.api-token-path=@/token"
                            + " -Dpekko.discovery.kubernetes-api.api-ca-path=@/ca.crt"
                            + " -Dpekko.discovery.kubernetes-api.pod-namespace-path=@/namespace")
                    .replace("@", account.toString());
        }
        return Map.of(
                "PATH", System.getenv("PATH"),
                "HOME", folder.toString(),
                "JAVA_HOME", System.getProperty("java.home"),
                "TROUPE_HOME", folder.resolve("home").toString(),
                "TROUPE_NO_BUILD", "1",
                "TROUPE_NO_AOT", "1",
                "TROUPE_JAVA_OPTS", options,
                "KUBERNETES_SERVICE_HOST", "127.0.0.1",
                "KUBERNETES_SERVICE_PORT", Integer.toString(api.port()));
    }

    private String value(JsonNode variable) throws Missing {
        JsonNode secret = variable.at("/valueFrom/secretKeyRef");
        if (!secret.isMissingNode()) {
            return entry(data("secrets", secret.get("name")), secret.get("key"));
        }
        String field = variable.at("/valueFrom/fieldRef/fieldPath").asText();
        return switch (field) {
            case "" -> expand(variable.path("value").asText());
            case "status.podIP" -> address;
            default -> pod.requiredAt("/" + field.replace('.', '/')).asText();
        };
    }

    /** As in Kubernetes, $$ is $, and a reference to no variable stays as it is. */
    private String expand(String text) {
        String expanded = REFERENCE
                .matcher(text)
                .replaceAll(found -> Matcher.quoteReplacement(
                        found.group(1) == null ? "$" : variables.getOrDefault(found.group(1), found.group())));
        for (Map.Entry<String, Path> mount : mounts.entrySet()) {
            expanded = expanded.replaceFirst(
                    "(?<=^|=)" + Pattern.quote(mount.getKey()) + "(?=/|$)",
                    Matcher.quoteReplacement(mount.getValue().toString()));
        }
        return expanded.replace("=0.0.0.0", "=" + address).replace("127.0.0.1:7400", address + ":7400");
    }

    /** As under a kubelet, each file is a link into another folder. */
    private Path fill(JsonNode volume) throws IOException, Missing {
        if (volume.has("persistentVolumeClaim")) {
            return Files.createDirectories(folder.resolveSibling(
                    volume.at("/persistentVolumeClaim/claimName").asText()));
        }
        Map<String, String> files = files(volume);
        Path root = Files.createDirectories(folder.resolve(volume.get("name").asText()));
        for (Map.Entry<String, String> file : files.entrySet()) {
            Path real = Files.createDirectories(root.resolve("..data")).resolve(file.getKey());
            Path draft = Files.writeString(root.resolve("..draft"), file.getValue());
            Files.setPosixFilePermissions(draft, PosixFilePermissions.fromString("r--r-----"));
            Files.move(draft, real, StandardCopyOption.ATOMIC_MOVE);
            if (!Files.exists(root.resolve(file.getKey()))) {
                Files.createSymbolicLink(root.resolve(file.getKey()), root.relativize(real));
            }
        }
        return root;
    }

    private Map<String, String> files(JsonNode volume) throws IOException, Missing {
        if (volume.has("projected")) {
            return Map.of(
                    "token", api.token(pod.at("/spec/serviceAccountName").asText()),
                    "ca.crt", Files.readString(api.certificate()),
                    "namespace", ApiServer.NAMESPACE);
        } else if (!volume.has("secret") && !volume.has("configMap")) {
            return Map.of();
        }
        JsonNode source = volume.has("secret") ? volume.get("secret") : volume.get("configMap");
        Map<String, String> data = volume.has("secret")
                ? data("secrets", source.get("secretName"))
                : data("configmaps", source.get("name"));
        Map<String, String> chosen = new LinkedHashMap<>();
        for (JsonNode item : source.path("items")) {
            chosen.put(item.get("path").asText(), entry(data, item.get("key")));
        }
        return source.has("items") ? chosen : data;
    }

    private Map<String, String> data(String kind, JsonNode name) throws Missing {
        JsonNode object = api.attempt("GET", kind + "/" + name.asText(), null);
        if (!object.has("data")) {
            throw new Missing(kind + " " + name);
        }
        Map<String, String> data = new LinkedHashMap<>();
        for (Map.Entry<String, JsonNode> entry : object.get("data").properties()) {
            String text = entry.getValue().asText();
            data.put(
                    entry.getKey(),
                    kind.equals("secrets") ? new String(Base64.getDecoder().decode(text), UTF_8) : text);
        }
        return data;
    }

    private static String entry(Map<String, String> data, JsonNode key) throws Missing {
        if (!data.containsKey(key.asText())) {
            throw new Missing("key " + key);
        }
        return data.get(key.asText());
    }
}
