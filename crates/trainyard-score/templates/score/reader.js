// One long utterance at full size, which is read from error to error.

const MAP_BARS = 80;

// The columns that a reader came for: those that match a search or a picked error, or else errors.
function findStops(lines, state) {
  const errorsOnly = state.show === "keywords" ? (step) => step.isKeyword : () => true;
  const isError = (step) => step.op && ERRORS.includes(step.op) && errorsOnly(step);
  const stopsAt = (holds) =>
    lines.flatMap(({ systems, columns }, line) => {
      const found = columns.filter((column) =>
        column.some((step, row) => holds(step, systems[row])),
      );
      return found.map((column) => ({ line, column }));
    });
  const matches = stopsAt((step) => step.beginsMatch);
  if (matches.length) return { kind: "match", stops: matches };
  return {
    kind: "error",
    stops: stopsAt((step, system) => system === Number(state.system) && isError(step)),
  };
}

class Reader {
  constructor(utterance, state, room) {
    const lines = layOut(utterance, state, room);
    Object.assign(this, findStops(lines, state));
    this.lines = lines.map(drawLine);
    this.article = element("article", {}, drawHeading(utterance));
    this.lines.forEach((line) => this.article.append(line));
    this.current = -1;
    const { previous, next } = form.elements;
    previous.textContent = `Previous ${this.kind}`;
    next.textContent = `Next ${this.kind}`;
    previous.disabled = next.disabled = !this.stops.length;
    this.drawMap();
    this.tellPlace();
  }

  barOf(line) {
    return Math.floor((line * map.childElementCount) / this.lines.length);
  }

  drawMap() {
    const counts = Array(Math.min(MAP_BARS, this.lines.length)).fill(0);
    map.replaceChildren(...counts.map(() => element("div")));
    this.stops.forEach(({ line }) => counts[this.barOf(line)]++);
    const most = Math.max(...counts, 1);
    counts.forEach((count, bar) => (map.children[bar].style.height = `${(100 * count) / most}%`));
  }

  tellPlace() {
    const count = this.stops.length;
    form.elements.place.value =
      this.current < 0 ? `${count} in all` : `${this.current + 1} of ${count}`;
  }

  // Goes on from the current stop if that is in view, and else from where the reader scrolled to.
  step(by) {
    if (!this.stops.length) return;
    const boxOf = (stop) => this.lines[stop.line].getBoundingClientRect();
    const top = form.getBoundingClientRect().bottom;
    const current = this.current >= 0 && boxOf(this.stops[this.current]);
    let index = this.current + by;
    if (!current || current.bottom < top || current.top > innerHeight) {
      const below = this.stops.findIndex((stop) => boxOf(stop).top >= top);
      index = (below < 0 ? this.stops.length : below) + Math.min(by, 0);
    }
    this.goTo((index + this.stops.length) % this.stops.length);
  }

  // Goes to the first stop from a share of the way through.
  seek(share) {
    const index = this.stops.findIndex(({ line }) => line >= Math.floor(share * this.lines.length));
    if (this.stops.length) this.goTo(index < 0 ? this.stops.length - 1 : index);
  }

  goTo(index) {
    const { line, column } = this.stops[index];
    this.current = index;
    document
      .querySelectorAll(".current, #map .here")
      .forEach((one) => one.classList.remove("current", "here"));
    columnCells.get(column).forEach((cell) => cell.classList.add("current"));
    map.children[this.barOf(line)].classList.add("here");
    this.tellPlace();
    const { top, bottom } = this.lines[line].getBoundingClientRect();
    if (top < form.getBoundingClientRect().bottom || bottom > innerHeight * 0.8) {
      this.lines[line].scrollIntoView({ block: "center" });
    }
  }
}
