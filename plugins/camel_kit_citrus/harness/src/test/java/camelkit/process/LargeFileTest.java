package camelkit.process;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.io.StringReader;
import java.util.List;
import java.util.Random;
import javax.xml.parsers.DocumentBuilderFactory;
import org.junit.jupiter.api.Test;
import org.xml.sax.InputSource;

class LargeFileTest {
    private static final List<String> XML_CONTENTS = List.of(
            "text", "<!-- <a> -->", "<![CDATA[</item>]]>", "<?note <b> ?>", "<c/>", "<d e='/>' f=\"'\">&lt;</d>", "\n");

    @Test
    void fromExampleRepeatsTheRecordsAfterAHeaderWithAQuotedLineBreak() {
        assertEquals(
                new LargeFile("id,\"long\r\nname\"\r\n", "1,a\r\n2,b\r\n", ""),
                LargeFile.fromExample("id,\"long\r\nname\"\r\n1,a\r\n2,b").orElseThrow());
    }

    @Test
    void fromExampleRejectsAJsonDocumentButNotJsonLines() {
        assertTrue(LargeFile.fromExample("[\n1,\n2]").isEmpty());
        assertTrue(LargeFile.fromExample("{\"a\": 1}\n{\"a\": 2}").isPresent());
    }

    @Test
    void fromExampleKeepsRandomXmlWellFormedAndRepeatsItsItem() throws Exception {
        Random random = new Random(14);
        for (int round = 0; round < 300; round++) {
            String text = "<?xml version='1.0'?><!-- <x> --><order><head>" + createContent(random) + "</head><items>"
                    + "<item>" + createContent(random) + "</item> <item>" + createContent(random) + "</item>"
                    + "</items></order>";
            LargeFile file = LargeFile.fromExample(text).orElseThrow();
            String enlargedText = file.head() + file.records().repeat(3) + file.tail();
            int itemCount = DocumentBuilderFactory.newInstance()
                    .newDocumentBuilder()
                    .parse(new InputSource(new StringReader(enlargedText)))
                    .getElementsByTagName("item")
                    .getLength();
            assertEquals(5, itemCount, text);
        }
    }

    /** Returns content in which no element follows one of the same name. */
    private static String createContent(Random random) {
        return String.join(
                "", XML_CONTENTS.stream().filter(part -> random.nextBoolean()).toList());
    }
}
