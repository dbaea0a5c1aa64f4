package dev.troupe.internal.command;

import dev.troupe.internal.session.NodeLookup;
import dev.troupe.internal.session.VariadicTask;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/** The function of a task that runs nothing, and gives digests of what an array's command draws on at its node. */
record SurveyTask(CommandTask command, String run) implements VariadicTask {
    @Override
    public Object call(List<@Nullable Object> arguments) throws IOException, InterruptedException {
        return command.inScratch(arguments, (scratch, contents, _) -> {
            CommandFolder folder = new CommandFolder(scratch.resolve("work"));
            folder.fill(command.inputs, contents, List.of());
            Map<String, String> env = new TreeMap<>(System.getenv());
            env.putAll(command.env);
            return List.of(ProgramFiles.namedBy(command.argv, folder.path(), env));
        });
    }

    @Override
    public Object identity() {
        return run;
    }

    @Override
    public Map<String, String> programs() {
        return Map.of();
    }

    @Override
    public VariadicTask cachedBy(NodeLookup lookup) {
        throw new IllegalArgumentException("a survey is never cached");
    }
}
