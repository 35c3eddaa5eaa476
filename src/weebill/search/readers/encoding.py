"""Tell which encoding bytes are in, or that they are not text."""

import codecs
import re
from contextlib import suppress

from weebill.search.readers.page import UnreadableError

SAMPLE_BYTES = 65536

_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32-le"),  # Before UTF-16's, which it starts with.
    (codecs.BOM_UTF32_BE, "utf-32-be"),
    (codecs.BOM_UTF16_LE, "utf-16-le"),
    (codecs.BOM_UTF16_BE, "utf-16-be"),
    (codecs.BOM_UTF8, "utf-8"),
)
_CONTROLS = bytes([*range(8), *range(14, 26), *range(28, 32)])
# Left to choose among all that it knows, the detector takes short texts for rare DOS and EBCDIC code pages.
_LATIN = ["cp1252", "cp1250", "cp1254", "cp1257", "iso8859_2"]
_OTHER_SCRIPTS = [
    *("cp1251", "koi8_r", "cp866", "cp1253", "cp1255", "cp1256", "cp874"),
    *("cp932", "euc_jp", "gb18030", "big5", "cp949"),
]
# How text looks when it is wrongly read as cp1252. Other scripts give long runs of accents, and
# Central European and Turkish letters give symbols, or accents that no Western word has, inside words.
_RUN_OF_ACCENTS = re.compile(r"[À-ÿ]{4}|[^\0-\x7f\xa0–—…•·]{5}")
_ODD_SPELLING = re.compile(r"[^\W\d_][¡-¬¯-³¶¸-¿ƒ†‡ˆ‰˜‚ìùþ][^\W\d_]|[a-z][À-Þ]")


def detect_encoding(data: bytes, declared: str | None = None) -> str:
    """`data` may be just the start of a file. Valid UTF-8 costs one pass and no detection."""
    for mark, encoding in _MARKS:
        if data.startswith(mark):
            return encoding
    head = data[:SAMPLE_BYTES]
    if b"\0" in head and (wide := _wide_encoding(head)):
        return wide
    if len(head) - len(head.translate(None, _CONTROLS)) > max(2, len(head) // 100):
        raise UnreadableError("binary file")
    if data.isascii() and b"\x1b$B" in data and _decodes(data, "iso2022_jp"):
        return "iso2022_jp"
    if _decodes(data, "utf-8"):
        return "utf-8"
    if declared and _decodes(data, declared := _as_browsers_read(declared)):
        return declared
    return _legacy_encoding(data)


def _decodes(data: bytes, encoding: str) -> bool:
    try:
        data.decode(encoding)
    except UnicodeDecodeError as error:
        # A sample may end in the middle of a character.
        return len(data) == SAMPLE_BYTES and error.start >= SAMPLE_BYTES - 4
    except (LookupError, ValueError):
        return False
    return True


def _as_browsers_read(label: str) -> str:
    with suppress(LookupError, ValueError):
        name = codecs.lookup(label).name
        if name.startswith(("utf-16", "utf-32")):
            return "utf-8"  # The label was readable as ASCII, so it is wrong.
        return {"iso8859-1": "cp1252", "gb2312": "gb18030", "shift_jis": "cp932"}.get(name, name)
    return label


def _wide_encoding(head: bytes) -> str | None:
    """UTF-16 or UTF-32 without a mark: the reading that is printable and has the most ASCII."""
    shares = {}
    for encoding in ("utf-32-le", "utf-32-be", "utf-16-le", "utf-16-be"):
        text = head.decode(encoding, "replace")
        odd = sum(char == "\ufffd" or not (char.isprintable() or char.isspace()) for char in text[:2000])
        ascii_share = len(text.encode("ascii", "ignore")) / len(text)
        if odd <= len(text[:2000]) // 100 and (ascii_share > 0.5 or " " in text or "\n" in text):
            shares[encoding] = ascii_share
    return max(shares, key=shares.__getitem__, default=None)


def _legacy_encoding(data: bytes) -> str:
    from charset_normalizer import from_bytes

    # Only these lines say anything about the encoding, and there may be just one in a long file.
    start = re.search(rb"[\x80-\xff]", data)
    nearby = data[max(0, start.start() - 200) if start else 0 :][: 16 * SAMPLE_BYTES]
    sample = b"\n".join([line for line in nearby.splitlines() if not line.isascii()][:500])

    as_utf8 = sample.decode("utf-8", "replace")
    damaged = as_utf8.count("\ufffd")
    if len(as_utf8) - len(as_utf8.encode("ascii", "ignore")) >= 3 * damaged:
        return "utf-8"

    western = sample.decode("cp1252", "replace")
    accents = len(western) - len(western.encode("ascii", "ignore"))
    if len(_RUN_OF_ACCENTS.findall(western)) > accents // 50:
        candidates = _OTHER_SCRIPTS
    elif "\ufffd" in western or len(_ODD_SPELLING.findall(western)) > accents // 50:
        candidates = _LATIN + _OTHER_SCRIPTS
    else:  # Asked about a short Western text, the detector often answers with another Latin code page.
        return "cp1252"
    best = from_bytes(sample, cp_isolation=candidates, preemptive_behaviour=False).best()
    return best.encoding if best else "cp1252"
