"""Selects the files, catalog samples and advice that a fixer needs for its findings."""

import re
lazy from collections.abc import Iterable, Mapping, Sequence

from attrs import frozen

from camel_kit_stages.topics import BriefTopics, select_topics
lazy from camel_kit_core.api import BriefRequest, Finding
lazy from camel_kit_design.model import Flow

MAX_UNABRIDGED_BEAN_CHARACTERS = 1_500
_SOURCE_CHECKS = frozenset({"static", "spec", "quality"})
_BEAN_INTERFACE = re.compile(r"\b(?:public|(?:get|set|remove)(?:Body|Headers?|Property|Variable))\b")
_THROW_STATEMENT = re.compile(r"\bthrow new \w+")
_STRING_CONSTANT = re.compile(r"\bstatic final String (\w+) *=.*;")
_METHOD_DECLARATION = re.compile(r"^\s*(?:public|protected|private|static)\b[^=(\n]* (\w+)\(", re.MULTILINE)
_BEAN_REFERENCE = re.compile(r"\bbeans?\b|\.java\b", re.IGNORECASE)


@frozen
class FixScope:
    """The findings of a first attempt at a fix, and the text of the route file that it starts from."""

    findings: Sequence[Finding]
    route_text: str

    @property
    def is_located(self) -> bool:
        """Whether each finding locates its cause. A failed test or a user's request can concern any file or step."""
        return all(finding.check in _SOURCE_CHECKS and (finding.file or finding.fix) for finding in self.findings)

    @property
    def finding_text(self) -> str:
        return "\n".join(f"{finding.file} {finding.message} {finding.fix}" for finding in self.findings)

    @property
    def mentioned_words(self) -> set[str]:
        """The words of the findings and, unless these are located, of the route. They include the names of steps."""
        text = self.finding_text if self.is_located else f"{self.finding_text}\n{self.route_text}"
        return set(re.findall(r"\w+", text))

    def may_affect_file(self, path: str) -> bool:
        """Return whether a finding may concern the resource or called route `path`."""
        return not self.is_located or path.rpartition("/")[2].partition(".")[0] in self.finding_text

    def outline_unaffected_beans(self, files: Mapping[str, str]) -> dict[str, str]:
        """Map each long Java file in `files` that no finding concerns to the lines that its callers depend on."""
        if any(not finding.rule and _BEAN_REFERENCE.search(finding.message) for finding in self.findings):
            return {}  # a reviewer can refer to a class without its name
        words = set(re.findall(r"\w+", self.finding_text))
        return {
            path: _outline_bean(text)
            for path, text in files.items()
            if path.endswith(".java") and len(text) > MAX_UNABRIDGED_BEAN_CHARACTERS and not self.may_affect_file(path)
            if words.isdisjoint(_METHOD_DECLARATION.findall(text))
        }

    def narrow_topics(self, flow: Flow, topics: BriefTopics, release: tuple[int, ...]) -> BriefTopics:
        """Return the part of the `topics` of `flow` that the findings need, without samples of the route's own steps.

        Advice describes mistakes that only a test detects, so all of it stays unless the findings are located.
        """
        finding_text = self.finding_text
        if self.is_located:
            uris = {"from": flow.source, **flow.sinks}
            lines = [f"  {name}: {uri}" for name, uri in uris.items() if self._mentions_scheme(uri)]
            rule_ids = {finding.rule for finding in self.findings}
            matched = select_topics("\n".join([finding_text, *lines]), release, rule_ids)
            topics = BriefTopics(
                names=[name for name in matched.names if name in topics.names or name in finding_text],
                schemes=[scheme for scheme in matched.schemes if scheme in topics.schemes],
                advice=[line for line in matched.advice if line in topics.advice],
            )
        names = [name for name in topics.names if f"{name}:" not in self.route_text or name in finding_text]
        return topics._replace(names=names)

    def select_uris(self, uris: Iterable[str]) -> list[str]:
        """Return the `uris` whose components a finding may concern."""
        return [uri for uri in uris if not self.is_located or self._mentions_scheme(uri)]

    def _mentions_scheme(self, uri: str) -> bool:
        return re.search(rf"\b{re.escape(uri.partition(':')[0])}", self.finding_text, re.IGNORECASE) is not None


def find_fix_scope(request: BriefRequest, route_text: str) -> FixScope | None:
    """Return the scope of `request`, or None unless it is the first attempt to fix an existing route."""
    keys = {(finding.check, finding.rule, finding.criterion) for finding in request.findings}
    earlier_findings = (finding for attempt in request.rounds for finding in attempt.findings)
    is_repeated = any((finding.check, finding.rule, finding.criterion) in keys for finding in earlier_findings)
    is_first_attempt = request.task.role == "fixer" and keys and route_text and not is_repeated
    return FixScope(request.findings, route_text) if is_first_attempt else None


def _outline_bean(text: str) -> str:
    """Return the public declarations, the accesses to the exchange and the thrown classes of the Java `text`."""
    lines = [line.strip() for line in text.splitlines() if _BEAN_INTERFACE.search(line)]
    words = set(re.findall(r"\w+", " ".join(lines)))
    constants = [match[0] for match in _STRING_CONSTANT.finditer(text) if match[1] in words]
    return "\n".join([*constants, *lines, *dict.fromkeys(_THROW_STATEMENT.findall(text))])
