// Paints the marks of picture.py. A pen holds the canvas context, the scales, the frame and the colours.
import { clamp } from "./dom.js"

export const UNDEFINED_LEVEL = 255

// How many of the rising `times` are not after `time`.
export function countUpTo(times, time) {
  let [low, high] = [0, times.length]
  while (low < high) {
    const middle = (low + high) >> 1
    if (times[middle] <= time) low = middle + 1
    else high = middle
  }
  return low
}

export const isAnimated = (mark) => mark.time != null || mark.frames != null

export function frameOf(mark, array, time, dimensions = 1) {
  if (array.shape.length === dimensions) return array
  const size = array.length / mark.frames.length
  const index = Math.max(0, countUpTo(mark.frames, time) - 1)
  const now = array.subarray(index * size, (index + 1) * size)
  if (!mark.blend || index + 1 === mark.frames.length) return now
  const share = clamp((time - mark.frames[index]) / (mark.frames[index + 1] - mark.frames[index]), 0, 1)
  return now.map((value, i) => value + share * (array[(index + 1) * size + i] - value))
}

// The points to draw: those already passed and, on a time axis, in sight.
export function visible(pen, mark, length, time) {
  let [first, last] = [0, mark.time ? countUpTo(mark.time, time) : length]
  if (mark.trail) first = countUpTo(mark.time, time - mark.trail)
  if (pen.scrolls && !mark.frames) {
    first = Math.max(first, countUpTo(mark.x, pen.low) - 1)
    last = Math.min(last, countUpTo(mark.x, pen.high) + 1)
  }
  return [first, last]
}

function trace(pen, x, y, first, last) {
  const { context } = pen
  let [joined, lastX, lastY] = [false, 0, 0]
  context.beginPath()
  for (let i = first; i < last; i++) {
    const [px, py] = [pen.x(x[i]), pen.y(y[i])]
    if (Number.isNaN(px + py)) {
      joined = false
    } else if (!joined || i === last - 1 || Math.abs(px - lastX) + Math.abs(py - lastY) > 1.2) {
      if (joined) context.lineTo(px, py)
      else context.moveTo(px, py)
      ;[joined, lastX, lastY] = [true, px, py]
    }
  }
  context.stroke()
}

function disc(context, x, y, radius) {
  context.beginPath()
  context.arc(x, y, radius, 0, 2 * Math.PI)
}

function polygon(context, x, y, corners) {
  context.beginPath()
  for (const [radius, angle] of corners) context.lineTo(x + radius * Math.cos(angle), y + radius * Math.sin(angle))
  context.closePath()
  context.fill()
}

function caption(pen, text, x, y, align) {
  const { context } = pen
  Object.assign(context, { globalAlpha: 1, textAlign: align, lineWidth: 3, strokeStyle: pen.colour("card") })
  context.setLineDash([])
  context.strokeText(text, x, y)
  context.fillText(text, x, y)
}

const SHAPES = {
  dot(context, x, y, size) {
    if (size < 2) return context.fillRect(x - size, y - size, 2 * size, 2 * size)
    disc(context, x, y, size)
    context.fill()
  },
  ring(context, x, y, size) {
    disc(context, x, y, size)
    context.stroke()
  },
  cross(context, x, y, size) {
    context.beginPath()
    for (const side of [-size, size]) {
      context.moveTo(x - size, y - side)
      context.lineTo(x + size, y + side)
    }
    context.stroke()
  },
  star: (context, x, y, size) =>
    polygon(
      context,
      x,
      y,
      Array.from({ length: 10 }, (_, i) => [i % 2 ? 0.45 * size : size, (i / 5 - 0.5) * Math.PI]),
    ),
  down: (context, x, y, size) =>
    polygon(
      context,
      x,
      y,
      [0, 1, 2].map((i) => [size, (0.5 + (2 * i) / 3) * Math.PI]),
    ),
}

