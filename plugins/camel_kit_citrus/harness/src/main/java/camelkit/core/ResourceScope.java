package camelkit.core;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.UUID;
import org.apache.camel.util.FileUtil;

/** Names the resources of one test. Every process that takes part in the test uses the same id and directory. */
public final class ResourceScope {
    private static final int ID_LENGTH = 16;

    private final String id;
    private final boolean isOwner;
    private Path workDirectory;

    private ResourceScope(String id, Path workDirectory, boolean isOwner) {
        this.id = id;
        this.workDirectory = workDirectory;
        this.isOwner = isOwner;
    }

    /** Creates a scope with a random id, whose resources this process owns. */
    public static ResourceScope create() {
        return new ResourceScope(UUID.randomUUID().toString().replace("-", "").substring(0, ID_LENGTH), null, true);
    }

    /** Returns the scope {@code id}, whose resources and {@code workDirectory} another process owns. */
    public static ResourceScope attach(String id, Path workDirectory) {
        return new ResourceScope(id, workDirectory, false);
    }

    String getId() {
        return id;
    }

    boolean isOwner() {
        return isOwner;
    }

    synchronized Path getWorkDirectory() {
        if (workDirectory == null) {
            workDirectory =
                    Unchecked.call(() -> Files.createTempDirectory("camel-kit-").toRealPath());
        }
        return workDirectory;
    }

    /** Deletes the work directory if this process owns it. */
    synchronized void release() {
        if (isOwner && workDirectory != null) {
            FileUtil.removeDir(workDirectory.toFile());
        }
    }
}
