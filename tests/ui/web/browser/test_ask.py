import io
import re
import shutil

import pytest
from common import HANDBOOK, TWO_HOPS
from playwright.sync_api import expect
from reportlab.pdfgen.canvas import Canvas
from ui.web.served import HOSTILE, UPLOADS, serving

from weebill import tool
from weebill.testing import ScriptedModel
from weebill.training.sources.runs import read_run

DROP = """(name) => {
  const dataTransfer = new DataTransfer();
  dataTransfer.items.add(new File(["Cats purr."], name));
  document.body.dispatchEvent(new DragEvent("drop", { dataTransfer, bubbles: true, cancelable: true }));
}"""


def ask(page, text):
    expect(button(page, "Ask")).to_be_visible()
    page.get_by_label("Question").fill(text)
    page.keyboard.press("Enter")


def button(page, name):
    return page.get_by_role("button", name=name, exact=True).last


def enter(page, label, text):
    page.get_by_label(label, exact=True).fill(text)
    page.keyboard.press("Enter")


@pytest.mark.model
def test_from_nothing_to_answers_that_can_be_checked_and_corrected(page, tmp_path):
    folder = shutil.copytree(HANDBOOK, tmp_path / "handbook")
    (folder / "<img src=x>.env").write_text("DB_PASSWORD=pw-fake")
    canvas = Canvas(pdf := io.BytesIO())
    canvas.drawString(60, 300, "The lease of the workshop can be ended with ninety days of notice.")
    canvas.save()
    (folder / "lease.pdf").write_bytes(pdf.getvalue())
    answer, sheet = page.locator(".answer:not(.forming)").last, page.locator("dialog")

    def check(question, result, source, selector):
        ask(page, question)
        expect(answer.locator(".result")).to_contain_text(result)
        answer.get_by_role("button", name=source).last.click()
        expect(sheet.locator(selector).first).to_be_in_viewport()
        marked = sheet.locator(selector).all_inner_texts()
        page.keyboard.press("Escape")
        return marked

    with serving("weebill:quoter", docs=UPLOADS, strategy="guided") as client:
        page.goto(client.link)
        with page.expect_file_chooser() as chooser:
            button(page, "Add a folder").click()
        chooser.value.set_files(folder)
        expect(page.get_by_label("Uploads")).to_contain_text(
            re.compile("8 files are ready.*<img src=x>.env.*cred")
        )

        assert "Optics Group" in check(TWO_HOPS, "Banksia House", "instruments.md", "mark")[0]
        expect(answer.locator(".chain b")).to_have_text(["Optics Group", "Banksia House"])
        expect(page.get_by_label("Uploads")).to_be_hidden()
        expect(answer.locator(".sureness")).to_have_text(re.compile(r"[A-Z][a-z ,]+ \d\d%"))
        assert (
            len(check("How many staff are there in total across the groups?", "26", "Staff", ".cited")) == 4
        )
        assert check("How much notice ends the lease?", "ninety days", "lease.pdf", ".paper mark")
        assert len(check("Summarise the travel policy", "Meals", "Source 2", "mark")) == 1
        assert (
            "Pardalote" in check("Who maintains the Pardalote?", "Not found.", "Pardalote camera", "mark")[0]
        )

        button(page, "Wrong").click()
        enter(page, "The right answer", "The Sky Group")
        expect(answer).to_contain_text("kept for teaching")
        (run,) = (client.data / "corrections").glob("uploads-*")
        assert read_run(run, False, None).examples[0].targets[0].text.endswith("The Sky Group")

        page.get_by_role("link", name="Documents").click()
        button(page, "Remove handbook/lease.pdf").click()
        button(page, "Remove").click()
        expect(page.locator("tbody tr")).to_have_count(8)
        page.get_by_role("link", name="Ask").click()
        expect(answer).to_contain_text("The Sky Group")
        button(page, re.compile("lease.pdf.*ninety")).click()
        expect(sheet).to_contain_text("as it was read then")


def test_a_dropped_file_replaces_another_only_on_request(page):
    with serving(ScriptedModel([]), docs=UPLOADS, embed=False) as client:
        page.goto(f"{client.base_url}/#/ask")
        page.evaluate(DROP, "cats.txt")
        enter(page, "Code", client.link)
        expect(page.locator(".welcome")).to_contain_text("your 1 document")
        page.evaluate(DROP, "cats.txt")
        button(page, "Replace 1 file").click()
        expect(page.get_by_label("Uploads")).to_have_text("1 file is ready.")


def test_hops_read_as_a_chain_and_a_guest_sees_a_passage(page):
    replies = [
        "Thought: First the group.\nAction: search[Instruments]",
        "Thought: Now its building.\nAction: search[groups]",
        "Action: finish[Banksia House]",
    ]
    with serving(ScriptedModel(replies), docs=HANDBOOK, embed=False) as client:
        page.goto(str(client.base_url))
        ask(page, TWO_HOPS)
        expect(page.locator(".chain li")).to_contain_text(["Instruments", "groups"])
        page.locator(".chain button").first.click()
        expect(page.locator("dialog mark")).to_contain_text("Mount Tarrel")


