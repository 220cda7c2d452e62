"""Text in any encoding, as UTF-8."""

from __future__ import annotations

import codecs
import re

import pyarrow as pa

from metrics.errors import InputError
from metrics.findings import Finding

SAMPLE = 2**16
MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)
LEGACY = ["cp1252", "cp1251", "cp1250", "cp1253", "cp1255", "cp1256", "gb18030", "big5", "cp932", "euc_jp", "cp949"]
FOREIGN = {
    rb"\x80[\x02-\x05]": "a pickle, which is never opened because it can run code",
    rb"\x93NUMPY": "a NumPy array, which does not name its users",
    rb"%PDF-": "a PDF",
    rb"\x89HDF": "an HDF5 file",
    rb"SQLite format": "an SQLite database",
    rb"(?i)\s*<(!doctype|html|\?xml)": "a web page or XML",
    rb"version https://git-lfs": "a Git LFS pointer, not the data (run git lfs pull)",
}


def wide_encoding(head: bytes) -> str | None:
    """UTF-16 or UTF-32, by the byte-order mark or by the NULs between letters."""
    for mark, encoding in MARKS:
        if head.startswith(mark):
            return encoding
    even, odd = head[0:2000:2], head[1:2000:2]
    for zeros, letters, encoding in ((odd, even, "utf-16-le"), (even, odd, "utf-16-be")):
        if zeros.count(0) > 0.6 * len(zeros) > 0 and letters.count(0) < 0.05 * len(letters):
            return encoding
    return None


def is_utf8(data: bytes) -> bool:
    """Check the bytes where they lie, without decoding them."""
    if data.isascii():
        return True
    offsets = pa.py_buffer(b"\0" * 8 + len(data).to_bytes(8, "little"))
    try:
        pa.Array.from_buffers(pa.large_string(), 1, [None, offsets, pa.py_buffer(data)]).validate(full=True)
    except pa.ArrowInvalid:
        return False
    return True


def to_utf8(data: bytes, name: str) -> tuple[bytes, tuple[Finding, ...]]:
    """The text, with no byte-order mark, and a finding if its encoding had to be guessed."""
    for magic, what in FOREIGN.items():
        if re.match(magic, data[:200]):
            raise InputError(f"{name}: is {what}. Save the table as CSV or Parquet.")
    if encoding := wide_encoding(data[:2000]):
        try:
            data = data.decode(encoding).encode()
        except UnicodeError:
            raise InputError(f"{name}: is cut short or damaged {encoding.upper()}. Save it again as UTF-8.") from None
    data = data.removeprefix(codecs.BOM_UTF8)
    head = data[:SAMPLE]
    if len(re.findall(rb"[\x00-\x08\x0e-\x19\x1c-\x1e]", head.replace(b"\x01", b""))) > 1 + 0.03 * len(head):
        raise InputError(f"{name}: is a binary file of an unknown kind. Save the table as CSV, Parquet, JSON or xlsx.")
    if is_utf8(data):
        return data, ()
    lines = _foreign_lines(data)
    # Western accents stand alone among ASCII letters; other scripts come in runs.
    if not re.search(rb"[\x80-\xff]{3}", lines):
        return _western(data), ()
    from charset_normalizer import from_bytes

    guess = from_bytes(lines, cp_isolation=LEGACY).best()
    encoding = guess.encoding if guess else "cp1252"
    finding = Finding(
        "assumed-encoding",
        "info",
        "the file is not in UTF-8",
        action=f"It was read as {encoding}; save it as UTF-8 if its text looks wrong.",
        effect="Ids and categories with misread letters do not match those of other files.",
    )
    try:
        return data.decode(encoding).encode(), (finding,)
    except UnicodeError:
        return _western(data), (finding,)


def _western(data: bytes) -> bytes:
    """Windows-1252. Its five unused bytes keep their Latin-1 meaning, so that distinct ids stay distinct."""
    table = "".join(bytes([byte]).decode("cp1252", "ignore") or chr(byte) for byte in range(256))
    return codecs.charmap_decode(data, "strict", table)[0].encode()


def _foreign_lines(data: bytes) -> bytes:
    """A sample of the words that hold bytes past ASCII."""
    words = []
    for found in re.finditer(rb"[\x80-\xff][^\n\r,;\t]{0,200}", data):
        words.append(found[0])
        if len(words) == 500:
            break
    return b"\n".join(words)
