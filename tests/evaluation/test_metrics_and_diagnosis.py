import pytest

from weebill import Action, Citation, Episode, Step
from weebill.evaluation.diagnosis import DIAGNOSES, diagnose
from weebill.evaluation.metrics import exact_match, f1, predicted_label, score
from weebill.evaluation.tasks import Item
from weebill.kernel.answers import contains, normalise


def episode(answer, *steps, end="finished"):
    return Episode(task="?", strategy="react", model="m", answer=answer, end=end, steps=list(steps))


def found(title, quote="Text."):
    action = Action(tool="search", arguments={"query": title})
    return Step(action=action, observation=quote, evidence=[Citation(source="s", title=title, quote=quote)])


def test_normalising_removes_punctuation_before_articles():
    assert normalise("  The A-Team, an  “ode” to U.S.A. ") == "ateam “ode” to usa"


@pytest.mark.parametrize(
    ("prediction", "gold", "expected"),
    [
        ("the Beatles.", "Beatles", (1, 1, 1)),
        ("Barack Hussein Obama", "Barack Obama", (0, 0.8, 0)),
        ("It was in 1978", "1978", (0, 0.4, 1)),
        ("new new york", "new york", (0, 0.8, 1)),
        ("yes it is", "yes", (0, 0, 1)),
        ("no", "no doubt", (0, 0, 0)),
        ("1940", "40", (0, 0, 0)),
        ("anything", "The The", (0, 0, 0)),
        ("the the", "The The", (1, 0, 1)),
    ],
)
def test_metrics(prediction, gold, expected):
    assert [metric(prediction, gold) for metric in (exact_match, f1, contains)] == pytest.approx(expected)


def test_the_best_accepted_answer_counts():
    item = Item("1", "?", ("Ada King", "Lovelace"), ("AT&amp;T", "Ada"))
    scores = score("question", item, episode("lovelace", found("at&t"), found("Other")))
    assert scores == {"em": 1, "f1": 1, "contains": 1, "right": 1, "trust": 1, "page_recall": 0.5}


def test_no_answer_scores_zero_and_no_label_scores_nothing():
    assert score("question", Item("1", "?", ("A",)), episode(None)) == dict.fromkeys(
        ("em", "f1", "contains", "right"), 0
    )
    assert score("question", Item("1", "?"), episode("Ada")) == {}


@pytest.mark.parametrize(
    ("answer", "label", "accuracy"),
    [
        ("Not enough info.", "NOT ENOUGH INFO", 1),
        ("refutes", "REFUTES", 0),
        ("hm", "none", 0),
        (None, "none", 0),
    ],
)
def test_claims(answer, label, accuracy):
    assert predicted_label(episode(answer)) == label
    assert score("claim", Item("1", "?", ("NOT ENOUGH INFO",)), episode(answer)) == {"accuracy": accuracy}


ITEM = Item("1", "?", ("Ada King",), ("Engine", "Notes"))
BOTH = (found("Engine", "Charles Babbage built it."), found("Notes", "Ada King wrote them."))
FINISH = Step(action=Action(tool="finish", arguments={"answer": "x"}), observation="Finished.")
UNREADABLE = Step(reply="um", error="No action.")
ECHO = Step(action=Action(tool="search", arguments={"query": "Turing"}), observation="No page Turing.")
CASES = [
    (episode("ada king"), None),
    (episode(None, end="error"), None),
    (episode("Countess Ada King"), "near_miss"),
    (episode("King"), "near_miss"),
    (episode("Turing", *BOTH, end="early_stop"), "loop"),
    (episode(None, *BOTH, BOTH[0], ECHO, end="step_limit"), "loop"),
    (episode(None, BOTH[0], UNREADABLE, end="step_limit"), "unreadable_action"),
    (episode("Ada Smith", FINISH), "no_search"),
    (episode("Babbage", BOTH[0], BOTH[0], FINISH), "evidence_not_retrieved"),
    (episode("Turing", *BOTH, ECHO, FINISH), "answer_not_observed"),
    (episode("Babbage", UNREADABLE, *BOTH, FINISH), "evidence_retrieved_answer_wrong"),
    (episode(None, *BOTH, FINISH, end="not_found"), "evidence_retrieved_answer_wrong"),
]


@pytest.mark.parametrize(("played", "expected"), CASES)
def test_diagnosis(played, expected):
    assert diagnose("question", ITEM, played) == expected


def test_every_diagnosis_has_a_meaning():
    assert {name for _, name in CASES if name} <= set(DIAGNOSES)


def test_without_supporting_pages_the_label_is_looked_for():
    stock = Step(action=Action(tool="stock"), observation="40 bolts, 12 nuts")
    assert (
        diagnose("question", Item("1", "?", ("40",)), episode("12", stock))
        == "evidence_retrieved_answer_wrong"
    )
    assert diagnose("question", Item("1", "?", ("4",)), episode("12", stock)) == "evidence_not_retrieved"
    assert diagnose("question", Item("1", "?"), episode("12", stock)) is None


@pytest.mark.parametrize(
    ("kind", "gold", "answer"), [("question", "yes", "no"), ("claim", "SUPPORTS", "REFUTES")]
)
def test_a_verdict_need_not_be_in_the_text(kind, gold, answer):
    assert (
        diagnose(kind, Item("1", "?", (gold,)), episode(answer, *BOTH)) == "evidence_retrieved_answer_wrong"
    )
