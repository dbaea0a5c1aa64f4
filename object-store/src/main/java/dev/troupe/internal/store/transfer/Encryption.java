package dev.troupe.internal.store.transfer;

import java.io.EOFException;
import java.io.IOException;
import java.nio.ByteBuffer;
import javax.net.ssl.SSLEngine;
import javax.net.ssl.SSLEngineResult;

/** TLS over a connection's own waiting reads and writes. An {@code SSLSocket} would wait for ever in a write. */
final class Encryption {
    /** Room for many records, so that there are few system calls. */
    private static final int BUFFER_BYTES = 256 * 1024;

    private static final ByteBuffer NOTHING = ByteBuffer.allocate(0);

    interface Plain {
        /** Reads at least one byte. */
        void readSome(ByteBuffer buffer) throws IOException;

        void writeAll(ByteBuffer buffer) throws IOException;
    }

    private final SSLEngine engine;
    private final Plain plain;
    private final ByteBuffer outgoing = ByteBuffer.allocate(BUFFER_BYTES);
    private final ByteBuffer incoming = ByteBuffer.allocate(BUFFER_BYTES).flip();
    private final ByteBuffer decrypted;

    Encryption(SSLEngine engine, Plain plain) throws IOException {
        this.engine = engine;
        this.plain = plain;
        decrypted = ByteBuffer.allocate(engine.getSession().getApplicationBufferSize())
                .flip();
        engine.beginHandshake();
        settle();
    }

    /** Does what the engine asks for, at the start and whenever it changes its keys. */
    private void settle() throws IOException {
        while (true) {
            switch (engine.getHandshakeStatus()) {
                case NEED_TASK -> engine.getDelegatedTask().run();
                case NEED_WRAP -> wrap(NOTHING);
                case NEED_UNWRAP, NEED_UNWRAP_AGAIN -> {
                    flush();
                    unwrap();
                }
                case FINISHED, NOT_HANDSHAKING -> {
                    flush();
                    return;
                }
            }
        }
    }

    void fill(ByteBuffer buffer) throws IOException {
        while (buffer.hasRemaining()) {
            if (decrypted.hasRemaining()) {
                int count = Math.min(buffer.remaining(), decrypted.remaining());
                buffer.put(decrypted.array(), decrypted.position(), count);
                decrypted.position(decrypted.position() + count);
            } else {
                unwrap();
                settle();
            }
        }
    }

    void write(ByteBuffer buffer) throws IOException {
        while (buffer.hasRemaining()) {
            wrap(buffer);
        }
        flush();
    }

    private void wrap(ByteBuffer buffer) throws IOException {
        SSLEngineResult.Status status = engine.wrap(buffer, outgoing).getStatus();
        if (status == SSLEngineResult.Status.BUFFER_OVERFLOW) {
            flush();
        } else if (status == SSLEngineResult.Status.CLOSED) {
            throw new EOFException("it closed the connection");
        }
    }

    private void flush() throws IOException {
        plain.writeAll(outgoing.flip());
        outgoing.clear();
    }

    private void unwrap() throws IOException {
        SSLEngineResult.Status status =
                engine.unwrap(incoming, decrypted.compact()).getStatus();
        decrypted.flip();
        if (status == SSLEngineResult.Status.BUFFER_UNDERFLOW) {
            plain.readSome(incoming.compact());
            incoming.flip();
        } else if (status != SSLEngineResult.Status.OK) {
            throw new EOFException("it closed the connection");
        }
    }
}
