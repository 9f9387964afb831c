// Draws the state, and changes it on each click and key.

// A page of the list ends after so many utterances or tokens.
const PAGE_UTTERANCES = 50;
const PAGE_TOKENS = 100_000;
// A longer alignment shows a few of its lines, and opens in the reader.
const MOST_LINES = 12;
const PREVIEW_LINES = 3;

const [form, list, more, map] = ["form", "#list", "#more", "#map"].map((name) =>
  document.querySelector(name),
);
const tabs = [...document.querySelectorAll("nav button")];
let state = readState();
let chosen = [];
let reader = null;
let room = 0;

function drawUtterance(utterance) {
  const lines = layOut(utterance, state, room);
  const article = element("article", {}, drawHeading(utterance));
  if (lines.length <= MOST_LINES) {
    article.append(...lines.map(drawLine));
    return article;
  }
  const { kind, stops } = findStops(lines, state);
  const shown = [...new Set(stops.length ? stops.map(({ line }) => line) : lines.keys())].slice(
    0,
    PREVIEW_LINES,
  );
  shown.forEach((index, at) => {
    const line = article.appendChild(drawLine(lines[index]));
    line.classList.toggle("after-gap", index > (shown[at - 1] ?? -1) + 1);
  });
  const { length } = utterance.results[state.system];
  const matches =
    kind === "match" ? `, with ${stops.length} ${stops.length > 1 ? "matches" : "match"}` : "";
  const onclick = () => go({ ...state, open: String(utterance.position) });
  article.append(element("button", { onclick }, `Read all ${length} ${DATA.tokens}${matches}`));
  return article;
}

function showMore(least = 0) {
  let [count, tokens] = [0, 0];
  const hasRoom = () => count < PAGE_UTTERANCES && tokens < PAGE_TOKENS;
  while (list.childElementCount < chosen.length && (hasRoom() || list.childElementCount < least)) {
    const utterance = chosen[list.childElementCount];
    list.append(drawUtterance(utterance));
    count += 1;
    tokens += utterance.results[state.system].letters.length;
  }
  more.hidden = list.childElementCount === chosen.length;
}

// A button for each pick, which takes it back.
function drawPicks() {
  const picks = DATA.breakdowns
    .filter((kind) => kind in state)
    .map((kind) => [[kind], `${kind} `, state[kind]]);
  if ("said" in state) {
    const { said, written = "" } = state;
    const words =
      said && written
        ? ["", said, " replaced by ", written]
        : [said ? "deleted " : "inserted ", said || written];
    picks.push([["said", "written"], ...words]);
  }
  const measures = { errors: "errors", length: DATA.tokens, first: `errors in ${DATA.systems[0]}` };
  const ranges = Object.keys(measures).filter((name) => name in state);
  const describe = (name) =>
    `${[...new Set(state[name].split("-"))].join(" to ")} ${measures[name]}`;
  if (ranges.length) picks.push([ranges, ranges.map(describe).join(", ")]);
  // Our words and the user's take turns, and the user's keep their own direction.
  const part = (text, index) => (index % 2 ? element("bdi", {}, visible(text)) : text);
  const button = ([names, ...words]) =>
    element(
      "button",
      { type: "button", onclick: () => go(without(state, names)) },
      ...words.map(part),
    );
  document.getElementById("picked").replaceChildren(...picks.map(button));
}

function drawControls() {
  const { query, whole, system, show, order, found, close } = form.elements;
  if (query.value !== state.query) query.value = state.query;
  whole.checked = Boolean(state.whole);
  [show.value, order.value] = [state.show, state.order];
  if (system) {
    system.value = state.system;
    const rival = DATA.systems[Number(state.system) > 0 ? 0 : 1];
    const [isFirst, hasRivals] = [state.system === "0", DATA.systems.length > 2];
    show.querySelector("[value=worse]").text =
      `worse than ${isFirst && hasRivals ? "another system" : rival}`;
    show.querySelector("[value=better]").text =
      `better than ${isFirst && hasRivals ? "all others" : rival}`;
  }
  tabs.forEach((tab) => tab.setAttribute("aria-pressed", tab.value === state.system));
  document
    .querySelectorAll("section")
    .forEach((section) => (section.hidden = section.dataset.system !== state.system));
  document.getElementById("reading").hidden = !reader;
  close.hidden = UTTERANCES.length === 1;
  [show, order].forEach((control) => (control.parentElement.hidden = Boolean(reader)));
  const inside =
    !chosen.length && state.whole && state.query ? choose({ ...state, whole: "" }).length : 0;
  const hint = inside ? `; ${inside} have it within a word` : "";
  found.value = reader
    ? reader.article.querySelector("h3").textContent
    : `${chosen.length} of ${UTTERANCES.length}${hint}`;
  drawPicks();
}

