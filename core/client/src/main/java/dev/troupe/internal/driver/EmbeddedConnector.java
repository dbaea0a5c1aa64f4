package dev.troupe.internal.driver;

import dev.troupe.CancelledException;
import dev.troupe.ClusterUnavailableException;
import dev.troupe.Resources;
import dev.troupe.internal.connect.NodeConnection;
import dev.troupe.internal.link.Embedding;
import dev.troupe.internal.wire.Code;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.ServiceLoader;
import org.jspecify.annotations.Nullable;

/** Starts a node in this JVM, and keeps the driver on it. Workers read the class path where it is. */
final class EmbeddedConnector implements NodeConnector {
    private final Code code;
    private final @Nullable Resources resources;
    private Embedding.@Nullable Node node;

    EmbeddedConnector(List<Path> classPath, @Nullable Resources resources) {
        code = new Code(classPath.stream()
                .<Code.Entry>map(path -> new Code.Local(path.toAbsolutePath().toString()))
                .toList());
        this.resources = resources;
    }

    @Override
    public Code code() {
        return code;
    }

    @Override
    public boolean isMovable() {
        return false;
    }

    @Override
    public void attach(Driver driver) {
        node = ServiceLoader.load(Embedding.class, Embedding.class.getClassLoader())
                .findFirst()
                .orElseThrow(() -> new ClusterUnavailableException(
                        "an embedded cluster needs dev.troupe:troupe-runtime on the class path"))
                .start(resources);
        try {
            new DriverLink(driver, new NodeConnection(node.connect(), true), null).open(Duration.ofSeconds(30));
        } catch (IOException e) {
            throw new ClusterUnavailableException("the embedded node did not start: " + e.getMessage(), e);
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            throw new CancelledException("the thread was interrupted while the embedded node started", e);
        }
    }

    @Override
    public void lost(DriverLink driverLink, String reason) {
        driverLink.driver.end("the embedded node has stopped: " + reason);
    }

    @Override
    public void close() {
        if (node != null) {
            node.close();
        }
    }
}
