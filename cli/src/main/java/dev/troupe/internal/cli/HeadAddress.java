package dev.troupe.internal.cli;

import java.io.IOException;
import java.net.Inet4Address;
import java.net.InetAddress;
import java.net.NetworkInterface;
import java.net.SocketException;
import java.net.UnknownHostException;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Where the head that {@code troupe up} starts can be found.
 *
 * @param host the address that it listens on
 * @param advertised the address at which others reach it
 */
record HeadAddress(String host, String advertised) {
    /**
     * Fills in what the user has left out.
     *
     * @param reachable gives an address of this machine that the cluster's nodes can reach
     */
    static HeadAddress choose(@Nullable String host, @Nullable String advertised, Supplier<String> reachable) {
        if (host == null) {
            String name = advertised == null ? reachable.get() : advertised;
            // Behind NAT, the address that others use is not one to listen on.
            return new HeadAddress(isOwn(resolve(name)) ? name : "0.0.0.0", name);
        }
        InetAddress listening = resolve(host);
        if (!isOwn(listening)) {
            throw new CommandException(
                    "the head cannot listen on " + host + ", which is not an address of this machine;"
                            + " if others reach this machine there, give it as --advertise-host");
        }
        if (advertised != null) {
            return new HeadAddress(host, advertised);
        }
        return new HeadAddress(host, listening.isAnyLocalAddress() ? reachable.get() : host);
    }

    InetAddress listening() {
        return resolve(host);
    }

    boolean isOnLoopback() {
        // One that advertises another address may have a proxy there.
        return resolve(advertised).isLoopbackAddress();
    }

    /** Returns the address of this machine's name, or else of its first network, or else loopback. */
    static String ofThisMachine() {
        try {
            InetAddress named = InetAddress.getLocalHost();
            if (isForOthers(named) && isOwn(named)) {
                return named.getHostAddress();
            }
        } catch (UnknownHostException _) {
            // Many machines cannot look up their own name.
        }
        try {
            List<NetworkInterface> networks = Collections.list(NetworkInterface.getNetworkInterfaces());
            networks.sort(Comparator.comparingInt(NetworkInterface::getIndex));
            for (NetworkInterface network : networks) {
                for (InetAddress address : Collections.list(network.getInetAddresses())) {
                    if (network.isUp() && address instanceof Inet4Address && isForOthers(address)) {
                        return address.getHostAddress();
                    }
                }
            }
            return InetAddress.getLoopbackAddress().getHostAddress();
        } catch (IOException e) {
            throw new CommandException("cannot find this machine's address (" + e.getMessage() + "); give --host", e);
        }
    }

    static boolean isForOthers(InetAddress address) {
        return !address.isLoopbackAddress() && !address.isLinkLocalAddress();
    }

    static boolean isOwn(InetAddress address) {
        try {
            return address.isLoopbackAddress()
                    || address.isAnyLocalAddress()
                    || NetworkInterface.getByInetAddress(address) != null;
        } catch (SocketException e) {
            return false;
        }
    }

    static InetAddress resolve(String name) {
        if (name.isBlank()) {
            throw new CommandException("the head's address is empty");
        }
        try {
            return InetAddress.getByName(name);
        } catch (UnknownHostException e) {
            throw new CommandException("the head's address '" + name + "' is not known on this machine", e);
        }
    }
}
