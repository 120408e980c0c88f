// Reads a plot's values where the mouse, a finger or the keyboard points.
import { clamp, h } from "./dom.js"
import { countUpTo, frameOf, UNDEFINED_LEVEL, visible } from "./marks.js"

const MOST_ROWS = 8
const REACH = 24 // in pixels, for marks that are no function of x
const STRIDES = 50 // of the arrow keys, across the plot
const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] }
const KEYS = "Arrows read values, Enter clicks, + and − zoom, and 0 undoes the zoom."

function spelt(value, digits = 4) {
  if (!Number.isFinite(value)) return ""
  const size = Math.abs(value)
  const isExtreme = size && (size < 1e-3 || size >= 1e7)
  const whole = Math.ceil(Math.log10(size + 1))
  const text = isExtreme ? value.toExponential(2) : value.toLocaleString("en", { maximumSignificantDigits: Math.max(digits, whole) })
  return text.replaceAll("-", "−")
}

const isNamed = (axis) => axis.ticks && !axis.log && axis.ticks.some(([, name]) => Number.isNaN(Number(name.replace("−", "-"))))

function placeOn(axis, value, digits) {
  if (isNamed(axis)) return axis.ticks.find(([at]) => Math.abs(at - value) < 1e-6)?.[1] || spelt(value, digits)
  // Ticks may count in a larger unit than the marks do, such as hours.
  const [at, name] = (!axis.log && axis.ticks?.at(-1)) || []
  const ratio = Number(name) / at
  return spelt(ratio > 0 && ratio < 0.5 ? ratio * value : value, digits)
}

// Only to the digits that survived the journey as a 32-bit float.
function unscaled(y, [offset, gain]) {
  const grain = offset && 10 ** Math.ceil(Math.log10(Math.abs(gain * y) * 2 ** -23))
  return grain ? grain * Math.round((offset + gain * y) / grain) : offset + gain * y
}

// A mark may be drawn shifted, scaled or held at the edge. What is said is what was measured.
function measuredAt({ mark, index, x, y }, time) {
  if (mark.scale) return [x, unscaled(y, mark.scale)]
  if (!mark.true_y) return [x, NaN]
  const [xs, ys] = [mark.true_x && frameOf(mark, mark.true_x, time), frameOf(mark, mark.true_y, time)]
  if (!xs) return [x, ys[index]]
  const isOwn = ys.length === mark.y.shape.at(-1)
  const nearest = isOwn ? index : xs.reduce((best, each, i) => (Math.abs(each - x) < Math.abs(xs[best] - x) ? i : best), 0)
  return [xs[nearest], ys[nearest]]
}

// On a square plot a line is a path or a direction, even where it happens to run from left to right.
function nearestPoint(pen, mark, time, [px, py], isSquare) {
  const [x, y] = [frameOf(mark, mark.x, time), frameOf(mark, mark.y, time)]
  const [first, last] = visible(pen, mark, y.length, mark.preview ? Infinity : time)
  const isCurve = mark.kind === "line" && !isSquare && x.length > 1 && x[0] < x.at(-1) && x.every((value, i) => !i || value >= x[i - 1])
  const away = (i) => Math.hypot(pen.x(x[i]) - px, isCurve ? 0 : pen.y(y[i]) - py)
  const bar = mark.kind === "line" && !isCurve && !isSquare ? barAt(pen, x, y, [px, py]) : -1
  if (bar > 0) return { mark, index: bar, x: x[bar], y: y[bar], distance: Math.abs(pen.x(x[bar]) - px) }
  let index = first
  for (let i = first; i < last; i++) if (away(i) < away(index) || Number.isNaN(away(index))) index = i
  // A level has only its corners, and holds between them.
  const before = isCurve ? countUpTo(x, pen.xAt(px)) - 1 : -1
  const isLevel = mark.dashed && before >= first && before + 1 < last && y[before] === y[before + 1] && away(index) > REACH
  if (isLevel) return { mark, isCurve, isLevel, index: before, x: pen.xAt(px), y: y[before], distance: Math.abs(pen.y(y[before]) - py) }
  const isInside = isCurve && before >= first && before + 1 < last
  if (index >= last || !Number.isFinite(y[index]) || !(isInside || away(index) <= REACH)) return null
  return { mark, isCurve, index, x: x[index], y: y[index], distance: Math.hypot(pen.x(x[index]) - px, pen.y(y[index]) - py) }
}

