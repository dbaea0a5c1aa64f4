package dev.troupe.internal.codec;

import com.esotericsoftware.kryo.kryo5.Kryo;
import com.esotericsoftware.kryo.kryo5.Serializer;
import com.esotericsoftware.kryo.kryo5.io.Input;
import com.esotericsoftware.kryo.kryo5.io.Output;
import java.lang.invoke.SerializedLambda;
import org.jspecify.annotations.Nullable;

/**
 * Writes a lambda as its descriptor and its captures. It keeps its identity, by which a set of listeners finds it. Like a
 * record, it is made after its parts.
 */
final class LambdaSerializer extends Serializer<Object> {
    private final LambdaFactories factories;
    private final ClassFinder classes;

    LambdaSerializer(LambdaFactories factories, ClassFinder classes) {
        this.classes = classes;
        this.factories = factories;
    }

    @Override
    public void write(Kryo kryo, Output output, Object lambda) {
        GraphKryo graph = (GraphKryo) kryo;
        Class<?> owner = graph.writing().owner;
        graph.writing().owner = null;
        int id = graph.references.beginLate(lambda);
        graph.references.checkDepth();
        CallerVersion peer = classes.peer();
        LambdaClass copied = peer == null ? null : peer.copiedLambdas().find(lambda.getClass());
        LambdaClass type = copied == null ? LambdaClass.of(lambda.getClass()) : copied;
        SerializedLambda form = type.formOf(lambda);
        output.writeBytes(type.descriptor(form));
        if (copied == null) {
            classes.checkWritable(form);
        }
        for (int i = 0; i < form.getCapturedArgCount(); i++) {
            try {
                kryo.writeClassAndObject(output, form.getCapturedArg(i));
            } catch (RuntimeException e) {
                NotEncodableException refusal = NotEncodableException.of(form.getCapturedArg(i), e);
                throw refusal.tooDeep() ? refusal : refusal.via(Captures.describe(lambda.getClass(), form, i));
            }
        }
        graph.references.endLate(lambda, id, output);
        graph.writing().owner = owner;
    }

    @Override
    public Object read(Kryo kryo, Input input, Class<?> type) {
        GraphKryo graph = (GraphKryo) kryo;
        LambdaFactory factory = factories.read(input);
        @Nullable Object[] captures = new Object[factory.captureCount()];
        for (int i = 0; i < captures.length; i++) {
            captures[i] = kryo.readClassAndObject(input);
        }
        Object lambda = factory.make(captures);
        graph.constants.meet(lambda.getClass());
        Object inner = graph.reading().firstFormat ? null : graph.references.innerCopy(input);
        return inner != null ? inner : lambda;
    }
}
