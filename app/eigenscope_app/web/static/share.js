// The list under Share, and the files that it asks the server for.
import { h } from "./dom.js"
import { save } from "./files.js"
import { HandoutDialog } from "./handout_dialog.js"

const FORMATS = { ".hea": "WFDB", ".fqrs": "WFDB", ".mqrs": "WFDB", ".tex": "LaTeX" }
const FIGURES = [".pdf", ".svg", ".png"]

export const item = (label, onclick) => h("button", { onclick }, label)

export class Share {
  constructor(frame, tune, opener) {
    Object.assign(this, { frame, tune, opener, handout: new HandoutDialog(frame) })
    const working = () => {
      this.isWorking = true
      frame.viewer.say("Preparing the file…", "neutral")
    }
    this.files = frame.openRequests("file", (packet) => this.receive(packet), working)
    this.plot = h("select", { ariaLabel: "Which plot" })
    this.columns = h("select", { ariaLabel: "Width" }, h("option", { value: 2 }, "Two columns"), h("option", { value: 1 }, "One column"))
    this.results = h("div.results")
  }

  // The label gives the first format, and each format has a button of its own.
  row(kind, label, endings, more = () => ({})) {
    const ask = (ending) => () => this.files.ask({ kind, ending, ...more() })
    const formats = endings.map((ending) => {
      const format = FORMATS[ending] ?? ending.slice(1).toUpperCase()
      return h("button.format", { ariaLabel: `${label} as ${format}`, onclick: ask(ending) }, format)
    })
    return h("div.formats", {}, item(label, ask(endings[0])), ...formats)
  }

  fill(list) {
    const { frame, plot } = this
    const { plots = [], table } = frame.packet.picture ?? {}
    const { isEndless, controls } = frame.packet
    const chosen = plot.selectedIndex
    plot.replaceChildren(...["All plots", ...plots.map(({ title }) => title)].map((title) => h("option", {}, title)))
    plot.selectedIndex = chosen > 0 && chosen <= plots.length ? chosen : 0
    const size = () => ({ plot: plot.selectedIndex ? plot.selectedIndex - 1 : null, columns: Number(this.columns.value) })
    const file = (kind, label) => item(label, () => this.files.ask({ kind }))
    const map = this.tune.finishedMap
    this.results.replaceChildren()
    this.files.ask({})
    list.replaceChildren(
      ...(frame.ownsPage ? [item("Copy the link", () => this.copyLink())] : []),
      item("Open a saved experiment…", () => frame.uploader.choose()),
      file("experiment", "Save the experiment (JSON)"),
      ...(isEndless ? [] : [item("Handout, as one HTML file…", () => this.handout.open(this.opener.panel.lesson))]),
      // Only a simulated stream can be made again.
      ...(isEndless && !controls.some(({ name }) => name === "seed") ? [] : [file("script", "Python script")]),
      h("hr"),
      h("div.formats", {}, plot, this.columns),
      this.row("plots", "Plots", FIGURES, size),
      ...(map ? [this.row("map", "The map", [...FIGURES, ".csv"], () => ({ ...size(), map }))] : []),
      this.row("curves", "Curves", [".csv"]),
      ...(table ? [this.row("table", "The table", [".csv", ".tex"])] : []),
      this.results,
    )
  }

  receive({ error, results, command, name, content, notices }) {
    const { viewer } = this.frame
    if (error) return viewer.say(error, "bad")
    if (content) save(name, content)
    if (results?.length) this.results.replaceChildren(h("hr"), ...results.map((result) => this.row(...result)))
    if (command) {
      const code = h("code", {}, command)
      this.results.append(h("hr"), h("p", {}, "For a whole folder, save the experiment and run", code))
    }
    if (notices?.length) viewer.say(`Saved ${name}. ${notices.join(" ")}`, "neutral")
    else if ((content || this.isWorking) && viewer.picture) viewer.say(viewer.picture.sentence, viewer.picture.tone, viewer.picture.progress)
    this.isWorking = false
  }

  async copyLink() {
    const { address, viewer } = this.frame
    address.write()
    // The clipboard is closed to pages served over plain HTTP to another machine.
    const copied = await navigator.clipboard?.writeText(location.href).then(
      () => true,
      () => false,
    )
    viewer.say(`${copied ? "The link is copied." : "Copy the link from the address bar."} ${this.opener.linkHolds}`, "neutral")
  }
}
