package dev.troupe.internal.spi;

import java.lang.constant.ConstantDescs;
import java.lang.invoke.CallSite;
import java.lang.invoke.ConstantCallSite;
import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodType;
import java.util.function.Supplier;

/** Links a call in a class that Troupe has made beside a user's. It is here as such a class sees only the API. */
public final class LateLink {
    private LateLink() {}

    /** The name is an index into the class's data, which is a list of suppliers of targets. */
    public static CallSite link(MethodHandles.Lookup caller, String name, MethodType type)
            throws IllegalAccessException {
        Supplier<?> target =
                MethodHandles.classDataAt(caller, ConstantDescs.DEFAULT_NAME, Supplier.class, Integer.parseInt(name));
        return new ConstantCallSite(((MethodHandle) target.get()).asType(type));
    }
}
