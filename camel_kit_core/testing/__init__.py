"""Support for a plugin's tests: a scripted agent, sample values, and the tests that every trait must pass."""

from camel_kit_core.testing.conformance import TraitConformance
from camel_kit_core.testing.samples import sample_question, sample_run, sample_task
from camel_kit_core.testing.scripted_agent import ScriptedAgent, ShipOutcome, answer

__all__ = ["ScriptedAgent", "ShipOutcome", "TraitConformance", "answer", "sample_question", "sample_run", "sample_task"]
