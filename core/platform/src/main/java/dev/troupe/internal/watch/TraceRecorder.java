package dev.troupe.internal.watch;

import dev.troupe.internal.watch.Trace.Touch;
import dev.troupe.internal.watch.Trace.Use;
import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Gathers a {@link Trace}, from calls that have yet to act. */
final class TraceRecorder extends UseRecorder {
    /** What describes the machine or the process, and what a runtime keeps to start sooner or to be monitored. */
    private static final Pattern NO_INPUT = Pattern.compile(
            "/(proc|sys)(/.*)?|/dev(/(?!shm/).*)?|/etc/(hosts|hostname|resolv\\.conf|machine-id)"
                    + "|.*/(__pycache__|hsperfdata_[^/]*)(/.*)?",
            Pattern.DOTALL);

    /** Python looks for this before it reads a module's source. */
    private static final Pattern COMPILED_MODULE = Pattern.compile("(.*/)__pycache__/([^/.]+)\\.[^/]*\\.pyc");

    private static final Pattern INTERPRETER = Pattern.compile(
            "((ba|da|z|k)?sh|python|pypy|perl|ruby|node(js)?|php|lua(jit)?|julia|tclsh|java|R(script)?)[-.\\d]*");

    private static final Pattern CODE =
            Pattern.compile(".*\\.((ba|z|k)?sh|py|p[lm]|[Rr]|[cm]?[jt]s|rb|jl|java|class|jar|so)");

    /** With one of these an interpreter finds its script by its arguments, or runs none. */
    private static final Pattern NO_STREAM =
            Pattern.compile("-[a-zA-Z]{0,3}[ceEmpV].*|--?(version|jar|cp|eval|file=.*)|[^-].*", Pattern.DOTALL);

    /** So that any one fits in a trace's file. */
    private static final int MOST_CHARS_OF_ARGUMENTS = 20_000;

    private final List<Path> own;
    private final Set<String> programs = new HashSet<>();
    private final Set<String> scripts = new HashSet<>();
    private @Nullable Set<String> arguments = new HashSet<>();
    private long charsOfArguments;
    private final Map<Path, Map<Use, Touch>> touches = new LinkedHashMap<>();
    private final Set<String> served = new HashSet<>();
    private final Map<String, String> asked = new HashMap<>();
    private @Nullable String gap;
    private boolean killed;

    /** Leaves out these folders, which have no links in their paths. */
    TraceRecorder(List<Path> own) {
        this.own = own;
    }

    @Override
    boolean isOwn(Path path) {
        return own.stream().anyMatch(path::startsWith);
    }

    @Override
    synchronized void started(StoppedThread thread) throws IOException {
        Path program = Files.readSymbolicLink(thread.proc("exe"));
        if (programs.size() >= Trace.MOST_PATHS) {
            missed(Trace.TOO_MANY);
            return;
        }
        programs.add(program.toString());
        if (INTERPRETER.matcher(String.valueOf(program.getFileName())).matches()) {
            List<String> words = thread.wordsOf("cmdline").stream().skip(1).toList();
            addArguments(words);
            // After a longer option, as in `perl -eprint data`, the next word need not be a script.
            Optional<String> script = words.stream()
                    .dropWhile(word -> word.matches("-[a-zA-Z]{1,3}"))
                    .findFirst();
            File named = new File(script.orElse(""));
            File file = named.isAbsolute() ? named : new File(thread.proc("cwd").toFile(), named.getPath());
            if (file.isFile()) {
                addScript(file.getCanonicalPath());
            }
        }
    }

    private void addArguments(List<String> words) {
        for (String word : words) {
            if (arguments != null && arguments.add(word)) {
                charsOfArguments += word.length();
            }
        }
        if (charsOfArguments > MOST_CHARS_OF_ARGUMENTS
                || words.stream()
                        .takeWhile(word -> !word.matches("-s?|/dev/.*"))
                        .noneMatch(NO_STREAM.asMatchPredicate())) {
            arguments = null;
        }
    }

    @Override
    synchronized void runs(Path file) {
        addScript(file.toString());
    }

    private void addScript(String file) {
        if (scripts.size() < Trace.MOST_PATHS) {
            scripts.add(file);
        }
    }

    @Override
    synchronized void note(Path path, Use use) {
        Matcher compiled = COMPILED_MODULE.matcher(path.toString());
        if (use == Use.READ && compiled.matches()) {
            addScript(compiled.group(1) + compiled.group(2) + ".py");
        } else if (use == Use.READ
                && isOwn(path)
                && CODE.matcher(path.toString()).matches()
                && Files.isRegularFile(path)) {
            addScript(path.toString());
        }
        if (gap != null
                || own.stream().anyMatch(each -> path.startsWith(each) || (use == Use.LOOK && each.startsWith(path)))
                || NO_INPUT.matcher(path.toString()).matches()) {
            return;
        }
        Map<Use, Touch> uses = touches.computeIfAbsent(path, _ -> new HashMap<>());
        if (touches.size() > Trace.MOST_PATHS) {
            missed(Trace.TOO_MANY);
        } else if (path.toString().indexOf('\uFFFD') >= 0) {
            missed(NO_TEXT);
        } else if (!uses.containsKey(use)) {
            boolean input = !uses.containsKey(Use.WRITE) && (use == Use.READ || use == Use.LOOK);
            String stamp = switch (use) {
                case LIST, IMPORT -> FolderNames.digestOf(path, use == Use.IMPORT);
                default -> input ? settledStampOf(path) : Trace.stampOf(path);
            };
            uses.put(use, new Touch(System.nanoTime(), path.toString(), use, stamp));
        }
    }

    @Override
    synchronized void serves(String endpoint) {
        if (hasRoomForSocket()) {
            served.add(endpoint);
        }
    }

    @Override
    synchronized void asks(String endpoint, String address) {
        if (hasRoomForSocket()) {
            asked.putIfAbsent(endpoint, address);
        }
    }

    private boolean hasRoomForSocket() {
        if (served.size() + asked.size() >= Trace.MOST_PATHS) {
            missed("it uses over " + Trace.MOST_PATHS + " sockets");
        }
        return gap == null;
    }

    @Override
    synchronized void missed(String why) {
        if (gap == null) {
            gap = why;
            touches.clear();
        }
    }

    @Override
    synchronized void hindered(String why) {
        gap = killed ? gap : why;
        killed = true;
    }

    synchronized boolean isKilled() {
        return killed;
    }

    synchronized Trace trace() {
        return new Trace(
                touches.values().stream()
                        .flatMap(uses -> uses.values().stream())
                        .toList(),
                Set.copyOf(programs),
                Set.copyOf(scripts),
                arguments == null ? null : Set.copyOf(arguments),
                Set.copyOf(served),
                Map.copyOf(asked),
                gap,
                killed);
    }
}