function draw(least = 0) {
  form.hidden = false;
  const names = DATA.systems.length > 1 ? ["reference", ...DATA.systems] : ["hypothesis"];
  const label = Math.ceil(
    Math.min(Math.max(...names.map((name) => measure(name))) + 8, list.clientWidth / 5),
  );
  list.style.setProperty("--label", `${label}px`);
  list.style.setProperty("--padding", `${CELL_PADDING}px`);
  room = list.clientWidth - label;
  chosen = choose(state);
  const isOnlyAndLong =
    UTTERANCES.length === 1 && layOut(UTTERANCES[0], state, room).length > MOST_LINES;
  const open = isOnlyAndLong
    ? UTTERANCES[0]
    : UTTERANCES.find(({ position }) => String(position) === state.open);
  reader = open ? new Reader(open, state, room) : null;
  list.replaceChildren(...(reader ? [reader.article] : []));
  if (reader) more.hidden = true;
  else showMore(least);
  drawControls();
}

// Moves to another state, and to the top of its list unless the reader is above it and `stays`.
function go(next, { isNewEntry = true, stays = false } = {}) {
  state = next;
  writeState(state, isNewEntry, list.childElementCount);
  const top = () => list.getBoundingClientRect().top - form.offsetHeight;
  const isAbove = top() > 0;
  draw();
  if (!(stays && isAbove)) scrollBy(0, top());
}

// Returns to the place in the list of the utterance that was being read.
function closeReader() {
  const position = state.open;
  go({ ...state, open: "" });
  const index = chosen.findIndex((utterance) => String(utterance.position) === position);
  if (index < 0) return;
  if (list.childElementCount <= index) showMore(index + 1);
  list.children[index].scrollIntoView({ block: "center" });
}

// A pick starts afresh, so that the list is just what was clicked.
function pick(picked, source) {
  const system = source.closest("[data-system]")?.dataset.system ?? state.system;
  const order = ["better", "worse"].includes(picked.show) ? "difference" : state.order;
  go({ ...DEFAULTS, whole: state.whole, system, order, ...picked });
}

document.addEventListener("click", ({ target }) => {
  const [mark, cell] = [target.closest("figure :is(rect, circle)"), target.closest(".line td")];
  const link = target.closest("[data-show], [data-group], [data-speaker], [data-said]");
  if (mark) {
    const figure = mark.closest("figure");
    const index = [...figure.querySelectorAll("rect, circle")].indexOf(mark);
    pick(Object.fromEntries(new URLSearchParams(figure.dataset.picks.split(" ")[index])), mark);
  } else if (link) {
    pick(link.dataset, link);
  } else if (cellErrors.has(cell) && getSelection().isCollapsed) {
    pick(cellErrors.get(cell), cell);
  }
});

form.oninput = ({ target }) => {
  const value = target.type === "checkbox" ? (target.checked ? "yes" : "") : target.value;
  // Typing makes one entry in the history, and not one for each letter.
  const isNewEntry = target.name !== "query" || !state.query;
  go({ ...state, [target.name]: value }, { isNewEntry, stays: true });
};
form.onsubmit = (event) => {
  event.preventDefault();
  reader?.step(1);
};
form.elements.close.onclick = closeReader;
form.elements.previous.onclick = () => reader.step(-1);
form.elements.next.onclick = () => reader.step(1);
map.onclick = ({ clientX }) =>
  reader.seek((clientX - map.getBoundingClientRect().left) / map.clientWidth);
more.onclick = () => showMore();
new IntersectionObserver(
  ([{ isIntersecting }]) => isIntersecting && !more.hidden && showMore(),
).observe(more);
tabs.forEach(
  (tab) =>
    (tab.onclick = () => go({ ...without(state, PICKS), system: tab.value }, { stays: true })),
);
document.querySelector("nav")?.removeAttribute("hidden");

addEventListener("keydown", ({ key, target, ctrlKey, metaKey, altKey }) => {
  const by = { n: 1, p: -1 }[key.toLowerCase()];
  if (by && !(ctrlKey || metaKey || altKey) && !target.matches?.("input, select")) reader?.step(by);
});
addEventListener("popstate", () => {
  state = readState();
  draw(history.state?.shown);
});
// A browser may refill the form when it comes back from another page.
addEventListener("pageshow", drawControls);
let drawnWidth = list.clientWidth;
new ResizeObserver(() => {
  if (list.clientWidth === drawnWidth) return;
  drawnWidth = list.clientWidth;
  requestAnimationFrame(() => draw(list.childElementCount));
}).observe(list);

draw(history.state?.shown);
if (
  location.hash.length > 1 &&
  performance.getEntriesByType("navigation")[0]?.type === "navigate"
) {
  document.querySelector("main").scrollIntoView();
}
