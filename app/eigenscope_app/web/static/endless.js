// Keeps a stream's picture at the present. The page asks when it is ready for more, so nothing can queue up.
const WATCHED_MS = 24
const IDLE_MS = 500

export class Endless {
  constructor(frame) {
    Object.assign(this, { frame, askedAt: 0 })
    this.unseen = frame.openRequests("unseen", () => this.schedule())
    document.addEventListener("visibilitychange", () => this.schedule())
  }

  receive({ isEndless, picture }) {
    this.isOn = Boolean(isEndless)
    this.pause = picture?.actions.find(({ request }) => request && "pause" in request)?.request
    this.frame.element.classList.toggle("endless", this.isOn)
    this.schedule()
  }

  schedule() {
    clearTimeout(this.timer)
    if (!this.isOn) return
    const interval = this.pause?.pause && !document.hidden ? WATCHED_MS : IDLE_MS
    this.timer = setTimeout(() => this.tick(), this.askedAt + interval - performance.now())
  }

  tick() {
    const { requests, element, isCutOff } = this.frame
    this.askedAt = performance.now()
    if (isCutOff || !requests.isIdle) return // its answer schedules the next
    if (!element.isConnected) return this.schedule()
    ;(document.hidden ? this.unseen : requests).ask({})
  }

  onKey(event) {
    if (
      !this.isOn ||
      event.key !== " " ||
      !this.pause ||
      event.composedPath()[0].matches?.("button, summary, select, textarea, [type=text], [type=checkbox]")
    )
      return false
    event.preventDefault()
    this.frame.ask(this.pause)
    return true
  }
}
