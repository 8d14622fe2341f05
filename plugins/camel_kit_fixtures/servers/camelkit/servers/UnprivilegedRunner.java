package camelkit.servers;

import java.io.IOException;
import java.io.OutputStream;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;

/** Runs PostgreSQL's programs in one directory. They refuse to run as root, so root runs them as the user nobody. */
final class UnprivilegedRunner {
    private static final int MAX_REPORTED_LINES = 6;
    private static final int NOBODY_ID = 65534;
    private static final List<String> SWITCH_USER =
            List.of("setpriv", "--reuid=" + NOBODY_ID, "--regid=" + NOBODY_ID, "--clear-groups");
    private static final List<String> KEEP_FILE_ACCESS =
            List.of("--inh-caps=+dac_override", "--ambient-caps=+dac_override");
    private static final List<String> MAP_USER =
            List.of("unshare", "--map-user=" + NOBODY_ID, "--map-group=" + NOBODY_ID);

    private final Path directory;
    private final List<String> commandPrefix = new ArrayList<>();
    private boolean isOtherUser;

    /** Selects how to run programs in {@code directory}, which this user has created in the process's directory. */
    UnprivilegedRunner(Path directory) throws IOException, InterruptedException {
        this.directory = directory;
        if (PostgreSqlInstallation.IS_WINDOWS
                || !Files.getAttribute(directory, "unix:uid").equals(0)) {
            return;
        }
        try {
            Files.setAttribute(directory, "unix:uid", NOBODY_ID);
            isOtherUser = true;
        } catch (IOException unmappedUser) {
            // The sandbox's user namespace has no other user. A nested one gives this user another id.
        }
        commandPrefix.addAll(isOtherUser ? SWITCH_USER : MAP_USER);
        Files.setPosixFilePermissions(directory.getParent(), PosixFilePermissions.fromString("rwx--x--x"));
        if (isOtherUser && !findAccessError().isEmpty()) { // the directory is below one that only root can enter
            commandPrefix.addAll(KEEP_FILE_ACCESS);
        }
        String accessError = findAccessError();
        if (!accessError.isEmpty()) {
            throw new IOException("PostgreSQL does not run as root, and switching the user failed: " + accessError);
        }
    }

    private String findAccessError() throws InterruptedException {
        try {
            runCommand(List.of("ls", directory.toString()), "");
            return "";
        } catch (IOException failure) {
            return failure.getMessage();
        }
    }

    /** Makes the user of the programs the owner of {@code root} and of all in it. */
    void transferOwnership(Path root) throws IOException {
        if (isOtherUser) {
            try (Stream<Path> paths = Files.walk(root)) {
                for (Path path : paths.toList()) {
                    Files.setAttribute(path, "unix:uid", NOBODY_ID, LinkOption.NOFOLLOW_LINKS);
                }
            }
        }
    }

    /** Starts {@code command} with no PostgreSQL variable of the user's, which could name another cluster. */
    Process startCommand(List<String> command) throws IOException {
        ProcessBuilder builder = new ProcessBuilder(
                Stream.concat(commandPrefix.stream(), command.stream()).toList());
        builder.environment().keySet().removeIf(name -> name.startsWith("PG"));
        builder.environment().put("LC_ALL", "C");
        return builder.directory(directory.toFile())
                .redirectErrorStream(true)
                .redirectOutput(getOutputFile().toFile())
                .start();
    }

    /** Runs {@code command} with the standard input {@code input}, and throws if it fails. */
    void runCommand(List<String> command, String input) throws IOException, InterruptedException {
        Process process = startCommand(command);
        try (OutputStream stream = process.getOutputStream()) {
            stream.write(input.getBytes(StandardCharsets.UTF_8));
        } catch (IOException earlyExit) {
            // The exit code and the output have the cause.
        }
        if (process.waitFor() != 0) {
            throw new IOException(Path.of(command.get(0)).getFileName() + " failed: " + readOutput());
        }
    }

    /** Returns the last lines that the latest command printed. */
    String readOutput() throws IOException {
        List<String> lines = new String(Files.readAllBytes(getOutputFile()), StandardCharsets.UTF_8)
                .lines()
                .filter(line -> !line.isBlank())
                .toList();
        return String.join(" ", lines.subList(Math.max(0, lines.size() - MAX_REPORTED_LINES), lines.size()));
    }

    /** It is outside {@code directory}, where another user could replace it with a link. */
    private Path getOutputFile() {
        return directory.resolveSibling(directory.getFileName() + ".log");
    }
}
