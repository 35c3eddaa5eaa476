"""Questions on tables, through the agent and with the real chooser."""

import pytest
from common import play

from weebill import Agent
from weebill.models.quoter import QUOTER

pytestmark = pytest.mark.model

FILES = {
    "orders.csv": """Order,Customer ID,Date,Region,Amount
SO-101,C1,2024-01-15,North,$120.00
SO-102,C2,2024-02-03,South,$80.50
SO-103,C1,2024-02-20,North,"$1,000.00"
SO-104,C3,2024-03-09,West,$45.00
SO-105,C2,2024-03-30,North,$310.00
SO-106,C2,2024-05-11,South,$900.00
Total,,,,"$2,455.50"
""",
    "customers.csv": "Customer ID,Name,City\nC1,Alder Works,Leeds\nC2,Birch Mill,York\nC3,Cedar Yard,Leeds\n",
    "staff.csv": "Name,Team,Desk\n"
    + "".join(f"Person {chr(64 + n)},Optics,{n}\n" for n in range(1, 21))
    + "Vi,Lasers,30\n",
    "terms.md": "# Terms\n\nAn order can be cancelled within 14 days.\n",
}


@pytest.fixture(scope="module")
def agent(tmp_path_factory):
    docs = tmp_path_factory.mktemp("tables")
    for name, text in FILES.items():
        (docs / name).write_text(text)
    with Agent(QUOTER, docs=[docs], embed=False) as agent:
        yield agent


def actions(episode):
    return [step.action.tool for step in episode.steps]


@pytest.mark.parametrize(
    ("question", "value"),
    [
        ("What is the amount of order SO-102?", "$80.50"),
        ("How many orders are over $300?", "3"),
        ("What is the total amount of all orders?", "$2,455.50"),
        ("What is the average amount in the South region?", "$490.25"),
        ("Which order has the highest amount?", "SO-103"),
        ("How many orders were placed between February and March 2024?", "4"),
        ("What is the total amount by region?", "North: $1,430.00, South: $980.50, West: $45.00"),
        ("What is the total amount of the orders from customers in Leeds?", "$1,165.00"),
        ("Which customer has the most orders?", "Birch Mill (C2)"),
        ("Which order has the second highest amount?", "SO-106"),
        ("Does SO-102 or SO-105 have the higher amount?", "SO-105"),
    ],
)
def test_the_answer_is_computed_from_the_right_table(agent, question, value):
    episode = agent.run(question)
    assert (episode.value, episode.supported, actions(episode)[-2:]) == (value, True, ["query", "finish"])


def test_the_reply_states_the_query_and_cites_its_rows(agent):
    episode = agent.run("What is the total amount in the South region?")
    assert episode.answer == "$980.50 (the sum of Amount, where Region is South)"
    assert [each.location for each in episode.citations] == ["row 3", "row 7"]
    assert episode.citations[0].quote == agent.documents.source.search("SO-102", 1)[0].text
    assert episode.notices == ["Rows of orders.csv that add up others were left out: row 8."]


@pytest.mark.parametrize(
    "question", ["What is the amount of order SO-107?", "How many orders came from the East region?"]
)
def test_what_no_row_has_is_not_found(agent, question):
    assert agent.run(question).end == "not_found"


def test_a_condition_that_the_table_lacks_is_not_dropped(agent):
    episode = agent.run("What is the total amount of the refunded orders?")
    assert episode.answer is None
    assert '"refunded"' in episode.notices[0]


def test_the_name_of_a_table_picks_it_and_is_no_condition(folder):
    name, rows = "North shop - Rope and tar costs", "Item,Cost\nrope,9\ntar,4\noak,1"
    docs = folder({f"{name}.csv": rows, "south.csv": "Item,Cost\nrope,2\ntar,3\noak,40"})
    with Agent(QUOTER, docs=docs, embed=False) as agent:
        assert agent.run(f'In the table "{name}", what is the total cost?').value == "14"
        assert agent.run("What is the highest cost in south.csv?").value == "40"


