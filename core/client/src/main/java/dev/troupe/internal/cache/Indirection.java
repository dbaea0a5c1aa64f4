package dev.troupe.internal.cache;

import java.lang.module.ModuleFinder;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.Collectors;

/** The ways in which a call into code that is not followed can lead to more than its own arguments. */
enum Indirection {
    ACTOR("dev/troupe/(Cluster|ActorBuilder)\\.(findActor|findOrSpawn.*|entities)"),

    PROGRAM("dev/troupe/Command\\.of|java/lang/ProcessBuilder\\.start.*|java/lang/Runtime\\.exec"),

    SERVER(
            "java/net/(Server|Datagram|Multicast)?Socket\\.(<init>|connect)",
            "java/net/InetAddress\\.get(All)?ByName",
            "java/net/http/(HttpClient\\.send.*|WebSocket\\$Builder\\.buildAsync)",
            "java/nio/channels/.*(Socket|Datagram)Channel\\.open",
            "java/nio/channels/spi/.*\\.open.*(Socket|Datagram)Channel",
            "javax/net/.*\\.createSocket",
            "javax?/sql/.*\\.(get.*Connection|connect)",
            "java/rmi/.*\\.(lookup|getRegistry)",
            "javax/naming/.*Context\\.(<init>|doLookup)",
            "javax/management/remote/.*\\.connect"),

    NATIVE("java/lang/(System|Runtime)\\.load(Library)?|java/lang/foreign/Linker\\.downcallHandle"),

    OTHER_CLASS_PATH("java/net/URLClassLoader\\.(<init>|newInstance)|java/lang/module/ModuleFinder\\.of"),

    CLASS_BY_NAME("java/lang/Class\\.forName|java/.*Loader\\.(loadClass|findSystemClass)|.*\\$Lookup\\.findClass"),

    SERVICE("java/util/ServiceLoader\\.load.*"),

    RESOURCE("java/(lang/Class|lang/Module|.*Loader)\\.((get|find)(System)?Resource.*|resources)"),

    BUNDLE("java/util/ResourceBundle\\.getBundle"),

    VARIABLE("java/lang/System\\.getenv|java/lang/ProcessBuilder\\.environment"),

    PROPERTY("java/lang/(System\\.getPropert(y|ies)|Integer\\.getInteger|Long\\.getLong|Boolean\\.getBoolean)"),

    /** Loads classes or resources whose names come from data or from settings. */
    ANYTHING(
            "java/.*\\.define(Hidden)?Class.*",
            "java/lang/Class\\.(getDeclaredClasses|getClasses|getNestMembers|getNestHost)",
            "java/lang/Package\\.get(Implementation|Specification).*",
            "java/lang/invoke/MethodType\\.fromMethodDescriptorString",
            "java/lang/constant/.*\\.resolveConstantDesc",
            "java/security/CodeSource\\.getLocation",
            "java/io/ObjectInputStream\\.<init>",
            "java/util/spi/.*",
            "java/sql/DriverManager\\..*",
            "java/(beans|rmi)/.*",
            "javax/(script|naming|imageio|sound|tools|xml|sql/rowset)/.*",
            ".*/jackson/.*\\.(find(AndRegister|AndAdd)?Modules|.*DefaultTyping.*|findClass|constructFromCanonical)"),

    /** Reaches any member of a class that it is given, or of one that such a class mentions. */
    REFLECTION(
            "java/lang/Class\\.(newInstance|getRecordComponents|getPermittedSubclasses|.*Annotation.*|getGeneric.*)",
            "java/lang/Class\\.get(Declared)?(Method|Field|Constructor)s?",
            "java/lang/reflect/Proxy\\..*",
            "java/lang/invoke/MethodHandles\\$Lookup\\.(find(Virtual|Static.*|Special|Constructor|Getter)|bind)",
            "(com/fasterxml|tools)/jackson/.*");

    private static final Set<String> JDK_PACKAGES = ModuleFinder.ofSystem().findAll().stream()
            .flatMap(module -> module.descriptor().packages().stream())
            .map(name -> name.replace('.', '/'))
            .collect(Collectors.toUnmodifiableSet());

    private static final Pattern TROUPE = Pattern.compile("dev/troupe(/tune|/provider|/internal/.*)?");

    /**
     * Libraries that load classes by name at their start, for reasons that are known: loggers for their back ends, which
     * make no results, and Jackson for its own parts. Following them would make every edit a miss, so each counts whole.
     */
    private static final List<List<String>> KNOWN_LIBRARIES = List.of(
            List.of(
                    "org/slf4j/",
                    "ch/qos/logback/",
                    "org/apache/logging/",
                    "org/apache/log4j/",
                    "org/apache/commons/logging/"),
            List.of("com/fasterxml/jackson/", "tools/jackson/"));

    private final Pattern methods;

    Indirection(String... methods) {
        this.methods = Pattern.compile(String.join("|", methods));
    }

    boolean leavesTheJvm() {
        return this == PROGRAM || this == SERVER || this == NATIVE;
    }

    static Optional<Indirection> of(String owner, String method) {
        String name = owner + "." + method;
        for (Indirection each : values()) {
            if (each.methods.matcher(name).matches()) {
                return Optional.of(each);
            }
        }
        return Optional.empty();
    }

    /** Returns whether a class is the JDK's or Troupe's. */
    static boolean isPlatform(String type) {
        String folder = type.substring(0, Math.max(0, type.lastIndexOf('/')));
        return JDK_PACKAGES.contains(folder) || TROUPE.matcher(folder).matches();
    }

    static Optional<List<String>> knownLibraryOf(String type) {
        return KNOWN_LIBRARIES.stream()
                .filter(folders -> folders.stream().anyMatch(type::startsWith))
                .findFirst();
    }

    /** Returns whether a class with these constants has Jackson load the classes that its input names. */
    static boolean asksForClassesByName(List<String> constants) {
        return constants.contains("Lcom/fasterxml/jackson/annotation/JsonTypeInfo$Id;")
                && (constants.contains("CLASS") || constants.contains("MINIMAL_CLASS"));
    }
}
