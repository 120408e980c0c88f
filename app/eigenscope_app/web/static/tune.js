// The map of a score over one or two sliders. It fills in on a line of its own, so the sliders stay live.
import { clamp, h, refill, setText, typedNumber } from "./dom.js"
import { makePalette } from "./marks.js"
import { Card } from "./plot.js"
import { showTable } from "./viewer.js"

const TRIALS = [1, 3, 10, 30]
const RESTART_MS = 400

const figures = (value, digits) => Number(value.toPrecision(digits)).toLocaleString("en", { maximumSignificantDigits: digits }).replace("-", "−")

export class TunePanel {
  constructor(frame, [element, figure]) {
    this.frame = frame
    this.requests = frame.openRequests(
      "tune",
      (...answer) => this.receive(...answer),
      () => setText(this.news, "Working… The first map also starts its workers."),
    )
    this.card = new Card(
      element,
      figure,
      ([, x, y]) => this.adopt(x, y),
      (place) => this.read(place),
    )
    const select = (ariaLabel) => h("select", { ariaLabel, onchange: () => this.start() })
    Object.assign(this, { across: select("Across"), up: select("Up"), score: select("Score"), trials: select("Trials a cell") })
    this.trials.append(...TRIALS.map((value) => h("option", { value, selected: value === 3 }, String(value))))
    this.readings = h("div.table.readings", { hidden: true })
    this.news = h("small", { role: "status" })
    this.cancel = h("button", { hidden: true, onclick: () => this.requests.supersede({}) }, "Cancel")
    const end = (ariaLabel) => h("input", { type: "text", inputMode: "decimal", ariaLabel, onchange: () => this.start() })
    this.ends = ["Horizontal", "Vertical"].map((axis) => [end(`${axis} from`), end(`${axis} to`)])
    const [across, up] = this.ends.map(([from, to]) => h("div.ends", {}, from, "to", to))
    const field = (control) => h("label", {}, control.ariaLabel, control)
    this.element = h(
      "aside.tuning",
      { hidden: true, ariaLabel: "Map" },
      h("div.card.fields", {}, field(this.across), across, field(this.up), up, field(this.score), field(this.trials)),
      this.card.element,
      this.readings,
      h("div.heading", {}, this.news, this.cancel),
    )
    frame.element.append(this.element)
    frame.addEventListener("packet", () => this.follow())
    frame.addEventListener("restyle", () => {
      this.palette = null
      this.paint(false)
    })
  }

  setOpen(open) {
    this.element.hidden = !open
    clearTimeout(this.timer)
    this.requests.supersede({ offer: open })
  }

  get sliders() {
    return this.frame.packet.controls.filter(({ kind, reason, name }) => kind === "slider" && !reason && name !== "trials")
  }

  offer(scores, axes) {
    const fill = (select, options, first) => {
      const held = [select.options.length ? select.value : null, first].find((each) => options.some(([value]) => value === each))
      refill(select, options, () => options.map(([value, label]) => h("option", { value }, label)))
      select.value = held ?? options[0][0]
    }
    const sliders = this.sliders.map(({ name, label }) => [name, label])
    if (!sliders.length || !scores.length) return setText(this.news, "This view has nothing to map.")
    fill(this.across, sliders, axes[0])
    fill(this.up, [["", "Nothing"], ...sliders], axes[1])
    fill(this.score, scores)
    this.start()
  }

  // Everything that the map depends on.
  get basis() {
    const { controls, changes, restarts, tab } = this.frame.packet
    const others = controls.filter(({ name }) => name !== this.across.value && name !== this.up.value)
    return JSON.stringify([others.map(({ name, value }) => [name, value]), changes, tab?.inUse, tab?.inUse && restarts])
  }

  start() {
    this.started = this.basis
    this.element.dataset.progress = 0
    const [across, up] = [this.across, this.up].map(({ value }, i) => this.axis(value, this.ends[i]))
    // A field can be changed before the sliders of this view are on offer.
    if (!across) return this.requests.supersede({ offer: true })
    this.requests.supersede({ across, up, score: this.score.value, trials: Number(this.trials.value) })
  }

  // A slider's name and the stretch of it to map, which starts as its whole track.
  axis(name, inputs) {
    const spec = this.sliders.find((each) => each.name === name)
    inputs[0].parentElement.hidden = !spec
    if (!spec) return null
    const ends = inputs.map((input, i) => {
      const typed = input.name === name ? typedNumber(input.value) : NaN
      return Number(Object.assign(input, { name, value: Number.isFinite(typed) ? typed : [spec.low, spec.high][i] }).value)
    })
    return [name, ...ends]
  }

