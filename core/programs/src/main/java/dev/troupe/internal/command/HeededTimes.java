package dev.troupe.internal.command;

import dev.troupe.internal.watch.Trace;
import dev.troupe.internal.watch.Trace.Use;
import java.io.File;
import java.nio.file.Path;
import java.util.EnumSet;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Set;
import java.util.TreeMap;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/**
 * Tells of which files and folders a command may have used the time, owner or mode, besides the content. Nearly every runtime asks for
 * the status of each file that it opens, so no call shows what is made of it: all data counts. Code counts too, unless all of
 * the command's own code can be read and has no sign of asking.
 */
final class HeededTimes {
    /** These ask an open file for no more than its size and kind. */
    private static final Pattern CONTENT_ONLY =
            Pattern.compile("/(usr/)?bin/((ba|da)?sh|setsid|env|nice|timeout|xargs|sleep|true|false"
                    + "|echo|printf|seq|expr|basename|dirname|mkdir|mktemp|rm|cat|tac|tee|head|tail|wc|cut|paste|join|comm|tr|sort|uniq"
                    + "|grep|sed|mawk|jq|cmp|base64|(md5|sha\\d+|b2|ck)sum)");

    /** What is installed, and what the C library reads of its own accord. */
    private static final Pattern INSTALLED = Pattern.compile(
            "/(usr/(local/)?)?(lib\\w*|s?bin|include)/.*|.*/(site-packages|dist-packages|node_modules|lib/python[\\d.]+)/.*"
                    + "|/usr/share/(zoneinfo|locale|perl\\w*|nodejs|R)/.*|/etc/(ld\\.so\\..*|nsswitch\\.conf|passwd|group|localtime)");

    private static final Pattern SETTINGS = Pattern.compile("/(etc|usr/(local/)?(share|etc))/.*");
    private static final Pattern NATIVE_LIBRARY = Pattern.compile(".*\\.(so(\\.\\d+)*|node)");

    /** By the name of a program, the files that it loads as code. To any other they are data. */
    private static final Map<String, String> SOURCES = Map.of(
            "(ba|da|z|k)?sh", ".*\\.(ba|z|k)?sh",
            "(python|pypy).*", ".*(\\.pyc|/pyvenv\\.cfg)",
            "perl.*", ".*\\.p[lm]",
            "R", ".*\\.([Rr]|rd[bx])",
            "node(js)?", ".*(\\.[cm]?[jt]s|/package\\.json)",
            "ruby.*", ".*\\.rb",
            "julia", ".*\\.jl",
            "java", ".*\\.(jar|class|java)|.*/lib/(modules|jvm\\.cfg|tzdb\\.dat|server/.*\\.jsa)",
            "cc1(plus)?|f951|clang.*", ".*\\.([ch](c|h|pp|xx)?|[fF](90)?)",
            "(.*-)?ld(\\..*)?", ".*\\.[ao]");

    /** These ask for a file's status only as their scripts or sources say, or not at all. */
    private static final Pattern HAS_NO_QUESTIONS =
            Pattern.compile("(ba|da|z|k)?sh|R(script)?|node(js)?|julia|java|(python|pypy|perl|ruby)[-.\\d]*"
                    + "|(.*-)?(g?cc|[gc]\\+\\+|gfortran|clang(\\+\\+)?|cc1(plus)?|f951|as|ld(\\.\\w+)?|collect2)[-.\\d]*"
                    + "|mv|rmdir|uname|nproc|hostname|id|pwd|readlink|realpath");

    private final NavigableMap<String, Set<Use>> uses = new TreeMap<>();
    private final Set<String> programs = new HashSet<>();
    private final Set<String> scripts = new HashSet<>();
    private final List<Pattern> sources;

    /** The folders of the interpreters' and compilers' own libraries, wherever those are installed. */
    private final List<String> runtimeLibraries;

    private StatusQuestions inArguments = StatusQuestions.NONE;

