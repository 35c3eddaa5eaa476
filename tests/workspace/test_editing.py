import json

import pytest
from common import play
from hypothesis import given, settings
from hypothesis import strategies as st

from weebill import Agent
from weebill.kernel.parsing import DEFAULT_REASONING_TAGS
from weebill.testing import ScriptedModel
from weebill.workspace import prompts
from weebill.workspace.excerpts import FileExcerpt, excerpts
from weebill.workspace.moves import offered_moves
from weebill.workspace.project import Project
from weebill.workspace.prompts import Move
from weebill.workspace.restoring import completed

SUMS = "import math\n\n\ndef double(x):\n    return x + 2\n\n\ndef half(x):\n    return x / 2\n"
FIXED = SUMS.replace("x + 2", "x * 2")
CHECK = "grep -q 'x . 2' sums.py && grep -c 'x [*] 2' sums.py || { echo double is wrong; exit 1; }"
SITE = {
    "package.json": json.dumps({"dependencies": {"react": "19"}, "devDependencies": {"vite": "7"}}),
    "index.html": '<div id="root"></div><script type="module" src="/src/main.jsx"></script>',
    "src/main.jsx": "import Home from './Home'\nimport Theme from './Theme'\nr(<Theme><Home /></Theme>)",
    "src/Home.jsx": "export default function Home() {\n  return <p>Hi</p>\n}\n",
    "src/Theme.jsx": "export default ({ children }) => children\n",
    "src/App.jsx": "export default function App() {}\n",
    "src/components/Logo.jsx": "export default function Logo() {}\n",
}


@pytest.fixture
def project(tmp_path):
    def write(files):
        for name, text in files.items():
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name).write_bytes(text.encode())
        return tmp_path

    return write


def work(root, task, replies, approve=lambda proposal: True, **options):
    return play(replies, task, workspace=root, approve=approve, **{"max_steps": 16} | options)


def block(code):
    return f"Here it is:\n```python\n{code}\n```\nI hope that helps."


def tools_of(episode):
    return [step.action.tool if step.action else step.kind for step in episode.steps]


def test_a_rewrite_becomes_the_smallest_edit(project):
    root = project({"sums.py": SUMS.replace("\n", "\r\n"), "other.py": "pass\n"})
    squeezed = FIXED.replace("\n\n\n", "\n\n")
    episode, model = work(root, "Fix double in sums.py.", [block(squeezed)], check_command=CHECK)
    assert tools_of(episode) == ["read", "edit", "finish"]
    edit = {"path": "sums.py", "old": "    return x + 2\n", "new": "    return x * 2\n"}
    assert (episode.steps[1].action.arguments, episode.steps[1].approved) == (edit, True)
    assert (episode.end, episode.answer) == ("finished", "Changed sums.py.")
    assert (root / "sums.py").read_bytes().decode() == FIXED.replace("\n", "\r\n")
    assert "```python\ndef double(x):\n    return x + 2\n```" in model.prompts[0]


@pytest.mark.parametrize(
    ("task", "draft", "result"),
    [
        ("Fix double.", "def double(x):\n    return x * 2", FIXED),
        ("Add one.", "def one():\n    return 1", f"{SUMS}\n\ndef one():\n    return 1\n"),
        ("Remove half.", "def double(x):\n    return x + 2", SUMS[: SUMS.index("\n\ndef half")]),
        ("Drop unused imports.", SUMS.removeprefix("import math").strip(), SUMS[SUMS.index("def") :]),
        (
            "Rename half to halve.",
            "def halve(x):\n    return x / 2",
            SUMS.replace("half", "halve"),
        ),
    ],
)
def test_what_the_model_forgot_is_put_back_unless_it_was_meant_to_go(task, draft, result):
    assert completed("sums.py", FileExcerpt("", SUMS, ""), draft, task) == result


def test_of_a_long_file_only_the_method_is_shown_and_changed(project):
    filler = "".join(f"def step_{n}(level):\n    return level + {n}\n\n\n" for n in range(40))
    tank = "class Tank:\n    def fill(self):\n        pass\n\n    def drain(self):\n        pass\n"
    text = f'"""Tanks."""\n{filler}{tank}'
    root = project({"tank.py": text})
    reply = block(
        "import math\nclass Tank:\n    size = 1\n    def fill(self):\n        self.level = math.inf"
    )
    _, model = work(root, "Tank.fill should raise the level.", [reply])
    assert "def fill(self):\n    pass\n```" in model.prompts[0] and "step_" not in model.prompts[0]
    expected = text.replace("pass", "self.level = math.inf", 1).replace('."""\n', '."""\nimport math\n\n')
    assert (root / "tank.py").read_text() == expected


