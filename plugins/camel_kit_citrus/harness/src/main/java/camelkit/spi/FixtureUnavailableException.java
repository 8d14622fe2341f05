package camelkit.spi;

/** A fixture cannot run in this environment. The test is skipped with the message as its reason. */
public final class FixtureUnavailableException extends RuntimeException {
    public FixtureUnavailableException(String reason) {
        super(reason);
    }
}
