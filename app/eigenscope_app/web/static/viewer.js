// Shows and plays pictures: the sentence, the plots, the transport bar and the equation. It needs no server.
import { h, refill, setText } from "./dom.js"
import { makePalette } from "./marks.js"
import { Card } from "./plot.js"
import { Sounds } from "./sounds.js"
import { Transport } from "./transport.js"

// In pixels of ordinary type. Where a view's grid would give a plot less, its plots stack.
const LEAST_WIDTH = 200

export class Viewer {
  // `figures` are pairs of an element and its Bokeh view.
  constructor(figures, { onClick, onMove }) {
    this.transport = new Transport((time, read) => {
      for (const card of this.cards) {
        card.paint(time)
        if (read) card.read(time)
      }
      onMove(time, read)
    })
    this.cards = figures.map(([element, figure]) => new Card(element, figure, onClick))
    this.sounds = new Sounds()
    this.sentence = h("p.sentence", { role: "status" })
    this.top = h("div.top", {}, this.sentence)
    this.notices = h("p.notices", { tabIndex: 0 })
    this.plots = h("div.plots", {}, ...this.cards.map((card) => card.element))
    const watcher = new ResizeObserver(() => requestAnimationFrame(() => this.arrange()))
    for (const element of [this.plots, ...this.cards.map((card) => card.caption)]) watcher.observe(element)
    this.table = h("div.card.table", { hidden: true, tabIndex: 0, role: "region", ariaLabel: "Results" })
    this.progress = h("div.progress", { role: "progressbar", ariaLabel: "Computing", hidden: true })
    this.equation = h("div.equation", { role: "math" })
    this.formula = h("div.formula", {}, this.equation)
    this.bar = h("div.card.bar", {}, this.progress, this.transport.element, this.formula)
    this.element = h("div.show", {}, this.top, this.notices, this.plots, this.table, this.sounds.element, this.bar)
    this.transport.element.hidden = true // until there is something to play
    this.element.addEventListener("scroll", () => {
      for (const card of this.cards) card.pointer.scrolled()
    })
    this.element.addEventListener("focusin", ({ target }) => target.matches(":focus-visible") && this.uncover(target))
  }

  say(text, tone, progress = 1) {
    setText(this.sentence, text)
    this.sentence.dataset.tone = tone
    this.progress.hidden = progress >= 1
    this.progress.style.width = `${100 * progress}%`
  }

  // `fresh` drops the zoom.
  show(picture, changes, fresh) {
    this.picture = picture
    this.say(picture.sentence, picture.tone, picture.progress)
    this.transport.setTimeline(picture.timeline, changes)
    this.draw(fresh)
  }

  restyle() {
    this.palette = null
    if (this.picture) this.draw(false)
  }

  draw(fresh) {
    const { plots, columns, rows, timeline, table, sounds, equation, typeset } = this.picture
    const tracks = (weights, least) => weights.map((weight) => `minmax(${least}, ${weight}fr)`).join(" ")
    this.plots.hidden = this.transport.element.hidden = !plots.length
    this.plots.style.gridTemplate = `${tracks(rows, "min-content")} / ${tracks(columns, 0)}`
    this.palette ??= makePalette(this.element)
    for (const [i, card] of this.cards.entries()) card.show(plots[i], timeline, this.palette, fresh)
    const grid = JSON.stringify([columns, rows, this.palette.type, plots.map((plot) => [plot.columns, plot.rows, plot.y.ticks?.length])])
    if (grid !== this.grid) this.arrange()
    this.grid = grid
    this.sounds.show(sounds)
    showTable(this.table, table)
    this.equation.hidden = !equation
    this.equation.ariaLabel = equation
    refill(this.equation, equation, () => (typeset.length ? [parseFormula(typeset)] : [equation]))
    this.transport.seek(this.transport.time)
  }

  arrange() {
    const width = this.element.offsetWidth
    if (!this.palette || !width) return
    const { plots, columns } = this.picture
    const sum = (weights) => weights.reduce((a, b) => a + b, 0)
    const rising = columns.toSorted((a, b) => a - b)
    const narrowest = Math.min(...plots.map((plot) => sum(rising.slice(0, plot.columns)))) / sum(columns)
    this.plots.classList.toggle("stacked", narrowest * width < LEAST_WIDTH * this.palette.type)
    // Left to size itself, a grid would keep the rows' proportions, and scroll where it could have fitted.
    const { scrollTop } = this.element
    this.plots.style.minHeight = 0
    if (this.plots.scrollHeight > this.plots.clientHeight) this.plots.style.minHeight = `${this.plots.scrollHeight}px`
    this.element.scrollTop = scrollTop
  }

  // A browser takes what lies behind the bar for visible, and does not scroll to it.
  uncover(target) {
    const covers = [this.bar, ...this.bar.children].filter((each) => each.offsetHeight && getComputedStyle(each).position === "sticky")
    if (covers.some((each) => each.contains(target))) return
    const { top, bottom } = target.getBoundingClientRect()
    const behind = bottom + 8 - Math.min(...covers.map((each) => each.getBoundingClientRect().top))
    if (behind > 0) this.element.scrollTop += Math.min(behind, top - this.element.getBoundingClientRect().top)
  }

  get isPainted() {
    return !this.cards.some((card) => card.plot && card.awaited)
  }

  onKey(event) {
    const action = {
      " ": () => this.transport.toggle(),
      ArrowRight: () => this.transport.step(1),
      ArrowLeft: () => this.transport.step(-1),
      Home: () => this.transport.restart(),
    }[event.key]
    if (!action || !isShortcut(event)) return
    event.preventDefault()
    action()
  }
}

export function parseFormula(bytes) {
  const formula = new DOMParser().parseFromString(new TextDecoder().decode(bytes), "image/svg+xml").documentElement
  formula.style.width = `calc(var(--type) * ${formula.getAttribute("width")}px)`
  return formula
}

// A control keeps the keys that it has a use for.
export function isShortcut(event) {
  const [target] = event.composedPath()
  const users =
    {
      " ": "button, summary, select, input:not([type=range])",
      Escape: "",
      p: "select, [type=text]",
    }[event.key === "P" ? "p" : event.key] ?? "input, select"
  const isTaken = target.closest?.(["textarea, [contenteditable], dialog, .menu[open]", users].filter(Boolean).join())
  return !isTaken && !event.defaultPrevented && !event.ctrlKey && !event.metaKey && !event.altKey
}

export function showTable(element, table) {
  const swatch = (colour) => (colour ? h("span.key", {}, h("i", { style: `color: var(--${colour})` })) : null)
  element.hidden = !table
  refill(element, table ?? null, () =>
    !table
      ? []
      : [
          h(
            "table",
            {},
            h("tr", {}, ...table.header.map((cell) => h(cell ? "th" : "td", {}, cell))),
            ...table.rows.map((row, i) => h("tr", {}, ...row.map((cell, j) => h("td", {}, j ? null : swatch(table.colours[i]), cell)))),
          ),
        ],
  )
}
