// The review page. The address holds the place and the filters, so back, reload and links all work.

import { CONTROLS } from "./answers.js";
import { counted, element, key, own } from "./dom.js";
import { evidence, similar, texts } from "./item.js";
import { spans } from "./spans.js";

const BOTH_FAIR = "(both fair)", UNUSABLE = "(unusable)";
const FILTERS = ["search", "label", "annotator", "topic", "verdict", "blind"];
const CAUSES = { slip: "a slip", guidelines: "a gap in the guidelines", "ambiguous text": "an ambiguous text" };
// Past this share of wrong labels among the next items, a review stops paying.
const WORTHWHILE = 0.1;
const $ = (id) => document.getElementById(id);
const field = (name) => document.querySelector(`#filters [name=${name}]`);
const undos = JSON.parse(sessionStorage.undo ?? "[]");
// Notes that were typed and not yet saved, by item.
const drafts = new Map();
let outline, item, controls, active, isBusy = false;

async function call(path, body) {
  const options = body && { method: "POST", headers: { "Content-Type": "application/json" }, body: JSON.stringify(body) };
  const response = await fetch(`api/${path}`, options).catch(() => {
    throw new Error("The page has lost touch with annomap, so this was not confirmed. Start annomap review again, and reload.");
  });
  if (!response.ok) throw new Error((await response.json().catch(() => ({}))).error ?? "annomap failed. Its terminal says why.");
  return response;
}

function setBusy(value) {
  isBusy = value;
  document.body.ariaBusy = String(value);
}

/** One thing at a time, so that a key never lands on an item that has not been shown. */
async function act(work) {
  if (isBusy) return;
  setBusy(true);
  try {
    await work();
    $("error").hidden = true;
  } catch (error) {
    Object.assign($("error"), { hidden: false, textContent: error.message }).scrollIntoView({ block: "nearest" });
    $("saved").textContent = "";
  } finally {
    setBusy(false);
  }
}

const here = () => Object.fromEntries(new URLSearchParams(location.search));
const address = (place) => `?${new URLSearchParams(Object.entries(place).filter(([, value]) => value))}`;
const withFilters = (place) => ({ ...Object.fromEntries(FILTERS.map((name) => [name, here()[name]])), ...place });

/** `how` is pushState or replaceState. */
async function go(place, how = "pushState", question = null) {
  const view = await (await call(`view${address({ ...place, reviewer: field("reviewer").value })}`)).json();
  item = place.page ? null : view.item;
  const isNew = !item || item.name !== here().item;
  history[how]({ depth: (history.state?.depth ?? 0) + (how === "pushState") }, "", address(item ? { ...place, after: "", item: item.name } : place));
  for (const name of FILTERS) field(name)[name === "blind" ? "checked" : "value"] = place[name] ?? "";
  showProgress(view, FILTERS.some((name) => name !== "blind" && place[name]));
  const content = place.page === "decided" ? await decidedPage() : item ? itemPage() : finishPage(view, !place.page);
  $("main").replaceChildren(...content.filter(Boolean));
  if (isNew) scrollTo(0, 0);
  if (item) activate(question ?? firstUnanswered());
  else ($("main").querySelector(".first") ?? $("main")).focus();
}

function showProgress({ progress, matching }, isFiltered) {
  const { decided, total, changed, remaining, ahead, wrongAhead } = progress;
  $("progress").textContent = [
    `${decided.toLocaleString("en")} of ${counted(total, "item")} decided, and ${counted(changed, "label")} changed.`,
    `Probably still wrong: about ${counted(remaining, "label")}${ahead ? `, ${Math.round(wrongAhead)} of them in the next ${counted(ahead, "item")}` : ""}.`,
    ahead && !isFiltered && wrongAhead < WORTHWHILE * ahead ? "Going on no longer pays much." : "",
    isFiltered ? `The filters leave ${counted(matching, "item")}.` : "",
  ].join(" ");
}

function link({ name, text }) {
  const place = withFilters({ item: name });
  const onclick = (event) => {
    if (event.ctrlKey || event.metaKey) return;
    event.preventDefault();
    act(() => go(place));
  };
  return element("a", { href: address(place), dir: "auto", onclick }, text || `Item ${name}`);
}

const button = (words, pressed, work, className = "") => element("button", { className, onclick: () => act(work) }, pressed && key(pressed), words);

