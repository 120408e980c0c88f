// Stands in for the server in a handout: it answers a frame's requests from the runs that the file holds.
import { heldPacket } from "./standalone.js"

export class HeldRuns {
  constructor(lab, decks) {
    Object.assign(this, { lab, decks, deck: decks[0], run: decks[0][0], restarts: 0 })
  }

  answer({ topic, number, reset, step, isTried, set = {}, playhead }) {
    if (topic === "mathematics" && this.mathematics !== undefined) return { ...heldPacket(this.mathematics), topic, number }
    if (topic !== "picture") return { topic, number, error: "This needs the live page." }
    if (reset) {
      this.deck = this.decks[step]
      this.run = this.deck.find((run) => !isTried || run.isTried)
      this.restarts++
    }
    for (const [name, value] of Object.entries(set)) this.run = this.nearest(name, value)
    const { lab, run, restarts } = this
    const packet = heldPacket(run.packets[reset ? 0 : run.until.filter((end) => end < playhead).length])
    this.mathematics = packet.mathematics
    for (const spec of packet.controls) this.narrow(spec)
    return { ...packet, topic, number, lab, restarts, query: `run=${run.packets[0]}`, presets: [], notices: [] }
  }

  // The run with this control nearest to the value, and of those the one that moves the fewest others.
  nearest(name, value) {
    const gap = ({ values }) => (values[name] === value ? 0 : typeof values[name] === "number" ? Math.abs(values[name] - value) : Infinity)
    const moved = ({ values }) => Object.keys(values).filter((other) => values[other] !== this.run.values[other]).length
    return this.deck.reduce((best, run) => (gap(run) < gap(best) || (gap(run) === gap(best) && moved(run) < moved(best)) ? run : best), this.run)
  }

  narrow(spec) {
    const held = [...new Set(this.deck.map(({ values }) => values[spec.name]))].filter((value) => value !== null)
    if (spec.kind === "slider") {
      held.sort((a, b) => a - b)
      Object.assign(spec, { held }, held.length > 1 && { low: held[0], high: held.at(-1) })
    } else if (spec.kind === "choice") {
      spec.options = spec.options.length ? spec.options.filter(([value]) => held.includes(value)) : held.map((value) => [value, value])
    }
  }
}
