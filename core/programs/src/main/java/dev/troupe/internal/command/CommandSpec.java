package dev.troupe.internal.command;

import static dev.troupe.internal.process.FileNames.normal;
import static java.util.Objects.requireNonNull;

import dev.troupe.Blob;
import dev.troupe.Command;
import dev.troupe.Ref;
import dev.troupe.internal.session.SubmittableCommand;
import dev.troupe.internal.session.VariadicTask;
import dev.troupe.internal.spi.CommandFactory;
import dev.troupe.internal.wire.GroupSpec;
import dev.troupe.internal.wire.TaskOptions;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * What a user has said of a command.
 *
 * @param outputs the name of the standard output's file is among them
 * @param ranks zero for a plain program
 */
public record CommandSpec(
        List<String> argv,
        Map<String, Ref<Blob>> inputs,
        List<String> outputs,
        @Nullable String stdout,
        int ranks) implements SubmittableCommand {
    public static final class Factory implements CommandFactory<Command> {
        @Override
        public Command command(List<String> argv) {
            List<String> words = List.copyOf(argv);
            if (words.isEmpty() || words.getFirst().isEmpty() || words.stream().anyMatch(word -> word.contains("\0"))) {
                throw new IllegalArgumentException("a command needs a program, and can have no NUL in it");
            }
            return new CommandSpec(words, Map.of(), List.of(), null, 0);
        }
    }

    @Override
    public VariadicTask task(TaskOptions options) {
        return new CommandTask(this, options, Map.of());
    }

    private static String fresh(String name, Collection<String> taken, String kind) {
        String normal = normal(name);
        for (String other : taken) {
            if (other.equals(normal) || other.startsWith(normal + "/") || normal.startsWith(other + "/")) {
                throw new IllegalArgumentException("the command has the " + kind + " '" + other + "' already");
            }
        }
        return normal;
    }

    /** An output may be an input that is changed in place, but neither can be the other's folder. */
    private static void checkBeside(String name, Collection<String> others, String kind) {
        var _ = fresh(name, others.stream().filter(other -> !other.equals(name)).toList(), kind);
    }

    @Override
    public Command input(String name, Ref<Blob> content) {
        Map<String, Ref<Blob>> more = new TreeMap<>(inputs);
        checkBeside(normal(name), outputs, "output");
        more.put(fresh(name, inputs.keySet(), "input"), requireNonNull(content, "content"));
        return new CommandSpec(argv, more, outputs, stdout, ranks);
    }

    @Override
    public CommandSpec output(String name) {
        checkBeside(normal(name), inputs.keySet(), "input");
        List<String> more = Stream.concat(outputs.stream(), Stream.of(fresh(name, outputs, "output")))
                .toList();
        return new CommandSpec(argv, inputs, more, stdout, ranks);
    }

    @Override
    public Command stdoutTo(String name) {
        if (stdout != null) {
            throw new IllegalArgumentException("the command's standard output goes to '" + stdout + "' already");
        }
        return new CommandSpec(argv, inputs, output(name).outputs, normal(name), ranks);
    }

    @Override
    public Command ranks(int count) {
        if (count < 1 || count > GroupSpec.MOST_BUNDLES) {
            throw new IllegalArgumentException(
                    "a command may have 1 to " + GroupSpec.MOST_BUNDLES + " ranks, but not " + count);
        }
        return new CommandSpec(argv, inputs, outputs, stdout, count);
    }

    @Override
    public String toString() {
        return "Command" + argv;
    }
}
