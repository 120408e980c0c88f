// The tools that every lab has: lessons, slow motion, pinning, the map, sharing and presenting.
import { h, refill } from "./dom.js"
import { Opener } from "./opening.js"
import { Share } from "./share.js"
import { TunePanel } from "./tune.js"
import { isShortcut } from "./viewer.js"

// In pixels. In a narrower frame, the map and the mathematics together would leave the plots no room.
const ROOM_FOR_BOTH_PANELS = 1500

function menu(label, onOpen) {
  const [summary, list] = [h("summary", {}, label), h("div.card")]
  const element = h("details.menu", { ontoggle: () => element.open && onOpen(list) }, summary, list)
  const close = () => {
    element.open = false
    if (list.matches(":focus-within")) summary.focus()
  }
  // Before the button acts, so that a dialog which it opens gives the focus back to the menu's name.
  list.addEventListener("click", ({ target }) => target.closest("button") && close(), { capture: true })
  element.addEventListener("keydown", (event) => {
    if (event.key !== "Escape" || !element.open) return
    event.preventDefault()
    close()
  })
  element.addEventListener("focusout", ({ relatedTarget }) => relatedTarget && !element.contains(relatedTarget) && (element.open = false))
  document.addEventListener("pointerdown", (event) => event.composedPath().includes(element) || (element.open = false))
  return element
}

export class Tools {
  constructor(frame, mapFigure) {
    this.frame = frame
    this.opener = new Opener(frame)
    this.tune = new TunePanel(frame, mapFigure)
    this.terms = h("div.terms", { hidden: true, tabIndex: 0, role: "region", ariaLabel: "One update, term by term" })
    this.share = new Share(frame, this.tune, this.opener)
    this.explaining = frame.openRequests("terms", (packet) => this.receiveTerms(packet))
    const toggle = (label, title, act) =>
      h(
        "button",
        {
          title,
          ariaPressed: "false",
          onclick: ({ target }) => {
            target.ariaPressed = String(target.ariaPressed !== "true")
            act(target.ariaPressed === "true")
          },
        },
        label,
      )
    this.pin = toggle("Pin", "Keep this run as a ghost under the next ones", (pin) => frame.ask({ pin }))
    this.present = toggle("Present", "Large type, with the controls folded away (P). Space plays, and the arrows step.", (on) =>
      this.setPresenting(on),
    )
    this.slow = toggle("Slow motion", "One update, term by term, at the playhead", (on) => this.setExplaining(on))
    this.mapping = toggle("Tune", "A map of a score over one or two sliders", (on) => {
      if (on && this.isNarrow) frame.mathematics.setOpen(false)
      this.tune.setOpen(on)
    })
    frame.mathematics.toggle.addEventListener("click", () => {
      if (this.isNarrow && this.mapping.ariaPressed === "true") this.mapping.click()
    })
    this.unfold = toggle("Controls", "Keep the controls beside the plots", (on) => frame.element.classList.toggle("unfolded", on))
    this.unfold.className = "unfold"
    this.element = h(
      "div.tools",
      { role: "group", ariaLabel: "Tools" },
      this.unfold,
      menu("Lessons", (list) => this.opener.listLessons(list)),
      this.slow,
      this.pin,
      this.mapping,
      menu("Share", (list) => this.share.fill(list)),
      this.present,
    )
    this.element.classList.toggle("in-header", frame.ownsPage)
    frame.viewer.element.prepend(this.element)
    frame.viewer.bar.append(this.terms)
    frame.addEventListener("packet", () => {
      this.pin.ariaPressed = String(Boolean(frame.packet.pinned))
      // A stream has no finished run to step through, keep or repeat.
      for (const tool of [this.slow, this.pin, this.mapping]) {
        tool.hidden = frame.packet.isEndless
        if (tool.hidden && tool !== this.pin && tool.ariaPressed === "true") tool.click()
      }
      this.explain()
    })
    frame.addEventListener("moved", () => this.explain())
  }

  get isNarrow() {
    return this.frame.element.offsetWidth < ROOM_FOR_BOTH_PANELS
  }

  begin() {
    this.opener.begin()
  }

  setExplaining(on) {
    this.terms.hidden = !on
    const { transport } = this.frame.viewer
    transport.isSlow = on
    if (on) transport.pauseAt(transport.time)
  }

  explain() {
    if (!this.terms.hidden) this.explaining.ask({})
  }

  receiveTerms({ error, terms }) {
    const matrix = (cells) =>
      h("div.matrix", { style: `grid-template-columns: repeat(${cells[0].length}, auto)` }, ...cells.flat().map((cell) => h("span", {}, cell)))
    refill(this.terms, error ?? terms, () =>
      error ? [h("p", {}, error)] : terms.map(({ label, cells }) => h("div.term", {}, h("b", {}, label), matrix(cells))),
    )
  }

  setPresenting(on) {
    this.frame.element.classList.toggle("presenting", on)
    this.present.blur()
    this.frame.restyle()
  }

  onKey(event) {
    const wanted = (event.key.toLowerCase() === "p" || (event.key === "Escape" && this.present.ariaPressed === "true")) && isShortcut(event)
    if (wanted) this.present.click()
    return wanted
  }
}
