package dev.troupe.internal.pmix;

import static java.util.Objects.requireNonNull;

import dev.troupe.internal.wire.PmixLines;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.util.Base64;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.SortedSet;
import java.util.TreeSet;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentSkipListMap;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.IntPredicate;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** One launch in libpmix's server. It passes to the launcher what cannot be settled on one node: fences, others' data, ends and aborts. */
final class PmixNamespace {
    private static final long ABORT_DELAY_MS = 300;

    private record Callback(long function, long data) {}

    /** @param command null unless it can be asked again through another rank */
    private record Request(
            Callback callback, RankLink link, @Nullable String command) {}

    private record Giving(RankLink link, String id) {}

    private final PmixLibrary library;
    private final String namespace;
    private final Map<Integer, RankLink> links = new ConcurrentSkipListMap<>();
    private final Map<Integer, Callback> finalizing = new ConcurrentHashMap<>();
    private final Map<Long, Request> requests = new ConcurrentHashMap<>();
    private final Map<Long, Giving> givings = new ConcurrentHashMap<>();
    private final AtomicLong ids = new AtomicLong();
    private final AtomicInteger unfinalized = new AtomicInteger();
    private final int size;
    private volatile long given;

    /** The port on loopback at which the library listens. */
    final int port;

    PmixNamespace(PmixLibrary library, String namespace, LaunchLayout layout, int localRank, String folder)
            throws IOException {
        this.library = library;
        this.namespace = namespace;
        size = layout.hostOfRank().size();
        InfoList.Array job =
                layout.describe(library, namespace, localRank, folder).finish();
        List<Integer> local = layout.beside(localRank);
        // The library copies a whole namespace's room.
        library.check(
                "PMIx_server_register_nspace",
                PmixLibrary.process(namespace, 0),
                local.size(),
                job.items(),
                job.size());
        library.call("PMIx_Data_array_destruct", job.address());
        for (int rank : local) {
            library.check(
                    "PMIx_server_register_client",
                    PmixLibrary.process(namespace, rank),
                    library.call("geteuid"),
                    library.call("getegid"));
        }
        port = portFor(localRank);
    }

    private int portFor(int rank) throws IOException {
        long env = PmixLibrary.allocate(Long.BYTES);
        library.check("PMIx_server_setup_fork", PmixLibrary.process(namespace, rank), env);
        for (long at = PmixLibrary.wordAt(env); PmixLibrary.wordAt(at) != 0; at += Long.BYTES) {
            String variable = PmixLibrary.textAt(PmixLibrary.wordAt(at));
            if (variable.startsWith("PMIX_SERVER_URI") && variable.contains("tcp4://127.0.0.1:")) {
                return Integer.parseInt(variable.substring(variable.lastIndexOf(':') + 1));
            }
        }
        throw new IOException("libpmix does not listen on 127.0.0.1");
    }

    void attach(RankLink link) {
        unfinalized.incrementAndGet();
        links.put(link.rank, link);
        link.listen(this::heard);
    }

    void detach(RankLink link) throws IOException {
        links.remove(link.rank, link);
        link.close();
        requests.forEach((id, request) -> {
            if (request.link.equals(link) && request.command != null && requests.remove(id, request)) {
                var _ = ask(_ -> true, request.callback, request.command, "");
            }
        });
    }

    /** Has the library forget the launch, and returns true, if each rank has left in order and nothing is under way. */
    boolean deregister() throws IOException {
        if (unfinalized.get() != 0 || !requests.isEmpty() || !givings.isEmpty() || !finalizing.isEmpty()) {
            return false;
        }
        for (RankLink link : links.values()) {
            detach(link);
        }
        library.call("PMIx_server_deregister_nspace", PmixLibrary.process(namespace, 0));
        return true;
    }

    int finalized(long[] arguments) {
        unfinalized.decrementAndGet();
        RankLink link = links.get(PmixLibrary.rankAt(arguments[0]));
        if (link == null) {
            return PmixLibrary.DONE_AT_ONCE;
        }
        finalizing.put(link.rank, new Callback(arguments[2], arguments[3]));
        link.send("finalize", "");
        return PmixLibrary.SUCCESS;
    }

