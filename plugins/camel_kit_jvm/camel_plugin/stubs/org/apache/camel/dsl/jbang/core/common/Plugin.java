package org.apache.camel.dsl.jbang.core.common;

import org.apache.camel.dsl.jbang.core.commands.CamelJBangMain;
import picocli.CommandLine;

/** A signature that the plugin is compiled against. The Camel CLI supplies the real interface. */
public interface Plugin {
    void customize(CommandLine commandLine, CamelJBangMain main);
}
