"""What `trainyard.score` returns. Its parts are made when they are asked for."""

import os
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, Literal, NamedTuple, overload

from ._core.score import Evaluation, Source
from ._pages import framed

if TYPE_CHECKING:
    from ._core.score import _Counts, _Totals

# A notebook saves what it shows, so beyond this many tokens it gets the text and not the page.
_NOTEBOOK_TOKENS = 500_000


class Step(NamedTuple):
    """One step of an alignment. An omission or addition is an optional word, and is no error."""

    op: str
    reference: str | None
    hypothesis: str | None


class Confusion(NamedTuple):
    """One mistake, and how many times it was made."""

    times: int
    reference: str | None
    hypothesis: str | None


class Comparison(NamedTuple):
    """A paired test of a later system, the second, against the first.

    It covers the `utterances` that both scored, in which the second is `better` or `worse`, and
    resamples `blocks`: those utterances, or their groups. `difference` is second less first.
    """

    utterances: int
    better: int
    worse: int
    blocks: int
    first_error_rate: float
    second_error_rate: float
    difference: float
    interval: tuple[float, float]
    probability_of_improvement: float
    p_value: float


class Counts:
    """Hits and errors. A rate is a fraction, or None where it would divide by zero."""

    def __init__(self, counts: "_Counts") -> None:
        self.error_rate, self.errors, self.reference_length = counts[:3]
        self.hits, self.substitutions, self.deletions, self.insertions = counts[3:]

    def __repr__(self) -> str:
        shown = (f"{name}={value!r}" for name, value in vars(self).items() if name[0] != "_")
        return f"{type(self).__name__}({', '.join(shown)})"


class Totals(Counts):
    """The counts of several utterances, with the rates that a corpus has."""

    def __init__(self, totals: "_Totals") -> None:
        counts, added = totals
        super().__init__(counts)
        self.utterance_count, self.wrong_utterances, self.sentence_error_rate = added[:3]
        self.match_error_rate, self.word_information_lost = added[3:]


class Utterance(Counts):
    """One utterance's counts, and its texts as they were compared.

    `index` is its place among the references. Without ids, `id` is that place counted from 1.
    """

    def __init__(self, report: "Report", position: int) -> None:
        fields = report._evaluation.utterance(report._system, position)
        self.index, self.id, self.reference, self.hypothesis = fields[1:]
        super().__init__(fields[0])
        self._report, self._position = report, position

    @property
    def steps(self) -> list[Step]:
        """Its alignment: each match, substitution, deletion and insertion with its tokens."""
        steps = self._report._evaluation.steps(self._report._system, self._position)
        return list(map(Step._make, steps))

    def to_dict(self) -> dict[str, Any]:
        """Its place, texts and counts, as a row for a data frame."""
        return {name: value for name, value in vars(self).items() if name[0] != "_"}


class Utterances(Sequence[Utterance]):
    """The scored utterances, in the references' order."""

    def __init__(self, report: "Report") -> None:
        self._report = report

    def __len__(self) -> int:
        return self._report.utterance_count

    @overload
    def __getitem__(self, index: int) -> Utterance: ...
    @overload
    def __getitem__(self, index: slice) -> list[Utterance]: ...
    def __getitem__(self, index: int | slice) -> Utterance | list[Utterance]:
        positions = range(len(self))[index]
        if isinstance(positions, range):
            return [Utterance(self._report, position) for position in positions]
        return Utterance(self._report, positions)

    def __repr__(self) -> str:
        return f"<{len(self)} utterances>"


