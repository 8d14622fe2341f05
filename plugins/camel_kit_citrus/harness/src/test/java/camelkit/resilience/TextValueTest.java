package camelkit.resilience;

import static camelkit.resilience.HostileTextInjector.SUFFIX;
import static org.junit.jupiter.api.Assertions.assertEquals;

import camelkit.assertion.BodyComparator;
import camelkit.endpoint.EndpointUri;
import com.eclipsesource.json.Json;
import com.eclipsesource.json.JsonObject;
import java.util.List;
import java.util.Random;
import java.util.stream.Collectors;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import org.w3c.dom.Element;

class TextValueTest {
    private static final String ALPHABET = "ab1 \"'\\<>&:;,={}[]/\u00fc";

    static LongStream listSeeds() {
        return LongStream.range(0, 100);
    }

    /** Returns a random text that starts and ends with a letter. */
    private static String createText(Random random) {
        return random.ints(random.nextInt(12), 0, ALPHABET.length())
                .mapToObj(index -> ALPHABET.substring(index, index + 1))
                .collect(Collectors.joining("", "x", "y"));
    }

    private static String appendToAll(String body) {
        return TextValue.appendSuffix(body, TextValue.findInBody(body), SUFFIX);
    }

    @ParameterizedTest
    @MethodSource("listSeeds")
    void jsonGetsTheSuffixInItsStringsOnly(long seed) {
        Random random = new Random(seed);
        String name = createText(random);
        String first = createText(random);
        String second = createText(random);
        assertEquals(
                createJson(name, first + SUFFIX, second + SUFFIX),
                Json.parse(appendToAll(createJson(name, first, second).toString())));
    }

    private static JsonObject createJson(String name, String first, String second) {
        return Json.object()
                .add(name, first)
                .add("count", 1)
                .add("items", Json.array().add(second).add("{}"));
    }

    @ParameterizedTest
    @MethodSource("listSeeds")
    void xmlGetsTheSuffixInItsTextAndAttributes(long seed) {
        String text = createText(new Random(seed));
        String escaped = text.replace("&", "&amp;")
                .replace("<", "&lt;")
                .replace("\"", "&quot;")
                .replace("]", "&#93;");
        Element root = BodyComparator.parseXml(appendToAll(
                "<?xml version='1.0'?><a xmlns='urn:a' id=\"" + escaped + "\"><!-- c --><b>" + escaped + "</b></a>"));
        assertEquals(
                List.of("urn:a", text + SUFFIX, text + SUFFIX),
                List.of(root.getNamespaceURI(), root.getAttribute("id"), root.getTextContent()));
    }

    @ParameterizedTest
    @MethodSource("listSeeds")
    void csvGetsTheSuffixInTheTextCellsOfItsLastRow(long seed) {
        Random random = new Random(seed);
        String delimiter = List.of(",", ";", "\t", "|").get(random.nextInt(4));
        String text = createText(random);
        String header = String.join(delimiter, "id", "name", "note", "city") + "\r\n";
        assertEquals(
                header + String.join(delimiter, "7", quoteCell(text + SUFFIX), "", quoteCell("Rome" + SUFFIX)) + "\r\n",
                appendToAll(header + String.join(delimiter, "7", quoteCell(text), "", "Rome") + "\r\n"));
    }

    private static String quoteCell(String text) {
        return '"' + text.replace("\"", "\"\"") + '"';
    }

    @Test
    void sentenceGetsTheSuffixAtItsEnd() {
        assertEquals("Hello, Ada" + SUFFIX + "\n", appendToAll("Hello, Ada\n"));
    }

    @Test
    void pathKeepsItsFirstSegmentAndItsParameterNames() {
        String path = "/accounts/7?name=a";
        assertEquals(
                "/accounts/7" + SUFFIX + "?name=a" + SUFFIX,
                EndpointUri.decode(TextValue.appendSuffix(path, TextValue.findInPath(path), SUFFIX)));
    }
}
