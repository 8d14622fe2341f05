package camelkit.process;

import camelkit.core.MessageSnapshot;
import camelkit.resilience.Timeline;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.TimeUnit;

/** One process of the application, as the test's JVM sees it. Closing it kills it. */
final class ApplicationProcess implements AutoCloseable {
    static final int SMALL_HEAP_MEGABYTES = 96;

    /** The exit code of {@code -XX:+ExitOnOutOfMemoryError}. */
    private static final int OUT_OF_MEMORY_EXIT_CODE = 3;

    private static final long POLL_INTERVAL_MILLIS = 10;
    private static final int MAX_OUTPUT_LINES = 8;

    /** Longer than for an example: it includes a shutdown or a large file, and two processes share the machine. */
    private final long idleTimeoutSeconds;

    private final Journal journal;
    private final Timeline timeline;
    private final Map<String, List<MessageSnapshot>> arrivals;
    private final Path outputFile;
    private final Process process;

    /**
     * Starts a process that executes {@code task}.
     *
     * @param arrivals receives the messages that reach each sink
     */
    ApplicationProcess(
            ApplicationLauncher launcher,
            ProcessTask task,
            ProcessSettings settings,
            Timeline timeline,
            Map<String, List<MessageSnapshot>> arrivals)
            throws IOException {
        this.timeline = timeline;
        this.arrivals = arrivals;
        idleTimeoutSeconds = (task.fault() == Fault.LARGE_FILE ? 10 : 3) * Long.getLong("camelkit.timeout", 30);
        journal = new Journal(task);
        outputFile = task.workDirectory().resolve("output-" + task.number() + ".log");
        Map<String, String> properties = new HashMap<>(settings.properties());
        properties.put(ProcessTask.PROPERTY, task.toJson().toString());
        properties.put("camelkit.timeout", String.valueOf(idleTimeoutSeconds));
        List<String> options = task.fault() == Fault.LARGE_FILE
                ? List.of("-Xmx" + SMALL_HEAP_MEGABYTES + "m")
                : List.of("-Xmx512m", "-Xmn128m", "-XX:TieredStopAtLevel=1");
        process = launcher.launch(
                task.workDirectory(), options, new ProcessSettings(properties, settings.environment()), outputFile);
    }

    /** Waits until the harness in the process reports its outcome, or the process exits. */
    Outcome awaitOutcome() throws IOException, InterruptedException {
        long timeoutSeconds = 2 * idleTimeoutSeconds;
        long deadlineNanos = System.nanoTime() + TimeUnit.SECONDS.toNanos(timeoutSeconds);
        while (System.nanoTime() < deadlineNanos) {
            boolean hasExited = process.waitFor(POLL_INTERVAL_MILLIS, TimeUnit.MILLISECONDS);
            Optional<Outcome> outcome = readJournal();
            if (outcome.isPresent()) {
                return outcome.get();
            }
            if (hasExited) {
                addOutputToTimeline();
                return process.exitValue() == OUT_OF_MEMORY_EXIT_CODE
                        ? Outcome.of(Outcome.State.OUT_OF_MEMORY, "The application ran out of memory")
                        : Outcome.of(
                                Outcome.State.FAILED,
                                "The application exited by itself, with the code " + process.exitValue());
            }
        }
        addOutputToTimeline();
        return Outcome.of(Outcome.State.FAILED, "The application was still busy after " + timeoutSeconds + " s");
    }

    /** Returns whether Camel has started. */
    boolean hasStarted() {
        return journal.hasStart();
    }

    /** Sends SIGTERM, and returns whether the process has exited within {@code timeoutSeconds}. */
    boolean stop(long timeoutSeconds) throws IOException, InterruptedException {
        if (process.supportsNormalTermination()) {
            timeline.add("The application gets SIGTERM");
            process.toHandle().destroy(); // Process.destroy would also close its standard input, which halts it
        } else {
            timeline.add("The application runs its shutdown hooks, as this system has no SIGTERM");
            process.getOutputStream().write(0);
            process.getOutputStream().flush();
        }
        boolean hasExited = process.waitFor(timeoutSeconds, TimeUnit.SECONDS);
        readJournal();
        timeline.add(hasExited ? "The application has exited" : "The application is still running");
        if (!hasExited) {
            addOutputToTimeline();
        }
        return hasExited;
    }

    private Optional<Outcome> readJournal() throws IOException {
        return journal.readEntries(timeline::add, arrivals);
    }

    /** Adds the last lines of the output, without the frames of stack traces. */
    private void addOutputToTimeline() throws IOException {
        List<String> lines = new ArrayList<>(new String(Files.readAllBytes(outputFile), StandardCharsets.UTF_8)
                .lines()
                .filter(line -> !line.isBlank() && !line.matches("\\s+(at |\\.\\.\\. ).*"))
                .toList());
        lines.subList(Math.max(0, lines.size() - MAX_OUTPUT_LINES), lines.size())
                .forEach(line -> timeline.add("Output: " + MessageSnapshot.truncate(line)));
    }

    @Override
    public void close() throws IOException {
        List<ProcessHandle> descendants = process.descendants().toList();
        process.destroyForcibly().onExit().join();
        descendants.forEach(ProcessHandle::destroyForcibly);
        readJournal();
    }
}
