package dev.troupe.it.simulator;

import dev.troupe.internal.entity.ShardStore;
import dev.troupe.internal.records.KindRecord;
import dev.troupe.internal.storage.BucketLog;
import dev.troupe.internal.storage.FencedLog;
import dev.troupe.internal.wire.Amounts;
import dev.troupe.internal.wire.EntityCall;
import dev.troupe.internal.wire.Failure;
import dev.troupe.internal.wire.JobReply;
import dev.troupe.internal.wire.JobRequest;
import dev.troupe.internal.wire.JvmProfile;
import dev.troupe.internal.wire.Outcome;
import dev.troupe.internal.wire.Payload;
import dev.troupe.internal.wire.RecordAnswer;
import dev.troupe.internal.wire.Shape;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.SplittableRandom;
import java.util.TreeMap;
import java.util.function.BooleanSupplier;

/** Drivers that move money among accounts, the storage of those, and the check of what the drivers have seen against what is stored. */
final class EntityModel {
    static final String KIND = "account";
    static final KindRecord.HeadStorage STORAGE =
            new KindRecord.Usable(new RecordAnswer.Site("s3://simulated", null), true);

    /**
     * What one call does. A payment has a negative amount, and makes its deposit itself.
     *
     * @param waits for that deposit, which may close a cycle
     */
    record Operation(int id, String key, boolean reads, boolean fails, int amount, Operation deposit, boolean waits) {
        EntityCall call(String request) {
            return new EntityCall(
                    KIND,
                    key,
                    reads ? EntityCall.Mode.READ : EntityCall.Mode.CALL,
                    request,
                    ByteBuffer.allocate(Integer.BYTES).putInt(id).array());
        }
    }

    /** An outcome, with how long the account's history was known to be when the call was made. */
    private record Seen(Operation operation, int knownBefore, Outcome outcome) {}

    final List<ShardStore> stores = new ArrayList<>();
    SimulatedStorage.Bug bug = SimulatedStorage.Bug.NONE;
    double stalls;
    int fenced;
    int recovered;
    int compactions;
    int cycles;

    private final World world;
    private final List<Operation> operations = new ArrayList<>();
    private final Map<String, Integer> known = new HashMap<>();
    private final List<List<Seen>> seenByDriver = new ArrayList<>();
    private final List<Operation> requested = new ArrayList<>();
    private final Set<Integer> repeated = new HashSet<>();
    private final List<BooleanSupplier> stuck = new ArrayList<>();
    private SimulatedStorage storage;
    private int accounts;

    EntityModel(World world) {
        this.world = world;
    }

    FencedLog takeOver(int shard) throws IOException {
        return BucketLog.takeOver(
                storage,
                shard + "/",
                FencedLog.NEXT_EPOCH,
                new BucketLog.Settings(new SplittableRandom(world.dice.bits()), 16, Runnable::run, Runnable::run));
    }

    Operation operationOf(EntityCall call) {
        return operations.get(ByteBuffer.wrap(call.function()).getInt());
    }

    void plan() {
        Dice dice = world.dice;
        storage = new SimulatedStorage(() -> {}, bug);
        accounts = dice.oneOf(2, 5, 20, 1000);
        stalls = dice.percent(0, 1, 10);
        for (int i = dice.between(1, 3); i > 0; i--) {
            int code = dice.between(0, 1);
            world.time.after(
                    dice.between(0, world.scenario.stormMs()), () -> JobModel.drive(world, job -> define(job, code)));
        }
        for (int i = world.scenario.embedded() ? 0 : dice.oneOf(0, 1, 2); i > 0; i--) {
            world.time.after(dice.between(500, 2 * world.scenario.stormMs()), () -> new Faults(world).cutOffHost());
        }
    }

    private void define(JobModel job, int code) {
        job.core().startedAt(world.nowMs());
        job.session()
                .ask(
                        new JobRequest.DefineKind(
                                KIND, new byte[] {(byte) code}, "", new Shape(Amounts.NONE, true, JvmProfile.SHARED)),
                        reply -> {
                            if (reply instanceof JobReply.Done) {
                                List<Seen> seen = new ArrayList<>();
                                seenByDriver.add(seen);
                                stuck.add(() -> job.alive);
                                play(job, seen, world.dice.oneOf(10, 60, 150));
                            } else {
                                define(job, code);
                            }
                        });
    }

    private Operation add(boolean reads, boolean fails, int amount, Operation deposit) {
        operations.add(new Operation(
                operations.size(),
                "k" + world.dice.between(1, accounts),
                reads,
                fails,
                amount,
                deposit,
                world.dice.chance(0.4)));
        return operations.getLast();
    }