// The tip of the nearest upright bar that the pointer is beside.
function barAt(pen, x, y, [px, py]) {
  let [tip, least] = [-1, REACH]
  for (let i = 1; i < y.length; i++) {
    const isBeside = x[i] === x[i - 1] && (pen.y(y[i]) - py) * (pen.y(y[i - 1]) - py) <= 0 && pen.box.contains(pen.x(x[i]), pen.y(y[i]))
    if (isBeside && Math.abs(pen.x(x[i]) - px) < least) [tip, least] = [i, Math.abs(pen.x(x[i]) - px)]
  }
  return tip
}

function cellText(pen, mark, time, [px, py]) {
  const [left, right, bottom, top] = mark.extent.map((edge, i) => (i < 2 ? pen.x(edge) : pen.y(edge)))
  const [rows, columns] = mark.values.shape.slice(-2)
  const [column, row] = [Math.floor((columns * (px - left)) / (right - left)), Math.floor((rows * (bottom - py)) / (bottom - top))]
  if (column < 0 || column >= columns || row < 0 || row >= rows) return null
  const level = frameOf(mark, mark.values, time, 2)[row * columns + column]
  if (level === UNDEFINED_LEVEL) return null
  if (mark.true_y) return spelt(mark.true_y[row * columns + column])
  const [low, high] = mark.limits
  return `about ${(low + (level / (UNDEFINED_LEVEL - 1)) * (high - low)).toFixed(2)}`
}

// The x, and a row for each curve there; or else the nearest point, or the place itself.
function reading(pen, plot, time, at) {
  const marks = plot.marks.filter((mark) => !mark.is_decoration)
  const points = marks
    .filter(({ kind }) => kind === "line" || kind === "dots")
    .map((mark) => nearestPoint(pen, mark, time, at, plot.square))
    .filter(Boolean)
  const [nearest] = points.toSorted((a, b) => a.distance - b.distance)
  const images = marks.filter(({ kind, smooth }) => kind === "image" && !smooth)
  const cells = images.map((mark) => [null, mark.name || "value", cellText(pen, mark, time, at)]).filter((row) => row[2])
  const lead = (x) => (plot.x.label || plot.scrolls ? [[null, plot.x.label || "at", placeOn(plot.x, x + pen.origin, 6)]] : [])
  if (!nearest || cells.length || (!nearest.isCurve && nearest.distance > REACH)) {
    const height = plot.y.label && !isNamed(plot.y) ? [[null, plot.y.label, spelt(pen.yAt(at[1]), 3)]] : []
    return { points: [], rows: [...lead(Number(pen.xAt(at[0]).toPrecision(plot.scrolls ? 6 : 3))), ...height, ...cells] }
  }
  const anchor = nearest.isLevel ? (points.find((point) => point.isCurve && !point.isLevel) ?? nearest) : nearest
  const isBeside = (point) => point.isCurve && (point.isLevel || Math.abs(pen.x(point.x) - pen.x(anchor.x)) < 2)
  const beside = nearest.isCurve ? points.filter(isBeside) : [nearest]
  const farthest = beside.map(({ distance }) => distance).sort((a, b) => a - b)[MOST_ROWS - 1] ?? Infinity
  const shown = beside.filter(({ distance }) => distance <= farthest).slice(0, MOST_ROWS)
  // A thinned trace keeps the least and the greatest of each stretch, but not when in it they came.
  const stretch = ({ mark, index }) => {
    const start = mark.x[index - (index % 2)] + pen.origin
    return [
      [null, plot.x.label ? `${plot.x.label}, a peak in` : "a peak in", [start, start + mark.stretch].map((x) => placeOn(plot.x, x, 7)).join(" to ")],
    ]
  }
  const when = anchor.mark.stretch && !anchor.isLevel ? stretch(anchor) : lead(measuredAt(anchor, time)[0])
  const named = ({ colour }) => marks.find((other) => other.colour === colour && (other.name || other.label))
  const nameOf = (mark) => mark.name || mark.label || named(mark)?.name || named(mark)?.label || plot.y.label || "value"
  return {
    points: shown,
    rows: [...when, ...shown.map((point) => [point.mark, nameOf(point.mark), spelt(measuredAt(point, time)[1])])],
  }
}

