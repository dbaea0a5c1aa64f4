package dev.troupe.internal.codec;

import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.SerializedLambda;
import java.util.List;
import java.util.Optional;

/**
 * Implemented by the loader of a codec whose peer may have other versions of the same classes. Each method throws
 * {@link dev.troupe.SerializationException} with the class that differs if the two versions do not fit.
 */
public interface CallerVersion {
    /** Is in the name of each class that holds the peer's version of some methods. */
    String COPY = "$$Caller";

    /** A method that takes a lambda's captures and then its arguments, and the class to make the lambda in. */
    record Body(MethodHandles.Lookup lookup, MethodHandle method) {}

    /** A field that travels. Its type is named as in source code. */
    record StoredField(String name, String type) {}

    /** Checks that both sides have the same fields, or ones that {@link #otherFields} can bridge. */
    void checkFields(Class<?> type);

    /** Returns the fields that the peer's version of a class declares, in the order of its encodings, unless they are ours. */
    Optional<List<StoredField>> otherFields(Class<?> level);

    /** Returns the guard of the classes that have {@link #otherFields}. */
    PartialValues partialValues();

    /** Checks that the peer would make the same lambda of this one's name. */
    void checkSameBody(SerializedLambda lambda);

    /** Returns the class whose objects behave here as the peer's objects of this class do. */
    Class<?> toInstantiate(Class<?> type);

    /** The reverse: returns the class under whose name an object of this one goes back to the peer's code. */
    Class<?> toName(Class<?> type);

    /** Returns the peer's version of a lambda, or nothing if the one here does the same. */
    Optional<Body> bodyOf(SerializedLambda lambda);

    CopiedLambdas copiedLambdas();

    /** Returns a jar of the peer's classes that have been used here, with all that they name. */
    byte[] usedClasses();
}
