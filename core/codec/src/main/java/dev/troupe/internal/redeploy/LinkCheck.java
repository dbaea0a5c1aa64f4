package dev.troupe.internal.redeploy;

import dev.troupe.SerializationException;
import java.lang.classfile.CodeElement;
import java.lang.reflect.AccessFlag;
import java.lang.reflect.Method;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.Stream;

/**
 * Finds what a caller's code needs that is not the same here. A member is <em>stale</em> if the caller's version of it,
 * or of anything that it uses, differs from the one that this JVM has. A stale method can be copied in. A stale
 * constructor or field cannot, and the call is refused; so it is for an overriding method, unless a subclass can stand in. The methods of an actor's own objects are
 * never stale: they need only exist.
 */
final class LinkCheck {
    private final CodeVersion theirs;
    private final CodeVersion ours;
    private final Function<String, Class<?>> loaded;
    private final Set<String> actorsOwn;

    private final Map<MemberRef, List<MemberRef>> uses = new HashMap<>();

    /** For each stale member, one that differs itself. */
    private final Map<MemberRef, MemberRef> causes = new HashMap<>();

    LinkCheck(CodeVersion theirs, CodeVersion ours, Function<String, Class<?>> loaded, Set<String> actorsOwn) {
        this.theirs = theirs;
        this.ours = ours;
        this.loaded = loaded;
        this.actorsOwn = actorsOwn;
    }

    /** Returns the stale method that a reference leads to, or the stale objects that it makes, or nothing. */
    Stream<MemberRef> staleTarget(MemberRef reference) {
        return targetsOf(reference).filter(target -> (target.isMethod() || target.isObjects()) && isStale(target));
    }

    /** Returns the stale methods that others call on an object of the class through its supertypes. */
    List<MemberRef> staleOverrides(String className) {
        return usedBy(MemberRef.objectsOf(className)).stream()
                .filter(this::isStale)
                .toList();
    }

    /** Throws unless all that these references lead to is the same here, or can be copied in. */
    void checkLinks(List<MemberRef> references) {
        checkReached(references.stream().flatMap(this::targetsOf).toList());
    }

    void checkReached(List<MemberRef> members) {
        for (MemberRef member : reach(members)) {
            if (isStale(member) && !canBeCopied(member)) {
                throw refusal(member);
            }
        }
    }

    boolean isHere(MemberRef member) {
        return ours.resolve(member).isPresent();
    }

    SerializationException refusal(MemberRef stale) {
        MemberRef cause = Objects.requireNonNull(causes.get(stale));
        String how = cause.isObjects()
                ? " has other interfaces or overriding methods"
                : !isHere(cause) && !isOrdinal(cause) ? " is not in it" : " is not the same";
        String need = stale.equals(cause) ? "" : ", and " + stale + " uses it";
        return differs(cause.owner(), cause + how + need);
    }

    static SerializationException differs(String className, String how) {
        return new SerializationException("the actor's JVM has another version of the class " + className
                + " than its caller: " + how + "; upgrade the actor to the caller's code, or rename the class");
    }

    /** Returns whether the constants that both sides have stand in the same places. */
    boolean hasSameOrdinals(String className) {
        List<MemberRef> their = theirs.enumConstants(className);
        List<MemberRef> our = ours.enumConstants(className);
        int shared = Math.min(their.size(), our.size());
        return their.subList(0, shared).equals(our.subList(0, shared));
    }

    boolean hasStaleObjects(String className) {
        return theirs.find(className).isPresent()
                && !actorsOwn.contains(className)
                && isStale(MemberRef.objectsOf(className));
    }

    private boolean canBeCopied(MemberRef member) {
        if (member.isObjects()) {
            return !differs(member)
                    && theirs.state(member.owner()).equals(ours.state(member.owner()))
                    && SubclassMaker.canStandInFor(loaded.apply(member.owner()));
        }
        return member.isMethod()
                && !member.isConstructor()
                && !isActorsOwn(member)
                && !theirs.code(member).isEmpty()
                && !Bytecode.memoizes(theirs.code(member))
                && !theirs.is(AccessFlag.SYNCHRONIZED, member);
    }

    private boolean isStale(MemberRef member) {
        if (!uses.containsKey(member)) {
            var _ = reach(List.of(member));
        }
        return causes.containsKey(member);
    }

    /** Returns all that some members use, directly or not, each with its staleness known. */
    private Set<MemberRef> reach(List<MemberRef> starts) {
        Map<MemberRef, List<MemberRef>> users = new LinkedHashMap<>();
        starts.forEach(start -> users.put(start, new ArrayList<>()));
        Deque<MemberRef> open = new ArrayDeque<>(users.keySet());
        Deque<MemberRef> stale = new ArrayDeque<>();
        while (!open.isEmpty()) {
            MemberRef member = open.remove();
            if (!uses.containsKey(member)) {
                uses.put(member, usedBy(member));
                if (differs(member)) {
                    causes.put(member, member);
                }
            }
            if (causes.containsKey(member)) {
                stale.add(member);
            }
            for (MemberRef used : Objects.requireNonNull(uses.get(member))) {
                if (!users.containsKey(used)) {
                    open.add(used);
                }
                users.computeIfAbsent(used, _ -> new ArrayList<>()).add(member);
            }
        }
        while (!stale.isEmpty()) {
            MemberRef member = stale.remove();
            for (MemberRef user : Objects.requireNonNull(users.get(member))) {
                if (causes.putIfAbsent(user, causes.get(member)) == null) {
                    stale.add(user);
                }
            }
        }
        return users.keySet();
    }

