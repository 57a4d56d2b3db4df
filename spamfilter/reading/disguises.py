"""Text as the eye takes it. Each disguise is undone and leaves a mark."""

import re
import string
import unicodedata
from statistics import mode

from spamfilter.reading.lookalikes import LETTERS, restore_look_alikes
from spamfilter.reading.marks import INVISIBLE, SPACED, STACKED, STYLED, Marks, mark

_UNSEEN = (
    "\0-\x08\x0e-\x1b\x7f-\x84\x86-\x9f\xad\u034f\u061c\u115f\u1160\u17b4\u17b5\u180b-\u180f"
    "\u200b-\u200f\u202a-\u202e\u2060-\u206f\ud800-\udfff\ufe00-\ufe0f\ufeff\ufff9-\ufffc"
    "\U0001d173-\U0001d17a\U000e0000-\U000e0fff"
)
_RIGHT_TO_LEFT_OVERRIDE = "\u202e"
_BLANK_GLYPHS = "\u2800\u3164\uffa0"
_RARE_BLANKS = f"\v\f\x1c-\x1f\x85\u1680\u2000-\u200a\u2028\u2029\u202f\u205f\u3000{_BLANK_GLYPHS}"
_WIDE = "\uff01-\uff5e"
_ACCENTS = "\u0300-\u036f\u0488\u0489\u1ab0-\u1aff\u1dc0-\u1dff\u20d0-\u20e2\ufe20-\ufe2f"
_FANCY = (
    "\u1d00-\u1d22\u2102\u210a-\u2113\u2115\u2119-\u211d\u2124\u2128\u212c-\u2134\u24b6-\u24e9"
    "\ufb00-\ufb06\U0001d400-\U0001d7ff\U0001f130-\U0001f169\U0001f170-\U0001f189"
)
_SMALL_CAPITALS = "ᴀʙᴄᴅᴇꜰɢʜɪᴊᴋʟᴍɴᴏᴘǫʀꜱᴛᴜᴠᴡxʏᴢ"
_CJK = "\u3040-\u9fff\uac00-\ud7af"


def _run_of(characters: str) -> str:
    """`[characters]+`, written so that `re` finds it several times faster."""
    return f"[{characters}][{characters}]*+"


_ODD = re.compile(f"[{_UNSEEN}{_RARE_BLANKS}{_FANCY}{_WIDE}{_ACCENTS}]")
_UNSEEN_RUN = re.compile(_run_of(_UNSEEN))
_RARE_BLANK = re.compile(f"[{_RARE_BLANKS}]")
_PADDING = re.compile(f"[\\s\u200b{_BLANK_GLYPHS}]" * 4 + "++")
_LONG_UNSEEN_RUN = re.compile(f"[{_UNSEEN}][{_UNSEEN}]++")
_INSIDE_WORD = re.compile(f"[0-9{LETTERS}{_CJK}{_FANCY}]{{2}}")
# Joiners shape Arabic and Indic letters, and build emoji together with selectors and tags.
_JOINING = re.compile(
    "[\u0600-\u0dff\u1000-\u109f\u1780-\u18af][\u200c\u200d]|[0-9#*]\ufe0f\u20e3"
    "|[©®‼⁉™ℹ\u2190-\u2bff\U0001f000-\U0001faff][\ufe0f\u200d\U000e0067]"
)
_JOINERS = re.compile("[\u200c\u200d\ufe0f\U000e0020-\U000e007f]{1,7}")
_OVERRIDDEN = re.compile("(?<=\u202e)(?: ?[^\\s\u202a-\u202e])++")
# Hebrew and Arabic run that way anyhow, and a file's name must keep its true extension.
_IN_ORDER = re.compile("[\u0590-\u08ff]|^\\S+\\.\\w{2,4}$")
_HAS_CJK = re.compile(f"[{_CJK}]")
_FANCY_RUN = re.compile(_run_of(f"{_FANCY}ʙꜰɢʜɪʟɴʀꜱʏ"))
_WIDE_RUN = re.compile(_run_of(_WIDE))
_WIDE_WORD = re.compile(_run_of("０-９Ａ-Ｚａ-ｚ"))
_HAS_ACCENT = re.compile(f"[{_ACCENTS}]")
_WORD = re.compile(f"[0-9{LETTERS}{_ACCENTS}]+")
# Real spelling puts at most two accents on a letter, and leaves only tone marks on vowels
# and nasals uncomposed.
_STACK = re.compile(f"[{_ACCENTS}]{{3}}")
_TONES = "\u0300-\u0304\u0307\u030c\u0323\u0329\u0331"
_STRAY_ACCENT = re.compile(f"(?![{_TONES}])[{_ACCENTS}]|(?i:[b-df-hklp-tv-z])[{_TONES}]")

_GAP = r"(?:\s{6,12}+|[\s._*-]{1,5})"
_SPACED_RUN = re.compile(rf"(?<![\w'’])[{LETTERS}](?:{_GAP}[{LETTERS}](?![\w'’])){{3,}}")
_SPACED_SHAPE = re.compile(rb" a a  ?a  ?a ")
_GAPS = re.compile(f"({_GAP})")

