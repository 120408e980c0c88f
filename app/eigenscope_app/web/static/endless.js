// Keeps a stream's picture at the present. The page asks when it is ready for more, so nothing can queue up.
import { isShortcut } from "./viewer.js"

const WATCHED_MS = 24
const QUIET_MS = 100 // once the source has sent nothing for a second
const IDLE_MS = 250
const MESSAGE_MS = 5000

export class Endless {
  constructor(frame) {
    Object.assign(this, { frame, askedAt: 0 })
    this.unseen = frame.openRequests("unseen", () => this.schedule())
    document.addEventListener("visibilitychange", () => this.schedule())
    frame.addEventListener("packet", () => this.noteSentence())
  }

  // "The link is copied" would last until the next picture, which is too short to read. So it stands in for a while.
  holdMessage(picture) {
    const { textContent: sentence, dataset } = this.frame.viewer.sentence
    if (this.shown !== undefined && sentence !== this.shown) {
      const isNews = !sentence.includes("…") && sentence !== this.own?.sentence // dots tell of work under way
      this.message = isNews && { sentence, tone: dataset.tone, until: performance.now() + MESSAGE_MS }
    }
    const isWorse = picture.tone === "bad" && this.own?.tone !== "bad"
    if (isWorse || performance.now() > this.message?.until) this.message = null
    this.own = { sentence: picture.sentence, tone: picture.tone }
    if (this.message) Object.assign(picture, { sentence: this.message.sentence, tone: this.message.tone })
  }

  noteSentence() {
    const { viewer, packet } = this.frame
    this.shown = this.isOn ? viewer.sentence.textContent : undefined
    if (this.isOn && packet.picture) Object.assign(packet.picture, this.own)
  }

  receive({ isEndless, picture }) {
    this.isOn = Boolean(isEndless)
    if (this.isOn && picture) this.holdMessage(picture)
    this.pause = picture?.actions.find(({ request }) => request && "pause" in request)?.request
    if (picture?.timeline.arrived !== this.arrived) Object.assign(this, { arrived: picture?.timeline.arrived, heardAt: performance.now() })
    this.frame.element.classList.toggle("endless", this.isOn)
    this.schedule()
  }

  schedule() {
    clearTimeout(this.timer)
    if (!this.isOn) return
    const now = performance.now()
    const interval = !this.pause?.pause || document.hidden ? IDLE_MS : now - this.heardAt > 1000 ? QUIET_MS : WATCHED_MS
    const wait = this.askedAt + interval - now
    // A timer would wait for the picture to be painted. This way the server makes the next one meanwhile.
    if (wait <= 0) queueMicrotask(() => this.isOn && this.tick())
    else this.timer = setTimeout(() => this.tick(), wait)
  }

  tick() {
    const { requests, element, isCutOff } = this.frame
    this.askedAt = performance.now()
    if (isCutOff || !requests.isIdle) return // its answer schedules the next
    if (!element.isConnected) return this.schedule()
    ;(document.hidden ? this.unseen : requests).ask({})
  }

  onKey(event) {
    if (!this.isOn || event.key !== " " || !this.pause || !isShortcut(event)) return false
    event.preventDefault()
    this.frame.ask(this.pause)
    return true
  }
}
