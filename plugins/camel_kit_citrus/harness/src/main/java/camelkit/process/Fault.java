package camelkit.process;

/** What happens to one process of the application. */
enum Fault {
    /** It runs until it has processed every input. */
    NONE,
    /** It gets SIGKILL while a sink holds a message. */
    KILL,
    /** It gets SIGTERM while a sink holds a message, which the sink then accepts. */
    STOP,
    /** It gets SIGTERM while a sink holds a message, which the sink then refuses at every attempt. */
    STOP_RETRYING,
    /** It gets a file that is larger than its heap. */
    LARGE_FILE;

    /** Returns the fault of the scenarios of {@code kind}. Input during downtime needs none. */
    static Fault forKind(String kind) {
        return switch (kind) {
            case "downtime" -> NONE;
            case "kill" -> KILL;
            case "stop" -> STOP;
            case "stop-retrying" -> STOP_RETRYING;
            case "large-file" -> LARGE_FILE;
            default -> throw new IllegalArgumentException("There is no process scenario of the kind " + kind);
        };
    }
}
