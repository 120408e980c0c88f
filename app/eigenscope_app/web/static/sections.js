// Plays the sections of a report, each once it comes into view.
import { setText } from "./dom.js"
import { blankFigures } from "./plot.js"
import { content, heldPacket, onThemeChange } from "./standalone.js"
import { Viewer } from "./viewer.js"

async function mount(holder, reel) {
  const pictures = reel.map((number) => heldPacket(number).picture)
  const [first] = pictures
  const viewer = new Viewer(await blankFigures(content.figure, first.plots.length), {
    onClick() {},
    onMove(time) {
      const due = pictures.find(({ timeline }) => time <= (timeline.window?.[1] ?? Infinity)) ?? pictures.at(-1)
      if (due !== viewer.picture) viewer.show(due, [], false)
    },
  })
  holder.append(viewer.element)
  setText(viewer.notices, first.notices.join(" "))
  viewer.show(first, [], true)
  viewer.transport.pauseAt(first.timeline.end)
  holder.addEventListener("keydown", (event) => viewer.onKey(event))
  onThemeChange(() => viewer.restyle())
  holder.dataset.settled = true
}

document.querySelectorAll(".frame").forEach((holder, index) => {
  const watcher = new IntersectionObserver(
    (entries) => {
      if (!entries.some((entry) => entry.isIntersecting)) return
      watcher.disconnect()
      mount(holder, content.reels[index])
    },
    { rootMargin: "600px" },
  )
  watcher.observe(holder)
})
