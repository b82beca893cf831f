// One item: its text, its votes, and its probability over the epochs under each model.

const NAMES_SHOWN = 12;
const LONG_TEXT = { characters: 1500, lines: 15 };
const CURVE = { width: 300, height: 180, left: 46, right: 12, top: 8, bottom: 38 };
const DASHES = ["none", "6 3", "2 3", "8 3 2 3"];

function itemView(item) {
  const tally = tallyOf(item);
  // A model may have learnt a gold label that nobody voted for.
  const learnt = data.models.flatMap(({ dots }) => rowsOf(dots, item).map((row) => dots.label[row]));
  for (const label of new Set(learnt)) if (!tally.some(([each]) => each === label)) tally.push([label, []]);
  const lines = new Map(
    tally.map(([label], at) => [
      label,
      { stroke: data.colours.series[at % data.colours.series.length], "stroke-dasharray": DASHES[at % DASHES.length] },
    ]),
  );
  const reason = data.reasons[data.items.reason[item]];
  return [
    element("p", { class: "facts" }, verdictTag(item), itemFacts(item).map((fact) => element("span", {}, fact))),
    ...(data.items.text[item] ? quotation(data.items.text[item]) : []),
    reason && element("p", { class: "caption" }, reason),
    element(
      "div",
      { class: "panels" },
      votesPanel(item, tally, lines),
      data.models.map((model) => epochsPanel(item, model, lines)),
    ),
  ].filter(Boolean);
}

/** A long text would push the votes out of sight, so it starts folded, and says so. */
function quotation(text) {
  const quote = element("blockquote", { dir: "auto" }, text);
  if (text.length < LONG_TEXT.characters && text.split("\n").length < LONG_TEXT.lines) return [quote];
  return [quote, foldButton(quote, `Show the whole text (${counted(text.length, "character")})`)];
}

function itemFacts(item) {
  const { name, number, text, topic, isHeldOut, wrong, label } = data.items;
  return [
    !text[item]?.startsWith(name[item]) || name[item].length < 12 ? `Item ${name[item]}` : null,
    wrong[item] != null && `Rank ${whole(number[item])} in the queue`,
    wrong[item] != null && `Chance that the ${data.isInterval ? "score is far off" : "label is wrong"}: ${wrong[item]}`,
    label[item] != null && `${data.isInterval ? "Score" : "Label"}: ${data.labels[label[item]]}`,
    topic[item] != null && `Topic: ${data.topics[topic[item]]}`,
    isHeldOut[item] && "Held out of training",
  ].filter(Boolean);
}

function votesPanel(item, tally, lines) {
  const entries = tally.map(([label, voters]) => {
    const rest = voters[0] && voters.length > NAMES_SHOWN && `and ${whole(voters.length - NAMES_SHOWN)} more`;
    const names = [...voters.slice(0, NAMES_SHOWN), rest].filter(Boolean);
    return element(
      "div",
      { class: "vote" },
      shape("svg", { width: 26, height: 10 }, shape("path", { d: "M0 5H26", "stroke-width": 3, ...lines.get(label) })),
      element("b", {}, votesFor([label, voters])),
      element("p", { class: "facts" }, names.map((name) => element("span", {}, name))),
    );
  });
  const { who, label } = data.machineVotes;
  const machines = rowsOf(data.machineVotes, item).map((row) =>
    element("p", { class: "caption" }, `Machine labeller "${data.labellers[who[row]]}": ${data.labels[label[row]] ?? "no answer"}`),
  );
  return element("div", {}, element("h3", {}, "Votes"), entries, machines);
}

function epochsPanel(item, { name, dots, isMultiGt }, lines) {
  const rows = rowsOf(dots, item);
  if (!rows.length) return null;
  const { width, height, left, right, top, bottom } = CURVE;
  const epochs = dots.epochs[rows[0]].length;
  const x = (epoch) => left + (epochs > 1 ? epoch / (epochs - 1) : 0.5) * (width - left - right);
  const y = (thousandths) => top + (1 - thousandths / 1000) * (height - top - bottom);
  const write = (words, attributes) => shape("text", { "text-anchor": "middle", ...attributes }, words);
  const ticks = range(0, epochs).filter((epoch) => epoch % Math.ceil(epochs / 8) === 0);
  const axes = [
    ...[0, 500, 1000].flatMap((value) => [
      shape("path", { class: "grid", d: `M${left} ${y(value)}H${width - right}` }),
      write((value / 1000).toFixed(1), { x: left - 14, y: y(value) + 4 }),
    ]),
    ...ticks.map((epoch) => write(String(epoch + 1), { x: x(epoch), y: y(0) + 16 })),
    write("Epoch", { x: (left + width - right) / 2, y: height - 4 }),
    write("Probability of the label", { x: -y(500), y: 11, transform: "rotate(-90)" }),
  ];
  const curves = rows.map((row) => {
    const line = lines.get(dots.label[row]);
    const points = dots.epochs[row].map((value, epoch) => [x(epoch), y(value)]);
    const whose = isMultiGt ? `${data.annotators[dots.who[row]]}: ` : "";
    return shape(
      "g",
      { class: "curve" },
      shape("title", {}, `${whose}${data.labels[dots.label[row]]}, confidence ${probability(dots.confidence[row])}`),
      shape("polyline", { points: points.join(" "), ...line }),
      shape("circle", { cx: points.at(-1)[0], cy: points.at(-1)[1], r: 3, fill: line.stroke }),
    );
  });
  return element(
    "div",
    {},
    element("h3", {}, `Model ${name}${isMultiGt ? ", one line per vote" : ""}`),
    shape("svg", { class: "epochs", viewBox: `0 0 ${width} ${height}`, role: "img" }, axes, curves),
  );
}
