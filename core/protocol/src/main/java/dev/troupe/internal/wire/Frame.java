package dev.troupe.internal.wire;

import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A batch of messages from one core to another. The network may lose, repeat or delay it.
 *
 * @param route how to reach the end that is a job; null if neither is
 * @param number the batch's place in its channel, from 1; zero for a bare acknowledgement, and to or from a record
 * @param acknowledged the highest number up to which the sender has received everything
 */
public record Frame(
        Address from, Address to, @Nullable DriverRoute route, long number, long acknowledged, List<Message> messages)
        implements Message {
    @Override
    public int weight() {
        return 64 + Message.weightOf(messages);
    }
}
