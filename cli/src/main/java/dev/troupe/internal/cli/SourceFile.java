package dev.troupe.internal.cli;

import static java.util.Objects.requireNonNull;

import java.io.IOException;
import java.io.InputStream;
import java.io.Reader;
import java.nio.charset.CharacterCodingException;
import java.nio.file.Files;
import java.nio.file.Path;
import javax.tools.SimpleJavaFileObject;
import org.yaml.snakeyaml.reader.UnicodeReader;

/** The file that {@code troupe run} was given, read once, so that what is hashed is what is compiled. */
final class SourceFile extends SimpleJavaFileObject {

    private final Path path;
    private final String text;

    private SourceFile(Path path, String text) {
        super(Path.of("/", classNameFor(path) + ".java").toUri(), Kind.SOURCE);
        this.path = path;
        this.text = text;
    }

    /** A script that starts with {@code #!} may have any name. */
    static boolean isOne(Path file) throws IOException {
        if (!Files.isRegularFile(file) || file.toString().endsWith(".jar")) {
            return false;
        }
        try (InputStream content = Files.newInputStream(file)) {
            return file.toString().endsWith(".java") || (content.read() == '#' && content.read() == '!');
        }
    }

    static SourceFile read(Path path) throws IOException {
        try (Reader reader = new UnicodeReader(Files.newInputStream(path))) {
            String text = reader.readAllAsString();
            return new SourceFile(path, text.startsWith("#!") ? "//" + text.substring(2) : text);
        } catch (CharacterCodingException e) {
            throw new CommandException("cannot compile " + path + ": it is not UTF-8 text", e);
        }
    }

    /** A compact source file's class is named after the file, whose name may be no identifier. */
    private static String classNameFor(Path path) {
        String name = path.getFileName()
                .toString()
                .replaceFirst("\\.java$", "")
                .replaceAll("\\P{javaJavaIdentifierPart}", "_");
        return javax.lang.model.SourceVersion.isName(name) ? name : "_" + name + "_";
    }

    String className() {
        return classNameFor(path);
    }

    Path folder() {
        return requireNonNull(path.toAbsolutePath().normalize().getParent());
    }

    @Override
    public String getName() {
        return path.toString();
    }

    @Override
    public String getCharContent(boolean ignoreEncodingErrors) {
        return text;
    }

    /** As under {@code java App.java}, a public class need not have the file's name. */
    @Override
    public boolean isNameCompatible(String simpleName, Kind wanted) {
        return wanted == Kind.SOURCE && !simpleName.endsWith("-info");
    }
}
