package dev.troupe.internal.redeploy;

import java.lang.classfile.AttributedElement;
import java.lang.classfile.Attributes;
import java.lang.classfile.ClassModel;
import java.lang.reflect.AccessFlag;
import java.util.Collection;
import java.util.HashSet;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/**
 * Finds the classes that are an actor's own: its class, and those that their supertypes, fields and methods name. Their
 * objects behave as the actor's version says, whoever calls them.
 */
final class ActorClasses {
    private static final Pattern NAMED = Pattern.compile("L([^;<]+)[;<]");

    private ActorClasses() {}

    static Set<String> of(Collection<String> actors, CodeVersion ours) {
        Set<String> found = new HashSet<>();
        actors.forEach(actor -> add(actor, ours, found));
        return found;
    }

    private static void add(String className, CodeVersion ours, Set<String> found) {
        ours.find(className)
                .filter(_ -> found.add(className))
                .ifPresent(type -> Stream.concat(
                                ours.lineage(className).stream(),
                                signaturesOf(type)
                                        .flatMap(signature ->
                                                NAMED.matcher(signature).results())
                                        .map(match -> match.group(1).replace('/', '.')))
                        .forEach(named -> add(named, ours, found)));
    }

    /** An inner class's enclosing object, and what lambdas take, are no part of what the actor offers. */
    private static Stream<String> signaturesOf(ClassModel type) {
        int leftOut = AccessFlag.STATIC.mask() | AccessFlag.SYNTHETIC.mask();
        Stream<String> fields = type.fields().stream()
                .filter(field -> (field.flags().flagsMask() & leftOut) == 0)
                .map(field -> generic(field, field.fieldType().stringValue()));
        Stream<String> methods = type.methods().stream()
                .filter(method -> (method.flags().flagsMask() & leftOut) == 0
                        && !method.methodName().stringValue().startsWith("<"))
                .map(method -> generic(method, method.methodType().stringValue()));
        return Stream.of(Stream.of(generic(type, "")), fields, methods).flatMap(each -> each);
    }

    private static String generic(AttributedElement element, String plain) {
        return element.findAttribute(Attributes.signature())
                .map(signature -> signature.signature().stringValue())
                .orElse(plain);
    }
}
