// Assembles the frame that every lab shares.
import { Controls } from "./controls.js"
import { h, refill, segments, setText } from "./dom.js"
import { Uploader } from "./files.js"
import { ServerLine } from "./line.js"
import { makePalette } from "./marks.js"
import { unpack } from "./packet.js"
import { Card } from "./plot.js"
import { Sounds } from "./sounds.js"
import { Transport } from "./transport.js"

const DESK = "eigenscope-desk"
const MODES = [
  ["rerun", "Re-run", "A slider recomputes the whole run on the same random draws. The playhead stays."],
  ["live", "Live", "A slider acts from the playhead on, and the algorithm keeps its state. Sizes and the seed restart the run."],
]

class Frame {
  constructor(model) {
    const send = (request) => {
      this.element.dataset.settled = false
      model.send_msg(request)
    }
    this.line = new ServerLine(send, () => this.transport.time, () => this.sayWorking())
    this.transport = new Transport((time, read) => this.follow(time, read))
    this.controls = new Controls((name, value) => this.set(name, value))
    this.cards = model.get_child("figures").map((element, i) => new Card(element, model.figures[i], (click) => this.line.ask({ click })))
    this.sounds = new Sounds()
    this.modes = h("div.segments", { role: "group", ariaLabel: "What a slider does" })
    this.views = h("div.segments", { role: "group", ariaLabel: "View" })
    this.presets = h("select", { ariaLabel: "Presets", onchange: () => this.line.ask({ preset: this.presets.value }) })
    this.sentence = h("p.sentence", { role: "status" })
    this.notices = h("p.notices")
    this.plots = h("div.plots", {}, ...this.cards.map((card) => card.element))
    this.table = h("div.card.table", { hidden: true })
    this.progress = h("div.progress", { role: "progressbar", ariaLabel: "Computing", hidden: true })
    this.sources = h("div.segments.sources", { role: "group", ariaLabel: "Data", hidden: true })
    this.actions = h("div.actions")
    this.opener = h("button", { onclick: () => this.uploader.choose() }, "Open a file…")
    const reset = h("button", { onclick: () => this.line.ask({ preset: "" }) }, "Reset")
    this.element = h("div.frame", {},
      h("aside.side", {}, h("div.head", {}, this.presets, this.opener, reset, this.modes, this.sources), this.controls.element),
      h("div.show", {}, h("div.top", {}, this.sentence, this.views), this.notices, this.plots, this.table, this.sounds.element, this.actions,
        h("div.card.bar", {}, this.progress, this.transport.element, h("div.equation", {}, model.get_child("equation")))))
    this.uploader = new Uploader(this.element, (...news) => this.say(...news), (uploaded) => this.line.ask({ uploaded }))
    this.plots.before(this.uploader.invitation, this.uploader.input)
    this.setMode("rerun")
  }

  setMode(mode) {
    this.mode = mode
    fillSegments(this.modes, MODES, mode, (chosen) => this.setMode(chosen))
  }

  setTheme() {
    const dark = matchMedia("(prefers-color-scheme: dark)").matches
    this.element.dataset.theme = document.documentElement.dataset.theme ?? (dark ? "dark" : "light")
    this.palette = null
    if (this.picture) this.draw(false)
  }

  set(name, value) {
    this.line.ask({ set: { [name]: value }, at: this.mode === "live" ? this.transport.liveAt : null })
  }

  say(text, tone, progress = 1) {
    this.progress.hidden = progress >= 1
    this.progress.style.width = `${100 * progress}%`
    setText(this.sentence, text)
    this.sentence.dataset.tone = tone
  }

  sayWorking() {
    this.say("Working… A method is compiled on its first use, which takes a few seconds.", "neutral")
  }

  receive(packet) {
    const { picture, controls, presets } = packet
    const view = controls.find(({ name }) => name === "view")
    const subject = JSON.stringify([picture?.subject, view?.value, packet.restarts])
    const fresh = subject !== this.subject
    this.changes = packet.changes
    const opened = this.line.inFlight?.uploaded && packet.number === this.line.number
    this.showDesk(packet, opened)
    this.line.answered(packet.number)
    this.views.hidden = !view
    if (view) fillSegments(this.views, view.options, view.value, (value) => this.line.ask({ set: { view: value } }))
    refill(this.presets, presets, () => [h("option", { hidden: true }, "Presets…"), ...presets.map((name) => h("option", {}, name))])
    this.presets.selectedIndex = 0
    this.controls.describe(controls.filter((spec) => spec !== view), picture?.hints ?? this.controls.hints ?? {})
    this.showValues()
    this.plots.classList.toggle("stale", !picture)
    if (packet.refusal) this.say(packet.refusal, "bad", picture?.progress)
    else this.say(picture?.sentence ?? packet.error, picture?.tone ?? "bad", picture?.progress)
    setText(this.notices, [packet.refusal && (picture?.sentence ?? packet.error), ...packet.notices, ...(picture?.notices ?? [])].join(" ").trim())
    this.isFailed = !picture
    if (picture) {
      Object.assign(this, { picture, subject })
      this.transport.setTimeline(picture.timeline, packet.changes)
      this.draw(fresh)
      if (fresh) this.transport.restart()
    }
    this.announce(packet.number)
  }

