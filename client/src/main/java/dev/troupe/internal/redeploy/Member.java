package dev.troupe.internal.redeploy;

import java.lang.classfile.constantpool.MemberRefEntry;
import java.lang.constant.ClassDesc;
import java.lang.constant.ConstantDescs;
import java.lang.constant.DirectMethodHandleDesc;

/**
 * A method or a field, as code refers to it.
 *
 * @param owner a class's name, as {@link Class#getName} gives it
 */
record Member(String owner, String name, String descriptor) {
    static Member of(MemberRefEntry reference) {
        return new Member(
                nameOf(reference.owner().asSymbol()),
                reference.name().stringValue(),
                reference.type().stringValue());
    }

    static Member of(DirectMethodHandleDesc handle) {
        return new Member(nameOf(handle.owner()), handle.methodName(), handle.lookupDescriptor());
    }

    /** Stands for all that an object of the class does when others call it through its supertypes. */
    static Member objectsOf(String owner) {
        return new Member(owner, "", "");
    }

    static String nameOf(ClassDesc type) {
        String descriptor = type.descriptorString().replace('/', '.');
        return type.isClassOrInterface() ? descriptor.substring(1, descriptor.length() - 1) : descriptor;
    }

    Member in(String other) {
        return new Member(other, name, descriptor);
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
        return isConstructor() ? "the constructor of " + owner : owner + "." + name + (isMethod() ? "()" : "");
    }
}
