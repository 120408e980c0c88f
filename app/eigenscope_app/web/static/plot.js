// One card: a Bokeh figure for axes, grid and zoom, with two canvases above it for the marks.
// Repainting a figure costs ten times what repainting the marks does, so figures change only with their axes.
import { clamp, h, refill, setText } from "./dom.js"
import { countUpTo, isAnimated, paintMark, paintPreview } from "./marks.js"
import { Pointer } from "./pointer.js"
import { quickenAxes } from "./quick_axes.js"

const LOCAL = { sync: false }
// Where the playhead rests in a scrolling window.
const SCROLL_ANCHOR = 0.9
const TIME_LABEL = "time (s)"
const FAR = 1e5
const GLYPHS = { dot: "●", ring: "○", cross: "✕", star: "★", down: "▼" }
const TICK_TEXT = `
  const size = Math.abs(tick)
  const extreme = size && (size < 1e-3 || size >= 1e6)
  const text = extreme ? Number(tick.toPrecision(6)).toExponential() : tick.toLocaleString("en", { maximumSignificantDigits: 7 })
  return new Map(named).get(tick) ?? text.replaceAll("-", "−")`
// The least room between two numbers on an axis, in pixels.
const TICK_ROOM = { x: 75, y: 30 }

// Pairs of an element and its Bokeh view. Each is a document of its own: in a shared one, any resize lays out them all.
export async function blankFigures(item, count, ownsBokeh = true) {
  const figures = []
  while (figures.length < count) {
    const element = document.body.appendChild(h("div"))
    const [view] = await Bokeh.embed.embed_item(item, element)
    element.remove()
    if (ownsBokeh) quickenAxes(view)
    figures.push([element, view])
  }
  return figures
}

export class Card {
  // With `onPoint`, its owner reads the values that are pointed at.
  constructor(figureElement, view, onClick, onPoint) {
    Object.assign(this, { view, figure: view.model, onClick, onPoint })
    this.caption = h("figcaption")
    this.still = h("canvas")
    this.moving = h("canvas")
    this.unzoom = h("button.unzoom", { hidden: true, onclick: () => this.refit() }, "Reset zoom")
    this.surface = h("div.surface", { ondblclick: () => this.refit() }, figureElement, this.still, this.moving)
    this.element = h("figure.card.plot", { hidden: true }, this.caption, this.surface, this.unzoom)
    this.applied = {}
    this.time = 0
    this.pointer = new Pointer(this)
    this.connect()
    this.surface.addEventListener("pointerdown", (down) => (this.down = down))
    this.surface.addEventListener("pointerup", (up) => {
      if (this.down && Math.hypot(up.x - this.down.x, up.y - this.down.y) < 4) this.click(this.pixelOf(up))
    })
  }

  pixelOf(event) {
    const { left, top } = this.surface.getBoundingClientRect()
    return [event.x - left, event.y - top]
  }

  // In the units of the axes; null outside them.
  placeAt([x, y]) {
    const frame = this.view.frame
    return frame.bbox.contains(x, y) ? [frame.x_scale.invert(x) - this.origin, frame.y_scale.invert(y)] : null
  }

  click(pixel) {
    const place = pixel && this.placeAt(pixel)
    if (place && this.plot.click) this.onClick([this.plot.click, ...place])
  }

  zoom(pixel, factor) {
    const { bbox, x_scale, y_scale } = this.view.frame
    const sides = [
      [x_scale, bbox.left, bbox.right],
      [y_scale, bbox.bottom, bbox.top],
    ]
    for (const [i, [scale, ...edges]] of pixel ? sides.entries() : []) {
      const [start, end] = edges.map((edge) => scale.invert(pixel[i] + factor * (edge - pixel[i])))
      this.ranges[i].setv({ start, end }, LOCAL)
    }
  }

  show(plot, timeline, palette, fresh) {
    this.element.hidden = !plot
    if (!plot) return (this.plot = null)
    const same = this.plot && !fresh && ["x", "y"].every((side) => this.plot[side].label === plot[side].label)
    // Marks count from the start of the run, and axes from the start of the file.
    const origin = plot.scrolls || plot.x.label === TIME_LABEL ? (timeline?.start ?? 0) : 0
    Object.assign(this, { plot, timeline, origin, stale: true })
    this.element.style.gridArea = `span ${plot.rows} / span ${plot.columns}`
    this.surface.style.setProperty("--lanes", plot.y.log ? 0 : (plot.y.ticks?.length ?? 0))
    this.element.ariaLabel = this.surface.ariaLabel = plot.title
    if (palette !== this.palette) this.dress(palette)
    for (const side of ["x", "y"]) this.setAxis(side)
    if (!same || !this.isZoomed()) this.refit()
    this.fillCaption()
    if (!same) this.pointer.moveTo(null)
  }

  connect() {
    const { view } = this
    view.canvas_view.events_el.tabIndex = -1 // the surface is the plot's one stop
    view.repainted.connect(() => {
      if (!this.plot) return
      this.spaceTicks()
      const zoomed = this.isZoomed()
      this.unzoom.hidden = !zoomed
      if (this.plot.square && !zoomed) this.refit()
      Object.assign(this, { stale: true, awaited: false }).paint(this.time)
      this.pointer.show()
    })
  }

