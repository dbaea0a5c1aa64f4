package dev.troupe.internal.command;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import dev.troupe.internal.cache.CacheKeys;
import dev.troupe.internal.cache.EnvironmentKey;
import dev.troupe.internal.cache.FileDigests;
import dev.troupe.internal.cache.Uncacheable;
import java.io.File;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.InvalidPathException;
import java.nio.file.Path;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.TreeMap;
import java.util.regex.MatchResult;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/**
 * What the text of a command says that it draws on at this node, by which job arrays, durable jobs and experiments notice a change: its program, the files and folders that
 * its arguments name, the files that the scripts and binaries among those name in turn, and the {@link Installation} of each. No language is parsed. Every word that could
 * name a file is taken to.
 */
public final class ProgramFiles {
    private static final Pattern WORD = Pattern.compile("[^\\s'\"`;|&<>(){}\\[\\],=:$!]+");
    private static final Pattern QUOTED = Pattern.compile("(?<=\")[^\"\\n]+(?=\")|(?<=')[^'\\n]+(?=')");
    private static final String SUBSTITUTION = "\\$\\([^)\\n]*+\\)";
    private static final Pattern REDIRECTION = Pattern.compile("(?<![-=])>>?[ \\t]*+(?:\"(?:" + SUBSTITUTION
            + "|[^\"\\n])*+\"|'[^'\\n]*+'|" + SUBSTITUTION + "|[^\\s;|&()'\"])++");

    /** What stands before a path in {@code -f/data/a}, {@code ${REF:-/data/a}} or {@code @/data/a}. */
    private static final Pattern GLUED = Pattern.compile("^[-+@?][A-Za-z]?(?=/)");

    /** Only with one of these can a relative name mean data outside the scratch folder. */
    private static final Pattern LEAVES_FOLDER = Pattern.compile(
            "\\$\\{?0|\\b(cd|pushd|chdir|setwd|BASH_SOURCE|__file__|__FILE__|__dirname|__DIR__|__dir__|FindBin)\\b"
                    + "|import\\.meta|(require\\(|from )[\"']\\.\\.?/");

    private static final Pattern VARIABLE = Pattern.compile("\\$\\{?(\\w+)}?|(?<![^\\s=\"'])~(?=/)");
    private static final Pattern SCRIPT =
            Pattern.compile("(?i).*\\.(sh|bash|zsh|py|pl|pm|rb|r|jl|js|mjs|ts|lua|tcl|awk|sed|php|java|groovy|jar|mk)");
    private static final Pattern NO_FILES = Pattern.compile("/(proc|sys|dev)/.*");

    /** A command has a PWD of its own, and {@code _} is a word in too many languages. */
    private static final Set<String> NO_MENTION = Set.of("PWD", "_");

    private static final List<String> MODULE_PATHS = List.of("PYTHONPATH", "PERL5LIB", "RUBYLIB", "NODE_PATH");

    private static final int FOLDERS_DEEP = 3;
    private static final int MOST_SCRIPT_BYTES = 1 << 20;
    private static final int MOST_FILES = 10_000;
    private static final int MOST_MATCHES = 1000;

    /** A larger file that is only found by way of another counts by its size and times. */
    private static final int MOST_BYTES_IF_UNNAMED = 64 << 10;

    /** In place of a scratch folder: nothing is in it. */
    private static final Path NO_FOLDER = Path.of("/dev/null");

    private final Path folder;
    private final Map<String, String> env;
    private final Map<String, String> parts = new TreeMap<>();
    private final Installation installation;
    private final Set<String> words = new HashSet<>();
    private final Set<File> seen = new HashSet<>();
    private final Set<File> entered = new LinkedHashSet<>();
    private final Set<File> searched = new HashSet<>();
    private final Deque<File> scripts = new ArrayDeque<>();
    private final Deque<File> data = new ArrayDeque<>();
    private final NearbyFiles nearby = new NearbyFiles();
    private final NamedFolders namedFolders = new NamedFolders();
    private boolean hasScript;

    /** Whether only the user's own programs and scripts count, and not what is installed, nor the data and the variables that they name. */
    private final boolean codeOnly;

    private ProgramFiles(Path folder, Map<String, String> env, boolean codeOnly) {
        this.codeOnly = codeOnly;
        this.folder = folder;
        this.env = env;
        installation = new Installation(folder, env, parts);
    }

    /** Returns the parts of a cached command's key for this JVM's variables and these. One that only names a login counts if it is mentioned. */
    static Map<String, String> variablesOf(List<String> argv, Path folder, Map<String, String> added) {
        Map<String, String> env = new HashMap<>(System.getenv());
        env.putAll(added);
        Set<String> mentioned = surveyCode(argv, folder, env).words;
        mentioned.removeAll(NO_MENTION);
        return EnvironmentKey.select(EnvironmentKey.partsOf(env), mentioned, true);
    }

