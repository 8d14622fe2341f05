package camelkit.servers;

import java.io.File;
import java.io.IOException;
import java.nio.charset.Charset;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.InvalidPathException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** The server programs of a PostgreSQL installation on this machine. */
record PostgreSqlInstallation(Path binDirectory, String version, int majorVersion) {
    static final boolean IS_WINDOWS = File.separatorChar == '\\';

    private static final Pattern VERSION = Pattern.compile("\\(PostgreSQL\\) ((\\d+)\\S*)");

    /**
     * Returns an installation of {@code preferredMajorVersion} if there is one, and otherwise the newest.
     *
     * @param configuredDirectory the only directory to search; empty to search this machine
     */
    static PostgreSqlInstallation findInstallation(String configuredDirectory, int preferredMajorVersion)
            throws IOException {
        Stream<String> directories = configuredDirectory.isEmpty() ? listDirectories() : Stream.of(configuredDirectory);
        return directories
                .flatMap(directory -> findBinDirectory(directory).stream())
                .distinct()
                .flatMap(directory -> readInstallation(directory).stream())
                .max(Comparator.comparing(
                                (PostgreSqlInstallation candidate) -> candidate.majorVersion == preferredMajorVersion)
                        .thenComparing(PostgreSqlInstallation::majorVersion))
                .orElseThrow(() -> new IOException(
                        configuredDirectory.isEmpty()
                                ? "PostgreSQL's initdb and postgres are not installed"
                                : "PostgreSQL's initdb and postgres are not in " + configuredDirectory));
    }

    private static Stream<String> listDirectories() {
        String searchPath = Objects.toString(System.getenv("PATH"), "");
        List<String> directories = new ArrayList<>(List.of(searchPath.split(File.pathSeparator)));
        readOutput("pg_config", "--bindir").ifPresent(directories::add);
        directories.add("/usr/local/pgsql/bin");
        String programFiles = Objects.toString(System.getenv("SYSTEMDRIVE"), "C:") + "\\Program Files";
        return Stream.of(
                        directories.stream(),
                        listVersions("/usr/lib/postgresql", "*"), // Debian, Ubuntu
                        listVersions("/usr", "pgsql-*"), // Fedora, Red Hat
                        listVersions("/opt/homebrew/opt", "postgresql*"),
                        listVersions("/usr/local/opt", "postgresql*"),
                        listVersions("/opt/local/lib", "postgresql*"), // MacPorts
                        listVersions("/Applications/Postgres.app/Contents/Versions", "*"),
                        listVersions("/Library/PostgreSQL", "*"),
                        listVersions(programFiles + "\\PostgreSQL", "*"))
                .flatMap(stream -> stream);
    }

    /** Lists {@code bin} in each directory of {@code parent} that matches {@code glob}. */
    private static Stream<String> listVersions(String parent, String glob) {
        List<String> directories = new ArrayList<>();
        try (DirectoryStream<Path> entries = Files.newDirectoryStream(Path.of(parent), glob)) {
            entries.forEach(entry -> directories.add(entry.resolve("bin").toString()));
        } catch (IOException missingParent) {
            // This machine has no such installation.
        }
        return directories.stream().sorted();
    }

    /** Returns the directory of the real initdb that {@code directory} has, or links to. */
    private static Optional<Path> findBinDirectory(String directory) {
        try {
            return Optional.of(
                    getProgram(Path.of(directory), "initdb").toRealPath().getParent());
        } catch (IOException | InvalidPathException missingProgram) {
            return Optional.empty();
        }
    }

    private static Optional<PostgreSqlInstallation> readInstallation(Path binDirectory) {
        return readOutput(getProgram(binDirectory, "postgres").toString(), "--version")
                .map(VERSION::matcher)
                .filter(Matcher::find)
                .map(match ->
                        new PostgreSqlInstallation(binDirectory, match.group(1), Integer.parseInt(match.group(2))));
    }

    private static Optional<String> readOutput(String... command) {
        try {
            Process process = new ProcessBuilder(command)
                    .redirectError(ProcessBuilder.Redirect.DISCARD)
                    .start();
            return Optional.of(new String(process.getInputStream().readAllBytes(), Charset.defaultCharset()).strip());
        } catch (IOException missingProgram) {
            return Optional.empty();
        }
    }

    private static Path getProgram(Path directory, String name) {
        return directory.resolve(IS_WINDOWS ? name + ".exe" : name);
    }

    String getProgram(String name) {
        return getProgram(binDirectory, name).toString();
    }
}
