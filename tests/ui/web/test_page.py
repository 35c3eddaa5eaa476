"""The page, in a real browser."""

import json
import shutil

import pytest
from common import HANDBOOK
from evaluation.handmade_runs import episode, weebill
from playwright.sync_api import expect, sync_playwright
from ui.web.served import CODE, HOSTILE, serving

from weebill import tool
from weebill.evaluation.marks import Marks, read_marks
from weebill.testing import ScriptedModel

OFFLINE = ["--disable-background-networking", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"]

expect.set_options(timeout=60_000)


@pytest.fixture(scope="module")
def browser():
    if not (program := shutil.which("chromium") or shutil.which("chromium-browser")):
        pytest.skip("Chromium is not installed. On Debian: apt install chromium")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=[*OFFLINE, "--no-proxy-server"])


@pytest.fixture
def page(browser):
    """A script error or a breach of the security policy fails the test."""
    page, faults = browser.new_page(reduced_motion="reduce"), []
    page.set_default_timeout(60_000)
    page.on("pageerror", lambda error: faults.append(str(error)))
    page.on("console", lambda said: "Content Security Policy" in said.text and faults.append(said.text))
    yield page
    assert page.title() != "owned"
    page.close()
    assert faults == []


def ask(page, text):
    page.get_by_label("Question").fill(text)
    page.keyboard.press("Enter")


def test_a_citation_opens_its_passage_with_the_quote_highlighted(page):
    replies = [
        "Thought: Find it.\nSearch: Who maintains the Kestrel telescope?",
        "Note: The Optics Group does [1].",
        "Thought: Done.\nStop",
        "Answer: The Kestrel telescope is maintained by the Optics Group [1].",
        *["Yes."] * 2,
    ]
    with serving(ScriptedModel(replies), docs=HANDBOOK, strategy="research", key="sesame") as client:
        page.goto(str(client.base_url))
        page.get_by_label("Key", exact=True).fill("sesame")
        page.keyboard.press("Enter")
        ask(page, "Who maintains the Kestrel telescope?")
        page.get_by_role("button", name="Source 1").click()
        expect(page.locator(".part .label")).to_contain_text(["Thought", "Action", "Observation", "Draft"])
        expect(page.locator("dialog mark")).to_have_text("It is maintained by the Optics Group.")
        expect(page.locator("dialog")).to_contain_text("It surveys near-Earth")
        expect(page.locator("dialog")).to_contain_text("lines 7-8 · Kestrel telescope")


def test_the_first_answer_says_what_was_left_out_of_the_documents(page, folder):
    docs = folder({"a.md": "Cats purr.", "<img src=x>.env": "DB_PASSWORD=pw-fake"})
    with serving(ScriptedModel(["Action: finish[purr]"] * 2), docs=docs, embed=False) as client:
        page.goto(str(client.base_url))
        for count in (1, 2):
            ask(page, "What do cats do?")
            expect(page.locator(".answer")).to_have_count(count)
        expect(page.locator(".notice")).to_contain_text(["Skipped <img src=x>.env: a file of credentials"])
        expect(page.locator(".notice")).to_have_count(1)


def test_approving_refusing_stopping_and_an_outage(page, client, model):
    results = page.locator(".answer .result")
    page.goto(str(client.base_url))
    ask(page, "order bolts")
    page.get_by_role("button", name="Approve").click()
    expect(page.get_by_role("alert")).to_contain_text("takes the code")
    page.get_by_role("button", name="Refuse").click()
    expect(results).to_have_text([refused := 'order(item="bolts") did not run: it was not approved.'])

    page.goto(f"{client.base_url}/#/?code={CODE}")
    ask(page, "order nuts")
    page.get_by_role("button", name="Approve").click()
    expect(results).to_have_text([refused, "nuts"])
    assert CODE not in page.url

    ask(page, "order nails")
    expect(page.get_by_label("Approval", exact=True)).to_contain_text("order[nails]")
    page.keyboard.press("Escape")
    expect(page.locator(".answer").last).to_contain_text("was stopped")
    ask(page, "break")
    expect(page.locator(".answer").last).to_contain_text("The model is down.")
    assert model.orders == ["nuts"]