function itemPage() {
  controls = item.parts.map((part, at) => {
    const question = outline.questions[at];
    const label = part?.mine && !part.mine.answer.startsWith("(") ? part.mine.answer : part?.label;
    const control = { ...CONTROLS, spans }[question.kind] ?? CONTROLS.oneOf;
    return part && control(question, label, (answer) => act(() => save(answer, at)), item, part);
  });
  const sections = item.parts.map((part, at) => {
    const { title } = outline.questions[at];
    const keep = controls[at]?.hint && button(controls[at].hint, "Enter", () => confirm(at), "plain");
    return part && element("section", { id: `question${at}`, onpointerdown: () => active === at || activate(at) }, title && element("h2", {}, own(title)), evidence(part, outline.questions[at]), controls[at].node, keep);
  });
  const causes = ["", ...outline.causes].map((value) => element("option", { value }, CAUSES[value] ?? ""));
  return [
    element("p", { className: "muted" }, `Number ${(item.place + 1).toLocaleString("en")} in the queue · `, link({ name: item.name }), item.topic && [" · ", own(item.topic)]),
    item.text && texts(item, outline),
    element("div", { className: sections.length > 1 ? "questions several" : "questions" }, sections),
    element(
      "div",
      { className: "remarks" },
      element("label", {}, key(";"), "Note", element("input", { id: "note", dir: "auto", maxLength: 10000 })),
      element("label", {}, "Cause", element("select", { id: "cause" }, causes)),
    ),
    element(
      "div",
      { className: "options" },
      button("Both readings are fair", "=", () => save(BOTH_FAIR)),
      button("Unusable", "Delete", () => save(UNUSABLE)),
      button("Back", "←", back, "plain"),
      button("Skip", "→", skip, "plain"),
      button("Undo", "Backspace", undo, "plain"),
      sections.length > 1 && element("span", { className: "muted" }, key("↑ ↓"), "Another question"),
    ),
    similar(item, outline.questions, link),
  ];
}

function firstUnanswered() {
  const at = item.parts.findIndex((part) => part && !part.mine);
  return at < 0 ? nextQuestion(-1) : at;
}

function nextQuestion(after, step = 1) {
  for (let at = after + step; at >= 0 && at < item.parts.length; at += step) if (item.parts[at]) return at;
  return null;
}

function activate(at) {
  if (at == null) return;
  item.parts.forEach((_, each) => $(`question${each}`)?.classList.toggle("active", each === at));
  const remarks = drafts.get(item.name) ?? item.parts[at].mine;
  for (const name of ["note", "cause"]) $(name).value = remarks?.[name] ?? "";
  $("note").oninput = $("cause").onchange = () => drafts.set(item.name, { note: $("note").value, cause: $("cause").value });
  active = at;
  if (at !== nextQuestion(-1)) $(`question${at}`).scrollIntoView({ block: "nearest" });
  (controls[at].focus ?? (() => $("main").focus({ preventScroll: true })))();
}

async function confirm(at = active) {
  const answer = controls[at].value();
  if (answer != null) await save(answer, at);
}

/** Gives the decision that would take this one back. */
async function send(decision) {
  const before = await (await call("decide", decision)).json();
  return { ...decision, ...before, blind: false };
}

const keepUndos = () => (sessionStorage.undo = JSON.stringify(undos.slice(-200)));

async function save(answer, at = active) {
  const { name, parts } = item;
  const remarks = { note: $("note").value, cause: $("cause").value };
  // An item that is unusable is so for every question.
  const asked = answer === UNUSABLE ? [...parts.keys()].filter((each) => parts[each]) : [at];
  const reversals = [];
  for (const question of asked) {
    const blind = Boolean(parts[question].isHidden);
    reversals.push(await send({ item: name, question, answer, ...remarks, blind, reviewer: field("reviewer").value }));
  }
  undos.push({ reversals, remarks });
  keepUndos();
  drafts.delete(name);
  $("saved").textContent = `Saved item ${name}.`;
  const following = answer === UNUSABLE ? null : nextQuestion(at);
  if (following != null || parts[at].isHidden) await go(withFilters({ item: name }), "replaceState", following ?? at);
  else await skip();
  if (following == null && parts[at].isHidden) $("saved").textContent += " Now see the votes, and press → for the next item.";
}

const skip = () => go(withFilters({ after: item.name }));
const back = () => history.state?.depth && history.back();

async function undo() {
  if (!undos.length) {
    $("saved").textContent = "There is nothing to undo in this tab.";
    return;
  }
  const { reversals, remarks } = undos.at(-1), [{ item: name, question }] = reversals;
  for (const decision of reversals) await send(decision);
  undos.pop();
  keepUndos();
  if (remarks.note || remarks.cause) drafts.set(name, remarks);
  await go(withFilters({ item: name }), "pushState", question);
  $("saved").textContent = `Took back the last decision on item ${name}.`;
}

