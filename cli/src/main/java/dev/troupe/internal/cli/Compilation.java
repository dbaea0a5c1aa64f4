package dev.troupe.internal.cli;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.sun.source.tree.ClassTree;
import com.sun.source.tree.CompilationUnitTree;
import com.sun.source.tree.MethodTree;
import com.sun.source.util.JavacTask;
import com.sun.source.util.TaskEvent;
import com.sun.source.util.TaskListener;
import dev.troupe.internal.spi.Excerpt;
import java.io.File;
import java.io.IOException;
import java.io.StringWriter;
import java.io.Writer;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.function.Function;
import java.util.stream.Stream;
import javax.tools.JavaCompiler;
import javax.tools.JavaFileObject;
import javax.tools.StandardJavaFileManager;
import javax.tools.StandardLocation;
import javax.tools.ToolProvider;

/**
 * What came of compiling a program.
 *
 * @param others the text of each other source file that it uses, by its path from the program's folder
 */
record Compilation(String mainClass, SortedMap<String, String> others) {
    private static final List<String> OPTIONS = List.of("-g", "-parameters", "-proc:none", "-Xlint:-options");

    /** Prints the compiler's diagnostics to standard error, and throws {@link CommandException} if one is an error. */
    static Compilation run(SourceFile source, List<Path> classPath, Path output) throws IOException {
        JavaCompiler compiler = ToolProvider.getSystemJavaCompiler();
        if (compiler == null) {
            throw new CommandException("cannot compile " + source.getName() + ": this Java has no compiler; use a JDK");
        }
        try (StandardJavaFileManager files = compiler.getStandardFileManager(null, null, UTF_8)) {
            JavacTask parsing =
                    (JavacTask) compiler.getTask(Writer.nullWriter(), files, _ -> {}, OPTIONS, null, List.of(source));
            CompilationUnitTree unit = parsing.parse().iterator().next();
            String packageName =
                    unit.getPackageName() == null ? "" : unit.getPackageName().toString();

            files.setLocationFromPaths(StandardLocation.CLASS_PATH, classPath);
            files.setLocationFromPaths(StandardLocation.SOURCE_PATH, sourceRoot(source.folder(), packageName));
            files.setLocationFromPaths(StandardLocation.CLASS_OUTPUT, List.of(output));
            StringWriter diagnostics = new StringWriter();
            JavacTask task = (JavacTask) compiler.getTask(diagnostics, files, null, OPTIONS, null, List.of(source));
            List<JavaFileObject> parsed = filesParsedBy(task);
            boolean compiled = task.call();
            diagnostics.toString().lines().map(Excerpt::within).forEach(System.err::println);
            if (!compiled) {
                throw new CommandException(source.getName() + " does not compile");
            }

            SortedMap<String, String> others = new TreeMap<>();
            for (JavaFileObject file : parsed.subList(1, parsed.size())) {
                others.put(
                        source.folder().relativize(files.asPath(file)).toString(),
                        file.getCharContent(true).toString());
            }
            return new Compilation(
                    (packageName.isEmpty() ? "" : packageName + ".") + mainClassIn(unit, source), others);
        }
    }

    /** The list fills as the task runs, starting with the file that it was given. */
    private static List<JavaFileObject> filesParsedBy(JavacTask task) {
        List<JavaFileObject> parsed = new ArrayList<>();
        task.addTaskListener(new TaskListener() {
            @Override
            public void finished(TaskEvent event) {
                if (event.getKind() == TaskEvent.Kind.PARSE) {
                    parsed.add(event.getSourceFile());
                }
            }
        });
        return parsed;
    }

    /** A file whose folders do not spell its package stands alone. */
    private static List<Path> sourceRoot(Path folder, String packageName) {
        if (packageName.isEmpty()) {
            return List.of(folder);
        }
        Path packagePath = Path.of(packageName.replace('.', File.separatorChar));
        return folder.endsWith(packagePath)
                ? List.of(
                        folder.resolve("../".repeat(packagePath.getNameCount())).normalize())
                : List.of();
    }

    /** Prefers the first class that declares a main method; failing that, one may inherit it. */
    private static String mainClassIn(CompilationUnitTree unit, SourceFile source) {
        List<ClassTree> classes = unit.getTypeDecls().stream()
                .filter(ClassTree.class::isInstance)
                .map(ClassTree.class::cast)
                .toList();
        return Stream.of(
                        classes.stream().filter(Compilation::declaresMain),
                        classes.stream().filter(type -> type.getSimpleName().contentEquals(source.className())),
                        classes.stream())
                .flatMap(Function.identity())
                .map(type -> type.getSimpleName().toString())
                .findFirst()
                .orElseThrow(() -> new CommandException(source.getName() + " has no class and no main method"));
    }

    private static boolean declaresMain(ClassTree type) {
        return type.getMembers().stream()
                .anyMatch(member ->
                        member instanceof MethodTree method && method.getName().contentEquals("main"));
    }
}
