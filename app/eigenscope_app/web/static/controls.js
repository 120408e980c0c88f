// The controls, built from the descriptions of web/controls.py.
import { clamp, h, refill, setText, svg, ticks, typedNumber } from "./dom.js"

const POSITIONS = 1000
const SMALLEST_FORGETTING = 1e-5

// Maps between a slider's value and its share of the track.
function trackScale({ low, high, scale, step, held }) {
  const [warp, unwarp] = {
    log: [Math.log, Math.exp],
    memory: [(value) => Math.log(Math.max(1 - value, SMALLEST_FORGETTING)), (warped) => 1 - Math.exp(warped)],
  }[scale] ?? [(value) => value, (value) => value]
  const rounded = (value) => {
    if (scale === "memory") return 1 - Number((1 - value).toPrecision(2))
    const grain = step ?? 10 ** Math.floor(Math.log10(scale === "log" ? value / 100 : (high - low) / 100))
    return Math.round(value / grain) * grain
  }
  const share = (value) => clamp((warp(value) - warp(low)) / (warp(high) - warp(low)), 0, 1)
  const free = (at) => (at >= 1 ? high : clamp(tidy(rounded(unwarp(warp(low) + at * (warp(high) - warp(low))))), low, high))
  // A handout has only the values that it holds.
  const snapped = (at) => held.reduce((best, each) => (Math.abs(share(each) - at) < Math.abs(share(best) - at) ? each : best))
  return { share, value: held ? snapped : free }
}

const tidy = (value) => Number(value.toPrecision(10))

const WIDGETS = {
  slider(id, send) {
    let spec
    const choose = (value) => {
      show(value)
      send(value)
    }
    const range = h("input", { type: "range", id, min: 0, max: POSITIONS })
    range.oninput = () => {
      const value = trackScale(spec).value(range.value / POSITIONS)
      if (value !== range.held) choose(value)
      else if (spec.held) show(value)
    }
    // An arrow key moves to the next distinct value, however few positions that is.
    range.onkeydown = (event) => {
      const direction = { ArrowRight: 1, ArrowUp: 1, ArrowLeft: -1, ArrowDown: -1 }[event.key]
      if (!direction) return
      event.preventDefault()
      const next = spec.held?.filter((value) => direction * (value - range.held) > 0).at(direction > 0 ? 0 : -1)
      if (next !== undefined) return choose(next)
      const scale = trackScale(spec)
      for (let share = scale.share(range.held); share >= 0 && share <= 1; ) {
        share += direction / (spec.step ? 4 * POSITIONS : 200)
        const value = scale.value(Math.max(share, 0))
        if (direction * (value - range.held) > 0) return choose(value)
      }
    }
    const typed = h("input", { type: "text", inputMode: "decimal" })
    typed.oninput = () => (typed.editing = true)
    typed.onchange = typed.onblur = () => {
      if (!typed.editing) return
      typed.editing = false
      const text = typed.value.trim()
      const value = typedNumber(spec.unit && text.endsWith(spec.unit) ? text.slice(0, -spec.unit.length) : text)
      if (Number.isFinite(value)) choose(value)
      else if (text && spec.unit === "Hz")
        send(text) // the server reads "44.1 kHz"
      else show(range.held)
    }
    const show = (value) => {
      const share = value === null ? 0 : trackScale(spec).share(value)
      Object.assign(range, { held: value, value: share * POSITIONS, ariaValueText: `${value} ${spec.unit ?? ""}` })
      range.style.setProperty("--filled", `${100 * share}%`)
      if (!typed.editing) typed.value = value === null ? "" : String(Number.isInteger(value) ? value : Number(value.toPrecision(6)))
    }
    const [aside, unit, marks, stops, curve] = [h("span"), h("span"), h("div.ticks"), h("div.ticks.stops"), h("div")]
    return {
      parts: [h("span.amount", {}, aside, typed, unit), h("div.track", {}, curve, stops, range, marks)],
      show,
      describe(described, hint) {
        spec = described
        const { share } = trackScale(spec)
        range.disabled = typed.disabled = Boolean(spec.reason)
        typed.ariaLabel = `${spec.label}, typed`
        setText(unit, spec.unit ?? "")
        setText(aside, hint.aside ?? "")
        const isMarked = hint.mark != null && (!spec.held || (hint.mark >= spec.low && hint.mark <= spec.high))
        const marked = isMarked ? [share(hint.mark)] : []
        refill(marks, marked, () => ticks(marked))
        refill(stops, spec.held ?? null, () => ticks((spec.held ?? []).map(share)))
        const [x, y] = hint.curve ?? [[], []]
        const points = Array.from(x, (at, i) => `${share(at).toFixed(4)} ${(1 - y[i]).toFixed(3)}`).join("L")
        refill(curve, points, () => (points ? [svg("0 0 1 1", `M0 1L${points}V1`, { preserveAspectRatio: "none" })] : []))
      },
    }
  },
  choice(id, send) {
    const select = h("select", { id, onchange: () => send(select.choices[select.selectedIndex][0]) })
    return {
      parts: [select],
      show(value) {
        const index = select.choices.findIndex(([each]) => each === value)
        // A stream repeats the value at every frame, which would disturb an open list.
        if (select.selectedIndex !== index) select.selectedIndex = index
      },
      describe({ options, reason }) {
        select.choices = options
        select.toggleAttribute("disabled", Boolean(reason))
        refill(select, options, () => options.map(([, caption]) => h("option", {}, caption)))
      },
    }
  },
  several(id, send) {
    const chips = h("div.chips", { id, role: "group" })
    let [chosen, values, last, isEmptied, isBulk] = [[], [], null, false, false]
    const mark = (value) => {
      chosen = value
      for (const [i, each] of values.entries()) chips.children[i].ariaPressed = String(chosen.includes(each))
    }
    // The server cannot run on none, so that choice stays here until the next.
    const choose = (next) => {
      if (!next.length && !isBulk) return
      isEmptied = !next.length
      mark(next)
      if (next.length) send(next)
    }
    // With Shift, all from the one before take its state.
    const toggle = (index, { shiftKey }) => {
      const from = shiftKey && last !== null ? last : index
      const on = from === index ? !chosen.includes(values[index]) : chosen.includes(values[from])
      last = index
      choose(values.filter((each, i) => ((i - from) * (i - index) <= 0 ? on : chosen.includes(each))))
    }
    const bulk = h("span.bulk", {}, h("button", { onclick: () => choose(values) }, "All"), h("button", { onclick: () => choose([]) }, "None"))
    return {
      parts: [bulk, chips],
      show: (value) => mark(isEmptied ? [] : value),
      describe(spec) {
        const { options, reason, label, colours, notes } = spec
        values = options.map(([value]) => value)
        isBulk = Boolean(spec.bulk)
        bulk.hidden = !isBulk
        chips.ariaLabel = label
        refill(chips, [options, reason], () => {
          ;[last, isEmptied] = [null, false]
          return options.map(([value, caption], i) =>
            h(
              "button",
              {
                disabled: Boolean(reason),
                title: notes?.[value] ?? "",
                style: `--tint: var(--${colours?.[value] ?? "accent"})`,
                onclick: (event) => toggle(i, event),
              },
              caption,
            ),
          )
        })
      },
    }
  },
  switch: (id, send) => plainInput({ id, type: "checkbox" }, "checked", send),
  text: (id, send) => plainInput({ id, type: "text" }, "value", send),
}

