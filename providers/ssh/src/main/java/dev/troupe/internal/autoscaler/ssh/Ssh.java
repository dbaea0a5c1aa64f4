package dev.troupe.internal.autoscaler.ssh;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNullElse;

import dev.troupe.internal.spawn.ShellQuoting;
import dev.troupe.internal.spawn.ToolRun;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ThreadLocalRandom;
import java.util.regex.Pattern;
import java.util.stream.Collectors;

/** Calls a function of {@code host.bash} on a host, through the system's {@code ssh}. */
public final class Ssh {
    static final String ANSWER = "troupe-answer ";
    static final Duration BRIEF = Duration.ofMinutes(1);

    /**
     * All that the user's login shell sees, which may be csh or fish. The script comes first on standard input, up to a
     * NUL, and leaves the rest for the function.
     */
    private static final String COMMAND = "exec bash -c 'IFS= read -r -d \"\" script && eval \"$script\"'";

    /** These come before the user's configuration, and so prevail. */
    private static final List<String> OPTIONS = List.of(
            "BatchMode=yes",
            "ConnectTimeout=10",
            "ServerAliveInterval=5",
            "ServerAliveCountMax=6",
            "LogLevel=INFO",
            "ClearAllForwardings=yes",
            "RemoteCommand=none");

    /** What the versions of ssh say when a server hangs up before its greeting. */
    private static final Pattern DROPPED = Pattern.compile(
            "_exchange_identification: |banner exchange: .*Broken pipe|Connection (closed|reset) by \\S+ port \\d+");

    /** A proxy that has failed for a reason of its own looks like such a server too. */
    private static final Pattern PROXY_FAILED = Pattern.compile(
            "open failed|Permission denied|Host key verification failed|Could not resolve|connect to host|not found");

    private static final int MOST_TRIES = 15;
    private static final long FIRST_PAUSE_MS = 200;
    private static final long LONGEST_PAUSE_MS = 4_000;
    private static final int SSH_FAILED = 255;
    private static final int ERROR_LINES_SHOWN = 4;

    private final SshSettings settings;

    /** A host's answer. If it wants the jars first, the text is the same for all hosts that share its folder. */
    record Answer(boolean wantsJars, String text) {}

    public Ssh(SshSettings settings) {
        this.settings = settings;
    }

    /** Logs in to every host, and changes nothing there. */
    public HostResults<Optional<SshEndpoints>> greetAll() throws InterruptedException {
        return HostResults.from(
                settings.hosts(),
                host -> SshEndpoints.parse(
                        call(host, "", "", List.of("do_greet"), _ -> {}, BRIEF).text()));
    }

    Answer call(SshTarget host, String code, String mark, List<String> call, ToolRun.Input input, Duration timeout)
            throws IOException, InterruptedException {
        String script = "code=" + ShellQuoting.quote(code)
                + "\nmark=" + ShellQuoting.quote(mark)
                + "\nhome=" + ShellQuoting.quote(requireNonNullElse(settings.home(), ""))
                + "\njava_home=" + ShellQuoting.quote(requireNonNullElse(settings.javaHome(), ""))
                + "\nheads_jdk=" + ShellQuoting.quote(System.getProperty("java.home"))
                + "\n" + ShellQuoting.jdkFunctions() + ShellQuoting.script(Ssh.class, "host.bash")
                + ShellQuoting.line(call) + "\n\0";
        return answerIn(runPastDrops(ToolRun.of(command(host))
                // BatchMode does not reach the ssh that makes a ProxyJump. With no terminal, this is its last way to
                // ask.
                .env(Map.of("SSH_ASKPASS_REQUIRE", "never"))
                .input(stream -> {
                    stream.write(script.getBytes(UTF_8));
                    input.writeTo(stream);
                })
                .timeout(timeout)));
    }

    /** Past ten pending logins sshd drops new ones at random, and many hosts may be behind one sshd, as a jump host. */
    private static ToolRun.Result runPastDrops(ToolRun ssh) throws IOException, InterruptedException {
        long pauseMs = FIRST_PAUSE_MS;
        for (int tries = 1; ; tries++) {
            ToolRun.Result result = ssh.run();
            if (tries == MOST_TRIES || !wasDropped(result)) {
                return result;
            }
            Thread.sleep(ThreadLocalRandom.current().nextLong(pauseMs / 2, pauseMs));
            pauseMs = Math.min(2 * pauseMs, LONGEST_PAUSE_MS);
        }
    }

    static boolean wasDropped(ToolRun.Result result) {
        return result.code() == SSH_FAILED
                && result.out().isEmpty()
                && DROPPED.matcher(result.err()).find()
                && !PROXY_FAILED.matcher(result.err()).find();
    }

    List<String> command(SshTarget host) {
        List<String> command = new ArrayList<>(List.of("ssh", "-T", "-x"));
        OPTIONS.forEach(option -> command.addAll(List.of("-o", option)));
        String user = host.user() == null ? settings.user() : host.user();
        Optional.ofNullable(settings.config()).ifPresent(file -> command.addAll(List.of("-F", file.toString())));
        Optional.ofNullable(settings.key()).ifPresent(file -> command.addAll(List.of("-i", file.toString())));
        Optional.ofNullable(user).ifPresent(name -> command.addAll(List.of("-l", name)));
        Optional.ofNullable(host.port()).ifPresent(port -> command.addAll(List.of("-p", port.toString())));
        command.addAll(List.of("--", host.host(), COMMAND));
        return command;
    }

    private static Answer answerIn(ToolRun.Result result) throws IOException {
        List<String> errors =
                result.err().lines().filter(line -> !line.isBlank()).toList();
        String said = errors.stream()
                .skip(Math.max(0, errors.size() - ERROR_LINES_SHOWN))
                .map(String::strip)
                .collect(Collectors.joining(" "));
        String[] words = result.out()
                .lines()
                .filter(line -> line.startsWith(ANSWER))
                .findFirst()
                .orElseThrow(() -> new IOException(explain(result.code(), said)))
                .split(" ", 3);
        String text = words.length > 2 ? words[2] : "";
        return switch (words[1]) {
            case "ok" -> new Answer(false, text);
            case "wanted" -> new Answer(true, text);
            case "refused" -> throw new HostRefusedException(text);
            default -> throw new IOException(text);
        };
    }

    private static String explain(int code, String said) {
        if (code != SSH_FAILED) {
            return "its shell ended with " + code + " and no answer" + (said.isEmpty() ? "" : ": " + said);
        } else if (said.contains("Host key verification failed")) {
            return said + " (log in there once with ssh, to check its key)";
        } else if (said.contains("Permission denied")) {
            return said + " (ssh must get in without a prompt: use a key, or ssh-agent)";
        } else if (wasDropped(new ToolRun.Result(code, "", said))) {
            return said + " (its sshd dropped " + MOST_TRIES + " logins in a row; see its log, and its MaxStartups)";
        }
        return said.isEmpty() ? "ssh failed, and did not say why" : said;
    }
}