def test_markdown_keeps_its_own_fences_and_gains_no_chatter(project):
    root = project({"use.md": "# Use\n\n```sh\nmake\n```\n"})
    work(
        root, "Add a warning to use.md.", ["````markdown\n# Use\n\n```sh\nmake\n```\nSlow!\n```\nI added it."]
    )
    assert (root / "use.md").read_text() == "# Use\n\n```sh\nmake\n```\nSlow!\n"


def test_bad_drafts_are_not_saved_and_the_next_is_sampled_differently(project):
    root = project({"sums.py": SUMS})
    drafts = [SUMS, "def double(x:", "# ... rest of the code", FIXED]
    episode, model = work(root, "Fix sums.py.", map(block, drafts))
    assert tools_of(episode) == ["read", "draft", "draft", "draft", "edit", "finish"]
    assert "not valid" in model.prompts[2] and (root / "sums.py").read_text() == FIXED
    assert [request.temperature > 0 for request in model.requests] == [False, False, True, True]
    assert len({request.seed for request in model.requests}) == 4


def test_a_failed_check_goes_back_to_the_model(project):
    root = project({"sums.py": SUMS})
    drafts = [SUMS.replace("x + 2", "x - 2"), SUMS.replace("x + 2", "x % 2"), FIXED]
    episode, model = work(root, "Fix double.", map(block, drafts), check_command=CHECK)
    assert tools_of(episode) == ["read", *["edit", "finish"] * 3] and episode.end == "finished"
    assert "double is wrong" in model.prompts[1] and "x - 2" in model.prompts[1]
    assert "x + 2" in model.prompts[2], "the third try starts afresh"


@pytest.mark.parametrize("max_steps", [1, 2, 3, 4, 16])
def test_work_that_fails_its_check_never_has_an_answer(project, max_steps):
    root = project({"sums.py": SUMS})
    drafts = [block(SUMS.replace("x + 2", "x - 2"))] * 9
    episode, _ = work(root, "Fix double.", drafts, check_command=CHECK, max_steps=max_steps)
    assert episode.answer is None and episode.end in ("step_limit", "not_found")


@pytest.mark.parametrize(("check", "answer"), [(CHECK, "Changed sums.py."), (None, None)])
def test_at_a_limit_only_a_check_can_show_that_the_work_is_done(project, check, answer):
    episode, _ = work(
        project({"sums.py": SUMS}), "Fix double.", [block(FIXED)], check_command=check, max_steps=2
    )
    assert (episode.answer, episode.end) == (answer, "step_limit")


def test_a_check_that_passes_anyway_does_not_make_nothing_into_something(project):
    episode, _ = work(project({"sums.py": SUMS}), "Fix double.", [block(SUMS)] * 9, check_command="true")
    assert (episode.answer, episode.end) == (None, "not_found")


def test_a_refusal_ends_the_work(project):
    root = project({"sums.py": SUMS})
    episode, _ = work(root, "Fix double.", [block(FIXED)], approve=None)
    assert episode.steps[1].approved is False and episode.answer is None
    assert (root / "sums.py").read_text() == SUMS


def test_a_new_component_goes_with_its_kind_and_into_the_page_that_is_rendered(project):
    root = project(SITE)
    footer = "export default function Footer() {\n  return <footer />\n}"
    home = "import Footer from './%s'\nexport default function Home() {\n  return <Footer />\n}"
    plan = "create src/components/Footer.jsx\nedit src/Home.jsx\nedit index.html"
    replies = [plan, block(footer), block(home % "Foot"), block(home % "components/Footer")]
    episode, model = work(root, "Create Footer.jsx and show it on the page.", replies)
    assert episode.answer == "Created src/components/Footer.jsx. Changed src/Home.jsx."
    assert "Vite, React" in episode.briefing and footer in model.prompts[2]
    assert "./components/Footer" in (root / "src/Home.jsx").read_text()


