package dev.troupe.internal.statics;

import dev.troupe.internal.codec.ValueCodec;
import dev.troupe.internal.statics.JdkDefault.Users;
import dev.troupe.internal.statics.Routine.Call;
import java.lang.constant.ClassDesc;
import java.lang.constant.MethodTypeDesc;
import java.util.ArrayList;
import java.util.Collection;
import java.util.EnumMap;
import java.util.EnumSet;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.BooleanSupplier;
import java.util.function.Supplier;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Finds the {@link JdkDefault}s that the program installs and some work could use. One thread at a time may use it. */
final class DefaultUses {
    private static final Pattern OWNERS = Pattern.compile("javax/|java/(net|security|sql|rmi)/|java/io/ObjectInput");
    private static final Pattern OPENS_URL = Pattern.compile("java/net/URL\\.(open|getContent).*");
    private static final Pattern READS_RESOURCE = Pattern.compile(".*\\.(get|find)(System)?Resources?\\(.*");
    private static final Pattern HAS_URL =
            Pattern.compile("java/net/(URL\\.(<init>|of)|URI\\.toURL).*|(?!java).*\\([^)]*Ljava/net/UR[LI];.*");

    private static final Pattern GIVES_TLS = Pattern.compile(
            "java/net/http/HttpClient\\$Builder\\.sslContext.*|javax/net/ssl/HttpsURLConnection\\.setSSLSocketFactory.*");
    private static final Pattern ASKS_FOR_TLS =
            Pattern.compile("javax/net/ssl/\\w+\\.getDefault(SSLSocketFactory)?\\(.*");

    /**
     * A default that concerns some work.
     *
     * @param isSeen tells whether the work or its libraries call what goes by it; any thread may ask
     * @param isOwn whether the work installs it, so that the JDK would refuse it after a copy of the driver's
     */
    record Use(JdkDefault of, BooleanSupplier isSeen, boolean isOwn) {}

    private final OwnCode program;
    private final Object lock;

    /** The classes that have been made by a function that installs each, as an actor's constructor may. */
    private final Map<JdkDefault, Set<ClassDesc>> actors = new EnumMap<>(JdkDefault.class);

    private @Nullable Set<JdkDefault> installed;
    private int extentSearched;

    /** Takes the lock that guards the program's code. */
    DefaultUses(OwnCode program, Object lock) {
        this.program = program;
        this.lock = lock;
    }

    /** Returns whether some work could depend on any, which takes no look at the rest of the program. */
    static boolean mayConcern(Collection<Routine> work) {
        return work.stream()
                .flatMap(routine -> routine.uses().calls().stream())
                .anyMatch(call -> OWNERS.matcher(call.owner()).lookingAt());
    }

    /**
     * Returns those that the program may install, and that some work could use and does not install itself.
     *
     * @param examples an object of each class in its function
     * @param met the classes of all the values so far
     * @param inLibraries gives the methods that it could run in libraries, if it uses any; that takes long
     */
    List<Use> of(
            Collection<Object> examples,
            Set<Class<?>> met,
            Set<Routine> work,
            @Nullable Supplier<Set<Routine>> inLibraries) {
        List<MethodTypeDesc> functions = examples.stream()
                .flatMap(each -> ValueCodec.formOf(each).stream())
                .map(form -> MethodTypeDesc.ofDescriptor(form.getInstantiatedMethodType()))
                .toList();
        List<Use> found = new ArrayList<>();
        for (JdkDefault each : installedByProgram()) {
            Set<ClassDesc> installers = actors.computeIfAbsent(each, _ -> new HashSet<>());
            if (work.stream().anyMatch(routine -> sets(routine, each))) {
                functions.stream()
                        .map(MethodTypeDesc::returnType)
                        .filter(type ->
                                type.isClassOrInterface() && !type.packageName().startsWith("java."))
                        .forEach(installers::add);
                if (each.isSetOnce()) {
                    found.add(new Use(each, () -> true, true));
                }
            } else if (functions.stream().noneMatch(function -> isCallTo(installers, function, met))) {
                if (uses(withoutOwnTls(work, each), each.users, true)) {
                    found.add(new Use(each, () -> true, false));
                } else if (inLibraries != null) {
                    found.add(new Use(each, new LibraryUse(each.users, work, inLibraries), false));
                }
            }
        }
        return found;
    }