    /**
     * The rank waits until the launcher ends it. Open MPI also aborts a rank whose peer has died, so the news is held back for a
     * moment, in which the launcher hears of that death as the cause.
     */
    int abort(long[] arguments) {
        RankLink link = links.get(PmixLibrary.rankAt(arguments[0]));
        if (link != null) {
            CompletableFuture.delayedExecutor(ABORT_DELAY_MS, TimeUnit.MILLISECONDS)
                    .execute(() -> link.send("abort exitcode=" + (int) arguments[2], ""));
        }
        return PmixLibrary.SUCCESS;
    }

    int fence(long[] arguments) {
        SortedSet<Integer> ranks = new TreeSet<>();
        for (long i = 0; i < arguments[1]; i++) {
            long process = arguments[0] + i * PmixLibrary.PROCESS_BYTES;
            if (!PmixLibrary.textAt(process).equals(namespace)) {
                return PmixLibrary.NOT_SUPPORTED;
            }
            ranks.add(PmixLibrary.rankAt(process));
        }
        boolean all = ranks.contains(PmixLibrary.ALL_RANKS) || ranks.size() == size;
        String members =
                all ? PmixLines.ALL : ranks.stream().map(String::valueOf).collect(Collectors.joining(","));
        return ask(
                rank -> all || ranks.contains(rank),
                new Callback(arguments[6], arguments[7]),
                PmixLines.FENCE,
                members + ";" + Base64.getEncoder().encodeToString(PmixLibrary.bytesAt(arguments[4], arguments[5])));
    }

    int get(long[] arguments) {
        return PmixLibrary.textAt(arguments[0]).equals(namespace)
                ? ask(
                        _ -> true,
                        new Callback(arguments[3], arguments[4]),
                        PmixLines.GET + " rank=" + PmixLibrary.rankAt(arguments[0]),
                        "")
                : PmixLibrary.NOT_FOUND;
    }

    private int ask(IntPredicate through, Callback callback, String command, String text) {
        RankLink link = links.values().stream()
                .filter(each -> through.test(each.rank))
                .findFirst()
                .orElse(null);
        if (link == null) {
            return PmixLibrary.NOT_FOUND;
        }
        long id = ids.incrementAndGet();
        requests.put(id, new Request(callback, link, command.equals(PmixLines.FENCE) ? null : command));
        link.send(command + " id=" + id, text);
        return PmixLibrary.SUCCESS;
    }

    private void heard(RankLink link, Map<String, String> words, String text) throws IOException {
        switch (words.getOrDefault("cmd", "")) {
            case "finalize_ack" ->
                Optional.ofNullable(finalizing.remove(link.rank))
                        .ifPresent(callback -> PmixLibrary.call(callback.function, PmixLibrary.SUCCESS, callback.data));
            case PmixLines.ANSWER -> {
                Request request = requests.remove(Long.valueOf(words.getOrDefault("id", "")));
                ByteArrayOutputStream data = new ByteArrayOutputStream();
                Stream.of(text.split(",", -1)).map(Base64.getDecoder()::decode).forEach(data::writeBytes);
                if (request != null) {
                    library.deliver(
                            request.callback.function,
                            request.callback.data,
                            Integer.parseInt(words.getOrDefault("rc", "")),
                            data.toByteArray());
                }
            }
            case PmixLines.GET -> {
                long id = ids.incrementAndGet();
                givings.put(id, new Giving(link, words.getOrDefault("id", "")));
                given = given == 0 ? PmixLibrary.pointerTo(this::give) : given;
                library.check("PMIx_server_dmodex_request", PmixLibrary.process(namespace, link.rank), given, id);
            }
            default -> {} // The rest of PMI-1's greeting.
        }
    }

    private int give(long[] arguments) {
        Giving giving = requireNonNull(givings.remove(arguments[3]));
        giving.link.send(
                PmixLines.ANSWER + " id=" + giving.id + " rc=" + (int) arguments[0],
                Base64.getEncoder().encodeToString(PmixLibrary.bytesAt(arguments[1], arguments[2])));
        return PmixLibrary.SUCCESS;
    }
}
