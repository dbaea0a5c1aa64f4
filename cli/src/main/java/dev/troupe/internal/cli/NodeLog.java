package dev.troupe.internal.cli;

import static java.nio.charset.StandardCharsets.UTF_8;

import ch.qos.logback.classic.Level;
import ch.qos.logback.classic.LoggerContext;
import ch.qos.logback.classic.spi.ILoggingEvent;
import ch.qos.logback.core.rolling.RollingFileAppender;
import ch.qos.logback.core.rolling.RollingPolicyBase;
import ch.qos.logback.core.rolling.RolloverFailure;
import ch.qos.logback.core.rolling.SizeBasedTriggeringPolicy;
import ch.qos.logback.core.util.Duration;
import ch.qos.logback.core.util.FileSize;
import dev.troupe.internal.home.Home;
import java.io.IOException;
import java.io.PrintStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.time.Instant;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Adds rotated files to the logging of a node's JVM. They stay open until it ends, for its shutdown hook's sake. */
final class NodeLog {
    private static final long FILE_BYTES = 2 << 20;
    private static final int OLDER_FILES = 3;
    private static final long PRINTED_BYTES = 1 << 20;
    private static final Logger LOG = LoggerFactory.getLogger(NodeLog.class);

    /** Its lock would be lost if it were collected. */
    private static @Nullable LogFolder folder;

    private NodeLog() {}

    /**
     * Starts the files. A node that cannot have them warns, and runs all the same.
     *
     * @param unattended whether standard error leads to a file that nobody rotates
     */
    static void open(String address, boolean unattended) {
        Path logs = Home.directory().resolve("logs");
        if (!QuietLogging.isReplaced() && LoggerFactory.getILoggerFactory() instanceof LoggerContext logging) {
            try {
                folder = LogFolder.create(logs, address, Instant.now());
                var root = logging.getLogger(Logger.ROOT_LOGGER_NAME);
                root.addAppender(appender(logging, folder.file(), FILE_BYTES));
                root.setLevel(atLeast(Level.WARN));
                logging.getLogger("dev.troupe").setLevel(atLeast(Level.INFO));
                Thread.ofPlatform().name("troupe-old-logs").daemon().start(() -> prune(logs));
            } catch (IOException e) {
                LOG.warn("This node keeps no log, as it cannot write to {}: {}", logs, e.toString());
            }
        }
        if (unattended) {
            String rest = folder == null ? "" : "; the log goes on in " + folder.file();
            var capped = new CappedOutput(System.err, PRINTED_BYTES, "troupe: nothing more is printed here" + rest);
            System.setErr(new PrintStream(capped, true, UTF_8));
        }
    }

    private static Level atLeast(Level detail) {
        return QuietLogging.printed().isGreaterOrEqual(detail) ? detail : QuietLogging.printed();
    }

    private static void prune(Path logs) {
        try {
            LogFolder.prune(logs, Instant.now());
        } catch (IOException e) {
            LOG.warn("Cannot remove old logs from {}: {}", logs, e.toString());
        }
    }

    static RollingFileAppender<ILoggingEvent> appender(LoggerContext logging, Path file, long fileBytes)
            throws IOException {
        RollingFileAppender<ILoggingEvent> appender = new RollingFileAppender<>() {
            @Override
            public void openFile(String name) throws IOException {
                super.openFile(Home.createFile(Path.of(name)).toString());
            }
        };
        appender.setContext(logging);
        appender.setName("file");
        appender.setFile(file.toString());
        appender.setEncoder(QuietLogging.encoder(logging, "yyyy-MM-dd'T'HH:mm:ss.SSSXXX"));

        Renaming older = new Renaming(file);
        older.setContext(logging);
        older.setParent(appender);
        older.start();
        appender.setRollingPolicy(older);

        SizeBasedTriggeringPolicy<ILoggingEvent> full = new SizeBasedTriggeringPolicy<>();
        full.setContext(logging);
        full.setMaxFileSize(new FileSize(fileBytes));
        // By default it looks only once a minute.
        full.setCheckIncrement(new Duration(0));
        full.start();
        appender.setTriggeringPolicy(full);

        appender.start();
        if (!appender.isStarted()) {
            throw new IOException("cannot open " + file);
        }
        return appender;
    }

    /** Logback's own policy takes the path as a pattern, and so fails in a home whose name has a '%'. */
    private static final class Renaming extends RollingPolicyBase {
        private final Path file;

        Renaming(Path file) {
            this.file = file;
        }

        @Override
        public String getActiveFileName() {
            return file.toString();
        }

        @Override
        public void rollover() {
            try {
                for (int age = OLDER_FILES; age > 0; age--) {
                    Path newer = age == 1 ? file : Path.of(file + "." + (age - 1));
                    if (Files.exists(newer)) {
                        Files.move(newer, Path.of(file + "." + age), StandardCopyOption.REPLACE_EXISTING);
                    }
                }
            } catch (IOException e) {
                throw new RolloverFailure("cannot rotate " + file, e);
            }
        }
    }
}
