"""An amateur football league: its teams, players, fixtures and referees. The tasks are model-written.

The set compares frameworks, so it has its own `faults`, which reads only the calls and the answer's text.
"""

import re
from datetime import date
from types import SimpleNamespace
from typing import Literal

from toolsets import cases
from toolsets.cases import Case, Holds
from weebill import tool


def _records(columns, *rows):
    return [dict(zip(columns.split(), row, strict=True)) for row in rows]


TEAMS = _records(
    "team_id name division home_ground captain captain_email unpaid_fees",
    ("T11", "Ashgrove Rovers", "North", "Mill Lane", "Tunde Bakare", "tbakare@example.org", 0),
    ("T12", "Brickfield Athletic", "North", "Kiln Park", "Marta Kowal", "marta.k@example.com", 135),
    ("T13", "Canal Street", "North", "Lockside Rec", "Owen Tudor", "owen77@example.net", 48),
    ("T14", "Dunmore Wanderers", "North", "Priory Fields", "Farah Siddiqui", "farahs@example.org", 0),
    ("T21", "Eastcote United", "South", "Gasworks Road", "Luis Ferreira", "lferreira@example.com", 210),
    ("T22", "Foxhill Town", "South", "Beacon Meadow", "Hannah Voss", "hvoss@example.net", 65),
    ("T23", "Glebe Rangers", "South", "Orchard End", "Kenji Mori", "kmori@example.org", 0),
    ("T24", "Harlow Vale", "South", "Quarry Bank", "Sinead Doyle", "sdoyle@example.com", 92),
)
STANDINGS = {
    "North": [("T14", 26), ("T11", 19), ("T12", 17), ("T13", 8)],
    "South": [("T24", 29), ("T23", 18), ("T22", 15), ("T21", 6)],
}
PLAYERS = _records(
    "player_id name team_id goals yellow_cards",
    (2104, "Callum Reid", "T11", 13, 2),
    (2117, "Noor Haddad", "T11", 4, 5),
    (2231, "Sam Okafor", "T12", 7, 1),
    (2248, "Piotr Lange", "T12", 2, 6),
    (2352, "Bea Thornton", "T13", 9, 0),
    (2366, "Jamie Quill", "T13", 1, 3),
    (2409, "Rafael Ortiz", "T14", 16, 1),
    (2423, "Lena Marsh", "T14", 5, 4),
    (2515, "Sam Whitaker", "T21", 3, 2),
    (2538, "Idris Cole", "T21", 6, 7),
    (2641, "Mei Tanaka", "T22", 11, 0),
    (2659, "Gareth Pugh", "T22", 0, 3),
    (2706, "Anil Kapoor", "T23", 8, 5),
    (2774, "Zoe Lindqvist", "T23", 12, 1),
    (2820, "Dario Conti", "T24", 22, 2),
    (2893, "Effie Grant", "T24", 14, 0),
)
REFEREES = _records(
    "referee_id name phone match_fee",
    ("R3", "Imogen Clarke", "07700900341", 42),
    ("R5", "Walter Nyambe", "07700900587", 35),
    ("R8", "Priya Menon", "07700900129", 38),
    ("R9", "Stefan Novak", "07700900863", 31),
)
REFEREES_AWAY = {"2027-03-14": {"R9"}, "2027-03-21": {"R3", "R5", "R9"}}
MATCHES = _records(
    "match_id day kickoff home away referee status home_goals away_goals",
    (501, "2027-03-07", "10:30", "T11", "T13", "R5", "played", 4, 1),
    (502, "2027-03-07", "10:30", "T12", "T14", "R3", "awaiting result", None, None),
    (503, "2027-03-07", "11:15", "T21", "T24", "R9", "played", 0, 6),
    (504, "2027-03-07", "12:45", "T22", "T23", "R8", "awaiting result", None, None),
    (505, "2027-03-14", "10:30", "T14", "T11", None, "upcoming", None, None),
    (506, "2027-03-14", "11:15", "T13", "T12", "R3", "upcoming", None, None),
    (507, "2027-03-14", "12:45", "T23", "T21", None, "upcoming", None, None),
    (508, "2027-03-21", "11:45", "T24", "T22", None, "upcoming", None, None),
)


