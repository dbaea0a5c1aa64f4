package dev.troupe.internal.statics;

import static java.util.Objects.requireNonNull;

import dev.troupe.SerializationException;
import dev.troupe.internal.code.ClassFiles;
import dev.troupe.internal.codec.Encoded;
import dev.troupe.internal.codec.ValueCodec;
import java.net.HttpURLConnection;
import java.net.ProxySelector;
import java.security.Provider;
import java.security.Security;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** A default that a program installs in the JDK, and that goes with the functions that could use it. */
enum JdkDefault {
    PROVIDERS("java/security/Security", "(add|insert)Provider", "javax?/(security|crypto|net/ssl)/.*"),
    PROXIES("java/net/ProxySelector", "setDefault", JdkDefault.CONNECTING),
    REDIRECTS("java/net/HttpURLConnection", "setFollowRedirects", JdkDefault.CONNECTING);

    private static final String CONNECTING =
            "java/net/(http/HttpClient|URL\\.(open|getContent)|\\w*URLConnection|ProxySelector).*";

    /** @param seen whether the work itself calls what goes by it, and not only a library that might */
    record Use(JdkDefault of, boolean seen) {}

    /**
     * A provider has services that cannot be copied, so it is made again from its class.
     *
     * @param code its class, so that edits count for a cached task; null in a large jar, which would take seconds to read
     */
    private record Placed(
            int position,
            String className,
            String version,
            @Nullable Class<?> code) {}

    private final String owner;
    private final String setter;
    private final Pattern users;

    JdkDefault(String owner, String setter, String users) {
        this.owner = owner;
        this.setter = setter;
        this.users = Pattern.compile(users);
    }

    /** Returns whether some work could depend on any, which takes no look at the rest of the program. */
    static boolean mayConcern(Collection<Routine> work) {
        return Stream.of(values()).anyMatch(each -> each.isUsedBy(work));
    }

    /** Returns those that the program may install, and that some work could use and does not install itself. */
    static List<Use> usesOf(Collection<Routine> work, boolean usesLibrary, OwnCode program) {
        List<Use> found = new ArrayList<>();
        for (JdkDefault each : values()) {
            boolean seen = each.isUsedBy(work);
            if ((seen || usesLibrary)
                    && work.stream().noneMatch(each::isSetBy)
                    && program.containing(each.owner).stream()
                            .flatMap(type -> program.routinesOf(type).values().stream())
                            .anyMatch(each::isSetBy)) {
                found.add(new Use(each, seen));
            }
        }
        return found;
    }

    private boolean isUsedBy(Collection<Routine> work) {
        return work.stream()
                .flatMap(routine -> routine.uses().calls().stream())
                .anyMatch(call -> !call.owner().startsWith("java/lang/")
                        && users.matcher(call.owner() + "." + call.signature()).matches());
    }

    private boolean isSetBy(Routine routine) {
        return routine.uses().calls().stream()
                .anyMatch(call -> call.owner().equals(owner) && call.signature().matches(setter + ".*"));
    }

    /** Returns null while the JDK's own holds, or if only a library might miss one that cannot travel. */
    ChangedFields.@Nullable Change changeFor(boolean seen, ValueCodec codec) {
        try {
            Object value = installed(seen);
            if (value == null) {
                return null;
            }
            List<Object> examples = new ArrayList<>();
            Encoded encoded = codec.encode(value, examples);
            String digest = ReceivedStatics.digestOf(value, codec);
            return new ChangedFields.Change(
                    new WithStatics.Value(
                            name(), encoded.toBytes(), encoded.handles(), digest, false, WithStatics.Mode.DEFAULT),
                    examples);
        } catch (SerializationException e) {
            if (seen) {
                throw new SerializationException(
                        "the function may use what this program has installed in " + owner.replace('/', '.')
                                + ", which cannot travel: " + e.getMessage() + "; install it in the function too",
                        e);
            }
            return null;
        }
    }

    private @Nullable Object installed(boolean seen) {
        return switch (this) {
            case PROVIDERS -> providers(seen);
            case PROXIES -> {
                ProxySelector selector = ProxySelector.getDefault();
                yield selector == null || selector.getClass().getName().startsWith("sun.") ? null : selector;
            }
            case REDIRECTS -> HttpURLConnection.getFollowRedirects() ? null : false;
        };
    }

    private static @Nullable List<Placed> providers(boolean seen) {
        List<Placed> added = new ArrayList<>();
        Provider[] all = Security.getProviders();
        for (int i = 0; i < all.length; i++) {
            Class<? extends Provider> type = all[i].getClass();
            if (OwnCode.isPlatform(type)) {
                continue;
            }
            if (Stream.of(type.getDeclaredConstructors()).anyMatch(each -> each.getParameterCount() == 0)) {
                boolean isSmall =
                        ClassFiles.homeOf(type).filter(OwnCode::isSmall).isPresent();
                added.add(new Placed(i + 1, type.getName(), all[i].getVersionStr(), isSmall ? type : null));
            } else if (seen && i < all.length - 1) {
                // Work that lacks the last one gets a NoSuchAlgorithmException, and not another's algorithm.
                throw new SerializationException(type.getName() + " has no constructor without parameters");
            }
        }
        return added.isEmpty() ? null : added;
    }

    void install(@Nullable Object value, ClassLoader classes) throws ReflectiveOperationException {
        switch (this) {
            case PROVIDERS -> {
                for (Object each : (List<?>) requireNonNull(value)) {
                    var maker = Class.forName(((Placed) each).className, true, classes)
                            .asSubclass(Provider.class)
                            .getDeclaredConstructor();
                    maker.setAccessible(true);
                    Security.insertProviderAt(maker.newInstance(), ((Placed) each).position);
                }
            }
            case PROXIES -> ProxySelector.setDefault((ProxySelector) value);
            case REDIRECTS -> HttpURLConnection.setFollowRedirects(false);
        }
    }
}
