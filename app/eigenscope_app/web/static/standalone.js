// What every file that plays with no server needs: its content, its packets and its figures.
import { openArchive } from "./archive.js"

export const content = JSON.parse(document.getElementById("content").textContent)
const archived = await openArchive(content.archive)

export function heldPacket(number) {
  const packet = archived(number)
  // With no server a click does nothing, so plots do not invite one.
  for (const plot of packet.picture?.plots ?? []) Object.assign(plot, { click: "", title: plot.title.replace(/[:.] click .*/i, "") })
  return packet
}

export function onThemeChange(restyle) {
  new MutationObserver(restyle).observe(document.documentElement, { attributeFilter: ["data-theme"] })
}