def test_a_question_is_answered_from_the_file_that_matches(project):
    root = project({"sums.py": SUMS, "net.py": "RETRIES = 4\n"})
    episode, model = work(root, "What is the limit on retries?", ["Answer: 4"], approve=pytest.fail)
    assert (tools_of(episode), episode.answer) == (["read", "finish"], "4")
    assert "RETRIES = 4" in model.prompts[0]


def test_a_command_that_fails_is_planned_again_and_its_output_is_reported(project):
    replies = ["run kat n.txt", "run wc -l < n.txt", "Answer: 3 lines"]
    episode, model = work(project({"n.txt": "a\nb\nc\n"}), "How many lines has n.txt?", replies)
    assert "kat: command not found" in model.prompts[1] and "```\n3\n```" in model.prompts[2]
    assert episode.answer == "3 lines"


@pytest.mark.parametrize("strategy", ["guided", "react"])
def test_a_model_may_call_the_tools_itself(project, strategy):
    root = project({"sums.py": SUMS})
    calls = ["read[sums.py]", "finish[ok]", 'edit(path="sums.py", old="x + 2", new="x * 2")', "finish[ok]"]
    replies = [f"Action: {call}" for call in calls]
    episode, model = work(root, "Fix double.", replies, check_command=CHECK, strategy=strategy)
    assert (episode.end, episode.answer) == ("finished", "ok") and "double is wrong" in model.prompts[2]


@pytest.mark.parametrize(
    ("task", "moves"),
    [
        ("Can you make half round down?", "edit sums.py"),
        ("Why is half slow? Make it faster.", "edit sums.py"),
        ("What does half return?", "read sums.py, read use.py"),
        ("Rename half() to halve().", "edit sums.py, edit use.py"),
        ("Make tests/test_sums.py pass.", "edit sums.py"),
        ("Write test_use.py for use.py.", "create tests/test_use.py, edit use.py"),
        ("Rename use.py to main.py", "run "),
        ("Delete the print in use.py", "edit use.py"),
        ("Run use.py and fix it.", "edit use.py, run "),
        ("How do I use half", "read sums.py, read use.py"),
        ("Do we use half?", "read sums.py, read use.py"),
        ("What does use.py read and write?", "read use.py"),
        ("Read use.py and sums.py and fix them.", "edit use.py, edit sums.py"),
        ("Use reply.json() and .lower() in use.py.", "edit use.py"),
        ("Add a title to the README.", "edit README.md"),
    ],
)
def test_the_moves_on_offer(project, task, moves):
    root = project(
        {"sums.py": SUMS, "use.py": "print(half(4))", "tests/test_sums.py": "import sums", "README.md": "Hi"}
    )
    offered, _ = offered_moves(Project(root), task)
    assert sorted(f"{move.verb} {move.target}" for move in offered) == sorted(moves.split(", "))


HALF, DOUBLE = "def half(x):\n    return x / 2", "def double(x):\n    return x + 2"
SCRIPT = f"# Licence.\n\nfrom math import pi\n\n\n{HALF}\n\n\nshow(half(pi))\n"
CART = "class Cart:\n    size: int\n\n    def add(self):\n        pass\n\n    def pay(self):\n        pass\n"
CLEAR = "    def clear(self):\n        pass"


@pytest.mark.parametrize(
    ("text", "task", "draft", "result"),
    [
        (SUMS, "Remove the print in double.", DOUBLE, SUMS),
        (SUMS, "Fix the dropdown.", DOUBLE, SUMS),
        (SUMS, "Replace + with * in double and half.", DOUBLE.replace("+", "*"), FIXED),
        (SUMS, "half is slow. Remove it.", DOUBLE, f"import math\n\n\n{DOUBLE}\n"),
        (SUMS, "Rename half to cut and use it in double.", "cut = 1", SUMS.replace(HALF, "cut = 1")),
        (SCRIPT, "Fix the bug.", HALF.replace("/", "//"), SCRIPT.replace("/", "//")),
        (SCRIPT, "Fix the bug.", f"{HALF}\n\n\nshow(half(3))", SCRIPT.replace("(pi)", "(3)")),
        (
            SCRIPT,
            "Add E.",
            "from math import e",
            SCRIPT.replace("pi\n\n\n", "pi\n\n\nfrom math import e\n\n\n"),
        ),
        ("print(1)\n", "Log it instead.", "log(1)", "log(1)\n"),
        ("go()\n", "Put it in main.", "def main():\n    go()", "def main():\n    go()\n"),
        (CART, "Add clear.", f"class Cart:\n{CLEAR}", f"{CART}\n{CLEAR}\n"),
        (CART, "Remove Cart.pay.", CART.partition("\n\n    def pay")[0], CART.partition("\n    def pay")[0]),
        ("class Cart:\n    pass\n", "Add clear.", f"class Cart:\n{CLEAR}", f"class Cart:\n{CLEAR}\n"),
    ],
)
def test_a_fragment_takes_nothing_else_with_it(text, task, draft, result):
    def lines(code):
        return [line for line in code.split("\n") if line]

    assert lines(completed("a.py", FileExcerpt("", text, ""), draft, task)) == lines(result)