  showDesk({ desk, lab, refusal }, opened) {
    this.element.dataset.lab = lab
    this.uploader.desk = desk
    if (!desk) return
    sessionStorage.setItem(DESK, desk.token)
    if (opened && !refusal && lab !== "recording") location.assign("recording")
    this.sources.hidden = !desk.title || lab === "recording"
    fillSegments(this.sources, [[false, "Simulation"], [true, desk.title, desk.title]], desk.inUse, (own) => this.line.ask({ own }))
  }

  draw(fresh) {
    const { plots, columns, rows, timeline, table, actions, equation } = this.picture
    this.uploader.invitation.hidden = plots.length > 0
    this.plots.hidden = this.transport.element.hidden = !plots.length
    this.element.querySelector(".equation").hidden = !equation
    this.actions.hidden = !actions.length
    refill(this.actions, actions, () => actions.map(({ label, values, address }) =>
      h("button.primary", { onclick: () => (address ? location.assign(address) : this.line.ask({ set: values })) }, label)))
    const tracks = (weights) => weights.map((weight) => `minmax(0, ${weight}fr)`).join(" ")
    this.plots.style.gridTemplate = `${tracks(rows)} / ${tracks(columns)}`
    this.palette ??= makePalette(this.element)
    this.cards.forEach((card, i) => card.show(plots[i], timeline, this.palette, fresh))
    this.sounds.show(this.picture.sounds)
    this.table.hidden = !table
    refill(this.table, table, () => (table ? [buildTable(table)] : []))
    this.transport.seek(this.transport.time)
  }

  follow(time, read) {
    for (const card of this.cards) {
      card.paint(time)
      if (read) card.read(time)
    }
    if (read && this.changes?.length) this.showValues()
    const window = this.picture?.timeline.window
    if (window && (time < window[0] || time > window[1]) && this.line.isIdle && !this.isFailed) this.line.ask({})
  }

  showValues() {
    const { time, timeline } = this.transport
    const due = this.changes.filter(([at]) => at <= time + timeline.end / 150 + 1e-3)
    this.controls.show(Object.fromEntries(due.map(([, name, value]) => [name, value])), this.line.unanswered)
  }

  // Tells whoever listens, once every card has painted, which request is on the screen.
  announce(number) {
    if (this.cards.some((card) => card.plot && card.awaited)) return requestAnimationFrame(() => this.announce(number))
    const settled = this.line.isIdle && this.progress.hidden
    Object.assign(this.element.dataset, { shown: number, settled })
    this.element.dispatchEvent(new CustomEvent("eigenscope:shown", { bubbles: true, composed: true, detail: { number, settled } }))
  }

  onKey(event) {
    const [target] = event.composedPath()
    if (target.matches?.("input, select, textarea, summary, a") || event.ctrlKey || event.metaKey || event.altKey) return
    const action = {
      " ": target.matches?.("button") ? null : () => this.transport.toggle(),
      ArrowRight: () => this.transport.step(1),
      ArrowLeft: () => this.transport.step(-1),
      Home: () => this.transport.restart(),
    }[event.key]
    if (!action) return
    event.preventDefault()
    action()
  }
}

function fillSegments(element, options, chosen, choose) {
  refill(element, options, () => segments(options, chosen, choose))
  options.forEach(([value], i) => (element.children[i].ariaPressed = String(value === chosen)))
}

function buildTable({ header, rows, colours }) {
  const swatch = (colour) => (colour ? h("span.key", {}, h("i", { style: `color: var(--${colour})` })) : null)
  return h("table", {},
    h("tr", {}, ...header.map((cell) => h("th", {}, cell))),
    ...rows.map((row, i) => h("tr", {}, ...row.map((cell, j) => h("td", {}, j ? null : swatch(colours[i]), cell)))))
}

export function render({ model }) {
  const frame = new Frame(model)
  const themeWatcher = new MutationObserver(() => frame.setTheme())
  const onKey = (event) => frame.onKey(event)
  frame.setTheme()
  themeWatcher.observe(document.documentElement, { attributeFilter: ["data-theme"] })
  document.addEventListener("keydown", onKey)
  model.on("packet", () => frame.receive(unpack(model.packet)))
  model.on("remove", () => {
    themeWatcher.disconnect()
    document.removeEventListener("keydown", onKey)
    frame.transport.setPlaying(false)
    frame.sounds.stop()
  })
  frame.line.ask({ desk: sessionStorage.getItem(DESK) })
  return frame.element
}