def test_an_approval_shows_sources_and_says_when_it_is_a_repeat(page):
    @tool(side_effects=True)
    def refund(amount: int) -> str:
        raise ValueError("The bank is closed.")

    call = "Action: refund(amount=20)"
    with serving(ScriptedModel([call, call, "Action: finish[Refunded.]"]), tools=[refund]) as client:
        page.goto(f"{client.base_url}/#/?code={CODE}")
        ask(page, "Refund 20.")
        card = page.get_by_label("Approval", exact=True)
        expect(card).to_contain_text("amount: your request")
        page.get_by_role("button", name="Approve").click()
        expect(card).to_contain_text("This is a repeat. refund(amount=20) failed")
        page.get_by_role("button", name="Refuse").click()
        expect(page.locator(".result")).to_contain_text("A repeat of refund(amount=20) was held back.")


def test_a_run_is_filtered_followed_live_and_reviewed_by_keyboard(page, runs):
    with serving(runs=runs) as client:
        page.goto(str(client.base_url))
        page.get_by_role("link", name="towns/old").click()
        page.get_by_role("button", name="wrong").click()
        page.get_by_role("searchbox").fill("question 4")
        expect(page.locator("tbody tr")).to_have_count(10)
        page.reload()
        expect(page.locator("tbody tr")).to_have_count(10)
        with (runs / "towns" / "old" / "episodes.jsonl").open("a") as lines:
            lines.write(json.dumps(episode(400, scores={"em": 0})) + "\n")
        expect(page.locator("tbody tr")).to_have_count(11)
        for keys, heading in ((["j", "Enter"], "Question 4?"), (["j"], "Question 14?")):
            for key in keys:
                page.keyboard.press(key)
            expect(page.locator("h1")).to_have_text(heading)
        page.keyboard.type("cOslo\nb")
        expect(page.get_by_label("Mark the episode bad")).to_have_attribute("aria-pressed", "true")
    assert read_marks(runs / "towns" / "old") == {"q14": Marks("bad", answer="Oslo")}


def test_an_episode_shows_its_prompt_and_hostile_text_stays_text(page, runs, tmp_path):
    with serving(runs=runs) as client:
        page.goto(f"{client.base_url}/#/run?name=played")
        page.get_by_role("link", name="Who maintains").click()
        expect(page.locator(".thought .text")).to_have_text(HOSTILE)
        page.get_by_text("Prompt and raw reply").last.click()
        expect(page.locator(".turn")).to_contain_text([HOSTILE, "search[Instruments]", "Mount Tarrel"])
        page.get_by_label("Mark step 2 bad").click()
        expect(page.locator(".review")).to_contain_text("Saved.")
        assert page.locator("main img, main script").count() == 0
    assert read_marks(runs / "played") == {"a/b ?#&": Marks(steps={1: "bad"})}
    weebill("show", runs / "played", "--html", tmp_path / "report.html")
    page.goto((tmp_path / "report.html").as_uri())
    page.get_by_text("Who maintains").click()
    expect(page.locator(".thought .text")).to_have_css("font-style", "italic")


def test_every_view_has_an_address_and_fits_a_phone(page, runs):
    page.set_viewport_size({"width": 360, "height": 740})
    with serving(runs=runs) as client:
        for address, selector, words in [
            ("runs", "main", "0.983"),
            ("run?name=played", "main", "Optics Group"),
            ("compare?a=towns/old&b=towns/new", "main", "+0.483"),
            ("episode?name=towns/old&id=q0", "aside", "no search"),
            ("pair?a=towns/old&b=towns/new&id=q0", ".sides", "Bergen"),
            ("tradeoff", ".plot", "towns/new: 0.983"),
            ("improve?name=better", ".plot", "m1: 0.750"),
            ("episode?name=played&id=nobody", ".empty", "no episode"),
            ("ask", ".empty", "No model is loaded"),
            ("nowhere", ".empty", "No such page"),
        ]:
            page.goto(f"{client.base_url}/#/{address}")
            expect(page.locator(selector)).to_contain_text(words)
            assert page.evaluate("document.documentElement.scrollWidth") <= 360, address
        assert (
            page.evaluate("import('./static/scripts/format.js').then((m) => m.count(1234567))") == "1,234,567"
        )
        page.keyboard.press("r")
        for name in ("towns/old", "towns/new"):
            page.get_by_label(f"Compare {name}").check()
        page.get_by_role("link", name="Compare").click()
        expect(page.locator("h1")).to_have_text("new against old")
