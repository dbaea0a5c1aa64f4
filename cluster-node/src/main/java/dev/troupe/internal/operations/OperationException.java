package dev.troupe.internal.operations;

import dev.troupe.ClusterUnavailableException;
import dev.troupe.TroupeException;
import java.io.IOException;
import java.util.Objects;
import java.util.concurrent.RejectedExecutionException;
import org.slf4j.LoggerFactory;

/** Says why a request was not served, in terms that each API has a code for. */
public final class OperationException extends RuntimeException {
    private static final long serialVersionUID = 1;

    public enum Reason {
        INVALID,
        NOT_FOUND,
        REFUSED,
        UNAVAILABLE,
        INTERNAL
    }

    public final Reason reason;

    public OperationException(Reason reason, String message) {
        super(message, null, false, false);
        this.reason = reason;
    }

    public static OperationException invalid(String message) {
        return new OperationException(Reason.INVALID, message);
    }

    public static OperationException notFound(String message) {
        return new OperationException(Reason.NOT_FOUND, message);
    }

    public static OperationException of(Exception failure) {
        String message = Objects.toString(failure.getMessage(), failure.toString());
        return switch (failure) {
            case OperationException refusal -> refusal;
            case ClusterUnavailableException _, IOException _ -> new OperationException(Reason.UNAVAILABLE, message);
            case InterruptedException _, RejectedExecutionException _ ->
                new OperationException(Reason.UNAVAILABLE, "this node is stopping");
            case TroupeException _ -> new OperationException(Reason.REFUSED, message);
            default -> {
                LoggerFactory.getLogger(OperationException.class).error("A request has failed", failure);
                yield new OperationException(Reason.INTERNAL, failure.toString());
            }
        };
    }
}
