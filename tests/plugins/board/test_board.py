import httpx
import pytest
from playwright.sync_api import expect

from camel_kit_board import cards
from camel_kit_core import api
from tests.support import run_cli, write_files
from tests.support.board import serve_board, store_sample_run
from tests.support.github import format_relay_design, occupy_slot, serve_github_stub

HOSTILE = '<img src=x onerror="document.title=1"><script>alert(1)</script>'


@pytest.mark.jvm
@pytest.mark.browser
def test_board_shows_run_from_backlog_through_approval_to_pull_request(tmp_path, monkeypatch, page):
    with serve_github_stub(tmp_path, monkeypatch) as github:
        settings = "approval.required=true\nexecution.slots=1\nprivate.key=unseen\n"
        write_files(github.project, {".camel-kit/config.properties": settings})
        number = github.open_issue(HOSTILE, format_relay_design("orders"))
        github.open_issue(f"Later {HOSTILE}", "Words")
        store_sample_run(github.project, 90, "Stuck", step="execute", status="PAUSED", done=2)
        with serve_board(github.project) as address:
            page.goto(address)
            expect(page.get_by_label("Backlog").locator("h3")).to_have_text([HOSTILE, f"Later {HOSTILE}"])

            run_cli("watch", "--once", "--issue", number, cwd=github.project)
            expect(page.get_by_label("Plan").locator(".card")).to_contain_text(["Approval"])
            expect(page.get_by_label("Backlog").locator("h3")).to_have_count(1)

            page.get_by_role("link", name="Settings").click()
            expect(page.get_by_role("row", name="approval.required")).to_contain_text("trueproject")
            expect(page.locator("main")).not_to_contain_text("unseen")

            page.get_by_role("link", name="Inbox").click()
            expect(page.locator(".row")).to_have_count(2)
            page.get_by_role("link", name="Needs approval").click()
            expect(page.locator(".row h3")).to_have_text([HOSTILE])
            page.locator(".row").click()
            expect(page.locator(".document")).to_contain_text("id: orders-relay")
            page.get_by_role("link", name="Tasks").click()
            expect(page.get_by_role("img", name="Task graph")).to_contain_text("orders-relay")

            with occupy_slot(github.project):
                page.get_by_role("button", name="Approve").click()
                expect(page.locator("h1 .badge")).to_have_text("Waiting")
            expect(page.locator("h1 .badge")).to_have_text("Passed", timeout=600_000)
            assert page.get_by_role("link", name="PR #3").get_attribute("href") == github.pulls[0]["html_url"]
            page.get_by_role("link", name="Evidence", exact=True).click()
            expect(page.get_by_role("row", name="a message is passed on")).to_contain_text("PASS")
            page.get_by_role("link", name="Diff").click()
            expect(page.locator(".diff .success").filter(has_text="file:orders-out")).to_have_count(1)
            expect(page.locator("main img, main script")).to_have_count(0)


@pytest.mark.browser
def test_board_paginates_filters_and_aborts_with_thousand_runs(tmp_path, page):
    for number in range(1, 1000):
        store_sample_run(tmp_path, number, f"Run {number}")
    blocked_run = store_sample_run(tmp_path, 1000, "Stuck", step="execute", status="PAUSED", done=2, notes={})
    with serve_board(tmp_path) as address:
        page.goto(address)
        expect(page.locator(".card")).to_have_count(31)
        page.get_by_role("button", name="969 more").click()
        expect(page.locator(".card")).to_have_count(61)
        page.get_by_role("searchbox").fill("stuck")
        expect(page.locator(".card")).to_have_count(1)
        page.locator(".card").click()
        expect(page.get_by_role("row", name="Designer")).to_contain_text("$0.04")
        page.on("dialog", lambda dialog: dialog.accept())
        page.get_by_role("button", name="Abort").click()
        expect(page.locator("h1 .badge")).to_have_text("Aborted")
    assert api.load_run(tmp_path, blocked_run.id).status == "ABORTED"


def test_card_cache_reloads_only_changed_runs_and_tolerates_damaged_run(tmp_path, monkeypatch):
    stores = [store_sample_run(tmp_path, number, "Old") for number in (1, 2, 3)]
    cache = cards.CardCache(api.create_context(tmp_path))
    cache.list_cards()
    store_sample_run(tmp_path, 2, "New", step="execute", status="RUNNING", waiting=True, backend_kind="native")
    write_files(stores[2].directory, {"state.json": "{", "state.copy.json": "{"})
    loaded_ids = []
    monkeypatch.setattr(cards, "load_run", lambda root, run_id: loaded_ids.append(run_id) or api.load_run(root, run_id))
    assert [card["badge"] for card in cache.list_cards()] == ["Damaged", "Waiting", "Passed"]
    assert loaded_ids == [stores[2].id, stores[1].id]


def test_board_rejects_requests_without_its_token_host_and_origin(tmp_path):
    run = store_sample_run(tmp_path, 1, "Paused", step="plan", status="PAUSED", done=0, notes={}, backend_kind="native")
    with serve_board(tmp_path) as address, httpx.Client(trust_env=False, timeout=60) as client:
        origin, _, token = address.partition("/?token=")
        valid_headers, answer_url = (
            {"Authorization": f"Bearer {token}", "Origin": origin},
            f"{origin}/api/runs/{run.id}/answer",
        )
        approval = {"question": "q1", "option": "approve"}

        def post_answer(headers=valid_headers, **fields):
            return client.post(answer_url, headers=headers, json=approval | fields).status_code

        assert origin.startswith("http://127.0.0.1:")
        assert "default-src 'none'" in client.get(address).headers["Content-Security-Policy"]
        assert [client.get(origin + path).status_code for path in ("/", "/api/board", "/?token=é")] == [401] * 3
        assert client.get(address, headers={"Host": "board.example"}).status_code == 403
        assert client.get(f"{origin}/api/runs/none", headers=valid_headers).status_code == 404
        assert post_answer({"Origin": origin}) == 401
        assert (
            post_answer({"Authorization": valid_headers["Authorization"]})
            == post_answer(valid_headers | {"Origin": "http://127.0.0.1:1"})
            == 403
        )
        assert [
            post_answer(question="q0"),
            post_answer(option=""),
            post_answer(option=7),
            post_answer(text="x" * 70_000),
        ] == [409, 400, 400, 413]
        assert post_answer(option="--abort") == 409
        resumed = client.post(f"{origin}/api/runs/{run.id}/resume", headers=valid_headers, json={})
        assert resumed.status_code == 400
        assert f"action 'resume' is not valid for run {run.id} with status PAUSED" in resumed.text
        assert api.load_run(tmp_path, run.id).status == "PAUSED"

        assert [post_answer(option="revise", text="--say 30"), post_answer()] == [204, 409]
        answered = api.load_run(tmp_path, run.id)
        assert (answered.status, [task for task in answered.tasks if task.status == "pending"]) == ("RUNNING", [])
