package camelkit.endpoint;

import camelkit.core.HarnessConfig;
import camelkit.core.ReflectionUtils;
import java.util.Map;
import org.apache.camel.Endpoint;
import org.apache.camel.Message;

/** Checks a message for a stand-in against {@code camel_kit_catalog.component_contracts.SEND_REQUIREMENTS}. */
final class SendRequirement {
    private SendRequirement() {}

    /** Returns why the real {@code endpoint}, whose URI is {@code address}, could not deliver {@code message}, or null. */
    static String findViolation(HarnessConfig config, Endpoint endpoint, EndpointUri address, Message message) {
        Map<String, String> requirement = config.getSection("requirement." + address.scheme() + ".");
        if (requirement.isEmpty() || !address.path().endsWith(requirement.get("pathSuffix"))) {
            return null;
        }
        boolean hasHeader = HarnessConfig.splitList(requirement.get("headers")).stream()
                .anyMatch(name -> !message.getHeader(name, "", String.class).isEmpty());
        boolean hasOption = HarnessConfig.splitList(requirement.get("options")).stream()
                .anyMatch(name -> address.options().containsKey(name)
                        || isConfigured(endpoint, name, requirement.get("defaultValue")));
        return hasHeader || hasOption ? null : requirement.get("violation");
    }

    /** Returns whether {@code endpoint} has {@code option} from its component, with another value than the default. */
    private static boolean isConfigured(Endpoint endpoint, String option, String defaultValue) {
        Object configuration = ReflectionUtils.getIfPresent(endpoint, "getConfiguration");
        String getter = "get" + Character.toUpperCase(option.charAt(0)) + option.substring(1);
        Object value = ReflectionUtils.getIfPresent(configuration == null ? endpoint : configuration, getter);
        return value != null && !value.toString().equals(defaultValue);
    }
}
