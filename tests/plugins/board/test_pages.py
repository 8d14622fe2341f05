"""The board's pages in Chromium, on runs that need no JVM."""

import base64
import shutil

import attrs
import httpx
import psutil
import pytest
from playwright.sync_api import expect

from camel_kit_core import api
from camel_kit_core.controller.state import FlowPhase
from camel_kit_core.storage.document_footer import add_footer
from tests.support import write_files
from tests.support.board import serve_board, start_board, store_sample_run
from tests.support.second_ship import FIRST_DESIGN, build_design, run_ship
from tests.support.simulation import Simulation, build_design_summary, build_flow_summary

pytestmark = pytest.mark.browser

PNG = base64.b64decode(
    "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg=="
)
REPORT = """\
# Verification report

<img src=x onerror="document.title=1">

| Check | Result | Detail |
|---|---|---|
| tests | PASS | `a<b` |

```mermaid
flowchart LR
  n0["order-intake"]
  n1(["kafka:orders#35;1"])
  n1 --> n0
  n0 -.->|"dead"| n1
```
"""
EVIDENCE = api.Evidence(
    checks=(api.CheckResult("browser", "FAIL"),),
    stand_ins=(api.StandIn("aws2-s3:archive", "aws2-s3", "sink", "credentials"),),
    requirements=(
        api.RequirementResult("R1", "An order is stored once", "PROVEN", ("order-intake/one",)),
        api.RequirementResult("R2", "It is fast", "UNPROVEN", reason="no load test exists"),
    ),
    mutants=(
        api.MutantResult("order-intake", "a.yaml", 7, "move-boundary", "> 5 -> >= 5", "survived"),
        api.MutantResult("order-intake", "a.yaml", 9, "drop-step", "log", "killed"),
    ),
    browser_checks=(
        api.BrowserCheckResult("Total", "FAIL", "hidden", screenshot_path="browser/1.png", trace_path="browser/1.zip"),
        api.BrowserCheckResult("Outside", "PASS", trace_path="../outside.zip"),
    ),
)


def update_state(store, update):
    state = store.load_state()
    update(state)
    store.save_state(state)


def get_run_address(address, run_id, tab=""):
    return f"{address}#/runs/{run_id}/{tab}"


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    """A project with 60 passed runs, 40 blocked runs and a damaged run."""
    project = tmp_path_factory.mktemp("board")
    for number in range(1, 61):
        store_sample_run(project, number, f"Run {number}")
    for number in range(61, 101):
        store_sample_run(project, number, f"Run {number}", step="execute", status="PAUSED", done=2, notes={})
    write_files(store_sample_run(project, 101, "Lost").directory, {"state.json": "{", "state.copy.json": "{"})
    return project


@pytest.fixture(scope="module")
def address(project):
    with serve_board(project) as address:
        yield address


@pytest.fixture
def store_run(project):
    """A function that adds one run to `project` until the test ends."""
    stores = []
    yield lambda **fields: stores.append(store_sample_run(project, 200, "Sample", notes={}, **fields)) or stores[-1]
    shutil.rmtree(stores[0].directory)


def test_design_pause_reports_an_edited_input_and_shows_its_errors_beside_the_buttons(tmp_path, page):
    write_files(tmp_path, {"input.md": FIRST_DESIGN})
    run_id = run_ship(tmp_path, tmp_path / "input.md", "--backend", "builtin", "--ask", "always")["run"]["id"]
    with serve_board(tmp_path) as address:
        page.set_viewport_size({"width": 420, "height": 400})
        page.goto(get_run_address(address, run_id))
        expect(page.locator(".document").get_by_role("heading", name="Copy", exact=True)).to_be_visible()

        write_files(tmp_path, {"input.md": FIRST_DESIGN.replace("from:", "form:")})
        expect(page.locator(".question")).to_contain_text("input.md was modified after this question")
        page.get_by_role("button", name="Approve").click()
        expect(page.locator("#action-error")).to_contain_text("form")
        expect(page.locator("#action-error")).to_be_in_viewport()

        write_files(tmp_path, {"input.md": build_design(topic="other")})
        page.get_by_role("button", name="Approve").click()
        expect(page.locator(".document")).to_contain_text("topic.out: other")
        expect(page.locator("h1 .badge")).to_have_text("Approval")
        expect(page.locator(".question .notice:visible")).to_have_count(0)

        (tmp_path / api.DESIGN_FILE).write_bytes("café".encode("latin-1"))
        page.reload()
        page.on("dialog", lambda dialog: dialog.accept())
        page.get_by_role("button", name="Abort").click()
        expect(page.locator("h1 .badge")).to_have_text("Aborted")
        expect(page.locator(".document")).to_contain_text("topic.out: other")


