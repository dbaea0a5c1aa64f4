package dev.troupe.internal.program;

import dev.troupe.internal.command.ProgramFiles;
import dev.troupe.tune.Params;
import java.nio.file.Path;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * What each trial runs.
 *
 * @param command its arguments, in groups; a trial that lacks a parameter is not given the groups that name it
 * @param env its variables, in which braces are special only around a parameter's name
 * @param parameters the names that some trial has
 * @param metrics those that the experiment judges by; a line must hold the first to be a report
 */
public record TrialProgram(
        List<List<ArgumentTemplate>> command, Map<String, String> env, List<String> parameters, List<String> metrics) {
    private static final Pattern NAME = Pattern.compile("\\{([^{}]*)}");

    public Set<String> names() {
        return Stream.concat(
                        command.stream().flatMap(List::stream).flatMap(each -> each.names().stream()),
                        env.values().stream().flatMap(this::namesIn))
                .collect(Collectors.toSet());
    }

    /** Returns digests of the scripts that it runs from outside its folder, and of the variables that it names. */
    public Map<String, String> surroundings(Path folder) {
        return ProgramFiles.around(
                command.stream()
                        .flatMap(List::stream)
                        .map(ArgumentTemplate::text)
                        .toList(),
                folder.toAbsolutePath().normalize());
    }

    private Stream<String> namesIn(String value) {
        return NAME.matcher(value).results().map(name -> name.group(1)).filter(parameters::contains);
    }

    /** Returns a trial's variables, less those that name a parameter that it lacks. */
    public Map<String, String> variables(Params params) {
        Map<String, String> variables = new LinkedHashMap<>();
        env.forEach((variable, value) -> {
            if (namesIn(value).allMatch(params::has)) {
                variables.put(
                        variable,
                        NAME.matcher(value)
                                .replaceAll(name -> Matcher.quoteReplacement(
                                        params.has(name.group(1))
                                                ? ArgumentTemplate.format(params.get(name.group(1)))
                                                : name.group())));
            }
        });
        return variables;
    }

    public List<String> argv(Params params) {
        return command.stream()
                .filter(group ->
                        group.stream().flatMap(each -> each.names().stream()).allMatch(params::has))
                .flatMap(List::stream)
                .map(argument -> argument.fill(params))
                .toList();
    }
}
