"""The paths of the documents that a run writes, relative to the project, and the marker of the generated ones."""

DESIGN_FILE = "docs/design-spec.md"
DOCUMENTS = {"design": DESIGN_FILE, "plan": "docs/implementation-plan.md", "report": "docs/verification-report.md"}
# The last line of the plan and of the report. It is compared with users' files, so it must not change.
GENERATED_DOCUMENT_MARKER = "<!-- Camel-Kit writes this file anew in each run. -->"
