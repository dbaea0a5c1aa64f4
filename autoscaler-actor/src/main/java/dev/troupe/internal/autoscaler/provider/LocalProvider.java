package dev.troupe.internal.autoscaler.provider;

import dev.troupe.internal.home.BackgroundNode;
import dev.troupe.internal.home.Home;
import dev.troupe.internal.spawn.DetachedProcess;
import dev.troupe.internal.spawn.FolderLock;
import dev.troupe.internal.spawn.Folders;
import dev.troupe.internal.spawn.FreePorts;
import dev.troupe.internal.spawn.TroupeCommand;
import dev.troupe.provider.Launch;
import dev.troupe.provider.NodeProvider;
import dev.troupe.provider.ProviderContext;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.Supplier;
import java.util.stream.Collectors;

/**
 * Runs each node as a process on this machine. All that it knows is in its folder, with a folder for each launch. That
 * stays when the node has ended, for its log, and so that a launch which comes late or twice starts nothing.
 */
public final class LocalProvider implements NodeProvider {
    private static final int ENDED_KEPT = 100;

    private final Path state;
    private final Supplier<List<String>> troupe;

    /**
     * Makes a provider whose nodes run the given command.
     *
     * @param troupe gives the command line that {@code node} and its arguments are added to
     */
    LocalProvider(Path state, Supplier<List<String>> troupe) {
        this.state = state;
        this.troupe = troupe;
    }

    public static final class Factory implements NodeProvider.Factory {
        @Override
        public String type() {
            return "local";
        }

        @Override
        public NodeProvider open(ProviderContext context) {
            return new LocalProvider(context.stateDirectory(), () -> TroupeCommand.line(TroupeCommand.OPTIMIZE_LATE));
        }
    }

    @Override
    public void launch(Launch launch) throws IOException, InterruptedException {
        Path folder = state.resolve(launch.id());
        try (var _ = FolderLock.take(state)) {
            if (Files.exists(folder.resolve("stopped"))
                    || BackgroundNode.read(folder).isPresent()) {
                return;
            }
            // A node that is still starting has not taken its ports yet.
            List<BackgroundNode> alive = alive();
            int port =
                    FreePorts.findFree(alive.stream().map(BackgroundNode::port).collect(Collectors.toSet()));
            List<String> command = new ArrayList<>(troupe.get());
            command.addAll(List.of("node", "--host=" + BackgroundNode.HOST, "--port=" + port));
            command.addAll(launch.arguments());
            var _ = DetachedProcess.start(command, folder, port);
        }
    }

    @Override
    public void stop(String id) throws IOException, InterruptedException {
        if (!id.matches("[a-z0-9-]+")) {
            return; // No launch has such an id, and it must not lead out of the folder.
        }
        Optional<BackgroundNode> node;
        try (var _ = FolderLock.take(state)) {
            Path folder = Home.create(state.resolve(id));
            Files.writeString(folder.resolve("stopped"), "");
            node = BackgroundNode.read(folder);
            forgetOldest();
        }
        if (node.isPresent()) {
            DetachedProcess.stop(node.get().process());
        }
    }

    @Override
    public Set<String> running() throws IOException, InterruptedException {
        try (var _ = FolderLock.take(state)) {
            return alive().stream()
                    .map(node -> node.folder().getFileName().toString())
                    .collect(Collectors.toCollection(TreeSet::new));
        }
    }

    private List<BackgroundNode> alive() throws IOException {
        List<BackgroundNode> alive = new ArrayList<>();
        for (Path folder : Folders.newestFirst(state)) {
            BackgroundNode.read(folder).filter(node -> node.process().isAlive()).ifPresent(alive::add);
        }
        return alive;
    }

    private void forgetOldest() throws IOException {
        List<Path> ended = new ArrayList<>(Folders.newestFirst(state));
        if (ended.size() > ENDED_KEPT) {
            alive().forEach(node -> ended.remove(node.folder()));
            for (Path folder : ended.stream().skip(ENDED_KEPT).toList()) {
                Folders.delete(folder);
            }
        }
    }
}
