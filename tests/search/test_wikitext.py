import pytest

from weebill.search.readers.wikitext import article_blocks


def texts(wikitext):
    return [block.text for block in article_blocks("Page", wikitext, ["Kategooria"])]


@pytest.mark.parametrize(
    ("wikitext", "prose"),
    [
        (
            "'''Bold''', ''slanted'' and '''''both''''' at [[Sea|sea]]s\nof [[Mars]].",
            "Bold, slanted and both at seas of Mars.",
        ),
        ("A.<ref name=a/> B.<ref>{{cite web|url=x}}</ref><!-- <ref> --> C.{{cn|date=May}}", "A. B. C."),
        ("[[File:A.jpg|thumb|A [[cat]].]][[Pilt:B.png]]Text[[Kategooria:Linnad]][[de:Text]]", "Text"),
        ("[[Alien: Covenant]] [[:Category:Films]] [[wikt:go|go]]", "Alien: Covenant Category:Films go"),
        (
            "[https://a.example The site][https://b.example] at https://c.example",
            "The site at https://c.example",
        ),
        ("AT&amp;T&nbsp;in C:\\xdata, <nowiki>[[x]]</nowiki> f() __NOTOC__", "AT&T in C:\\xdata, [[x]] f()"),
        (
            "Oja ({{IPA|oja}}; born {{birth date and age|1950|03|07|df=y}}) ({{respell|O}}).",
            "Oja (born 7 March 1950).",
        ),
        ("{{death date and age|1865|4|15|1809|2|12}}; {{start date|1969}}", "April 15, 1865; 1969"),
        ("{{As of|2010|4}}, {{formatnum:1234}} people", "As of April 2010, 1234 people"),
        (
            "{{convert|5|to|10|km|mi}}, {{convert|6|ft|2|in|m}}, {{cvt|9|km2|1}}",
            "5 to 10 km, 6 ft 2 in, 9 km²",
        ),
        ("{{convert|2|e6acre|km2}} at {{convert|-5|C}}", "2 million acre at -5 °C"),
        ("{{lang|et|Tartu}}, {{lang-de|''Dorpat''}}, {{frac|1|1|2}}", "Tartu, Dorpat, 1 1/2"),
        ("10<sup>6</sup> H<sub>2</sub>O on the 4<sup>th</sup><center>", "10⁶ H2O on the 4th"),
        ("* One\n** Two\n* {{unknown}}\n# Three", "- One\n- Two\n- Three"),
        ("; Term : meaning", "Term : meaning"),
        ("<pre>\nif a:\n    b\n</pre>", "if a:\n    b"),
    ],
)
def test_markup_becomes_what_a_reader_sees(wikitext, prose):
    assert texts(wikitext) == [prose]


def test_templates_that_lack_their_arguments_say_nothing_wrong():
    assert texts("A {{convert}}{{convert|5}}{{birth date}}{{birth date|²|99}}{{lang}} b") == ["A ² b"]


def test_blocks_stand_under_their_headings_and_the_infobox_comes_last():
    wikitext = """{{Infobox person
| image = Oja.jpg
| birth_place = [[Viljandi]],<br />Estonia
| awards = {{plainlist|
* Gold
* Silver}}
| spouse =
}}
Lead.
== Life ==
<div>
=== [[Youth]] ===
Early.
</div>
== See also ==
=== More ===
* [[Other]]
== Work ==
Late."""
    assert [(block.location, block.heading, block.text) for block in article_blocks("Oja", wikitext)] == [
        ("Oja", None, "Lead."),
        ("Oja § Life > Youth", "Life > Youth", "Early."),
        ("Oja § Work", "Work", "Late."),
        ("Oja § infobox", None, "Birth place: Viljandi, Estonia\nAwards: Gold, Silver"),
    ]


def test_a_table_row_is_joined_to_its_header():
    table = """{| class="wikitable"
|+ Prizes
! Year !! Name !! Prize
|-
| rowspan="2" | 1990 || [[Oja]] || <span style="display: none">01</span>Gold
|-
| style="color:red" | Kask || Silver
|}"""
    assert texts(table) == [
        "Prizes\nYear: 1990; Name: Oja; Prize: Gold\nYear: 1990; Name: Kask; Prize: Silver"
    ]


@pytest.mark.parametrize("broken", ["{{a|", "[[", "<ref>", "{|\n|", "<div>", "{|\n|}\n", "'''"])
def test_broken_markup_does_not_lose_the_page(broken):
    assert "It survives." in " ".join(texts(f"It survives.\n\n{broken * 12}"))