    /** For a job array, whose results stand unless something is seen to have changed. The folder must have its inputs. */
    static Map<String, String> namedBy(List<String> argv, Path folder, Map<String, String> env) {
        ProgramFiles files = new ProgramFiles(folder, env, false);
        try {
            files.survey(argv);
            files.parts.replaceAll((part, digest) -> isEmptyFile(part) ? NamedFolders.EMPTY : digest);
            files.namedFolders.addTo(files.parts, !files.hasScript && !argv.contains("-c"));
        } catch (Uncacheable | IOException | UncheckedIOException | InvalidPathException e) {
            // What was found before it still stands.
        }
        return files.parts;
    }

    private static boolean isEmptyFile(String part) {
        return part.startsWith("the file /") && new File(part.substring(part.indexOf('/'))).length() == 0;
    }

    /** Returns digests of the programs, scripts and modules that a command names, but for those that are installed. */
    static Map<String, String> codeOf(List<String> argv) {
        return surveyCode(argv, NO_FOLDER, System.getenv()).parts;
    }

    /** Likewise for a command that runs in a copy of a folder, with what lies outside that, and the variables that it names. */
    public static Map<String, String> around(List<String> argv, Path folder) {
        ProgramFiles files = surveyCode(argv, folder, System.getenv());
        files.parts.keySet().removeIf(part -> part.startsWith(folder + "/"));
        files.words.removeIf(EnvironmentKey::variesByRun);
        files.parts.put(
                "the variables that it names",
                CacheKeys.of(List.of(EnvironmentKey.select(EnvironmentKey.partsOf(files.env), files.words, false)
                        .toString())));
        return files.parts;
    }

    private static ProgramFiles surveyCode(List<String> argv, Path folder, Map<String, String> env) {
        ProgramFiles files = new ProgramFiles(folder, env, true);
        try {
            List<String> named = new ArrayList<>(argv);
            argv.forEach(argument -> named.addAll(files.wordsOf(argument)));
            files.look(named, folder.toFile(), "", "");
            while (!files.scripts.isEmpty()) {
                files.lookInto(files.scripts.remove());
            }
        } catch (IOException | InvalidPathException e) {
            files.parts.put("unknown: " + e, "");
        }
        return files;
    }

    private void lookInto(File script) throws IOException {
        String text = new String(Files.readAllBytes(script.toPath()), UTF_8);
        File real = script.getCanonicalFile();
        if (!codeOnly && !ScriptText.isInstalled(real)) {
            hasScript = true;
            addUnnamed(text);
        }
        look(
                wordsOf(text),
                requireNonNull(real.getParentFile()),
                text,
                real.getName().replaceFirst(".*(\\..*)|.*", "$1"));
    }

    private void lookInto(DataText text) throws IOException {
        for (File named : text.names(List.copyOf(entered))) {
            addUnnamedFile(named);
            if (text.isSettings() && named.isDirectory() && !named.toPath().startsWith(folder)) {
                addWhole(named);
            }
        }
    }

    private void survey(List<String> argv) throws IOException {
        List<String> named = new ArrayList<>(argv);
        argv.forEach(argument -> named.addAll(wordsOf(argument)));
        argv.forEach(argument -> named.add(argument.substring(argument.indexOf("=/") + 1)));
        look(named, folder.toFile(), String.join(" ", argv), "");
        // An argument is one name, whatever is in it.
        argv.stream().filter(word -> word.startsWith("/")).forEach(word -> namedFolders.read("'" + word + "'"));
        addUnnamed(String.join("\n", argv));
        while (!scripts.isEmpty() || !data.isEmpty() || !installation.unpackaged.isEmpty()) {
            if (!scripts.isEmpty()) {
                lookInto(scripts.remove());
            } else if (!data.isEmpty()) {
                lookInto(DataText.of(data.remove()));
            } else {
                addCompiledNames(installation.unpackaged.remove());
            }
        }
        words.removeIf(EnvironmentKey::variesByRun);
        parts.putAll(EnvironmentKey.select(EnvironmentKey.partsOf(env), words, false));
    }

