package camelkit.process;

import camelkit.core.Unchecked;
import com.eclipsesource.json.Json;
import com.eclipsesource.json.ParseException;
import java.io.BufferedOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.charset.Charset;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.FileTime;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Deque;
import java.util.List;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** A file of 100 MB in the format of an example's input: {@code head}, then {@code records} repeated, then {@code tail}. */
record LargeFile(String head, String records, String tail) {
    static final int SIZE_MEGABYTES = 100;

    /** A comment, CDATA section, declaration or tag. The groups are an end tag's slash and a tag's name. */
    private static final Pattern XML_MARKUP = Pattern.compile(
            "(?s)<!--.*?-->|<!\\[CDATA\\[.*?]]>|<\\?.*?\\?>|<(/?)([^\\s<>/!]+)(?:[^<>\"']++|\"[^\"]*+\"|'[^']*+')*+>");

    private record Element(String name, int startIndex, int endIndex, List<Element> children) {}

    /** Returns the file for {@code text}; none if it is blank, one JSON document, or XML with no element to repeat. */
    static Optional<LargeFile> fromExample(String text) {
        String content = text.replace("\uFEFF", "").strip();
        if (content.isEmpty() || isJsonDocument(content)) {
            return Optional.empty();
        }
        return content.startsWith("<") ? fromXml(text) : Optional.of(fromLines(text));
    }

    private static boolean isJsonDocument(String content) {
        try {
            return content.matches("(?s)[\\[{].*") && Json.parse(content) != null;
        } catch (ParseException notJson) {
            return false;
        }
    }

    /** The first record may be a header, so it is not repeated. A line break within quotes does not end it. */
    private static LargeFile fromLines(String text) {
        String lines = text.endsWith("\n") ? text : text + (text.contains("\r\n") ? "\r\n" : "\n");
        int headLength = lines.indexOf('\n') + 1;
        boolean isQuoted = false;
        for (int index = 0; index < lines.length(); index++) {
            isQuoted ^= lines.charAt(index) == '"';
            if (lines.charAt(index) == '\n' && !isQuoted) {
                headLength = index + 1;
                break;
            }
        }
        return lines.substring(headLength).isBlank()
                ? new LargeFile("", lines, "")
                : new LargeFile(lines.substring(0, headLength), lines.substring(headLength), "");
    }

    /** Repeats the outermost element that has a sibling of the same name, or else the root's last child. */
    private static Optional<LargeFile> fromXml(String text) {
        List<Element> rootChildren = parseElements(text).stream()
                .flatMap(root -> root.children().stream())
                .toList();
        return findRepeatedElement(rootChildren)
                .or(() -> rootChildren.stream().reduce((first, second) -> second))
                .map(element -> new LargeFile(
                        text.substring(0, element.startIndex()),
                        text.substring(element.startIndex(), element.endIndex()),
                        text.substring(element.startIndex())));
    }

    private static Optional<Element> findRepeatedElement(List<Element> topElements) {
        Deque<List<Element>> queue = new ArrayDeque<>(List.of(topElements));
        while (!queue.isEmpty()) {
            List<Element> siblings = queue.remove();
            for (int index = 0; index < siblings.size(); index++) {
                if (index > 0
                        && siblings.get(index - 1)
                                .name()
                                .equals(siblings.get(index).name())) {
                    return Optional.of(siblings.get(index - 1));
                }
                queue.add(siblings.get(index).children());
            }
        }
        return Optional.empty();
    }

    /** Returns the top-level elements of {@code text}. No XML parser of the JDK reports exact offsets. */
    private static List<Element> parseElements(String text) {
        Deque<Element> openElements = new ArrayDeque<>(List.of(new Element("", 0, 0, new ArrayList<>())));
        for (Matcher markup = XML_MARKUP.matcher(text); markup.find(); ) {
            if (markup.group(2) == null) {
                continue;
            }
            boolean isEndTag = !markup.group(1).isEmpty();
            if (!isEndTag) {
                openElements.push(new Element(markup.group(2), markup.start(), 0, new ArrayList<>()));
            }
            if ((isEndTag || markup.group().endsWith("/>")) && openElements.size() > 1) {
                Element open = openElements.pop();
                openElements
                        .element()
                        .children()
                        .add(new Element(open.name(), open.startIndex(), markup.end(), open.children()));
            }
        }
        return openElements.getLast().children();
    }

    /** Overwrites the file under {@code directory} whose text is {@code placeholder}, and keeps its modification time. */
    void replacePlaceholder(Path directory, String placeholder, Charset charset) throws IOException {
        byte[] content = placeholder.getBytes(charset);
        try (Stream<Path> files = Files.find(
                directory,
                Integer.MAX_VALUE,
                (path, attributes) -> attributes.isRegularFile() && attributes.size() == content.length)) {
            Path file = files.filter(path -> Arrays.equals(Unchecked.call(() -> Files.readAllBytes(path)), content))
                    .findFirst()
                    .orElseThrow(() -> new IOException("The source's fixture has stored no file under " + directory));
            FileTime modificationTime = Files.getLastModifiedTime(file);
            write(file, charset);
            Files.setLastModifiedTime(file, modificationTime);
        }
    }

    void write(Path file, Charset charset) throws IOException {
        // An encoder may write a byte order mark before each text, which only the head may have.
        int markLength = 2 * "a".getBytes(charset).length - "aa".getBytes(charset).length;
        byte[] block = records.repeat(1 + 65_536 / records.length()).getBytes(charset);
        try (OutputStream output = new BufferedOutputStream(Files.newOutputStream(file))) {
            output.write((head + records).getBytes(charset));
            for (long size = 0; size < SIZE_MEGABYTES << 20; size += block.length - markLength) {
                output.write(block, markLength, block.length - markLength);
            }
            byte[] end = (records + tail).getBytes(charset);
            output.write(end, markLength, end.length - markLength);
        }
    }
}
