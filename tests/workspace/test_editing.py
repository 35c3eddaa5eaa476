import json

import pytest
from common import play
from hypothesis import given, settings
from hypothesis import strategies as st

from weebill import Agent
from weebill.kernel.parsing import DEFAULT_REASONING_TAGS
from weebill.testing import ScriptedModel
from weebill.tools.ledger import UNDOABLE
from weebill.workspace import prompts
from weebill.workspace.strategy import AS_FOUND

DOUBLE = "def double(x):\n    return x + 2"
LIST = "".join(f"- item {n}\n" for n in range(20))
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
def root(tmp_path):
    (tmp_path / "project").mkdir()
    return tmp_path / "project"


@pytest.fixture
def project(root):
    def write(files):
        for name, text in files.items():
            (root / name).parent.mkdir(parents=True, exist_ok=True)
            (root / name).write_bytes(text.encode())
        return root

    return write


def work(root, task, replies, approve=lambda proposal: True, **options):
    return play(replies, task, workspace=root, approve=approve, **{"max_steps": 16} | options)


def block(code):
    return f"Here it is:\n```python\n{code}\n```\nI hope that helps."


def tools_of(episode):
    return [step.action.tool if step.action else step.kind for step in episode.steps]


def texts_in(root):
    return {str(file.relative_to(root)): file.read_text() for file in root.rglob("*") if file.is_file()}


def test_a_rewrite_becomes_the_smallest_edit_and_the_answer_is_its_diff(project, sandboxed):
    root = project({"sums.py": SUMS.replace("\n", "\r\n"), "other.py": "pass\n"})
    episode, model = work(root, "Fix double in sums.py.", [block(FIXED)], check_command=CHECK)
    assert tools_of(episode) == ["thought", "read", "edit", "finish"]
    edit = {"path": "sums.py", "old": "    return x + 2\n", "new": "    return x * 2\n"}
    assert (episode.steps[2].action.arguments, episode.steps[2].approved) == (edit, True)
    assert episode.answer.startswith("Changed sums.py:5.\n") and "\n+    return x * 2\n" in episode.answer
    assert episode.answer.endswith(f"failed before, and passes now.\n{UNDOABLE}")
    assert (root / "sums.py").read_bytes().decode() == FIXED.replace("\n", "\r\n")
    assert f"```python\n{DOUBLE}\n```" in model.prompts[0]


@pytest.mark.parametrize(("check", "said"), [(None, "nothing shows that"), ("true", "it did so before too")])
def test_the_answer_says_how_little_is_known(project, sandboxed, check, said):
    episode, _ = work(project({"sums.py": SUMS}), "Fix double.", [block(FIXED)], check_command=check)
    assert said in episode.answer


def test_of_a_long_file_only_the_method_is_shown_and_its_docstring_and_comments_stay(project):
    filler = "".join(f"def step_{n}(level):\n    return level + {n}\n\n\n" for n in range(40))
    fill = '    def fill(self):\n        """To the brim."""\n        # At once.\n        self.level = 1\n'
    text = f'"""Tanks."""\n{filler}class Tank:\n{fill}\n    def drain(self):\n        pass\n'
    root = project({"tank.py": text})
    reply = block('class Tank:\n  size = 1\n\ndef fill(self):\n    """Full."""\n    self.level = math.inf')
    _, model = work(root, "Tank.fill should make the level infinite.", [reply])
    assert "self.level = 1\n```" in model.prompts[0] and not {"step_1", "brim"} & set(
        model.prompts[0].split()
    )
    expected = text.replace("level = 1", "level = math.inf").replace('."""\n', '."""\nimport math\n\n', 1)
    assert (root / "tank.py").read_text() == expected


def test_of_a_long_function_only_the_statement_is_shown(project):
    body = "".join(f"    if size == {n}:\n        raise ValueError('bad size {n}')\n" for n in range(30))
    root = project({"box.py": (text := f"def pack(size):\n{body}")})
    reply = block("if size == 17:\n    raise ValueError('unlucky')")
    _, model = work(root, "For 17, the error in pack should say that it is unlucky.", [reply])
    assert "size 16" not in model.prompts[0]
    work(root, "Change the message 'bad size 29' to 'too big'.", [])
    assert (root / "box.py").read_text() == text.replace("bad size 17", "unlucky").replace(
        "bad size 29", "too big"
    )