def test_ended_run_shows_its_own_report_with_a_diagram(project, address, store_run, page):
    store = store_run(evidence=EVIDENCE)
    write_files(store.documents, {"report.md": add_footer(REPORT)})
    write_files(project, {api.DOCUMENTS["report"]: "The report of a later run"})
    page.goto(get_run_address(address, store.id))
    document = page.locator(".document")
    expect(document.get_by_role("row", name="tests")).to_have_text("testsPASSa<b")
    expect(document.get_by_role("img", name="Flow diagram").locator("text")).to_have_text(
        ["order-intake", "dead", "kafka:orders#1"]
    )
    expect(document).to_contain_text('<img src=x onerror="document.title=1">')
    assert not any(text in document.inner_text() for text in ("flowchart", "checksum", "<!--"))


def test_evidence_tab_shows_what_is_unproven_and_serves_only_the_named_files(address, store_run, page):
    store = store_run(evidence=EVIDENCE)
    write_files(store.directory, {"browser/1.zip": "trace", "../outside.zip": "private"})
    (store.directory / "browser/1.png").write_bytes(PNG)
    page.goto(get_run_address(address, store.id, "evidence"))
    expect(page.get_by_role("row", name="R1")).to_contain_text("PROVENAn order is stored onceorder-intake/one")
    expect(page.get_by_role("row", name="R2")).to_contain_text("UNPROVENIt is fastno load test exists")
    expect(page.get_by_role("row", name="a.yaml")).to_have_text(["a.yaml:7survivedmove-boundary: > 5 -> >= 5"])
    expect(page.locator("main")).to_contain_text("No message was sent to a real aws2-s3 endpoint")
    expect(page.get_by_alt_text("Screenshot of Total")).to_have_js_property("naturalWidth", 1)
    with page.expect_download() as download:
        page.get_by_role("link", name="Download the trace").first.click()
    assert (download.value.suggested_filename, download.value.path().read_text()) == ("1.zip", "trace")

    origin, _, query = address.partition("/?")
    paths = ("browser/1.png", f"state.json?{query}", f"..%2Foutside.zip?{query}")
    with httpx.Client(base_url=f"{origin}/api/runs/{store.id}/files/", trust_env=False, timeout=60) as client:
        assert [client.get(path).status_code for path in paths] == [401, 404, 404]


def test_failed_example_shows_its_difference_and_only_usable_options(address, store_run, page):
    diff = (api.DiffLine("expected", "south,1,3.50"), api.DiffLine("actual", "south,1,3.00"))
    finding = api.Finding("tests", "important", "the text differs", criterion="a/one", diff=diff)
    findings = (finding, api.Finding("resilience", "important", "lost 1", flow="a", trace=("sent", "killed")))
    criteria = (api.CriterionResult("a/one", "FAIL"), api.CriterionResult("a/two", "PASS"))
    design = build_design_summary(build_flow_summary("a", derived={"a.yaml": "route"}))
    simulation = Simulation(design, ask="smart", kind="none", plan_review_rounds=0)
    simulation.run_until_stopped(test=lambda: api.Evidence(criteria=criteria, findings=findings))
    store = store_run()
    store.save_state(attrs.evolve(simulation.state, id=store.id))
    page.goto(get_run_address(address, store.id))
    expect(page.locator(".question button")).to_have_text(["Manual fix", "Skip"])
    expect(page.locator(".finding .diff :is(.error, .success)")).to_contain_text(["south,1,3.50", "south,1,3.00"])
    expect(page.locator(".finding li")).to_have_text(["sent", "killed"])
    expect(page.get_by_role("row", name="a/")).to_contain_text(["FAIL", "PASS"])


