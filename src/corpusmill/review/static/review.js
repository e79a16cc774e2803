"use strict";

const $ = (id) => document.getElementById(id);
const form = $("query");
const editor = $("editor").querySelector("textarea");
const NOTE = /(\[[^\]]*\]|<[^>]*>|\{[^}]*\}|\([^)]*\))/;
const MAX_CLIPS = 10000;
const DOUBLE_TAP_MS = 500;
const token = new URLSearchParams(location.search).get("token") ?? "";
const withToken = (path) => `${path}${path.includes("?") ? "&" : "?"}${new URLSearchParams({ token })}`;

let rows = []; // As listed, each with its element.
let more = false;
let chosen = null; // A row, which gets its `text` and `player` once they have come.
const drafts = new Map(); // What has been typed and not saved, by the row's key.
const undoable = []; // This window's decisions, each with its row's key.

// Keys may come faster than answers, so steps run in turn, each on what the last one left.
let steps = Promise.resolve();
function inTurn(step) {
  steps = steps.then(step).catch(complain);
}

function complain(error) {
  $("error").textContent = error?.message ?? "";
  $("error").hidden = !error;
}

async function ask(path, body) {
  const options = body && { method: "POST", body: JSON.stringify(body) };
  const response = await fetch(withToken(`/api/${path}`), options).catch(() => {
    throw new Error("corpusmill review is not running, so nothing was loaded or saved.");
  });
  const answer = await response.json();
  if (!response.ok) throw new Error(answer.error);
  return answer;
}