@pytest.mark.parametrize(
    ("name", "text", "task", "draft"),
    [
        ("list.txt", LIST, "Add eye drops to list.txt.", "- eye drops"),
        ("list.txt", LIST, "Add milk to list.txt.", f"{LIST[: LIST.index('- item 12')]}- milk"),
        ("list.txt", LIST, "Add milk to list.txt.", LIST.replace("item 19", "milk")),
        (".env", "API_KEY=fake-123\n", "Add DEBUG=1 to .env.", "DEBUG=1"),
        (
            "sums.py",
            SUMS,
            "Add a docstring to double in sums.py.",
            'def double(x):\n    """Twice."""\n    pass',
        ),
        ("sums.py", SUMS, "Fix double.", "def double(x):\n    # ... the rest\n    return x * 2"),
        ("sums.py", SUMS, "Fix double.", "def double(x):\n    return twice(x)"),
        ("sums.py", SUMS, "Fix double.", "def double(x:"),
        ("sums.py", SUMS, "Fix double.", DOUBLE),
    ],
)
def test_a_draft_that_facts_speak_against_is_never_put_up(project, name, text, task, draft):
    root = project({name: text})
    episode, _ = work(root, task, [block(draft)] * 6, approve=pytest.fail, check_command="true")
    assert (episode.answer, episode.end, episode.notices) == (None, "not_found", [AS_FOUND])
    assert texts_in(root) == {name: text} and "draft" in tools_of(episode)


@pytest.mark.parametrize(
    ("name", "text", "task", "draft", "result"),
    [
        ("list.txt", LIST, "Add milk to list.txt.", f"{LIST}- milk", f"{LIST}- milk\n"),
        ("list.txt", "- tea\n- jam\n- oil\n", "Remove jam from list.txt.", "- tea\n- oil", "- tea\n- oil\n"),
        ("sums.py", SUMS, "Remove the function half.", "", SUMS[: SUMS.index("\n\ndef half")]),
        ("a.css", "h1 {\n  top: 0;\n}\n", "In a.css, make top 2px.", "h1 {\n  top: 2px;\n}", None),
        (
            "a.js",
            "function f(n) {\n  return n;\n}\n",
            "Fix f in a.js.",
            "function f(n) {\n  return -n;\n}",
            None,
        ),
    ],
)
def test_what_was_asked_for_is_done(project, name, text, task, draft, result):
    root = project({name: text})
    work(root, task, [block(draft)])
    assert texts_in(root) == {name: result or f"{draft}\n"}


def test_what_a_draft_drops_elsewhere_in_the_function_is_kept(project):
    text = "def send(note):\n    size = 10\n    print(size)\n    print(note)\n    note.close()\n"
    root = project({"post.py": text})
    work(root, "Change the size in send to 20.", [block("def send(note):\n    size = 20\n    print(size)")])
    assert (root / "post.py").read_text() == text.replace("10", "20")


def test_a_draft_that_lacks_what_the_task_spells_out_gives_way_to_one_that_has_it(project):
    drafts = [
        block(f"def double(x):\n    assert x, {each}\n    return x + 2") for each in ("'no'", "'no zero'")
    ]
    root = project({"sums.py": SUMS})
    _, model = work(root, "Make double refuse 0, saying 'no zero'.", drafts)
    assert "no zero" in (root / "sums.py").read_text() and model.requests[1].temperature > 0


def test_only_a_draft_that_passes_on_a_copy_is_put_up_for_approval(project, sandboxed):
    root, asked = project({"sums.py": SUMS}), []
    drafts = [block(DOUBLE.replace("+", sign)) for sign in "-%*"]
    check = f"touch trace; {CHECK}"

    def approve(proposal):
        asked.append(sorted(texts_in(root)))
        return True

    episode, model = work(root, "Fix double.", drafts, approve, check_command=check)
    assert asked == [["sums.py"]] and (root / "sums.py").read_text() == FIXED and episode.answer
    assert "double is wrong" in model.prompts[1]


