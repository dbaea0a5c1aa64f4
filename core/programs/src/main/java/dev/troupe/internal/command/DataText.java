package dev.troupe.internal.command;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.util.List;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/**
 * A file that a command reads and that is no script, which may name other files, as a list or a file of settings does.
 *
 * @param text less what names no input; empty if it is binary
 */
record DataText(File file, String text) {
    private static final Pattern SETTINGS =
            Pattern.compile("(?i).*\\.(json|ya?ml|toml|ini|cfg|conf|config|properties|env|xml)");
    private static final Pattern ABSOLUTE =
            Pattern.compile("(?<![^\\s\"'=,;:>(\\[])/[^/\\s\"',;<>()\\[\\]][^\\s\"',;<>()\\[\\]]*");
    private static final Pattern WITH_SPACES = Pattern.compile("(?m)(?<=^|[\"'])/[^\"'\\r\\n]* [^\"'\\r\\n]*");
    private static final Pattern RELATIVE = Pattern.compile("(?<![^\\s\"'=,>\\[])[\\w.][\\w-]*+[./][\\w./-]*");

    /** A setting that says where to write, or that only describes the file. */
    private static final Pattern NO_INPUT = Pattern.compile(
            "(?i)(?<![a-z])(out(put)?|logs?|save|dest|schema|homepage|license)[_-]?(dir|folder|path|file|to)?[\"']?[ \\t]*[:=>][ \\t]*[^\\s,<]+");

    static DataText of(File file) throws IOException {
        String text = new String(Files.readAllBytes(file.toPath()), UTF_8);
        return new DataText(
                file, text.contains("\0") ? "" : NO_INPUT.matcher(text).replaceAll(" "));
    }

    boolean isSettings() {
        return SETTINGS.matcher(file.getName()).matches();
    }

    /** Returns what it may name. Only settings are taken to have relative names, which start at their own folder or at one of these. */
    List<File> names(List<File> bases) {
        Stream<File> absolute =
                Stream.of(ABSOLUTE, WITH_SPACES).flatMap(this::found).map(File::new);
        Stream<File> relative = (isSettings() ? found(RELATIVE) : Stream.<String>empty())
                .flatMap(name -> Stream.concat(Stream.of(file.getParentFile()), bases.stream())
                        .map(base -> new File(base, name)));
        return Stream.concat(absolute, relative)
                .filter(each -> !ScriptText.isInstalled(each))
                .toList();
    }

    private Stream<String> found(Pattern pattern) {
        return pattern.matcher(text).results().map(MatchResult::group).distinct();
    }
}
