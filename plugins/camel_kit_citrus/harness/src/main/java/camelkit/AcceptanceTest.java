package camelkit;

import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.fail;
import static org.junit.jupiter.api.Assumptions.assumeFalse;

import camelkit.core.HarnessConfig;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.apache.camel.util.json.JsonObject;
import org.apache.camel.util.json.Jsoner;
import org.junit.jupiter.api.DynamicTest;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestFactory;

/**
 * Runs every Citrus test under src/test/resources. {@code -Dcamelkit.only=FLOW,FLOW} chooses some flows. A test that
 * lacks its database or broker fails, unless {@code -Dcamelkit.allowSkipped=true}.
 */
class AcceptanceTest {
    private static final String SUFFIX = ".citrus.it.yaml";
    private static final String STARTUP = "startup";

    private final Path testDirectory = HarnessConfig.getProjectDirectory().resolve("src/test/resources");

    @Test
    void applicationStarts() throws Exception {
        assertResult(STARTUP, callHarness("start", ""));
    }

    @TestFactory
    Stream<DynamicTest> examples() throws IOException {
        List<String> selectedFlows = HarnessConfig.splitList(System.getProperty("camelkit.only", ""));
        List<String> names;
        try (Stream<Path> files = Files.walk(testDirectory)) {
            names = files.map(file -> testDirectory.relativize(file).toString().replace('\\', '/'))
                    .filter(file -> file.endsWith(SUFFIX)
                            && (selectedFlows.isEmpty() || selectedFlows.contains(file.split("/")[0])))
                    .map(file -> file.substring(0, file.length() - SUFFIX.length()))
                    .sorted()
                    .toList();
        }
        assertFalse(names.isEmpty(), "There is no Citrus test to run in " + testDirectory);
        return names.stream()
                .map(name -> DynamicTest.dynamicTest(
                        name, () -> assertResult(name, callHarness("run", testDirectory.resolve(name + SUFFIX)))));
    }

    /** Calls {@code method} of {@link Harness} in the class loader that the runtime adapter selects. */
    static JsonObject callHarness(String method, Object argument) throws Exception {
        return (JsonObject) Jsoner.deserialize(Harness.invokeInRuntime(method, argument.toString()));
    }

    static Path getResultsDirectory() {
        return HarnessConfig.getProjectDirectory()
                .resolve(System.getProperty("camelkit.results.directory", "target/camel-kit"));
    }

    /** Writes {@code result} to {@code NAME.json} in the results directory, and fails or skips the test as it says. */
    private static void assertResult(String name, Map<String, Object> result) throws IOException {
        Path report = getResultsDirectory().resolve(name + ".json");
        Files.createDirectories(report.getParent());
        Files.writeString(report, Jsoner.serialize(result));
        assertNotSkipped(name, result);
        if (!result.get("status").equals("PASS")) {
            List<String> lines = new ArrayList<>(List.of(name));
            if (result.get("mismatch") instanceof Map<?, ?> mismatch) {
                lines.add(mismatch.get("place") + ", message " + mismatch.get("number") + ": "
                        + mismatch.get("difference"));
            }
            Stream.of("endless", "exceptions", "counts")
                    .filter(result::containsKey)
                    .forEach(key -> lines.add(key + ": " + result.get(key)));
            lines.add("The full result is in " + report);
            fail(String.join("\n  ", lines));
        }
    }

    /** Skips the test {@code name} if {@code result} says so, or fails it if a server is missing. */
    static void assertNotSkipped(String name, Map<String, Object> result) {
        assertFalse(
                Boolean.TRUE.equals(result.get("infrastructureMissing"))
                        && !name.equals(STARTUP)
                        && !Boolean.getBoolean("camelkit.allowSkipped"),
                () -> name + " could not run: " + result.get("reason")
                        + ". To accept a build without it, pass -Dcamelkit.allowSkipped=true");
        assumeFalse(result.get("status").equals("SKIPPED"), () -> name + " was skipped: " + result.get("reason"));
    }
}