export class Pointer {
  constructor(card) {
    this.card = card
    this.rings = h("div.rings")
    this.values = h("div.values", { hidden: true })
    const { surface } = card
    Object.assign(surface, { tabIndex: 0, role: "application", ariaDescription: KEYS })
    surface.append(this.rings)
    card.element.append(this.values)
    const follow = (event) => this.moveTo(card.pixelOf(event))
    surface.addEventListener("pointerdown", follow)
    surface.addEventListener("pointermove", (event) => (event.buttons && event.pointerType === "mouse" ? this.moveTo(null) : follow(event)))
    surface.addEventListener("pointerleave", ({ pointerType }) => pointerType === "touch" || this.moveTo(null))
    surface.addEventListener("pointercancel", () => this.moveTo(null))
    // After a click the arrows still step the playhead.
    surface.addEventListener("focus", () => (this.isKeyed = surface.matches(":focus-visible")) && this.step([0, 0]))
    surface.addEventListener("blur", () => Object.assign(this, { isKeyed: false }).moveTo(null))
    surface.addEventListener("keydown", (event) => this.onKey(event))
  }

  onKey(event) {
    const { card, at } = this
    const action = ARROWS[event.key]
      ? () => this.step(ARROWS[event.key])
      : {
          Enter: () => card.click(at),
          "+": () => card.zoom(at, 0.7),
          "=": () => card.zoom(at, 0.7),
          "-": () => card.zoom(at, 1 / 0.7),
          0: () => card.refit(),
        }[event.key]
    if (!action || !this.isKeyed || event.ctrlKey || event.metaKey || event.altKey) return
    event.preventDefault()
    event.stopPropagation()
    action()
  }

  step([across, down]) {
    const { left, right, top, bottom } = this.card.view.frame.bbox
    const [x, y] = this.at ?? [(left + right) / 2, (top + bottom) / 2]
    this.moveTo([
      clamp(x + (across * (right - left)) / STRIDES, left + 1, right - 1),
      clamp(y + (down * (bottom - top)) / STRIDES, top + 1, bottom - 1),
    ])
    this.values.ariaLive = "polite"
  }

  // The cursor of the keys goes with the plot. A mouse or a finger no longer points at that place.
  scrolled() {
    if (this.isKeyed) this.show()
    else if (this.at) this.moveTo(null)
  }

  moveTo(at) {
    this.at = at && this.card.view.frame.bbox.contains(...at) ? at : null
    this.values.ariaLive = "off"
    this.card.onPoint?.(this.at && this.card.placeAt(this.at))
    this.show()
  }

  show() {
    const { at, card, values } = this
    if (!at && values.hidden && !this.rings.firstChild) return
    const pen = at && card.plot && card.pen(card.moving.getContext("2d"), card.time)
    const { points, rows } = pen && !card.onPoint ? reading(pen, card.plot, card.time, at) : { points: [], rows: [] }
    const ring = (x, y, colour) => h("i", { style: `left: ${x}px; top: ${y}px; color: var(--${colour})` })
    const inSight = points.filter(({ x, y }) => pen.box.contains(pen.x(x), pen.y(y)))
    const cursor = pen && this.isKeyed ? [h("b", { style: `left: ${at[0]}px; top: ${at[1]}px` })] : []
    this.rings.replaceChildren(...inSight.map(({ mark, x, y }) => ring(pen.x(x), pen.y(y), mark.colour)), ...cursor)
    values.hidden = !rows.length
    if (values.hidden) return
    const swatch = (mark) => mark && h(mark.dashed ? "i.dashed" : "i", { style: `color: var(--${mark.colour})` })
    values.replaceChildren(...rows.flatMap(([mark, name, text]) => [h("span.key", {}, swatch(mark), name), h("b", {}, text)]))
    const [{ left, top }, { offsetWidth: width, offsetHeight: height }] = [card.surface.getBoundingClientRect(), values]
    const beside = left + at[0] + 16 + width < innerWidth ? 16 : -16 - width
    values.style.left = `${Math.max(4, left + at[0] + beside)}px`
    values.style.top = `${clamp(top + at[1] - height - 10, 4, innerHeight - height - 4)}px`
  }
}