@pytest.mark.parametrize(("signs", "max_steps"), [("-%/&|^", 16), ("-%", 3), ("-", 16)])
def test_a_run_that_fails_leaves_the_folder_as_it_was_found(project, either_way, signs, max_steps):
    root = project({"sums.py": SUMS})
    drafts = [block(DOUBLE.replace("+", sign)) for sign in signs]
    episode, _ = work(root, "Fix double.", drafts, check_command=f"touch trace; {CHECK}", max_steps=max_steps)
    assert (episode.answer, episode.undoable, texts_in(root)) == (None, False, {"sums.py": SUMS})
    assert episode.notices == [AS_FOUND]


def test_a_refusal_half_way_takes_back_the_first_half(project):
    files, answers = {"sums.py": SUMS, "use.py": "from sums import half\n"}, iter([True, False])
    episode, _ = work(root := project(files), "Rename half to halve_it.", [], lambda _: next(answers))
    assert [each.outcome for each in episode.effects] == ["done", "refused"]
    assert (episode.answer, texts_in(root)) == (None, files)


def test_what_the_user_changes_meanwhile_is_kept(project):
    root = project({"sums.py": SUMS})

    def meddle(step):
        if step.action and step.action.tool == "read":
            (root / "sums.py").write_text(f"{SUMS}MINE = 1\n")

    work(root, "Fix double.", [block(FIXED)], on_step=meddle)
    assert (root / "sums.py").read_text() == f"{FIXED}MINE = 1\n"


def test_a_rename_reaches_every_reference_and_nothing_else(project):
    files = {
        "pkg/__init__.py": 'from .get import «get»\n\n__all__ = ["«get»"]\n',
        "pkg/get.py": 'def «get»(d):\n    """We get it."""\n    return d.get("get") or «get»(d.up)\n',
        "use.py": "import pkg\n\n\ndef f(get):\n    return pkg.«get»(get), dict(get=1)\n",
        "other.py": "def get():\n    return get\n",
        "README.md": "Call `pkg.«get»(d)` to get it.\n",
        "CHANGELOG.md": "Added get().\n",
    }
    root = project({name: text.replace("«get»", "get") for name, text in files.items()})
    work(root, "Rename get() in pkg/get.py to look_up.", [], max_steps=2)
    assert texts_in(root) == {name: text.replace("«get»", "look_up") for name, text in files.items()}


def test_a_renamed_method_leaves_its_namesake_in_another_class(project):
    text = "class A:\n    def «run»(self):\n        self.«run»()\n\n\n"
    text += "class B:\n    def run(self):\n        self.run()\n"
    root = project({"a.py": text.replace("«run»", "run"), "b.js": "// We run.\n"})
    work(root, "Rename A.run to start_up.", [])
    assert texts_in(root) == {"a.py": text.replace("«run»", "start_up"), "b.js": "// We run.\n"}


@pytest.mark.parametrize(
    ("task", "version"),
    [("Can you bump the version to 2.0.0?", "2.0.0"), ("Bump the minor version.", "1.5.0")],
)
def test_a_version_changes_wherever_it_is_declared(project, task, version):
    files = {
        "pyproject.toml": '[project]\nversion = "%s"\ndependencies = ["other==1.4.2"]\n',
        "Cargo.toml": '[package]\nversion = "%s"\n[dependencies]\nother = { version = "1.4.2" }\n',
        "pkg/__init__.py": '__version__ = "%s"\n',
    }
    history = {"CHANGELOG.md": "version: 1.4.2\n"}
    root = project({name: text % "1.4.2" for name, text in files.items()} | history)
    work(root, task, [])
    assert texts_in(root) == {name: text % version for name, text in files.items()} | history


YAML = (
    "# Ours\nweb:\n  image: node:18  # pinned\n  debug: yes\n  hosts:\n    - 'a'\n    - 'b'\ndb:\n  port: 1\n"
)
JSON = '{\n  "web": {\n    "port": 1\n  },\n  "db": { "port": 1, "tags": ["a", "b"] }\n}\n'


@pytest.mark.parametrize(
    ("task", "reply", "old", "new"),
    [
        ("Use Node 20 in app.yml.", "set web.image = 20", "node:18", "node:20"),
        ("Turn debug off in app.yml.", "set web.debug = false\nset db.port = 5", "debug: yes", "debug: no"),
        ("Add the host c to app.yml.", "set web.hosts = [c]", "'b'\n", "'b'\n    - 'c'\n"),
        ("Remove the host a from app.yml.", "remove web.hosts = a", "    - 'a'\n", ""),
        ("Set the db port to 7 in app.json.", "set db.port = 7", '"port": 1,', '"port": 7,'),
        ("Add mode: fast to web in app.json.", "set web.mode = fast", "1\n", '1,\n    "mode": "fast"\n'),
        ("Remove the tag b from app.json.", "remove db.tags = b", ', "b"', ""),
    ],
)
def test_a_setting_changes_in_the_manner_of_its_file(project, task, reply, old, new):
    files = {"app.yml": YAML, "app.json": JSON}
    work(root := project(files), task, [reply])
    assert texts_in(root) == {name: x.replace(old, new) if name in task else x for name, x in files.items()}


