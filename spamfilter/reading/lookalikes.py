"""Words that borrow look-alike letters from another alphabet get their own letters back."""

import re

from spamfilter.reading.marks import LOOK_ALIKES, Marks, mark

_LATIN = "A-Za-zÀ-ÖØ-öø-ɏ\u1e00-\u1eff"
_OTHER = "ɑɡ\u0370-\u03ff\u0400-\u0481\u048a-\u0586\u13a0-\u13f5"
LETTERS = _LATIN + _OTHER
"""The body of a character class: letters of the alphabets that resemble each other."""

# Each pair is a letter and the Latin one that it passes for.
_RUSSIAN = "аa сc еe оo рp хx уy іi АA ВB СC ЕE НH КK МM ОO РP ТT ХX ІI"
_GREEK = "οo νv ΑA ΒB ΕE ΖZ ΗH ΙI ΚK ΜM ΝN ΟO ΡP ΤT ΥY ΧX"
_TWINS = (
    "ѕs јj ԁd һh ӏl ԛq ԝw ѵv ѡw үy ЅS ЈJ ԚQ ԜW ӀI ҮY ԌG ѴV ϲc ϳj ϹC ϜF ɑa ɡg օo սu ոn հh ցg զq "
    "ՕO ՍU ՏS ᎪA ᏴB ᏟC ᎠD ᎬE ᏀG ᎻH ᎫJ ᏦK ᏞL ᎷM ᏢP ᏒR ᏚS ᎢT ᏙV ᎳW ᏃZ"
)
# These pass only among Latin letters.
_COUSINS = "кk мm тt вb нh пn гr ьb ёe їi УY αa ιi κk ρp τt υu χx γy εe ηn ωw"
_TO_LATIN = {ord(pair[0]): pair[1] for pair in f"{_RUSSIAN} {_GREEK} {_TWINS} {_COUSINS}".split()}
_TO_RUSSIAN = {ord(pair[1]): pair[0] for pair in _RUSSIAN.split()}
_TO_GREEK = {ord(pair[1]): pair[0] for pair in _GREEK.split()}

_HAS_LATIN = re.compile(f"[{_LATIN}]")
_HAS_OTHER = re.compile(f"[{_OTHER}]")
_HAS_GREEK = re.compile("[\u0370-\u03ff]")
_MIXED = re.compile(f"[{_LATIN}](?:[{_OTHER}]|(?<=[{_OTHER}].))")
_PLAINLY_LATIN = re.compile("[bdfghj-nq-wzDFGJLNQRSUVWYZ]")
_WORD = re.compile(f"[{LETTERS}]+")
_UNMISTAKABLE = re.compile(f"[{_OTHER}](?<![{_RUSSIAN}{_GREEK}{_TWINS}])")


def restore_look_alikes(text: str, foreign: str, marks: Marks) -> str:
    """`foreign` holds at least the characters of `text` that are not ASCII."""
    if not _HAS_OTHER.search(foreign):
        return text
    # A word wholly of look-alikes is Latin only where nothing shows another language.
    latin_text = not _UNMISTAKABLE.search(foreign) and bool(_PLAINLY_LATIN.search(text))
    mixed = _MIXED.search(text)
    if not mixed and not latin_text:
        return text

    def restore(match: re.Match[str]) -> str:
        word = match[0]
        if word.isascii() or not _HAS_OTHER.search(word):
            return word
        if _HAS_LATIN.search(word):
            restored = _unmix(word, latin_text or _mostly_latin(word))
        elif latin_text and (mixed or len(word) > 3):
            restored = word.translate(_TO_LATIN)
        else:
            return word
        mark(marks, LOOK_ALIKES, restored != word)
        return restored

    return _WORD.sub(restore, text)


def _mostly_latin(text: str) -> bool:
    return len(_HAS_LATIN.findall(text)) > len(_HAS_OTHER.findall(text))


def _unmix(word: str, prefer_latin: bool) -> str:
    """The word in one alphabet, if its letters allow it."""
    latin = word.translate(_TO_LATIN)
    other = word.translate(_TO_GREEK if _HAS_GREEK.search(word) else _TO_RUSSIAN)
    if not _HAS_OTHER.search(latin) and (prefer_latin or _HAS_LATIN.search(other)):
        return latin
    return word if _HAS_LATIN.search(other) else other
