"""The standard pipelines. Those called contiguous join all sentences into one."""

from . import transforms as tr

__all__ = [
    "cer_contiguous",
    "cer_default",
    "wer_contiguous",
    "wer_default",
    "wer_standardize",
    "wer_standardize_contiguous",
]


def _to_words(*, standardize: bool, join: bool) -> tr.Compose:
    steps: list[tr._Transform] = []
    if standardize:
        steps += [tr.ToLowerCase(), tr.ExpandCommonEnglishContractions(), tr.RemoveKaldiNonWords()]
        steps.append(tr.RemoveWhiteSpace(replace_by_space=True))
    steps += [tr.RemoveMultipleSpaces(), tr.Strip()]
    if join:
        steps.append(tr.ReduceToSingleSentence())
    return tr.Compose([*steps, tr.ReduceToListOfListOfWords()])


wer_default = _to_words(standardize=False, join=False)
wer_contiguous = _to_words(standardize=False, join=True)
wer_standardize = _to_words(standardize=True, join=False)
wer_standardize_contiguous = _to_words(standardize=True, join=True)
cer_default = tr.Compose([tr.Strip(), tr.ReduceToListOfListOfChars()])
cer_contiguous = tr.Compose(
    [tr.Strip(), tr.ReduceToSingleSentence(), tr.ReduceToListOfListOfChars()]
)
