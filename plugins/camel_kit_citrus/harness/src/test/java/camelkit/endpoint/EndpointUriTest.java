package camelkit.endpoint;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import com.eclipsesource.json.Json;
import com.eclipsesource.json.JsonValue;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.MethodSource;

class EndpointUriTest {
    @BeforeEach
    void configureSchemeFamilies() {
        SchemeFamily.configure(Map.of(
                "jms",
                "jms,sjms,amqp",
                "httpWrapper",
                "netty-http",
                "sql",
                "",
                "timer",
                "",
                "httpServer",
                "",
                "remoteFile",
                "",
                "inProcess",
                ""));
    }

    /** The Python tests run the same cases on the reviewer's matcher. */
    static Stream<Arguments> readMatchingCases() throws IOException {
        return Json.parse(Files.readString(Path.of("src/test/resources/uri-matching.json"))).asArray().values().stream()
                .map(JsonValue::asObject)
                .map(row -> Arguments.of(
                        row.get("pattern").asString(),
                        row.get("uri").asString(),
                        row.get("matches").asBoolean()));
    }

    @ParameterizedTest
    @MethodSource("readMatchingCases")
    void matchesUriAgreesWithSharedCases(String pattern, String uri, boolean expected) {
        assertEquals(expected, EndpointUri.of(pattern).matchesUri(EndpointUri.of(uri)));
    }

    @Test
    void matchScorePrefersEqualOptionsThenLongerLiterals() {
        EndpointUri actual = EndpointUri.of("http://crm/customers/7?httpMethod=PUT");
        int wildcardScore = EndpointUri.of("http://crm/*").computeMatchScore(actual);
        assertTrue(EndpointUri.of("http://crm/customers/*").computeMatchScore(actual) > wildcardScore);
        assertTrue(EndpointUri.of("http://crm/customers/7?httpMethod=GET").computeMatchScore(actual) < wildcardScore);
    }

    @ParameterizedTest
    @CsvSource({"kafka:orders-null, true", "kafka:orders-, true", "kafka:orders-eu, false"})
    void hasMissingPartDetectsEmptyOrNullWildcard(String uri, boolean expected) {
        assertEquals(expected, EndpointUri.of("kafka:orders-*").hasMissingPart(EndpointUri.of(uri)));
    }

    @Test
    void unwrapReturnsInnerHttpUri() {
        assertEquals(
                "https://crm/a",
                EndpointUri.of("netty-http:https://CRM:443/a/").unwrap().toString());
    }

    @Test
    void toStringOmitsPasswordAndOptions() {
        assertEquals(
                "sftp:shop@host/in",
                EndpointUri.of("sftp://shop:secret@host/in?passphrase=secret").toString());
    }

    @Test
    void configureThrowsOnMissingFamily() {
        assertThrows(IllegalStateException.class, () -> SchemeFamily.configure(Map.of("jms", "jms")));
    }
}
