package dev.troupe.internal.redeploy;

import static java.util.Objects.requireNonNull;

import dev.troupe.SerializationException;
import dev.troupe.internal.code.UserLoader;
import dev.troupe.internal.codec.CallerVersion;
import dev.troupe.internal.codec.CopiedLambdas;
import dev.troupe.internal.codec.PartialValues;
import java.lang.constant.DirectMethodHandleDesc;
import java.lang.invoke.SerializedLambda;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** What a codec sees of one version of a caller's code. It defines no class itself. */
final class CallerLoader extends ClassLoader implements CallerVersion {
    private final Object lock = new Object();
    private final CodeVersion theirs;
    private final CodeVersion ours;
    private final LinkCheck linkCheck;
    private final MethodCopier copies;
    private final CopiedLambdas copiedLambdas = new CopiedLambdas();
    private final UsedClasses used;
    private final @Nullable PartialValues partialValues;
    private final Map<Class<?>, Class<?>> instantiated = new HashMap<>();

    /**
     * Compares two versions.
     *
     * @param here has every class of the caller, in some version
     * @param callers has the caller's own class files, less the libraries that are the same here
     * @param actors the classes of the actors in this JVM
     * @param partialValues null unless a class may have gained or lost fields, as the code here is known to be the newer
     */
    CallerLoader(UserLoader here, UserLoader callers, List<String> actors, @Nullable PartialValues partialValues) {
        super(here);
        this.partialValues = partialValues;
        theirs = new CodeVersion(callers::classFile);
        ours = new CodeVersion(here::classFile);
        linkCheck = new LinkCheck(theirs, ours, this::loaded, ActorClasses.of(actors, ours));
        copies = new MethodCopier(lock, theirs, linkCheck, this::loaded, this::toInstantiate, copiedLambdas);
        used = new UsedClasses(callers::classFile);
    }

    private Class<?> loaded(String name) {
        try {
            return Class.forName(name, false, getParent());
        } catch (ClassNotFoundException e) {
            throw new SerializationException("the class " + name + " is not on the actor's class path", e);
        }
    }

    @Override
    public void checkFields(Class<?> type) {
        synchronized (lock) {
            for (Class<?> level = type; level != null; level = level.getSuperclass()) {
                String name = level.getName();
                if (theirs.find(name).isEmpty()) {
                    continue;
                }
                if (level.isEnum() && !linkCheck.hasSameOrdinals(name)) {
                    throw LinkCheck.differs(name, "its constants stand in another order");
                }
                if (!level.isEnum() && !theirs.state(name).equals(ours.state(name)) && !canBridge(name)) {
                    throw LinkCheck.differs(
                            name, "its fields are " + ours.state(name) + ", and the caller's " + theirs.state(name));
                }
            }
        }
    }

    /** A field that has changed its type, or seems to have been renamed, would lose its value. */
    private boolean canBridge(String name) {
        List<StoredField> old = theirs.storedFields(name);
        List<StoredField> now = ours.storedFields(name);
        return partialValues != null
                && theirs.superclassOf(name).equals(ours.superclassOf(name))
                && old.stream()
                        .filter(field -> !now.contains(field))
                        .noneMatch(gone -> now.stream()
                                .filter(field -> !old.contains(field))
                                .anyMatch(added -> added.name().equals(gone.name())
                                        || kindOf(added).equals(kindOf(gone))));
    }

    private static String kindOf(StoredField field) {
        return field.type().matches("(?i)byte|short|int(eger)?|long|float|double|Big(Decimal|Integer)")
                ? "a number"
                : field.type();
    }

    @Override
    public Optional<List<StoredField>> otherFields(Class<?> level) {
        synchronized (lock) {
            String name = level.getName();
            return partialValues != null && theirs.find(name).isPresent()
                    ? Optional.of(theirs.storedFields(name)).filter(fields -> !fields.equals(ours.storedFields(name)))
                    : Optional.empty();
        }
    }

    @Override
    public PartialValues partialValues() {
        return requireNonNull(partialValues);
    }

    @Override
    public Class<?> toInstantiate(Class<?> type) {
        synchronized (lock) {
            checkFields(type);
            return instantiated.computeIfAbsent(type, this::withCallersMethods);
        }
    }

    private Class<?> withCallersMethods(Class<?> type) {
        if (!linkCheck.hasStaleObjects(type.getName())) {
            return type;
        }
        linkCheck.checkReached(List.of(MemberRef.objectsOf(type.getName())));
        return copies.subclass(type, linkCheck.staleOverrides(type.getName()));
    }

    @Override
    public Class<?> toName(Class<?> type) {
        synchronized (lock) {
            Class<?> above = type.getSuperclass();
            return above != null && type.equals(instantiated.get(above)) ? above : type;
        }
    }

    @Override
    public void checkSameBody(SerializedLambda lambda) {
        synchronized (lock) {
            linkCheck.staleTarget(memberOf(lambda)).findAny().ifPresent(stale -> {
                throw linkCheck.refusal(stale);
            });
        }
    }

    private static MemberRef memberOf(SerializedLambda lambda) {
        return new MemberRef(
                lambda.getImplClass().replace('/', '.'), lambda.getImplMethodName(), lambda.getImplMethodSignature());
    }

    @Override
    public Optional<Body> bodyOf(SerializedLambda lambda) {
        MemberRef body = memberOf(lambda);
        synchronized (lock) {
            linkCheck.checkLinks(List.of(body));
            return linkCheck
                    .staleTarget(body)
                    .findAny()
                    .map(_ -> copies.bodyOf(
                            loaded(lambda.getCapturingClass().replace('/', '.')),
                            body,
                            DirectMethodHandleDesc.Kind.valueOf(lambda.getImplMethodKind())));
        }
    }

    @Override
    public CopiedLambdas copiedLambdas() {
        return copiedLambdas;
    }

    @Override
    public byte[] usedClasses() {
        synchronized (lock) {
            return used.jarFrom(theirs.found());
        }
    }
}
