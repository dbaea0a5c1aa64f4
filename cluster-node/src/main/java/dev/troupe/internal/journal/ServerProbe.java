package dev.troupe.internal.journal;

import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.SQLException;
import java.time.Duration;
import java.util.Optional;
import java.util.SplittableRandom;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Finds out whether a journal's server takes writes, by inserting an event and rolling it back. A query would succeed
 * on a server that is full or read-only.
 */
final class ServerProbe implements AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(ServerProbe.class);
    private static final Duration PERIOD = Duration.ofSeconds(2);
    private static final int ANSWER_WITHIN_MS = 10_000;
    private static final String INSERT = """
            INSERT INTO "event_journal" ("persistence_id", "sequence_number", "writer", "write_timestamp",
              "adapter_manifest", "event_ser_id", "event_ser_manifest", "event_payload")
            VALUES ('probe', pg_backend_pid(), '', 0, '', 0, '', ?)""";

    interface Connector {
        Connection connect() throws SQLException;
    }

    private final Connector connector;
    private final String url;
    private final Thread thread =
            Thread.ofVirtual().name("troupe-journal-probe").unstarted(this::run);

    /** As large as the largest write that has failed since a probe succeeded: a full table may have room for less. */
    private volatile int payloadBytes;

    private volatile @Nullable String trouble;

    ServerProbe(Connector connector, String url) {
        this.connector = connector;
        this.url = url;
    }

    void start() {
        thread.start();
    }

    Optional<String> trouble() {
        return Optional.ofNullable(trouble);
    }

    /** Pekko keeps the cause to itself, so the next probe finds it again. */
    synchronized void writeFailed(int bytes) {
        payloadBytes = Math.max(payloadBytes, bytes);
        if (trouble == null) {
            failed("a write has failed");
        }
    }

    private void run() {
        try {
            while (true) {
                Thread.sleep(PERIOD);
                try (Connection connection = connector.connect()) {
                    connection.setNetworkTimeout(Runnable::run, ANSWER_WITHIN_MS);
                    connection.setAutoCommit(false);
                    while (true) {
                        probe(connection);
                        Thread.sleep(PERIOD);
                    }
                } catch (SQLException e) {
                    if (!Thread.currentThread().isInterrupted()) {
                        failed(Database.firstLine(e).replace(url, "its URL").replaceFirst("\\.$", ""));
                    }
                }
            }
        } catch (InterruptedException _) {
            // The head is closing.
        }
    }

    private void probe(Connection connection) throws SQLException {
        // Random, as the server would compress anything else.
        byte[] payload = new byte[payloadBytes];
        new SplittableRandom().nextBytes(payload);
        try (PreparedStatement insert = connection.prepareStatement(INSERT)) {
            insert.setBytes(1, payload);
            insert.executeUpdate();
        }
        connection.rollback();
        succeeded(payload.length);
    }

    private synchronized void succeeded(int bytes) {
        if (bytes >= payloadBytes && trouble != null) {
            payloadBytes = 0;
            trouble = null;
            LOG.warn("the head can write its journal again");
        }
    }

    private synchronized void failed(String cause) {
        String now = "the head cannot write its journal in PostgreSQL: " + cause;
        if (!now.equals(trouble)) {
            LOG.warn("{}", now);
        }
        trouble = now;
    }

    /** The thread is virtual, so an interrupt also ends a wait for a server that does not answer. */
    @Override
    public void close() {
        thread.interrupt();
    }
}
