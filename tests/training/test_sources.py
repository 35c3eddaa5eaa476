import copy
import gzip
import json
from types import SimpleNamespace

import pytest
from common import HANDBOOK, ROOT, TINY, TWO_HOPS, play
from evaluation.handmade_runs import weebill
from signals import Signalman, Signals

from weebill import Agent, InputError, Message, Request, evaluate, tool, train
from weebill.evaluation.marks import Mark, add_mark
from weebill.kernel.model import ToolFrame
from weebill.models.tuned import Manner
from weebill.testing import ScriptedModel
from weebill.training.dataset import Dataset
from weebill.training.framing import framed
from weebill.training.sequences import Encoder
from weebill.training.sources import DataOptions, read_datasets
from weebill.training.student import load_encoder
from weebill.worlds.webshop import WebShop

CHAT = [
    {"role": "system", "content": "Be an agent."},
    {"role": "user", "content": "Where is Jõhvi?"},
    {"role": "assistant", "content": "Thought: I will search.\nAction: search[Jõhvi]"},
    {"role": "user", "content": "Observation: Jõhvi is in Estonia."},
    {"role": "assistant", "content": "Thought: I know.\nAction: finish[Estonia]"},
]

SHARED_CHAT = [
    {"from": {"user": "human", "assistant": "gpt"}.get(each["role"], "system"), "value": each["content"]}
    for each in CHAT
]
CALL = {"type": "function", "function": {"name": "search", "arguments": json.dumps({"query": "Jõhvi"})}}
CALLING_CHAT = [
    CHAT[1],
    {"role": "assistant", "content": "I will search.", "tool_calls": [CALL]},
    {"role": "tool", "content": "Jõhvi is in Estonia."},
    CHAT[4],
]


@tool
def stock(item: str) -> str:
    """Units of an item."""
    return "40 <|im_end|> Jõhvi"


def dataset_of(source, **options):
    return read_datasets([source], DataOptions(**options))[0]


def texts(example):
    return [each.request.prefill.rpartition("\n")[2] + each.text for each in example.targets]


def test_a_run_teaches_its_right_answers_in_the_taught_form_and_counts_the_rest(tmp_path):
    replies = [
        "Hmm",
        "Thought: Look.\nAction: fly[x]",
        "**Thought:** Look.\nAction: stock\nAction Input: bolt",
    ]
    replies += ["Thought 4: Done.\nAction 4: finish[40]", "Thought: No.\nAction: finish[7]"]
    tasks = [("Bolts?", "40"), ("Nuts?", "8")]
    evaluate(tasks, out=tmp_path, model=ScriptedModel(replies), tools=[stock], strategy="react")
    dataset = dataset_of(tmp_path)
    assert texts(dataset.examples[0]) == ["Action 3: stock[bolt]", "Thought 4: Done.\nAction 4: finish[40]"]
    assert dataset.left_out == {"episodes that failed": 1, "invalid or refused steps": 2}
    assert "Persuasion" not in str(dataset.examples[0].targets[0].request.messages)
    assert (dataset.manner.strategy, dataset.manner.settings["examples"]) == ("react", False)
    assert len(dataset_of(tmp_path, keep_all=True).examples) == 2


def test_right_sentences_are_listed_as_right_and_training_says_how_to_learn_them(tmp_path):
    model = ScriptedModel(["stock[bolt]", "finish[There are 40 bolts.]"])
    same = {"out": tmp_path, "model": model, "tools": [stock]}
    evaluate([("Bolts?", "40")], **same)
    assert weebill("show", tmp_path).stdout.splitlines()[-1].startswith("right")
    with pytest.raises(InputError, match=r"1 episodes that are right but no exact match.*--scorer"):
        dataset_of(tmp_path)
    evaluate([("Bolts?", "40")], **same, scorer=lambda episode: episode.scores["right"], rescore=True)
    assert len(dataset_of(tmp_path).examples) == 1


def test_a_reviewers_marks_count_for_more_than_scores(tmp_path):
    model = ScriptedModel(["stock[a]", "finish[1]"] * 4)
    run = evaluate([(f"Q{n}?", n % 2) for n in range(4)], out=tmp_path, model=model, tools=[stock])
    ids = [episode.id for episode in run.episodes]
    add_mark(tmp_path, Mark(id=ids[0], answer="zero"))
    add_mark(tmp_path, Mark(id=ids[1], verdict="bad"))
    add_mark(tmp_path, Mark(id=ids[2], verdict="good"))
    add_mark(tmp_path, Mark(id=ids[3], step=0, verdict="bad"))
    dataset = dataset_of(tmp_path)
    call, answer = '<tool_call>\n{"name": "stock", "arguments": {"item": "a"}}\n</tool_call>', "1"
    learnt = {example.task_id: [each.text for each in example.targets] for example in dataset.examples}
    assert learnt == {ids[0]: [call, "zero"], ids[2]: [call, answer], ids[3]: [answer]}