def test_a_new_function_gets_a_test_that_holds(project, sandboxed):
    root = project({"sums.py": SUMS, "test_sums.py": "import sums\n"})
    wrong, right = (f"def cube(x):\n    return x ** {n}" for n in (2, 3))
    tests = block("assert cube(2) == 8\nassert cube(1) == 1")
    task = "Add a function cube(x) to sums.py, so that 2 gives 8, with a test."
    work(root, task, [block(wrong), tests, block(right), tests])
    test = "def test_cube():\n    assert cube(2) == 8\n    assert cube(1) == 1\n"
    assert texts_in(root) == {
        "sums.py": f"{SUMS}\n\n{right}\n",
        "test_sums.py": f"import sums\nfrom sums import cube\n\n\n{test}",
    }


def test_a_flag_is_declared_and_then_used(project):
    show = "def show(args):\n    print(args.word)\n"
    main = 'def main():\n    parser.add_argument("word")\n    show(parser.parse_args())\n'
    root = project({"cli.py": (text := f"parser = None\n\n\n{show}\n\n{main}")})
    flag, use = 'parser.add_argument("--loud", action="store_true")', 'print(args.word + "!" * args.loud)'
    work(root, "Add a --loud flag.", [block(flag), block(f"def show(args):\n    {use}")])
    expected = text.replace("print(args.word)", use).replace('"word")\n', f'"word")\n    {flag}\n')
    assert (root / "cli.py").read_text() == expected


def test_a_slip_is_found_by_the_lines_that_the_failing_test_runs(project, sandboxed):
    tests = "from sums import *\ndef test_a(): assert double(0) > -3\ndef test_b(): assert double(5) == 7\n"
    root = project({"sums.py": SUMS.replace("+", "-"), "test_sums.py": tests})
    check = "PYTEST_DISABLE_PLUGIN_AUTOLOAD=1 python -m pytest -q -p no:cacheprovider"
    work(root, "The tests fail. Fix the code.", [], check_command=check)
    assert texts_in(root) == {"sums.py": SUMS, "test_sums.py": tests}


def test_a_new_component_goes_with_its_kind_and_into_the_page_that_is_rendered(project):
    root = project(SITE)
    footer = "export default function Footer() {\n  return <footer />\n}"
    home = "import Footer from './%s'\nexport default function Home() {\n  return <p>Hi<Footer /></p>\n}"
    replies = [block(footer), block(home % "Foot"), block(home % "components/Footer")]
    episode, model = work(root, "Create Footer.jsx and show it on the page.", replies)
    assert episode.answer.startswith("Created src/components/Footer.jsx. Changed src/Home.jsx:1,3.")
    assert "Vite, React" in episode.briefing and footer in model.prompts[1]


@pytest.mark.parametrize(
    ("reply", "said"),
    [
        ("It is 4.\nQuestion: And the delay?", "It is 4."),
        ("It is 9.", "I could not"),
        ("<answer>", "I could not"),
    ],
)
def test_a_question_is_answered_with_file_and_line_and_no_made_up_value(project, reply, said):
    root, task = (
        project({"sums.py": SUMS, "net.py": "\nRETRIES = 4\n"}),
        "Before I change it, how many retries?",
    )
    episode, _ = work(root, task, [f"Answer: {reply}"] * 2, approve=pytest.fail, check_command="false")
    assert (
        episode.answer.startswith(said) and "net.py:2, in `RETRIES`:\n```\n2: RETRIES = 4" in episode.answer
    )


def test_a_new_page_takes_the_place_of_the_one_that_is_rendered(project):
    pages = [
        f"export default function Home() {{\n  return <h1>{name}</h1>\n}}" for name in ("Shop", "Loom & Co")
    ]
    work(root := project(SITE), "Build a landing page for a shop called 'Loom'.", map(block, pages))
    assert texts_in(root) == SITE | {"src/Home.jsx": f"{pages[1]}\n"}


