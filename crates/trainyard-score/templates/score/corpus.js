// The utterances, which are unpacked only when they are searched or shown.

const DATA = JSON.parse(document.getElementById("data").textContent);
const ERRORS = "sdi";
const WITHOUT_REFERENCE = "ia";
const WITHOUT_HYPOTHESIS = "doj";
const UNSPACED = String.raw`\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}ー\p{sc=Thai}\p{sc=Lao}\p{sc=Khmer}\p{sc=Myanmar}\p{sc=Tibetan}`;
const LONE_UNSPACED = new RegExp(`^[${UNSPACED}]$`, "u");

const split = (packed) =>
  packed ? packed.split(" ").map((token) => token.replaceAll("\xa0", " ")) : [];

// What stands between two tokens when they are read as text.
function gap(before, after) {
  if (!DATA.spaced) return "";
  return DATA.tokens !== "words" && LONE_UNSPACED.test(before) && LONE_UNSPACED.test(after)
    ? ""
    : " ";
}

// One side's tokens as text, with where each begins.
function spell(tokens) {
  let text = "";
  const starts = tokens.map((token, index) => {
    if (index > 0) text += gap(tokens[index - 1], token);
    text += token;
    return text.length - token.length;
  });
  return { text, starts };
}

// One system's alignment of one utterance.
class Result {
  constructor([[substitutions, deletions, insertions, length], letters, , changed], reference) {
    Object.assign(this, {
      substitutions,
      deletions,
      insertions,
      length,
      letters,
      reference,
      changed,
    });
    this.errors = substitutions + deletions + insertions;
  }

  steps() {
    const [references, changes] = [split(this.reference).values(), split(this.changed).values()];
    return Array.from(this.letters, (letter) => {
      const op = letter.toLowerCase();
      const said = WITHOUT_REFERENCE.includes(op) ? "" : references.next().value;
      const written =
        op === "m" ? said : WITHOUT_HYPOTHESIS.includes(op) ? "" : changes.next().value;
      return { op, said, written, isKeyword: op !== letter };
    });
  }

  // The reference and the hypothesis.
  get texts() {
    if (!this.spelled) {
      const steps = this.steps();
      const text = (side) => spell(steps.map((step) => step[side]).filter(Boolean)).text;
      this.spelled = [text("said"), text("written")];
    }
    return this.spelled;
  }
}

const UTTERANCES = DATA.utterances.map(([position, id, names, packed]) => {
  let reference;
  const results = packed.map((one) => one && new Result(one, (reference = one[2] ?? reference)));
  return { position, id, names, results };
});
