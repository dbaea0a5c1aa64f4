package dev.troupe.internal.kubernetes;

import static java.util.Objects.requireNonNullElse;

import io.fabric8.kubernetes.api.model.ContainerState;
import io.fabric8.kubernetes.api.model.ContainerStateTerminated;
import io.fabric8.kubernetes.api.model.ContainerStateWaiting;
import io.fabric8.kubernetes.api.model.ContainerStatus;
import io.fabric8.kubernetes.api.model.Pod;
import io.fabric8.kubernetes.api.model.PodCondition;
import io.fabric8.kubernetes.api.model.PodStatus;
import java.util.Comparator;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** What a pod's status means for its node. Each reason continues a sentence that starts with the pod's name. */
sealed interface PodState {
    /** It may yet start, even if it is troubled: the cluster may get another machine, or the next pull may work. */
    record Waiting(String reason, boolean troubled) implements PodState {}

    /** It will not start unless somebody puts something right. */
    record Stuck(String reason) implements PodState {}

    record Started() implements PodState {}

    record Ended(String reason, boolean failed) implements PodState {}

    Set<String> HOPELESS = Set.of("ErrImageNeverPull", "InvalidImageName", "RunContainerError");

    /** Any other reason is a failure that the kubelet retries, as when a registry throttles or the runtime is slow. */
    Set<String> ORDINARY = Set.of("ContainerCreating", "PodInitializing");

    static PodState of(Pod pod) {
        PodStatus status = requireNonNullElse(pod.getStatus(), new PodStatus());
        String own = pod.getMetadata().getAnnotations().get(PodDraft.NODE_CONTAINER);
        List<ContainerStatus> containers = Stream.concat(
                        status.getInitContainerStatuses().stream(), status.getContainerStatuses().stream())
                .filter(container -> container.getState() != null)
                .toList();
        // A pod whose node has ended goes on running if it has another container.
        ContainerState node = containers.stream()
                .filter(container -> container.getName().equals(own))
                .map(ContainerStatus::getState)
                .findFirst()
                .orElseGet(ContainerState::new);
        boolean failed = "Failed".equals(status.getPhase());
        if (failed && status.getReason() != null) {
            return new Ended("has failed: " + words(status.getReason(), status.getMessage()), true);
        } else if (node.getTerminated() != null) {
            return ended(node.getTerminated());
        } else if (failed || "Succeeded".equals(status.getPhase())) {
            return containers.stream()
                    .map(container -> container.getState().getTerminated())
                    .filter(end -> end != null && !Objects.equals(end.getExitCode(), 0))
                    .findFirst()
                    .map(PodState::ended)
                    .orElse(new Ended("has ended", failed));
        }
        return node.getRunning() != null ? new Started() : notStarted(status, containers);
    }

    private static Ended ended(ContainerStateTerminated end) {
        return new Ended(
                words("has ended with exit code " + end.getExitCode(), end.getReason(), end.getMessage()),
                !Objects.equals(end.getExitCode(), 0));
    }

    private static PodState notStarted(PodStatus status, List<ContainerStatus> containers) {
        for (PodCondition condition : status.getConditions()) {
            if ("PodScheduled".equals(condition.getType()) && "False".equals(condition.getStatus())) {
                return new Waiting(words("has no machine", condition.getReason(), condition.getMessage()), true);
            }
        }
        List<ContainerStateWaiting> waits = containers.stream()
                .map(container -> container.getState().getWaiting())
                .filter(wait -> wait != null && wait.getReason() != null)
                .toList();
        Optional<ContainerStateWaiting> hopeless = waits.stream()
                .filter(wait -> HOPELESS.contains(wait.getReason()))
                .findFirst();
        if (hopeless.isPresent()) {
            return new Stuck(words(
                    "cannot start", hopeless.get().getReason(), hopeless.get().getMessage()));
        }
        return waits.stream()
                .min(Comparator.comparing(wait -> ORDINARY.contains(wait.getReason())))
                .map(wait -> new Waiting(
                        words("is pending", wait.getReason(), wait.getMessage()), !ORDINARY.contains(wait.getReason())))
                .orElse(new Waiting("is pending", false));
    }

    private static String words(@Nullable String... parts) {
        return Stream.of(parts)
                .filter(Objects::nonNull)
                .map(part -> part.strip().replaceAll("\\s+", " "))
                .filter(part -> !part.isEmpty())
                .collect(Collectors.joining(": "));
    }
}
