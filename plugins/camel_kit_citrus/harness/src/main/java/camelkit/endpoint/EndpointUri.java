package camelkit.endpoint;

import java.net.URLDecoder;
import java.nio.charset.StandardCharsets;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.Locale;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.apache.camel.Endpoint;

/** An endpoint's URI in normalised form. In a design's URI, {@code *} matches any text. */
public record EndpointUri(String scheme, String path, Map<String, String> options) {
    private static final String QUERY_SEPARATOR = "(?<!:)\\?";

    public static EndpointUri of(String uri) {
        String[] schemeAndRest = uri.strip().split(":(//)?", 2);
        String[] pathAndQuery = schemeAndRest[schemeAndRest.length - 1].split(QUERY_SEPARATOR, 2);
        Map<String, String> options = new LinkedHashMap<>();
        for (String pair : pathAndQuery.length == 2 ? pathAndQuery[1].split("&") : new String[0]) {
            String[] nameAndValue = pair.split("=", 2);
            options.put(decode(nameAndValue[0]), nameAndValue.length == 2 ? decode(nameAndValue[1]) : "");
        }
        return new EndpointUri(schemeAndRest[0], normalizePath(schemeAndRest[0], decode(pathAndQuery[0])), options);
    }

    public static EndpointUri of(Endpoint endpoint) {
        return of(getUriText(endpoint));
    }

    /** Returns the URI of {@code endpoint}, with the scheme that some HTTP components omit. */
    public static String getUriText(Endpoint endpoint) {
        String component = endpoint.getComponent() == null
                ? ""
                : String.valueOf(endpoint.getComponent().getDefaultName());
        String uri = endpoint.getEndpointUri();
        return SchemeFamily.HTTP_WRAPPER.contains(component) && !uri.startsWith(component)
                ? component + ":" + uri
                : uri;
    }

    /** Returns the name of {@code endpoint} in a report. An SQL statement keeps its letter case. */
    public static String formatLabel(Endpoint endpoint) {
        EndpointUri address = of(endpoint);
        if (!address.scheme.equals("sql")) {
            return address.toString();
        }
        String statement = getUriText(endpoint).split(":(//)?", 2)[1].split(QUERY_SEPARATOR, 2)[0];
        return "sql:" + decode(statement).strip().replaceAll("\\s+", " ");
    }

    private static String normalizePath(String scheme, String path) {
        return switch (scheme) {
            case "http", "https" -> {
                String[] hostAndPath = path.replaceFirst("^[^/]*@", "").split("(?=/)", 2);
                String host = hostAndPath[0]
                        .toLowerCase(Locale.ROOT)
                        .replaceFirst(scheme.equals("http") ? ":80$" : ":443$", "");
                yield host + (hostAndPath.length == 2 ? hostAndPath[1].replaceFirst("/$", "") : "");
            }
            case "file" -> path.replace('\\', '/').replaceFirst("^\\./", "").replaceFirst("(?<=.)/$", "");
            case "sql" -> path.strip().replaceAll("[\\s+]+", " ").toLowerCase(Locale.ROOT);
            default ->
                SchemeFamily.JMS.contains(scheme)
                        ? path.replaceFirst("^queue:", "")
                        : path.replaceFirst("^([^/:@]*):[^/]*@", "$1@");
        };
    }

    /** Decodes percent-escapes in {@code text}. A plus sign and a malformed escape stay as they are. */
    public static String decode(String text) {
        String escaped = text.replace("+", "%2B").replaceAll("%(?!\\p{XDigit}{2})", "%25");
        return URLDecoder.decode(escaped, StandardCharsets.UTF_8);
    }

    public EndpointUri withPath(String otherPath) {
        return new EndpointUri(scheme, normalizePath(scheme, otherPath), options);
    }

    /** Returns {@code http://host/path} for {@code netty-http:http://host/path}, and this for any other URI. */
    public EndpointUri unwrap() {
        if (!SchemeFamily.HTTP_WRAPPER.contains(scheme)) {
            return this;
        }
        EndpointUri innerUri = of(path.matches("https?:.*") ? path : "http://" + path);
        return new EndpointUri(innerUri.scheme, innerUri.path, options);
    }

    public boolean isHttp() {
        return scheme.equals("http") || scheme.equals("https");
    }

    public String getHost() {
        return path.split("/", 2)[0];
    }

    /** Returns whether this pattern matches the scheme and path of {@code actual}. Options are ignored. */
    public boolean matchesUri(EndpointUri actual) {
        return scheme.equals(actual.scheme) && matchesPattern(path, actual.path);
    }

    /** Ranks patterns that match {@code actual}: by their equal options, then by the length of their literal text. */
    public int computeMatchScore(EndpointUri actual) {
        int optionScore = 0;
        for (Map.Entry<String, String> option : options.entrySet()) {
            String value = actual.options.get(option.getKey());
            if (value != null) {
                optionScore += matchesPattern(option.getValue(), value)
                                || option.getValue().equalsIgnoreCase(value)
                        ? 2
                        : -2;
            } else if (!isHttp()) {
                optionScore--;
            }
        }
        return optionScore * 10_000 + path.replace("*", "").length();
    }

    /** Returns whether a wildcard of this pattern is "null" in {@code actual}, or is empty after a separator. */
    public boolean hasMissingPart(EndpointUri actual) {
        Matcher wildcards = toPattern(path).matcher(actual.path);
        return wildcards.matches()
                && IntStream.rangeClosed(1, wildcards.groupCount())
                        .anyMatch(index -> wildcards.group(index).equals("null")
                                || wildcards.group(index).isEmpty()
                                        && actual.path
                                                .substring(0, wildcards.start(index))
                                                .matches("(?s).*[-._]"));
    }

    private static boolean matchesPattern(String pattern, String text) {
        return toPattern(pattern).matcher(text).matches();
    }

    private static Pattern toPattern(String pattern) {
        String[] literals = pattern.split("\\*|\\$\\{[^}]*}", -1);
        return Pattern.compile(
                Arrays.stream(literals).map(Pattern::quote).collect(Collectors.joining("(.*)")), Pattern.DOTALL);
    }

    /** Returns the URI without its options and password, which may be secret. */
    @Override
    public String toString() {
        return scheme + (isHttp() ? "://" : ":") + removePassword(path);
    }

    public static String removePassword(String uri) {
        return uri.replaceFirst("(^|//)([^/:@ ]+):[^/@ ]+@", "$1$2@");
    }
}
