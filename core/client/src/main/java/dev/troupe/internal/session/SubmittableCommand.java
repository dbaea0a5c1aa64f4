package dev.troupe.internal.session;

import dev.troupe.Blob;
import dev.troupe.Command;
import dev.troupe.CommandRef;
import dev.troupe.Ref;
import dev.troupe.internal.wire.TaskOptions;
import java.util.List;
import java.util.Map;

/** What a session must know of a command to submit it as a task. */
public interface SubmittableCommand extends Command {
    Map<String, Ref<Blob>> inputs();

    List<String> outputs();

    /** Returns zero for a plain program. */
    int ranks();

    /** Returns the task's function. Each rank gets the given options. */
    VariadicTask task(TaskOptions options);

    /** Returns the ref of a command's first result, whatever its task has made that. */
    static Ref<?> resultOf(CommandRef command) {
        return RefInstance.of(command);
    }
}
