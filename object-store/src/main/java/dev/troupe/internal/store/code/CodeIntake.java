package dev.troupe.internal.store.code;

import dev.troupe.internal.link.Link;
import dev.troupe.internal.wire.Code;
import dev.troupe.internal.wire.CodeMessage;
import dev.troupe.internal.wire.CodeMessage.Missing;
import dev.troupe.internal.wire.CodeMessage.Offer;
import dev.troupe.internal.wire.CodeMessage.Piece;
import dev.troupe.internal.wire.CodeMessage.Rejected;
import dev.troupe.internal.wire.CodeMessage.Taken;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Takes one driver's class path into the cache. It blocks, and is for one thread at a time. */
public final class CodeIntake implements AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(CodeIntake.class);

    private final CodeCache cache;
    private final Link link;
    private CodeCache.@Nullable Draft draft;
    private boolean rejected;

    public CodeIntake(CodeCache cache, Link link) {
        this.cache = cache;
        this.link = link;
    }

    public void receive(CodeMessage message) {
        try {
            switch (message) {
                case Offer(Code code) -> answer(code);
                case Piece piece -> take(piece);
                case Missing _, Taken _, Rejected _ -> {}
            }
        } catch (IOException e) {
            close();
            rejected = true;
            link.send(new Rejected(e.getClass() == IOException.class ? String.valueOf(e.getMessage()) : e.toString()));
        }
    }

    private void answer(Code code) throws IOException {
        close();
        rejected = false;
        Set<String> missing = new LinkedHashSet<>();
        for (Code.Entry entry : code.entries()) {
            if (entry instanceof Code.Shipped(String hash) && cache.find(hash).isEmpty()) {
                missing.add(hash);
            }
        }
        link.send(new Missing(List.copyOf(missing)));
    }

    private void take(Piece piece) throws IOException {
        if (rejected) {
            return;
        }
        if (draft == null || !draft.hash.equals(piece.hash())) {
            close();
            draft = cache.draft(piece.hash());
        }
        draft.append(ByteBuffer.wrap(piece.bytes()));
        if (piece.last()) {
            draft.publish();
            close();
        }
        link.send(new Taken());
    }

    @Override
    public void close() {
        try {
            if (draft != null) {
                draft.close();
            }
        } catch (IOException e) {
            LOG.warn("Cannot remove an unfinished jar: {}", e.toString());
        }
        draft = null;
    }
}
