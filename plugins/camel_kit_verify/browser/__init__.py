"""Browser checks: the visual assertions of a QA State, evaluated with Playwright on the project's server."""
