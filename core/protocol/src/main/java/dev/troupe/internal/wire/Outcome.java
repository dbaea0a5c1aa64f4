package dev.troupe.internal.wire;

import java.util.List;

/** How a task ended, or what was put. */
public sealed interface Outcome permits Payload, Failure {
    int weight();

    static int weightOf(List<? extends Outcome> outcomes) {
        long weight = 0;
        for (int i = 0; i < outcomes.size(); i++) {
            weight += outcomes.get(i).weight();
        }
        return Message.capped(weight);
    }
}