const PAINTERS = {
  line(pen, mark, time) {
    const { context } = pen
    const [x, y] = [frameOf(mark, mark.x, time), frameOf(mark, mark.y, time)]
    const [first, last] = visible(pen, mark, y.length, time)
    context.lineWidth = mark.width * pen.type
    if (mark.dashed) context.setLineDash([5, 4])
    trace(pen, x, y, first, last)
    if (last < 1) return
    const [tipX, tipY] = [pen.x(x[last - 1]), pen.y(y[last - 1])]
    if (mark.arrow && last > 1) {
      const angle = Math.atan2(tipY - pen.y(y[last - 2]), tipX - pen.x(x[last - 2]))
      polygon(context, tipX, tipY, [
        [2, angle],
        [12, angle + 2.7],
        [12, angle - 2.7],
      ])
    } else if (mark.time && mark.head) {
      SHAPES.dot(context, tipX, tipY, mark.width + 1.5)
    }
  },
  band(pen, mark, time) {
    const { context } = pen
    const [first, last] = visible(pen, mark, mark.x.length, time)
    context.globalAlpha *= 0.18
    context.beginPath()
    for (let i = first; i < last; i++) context.lineTo(pen.x(mark.x[i]), pen.y(mark.low[i]))
    for (let i = last - 1; i >= first; i--) context.lineTo(pen.x(mark.x[i]), pen.y(mark.high[i]))
    context.fill()
  },
  dots(pen, mark, time) {
    const [x, y] = [frameOf(mark, mark.x, time), frameOf(mark, mark.y, time)]
    const [first, last] = visible(pen, mark, y.length, time)
    pen.context.lineWidth = 2
    for (let i = first; i < last; i++) SHAPES[mark.shape](pen.context, pen.x(x[i]), pen.y(y[i]), mark.size)
  },
  image(pen, mark, time) {
    const { context } = pen
    const [rows, columns] = mark.values.shape.slice(-2)
    const [levels, ramp, pixels] = [frameOf(mark, mark.values, time, 2), pen.ramp(mark.ramp), new ImageData(columns, rows)]
    const words = new Uint32Array(pixels.data.buffer)
    levels.forEach((level, i) => {
      words[(rows - 1 - Math.floor(i / columns)) * columns + (i % columns)] = ramp[level]
    })
    const sheet = Object.assign(document.createElement("canvas"), { width: columns, height: rows })
    sheet.getContext("2d").putImageData(pixels, 0, 0)
    const [left, right, bottom, top] = mark.extent.map((edge, i) => (i < 2 ? pen.x(edge) : pen.y(edge)))
    if (mark.hatch && levels.includes(UNDEFINED_LEVEL)) hatch(pen, left, right, top, bottom)
    context.imageSmoothingEnabled = mark.smooth
    context.drawImage(sheet, left, top, right - left, bottom - top)
  },
  rule(pen, mark) {
    const { context, box } = pen
    const upright = mark.x !== null
    const at = upright ? pen.x(mark.x) : pen.y(mark.y)
    context.lineWidth = 1.25
    context.setLineDash([5, 4])
    context.beginPath()
    context.moveTo(upright ? at : box.left, upright ? box.top : at)
    context.lineTo(upright ? at : box.right, upright ? box.bottom : at)
    context.stroke()
    if (!mark.text) return
    const leftwards = !upright || at > (box.left + box.right) / 2
    const x = upright ? at + (leftwards ? -5 : 5) : box.right - 5
    caption(pen, mark.text, x, upright ? box.top + 9 : at + (at < box.top + 18 ? 9 : -8), leftwards ? "right" : "left")
  },
  shade(pen, mark) {
    const { context, box } = pen
    const [left, right] = [Math.max(box.left, pen.x(mark.start)), pen.x(mark.stop)]
    if (right <= left) return
    context.globalAlpha *= 0.14
    context.fillRect(left, box.top, right - left, box.bottom - box.top)
    if (right - left > context.measureText(mark.text).width + 10) {
      Object.assign(context, { globalAlpha: 1, textAlign: "left" }).fillText(mark.text, left + 6, box.top + 9)
    }
  },
  text: (pen, mark) => caption(pen, mark.text, pen.x(mark.x), pen.y(mark.y), mark.align),
}

function hatch({ context, colour }, left, right, top, bottom) {
  context.save()
  context.beginPath()
  context.rect(left, top, right - left, bottom - top)
  context.clip()
  Object.assign(context, { strokeStyle: colour("muted"), lineWidth: 1, globalAlpha: 0.5 }).beginPath()
  for (let x = left - (bottom - top); x < right; x += 7) {
    context.moveTo(x, bottom)
    context.lineTo(x + bottom - top, top)
  }
  context.stroke()
  context.restore()
}

export function paintMark(pen, mark, time) {
  const colour = pen.colour(mark.colour)
  Object.assign(pen.context, { strokeStyle: colour, fillStyle: colour, globalAlpha: mark.alpha })
  pen.context.setLineDash([])
  PAINTERS[mark.kind](pen, mark, time)
}

// The whole of a growing line, faintly, so that a slider shows its effect wherever the playhead is.
export function paintPreview(pen, mark) {
  if (mark.kind !== "line" || !mark.time || !mark.preview) return
  paintMark(pen, { ...mark, time: null, width: 1, alpha: 0.4 * mark.alpha, arrow: false }, 0)
}

export function makePalette(element) {
  const style = getComputedStyle(element)
  const cached =
    (make, known = new Map()) =>
    (name) =>
      known.get(name) ?? known.set(name, make(name)).get(name)
  const colour = cached((name) => style.getPropertyValue(`--${name}`).trim())
  const ramp = cached((name) => {
    const context = Object.assign(document.createElement("canvas"), { width: 256, height: 1 }).getContext("2d")
    const gradient = context.createLinearGradient(0, 0, UNDEFINED_LEVEL, 0)
    const stops = colour(name).split(/\s+/)
    for (const [i, stop] of stops.entries()) gradient.addColorStop(i / (stops.length - 1), stop)
    Object.assign(context, { fillStyle: gradient }).fillRect(0, 0, UNDEFINED_LEVEL, 1)
    return new Uint32Array(context.getImageData(0, 0, 256, 1).data.buffer)
  })
  return { colour, ramp, font: colour("font"), type: Number(colour("type")) }
}
