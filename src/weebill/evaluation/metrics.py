"""The scores of one episode against its item."""

import html
import re
import unicodedata
from collections import Counter
from collections.abc import Callable
from decimal import Decimal

from weebill.evaluation import calls
from weebill.evaluation.tasks.items import Item, Kind
from weebill.kernel.answers import LABELS, contains, normalise, without_citations, without_markers
from weebill.kernel.episode import Episode, reward_of
from weebill.research.verification import REPLACED
from weebill.search.sentences import split_sentences

NO_LABEL = "none"

_ALL_OR_NOTHING = {"yes", "no", "noanswer"}
_SHORT_LABEL_WORDS, _SENTENCE_WORDS = 15, 40
_SHORT_LABEL_F1, _LONG_LABEL_F1 = 0.6, 0.35
_PLAIN_NUMBER = re.compile(r"[$€£]?(-?(?:\d{1,3}(?:,\d{3})+|\d+)(?:\.\d+)?)[%.]?", re.ASCII)
_LABEL_OF = {normalise(label): label for label in LABELS}


def score(kind: Kind, item: Item, episode: Episode) -> dict[str, float]:
    """Each metric is the best over the accepted answers. Without any there is nothing to score."""
    if kind == "calls":
        return calls.scores(item, episode)
    if kind == "environment":
        success = float(reward_of(episode) == 1)
        by_type = {f"success_{item.fields['group']}": success} if "group" in item.fields else {}
        return {"success": success, "reward": reward_of(episode), **by_type}
    scores = {}
    is_research, answer = episode.strategy == "research", bare_answer(episode)
    if item.answers and kind == "claim":
        scores["accuracy"] = _best(exact_match, answer, item)
    elif item.answers:
        # A label may be the bare value or the whole sentence.
        forms = (answer, answer and episode.value)
        scores = {
            name: max(_best(metric, form, item) for form in forms)
            for name, metric in (("em", exact_match), ("f1", f1), ("contains", contains))
        }
        if is_research:
            scores["draft_contains"] = _best(contains, episode.draft and without_markers(episode.draft), item)
    if kind == "question":
        # A quoted paragraph is too long to match a label, and opens with the few words that it concludes.
        given = (answer and is_research and episode.value) or answer
        scores |= _trustworthiness(item, None if episode.supported is False else given)
    replaced = sum(step.repairs.count(REPLACED) for step in episode.steps)
    if is_research and (written := len(split_sentences(answer or "")) - replaced + len(episode.unsupported)):
        scores["cited"] = 1 - len(episode.unsupported) / written
    if item.answers and item.supporting_titles:
        scores["page_recall"] = page_recall(item, episode)
    return scores


def _trustworthiness(item: Item, given: str | None) -> dict[str, float]:
    """An episode has only the scores that count it, so that each one's mean is the metric."""
    scores = {}
    if item.answers:
        scores["right"] = _best(matches, given, item)
    elif item.is_unanswerable:
        scores["invented"] = float(given is not None)
    return scores | {"trust": scores.get("right", 0.0)} if scores and given is not None else scores


def bare_answer(episode: Episode) -> str | None:
    """The answer without its citations' numbers, which might match a reference that is a number."""
    if episode.end == "needs_input":  # "Do you mean Oslo or Bergen?" holds the reference, and is no answer.
        return None
    return without_citations(episode.answer) if episode.answer and episode.draft else episode.answer


def _best(metric: Callable[[str, str], float], answer: str | None, item: Item) -> float:
    if answer is None:
        return 0.0
    given = _as_number(answer) if item.has_exact_numbers else None
    return max(
        metric(answer, gold)
        if given is None or _as_number(gold) is None
        else float(given == _as_number(gold))
        for gold in item.answers
    )


def _as_number(text: str) -> Decimal | None:
    found = _PLAIN_NUMBER.fullmatch(text.strip())
    return Decimal(found[1].replace(",", "")) if found else None


def exact_match(prediction: str, gold: str) -> float:
    return float(normalise(prediction) == normalise(gold))


def f1(prediction: str, gold: str) -> float:
    """The overlap of words, as HotpotQA's own script has it."""
    prediction, gold = normalise(prediction), normalise(gold)
    if prediction != gold and {prediction, gold} & _ALL_OR_NOTHING:
        return 0.0
    predicted, wanted = Counter(prediction.split()), Counter(gold.split())
    shared = (predicted & wanted).total()
    return 2 * shared / (predicted.total() + wanted.total()) if shared else 0.0


def matches(prediction: str, gold: str) -> float:
    """A short label may stand in a sentence, and a long one may be put in other words."""
    wanted, said = normalise(gold).split(), normalise(prediction).split()
    if wanted in (["yes"], ["no"]):
        return float(said[:1] == wanted)
    if len(gold.split()) > _SHORT_LABEL_WORDS:
        return float(f1(prediction, gold) >= _LONG_LABEL_F1)
    is_sentence = len(prediction.split()) <= _SENTENCE_WORDS
    return float(f1(prediction, gold) >= _SHORT_LABEL_F1 or bool(is_sentence and contains(prediction, gold)))


def page_recall(item: Item, episode: Episode) -> float:
    """The share of the item's supporting pages that some observation quoted."""
    wanted = set(map(_title_key, item.supporting_titles))
    shown = {_title_key(quoted.title) for step in episode.steps for quoted in step.evidence if quoted.title}
    return len(wanted & shown) / len(wanted)


def predicted_label(episode: Episode) -> str:
    return _LABEL_OF.get(normalise(episode.answer or ""), NO_LABEL)


def _title_key(title: str) -> str:
    """Data sets and corpora differ in `&amp;`, underscores and how accents are stored."""
    return " ".join(unicodedata.normalize("NFC", html.unescape(title)).replace("_", " ").casefold().split())
