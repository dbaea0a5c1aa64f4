package dev.troupe.internal.cache;

import static java.lang.constant.ConstantDescs.CD_String;

import dev.troupe.internal.cache.MethodCode.Call;
import java.io.File;
import java.lang.constant.ClassDesc;
import java.lang.constant.MethodTypeDesc;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.function.Function;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** What calls into code that is not followed do with names. Whichever takes a {@code Path} or a {@code File} opens it. */
final class FileCalls {
    private static final Pattern NAME = Pattern.compile("\\[*Ljava/(io/File|nio/file/Path);");

    private static final Pattern ONLY_NAMES = Pattern.compile(
            "java/nio/file/Path(Matcher)?\\.(?!toRealPath|register).*"
                    + "|java/io/File\\.(<init>|get(Absolute.*|Name|Parent.*|Path|Class)|to.*|isAbsolute|equals|hashCode|compareTo)");

    private static final Pattern TAKES_TEXT = Pattern.compile(
            "java/(io/(File(Reader|Writer|InputStream|OutputStream)|RandomAccessFile|Print(Writer|Stream))"
                    + "|util/(Formatter|zip/ZipFile|jar/JarFile))\\.<init>"
                    + "|javax/xml/parsers/.*\\.parse|org/xml/sax/(InputSource\\.<init>|XMLReader\\.parse)"
                    + "|javax/xml/transform/stream/.*\\.<init>");

    private static final Pattern ONLY_WRITES = Pattern.compile(
            "java/nio/file/Files\\.(write.*|newBufferedWriter|newOutputStream|createDirectories)|java/io/File\\.mkdirs"
                    + "|java/io/(FileWriter|FileOutputStream|PrintWriter|PrintStream)\\.<init>"
                    + "|.*/jackson/.*\\.writeValue|javax/imageio/ImageIO\\.write|dev/troupe/Blob\\.copyTo");

    /** A digest of the content does not stand for these. */
    private static final Pattern ASKS_FOR_STATUS = Pattern.compile("java/(io/File|nio/file/Files)"
            + "\\.(lastModified|getLastModifiedTime|.*Attribute.*|getOwner|getPosix.*|getFileStore|get.*Space"
            + "|can(Write|Execute)|is(Writable|Executable))");

    private FileCalls() {}

    /** Returns which operands name files. The receiver, if there is one, is the first. */
    static List<Integer> namesIn(Call call, boolean hasReceiver) {
        String method = call.owner() + "." + call.name();
        List<Integer> found = new ArrayList<>();
        if (!ONLY_NAMES.matcher(method).matches()) {
            List<ClassDesc> types =
                    MethodTypeDesc.ofDescriptor(call.descriptor()).parameterList();
            if (hasReceiver && NAME.matcher("L" + call.owner() + ";").matches()) {
                found.add(0);
            }
            for (int i = 0; i < types.size(); i++) {
                if (NAME.matcher(types.get(i).descriptorString()).matches()
                        || (i == 0 && types.get(i).equals(CD_String) && is(TAKES_TEXT, call))) {
                    found.add(hasReceiver ? i + 1 : i);
                }
            }
        }
        return found;
    }

    static boolean onlyWrites(Call call) {
        return is(ONLY_WRITES, call);
    }

    static boolean asksForStatus(Call call) {
        return is(ASKS_FOR_STATUS, call);
    }

    private static boolean is(Pattern methods, Call call) {
        return methods.matcher(call.owner() + "." + call.name()).matches();
    }

    /** Returns how a call makes a name of its operands, if it does. */
    static @Nullable Function<List<String>, Object> joinerOf(Call call) {
        return switch (call.owner().replaceFirst("^java/(io|nio/file)/", "") + "." + call.name()) {
            case "Path.of", "Paths.get" ->
                call.descriptor().startsWith("(Ljava/lang/String;") ? FileCalls::pathOf : null;
            case "File.<init>" ->
                call.descriptor().contains("URI")
                        ? null
                        : names -> names.size() == 1
                                ? new File(names.getFirst())
                                : new File(names.getFirst(), names.getLast());
            case "Path.toFile", "Path.toString", "File.toPath", "File.getPath", "File.toString" -> FileCalls::pathOf;
            case "Path.resolve" ->
                names -> names.stream().map(Path::of).reduce(Path::resolve).orElseThrow();
            case "Path.resolveSibling" -> names -> Path.of(names.getFirst()).resolveSibling(names.getLast());
            case "Path.getParent", "File.getParent", "File.getParentFile" ->
                names -> Objects.toString(pathOf(names).getParent(), "");
            case "Path.getFileName", "File.getName" -> names -> new File(names.getFirst()).getName();
            default -> null;
        };
    }

    private static Path pathOf(List<String> names) {
        return Path.of(names.getFirst(), names.stream().skip(1).toArray(String[]::new));
    }
}
