// The playhead, and the bar that moves it. It runs on the browser's frames: the server stays idle.
import { clamp, h, refill, setText, svg, ticks } from "./dom.js"

const ICONS = {
  play: "M8 5v14l11-7z",
  pause: "M6 5h4v14H6zm8 0h4v14h-4z",
  step: "M6 6v12l9-6zm10 0h2.500v12H16z",
  restart: "M12 5V1L7 6l5 5V7a6 6 0 1 1-6 6H4a8 8 0 1 0 8-8z",
}
const SPEEDS = [0.1, 0.25, 0.5, 1, 2, 4]
const STEP_IN_SECONDS = 0.02
const HOUR = 3600
const ROUNDING = 1e-6
// Numbers that change faster than this cannot be read, and cost a layout each time.
const READOUT_MS = 100

const icon = (name) => svg("0 0 24 24", ICONS[name], { width: 18, height: 18, fill: "currentColor" })
const button = (name, label, onclick) => h(`button.${name}`, { ariaLabel: label, title: label, onclick }, icon(name))

function clockText(now, end, decimals) {
  if (end < HOUR) return `${now.toFixed(decimals)} of ${end.toFixed(decimals)} s`
  const hours = (seconds) => `${Math.floor(seconds / HOUR)}${new Date(1000 * seconds).toISOString().slice(13, 20 + decimals)}`
  return `${hours(now)} of ${hours(end)}`
}

export class Transport {
  constructor(onMove) {
    Object.assign(this, { onMove, time: 0, playing: false, timeline: { end: 1, seconds: 1, unit: "step" }, lastRead: 0 })
    this.toggleButton = button("play", "Play", () => this.toggle())
    this.scrubber = h("input", {
      type: "range",
      min: 0,
      max: 1000,
      value: 0,
      ariaLabel: "Playhead",
      oninput: () => this.pauseAt((this.scrubber.value / 1000) * this.timeline.end),
    })
    this.marks = h("div.ticks")
    this.clock = h("output", { ariaLive: "off" })
    this.speed = h("select", { ariaLabel: "Speed" }, ...SPEEDS.map((value) => h("option", { value, selected: value === 1 }, `${value}×`)))
    this.element = h(
      "div.transport",
      {},
      button("restart", "Restart", () => this.restart()),
      this.toggleButton,
      button("step", "Step", () => this.step(1)),
      h("div.track", {}, this.scrubber, this.marks),
      this.clock,
      this.speed,
    )
  }

  setTimeline(timeline, changes) {
    const finished = this.time >= this.timeline.end
    this.timeline = timeline
    this.time = finished ? timeline.end : Math.min(this.time, timeline.end)
    const shares = changes.map(([at]) => at / timeline.end).filter((share) => share < 1)
    refill(this.marks, shares, () => ticks(shares))
  }

  // Where a live change takes hold: the next of 200 places, so that a drag makes a bounded number of them.
  get liveAt() {
    const { end, unit } = this.timeline
    if (this.time >= end) this.restart()
    const grain = unit === "s" ? Math.min(end / 200, 0.25) : Math.ceil(end / 200)
    return Number((Math.ceil(this.time / grain) * grain).toFixed(3))
  }

  seek(time, read = true) {
    const { end, unit, start = 0 } = this.timeline
    this.time = clamp(time, 0, end)
    if (read) {
      const count = (value) => Math.floor(value).toLocaleString("en")
      const times = () => clockText(start + this.time, start + end, this.isSlow ? 3 : 1)
      setText(this.clock, unit === "s" ? times() : `${unit} ${count(this.time)} of ${count(end)}`)
      this.scrubber.value = (1000 * this.time) / end
      this.scrubber.ariaValueText = this.clock.textContent
      this.scrubber.style.setProperty("--filled", `${(100 * this.time) / end}%`)
    }
    this.onMove(this.time, read)
  }

  setPlaying(playing) {
    if (playing === this.playing) return
    this.playing = playing
    this.toggleButton.replaceChildren(icon(playing ? "pause" : "play"))
    this.toggleButton.ariaLabel = this.toggleButton.title = playing ? "Pause" : "Play"
    cancelAnimationFrame(this.frame)
    if (playing) this.frame = requestAnimationFrame((now) => this.tick(now, now))
  }

  tick(now, before) {
    const { end, seconds } = this.timeline
    // A hidden tab gets no frames; it carries on from where it was.
    const time = this.time + (Math.min(now - before, 250) / 1000) * this.speed.value * (end / seconds)
    if (time >= end) return this.pauseAt(end)
    const read = now - this.lastRead > READOUT_MS
    if (read) this.lastRead = now
    this.frame = requestAnimationFrame((next) => this.tick(next, now))
    this.seek(time, read)
  }

  pauseAt(time) {
    this.setPlaying(false)
    this.seek(time)
  }

  toggle() {
    if (this.playing) this.pauseAt(this.time)
    else if (this.time >= this.timeline.end) this.restart()
    else this.setPlaying(true)
  }

  step(direction) {
    const { unit, update } = this.timeline
    const size = this.isSlow ? update : unit === "s" ? STEP_IN_SECONDS : 1
    this.pauseAt((Math.floor(this.time / size + ROUNDING) + direction) * size)
  }

  // Whoever has asked their system for less motion gets the furthest moment that the picture holds.
  begin() {
    if (matchMedia("(prefers-reduced-motion: reduce)").matches) this.pauseAt(this.timeline.window?.[1] ?? this.timeline.end)
    else this.restart()
  }

  restart() {
    this.seek(0)
    this.setPlaying(true)
  }
}
