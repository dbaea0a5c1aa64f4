package dev.troupe.testkit;

import dev.troupe.internal.connect.QueryClient;
import dev.troupe.internal.wire.JobId;
import dev.troupe.internal.wire.NodeStatus;
import dev.troupe.internal.wire.QueryResult;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;

/** Checks that a cluster whose jobs have all ended holds nothing any more. */
final class Leftovers {
    /** A driver that was killed may be waited for as long as one that moves to another node. */
    static final Duration PATIENCE = Duration.ofSeconds(60);

    private final Site site;
    private final List<String> found = new ArrayList<>();

    private Leftovers(Site site) {
        this.site = site;
    }

    static void assertNone(Site site, Duration patience) {
        Leftovers leftovers = new Leftovers(site);
        if (!Poll.until(patience, leftovers::areGone)) {
            throw new AssertionError("The test left on its cluster:\n  " + String.join("\n  ", leftovers.found));
        }
    }

    private boolean areGone() {
        found.clear();
        if (site.hasMajority()) {
            // The hosts of entities are the cluster's, and go by themselves once they are idle.
            Set<JobId> hosts = QueryClient.kinds(site.home, site.addresses()).kinds().stream()
                    .flatMap(kind -> kind.jobs().stream())
                    .collect(Collectors.toSet());
            findWork(QueryClient.status(site.home, site.addresses()), hosts);
            findObjects(QueryClient.objects(site.home, site.addresses()));
        }
        return found.isEmpty();
    }

    private void findWork(QueryResult.Status status, Set<JobId> hosts) {
        Set<Long> listed =
                status.nodes().stream().map(node -> node.spec().pid()).collect(Collectors.toSet());
        site.living().stream()
                .filter(node -> !listed.contains(node.pid()))
                .forEach(node -> found.add(node + ", which runs but is not in the cluster"));
        for (NodeStatus node : status.nodes()) {
            String name = node.spec().name();
            if (!node.reachable() || ProcessHandle.of(node.spec().pid()).isEmpty()) {
                found.add("node " + name + ", which is dead or unreachable but still listed");
            }
            node.obligations().stream()
                    .filter(each -> !hosts.contains(each.job()))
                    .forEach(each -> found.add(each.kind() + " of job " + each.job() + " on " + name));
            if (!node.available().equals(node.spec().total())
                    && node.obligations().stream().noneMatch(each -> hosts.contains(each.job()))) {
                found.add("only " + node.available() + " of " + node.spec().total() + " available on " + name);
            }
        }
        status.pending().forEach(each -> found.add("waiting work of job " + each.job()));
    }

    private void findObjects(QueryResult.Objects listing) {
        listing.silent().forEach(who -> found.add(who + ", which does not answer"));
        for (QueryResult.StoreRow store : listing.stores()) {
            store.report().blobs().forEach(blob -> found.add(blob + " in the store of " + store.node()));
        }
        for (TestNode node : site.living()) {
            node.spillFiles().forEach(file -> found.add("the spill file " + file + " of " + node));
        }
        if (listing.stores().stream()
                .flatMap(store -> store.report().blobs().stream())
                .anyMatch(blob -> blob.readers() > 0)) {
            // A view in this JVM holds its pages until it is collected.
            System.gc();
        }
    }
}