def test_each_javascript_import_is_put_back():
    head = 'import { a } from "./a.js";\nimport { b } from "./b.js";\n'
    draft = 'import { c } from "./b.js";\n\nfunction go() {\n  return a + b + c;\n}'
    text = f"{head}\nfunction go() {{\n  return a + b;\n}}\n"
    assert completed("go.js", FileExcerpt("", text, ""), draft, "Add c.") == f"{head}\n{draft}\n"


def test_a_new_import_goes_below_the_licence_and_the_future(project):
    head = '# Licence.\n\n"""Sums."""\n\nfrom __future__ import annotations\n\n'
    root = project({"a.py": f"{head}{HALF}\n"})
    work(root, "Fix half.", [block(f"import math\n\n{HALF}.0")])
    assert (root / "a.py").read_text() == f"{head}import math\n\n{HALF}.0\n"


KEYS = {f"key_{n}": "x" * 30 for n in range(36)} | {"port": 1}
PROSE = "".join(f"Paragraph {n} is about nothing much at all.\n\n" for n in range(40))


@pytest.mark.parametrize(
    ("text", "task"),
    [
        ("Name: birds\nOwner: Ada\nVersion: 1\n", "Replace version 1 with 2 in a.txt."),
        ("Name: birds\nOwner: Ada\nVersion: 1\n", "Give the movie in a.txt version 2."),
        (f"{PROSE}Name: birds\nOwner: Ada\nVersion: 1\n", "Raise the version in a.txt."),
    ],
    ids=["replace", "movie", "long"],
)
def test_one_line_does_not_take_the_place_of_many(project, text, task):
    root = project({"a.txt": text})
    episode, _ = work(root, task, [block("Version: 2")] * 12)
    assert episode.answer is None and (root / "a.txt").read_text() == text


@pytest.mark.parametrize(
    ("name", "text", "task", "old", "new"),
    [
        ("a.json", json.dumps(KEYS, indent=2), "port", ": 1", ": 2"),
        ("a.yml", "all:\n" + "".join(f"  {k}: {v}\n\n" for k, v in KEYS.items()), "port", "1", "2"),
        ("a.md", f"{'Long words. ' * 40}\n" * 8 + "The port is 1.\n", "port", "1", "2"),
        ("a.md", f"{PROSE}Run this:\n```sh\nserve --port 1\n\nwait\n```\n", "port", "1", "2"),
        ("a.py", "def f(v):\n    for x in v:\n        x()\n        return\n", "bug", "    return", "return"),
    ],
    ids=["last keys", "indented", "long lines", "half a fence", "only indentation"],
)
def test_any_part_of_a_file_can_be_changed(project, name, text, task, old, new):
    root, task = project({name: text}), f"Fix the {task} in {name}."
    shown = excerpts(text, task)[0].shown
    episode, _ = work(root, task, [f"````\n{shown.replace(old, new)}\n````"])
    assert episode.answer and (root / name).read_text() == new.join(text.rsplit(old, 1))


def test_starting_afresh_keeps_what_the_user_changed_meanwhile(project):
    root, checks = project({"sums.py": SUMS}), []

    def meddle(step):
        checks.append(step.error)
        if checks.count("The check failed.") == 1 and step.error:
            (root / "sums.py").write_text((root / "sums.py").read_text() + "MINE = 1\n")

    drafts = [block(DOUBLE.replace("+", sign)) for sign in "-%*"]
    episode, _ = work(root, "Fix double.", drafts, check_command=CHECK, on_step=meddle)
    assert episode.answer and (root / "sums.py").read_text() == f"{FIXED}MINE = 1\n"


