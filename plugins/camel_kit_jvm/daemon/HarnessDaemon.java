package camelkit.daemon;

import java.io.File;
import java.io.IOException;
import java.io.InputStream;
import java.io.PrintStream;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.lang.management.ManagementFactory;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Properties;
import java.util.Set;
import java.util.TimeZone;
import java.util.concurrent.ConcurrentHashMap;
import java.util.spi.ToolProvider;
import javax.management.ObjectName;

/**
 * Serves calls of camelkit.Harness and of javac in one long-lived JVM. Requests are files in a directory that only its
 * owner can open, which works on every system and across a network namespace. The daemon enforces its own limits, so it
 * exits even if its client is killed.
 */
public final class HarnessDaemon {
    private static final String PROJECT_LOADER = "project";
    private static final String COMPILE_METHOD = "javac";
    private static final long MAX_OUTPUT_BYTES = 32 << 20;
    /** The system property that camelkit.resilience.ExampleRun sets to a new value for each example of a scenario. */
    private static final String PROGRESS_PROPERTY = "camelkit.progress";
    /** More than the examples of any scenario, so that every request ends. */
    private static final int MAX_TIMEOUT_RESET_COUNT = 200;

    private final Path ipcDirectory;
    private final Path projectDirectory;
    private final Path classArchive;
    private volatile long deadlineMillis = Long.MAX_VALUE;
    private long timeoutMillis;
    private int remainingResetCount;
    private String lastProgress;
    private long idleMillis = 10_000;
    private boolean hasCalledHarness;

    /** Prefers the project's resources, as Maven does. Caches those of libraries, since each start requests hundreds. */
    private static final class ProjectClassLoader extends URLClassLoader {
        private static final Map<String, Optional<URL>> LIBRARY_RESOURCES = new ConcurrentHashMap<>();

        /** Spring looks up each class file many times. Unlike other resources, none is added during a request. */
        private final Map<String, Optional<URL>> classFiles = new ConcurrentHashMap<>();

        ProjectClassLoader(List<URL> classPath, ClassLoader libraries) {
            super(PROJECT_LOADER, classPath.toArray(URL[]::new), libraries);
        }

        @Override
        public URL getResource(String name) {
            Optional<URL> resource = name.endsWith(".class")
                    ? classFiles.computeIfAbsent(name, this::locateResource)
                    : locateResource(name);
            return resource.orElse(null);
        }

        private Optional<URL> locateResource(String name) {
            return Optional.ofNullable(findResource(name))
                    .or(() -> LIBRARY_RESOURCES.computeIfAbsent(name, this::findLibraryResource));
        }

        private Optional<URL> findLibraryResource(String name) {
            return Optional.ofNullable(getParent().getResource(name));
        }
    }

    private HarnessDaemon(String[] arguments) {
        ipcDirectory = Path.of(arguments[0]);
        projectDirectory = Path.of(arguments[1]);
        classArchive = Path.of(arguments[2]);
    }

    public static void main(String[] arguments) {
        HarnessDaemon daemon = new HarnessDaemon(arguments);
        try {
            new Thread(daemon::enforceLimits, "camel-kit-limits").start();
            daemon.serveRequests();
        } catch (Throwable failure) {
            failure.printStackTrace();
        } finally {
            haltJvm();
        }
    }

    private void serveRequests() throws Exception {
        while (awaitRequest()) {
            // Its lines: the idle timeout, the call timeout, the method, its argument, the project's class path.
            List<String> request =
                    Files.readAllLines(Files.move(ipcDirectory.resolve("request"), ipcDirectory.resolve("taken")));
            idleMillis = Long.parseLong(request.get(0));
            startTimeout(Long.parseLong(request.get(1)));
            Set<Thread> previousThreads = Thread.getAllStackTraces().keySet();
            List<String> classPath = request.subList(4, request.size());
            boolean isCompilation = request.get(2).equals(COMPILE_METHOD);
            hasCalledHarness |= !isCompilation;
            String response = isCompilation
                    ? runCompiler(request.get(3))
                    : callHarness(request.get(2), request.get(3), classPath);
            checkIsolation(previousThreads, classPath.stream().anyMatch(entry -> entry.endsWith(".jar")));
            cancelTimeout();
            writeIpcFile("response", response);
        }
        archiveClasses();
    }

