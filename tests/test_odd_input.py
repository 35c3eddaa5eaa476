"""Input on which a parser once crashed, hung or gave a wrong value."""

import json
from datetime import date

import pytest
import yaml

from weebill.answer.hops.quantities import date_in
from weebill.kernel.toolset import ToolSpec
from weebill.models.grammars.gbnf import to_gbnf
from weebill.search.readers import read_pages
from weebill.tools.dates import day_notes
from weebill.tools.numerals import durations_in
from weebill.tools.openapi.document import read_document
from weebill.tools.prompts import reply_rule, schema_of
from weebill.tools.schemas import SchemaArguments
from weebill.workspace.settings import _changed


def linked(count, others):
    """A tool whose definitions each refer to `others(own number)`."""
    definitions = {
        f"d{own}": {"type": "object", "properties": {f"p{n}": {"$ref": f"#/$defs/d{n}"} for n in others(own)}}
        for own in range(count)
    }
    schema = {"properties": {"a": {"$ref": "#/$defs/d0"}}, "$defs": definitions}
    return ToolSpec("f", "", SchemaArguments(schema).parameters)


@pytest.mark.parametrize(("count", "others"), [(15, lambda _: range(15)), (1000, lambda own: [own + 1])])
def test_definitions_that_refer_to_each_other_are_written_out_only_so_far(count, others):
    schema = schema_of(linked(count, others))
    assert schema["properties"]["a"]["properties"]["p1"]["type"] == "object"
    assert len(json.dumps(schema)) < 21_000


def test_a_servers_keyword_of_the_wrong_type_is_left_out():
    odd = {"type": "array", "minItems": "1", "anyOf": 0}
    tool = ToolSpec("f", "", SchemaArguments({"properties": {"a": odd}}).parameters)
    assert schema_of(tool)["properties"] == {"a": {"type": "array"}}
    assert to_gbnf(reply_rule([tool], may_speak=False))


def test_an_openapi_document_in_yaml_has_only_the_numbers_of_json(tmp_path):
    (path := tmp_path / "api.yaml").write_text(
        "openapi: 3.0.3\nenum: [12:30, 0123, 1_0, no, 1e3, -4, 0.5, true]"
    )
    assert read_document(str(path), {})["enum"] == ["12:30", "0123", "1_0", "no", 1000, -4, 0.5, True]


@pytest.mark.parametrize("value", ["007", "12:30", "no", "2024-01-31", "plain"])
def test_a_setting_that_was_text_stays_text(value):
    assert yaml.safe_load(_changed("a.yaml", "code: old\n", "set", "code", value, "")) == {"code": value}


def test_a_word_that_begins_like_a_month_is_none():
    assert [date_in(each) for each in ("Marseille, 1990", "4 Sept. 1990")] == [(1990,), (1990, 9, 4)]


def test_a_letter_that_only_folds_to_ascii_names_no_day_or_unit():
    assert day_notes("frıday or 4 ſep", date(2024, 3, 5), may_book=False) == []
    assert list(durations_in("5 ſec")) == []


@pytest.mark.parametrize(
    ("name", "text"), [("a.jsonl", '{"n": 1}\n{"n": 2,}\n{"n": 3}'), ("a.json", '[{"n": 1},\n{"n": 2},]')]
)
def test_a_record_that_no_table_has_is_reported(tmp_path, name, text):
    (tmp_path / name).write_text(text)
    [page] = read_pages(tmp_path / name)
    assert [each.place for each in page.unread] == ["line 2"]