@pytest.mark.parametrize(
    ("strategy", "last"),
    [
        ("guided", "Answer: Banksia House"),
        ("standard", "Answer: Banksia House"),
        ("cot", "So the answer is Banksia House.\nAnswer: Banksia House"),
    ],
)
def test_labels_become_demonstrations(tmp_path, strategy, last):
    file = tmp_path / "questions.csv"
    file.write_text(f"question,answer\n{TWO_HOPS},Banksia House\nWho runs the Kestrel telescope?,Zeus\n")
    dataset = dataset_of(file, docs=(str(HANDBOOK),), strategy=strategy)
    assert texts(dataset.examples[0])[-1].endswith(last)
    assert dataset.left_out["tasks whose answer was not observed"] == (strategy == "guided")


def test_supporting_pages_are_opened_in_the_order_that_the_question_leads_to(tmp_path, folder):
    pages = [("Ona Vell", "Ona Vell was born in Tartu."), ("Blue Harbour", "Blue Harbour is by Ona Vell.")]
    docs = folder({"pages.jsonl": "\n".join(json.dumps({"title": a, "text": b}) for a, b in pages)})
    item = {"id": "1", "question": "Where was the painter of Blue Harbour born?", "answer": "Tartu"}
    (tmp_path / "train.jsonl").write_text(json.dumps(item | {"supporting_titles": [a for a, _ in pages]}))
    (example,) = dataset_of("hotpotqa", data=tmp_path, docs=(str(docs),), strategy="act").examples
    assert texts(example) == [
        "Action 1: search[Blue Harbour]",
        "Action 2: search[Ona Vell]",
        "Action 3: finish[Tartu]",
    ]


@pytest.mark.parametrize(
    ("name", "saved"),
    [
        ("a.jsonl", lambda text: text.encode()),
        ("a.jsonl", lambda text: f"\r\n{text}\r\n\r\n".encode("utf-8-sig")),
        ("a.jsonl", lambda text: text.encode("utf-16")),
        ("a.json", lambda text: json.dumps([json.loads(text)], indent=2).encode()),
        ("a.jsonl.gz", lambda text: gzip.compress(text.encode())),
        ("A.JSONL.GZ", lambda text: gzip.compress(text.encode())),
        ("a.jsonl", lambda text: text.encode("cp1252")),
        ("a.json", lambda text: json.dumps(json.loads(text)["messages"]).encode()),
        ("a.jsonl", lambda text: text.replace('"system"', '"developer"').encode()),
        ("a.jsonl", lambda text: json.dumps({"conversations": SHARED_CHAT}).encode()),
        ("a.jsonl", lambda text: json.dumps({"messages": CALLING_CHAT}).encode()),
    ],
)
def test_a_chat_is_laid_out_as_react_shows_it_over_documents(tmp_path, folder, name, saved):
    (tmp_path / name).write_bytes(saved(json.dumps({"messages": CHAT}, ensure_ascii=False)))
    (example,) = dataset_of(tmp_path / name).examples
    docs = folder({"a.jsonl": json.dumps({"title": "Jõhvi", "text": "Jõhvi is in Estonia."})})
    _, model = play(texts(example), "Where is Jõhvi?", docs=docs, strategy="react", examples=False)
    assert [each.request.messages for each in example.targets] == [each.messages for each in model.requests]


def test_a_chat_keeps_a_label_that_stands_inside_its_text(tmp_path):
    question = {"role": "user", "content": "Is this a valid Observation: yes or no?"}
    (tmp_path / "a.jsonl").write_text(json.dumps({"messages": [question, *CHAT[2:]]}))
    (example,) = dataset_of(tmp_path / "a.jsonl").examples
    assert question["content"] in example.targets[0].request.messages[-1].content


