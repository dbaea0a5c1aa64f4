package dev.troupe.internal.redeploy;

import java.lang.classfile.constantpool.MemberRefEntry;
import java.lang.constant.ClassDesc;
import java.lang.constant.ConstantDescs;
import java.lang.constant.DirectMethodHandleDesc;
import java.lang.invoke.MethodType;
import java.lang.reflect.Method;

/**
 * A method or a field, as code refers to it.
 *
 * @param owner a class's name, as {@link Class#getName} gives it
 */
record MemberRef(String owner, String name, String descriptor) {
    static MemberRef of(MemberRefEntry reference) {
        return new MemberRef(
                nameOf(reference.owner().asSymbol()),
                reference.name().stringValue(),
                reference.type().stringValue());
    }

    static MemberRef of(DirectMethodHandleDesc handle) {
        return new MemberRef(nameOf(handle.owner()), handle.methodName(), handle.lookupDescriptor());
    }

    /** Stands for all that an object of the class does when others call it through its supertypes. */
    static MemberRef objectsOf(String owner) {
        return new MemberRef(owner, "", "");
    }

    static String nameOf(ClassDesc type) {
        String descriptor = type.descriptorString().replace('/', '.');
        return type.isClassOrInterface() ? descriptor.substring(1, descriptor.length() - 1) : descriptor;
    }

    static String descriptorOf(Method method) {
        return MethodType.methodType(method.getReturnType(), method.getParameterTypes())
                .descriptorString();
    }

    MemberRef in(String other) {
        return new MemberRef(other, name, descriptor);
    }

    boolean isObjects() {
        return name.isEmpty();
    }

    boolean isMethod() {
        return descriptor.startsWith("(");
    }

    boolean isConstructor() {
        return name.equals(ConstantDescs.INIT_NAME);
    }

    @Override
    public String toString() {
        if (isObjects()) {
            return "an object of " + owner;
        }
        return isConstructor() ? "the constructor of " + owner : owner + "." + name + (isMethod() ? "()" : "");
    }
}
