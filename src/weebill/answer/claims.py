"""A claim is checked with no language model: two models say whether the best excerpts entail or deny it."""

from weebill.answer import checker
from weebill.answer.evidence import Evidence, Lead, terms_of
from weebill.answer.excerpts import labelled
from weebill.answer.fitted import head
from weebill.answer.relevance import Features
from weebill.answer.search_tools import ExcerptSearch, search
from weebill.kernel.answers import NOT_ENOUGH_INFO
from weebill.kernel.episode import Step
from weebill.kernel.finish import finish_with
from weebill.kernel.run import Run
from weebill.models.encoders import infer, score_replies
from weebill.search.names import names_in, without_qualifier
from weebill.search.words import content_terms

_OPTIONS = ("yes", "it is not possible to tell", "no")


def check_claim(run: Run, evidence: Evidence) -> None:
    episode, tools = run.episode, run.toolset(ExcerptSearch(evidence))
    run.is_checked = True
    run.act(search(evidence.question), tools)
    while run.user_strategy and run.act(search(evidence.question), tools).action != search(evidence.question):
        pass  # The user's own strategy acts for as long as it has something to do.
    label, grounds = NOT_ENOUGH_INFO, list[Lead]()
    if evidence.is_foreign:
        episode.notices.append("Only claims and sources in English can be checked without --model.")
    elif evidence.leads:
        features, grounds = weighed(evidence)
        chances = head("claim").chances([features[name] for name in head("claim").inputs])
        label = max(chances, key=chances.__getitem__)
        if chances[label] < run.spec.least_confidence:
            label = NOT_ENOUGH_INFO
        episode.confidence = round(chances[label], 3)
    quotes = [each.excerpt.cite() for each in grounds]
    if label == NOT_ENOUGH_INFO:
        episode.closest = quotes
    else:
        episode.citations, episode.supported = quotes, True
    with run.past_limits():
        run.act(Step(action=finish_with(label)), tools)


def weighed(evidence: Evidence) -> tuple[Features, list[Lead]]:
    """With the two excerpts that the verifier read, the more decisive first."""
    claim, leads = evidence.question, evidence.best
    inferred = {lead: infer(lead.excerpt.labelled, claim) for lead in leads}
    key = checker.key_sentence(evidence, leads[0])
    near = infer(key.labelled, claim)
    grounds = [leads[0], *sorted(leads[1:], key=lambda each: -max(inferred[each]))[:1]]
    grounds = [each for each in grounds if each is leads[0] or each.rating > 0]
    options = "\n".join(f"- {each}" for each in _OPTIONS)
    prompt = f"Premise: {labelled([each.excerpt for each in grounds])}\n\nHypothesis: {claim}\n\n"
    prompt += f"Does the premise entail the hypothesis?\n\nOPTIONS:\n{options}"
    yes, unknown, no = (each[0] for each in score_replies(prompt, _OPTIONS))
    held = terms_of(each.excerpt for each in leads)
    missing = evidence.rarity.keys() - held
    title = set(content_terms(without_qualifier(key.passage.title)))
    features = {
        "verifier_yes": yes - unknown,
        "verifier_no": no - unknown,
        "entailed": inferred[leads[0]].entailment,
        "denied": inferred[leads[0]].contradiction,
        "most_entailed": max(each.entailment for each in inferred.values()),
        "most_denied": max(inferred[each].contradiction for each in grounds),
        "sentence_entails": near.entailment,
        "sentence_denies": near.contradiction,
        "rating": leads[0].rating,
        "sentence_rating": evidence.rating(key.labelled),
        "covered": evidence.covered(leads[0].excerpt.terms),
        "missing": evidence.covered(missing),
        "is_whole": float(not missing),
        "name_missing": float(bool(missing.intersection(content_terms(" ".join(names_in(claim)))))),
        "number_missing": float(any(each.isdigit() for each in missing)),
        "page_is_named": float(title <= evidence.rarity.keys()),
    }
    return features, grounds