    private void play(JobModel job, List<Seen> seen, int left) {
        Dice dice = world.dice;
        if (!job.alive) {
            return;
        } else if (left == 0) {
            if (seen.contains(null)) {
                world.time.after(500, () -> play(job, seen, 0));
            } else {
                job.finish();
            }
            return;
        }
        int amount = dice.between(1, 70);
        boolean repeats = !requested.isEmpty() && dice.chance(0.1);
        Operation operation = repeats
                ? dice.pick(requested)
                : dice.chance(0.3)
                        ? add(true, false, 0, null)
                        : add(false, dice.chance(0.1), -amount, add(false, false, amount, null));
        boolean named = repeats || (!operation.reads && !operation.waits && dice.chance(0.3));
        if (repeats) {
            repeated.add(operation.id);
        } else if (named) {
            requested.add(operation);
        }
        int place = seen.size();
        int before = known.getOrDefault(operation.key, 0);
        seen.add(null);
        job.session().callEntity(operation.call(named ? EntityCall.OF_A_USER + operation.id : null), outcome -> {
            seen.set(place, new Seen(operation, before, outcome));
            if (outcome instanceof Payload.Inline value) {
                known.merge(
                        operation.key,
                        SimulatedAccount.of(value.bytes()).history().size(),
                        Math::max);
            }
        });
        world.time.after(dice.oneOf(0, 0, 0, 5, 400), () -> play(job, seen, left - 1));
    }

    void conclude() {
        if (storage == null) {
            return;
        }
        try {
            Invariant.EVERY_REF_RESOLVES.require(
                    stuck.stream().noneMatch(BooleanSupplier::getAsBoolean),
                    null,
                    "a call to an entity is still awaited");
            Map<String, SimulatedAccount> stored = readAll();
            long total = stored.values().stream()
                    .mapToLong(SimulatedAccount::balance)
                    .sum();
            require(total == accounts * SimulatedAccount.OPENING_BALANCE, "the accounts have " + total + " in all");
            stored.forEach((key, account) -> require(
                    Set.copyOf(account.history()).size() == account.history().size(),
                    key + " has had a call twice: " + account));
            seenByDriver.forEach(seen -> check(seen, stored));
        } catch (IOException e) {
            throw Invariant.ENTITIES_ARE_LINEARIZABLE.broken(null, "a log is damaged: " + e.getMessage());
        } finally {
            stores.forEach(ShardStore::close);
        }
    }

    private Map<String, SimulatedAccount> readAll() throws IOException {
        List<ShardStore> shards = new ArrayList<>();
        for (int i = 0; i < EntityCall.SHARDS; i++) {
            shards.add(ShardStore.open(takeOver(i), 0, _ -> {}));
        }
        stores.addAll(shards);
        Map<String, SimulatedAccount> all = new TreeMap<>();
        for (int i = 1; i <= accounts; i++) {
            all.put(
                    "k" + i,
                    SimulatedAccount.of(shards.get(EntityCall.shardOf("k" + i)).stateOf("k" + i)));
        }
        return all;
    }

    private void check(List<Seen> ofDriver, Map<String, SimulatedAccount> stored) {
        Map<String, Integer> reached = new HashMap<>();
        for (Seen seen : ofDriver.stream().filter(Objects::nonNull).toList()) {
            Operation operation = seen.operation;
            List<Integer> whole = stored.get(operation.key).history();
            if (seen.outcome instanceof Failure failure) {
                boolean cycle = failure.message().contains("cycle");
                cycles += cycle ? 1 : 0;
                require(operation.fails || (operation.waits && cycle), operation + " has failed: " + failure.message());
                require(!whole.contains(operation.id), operation + " has failed, and had its effect");
                continue;
            }
            List<Integer> history =
                    SimulatedAccount.of(((Payload.Inline) seen.outcome).bytes()).history();
            require(
                    history.size() <= whole.size() && history.equals(whole.subList(0, history.size())),
                    operation + " saw " + history + " of " + whole);
            require(operation.reads || history.getLast() == operation.id, operation + " got another's result");
            if (!repeated.contains(operation.id)) {
                int before = history.size() - (operation.reads ? 0 : 1);
                require(before >= seen.knownBefore, operation + " missed a call that had finished");
                require(
                        before >= reached.getOrDefault(operation.key, 0),
                        operation + " overtook an earlier call of its caller");
                reached.put(operation.key, history.size());
            }
        }
    }

    private static void require(boolean condition, String complaint) {
        Invariant.ENTITIES_ARE_LINEARIZABLE.require(condition, null, complaint);
    }
}
