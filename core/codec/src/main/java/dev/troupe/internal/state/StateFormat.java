package dev.troupe.internal.state;

import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.JsonGenerator;
import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.StreamReadConstraints;
import com.fasterxml.jackson.core.util.JsonRecyclerPools;
import dev.troupe.Checkpointed;
import dev.troupe.SerializationException;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.lang.reflect.Type;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Turns states into bytes and back. It is safe for any thread. */
public final class StateFormat {
    public static final int MOST_BYTES = 64 << 20;

    static final int MOST_DEPTH = 400;

    static final JsonFactory JSON = JsonFactory.builder()
            .recyclerPool(JsonRecyclerPools.newConcurrentDequePool())
            .streamReadConstraints(
                    StreamReadConstraints.builder().maxStringLength(MOST_BYTES).build())
            .build();

    /** The only handles that outlast their job. */
    public interface EntityHandles {
        /** Returns the kind, and the key if it is one entity; or nothing if the value is neither. */
        List<String> partsOf(Object value);

        Object handleOf(List<String> parts);
    }

    private static final ClassValue<Type> STATE_TYPES = new ClassValue<>() {
        @Override
        protected Type computeValue(Class<?> actor) {
            return Generics.argumentOf(actor, Checkpointed.class, 0);
        }
    };

    final ClassLoader classes;
    final EntityHandles handles;

    public StateFormat(ClassLoader classes, EntityHandles handles) {
        this.classes = classes;
        this.handles = handles;
    }

    /** Returns the type of state that an actor declares. */
    public static Type typeOf(Checkpointed<?> actor) {
        return STATE_TYPES.get(actor.getClass());
    }

    /** Throws {@link SerializationException} with the field that cannot be stored. The subject is what the value is called there. */
    public byte[] write(@Nullable Object value, Type declared, String subject) {
        ByteArrayOutputStream bytes = new ByteArrayOutputStream(64);
        try (JsonGenerator json = JSON.createGenerator(bytes)) {
            new StateWriter(this, json, bytes).write(value, declared);
        } catch (Misfit e) {
            throw new SerializationException(e.describe(subject, "cannot be stored"), e.getCause());
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        if (bytes.size() > MOST_BYTES) {
            throw new SerializationException(StateWriter.tooLarge().describe(subject, "cannot be stored"));
        }
        return bytes.toByteArray();
    }

    /** Throws {@link SerializationException} with the field that does not fit. */
    public @Nullable Object read(byte[] bytes, Type declared, String subject) {
        try (JsonParser json = JSON.createParser(bytes)) {
            return new StateReader(this).read(json, declared);
        } catch (Misfit e) {
            throw new SerializationException(e.describe(subject, "does not fit this code"), e.getCause());
        } catch (IOException e) {
            throw new SerializationException(subject + " is damaged: " + e.getMessage(), e);
        }
    }
}