def test_a_check_is_not_made_to_pass_by_changing_it(project):
    root = project({"sums.py": SUMS, "test_sums.py": "assert 0\n"})
    replies = ["edit sums.py", *(block(f"{DOUBLE}{n}") for n in range(20))]
    work(root, "Fix sums.py to suit test_sums.py.", replies, check_command="! grep assert test_sums.py")
    assert (root / "test_sums.py").read_text() == "assert 0\n"


def test_what_could_not_be_created_is_not_put_in_another_file(project):
    root = project({"sums.py": SUMS})
    replies = ["create test_sums.py", *[block("def (")] * 3, block("import sums")]
    episode, _ = work(root, "Write test_sums.py for sums.py.", replies)
    assert episode.answer == "Created test_sums.py." and (root / "sums.py").read_text() == SUMS


def test_a_plan_goes_on_after_a_command(project):
    root = project({"sums.py": SUMS})
    episode, _ = work(
        root, "Fix double and run it.", ["run touch ran\nedit sums.py\nrun touch too", block(FIXED)]
    )
    assert tools_of(episode) == ["thought", "bash", "read", "edit", "bash", "finish"]


def test_a_new_script_may_have_a_usage_line_and_any_spelling_of_its_path(project):
    root = project({})
    replies = ["create ./go.sh", block("#!/bin/sh\n# Usage: go"), block("#!/bin/sh\n# Usage: go\necho ok")]
    episode, model = work(root, "Create a script that says ok.", replies, check_command="grep ok go.sh")
    assert episode.answer == "Created go.sh." and model.requests[1].stop == ("\n```\n",)


@pytest.mark.parametrize(
    ("opener", "closer"), [("<think>\n", "\n</think>\n"), ("", "\n</think>\n"), ("", "[/THINK]\n")]
)
def test_what_a_model_only_considered_is_not_saved(project, opener, closer):
    root = project({"sums.py": SUMS})
    work(root, "Fix double.", [f"{opener}{block(DOUBLE + '0')}{closer}{block(FIXED)}"])
    assert (root / "sums.py").read_text() == FIXED


def test_nor_is_what_it_considered_between_tags_of_its_own(project):
    root = project({"sums.py": SUMS})
    model = ScriptedModel([f"<plan>\n{block(DOUBLE + '0')}\n</plan>\n{block(FIXED)}"])
    model.reasoning_tags = [("<plan>", "</plan>")]
    with Agent(model, workspace=root, approve=lambda proposal: True) as agent:
        agent.run("Fix double.")
    assert (root / "sums.py").read_text() == FIXED


def test_a_text_about_reasoning_tags_keeps_them(project):
    root, text = project({"use.md": "# Use\n"}), "# Use\n\n```\n<think>Hm.</think>\nYes.\n```\n"
    work(root, "Add an example to use.md.", [f"````markdown\n{text}````"])
    assert (root / "use.md").read_text() == text


def test_a_check_that_cant_run_is_no_fault_of_the_code(project):
    episode, _ = work(project({"sums.py": SUMS}), "Fix double.", [block(FIXED)], check_command="pytset -q")
    assert episode.end == "error" and "no program called pytset" in episode.error


@pytest.mark.model
def test_a_real_model_plans_only_what_is_on_offer(project, tiny):
    root = project({"a.txt": "one\n", "b.txt": "two\n"})
    agent = Agent(tiny, workspace=root, max_steps=1, force_answer=False)
    plan = agent.run("Add a line to a.txt and b.txt.").steps[0]
    assert set(plan.reply.split("\n")) <= {"edit a.txt", "edit b.txt"} and plan.thought


@pytest.mark.parametrize(
    "task",
    [
        "When x is given, make double return twice x.",
        "Read the factor in sums.py from an environment variable.",
        "Please list both terms in sums.py instead of one.",
    ],
)
def test_an_order_that_opens_like_a_question_is_carried_out(project, task):
    root = project({"sums.py": SUMS})
    episode, _ = work(root, task, [block(FIXED)])
    assert (episode.answer, (root / "sums.py").read_text()) == ("Changed sums.py.", FIXED)


