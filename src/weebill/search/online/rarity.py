"""A guess at how rare a term is, for sources that have no corpus to count in."""

from weebill.search.words import STOP_WORDS, terms

ABSENT = 12.0
"""For the empty term, which callers use to learn what an unknown word would get."""

# Model-written: words that an English encyclopedia or a question to it has on most of its pages.
_EVERYWHERE = """
    after all american before between called can during early first former include known large last late
    later made make many may more most much name new no not now number one only other out over own part
    people same second several since state three through time two under united until up use used well will
    work world year
"""
_COMMON = """
    act actor age album area army art author award band base became become began best big book born british
    build built business capital career cause center centre century change character child children church
    city close club college come common company country county create current date day death design develop
    die died different direct director district down each east end english establish event example family
    famous far feature film find five follow force form found founder four french full game general german
    get give go good government great group half hand happen head held high history hold home house
    important international island join kind king know land language lead leader league least left life like
    list little live local locate location long low main major man mean member men million modern month
    movie music nation national near need next north often old open order origin original party per perform
    period person place play player point popular population position power president produce product public
    publish receive record region release result right river role rule run said say school season see serve
    service set series show side single size small song south star start still story student study system
    take team television term title top total town type university very war water way week west win woman
    women won word write writer written wrote young
"""
_ESTIMATES = {
    term: rarity
    for words, rarity in ((_COMMON, 3.5), (_EVERYWHERE, 2.0), (" ".join(STOP_WORDS), 0.5))
    for term in terms(words)
}


def estimate(term: str) -> float:
    """On the scale of BM25's inverse document frequency. In any language, longer words are rarer."""
    if not term:
        return ABSENT
    if term.isdecimal():
        return 3.0 if len(term) < 3 else 5.0
    return _ESTIMATES.get(term) or min(3.0 + 0.7 * len(term), 8.0)


def estimate_word(word: str) -> float:
    return max(map(estimate, terms(word)), default=0.0)
