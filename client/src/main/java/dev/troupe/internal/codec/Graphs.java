package dev.troupe.internal.codec;

import static java.util.Objects.requireNonNull;

import java.lang.foreign.Arena;
import java.lang.reflect.Field;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.concurrent.atomic.AtomicReferenceArray;
import java.util.function.BiFunction;
import org.jspecify.annotations.Nullable;

/** Writes and reads graphs of objects, each with a {@link Graph} from a small pool. It is thread-safe and re-entrant. */
@SuppressWarnings({"ReferenceEquality", "IdentityHashMapUsage"})
final class Graphs {
    final Constants constants;

    private final Classes classes;
    private final LambdaFactories lambdas;
    private final HandleFormat handles;

    /** Each holds an idle graph or nothing. One that has failed, or finds no free slot, is dropped. */
    private final AtomicReferenceArray<@Nullable Graph> idle = new AtomicReferenceArray<>(16);

    Graphs(Classes classes, LambdaFactories lambdas, HandleFormat handles) {
        this.classes = classes;
        this.lambdas = lambdas;
        this.handles = handles;
        constants = new Constants(classes);
    }

    Encoded write(byte tag, Object value, Writing writing) {
        return write(tag, value, writing, (_, encoded) -> encoded);
    }

    /** Returns a copy of a value, which is read by the given graphs. */
    Snapshot snapshot(byte tag, Object value, Writing writing, Graphs readers) {
        return write(tag, value, writing, (writer, encoded) -> {
            IdentityHashMap<Object, Field> constantCopies = new IdentityHashMap<>();
            IdentityHashMap<Object, Object> copies = new IdentityHashMap<>();
            Graph reader = readers.borrow();
            Object copy = reader.decode(Source.ofGraph(encoded, Arena.ofAuto()), new Reading(writing, constantCopies));
            writer.references.forEachWritten((original, id) -> {
                Object twin = reader.references.readObject(id);
                if (twin != null && !(original instanceof String)) {
                    copies.put(original, twin);
                }
            });
            readers.giveBack(reader);
            return new Snapshot(requireNonNull(copy), copies, constantCopies);
        });
    }

    private <T> T write(byte tag, Object value, Writing writing, BiFunction<Graph, Encoded, T> finish) {
        Object root = value;
        while (true) {
            Graph graph = borrow();
            int omissions = writing.omissions();
            Encoded encoded;
            try {
                encoded = graph.encode(tag, root, writing);
            } catch (RuntimeException e) {
                if (writing.omissions() == omissions) {
                    throw e;
                }
                writing.startAgain();
                continue;
            }
            Object drafted = root;
            root = writing.filter == null ? constants.sentinels.preface(root, graph.references) : root;
            if (root == drafted && !Views.link(writing, graph.references) && passesRehearsal(graph, encoded, writing)) {
                T result = finish.apply(graph, encoded);
                giveBack(graph);
                return result;
            }
            giveBack(graph);
            writing.startAgain();
        }
    }

    /** Reads a draft back if it has suspects, so that what would arrive changed is refused here. */
    private boolean passesRehearsal(Graph writer, Encoded encoded, Writing writing) {
        if (writing.filter != null) {
            return true;
        }
        if (Members.blameFixedHash(writing, writer.references)) {
            return false;
        }
        List<Rebuilt.Doubt> doubts = Rebuilt.doubts(writing, writer.references);
        if (doubts == null || (doubts.isEmpty() && writing.suspects.isEmpty())) {
            return doubts != null;
        }
        Graph reader = borrow();
        Reading reading = new Reading(writing, null);
        Object culprit;
        String why;
        try (Arena arena = Arena.ofConfined()) {
            var _ = reader.decode(Source.ofGraph(encoded, arena), reading);
            culprit = Members.firstChanged(writing.suspects, writer.references, reader.references);
            why = "it would not find all its members";
            if (culprit == null && Rebuilt.blameChanged(doubts, writing, writer.references, reader.references)) {
                return false;
            }
            giveBack(reader);
        } catch (Refusal refusal) {
            throw refusal;
        } catch (RuntimeException e) {
            if (e.getCause() instanceof ClassNotFoundException || writing.suspects.isEmpty()) {
                return true; // Only the receiver is sure to find the value's classes by name.
            }
            culprit = writing.suspects.stream()
                    .filter(suspect -> suspect.id() == reading.failedId)
                    .findFirst()
                    .orElse(writing.suspects.getFirst())
                    .object();
            why = "it could not be put together again (" + e.getMessage() + ")";
        }
        if (culprit == null) {
            return true;
        }
        why += "; let its members' hashCode and order depend only on plain fields that do not lead back to it";
        writing.refuse(culprit, why);
        return false;
    }

    @Nullable
    Object read(Source source, Reading reading) {
        Graph graph = borrow();
        Object value = graph.decode(source, reading);
        giveBack(graph);
        return value;
    }

    private Graph borrow() {
        for (int i = 0; i < idle.length(); i++) {
            Graph graph = idle.get(i);
            if (graph != null && idle.compareAndSet(i, graph, null)) {
                return graph;
            }
        }
        QuietKryo.prepare();
        return new Graph(classes, lambdas, handles, constants);
    }

    private void giveBack(Graph graph) {
        graph.clear();
        for (int i = 0; i < idle.length(); i++) {
            if (idle.get(i) == null && idle.compareAndSet(i, null, graph)) {
                return;
            }
        }
    }
}
