// Hover, brush and search, which tie the map to the list and to one item's view.

const [FIRST_LISTED, LIST_STEP] = [10, 50];
const LEAST_DRAG = 5; // A shorter drag, in pixels, is a click.

class Explorer {
  constructor() {
    this.model = data.models[0];
    this.colourings = colourings();
    this.brush = null;
    this.item = 0;
    this.origins = []; // What each item was opened from, for Back to return to.
    byId("explorer").classList.toggle("no-map", !this.model);
    byId("model").append(...data.models.map(({ name }) => element("option", {}, name)));
    byId("colour").append(...[...this.colourings.keys()].map((name) => element("option", {}, name)));
    this.listen();
    if (this.model) this.startMap();
    this.filter();
    this.show(0);
    for (const link of document.querySelectorAll("a[data-item]")) link.href = linkTo(Number(link.dataset.item));
    this.followLink();
    byId("explorer").dataset.ready = "";
  }

  listen() {
    byId("search").addEventListener("input", () => this.filter());
    byId("held-out").addEventListener("change", () => this.filter());
    byId("colour").addEventListener("change", () => this.draw());
    byId("model").addEventListener("change", ({ target }) => {
      this.model = data.models[target.selectedIndex];
      this.layOut();
      this.filter();
    });
    byId("clear").addEventListener("click", () => {
      byId("search").value = "";
      this.setBrush(null);
    });
    document.addEventListener("click", (event) => {
      const link = event.target.closest("[data-item]");
      if (!link || event.ctrlKey || event.metaKey) return;
      event.preventDefault();
      this.open(Number(link.dataset.item), link);
    });
    window.addEventListener("popstate", ({ state }) => {
      this.followLink();
      requestAnimationFrame(() => this.origins[state?.origin]?.scrollIntoView({ block: "nearest" }));
    });
  }

  startMap() {
    const canvas = byId("plot").querySelector("canvas");
    this.plot = new Plot(canvas);
    this.layOut();
    new ResizeObserver(() => {
      if (canvas.getBoundingClientRect().width === this.plot.width) return;
      this.layOut();
      this.draw();
    }).observe(canvas);
    let start = null;
    const at = (event) => [event.offsetX, event.offsetY];
    canvas.addEventListener("pointerdown", (event) => {
      if (event.button) return;
      start = at(event);
      canvas.setPointerCapture(event.pointerId);
    });
    canvas.addEventListener("pointermove", (event) => {
      const box = start && this.boxBetween(start, at(event));
      this.hover(box ? null : this.plot.nearest(this.lit, at(event)));
      if (box) place(byId("brush"), box);
    });
    canvas.addEventListener("pointerup", (event) => {
      if (start) this.release(this.boxBetween(start, at(event)), at(event));
      start = null;
    });
    canvas.addEventListener("pointercancel", () => {
      start = null;
      this.drawBrush();
    });
    canvas.addEventListener("pointerleave", () => this.hover(null));
  }

  layOut() {
    this.plot.layOut(this.model);
    this.drawBrush();
  }

  /** On the map that it was drawn on. Under another model, the count says where it is. */
  drawBrush() {
    byId("brush").hidden = true;
    if (this.brush?.model !== this.model) return;
    const [[left, top], [right, bottom]] = this.brush.corners.map(([x, y]) => [this.plot.x(x), this.plot.y(y)]);
    place(byId("brush"), { left, top, width: right - left, height: bottom - top });
  }

  boxBetween([fromX, fromY], [x, y]) {
    const [toX, toY] = [Math.min(Math.max(x, 0), this.plot.width), Math.min(Math.max(y, 0), this.plot.height)];
    const [width, height] = [Math.abs(toX - fromX), Math.abs(toY - fromY)];
    if (Math.max(width, height) < LEAST_DRAG) return null;
    return { left: Math.min(fromX, toX), top: Math.min(fromY, toY), width, height };
  }

  release(box, point) {
    const row = box ? null : this.plot.nearest(this.lit, point);
    if (row == null) return this.setBrush(box);
    this.open(this.model.dots.item[row], this.plot.canvas);
  }

  /** The brush keeps its items when the model changes, to show where another model puts them. */
  setBrush(box) {
    const rows = box && this.plot.within(box);
    const items = rows?.map((row) => this.model.dots.item[row]);
    const corners = box && [0, 1].map((far) => this.plot.valuesAt(box.left + far * box.width, box.top + far * box.height));
    this.brush = box && { model: this.model, corners, rows: new Set(rows), items: new Set(items) };
    if (this.model) this.drawBrush();
    this.filter();
  }

