// What explorer.py wrote. Probabilities are in thousandths, and variability in ten-thousandths.

const data = byId("data") && JSON.parse(byId("data").textContent);

/** The places of an item's rows in a set of columns that is sorted by item. */
function rowsOf(columns, item) {
  const firstFrom = (wanted) => {
    let [low, high] = [0, columns.item.length];
    while (low < high) {
      const middle = (low + high) >> 1;
      if (columns.item[middle] < wanted) low = middle + 1;
      else high = middle;
    }
    return low;
  };
  return range(firstFrom(item), firstFrom(item + 1));
}

/** Who voted for each label of an item, the most chosen label first. */
function tallyOf(item) {
  const voters = new Map();
  for (const row of rowsOf(data.votes, item)) {
    const label = data.votes.label[row];
    if (!voters.has(label)) voters.set(label, []);
    voters.get(label).push(data.annotators[data.votes.who[row]]);
  }
  return [...voters].sort((one, other) => (data.isInterval ? 0 : other[1].length - one[1].length) || one[0] - other[0]);
}

/** A label that is a number goes in quotes, or the count would read as a product. */
function votesFor([label, voters]) {
  const name = data.labels[label];
  if (data.isInterval) return voters.length > 1 ? `${name} (${voters.length} votes)` : name;
  return `${voters.length} × ${/^[-+−.]?\d/.test(name) ? `"${name}"` : name}`;
}

const votesInWords = (item) => tallyOf(item).map(votesFor).join(", ");

/** An item's link holds its id, which outlasts its rank. Long ids are cut, so two may need telling apart. */
function linkTo(item) {
  const { name } = data.items;
  return `#item=${encodeURIComponent(name[item])}${name.indexOf(name[item]) === item ? "" : `&${item}`}`;
}

function itemAt(link) {
  const [name, place] = link.slice("#item=".length).split("&");
  return place in data.items.name ? Number(place) : data.items.name.indexOf(new URLSearchParams(`id=${name}`).get("id"));
}

const textOf = (item) => data.items.text[item] || `Item ${data.items.name[item]}`;
const verdictOf = (item) => data.verdicts[data.items.verdict[item]];
const probability = (thousandths) => (thousandths / 1000).toFixed(2);

function verdictTag(item) {
  const colour = data.colours.verdicts[data.items.verdict[item]];
  return colour && element("span", { class: "tag" }, swatch(colour), verdictOf(item));
}

// Letters and signs that no Unicode normal form takes apart.
const PLAIN = { ı: "i", ø: "o", ł: "l", đ: "d", ß: "ss", æ: "ae", œ: "oe", ς: "σ" };

/** Without case, accents, invisible characters or typographic punctuation. Marks that are vowels stay. */
const folded = (text) =>
  text
    .replace(/[‘’‚‛ʼ′´`]/g, "'")
    .replace(/[“”„‟«»″]/g, '"')
    .normalize("NFKD")
    .toLowerCase()
    .replace(/[\u0300-\u036f\u0591-\u05c7\u064b-\u065f\p{Cf}]/gu, "")
    .replace(/[\p{Pd}−]/gu, "-")
    .replace(/[ıøłđßæœς]/g, (letter) => PLAIN[letter]);
let searchable;

/** For each item, whether it holds every word of the query. */
function search(query) {
  const { name, text, label, topic } = data.items;
  const words = folded(query).split(/\s+/).filter(Boolean);
  if (!words.length) return name.map(() => true);
  searchable ??= name.map((id, item) =>
    folded([id, text[item], data.labels[label[item]], data.topics[topic[item]], verdictOf(item)].join("\n")),
  );
  return searchable.map((held) => words.every((word) => held.includes(word)));
}

const RAMP_STEPS = 50;

function rampColours() {
  const stops = data.colours.ramp.map((hex) => [1, 3, 5].map((at) => parseInt(hex.slice(at, at + 2), 16)));
  return range(0, RAMP_STEPS + 1).map((step) => {
    const place = (step / RAMP_STEPS) * (stops.length - 1);
    const [low, high] = [stops[Math.floor(place)], stops[Math.ceil(place)]];
    return `rgb(${low.map((value, channel) => Math.round(value + (high[channel] - value) * (place % 1)))})`;
  });
}

/** The ways to colour a dot, by name. Each gives its colour, what is drawn over what, and its legend. */
function colourings() {
  const { agreement, verdict } = data.items;
  const ramp = rampColours();
  const none = themed("--grey");
  const graded = (lowest, valueOf, ...rest) => ({
    colour(dots, row) {
      const value = valueOf(dots, row);
      return value == null ? none : ramp[Math.round(((value - lowest) / (1000 - lowest)) * RAMP_STEPS)];
    },
    layer: () => 0,
    legend: () => [
      element(
        "span",
        { class: "tag" },
        probability(lowest),
        element("i", { class: "ramp", style: `background:linear-gradient(90deg,${data.colours.ramp})` }),
        "1.00",
      ),
      ...rest,
    ],
  });
  const key = (colour, name) => element("span", { class: "tag" }, swatch(colour), name);
  const lowest = agreement.reduce((low, value) => Math.min(low, value ?? low), 500);
  const single = agreement.includes(null) ? [key(none, "a single vote")] : [];
  const ways = new Map([
    ["Final probability", graded(0, (dots, row) => dots.epochs[row].at(-1))],
    ["Agreement", graded(lowest, (dots, row) => agreement[dots.item[row]], ...single)],
  ]);
  if (verdict[0] == null) return ways;
  return ways.set("Verdict", {
    colour: (dots, row) => data.colours.verdicts[verdict[dots.item[row]]],
    layer: (dots, row) => verdict[dots.item[row]],
    legend: () =>
      data.verdicts.flatMap((name, at) => (verdict.includes(at) ? [key(data.colours.verdicts[at], name)] : [])),
  });
}