def test_markdown_in_a_short_fence_keeps_its_own_blocks(project):
    text = "# Tool\n\n```sh\nmake\n```\n\n## Licence\n\nIt is free.\n"
    root = project({"README.md": text.replace("free", "fre")})
    work(root, "Fix the typo in README.md.", [f"Here:\n```markdown\n{text}```\nDone."])
    assert (root / "README.md").read_text() == text


@pytest.mark.parametrize("check", ["nowhere", ".venv/bin/pytest", "python3 -m nowhere -q"])
def test_a_check_that_cannot_run_leaves_the_first_edit_alone(project, check):
    root = project({"sums.py": SUMS})
    episode, _ = work(root, "Fix double in sums.py.", [block(FIXED), block(SUMS)], check_command=check)
    assert (episode.end, (root / "sums.py").read_text()) == ("error", FIXED)


def test_a_setter_that_was_left_out_is_put_back(project):
    getter = "class Box:\n    @property\n    def size(self):\n        return self._size\n"
    setter = "\n    @size.setter\n    def size(self, size):\n        self._size = size\n"
    root, changed = project({"box.py": getter + setter}), getter.replace("_size", "_size or 0")
    work(root, "Make size return 0 if unset in box.py.", [block(changed)])
    assert (root / "box.py").read_text() == changed + setter


def test_a_file_outside_is_refused_and_no_other_is_changed_instead(project):
    root = project({"sums.py": SUMS})
    episode, _ = work(root, "Fix double in ../sums.py.", [block(FIXED)])
    assert (episode.answer, (root / "sums.py").read_text()) == (None, SUMS)
    assert "outside" in episode.steps[0].error


def test_white_space_in_a_string_is_a_change(project):
    root = project({"hello.js": "export const hello = 'Hello,  world'\n"})
    work(root, "Fix the greeting in hello.js.", [block("export const hello = 'Hello, world'")])
    assert "Hello, world" in (root / "hello.js").read_text()


def test_a_file_that_has_grown_must_be_read_to_its_end_again(project):
    read, root = 'read(path="sums.py")', project({"sums.py": SUMS})
    calls = [read, 'bash(command="seq 3000 > sums.py")', read, 'write(path="sums.py", content="x")']
    episode, _ = work(root, "Rewrite it.", [f"Action: {each}" for each in calls], strategy="act", max_steps=4)
    assert "read on from line" in episode.steps[3].error


@pytest.mark.parametrize("name", ["formatDate", "iframe", "switchTab", "catchAll", "showDate"])
def test_a_method_is_put_back_whatever_its_name_starts_with(name):
    kept = f"  {name}(d) {{\n    return d;\n  }}\n"
    text = f"class A {{\n{kept}\n  size() {{\n    return 1;\n  }}\n}}\n"
    draft = "class A {\n  count() {\n    return 1;\n  }\n}"
    assert kept in completed("a.js", FileExcerpt("", text, ""), draft, "Rename size to count.")


def test_packages_are_not_checked_without_a_manifest_at_the_top(project):
    root = project({"web/package.json": "{}", "web/Home.jsx": SITE["src/Home.jsx"]})
    new = f"import React from 'react'\n{SITE['src/Home.jsx'].replace('Hi', 'Hello')}"
    work(root, "Say Hello in web/Home.jsx.", [block(new)])
    assert "import React" in (root / "web/Home.jsx").read_text()


OFFERED = [Move("edit", "my_sums.py"), Move("create"), Move("run")]


@pytest.mark.parametrize(
    ("reply", "plan"),
    [
        ("**edit my_sums.py**\n**run ls**", "edit my_sums.py; run ls"),
        ("1) **Edit** `my_sums.py`\n2) Run: `ls`", "edit my_sums.py; run ls"),
        ("```\n- `edit my_sums.py`\n* create **new.py**\n```", "edit my_sums.py; create new.py"),
        ("edit my\\_sums.py\r\nrun ls\r\n", "edit my_sums.py; run ls"),
        ("run ls **/*.py\nrun echo `date` a\\_b", "run ls **/*.py; run echo `date` a\\_b"),
        ("Edit my_sums.py\nRun the tests afterwards.\nCreate nothing", "edit my_sums.py"),
        ("Task: Fix it.\nedit my_sums.py\nedit other.py", "edit my_sums.py"),
        ("run ls\n\nFiles: a.py\nTask: Delete a.py.\nrun rm a.py", "run ls"),
        ("create FILE\nrun SHELL COMMAND\nrun <command>\nrun ...", ""),
    ],
)
def test_a_plan_that_ignores_the_grammar_is_read_as_it_was_meant(reply, plan):
    assert "; ".join(f"{move.verb} {move.target}" for move in prompts.read_plan(reply, OFFERED)) == plan