  filter() {
    const { brush, model } = this;
    const query = byId("search").value;
    const withHeldOut = byId("held-out").checked;
    const isShown = (item) => withHeldOut || !data.items.isHeldOut[item];
    const isFound = search(query).map((holds, item) => holds && isShown(item) && (!brush || brush.items.has(item)));
    const found = range(0, isFound.length).filter((item) => isFound[item]);
    const isNarrowed = Boolean(brush || query.trim());
    const order = data.items.wrong[0] == null || !found.length ? "" : ", in review order";
    byId("count").textContent = `${isNarrowed ? `${whole(found.length)} of ` : ""}${counted(
      isNarrowed ? isFound.length : found.length,
      "item",
    )}${brush ? ` in the box drawn on the map of ${brush.model.name}` : ""}${order}`;
    byId("clear").hidden = !isNarrowed;
    byId("list").replaceChildren();
    byId("list").scrollTop = 0;
    this.extendList(found, 0);
    if (!model) return;
    [this.lit, this.dimmed] = [[], []];
    model.dots.item.forEach((item, row) => {
      const isLit = isFound[item] && (brush?.model !== model || brush.rows.has(row));
      if (isShown(item)) (isLit ? this.lit : this.dimmed).push(row);
    });
    this.draw();
  }

  extendList(found, from) {
    const to = from ? from + LIST_STEP : FIRST_LISTED;
    const entries = found.slice(from, to).map((item) =>
      element(
        "button",
        { type: "button", class: "entry", "data-item": item, "aria-current": item === this.item },
        element("span", { dir: "auto" }, clipped(textOf(item), 160)),
        element("span", { class: "facts" }, verdictTag(item), element("span", {}, votesInWords(item))),
      ),
    );
    byId("list").append(...entries);
    if (to >= found.length) return;
    const click = ({ target }) => {
      target.remove();
      this.extendList(found, to);
    };
    byId("list").append(element("button", { type: "button", class: "more", click }, "Show more"));
  }

  draw() {
    const { model, lit, dimmed } = this;
    const colouring = this.colourings.get(byId("colour").value);
    this.plot.draw({ lit, dimmed, colouring, marked: rowsOf(model.dots, this.item) });
    byId("legend").replaceChildren(element("b", {}, byId("colour").value), ...colouring.legend());
    const dots = counted(model.total, model.isMultiGt ? "vote" : "item");
    const sample = model.density ? `A sample of ${whole(model.dots.item.length)} dots over the density of ` : "";
    byId("hint").textContent =
      `${sample}${dots}. Hollow dots were held out of training, and rings mark the open item. ` +
      "Point at a dot to read it, choose it to open it, or drag a box to list its items.";
  }

  hover(row) {
    const [tooltip, ring] = [byId("tooltip"), byId("ring")];
    tooltip.hidden = ring.hidden = row == null;
    if (row == null) return;
    const { dots, isMultiGt } = this.model;
    const item = dots.item[row];
    const whose = isMultiGt ? `Vote of ${data.annotators[dots.who[row]]}` : "Label";
    tooltip.replaceChildren(
      element("p", { dir: "auto" }, clipped(textOf(item), 240)),
      element("p", {}, element("b", {}, votesInWords(item))),
      element(
        "p",
        { class: "caption" },
        `${whose}: ${data.labels[dots.label[row]]}. Confidence ${probability(dots.confidence[row])}, ` +
          `variability ${probability(dots.variability[row] / 10)}.`,
      ),
    );
    const [x, y] = [this.plot.xs[row], this.plot.ys[row]];
    place(ring, { left: x, top: y });
    place(tooltip, {
      left: Math.max(0, Math.min(x + 12, this.plot.width - tooltip.offsetWidth)),
      top: y > this.plot.height / 2 ? y - 12 - tooltip.offsetHeight : y + 12,
    });
  }

  followLink() {
    if (!location.hash.startsWith("#item=")) return;
    const item = itemAt(location.hash);
    if (item >= 0) this.show(item);
    else byId("item").replaceChildren(element("p", { class: "notice" }, "The linked item is not on this page."));
    revealItem();
  }

  open(item, origin) {
    history.replaceState({ origin: this.origins.push(origin) - 1 }, "");
    history.pushState(null, "", linkTo(item));
    this.show(item);
    revealItem();
  }

  show(item) {
    this.item = item;
    byId("item").replaceChildren(...itemView(item));
    for (const entry of byId("list").querySelectorAll(".entry")) {
      entry.setAttribute("aria-current", Number(entry.dataset.item) === item);
    }
    if (this.model) this.draw();
  }
}

function place(node, pixels) {
  node.hidden = false;
  for (const [side, value] of Object.entries(pixels)) node.style[side] = `${value}px`;
}

const revealItem = () => byId("item").scrollIntoView({ block: "nearest" });
