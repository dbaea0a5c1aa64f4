package dev.troupe.internal.testkit;

import dev.troupe.Resources;
import dev.troupe.TroupeException;
import dev.troupe.internal.cluster.MemberSettings;
import dev.troupe.internal.node.NodeOptions;
import dev.troupe.internal.node.RunningNode;
import dev.troupe.internal.process.Locales;
import dev.troupe.internal.storage.StorageLocation;
import java.io.IOException;
import java.io.Reader;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Properties;

/** Runs the node that a properties file describes. */
public final class NodeMain {
    /** The line in the log that says that the node has joined and serves requests. */
    public static final String READY = "The node is ready.";

    private static final String HOST = "127.0.0.1";
    private static final String RESOURCE = "resource.";

    private NodeMain() {}

    /** Takes the file's path. Given a second argument, the node exits as soon as it is ready. */
    public static void main(String[] args) throws IOException {
        Locales.restore();
        Properties settings = new Properties();
        try (Reader file = Files.newBufferedReader(Path.of(args[0]))) {
            settings.load(file);
        }
        try (RunningNode node = new RunningNode(options(settings))) {
            Runtime.getRuntime().addShutdownHook(new Thread(node::close));
            node.start();
            System.out.println(READY);
            if (args.length > 1) {
                return;
            }
            System.out.println("The node stops: "
                    + node.whenStopped().toCompletableFuture().join());
            if (node.wasDrained()) {
                return;
            }
        } catch (TroupeException e) {
            System.out.println("The node cannot start: " + e.getMessage());
        }
        System.exit(1);
    }

    private static NodeOptions options(Properties settings) {
        Resources resources = Resources.none();
        for (String key : settings.stringPropertyNames()) {
            if (key.startsWith(RESOURCE)) {
                resources =
                        resources.with(key.substring(RESOURCE.length()), Double.parseDouble(settings.getProperty(key)));
            }
        }
        boolean head = Boolean.parseBoolean(settings.getProperty("head"));
        String seeds = settings.getProperty("seeds");
        MemberSettings member = new MemberSettings(
                false,
                head,
                HOST,
                HOST,
                Integer.parseInt(settings.getProperty("port")),
                seeds.isEmpty() ? List.of() : List.of(seeds.split(",")),
                Integer.parseInt(settings.getProperty("heads")),
                head ? Path.of(settings.getProperty("state")) : null,
                settings.getProperty("journal"),
                System.getenv("TROUPE_JOURNAL_PASSWORD"),
                null);
        return new NodeOptions(
                member,
                settings.getProperty("name"),
                resources,
                Map.of(),
                Long.valueOf(settings.getProperty("store")),
                Long.valueOf(settings.getProperty("spill")),
                null,
                null,
                settings.containsKey("storage") ? StorageLocation.parse(settings.getProperty("storage")) : null);
    }
}
