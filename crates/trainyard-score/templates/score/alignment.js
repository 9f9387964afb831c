// Draws an utterance as lines, each a small table with the reference above all the systems.

// Between letters, any more would look like a space.
const CELL_PADDING = DATA.spaced ? 6 : 1;
const RIGHT_TO_LEFT =
  /[\p{sc=Arabic}\p{sc=Hebrew}\p{sc=Syriac}\p{sc=Thaana}\p{sc=Nko}\p{sc=Adlam}]/gu;
const EMPTY = { op: "", said: "", written: "" };

function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

const ruler = document.createElement("canvas").getContext("2d");
const { fontSize, fontFamily } = getComputedStyle(document.body);
const widths = { normal: new Map(), bold: new Map() };

function measure(text, isBold) {
  const weight = isBold ? "bold" : "normal";
  if (!widths[weight].has(text)) {
    ruler.font = `${weight} ${fontSize} ${fontFamily}`;
    widths[weight].set(text, ruler.measureText(text).width);
  }
  return widths[weight].get(text);
}

// A token that can be seen on its own: a space gets a sign, and a lone accent a circle to sit on.
function visible(token) {
  if (token === " ") return "␣";
  const spelled = token.replace(
    /\p{Cc}/gu,
    (control) => `\\u{${control.codePointAt(0).toString(16)}}`,
  );
  return /^[\p{M}\p{Cf}]+$/u.test(spelled) ? `◌${spelled}` : spelled;
}

// By the letters outside tags, so that a leading tag does not decide. A third is enough, since
// Arabic holds Latin words more often than the reverse.
function direction(results) {
  const [reference, hypothesis] = results.find(Boolean).texts;
  const text = (reference || hypothesis).slice(0, 5000).replace(/<.*?>|\[.*?\]/g, "");
  const count = (pattern) => text.match(pattern)?.length ?? 0;
  return count(RIGHT_TO_LEFT) * 3 > count(/\p{L}/gu) ? "rtl" : "ltr";
}

// Flags the steps whose token on this side is part of a match.
function markMatches(steps, side, pattern) {
  const present = steps.filter((step) => step[side]);
  const { text, starts } = spell(present.map((step) => step[side]));
  let index = 0;
  for (const { index: start, 0: match } of text.matchAll(pattern)) {
    while (starts[index + 1] <= start) index++;
    for (let at = index; starts[at] < start + match.length; at++) {
      present[at].found = { ...present[at].found, [side]: true };
    }
    present[index].beginsMatch = true;
  }
}

// Columns of one step for each system. All have the same reference, and insertions get their own.
function toColumns(rows) {
  const columns = [];
  const next = rows.map(() => 0);
  const isInserted = (step) => step !== undefined && !step.said;
  while (rows.some((steps, row) => next[row] < steps.length)) {
    const inserts = rows.some((steps, row) => isInserted(steps[next[row]]));
    columns.push(
      rows.map((steps, row) =>
        !inserts || isInserted(steps[next[row]]) ? steps[next[row]++] : EMPTY,
      ),
    );
  }
  return columns;
}

const isQuiet = (column) => column.every((step) => step.op === "m");

// Cuts the columns into lines of at most this many pixels.
function toLines(columns, room) {
  const lines = [];
  let left = 0;
  columns.forEach((column, index) => {
    const widthOf = (step) =>
      Math.max(...[step.said, step.written].map((token) => measure(token, step.isKeyword)));
    const width = Math.max(...column.map(widthOf));
    const joins = isQuiet(column) && index > 0 && isQuiet(columns[index - 1]);
    const needed = joins
      ? width + measure(gap(columns[index - 1][0].said, column[0].said))
      : Math.max(width, 10) + CELL_PADDING + 1;
    // Letters wrap at a space where there is one near the end.
    const endsWord = column[0].said === " " && left < 80;
    if (needed > left || endsWord || !lines.length) {
      lines.push([]);
      left = room - CELL_PADDING;
    }
    lines.at(-1).push(column);
    left -= needed;
  });
  return lines;
}