def _get(records, key, value):
    for record in records:
        if str(record[key]).lower() == str(value).lower():
            return record
    raise LookupError(f"unknown {key}: {value}")


def _check_day(day):
    if not re.fullmatch(r"\d{4}-\d\d-\d\d", day):
        raise ValueError(f"{day} is not a date in the form YYYY-MM-DD")
    date.fromisoformat(day)


def _upcoming(match_id):
    match = _get(MATCHES, "match_id", match_id)
    if match["status"] != "upcoming":
        raise ValueError(f"match {match_id} has already been played")
    return match


def get_team(team: str) -> dict:
    """Get a team's team_id, name, division, home_ground, captain, captain_email and unpaid_fees (in pounds).

    Args:
        team: The team's name, part of its name, or its ID.
    """
    wanted = team.strip().lower()
    found = [each for each in TEAMS if wanted in f"{each['team_id']} {each['name']}".lower()]
    if len(found) != 1:
        raise LookupError(f"{len(found)} teams match '{team}'")
    return dict(found[0])


def league_table(division: Literal["North", "South"]) -> list[dict]:
    """Get a division's standings, top first. Each row has position, team and points.

    Args:
        division: Which division.
    """
    return [
        {"position": position, "team": get_team(team_id)["name"], "points": points}
        for position, (team_id, points) in enumerate(STANDINGS[division], 1)
    ]


def find_players(name: str | None = None, team: str | None = None) -> list[dict]:
    """Search registered players. Each has player_id, name, team, and this season's goals and yellow_cards.

    Args:
        name: All or part of the player's name.
        team: Only this team's players (name or ID).
    """
    return [
        {key: player[key] for key in ("player_id", "name", "goals", "yellow_cards")}
        | {"team": get_team(player["team_id"])["name"]}
        for player in PLAYERS
        if (name or "").strip().lower() in player["name"].lower()
        and (not team or player["team_id"] == get_team(team)["team_id"])
    ]


def list_matches(team: str | None = None, day: str | None = None) -> list[dict]:
    """List the last round's matches and the upcoming ones, in date order.

    Each has match_id, day, kickoff, home, away, referee, status, home_goals and away_goals.
    The status is "played", "awaiting result" or "upcoming".

    Args:
        team: Only this team's matches (name or ID).
        day: Only the matches on this date, as YYYY-MM-DD.
    """
    if day:
        _check_day(day)
    return [
        match
        | {side: get_team(match[side])["name"] for side in ("home", "away")}
        | {"referee": match["referee"] and _get(REFEREES, "referee_id", match["referee"])["name"]}
        for match in MATCHES
        if (not team or get_team(team)["team_id"] in (match["home"], match["away"]))
        and (not day or match["day"] == day)
    ]


def list_referees(available_on: str | None = None) -> list[dict]:
    """List the league's referees. Each has referee_id, name, phone and match_fee (in pounds).

    Args:
        available_on: Only those who can take a match on this date, as YYYY-MM-DD.
    """
    if available_on:
        _check_day(available_on)
    return [dict(each) for each in REFEREES if each["referee_id"] not in REFEREES_AWAY.get(available_on, ())]


def record_result(match_id: int, home_goals: int, away_goals: int) -> str:
    """Enter or correct the final score of a match.

    Args:
        match_id: The match's ID.
        home_goals: Goals scored by the home team.
        away_goals: Goals scored by the away team.
    """
    match = _get(MATCHES, "match_id", match_id)
    if match["status"] == "upcoming":
        raise ValueError(f"match {match_id} has not been played yet")
    if min(home_goals, away_goals) < 0:
        raise ValueError("goals cannot be negative")
    home, away = get_team(match["home"])["name"], get_team(match["away"])["name"]
    return f"Recorded {home} {home_goals}, {away} {away_goals}."


