package dev.troupe.it.simulator;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.troupe.internal.gang.Gang;
import dev.troupe.internal.wire.ActorAddress;
import dev.troupe.internal.wire.ActorOptions;
import dev.troupe.internal.wire.Amounts;
import dev.troupe.internal.wire.Constraints;
import dev.troupe.internal.wire.Failure;
import dev.troupe.internal.wire.FromProcess;
import dev.troupe.internal.wire.Invocation;
import dev.troupe.internal.wire.JvmProfile;
import dev.troupe.internal.wire.Outcome;
import dev.troupe.internal.wire.Payload;
import dev.troupe.internal.wire.ProcessCall;
import dev.troupe.internal.wire.ProcessReply;
import dev.troupe.internal.wire.RefId;
import dev.troupe.internal.wire.Shape;
import dev.troupe.internal.wire.Wire;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;

/** A launch of ranks by a driver: the real Gang core, with endless input, over Process actors that need no resources. */
final class LaunchModel implements Gang.Effects {
    static final int CODE = 7;

    final int size;

    /** The rank that exits with {@link #CODE}, if there is such a rank. */
    final int failing;

    final Set<Integer> started = new HashSet<>();
    Gang.Result result;

    private final Script script;
    private final World world;
    private final Runnable then;
    private final List<SimulatedRef> actors = new ArrayList<>();
    private final Map<Integer, Gang.Place> places = new TreeMap<>();
    private final Map<Integer, String> printed = new HashMap<>();
    private Gang gang;
    private boolean over;

    LaunchModel(Script script, int size, int failing, Runnable then) {
        this.script = script;
        this.size = size;
        this.failing = failing;
        this.then = then;
        world = script.world;
        world.launches.add(this);
        Shape shape = new Shape(Amounts.NONE, true, JvmProfile.PROCESS, new Constraints(List.of(), null, true, null));
        for (int rank = 0; rank < size; rank++) {
            RefId id = script.session.mintId(1);
            script.session.send(new FromProcess.Spawn(
                    id, invocationOf(Payload.NOTHING), new ActorOptions(shape, 0, 0, 64, null, false, 0)));
            actors.add(script.session.mint(id, false));
            call(rank, new ProcessCall.Locate());
            call(rank, new ProcessCall.Read());
        }
    }

    static void offerTo(Workload workload) {
        workload.offer(
                1,
                script -> Workload.inDriver(script) && script.world.launches.size() < 3,
                (script, next) -> new LaunchModel(script, script.dice.between(1, 3), script.dice.between(0, 6), next));
    }

    static List<String> chunksOf(int rank) {
        return List.of("rank ", rank + " says\n", "its last");
    }

    private static Invocation invocationOf(Payload.Inline function) {
        return new Invocation(function, List.of(), Invocation.Form.VALUE, "rank");
    }

    @Override
    public void call(int rank, ProcessCall call) {
        RefId id = script.session.mintId(1);
        script.session.send(new FromProcess.Call(
                id, new ActorAddress(actors.get(rank).cell().id, null), invocationOf(Wire.inline(call)), null));
        SimulatedRef answer = script.session.mint(id, true);
        script.session.table.listen(
                answer.cell(), script.unlessStopped(() -> step(() -> heard(rank, answer.outcome()))));
        script.session.discard(answer);
    }

    private void heard(int rank, Outcome outcome) {
        if (outcome instanceof Failure failure && gang == null) {
            finish(new Gang.Result(1, failure.message(), true));
        } else if (outcome instanceof Failure failure) {
            gang.lost(rank, failure.message(), world.nowMs());
        } else if (Wire.messageIn((Payload.Inline) outcome) instanceof ProcessReply.Located located) {
            places.put(rank, new Gang.Place(located.node(), located.folder(), null));
            if (places.size() == size) {
                Gang.Program program = new Gang.Program(
                        List.of(new Gang.Part(size, List.of("program"), Map.of(), true)),
                        Set.of(0),
                        world.launches.indexOf(this));
                gang = new Gang(List.copyOf(places.values()), program, this);
                gang.start();
            }
        } else {
            gang.receive(rank, (ProcessReply) Wire.messageIn((Payload.Inline) outcome), world.nowMs());
        }
    }

    private void step(Runnable input) {
        long dueBefore = gang == null ? Long.MAX_VALUE : gang.dueAtMs();
        if (!over) {
            input.run();
        }
        if (!over && gang != null && gang.result() != null) {
            finish(gang.result());
        } else if (!over && gang != null && gang.dueAtMs() < dueBefore) {
            script.sleep(gang.dueAtMs() - world.nowMs(), () -> step(() -> gang.tick(world.nowMs())));
        }
    }

    @Override
    public void output(int rank, boolean error, byte[] bytes) {
        printed.merge(rank, new String(bytes, UTF_8), String::concat);
    }

    @Override
    public void wantInput() {
        script.sleep(20, () -> step(() -> gang.input(new byte[10])));
    }

    private void finish(Gang.Result ending) {
        over = true;
        result = ending;
        boolean right = ending.lost()
                ? world.history.processesLost + world.departures.overrun > 0
                : ending.code() == (failing < size ? CODE : 0);
        Invariant.RANKS_END_AS_ONE.require(right, null, "a launch ended with " + ending);
        for (int rank = 0; rank < size; rank++) {
            String all = String.join("", chunksOf(rank));
            String seen = printed.getOrDefault(rank, "");
            Invariant.RANKS_END_AS_ONE.require(
                    ending.code() == 0 ? seen.equals(all) : all.startsWith(seen),
                    null,
                    "rank " + rank + " printed " + seen);
        }
        for (SimulatedRef actor : actors) {
            script.session.send(new FromProcess.Kill(actor.cell().id));
            script.session.release(actor);
        }
        then.run();
    }
}
