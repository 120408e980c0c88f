// The button that tunes each racer for itself.
export class RacerTuning {
  constructor(frame) {
    this.frame = frame
    this.requests = frame.openRequests("racers", (packet) => this.receive(packet))
  }

  start() {
    this.isRunning = true
    this.frame.element.dataset.settled = false
    this.requests.supersede({ start: true })
  }

  // What was tuned for other settings would not be fair for these.
  cancel() {
    if (this.isRunning) this.requests.supersede({})
    this.isRunning = false
  }

  receive({ error, progress, doing, values }) {
    if (!this.isRunning) return
    if (doing) return this.frame.viewer.say(`Tuning ${doing}, on other draws than those raced…`, "neutral", progress)
    this.isRunning = false
    if (error) this.frame.viewer.say(error, "bad")
    else if (Object.keys(values ?? {}).length) this.frame.ask({ set: values })
    else {
      this.frame.viewer.say("No other setting did clearly better for any racer, so nothing was moved.", "neutral")
      this.frame.element.dataset.settled = true
    }
  }
}
