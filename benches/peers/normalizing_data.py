"""Generates text for `cargo xtask compare normalizing`, and for the tests against the oracle."""

# ruff: noqa: SIM905

import random
import sys
from importlib import resources

import protocol

SMALL = """one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen
    sixteen seventeen eighteen nineteen zero oh o""".split()
TENS = "twenty thirty forty fifty sixty seventy eighty ninety".split()
POWERS = "hundred hundred thousand thousand million billion trillion decillion".split()
INFLECTED = """first second third fourth fifth eighth ninth nineth twelfth thirteenth zeroth
    twentieth ninetieth hundredth millionth ones twos sixes tens sixties nineties hundreds
    thousands billions""".split()
JOINERS = (
    """and and point point double triple minus plus negative positive dollar dollars cent
    cents euro euros pound pounds percent per""".split()
    + ["and a half", "per cent"]
)
CONTRACTIONS = """won't can't let's ain't y'all wanna gotta gonna i'ma imma woulda coulda shoulda
    ma'am kinda sorta dunno cause 'cause don't isn't couldn't've he's she'd they're we'll I've I'm
    John's dogs' o'clock it’s 'em 's 'd n't been gone got done Mr. Mrs. Dr. St. Prof. Capt. Gov.
    Ald. Gen. Sen. Rep. Pres. Rev. Hon. Asst. Lt. Col. Jr. Sr. Esq. uh um Hmm, mm mhm mmm
    uh-huh""".split()
WORDS = """the of a to in we our that is for revenue quarter growth per-share about compared with
    last year March 3rd May colour organise centre travelling archaeology flyer flier a.m. U.S.
    e-mail s st th""".split()
FOREIGN = """café naïve Straße Œuvre Łódź Ångström İstanbul ΟΔΟΣ Привет हिन्दी 你好 한국어
    ｆｕｌｌ １２ ١٢ ٣.٥ ½ x² Ⅳ ℃ ™ № ㎒ ﬁne 𝐁old ᴭ 😀
    e\u0301 a\u200db \u00a0 \u3000 … — « » ¿""".split(" ")
SIGNS = [*".,,.!?;:-/%$£€¢&+_'\"()[]<>", "...", "--", "(laughs)", "[noise]", "<unk>", "()"]


def figure(generator: random.Random) -> str:
    """An amount, date, time or code in digits."""
    small, large = generator.randrange(13), generator.randrange(10 ** generator.randint(1, 8))
    cents, sign = generator.randrange(100), generator.choice("$$£€¢")
    return generator.choice(
        [
            *(f"{small}", f"{large}", f"{large:,}", f"{small}.{cents}", f"{large:,}.{cents:02}"),
            *(f"{sign}{small}", f"{sign}{large:,}", f"{sign}{small}.{cents:02}", f"-{small}"),
            *(f"{small}.{small}%", f"{small}:{cents:02}", f"{small}/{cents}/20{cents:02}"),
            *(f"{cents}th", f"{small}st", f"19{small}0s", f"Q{small}", f"{cents}k", f"00{small}"),
        ]
    )


def words(generator: random.Random, length: int) -> list[str]:
    """Most stand in no sensible order, since that is where normalisers differ."""
    kinds = [SMALL, TENS, POWERS, INFLECTED, JOINERS, CONTRACTIONS, WORDS, FOREIGN, SIGNS, []]
    chosen = generator.choices(kinds, [5, 3, 3, 1, 4, 3, 8, 0.5, 2, 4], k=length)
    return [generator.choice(kind) if kind else figure(generator) for kind in chosen]


def sentence(generator: random.Random, parts: list[str]) -> str:
    """The words, now and then in capitals or without a space between them."""
    gaps = generator.choices([" ", "", "-", ", ", ". ", "  "], [40, 2, 1, 2, 1, 1], k=len(parts))
    cased = (word.upper() if generator.random() < 0.05 else word for word in parts)
    return " ".join("".join(word + gap for word, gap in zip(cased, gaps, strict=True)).splitlines())


def pairs(count: int, seed: int) -> list[tuple[str, str]]:
    """References, and hypotheses in which one word in ten is another."""
    generator, made = random.Random(seed), []
    for _ in range(count):
        said = words(generator, generator.randint(1, 30))
        heard = [words(generator, 1)[0] if generator.random() < 0.1 else word for word in said]
        made.append((sentence(generator, said), sentence(generator, heard)))
    return made


def spellings() -> bytes:
    """The oracle's own table. A Whisper model's also turns `mm` into `hmm`."""
    return (resources.files("whisper_normalizer") / "normalizers" / "english.json").read_bytes()


def main() -> None:
    corpus = sys.argv[1]
    folder = protocol.inputs() / "normalizing"
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "normalizer.json").write_bytes(spellings())
    if corpus == "numbers":
        for name, texts in zip(("ref", "hyp"), zip(*pairs(5000, seed=1), strict=True), strict=True):
            lines = (f"utt{index:05} {text}\n" for index, text in enumerate(texts))
            (folder / f"{name}.txt").write_text("".join(lines), encoding="utf-8")


if __name__ == "__main__":
    main()
