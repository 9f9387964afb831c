"use strict";

const PAGE = 100;
const MOST_MARKS = 500;
const marks = window.Highlight ? new Highlight() : new Set();
CSS.highlights?.set("found", marks);

const ORDERS = {
  errors: (item) => -item.errors,
  rate: (item) => -item.errors / Math.max(item.length, 0.5),
  length: (item) => -item.length,
  position: (item) => item.position,
};

// An alignment holds two texts, which share their matched stretches.
function sides(item) {
  if (item.sides) return item.sides;
  const all = [];
  const walker = document.createTreeWalker(item.element.lastChild, NodeFilter.SHOW_TEXT);
  while (walker.nextNode()) all.push(walker.currentNode);
  const without = (...tags) => all.filter((node) => !tags.includes(node.parentNode.localName));
  const id = [...item.element.firstChild.childNodes];
  item.sides = [id, without("ins"), without("del", "i")].map((nodes) => ({
    nodes,
    text: nodes.map((node) => node.data).join(""),
  }));
  return item.sides;
}

function* ranges({ nodes, text }, pattern) {
  let [index, passed, count] = [0, 0, 0];
  const locate = (offset) => {
    while (index + 1 < nodes.length && offset >= passed + nodes[index].length) {
      passed += nodes[index++].length;
    }
    return [nodes[index], offset - passed];
  };
  for (const match of text.matchAll(pattern)) {
    if (++count > MOST_MARKS) return;
    const [startContainer, startOffset] = locate(match.index);
    const [endContainer, endOffset] = locate(match.index + match[0].length);
    yield new StaticRange({ startContainer, startOffset, endContainer, endOffset });
  }
}

// Marks the matches, and scrolls a long alignment to its first.
function mark(item, pattern) {
  const found = sides(item).map((side) => [...ranges(side, pattern)]);
  found.flat().forEach((range) => marks.add(range));
  const [text, first] = [item.element.lastChild, found[1][0] ?? found[2][0]];
  if (first && item.length > 100) {
    firstMarks.set(text, first);
    onScreen.observe(text);
  }
}

function scrollToMark(text) {
  const { startContainer, startOffset } = firstMarks.get(text);
  const range = new Range();
  range.setStart(startContainer, startOffset);
  range.setEnd(startContainer, startOffset + 1);
  text.scrollTop += range.getBoundingClientRect().top - text.getBoundingClientRect().top - 60;
}

// Measuring an alignment lays it out, so that waits until it is seen.
const firstMarks = new WeakMap();
const onScreen = new IntersectionObserver((entries) => {
  for (const { target } of entries.filter((entry) => entry.isIntersecting)) {
    onScreen.unobserve(target);
    scrollToMark(target);
    // The paragraphs around the mark take their true heights in the next frame.
    requestAnimationFrame(() => requestAnimationFrame(() => scrollToMark(target)));
  }
});

function toPattern(query) {
  const words = query.normalize().trim().replace(/[\\^$.*+?()[\]{}|]/g, "\\$&");
  return words && new RegExp(words.replace(/\s+/g, "\\s+"), "giu");
}

// Makes a section's form work, and returns the function that redraws its list.
function activate(section) {
  const [form, list, more] = ["form", ".list", ".more"].map((name) => section.querySelector(name));
  const items = [...list.children].map((element) => {
    const { position, errors, length } = element.dataset;
    return { element, position: +position, errors: +errors, length: +length };
  });
  let [chosen, pattern] = [items, ""];

  function showMore() {
    const next = chosen.slice(list.childElementCount, list.childElementCount + PAGE);
    list.append(...next.map((item) => item.element));
    if (pattern) next.forEach((item) => mark(item, pattern));
    more.hidden = list.childElementCount === chosen.length;
  }

  function update() {
    const { query, order, wrong, found } = form.elements;
    const key = ORDERS[order.value];
    pattern = toPattern(query.value);
    chosen = items
      .filter((item) => !wrong.checked || item.errors > 0)
      .filter((item) => !pattern || sides(item).some(({ text }) => text.search(pattern) >= 0))
      .sort((a, b) => key(a) - key(b) || a.position - b.position);
    found.value = `${chosen.length} of ${items.length}`;
    marks.clear();
    onScreen.disconnect();
    list.replaceChildren();
    showMore();
  }

  form.hidden = false;
  form.oninput = update;
  form.onsubmit = (event) => event.preventDefault();
  more.onclick = showMore;
  return update;
}

const sections = [...document.querySelectorAll("section")];
const updates = sections.map(activate);
const tabs = [...document.querySelectorAll("nav button")];

function select(chosen) {
  sections.forEach((section, index) => (section.hidden = index !== chosen));
  tabs.forEach((tab, index) => tab.setAttribute("aria-pressed", index === chosen));
  updates[chosen]();
}

tabs.forEach((tab, index) => (tab.onclick = () => select(index)));
document.querySelector("nav")?.removeAttribute("hidden");
select(0);
