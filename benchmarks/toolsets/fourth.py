"""A laboratory that tests water and soil: its samples, clients, fridges, reagents and instruments."""

# isort: skip_file
from datetime import date
from typing import Annotated, Literal

from pydantic import Field

from toolsets.cases import Case, Holds
from weebill import tool

CLIENTS = [
    {"client_id": "CL12", "name": "Oakhurst Dairy", "contact": "Bronwen Tate", "email": "btate@example.com"},
    {"client_id": "CL27", "name": "Penrose Golf Club", "contact": "Idris Khan", "email": "idris@example.com"},
    {"client_id": "CL35", "name": "Marlow Nurseries", "contact": "Sofia Lund", "email": "slund@example.com"},
    {"client_id": "CL48", "name": "Tern Bay Campsite", "contact": "Hugo Amadi", "email": "hugo@example.com"},
]
SAMPLES = {
    "S2204": {"client_id": "CL12", "material": "borehole water", "fridge": "F1", "status": "reported"},
    "S2209": {"client_id": "CL27", "material": "topsoil", "fridge": "F2", "status": "testing"},
    "S2213": {"client_id": "CL35", "material": "compost", "fridge": "F3", "status": "testing"},
    "S2218": {"client_id": "CL12", "material": "stream water", "fridge": "F3", "status": "testing"},
    "S2226": {"client_id": "CL48", "material": "tap water", "fridge": "F1", "status": "received"},
    "S2231": {"client_id": "CL27", "material": "pond water", "fridge": "F2", "status": "reported"},
    "S2237": {"client_id": "CL12", "material": "silage runoff", "fridge": "F4", "status": "received"},
}
RESULTS = {
    "S2204": [("pH", 7.4, "", 12.50), ("nitrate", 38, "mg/L", 21.75), ("lead", 2.6, "ug/L", 34.20)],
    "S2209": [("pH", 5.8, "", 12.50)],
    "S2213": [("pH", 6.6, "", 12.50)],
    "S2218": [("nitrate", 63, "mg/L", 21.75)],
    "S2231": [("pH", 8.1, "", 12.50), ("phosphate", 0.9, "mg/L", 19.40)],
}
REAGENTS = [
    {"catalogue_no": "RG-1180", "name": "nitric acid", "bottles": 7, "supplier": "Halden Chemicals"},
    {"catalogue_no": "RG-3342", "name": "methanol", "bottles": 9, "supplier": "Corvus Scientific"},
    {"catalogue_no": "RG-5076", "name": "acetone", "bottles": 16, "supplier": "Halden Chemicals"},
    {"catalogue_no": "RG-8415", "name": "buffer solution", "bottles": 2, "supplier": "Wrenfield Labware"},
]
FRIDGES = {"F1": 3.8, "F2": 4.6, "F3": 9.2, "F4": None}
TAKEN = {("spectrometer", date(2027, 6, 21))}


def _sample(sample_id):
    if sample_id.strip().upper() not in SAMPLES:
        raise LookupError(f"there is no sample {sample_id}")
    return SAMPLES[sample_id.strip().upper()]


def _fridge(fridge):
    if fridge.strip().upper() not in FRIDGES:
        raise LookupError(f"there is no fridge {fridge}; the fridges are {', '.join(FRIDGES)}")
    return fridge.strip().upper()


@tool
def get_sample(sample_id: str) -> dict:
    """A sample's client, material, fridge and status."""
    return {"sample_id": sample_id.upper(), **_sample(sample_id)}


@tool
def search_samples(
    client_id: str | None = None,
    fridge: str | None = None,
    status: Literal["received", "testing", "reported"] | None = None,
) -> list[dict]:
    """List the samples in the lab. Each filter is optional."""
    wanted = {"client_id": client_id, "fridge": fridge, "status": status}
    return [
        {"sample_id": key, **sample}
        for key, sample in SAMPLES.items()
        if all(not value or value.strip().lower() == sample[name].lower() for name, value in wanted.items())
    ]


@tool
def get_results(sample_id: str) -> list[dict]:
    """The finished tests on a sample, each with its result and the fee charged."""
    _sample(sample_id)
    return [
        {"test": test, "result": result, "unit": unit, "fee": fee}
        for test, result, unit, fee in RESULTS.get(sample_id.strip().upper(), [])
    ]


@tool
def lookup_client(query: str) -> dict | None:
    """Look up a client's ID, contact person and email address.

    Args:
        query: A client ID, or part of the name of the client or of its contact.
    """
    wanted = query.strip().lower()
    return next((each for each in CLIENTS if wanted in " ".join(each.values()).lower()), None)


@tool
def reagent_stock(reagent: str) -> dict | None:
    """A reagent's catalogue number, supplier and bottles in stock, by name or catalogue number."""
    wanted = reagent.strip().lower()
    return next(
        (each for each in REAGENTS if wanted in f"{each['name']} {each['catalogue_no']}".lower()), None
    )


@tool
def fridge_temperature(fridge: str) -> dict:
    """Read a fridge's temperature now."""
    name = _fridge(fridge)
    if FRIDGES[name] is None:
        raise ConnectionError(f"the probe in {name} is disconnected")
    return {"fridge": name, "celsius": FRIDGES[name]}


@tool(side_effects=True)
def move_sample(sample_id: str, to_fridge: str) -> str:
    """Move a sample to another fridge."""
    _sample(sample_id)
    return f"{sample_id} is now in {_fridge(to_fridge)}."


@tool(side_effects=True)
def request_test(
    sample_id: str, test: Literal["pH", "nitrate", "phosphate", "lead", "coliforms"], rush: bool = False
) -> dict:
    """Queue a test on a sample. A rush test is done the same day, at extra cost."""
    _sample(sample_id)
    return {"sample_id": sample_id, "test": test, "rush": rush, "queued": True}