# Boxed capitals in negative have no compatibility form, and neither have small capitals.
_PLAIN_FORMS = str.maketrans(
    _SMALL_CAPITALS + "".join(chr(first + n) for first in (0x1F150, 0x1F170) for n in range(26)),
    string.ascii_lowercase + string.ascii_uppercase * 2,
)
_PLAIN_BYTES = bytes(range(0x20, 0x7F)) + b"\t\n\r"


def _shape_of(character: str) -> str:
    """`a` for a letter (`?` stands for any outside ASCII), `0` for a digit, else a space."""
    if character.isalpha() or character == "?":
        return "a"
    return "0" if character.isdigit() else " "


_SHAPES = "".join(_shape_of(chr(code)) for code in range(128)).encode().ljust(256)


def undisguise(text: str, marks: Marks) -> str:
    """Undo the disguises in a text of bounded length, and collapse its blank space."""
    # Searching only the unusual characters spares most passes over the text.
    unusual = text.encode(errors="surrogatepass").translate(None, _PLAIN_BYTES)
    foreign = unusual.decode(errors="surrogatepass") if unusual else ""
    if foreign and (odd := "".join(_ODD.findall(foreign))):
        for sign, undo in _CHARACTER_DISGUISES:
            if sign.search(odd):
                text = undo(text, marks)
    plain = collapse(text)
    if _SPACED_SHAPE.search(f" {plain} ".encode("ascii", "replace").translate(_SHAPES)):
        plain = collapse(_SPACED_RUN.sub(lambda run: _join(run[0], marks), text))
    return restore_look_alikes(plain, foreign, marks) if foreign else plain


def collapse(text: str) -> str:
    """`" ".join(text.split())` for undisguised text, without making a string of every word."""
    text = text.replace("\n", " ").replace("\t", " ").replace("\r", " ").replace("\xa0", " ")
    return " ".join(filter(None, map(str.strip, text.split("  "))))


def is_dense(text: str) -> bool:
    """Whether over half of a text is left when padding is taken out."""
    return 2 * len(collapse(_ODD.sub("", text))) > len(text)


def squeeze(text: str) -> str:
    """Shorten padding that takes no room on the page, keeping what `undisguise` goes by."""
    return _PADDING.sub("   ", _LONG_UNSEEN_RUN.sub("\u200b", text))


def _forwards(text: str, _: Marks) -> str:
    return _OVERRIDDEN.sub(lambda run: run[0] if _IN_ORDER.search(run[0]) else run[0][::-1], text)


def _visible(text: str, marks: Marks) -> str:
    def replace(run: re.Match[str]) -> str:
        start, end = run.span()
        if start and _JOINERS.fullmatch(run[0]) and _JOINING.match(text, start - 1):
            return run[0]
        inside = _INSIDE_WORD.match(text[start - 1 : start] + text[end : end + 1])
        # A C1 control is a Windows apostrophe or dash that was decoded wrongly on the way.
        if (inside and not "\x80" <= run[0] <= "\x9f") or _RIGHT_TO_LEFT_OVERRIDE in run[0]:
            mark(marks, INVISIBLE)
        return ""

    return _UNSEEN_RUN.sub(replace, text)


def _plain_blanks(text: str, _: Marks) -> str:
    return _RARE_BLANK.sub(" ", text)


def _plain_letters(text: str, marks: Marks) -> str:
    return _FANCY_RUN.sub(lambda run: _fold(run[0], marks), text)


def _narrow_letters(text: str, marks: Marks) -> str:
    if _HAS_CJK.search(text):
        return _WIDE_WORD.sub(lambda run: _fold(run[0], {}), text)
    return _WIDE_RUN.sub(lambda run: _fold(run[0], marks), text)


def _fold(run: str, marks: Marks) -> str:
    """Only styled letters are folded: NFKC on everything would also rewrite Thai and Hindi."""
    mark(marks, STYLED, len(run) > 1)  # A lone one is a symbol or a ligature.
    return unicodedata.normalize("NFKC", run.translate(_PLAIN_FORMS))


def _plain_accents(text: str, marks: Marks) -> str:
    def replace(word: re.Match[str]) -> str:
        if not _STACK.search(word[0]):
            composed = unicodedata.normalize("NFC", word[0])
            if not _STRAY_ACCENT.search(composed):
                return composed
        mark(marks, STACKED)
        return _HAS_ACCENT.sub("", word[0])

    return _WORD.sub(replace, text)


def _join(run: str, marks: Marks) -> str:
    """The commonest gap lies between letters. Any other lies between words."""
    # Lines are wrapped in the middle of spaced words, so a line break is only a space.
    pieces = _GAPS.split(run.replace("\r\n", " ").replace("\n", " "))
    gaps = pieces[1::2]
    usual = mode(sorted(gaps, key=len))
    pieces[1::2] = ["" if gap == usual else " " for gap in gaps]
    if pieces[0] == "a" and pieces[2].isupper():
        pieces[1] = " "
    mark(marks, SPACED)
    return "".join(pieces)


_CHARACTER_DISGUISES = (
    (re.compile(_RIGHT_TO_LEFT_OVERRIDE), _forwards),
    (_UNSEEN_RUN, _visible),
    (_RARE_BLANK, _plain_blanks),
    (re.compile(f"[{_FANCY}]"), _plain_letters),
    (_WIDE_RUN, _narrow_letters),
    (_HAS_ACCENT, _plain_accents),
)