    private void addCompiledNames(File binary) throws IOException {
        if (!searched.add(binary)) {
            return;
        }
        CompiledNames compiled = new CompiledNames(binary);
        env.keySet().stream().filter(compiled::mayRead).forEach(words::add);
        for (File named : compiled.files(entered, env.getOrDefault("HOME", ""))) {
            if (named.isFile()) {
                // Data that a binary reads is not a script, whatever its name.
                if (!add(named, false) && !NO_FILES.matcher(named.getPath()).matches()) {
                    parts.put("the file " + named.toPath().normalize(), FileDigests.of(named));
                    installation.addIfBinary(named);
                }
            } else if (named.getName().matches("lib(64)?")) {
                installation.addLibraryFolder(named);
            } else if (!new File(named, "include").exists() || !new File(named, "lib").exists()) {
                // One that has both is the prefix of an installation.
                addWhole(named);
            }
        }
    }

    private void addUnnamed(String text) {
        namedFolders.read(
                expand(REDIRECTION.matcher(ScriptText.lessComments(text)).replaceAll(" "), "$"));
    }

    private String expand(String text, String unknown) {
        return VARIABLE.matcher(text)
                .replaceAll(variable -> Matcher.quoteReplacement(
                        env.getOrDefault(variable.group(1) == null ? "HOME" : variable.group(1), unknown)));
    }

    /** Leaves out what a shell would only write to. */
    private List<String> wordsOf(String text) {
        WORD.matcher(text).results().forEach(word -> words.add(word.group()));
        String read = expand(REDIRECTION.matcher(text).replaceAll(" "), " ");
        return Stream.of(WORD, QUOTED)
                .flatMap(pattern -> pattern.matcher(read).results())
                .map(MatchResult::group)
                .flatMap(word -> Stream.of(word, GLUED.matcher(word).replaceFirst("")))
                .distinct()
                .toList();
    }

    /**
     * Looks for each word as a path, on the PATH, and as a script or a module in any folder that is in sight.
     *
     * @param ending that of the script that has the words, which most languages leave out of a module's name
     */
    private void look(List<String> named, File beside, String text, String ending) throws IOException {
        boolean dataToo = LEAVES_FOLDER.matcher(text).find();
        Set<File> folders = new LinkedHashSet<>(List.of(folder.toFile(), beside));
        boolean usersOwn = !ScriptText.isInstalled(new File(beside, "script"));
        if (dataToo && usersOwn && !beside.toPath().startsWith(folder)) {
            Stream.iterate(beside.getParentFile(), Objects::nonNull, File::getParentFile)
                    .limit(ScriptText.levelsUp(text))
                    .forEach(folders::add);
        }
        for (String variable : MODULE_PATHS) {
            folders.addAll(foldersIn(variable, ""));
        }
        Set<File> unnamed = Set.copyOf(folders);
        addNamedWithin(
                folders,
                named.stream()
                        .map(word -> word.replaceFirst("(?s)/[^/]*\\*.*|(?<=\\w)\\.$", ""))
                        .toList());
        named.stream()
                .filter(word -> word.startsWith("/") && word.length() > 1)
                .map(File::new)
                .filter(File::isDirectory)
                .forEach(folders::add);
        if (dataToo) {
            folders.stream().filter(each -> !each.toPath().startsWith(folder)).forEach(entered::add);
        }
        if (usersOwn) {
            addPicked(folders, text, ending, dataToo);
        }
        if (usersOwn && dataToo && ScriptText.listsFolders(text)) {
            addListed(folders.stream().filter(each -> !unnamed.contains(each)).toList(), beside);
        }
        List<File> path = foldersIn("PATH", "/usr/bin:/bin");
        for (String word : named) {
            if (word.startsWith("/")) {
                add(new File(word), true);
                for (File each : usersOwn && !codeOnly ? nearby.goingWith(new File(word)) : List.<File>of()) {
                    addUnnamedFile(each);
                }
            } else if (!word.contains("/")) {
                for (File each : path) {
                    File program = new File(each, word);
                    if (add(program, false) && program.canExecute()) {
                        break;
                    }
                }
            }
            for (File each : folders) {
                add(new File(each, word), dataToo || each.equals(folder.toFile()));
                addModule(each, word);
                if (!ending.isEmpty()) {
                    add(new File(each, word + (ending.equals(".pl") ? ".pm" : ending)), false);
                    add(new File(each, word.replaceFirst("\\..*", "") + ending), false);
                    add(new File(each, word + "/index" + ending), false);
                }
            }
        }
    }

    /** Adds what a script may pick by a pattern from the folders in its sight. */
    private void addPicked(Set<File> folders, String text, String ending, boolean dataToo) throws IOException {
        List<String> globs = ScriptText.globsIn(text, ending.matches("|\\.(ba|z)?sh")).stream()
                .filter(glob -> dataToo || (glob.equals("*.py") && ending.equals(".py")))
                .toList();
        for (File each : globs.isEmpty() ? Set.<File>of() : folders) {
            List<File> matches = (mayHoldData(each) ? globs.stream() : Stream.<String>empty())
                    .flatMap(glob -> nearby.matching(each, glob).stream())
                    .toList();
            if (matches.size() > MOST_MATCHES) {
                addWhole(each);
                continue;
            }
            for (File match : matches) {
                addUnnamedFile(match);
            }
        }
    }

