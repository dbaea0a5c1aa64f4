package dev.troupe.internal.session;

import dev.troupe.Blob;
import dev.troupe.CommandRef;
import dev.troupe.CommandResult;
import dev.troupe.Ref;
import dev.troupe.internal.process.FileNames;
import dev.troupe.internal.spi.Excerpt;
import java.time.Duration;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletionStage;
import org.jspecify.annotations.Nullable;

/** The refs of a command's task: its result, and one for each output. It travels as any value that contains refs. */
record CommandInstance(Ref<CommandResult> result, Map<String, Ref<Blob>> files) implements CommandRef {
    @SuppressWarnings("unchecked")
    static CommandInstance of(List<String> outputs, List<? extends Ref<?>> refs) {
        Map<String, Ref<Blob>> files = new LinkedHashMap<>();
        outputs.forEach(name -> files.put(name, (Ref<Blob>) refs.get(1 + files.size())));
        return new CommandInstance((Ref<CommandResult>) refs.getFirst(), files);
    }

    @Override
    public Ref<Blob> file(String name) {
        Ref<Blob> file = files.get(FileNames.normal(name));
        if (file == null) {
            throw new IllegalArgumentException("the command has no output '" + Excerpt.of(name) + "'; it has "
                    + files.keySet() + ". Declare one with output or stdoutTo");
        }
        return file;
    }

    @Override
    public String id() {
        return result.id();
    }

    @Override
    public CommandResult get() {
        return result.get();
    }

    @Override
    public CommandResult get(Duration timeout) {
        return result.get(timeout);
    }

    @Override
    public boolean isDone() {
        return result.isDone();
    }

    @Override
    public void cancel() {
        result.cancel();
    }

    @Override
    public String explain() {
        return result.explain();
    }

    @Override
    public CompletionStage<CommandResult> toCompletionStage() {
        return result.toCompletionStage();
    }

    @Override
    public void release() {
        result.release();
    }

    @Override
    public boolean equals(@Nullable Object other) {
        return result.equals(other);
    }

    @Override
    public int hashCode() {
        return result.hashCode();
    }

    @Override
    public String toString() {
        return "Command" + result;
    }
}