def test_a_number_and_a_date_are_meant_as_the_table_has_them(folder):
    rows = (
        "Ash;2024-01-05;2024-03-01;1.234,50\nElm;2024-02-09;2024-04-02;980,00\nFir;2024-02-11;2024-06-03;7,25"
    )
    with Agent(QUOTER, docs=folder({"t.csv": f"name;created;release;cost\n{rows}"}), embed=False) as agent:
        assert agent.run("How many rows have a cost over 1.000?").value == "1"
        assert agent.run("When was Elm released?").value == "2024-04-02"


def test_a_yes_or_no_on_two_rows_is_not_read_from_one(agent):
    assert agent.run("Is the amount of SO-102 higher than that of SO-105?").answer is None


def test_another_form_of_a_word_finds_its_cell_and_a_key_comes_with_its_name(folder):
    rows = "R1,Ann Lee,France,4\nR2,Bo Chu,Italy,9\nR3,Cy Ray,France,6\nR4,Di Fox,Sweden,1"
    with Agent(
        QUOTER, docs=folder({"riders.csv": f"Rider ID,Name,Country,Wins\n{rows}"}), embed=False
    ) as agent:
        assert agent.run("How many French riders are there?").value == "2"
        assert agent.run("How many Swiss riders are there?").answer is None
        assert "Bo Chu" in agent.run("Which rider has the most wins?").value


def test_the_unit_that_is_asked_for_picks_the_column(folder):
    docs = folder({"masts.csv": "Mast,Height (m),Height (ft)\nAsh,10,33\nElm,20,66\nFir,40,131"})
    with Agent(QUOTER, docs=docs, embed=False) as agent:
        assert agent.run("What is the height of the Elm mast in feet?").value == "66 ft"
        assert agent.run("What is the height of the Elm mast in metres?").value == "20 m"


def test_a_question_on_the_text_takes_no_query(agent):
    episode = agent.run("Within how many days can an order be cancelled?")
    assert "14 days" in episode.answer
    assert "query" not in actions(episode)


def test_a_table_can_still_be_summarised(agent):
    episode = agent.run("Summarise customers.csv")
    assert "Alder Works" in episode.answer
    assert "query" not in actions(episode)


def test_a_rows_label_is_not_taken_for_a_computation(folder):
    rows = {"projects": 40, "users in a project": 250, "files in a project": 9000, "backups": 12}
    lines = [f"| Maximum number of {name} | {limit} |" for name, limit in rows.items()]
    docs = folder({"limits.md": "\n".join(["# Limits\n", "| Resource | Limit |", "|---|---|", *lines])})
    with Agent(QUOTER, docs=[docs], embed=False) as agent:
        assert agent.run("What is the maximum number of users in a project?").value == "250"


def test_a_models_count_from_one_cell_is_never_given(folder):
    docs = folder({"staff.csv": FILES["staff.csv"]})
    episode, _ = play(["Answer: 7"], "How many people are in the Optics team?", docs=docs, embed=False)
    assert (episode.value, len(episode.citations)) == ("20", 20)


def test_two_tables_that_fit_are_both_named_unless_the_question_chooses(folder):
    docs = folder(
        {"leeds.csv": "Item,Cost\nrope,9\ntar,4\noak,1", "york.csv": "Item,Cost\nrope,2\ntar,3\noak,40"}
    )
    with Agent(QUOTER, docs=[docs], embed=False) as agent:
        assert sorted(agent.run("What is the total cost?").answer.split("\n")) == [
            "Several tables fit.",
            "leeds.csv: 14 (the sum of Cost)",
            "york.csv: 45 (the sum of Cost)",
        ]
        assert agent.run("What is the total cost in York?").value == "45"


def test_dates_that_could_be_read_two_ways_are_not_guessed(folder):
    docs = folder({"orders.csv": "Order,Date\nA1,03/04/2024\nA2,04/03/2024\nA3,03/05/2024\nA4,06/07/2023"})
    with Agent(QUOTER, docs=[docs], embed=False) as agent:
        episode = agent.run("How many orders were placed in March 2024?")
        assert episode.answer is None
        assert "day/month or month/day" in episode.notices[0]
        assert agent.run("How many orders were placed in 2024?").value == "3"
