package dev.troupe.internal.autoscaler.batch;

import dev.troupe.internal.connect.Addresses;
import dev.troupe.internal.spawn.FreePorts;
import java.io.IOException;
import java.net.DatagramSocket;
import java.net.Inet4Address;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.NetworkInterface;
import java.util.Comparator;
import java.util.Set;

/** Runs on an allocated machine before its node, and prints the address and the first port that the node is to take. */
public final class AddressProbe {
    static final String INTERFACE = "interface";
    static final String ADDRESS = "address";

    /** The address from which this machine reaches the first of some seeds. */
    static final String TOWARDS = "towards";

    private AddressProbe() {}

    /** Takes a rule, its value, and the batch system's name for the machine. */
    public static void main(String[] arguments) {
        try {
            InetAddress host = address(arguments[0], arguments[1], arguments[2]);
            System.out.println(host.getHostAddress() + " " + FreePorts.findFree(host, Set.of()));
        } catch (IOException e) {
            System.err.println("troupe: the node has nowhere to listen: " + e.getMessage());
            System.exit(1);
        }
    }

    static InetAddress address(String rule, String value, String machine) throws IOException {
        InetAddress address = switch (rule) {
            case INTERFACE -> ofInterface(value);
            case ADDRESS -> InetAddress.getByName(value.replace("{host}", machine));
            default -> towards(Addresses.parse(value).getFirst());
        };
        if (address.isAnyLocalAddress()
                || (!address.isLoopbackAddress() && NetworkInterface.getByInetAddress(address) == null)) {
            throw new IOException(address.getHostAddress() + " is not an address of " + machine);
        }
        return address;
    }

    private static InetAddress ofInterface(String name) throws IOException {
        NetworkInterface found = NetworkInterface.getByName(name);
        if (found == null) {
            throw new IOException("there is no interface " + name + " here, only "
                    + NetworkInterface.networkInterfaces()
                            .map(NetworkInterface::getName)
                            .sorted()
                            .toList());
        }
        InetAddress address = found.inetAddresses()
                .filter(each -> !each.isLinkLocalAddress())
                .max(Comparator.comparing(each -> each instanceof Inet4Address))
                .orElseThrow(() -> new IOException("the interface " + name + " has no address"));
        // Without the interface's name, which means nothing to other machines.
        return InetAddress.getByAddress(address.getAddress());
    }

    /** Connecting a datagram socket sends nothing, and only looks up the route. */
    private static InetAddress towards(Addresses.HostPort seed) throws IOException {
        try (DatagramSocket socket = new DatagramSocket(null)) {
            socket.connect(new InetSocketAddress(InetAddress.getByName(seed.host()), seed.port()));
            return socket.getLocalAddress();
        }
    }
}