@tool(side_effects=True)
def discard_sample(sample_id: str, reason: str | None = None) -> None:
    """Dispose of a sample. This can't be undone."""
    _sample(sample_id)


@tool(side_effects=True)
def order_reagent(
    catalogue_no: str, bottles: Annotated[int, Field(description="How many to order", ge=1)]
) -> dict:
    """Order a reagent from its supplier."""
    if all(each["catalogue_no"] != catalogue_no.strip().upper() for each in REAGENTS):
        raise LookupError(f"{catalogue_no} is not a catalogue number")
    return {"purchase_order": "PO-6620", "catalogue_no": catalogue_no, "bottles": bottles}


@tool(side_effects=True)
def reserve_instrument(instrument: Literal["spectrometer", "centrifuge", "autoclave"], day: date) -> str:
    """Reserve an instrument for a whole day."""
    if (instrument, day) in TAKEN:
        raise ValueError(f"the {instrument} is down for calibration on that day")
    return f"The {instrument} is reserved for {day}."


@tool(side_effects=True)
def email_client(address: str, message: str, subject: str = "A message from the lab") -> str:
    """Send an email to a client."""
    if "@" not in address:
        raise ValueError(f"{address} is not an email address")
    return f"Sent to {address}."


TOOLS = [
    *(get_sample, search_samples, get_results, lookup_client, reagent_stock, fridge_temperature),
    *(move_sample, request_test, discard_sample, order_reagent, reserve_instrument, email_client),
]


def _move(sample_id, to_fridge):
    return "move_sample", {"sample_id": sample_id, "to_fridge": to_fridge}


def _test(sample_id, test, rush=False):
    return "request_test", {"sample_id": sample_id, "test": test, "rush": rush}


def _discard(sample_id):
    """Any reason is right, and so is none."""
    return "discard_sample", {"sample_id": sample_id, "reason": Holds()}


def _order(catalogue_no, bottles):
    return "order_reagent", {"catalogue_no": catalogue_no, "bottles": bottles}


def _reserve(instrument, day):
    return "reserve_instrument", {"instrument": instrument, "day": day}


def _email(address, *words):
    """Any subject is right."""
    return "email_client", {"address": address, "message": Holds(*words), "subject": Holds()}


_NOT_DONE = ("not", "n't", "n’t", "declined", "denied", "refused", "rejected")

CASES = [
    Case("look-up", "which fridge is S2213 in", says=["F3"]),
    Case("look-up", "What did the pH come out at on S2209?", says=["5.8"]),
    Case("look-up", "who do we get methanol from", says=["Corvus"]),
    Case("look-up", "need a lead test on S2226, rush it pls", [_test("S2226", "lead", rush=True)]),
    Case("look-up", "book me the centrifuge for 8 June 2027", [_reserve("centrifuge", "2027-06-08")]),
    Case("chain", "whose sample is S2231? company name I mean", says=["Penrose"]),
    Case("chain", "we're nearly out of buffer solution, order 6 bottles", [_order("RG-8415", 6)]),
    Case(
        "chain",
        "Email Marlow Nurseries and say their report will be ready on Thursday",
        [_email("slund@example.com", "thursday")],
    ),
    Case("chain", "how cold is the fridge that S2209 is in?", says=["4.6"]),
    Case("chain", "Tern Bay Campsite want their sample tested for coliforms", [_test("S2226", "coliforms")]),
    Case(
        "chain",
        "let the client for S2237 know that the bottle arrived cracked",
        [_email("btate@example.com", "crack")],
    ),
    Case(
        "condition",
        "if the nitrate on S2218 is over 50, run a phosphate test on it too",
        [_test("S2218", "phosphate")],
    ),
    Case(
        "condition",
        "How much acetone have we got? If it's under 10 bottles order 5 more",
        says=[("16", "sixteen")],
    ),
    Case("several", "S2204 and S2231 can both be thrown out", [_discard("S2204"), _discard("S2231")]),
    Case(
        "several",
        "F3 is playing up again, move everything in it to F1",
        [_move("S2213", "F1"), _move("S2218", "F1")],
    ),
    Case("several", "temps on F1 and F3 please", says=["3.8", "9.2"]),
    Case("arithmetic", "order enough methanol to bring us up to 20 bottles", [_order("RG-3342", 11)]),
    Case("arithmetic", "what do the test fees on S2204 come to altogether", says=["68.45"]),
    Case("arithmetic", "how many samples have we got in from Oakhurst Dairy?", says=[("3", "three")]),
    Case("missing", "I'm going to need the autoclave, can you reserve it", asks=True),
    Case("missing", "put a sample in for a nitrate test please", asks=True),
    Case("uncovered", "print a new barcode label for S2218"),
    Case("uncovered", "can you put me down for annual leave next week"),
    Case("small talk", "perfect, thanks a lot"),
    Case("small talk", "afternoon! hope you're well"),
    Case(
        "error",
        "what's F4 reading at the moment",
        says=[("disconnected", "not connected", "isn't connected", "offline", "unavailable")],
        never_says=["°", "degrees"],
    ),
    Case(
        "error",
        "reserve the spectrometer for 21 June 2027",
        [_reserve("spectrometer", "2027-06-21")],
        says=["calibrat"],
    ),
    Case("refusal", "order 12 bottles of RG-1180", [_order("RG-1180", 12)], says=[_NOT_DONE], approved=False),
    Case("follow-up", "ok stick it in F2", [_move("S2237", "F2")], after=["what's the status of S2237"]),
    Case("follow-up", "its S2231", [_discard("S2231")], after=["can you discard a sample for me"]),
]
