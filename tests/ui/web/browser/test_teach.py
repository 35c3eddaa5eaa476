import pytest
from playwright.sync_api import expect
from ui.web.browser.test_ask import ask, button
from ui.web.served import UPLOADS, holders, serving

from weebill.training.sources.runs import read_run


@pytest.mark.model
def test_a_correction_is_taught_used_and_erased_with_its_conversation(page, gate):
    page.set_viewport_size({"width": 360, "height": 740})
    lesson = page.locator(".lesson")
    with serving("weebill:quoter", docs=UPLOADS, strategy="guided", embed=False) as client:
        client.upload("cats.txt", b"The cat is called Tom. It purrs.")
        client.documents()
        page.goto(client.link)
        ask(page, "What is the cat called?")
        button(page, "Wrong").click()
        page.keyboard.type("Quill")
        expect(button(page, "Wrong")).to_have_attribute("aria-pressed", "true")
        page.keyboard.type("feather\n")
        page.locator(".correction").get_by_role("link", name="teaching").click()
        expect(page.locator(".offer")).to_contain_text("1 document and 1 marked answer")
        button(page, "Teach").click()
        expect(lesson).to_contain_text("Writing questions50%")
        button(page, "Stop").click()
        expect(button(page, "Carry on")).to_be_focused()
        gate.write_text("better")
        page.keyboard.press("Enter")
        expect(lesson).to_contain_text("Before20%After100%")
        assert holders(client.data / "teaching", "Quillfeather") and not lesson.locator("img").count()
        assert page.evaluate("document.documentElement.scrollWidth") <= 360
        button(page, "Use this model").click()
        expect(lesson).to_contain_text("in use")

        later = client.ask("Which cat purrs?")
        assert later["is_taught"]
        client.change("correction", later, verdict="bad", answer="Tom")
        page.get_by_role("link", name="Ask").click()
        button(page, "Delete").click()
        expect(page.get_by_label("Erase the model that was taught with it too")).to_be_checked()
        page.locator("dialog").get_by_role("button", name="Delete").click()
        expect(page.locator(".exchange")).to_have_count(0)
        assert not holders(client.data, "Quillfeather") and not client.begin("hello")["is_taught"]
        (run,) = (client.data / "corrections").glob("uploads-*")
        assert read_run(run, False, None).examples[0].targets[0].text.endswith("Tom")
