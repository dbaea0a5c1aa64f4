package dev.troupe.it.simulator;

import dev.troupe.internal.wire.RefId;
import java.util.List;

/**
 * What stands for a user's value or function.
 *
 * @param of the ref that it was made for; null for a function that travels inline
 * @param by the run that made it; null if it was put
 */
record Value(Fact of, Run by, List<RefId> refs) {}