  spaceTicks() {
    const { width, height } = this.view.frame.bbox
    for (const [[axis], room] of [
      [this.figure.below, width / TICK_ROOM.x],
      [this.figure.left, height / TICK_ROOM.y],
    ]) {
      const desired_num_ticks = clamp(Math.floor(room / this.palette.type), 2, 5)
      if (room > 0 && axis.ticker.desired_num_ticks !== desired_num_ticks) axis.ticker.setv({ desired_num_ticks }, LOCAL)
    }
  }

  get ranges() {
    return [this.figure.x_range, this.figure.y_range]
  }

  isZoomed() {
    return this.fitted && this.ranges.some(({ start, end }, i) => start !== this.fitted[i][0] || end !== this.fitted[i][1])
  }

  refit() {
    let limits = [this.plot.x, this.plot.y].map(({ low, high }, i) => [low, high].map((end) => end + (i ? 0 : this.origin)))
    const { width, height } = this.view.frame.bbox
    if (this.plot.square && width > 0 && height > 0) {
      const unit = Math.max((limits[0][1] - limits[0][0]) / width, (limits[1][1] - limits[1][0]) / height)
      limits = limits.map(([low, high], i) => [-1, 1].map((sign) => (low + high + sign * unit * [width, height][i]) / 2))
    }
    this.fitted = limits
    this.ranges.forEach((range, i) => {
      const [start, end] = limits[i]
      if (start === range.start && end === range.end) return
      this.awaited = true
      range.setv({ start, end }, LOCAL)
    })
  }

  setAxis(side) {
    const { label, log, ticks, low, high } = this.plot[side]
    const scrolls = side === "x" && this.plot.scrolls
    const axis = this.figure[side === "x" ? "below" : "left"][0]
    const signature = JSON.stringify([label, log, ticks, scrolls, this.origin])
    if (this.applied[side] === signature) return
    const { Models } = Bokeh
    const usual = { desired_num_ticks: 5, num_minor_ticks: 0 }
    // A scrolling plot paints its own times, which would otherwise repaint the figure at every frame.
    const named = scrolls ? [[low + this.origin, " "]] : ticks
    const ticker = named
      ? new Models.FixedTicker({ ticks: named.map(([at]) => at) })
      : log
        ? new Models.LogTicker(usual)
        : new Models.BasicTicker(usual)
    const formatter = new Models.CustomJSTickFormatter({ args: { named: named ?? [] }, code: TICK_TEXT })
    this.figure[`${side}_range`].setv({ start: low, end: high }, LOCAL)
    this.figure.setv({ [`${side}_scale`]: log ? new Models.LogScale() : new Models.LinearScale() }, LOCAL)
    axis.setv(
      { axis_label: label ? new Models.PlainText({ text: label }) : null, axis_line_alpha: named?.length === 0 ? 0 : 1, ticker, formatter },
      LOCAL,
    )
    this.figure.center[side === "x" ? 0 : 1].setv({ ticker, visible: !named }, LOCAL)
    Object.assign(this, { fitted: null, awaited: true }).applied[side] = signature
    // Bokeh builds labels asynchronously, and does not repaint when they arrive.
    setTimeout(() => this.view.request_layout())
  }

  dress(palette) {
    this.palette = palette
    const { colour, font, type } = palette
    const text = (part, size) => ({
      [`${part}_text_color`]: colour("muted"),
      [`${part}_text_font`]: font,
      [`${part}_text_font_size`]: `${size * type}px`,
    })
    this.figure.setv(
      {
        background_fill_color: null,
        border_fill_color: null,
        outline_line_color: null,
        min_border_left: Math.round(56 * type),
        min_border_right: Math.round(18 * type),
        min_border_top: Math.round(6 * type),
      },
      LOCAL,
    )
    for (const axis of [...this.figure.below, ...this.figure.left]) {
      axis.setv(
        {
          ...text("major_label", 11),
          ...text("axis_label", 12),
          axis_label_text_font_style: "normal",
          axis_label_standoff: 3,
          axis_line_color: colour("line"),
          major_tick_line_color: null,
          major_tick_out: 0,
          minor_tick_line_color: null,
        },
        LOCAL,
      )
    }
    for (const grid of this.figure.center) grid.setv({ grid_line_color: colour("grid") }, LOCAL)
  }

