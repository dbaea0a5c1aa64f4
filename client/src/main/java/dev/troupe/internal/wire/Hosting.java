package dev.troupe.internal.wire;

import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * All that it takes to start one incarnation of a detached actor, whose creator may be long gone.
 *
 * @param moves how many of its incarnations a drain has ended, which use up no restart
 * @param state what it saved last; null if it never has
 * @param hashes its class path, as shipped
 * @param paths its class path on an embedded cluster, where nothing is shipped
 */
@SuppressWarnings("ArrayRecordComponent") // Never changed or compared; a wrapper would cost a copy.
public record Hosting(
        RefId actor,
        String name,
        int incarnation,
        ActorOptions options,
        byte[] constructor,
        String site,
        List<String> hashes,
        List<String> paths,
        int moves,
        byte @Nullable [] state) {
    /** The most that a constructor or a saved state may have, as both are journaled. */
    public static final int MOST_BYTES = 3 << 20;

    public static Hosting of(
            RefId actor, String name, ActorOptions options, byte[] constructor, String site, Code code) {
        List<String> hashes = new ArrayList<>();
        List<String> paths = new ArrayList<>();
        for (Code.Entry entry : code.entries()) {
            switch (entry) {
                case Code.Shipped shipped -> hashes.add(shipped.hash());
                case Code.Local local -> paths.add(local.path());
            }
        }
        return new Hosting(actor, name, 0, options, constructor, site, hashes, paths, 0, null);
    }

    public Code code() {
        return new Code(Stream.<Code.Entry>concat(
                        hashes.stream().map(Code.Shipped::new), paths.stream().map(Code.Local::new))
                .toList());
    }

    public Hosting next() {
        return new Hosting(actor, name, incarnation + 1, options, constructor, site, hashes, paths, moves, state);
    }

    public Hosting moved(byte @Nullable [] saved) {
        return new Hosting(actor, name, incarnation + 1, options, constructor, site, hashes, paths, moves + 1, saved);
    }

    public int weight() {
        return 256 + constructor.length + (state == null ? 0 : state.length) + 128 * (hashes.size() + paths.size());
    }
}