def test_approving_refusing_stopping_and_an_outage(page, client, model):
    answers, box = page.locator(".answer:not(.forming)"), page.get_by_label("Question")
    page.goto(str(client.base_url))
    ask(page, "order bolts")
    button(page, "Refuse").click()
    expect(answers).to_have_text(
        ['Nothing was carried out.order(item="bolts") did not run: it was not approved.']
    )
    expect(box).to_be_focused()

    ask(page, "order nuts")
    button(page, "Approve").click()
    enter(page, "Code", "wrong")
    expect(page.locator("dialog")).to_contain_text("That is not the code.")
    enter(page, "Code", client.link)
    expect(answers.last).to_contain_text('order(item="nuts") ran. Its result: Ordered.')

    ask(page, "order nails")
    expect(page.get_by_label("Approval")).to_contain_text("itemnailsfrom your request")
    button(page, "Stop").click()
    expect(answers.last).to_contain_text("Stopped.")
    expect(box).to_be_focused()
    expect(box).to_have_value("order nails")
    box.clear()
    page.get_by_role("link", name="weebill").focus()
    page.keyboard.type("break\n")
    expect(answers.last).to_contain_text("The model is down.")
    expect(box).to_have_value("break")
    assert model.orders == ["nuts"]


def test_an_approval_says_when_it_is_a_repeat(page):
    @tool(side_effects=True)
    def refund(amount: int) -> str:
        raise ValueError("The bank is closed.")

    call = "Action: refund(amount=20)"
    with serving(ScriptedModel([call, call, "Action: finish[Refunded.]"]), tools=[refund]) as client:
        page.goto(client.link)
        ask(page, "Refund 20.")
        button(page, "Approve").click()
        expect(page.get_by_label("Approval")).to_contain_text("This is a repeat. refund(amount=20) failed")
        button(page, "Refuse").click()
        expect(page.get_by_label("Actions")).to_contain_text("A repeat of refund(amount=20) was held back.")
        assert "code=" not in page.url


def test_a_diff_is_approved_and_undone(page, tmp_path):
    answer = "Written.\n```diff\n@@ -0,0 +1 @@\n+milk\n```\nRead it."
    replies = ['Action: write(path="a.txt", content="milk")', f"Action: finish(answer={answer!r})"]
    with serving(ScriptedModel(replies), workspace=tmp_path, jobs=1) as client:
        page.goto(client.link)
        ask(page, "Write milk.")
        expect(page.locator(".changes .good")).to_have_text(["+milk"])
        page.reload()
        other = client.begin("Wait behind it.")
        expect(page.get_by_role("timer")).to_have_text(re.compile(r"[45]:\d\d"))
        client.change("stop", other)
        expect(page.get_by_label("Approval")).to_contain_text("It waits for you while the server runs.")
        button(page, "Approve").click()
        expect(page.locator(".result .changes .good")).to_have_text(["+milk"])
        expect(page.get_by_label("Actions")).to_have_text('write(path="a.txt") ran.')
        button(page, "Undo the changes to files").click()
        expect(page.locator(".undo")).to_contain_text("Undone. Removed a.txt.")
    assert not list(tmp_path.iterdir())


def test_a_conversation_outlives_a_reload_and_a_restart_with_another_key(page, model, tmp_path):
    page.set_viewport_size({"width": 360, "height": 740})
    with serving(model, data=tmp_path / "data", key="sesame") as client:
        page.goto(client.link)
        enter(page, "Key", "sesame")
        ask(page, f"hold {HOSTILE}")
        assert model.holding.acquire(timeout=60)
        page.wait_for_url(re.compile("id="))
        page.get_by_label("Question").fill("A draft")
        page.reload()
        expect(page.get_by_label("Question")).to_have_value("A draft")
        expect(page.locator(".forming")).to_have_text("Let me see.")
        model.release.set()
        ask(page, "order bolts")
        expect(button(page, "Approve")).to_be_visible()
        assert page.locator(".exchanges img, main script").count() == 0
        assert page.evaluate("document.documentElement.scrollWidth") <= 360
    with serving(model, data=tmp_path / "data", key="other", port=client.base_url.port):
        enter(page, "Key", "other")
        button(page, "Approve").click()
        expect(page.get_by_label("Actions")).to_contain_text("Ordered.")

        button(page, "Rename").click()
        enter(page, "Title", "Supplies")
        expect(page.locator(".over h1")).to_have_text("Supplies")
        button(page, "Export").click()
        with page.expect_download() as download:
            button(page, "Markdown").click()
        assert download.value.suggested_filename == "Supplies.md"
        assert "## order bolts" in download.value.path().read_text()
        button(page, "Conversations").click()
        page.get_by_label("Search conversations").fill("nuts")
        expect(page.locator("aside")).to_contain_text("None has those words.")
        page.get_by_label("Search conversations").fill("bolts")
        page.get_by_role("link", name="Supplies").click()
        button(page, "Delete").click()
        page.locator("dialog").get_by_role("button", name="Delete").click()
        expect(page.locator(".exchange")).to_have_count(0)
    assert model.orders == ["bolts"]
