package dev.troupe.internal.cache;

import static java.util.Objects.requireNonNull;

import java.lang.classfile.Attributes;
import java.lang.classfile.ClassFile;
import java.lang.classfile.ClassModel;
import java.lang.classfile.ClassTransform;
import java.lang.classfile.CodeTransform;
import java.lang.classfile.FieldModel;
import java.lang.classfile.MethodModel;
import java.lang.classfile.constantpool.ClassEntry;
import java.lang.classfile.constantpool.FieldRefEntry;
import java.lang.classfile.constantpool.PoolEntry;
import java.lang.classfile.constantpool.Utf8Entry;
import java.lang.foreign.MemorySegment;
import java.lang.reflect.AccessFlag;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** One class file, whose members are digested as they are asked for, and once. Names are the JVM's internal ones. */
final class ClassCode {
    private static final ClassFile WITHOUT_POSITIONS = ClassFile.of(
            ClassFile.DebugElementsOption.DROP_DEBUG,
            ClassFile.LineNumbersOption.DROP_LINE_NUMBERS,
            ClassFile.StackMapsOption.DROP_STACK_MAPS,
            ClassFile.DeadCodeOption.KEEP_DEAD_CODE,
            ClassFile.ConstantPoolSharingOption.NEW_POOL);

    private static final Pattern TYPE_IN_DESCRIPTOR = Pattern.compile("L([^;<:()\\s]+)[;<]");

    final String name;
    final ClassPathFiles.Entry origin;
    final List<String> parents;

    /** By name and descriptor. */
    final Map<String, MethodModel> methods = new LinkedHashMap<>();

    private final ClassModel model;
    private final Map<String, MethodCode> digested = new HashMap<>();
    private @Nullable Reflected reflected;

    /** All that reflection can see of a class, and the types that it can go on to from there. */
    record Reflected(String digest, List<String> types, List<String> texts) {}

    ClassCode(String name, ClassPathFiles.Entry origin, byte[] bytes) {
        this.name = name;
        this.origin = origin;
        model = WITHOUT_POSITIONS.parse(bytes);
        parents = Stream.concat(model.superclass().stream(), model.interfaces().stream())
                .map(ClassEntry::asInternalName)
                .toList();
        model.methods()
                .forEach(method -> methods.put(
                        method.methodName().stringValue() + method.methodType().stringValue(), method));
    }

    String header() {
        return "class " + model.flags().flagsMask() + " " + parents;
    }

    MethodCode method(String signature) {
        MethodCode code = digested.get(signature);
        if (code == null) {
            code = new MethodCode(this, requireNonNull(methods.get(signature)));
            digested.put(signature, code);
        }
        return code;
    }

    /** Describes the fields of an instance, in their order, which is that of a record's components. */
    String layout() {
        return "layout "
                + model.fields().stream()
                        .filter(field -> !field.flags().has(AccessFlag.STATIC))
                        .map(ClassCode::describe)
                        .toList();
    }

    Stream<String> fieldsNamed(String field) {
        return model.fields().stream()
                .filter(each -> each.fieldName().equalsString(field))
                .map(ClassCode::describe);
    }

    boolean hasStaticVariable(String field) {
        return model.fields().stream()
                .anyMatch(each -> each.fieldName().equalsString(field)
                        && each.flags().has(AccessFlag.STATIC)
                        && !each.flags().has(AccessFlag.FINAL));
    }

    /** Takes names such as {@code a/B.field}, and goes by their last parts. */
    boolean refersToAny(Set<String> fields) {
        for (PoolEntry entry : model.constantPool()) {
            if (entry instanceof FieldRefEntry field
                    && fields.stream()
                            .anyMatch(each -> each.endsWith("." + field.name().stringValue()))) {
                return true;
            }
        }
        return false;
    }

    private static String describe(FieldModel field) {
        return "field " + field.flags().flagsMask() + " " + field.fieldName().stringValue() + " "
                + field.fieldType().stringValue()
                + field.findAttribute(Attributes.constantValue())
                        .map(value -> " = " + value.constant().constantValue())
                        .orElse("");
    }

    Reflected reflected() {
        if (reflected == null) {
            byte[] bytes = WITHOUT_POSITIONS.transformClass(
                    model, ClassTransform.transformingMethodBodies(CodeTransform.ACCEPT_ALL));
            List<String> texts = new ArrayList<>();
            for (PoolEntry entry : WITHOUT_POSITIONS.parse(bytes).constantPool()) {
                if (entry instanceof Utf8Entry text) {
                    texts.add(text.stringValue());
                }
            }
            Stream<String> permitted = model.findAttribute(Attributes.permittedSubclasses()).stream()
                    .flatMap(listed -> listed.permittedSubclasses().stream())
                    .map(ClassEntry::asInternalName);
            Stream<String> mentioned = texts.stream()
                    .flatMap(text -> TYPE_IN_DESCRIPTOR.matcher(text).results())
                    .map(match -> match.group(1));
            reflected = new Reflected(
                    new CacheKeys().add(List.of(MemorySegment.ofArray(bytes))).finish(),
                    Stream.concat(permitted, mentioned).distinct().toList(),
                    texts);
        }
        return reflected;
    }
}
