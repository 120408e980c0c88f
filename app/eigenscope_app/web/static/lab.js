// The frame that every lab shares: the controls and the viewer, joined to the server.
import { Controls } from "./controls.js"
import { fillSegments, h, refill, setText } from "./dom.js"
import { Editor } from "./editor.js"
import { Endless } from "./endless.js"
import { Uploader } from "./files.js"
import { MathematicsPanel } from "./mathematics.js"
import { RacerTuning } from "./racers.js"
import { Address, Requests } from "./requests.js"
import { SourcePanel } from "./source.js"
import { showTable, Viewer } from "./viewer.js"

const MODES = [
  ["rerun", "Re-run", "A slider recomputes the whole run on the same random draws. The playhead stays."],
  ["live", "Live", "A slider acts from the playhead on, and the algorithm keeps its state. Sizes and the seed restart the run."],
]
const MODE_KEY = "eigenscope-mode"
const WORKING = "Working… A method is compiled on its first use, which takes a few seconds."

export class Frame extends EventTarget {
  constructor(send, figures, ownsPage) {
    super()
    Object.assign(this, { send, ownsPage, topics: {}, address: new Address(ownsPage) })
    this.requests = this.openRequests(
      "picture",
      (...answer) => this.receive(...answer),
      () => this.isCutOff || this.viewer.say(WORKING, "neutral"),
    )
    this.viewer = new Viewer(figures, { onClick: (click) => this.ask({ click }), onMove: (time, read) => this.follow(time, read) })
    this.controls = new Controls((name, value) =>
      this.ask({ set: { [name]: value }, at: this.mode === "live" ? this.viewer.transport.liveAt : null }),
    )
    this.modes = h("div.segments", { role: "group", ariaLabel: "What a slider does" })
    this.views = h("div.segments.views", { role: "group", ariaLabel: "View", hidden: true })
    this.source = new SourcePanel((request) => this.ask(request))
    this.presets = h("select", { ariaLabel: "Presets", onchange: () => this.takePreset() })
    this.actions = h("div.actions", { hidden: true })
    this.pinned = h("div.table.pinned", { hidden: true, tabIndex: 0, role: "region", ariaLabel: "The pinned run" })
    const opener = h("button", { onclick: () => this.uploader.choose() }, "Open a file…")
    const reset = h("button", { onclick: () => this.ask({ preset: "" }) }, "Reset")
    this.side = h(
      "aside.side",
      { ariaLabel: "Controls" },
      h("div.head", {}, this.presets, opener, reset, this.modes, this.source.element),
      this.controls.element,
      this.pinned,
    )
    this.element = h("div.frame", { tabIndex: -1 }, this.side, this.viewer.element)
    this.uploader = new Uploader(
      ownsPage ? document.documentElement : this.element,
      this.element,
      (...news) => this.viewer.say(...news),
      (uploaded) => this.ask({ uploaded }),
    )
    this.viewer.top.append(this.views)
    this.viewer.plots.before(this.uploader.invitation, this.uploader.input)
    this.viewer.bar.before(this.actions)
    this.editor = new Editor(this)
    const explaining = this.openRequests("mathematics", (packet) => this.mathematics.show(packet))
    this.mathematics = new MathematicsPanel(this.element, this.viewer, this.controls, () => explaining.ask({}))
    this.endless = new Endless(this)
    this.racers = new RacerTuning(this)
    this.setMode((this.address.isRevisited && sessionStorage.getItem(MODE_KEY)) || "rerun")
  }

  openRequests(topic, receive, onSlow = () => {}) {
    const tab = () => (this.ownsPage && !this.packet ? eigenscopeTab.claim() : null)
    const send = (request) => this.send({ ...request, topic, tab: tab(), playhead: this.viewer.transport.time })
    return (this.topics[topic] = new Requests(send, receive, onSlow))
  }

  route(packet) {
    if (packet.topic === "rules") this.ask({})
    else this.topics[packet.topic].answered(packet)
  }

  ask(request) {
    this.element.dataset.settled = false
    if (Object.keys(request).length) this.racers.cancel()
    // Of several edits that wait, only the last matters.
    if ("type" in request && "type" in (this.requests.waiting.at(-1) ?? {})) this.requests.waiting.pop()
    this.requests.ask(!this.requests.number && this.address.isRevisited ? { ...request, revisit: true } : request)
  }

  takePreset() {
    this.ask({ preset: this.presets.value })
    this.presets.selectedIndex = 0
  }

  setMode(mode) {
    this.mode = mode
    if (this.ownsPage) sessionStorage.setItem(MODE_KEY, mode)
    fillSegments(this.modes, MODES, mode, (chosen) => this.setMode(chosen))
  }

