// A line to the server. One request is in flight at a time and the latest values win, so no drag builds a backlog.

const PATIENCE_MS = 400
// Browsers limit how often a page may rewrite its address.
const ADDRESS_MS = 350

export class Requests {
  constructor(send, receive, onSlow) {
    Object.assign(this, { send, receive, onSlow, number: 0, inFlight: null, waiting: [] })
  }

  ask(request) {
    const last = this.waiting.at(-1)
    const isPlain = (each) => Object.keys(each).every((key) => key === "set" || key === "at")
    if (last && isPlain(last) && isPlain(request)) Object.assign(last, request, { set: { ...last.set, ...request.set } })
    else this.waiting.push(request)
    this.flush()
  }

  // For a request that makes earlier ones pointless: it goes at once, and their answers are ignored.
  supersede(request) {
    Object.assign(this, { inFlight: null, waiting: [], ignoredUpTo: this.number }).ask(request)
  }

  flush() {
    if (this.inFlight || !this.waiting.length) return
    this.inFlight = this.waiting.shift()
    this.send({ ...this.inFlight, number: ++this.number })
    clearTimeout(this.timer)
    this.timer = setTimeout(this.onSlow, PATIENCE_MS)
  }

  answered(packet) {
    if (packet.number <= this.ignoredUpTo) return
    const request = packet.number === this.number ? this.inFlight : null
    if (request) {
      clearTimeout(this.timer)
      this.inFlight = null
      this.flush()
    }
    this.receive(packet, request)
  }

  get isIdle() {
    return !this.inFlight
  }

  get unanswered() {
    return Object.assign({}, this.inFlight?.set, ...this.waiting.map((request) => request.set))
  }
}

// Keeps the experiment in the page's address.
export class Address {
  constructor(ownsPage) {
    this.ownsPage = ownsPage
    this.place = "" // in a lesson; it comes before the experiment
    // Back, Forward and Reload keep the state of an address. A link from elsewhere has none.
    this.isRevisited = ownsPage && Boolean(history.state?.isTabsOwn && eigenscopeTab.claim())
    // A page that was kept for the back button has lost its server.
    addEventListener("pageshow", ({ persisted }) => persisted && ownsPage && location.reload())
    // Rewriting the address would cancel the way to another page.
    addEventListener("beforeunload", () => (this.isLeaving = true))
  }

  set(query, isTabsOwn) {
    Object.assign(this, { query, isTabsOwn })
    if (this.resting) return
    this.write()
    this.resting = setTimeout(() => {
      this.resting = null
      this.write()
    }, ADDRESS_MS)
  }

  write() {
    const { ownsPage, isLeaving, isTabsOwn } = this
    const query = [this.place, this.query].filter(Boolean).join("&")
    const isWritten = location.search === `?${query}` && history.state?.isTabsOwn === isTabsOwn
    if (ownsPage && !isLeaving && query && !isWritten) history.replaceState({ isTabsOwn }, "", `?${query}`)
  }
}