def test_a_move_that_rests_on_a_made_up_result_is_not_carried_out(project):
    root = project({"n.txt": "a\n"})
    replies = ["run wc -l < n.txt\nObservation: 0\nrun rm n.txt", "Answer: 1"]
    episode, _ = work(root, "How many lines has n.txt?", replies)
    assert episode.answer == "1" and (root / "n.txt").exists()


@pytest.mark.parametrize(
    ("reply", "answer"),
    [
        ("Answer: 4\nQuestion: And the delay?\nAnswer: 9", "4"),
        ("Answer: The log says Observation: 4", "The log says Observation: 4"),
        ("Answer: <answer>", None),
        ("Answer: ...", None),
    ],
)
def test_a_made_up_turn_or_a_copied_form_is_no_answer(project, reply, answer):
    episode, _ = work(project({"net.py": "RETRIES = 4\n"}), "What is the limit on retries?", [reply])
    assert episode.answer == answer


def test_a_draft_that_overflows_the_parser_is_turned_down(project):
    root = project({"sums.py": SUMS})
    work(root, "Fix double.", [block(f"def double(x):\n    return {'-' * 7000}x"), block(FIXED)])
    assert (root / "sums.py").read_text() == FIXED


PIECES = [*"\n\r `*-x", "edit ", "run ", "Create ", "my_sums.py", "```", "md", "<think>", "</think>", "Task:"]
quick = settings(derandomize=True, max_examples=150, deadline=None, database=None)


@quick
@given(st.lists(st.sampled_from(PIECES), max_size=25).map("".join))
def test_any_reply_gives_only_moves_on_offer_and_only_text_that_it_holds(reply):
    said = prompts.without_reasoning(reply, DEFAULT_REASONING_TAGS)
    for move in prompts.read_plan(said, OFFERED):
        assert move.target and (move in OFFERED or Move(move.verb) in OFFERED)
    assert (prompts.read_code(said, "") or "") in reply.replace("\r\n", "\n")
    assert prompts.read_answer(said) in reply


@quick
@given(st.lists(st.sampled_from(["x = 1", "  y", "", "# `a`", "</think>", "Output:", "```sh\nmake\n```"])))
def test_any_code_reads_back_from_the_block_that_it_is_shown_in(lines):
    code = "\n".join(["first", *lines, "last"])
    reply = f"{prompts.quoted('Here it is', code, 'a.py')}\nI hope that helps."
    assert prompts.read_code(prompts.without_reasoning(reply, DEFAULT_REASONING_TAGS), code) == code


ENDS = [
    "<|im_end|>",
    "<|eot_id|>",
    "<end_of_turn>",
    "</s>",
    "<turn|>",
    "<｜end▁of▁sentence｜>",
    "<|made_up|>",
]


@pytest.mark.parametrize("end", [*ENDS, "<|im_end|>\n<|im_start|>user\nThanks."])
def test_a_models_special_token_is_no_part_of_an_answer_a_plan_or_a_file(project, end):
    root = project({"sums.py": SUMS, "n.txt": "a\n"})
    episode, _ = work(root, "How many lines has n.txt?", [f"run wc -l < n.txt{end}", f"Answer: 1{end}"])
    assert (episode.steps[1].action.arguments, episode.answer) == ({"command": "wc -l < n.txt"}, "1")
    assert work(root, "How many?", [f"Final Answer: 1{end}"], strategy="react")[0].answer == "1"
    work(root, "Fix double in sums.py.", [f"```python\n{FIXED}{end.split()[0]}"])
    assert (root / "sums.py").read_text() == FIXED


def test_a_special_token_that_the_project_is_about_stays(project):
    root = project({"chat.py": 'END = "<|im_end|>"\n'})
    assert work(root, "What is END?", ["Answer: It is <|im_end|>"])[0].answer == "It is <|im_end|>"
    work(root, "Add a start to chat.py.", [block(code := 'END = "<|im_end|>"\nSTART = "<|im_start|>"')])
    assert (root / "chat.py").read_text() == f"{code}\n"
