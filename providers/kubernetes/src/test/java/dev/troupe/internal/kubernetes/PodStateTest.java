package dev.troupe.internal.kubernetes;

import static org.junit.jupiter.api.Assertions.assertEquals;

import io.fabric8.kubernetes.api.model.ContainerStateBuilder;
import io.fabric8.kubernetes.api.model.PodBuilder;
import java.util.List;
import org.junit.jupiter.api.Test;

class PodStateTest {
    private static PodState waitingFor(String reason) {
        return PodState.of(new PodBuilder()
                .withNewMetadata()
                .addToAnnotations(PodDraft.NODE_CONTAINER, "node")
                .endMetadata()
                .withNewStatus()
                .withPhase("Pending")
                .addNewContainerStatus()
                .withName("node")
                .withState(new ContainerStateBuilder()
                        .withNewWaiting("why", reason)
                        .build())
                .endContainerStatus()
                .endStatus()
                .build());
    }

    @Test
    void aFailureThatTheKubeletRetriesMayPass() {
        for (String reason : List.of(
                "ErrImagePull",
                "ImagePullBackOff",
                "RegistryUnavailable",
                "CreateContainerError",
                "CreateContainerConfigError")) {
            assertEquals(new PodState.Waiting("is pending: " + reason + ": why", true), waitingFor(reason));
        }
    }

    @Test
    void anImageThatWillNeverBePulledFailsAtOnce() {
        for (String reason : List.of("InvalidImageName", "ErrImageNeverPull")) {
            assertEquals(new PodState.Stuck("cannot start: " + reason + ": why"), waitingFor(reason));
        }
    }
}