    /** Takes the folders that a script names. One that names none can only be listing its own. */
    private void addListed(List<File> named, File own) {
        for (File each : named.isEmpty() ? List.of(own) : named) {
            if (mayHoldData(each)) {
                addWhole(each);
            }
        }
    }

    private boolean mayHoldData(File each) {
        return !each.toPath().startsWith(folder) && NamedFolders.holdsData(each.toPath(), "");
    }

    private void addWhole(File named) {
        if (!codeOnly) {
            namedFolders.read("'" + named + "/*'");
        }
    }

    private void addUnnamedFile(File file) throws IOException {
        Path path = file.toPath().normalize();
        if (parts.size() > MOST_FILES) {
            return;
        }
        if (file.length() <= MOST_BYTES_IF_UNNAMED
                || SCRIPT.matcher(file.getName()).matches()) {
            add(file, true);
        } else if (!codeOnly
                && file.isFile()
                && !path.startsWith(folder)
                && !NO_FILES.matcher(path.toString()).matches()) {
            parts.putIfAbsent("the file " + path, FileDigests.ofFolder(path));
        }
    }

    /** A script may name a folder and a file in it by separate words, as in {@code from models import net}. */
    private void addNamedWithin(Set<File> folders, List<String> named) {
        List<File> last = List.copyOf(folders);
        for (int depth = 0; depth < FOLDERS_DEEP; depth++) {
            List<File> next = new ArrayList<>();
            for (File parent : last) {
                for (String word : named) {
                    File child = new File(parent, word);
                    if ((depth == 0 || !word.contains("..")) && child.isDirectory()) {
                        Path path = child.toPath().normalize();
                        // What lies around the scratch folder is not the command's.
                        if ((path.startsWith(folder) || !parent.toPath().startsWith(folder))
                                && folders.add(path.toFile())) {
                            next.add(path.toFile());
                        }
                    }
                }
            }
            last = next;
        }
    }

    private List<File> foldersIn(String variable, String otherwise) {
        return Stream.of(env.getOrDefault(variable, otherwise).split(":", -1))
                .map(each -> each.startsWith("/") ? new File(each) : new File(folder.toFile(), each))
                .toList();
    }

    /** Python names a file without its ending, and a folder of them by dots. */
    private void addModule(File base, String word) throws IOException {
        if (!word.matches("\\.?\\w+(\\.\\w+)*")) {
            return;
        }
        File module = base;
        for (String step : word.replaceFirst("^\\.", "").split("\\.", -1)) {
            module = new File(module, step);
            add(new File(module + ".py"), false);
            if (add(new File(module, "__init__.py"), false)) {
                for (File member : requireNonNull(module.listFiles())) {
                    add(member.isDirectory() ? new File(member, "__init__.py") : member, false);
                }
            }
        }
    }

    /** Returns whether the file exists, and counts. */
    private boolean add(File file, boolean dataToo) throws IOException {
        if (!file.isFile() || NO_FILES.matcher(file.getPath()).matches()) {
            return false;
        }
        if ((!dataToo || codeOnly)
                && !file.canExecute()
                && !SCRIPT.matcher(file.getName()).matches()) {
            return false;
        }
        Path path = file.toPath().normalize();
        if (!(codeOnly && ScriptText.isInstalled(path.toFile())) && seen.add(path.toFile())) {
            if (codeOnly) {
                parts.put(path.toString(), FileDigests.of(file));
            } else if (!path.startsWith(folder)) {
                parts.put("the file " + path, FileDigests.of(file));
                installation.add(path.toFile());
            } else {
                // The inputs are in the key already.
                installation.addIfBinary(path.toFile());
            }
            boolean readable = file.length() <= MOST_SCRIPT_BYTES && file.canRead();
            if (readable && isScript(file, path.startsWith(folder))) {
                scripts.add(file);
            } else if (readable && !codeOnly && !ScriptText.isInstalled(path.toFile())) {
                data.add(file);
            }
        }
        return true;
    }

    /** An input with no ending is most often data, and all inputs are executable. */
    private static boolean isScript(File file, boolean input) throws IOException {
        try (InputStream content = Files.newInputStream(file.toPath())) {
            String start = new String(content.readNBytes(256), UTF_8);
            return start.startsWith("#!")
                    || (!start.contains("\0")
                            && (SCRIPT.matcher(file.getName()).matches()
                                    || (!input && !file.getName().contains("."))));
        }
    }
}
