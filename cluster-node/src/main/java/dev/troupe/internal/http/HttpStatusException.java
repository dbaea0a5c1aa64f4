package dev.troupe.internal.http;

final class HttpStatusException extends RuntimeException {
    private static final long serialVersionUID = 1;

    final int status;

    HttpStatusException(int status, String message) {
        super(message, null, false, false);
        this.status = status;
    }
}
