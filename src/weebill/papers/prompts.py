"""The baselines' prompts. Their examples are as many as the ReAct paper's, but were written for weebill."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from weebill.kernel.answering import AnswerSheet
from weebill.kernel.episode import Action, Step
from weebill.kernel.format import Format, steps_format
from weebill.kernel.run import Run
from weebill.kernel.spec import Thoughts
from weebill.kernel.toolset import ToolSpec

_ARGUMENT = {"search": "query", "lookup": "keyword", "author": "title", "born": "person", "finish": "answer"}


@dataclass(frozen=True)
class Exemplar:
    """A task and its moves: each a thought, a tool, its argument and the observation."""

    task: str
    reasoning: str
    """The same solution from memory, as a chain of thought."""
    moves: tuple[tuple[str, str, str, str], ...]

    @property
    def answer(self) -> str:
        return self.moves[-1][2]

    def steps(self, thoughts: Thoughts) -> list[Step]:
        """The moves with every thought, with none, or (sparse) with the opening plan as a step of its own."""
        plan = (
            [Step(kind="thought", thought=self.moves[0][0], observation="OK.")]
            if thoughts == "sparse"
            else []
        )
        return plan + [
            Step(
                thought=thought if thoughts == "dense" else None,
                action=Action(tool=tool, arguments={_ARGUMENT[tool]: argument}),
                observation=observation,
            )
            for thought, tool, argument, observation in self.moves
        ]


def react_format(run: Run, tools: Sequence[ToolSpec], lessons: Sequence[str], has_source: bool) -> Format:
    """Numbered thoughts, actions and observations, taught by worked examples."""
    layout = steps_format(run, tools, numbered=True, lessons=lessons)
    exemplars = _exemplars(run) if has_source else (TOOL_EXEMPLAR,)
    examples = (layout.example(each.task, each.steps(run.spec.thoughts)) for each in exemplars)
    return replace(layout, examples=tuple(examples))


def memory_format(run: Run) -> Format:
    """The examples are ReAct's, with the actions taken out."""
    sheet, reasons = AnswerSheet.of(run, run.task_type.goal, run.finish.tools), run.spec.thoughts == "dense"
    examples = (
        sheet.worked(each.task, each.answer, each.reasoning if reasons else None) for each in _exemplars(run)
    )
    return replace(sheet, examples=tuple(examples))


def _exemplars(run: Run) -> tuple[Exemplar, ...]:
    return CLAIM_EXEMPLARS if run.spec.task_type == "claim" else QUESTION_EXEMPLARS


