package camelkit.endpoint;

import camelkit.core.HarnessConfig;
import java.util.Map;
import java.util.Set;

/** Groups of URI schemes that the harness treats alike. {@code harness.properties} lists the members of each. */
public enum SchemeFamily {
    JMS("jms"),
    SQL("sql"),
    TIMER("timer"),
    /** Components whose URI contains an HTTP URL, such as {@code netty-http:http://host/path}. */
    HTTP_WRAPPER("httpWrapper"),
    /** Components whose consumers serve HTTP requests. */
    HTTP_SERVER("httpServer"),
    REMOTE_FILE("remoteFile"),
    /** Components that reach nothing outside the JVM. */
    IN_PROCESS("inProcess");

    private final String key;
    private volatile Set<String> schemes;

    SchemeFamily(String key) {
        this.key = key;
    }

    /** Sets the members of all families from {@code schemesByKey}, whose values are comma-separated. */
    public static void configure(Map<String, String> schemesByKey) {
        for (SchemeFamily family : values()) {
            if (!schemesByKey.containsKey(family.key)) {
                throw new IllegalStateException("camelkit/harness.properties has no key schemes." + family.key);
            }
            family.schemes = Set.copyOf(HarnessConfig.splitList(schemesByKey.get(family.key)));
        }
    }

    public boolean contains(String scheme) {
        return schemes.contains(scheme);
    }
}
