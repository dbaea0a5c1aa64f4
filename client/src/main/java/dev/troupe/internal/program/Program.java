package dev.troupe.internal.program;

import dev.troupe.tune.Params;
import java.util.List;
import java.util.Map;

/**
 * What each trial runs.
 *
 * @param command its arguments, in groups; a trial that lacks a parameter is not given the groups that name it
 * @param metric what a line must hold to be a report
 */
public record Program(List<List<Template>> command, Map<String, String> env, String metric) {
    public List<String> argv(Params params) {
        return command.stream()
                .filter(group ->
                        group.stream().flatMap(each -> each.names().stream()).allMatch(params::has))
                .flatMap(List::stream)
                .map(argument -> argument.fill(params))
                .toList();
    }
}