def test_answer_keeps_the_text_and_focus_and_then_asks_for_the_agent(project, address, store_run, page):
    store = store_run(step="plan", status="PAUSED", done=0, backend_kind="native")
    page.goto(get_run_address(address, store.id))
    page.get_by_role("textbox").press_sequentially("Use 0")
    page.keyboard.press("ArrowLeft")
    update_state(store, lambda state: setattr(state, "title", "Redrawn"))
    expect(page.locator("h1")).to_contain_text("Redrawn")
    page.keyboard.type("3")
    expect(page.get_by_role("textbox")).to_have_value("Use 30")

    page.get_by_role("button", name="Approve").click()
    expect(page.locator("#action-error")).to_contain_text("does not use your text")
    assert api.load_run(project, store.id).status == "PAUSED"

    page.get_by_role("button", name="Revise").click()
    expect(page.locator("main")).to_contain_text(f"Tell your agent to resume it: camel-kit ship --resume {store.id}")
    expect(page.locator("main")).not_to_contain_text("in_progress")
    page.goto(f"{address}#/inbox")
    page.reload()
    expect(page.locator(".row").first).to_contain_text("Needs agentRedrawnTell your agent")


def test_task_graph_follows_the_data_and_names_a_blocked_flow(address, store_run, page):
    store = store_run(step="execute", status="PAUSED", done=2)
    update_state(store, lambda state: setattr(state.flows["order-routing"], "phase", FlowPhase.BLOCKED))
    page.goto(get_run_address(address, store.id))
    expect(page.locator(".node.error text")).to_have_text(["order-routing", "blocked"])
    caller, callee = (page.locator(".node", has_text=name).bounding_box() for name in ("intake", "routing"))
    assert caller["x"] < callee["x"]
    assert (
        page.locator(".arrow").evaluate_all(
            "paths => paths.map(path => path.getPointAtLength(0).x < path.getPointAtLength(1e6).x)"
        )
        == [True] * 3
    )


def test_board_keeps_filter_position_and_focus_after_going_back_and_reloading(address, page):
    page.goto(address)
    page.get_by_role("searchbox").fill("passed")
    expect(page.get_by_label("Execute")).to_be_hidden()
    page.get_by_role("button", name="30 more").click()
    card = page.locator(".card", has_text="Run 17")
    card.click()
    expect(page.locator("h1")).to_contain_text("Run 17")
    for navigate in (page.go_back, page.reload):
        navigate()
        expect(card).to_be_focused()
        expect(card).to_be_in_viewport()
        expect(page.get_by_role("searchbox")).to_have_value("passed")


@pytest.mark.parametrize("width", [420, 640, 1280])
def test_board_fits_the_window_and_shows_the_match(address, page, width):
    page.set_viewport_size({"width": width, "height": 720})
    page.goto(address)
    for name in ("Done", "Damaged"):
        box = page.get_by_label(name).bounding_box()
        assert 0 <= box["x"] < box["x"] + box["width"] <= width
    page.get_by_role("searchbox").fill("run 17")
    expect(page.locator(".card")).to_have_count(1)
    expect(page.locator(".card")).to_be_in_viewport(ratio=1)


def test_inbox_filters_by_status(address, page):
    page.goto(f"{address}#/inbox")
    page.get_by_role("searchbox").fill("blocked")
    expect(page.get_by_role("link", name="All")).to_have_text("All40")
    page.get_by_role("searchbox").fill("damaged")
    expect(page.locator(".row")).to_contain_text(["To remove it, delete .camel-kit/runs/"])
    page.get_by_role("searchbox").fill("absent")
    expect(page.locator(".rows")).to_have_text('Nothing matches the filter "absent".')


def test_page_reports_refused_settings_and_a_suspended_or_stopped_board(tmp_path, page):
    write_files(tmp_path, {api.PROJECT_SETTINGS_FILE: "execution.slots=many\naproval.required=true\n"})
    with start_board(tmp_path) as (process, address):
        page.clock.install()
        page.goto(f"{address}#/settings")
        expect(page.locator("main .notice")).to_contain_text(["must be a whole number", "write approval.required"])
        expect(page.get_by_role("row", name="execution.slots")).to_contain_text("many invalid")

        psutil.Process(process.pid).suspend()
        page.clock.run_for(7000)
        expect(page.get_by_role("alert")).to_contain_text("not responding")
        psutil.Process(process.pid).resume()
        expect(page.get_by_role("status")).to_have_text("Live")
    expect(page.get_by_role("alert")).to_contain_text("Run `camel-kit board` again")
