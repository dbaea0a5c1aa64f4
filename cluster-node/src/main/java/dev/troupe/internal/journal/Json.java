package dev.troupe.internal.journal;

import com.fasterxml.jackson.annotation.JsonAutoDetect.Visibility;
import com.fasterxml.jackson.annotation.JsonIgnoreProperties;
import com.fasterxml.jackson.annotation.PropertyAccessor;
import com.fasterxml.jackson.core.JsonGenerator;
import com.fasterxml.jackson.databind.DeserializationContext;
import com.fasterxml.jackson.databind.JsonSerializer;
import com.fasterxml.jackson.databind.KeyDeserializer;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.SerializationFeature;
import com.fasterxml.jackson.databind.SerializerProvider;
import com.fasterxml.jackson.databind.module.SimpleModule;
import dev.troupe.internal.records.JobRecord;
import java.io.IOException;
import java.io.UncheckedIOException;
import org.jspecify.annotations.Nullable;

/** Plain records as JSON: their components and nothing else. A record that is a map's key is its JSON, as a string. */
public final class Json {
    private static final ObjectMapper MAPPER = new ObjectMapper()
            .setVisibility(PropertyAccessor.GETTER, Visibility.NONE)
            .setVisibility(PropertyAccessor.IS_GETTER, Visibility.NONE)
            .setVisibility(PropertyAccessor.FIELD, Visibility.ANY)
            .disable(SerializationFeature.FAIL_ON_EMPTY_BEANS)
            .registerModule(new RecordKeys());

    static {
        // Stored journals have a job's counts of tasks under this name.
        MAPPER.configOverride(JobRecord.State.class)
                .setIgnorals(JsonIgnoreProperties.Value.forIgnoredProperties("summary"));
    }

    private Json() {}

    public static byte[] write(@Nullable Object value) {
        try {
            return MAPPER.writeValueAsBytes(value);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    public static <T> @Nullable T read(byte[] json, Class<T> type) throws IOException {
        return MAPPER.readValue(json, type);
    }

    private static final class RecordKeys extends SimpleModule {
        private static final long serialVersionUID = 1;

        @Override
        public void setupModule(SetupContext context) {
            addKeySerializer(Record.class, new JsonSerializer<>() {
                @Override
                public void serialize(Record key, JsonGenerator json, SerializerProvider provider) throws IOException {
                    json.writeFieldName(MAPPER.writeValueAsString(key));
                }
            });
            super.setupModule(context);
            context.addKeyDeserializers((type, _, _) -> !type.isRecordType()
                    ? null
                    : new KeyDeserializer() {
                        @Override
                        public Object deserializeKey(String key, DeserializationContext unused) throws IOException {
                            return MAPPER.readValue(key, type);
                        }
                    });
        }
    }
}
