// Asks which sliders a handout is to hold, and says its size before it is made.
import { h, setText } from "./dom.js"
import { save } from "./files.js"

const VALUE_COUNTS = [3, 5, 9, 17, 33]

export class HandoutDialog {
  constructor(frame) {
    this.requests = frame.openRequests("handout", (packet) => this.receive(packet))
    const field = (label, ...options) => {
      const select = h("select", { ariaLabel: label, onchange: () => this.ask(false) }, ...options)
      return [select, h("label", {}, label, select)]
    }
    const counts = VALUE_COUNTS.map((value) => h("option", { value, selected: value === 9 }, value))
    const fields = [field("Slider"), field("Second slider"), field("Values of each", ...counts)]
    this.selects = fields.map(([select]) => select)
    this.choices = h("div", {}, ...fields.map(([, label]) => label))
    ;[this.what, this.warning, this.size] = [h("p"), h("p.warning", { role: "alert" }), h("p.size", { role: "status" })]
    this.saving = h("button.primary", { onclick: () => this.ask(true) }, "Save the handout")
    const cancel = h("button", { onclick: () => this.element.close() }, "Cancel")
    this.element = h(
      "dialog.card.making",
      { ariaLabel: "Handout", onclose: () => this.element.open || this.requests.supersede({}) },
      h("h2", {}, "Handout"),
      this.what,
      this.choices,
      this.warning,
      this.size,
      h("div.heading", {}, h("span"), cancel, this.saving),
    )
    frame.element.append(this.element)
  }

  open(lesson) {
    this.lesson = lesson
    setText(
      this.what,
      `One file that needs no server. ${lesson ? "It holds the whole lesson, without your answers." : "Its sliders snap to the values held."}`,
    )
    this.choices.hidden = true
    this.warning.hidden = true
    this.element.showModal()
    if (lesson) this.ask(false)
    else this.send({ offer: true })
  }

  ask(isSaving) {
    const [first, second, values] = this.selects.map(({ value }) => value)
    this.send({ save: isSaving, ...(this.lesson ? { lesson: true } : { sliders: [first, second].filter(Boolean), values: Number(values) }) })
  }

  send(request) {
    this.say(request.save ? "Computing…" : "Measuring…")
    this.requests.supersede(request)
  }

  say(text, isBad = false, isReady = false) {
    setText(this.size, text)
    this.size.classList.toggle("bad", isBad)
    this.saving.disabled = !isReady
  }

  receive({ error, offered, usual, warning, doing, progress, size, runs, name, content }) {
    if (error) return this.say(error, true)
    if (offered) {
      for (const [i, select] of this.selects.slice(0, 2).entries()) {
        const chosen = offered.some(([name]) => name === select.value) ? select.value : i ? "" : usual[0]
        select.replaceChildren(...[["", "None"], ...offered].map(([value, label]) => h("option", { value, selected: value === chosen }, label)))
      }
      this.choices.hidden = false
      return this.ask(false)
    }
    if (warning !== undefined) Object.assign(this.warning, { hidden: !warning, textContent: warning })
    if (doing) this.say(`${doing}… ${Math.round(100 * progress)} %`)
    if (size) this.say(`About ${size}, for ${runs.toLocaleString("en")} ${runs > 1 ? "runs" : "run"}.`, false, true)
    if (content) {
      save(name, content)
      this.element.close()
    }
  }
}
