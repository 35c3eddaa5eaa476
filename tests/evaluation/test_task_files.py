import csv
import gzip
import io
import json
import pickle
import random

import openpyxl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from weebill import InputError
from weebill.evaluation.tasks import load_tasks

ROWS = [["question", "answer"], ["Who runs the café, and why?", "Zoë|Ms Müller"], ["How many bolts?", 40]]
CLEAN = 'question,answer\n"Who runs the café, and why?",Zoë|Ms Müller\nHow many bolts?,40\n'
SEMICOLONS = "question;answer\nWho runs the café, and why?;Zoë|Ms Müller\nHow many bolts?;40\n"
RECORDS = [{"question": ROWS[1][0], "answer": ["Zoë", "Ms Müller"]}, {"question": ROWS[2][0], "answer": 40.0}]
LINES = "\n".join(map(json.dumps, RECORDS))


def workbook(**sheets):
    book = openpyxl.Workbook()
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save(data := io.BytesIO())
    return data.getvalue()


def load(folder, name, content):
    (folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
    return load_tasks(folder / name)


def test_the_clean_file(tmp_path):
    tasks = load(tmp_path, "quiz.csv", CLEAN)
    assert (tasks.name, tasks.kind) == ("quiz.csv", "question")
    assert [(item.question, item.answers) for item in tasks.items] == [
        ("Who runs the café, and why?", ("Zoë", "Ms Müller")),
        ("How many bolts?", ("40",)),
    ]
    assert pickle.loads(pickle.dumps(tasks)) == tasks
    assert load(tmp_path, "quiz.csv", CLEAN.replace("40", "41")).data_hash != tasks.data_hash


VARIANTS = {
    "semicolons.csv": SEMICOLONS,
    "declared.csv": "sep=;\n" + SEMICOLONS,
    "tabs.tsv": SEMICOLONS.replace(";", "\t"),
    "tabs-in-utf-16.txt": SEMICOLONS.replace(";", "\t").encode("utf-16"),
    "bom-crlf.csv": "\ufeff" + CLEAN.replace("\n", "\r\n"),
    "windows.csv": CLEAN.encode("cp1252"),
    "names.CSV": CLEAN.replace("question,answer", " QUESTION ,Expected Answer (short)"),
    "title.csv": "Questions\nSpring, 2026\n\n" + SEMICOLONS,
    "empty-rows.csv": CLEAN.replace("\n", "\n\n,\n"),
    "repeated-header.csv": CLEAN.replace("How", "question,answer\n# stock\nHow"),
    "fenced.csv": f"```csv\n{CLEAN}```\n",
    "packed.csv.gz": gzip.compress(CLEAN.encode()),
    "list-in-cell.csv": CLEAN.replace("Zoë|Ms Müller", "\"['Zoë', 'Ms Müller']\""),
    "plural.csv": CLEAN.replace("answer", "answers").replace("|", "; "),
    "columns.csv": CLEAN.replace("answer", "answer 1,answer 2").replace("|", ","),
    "plain.xlsx": workbook(Quiz=ROWS),
    "titled.xlsx": workbook(Notes=[["Read me"]], Quiz=[["Questions"], [], *([None, *row] for row in ROWS)]),
    "list.json": json.dumps(RECORDS, indent=2),
    "wrapped.json": json.dumps({"version": 2, "questions": RECORDS}),
    "frame.json": json.dumps({name: {"0": RECORDS[0][name], "1": RECORDS[1][name]} for name in ROWS[0]}),
    "lines.json": LINES,
    "lines.jsonl": "\ufeff" + LINES.replace("\n", "\n\n").replace('"answer"', '"Answers"'),
}


@pytest.mark.parametrize("name", VARIANTS)
def test_a_variant_gives_the_clean_files_result(tmp_path, name):
    clean, variant = load(tmp_path, "clean.csv", CLEAN), load(tmp_path, name, VARIANTS[name])
    assert (variant.items, variant.data_hash) == (clean.items, clean.data_hash)


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("q.csv", 'question\n"Who, if anyone?"\nWhy; how?\n'),
        ("q.csv", "Questions\n\nQuestion\nWho, if anyone?\nWhy; how?\n"),
        ("q.csv", 'question;;\nWho, if anyone?;;\n"Why; how?";;\n'),
        ("q.json", '["Who, if anyone?", "Why; how?"]'),
        ("q.jsonl", '{"question": "Who, if anyone?", "answer": NaN}\n{"question": "Why; how?"}'),
    ],
)
def test_questions_without_answers(tmp_path, name, content):
    items = load(tmp_path, name, content).items
    assert [(item.question, item.answers) for item in items] == [("Who, if anyone?", ()), ("Why; how?", ())]