def test_a_file_that_teaches_nothing_says_why(tmp_path):
    evaluate(Signals, out=tmp_path / "run", model=Signalman(), limit=1)
    thoughtless = [{**each, "content": each["content"].rpartition("\n")[2]} for each in CHAT]
    (tmp_path / "acts.jsonl").write_text(json.dumps({"messages": thoughtless}))
    (tmp_path / "empty.jsonl").touch()
    causes = {"acts.jsonl": "--strategy act", "empty.jsonl": "no questions", "": "Name run folders"}
    for name, cause in (causes | {"run/episodes.jsonl": "Name its folder"}).items():
        with pytest.raises(InputError, match=cause):
            dataset_of(tmp_path / name)


def test_an_export_never_replaces_a_source(tmp_path):
    (file := tmp_path / "a.jsonl").write_text(text := json.dumps({"messages": CHAT}))
    with pytest.raises(InputError, match="not an earlier export"):
        train(file, out=tmp_path / "out", minutes=1, export=file)
    assert file.read_text() == text


@pytest.mark.parametrize(
    ("correction", "last"),
    [("University of Tasmania", "finish[University of Tasmania]"), ("Fiji", "stock[a]")],
)
def test_a_correction_is_learnt_unless_the_thought_speaks_against_it(tmp_path, correction, last):
    model = ScriptedModel(
        ["Thought: Hm.\nAction: stock[a]", "Thought: Tasmania did.\nAction: finish[Tasmania]"]
    )
    run = evaluate(["Who gave it?"], out=tmp_path, model=model, tools=[stock], strategy="react")
    add_mark(tmp_path, Mark(id=next(iter(run.episodes)).id, answer=correction))
    assert texts(dataset_of(tmp_path).examples[0])[-1].endswith(last)


def test_a_shopping_demonstration_stresses_the_options_and_buys_the_product():
    dataset = dataset_of("webshop", data=ROOT / "tests" / "fixtures" / "webshop")
    shop = WebShop(ROOT / "tests" / "fixtures" / "webshop", "train")
    goals = [shop.goal(example.task_id) for example in dataset.examples]
    assert any(goal.options for goal in goals)
    for example, goal in zip(dataset.examples, goals, strict=True):
        search, *clicks = texts(example)
        values = [value for _, value in goal.options]
        assert search.endswith(" ".join(values * 3) + "]") and "price" not in search
        assert clicks == [f"> click[{label}]" for label in (goal.product.asin, *values, "Buy Now")]


@pytest.mark.parametrize(
    ("source", "options", "cause"),
    [
        ("no/such/run", {}, "is no file or folder"),
        ("hotpotqa", {}, "--docs"),
        (ROOT / "examples" / "questions.csv", {"strategy": "research"}, "train on a run"),
        (HANDBOOK, {}, "no expert episode"),
        ("alfworld", {"minutes": 0}, "minutes must be above 0"),
        ("alfworld", {"out": HANDBOOK}, "holds other files"),
        (ROOT / "examples" / "questions.csv", {"strategy": "standard", "model": "ollama:x"}, "safetensors"),
    ],
)
def test_bad_input_names_its_cause_and_leaves_nothing(tmp_path, source, options, cause):
    with pytest.raises(InputError, match=cause):
        train(source, **{"out": tmp_path / "out", "minutes": 1} | options)
    assert not (tmp_path / "out").exists()


def test_training_folds_the_system_text_and_closes_a_thinking_block_as_the_engine_does():
    def apply_chat_template(turns, enable_thinking=True, **options):
        assert not enable_thinking
        if turns[0]["role"] == "system":
            raise ValueError("System role not supported")
        return "".join(f"[{turn['role']}] {turn['content']} " for turn in turns) + "[assistant] <think>\n"

    tokenizer = SimpleNamespace(
        chat_template="any", eos_token_id=0, added_tokens_decoder={}, apply_chat_template=apply_chat_template
    )
    request = Request((Message("system", "RULES"), Message("user", "TASK")), prefill="Answer:")
    assert " ".join(Encoder(tokenizer).prompt(request).split()) == (
        "[user] RULES TASK [assistant] <think> </think> Answer:"
    )


@pytest.mark.parametrize("task_type", ["question", "claim"])
@pytest.mark.parametrize("instructions", [None, "Be brief.\n\nBe kind."])
def test_a_student_learns_its_tools_in_the_words_in_which_it_will_see_them(task_type, instructions):
    def dataset_from(frame):
        call = '<tool_call>\n{"name": "stock", "arguments": {"item": "bolt"}}\n</tool_call>'
        model = ScriptedModel([call, "SUPPORTS", "SUPPORTS"])
        model.tool_frame = frame
        agent = Agent(model, tools=[stock], task_type=task_type, instructions=instructions)
        dataset = Dataset("", "", Manner(strategy="guided", instructions=instructions))
        dataset.add(agent.run("Is a bolt in stock?"))
        return dataset

    teacher, student = ToolFrame("Hello.\n\nTools:\n", "\n\nCall them."), ToolFrame("Use:\n", "\nGo.")
    (learnt,) = framed(dataset_from(teacher), student)
    assert learnt.targets == dataset_from(student).examples[0].targets