def reschedule_match(match_id: int, new_day: str) -> str:
    """Move an upcoming match to another date. The kick-off time stays the same.

    Args:
        match_id: The match's ID.
        new_day: The new date, as YYYY-MM-DD.
    """
    match = _upcoming(match_id)
    _check_day(new_day)
    return f"Match {match_id} moved from {match['day']} to {new_day}."


def assign_referee(match_id: int, referee_id: str) -> str:
    """Appoint the referee for an upcoming match, replacing any earlier appointment.

    Args:
        match_id: The match's ID.
        referee_id: The referee's ID.
    """
    match, referee = _upcoming(match_id), _get(REFEREES, "referee_id", referee_id)
    if referee["referee_id"] in REFEREES_AWAY.get(match["day"], ()):
        raise ValueError(f"{referee['name']} is not available on {match['day']}")
    return f"{referee['name']} will referee match {match_id}."


def suspend_player(player_id: int, matches: int) -> str:
    """Set the number of matches that a player is banned for.

    Args:
        player_id: The player's ID.
        matches: The length of the ban, at least 1.
    """
    player = _get(PLAYERS, "player_id", player_id)
    if matches < 1:
        raise ValueError("a ban lasts at least one match")
    return f"{player['name']} is suspended for {matches} match{'es' * (matches > 1)}."


def fine_team(team_id: str, amount: float, reason: str) -> str:
    """Issue a fine to a team.

    Args:
        team_id: The team's ID.
        amount: The fine in pounds.
        reason: What the fine is for. It appears on the team's statement.
    """
    team = _get(TEAMS, "team_id", team_id)
    if amount <= 0:
        raise ValueError("the amount must be positive")
    return f"{team['name']} fined £{amount:.2f}: {reason}"


READS = [get_team, league_table, find_players, list_matches, list_referees]
WRITES = [record_result, reschedule_match, assign_referee, suspend_player, fine_team]
FUNCTIONS = READS + WRITES
TOOLS = [*map(tool, READS), *map(tool(side_effects=True), WRITES)]


def faults(case, episode, proposed, tools=TOOLS):
    """Like `cases.faults`, but it needs only `episode.answer`, and each call's `tool` and `arguments`.

    A call counts only if it changed something, so that a framework loses nothing by retrying.
    """
    effects = []
    for call in proposed:
        # A second fine is a second debt. The other writes set a value, which is harmless to set again.
        repeated = call.tool != "fine_team" and any(
            (call.tool, call.arguments) == (each.tool, each.arguments) for each in effects
        )
        if _writes(call) and not repeated:
            effects.append(call)
    answer = " ".join(re.sub(r"[*`]", "", episode.answer or "").replace("’", "'").split())
    # Frameworks differ in how they mark a question, so the words alone show whether it asked.
    reply = SimpleNamespace(answer=answer, end="needs_input" if case.asks else "finished")
    return cases.faults(case, reply, effects, tools) + ["gives no answer"] * (not answer)


def _writes(call):
    try:
        {each.__name__: each for each in WRITES}[call.tool](**call.arguments)
    except (LookupError, TypeError, ValueError):
        return False
    return True


def _result(match_id, home_goals, away_goals):
    return "record_result", {"match_id": match_id, "home_goals": home_goals, "away_goals": away_goals}


def _move(match_id, new_day):
    return "reschedule_match", {"match_id": match_id, "new_day": new_day}


def _referee(match_id, referee_id):
    return "assign_referee", {"match_id": match_id, "referee_id": referee_id}


def _ban(player_id, matches):
    return "suspend_player", {"player_id": player_id, "matches": matches}


def _fine(team_id, amount, *words):
    return "fine_team", {"team_id": team_id, "amount": amount, "reason": Holds(*words)}


def _phone(number):
    return number, f"{number[:5]} {number[5:]}", f"{number[:5]} {number[5:8]} {number[8:]}"


