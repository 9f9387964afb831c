"""The same programs on `trainyard.jiwer` and on jiwer itself."""

import copy
import dataclasses
import importlib
import inspect
import os
import pickle
import random
import sys
from pathlib import Path

import jiwer as theirs
import numpy as np
import pytest

import trainyard.jiwer as ours

MODULES = ["alignment", "measures", "process", "transformations", "transforms"]
PIPELINES = theirs.transformations.__all__
WORDS = ["a", "b", "c", "A", "é", "e\u0301", "İΣ", "lengthy-one", "lengthy-two", "中", "😀", "\0"]
MARKS = ["won't", "can't", "let's", "n't", "'s", "'", "t", "'re'd'll've'm", *"<>[].«!"]
SPACES = [" "] * 12 + ["", "  ", "\t", "\n", " \r\n", "\x1c", "\x85", "\xa0", "\u3000", "\u200b"]


def outcome(program, jiwer):
    """A `repr` tells 0 from 0.0, and shows every bit of a float."""
    try:
        return repr(program(jiwer))
    except (ValueError, TypeError, NotImplementedError) as error:
        return type(error)


def same(program, may_fail=False):
    mine, expected = outcome(program, ours), outcome(program, theirs)
    assert may_fail or isinstance(expected, str)
    # pytest would take minutes to show how long texts differ.
    is_same = mine == expected
    assert is_same, f"{str(mine)[:2000]}\n{str(expected)[:2000]}"


def text(rng):
    words = rng.choice([WORDS[:2], WORDS[:3], WORDS, WORDS + MARKS])
    spaces = rng.choice([[" "], SPACES])
    parts = [rng.choice(spaces) + rng.choice(words) for _ in range(rng.choice([0, 1, 3, 8, 20]))]
    return ("".join(parts) + rng.choice(spaces))[rng.randrange(2) : rng.choice([-1, None])]


def corpus(seed):
    rng = random.Random(seed)
    if seed % 4 == 0:
        return text(rng), text(rng)
    count = rng.randrange(6)
    references = [text(rng) for _ in range(count)]
    return references, [rng.choice([one, text(rng), text(rng)]) for one in references]


def everything(jiwer, *arguments):
    rates = [getattr(jiwer, name)(*arguments) for name in jiwer.measures.__all__]
    return (
        sorted(map(repr, rates)),
        jiwer.process_words(*arguments),
        jiwer.process_characters(*arguments),
    )


def test_every_public_name_is_there_with_its_parameters():
    def parameters(function):
        listed = inspect.signature(function).parameters.values()
        return [(one.name, one.kind, vars_or_value(one.default)) for one in listed]

    def vars_or_value(default):
        return (
            [type(one).__name__ for one in default.transforms]
            if hasattr(default, "transforms")
            else default
        )

    assert {name for name in dir(theirs) if name[0] != "_"} - {"cli"} == set(ours.__all__)
    for name in MODULES:
        module = importlib.import_module(f"trainyard.jiwer.{name}")
        assert getattr(ours, name) is module
        assert set(module.__all__) == set(getattr(theirs, name).__all__)
        for public in module.__all__:
            assert getattr(ours, public) is getattr(module, public)
            assert parameters(getattr(ours, public)) == parameters(getattr(theirs, public))


@pytest.mark.parametrize(
    "name", ["wer", "mer", "wil", "wip", "cer", "process_words", "process_characters"]
)
def test_defaults(name):
    for sides in map(corpus, range(1500)):
        same(lambda jiwer, sides=sides: getattr(jiwer, name)(*sides))


