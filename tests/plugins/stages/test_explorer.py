"""Which inputs the explorer records, and which steps they cover."""

from types import SimpleNamespace

from camel_kit_citrus.harness_result import StepLocation
from camel_kit_core.api import create_context
from camel_kit_stages.recording.explorer import Explorer
from camel_kit_stages.recording.flow_drafter import DesignDraft
from camel_kit_stages.recording.project_routes import ProjectRoutes
from camel_kit_stages.recording.recorder import Recording
from camel_kit_verify.recording.observation import Observation
from tests.support.existing_projects import copy_project

BEAN_STEP, THROW_STEP = (StepLocation("Routes.java", 1, name, name) for name in ("bean", "throwException"))


class ScriptedRecorder:
    """Each input reaches both steps. The bean accepts only the body `valid`."""

    context = SimpleNamespace(progress=lambda text: None)

    def observe_examples(self, design, examples):
        steps = frozenset({BEAN_STEP, THROW_STEP})
        return [
            Observation(
                reached_steps=steps, failed_steps=steps - {BEAN_STEP} if item.given[0].body.text == "valid" else steps
            )
            for item in examples
        ]

    def record_examples(self, design, examples, observations):
        return [
            Recording(example, "", observation) for example, observation in zip(examples, observations, strict=True)
        ]


def test_step_is_not_completed_until_an_input_passes_it_without_exception(tmp_path):
    root = copy_project("main-java", tmp_path)
    draft = DesignDraft("", ProjectRoutes(root, create_context(root)), "shop")
    draft.add_flows(route for route in draft.project_routes.routes if route.name == "order-price")
    explorer = Explorer(ScriptedRecorder(), draft)
    generator = explorer.get_generator("order-price")

    explorer.explore_candidates(list(generator.generate_seeds({})))
    assert (explorer.reached_steps, explorer.completed_steps) == ({BEAN_STEP, THROW_STEP}, {THROW_STEP})

    explorer.explore_candidates(list(generator.generate_seeds({"a.txt": b"valid"})))
    assert explorer.completed_steps == {BEAN_STEP, THROW_STEP}
