// Which utterances a state lists, and in which order.

const LETTER = String.raw`(?![${UNSPACED}])[\p{L}\p{N}\p{M}]`;
const [BEGINS_WITH_LETTER, ENDS_WITH_LETTER] = [`^${LETTER}`, `${LETTER}$`].map(
  (source) => new RegExp(source, "u"),
);

function toPattern({ query, whole }) {
  const text = query.normalize().trim();
  if (!text) return null;
  let source = text.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&").replace(/\s+/g, "\\s+");
  if (whole && BEGINS_WITH_LETTER.test(text)) source = `(?<!${LETTER}['’]?)${source}`;
  if (whole && ENDS_WITH_LETTER.test(text)) source = `${source}(?!['’]?${LETTER})`;
  return new RegExp(source, "giu");
}

// How many more errors a system has than its rival: the first, or for the first the best other.
function excess({ results }, system) {
  const rivals = (system > 0 ? [results[0]] : results.slice(1)).filter(Boolean);
  return rivals.length ? results[system].errors - Math.min(...rivals.map((one) => one.errors)) : 0;
}

const SHOWS = {
  all: () => true,
  wrong: ({ results }, system) => results[system].errors > 0,
  keywords: ({ results }, system) => /[SDI]/.test(results[system].letters),
  worse: (utterance, system) => excess(utterance, system) > 0,
  better: (utterance, system) => excess(utterance, system) < 0,
  differing: ({ results }, system) =>
    results.some(
      (one) =>
        one && (one.letters !== results[system].letters || one.changed !== results[system].changed),
    ),
};

const ORDERS = {
  errors: ({ results }, system) => -results[system].errors,
  rate: ({ results }, system) => -results[system].errors / Math.max(results[system].length, 0.5),
  difference: (utterance, system) => -Math.abs(excess(utterance, system)),
  length: ({ results }, system) => -results[system].length,
  position: ({ position }) => position,
};

const isPickedError = (step, { said, written }) =>
  ERRORS.includes(step.op) && step.said === said && step.written === written;

// The tests that an utterance must pass, cheapest first.
function conditions(state) {
  const system = Number(state.system);
  const all = [
    ({ results }) => results[system],
    (utterance) => SHOWS[state.show](utterance, system),
  ];
  DATA.breakdowns.forEach((kind, index) => {
    if (kind in state) all.push(({ names }) => names[index] === state[kind]);
  });
  const measures = {
    errors: (results) => results[system].errors,
    length: (results) => results[system].length,
    first: (results) => results[0]?.errors,
  };
  for (const [name, measure] of Object.entries(measures).filter(([name]) => name in state)) {
    const [least, most] = state[name].split("-").map(Number);
    all.push(({ results }) => least <= measure(results) && measure(results) <= most);
  }
  if ("said" in state) {
    all.push(({ results }) => results[system].errors > 0);
    all.push(({ results }) => results[system].steps().some((step) => isPickedError(step, state)));
  }
  const pattern = toPattern(state);
  const isIn = (text) => text.search(pattern) >= 0;
  if (pattern)
    all.push(({ id, results }) => isIn(id) || results.some((one) => one?.texts.some(isIn)));
  return all;
}

function choose(state) {
  const all = conditions(state);
  const chosen = UTTERANCES.filter((utterance) => all.every((holds) => holds(utterance)));
  const keyed = chosen.map((utterance) => ({
    utterance,
    key: ORDERS[state.order](utterance, Number(state.system)),
  }));
  keyed.sort((a, b) => a.key - b.key || a.utterance.position - b.utterance.position);
  return keyed.map(({ utterance }) => utterance);
}
