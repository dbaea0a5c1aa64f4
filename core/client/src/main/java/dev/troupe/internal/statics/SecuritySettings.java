package dev.troupe.internal.statics;

import static java.util.Objects.requireNonNull;

import dev.troupe.SerializationException;
import dev.troupe.internal.code.ClassFiles;
import java.security.Provider;
import java.security.Security;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Properties;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.BooleanSupplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Reads a driver's security providers and properties, and gives them to a worker, where one thread at a time may. */
final class SecuritySettings {
    private static final String SECURITY = "java/security/Security";

    /** The properties that are read only once, by how they begin, with the class whose initializer does. */
    private static final Map<String, String> READ_ONCE = Map.of(
            "jdk.tls.", "sun/security/ssl/SSLAlgorithmConstraints",
            "jdk.certpath.", "sun/security/util/DisabledAlgorithmConstraints$CertPathHolder",
            "crypto.policy", "javax/crypto/JceSecurity",
            "security.provider.", "sun/security/jca/Providers",
            "jdk.security.provider.", "sun/security/jca/Providers");

    // What this worker has been sent, and must undo if its driver does.
    private static final Set<String> SENT_PROPERTIES = new HashSet<>();
    private static final Set<String> SENT_PROVIDERS = new HashSet<>();
    private static final Map<String, Removed> REMOVED = new HashMap<>();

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

    private record Removed(int position, Provider provider) {}

    private SecuritySettings() {}

    private static Properties propertiesIn(String field) {
        return JdkFields.ofClass(SECURITY, field) instanceof Properties all ? all : new Properties();
    }

    private static @Nullable String onlyReaderOf(String property) {
        for (Map.Entry<String, String> each : READ_ONCE.entrySet()) {
            if (property.startsWith(each.getKey())) {
                return each.getValue();
            }
        }
        return null;
    }

    private static JdkDefault kindOf(String property) {
        if (property.startsWith("jdk.tls.") || property.startsWith("jdk.certpath.")) {
            return JdkDefault.TLS_RULES;
        }
        return onlyReaderOf(property) == null ? JdkDefault.SECURITY_PROPERTIES : JdkDefault.SECURITY_RULES;
    }

    /** Returns null if there are none of that kind. */
    static @Nullable Map<String, String> changedProperties(JdkDefault kind) {
        Properties first = propertiesIn("initialSecurityProperties");
        Map<String, String> changed = new TreeMap<>();
        propertiesIn("props").forEach((name, value) -> {
            if (!value.equals(first.get(name)) && kindOf((String) name) == kind) {
                changed.put((String) name, (String) value);
            }
        });
        return changed.isEmpty() ? null : changed;
    }

    static void setProperties(JdkDefault kind, Map<?, ?> sent) {
        sent.forEach((name, value) -> {
            setProperty((String) name, (String) value);
            SENT_PROPERTIES.add((String) name);
        });
        Properties first = propertiesIn("initialSecurityProperties");
        for (String name : SENT_PROPERTIES) {
            if (kindOf(name) == kind && !sent.containsKey(name)) {
                setProperty(name, first.getProperty(name, ""));
            }
        }
    }

    private static void setProperty(String name, String value) {
        String reader = onlyReaderOf(name);
        if (!value.trim().equals(Security.getProperty(name)) && reader != null && JdkFields.isInUse(reader)) {
            throw new SerializationException("the driver has set the security property " + name
                    + ", which this JVM has already read for good; put it in a file, and give"
                    + " -Djava.security.properties=FILE in jvmOptions");
        }
        Security.setProperty(name, value);
    }

    /** Returns the names of the JDK's own that are gone, or null if none is. */
    static @Nullable List<String> removedProviders() {
        List<String> gone = new ArrayList<>();
        for (int i = 1; Security.getProperty("security.provider." + i) != null; i++) {
            String name = Security.getProperty("security.provider." + i);
            if (Security.getProvider(name) == null && name.matches("\\w+")) {
                gone.add(name);
            }
        }
        return gone.isEmpty() ? null : gone;
    }

    static void removeProviders(List<?> names) {
        for (String name : Set.copyOf(REMOVED.keySet())) {
            if (!names.contains(name)) {
                Removed back = requireNonNull(REMOVED.remove(name));
                Security.insertProviderAt(back.provider, back.position);
            }
        }
        for (Object name : names) {
            Provider provider = Security.getProvider((String) name);
            if (provider != null) {
                REMOVED.put(
                        (String) name,
                        new Removed(List.of(Security.getProviders()).indexOf(provider) + 1, provider));
                Security.removeProvider((String) name);
            }
        }
    }

    /** Returns null if there are none. */
    static @Nullable List<?> addedProviders(BooleanSupplier isUsed) {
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
            } else if (i < all.length - 1 && isUsed.getAsBoolean()) {
                // Work that lacks the last one gets a NoSuchAlgorithmException, and not another's algorithm.
                throw new SerializationException(type.getName() + " has no constructor without parameters");
            }
        }
        return added.isEmpty() ? null : added;
    }

    static void addProviders(List<?> sent, ClassLoader classes) throws ReflectiveOperationException {
        Set<String> names = new HashSet<>();
        for (Object each : sent) {
            var maker = Class.forName(((Placed) each).className, true, classes)
                    .asSubclass(Provider.class)
                    .getDeclaredConstructor();
            maker.setAccessible(true);
            Provider provider = maker.newInstance();
            Security.insertProviderAt(provider, ((Placed) each).position);
            names.add(provider.getName());
        }
        SENT_PROVIDERS.stream().filter(name -> !names.contains(name)).forEach(Security::removeProvider);
        SENT_PROVIDERS.clear();
        SENT_PROVIDERS.addAll(names);
    }
}
