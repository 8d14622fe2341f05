package org.apache.camel.dsl.jbang.core.commands;

/** A signature that the plugin is compiled against. The Camel CLI supplies the real class. */
public abstract class CamelJBangMain {
    public abstract void quit(int exitCode);
}