  fillCaption() {
    const { title, help, marks } = this.plot
    const listed = marks.filter((mark) => mark.label || mark.key)
    const looks = listed.map(({ label, colour, kind, dashed, key, ramp, shape }) => [label, colour, kind, dashed, key, ramp, shape])
    refill(this.caption, [title, help, looks, this.palette.colour("ink")], () => [
      h("h2", { title: help }, title),
      ...listed.map((mark) => {
        if (mark.key) {
          const style = `background: linear-gradient(to right, ${this.palette.colour(mark.ramp).split(/\s+/)})`
          const ramp = h("i.ramp", { style })
          ramp.dataset.ramp = mark.ramp
          return h("span.key", {}, mark.key[0], ramp, mark.key[1])
        }
        const look = mark.dashed || mark.kind === "rule" ? "dashed" : mark.kind
        const swatch = h(`i.${look}`, { style: `color: var(--${mark.colour})` }, GLYPHS[mark.shape])
        return h("span.key", {}, swatch, mark.label, h("b"))
      }),
    ])
    this.readouts = listed.map((mark, i) => [mark, this.caption.children[i + 1].lastChild]).filter(([mark]) => mark.readout != null)
    this.read(this.time)
  }

  read(time) {
    if (!this.awaited) this.pointer.show()
    for (const [mark, element] of this.plot ? this.readouts : []) {
      const value = mark.y[Math.max(1, countUpTo(mark.time, time)) - 1]
      const text = Math.abs(value) < 1e5 ? value.toFixed(mark.readout) : value?.toExponential(0)
      setText(element, Number.isFinite(value) ? text.replace("-", "−") : "–")
    }
  }

  // A pen for `context`, clipped to the frame.
  pen(context, time) {
    const { bbox: box } = this.view.frame
    const { x, y, scrolls } = this.plot
    const shift = scrolls ? clamp(time - SCROLL_ANCHOR * x.high, 0, Math.max(0, this.timeline.end - x.high)) : 0
    const scale = ({ start, end }, log, from, to, offset) => {
      const warp = log ? (value) => Math.log(Math.max(value, 1e-300)) : (value) => value - offset
      const [origin, reach] = log ? [warp(start), warp(end) - warp(start)] : [start, end - start]
      return (value) => clamp(from + ((warp(value) - origin) / reach) * (to - from), -FAR, FAR)
    }
    const [[across, up], origin] = [this.ranges, this.origin]
    const pen = {
      ...this.palette,
      context,
      box,
      scrolls,
      origin,
      low: across.start + shift - origin,
      high: across.end + shift - origin,
      x: scale(across, x.log, box.left, box.right, shift - origin),
      y: scale(up, y.log, box.bottom, box.top, 0),
      xAt: (pixel) => this.view.frame.x_scale.invert(pixel) + shift - origin,
      yAt: (pixel) => this.view.frame.y_scale.invert(pixel),
    }
    Object.assign(context, { font: `${11 * pen.type}px ${pen.font}`, textBaseline: "middle", lineJoin: "bevel" })
    return pen
  }

  paintLayer(context, time, moving) {
    const pen = this.pen(context, time)
    const { marks, scrolls } = this.plot
    context.save()
    if (scrolls && moving) paintTimes(pen)
    context.beginPath()
    context.rect(pen.box.left, pen.box.top, pen.box.right - pen.box.left, pen.box.bottom - pen.box.top)
    context.clip()
    for (const mark of marks) {
      if (moving === scrolls) paintPreview(pen, mark)
      if (moving === (scrolls || isAnimated(mark))) paintMark(pen, mark, time)
    }
    context.restore()
  }

  paint(time) {
    const moved = time !== this.time
    this.time = time
    // While the figure is about to repaint with new axes, it calls back and the marks are painted then.
    if (!this.plot || this.awaited) return
    if (this.stale) this.paintLayer(this.cleared(this.still), time, false)
    const moves = this.plot.scrolls || this.plot.marks.some(isAnimated)
    const isResized = this.moving.width !== this.still.width || this.moving.height !== this.still.height
    if (moves ? this.stale || moved : this.didMove !== false || isResized) this.paintLayer(this.cleared(this.moving), time, true)
    this.didMove = moves
    this.stale = false
  }

  cleared(canvas) {
    const { width, height } = this.view.canvas_view.bbox
    const size = [width, height].map((length) => Math.round(length * devicePixelRatio))
    if (canvas.width !== size[0] || canvas.height !== size[1]) {
      ;[canvas.width, canvas.height] = size
      Object.assign(canvas.style, { width: `${width}px`, height: `${height}px` })
    }
    const context = canvas.getContext("2d")
    context.setTransform(devicePixelRatio, 0, 0, devicePixelRatio, 0, 0)
    context.clearRect(0, 0, width, height)
    return context
  }
}

function paintTimes(pen) {
  const { context, box, low, high, origin } = pen
  const most = clamp((box.right - box.left) / (60 * pen.type), 2, 8)
  const power = 10 ** Math.floor(Math.log10((high - low) / most))
  const step = power * [1, 2, 5, 10].find((factor) => (high - low) / (factor * power) <= most)
  context.textAlign = "center"
  for (let n = Math.ceil((low + origin) / step); n * step <= high + origin; n++) {
    const x = Math.round(pen.x(n * step - origin))
    Object.assign(context, { fillStyle: pen.colour("grid") }).fillRect(x, box.top, 1, box.bottom - box.top)
    Object.assign(context, { fillStyle: pen.colour("muted") }).fillText((n * step).toLocaleString("en"), x, box.bottom + 11 * pen.type)
  }
}
