package dev.troupe.internal.cli;

import ch.qos.logback.classic.Level;
import ch.qos.logback.classic.LoggerContext;
import ch.qos.logback.classic.encoder.PatternLayoutEncoder;
import ch.qos.logback.classic.filter.ThresholdFilter;
import ch.qos.logback.classic.spi.Configurator;
import ch.qos.logback.classic.spi.ILoggingEvent;
import ch.qos.logback.core.ConsoleAppender;
import ch.qos.logback.core.spi.ContextAwareBase;
import org.slf4j.Logger;

/** Sends warnings to standard error. It is code rather than XML, which every start would have to parse. */
public final class QuietLogging extends ContextAwareBase implements Configurator {
    @Override
    public ExecutionStatus configure(LoggerContext logging) {
        if (isReplaced()) {
            return ExecutionStatus.INVOKE_NEXT_IF_ANY;
        }
        // A node's files take more than is printed.
        ThresholdFilter threshold = new ThresholdFilter();
        threshold.setLevel(printed().toString());
        threshold.start();

        ConsoleAppender<ILoggingEvent> appender = new ConsoleAppender<>();
        appender.setContext(logging);
        appender.setTarget("System.err");
        appender.setEncoder(encoder(logging, "HH:mm:ss.SSS"));
        appender.addFilter(threshold);
        appender.start();

        var root = logging.getLogger(Logger.ROOT_LOGGER_NAME);
        root.setLevel(printed());
        // Below this it lists the journal's settings, and masks only one of its passwords.
        logging.getLogger("com.zaxxer.hikari.HikariConfig").setLevel(Level.WARN);
        root.addAppender(appender);
        return ExecutionStatus.DO_NOT_INVOKE_NEXT_IF_ANY;
    }

    static boolean isReplaced() {
        return System.getProperty("logback.configurationFile") != null;
    }

    static Level printed() {
        return Level.toLevel(System.getenv("TROUPE_LOG"), Level.WARN);
    }

    static PatternLayoutEncoder encoder(LoggerContext logging, String timeFormat) {
        PatternLayoutEncoder encoder = new PatternLayoutEncoder();
        encoder.setContext(logging);
        encoder.setPattern("%d{\"" + timeFormat + "\"} %level %logger{0}: %msg%n");
        encoder.start();
        return encoder;
    }
}