    private boolean awaitRequest() throws InterruptedException {
        File request = ipcDirectory.resolve("request").toFile();
        File keepAlive = ipcDirectory.resolve("keep-alive").toFile();
        long idleStartMillis = getMonotonicMillis();
        for (long startMillis = getMonotonicMillis();
                !request.exists();
                Thread.sleep(getMonotonicMillis() - startMillis < 200 ? 1 : 5)) {
            if (keepAlive.delete()) {
                idleStartMillis = getMonotonicMillis();
            }
            if (getMonotonicMillis() - idleStartMillis > idleMillis
                    || !Files.exists(ipcDirectory)
                    || !Files.exists(projectDirectory)) {
                return false;
            }
        }
        return true;
    }

    /** Runs javac on {@code argumentFile}, saves its messages in English, and returns its exit code as JSON. */
    private String runCompiler(String argumentFile) throws IOException {
        StringWriter output = new StringWriter();
        Locale locale = Locale.getDefault();
        Locale.setDefault(Locale.ENGLISH);
        try (PrintWriter writer = new PrintWriter(output)) {
            int exitCode = ToolProvider.findFirst("javac").orElseThrow().run(writer, writer, "@" + argumentFile);
            writeIpcFile("compiler-output", output.toString());
            return "{\"exitCode\": " + exitCode + "}";
        } finally {
            Locale.setDefault(locale);
        }
    }

    /** Calls {@code method} of the harness in a new loader for {@code classPath}, and restores the JVM's global state. */
    private static String callHarness(String method, String argument, List<String> classPath) throws Exception {
        List<URL> urls = new ArrayList<>();
        for (String entry : classPath) {
            urls.add(Path.of(entry).toUri().toURL());
        }
        Properties properties = (Properties) System.getProperties().clone();
        Locale locale = Locale.getDefault();
        TimeZone zone = TimeZone.getDefault();
        InputStream in = System.in;
        PrintStream out = System.out;
        PrintStream err = System.err;
        ClassLoader sharedLoader = HarnessDaemon.class.getClassLoader();
        try (URLClassLoader loader = new ProjectClassLoader(urls, sharedLoader)) {
            Thread.currentThread().setContextClassLoader(loader);
            return (String) Class.forName("camelkit.Harness")
                    .getMethod(method, String.class)
                    .invoke(null, argument);
        } finally {
            Thread.interrupted();
            Thread.currentThread().setContextClassLoader(sharedLoader);
            System.setProperties(properties);
            Locale.setDefault(locale);
            TimeZone.setDefault(zone);
            System.setIn(in);
            System.setOut(out);
            System.setErr(err);
        }
    }

    /** Kills child processes, and requests a restart if a thread that is not in {@code previousThreads} may run project code. */
    private void checkIsolation(Set<Thread> previousThreads, boolean hasProjectClasses) throws IOException {
        boolean hasChildren = false;
        for (Map.Entry<Thread, StackTraceElement[]> entry :
                Thread.getAllStackTraces().entrySet()) {
            String name = entry.getKey().getName();
            if (name.startsWith("process reaper")) { // listing processes is slow, and without this thread there is none
                hasChildren = true;
            }
            boolean mayHoldTasks = hasProjectClasses && name.matches("Timer-\\d+|pool-\\d+-thread-\\d+");
            boolean runsProjectCode = Arrays.stream(entry.getValue())
                    .anyMatch(frame -> PROJECT_LOADER.equals(frame.getClassLoaderName()));
            if ((mayHoldTasks || runsProjectCode) && !previousThreads.contains(entry.getKey())) {
                writeIpcFile("restart-required", "");
            }
        }
        if (hasChildren) {
            killChildProcesses();
        }
    }

