package camelkit.servers;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.ArrayList;
import java.util.List;
import java.util.UUID;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;

/** A throwaway PostgreSQL cluster on a free loopback port. It shares only the programs with the machine's own. */
final class PostgreSqlCluster {
    static final String SUPERUSER = "camelkit";

    private static final int MAX_START_ATTEMPTS = 3;
    private static final long START_TIMEOUT_SECONDS = 60;
    private static final long STOP_TIMEOUT_SECONDS = 8;
    /** The collation of the official image, or else the closest that this machine has. */
    private static final List<List<String>> LOCALE_OPTIONS = List.of(
            List.of("--locale=en_US.UTF-8"),
            List.of("--locale=C.UTF-8", "--locale-provider=icu", "--icu-locale=en-US"),
            List.of("--locale=C.UTF-8"),
            List.of("--locale=C"));

    private static final String SETTINGS = """
            listen_addresses = '127.0.0.1'
            unix_socket_directories = ''
            fsync = off
            full_page_writes = off
            autovacuum = off
            shared_buffers = 32MB
            timezone = 'UTC'
            lc_messages = 'C'
            """;
    /** Runs its arguments, and requests an immediate shutdown when standard input closes, however this JVM ends. */
    private static final String WATCHDOG_SCRIPT =
            "exec 3<&0; (read line <&3; kill -QUIT $$) >/dev/null 2>&1 & exec \"$@\" 3<&- </dev/null";

    final PostgreSqlInstallation installation;
    final String password = UUID.randomUUID().toString();

    private final UnprivilegedRunner runner;
    private final Path clusterDirectory;
    private volatile ProcessHandle postmaster;
    private volatile Process launcher;
    private int port;

    PostgreSqlCluster(PostgreSqlInstallation installation, UnprivilegedRunner runner, Path clusterDirectory) {
        this.installation = installation;
        this.runner = runner;
        this.clusterDirectory = clusterDirectory;
    }

    void start() throws IOException, InterruptedException {
        createFiles();
        String postgres = installation.getProgram("postgres");
        String directory = clusterDirectory.toString();
        runner.runCommand(
                List.of(postgres, "--single", "-D", directory, "-c", "exit_on_error=on", "postgres"),
                "alter role " + SUPERUSER + " password '" + password + "'\n");
        // Another process can take the port before the server binds it.
        for (int attempt = 1; !launchServer(); attempt++) {
            if (attempt == MAX_START_ATTEMPTS || !runner.readOutput().contains("could not bind")) {
                throw new IOException("postgres did not start: " + runner.readOutput());
            }
        }
    }

    int getPort() {
        return port;
    }

    /** Starts the server on a free port, and returns whether it became ready. */
    private boolean launchServer() throws IOException, InterruptedException {
        port = TestServer.findFreePort();
        Files.writeString(
                clusterDirectory.resolve("postgresql.conf"), "port = " + port + "\n", StandardOpenOption.APPEND);
        String postgres = installation.getProgram("postgres");
        String directory = clusterDirectory.toString();
        // On Windows only pg_ctl drops the administrator's rights, with which postgres refuses to run.
        launcher = runner.startCommand(
                PostgreSqlInstallation.IS_WINDOWS
                        ? List.of(installation.getProgram("pg_ctl"), "start", "-w", "-D", directory)
                        : List.of("/bin/sh", "-c", WATCHDOG_SCRIPT, "sh", postgres, "-D", directory));
        long deadlineNanos = System.nanoTime() + TimeUnit.SECONDS.toNanos(START_TIMEOUT_SECONDS);
        for (boolean wasAlive = true; !isReady(); wasAlive = !launcher.waitFor(5, TimeUnit.MILLISECONDS)) {
            if (!wasAlive || System.nanoTime() > deadlineNanos) {
                return false;
            }
        }
        return true;
    }

    /** Reads the process id and the status from the first and the eighth line of the cluster's lock file. */
    private boolean isReady() {
        try {
            List<String> lines = Files.readAllLines(clusterDirectory.resolve("postmaster.pid"));
            if (lines.size() >= 8 && lines.get(7).strip().equals("ready")) {
                postmaster = ProcessHandle.of(Long.parseLong(lines.get(0))).orElse(null);
            }
        } catch (IOException missingFile) {
            // The server has not written it yet.
        }
        return isRunning();
    }

    boolean isRunning() {
        return postmaster != null && postmaster.isAlive();
    }

    void stop() throws IOException, InterruptedException {
        if (PostgreSqlInstallation.IS_WINDOWS && isRunning()) {
            String directory = clusterDirectory.toString();
            runner.runCommand(
                    List.of(installation.getProgram("pg_ctl"), "stop", "-m", "immediate", "-D", directory), "");
        } else if (launcher != null) {
            launcher.getOutputStream().close();
            launcher.waitFor(STOP_TIMEOUT_SECONDS, TimeUnit.SECONDS);
        }
    }

    /** Copies the cached result of initdb, which takes far longer than a copy. No login can succeed in that template. */
    private void createFiles() throws IOException, InterruptedException {
        Path template = Path.of(System.getProperty("camelkit.servers.directory"))
                .resolve("postgresql-%s-%08x"
                        .formatted(
                                installation.version(),
                                installation.binDirectory().hashCode()));
        if (Files.isDirectory(template)) {
            copyTree(template, clusterDirectory);
        } else {
            runInitdb();
            Path pendingCopy = template.resolveSibling(template.getFileName() + "-" + UUID.randomUUID());
            copyTree(clusterDirectory, pendingCopy);
            if (!pendingCopy.toFile().renameTo(template.toFile())) { // another process was faster
                DataDirectory.deleteTree(pendingCopy);
            }
        }
        Files.writeString(clusterDirectory.resolve("pg_hba.conf"), "host all all 127.0.0.1/32 password\n");
        // The default would leave files in /dev/shm if the server were killed.
        String sharedMemory = PostgreSqlInstallation.IS_WINDOWS ? "windows" : "mmap";
        Files.writeString(
                clusterDirectory.resolve("postgresql.conf"),
                SETTINGS + "dynamic_shared_memory_type = " + sharedMemory + "\n",
                StandardOpenOption.APPEND);
        runner.transferOwnership(clusterDirectory);
    }

    private void runInitdb() throws IOException, InterruptedException {
        IOException lastFailure = null;
        for (List<String> localeOptions : LOCALE_OPTIONS) {
            List<String> command = new ArrayList<>(List.of(installation.getProgram("initdb"), "--no-sync"));
            command.addAll(List.of("--auth=reject", "--encoding=UTF8", "--wal-segsize=1", "--username=" + SUPERUSER));
            command.addAll(localeOptions);
            command.add(clusterDirectory.toString());
            try {
                runner.runCommand(command, "");
                return;
            } catch (IOException failure) {
                lastFailure = failure;
            }
        }
        throw lastFailure;
    }

    /** The copy belongs to this user, and has the permissions of {@code source}. */
    private static void copyTree(Path source, Path target) throws IOException {
        try (Stream<Path> paths = Files.walk(source)) {
            for (Path path : paths.toList()) {
                Files.copy(path, target.resolve(source.relativize(path)), LinkOption.NOFOLLOW_LINKS);
            }
        }
    }
}
