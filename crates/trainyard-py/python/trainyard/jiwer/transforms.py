"""Transforms of a string or of a list of strings, and `Compose` to chain them.

Letter case, punctuation and regular expressions are the interpreter's, since jiwer's answers
follow its version of Unicode. The rest is done in Rust.
"""

import re
import sys
from collections.abc import Callable, Iterable, Mapping
from functools import cache
from typing import Any, TypeAlias

from .._core.jiwer import rewrite

__all__ = [
    "AbstractTransform",
    "Compose",
    "ExpandCommonEnglishContractions",
    "ReduceToListOfListOfChars",
    "ReduceToListOfListOfWords",
    "ReduceToSingleSentence",
    "RemoveEmptyStrings",
    "RemoveKaldiNonWords",
    "RemoveMultipleSpaces",
    "RemovePunctuation",
    "RemoveSpecificWords",
    "RemoveWhiteSpace",
    "Strip",
    "SubstituteRegexes",
    "SubstituteWords",
    "ToLowerCase",
    "ToUpperCase",
]

_Texts: TypeAlias = str | list[str]
_Transform: TypeAlias = Callable[[Any], Any]


class AbstractTransform:
    """The base of transforms. A subclass defines `process_string`, and perhaps `process_list`."""

    def __call__(self, sentences: _Texts) -> Any:
        """Transforms a string, or a list of strings."""
        if isinstance(sentences, str):
            return self.process_string(sentences)
        if isinstance(sentences, list):
            return self.process_list(sentences)
        raise ValueError(f"expected a string or a list of strings, not {type(sentences).__name__}")

    def process_string(self, s: str) -> Any:
        """Transforms one string."""
        raise NotImplementedError

    def process_list(self, inp: list[str]) -> Any:
        """Transforms a list of strings; by default, each by itself."""
        return list(map(self.process_string, inp))


class Compose:
    """Applies transforms in turn. For scoring, the last must reduce text to lists of tokens."""

    def __init__(self, transforms: list[_Transform]) -> None:
        self.transforms = transforms

    def __call__(self, text: Any) -> Any:
        """Takes a string, or a list of strings, through all the transforms."""
        for transform in self.transforms:
            text = transform(text)
        return text


class _Rewrite(AbstractTransform):
    """A transform of each string by itself, which Rust knows by its class."""

    def process_string(self, s: str) -> Any:
        """Transforms one string."""
        kinds = (kind for kind in type(self).__mro__ if _Rewrite in kind.__bases__)
        return rewrite(next(kinds), self, [s])[0]

    def process_list(self, inp: list[str]) -> Any:
        """Transforms each string."""
        if type(self).__module__ == __name__:
            return rewrite(type(self), self, list(inp))
        # A user's subclass may have its own `process_string`.
        return super().process_list(inp)


class ExpandCommonEnglishContractions(_Rewrite):
    """Spells out won't, can't, let's, n't, 're, 's, 'd, 'll, 't, 've and 'm, in lower case only."""


class RemoveKaldiNonWords(_Rewrite):
    """Drops marks such as `<unk>` and `[laugh]`, and keeps the spaces around them."""


class RemoveMultipleSpaces(_Rewrite):
    """Turns two or more white space characters into one space. A lone tab stays."""


class Strip(_Rewrite):
    """Drops white space from both ends."""


class BaseRemoveTransform(_Rewrite):
    """Replaces each of `tokens_to_remove` in turn, also within words."""

    def __init__(self, tokens_to_remove: Iterable[str], replace_token: str = "") -> None:
        self.tokens_to_remove = tokens_to_remove
        self.replace_token = replace_token


class RemoveWhiteSpace(BaseRemoveTransform):
    """Drops ASCII white space, or turns each such character into a space."""

    def __init__(self, replace_by_space: bool = False) -> None:
        super().__init__(list(" \t\n\r\v\f"), " " if replace_by_space else "")


class RemovePunctuation(BaseRemoveTransform):
    """Drops the characters of Unicode's punctuation categories."""

    def __init__(self) -> None:
        super().__init__(_punctuation())


@cache
def _punctuation() -> set[str]:
    from unicodedata import category

    printable = filter(str.isprintable, map(chr, range(sys.maxunicode + 1)))
    return {letter for letter in printable if category(letter)[0] == "P"}


class RemoveEmptyStrings(AbstractTransform):
    """Leaves out of a list the strings that have nothing but white space."""

    def process_string(self, s: str) -> Any:
        """Strips the string."""
        return rewrite(Strip, self, [s])[0]

    def process_list(self, inp: list[str]) -> Any:
        """The other strings, as they are."""
        if type(self) is RemoveEmptyStrings:
            return rewrite(RemoveEmptyStrings, self, list(inp))
        return [s for s in inp if self.process_string(s) != ""]


class ReduceToSingleSentence(AbstractTransform):
    """Joins sentences, so that the two sides need not have equally many."""

    def __init__(self, word_delimiter: str = " ") -> None:
        self.word_delimiter = word_delimiter

    def process_string(self, s: str) -> Any:
        """The string as it is."""
        return s

    def process_list(self, inp: list[str]) -> Any:
        """A list of one string, or an empty list if there is no text."""
        return rewrite(ReduceToSingleSentence, self, list(inp))


class _Reduce(AbstractTransform):
    def process_list(self, inp: list[str]) -> Any:
        """A list of tokens for each string. No string at all counts as one empty string."""
        return [self.process_string(s)[0] for s in inp] or [[]]


class ReduceToListOfListOfWords(_Reduce):
    """Splits each sentence at `word_delimiter`, and drops empty words."""

    def __init__(self, word_delimiter: str = " ") -> None:
        self.word_delimiter = word_delimiter

    def process_string(self, s: str) -> Any:
        """A list that holds the list of words."""
        return [list(filter(None, str.split(s, self.word_delimiter)))]


class ReduceToListOfListOfChars(_Reduce):
    """Splits each sentence into its characters, spaces included."""

    def process_string(self, s: str) -> Any:
        """A list that holds the list of characters."""
        return [list(s)]


class ToLowerCase(AbstractTransform):
    """Applies `str.lower`."""

    def process_string(self, s: str) -> Any:
        """The string in lower case."""
        return str.lower(s)

    def process_list(self, inp: list[str]) -> Any:
        """Each string in lower case."""
        return list(map(str.lower if type(self) is ToLowerCase else self.process_string, inp))


class ToUpperCase(AbstractTransform):
    """Applies `str.upper`."""

    def process_string(self, s: str) -> Any:
        """The string in upper case."""
        return str.upper(s)


class SubstituteRegexes(AbstractTransform):
    """Applies `re.sub` with each pattern and replacement in turn."""

    def __init__(self, substitutions: Mapping[str, str]) -> None:
        self.substitutions = substitutions

    def process_string(self, s: str) -> Any:
        """The string after all substitutions."""
        for pattern, replacement in self.substitutions.items():
            s = re.sub(pattern, replacement, s)
        return s


class SubstituteWords(AbstractTransform):
    """Replaces whole words in turn. A replacement is a template of `re.sub`."""

    def __init__(self, substitutions: Mapping[str, str]) -> None:
        self.substitutions = substitutions

    def process_string(self, s: str) -> Any:
        """The string after all substitutions."""
        for word, replacement in self.substitutions.items():
            if word in s:
                s = re.sub(rf"\b{re.escape(word)}\b", replacement, s)
        return s


class RemoveSpecificWords(SubstituteWords):
    """Replaces each of some words by a space."""

    def __init__(self, words_to_remove: list[str]) -> None:
        super().__init__(dict.fromkeys(words_to_remove, " "))