QUESTION_EXEMPLARS = (
    Exemplar(
        "In which country was the architect of the Sydney Opera House born?",
        "The Sydney Opera House was designed by Jørn Utzon. He was born in Copenhagen, Denmark.",
        (
            (
                "I need the architect of the Sydney Opera House, then that person's country.",
                "search",
                "Sydney Opera House",
                "The Sydney Opera House is an arts centre on Sydney Harbour. Jørn Utzon designed it.",
            ),
            (
                "The architect is Jørn Utzon. Next I need his birthplace.",
                "search",
                "Jørn Utzon",
                "Jørn Utzon (1918–2008) was an architect, born in Copenhagen, Denmark.",
            ),
            ("He was born in Denmark.", "finish", "Denmark", ""),
        ),
    ),
    Exemplar(
        "Which opened first, the Forth Bridge or Tower Bridge?",
        "The Forth Bridge opened in 1890 and Tower Bridge in 1894. 1890 is earlier.",
        (
            (
                "I need the opening year of each bridge.",
                "search",
                "Forth Bridge",
                "The Forth Bridge carries a railway across the Firth of Forth. It opened in 1890.",
            ),
            (
                "The Forth Bridge opened in 1890. Now Tower Bridge.",
                "search",
                "Tower Bridge",
                "Tower Bridge crosses the Thames in London and opened in 1894.",
            ),
            ("1890 is before 1894, so the Forth Bridge was first.", "finish", "Forth Bridge", ""),
        ),
    ),
    Exemplar(
        "Which river flows out of the deepest lake in Russia?",
        "The deepest lake in Russia is Lake Baikal. Its only outflow is the Angara.",
        (
            (
                "I need the deepest lake in Russia, then its outflow.",
                "search",
                "Deepest lake in Russia",
                "No page is called Deepest lake in Russia. Similar: ['Lake Baikal', 'Lake Ladoga']",
            ),
            (
                "Lake Baikal looks right.",
                "search",
                "Lake Baikal",
                "Lake Baikal lies in Siberia, Russia. At 1,642 metres, no lake is deeper.",
            ),
            (
                "This is the lake, but its outflow is not given yet.",
                "lookup",
                "outflow",
                "(Result 1 / 1) Its only outflow is the Angara.",
            ),
            ("The river is the Angara.", "finish", "Angara", ""),
        ),
    ),
    Exemplar(
        "Were Jean Sibelius and Edvard Grieg from the same country?",
        "Sibelius was Finnish and Grieg was Norwegian. Those are different countries.",
        (
            (
                "I need the country of each.",
                "search",
                "Jean Sibelius",
                "Jean Sibelius was a Finnish composer.",
            ),
            (
                "Sibelius was Finnish. Now Grieg.",
                "search",
                "Edvard Grieg",
                "Edvard Grieg was a Norwegian composer and pianist.",
            ),
            ("Finland and Norway are different countries.", "finish", "no", ""),
        ),
    ),
    Exemplar(
        "In what year did the author of The Summer Book die?",
        "The Summer Book is by Tove Jansson. She died in 2001.",
        (
            (
                "I need the author of The Summer Book, then the year of death.",
                "search",
                "The Summer Book",
                "The Summer Book is a 1972 novel by Tove Jansson.",
            ),
            (
                "The author is Tove Jansson.",
                "search",
                "Tove Jansson",
                "Tove Jansson (9 August 1914 – 27 June 2001) was a Finnish writer and painter.",
            ),
            ("She died in 2001.", "finish", "2001", ""),
        ),
    ),
    Exemplar(
        "What occupation did Maria Mitchell and Caroline Herschel share?",
        "Mitchell was an astronomer, librarian and teacher. Herschel was an astronomer.",
        (
            (
                "I need the occupations of both.",
                "search",
                "Maria Mitchell",
                "Maria Mitchell was an American astronomer, librarian and teacher.",
            ),
            (
                "Mitchell was an astronomer, librarian and teacher. Now Herschel.",
                "search",
                "Caroline Herschel",
                "Caroline Herschel was a German astronomer who found several comets.",
            ),
            ("Both were astronomers.", "finish", "astronomer", ""),
        ),
    ),
)

CLAIM_EXEMPLARS = (
    Exemplar(
        "Tove Jansson was a painter.",
        "Tove Jansson was a Finnish writer and painter, so the claim is true.",
        (
            (
                "I need Tove Jansson's occupations.",
                "search",
                "Tove Jansson",
                "Tove Jansson (9 August 1914 – 27 June 2001) was a Finnish writer and painter.",
            ),
            ("She was a writer and painter, so the claim is true.", "finish", "SUPPORTS", ""),
        ),
    ),
    Exemplar(
        "Lake Baikal is in Canada.",
        "Lake Baikal is in Siberia, Russia, not in Canada, so the claim is false.",
        (
            (
                "I need to find where Lake Baikal is.",
                "search",
                "Lake Baikal",
                "Lake Baikal lies in Siberia, Russia. At 1,642 metres, no lake is deeper.",
            ),
            ("It is in Russia, not in Canada, so the claim is false.", "finish", "REFUTES", ""),
        ),
    ),
    Exemplar(
        "Edvard Grieg's favourite dish was herring.",
        "Edvard Grieg was a Norwegian composer. I know nothing of his favourite dish.",
        (
            (
                "I need to find what Edvard Grieg liked to eat.",
                "search",
                "Edvard Grieg",
                "Edvard Grieg was a Norwegian composer and pianist.",
            ),
            (
                "This says nothing of food. The rest of the page may.",
                "lookup",
                "herring",
                "No more results in Edvard Grieg.",
            ),
            ("Nothing shows the claim to be true or false.", "finish", "NOT ENOUGH INFO", ""),
        ),
    ),
)

# Without one example, a small model does not keep to the format at all.
TOOL_EXEMPLAR = Exemplar(
    "With the actions author[title] and born[person]: when was the author of Persuasion born?",
    "Persuasion is by Jane Austen, who was born in 1775.",
    (
        ("I can find the author with the author action.", "author", "Persuasion", "Jane Austen"),
        ("The author is Jane Austen. The born action gives the year.", "born", "Jane Austen", "1775"),
        ("I have the answer, 1775.", "finish", "1775", ""),
    ),
)
