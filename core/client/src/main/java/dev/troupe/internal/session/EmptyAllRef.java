package dev.troupe.internal.session;

import com.esotericsoftware.kryo.kryo5.io.Input;
import com.esotericsoftware.kryo.kryo5.io.Output;
import dev.troupe.internal.wire.FromProcess;
import dev.troupe.internal.wire.JobId;
import dev.troupe.internal.wire.JvmProfile;
import dev.troupe.internal.wire.Payload;
import dev.troupe.internal.wire.WorkerId;
import java.util.List;
import java.util.stream.IntStream;

/** {@code Ref.all} of no refs has no job to ask. Its ref belongs to this session, and any job may adopt it. */
final class EmptyAllRef implements SessionHost {
    private static final JobId NO_JOB = new JobId(0);
    private static final Session SESSION = new Session(
            NO_JOB, WorkerId.DRIVER, EmptyAllRef.class.getClassLoader(), JvmProfile.SHARED, new EmptyAllRef());

    private EmptyAllRef() {}

    static <T> RefInstance<T> gather(List<Payload> emptyLists) {
        return SESSION.refs.local(SESSION.mintId(1), new Payload.Gathered(emptyLists));
    }

    static void write(Payload.Gathered lists, Output output) {
        output.writeVarInt(lists.parts().size(), true);
        lists.parts().forEach(part -> write((Payload.Gathered) part, output));
    }

    static Payload.Gathered read(Input input) {
        return new Payload.Gathered(IntStream.range(0, input.readVarInt(true))
                .<Payload>mapToObj(_ -> read(input))
                .toList());
    }

    @Override
    public void send(FromProcess message) {
        throw new IllegalStateException("there is no job to tell " + message);
    }

    @Override
    public boolean isRemote() {
        return false;
    }

    @Override
    public Storage storage() {
        throw new IllegalStateException("there is no job to store anything");
    }

    @Override
    public void close() {}
}