    private boolean differs(MemberRef member) {
        if (member.isObjects()) {
            return hasOtherShape(member.owner());
        } else if (isOrdinal(member)) {
            return !hasSameOrdinals(member.owner());
        }
        MemberRef here = ours.resolve(member).orElse(null);
        return here == null
                || theirs.is(AccessFlag.STATIC, member) != ours.is(AccessFlag.STATIC, here)
                || !(isActorsOwn(member)
                        || Bytecode.same(theirs.code(member), ours.code(here))
                        || (Bytecode.followsComponents(theirs.code(member))
                                && Bytecode.followsComponents(ours.code(here))));
    }

    /** Returns whether a class here lacks one of the caller's interfaces, or overrides what the caller's inherits. */
    private boolean hasOtherShape(String className) {
        Set<String> known = theirs.supertypes(className);
        return !ours.supertypes(className).containsAll(known)
                || ours.lineage(className).stream()
                        .flatMap(level -> ours.instanceMethods(level).stream())
                        .filter(method -> theirs.method(method).isEmpty()
                                && theirs.find(method.owner()).isPresent())
                        .anyMatch(method -> theirs.resolve(method.in(className))
                                        .filter(other -> !ours.resolve(method.in(className))
                                                .equals(Optional.of(other)))
                                        .isPresent()
                                || isInherited(method, known));
    }

    /** Returns whether a method overrides one of these supertypes that is the same on both sides, such as the JDK's. */
    private boolean isInherited(MemberRef method, Set<String> supertypes) {
        return supertypes.stream()
                .filter(name -> theirs.find(name).isEmpty())
                .flatMap(name -> Stream.of(loaded.apply(name).getMethods()))
                .anyMatch(above -> above.getName().equals(method.name())
                        && MemberRef.descriptorOf(above).equals(method.descriptor()));
    }

    private List<MemberRef> usedBy(MemberRef member) {
        if (member.isObjects()) {
            return Stream.concat(overrides(member.owner()), sharedConstants(member.owner()))
                    .toList();
        }
        List<CodeElement> code = isActorsOwn(member) || Bytecode.followsComponents(theirs.code(member))
                ? List.of()
                : theirs.code(member);
        // A constructor that calls this(...) or super(...) makes no object.
        return Bytecode.references(code)
                .flatMap(this::targetsOf)
                .filter(target -> !target.isObjects() || Bytecode.makes(code, target.owner()))
                .distinct()
                .toList();
    }

    private Stream<MemberRef> targetsOf(MemberRef reference) {
        if (isOrdinal(reference)) {
            return Stream.of(reference);
        }
        Stream<MemberRef> made = reference.isConstructor() && !actorsOwn.contains(reference.owner())
                ? theirs.find(reference.owner()).stream().map(_ -> MemberRef.objectsOf(reference.owner()))
                : Stream.empty();
        return Stream.concat(theirs.resolve(reference).stream(), made);
    }

    private boolean isOrdinal(MemberRef member) {
        return member.name().equals("ordinal")
                && !theirs.enumConstants(member.owner()).isEmpty();
    }

    /** A lambda that uses {@code this} is a synthetic method of the object, but is the caller's code. */
    private boolean isActorsOwn(MemberRef member) {
        return actorsOwn.contains(member.owner())
                && member.isMethod()
                && !theirs.is(AccessFlag.STATIC, member)
                && !(theirs.is(AccessFlag.SYNTHETIC, member) && theirs.is(AccessFlag.PRIVATE, member));
    }

    private Stream<MemberRef> sharedConstants(String className) {
        return theirs.enumConstants(className).stream().filter(ours.enumConstants(className)::contains);
    }

    /** Returns the methods of an object that code which does not name their class may call. */
    private Stream<MemberRef> overrides(String className) {
        List<Class<?>> supertypes =
                supertypesOf(loaded.apply(className)).distinct().toList();
        return theirs.lineage(className).stream()
                .flatMap(level -> theirs.instanceMethods(level).stream())
                .filter(method -> theirs.resolve(method.in(className))
                        .filter(method::equals)
                        .isPresent())
                .filter(method -> supertypes.stream()
                        .filter(type -> !type.getName().equals(method.owner()))
                        .flatMap(type -> Stream.of(type.getDeclaredMethods()))
                        .map(Method::getName)
                        .anyMatch(method.name()::equals));
    }

    private static Stream<Class<?>> supertypesOf(Class<?> type) {
        return Stream.concat(Stream.<Class<?>>ofNullable(type.getSuperclass()), Stream.of(type.getInterfaces()))
                .flatMap(above -> Stream.concat(Stream.of(above), supertypesOf(above)));
    }
}
