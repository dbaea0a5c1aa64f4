package dev.troupe.internal.kubernetes;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertNotEquals;
import static org.junit.jupiter.api.Assertions.assertNull;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import com.fasterxml.jackson.core.type.TypeReference;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.dataformat.yaml.YAMLMapper;
import dev.troupe.Resources;
import dev.troupe.provider.Launch;
import io.fabric8.kubernetes.api.model.Container;
import io.fabric8.kubernetes.api.model.Pod;
import io.fabric8.kubernetes.api.model.PodStatus;
import io.fabric8.kubernetes.api.model.ResourceRequirements;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;

class PodDraftTest {
    private static final ObjectMapper YAML = new YAMLMapper();
    private static final Resources ALL = Resources.cpus(1.5).with("GPU", 0.5).with("memory", 1 << 30);

    private static Pod draft(String template, String... arguments) throws IOException {
        Map<String, Object> nodeConfig = YAML.readValue(template, new TypeReference<>() {});
        return PodDraft.of(
                "demo",
                KubernetesSettings.of(Map.of("image", "troupe")),
                Launch.of("a-1", "small", ALL, List.of(arguments)).withNodeConfig(nodeConfig));
    }

    private static Container node(Pod pod) {
        return pod.getSpec().getContainers().getFirst();
    }

    private static void assertResources(String expected, Pod pod) throws IOException {
        assertEquals(
                YAML.readValue(expected, ResourceRequirements.class), node(pod).getResources());
    }

    private static void assertRefused(String expected, String template) {
        String message = assertThrows(IllegalArgumentException.class, () -> draft(template))
                .getMessage();
        assertTrue(message.startsWith("small.node_config" + expected), message);
    }

    @Test
    void theTypesResourcesAreAskedForWithRoomForTheNodeAndItsStore() throws IOException {
        assertResources(
                "{requests: {cpu: 1500m, memory: 1600Mi}, limits: {memory: 1600Mi, nvidia.com/gpu: 1}}",
                draft("{}", "--object-store-memory=64m"));
        assertResources(
                "{requests: {cpu: 1500m, memory: 2195Mi}, limits: {memory: 2195Mi, nvidia.com/gpu: 1}}", draft("{}"));
    }

    @Test
    void aPauseProcessReapsOrphansUnlessTheTemplateRulesItOut() throws IOException {
        assertEquals(true, draft("{}").getSpec().getShareProcessNamespace());
        assertEquals(
                false, draft("spec: {shareProcessNamespace: false}").getSpec().getShareProcessNamespace());
        assertNull(draft("spec: {hostPID: true}").getSpec().getShareProcessNamespace());
    }

    @Test
    void whatTheTemplateGivesIsKept() throws IOException {
        String resources = "{requests: {memory: 3Gi}, limits: {cpu: 4, amd.com/gpu: 2}}";
        Pod pod = draft("""
                metadata: {labels: {version: 1}}
                spec:
                  serviceAccountName: reader
                  volumes: [{name: own, secret: {defaultMode: "0440"}}]
                  containers:
                    - image: mine
                      args: [--spill-quota=1g]
                      env: [{name: TROUPE_CREDENTIALS, value: /mine}]
                      volumeMounts: [{name: own, mountPath: /dev/shm}]
                      resources:\s""" + resources, "--name=$(HOME)");

        assertResources(resources, pod);
        assertEquals("mine", node(pod).getImage());
        assertEquals(
                List.of("node", "--host=$(TROUPE_POD_IP)", "--name=$$(HOME)", "--spill-quota=1g"),
                node(pod).getArgs());
        assertEquals("1", pod.getMetadata().getLabels().get("version"));
        assertEquals(1, pod.getSpec().getVolumes().size());
        assertEquals(288, pod.getSpec().getVolumes().getFirst().getSecret().getDefaultMode());
        assertNotEquals(false, pod.getSpec().getAutomountServiceAccountToken());
    }

    @Test
    void usersCodeGetsSharedMemoryAndNoToken() throws IOException {
        Pod pod = draft("{}");

        assertFalse(pod.getSpec().getAutomountServiceAccountToken());
        assertEquals("/dev/shm", node(pod).getVolumeMounts().getLast().getMountPath());
        assertEquals(
                "Memory", pod.getSpec().getVolumes().getLast().getEmptyDir().getMedium());
    }

    @Test
    void aWrongTemplateIsRefusedWithItsPlace() {
        assertRefused(".containers is not a known key", "containers: []");
        assertRefused(" must be a pod", "kind: Deployment");
        assertRefused(".spec.containers[0].env is not of the type", "spec: {containers: [{env: {A: b}}]}");
        assertRefused(".spec.restartPolicy must be Never", "spec: {restartPolicy: Always}");
        assertRefused(".spec.containers[0].args", "spec: {containers: [{args: [node]}]}");
        assertRefused(".metadata cannot have a name", "metadata: {name: a}");
        Launch plain = Launch.of("a", "small", ALL, List.of());
        assertTrue(assertThrows(
                        IllegalArgumentException.class,
                        () -> PodDraft.of("demo", KubernetesSettings.of(Map.of()), plain))
                .getMessage()
                .contains("set provider.image"));
    }

    @Test
    void namesThatKubernetesWouldRefuseBecomeValidAndStayDistinct() {
        List<String> names = List.of("a-b", "A-b", "a_b", "a.b", "_a-b", "大", "小", "x".repeat(63), "x".repeat(62));

        List<String> pods = names.stream()
                .map(name -> KubernetesNames.pod(name, "1".repeat(40)))
                .toList();

        assertEquals(
                pods,
                pods.stream().distinct().filter(KubernetesNames::isDnsLabel).toList());
        assertEquals(
                names.size(),
                names.stream().map(KubernetesNames::labelValue).distinct().count());
    }

    private static PodState state(String status) throws IOException {
        Pod pod = draft("{}");
        pod.setStatus(YAML.readValue(status, PodStatus.class));
        return PodState.of(pod);
    }

    @Test
    void aPodsStateIsThatOfItsNodeAndNotOfAnotherContainer() throws IOException {
        assertEquals(new PodState.Ended("has ended with exit code 137: OOMKilled", true), state("""
                phase: Running
                containerStatuses:
                  - {name: mesh, state: {running: {}}}
                  - {name: node, state: {terminated: {exitCode: 137, reason: OOMKilled}}}
                """));
        assertEquals(new PodState.Ended("has ended with exit code 2: no disk", true), state("""
                phase: Failed
                initContainerStatuses: [{name: setup, state: {terminated: {exitCode: 2, message: "no\\ndisk"}}}]
                """));
        assertEquals(new PodState.Waiting("is pending: ImagePullBackOff", true), state("""
                initContainerStatuses: [{name: setup, state: {waiting: {reason: ImagePullBackOff}}}]
                containerStatuses: [{name: node, state: {waiting: {reason: PodInitializing}}}]
                """));
        assertEquals(
                new PodState.Ended("has failed: Evicted: low on memory", true),
                state("{phase: Failed, reason: Evicted, message: low on memory}"));
    }
}
