package dev.troupe.internal.state;

import java.lang.reflect.GenericArrayType;
import java.lang.reflect.ParameterizedType;
import java.lang.reflect.Type;
import java.lang.reflect.TypeVariable;
import java.lang.reflect.WildcardType;
import java.util.List;
import java.util.stream.Stream;

/** Works out the declared types of a state's parts. What is not declared is an {@code Object}. */
final class Generics {
    private Generics() {}

    /** A generic class with what its variables stand for. */
    private record Applied(Class<?> raw, List<Type> arguments) implements Type {}

    private record ArrayOf(Type component) implements Type {}

    static Class<?> rawOf(Type type) {
        return switch (type) {
            case Class<?> plain -> plain;
            case Applied applied -> applied.raw;
            case ArrayOf array -> rawOf(array.component).arrayType();
            default -> throw new IllegalArgumentException(type + " has not been resolved");
        };
    }

    static Type componentOf(Type array, Class<?> otherwise) {
        return array instanceof ArrayOf of ? of.component : otherwise;
    }

    /** Returns a type that is written in a class, or in one of its supertypes, as it is in the given use of that class. */
    static Type resolve(Type type, Type owner) {
        return switch (type) {
            case ParameterizedType generic ->
                new Applied(
                        (Class<?>) generic.getRawType(),
                        Stream.of(generic.getActualTypeArguments())
                                .map(each -> resolve(each, owner))
                                .toList());
            case GenericArrayType array -> new ArrayOf(resolve(array.getGenericComponentType(), owner));
            case WildcardType wildcard -> resolve(wildcard.getUpperBounds()[0], owner);
            case TypeVariable<?> variable ->
                variable.getGenericDeclaration() instanceof Class<?> declarer
                        ? argumentOf(
                                owner,
                                declarer,
                                List.of(declarer.getTypeParameters()).indexOf(variable))
                        : Object.class;
            default -> type;
        };
    }

    /** Returns what a variable of a supertype stands for. */
    static Type argumentOf(Type type, Class<?> supertype, int index) {
        Class<?> raw = rawOf(type);
        if (raw.equals(supertype)) {
            return type instanceof Applied applied ? applied.arguments.get(index) : Object.class;
        }
        return Stream.concat(Stream.ofNullable(raw.getGenericSuperclass()), Stream.of(raw.getGenericInterfaces()))
                .filter(above -> supertype.isAssignableFrom(
                        (Class<?>) (above instanceof ParameterizedType generic ? generic.getRawType() : above)))
                .findFirst()
                .map(above -> argumentOf(resolve(above, type), supertype, index))
                .orElse(Object.class);
    }
}
