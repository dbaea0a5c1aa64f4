package dev.troupe.internal.codec;

import static java.util.Objects.requireNonNull;

import com.esotericsoftware.kryo.kryo5.Kryo;
import com.esotericsoftware.kryo.kryo5.Serializer;
import com.esotericsoftware.kryo.kryo5.io.Input;
import com.esotericsoftware.kryo.kryo5.io.Output;
import dev.troupe.SerializationException;
import java.io.Externalizable;
import java.io.IOException;
import java.io.InvalidObjectException;
import java.lang.invoke.MethodHandle;
import java.lang.reflect.Field;
import java.util.Collection;
import java.util.IdentityHashMap;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Writes and reads the objects of one class by its {@link ClassLayout}. Each begins with a byte of flags. */
@SuppressWarnings("ReferenceEquality")
final class ObjectSerializer extends Serializer<Object> {
    /** The names of a class and of its static field follow. A constant of the JDK's has nothing else. */
    private static final int CONSTANT = 1;

    private static final int HAS_EXTRA_FIELDS = 2;

    /** A byte at the end says whether the reader must see that its keys can be found. */
    private static final int TABLE = 4;

    /** Only a recipe follows, which makes the object as a view of another. */
    private static final int LINKED = 8;

    private final ClassLayout layout;
    private final Constants.Finder constants;
    private final @Nullable RebuiltContainers rebuilt;
    private final @Nullable Consumer<Object> lossCheck;
    private final int flags;
    private final boolean open;
    private final boolean plain;
    private final boolean namedAlone;
    private final boolean fixedHash;
    private boolean rehearsed;

    /** Null unless it is a record of which the peer has another version. */
    private final @Nullable PeerFields peerComponents;

    ObjectSerializer(Class<?> type, Constants all, @Nullable CallerVersion peer) {
        layout = peer == null ? ClassLayout.of(type) : PeerFields.layoutFor(type, peer);
        peerComponents = peer != null && layout.form() instanceof ClassLayout.Components form
                ? peer.otherFields(type)
                        .map(theirs -> new PeerFields(form.fields(), theirs, peer))
                        .orElse(null)
                : null;
        constants = all.new Finder(type);
        rebuilt = RebuiltContainers.of(type);
        lossCheck = LossyJdkForms.checkFor(type);
        plain = ClassLayout.of(type).isPlain();
        open = ClassLayout.isOpen(type);
        fixedHash = open && plain && FieldUse.fixesHashOfEnum(type);
        namedAlone = ClassLayout.isJdk(type) && type != Object.class;
        boolean table = Set.class.isAssignableFrom(type) || Map.class.isAssignableFrom(type);
        flags = layout.form() instanceof ClassLayout.Levels form
                ? (form.extra().isEmpty() ? 0 : HAS_EXTRA_FIELDS) | (table && plain ? TABLE : 0)
                : 0;
    }

    @Override
    public void write(Kryo kryo, Output output, Object object) {
        GraphKryo graph = (GraphKryo) kryo;
        WriteContext writing = graph.writing();
        Class<?> owner = writing.owner;
        int id = graph.references.enterWritten();
        try {
            Object link = writing.linkOf(object);
            if (link != null) {
                writing.checkBlame(object);
                output.writeByte(LINKED);
                writeInstead(graph, output, object, link);
                graph.references.leave(id);
                return;
            }
            Field constant = writing.snapshot == null ? null : writing.snapshot.constantOf(object);
            constant = constant != null ? constant : constants.fieldOf(object, owner);
            output.writeByte(constant == null ? flags : flags | CONSTANT);
            if (constant != null) {
                output.writeString(constant.getDeclaringClass().getName());
                output.writeString(constant.getName());
            }
            if (constant == null || !namedAlone) {
                writing.owner = open ? object.getClass() : owner;
                writeOrReplace(graph, output, object);
                writing.owner = owner;
            }
            if (fixedHash && constant == null) {
                writing.fixedHashes.add(object);
            }
            if (rebuilt != null) {
                writing.rebuilt.add(
                        new RebuiltContainers.Written(rebuilt, object, id, graph.references.writtenCount()));
            }
            if ((flags & TABLE) != 0) {
                boolean mayMove = ContainerMembers.mayMove(object, graph.references.writtenCount());
                output.writeBoolean(mayMove);
                if (mayMove) {
                    writing.suspects.add(new WriteContext.Suspect(id, object));
                }
            }
            graph.leaveWritten(id, object, graph.references.inCycle() && runsCodeOnParts(object));
        } catch (Throwable e) {
            throw NotEncodableException.of(object, e);
        }
    }

    /** Returns whether the user's code sees the object's parts while it is read. */
    private boolean runsCodeOnParts(@Nullable Object object) throws IllegalAccessException {
        if (layout.form() instanceof ClassLayout.Components form && !layout.hasOwnMethods()) {
            return object != null && RecordCheck.holdsCollection(form, object);
        }
        return open && layout.hasOwnMethods() && !(object instanceof Throwable);
    }