@pytest.mark.parametrize("first", PIPELINES)
def test_standard_pipelines_in_any_pairing(first):
    for seed in range(300):

        def program(jiwer, seed=seed):
            second = first if seed % 3 else PIPELINES[seed // 3 % len(PIPELINES)]
            return everything(jiwer, *corpus(seed), getattr(jiwer, first), getattr(jiwer, second))

        # Joining only one side leaves the two unequally long.
        same(program, may_fail=seed % 3 == 0)


def transforms(jiwer):
    class Reverse(jiwer.AbstractTransform):
        def process_string(self, s):
            return s[::-1]

    class Shout(jiwer.Strip):
        def process_string(self, s):
            return super().process_string(s) + " !"

    class NoVowels(jiwer.transforms.BaseRemoveTransform):
        def __init__(self):
            super().__init__(["a", "e\u0301", "-"], "b-")

    plain = [
        "ExpandCommonEnglishContractions",
        "ReduceToSingleSentence",
        "RemoveEmptyStrings",
        "RemoveKaldiNonWords",
        "RemoveMultipleSpaces",
        "RemovePunctuation",
        "RemoveWhiteSpace",
        "Strip",
        "ToLowerCase",
        "ToUpperCase",
    ]
    return [getattr(jiwer, name)() for name in plain] + [
        jiwer.ReduceToSingleSentence("|"),
        jiwer.RemoveWhiteSpace(replace_by_space=True),
        jiwer.RemoveSpecificWords(["a", "'s", "."]),
        jiwer.SubstituteWords({"a": "b", "b": r"c\t", "é": ""}),
        jiwer.SubstituteRegexes({r"(\w)(\s)\1": r"\2", "c+": "a"}),
        jiwer.Compose([jiwer.ToLowerCase(), jiwer.Strip()]),
        Reverse(),
        Shout(),
        NoVowels(),
        lambda texts: " ".join(texts),
    ]


def reducers(jiwer):
    words = jiwer.ReduceToListOfListOfWords
    return [words(), words(), words("|"), words("\t"), jiwer.ReduceToListOfListOfChars()]


def test_each_transform_by_itself():
    made = {jiwer: transforms(jiwer) + reducers(jiwer) for jiwer in (ours, theirs)}
    for seed in range(300):
        for index in range(len(made[ours])):
            same(lambda jiwer, seed=seed, index=index: made[jiwer][index](corpus(seed)[0]))


def test_random_pipelines():
    made = {jiwer: (transforms(jiwer), reducers(jiwer)) for jiwer in (ours, theirs)}
    for seed in range(1500):

        def program(jiwer, seed=seed):
            rng, (steps, ends) = random.Random(seed), made[jiwer]
            pipeline = jiwer.Compose([*rng.choices(steps, k=rng.randrange(5)), rng.choice(ends)])
            return jiwer.process_words(*corpus(seed), pipeline, pipeline)

        # Removing empty strings can leave the sides unequally long.
        same(program, may_fail=True)


def test_every_character_is_space_and_punctuation_alike():
    letters = [chr(code) for code in range(sys.maxunicode + 1) if not 0xD800 <= code < 0xE000]
    same(lambda jiwer: jiwer.RemoveMultipleSpaces()("x".join(one * 2 for one in letters)))
    same(lambda jiwer: sorted(jiwer.RemovePunctuation().tokens_to_remove))


def as_is(value):
    return value


@pytest.mark.parametrize(
    "arguments",
    [
        (),
        ("a",),
        ([], []),
        ([], ["a"]),
        ([], ["a", "b"]),
        (["a"], ["a", "b"]),
        (("a",), ("a",)),
        (np.array(["a"]), ["a"]),
        (list(np.array(["a b"])), ["a"]),
        (b"a", b"a"),
        ([None], ["a"]),
        ([["a"]], [["a"]]),
        ("a", "a", None, None),
        ("a", "a", as_is, as_is),
        ([], [], as_is, as_is),
        ([["a b", ""]], [["a", "b", ""]], as_is, as_is),
        ([[1]], [[1]], as_is, as_is),
        ([("a",)], [["a"]], as_is, as_is),
    ],
)
def test_odd_arguments(arguments):
    same(lambda jiwer: jiwer.wer(*arguments), may_fail=True)
    same(lambda jiwer: jiwer.process_words(*arguments), may_fail=True)


def test_a_lone_surrogate_is_an_error_that_names_its_place():
    with pytest.raises(ValueError, match=r"hypothesis\[1\] is not valid text"):
        ours.wer(["a", "b"], ["a", "\ud800"])


def test_a_pipeline_may_change_between_calls():
    pipeline = pickle.loads(pickle.dumps(ours.wer_default))
    assert ours.wer("A|b", "a|c", pipeline, pipeline) == 1
    pipeline.transforms.insert(0, ours.ToLowerCase())
    pipeline.transforms[-1].word_delimiter = "|"
    assert ours.wer("A|b", "a|c", pipeline, pipeline) == 0.5


def test_a_transforms_exception_comes_through():
    class Failing(ours.AbstractTransform):
        def process_string(self, s):
            raise error

    error = LookupError("mine")
    with pytest.raises(LookupError) as caught:
        ours.wer("a", "b", ours.Compose([Failing(), ours.ReduceToListOfListOfWords()]))
    assert caught.value is error


def noisy(rng, tokens, alphabet, rate):
    edits = ([], None, None)
    out = []
    for token in tokens:
        if rng.random() >= rate:
            out.append(token)
        elif rng.choice(edits) is None:
            out += rng.choices(alphabet, k=rng.randint(1, 2))
    return out


@pytest.mark.parametrize("length", [63, 64, 65, 130, 600, 2040, 2048, 2060, 3001, 9000, 30000])
def test_ties_at_every_length(length):
    rng = random.Random(length)
    for alphabet in ("ab", "abcdefgh"):
        reference = rng.choices(alphabet, k=length)
        hypotheses = [noisy(rng, reference, alphabet, rate) for rate in (0.003, 0.05, 0.3, 1)]
        hypotheses += [rng.choices(alphabet, k=count) for count in (9, 200, length // 3)]
        hypotheses.append(["x"] * 2 * length + hypotheses[1] + ["x"])
        hypotheses.append(["x", *hypotheses[1]] + ["x"] * 2 * length)
        for hypothesis in hypotheses:
            pair = "".join(reference), "".join(hypothesis)
            for sides in (pair, pair[::-1]):
                same(lambda jiwer, sides=sides: jiwer.process_characters(*sides).alignments)
                same(lambda jiwer, sides=sides: jiwer.mer(*map(" ".join, sides)))


@pytest.mark.skipif("TRAINYARD_DATA" not in os.environ, reason="needs TRAINYARD_DATA")
@pytest.mark.parametrize(
    "names",
    [
        ("librispeech/test-clean.ref.txt", "librispeech/test-clean.rnnt.hyp.txt"),
        ("earnings21/ref.txt", "earnings21/rev-espnet.hyp.txt"),
    ],
)
def test_real_transcripts(names):
    folder = Path(os.environ["TRAINYARD_DATA"], "transcripts")
    files = [(folder / name).read_text(encoding="utf-8").splitlines() for name in names]
    sides = [[line.partition(" ")[2] for line in lines] for lines in files]
    same(lambda jiwer: (jiwer.process_words(*sides), jiwer.wer(*sides), jiwer.cer(*sides)))


@pytest.mark.parametrize("process", ["process_words", "process_characters"])
def test_visualisers(process):
    for seed in range(600):

        def program(jiwer, seed=seed):
            rng, output = random.Random(seed), getattr(jiwer, process)(*corpus(seed))
            flags = [rng.random() < 0.7 for _ in range(5)]
            return (
                jiwer.visualize_alignment(output),
                jiwer.visualize_alignment(output, *flags[:2], rng.randrange(40)),
                jiwer.visualize_error_counts(output),
                jiwer.visualize_error_counts(output, *flags[2:], rng.choice([None, 1, 3])),
                [(list(one.items()), one["absent"]) for one in jiwer.collect_error_counts(output)],
            )

        same(program)


@pytest.mark.parametrize(
    "use",
    [
        vars,
        copy.copy,
        copy.deepcopy,
        dataclasses.asdict,
        lambda output: dataclasses.replace(output, hits=7),
        lambda output: pickle.loads(pickle.dumps(output)) == output,
        lambda output: (output.references[0].append("x"), output),
        lambda output: (setattr(output, "alignments", []), vars(output)),
        lambda output: (hasattr(output, "absent"), output.alignments is output.alignments),
    ],
)
def test_outputs_are_ordinary_dataclasses(use):
    same(lambda jiwer: use(jiwer.process_words(["a b", "c"], ["a x y", ""])))
    same(lambda jiwer: use(jiwer.process_characters("ab", "b")))


def test_an_output_does_not_follow_later_changes_to_its_input():
    tokens = [["a", "b"]]
    output = ours.process_words(tokens, ["a"], as_is)
    tokens[0].clear()
    assert output.references == [["a", "b"]]


@pytest.mark.parametrize("kind", ["equal", "replace", "substitute", "other"])
@pytest.mark.parametrize("ends", [(0, 1, 0, 1), (2, 1, 0, 0), (0, 0, 2, 1)])
def test_chunks_are_checked(kind, ends):
    same(lambda jiwer: jiwer.AlignmentChunk(kind, *ends), may_fail=True)
