package dev.troupe.internal.session;

import dev.troupe.CancelledException;
import dev.troupe.internal.cache.EnvironmentKey;
import dev.troupe.internal.cache.OpenedFiles;
import dev.troupe.internal.cache.Uncacheable;
import dev.troupe.internal.wire.JobReply;
import dev.troupe.internal.wire.JobRequest;
import dev.troupe.internal.wire.RefId;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/** How a cached task that is about to run adds to its key what only its node knows. */
public final class NodeLookup {
    private final Session session;
    private final RefId task;

    private @Nullable OpenedFiles files;

    public NodeLookup(Session session, RefId task) {
        this.session = session;
        this.task = task;
    }

    /** Returns the function to run. It, or this call, throws as {@link #lookUp} does. */
    public Object before(Object function) {
        if (function instanceof VariadicTask variadic) {
            return variadic.cachedBy(this);
        }
        if (ask(EnvironmentKey.partsOf(System.getenv())) instanceof JobReply.Survey survey) {
            try {
                files = new OpenedFiles(survey);
                lookUpWithVariables(files.before());
            } catch (Uncacheable e) {
                withhold(String.valueOf(e.getMessage()));
            }
        }
        return function;
    }

    /** Has a function's result kept for its files as it leaves them. It throws as {@link #lookUp} does. */
    public void after(Instant workerBegan) {
        if (files == null) {
            return;
        }
        try {
            Map<String, String> left = files.after(workerBegan);
            if (!left.equals(files.before())) {
                lookUpWithVariables(left);
            }
        } catch (Uncacheable e) {
            withhold(String.valueOf(e.getMessage()));
        }
    }

    private void lookUpWithVariables(Map<String, String> parts) {
        Map<String, String> all = new TreeMap<>(parts);
        all.putAll(EnvironmentKey.partsOf(System.getenv()));
        lookUp(all);
    }

    /** Throws if the job has no more use for this attempt, as when the results were found. The job ignores that. */
    public void lookUp(Map<String, String> parts) {
        var _ = ask(parts);
    }

    /** Returns the names of the parts of a command's key as it last ran, which say what files to look at. */
    public List<String> lastParts() {
        return ask(Map.of()) instanceof JobReply.Survey survey ? survey.read() : List.of();
    }

    private JobReply ask(Map<String, String> parts) {
        JobReply reply = session.ask(new JobRequest.LookUp(task, parts));
        if (reply instanceof JobReply.Halt) {
            throw new CancelledException("the task need not run");
        }
        return reply;
    }

    /** Has the results of this attempt not kept. The reason follows "as" in a sentence. */
    public void withhold(String why) {
        session.ask(new JobRequest.Withhold(task, why));
    }
}
