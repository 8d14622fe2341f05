package camelkit.spi;

import camelkit.core.HarnessConfig;
import com.eclipsesource.json.Json;
import java.io.File;
import java.io.IOException;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.MessageDigest;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HexFormat;
import java.util.List;
import java.util.spi.ToolProvider;
import java.util.stream.Stream;

/** The class path of the server process: the sources in {@code test-harness/servers}, compiled, and their libraries. */
final class ServerBuild {
    private static final String LIBRARIES_FILE = "classpath.txt";

    /** Changes with the sources, the libraries and the JDK. */
    final String digest;

    private final List<Path> sources;
    private final String libraries;

    ServerBuild(HarnessConfig config) throws Exception {
        try (Stream<Path> files = Files.walk(HarnessConfig.getProjectDirectory().resolve("test-harness/servers"))) {
            sources = files.filter(file -> file.toString().endsWith(".java"))
                    .sorted()
                    .toList();
        }
        Path jsonLibrary = Path.of(
                Json.class.getProtectionDomain().getCodeSource().getLocation().toURI());
        libraries =
                jsonLibrary + (config.get("servers.libraries").isEmpty() ? "" : File.pathSeparator + readLibraries());
        MessageDigest hash = MessageDigest.getInstance("SHA-256");
        hash.update((Runtime.version() + libraries).getBytes(StandardCharsets.UTF_8));
        for (Path source : sources) {
            hash.update(Files.readAllBytes(source));
        }
        digest = HexFormat.of().formatHex(hash.digest(), 0, 12);
    }

    /** Returns the directory that has the list of libraries, and in which compiled classes are cached. */
    static Path getCacheDirectory() {
        return HarnessConfig.getProjectDirectory()
                .resolve(System.getProperty("camelkit.servers.directory", "target/camel-kit-servers"));
    }

    private static String readLibraries() throws IOException {
        Path file = getCacheDirectory().resolve(LIBRARIES_FILE);
        if (!Files.exists(file)) {
            throw new FixtureUnavailableException("the test servers' libraries are not listed in " + file
                    + ", which the execution camel-kit-servers in pom.xml writes in Maven's phase"
                    + " generate-test-resources");
        }
        return Files.readString(file).strip();
    }

    /** Compiles the sources unless they are cached, and returns the whole class path. */
    String compileClassPath() throws IOException {
        Path jar = Files.createDirectories(getCacheDirectory()).resolve(digest + ".jar");
        if (!Files.exists(jar)) {
            Path scratch = Files.createTempDirectory(jar.getParent(), "compile");
            try {
                compileJar(scratch, jar);
            } finally {
                try (Stream<Path> files = Files.walk(scratch)) {
                    files.sorted(Comparator.reverseOrder())
                            .forEach(file -> file.toFile().delete());
                }
            }
        }
        return jar + File.pathSeparator + libraries;
    }

    private void compileJar(Path scratch, Path jar) throws IOException {
        String classes = Files.createDirectory(scratch.resolve("classes")).toString();
        List<String> arguments = new ArrayList<>(
                List.of("-d", classes, "-encoding", "UTF-8", "-proc:none", "-nowarn", "-g", "-cp", libraries));
        sources.forEach(source -> arguments.add(source.toString()));
        runTool("javac", arguments.toArray(String[]::new));
        Path temporaryJar = scratch.resolve("classes.jar");
        runTool("jar", "--create", "--file", temporaryJar.toString(), "-C", classes, ".");
        if (!temporaryJar.toFile().renameTo(jar.toFile()) && !Files.exists(jar)) { // another JVM may have been faster
            throw new IOException("Cannot create " + jar);
        }
    }

    private static void runTool(String name, String... arguments) {
        ToolProvider tool = ToolProvider.findFirst(name)
                .orElseThrow(() -> new FixtureUnavailableException(
                        "the test servers need a JDK, and " + System.getProperty("java.home") + " has no " + name));
        StringWriter output = new StringWriter();
        PrintWriter writer = new PrintWriter(output);
        if (tool.run(writer, writer, arguments) != 0) {
            throw new FixtureUnavailableException("the test servers did not compile: " + output);
        }
    }
}
