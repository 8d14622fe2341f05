package camelkit.assertion;

import com.eclipsesource.json.Json;
import com.eclipsesource.json.JsonValue;
import java.util.ArrayList;
import java.util.List;
import javax.xml.XMLConstants;
import org.w3c.dom.Element;
import org.w3c.dom.NamedNodeMap;
import org.w3c.dom.Node;

/** Evaluates an XML path of {@code bodyParts}, which the design's parser has validated. Names are local names. */
final class XmlPath {
    private static final String COUNT_PREFIX = "count(";

    private XmlPath() {}

    /**
     * Returns the number of nodes for {@code count(...)}, and else the text of the first node. That is JSON's null for
     * an element with no content and no attributes. Returns null if no node matches.
     */
    static JsonValue selectValue(String path, Element root) {
        if (path.startsWith(COUNT_PREFIX)) {
            return Json.value(selectNodes(path.substring(COUNT_PREFIX.length(), path.length() - 1), root)
                    .size());
        }
        List<Node> nodes = selectNodes(path, root);
        if (nodes.isEmpty()) {
            return null;
        }
        Node node = nodes.get(0);
        boolean isEmpty = node instanceof Element
                && !node.hasChildNodes()
                && BodyComparator.getAttributes(node).isEmpty();
        return isEmpty ? Json.NULL : Json.value(node.getTextContent());
    }

    private static List<Node> selectNodes(String path, Element root) {
        List<Node> nodes = List.of(root.getOwnerDocument());
        for (String step : path.substring(1).split("/")) {
            nodes = nodes.stream()
                    .flatMap(parent -> selectStep(step, parent).stream())
                    .toList();
        }
        return nodes;
    }

    private static List<Node> selectStep(String step, Node parent) {
        if (step.startsWith("@")) {
            return selectAttributes(step.substring(1), parent.getAttributes());
        }
        String[] nameAndPosition = step.split("[\\[\\]]");
        List<Node> children = new ArrayList<>();
        for (Node child = parent.getFirstChild(); child != null; child = child.getNextSibling()) {
            if (child instanceof Element && child.getLocalName().equals(nameAndPosition[0])) {
                children.add(child);
            }
        }
        return nameAndPosition.length == 1
                ? children
                : children.stream()
                        .skip(Integer.parseInt(nameAndPosition[1]) - 1)
                        .limit(1)
                        .toList();
    }

    private static List<Node> selectAttributes(String name, NamedNodeMap attributes) {
        List<Node> selected = new ArrayList<>();
        for (int index = 0; index < attributes.getLength(); index++) {
            Node attribute = attributes.item(index);
            if (name.equals(attribute.getLocalName())
                    && !XMLConstants.XMLNS_ATTRIBUTE_NS_URI.equals(attribute.getNamespaceURI())) {
                selected.add(attribute);
            }
        }
        return selected;
    }
}
