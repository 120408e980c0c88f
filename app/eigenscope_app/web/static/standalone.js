// What every file that plays with no server needs: its content, its packets and its figures.
import { openArchive } from "./archive.js"
import { h } from "./dom.js"
import { quickenAxes } from "./quick_axes.js"

export const content = JSON.parse(document.getElementById("content").textContent)
const archived = await openArchive(content.archive)

export function heldPacket(number) {
  const packet = archived(number)
  // With no server a click does nothing, so plots do not invite one.
  for (const plot of packet.picture?.plots ?? []) Object.assign(plot, { click: "", title: plot.title.replace(/[:.] click .*/i, "") })
  return packet
}

// Pairs of an element and its Bokeh model.
export async function blankFigures(count, holder) {
  const figures = []
  while (figures.length < count) {
    const element = holder.appendChild(h("div"))
    const [view] = await Bokeh.embed.embed_item(content.figure, element)
    if (!figures.length) quickenAxes(view)
    figures.push([element, view.model])
  }
  return figures
}

export function onThemeChange(restyle) {
  new MutationObserver(restyle).observe(document.documentElement, { attributeFilter: ["data-theme"] })
}