function element(tag, properties = {}, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

// The list

function query() {
  return new URLSearchParams([...new FormData(form)].filter(([, value]) => value));
}

async function loadOverview() {
  const { folder, trouble, choices } = await ask("overview");
  document.title = `corpusmill review: ${folder}`;
  $("trouble").textContent = `${trouble} These are the latest timings that were written.`;
  $("trouble").hidden = !trouble;
  const reasons = choices.status.filter(([status]) => !["kept", "suspect"].includes(status));
  const rejected = reasons.reduce((sum, [, number]) => sum + number, 0);
  if (rejected) choices.status.push(["rejected", rejected]);
  for (const name of ["corpus", "status", "split"]) {
    const select = form.elements[name];
    const options = choices[name].map(([v, n]) => new Option(`${v} (${n.toLocaleString("en")})`, v));
    const value = select.value;
    select.replaceChildren(select.options[0], ...options);
    select.value = choices[name].some(([v]) => v === value) ? value : "";
    select.parentElement.hidden = name !== "status" && options.length < 2;
  }
  const sort = form.elements.sort;
  const known = [...sort.options].map((option) => option.value);
  const sorts = [...choices.measures, ...choices.fields.map(([name]) => `metadata.${name}`)];
  sort.append(...sorts.filter((name) => !known.includes(name)).map((name) => new Option(name, name)));
  // The score cannot find a recogniser's errors, so recognised text opens by its confidence.
  if (choices.measures.includes("confidence") && !known.includes("confidence")) sort.value = "confidence";
  $("speakers").replaceChildren(...choices.speaker.map(([value]) => new Option(value)));
  offerFields(new Map(choices.fields));
}

function offerFields(fields) {
  const select = form.elements.field;
  const chosenField = select.value;
  select.replaceChildren(select.options[0], ...[...fields.keys()].map((name) => new Option(name, name)));
  select.value = fields.has(chosenField) ? chosenField : "";
  $("metadata").hidden = !fields.size;
  form.elements.value.onfocus = () => {
    $("values").replaceChildren(...(fields.get(select.value) ?? []).map((value) => new Option(value)));
  };
}

let listed = null;
async function search() {
  const asked = query().toString();
  if (asked === listed) return;
  const page = await ask(`rows?${asked}`);
  listed = asked;
  history.replaceState(null, "", `#${asked}`);
  complain(null);
  rows = [];
  $("rows").replaceChildren();
  $("rows").scrollTop = 0;
  append(page);
  const noun = form.elements.q.value.trim() ? "hit" : "row";
  $("total").textContent = `${page.total.toLocaleString("en")} ${noun}${page.total === 1 ? "" : "s"}`;
  const fits = page.total <= MAX_CLIPS;
  $("save").hidden = !page.total;
  $("save").textContent = fits ? "Save as clips" : "Too many to save as clips";
  if (fits) $("save").href = withToken(`/hits.zip?${asked}`);
  else $("save").removeAttribute("href");
  choose(rows[0], false);
}

async function loadMore() {
  if (more) append(await ask(`rows?${listed}&after=${rows.at(-1).position}`));
}

function append(page) {
  more = page.more;
  for (const row of page.rows) {
    row.element = $("row").content.firstElementChild.cloneNode(true);
    row.element.id = `row-${row.position}`;
    row.element.addEventListener("click", () => inTurn(() => choose(row)));
    draw(row);
    rows.push(row);
    $("rows").append(row.element);
  }
}

function draw(row) {
  const part = (name) => row.element.querySelector(name);
  const shown = (name) => !form.elements[name].parentElement.hidden && row[name];
  const seconds = row.duration !== null && `${row.duration.toFixed(1)} s`;
  const sort = form.elements.sort.value;
  const measure = sort !== "score" && Number.isFinite(row.measures[sort]) && `${sort} ${row.measures[sort]}`;
  const field = sort.startsWith("metadata.") && sort.slice("metadata.".length);
  const cell = field && Object.hasOwn(row.metadata, field) && `${field} ${row.metadata[field]}`;
  const facts = [shown("corpus"), row.speaker, shown("split"), seconds, measure, cell].filter(Boolean);
  part(".name").textContent = row.name;
  part(".hint").dir = "ltr";
  part(".hint").textContent = facts.join("\u200e · ");
  part(".decision").textContent = part(".decision").dataset.kind = row.decision ?? "";
  const status = [row.status !== "kept" && row.status, row.score?.toFixed(2)];
  part(".status").textContent = status.filter(Boolean).join(" ");
  part(".status").classList.toggle("suspect", row.status !== "kept");
  const [before, hit, after] = row.parts;
  part(".text").dir = row.direction;
  part(".text").replaceChildren(...apart(before), ...(hit ? [" ", element("mark", {}, ...apart(hit)), " ", ...apart(after)] : []));
}

// With each note set apart, or else right-to-left text would turn its brackets and swap two notes.
function apart(text) {
  return text.split(NOTE).map((part, number) => (number % 2 ? element("bdi", {}, part) : part));
}

// The chosen row

function choose(row, plays = true) {
  Player.stop();
  chosen?.element.removeAttribute("aria-selected");
  chosen = row;
  $("editor").hidden = true;
  $("detail").replaceChildren();
  $("history").replaceChildren();
  for (const id of ["keep", "drop", "retype"]) $(id).disabled = !row;
  if (!row) return;
  row.element.setAttribute("aria-selected", true);
  row.element.scrollIntoView({ block: "nearest" });
  $("rows").setAttribute("aria-activedescendant", row.element.id);
  // Not in turn, so that holding an arrow key down does not wait for each row's audio.
  row.shown = loadDetail(row, plays).catch(complain);
}

let loading = Promise.resolve();
async function loadDetail(row, plays) {
  const mine = loading.then(() => chosen === row && ask(`rows/${row.key}`));
  loading = mine.catch(() => {});
  const detail = await mine;
  if (!detail || chosen !== row) return;
  $("detail").innerHTML = detail.html; // The server has escaped every word in it.
  const figure = $("detail").querySelector(".excerpt");
  row.text = detail.text;
  row.player = figure && new Player(figure);
  editor.dir = detail.direction;
  $("history").replaceChildren(...detail.history.map((decision) => historyLine(row, decision)));
  const hit = [...$("detail").querySelectorAll(".transcript .word")].slice(...row.words);
  hit.forEach((word) => word.classList.add("hit"));
  if (hit.length) row.player.reveal(Number(hit[0].dataset.start));
  if (plays && hit.length) row.player.playParts(hit[0], hit.at(-1));
  else if (plays) row.player?.toggle();
}

function historyLine(row, decision) {
  const kind = element("span", { className: "score decision" }, decision.decision);
  kind.dataset.kind = decision.decision;
  const text = element("bdi", { dir: editor.dir }, ...apart(decision.new_text));
  const remove = element("button", { type: "button" }, "Undo this");
  remove.addEventListener("click", () => inTurn(() => undo({ key: row.key, decision })));
  return element("li", {}, kind, " ", text, " ", remove);
}

async function move(step) {
  if (rows.indexOf(chosen) + step >= rows.length) await loadMore();
  const next = rows[rows.indexOf(chosen) + step];
  if (next) choose(next);
  return next;
}

// Deciding

async function decide(kind, newText = "") {
  const row = chosen;
  if (!row) return;
  const isTyping = !$("editor").hidden && editor.value !== row.text;
  if (kind === "keep" && isTyping) await decide("retype", editor.value);
  const { decision } = await ask(`rows/${row.key}/decisions`, { decision: kind, new_text: newText });
  undoable.push({ key: row.key, decision });
  if (kind === "retype") drafts.delete(row.key);
  await changed(row.key, `Saved: ${kind} ${row.name}`);
  if (kind === "retype" || !(await move(1))) choose(row, false);
}

async function undo(done = undoable.at(-1)) {
  if (!done) return;
  await ask("undo", { decision: done.decision });
  const same = ({ decision: d }) => ["id", "text", "decision", "time"].every((k) => d[k] === done.decision[k]);
  const at = undoable.findLastIndex(same);
  if (at >= 0) undoable.splice(at, 1);
  await changed(done.key, `Undone: ${done.decision.decision} ${done.decision.id}`);
  choose(rows.find((row) => row.key === done.key) ?? chosen, false);
}

async function changed(key, message) {
  complain(null);
  $("said").textContent = message;
  $("undo").disabled = !undoable.length;
  $("rows").focus({ preventScroll: true });
  const { decision, parts } = await ask(`rows/${key}/state`);
  for (const row of rows.filter((row) => row.key === key)) {
    draw(Object.assign(row, { decision }, !row.words[1] && { parts }));
  }
}

// Keys that come before the editor has opened were meant as text, so they decide nothing.
let opening = false;
function retype() {
  opening = true;
  inTurn(async () => {
    await chosen?.shown;
    opening = false;
    if (chosen?.text === undefined) return;
    $("editor").hidden = false;
    editor.value = drafts.get(chosen.key) ?? chosen.text;
    editor.focus();
  });
}

// Wiring

const keys = {
  ArrowDown: () => inTurn(() => move(1)),
  ArrowUp: () => inTurn(() => move(-1)),
  " ": () => chosen?.player?.toggle(),
  c: () => chosen?.player?.play(0, chosen.player.length),
  k: () => inTurn(() => decide("keep")),
  d: () => inTurn(() => decide("drop")),
  r: retype,
  u: () => inTurn(() => undo()),
  "/": () => form.elements.q.select(),
};

document.addEventListener("keydown", (event) => {
  if (event.ctrlKey || event.metaKey || event.altKey || event.defaultPrevented || opening) return;
  if (event.target.closest("input, select, textarea")) return;
  if (event.key === " " && event.target.closest("button, summary, a")) return;
  // After a click on a word to hear it, typing goes on.
  if (!$("editor").hidden && event.key.length === 1) return editor.focus();
  // On a keyboard for another script, a key goes by its place.
  const isLatin = /^[ -~]+$/.test(event.key);
  const action = keys[event.key] ?? keys[(isLatin ? event.key : event.code.slice(3)).toLowerCase()];
  if (!action) return;
  event.preventDefault();
  if (!event.repeat || event.key.startsWith("Arrow")) action();
});

// The second tap of a double one would decide on the next row, unheard.
let tapped = -Infinity;
for (const [id, key] of Object.entries({ keep: "k", drop: "d", retype: "r", undo: "u" })) {
  $(id).addEventListener("click", ({ detail, timeStamp }) => {
    const decides = detail && "kd".includes(key);
    if (!decides || timeStamp - tapped > DOUBLE_TAP_MS) keys[key]();
    if (decides) tapped = timeStamp;
  });
}

editor.addEventListener("keydown", (event) => {
  if (event.isComposing) return;
  if (event.key === "Escape") $("editor").reset();
  if (event.key === "Enter") {
    event.preventDefault();
    if (event.shiftKey) chosen.player?.toggle();
    else $("editor").requestSubmit();
  }
});
// What is typed outlasts a search, or a click on another row.
editor.addEventListener("input", () => drafts.set(chosen.key, editor.value));
$("editor").addEventListener("reset", () => {
  drafts.delete(chosen.key);
  $("editor").hidden = true;
  $("rows").focus();
});
$("editor").addEventListener("submit", (event) => {
  event.preventDefault();
  const text = editor.value;
  if (text === chosen.text) $("editor").reset();
  else inTurn(() => $("editor").hidden || decide("retype", text));
});

form.addEventListener("input", () => inTurn(search));
form.addEventListener("submit", (event) => event.preventDefault());
form.elements.q.addEventListener("keydown", (event) => {
  if (event.isComposing || !["Enter", "Escape", "ArrowDown"].includes(event.key)) return;
  event.preventDefault();
  $("rows").focus();
  if (event.key !== "Escape") inTurn(() => choose(chosen));
});
$("show-filters").addEventListener("click", ({ target }) => {
  target.setAttribute("aria-expanded", target.getAttribute("aria-expanded") === "false");
});
$("rows").addEventListener("scroll", ({ target }) => {
  const nearEnd = () => target.scrollTop + 2 * target.clientHeight > target.scrollHeight;
  if (nearEnd()) inTurn(() => nearEnd() && loadMore());
});
window.addEventListener("focus", () => inTurn(loadOverview));

inTurn(async () => {
  await loadOverview();
  for (const [name, value] of new URLSearchParams(location.hash.slice(1))) {
    if (form.elements[name]) form.elements[name].value = value;
  }
  await search();
  if (document.activeElement === document.body) $("rows").focus();
});