  follow() {
    if (this.element.hidden) return
    this.paint(false)
    clearTimeout(this.timer)
    if (this.basis !== this.started) this.timer = setTimeout(() => this.requests.supersede({ offer: true }), RESTART_MS)
  }

  receive(packet, request) {
    const { error, scores, axes, plot, progress, cancelled } = packet
    if (scores) return this.offer(scores, axes)
    this.cancel.hidden = !(progress < 1)
    setText(
      this.news,
      error ?? (cancelled ? "Stopped." : progress < 1 ? `${Math.floor(100 * progress)} % measured` : "Click a cell to adopt its values."),
    )
    if (!plot) return
    this.map = { ...packet, names: [this.across.value, this.up.value], score: this.score.value }
    this.element.dataset.progress = progress
    this.paint(Boolean(request))
  }

  get finishedMap() {
    if (this.element.hidden || !this.map || this.element.dataset.progress !== "1") return null
    const { names, xs, ys, values, score, trials } = this.map
    return { names, xs, ys, values, score, trials }
  }

  // The sliders' own values, in the order of the axes.
  get values() {
    const { packet, controls } = this.frame
    return this.map.names.map((name) => packet.controls.find((spec) => spec.name === name)?.value ?? controls.hints[name]?.value)
  }

  // A cell is its column and row.
  get nearest() {
    const { xs, ys } = this.map
    return this.values.map((value, axis) =>
      [xs, ys][axis].reduce((best, each, i, all) => (Math.abs(each - value) < Math.abs(all[best] - value) ? i : best), 0),
    )
  }

  cellAt(x, y) {
    const { xs, ys } = this.map
    return [clamp(Math.round(x), 0, xs.length - 1), clamp(Math.round(y), 0, ys.length - 1)]
  }

  paint(fresh) {
    if (!this.map) return
    const { plot, names, values, best } = this.map
    const point = (value) => Object.assign(Float32Array.of(value), { shape: [1] })
    const common = { alpha: 1, frames: null, time: null }
    const dots = ([column, row], shape, size) =>
      [
        [size + 2.5, "card"],
        [size, "ink"],
      ].map(([size, colour]) => ({ ...common, kind: "dots", shape, size, colour, x: point(column), y: point(names[1] ? row : values[0][column]) }))
    const here = names[1] ? dots(this.nearest, "dot", 4.5) : [{ ...common, kind: "rule", colour: "ink", x: this.nearest[0], text: "now" }]
    this.palette ??= makePalette(this.element)
    this.card.show({ ...plot, marks: [...plot.marks, ...here, ...(best ? dots(best, "star", 7) : [])] }, { end: 1 }, this.palette, fresh)
    this.card.paint(0)
    this.read(this.pointed)
  }

  // A cell is the median of its trials, and the page shows the first of them, so both are given.
  read(pointed) {
    this.pointed = pointed
    if (!this.map) return
    const { xs, ys, names, values, known, best, trials, score } = this.map
    const place = (at) =>
      at
        .filter((_, axis) => names[axis])
        .map((value) => (value == null ? "–" : figures(value, 6)))
        .join(", ")
    const row = (title, [column, up]) => {
      const value = values[up][column]
      return [title, place([xs[column], ys[up]]), !known[up][column] ? "…" : value === null ? "fails" : figures(value, 4)]
    }
    const own = this.frame.packet.picture?.scores[score]
    const rows = [
      best ? row("★ Best", best) : ["★ Best", "", "none"],
      row("● Nearest cell", this.nearest),
      ...(own === undefined ? [] : [["This run", place(this.values), own === null ? "fails" : figures(own, 4)]]),
      pointed ? row("Pointed at", this.cellAt(...pointed)) : ["Point at a cell", "", ""],
    ]
    showTable(this.readings, { header: [trials > 1 ? `Cells: median of ${trials}` : "", "At", "Score"], rows, colours: [] })
  }

  adopt(x, y) {
    const { xs, ys, names } = this.map
    const [column, row] = this.cellAt(x, y)
    this.frame.ask({ set: { [names[0]]: xs[column], ...(names[1] ? { [names[1]]: ys[row] } : {}) } })
  }
}
