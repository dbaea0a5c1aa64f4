package dev.troupe.internal.autoscaler.ssh;

import static java.util.Objects.requireNonNull;

import dev.troupe.internal.autoscaler.ssh.HostAssignments.Claim;
import dev.troupe.internal.autoscaler.ssh.HostAssignments.Phase;
import dev.troupe.internal.document.SettingsCheck;
import dev.troupe.provider.Launch;
import dev.troupe.provider.NodeProvider;
import dev.troupe.provider.ProviderContext;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.concurrent.locks.ReentrantLock;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Runs at most one node on each of a list of hosts. */
public final class SshProvider implements NodeProvider {
    public static final String TYPE = "ssh";

    private static final Logger LOG = LoggerFactory.getLogger(SshProvider.class);

    private final SshSettings settings;
    private final HostAssignments claims;
    private final Hosts hosts;

    // These only order the hosts. One whose nodes start but never join is thus not the first choice again.
    private final List<SshTarget> leastRecentFirst;
    private final Set<SshTarget> failing = new HashSet<>();

    private final ReentrantLock firstSurvey = new ReentrantLock();
    private boolean surveyed;

    SshProvider(SshSettings settings, HostAssignments claims, Hosts hosts) {
        this.settings = settings;
        this.claims = claims;
        this.hosts = hosts;
        leastRecentFirst = new ArrayList<>(settings.hosts());
    }

    public static final class Factory implements NodeProvider.Factory, SettingsCheck {
        @Override
        public void check(Map<String, Object> settings, Launch launch) {
            var _ = SshSettings.of(settings).hostsFor(launch.nodeConfig());
        }

        @Override
        public String type() {
            return TYPE;
        }

        @Override
        public SshProvider open(ProviderContext context) {
            SshSettings settings = SshSettings.of(context.settings());
            HostAssignments claims = new HostAssignments(context.stateDirectory(), context.clusterName());
            return new SshProvider(settings, claims, new SshHostCalls(settings, claims));
        }
    }

    @Override
    public void launch(Launch launch) throws IOException, InterruptedException {
        List<SshTarget> allowed = settings.hostsFor(launch.nodeConfig());
        if (allowed.size() > 1) {
            surveyOnce();
        }
        try (var _ = claims.lock(launch.id())) {
            Optional<Claim> claim = claims.read(launch.id());
            if (claim.isEmpty() || claim.get().phase() == Phase.PREPARING) {
                place(launch, allowed);
            } else if (claim.get().phase() == Phase.SENT) {
                start(launch, requireNonNull(claim.get().host()));
            }
        }
    }

    private void place(Launch launch, List<SshTarget> allowed) throws IOException, InterruptedException {
        Map<SshTarget, String> failures = new LinkedHashMap<>();
        List<SshTarget> left = inOrder(allowed);
        while (true) {
            SshTarget host = claims.take(launch.id(), left).orElseThrow(() -> noHost(allowed, failures));
            left.remove(host);
            boolean sent = false;
            try {
                hosts.prepare(host);
                sent = true;
                start(launch, host);
                note(host, true);
                if (!failures.isEmpty()) {
                    LOG.warn("Launch {} went to {}, passing over {}", launch.id(), host, HostResults.inWords(failures));
                }
                return;
            } catch (IOException e) {
                note(host, false);
                failures.put(host, String.valueOf(e.getMessage()));
                if (sent && !(e instanceof HostRefusedException)) {
                    // The node may run there, so no other host may get the same id.
                    throw new IOException(HostResults.inWords(failures), e);
                }
            }
        }
    }

    private void start(Launch launch, SshTarget host) throws IOException, InterruptedException {
        claims.write(launch.id(), new Claim(Phase.SENT, host));
        hosts.start(host, launch.id(), launch.arguments());
        claims.write(launch.id(), new Claim(Phase.STARTED, host));
    }

    private static IOException noHost(List<SshTarget> allowed, Map<SshTarget, String> failures) {
        if (failures.isEmpty()) {
            return new IOException("each of its " + allowed.size() + " hosts has a node already; add to "
                    + SshSettings.HOSTS + ", or lower max_workers");
        }
        return new IOException(HostResults.inWords(failures)
                + (failures.size() < allowed.size() ? "; the other hosts have a node" : ""));
    }

