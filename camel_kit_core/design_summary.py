"""The data about a design that the controller uses. These classes are part of the stored state."""

from attrs import field, frozen

from camel_kit_core.evidence import Finding


@frozen
class Confirmation:
    """A change to existing work that the user must approve first."""

    key: str  # identifies the subject within a run, as in `replay:order-intake`
    message: str  # full sentences on one line that state the change
    alternative: str = ""  # what happens instead once `key` is in `declined`; empty if there is no alternative
    digest: str = ""  # of the affected content; an approval does not apply to another digest
    path: str = ""  # of the user's file that would be replaced, if there is one
    blob_digest: str = ""  # of the user's version of `path` in the run store
    details: tuple[str, ...] = ()  # the lines shown below `message`, such as a diff


@frozen
class FlowSummary:
    id: str
    digest: str  # of everything that its implementation depends on
    section_digest: str  # of its section's text
    files: tuple[str, ...]  # the paths that its tasks may write
    examples: dict[str, str]  # the digest of each example, by criterion id
    wave: int = 1
    calls: tuple[str, ...] = ()
    derived: dict[str, str] = field(factory=dict)  # digests of the files generated from the design's steps, by path
    existing_file_digests: dict[str, str] = field(factory=dict)  # of its files in the source directory
    shipped: bool = False  # whether an earlier run published this version of the flow
    outdated: bool = False  # the existing files were written for another version of the flow
    generated: dict[str, str] = field(factory=dict)  # digests of the existing files that a run wrote, if unedited
    delivery: str = ""  # the guarantee that applies, such as at-least-once; empty if none does
    in_place_file: str = ""  # the one of `files` that is the user's own route file; other flows may share it

    @property
    def user_files(self) -> set[str]:
        """The existing files that the user wrote or edited."""
        return self.existing_file_digests.keys() - self.generated.keys() - self.derived.keys()


@frozen
class DesignSummary:
    digest: str  # of the design's text
    title: str
    flows: dict[str, FlowSummary]
    gaps: tuple[Finding, ...] = ()
    confirmations: tuple[Confirmation, ...] = ()
    # Digests of the design's paragraphs and blocks that the user did not write in DESIGN_FILE; None if not recorded.
    generated_parts: tuple[str, ...] | None = None
    # Whether examples must run on the unchanged project before the design is accepted. It is not stored.
    needs_recording: bool = field(default=False, eq=False, metadata={"is_transient": True})
    # How the design changes the requirements of the accepted one. It is not stored.
    requirement_changes: tuple[Finding, ...] = field(default=(), eq=False, metadata={"is_transient": True})

    @property
    def examples(self) -> dict[str, str]:
        return {criterion: digest for flow in self.flows.values() for criterion, digest in flow.examples.items()}

    def get_downstream_flow_ids(self, flow_id: str) -> list[str]:
        """Return the flows that `flow_id` calls directly or indirectly, excluding `flow_id` itself."""
        flow_ids = [flow_id]
        for caller_id in flow_ids:
            flow_ids.extend(
                callee_id
                for callee_id in self.flows[caller_id].calls
                if callee_id in self.flows and callee_id not in flow_ids
            )
        return flow_ids[1:]
