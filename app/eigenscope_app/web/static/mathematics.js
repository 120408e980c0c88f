// The panel that folds out beside the plots: model, cost, update, symbols, scores and source.
import { h } from "./dom.js"
import { parseFormula } from "./viewer.js"

// In the order of SYMBOLS in web/typeset.py.
const PARAMETERS = ["eta", "beta", "tau", "mu", "alpha", "weights"]
const NEAR = 3

function formulaOf({ latex, lines }) {
  return latex ? h("div.set", { role: "math", ariaLabel: latex }, ...(lines.length ? lines.map(parseFormula) : [latex])) : null
}

function pointedSymbol({ target, x, y }) {
  for (const glyph of target.closest("[role=math]")?.querySelectorAll('[fill^="#c76f0"]') ?? []) {
    const { left, right, top, bottom } = glyph.getBoundingClientRect()
    if (x > left - NEAR && x < right + NEAR && y > top - NEAR && y < bottom + NEAR) return PARAMETERS[glyph.getAttribute("fill").at(-1)]
  }
  return target.closest("[data-parameter]")?.dataset.parameter
}

export class MathematicsPanel {
  // `ask` is called when the panel wants its content, which comes to `show`.
  constructor(holder, viewer, controls, ask) {
    Object.assign(this, { controls, ask })
    this.toggle = h("button", { hidden: true, ariaExpanded: "false", onclick: () => this.setOpen(this.element.hidden) }, "Mathematics")
    this.element = h("aside.card.mathematics", { hidden: true, tabIndex: 0, ariaLabel: "The mathematics" })
    viewer.formula.append(this.toggle)
    holder.append(this.element)
    for (const element of [this.element, viewer.equation]) {
      element.onpointermove = element.onpointerdown = (event) => this.light(pointedSymbol(event))
      element.onpointerleave = ({ pointerType }) => pointerType === "touch" || this.light(null)
    }
    this.element.addEventListener("focusin", (event) => this.light(pointedSymbol(event)))
    this.element.addEventListener("focusout", () => this.light(null))
  }

  setOpen(isOpen) {
    this.element.hidden = !isOpen
    this.toggle.ariaExpanded = String(isOpen)
    this.refresh()
  }

  // `subject` is whatever the content depends on.
  follow(subject, hasEquation) {
    this.subject = subject
    this.toggle.hidden = !hasEquation
    this.refresh()
  }

  refresh() {
    if (this.element.hidden || this.subject === this.shown) return
    this.shown = this.subject
    this.ask()
  }

  light(parameter) {
    if (parameter === this.lit) return
    this.lit = parameter
    for (const { name, sets } of this.controls.specs) {
      const { element } = this.controls.widgets.get(name)
      if (!element.classList.toggle("lit", Boolean(parameter) && sets === parameter)) continue
      element.closest("details")?.setAttribute("open", "")
      // Only the list of controls may move: the page would take the symbol from under the pointer.
      const groups = this.controls.element
      const scroller = getComputedStyle(groups).overflowY === "visible" ? groups.parentElement : groups
      const [list, own] = [scroller, element].map((each) => each.getBoundingClientRect())
      scroller.scrollTop += Math.max(0, own.bottom - list.bottom) + Math.min(0, own.top - list.top)
    }
  }

  show({ error, title, statements, symbols, scores, source }) {
    const part = (entry) => [h("h3", {}, entry.name), formulaOf(entry), entry.words ? h("p", {}, entry.words) : null]
    const row = (symbol) => {
      const element = h("li", {}, formulaOf(symbol), h("span", {}, symbol.words))
      if (symbol.parameter) Object.assign(element, { tabIndex: 0 }).dataset.parameter = symbol.parameter
      return element
    }
    const close = h("button", { ariaLabel: "Close the mathematics" }, "✕")
    close.onclick = () => {
      this.setOpen(false)
      this.toggle.focus()
    }
    const parts = error
      ? [h("p", {}, error)]
      : [
          ...statements.flatMap(part),
          h("h3", {}, "The symbols"),
          h("ul", {}, ...symbols.map(row)),
          ...(source ? [h("h3", {}, "The source"), h("p", {}, source)] : []),
          h("h2", {}, "What is plotted"),
          ...scores.flatMap(part),
        ]
    this.element.replaceChildren(h("div.heading", {}, h("h2", {}, title ?? "The mathematics"), close), ...parts.filter(Boolean))
  }
}
