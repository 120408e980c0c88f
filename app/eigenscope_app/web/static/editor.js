// Editing the equation under the plots. The server reads the text, and points at a term that is wrong.
import { h, refill, setText } from "./dom.js"

const HELP =
  "The next weights, as in NumPy: + - * / ** @ .T, I, and abs sign sqrt tanh exp log outer diag triu tril trace norm inv orth. " +
  "A new name becomes a slider."

export class Editor {
  constructor(frame) {
    this.frame = frame
    this.toggle = h("button.edit", { hidden: true, ariaExpanded: "false", onclick: () => this.setOpen(!this.isOpen, true) }, "Edit")
    this.field = h("textarea", { rows: 1, spellcheck: false, autocapitalize: "off", ariaLabel: "The update rule", oninput: () => this.send() })
    this.field.onkeydown = ({ key }) => {
      if (key === "Escape") this.toggle.focus()
    }
    // It lies under the field and holds the same text, so that a term can be marked.
    this.backdrop = h("div", { ariaHidden: "true" })
    this.note = h("p", { role: "status" })
    this.buttons = h("span")
    this.element = h("div.editor", { hidden: true }, h("div.field", {}, this.backdrop, this.field), h("div.remarks", {}, this.note, this.buttons))
    frame.viewer.formula.append(this.toggle)
    frame.viewer.formula.after(this.element)
  }

  setOpen(isOpen, focus) {
    this.isOpen = isOpen
    this.element.hidden = !isOpen || !this.state
    this.toggle.ariaExpanded = String(isOpen)
    if (isOpen && focus) this.field.focus()
  }

  send() {
    this.mark(null)
    this.frame.ask({ type: this.field.value })
  }

  receive({ editor, typo, restarts }, request) {
    const before = this.state
    this.state = editor
    this.toggle.hidden = !editor
    this.setOpen(Boolean(this.isOpen || (editor?.isTyped && !before?.isTyped)))
    if (!editor) return
    const isAnswer = request?.type !== undefined
    // The visitor's text, right or wrong, stays until something else changes the rule.
    if (!isAnswer && (editor.text !== before?.text || editor.note !== before.note || restarts !== this.restarts) && !this.isTyping) {
      this.field.value = editor.text
      this.mark(null)
    }
    this.restarts = restarts
    if (isAnswer && request.type === this.field.value) this.mark(typo)
    refill(this.buttons, editor.buttons, () => editor.buttons.map(([label, set]) => h("button", { onclick: () => this.frame.ask({ set }) }, label)))
  }

  get isTyping() {
    const { inFlight, waiting } = this.frame.requests
    return [inFlight, ...waiting].some((request) => request?.type !== undefined)
  }

  mark(typo) {
    const text = [...this.field.value]
    const [start, stop] = typo?.at ?? [0, 0]
    const part = (from, to) => text.slice(from, to).join("")
    this.backdrop.replaceChildren(part(0, start), h("mark", {}, part(start, stop)), `${part(stop)} `)
    this.field.ariaInvalid = String(Boolean(typo))
    this.note.className = typo ? "wrong" : ""
    setText(this.note, typo ? `${typo.error} The plots show the last rule that could run.` : `${this.state.note} ${HELP}`.trim())
  }
}