    private void writeOrReplace(GraphKryo graph, Output output, Object object) throws Throwable {
        if (lossCheck != null) {
            lossCheck.accept(object);
        }
        MethodHandle replace = layout.replace();
        if (replace == null) {
            writeState(graph, output, object, object);
            return;
        }
        Object replacement = (Object) replace.invokeExact(object);
        boolean other = replacement == null || replacement.getClass() != object.getClass();
        output.writeBoolean(other);
        if (other) {
            writeInstead(graph, output, object, replacement);
        } else {
            writeState(graph, output, object, replacement);
        }
    }

    private void writeState(GraphKryo graph, Output output, Object identity, Object object) throws Throwable {
        switch (layout.form()) {
            case ClassLayout.Levels form -> {
                Object source = open ? object : prepareClosed(graph.writing(), object);
                for (ClassLevel level : form.levels()) {
                    level.write(graph, output, source);
                }
                if ((flags & HAS_EXTRA_FIELDS) != 0) {
                    form.extra().write(graph, output, object);
                }
            }
            case ClassLayout.Components form -> {
                if (!rehearsed) {
                    RecordCheck.rehearse(form, object);
                    rehearsed = true;
                }
                int id = graph.references.beginLate(identity);
                if (peerComponents != null) {
                    peerComponents.write(graph, output, object);
                } else {
                    for (Field field : form.fields()) {
                        FieldLevel.writeField(graph, output, field, object);
                    }
                }
                graph.references.endLate(identity, id, output);
            }
            case ClassLayout.External _ -> {
                SerialOutput stream = new SerialOutput(graph, output, object, null);
                ((Externalizable) object).writeExternal(stream);
                stream.end();
            }
            case ClassLayout.Substituted form -> {
                Object substitute = form.substitute().apply(object);
                if (object instanceof Collection || object instanceof Map.Entry) {
                    graph.writing().views.add(object);
                    graph.writing().copies.add(substitute);
                }
                writeInstead(graph, output, identity, substitute);
            }
            case ClassLayout.Refused form ->
                throw new NotEncodableException(object.getClass().getName(), form.why());
        }
    }

    /** Attends to what the serial form of one of the JDK's classes leaves out, and returns the object to write. */
    private static Object prepareClosed(WriteContext writing, Object object) {
        if (object instanceof IdentityHashMap<?, ?> map) {
            map.keySet().forEach(ObjectSerializer::checkIdentity);
        } else if (object instanceof TreeSet<?> set && Views.isRange(set)) {
            writing.views.add(set);
        } else if (Views.isSynchronized(object)) {
            writing.views.add(object);
        } else if (object instanceof NullPointerException thrown && writing.filter == null) {
            // The JVM works out its message on demand, from what does not travel.
            Throwable explained = new NullPointerException(thrown.getMessage()).initCause(thrown.getCause());
            explained.setStackTrace(thrown.getStackTrace());
            Stream.of(thrown.getSuppressed()).forEach(explained::addSuppressed);
            return explained;
        }
        return object;
    }

    private static void checkIdentity(@Nullable Object key) {
        boolean kept = switch (key) {
            case Integer number -> number == number.byteValue() && key == (Object) number.intValue();
            case Long number -> number == number.byteValue() && key == (Object) number.longValue();
            case Boolean truth -> key == (Object) truth.booleanValue();
            case null, default -> key == null || key instanceof String || !ContainerMembers.isScalar(key);
        };
        if (!kept) {
            throw new NotEncodableException(
                    IdentityHashMap.class.getName(), "its key " + key + " is a box, whose identity does not travel");
        }
    }

    private static void writeInstead(GraphKryo graph, Output output, Object object, @Nullable Object replacement) {
        int id = graph.references.beginLate(object);
        graph.writeClassAndObject(output, replacement);
        graph.references.endLate(object, id, output);
    }

    @Override
    public @Nullable Object read(Kryo kryo, Input input, Class<?> type) {
        GraphKryo graph = (GraphKryo) kryo;
        ReadContext reading = graph.reading();
        int id = graph.references.enterRead();
        try {
            int found = reading.firstFormat ? 0 : input.readByte();
            if (found == LINKED) {
                Object view = readInstead(graph, input, type);
                graph.references.leave(id);
                return view;
            }
            Field constant =
                    (found & CONSTANT) == 0 ? null : graph.constants.named(input.readString(), input.readString());
            if ((found & CONSTANT) != 0 && namedAlone) {
                graph.references.leave(id);
                return requireNonNull(constant, "this JDK lacks the constant").get(null);
            }
            Object object = readOrResolve(graph, input, type, id, found);
            if ((found & TABLE) != 0 && input.readBoolean() && object != null) {
                Object table = object;
                reading.validateAtEnd(
                        () -> {
                            reading.failedId = id;
                            ContainerMembers.rehash(table);
                        },
                        // Before the user's validations, and a table before those that wrap it.
                        Integer.MAX_VALUE / 2 + graph.references.depth());
            }
            if (constant != null && object != null) {
                object = ownOrCopy(graph, id, constant, object);
            }
            graph.leaveRead(
                    id, object, graph.references.inCycle() && runsCodeOnParts(type.isInstance(object) ? object : null));
            return object;
        } catch (Throwable e) {
            reading.failedId = reading.failedId < 0 ? id : reading.failedId;
            throw NotEncodableException.unreadable(type.getName(), e);
        }
    }