    HeededTimes(List<Trace> traces) {
        for (Trace trace : traces) {
            programs.addAll(trace.programs());
            scripts.addAll(trace.scripts());
            Set<String> arguments = trace.arguments();
            inArguments = inArguments.or(
                    arguments == null
                            ? StatusQuestions.UNKNOWN
                            : StatusQuestions.inScript(String.join("\n", arguments)));
            trace.touches()
                    .forEach(touch -> uses.computeIfAbsent(touch.path(), _ -> EnumSet.noneOf(Use.class))
                            .add(touch.use()));
        }
        sources = SOURCES.entrySet().stream()
                .filter(each -> runs(each.getKey()))
                .map(each -> Pattern.compile(each.getValue()))
                .toList();
        runtimeLibraries = programs.stream()
                .filter(HeededTimes::isRuntime)
                .map(program -> program.replaceFirst("/bin/[^/]*$", "/lib/"))
                .toList();
    }

    private static boolean isRuntime(String program) {
        return HAS_NO_QUESTIONS.matcher(new File(program).getName()).matches()
                && (program.contains("/bin/") || INSTALLED.matcher(program).matches());
    }

    private boolean isOfARuntime(String path) {
        return programs.contains(path)
                ? isRuntime(path)
                : NATIVE_LIBRARY.matcher(path).matches()
                        && runtimeLibraries.stream().anyMatch(path::startsWith);
    }

    private StatusQuestions questions() {
        Stream<String> loaded = uses.keySet().stream()
                .filter(path -> isCode(path) && !path.matches(".*\\.[ao]") && new File(path).isFile());
        return Stream.of(programs.stream(), scripts.stream(), loaded)
                .flatMap(files -> files)
                .distinct()
                .map(this::questionsOf)
                .reduce(inArguments, StatusQuestions::or);
    }

    private StatusQuestions questionsOf(String code) {
        if (isOfARuntime(code) || CONTENT_ONLY.matcher(code).matches()) {
            return StatusQuestions.NONE;
        } else if (!INSTALLED.matcher(code).matches()) {
            return StatusQuestions.inFile(code);
        } else if (programs.contains(code)) {
            return StatusQuestions.UNKNOWN;
        }
        return code.matches(".*/s?bin/[^/]*") && StatusQuestions.inFile(code).possible()
                ? StatusQuestions.UNKNOWN
                : StatusQuestions.NONE;
    }

    private boolean runs(String name) {
        return programs.stream().anyMatch(program -> new File(program).getName().matches(name));
    }

    Set<String> paths() {
        boolean contentOnly = programs.stream().allMatch(CONTENT_ONLY.asMatchPredicate());
        StatusQuestions questions = questions();
        boolean asksTimes = runs("stat") || questions.forTimes();
        Set<String> paths = new HashSet<>();
        uses.forEach((path, how) -> {
            File file = new File(path);
            if (how.contains(Use.WRITE)
                    || INSTALLED.matcher(path + (file.isDirectory() ? "/" : "")).matches()) {
                return;
            }
            boolean byName = how.contains(Use.LOOK);
            boolean setting = SETTINGS.matcher(path).matches();
            boolean counts = file.isDirectory()
                    ? byName && !setting && folderCounts(path, how, asksTimes)
                    : how.contains(Use.READ)
                            && file.isFile()
                            && (isCode(path)
                                    ? questions.possible() && !isOfARuntime(path)
                                    : byName || !(contentOnly || setting));
            if (counts) {
                paths.add(path);
            }
        });
        return paths;
    }

    private boolean isCode(String path) {
        return programs.contains(path)
                || scripts.contains(path)
                || NATIVE_LIBRARY.matcher(path).matches()
                || sources.stream().anyMatch(each -> each.matcher(path).matches());
    }

    /**
     * Programs look at each folder on the way to a file, and results are saved in such folders. So one that leads to something else that
     * was used counts only if there is a sign that times are asked for, and if it holds neither code nor results.
     */
    private boolean folderCounts(String folder, Set<Use> how, boolean asksTimes) {
        if (Path.of(folder).getNameCount() < 2 || how.contains(Use.IMPORT)) {
            return false;
        }
        // The digit follows the slash in the order of characters.
        Map<String, Set<Use>> within = uses.subMap(folder + "/", folder + "0");
        if (!asksTimes) {
            return within.isEmpty() && !how.contains(Use.LIST);
        }
        return within.entrySet().stream()
                .noneMatch(each -> each.getValue().contains(Use.WRITE) || isCode(each.getKey()));
    }
}