    private synchronized List<SshTarget> inOrder(List<SshTarget> allowed) {
        List<SshTarget> ordered = new ArrayList<>(leastRecentFirst);
        ordered.retainAll(allowed);
        ordered.sort(Comparator.comparing(failing::contains));
        return ordered;
    }

    private synchronized void note(SshTarget host, boolean worked) {
        if (leastRecentFirst.remove(host)) {
            leastRecentFirst.add(host);
        }
        if (worked) {
            failing.remove(host);
        } else {
            failing.add(host);
        }
    }

    /** Returns when the node of a launch has joined, and otherwise throws with the end of its log. */
    public void awaitReady(String id) throws IOException, InterruptedException {
        Claim claim = claims.read(id).filter(Claim::mayRun).orElseThrow(() -> new IOException("its node was stopped"));
        hosts.awaitReady(requireNonNull(claim.host()), id);
    }

    @Override
    public void stop(String id) throws IOException, InterruptedException {
        if (!id.matches("[a-z0-9-]{1,40}")) {
            return; // No launch has such an id, and it must not lead out of the folder.
        }
        try (var _ = claims.lock(id)) {
            Optional<Claim> claim = claims.read(id);
            List<SshTarget> running = claim.filter(Claim::mayRun).isPresent()
                    ? List.of(requireNonNull(claim.get().host()))
                    : find(id, claim.isPresent());
            for (SshTarget host : running) {
                try {
                    hosts.stop(host, id);
                } catch (IOException e) {
                    throw new IOException(host + " may still run the node: " + e.getMessage(), e);
                }
            }
            claims.write(id, Claim.STOPPED);
        }
    }

    /** Another head may have launched it. A host that is down for good must not keep our own failures from ending. */
    private List<SshTarget> find(String id, boolean isOurs) throws IOException, InterruptedException {
        HostResults<Set<String>> listings = survey();
        List<SshTarget> found = listings.values().entrySet().stream()
                .filter(listing -> listing.getValue().contains(id))
                .map(Map.Entry::getKey)
                .toList();
        if (found.isEmpty() && !isOurs && !listings.failures().isEmpty()) {
            throw new IOException(
                    "a host that does not answer may run the node: " + HostResults.inWords(listings.failures()));
        }
        return found;
    }

    /** A node on a host that does not answer stays in the listing. */
    @Override
    public Set<String> running() throws IOException, InterruptedException {
        Set<String> ids = new TreeSet<>();
        survey().values().values().forEach(ids::addAll);
        claims.all().forEach((id, claim) -> {
            if (claim.mayRun()) {
                ids.add(id);
            }
        });
        return ids;
    }

    /** Before its first launch, a head learns what the heads before it have started. */
    private void surveyOnce() throws IOException, InterruptedException {
        firstSurvey.lockInterruptibly();
        try {
            if (!surveyed) {
                survey().failures().keySet().forEach(host -> note(host, false));
                surveyed = true;
            }
        } finally {
            firstSurvey.unlock();
        }
    }

    /** Asks every host what it runs, also those that have left the settings, and brings the claims up to date. */
    private HostResults<Set<String>> survey() throws IOException, InterruptedException {
        Map<String, Claim> before = claims.all();
        Set<SshTarget> asked = new LinkedHashSet<>(settings.hosts());
        before.values().stream().filter(Claim::mayRun).forEach(claim -> asked.add(requireNonNull(claim.host())));
        HostResults<Set<String>> listings = HostResults.from(asked, hosts::running);
        for (Map.Entry<SshTarget, Set<String>> listing : listings.values().entrySet()) {
            Claim started = new Claim(Phase.STARTED, listing.getKey());
            for (String id : listing.getValue()) {
                if (!before.containsKey(id)) {
                    claims.correct(id, null, started);
                }
            }
            for (Map.Entry<String, Claim> claim : before.entrySet()) {
                if (claim.getValue().equals(started) && !listing.getValue().contains(claim.getKey())) {
                    claims.correct(claim.getKey(), started, Claim.STOPPED);
                }
            }
        }
        return listings;
    }
}
