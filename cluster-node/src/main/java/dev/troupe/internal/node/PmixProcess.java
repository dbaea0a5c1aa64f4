package dev.troupe.internal.node;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.BufferedReader;
import java.io.IOException;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.function.IntConsumer;

/** A process that hosts libpmix for one launch at a time, and the node's side of the lines that {@code PmixHostMain} describes. */
final class PmixProcess {
    private static final Duration PATIENCE = Duration.ofSeconds(5);

    private record Launch(IntConsumer ports, CompletableFuture<Boolean> readyAgain) {}

    private final ProcessBuilder command;
    private final Process process;
    private final CompletableFuture<String> exit = new CompletableFuture<>();
    private volatile Launch launch = new Launch(_ -> {}, new CompletableFuture<>());

    PmixProcess(ProcessBuilder command) throws IOException {
        this.command = command;
        process = command.start();
        Thread.ofPlatform().name("troupe-pmix-host").daemon().start(this::listen);
    }

    boolean canServe(ProcessBuilder wanted) {
        return process.isAlive()
                && command.command().equals(wanted.command())
                && command.environment().equals(wanted.environment());
    }

    /** Returns what completes with the cause if the process exits. */
    CompletableFuture<String> begin(String folder, int pmiId, IntConsumer ports) {
        launch = new Launch(ports, new CompletableFuture<>());
        tell(folder + "\n" + pmiId);
        return exit;
    }

    /** Returns whether it can serve another launch. If not, it has been killed. */
    boolean end() {
        tell("end");
        boolean ready = launch.readyAgain
                .applyToEither(exit.thenApply(_ -> false), answer -> answer)
                .completeOnTimeout(false, PATIENCE.toMillis(), TimeUnit.MILLISECONDS)
                .join();
        if (!ready) {
            kill();
        }
        return ready;
    }

    /** Returns when it has gone. */
    void kill() {
        process.destroyForcibly()
                .onExit()
                .completeOnTimeout(process, PATIENCE.toMillis(), TimeUnit.MILLISECONDS)
                .join();
    }

    void tell(String line) {
        try {
            process.getOutputStream().write((line + "\n").getBytes(UTF_8));
            process.getOutputStream().flush();
        } catch (IOException hasExited) {
            // Its listener says why.
        }
    }

    private void listen() {
        String last = "";
        try (BufferedReader lines = process.inputReader()) {
            for (String line = lines.readLine(); line != null; line = lines.readLine()) {
                if (line.matches("port \\d{1,5}")) {
                    launch.ports.accept(Integer.parseInt(line.substring("port ".length())));
                } else if (line.equals("ready")) {
                    last = "";
                    launch.readyAgain.complete(true);
                } else if (!line.isBlank()) {
                    last = line;
                }
            }
        } catch (IOException e) {
            process.destroyForcibly();
        }
        int code = process.onExit().join().exitValue();
        exit.complete(
                code == 1 && !last.isEmpty() ? last : "the process that hosts libpmix has exited with code " + code);
    }
}