@pytest.mark.parametrize(
    ("value", "answers"),
    [
        (0, ("0",)),
        (False, ("false",)),
        (2.5, ("2.5",)),
        ("007", ("007",)),
        ("40.0", ("40", "40.0")),
        ("1.000", ("1.000",)),
        ("salt; pepper", ("salt; pepper",)),
        ("[redacted]", ("[redacted]",)),
        (["ls | wc"], ("ls | wc",)),
        ({"text": ["a", "b", "a"]}, ("a", "b")),
    ],
)
def test_answer_values(tmp_path, value, answers):
    assert (
        load(tmp_path, "q.json", json.dumps({"question": "Q?", "answer": value})).items[0].answers == answers
    )


def test_ids_and_other_columns(tmp_path):
    (item,) = load(tmp_path, "q.csv", "ID,question,answer,Topic,label\n7,Why?,So,life,easy\n8,,,,\n").items
    assert (item.id, item.answers, item.fields) == ("7", ("So",), {"Topic": "life", "label": "easy"})


def test_made_up_ids_are_unique_and_follow_the_question(tmp_path):
    before = [item.id for item in load(tmp_path, "q.json", '["A?", "B?", "A?"]').items]
    after = [item.id for item in load(tmp_path, "q.json", '["B?", "A?"]').items]
    assert len(set(before)) == 3
    assert after == [before[1], before[0]]


def test_claims(tmp_path):
    tasks = load(tmp_path, "q.csv", "Claim,Label\nCats bark.,not_enough_info\n")
    assert (tasks.kind, tasks.items[0].answers) == ("claim", ("NOT ENOUGH INFO",))


REFUSED = {
    "headless.csv": ("Who?,Ada\n", "line 1: no column is named 'question'"),
    "two-questions.csv": ("Quiz\nquestion,Question\nA?,B?\n", "line 2: the columns 'question', 'Question'"),
    "two-answers.csv": ("question,answer,expected\nA?,b,c\n", "line 1: the columns 'answer', 'expected'"),
    "same-name.csv": ("question,note,note\nA?,b,c\n", "line 1: two columns are named 'note'"),
    "unquoted.csv": (
        "question,answer\n\nWho, then?,Ada\n",
        "line 3: the row has 3 cells and the header has 2",
    ),
    "unnamed.csv": ("question\nWho?,Ada\n", "line 2: something follows the question"),
    "no-question.csv": ("question,answer\n,Ada\n", "line 2: 'question' is empty"),
    "ids.csv": ("id,question\n1,A?\n1,B?\n", "line 3: the id '1' is also that of line 2"),
    "label.csv": ("claim,label\nCats bark.,nope\n", "line 2: a claim's label is one of"),
    "header.csv": ("question,answer\n", "has no questions"),
    "empty.json": ("", "has no questions"),
    "torn.jsonl": ('{"question": "A?"}\n{"question": "B', "line 2: not valid JSON"),
    "mixed.jsonl": ('{"question": "A?"}\n{"claim": "B."}', "line 2: questions and claims are mixed"),
    "key.jsonl": ('\n{"question": "A?", "question": "B?"}', "line 2: an object has the key 'question' twice"),
    "nested.json": ('[{"question": "A?", "answer": {"x": 1}}]', "record 1: 'answer' must be text"),
    "number.json": ('["A?", 3]', "record 2: expected an object"),
    "splits.json": (json.dumps({"train": RECORDS, "dev": RECORDS}), "'train', 'dev' each hold questions"),
    "uneven.json": ('{"question": ["A?", "B?"], "answer": ["c"]}', "differ in length"),
    "sheets.xlsx": (workbook(Old=ROWS, New=ROWS), "the sheets 'Old', 'New' each have questions"),
    "formula.xlsx": (
        workbook(Quiz=[ROWS[0], ["A?", "#REF!"]]),
        "sheet Quiz, row 2: 'answer' holds the spread",
    ),
    "broken.xlsx": (b"PK\x03\x04", "corrupt"),
    "hub.parquet": (b"PAR1", "Save it as JSON Lines"),
}


@pytest.mark.parametrize("name", REFUSED)
def test_a_refusal_names_the_file_and_the_cause(tmp_path, name):
    content, cause = REFUSED[name]
    with pytest.raises(InputError) as refusal:
        load(tmp_path, name, content)
    assert cause in str(refusal.value)
    assert name in str(refusal.value)