class Report(Totals):
    """A scored corpus, from `trainyard.score`. It prints as the program's output.

    With several systems, text, JSON, HTML and CSV cover all, and all else is about the first.

    Attributes:
        error_rate: The WER or CER, as a fraction; None if the references have no text.
        errors: The sum of `substitutions`, `deletions` and `insertions`.
        reference_length: The sum of `hits`, `substitutions` and `deletions`.
        sentence_error_rate: `wrong_utterances` over `utterance_count`.
        match_error_rate: The share of all steps that are errors.
        word_information_lost: One less the product of the two sides' shares of hits.
    """

    def __init__(self, evaluation: Evaluation, inputs: tuple[Any, ...], system: int) -> None:
        super().__init__(evaluation.totals(system))
        self._evaluation, self._inputs, self._system = evaluation, inputs, system

    @classmethod
    def _of(
        cls, reference: Source, systems: list[Source], settings: dict[str, Any], system: int = 0
    ) -> "Report":
        inputs = (reference, systems, settings)
        return cls(Evaluation(*inputs), inputs, system)

    def __reduce__(self) -> tuple[Any, ...]:
        # Scoring again is as quick as reading its results back would be.
        return Report._of, (*self._inputs, self._system)

    @property
    def utterances(self) -> Utterances:
        """Each scored utterance."""
        return Utterances(self)

    @property
    def method(self) -> str:
        """The rules, the normaliser and all else that decided the counts. Quote it with a rate."""
        return self._evaluation.method()

    @property
    def interval(self) -> tuple[float, float] | None:
        """The confidence interval of `error_rate`; None with fewer than two utterances."""
        return self._evaluation.interval(self._system)

    @property
    def missing(self) -> list[str]:
        """The ids of the references that had no hypothesis."""
        return self._evaluation.unpaired(self._system)[0]

    @property
    def extra(self) -> list[str]:
        """The ids of the hypotheses that had no reference."""
        return self._evaluation.unpaired(self._system)[1]

    @property
    def speakers(self) -> dict[str, Totals]:
        """Each speaker's totals. It is empty if the references have neither ids nor speakers."""
        reference, _, settings = self._inputs
        if not reference.has_ids and settings["speaker_names"] is None:
            return {}
        return {name: Totals(totals) for name, totals in self._evaluation.speakers(self._system)}

    @property
    def groups(self) -> dict[str, Totals]:
        """Each group's totals. It is empty unless groups were given."""
        return {name: Totals(totals) for name, totals in self._evaluation.groups(self._system)}

    @property
    def keywords(self) -> Counts | None:
        """The counts on the keywords, if any were given."""
        parts = self._evaluation.keywords(self._system)
        return None if parts is None else Counts(parts[0])

    @property
    def others(self) -> Counts | None:
        """The counts on all that is no keyword, if any were given."""
        parts = self._evaluation.keywords(self._system)
        return None if parts is None else Counts(parts[1])

    @property
    def name(self) -> str:
        """The system's name."""
        return str(self._inputs[2]["breakdowns"]["names"][self._system])

    @property
    def systems(self) -> list["Report"]:
        """Each system's report, the first included."""
        return [Report(self._evaluation, self._inputs, at) for at in range(len(self._inputs[1]))]

    @property
    def second(self) -> "Report | None":
        """In the first system's report, the second's, if there was one."""
        return self.systems[1] if self._system == 0 and len(self._inputs[1]) > 1 else None

    @property
    def comparison(self) -> Comparison | None:
        """This system's paired test against the first; in the first's report, the second's.

        It needs some reference text, and two utterances or groups that both scored.
        """
        if len(self._inputs[1]) == 1:
            return None
        fields = self._evaluation.comparison(max(self._system, 1))
        return None if fields is None else Comparison(*fields)

    def commonest(self, op: Literal["substitution", "deletion", "insertion"]) -> list[Confusion]:
        """The distinct errors of one kind, commonest first."""
        return list(map(Confusion._make, self._evaluation.commonest(self._system, op)))

    def __str__(self) -> str:
        return self._evaluation.text().removesuffix("\n")

    def to_json(self) -> str:
        """What `trainyard score --json` prints."""
        return self._evaluation.json()

    def to_html(self) -> str:
        """One page that loads nothing else, with intervals, speakers and alignments."""
        return self._evaluation.html()

    def save_html(self, path: str | os.PathLike[str]) -> None:
        """Writes that page to a file."""
        self._evaluation.save_html(path)

    def save_csv(self, path: str | os.PathLike[str]) -> None:
        """Writes a row for each system and utterance, with its counts and its texts."""
        self._evaluation.save_csv(path)

    def _repr_html_(self) -> str:
        from html import escape

        if self.reference_length + self.insertions > _NOTEBOOK_TOKENS:
            return f"<pre>{escape(str(self))}\n\nsave_html() writes the whole page.</pre>"
        return framed(self.to_html(), "Error report")