def test_a_command_that_fails_is_taken_back_and_written_again(project):
    root, replies = project({"n.txt": "a\nb\nc\n"}), [block("touch x; kat n.txt"), block("wc -l < n.txt")]
    episode, model = work(root, "Count the lines in n.txt.", replies)
    assert "kat: command not found" in model.prompts[1] and list(texts_in(root)) == ["n.txt"]
    assert episode.answer == "Ran `wc -l < n.txt`:\n```\n3\n```"


def test_markdown_keeps_its_own_fences_and_gains_no_chatter(project):
    root = project({"use.md": "# Use\n\n```sh\nmake\n```\n"})
    work(
        root, "Add a warning to use.md.", ["````markdown\n# Use\n\n```sh\nmake\n```\nSlow!\n```\nI added it."]
    )
    assert (root / "use.md").read_text() == "# Use\n\n```sh\nmake\n```\nSlow!\n"


@pytest.mark.parametrize("strategy", ["guided", "react"])
def test_a_model_may_call_the_tools_itself(project, strategy):
    root = project({"sums.py": SUMS})
    calls = ["read[sums.py]", "finish[ok]", 'edit(path="sums.py", old="x + 2", new="x * 2")', "finish[ok]"]
    replies = [f"Action: {call}" for call in calls]
    episode, model = work(root, "Fix double.", replies, check_command=CHECK, strategy=strategy)
    assert (episode.end, episode.answer) == ("finished", "ok") and "double is wrong" in model.prompts[2]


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


def test_markdown_in_a_short_fence_keeps_its_own_blocks(project):
    text = "# Tool\n\n```sh\nmake\n```\n\n## Licence\n\nIt is free.\n"
    root = project({"README.md": text.replace("free", "fre")})
    work(root, "Fix the typo in README.md.", [f"Here:\n```markdown\n{text}```\nDone."])
    assert (root / "README.md").read_text() == text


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


def test_packages_are_not_checked_without_a_manifest_at_the_top(project):
    root = project({"web/package.json": "{}", "web/Home.jsx": SITE["src/Home.jsx"]})
    new = f"import React from 'react'\n{SITE['src/Home.jsx'].replace('Hi', 'Hello {React.version}')}"
    work(root, "Change Hi to Hello in web/Home.jsx.", [block(new)])
    assert "import React" in (root / "web/Home.jsx").read_text()


def test_a_draft_that_overflows_the_parser_is_turned_down(project):
    root = project({"sums.py": SUMS})
    work(root, "Fix double.", [block(f"def double(x):\n    return {'-' * 7000}x"), block(FIXED)])
    assert (root / "sums.py").read_text() == FIXED


quick = settings(derandomize=True, max_examples=150, deadline=None, database=None)


@quick
@given(st.lists(st.sampled_from(["x = 1", "  y", "", "# `a`", "</think>", "Output:", "```sh\nmake\n```"])))
def test_any_code_reads_back_from_the_block_that_it_is_shown_in(lines):
    code = "\n".join(["first", *lines, "last"])
    reply = f"{prompts.quoted('Here it is', code, 'a.py')}\nI hope that helps."
    assert prompts.read_code(prompts.without_reasoning(reply, DEFAULT_REASONING_TAGS), code) == code


@pytest.mark.parametrize(
    "end", ["<|im_end|>", "</s>", "<｜end▁of▁sentence｜>", "<|im_end|>\n<|im_start|>user"]
)
def test_a_models_special_token_is_no_part_of_an_answer_or_a_file(project, end):
    root = project({"sums.py": SUMS})
    assert work(root, "How many?", [f"Final Answer: 1{end}"], strategy="react")[0].answer == "1"
    work(root, "Fix double in sums.py.", [f"```python\n{FIXED}{end.split()[0]}"])
    assert (root / "sums.py").read_text() == FIXED


def test_a_special_token_that_the_project_is_about_stays(project):
    root = project({"chat.py": 'END = "<|im_end|>"\n'})
    work(
        root,
        "Add a constant START to chat.py.",
        [block(code := 'END = "<|im_end|>"\nSTART = "<|im_start|>"')],
    )
    assert (root / "chat.py").read_text() == f"{code}\n"
