package dev.troupe.internal.codec;

import static java.util.Objects.requireNonNull;

import java.lang.foreign.Arena;
import java.lang.reflect.Field;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.concurrent.atomic.AtomicReferenceArray;
import java.util.function.BiFunction;
import org.jspecify.annotations.Nullable;

/** Writes and reads graphs of objects, each with a {@link GraphKryo} from a small pool. It is thread-safe and re-entrant. */
@SuppressWarnings({"ReferenceEquality", "IdentityHashMapUsage"})
final class GraphCodec {
    final Constants constants;

    private final ClassFinder classes;
    private final LambdaFactories lambdas;
    private final HandleFormat handles;

    /** Each holds an idle graph or nothing. One that has failed, or finds no free slot, is dropped. */
    private final AtomicReferenceArray<@Nullable GraphKryo> idle = new AtomicReferenceArray<>(16);

    GraphCodec(ClassFinder classes, LambdaFactories lambdas, HandleFormat handles) {
        this.classes = classes;
        this.lambdas = lambdas;
        this.handles = handles;
        constants = new Constants(classes);
    }

    Encoded write(byte tag, Object value, WriteContext writing, @Nullable List<Object> examples) {
        return writeThen(tag, value, writing, (writer, encoded) -> {
            if (examples != null) {
                writer.references.forEachWritten((object, _) -> addIfFirstOfItsClass(object, examples));
            }
            return encoded;
        });
    }

    private static void addIfFirstOfItsClass(Object object, List<Object> examples) {
        Class<?> type = object.getClass();
        boolean wanted = type.getClassLoader() != null;
        for (int i = examples.size() - 1; wanted && i >= 0; i--) {
            wanted = examples.get(i).getClass() != type;
        }
        if (wanted) {
            examples.add(object);
        }
    }

    /** Returns a copy of a value, which is read by the given graphs. */
    FunctionSnapshot snapshot(byte tag, Object value, WriteContext writing, GraphCodec readers) {
        return writeThen(tag, value, writing, (writer, encoded) -> {
            IdentityHashMap<Object, Field> constantCopies = new IdentityHashMap<>();
            IdentityHashMap<Object, Object> copies = new IdentityHashMap<>();
            GraphKryo reader = readers.borrow();
            Object copy = reader.decode(
                    SegmentInput.ofGraph(encoded, Arena.ofAuto()), new ReadContext(writing, constantCopies));
            writer.references.forEachWritten((original, id) -> {
                Object twin = reader.references.readObject(id);
                if (twin != null && !(original instanceof String)) {
                    copies.put(original, twin);
                }
            });
            readers.giveBack(reader);
            return new FunctionSnapshot(requireNonNull(copy), copies, constantCopies);
        });
    }

    private <T> T writeThen(byte tag, Object value, WriteContext writing, BiFunction<GraphKryo, Encoded, T> finish) {
        Object root = value;
        while (true) {
            GraphKryo graph = borrow();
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
    private boolean passesRehearsal(GraphKryo writer, Encoded encoded, WriteContext writing) {
        if (writing.filter != null) {
            return true;
        }
        if (ContainerMembers.blameFixedHash(writing, writer.references)) {
            return false;
        }
        List<RebuiltContainers.Unverified> unverified = RebuiltContainers.unverified(writing, writer.references);
        if (unverified == null || (unverified.isEmpty() && writing.suspects.isEmpty())) {
            return unverified != null;
        }
        GraphKryo reader = borrow();
        ReadContext reading = new ReadContext(writing, null);
        Object culprit;
        String why;
        try (Arena arena = Arena.ofConfined()) {
            var _ = reader.decode(SegmentInput.ofGraph(encoded, arena), reading);
            culprit = ContainerMembers.firstChanged(writing.suspects, writer.references, reader.references);
            why = "it would not find all its members";
            if (culprit == null
                    && RebuiltContainers.blameChanged(unverified, writing, writer.references, reader.references)) {
                return false;
            }
            giveBack(reader);
        } catch (NotEncodableException refusal) {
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
    Object read(SegmentInput source, ReadContext reading) {
        GraphKryo graph = borrow();
        Object value = graph.decode(source, reading);
        giveBack(graph);
        return value;
    }

    private GraphKryo borrow() {
        for (int i = 0; i < idle.length(); i++) {
            GraphKryo graph = idle.get(i);
            if (graph != null && idle.compareAndSet(i, graph, null)) {
                return graph;
            }
        }
        QuietKryo.prepare();
        return new GraphKryo(classes, lambdas, handles, constants);
    }

    private void giveBack(GraphKryo graph) {
        graph.clear();
        for (int i = 0; i < idle.length(); i++) {
            if (idle.get(i) == null && idle.compareAndSet(i, null, graph)) {
                return;
            }
        }
    }
}