async function decidedPage() {
  const rows = (await (await call("decided")).json()).map((row) =>
    element(
      "li",
      {},
      link(row),
      element("b", {}, own([outline.questions[row.question].title, row.shown].filter(Boolean).join(": "))),
      element(
        "span",
        { className: "muted" },
        [row.was != null && row.was !== row.shown && `was ${row.was}`, row.reviewer, row.at && new Date(row.at).toLocaleString(), row.cause, row.note, row.isTied && "the reviewers differ"]
          .filter(Boolean)
          .map((words) => [" · ", own(words)]),
      ),
    ),
  );
  return [element("h2", {}, rows.length ? "The latest decisions. Open one to change it." : "Nothing has been decided yet."), element("ul", {}, rows)];
}

function finishPage({ hasSkipped, matching }, isAtTheEnd) {
  const download = async (format) => {
    $("saved").textContent = "Bringing the tables up to date…";
    const response = await call("download", { format });
    const name = decodeURIComponent(response.headers.get("X-File-Name"));
    element("a", { href: URL.createObjectURL(await response.blob()), download: name }).click();
    $("saved").textContent = `The tables are up to date, and ${name} is among your downloads.`;
  };
  const formats = { csv: "CSV", xlsx: "Excel", parquet: "Parquet", jsonl: "JSON lines", ...(outline.questions.every(({ kind }) => kind === "spans") && { conll: "CoNLL" }), md: "The dataset card" };
  return [
    element("h2", {}, !isAtTheEnd ? "Finish" : matching ? "That is the end of the queue" : "No item fits these filters"),
    element("p", {}, "Download the dataset with your decisions in it. They are kept in ", element("code", {}, outline.file), "."),
    element("div", { className: "options" }, Object.entries(formats).map(([format, words], at) => button(words, null, () => download(format), at ? "" : "first"))),
    element("div", { className: "options" }, hasSkipped && button("Return to the items that are still open", null, () => go(withFilters({})), "plain"), button("Undo", "Backspace", undo, "plain")),
  ];
}

function search() {
  $("settings").open = true;
  field("search").focus();
}

function onKey(event) {
  const { key: pressed, target } = event;
  const run = (work) => {
    event.preventDefault();
    if (!event.repeat) act(work);
  };
  if (pressed === "Enter" && (event.ctrlKey || event.metaKey)) return run(() => go(withFilters({ page: "finish" })));
  if (event.ctrlKey !== event.altKey || event.metaKey) return; // Both together are AltGr.
  const isNumber = target.matches(".number");
  if (target.matches("input, select") && !isNumber) {
    if (item && (pressed === "Escape" || (pressed === "Enter" && !target.closest("#filters")))) run(() => activate(active));
    return;
  }
  // In the number's field, the deleting keys edit it until it is empty, and the arrows once it has been changed.
  if (isNumber && target.value && /^(Backspace|Delete)$/.test(pressed)) return;
  if (isNumber && target.selectionEnd - target.selectionStart < target.value.length && /^Arrow(Left|Right)$/.test(pressed)) return;
  if ((pressed === "Enter" || pressed === " ") && target.matches("button, a, summary")) return;
  const anywhere = { ArrowLeft: back, Backspace: undo, "/": search };
  const onItem = item && {
    Enter: confirm,
    ArrowRight: skip,
    "=": () => save(BOTH_FAIR),
    Delete: () => save(UNUSABLE),
    ";": () => $("note").focus(),
    ...(item.parts.length > 1 && { ArrowDown: () => activate(nextQuestion(active)), ArrowUp: () => activate(nextQuestion(active, -1)) }),
  };
  if (item && !isBusy && !event.repeat && controls[active].press(event)) return event.preventDefault();
  const work = { ...anywhere, ...onItem }[pressed];
  if (work) run(work);
}

await act(async () => {
  outline = await (await call("outline")).json();
  $("name").textContent = document.title = `Review ${outline.name}`;
  for (const [name, values] of Object.entries(outline.filters)) {
    field(name).append(element("option", { value: "" }, "any"), ...values.map((value) => element("option", { value }, value)));
    field(name).parentNode.hidden = !values.length;
  }
  field("reviewer").value = sessionStorage.reviewer ?? outline.reviewer;
  $("filters").onchange = ({ target }) => {
    sessionStorage.reviewer = field("reviewer").value;
    const filters = Object.fromEntries(FILTERS.map((name) => [name, name === "blind" ? field(name).checked && "yes" : field(name).value]));
    act(async () => {
      await go({ ...filters, item: ["blind", "reviewer"].includes(target.name) && item?.name });
      if (target.matches("select")) target.focus();
    });
  };
  for (const page of ["queue", "decided", "finish"]) $(`to-${page}`).onclick = () => act(() => go(withFilters({ page: page !== "queue" && page })));
  addEventListener("keydown", onKey);
  addEventListener("popstate", () => act(() => go(here(), "replaceState")));
  await go(here(), "replaceState").catch(async (error) => {
    await go(withFilters({}), "replaceState"); // A link may name an item that has gone.
    throw error;
  });
});
