package dev.troupe.internal.redeploy;

import dev.troupe.internal.codec.CallerVersion;
import java.lang.classfile.AccessFlags;
import java.lang.classfile.ClassFile;
import java.lang.classfile.ClassModel;
import java.lang.classfile.CodeElement;
import java.lang.classfile.FieldModel;
import java.lang.classfile.MethodModel;
import java.lang.constant.ConstantDescs;
import java.lang.reflect.AccessFlag;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.SequencedSet;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** One side's class files. Classes that it does not have, such as the JDK's, are taken to be the same on both sides. */
final class CodeVersion {
    private static final ClassFile PARSER =
            ClassFile.of(ClassFile.DebugElementsOption.DROP_DEBUG, ClassFile.LineNumbersOption.DROP_LINE_NUMBERS);

    private final Function<String, Optional<byte[]>> files;
    private final Map<String, Optional<ClassModel>> parsed = new HashMap<>();

    CodeVersion(Function<String, Optional<byte[]>> files) {
        this.files = files;
    }

    Optional<ClassModel> find(String className) {
        return parsed.computeIfAbsent(className, name -> files.apply(name).map(PARSER::parse));
    }

    /** Returns the classes that have been looked for, and are here. */
    List<String> found() {
        return parsed.keySet().stream().filter(name -> find(name).isPresent()).toList();
    }

    /** Returns the class, its superclasses and then its interfaces, as far as they are here. */
    SequencedSet<String> lineage(String className) {
        SequencedSet<String> lineage = new LinkedHashSet<>();
        find(className).ifPresent(type -> {
            lineage.add(className);
            Stream.concat(type.superclass().stream(), type.interfaces().stream())
                    .forEach(above -> lineage.addAll(lineage(MemberRef.nameOf(above.asSymbol()))));
        });
        return lineage;
    }

    /** Returns what the classes of its lineage extend or implement, whether or not that is here. */
    Set<String> supertypes(String className) {
        return lineage(className).stream()
                .flatMap(level -> find(level).stream())
                .flatMap(type -> Stream.concat(type.superclass().stream(), type.interfaces().stream()))
                .map(above -> MemberRef.nameOf(above.asSymbol()))
                .collect(Collectors.toSet());
    }

    Optional<MemberRef> resolve(MemberRef reference) {
        return lineage(reference.owner()).stream()
                .map(reference::in)
                .filter(member -> flagsOf(member).isPresent())
                .findFirst();
    }

    Optional<MethodModel> method(MemberRef member) {
        return find(member.owner()).stream()
                .flatMap(type -> type.methods().stream())
                .filter(method -> method.methodName().equalsString(member.name())
                        && method.methodType().equalsString(member.descriptor()))
                .findFirst();
    }

    boolean is(AccessFlag flag, MemberRef member) {
        return flagsOf(member).filter(flags -> flags.flags().contains(flag)).isPresent();
    }

    private Optional<AccessFlags> flagsOf(MemberRef member) {
        return member.isMethod()
                ? method(member).map(MethodModel::flags)
                : fields(member.owner())
                        .filter(field -> memberOf(member.owner(), field).equals(member))
                        .findFirst()
                        .map(FieldModel::flags);
    }

    /** Returns the methods of a class that another class could override, or call on its objects. */
    List<MemberRef> instanceMethods(String className) {
        return methods(className)
                .filter(this::isOpenToOthers)
                .filter(method -> !method.isConstructor())
                .toList();
    }

    List<MemberRef> enumConstants(String className) {
        return fields(className)
                .filter(field -> field.flags().has(AccessFlag.ENUM))
                .map(field -> memberOf(className, field))
                .toList();
    }

    /** Returns what the codec's bytes for one class of a hierarchy stand for. Only a record's order matters. */
    List<String> state(String className) {
        List<String> state = new ArrayList<>(fields(className)
                .filter(field -> !field.flags().has(AccessFlag.STATIC))
                .map(field -> field.fieldTypeSymbol().displayName() + " " + field.fieldName())
                .toList());
        String superclass = superclassOf(className);
        if (!superclass.equals(Record.class.getName())) {
            state.sort(null);
        }
        if (!superclass.startsWith("java.lang.")) {
            state.add("those of " + superclass);
        }
        return state;
    }

    /** Returns the fields of a class that travel without their names, in the codec's order. */
    List<CallerVersion.StoredField> storedFields(String className) {
        Stream<CallerVersion.StoredField> stored = fields(className)
                .filter(field ->
                        !field.flags().has(AccessFlag.STATIC) && !field.flags().has(AccessFlag.TRANSIENT))
                .map(field -> new CallerVersion.StoredField(
                        field.fieldName().stringValue(), field.fieldTypeSymbol().displayName()));
        return (superclassOf(className).equals(Record.class.getName())
                        ? stored
                        : stored.sorted(Comparator.comparing(CallerVersion.StoredField::name)))
                .toList();
    }

    String superclassOf(String className) {
        return find(className)
                .flatMap(ClassModel::superclass)
                .map(above -> MemberRef.nameOf(above.asSymbol()))
                .orElse(Object.class.getName());
    }

    /** Returns a method's code, or the code that gives a static field its first value. */
    List<CodeElement> code(MemberRef member) {
        if (!member.isMethod()) {
            return is(AccessFlag.STATIC, member)
                    ? Bytecode.initializing(
                            member, code(new MemberRef(member.owner(), ConstantDescs.CLASS_INIT_NAME, "()V")))
                    : List.of();
        }
        return method(member)
                .flatMap(MethodModel::code)
                .map(code -> code.elementList())
                .orElse(List.of());
    }

    /** Returns whether a class is the same in another version, but for its static and private methods. */
    boolean hasLikeObjects(String className, CodeVersion other) {
        List<Object> declared = declarations(className);
        return declared.equals(other.declarations(className))
                && fixedMethods(className).stream().allMatch(method -> Bytecode.same(code(method), other.code(method)));
    }

    private List<Object> declarations(String className) {
        return List.of(
                lineage(className),
                fields(className).map(field -> memberOf(className, field)).toList(),
                fixedMethods(className));
    }

    private List<MemberRef> fixedMethods(String className) {
        return methods(className)
                .filter(method -> method.name().startsWith("<") || isOpenToOthers(method))
                .toList();
    }

    private boolean isOpenToOthers(MemberRef method) {
        return !is(AccessFlag.STATIC, method) && !is(AccessFlag.PRIVATE, method);
    }

    private Stream<MemberRef> methods(String className) {
        return find(className).stream()
                .flatMap(type -> type.methods().stream())
                .map(method -> new MemberRef(
                        className,
                        method.methodName().stringValue(),
                        method.methodType().stringValue()));
    }

    private Stream<FieldModel> fields(String className) {
        return find(className).stream().flatMap(type -> type.fields().stream());
    }

    private static MemberRef memberOf(String className, FieldModel field) {
        return new MemberRef(
                className, field.fieldName().stringValue(), field.fieldType().stringValue());
    }
}
