// A guided lesson: each step sets the controls, asks for a prediction or sets a task, and answers once the run bears it out.
import { Answers, isRight } from "./answers.js"
import { clamp, h, refill, typedNumber } from "./dom.js"
import { save } from "./files.js"

const WITHHELD = { sentence: "Make your prediction, then try it. What the run shows will be put into words here.", tone: "neutral" }

// A formula is a mask over the colour of the text, so its SVG never enters the page.
function lessonText(pieces) {
  return pieces.map((piece) => {
    if (typeof piece === "string") return piece
    const [width, height, depth] = piece.em
    const formula = h("span.typeset", { role: "math", ariaLabel: piece.latex })
    formula.style.setProperty("--shape", `url("data:image/svg+xml,${encodeURIComponent(piece.svg)}")`)
    Object.assign(formula.style, { width: `${width}em`, height: `${height}em`, verticalAlign: `${-depth}em` })
    return formula
  })
}

export class LessonPanel {
  // With no `onLeave` the lesson cannot be left.
  constructor(frame, { onStep, onLeave }) {
    Object.assign(this, { frame, onStep, onLeave })
    // The answer comes below the controls, so that a slider stays under the hand.
    this.above = h("section.lesson", { hidden: true, ariaLabel: "Lesson" })
    this.below = h("section.lesson-answer", { hidden: true, ariaLabel: "The lesson's answer" })
    this.faults = h("details.faults", { hidden: true })
    frame.side.prepend(this.above)
    frame.controls.element.after(this.below)
    this.judging = frame.openRequests("standing", (packet) => this.receiveStanding(packet))
    frame.addEventListener("packet", () => this.lesson && this.followRun())
  }

  // `number` counts from 1. The settings of a `link` are taken unless they would come before the prediction,
  // or are someone else's and might solve an open task.
  begin(lesson, number, link, isOwnLink) {
    Object.assign(this, { lesson, answers: new Answers(lesson) })
    this.frame.setMode("rerun")
    this.showFaults([])
    const index = clamp(Math.floor(number) || 1, 1, lesson.steps.length) - 1
    const isOpenTask = lesson.steps[index].kind === "task" && !this.answers.steps[index].isChecked
    this.goTo(index, isOpenTask && !isOwnLink ? null : link)
  }

  end() {
    this.lesson = null
    this.restrict(null)
    this.frame.element.classList.remove("guessing")
    this.onLeave()
  }

  goTo(index, link) {
    Object.assign(this, { index, step: this.lesson.steps[index], standing: null })
    this.restrict(this.step.controls)
    if (link && !this.isWithheld) this.frame.ask({ link })
    else this.reset(false)
    this.build()
    this.onStep(index)
  }

  reset(isTried) {
    this.standing = null
    this.frame.ask({ own: false, reset: isTried ? this.step.tried : this.step.start, step: this.index, isTried })
  }

  restrict(only) {
    this.frame.only = only
    this.frame.element.classList.toggle("teaching", Boolean(only))
    this.above.hidden = this.below.hidden = !only
  }

  get record() {
    return this.answers.steps[this.index]
  }

  get isWithheld() {
    return this.step.kind !== "task" && !this.record.isFinal
  }

  followRun() {
    const { packet, requests } = this.frame
    if (packet.query !== this.query) Object.assign(this, { query: packet.query, standing: null })
    if (!this.standing && requests.isIdle && packet.picture?.progress >= 1) {
      this.judged = requests.number
      // A handout's packets come with it.
      if (packet.standing) return this.receiveStanding(packet)
      this.judging.supersede({ step: this.index })
    }
    this.update()
  }

  receiveStanding({ standing }) {
    const { requests } = this.frame
    if (!this.lesson || !requests.isIdle || requests.number !== this.judged) return
    this.standing = standing
    if (standing?.has_moved && this.record.guess !== null) this.answers.amend(this.index, { isFinal: true })
    this.update()
  }

  guess(guess) {
    // A number may be half typed, so it is final only with the next move.
    this.answers.amend(this.index, { guess, isFinal: this.step.kind === "choice" && Boolean(this.standing?.has_moved) })
    this.update()
  }

  attempt() {
    if (this.record.guess === null) return
    this.answers.amend(this.index, { isFinal: true })
    this.reset(true)
    this.update()
  }