    /** Returns this process's instance of a constant, unless the writer's says something else. */
    private static Object ownOrCopy(GraphKryo graph, int id, Field constant, Object copy) {
        ReadContext reading = graph.reading();
        if (reading.copiedConstants != null) {
            if (copy != Constants.valueOf(constant)) {
                reading.copiedConstants.put(copy, constant);
            }
            return copy;
        }
        Object pinned = graph.references.pinned(id);
        Object own = pinned != null ? pinned : Constants.valueOf(constant);
        if (own == null) {
            return copy;
        }
        if (pinned == null && graph.references.inCycle()) {
            // The copy may be unfinished, and others may refer to it already.
            reading.wantSecondPass();
            reading.beforeSecondPass(() -> {
                if (isOwn(constant, own, copy)) {
                    graph.references.pin(id, own);
                }
            });
            return copy;
        }
        Object result = pinned != null || isOwn(constant, own, copy) ? own : copy;
        graph.references.setReadObject(id, result);
        if (result == own && pinned == null) {
            reading.beforeSecondPass(() -> graph.references.pin(id, own));
        }
        return result;
    }

    private static boolean isOwn(Field constant, Object own, Object copy) {
        boolean alike = GraphWalker.areAlike(own, copy);
        if (!alike) {
            Constants.checkCopyWillDo(constant, own, copy);
        }
        return alike;
    }

    private @Nullable Object readOrResolve(GraphKryo graph, Input input, Class<?> type, int id, int found)
            throws Throwable {
        if (layout.replace() != null && input.readBoolean()) {
            return readInstead(graph, input, type);
        }
        Object object = readState(graph, input, type, id, found);
        MethodHandle resolve = layout.resolve();
        if (resolve != null && object != null) {
            try {
                object = (Object) resolve.invokeExact(object);
            } catch (Exception e) {
                graph.overlook(type, e);
                object = null;
            }
            graph.references.setReadObject(id, object);
        }
        return object;
    }

    private @Nullable Object readState(GraphKryo graph, Input input, Class<?> type, int id, int found)
            throws Throwable {
        return switch (layout.form()) {
            case ClassLayout.Levels form -> {
                Object twin = graph.references.twin(id);
                Object object =
                        twin != null && plain ? twin : form.constructor().newInstance();
                graph.reference(object);
                form.extra().forgetHashBeforeSecondPass(graph.reading(), object);
                for (ClassLevel level : form.levels()) {
                    level.read(graph, input, object);
                }
                if ((found & HAS_EXTRA_FIELDS) != 0) {
                    form.extra().read(graph, input, object);
                }
                yield object;
            }
            case ClassLayout.Components form -> {
                @Nullable
                Object[] components = peerComponents != null
                        ? peerComponents.readAll(graph, input)
                        : new Object[form.fields().size()];
                for (int i = 0; peerComponents == null && i < components.length; i++) {
                    components[i] = graph.readClassAndObject(input);
                }
                Object inner = graph.references.innerCopy(input);
                try {
                    yield inner != null ? inner : RecordCheck.make(graph, form, components);
                } catch (ReflectiveOperationException | InvalidObjectException | IllegalArgumentException e) {
                    graph.overlook(type, e);
                    yield null;
                }
            }
            case ClassLayout.External form -> {
                Externalizable object = (Externalizable) form.constructor().newInstance();
                graph.reference(object);
                SerialInput stream = new SerialInput(graph, input, object, null);
                try {
                    object.readExternal(stream);
                } catch (IOException | RuntimeException e) {
                    graph.overlook(type, e);
                }
                stream.end();
                yield object;
            }
            case ClassLayout.Substituted _ -> readInstead(graph, input, type);
            case ClassLayout.Refused form ->
                throw new SerializationException("cannot deserialize " + type.getName() + ": " + form.why());
        };
    }

    private static @Nullable Object readInstead(GraphKryo graph, Input input, Class<?> type) {
        Object replacement = graph.readClassAndObject(input);
        Object inner = graph.references.innerCopy(input);
        if (inner != null) {
            return inner;
        }
        try {
            return replacement instanceof Substitutes.Recipe recipe ? recipe.make() : replacement;
        } catch (RuntimeException e) {
            graph.overlook(type, e);
            return null;
        }
    }
}
