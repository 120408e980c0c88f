// The entry point that Panel calls.
import { Frame } from "./lab.js"
import { unpack } from "./packet.js"
import { blankFigures } from "./plot.js"
import { Tools } from "./tools.js"

const RETRY_MS = 1500

// The address holds the experiment, so reloading it once the server answers restores everything.
async function recover(frame) {
  frame.viewer.say("The connection to Eigenscope is lost. This page will carry on when it is back.", "bad")
  frame.isCutOff = true
  do await new Promise((done) => setTimeout(done, RETRY_MS))
  while (
    !(await fetch("./", { cache: "no-store" }).then(
      ({ ok }) => ok,
      () => false,
    ))
  )
  frame.address.write()
  location.reload()
}

export async function render({ model }) {
  // In a notebook the page, its address and its keys are the notebook's.
  const ownsPage = document.body.dataset.eigenscope !== undefined
  const figures = await blankFigures(model.figure, model.plots + 1, ownsPage) // the last is the map's
  const frame = new Frame((request) => model.send_msg(request), figures.slice(0, -1), ownsPage)
  const tools = new Tools(frame, figures.at(-1))
  const themeWatcher = new MutationObserver(() => frame.setTheme())
  frame.setTheme()
  themeWatcher.observe(document.documentElement, { attributeFilter: ["data-theme"] })
  ;(ownsPage ? document : frame.element).addEventListener(
    "keydown",
    (event) => frame.endless.onKey(event) || tools.onKey(event) || frame.viewer.onKey(event),
  )
  if (ownsPage) model.document.on_event("connection_lost", () => recover(frame))
  model.on("msg:custom", (buffer) => frame.route(unpack(buffer)))
  model.on("remove", () => {
    themeWatcher.disconnect()
    frame.endless.receive({})
    for (const [, view] of figures) view.remove()
    frame.viewer.transport.setPlaying(false)
    frame.viewer.sounds.stop()
  })
  tools.begin()
  return frame.element
}
