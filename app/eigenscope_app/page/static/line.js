// The line to the server. One request is in flight at a time and the latest values win, so no drag builds a backlog.

const PATIENCE_MS = 400

export class ServerLine {
  constructor(send, playhead, onSlow) {
    Object.assign(this, { send, playhead, onSlow, number: 0, inFlight: null, waiting: [] })
  }

  ask(request) {
    const last = this.waiting.at(-1)
    const isPlain = (each) => Object.keys(each).every((key) => key === "set" || key === "at")
    if (last && isPlain(last) && isPlain(request)) Object.assign(last, request, { set: { ...last.set, ...request.set } })
    else this.waiting.push(request)
    this.flush()
  }

  flush() {
    if (this.inFlight || !this.waiting.length) return
    this.inFlight = this.waiting.shift()
    this.send({ ...this.inFlight, number: ++this.number, playhead: this.playhead() })
    this.timer = setTimeout(this.onSlow, PATIENCE_MS)
  }

  answered(number) {
    if (number !== this.number) return
    clearTimeout(this.timer)
    this.inFlight = null
    this.flush()
  }

  get isIdle() {
    return !this.inFlight
  }

  get unanswered() {
    return Object.assign({}, this.inFlight?.set, ...this.waiting.map((request) => request.set))
  }
}
