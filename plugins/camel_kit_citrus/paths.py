"""The locations of the harness and the generated tests, relative to a project's root."""

HARNESS_DIRECTORY = "test-harness"
HARNESS_SOURCE_ROOT = f"{HARNESS_DIRECTORY}/src/main/java"
SERVER_SOURCE_ROOT = f"{HARNESS_DIRECTORY}/servers"  # compiled by the harness, for the server process
RESILIENCE_DIRECTORY = f"{HARNESS_DIRECTORY}/resilience"
LEGACY_HARNESS_SOURCE_DIRECTORY = "src/test/java/camelkit"  # where release 0.1.0 wrote the harness