// Lays an utterance out. Systems that chose other alternatives of the reference get their own lines.
function layOut({ results }, state, room) {
  const pattern = toPattern(state);
  const byReference = new Map();
  results.forEach((result, system) => {
    if (result)
      byReference.set(result.reference, [...(byReference.get(result.reference) ?? []), system]);
  });
  const dir = direction(results);
  return [...byReference.values()].flatMap((systems) => {
    const rows = systems.map((system) => {
      const steps = results[system].steps();
      if (pattern) ["said", "written"].forEach((side) => markMatches(steps, side, pattern));
      if (system === Number(state.system)) {
        for (const step of steps.filter((step) => isPickedError(step, state))) {
          Object.assign(step, { found: { said: true, written: true }, beginsMatch: true });
        }
      }
      return steps;
    });
    return toLines(toColumns(rows), room).map((columns) => ({ systems, columns, dir }));
  });
}

// Fills a cell with one side of some steps.
function drawTokens(cell, steps, side) {
  steps.forEach((step, index) => {
    if (index > 0) cell.append(gap(steps[index - 1][side], step[side]));
    let node = step.op === "m" && !/\p{Cc}/u.test(step[side]) ? step[side] : visible(step[side]);
    if (!node) return;
    if (step.isKeyword && (side === "said" || "mi".includes(step.op)))
      node = element("b", {}, node);
    cell.append(step.found?.[side] ? element("mark", {}, node) : node);
  });
  cell.normalize();
}

// The error that each coloured cell shows, and the cells of each column.
const cellErrors = new WeakMap();
const columnCells = new WeakMap();

function drawLine({ systems, columns, dir }) {
  const names = [
    "reference",
    ...systems.map((system) => (DATA.systems.length > 1 ? DATA.systems[system] : "hypothesis")),
  ];
  const rows = names.map((name) => element("tr", {}, element("th", { title: name }, name)));
  // Columns in which all agree share a cell, so that their text reads and copies as text.
  const runs = [];
  for (const column of columns) {
    if (isQuiet(column) && runs.length && isQuiet(runs.at(-1)[0])) runs.at(-1).push(column);
    else runs.push([column]);
  }
  for (const run of runs) {
    const cells = rows.map((row) => row.insertCell());
    drawTokens(
      cells[0],
      run.map((column) => column.find((step) => step.found?.said) ?? column[0]),
      "said",
    );
    systems.forEach((system, row) => {
      const [cell, step] = [cells[row + 1], run[0][row]];
      drawTokens(
        cell,
        run.map((column) => column[row]),
        "written",
      );
      if (step.op !== "m") cell.className = step.op;
      if (step.op && ERRORS.includes(step.op))
        cellErrors.set(cell, { system: String(system), said: step.said, written: step.written });
    });
    run.forEach((column) => columnCells.set(column, cells));
  }
  const line = element("div", { className: "line", dir }, element("table", {}, ...rows));
  line.style.setProperty("--rows", rows.length);
  return line;
}

function drawHeading({ id, names, results }) {
  const parts = DATA.breakdowns.includes("group") ? [`group ${names[0]}`] : [];
  results.forEach((result, system) => {
    const name = DATA.systems.length > 1 ? `${DATA.systems[system]}: ` : "";
    if (!result) return parts.push(`${name}no hypothesis`);
    const { errors, length, substitutions, deletions, insertions } = result;
    const rate = length ? `${((100 * errors) / length).toFixed(2)}%` : "n/a";
    parts.push(
      `${name}${rate} of ${length}, ${substitutions} sub, ${deletions} del, ${insertions} ins`,
    );
  });
  return element(
    "header",
    {},
    element("h3", {}, id),
    ...parts.flatMap((part) => [" ", element("small", {}, part)]),
  );
}
