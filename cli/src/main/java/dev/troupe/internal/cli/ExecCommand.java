package dev.troupe.internal.cli;

import dev.troupe.Cluster;
import dev.troupe.Resources;
import dev.troupe.internal.driver.Driver;
import dev.troupe.internal.ranks.Host;
import dev.troupe.internal.ranks.RankMapping;
import dev.troupe.internal.spawn.ThisProgram;
import dev.troupe.internal.wire.Amounts;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.TreeMap;
import java.util.concurrent.Callable;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

@Command(
        name = "exec",
        description = {
            "Runs copies (ranks) of a program on the cluster's nodes, as prun and mpiexec do. A slot is a CPU of a node.",
            "The first rank to fail ends the rest, and gives the exit code."
        },
        customSynopsis = "troupe exec [OPTIONS] PROGRAM [ARGS...] [: [OPTIONS] PROGRAM [ARGS...]]...",
        footer = {
            "",
            "Ranks see TROUPE_RANK, TROUPE_SIZE, TROUPE_LOCAL_RANK and TROUPE_NODE.",
            "",
            "Examples:",
            "  troupe exec -n 6 ./solver input.dat",
            "  troupe exec -n 1 ./manager : -n 4 ./worker",
            "  troupe exec --hostfile hosts --map-by ppr:2:node --output tag hostname"
        },
        sortOptions = false)
final class ExecCommand implements Callable<Integer> {
    @Mixin
    private ProgramOptions first = new ProgramOptions();

    @Mixin
    private RankOptions where = new RankOptions();

    @Mixin
    private MpiVariables variables = new MpiVariables();

    @Option(names = "--gpus-per-rank", paramLabel = "N", description = "The GPUs that each rank gets, and alone sees.")
    private double gpus;

    @Option(
            names = {"--stdin", "-stdin"},
            paramLabel = "RANK",
            description = "Who reads the input: a rank (default: 0), all or none.")
    private String stdin = "0";

    @Option(
            names = {"--output", "-output"},
            paramLabel = "tag,timestamp",
            description = "Starts each line with its rank, the time, or both.")
    private List<String> output = new ArrayList<>();

    @Option(
            names = {"--timeout", "-timeout"},
            paramLabel = "SECONDS",
            description = "Ends the launch after this long, any wait for slots included, with code 124.")
    private double timeoutSeconds;

    @Option(
            names = "--cluster",
            paramLabel = "CLUSTER",
            description = "HOST:PORT[,...], or local. Default: TROUPE_CLUSTER, else the one that is up, else local.")
    private @Nullable String cluster;

    @Option(
            names = "--dry-run",
            description = "Prints the node of each rank, and starts nothing. Given hosts, it needs no cluster.")
    private boolean dryRun;

    @Option(names = "--json", description = "With --dry-run: print JSON.")
    private boolean json;

    @Option(
            names = "--local-host",
            paramLabel = "NAME",
            description = "The host that --nolocal leaves out. Default: this machine's.")
    private @Nullable String localHost;

    @Option(
            names = "--default-slots",
            paramLabel = "N",
            description = "With --dry-run: the slots of a host that states none. Default: this machine's CPUs.")
    private int defaultSlots = Runtime.getRuntime().availableProcessors();

    @Option(
            names = {"--runtime-options", "-runtime-options"},
            hidden = true)
    private @Nullable String runtimeOptions;

    @Override
    public Integer call() throws InterruptedException {
        List<ProgramOptions> programs = UsageException.check(first::all);
        ExecRun.Options options = UsageException.check(() -> options(programs));
        Function<Predicate<String>, List<Host>> hosts = where.hosts(programs);
        List<Host> named = hosts.apply(RankOptions::mayBeAnAddress);
        if (dryRun && !named.isEmpty() && cluster == null) {
            return print(mapWithoutCluster(options, named));
        }

        first.argv.stream().findFirst().ifPresent(ThisProgram::nameFor);
        try (Cluster opened = ClusterOption.openWithoutCode(cluster)) {
            ExecRun launch = new ExecRun(opened, options, hosts, localHost);
            int code = Main.FAILED;
            try {
                code = dryRun ? print(launch.map()) : launch.run();
                return code;
            } finally {
                Driver.exitsWith(opened, code);
            }
        }
    }

    private ExecRun.Options options(List<ProgramOptions> programs) {
        if (runtimeOptions != null) {
            throw new IllegalArgumentException(
                    "--runtime-options is not supported: the first rank to fail always ends the rest");
        }
        if (first.argv.isEmpty() && !dryRun) {
            throw new IllegalArgumentException("Missing PROGRAM");
        }
        if (json && !dryRun) {
            throw new IllegalArgumentException("--json needs --dry-run");
        }
        if (!(timeoutSeconds >= 0) || defaultSlots < 0) {
            throw new IllegalArgumentException("--timeout and --default-slots cannot be negative");
        }
        if (!stdin.matches("(?i)all|none|\\d{1,9}")) {
            throw new IllegalArgumentException("--stdin takes a rank, all or none, unlike '" + stdin + "'");
        }
        Amounts gpusPerRank = Amounts.of(Resources.none().with(Amounts.GPU, gpus));
        gpusPerRank.checkGpus();
        if (!where.isGiven()) {
            MpiVariables.refusePlacement(System.getenv());
        }
        Map<String, String> common = variables.with(first.variables);
        List<ExecRun.Part> parts = new ArrayList<>();
        for (ProgramOptions program : programs) {
            Map<String, String> env = new TreeMap<>(common);
            env.putAll(EnvOptions.exported(program.equals(first) ? List.of() : program.variables));
            env.putAll(EnvOptions.exported(MpiVariables.joined(program.pairs)));
            parts.add(new ExecRun.Part(
                    programs.size() == 1 ? null : Objects.requireNonNullElse(program.ranks, 1),
                    program.argv,
                    env,
                    program.folder().toString(),
                    program.directory != null));
        }
        return new ExecRun.Options(
                where.mapping(programs),
                where.cpus(),
                gpusPerRank,
                parts,
                where.bindings(),
                stdin.toLowerCase(Locale.ROOT),
                Terminal.Marks.parse(output),
                timeoutSeconds == 0
                        ? null
                        : Duration.ofMillis((long) Math.min(1e15, Math.ceil(timeoutSeconds * 1000))));
    }

    private List<String> mapWithoutCluster(ExecRun.Options options, List<Host> hosts) {
        RankMapping mapping = options.mapping();
        Set<String> local =
                !mapping.noLocal() ? Set.of() : localHost != null ? Set.of(localHost) : ExecRun.namesOfThisMachine();
        return mapping.map(Host.without(hosts, local::contains, "--nolocal").stream()
                .map(host -> host.withSlots(host.slotsOr(defaultSlots / options.cpus())))
                .toList());
    }

    private int print(List<String> ranks) {
        TextTable table = new TextTable("RANK", "NODE");
        IntStream.range(0, ranks.size()).forEach(rank -> table.add(rank, ranks.get(rank)));
        System.out.print(json ? ListingOptions.json(Map.of("ranks", ranks)) : table.toString());
        return 0;
    }
}
