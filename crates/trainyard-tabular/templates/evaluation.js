"use strict";

const sections = [...document.querySelectorAll("section")];
const tabs = [...document.querySelectorAll("nav button")];

function show(chosen) {
  sections.forEach((section, index) => (section.hidden = index !== chosen));
  tabs.forEach((tab, index) => tab.setAttribute("aria-pressed", index === chosen));
}

if (tabs.length) {
  tabs.forEach((tab, index) => tab.addEventListener("click", () => show(index)));
  tabs[0].parentNode.hidden = false;
  show(0);
}

const amount = (weight) => (Number.isInteger(weight) ? weight : Number(weight.toPrecision(6)));
const percent = (part, whole) => (whole > 0 ? `${((100 * part) / whole).toFixed(1)}%` : "n/a");

const threshold = document.getElementById("threshold");
if (threshold) {
  const { cuts, totals } = JSON.parse(threshold.dataset.choices);
  const slider = threshold.querySelector("input");
  const lines = [...document.getElementById("confusion").rows].slice(1);
  const update = () => {
    const [cut, ...taken] = cuts[slider.value];
    lines.forEach((line, label) => {
      line.cells[1].textContent = amount(totals[label] - taken[label]);
      line.cells[2].textContent = amount(taken[label]);
    });
    const precision = percent(taken[1], taken[0] + taken[1]);
    const recall = percent(taken[1], totals[1]);
    slider.setAttribute("aria-valuetext", cut);
    threshold.querySelector("output").value = `${cut}: precision ${precision}, recall ${recall}`;
  };
  slider.max = cuts.length - 1;
  slider.value = cuts.findIndex(([cut]) => cut === 0.5);
  slider.addEventListener("input", update);
  threshold.hidden = false;
  update();
}
