package dev.troupe.internal.codec;

import com.esotericsoftware.kryo.kryo5.Kryo;
import com.esotericsoftware.kryo.kryo5.Serializer;
import com.esotericsoftware.kryo.kryo5.io.Input;
import com.esotericsoftware.kryo.kryo5.io.Output;
import dev.troupe.SerializationException;
import java.io.Externalizable;
import java.lang.invoke.MethodHandle;
import java.lang.reflect.Field;
import org.jspecify.annotations.Nullable;

/** Writes and reads the objects of one class by its {@link Layout}. */
final class ObjectSerializer extends Serializer<Object> {
    private final Layout layout;

    ObjectSerializer(Layout layout) {
        this.layout = layout;
    }

    @Override
    public void write(Kryo kryo, Output output, Object object) {
        Graph graph = (Graph) kryo;
        try {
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
        } catch (Throwable e) {
            throw Refusal.of(object, e);
        }
    }

    private void writeState(Graph graph, Output output, Object identity, Object object) throws Throwable {
        switch (layout.form()) {
            case Layout.Levels form -> {
                for (Level level : form.levels()) {
                    level.write(graph, output, object);
                }
            }
            case Layout.Components form -> {
                int id = graph.references.beginLate(identity);
                for (Field field : form.fields()) {
                    FieldLevel.writeField(graph, output, field, object);
                }
                graph.references.endLate(identity, id, output);
            }
            case Layout.External _ -> {
                SerialOutput stream = new SerialOutput(graph, output, object, null);
                ((Externalizable) object).writeExternal(stream);
                stream.end();
            }
            case Layout.Substituted form ->
                writeInstead(graph, output, identity, form.substitute().apply(object));
            case Layout.Refused form -> throw new Refusal(object.getClass().getName(), form.why());
        }
    }

    private static void writeInstead(Graph graph, Output output, Object object, @Nullable Object replacement) {
        int id = graph.references.beginLate(object);
        graph.writeClassAndObject(output, replacement);
        graph.references.endLate(object, id, output);
    }

    @Override
    public @Nullable Object read(Kryo kryo, Input input, Class<?> type) {
        Graph graph = (Graph) kryo;
        int id = graph.references.lastReadId();
        try {
            if (layout.replace() != null && input.readBoolean()) {
                return readInstead(graph, input);
            }
            Object object = readState(graph, input, type);
            MethodHandle resolve = layout.resolve();
            if (resolve != null) {
                object = (Object) resolve.invokeExact(object);
                graph.references.setReadObject(id, object);
            }
            return object;
        } catch (Throwable e) {
            throw Refusal.unreadable(type.getName(), e);
        }
    }

    private @Nullable Object readState(Graph graph, Input input, Class<?> type) throws Throwable {
        return switch (layout.form()) {
            case Layout.Levels form -> {
                Object object = form.constructor().newInstance();
                graph.reference(object);
                for (Level level : form.levels()) {
                    level.read(graph, input, object);
                }
                yield object;
            }
            case Layout.Components form -> {
                @Nullable Object[] components = new Object[form.fields().size()];
                for (int i = 0; i < components.length; i++) {
                    components[i] = graph.readClassAndObject(input);
                }
                Object inner = graph.references.innerCopy(input);
                yield inner != null ? inner : form.canonical().newInstance(components);
            }
            case Layout.External form -> {
                Externalizable object = (Externalizable) form.constructor().newInstance();
                graph.reference(object);
                SerialInput stream = new SerialInput(graph, input, object, null);
                object.readExternal(stream);
                stream.end();
                yield object;
            }
            case Layout.Substituted _ -> readInstead(graph, input);
            case Layout.Refused form ->
                throw new SerializationException("cannot deserialize " + type.getName() + ": " + form.why());
        };
    }

    private static @Nullable Object readInstead(Graph graph, Input input) {
        Object replacement = graph.readClassAndObject(input);
        Object inner = graph.references.innerCopy(input);
        if (inner != null) {
            return inner;
        }
        return replacement instanceof Substitutes.Recipe recipe ? recipe.make() : replacement;
    }
}