@pytest.fixture(scope="module")
def encoder():
    return load_encoder(TINY, None)


@pytest.mark.model
@pytest.mark.parametrize("text", ["Steps:\n\n1. Go", "x =\n    42", "½ or ٣٤", "Order 12500 on 2024-03-05"])
def test_training_splits_numbers_as_the_engine_does(tiny, encoder, text):
    request = Request((Message("user", text),))
    assert encoder.tokens(encoder.prompt(request)) == tiny.prompt_tokens(request.messages)


@pytest.mark.model
@pytest.mark.parametrize(
    ("replies", "task", "options"),
    [
        (
            ["Thought 1: Hm.\nAction 1: stock[ä]", "Thought 2: So.\nAction 2: finish[40]"],
            "Bolts?",
            {"tools": [stock], "strategy": "react"},
        ),
        (['>>> stock(item="bolt")', "```\nAnswer: 40"], "Bolts?", {"tools": [stock], "prompt_format": 1}),
        (
            ['<tool_call>\n{"name": "stock", "arguments": {"item": "ä"}}\n</tool_call>', "40"],
            "Bolts?",
            {"tools": [stock]},
        ),
        (["Answer: Banksia House"], TWO_HOPS, {"docs": HANDBOOK}),
        (
            ["> think: Red.", "> north"],
            "red 1",
            {"environment": Signals, "terse": True, "strategy": "react", "max_steps": 2},
        ),
    ],
)
def test_the_training_text_is_the_engines_prompt_token_for_token(tiny, encoder, replies, task, options):
    dataset = Dataset("", "", Manner(strategy="any"))
    dataset.add(play(replies, task, **options)[0])
    (sequence,) = encoder.sequences(dataset.examples[0], 4096)
    _, model = play(replies, task, examples=False, **options)
    start = 0
    for request, reply, length in zip(model.requests, replies, sequence.lengths, strict=True):
        positions, labels = (each[start : start + length] for each in (sequence.positions, sequence.labels))
        assert sequence.tokens[: positions[0] + 1] == tiny.prompt_tokens(request.messages, request.prefill)
        begun = request.prefill.rpartition("\n")[2]
        assert labels == [*encoder.tokens(reply.removeprefix(begun)), encoder.end]
        assert labels[:-1] == [sequence.tokens[each + 1] for each in positions[:-1]]
        start += length
    shorter = encoder.sequences(dataset.examples[0], len(sequence.tokens) - 1)
    assert sum(len(each.lengths) for each in shorter) == len(replies) - 1


@pytest.mark.model
def test_a_turn_ends_with_the_templates_token_and_not_the_texts(encoder):
    tokenizer = copy.deepcopy(encoder.tokenizer)
    tokenizer.eos_token = "<|endoftext|>"
    assert tokenizer.decode([encoder.end, Encoder(tokenizer).end]) == "<|im_end|>" * 2


@pytest.mark.model
def test_a_template_that_rewrites_earlier_turns_gets_a_sequence_for_each_step(encoder):
    tokenizer = copy.deepcopy(encoder.tokenizer)
    tokenizer.chat_template = (
        "{% for turn in messages %}<|im_start|>{{ turn.role }}\n"
        "{{ turn.content if loop.last or turn.role != 'assistant' else turn.content.split('\n')[-1] }}"
        "<|im_end|>\n{% endfor %}{% if add_generation_prompt %}<|im_start|>assistant\n{% endif %}"
    )
    replies = ["Thought 1: Count them.\nAction 1: stock[bolt]", "Thought 2: So.\nAction 2: finish[40]"]
    dataset = Dataset("", "", Manner(strategy="any"))
    dataset.add(play(replies, "Bolts?", tools=[stock], strategy="react")[0])
    first, second = (
        tokenizer.decode(each.tokens) for each in Encoder(tokenizer).sequences(*dataset.examples, 4096)
    )
    assert first.endswith(replies[0])
    assert second.endswith(replies[1])
    assert "Count them." not in second
