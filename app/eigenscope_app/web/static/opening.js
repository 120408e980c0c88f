// Opens lessons and saved experiments on the live page. It keeps a lesson in the address, and what was there before it.
import { h } from "./dom.js"
import { LessonPanel } from "./lesson.js"
import { item } from "./share.js"

const OPEN_LESSON = "eigenscope-lesson"
const MOST_TEXT_BYTES = 1e6

const isLessonFile = (name) => /\.toml$/i.test(name)

export class Opener {
  constructor(frame) {
    this.frame = frame
    this.panel = new LessonPanel(frame, { onStep: (index) => this.keepPlace(index), onLeave: () => this.restore() })
    this.opening = frame.openRequests("open", (packet, request) => this.receive(packet, request))
    this.checking = frame.openRequests("claims", ({ faults = [] }) => this.panel.lesson && this.panel.showFaults(faults))
    frame.uploader.openText = (file) => this.openText(file)
    frame.element.addEventListener("eigenscope:shown", ({ detail }) => {
      if (!detail.settled || !this.isUnchecked) return
      this.isUnchecked = false
      if (this.panel.lesson) this.checking.supersede({})
    })
  }

  begin() {
    const { frame } = this
    const search = new URLSearchParams(frame.ownsPage ? location.search : "")
    const [name, step] = [search.get("lesson"), search.get("step")]
    if (name === null) return frame.ask(search.size ? { link: location.search } : {})
    for (const key of ["lesson", "step"]) search.delete(key)
    const stored = JSON.parse(sessionStorage.getItem(OPEN_LESSON))
    const kept = stored?.name === name ? stored : {}
    const addressed = { step, link: search.toString(), isOwn: Boolean(history.state) }
    // A link from elsewhere has no state, and then what was kept belongs to an earlier visit.
    this.earlier = history.state || kept.isCarried ? kept.earlier : null
    if (isLessonFile(name) && !kept.text) this.openWithout(`This lesson came from the file ${name}. Drop that file here to open it.`, addressed)
    else this.opening.ask({ name, ...(kept.text && { text: kept.text }), addressed })
  }

  // The lab, with a complaint that outlasts its sentence.
  openWithout(complaint, { link }) {
    const dismiss = h("button", { ariaLabel: "Dismiss", onclick: () => this.complaint.remove() }, "✕")
    this.complaint = h("div.card.complaint", { role: "alert" }, h("span", {}, complaint), dismiss)
    this.frame.viewer.top.before(this.complaint)
    this.earlier = null
    this.frame.ask(link ? { link } : {})
  }

  complain(error) {
    this.frame.viewer.say(error, "bad")
  }

  listLessons(list) {
    this.lessonList = list
    if (!list.children.length) this.opening.ask({})
  }

  async openText(file) {
    if (file.size > MOST_TEXT_BYTES) return this.complain(`${file.name} is too large for a lesson or a saved experiment.`)
    this.opening.ask({ name: file.name, text: await file.text() })
  }

  receive({ error, lessons, lesson, hadOwn, lab, query }, { name, text, addressed }) {
    const { frame } = this
    if (error) return addressed ? this.openWithout(error, addressed) : this.complain(error)
    if (lessons) {
      return this.lessonList.replaceChildren(
        ...lessons.map(([name, title], i) => item(`${i + 1}. ${title}`, () => this.opening.ask({ name }))),
        h("hr"),
        item("Open a lesson file…", () => frame.uploader.choose()),
      )
    }
    const [wanted, here] = [lesson?.lab ?? lab, frame.packet?.lab ?? location.pathname.split("/").at(-1)]
    if (wanted !== here && !frame.ownsPage) return this.complain(`That is for another lab. Show it with: show("${wanted}")`)
    this.complaint?.remove()
    if (!lesson) {
      if (wanted !== here) return location.assign(`${wanted}?${query}`)
      this.earlier = { lab, query, mode: frame.mode }
      return this.panel.lesson ? this.panel.end() : this.restore()
    }
    this.earlier ??= { lab: frame.packet?.lab, query: frame.packet?.query, mode: frame.mode, hadOwn }
    this.name = name
    if (frame.ownsPage) sessionStorage.setItem(OPEN_LESSON, JSON.stringify({ name, text, earlier: this.earlier, isCarried: wanted !== here }))
    if (wanted !== here)
      return location[addressed ? "replace" : "assign"](`${wanted}?${new URLSearchParams({ lesson: name, step: addressed?.step ?? 1 })}`)
    this.isUnchecked = true
    this.panel.begin(lesson, addressed?.step, addressed?.link, addressed?.isOwn)
  }

  keepPlace(index) {
    const { address } = this.frame
    address.place = String(new URLSearchParams({ lesson: this.name, step: index + 1 }))
    address.set(null, true) // the settings of the step before are not this step's
    address.write()
  }

  restore() {
    const { frame } = this
    const { lab, query, mode, hadOwn } = this.earlier
    Object.assign(this, { earlier: null, name: null })
    if (frame.ownsPage) sessionStorage.removeItem(OPEN_LESSON)
    if (lab && lab !== frame.packet?.lab) return location.assign(`${lab}?${query}`)
    frame.address.place = ""
    frame.setMode(mode)
    frame.ask(query ? { link: query } : { preset: "" })
    if (!query && hadOwn) frame.ask({ own: true })
  }

  get linkHolds() {
    if (!this.panel.lesson) return "It holds the whole experiment."
    return `It holds the lesson and the step${isLessonFile(this.name) ? `, but others will need the file ${this.name} too` : ""}.`
  }
}
