package dev.troupe.internal.command;

import dev.troupe.Blob;
import dev.troupe.Command;
import dev.troupe.Ref;
import dev.troupe.internal.session.SubmittableCommand;
import dev.troupe.internal.session.VariadicTask;
import dev.troupe.internal.wire.TaskOptions;
import java.io.Serializable;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/**
 * Items of a job array that run one after another, and have the same inputs. Its one result is a list of {@link ItemResult} for the
 * first so many, so that a failure keeps all that it printed.
 *
 * @param limitMs how long each may run; zero for no limit
 * @param run tells it from all other runs in a durable job's records, as it has a digest of all that the items depend on
 * @param surveys whether it is a {@link SurveyTask} instead
 */
public record ItemCommand(List<Item> items, long limitMs, String run, boolean surveys) implements SubmittableCommand {
    /** One run of the program. Its places are null if it names none. */
    public record Item(
            CommandSpec spec,
            Map<String, String> env,
            @Nullable Places places) {}

    /**
     * What an item reaches by absolute paths.
     *
     * @param named the paths that are made of its text
     * @param files those that were there, or in such a folder, or of such a stem
     */
    public record Places(List<String> named, List<String> files) implements Serializable {}

    /** Returns digests of the programs, scripts and modules that a command names on this machine, but for those that are installed. */
    public static Map<String, String> codeOf(List<String> argv) {
        return ProgramFiles.codeOf(argv);
    }

    private ItemCommand with(UnaryOperator<Command> change) {
        return new ItemCommand(
                items.stream()
                        .map(item -> new Item((CommandSpec) change.apply(item.spec), item.env, item.places))
                        .toList(),
                limitMs,
                run,
                surveys);
    }

    @Override
    public Command input(String name, Ref<Blob> content) {
        return with(spec -> spec.input(name, content));
    }

    @Override
    public Command output(String name) {
        return with(spec -> spec.output(name));
    }

    @Override
    public Command stdoutTo(String name) {
        throw new IllegalArgumentException("an item's standard output is always a file");
    }

    @Override
    public Command ranks(int count) {
        return with(spec -> spec.ranks(count));
    }

    @Override
    public Map<String, Ref<Blob>> inputs() {
        return items.getFirst().spec.inputs();
    }

    @Override
    public List<String> outputs() {
        return List.of();
    }

    @Override
    public int ranks() {
        return items.getFirst().spec.ranks();
    }

    @Override
    public VariadicTask task(TaskOptions options) {
        List<CommandTask> commands = items.stream()
                .map(item -> new CommandTask(item.spec, options, item.env))
                .toList();
        Map<Integer, Places> places = new HashMap<>();
        for (int i = 0; i < items.size(); i++) {
            Places own = items.get(i).places;
            if (own != null) {
                places.put(i, own);
            }
        }
        return surveys ? new SurveyTask(commands.getFirst(), run) : new ItemTask(commands, places, limitMs, run);
    }
}
