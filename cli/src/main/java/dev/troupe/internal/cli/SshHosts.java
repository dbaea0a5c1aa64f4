package dev.troupe.internal.cli;

import dev.troupe.internal.autoscaler.ssh.HostResults;
import dev.troupe.internal.autoscaler.ssh.Ssh;
import dev.troupe.internal.autoscaler.ssh.SshEndpoints;
import dev.troupe.internal.autoscaler.ssh.SshSettings;
import dev.troupe.internal.autoscaler.ssh.SshTarget;
import dev.troupe.internal.home.BackgroundNode;
import java.net.InetAddress;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** What a first login to each host has shown, before a head is started for them. */
record SshHosts(@Nullable String headIp, HostResults<Optional<SshEndpoints>> greetings) {
    static SshHosts greet(SshSettings settings) throws InterruptedException {
        return new SshHosts(settings.headIp(), new Ssh(settings).greetAll());
    }

    /** Chooses where the head listens, given the user's options, and refuses a place that a host could never reach. */
    HeadAddress headAddress(@Nullable String host, @Nullable String advertised) {
        HeadAddress address = HeadAddress.choose(host, advertised, this::reachable);
        if (address.isOnLoopback()) {
            for (Map.Entry<SshTarget, Optional<SshEndpoints>> each :
                    greetings.values().entrySet()) {
                if (each.getValue().filter(SshEndpoints::leavesTheMachine).isPresent()) {
                    throw new CommandException(
                            "the head would be on loopback, which " + each.getKey()
                                    + " cannot reach, as it is another machine; give --host an address of this machine that it can");
                }
            }
        }
        return address;
    }

    private String reachable() {
        if (headIp != null) {
            if (!HeadAddress.isOwn(HeadAddress.resolve(headIp))) {
                throw new CommandException(
                        "provider.head_ip is " + headIp + ", which is not this machine; run 'troupe up'"
                                + " there, or give --advertise-host if that address leads here");
            }
            return headIp;
        }
        List<SshEndpoints> routes =
                greetings.values().values().stream().flatMap(Optional::stream).toList();
        // Behind NAT or a jump host, the hosts have seen an address that is not ours.
        Optional<String> seen = routes.stream()
                .map(SshEndpoints::caller)
                .filter(caller -> HeadAddress.isForOthers(caller) && HeadAddress.isOwn(caller))
                .map(InetAddress::getHostAddress)
                .findFirst();
        boolean allHere = !routes.isEmpty()
                && routes.stream().allMatch(route -> route.caller().isLoopbackAddress());
        return allHere ? BackgroundNode.HOST : seen.orElseGet(HeadAddress::ofThisMachine);
    }
}
