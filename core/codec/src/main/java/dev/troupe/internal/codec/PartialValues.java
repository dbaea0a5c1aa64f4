package dev.troupe.internal.codec;

/**
 * Knows the classes of which older callers have been sent an object without the value of a field that they lack. Such an object
 * may come back through any JVM, so all of them share this. A shape is a class's name with the fields of the caller's version.
 */
public interface PartialValues {
    /** Is called before the object leaves. It throws if the object must not. */
    void sending(String shape);

    /** Returns whether an object that is being read may be one of those. */
    boolean mayBePartial(String shape);
}