  setTheme() {
    const { documentElement, body } = document
    const dark = body.dataset.jpThemeLight ? body.dataset.jpThemeLight === "false" : matchMedia("(prefers-color-scheme: dark)").matches
    this.element.dataset.theme = this.ownsPage ? documentElement.dataset.theme : dark ? "dark" : "light"
    this.restyle()
  }

  restyle() {
    this.viewer.restyle()
    this.dispatchEvent(new Event("restyle"))
  }

  receive(packet, request) {
    const { picture, controls, presets, refusal } = packet
    const { viewer } = this
    const view = controls.find(({ name }) => name === "view")
    const subject = JSON.stringify([picture?.subject, view?.value, packet.restarts])
    this.packet = packet
    if (packet.query) this.address.set(packet.query, !packet.awaitsLink)
    this.showTab(packet)
    this.views.hidden = !view
    this.modes.hidden = !packet.isLive
    if (view) fillSegments(this.views, view.options, view.value, (value) => this.ask({ set: { view: value } }))
    refill(this.presets, presets, () => [h("option", { hidden: true, selected: true }, "Presets…"), ...presets.map((name) => h("option", {}, name))])
    this.controls.describe(
      // A lesson names its controls, so there one that does not apply stays, with the reason.
      controls.filter((spec) => spec !== view && spec.name !== "update" && (this.only?.includes(spec.name) ?? !spec.reason)),
      picture?.hints ?? this.controls.hints ?? {},
      Boolean(this.only),
    )
    this.showValues()
    this.endless.receive(packet)
    this.editor.receive(packet, request)
    if (picture) this.mathematics.follow(JSON.stringify([view?.value, picture.equation]), Boolean(picture.equation))
    showTable(this.pinned, packet.pinned)
    viewer.plots.classList.toggle("stale", !picture)
    setText(viewer.notices, [refusal && (picture?.sentence ?? packet.error), ...packet.notices, ...(picture?.notices ?? [])].join(" ").trim())
    if (picture) {
      const fresh = subject !== this.subject
      this.subject = subject
      this.uploader.invitation.hidden = picture.plots.length > 0 || packet.isEndless
      this.showActions(picture.actions)
      viewer.show(picture, packet.changes, fresh)
      if (packet.isEndless) viewer.transport.pauseAt(0)
      else if (fresh) viewer.transport.begin()
    }
    if (refusal || !picture) viewer.say(refusal || packet.error, "bad", picture?.progress)
    this.dispatchEvent(new Event("packet"))
    this.announce(packet.number)
  }

  showTab(packet) {
    const { tab, lab, hasNewFile } = packet
    this.element.dataset.lab = lab
    this.uploader.tab = tab
    if (!tab) return
    eigenscopeTab.keep(tab)
    this.source.show(packet)
    if (hasNewFile && lab !== "recording" && !this.address.isLeaving) location.assign("recording")
  }

  showActions(actions) {
    this.actions.hidden = !actions.length
    // The buttons stay while their words change, so that Pause keeps the focus.
    refill(this.actions, actions.length, () => actions.map(() => h("button")))
    for (const [i, { label, values, request, address, topic }] of actions.entries()) {
      const button = this.actions.children[i]
      setText(button, label)
      button.className = i && request ? "" : "primary"
      button.onclick = () => (address ? location.assign(address) : topic ? this[topic].start() : this.ask(request ?? { set: values }))
    }
  }

  follow(time, read) {
    if (!this.packet) return
    if (read && this.packet.changes.length) this.showValues()
    if (read) this.dispatchEvent(new Event("moved"))
    const window = this.packet.picture?.timeline.window
    if (window && (time < window[0] || time > window[1]) && this.requests.isIdle) this.ask({})
  }

  showValues() {
    const { time, timeline } = this.viewer.transport
    const due = this.packet.changes.filter(([at]) => at <= time + timeline.end / 150 + 1e-3)
    this.controls.show(Object.fromEntries(due.map(([, name, value]) => [name, value])), this.requests.unanswered)
  }

  // Tells whoever listens, once every card has painted, which request is on the screen.
  announce(number) {
    if (!this.viewer.isPainted) return requestAnimationFrame(() => this.announce(number))
    const settled = this.requests.isIdle && this.viewer.progress.hidden && !this.racers.isRunning
    const { arrived } = this.viewer.transport.timeline
    Object.assign(this.element.dataset, { shown: number, settled })
    this.element.dispatchEvent(new CustomEvent("eigenscope:shown", { bubbles: true, composed: true, detail: { number, settled, arrived } }))
  }
}
