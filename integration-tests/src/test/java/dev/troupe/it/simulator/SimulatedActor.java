package dev.troupe.it.simulator;

import dev.troupe.Checkpointed;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** A user's actor object. All that it remembers is how often it has been called. */
class SimulatedActor {
    /** The refs in its fields. */
    final List<SimulatedRef> kept = new ArrayList<>();

    /** The session that those belong to. */
    SimulatedSession home;

    /** The last call that this incarnation has started, for each caller. */
    final Map<Script, Integer> lastCalls = new HashMap<>();

    int calls;

    static final class Saving extends SimulatedActor implements Checkpointed<Integer> {
        @Override
        public Integer save() {
            return calls;
        }

        @Override
        public void restore(Integer state) {
            calls = state;
        }
    }
}
