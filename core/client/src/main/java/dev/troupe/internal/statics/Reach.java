package dev.troupe.internal.statics;

import dev.troupe.internal.statics.Routine.Call;
import java.lang.reflect.AccessFlag;
import java.lang.reflect.Field;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** The program's methods that some work could run. A virtual call reaches its method in each class that has objects. */
final class Reach {
    enum Extent {
        /** No method of an object. */
        DIRECT,
        /** What is called. */
        CALLED,
        /** Static initializers too. */
        INITIALIZED,
        /** And every method of the objects that it makes, which later calls may run. */
        LASTING
    }

    final Set<Routine> routines = new LinkedHashSet<>();
    final Set<Field> reads = new HashSet<>();
    final Set<Field> writes = new HashSet<>();
    final Set<Class<?>> made = new HashSet<>();

    /** Whether it reflects with no member's name, or no cast, to say what it is after. */
    boolean hasNoClue;

    /** Whether it does so to get a field. */
    boolean readsByName;

    private final OwnCode code;
    private final Extent extent;
    private final Set<Class<?>> instantiated;
    private final Set<String> virtualCalls = new HashSet<>();
    private final Set<Routine> reflecting = new LinkedHashSet<>();
    private final Deque<Routine> left = new ArrayDeque<>();

    /** Takes the classes whose objects the work might get from elsewhere, as arguments or as an actor. */
    Reach(OwnCode code, Extent extent, Set<Class<?>> elsewhere) {
        this.code = code;
        this.extent = extent;
        instantiated = new HashSet<>(elsewhere);
    }

    void call(Class<?> user, Call call) {
        if (call.virtual() && extent == Extent.DIRECT) {
            return;
        }
        Class<?> owner = code.find(user, call.owner());
        if (owner != null && call.signature().startsWith("<init>")) {
            make(owner);
        }
        initialize(owner);
        dispatch(owner, call.signature());
        if (call.virtual() && virtualCalls.add(call.owner() + "." + call.signature())) {
            for (Class<?> type : instantiated) {
                if (isA(type, call.owner())) {
                    dispatch(type, call.signature());
                }
            }
        }
    }

    /** Notes that the work has objects of a class, whose methods the JDK or a library may call. */
    void make(Class<?> type) {
        if (extent == Extent.DIRECT || !made.add(type)) {
            return;
        }
        instantiated.add(type);
        initialize(type);
        Set<String> foreign = new HashSet<>();
        addForeignMethods(type, foreign);
        for (Class<?> level : code.lineage(type)) {
            for (Routine routine : code.routinesOf(level).values()) {
                if (!routine.is(AccessFlag.STATIC)
                        && !routine.name.startsWith("<")
                        && (extent == Extent.LASTING || foreign.contains(routine.name))) {
                    add(routine);
                }
            }
        }
        for (String called : Set.copyOf(virtualCalls)) {
            int dot = called.indexOf('.');
            if (isA(type, called.substring(0, dot))) {
                dispatch(type, called.substring(dot + 1));
            }
        }
    }

    private void addForeignMethods(@Nullable Class<?> type, Set<String> names) {
        if (type == null) {
            return;
        }
        try {
            for (Method method : code.has(type) ? new Method[0] : type.getDeclaredMethods()) {
                names.add(method.getName());
            }
        } catch (LinkageError _) {
            // It names a class that is missing here.
        }
        addForeignMethods(type.getSuperclass(), names);
        for (Class<?> above : type.getInterfaces()) {
            addForeignMethods(above, names);
        }
    }

    static boolean isA(@Nullable Class<?> type, String internalName) {
        if (type == null) {
            return false;
        }
        boolean is = type.getName().replace('.', '/').equals(internalName) || isA(type.getSuperclass(), internalName);
        for (Class<?> above : type.getInterfaces()) {
            is = is || isA(above, internalName);
        }
        return is;
    }

    void initialize(@Nullable Class<?> type) {
        if (extent == Extent.INITIALIZED || extent == Extent.LASTING) {
            for (Class<?> level : code.lineage(type)) {
                add(code.routinesOf(level).get(Routine.INITIALIZER));
            }
        }
    }

    private void dispatch(@Nullable Class<?> type, String signature) {
        for (Class<?> level : code.lineage(type)) {
            Routine declared = code.routinesOf(level).get(signature);
            if (declared != null && !declared.is(AccessFlag.ABSTRACT)) {
                add(declared);
                return;
            }
        }
    }

    void add(@Nullable Routine routine) {
        if (routine != null && routines.add(routine)) {
            left.add(routine);
        }
    }

    void read(Field field) {
        if (reads.add(field) && Modifier.isStatic(field.getModifiers())) {
            initialize(field.getDeclaringClass());
            // Only its initializer says which objects a static field has, such as the constants of an enum.
            if (code.has(field.getType())) {
                make(field.getType());
            }
        }
    }

    /** Follows what has been added, but not its reflection, until it has read some number of methods. */
    Reach walkCalls(int most) {
        for (int count = 0; count < most && !left.isEmpty(); count++) {
            follow(left.remove());
        }
        return this;
    }

    private void follow(Routine routine) {
        Routine.Uses uses = routine.uses();
        for (Call call : uses.calls()) {
            call(routine.owner, call);
            if (extent != Extent.DIRECT && Reflection.isIn(call)) {
                reflecting.add(routine);
            }
        }
        writes.addAll(uses.writes());
        uses.reads().forEach(this::read);
    }

    /** Follows all that has been added. */
    Reach walk() {
        while (!left.isEmpty()) {
            walkCalls(Integer.MAX_VALUE);
            for (Routine routine : reflecting) {
                new Reflection(code, this).follow(routine);
            }
        }
        return this;
    }
}
