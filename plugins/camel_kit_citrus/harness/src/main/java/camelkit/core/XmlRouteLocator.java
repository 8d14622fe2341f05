package camelkit.core;

import java.nio.file.Path;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.stream.Stream;
import javax.xml.XMLConstants;
import javax.xml.parsers.SAXParserFactory;
import org.apache.camel.model.ProcessorDefinition;
import org.apache.camel.model.RouteDefinition;
import org.xml.sax.Attributes;
import org.xml.sax.Locator;
import org.xml.sax.helpers.DefaultHandler;

/** Finds the lines of the steps in one XML file by their position, since Spring's parser records none. */
final class XmlRouteLocator extends DefaultHandler {
    /** Camel moves these to the start of a route, and adds those of the whole context to each route. */
    private static final List<String> SCOPED_STEPS =
            List.of("onException", "onCompletion", "intercept", "interceptFrom", "interceptSendToEndpoint");

    private record Element(String name, String id, String uri, int line, List<Element> children) {
        Stream<Element> streamTree() {
            return Stream.concat(Stream.of(this), children.stream().flatMap(Element::streamTree));
        }
    }

    private final String file;
    private final Deque<Element> openElements = new ArrayDeque<>();
    private final Element document = new Element("", null, null, 0, new ArrayList<>());
    private final List<Element> assignedRoutes = new ArrayList<>();
    private Locator locator;

    /** Reads {@code file}, which is relative to the project. */
    XmlRouteLocator(String file) {
        this.file = file;
        openElements.push(document);
        Path path = HarnessConfig.getProjectDirectory().resolve(file);
        Unchecked.run(() -> {
            SAXParserFactory factory = SAXParserFactory.newDefaultNSInstance();
            factory.setFeature(XMLConstants.FEATURE_SECURE_PROCESSING, true);
            factory.setFeature("http://xml.org/sax/features/external-general-entities", false);
            factory.setFeature("http://xml.org/sax/features/external-parameter-entities", false);
            factory.setFeature("http://apache.org/xml/features/nonvalidating/load-external-dtd", false);
            factory.newSAXParser().parse(path.toFile(), this);
        });
    }

    @Override
    public void setDocumentLocator(Locator documentLocator) {
        locator = documentLocator;
    }

    @Override
    public void startElement(String namespace, String name, String qualifiedName, Attributes attributes) {
        Element element = new Element(
                name,
                attributes.getValue("id"),
                attributes.getValue("uri"),
                locator.getLineNumber(),
                new ArrayList<>());
        openElements.peek().children().add(element);
        openElements.push(element);
    }

    @Override
    public void endElement(String namespace, String name, String qualifiedName) {
        openElements.pop();
    }

    /** Sets the location of the steps of {@code route}, and returns whether this file has that route. */
    boolean assignLocations(RouteDefinition route) {
        Element routeElement = document.streamTree()
                .filter(element -> element.name().equals("route") && !assignedRoutes.contains(element))
                .filter(element -> isSameRoute(element, route))
                .findFirst()
                .orElse(null);
        if (routeElement == null) {
            return false;
        }
        assignedRoutes.add(routeElement);
        Stream<Element> contextElements = document.streamTree()
                .filter(element -> element.name().equals("camelContext"))
                .flatMap(element -> element.children().stream())
                .filter(element -> SCOPED_STEPS.contains(element.name()));
        Map<String, Deque<Integer>> linesByKey = new HashMap<>();
        Stream.concat(routeElement.children().stream(), contextElements)
                .forEach(top -> top.streamTree()
                        .forEach(element -> linesByKey
                                .computeIfAbsent(getKey(top.name(), element.name()), key -> new ArrayDeque<>())
                                .add(element.line())));
        for (ProcessorDefinition<?> top : route.getOutputs()) {
            StepLocator.streamTree(top).forEach(step -> {
                Deque<Integer> lines = linesByKey.get(getKey(top.getShortName(), step.getShortName()));
                if (lines != null && !lines.isEmpty()) {
                    step.setLocation(RouteFileSelector.toLocation(file));
                    step.setLineNumber(lines.poll());
                }
            });
        }
        return true;
    }

    private static String getKey(String topName, String name) {
        return SCOPED_STEPS.contains(topName) ? topName + "/" + name : name;
    }

    private static boolean isSameRoute(Element element, RouteDefinition route) {
        if (element.id() != null) {
            return element.id().equals(route.getId());
        }
        return !route.hasCustomIdAssigned()
                && element.children().stream()
                        .anyMatch(child -> child.name().equals("from")
                                && Objects.equals(child.uri(), route.getInput().getUri()));
    }
}
