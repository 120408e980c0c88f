// The entry point of a handout: the live page's frame and lesson panel, on held runs.
import { h } from "./dom.js"
import { HeldRuns } from "./held.js"
import { Frame } from "./lab.js"
import { LessonPanel } from "./lesson.js"
import { blankFigures } from "./plot.js"
import { content, heldPacket, onThemeChange } from "./standalone.js"

{
  const main = document.querySelector("main")
  const runs = new HeldRuns(content.lab, content.decks)
  const frame = new Frame(
    (request) => queueMicrotask(() => frame.route(runs.answer(request))),
    await blankFigures(content.figure, content.plots),
    false,
  )
  const followTheme = () => {
    frame.element.dataset.theme = document.documentElement.dataset.theme
    frame.restyle()
  }
  frame.only = Object.keys(runs.run.values)
  frame.uploader.send = () => frame.viewer.say("A handout cannot open files.", "bad")
  frame.editor.field.readOnly = true
  frame.editor.note.replaceWith(h("p", {}, "A handout holds computed runs, so the rule cannot be edited here."))
  main.append(frame.element)
  followTheme()
  onThemeChange(followTheme)
  document.addEventListener("keydown", (event) => frame.viewer.onKey(event))
  if (content.lesson === null) frame.ask({})
  else {
    const panel = new LessonPanel(frame, { onStep: (index) => history.replaceState(null, "", `#step=${index + 1}`) })
    const addressed = () => new URLSearchParams(location.hash.slice(1)).get("step")
    panel.begin(heldPacket(content.lesson), addressed())
    addEventListener("hashchange", () => panel.begin(panel.lesson, addressed()))
  }
  frame.side.append(document.querySelector(".about"))
}