function plainInput(properties, field, send) {
  const input = h("input", { ...properties, onchange: () => send(input[field]) })
  let shown
  return {
    parts: [input],
    show(value) {
      // Typing is not interrupted by a packet that repeats the value.
      if (value !== shown || field === "checked" || !input.matches(":focus")) input[field] = shown = value
    },
    describe: ({ reason }) => (input.disabled = Boolean(reason)),
  }
}

export class Controls {
  constructor(onChange) {
    Object.assign(this, { onChange, widgets: new Map(), specs: [] })
    this.tip = h("div.tip", { hidden: true, ariaHidden: "true" })
    this.groups = Object.fromEntries(["Signal", "Algorithm", "View", "Reading", "Part", "Filters", "More"].map((name) => [name, h("div")]))
    this.element = h(
      "div.groups",
      {},
      ...Object.entries(this.groups).map(([name, list]) =>
        name === "More" ? h("details", {}, h("summary", {}, name), list) : h("section", {}, h("h2", {}, name), list),
      ),
      this.tip,
    )
  }

  build({ name, kind }) {
    const widget = WIDGETS[kind](`control-${name}`, (value) => this.onChange(name, value))
    const [label, note] = [h("label", { htmlFor: `control-${name}` }), h("small")]
    const element = h(`div.control.${kind}`, {}, label, ...widget.parts, note)
    element.dataset.name = name
    const explain = () => {
      const { right, top } = element.getBoundingClientRect()
      Object.assign(this.tip, { hidden: false, textContent: element.ariaDescription })
      const { offsetWidth: width, offsetHeight: height } = this.tip
      const [left, level] = right + 20 + width < innerWidth ? [right + 20, top] : [(innerWidth - width) / 2, top - height - 4]
      Object.assign(this.tip.style, { left: `${left}px`, top: `${clamp(level, 4, innerHeight - height - 4)}px` })
    }
    label.onpointerenter = explain
    element.addEventListener("keyup", (event) => event.key === "Tab" && explain())
    label.onpointerleave = element.onkeydown = () => (this.tip.hidden = true)
    element.addEventListener("focusout", () => (this.tip.hidden = true))
    return { ...widget, element, label, note }
  }

  describe(specs, hints, unfolded) {
    Object.assign(this, { specs, hints })
    const placed = Object.fromEntries(Object.keys(this.groups).map((name) => [name, []]))
    for (const spec of specs) {
      if (!this.widgets.has(spec.name)) this.widgets.set(spec.name, this.build(spec))
      const [widget, hint] = [this.widgets.get(spec.name), hints[spec.name] ?? {}]
      setText(widget.label, spec.label)
      setText(widget.note, spec.reason || (hint.caption ?? ""))
      widget.element.ariaDescription = spec.help
      widget.element.classList.toggle("off", Boolean(spec.reason))
      widget.describe(spec, hint)
      placed[spec.rare && !unfolded ? "More" : spec.group].push(widget.element)
    }
    // Elements that stay are not moved: that would end a drag.
    for (const [name, list] of Object.entries(this.groups)) {
      for (const child of [...list.children]) {
        if (placed[name].includes(child)) continue
        child.remove()
        this.tip.hidden = true
      }
      for (const [i, element] of placed[name].entries()) if (list.children[i] !== element) list.insertBefore(element, list.children[i] ?? null)
    }
  }

  // Show the values in force, except where the server has yet to hear the visitor's last word.
  show(inForce, unanswered) {
    for (const { name, value } of this.specs) {
      if (!(name in unanswered)) this.widgets.get(name).show(inForce[name] ?? value ?? this.hints[name]?.value ?? null)
    }
  }
}
