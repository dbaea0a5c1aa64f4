package dev.troupe.internal.session;

import dev.troupe.CancelledException;
import dev.troupe.internal.cache.Variables;
import dev.troupe.internal.wire.Question;
import dev.troupe.internal.wire.RefId;
import dev.troupe.internal.wire.Reply;
import java.util.Map;

/** How a cached task that is about to run adds to its key what only its node knows. */
public final class NodeLookup {
    private final Session session;
    private final RefId task;

    private NodeLookup(Session session, RefId task) {
        this.session = session;
        this.task = task;
    }

    /** Returns the function to run. It, or this call, throws as {@link #lookUp} does. */
    public static Object before(Object function, Session session, RefId task) {
        NodeLookup lookup = new NodeLookup(session, task);
        if (function instanceof Variadic variadic) {
            return variadic.cachedBy(lookup);
        }
        lookup.lookUp(Variables.partsOf(System.getenv()));
        return function;
    }

    /** Throws if the job has no more use for this attempt, as when the results were found. The job ignores that. */
    public void lookUp(Map<String, String> parts) {
        if (session.ask(new Question.LookUp(task, parts)) instanceof Reply.Halt) {
            throw new CancelledException("the task need not run");
        }
    }

    /** Has the results of this attempt not kept. The reason follows "as" in a sentence. */
    public void withhold(String why) {
        session.ask(new Question.Withhold(task, why));
    }
}