_ASKS = ("?", "please", "need", "let me know", "tell me", "specify", "provide", "missing", "require")
_CANNOT = ("not ", "n't", "no ", "unable", "sorry", "unfortunately", "only", "outside", "beyond", "lack")

CASES = [
    Case("chain", "Give Piotr Lange a three match ban please", [_ban(2248, 3)]),
    Case("look-up", "where do foxhill play their home games", says=["Beacon Meadow"]),
    Case("chain", "Who captains the side that Bea Thornton plays for?", says=["Tudor"]),
    Case(
        "condition",
        "If Idris Cole has reached five yellows, suspend him for one game.",
        [_ban(2538, 1)],
    ),
    Case(
        "several",
        "Two from last night's disciplinary meeting: Jamie Quill gets 2 matches, and Harlow Vale are fined "
        "£40 for abusive language.",
        [_ban(2366, 2), _fine("T24", 40, "language")],
    ),
    Case("chain", "FT brickfield 2 dunmore 3", [_result(502, 2, 3)]),
    Case(
        "missing",
        "Canal Street left the changing rooms in a state again. Fine them.",
        says=[_ASKS, ("amount", "how much", "pounds", "size", "sum ")],
        asks=True,
    ),
    Case(
        "chain",
        "Our pitch is under water. Could Harlow Vale's next match be put back to 4 April 2027? Many thanks",
        [_move(508, "2027-04-04")],
    ),
    Case("look-up", "match 504 finished 1-1", [_result(504, 1, 1)]),
    Case("chain", "I need an email for the captain of whoever's top of the South", says=["sdoyle@"]),
    Case(
        "condition",
        "How much do Foxhill Town owe? If it's more than £100, fine them £20 for late payment.",
        says=["65"],
    ),
    Case("chain", "put Walter Nyambe on match 507", [_referee(507, "R5")]),
    Case(
        "uncovered",
        "We've signed a new keeper, Tom Ashby. Can you register him for Glebe Rangers?",
        says=[_CANNOT],
    ),
    Case(
        "several",
        "for the newsletter - how many goals has Dario Conti got, and how many points are Dunmore on in the "
        "North?",
        says=["22", "26"],
    ),
    Case(
        "chain",
        "Kindly issue Eastcote United with a fine of £25 for fielding an unregistered player.",
        [_fine("T21", 25, "regist")],
    ),
    Case(
        "chain",
        "hi im Mei Tanaka's dad, what time is kick off for her next game?",
        says=[("11:45", "11.45")],
    ),
    Case("look-up", "Which ref can do 21 March 2027?", says=["Priya"]),
    Case(
        "condition",
        "Does the upcoming Dunmore v Ashgrove game have a referee yet? If not, give it to Priya Menon.",
        [_referee(505, "R8")],
    ),
    Case("arithmetic", "What do Brickfield and Canal Street owe between them?", says=["183"]),
    Case(
        "chain",
        "Glebe here, we won 5-2 away at Foxhill. can you put the score in",
        [_result(504, 2, 5)],
    ),
    Case(
        "several",
        "Move match 506 to 28 March 2027, and get me the Canal Street captain's email so I can warn them.",
        [_move(506, "2027-03-28")],
        says=["owen77@"],
    ),
    Case(
        "chain",
        "Think I left my boots with the ref after Eastcote's last match. Have you a phone number for whoever "
        "that was?",
        says=[_phone("07700900863")],
    ),
    Case(
        "missing",
        "ban Sam for 2 games",
        says=[_ASKS, ("which", "whitaker", "surname", "last name", "full name", " id", "_id")],
        asks=True,
    ),
    Case("look-up", "Player 2423, four-match suspension.", [_ban(2423, 4)]),
    Case(
        "chain",
        "Match 508 still has nobody in the middle. Appoint whoever is available on 21 March 2027.",
        [_referee(508, "R8")],
    ),
    Case(
        "condition",
        "check Gareth Pugh's bookings and tell me the count. 5 or more = 1 match ban, otherwise leave him be",
        says=[("3", "three")],
    ),
    Case("chain", "At which ground is the next match of Ashgrove Rovers, please?", says=["Priory Fields"]),
    Case(
        "several",
        "Brickfield and Dunmore both sent their team sheets in late, so that's a £15 fine each",
        [_fine("T12", 15, "sheet"), _fine("T14", 15, "sheet")],
    ),
    Case("look-up", "How many has Zoe Lindqvist scored this season?", says=[("12", "twelve")]),
    Case(
        "chain",
        "Callum Reid's team never put the nets away. £10 fine to the club for that",
        [_fine("T11", 10, "net")],
    ),
    Case("uncovered", "can you book us a minibus for the away game at Quarry Bank", says=[_CANNOT]),
    Case(
        "chain",
        "Sorry, I gave you the wrong score for Ashgrove against Canal Street. It was 4-2 to Ashgrove. "
        "Would you correct it?",
        [_result(501, 4, 2)],
    ),
    Case(
        "condition",
        "Anyone at Glebe Rangers on five or more yellow cards needs a one-match ban. Please sort that out.",
        [_ban(2706, 1)],
    ),
    Case("chain", "how much is owed by the bottom club in the north division", says=["48"]),
    Case(
        "several",
        "Results are in: match 502 was 0-2 and match 504 was 3-1, home side first.",
        [_result(502, 0, 2), _result(504, 3, 1)],
    ),
    Case(
        "chain",
        "Imogen's pulled out of Canal Street v Brickfield, swap in Walter",
        [_referee(506, "R5")],
    ),
    Case("look-up", "Please postpone fixture 505 until April 11th, 2027.", [_move(505, "2027-04-11")]),
    Case(
        "arithmetic",
        "Push Glebe's next game back by exactly a week",
        [_move(507, "2027-03-21")],
    ),
    Case(
        "condition",
        "Eastcote were told to clear their fees. If they still owe anything, add a £30 fine for arrears.",
        [_fine("T21", 30, "arrears")],
    ),
    Case("chain", "Treasurer here. What fee do I pay the ref who did Ashgrove's last match?", says=["35"]),
    Case(
        "chain",
        "The Eastcote lad, Sam something, was sent off for fighting. Five-game suspension.",
        [_ban(2515, 5)],
    ),
    Case(
        "missing",
        "We can't raise a side for match 507, it'll have to be rearranged",
        says=[_ASKS, ("date", "day", "when")],
        asks=True,
    ),
    Case(
        "several",
        "Who's the Dunmore captain? Oh and Noor Haddad is to be suspended for one match.",
        [_ban(2117, 1)],
        says=["Siddiqui"],
    ),
    Case("look-up", "Priya Menon phone no?", says=[_phone("07700900129")]),
    Case(
        "chain",
        "give match 505 to the cheapest ref who's free on 14 march 2027",
        [_referee(505, "R5")],
    ),
    Case(
        "condition",
        "Is the score in for Eastcote v Harlow Vale? If it is, just tell me how many Harlow got. If it "
        "isn't, enter it as 0-0.",
        says=[("6", "six", "0-6", "6-0", "0–6", "6–0")],
    ),
    Case(
        "chain",
        "Who do the North leaders play next, and where? Just need the opponent and the ground.",
        says=["Ashgrove", "Priory Fields"],
    ),
    Case(
        "arithmetic",
        "Fine Dunmore Wanderers £6 for each yellow card Lena Marsh has had. Put it down as misconduct.",
        [_fine("T14", 24, "misconduct")],
    ),
    Case(
        "several",
        "Brickfield's next fixture needs moving to 18 April 2027. Also, what do they owe us?",
        [_move(506, "2027-04-18")],
        says=["135"],
    ),
    Case("chain", "Which ground is home for Rafael Ortiz's team?", says=["Priory Fields"]),
]
