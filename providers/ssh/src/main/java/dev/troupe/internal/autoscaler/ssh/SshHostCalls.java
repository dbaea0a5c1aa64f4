package dev.troupe.internal.autoscaler.ssh;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.troupe.internal.credentials.CredentialsFile;
import dev.troupe.internal.spawn.ToolRun;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** The real hosts. It copies the jars to any that turns out to lack them. */
final class SshHostCalls implements Hosts {
    private static final Duration LONGEST_COPY = Duration.ofMinutes(30);
    private static final ToolRun.Input NOTHING = _ -> {};

    private final Ssh ssh;
    private final int nodePort;
    private final HostAssignments claims;

    /** The hosts' folders to which jars are on their way. */
    private final Set<String> copying = new HashSet<>();

    private @Nullable String code;

    SshHostCalls(SshSettings settings, HostAssignments claims) {
        this.ssh = new Ssh(settings);
        this.nodePort = settings.nodePort();
        this.claims = claims;
    }

    @Override
    public void prepare(SshTarget host) throws IOException, InterruptedException {
        var _ = ask(host, List.of("do_prepare"), NOTHING, Ssh.BRIEF);
    }

    @Override
    public void start(SshTarget host, String id, List<String> arguments) throws IOException, InterruptedException {
        List<String> call = new ArrayList<>(List.of("do_agent", "start", id, Integer.toString(nodePort)));
        call.addAll(arguments);
        byte[] secret = CredentialsFile.own().export().getBytes(UTF_8);
        var _ = ask(host, call, stream -> stream.write(secret), Ssh.BRIEF.multipliedBy(2));
    }

    @Override
    public void awaitReady(SshTarget host, String id) throws IOException, InterruptedException {
        var _ = ask(host, List.of("do_agent", "await", id), NOTHING, Ssh.BRIEF.plus(HostNodes.LONGEST_START));
    }

    @Override
    public void stop(SshTarget host, String id) throws IOException, InterruptedException {
        var _ = ask(host, List.of("do_agent", "stop", id), NOTHING, Ssh.BRIEF.multipliedBy(2));
    }

    @Override
    public Set<String> running(SshTarget host) throws IOException, InterruptedException {
        String ids = ask(host, List.of("do_list"), NOTHING, Ssh.BRIEF).strip();
        return ids.isEmpty() ? Set.of() : Set.of(ids.split(" ", -1));
    }

    private String ask(SshTarget host, List<String> call, ToolRun.Input input, Duration timeout)
            throws IOException, InterruptedException {
        // Hosts that share a home directory must not take each other's nodes for their own.
        String mark = ShippedJars.digest(claims.clusterKey() + " " + host);
        Ssh.Answer answer = ssh.call(host, code(), mark, call, input, timeout);
        if (answer.wantsJars()) {
            copyJars(host, answer.text());
            answer = ssh.call(host, code(), mark, call, input, timeout);
        }
        if (answer.wantsJars()) {
            throw new HostRefusedException("Troupe's jars were copied there, but have gone again");
        }
        return answer.text();
    }

    private void copyJars(SshTarget host, String folder) throws IOException, InterruptedException {
        synchronized (copying) {
            while (!copying.add(folder)) {
                copying.wait();
            }
        }
        try {
            String hash = code();
            if (ssh.call(host, hash, "", List.of("do_prepare"), NOTHING, Ssh.BRIEF)
                    .wantsJars()) {
                var _ = ssh.call(
                        host, hash, "", List.of("do_install"), stream -> ShippedJars.write(hash, stream), LONGEST_COPY);
            }
        } finally {
            synchronized (copying) {
                copying.remove(folder);
                copying.notifyAll();
            }
        }
    }

    /** It is kept, so that all nodes run the same code for as long as their hosts have it. */
    private synchronized String code() {
        if (code == null) {
            code = ShippedJars.hash();
        }
        return code;
    }
}
