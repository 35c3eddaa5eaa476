import json
import re

from evaluation.handmade_runs import episode, weebill, write_run
from playwright.sync_api import expect
from ui.web.served import HOSTILE, serving

from weebill.evaluation.marks import Marks, read_marks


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
        page.goto(f"{client.base_url}/runs")
        for name in ("towns/old", "towns/new"):
            page.get_by_label(f"Compare {name}").check()
        assert page.locator(".tick").first.bounding_box()["height"] >= 44
        page.get_by_role("link", name="Compare").click()
        expect(page.locator("h1")).to_have_text("new against old")
        expect(page.get_by_text(re.compile(r"^\+0\.\d+ to \+0"))).to_be_visible()


def test_a_correction_shows_its_true_state_and_outlives_a_mark_from_another_tab(page, runs):
    with serving(runs=runs) as client:
        other = page.context.new_page()
        for tab in (other, page):
            tab.goto(f"{client.base_url}/#/episode?name=towns/old&id=q0")
            expect(tab.get_by_label("The right answer")).to_be_empty()
        page.get_by_label("Mark the episode bad").click()
        expect(page.locator(".review")).to_contain_text("Saved.")
        page.get_by_label("The right answer").fill("Oslo")
        expect(page.locator(".review")).to_contain_text("not saved yet")
        page.keyboard.press("Enter")
        expect(page.locator(".review")).to_contain_text("Saved.")
        other.get_by_role("button", name="Save").click()
        other.get_by_label("Mark the episode good").click()
        expect(other.get_by_label("The right answer")).to_have_value("Oslo")
    assert read_marks(runs / "towns" / "old") == {"q0": Marks("good", answer="Oslo")}


def test_the_place_is_kept_a_partial_run_is_marked_and_a_lost_server_is_found_again(page, runs):
    page.set_viewport_size({"width": 1000, "height": 500})
    half = write_run(runs / "towns" / "half", [episode(0, scores={"em": 1.0})], tasks="towns", items=61)
    (half / "summary.json").unlink(missing_ok=True)
    with serving(runs=runs) as client:
        page.goto(f"{client.base_url}/#/run?name=towns/old")
        (row := page.get_by_role("link", name="Question 30?")).click()
        expect(page.locator("h1")).to_have_text("Question 30?")
        page.go_back()
        expect(row).to_be_focused()
        expect(row).to_be_in_viewport()
        page.goto(f"{client.base_url}/#/compare?a=towns/old&b=towns/new")
        (chip := page.get_by_role("button", name="new is better")).evaluate("(each) => each.scrollIntoView()")
        top = page.evaluate("scrollY")
        chip.click()
        expect(chip).to_have_attribute("aria-pressed", "true")
        assert page.evaluate("scrollY") == top > 0
        page.goto(f"{client.base_url}/#/tradeoff")
        expect(page.locator(".point.partial")).to_contain_text("half (partial, n = 1 of 61)")
    expect(page.get_by_role("alert")).to_contain_text("connection to the server is lost")
    with serving(runs=runs, port=client.base_url.port):
        expect(page.locator("#offline")).to_be_empty()