  build() {
    const { lesson, step, index } = this
    const hadFocus = this.frame.side.matches(":focus-within")
    const isLast = index + 1 === lesson.steps.length
    this.options = step.options.map((text, i) => h("button.option", { onclick: () => this.guess(i) }, ...lessonText(text)))
    this.field = h("input", { type: "text", ariaLabel: "Your answer", value: this.record.guess ?? "" })
    this.field.oninput = () => this.guess(Number.isFinite(typedNumber(this.field.value)) ? typedNumber(this.field.value) : null)
    this.field.onkeydown = ({ key }) => {
      if (key === "Enter") this.attempt()
    }
    this.trying = h("button", { hidden: step.kind === "task", onclick: () => this.attempt() }, "Try it")
    this.onward = h(
      "button",
      { hidden: isLast && !this.onLeave, onclick: () => (isLast ? this.end() : this.goTo(index + 1)) },
      isLast ? "Finish" : "Next",
    )
    this.explanation = h("p.explanation", { role: "status" })
    this.above.replaceChildren(
      h("div.heading", {}, h("h2", {}, lesson.title), this.onLeave && h("button", { ariaLabel: "Leave the lesson", onclick: () => this.end() }, "✕")),
      h("p", {}, ...lessonText(step.text)),
      h("p.question", {}, ...lessonText(step.question)),
      ...(step.kind === "number" ? [h("label.estimate", {}, "Your answer", this.field, step.unit)] : this.options),
    )
    const startAgain = () => {
      if (!confirm("Forget your answers to this lesson, and start again?")) return
      this.answers.clear()
      this.goTo(0)
    }
    this.below.replaceChildren(
      h(
        "div.heading",
        {},
        h("small", {}, `Step ${index + 1} of ${lesson.steps.length}`),
        h("button", { hidden: !index, onclick: () => this.goTo(index - 1) }, "Back"),
        this.trying,
        this.onward,
      ),
      this.explanation,
      h(
        "div.sheet",
        {},
        h("button", { onclick: () => save(`eigenscope-answers-${lesson.stem}.csv`, this.answers.sheet(), "text/csv") }, "Download my answers"),
        h("button", { onclick: startAgain }, "Start again"),
      ),
      this.faults,
    )
    this.update()
    if (hadFocus) [...this.options, this.field, this.trying, this.onward].find((each) => each.isConnected && !each.disabled && !each.hidden)?.focus()
  }

  update() {
    const { step, record, standing, answers, index } = this
    const isTask = step.kind === "task"
    const isShown = Boolean(standing?.holds) && !this.isWithheld
    if (isShown && (isTask || !record.isChecked)) answers.amend(index, { isChecked: true, solution: isTask ? this.settingsInWords() : null })
    for (const [i, option] of this.options.entries()) {
      Object.assign(option, { disabled: Boolean(record.isFinal), ariaPressed: String(record.guess === i) })
      if (isShown) option.dataset.right = isRight(step, i)
      else delete option.dataset.right
    }
    this.field.disabled = Boolean(record.isFinal)
    this.trying.disabled = record.guess === null
    this.trying.classList.toggle("primary", !isShown)
    this.onward.classList.toggle("primary", isShown)
    const verdict = isShown ? [this.praise(), ...step.explanation] : [this.whyNot()]
    refill(this.explanation, verdict, () => lessonText(verdict))
    this.veil()
  }

  praise() {
    const { kind, answer, tolerance, unit } = this.step
    if (kind === "task") return "Done. "
    const exact = kind === "number" ? `${answer}${tolerance ? ` ± ${tolerance}` : ""} ${unit}`.trim().replace(/^-/, "−") : ""
    return `${isRight(this.step, this.record.guess) ? "Right" : "Not quite"}${exact && `: it is ${exact}`}. `
  }

  whyNot() {
    const { standing, step } = this
    if (!standing?.has_moved || this.isWithheld) return ""
    if (standing.unmet.length) return `This run does not show what the lesson expects: ${standing.unmet.join("; ")}. Tell its author.`
    return step.kind === "task" ? "Not there yet." : "This run does not settle the question. “Try it” makes the one that does."
  }

  settingsInWords() {
    const specs = this.frame.packet.controls.filter(({ name }) => this.step.controls.includes(name))
    return specs.map(({ label, value }) => `${label}: ${value}`).join("; ")
  }

  // The sentence, the notices and a slider's caption often name the very thing that is asked.
  veil() {
    const { packet, viewer, element } = this.frame
    const picture = packet?.picture
    element.classList.toggle("guessing", this.isWithheld)
    if (!picture) return
    picture.words ??= { sentence: picture.sentence, tone: picture.tone }
    const words = this.isWithheld ? WITHHELD : picture.words
    if (picture.sentence === words.sentence) return
    Object.assign(picture, words)
    if (!packet.refusal) viewer.say(words.sentence, words.tone, picture.progress)
  }

  showFaults(wrongClaims) {
    const faults = [...this.lesson.faults, ...wrongClaims]
    const summary = h("summary", {}, `For the author: ${faults.length} ${faults.length > 1 ? "faults" : "fault"} in this lesson`)
    this.faults.hidden = !faults.length
    this.faults.replaceChildren(summary, ...faults.map((fault) => h("p", {}, fault)))
  }
}
