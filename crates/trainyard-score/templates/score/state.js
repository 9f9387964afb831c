// All that the reader has chosen. It lives in the address, so Back, Reload and a link keep it.

const DEFAULTS = { system: "0", query: "", whole: "yes", show: "all", order: "errors", open: "" };
// What a click on a group, an error or a plot's mark narrows the list by.
const PICKS = ["group", "speaker", "said", "written", "errors", "length", "first"];

function readState() {
  const state = { ...DEFAULTS, ...Object.fromEntries(new URLSearchParams(location.hash.slice(1))) };
  // An address may be of another report.
  const isOffered = (name) =>
    [...(form.elements[name]?.options ?? [])].some(({ value }) => value === state[name]);
  for (const name of ["system", "show", "order"]) {
    if (!isOffered(name)) state[name] = DEFAULTS[name];
  }
  return state;
}

// `shown` is how long the list that is left had grown, so that Back can return to its place.
function writeState(state, isNewEntry, shown) {
  const chosen = Object.entries(state).filter(([name, value]) => value !== DEFAULTS[name]);
  const address = `${location.href.split("#")[0]}#${new URLSearchParams(chosen)}`;
  try {
    if (isNewEntry) history.replaceState({ shown }, "");
    history[isNewEntry ? "pushState" : "replaceState"](null, "", address);
  } catch {
    // A notebook's frame may have no history, and the page works without it.
  }
}

function without(state, names) {
  return Object.fromEntries(Object.entries(state).filter(([name]) => !names.includes(name)));
}