def test_a_mistyped_name_lists_the_benchmarks():
    with pytest.raises(InputError, match="hotpotqa, fever"):
        load_tasks("hotpot")


def test_benchmark_options_are_refused_for_a_users_file(tmp_path):
    (tmp_path / "q.csv").write_text("question\nA?")
    with pytest.raises(InputError, match="--docs"):
        load_tasks(tmp_path / "q.csv", tmp_path)


texts = st.text("xyé中 ,;\t\n\"'#", max_size=12).map(lambda text: f"{text}z".strip())


@settings(max_examples=80, derandomize=True, deadline=None, database=None)
@given(
    pairs=st.lists(st.tuples(texts, texts | st.integers()), min_size=1, max_size=5),
    separator=st.sampled_from(",;\t"),
    encoding=st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]),
    title=st.sampled_from([[], [["Quiz; spring, 2026"], []], [["Questions"]]]),
    order=st.sampled_from([1, -1]),
)
def test_any_table_reads_back_like_its_json(tmp_path_factory, pairs, separator, encoding, title, order):
    folder = tmp_path_factory.mktemp("tasks")
    rows = [row[::order] for row in [("Question", "ANSWER"), *pairs]]
    csv.writer(text := io.StringIO(), delimiter=separator).writerows([*title, *rows])
    table = load(folder, "q.csv", text.getvalue().encode(encoding))
    assert [(item.question, item.answers) for item in table.items] == [(q, (str(a),)) for q, a in pairs]
    records = json.dumps([{"question": question, "answer": answer} for question, answer in pairs])
    assert load(folder, "q.json", records).data_hash == table.data_hash


@pytest.mark.parametrize("name", VARIANTS)
def test_a_damaged_file_is_read_or_refused_by_name(tmp_path, name):
    intact, chance = VARIANTS[name], random.Random(name)
    intact = intact.encode() if isinstance(intact, str) else intact
    strays = [b"", b"question", b"null", b"\\ud800", *(bytes([each]) for each in b'\0\xff\r\n\t",;|:[]{}')]
    for _ in range(25):
        damaged = bytearray(intact)
        for _ in range(chance.randint(1, 3)):
            start = chance.randrange(len(damaged) + 1)
            damaged[start : start + chance.choice([0, 1, 1, 8, len(damaged)])] = chance.choice(strays)
        try:
            items = load(tmp_path, name, bytes(damaged)).items
        except InputError as refusal:
            assert name in str(refusal)
        else:
            assert all(item.question for item in items) and len({item.id for item in items}) == len(items) > 0


KEYS = st.sampled_from(["question", "claim", "answer", "answers", "id", "text", "supporting_titles", "data"])
JSON = st.recursive(
    st.sampled_from([None, True, 1, 2.5, "", "A?", "[1]", "SUPPORTS"]),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(KEYS, inner, max_size=4),
    max_leaves=8,
)


@settings(max_examples=150, derandomize=True, deadline=None, database=None)
@given(JSON | st.fixed_dictionaries({"question": JSON, "answer": JSON}))
def test_json_of_any_shape_is_read_or_refused_by_name(tmp_path_factory, value):
    try:
        assert load(tmp_path_factory.getbasetemp(), "shape.json", json.dumps(value)).items
    except InputError as refusal:
        assert "shape.json" in str(refusal)


@pytest.mark.parametrize("cell", [f"[{'-' * 9000}1]", f"[0x{'f' * 5000}]"], ids=["deep", "huge"])
def test_a_cell_that_only_looks_like_a_list_stays_text(tmp_path, cell):
    assert load(tmp_path, "q.csv", f"question,answer\nWhich?,{cell}").items[0].answers == (cell,)


def test_an_answer_that_is_an_uncalculated_formula_is_not_taken_for_no_answer(tmp_path):
    rows = [["question", "answer", "note"], ["How many bolts?", 40, "=1+1"]]
    assert load(tmp_path, "quiz.xlsx", workbook(Quiz=rows)).items[0].answers == ("40",)
    assert load(tmp_path, "quiz.xlsx", workbook(Quiz=[*rows, ["Nuts?", "=2*21"]])).items[1].answers == ("42",)
    with pytest.raises(InputError, match="sheet Quiz, row 3: 'answer' is a formula"):
        load(tmp_path, "quiz.xlsx", workbook(Quiz=[*rows, ["How many nuts?", "=NUTS(20)"]]))
