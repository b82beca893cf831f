// Sections and long tables that fold, figures that can be saved, and the start.

const FEWEST_FOLDED = 9; // The style sheet says how many rows then show.
const PNG_SCALE = 4;

function fold(table) {
  const rows = table.tBodies[0].rows.length;
  if (rows >= FEWEST_FOLDED) table.after(foldButton(table, `Show all ${whole(rows)} rows`));
}

function unfoldLinked() {
  const section = byId(location.hash.slice(1))?.querySelector(":scope > details");
  if (section) section.open = true;
}

function unfoldToPrint() {
  const closed = [...document.querySelectorAll("details:not([open])")];
  for (const each of closed) each.open = true;
  window.addEventListener("afterprint", () => closed.forEach((each) => (each.open = false)), { once: true });
}

async function asPng(url) {
  const image = new Image();
  image.src = url;
  await image.decode();
  const canvas = element("canvas", { width: image.width * PNG_SCALE, height: image.height * PNG_SCALE });
  canvas.getContext("2d").drawImage(image, 0, 0, canvas.width, canvas.height);
  return canvas.toDataURL();
}

function offerDownloads(figure) {
  const button = (format) => {
    const click = async () => {
      const source = new XMLSerializer().serializeToString(figure.querySelector("svg"));
      const url = URL.createObjectURL(new Blob([source], { type: "image/svg+xml" }));
      const href = format === "png" ? await asPng(url) : url;
      element("a", { href, download: `${figure.dataset.name}.${format}` }).click();
    };
    return element("button", { type: "button", title: "Save this figure", click }, format.toUpperCase());
  };
  figure.querySelector("figcaption").append(button("svg"), button("png"));
}

window.addEventListener("hashchange", unfoldLinked);
window.addEventListener("beforeprint", unfoldToPrint);
unfoldLinked();
document.querySelectorAll("table.folds").forEach(fold);
document.querySelectorAll("figure").forEach(offerDownloads);
if (data) new Explorer();
