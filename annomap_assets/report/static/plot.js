// The map itself, on a canvas: tens of thousands of dots are too many for SVG.

const MARGIN = { left: 52, right: 14, top: 10, bottom: 44 };
const REACH = 14; // How many pixels from a dot still count as on it.

class Plot {
  constructor(canvas) {
    this.canvas = canvas;
    this.pen = canvas.getContext("2d");
  }

  /** Fits the canvas to its box, and places the model's dots in it. */
  layOut(model) {
    const { width, height } = this.canvas.getBoundingClientRect();
    const scale = window.devicePixelRatio;
    Object.assign(this.canvas, { width: Math.round(width * scale), height: Math.round(height * scale) });
    this.pen.scale(scale, scale);
    Object.assign(this, { model, width, height });
    this.xs = model.dots.variability.map((value) => this.x(value / 10000));
    this.ys = model.dots.confidence.map((value) => this.y(value / 1000));
    this.radius = Math.max(1.2, Math.min(4, width / 6 / Math.sqrt(this.xs.length)));
  }

  x(variability) {
    return MARGIN.left + (variability / this.model.widest) * (this.width - MARGIN.left - MARGIN.right);
  }

  y(confidence) {
    return MARGIN.top + (1 - confidence) * (this.height - MARGIN.top - MARGIN.bottom);
  }

  /** The variability and confidence at a pixel. */
  valuesAt(x, y) {
    return [(x - this.x(0)) / (this.x(1) - this.x(0)), (y - this.y(0)) / (this.y(1) - this.y(0))];
  }

  /** `lit` rows are drawn in colour, `dimmed` ones faintly under them, and `marked` ones with a ring. */
  draw({ lit, dimmed, marked, colouring }) {
    const { pen, model } = this;
    pen.clearRect(0, 0, this.width, this.height);
    this.drawAxes();
    if (model.density) this.drawDensity(model.density);
    const faint = themed("--rule");
    for (const row of dimmed) this.drawDot(row, faint, this.radius);
    // Rows come in the order of the review queue, and its top should not be buried.
    const layer = (row) => colouring.layer(model.dots, row);
    const radius = lit.length < 300 ? Math.max(this.radius, 3) : this.radius;
    pen.globalAlpha = 0.85;
    for (const row of [...lit].sort((one, other) => layer(one) - layer(other) || other - one)) {
      this.drawDot(row, colouring.colour(model.dots, row), radius);
    }
    pen.globalAlpha = 1;
    this.drawRegions();
    for (const row of marked) this.drawRing(row);
  }

  drawDot(row, colour, radius) {
    const { pen } = this;
    pen.beginPath();
    pen.arc(this.xs[row], this.ys[row], radius, 0, 2 * Math.PI);
    if (data.items.isHeldOut[this.model.dots.item[row]]) {
      pen.strokeStyle = colour;
      pen.stroke();
    } else {
      pen.fillStyle = colour;
      pen.fill();
    }
  }

  drawRing(row) {
    const { pen } = this;
    pen.save();
    pen.beginPath();
    pen.arc(this.xs[row], this.ys[row], 7, 0, 2 * Math.PI);
    Object.assign(pen, { strokeStyle: "white", lineWidth: 4 }).stroke();
    Object.assign(pen, { strokeStyle: themed("--ink"), lineWidth: 2 }).stroke();
    pen.restore();
  }

  drawDensity({ side, cells }) {
    const most = Math.log1p(Math.max(...cells.map(([, , count]) => count)));
    const across = (cell) => Math.round(this.x((cell / side) * this.model.widest));
    const up = (cell) => Math.round(this.y(cell / side));
    for (const [x, y, count] of cells) {
      this.pen.fillStyle = `rgb(86 97 112 / ${(0.55 * Math.log1p(count)) / most})`;
      this.pen.fillRect(across(x), up(y + 1), across(x + 1) - across(x), up(y) - up(y + 1));
    }
  }

  drawAxes() {
    const { pen } = this;
    const { widest } = this.model;
    const step = [0.01, 0.02, 0.05, 0.1].find((each) => widest / each <= this.width / 70) ?? 0.2;
    pen.strokeStyle = themed("--rule");
    for (const value of range(0, Math.floor(widest / step) + 1).map((tick) => tick * step)) {
      this.line(value, 0, value, 1);
      this.write(value.toFixed(2), this.x(value), this.y(0) + 14);
    }
    for (const value of [0, 0.2, 0.4, 0.6, 0.8, 1]) {
      this.line(0, value, widest, value);
      this.write(value.toFixed(1), MARGIN.left - 16, this.y(value));
    }
    this.write("Variability", this.x(widest / 2), this.height - 10, true);
    pen.save();
    pen.rotate(-Math.PI / 2);
    this.write("Confidence", -this.y(0.5), 10, true);
    pen.restore();
  }

  drawRegions() {
    const { pen } = this;
    const { widest, ambiguousFrom } = this.model;
    pen.save();
    pen.strokeStyle = themed("--muted");
    pen.setLineDash([4, 3]);
    this.line(0, data.hardBelow, widest, data.hardBelow);
    if (ambiguousFrom != null) this.line(ambiguousFrom, data.hardBelow, ambiguousFrom, 1);
    pen.restore();
    this.write("easy", this.x(0) + 24, this.y(data.hardBelow) - 12, true);
    this.write("hard", this.x(widest) - 22, this.y(0) - 12, true);
    if (ambiguousFrom != null) this.write("ambiguous", this.x(widest) - 42, this.y(1) + 12, true);
  }

  line(x, y, toX, toY) {
    this.pen.beginPath();
    this.pen.moveTo(this.x(x), this.y(y));
    this.pen.lineTo(this.x(toX), this.y(toY));
    this.pen.stroke();
  }

  write(text, x, y, isName = false) {
    const { pen } = this;
    pen.save();
    Object.assign(pen, { textAlign: "center", textBaseline: "middle", lineJoin: "round" });
    pen.font = `${isName ? "600 13px" : "12px"} ${themed("--font")}`;
    Object.assign(pen, { strokeStyle: "white", lineWidth: 3 }).strokeText(text, x, y);
    Object.assign(pen, { fillStyle: themed(isName ? "--ink" : "--muted") }).fillText(text, x, y);
    pen.restore();
  }

  /** The nearest of `rows` to a point, if one is within reach. */
  nearest(rows, [x, y]) {
    let [found, least] = [null, REACH ** 2];
    for (const row of rows) {
      const distance = (this.xs[row] - x) ** 2 + (this.ys[row] - y) ** 2;
      if (distance < least) [found, least] = [row, distance];
    }
    return found;
  }

  within({ left, top, width, height }) {
    const holds = (x, y) => x >= left && x <= left + width && y >= top && y <= top + height;
    return range(0, this.xs.length).filter((row) => holds(this.xs[row], this.ys[row]));
  }
}
