from weebill import Episode
from weebill.kernel.episode import Action, Citation, Step
from weebill.ui.web.answer_view import answer_view


def hop(tool, observation, *evidence, **arguments):
    action = Action(tool=tool, arguments=arguments)
    return Step(thought="Next", action=action, observation=observation, evidence=evidence)


def test_a_chain_has_each_hops_finding_and_quote_but_no_guess():
    born, other = (Citation(source=name, quote="Born in 1890.") for name in ("vell.md", "oja.md"))
    steps = [
        hop("search", "Nothing certain. Perhaps 1961 (4% sure)\nDied in 1961.", other, query="Vell's year?"),
        hop("search", "1890 (67% sure)\nBorn in 1890.", born, other, query="When was Vell born?"),
        hop("compute", "Oja", operation="earlier", of=["Vell: 1890", "Oja: 1885"]),
    ]
    view = answer_view(Episode(task="?", strategy="", model="", steps=steps, citations=[born, other]))
    assert [tuple(link.values()) for link in view["chain"]] == [
        ("Vell's year?", "Nothing certain.", []),
        ("When was Vell born?", "1890", [born]),
        ("Vell: 1890 against Oja: 1885", "Oja", []),
    ]
    assert [each["citations"] for each in view["sources"]] == [[other]]