    /** Kills all descendants except the server process, which stays warm, and removes its files when this JVM exits. */
    private static void killChildProcesses() {
        List<ProcessHandle> children = ProcessHandle.current().children().toList();
        Object serverProcessId = callServerProcess("getProcessId");
        for (ProcessHandle child : children) {
            if (!Long.valueOf(child.pid()).equals(serverProcessId)) {
                List<ProcessHandle> descendants = child.descendants().toList();
                child.destroyForcibly();
                descendants.forEach(ProcessHandle::destroyForcibly);
            }
        }
    }

    /** Returns the result of the static {@code method} of ServerProcess, or null if that is missing or throws. */
    private static Object callServerProcess(String method) {
        try {
            ClassLoader loader = (ClassLoader) Class.forName("camelkit.Harness")
                    .getMethod("getRuntimeClassLoader")
                    .invoke(null);
            return Class.forName("camelkit.spi.ServerProcess", true, loader)
                    .getMethod(method)
                    .invoke(null);
        } catch (ReflectiveOperationException failure) {
            return null;
        }
    }

    private synchronized void startTimeout(long millis) {
        timeoutMillis = millis;
        deadlineMillis = getMonotonicMillis() + millis;
        remainingResetCount = MAX_TIMEOUT_RESET_COUNT;
        lastProgress = null;
    }

    private synchronized void cancelTimeout() {
        deadlineMillis = Long.MAX_VALUE;
        remainingResetCount = 0;
    }

    /** Restarts the timeout if the request has begun another example, and reports that to the client. */
    private synchronized void resetTimeoutOnProgress() throws IOException {
        String progress = System.getProperty(PROGRESS_PROPERTY);
        if (remainingResetCount > 0 && progress != null && !progress.equals(lastProgress)) {
            lastProgress = progress;
            remainingResetCount--;
            deadlineMillis = getMonotonicMillis() + timeoutMillis;
            writeIpcFile("progress", "");
        }
    }

    private void enforceLimits() {
        try {
            File output = ipcDirectory.resolve("output").toFile();
            while (getMonotonicMillis() < deadlineMillis && output.length() < MAX_OUTPUT_BYTES) {
                Thread.sleep(100);
                resetTimeoutOnProgress();
            }
            writeIpcFile("stopped", getMonotonicMillis() < deadlineMillis ? "output" : "time");
        } catch (IOException | InterruptedException failure) {
            failure.printStackTrace();
        } finally {
            haltJvm();
        }
    }

    /** Saves the classes of the server process and of this JVM, so that the next ones start in about half the time. */
    private void archiveClasses() throws Exception {
        if (!hasCalledHarness || !Files.exists(projectDirectory)) {
            return;
        }
        writeIpcFile("restart-required", "");
        deadlineMillis = getMonotonicMillis() + 60_000;
        callServerProcess("archiveClasses");
        if (Files.exists(classArchive)) {
            return;
        }
        Path temporaryFile = ipcDirectory.resolve("classes.jsa");
        ManagementFactory.getPlatformMBeanServer()
                .invoke(
                        new ObjectName("com.sun.management:type=DiagnosticCommand"),
                        "vmCds",
                        new Object[] {new String[] {"dynamic_dump", '"' + temporaryFile.toString() + '"'}},
                        new String[] {String[].class.getName()});
        Files.move(temporaryFile, classArchive, StandardCopyOption.ATOMIC_MOVE);
    }

    private void writeIpcFile(String name, String text) throws IOException {
        Path temporaryFile = Files.write(ipcDirectory.resolve(name + ".tmp"), text.getBytes("UTF-8"));
        Files.move(temporaryFile, ipcDirectory.resolve(name), StandardCopyOption.ATOMIC_MOVE);
    }

    private static long getMonotonicMillis() {
        return System.nanoTime() / 1_000_000;
    }

    /** Shutdown hooks are skipped: code under test could have added one that never returns. */
    private static void haltJvm() {
        try {
            killChildProcesses();
        } finally {
            Runtime.getRuntime().halt(0);
        }
    }
}