    /** An object that has never travelled is in the JVM that made it. */
    private static boolean isCallTo(Set<ClassDesc> actors, MethodTypeDesc function, Set<Class<?>> met) {
        return function.parameterCount() > 0
                && actors.contains(function.parameterType(0))
                && met.stream()
                        .noneMatch(type -> type.descriptorString()
                                .equals(function.parameterType(0).descriptorString()));
    }

    /** Leaves out the methods that give their connections a context in place of that default. */
    private static Set<Routine> withoutOwnTls(Set<Routine> work, JdkDefault what) {
        return what != JdkDefault.SSL_CONTEXT && what != JdkDefault.SSL_SOCKETS
                ? work
                : work.stream()
                        .filter(routine -> !calls(routine, GIVES_TLS) || calls(routine, ASKS_FOR_TLS))
                        .collect(Collectors.toSet());
    }

    private Set<JdkDefault> installedByProgram() {
        if (installed == null || extentSearched != program.extent()) {
            extentSearched = program.extent();
            installed = EnumSet.noneOf(JdkDefault.class);
            Map<String, Set<Class<?>>> mentions = new HashMap<>();
            for (JdkDefault each : JdkDefault.values()) {
                String text = each.owner.endsWith("URLConnection") ? "URLConnection" : each.owner;
                if (mentions.computeIfAbsent(text, program::containing).stream()
                        .flatMap(type -> program.routinesOf(type).values().stream())
                        .anyMatch(routine -> sets(routine, each))) {
                    installed.add(each);
                }
            }
        }
        return installed;
    }

    /** A static method may be called through a subclass, as in {@code CookieManager.setDefault}. */
    private static boolean sets(Routine routine, JdkDefault what) {
        return routine.uses().calls().stream()
                .anyMatch(call -> isNear(call, what) && call.signature().matches("(" + what.setter + ")\\(.*"));
    }

    private static boolean isNear(Call call, JdkDefault what) {
        return !call.virtual()
                && (call.owner().equals(what.owner)
                        || call.signature().endsWith("(L" + what.owner + ";)V")
                        || (call.owner().endsWith("URLConnection") && what.owner.endsWith("URLConnection")));
    }

    /** @param isGivenUrls whether a URL that a method opens may be of any kind, though it makes none itself */
    private static boolean uses(Set<Routine> routines, Users users, boolean isGivenUrls) {
        return routines.stream()
                .filter(routine -> mayConcern(List.of(routine)))
                .anyMatch(routine -> calls(routine, users.calls)
                        || (users.includesOpenedUrls
                                && calls(routine, OPENS_URL)
                                && (calls(routine, HAS_URL) || (isGivenUrls && !calls(routine, READS_RESOURCE)))));
    }

    private static boolean calls(Routine routine, Pattern what) {
        return namesIn(routine).anyMatch(what.asMatchPredicate());
    }

    private static Stream<String> namesIn(Routine routine) {
        return routine.uses().calls().stream().map(call -> call.owner() + "." + call.signature());
    }

    /** Looks into the libraries when it is first asked, as a default that can travel is simply sent. */
    private final class LibraryUse implements BooleanSupplier {
        private final Users users;
        private final Set<Routine> work;
        private final Supplier<Set<Routine>> inLibraries;
        private volatile @Nullable Boolean known;

        LibraryUse(Users users, Set<Routine> work, Supplier<Set<Routine>> inLibraries) {
            this.users = users;
            this.work = work;
            this.inLibraries = inLibraries;
        }

        @Override
        public boolean getAsBoolean() {
            Boolean is = known;
            if (is == null) {
                synchronized (lock) {
                    is = uses(inLibraries.get(), users, work.stream().anyMatch(each -> calls(each, HAS_URL)));
                }
                known = is;
            }
            return is;
        }
    }
}
