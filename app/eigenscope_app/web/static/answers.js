// A learner's answers to one lesson. They stay in this browser, and leave it only as a sheet that the learner saves.

export const plainText = (pieces) => pieces.map((piece) => (piece.latex ? `$${piece.latex}$` : piece)).join("")

export function isRight({ kind, answer, tolerance }, guess) {
  // The slack keeps an answer on the very edge from falling to rounding.
  return kind === "choice" ? guess + 1 === answer : Math.abs(guess - answer) <= tolerance + 1e-12 * Math.abs(answer)
}

// A spreadsheet would run a cell that begins as a formula does.
const sheetCell = (text) =>
  `"${String(text)
    .replace(/^(?=\s*[=+@-])/, "'")
    .replaceAll('"', '""')}"`

export class Answers {
  constructor(lesson) {
    Object.assign(this, { lesson, key: `eigenscope-answers-${lesson.key}`, isKept: true })
    this.steps = lesson.steps.map(() => ({ guess: null }))
    this.recall()
  }

  // Another tab may have answered meanwhile.
  recall() {
    let kept
    try {
      kept = JSON.parse(localStorage.getItem(this.key))
    } catch {} // storage may be switched off, and then answers last as long as the page
    // Each has a `guess` or a task's `solution`; `isFinal` once the run has moved; and `isChecked` once the answer was shown.
    if (kept) this.steps = this.steps.map((_, index) => ({ guess: null, ...kept[index] }))
  }

  amend(index, more) {
    const record = this.steps[index]
    if (this.isKept) this.recall()
    this.steps[index] = Object.assign(record, more)
    this.keep()
  }

  clear() {
    this.steps = this.steps.map(() => ({ guess: null }))
    this.keep()
  }

  keep() {
    try {
      localStorage.setItem(this.key, JSON.stringify(this.steps))
    } catch {
      this.isKept = false
    }
  }

  sheet() {
    if (this.isKept) this.recall()
    const rows = this.lesson.steps.map((step, index) => {
      const { guess, solution, isChecked } = this.steps[index]
      const worded = () => (step.kind === "choice" ? plainText(step.options[guess]) : `${String(guess).replace("-", "−")} ${step.unit}`.trim())
      const result = step.kind === "task" ? "done" : isRight(step, guess) ? "right" : "wrong"
      return [this.lesson.title, index + 1, plainText(step.question), solution ?? (guess === null ? "" : worded()), isChecked ? result : "open"]
    })
    return `\ufeff${[["lesson", "step", "question", "answer", "result"], ...rows].map((row) => `${row.map(sheetCell).join(",")}\r\n`).join("")}`
  }
}
