//DEPS org.apache.commons:commons-lang3:3.18.0

import org.apache.camel.BindToRegistry;
import org.apache.commons.lang3.StringUtils;

@BindToRegistry("names")
public class Names {
    public String formatName(String name) {
        return StringUtils.capitalize(name);
    }
}
