// Spares Bokeh repeated work when an axis changes. What it paints stays the same.
// Only for pages that hold their own copy of Bokeh: a notebook shares it with other plots.

let isQuickened = false

export function quickenAxes(view) {
  if (isQuickened) return
  isQuickened = true

  // It asks the browser for a --bk- style variable at every use of a colour or font, and these pages set none.
  let visual = view.visuals.outline_line
  while (visual && !Object.hasOwn(visual, "_get_css_value")) visual = Object.getPrototypeOf(visual)
  if (visual) visual._get_css_value = () => ""

  // It also asks for the font's size at every label, which only sizes in em need.
  Object.defineProperty(Object.getPrototypeOf(view), "base_font_size", { value: null })

  // It compiles the formatter and words the same ticks anew at every measurement. A card never alters a formatter.
  const { prototype } = Bokeh.Models.CustomJSTickFormatter
  const [format, latest] = [prototype.doFormat, new WeakMap()]
  prototype.doFormat = function (ticks, options) {
    const key = String(ticks)
    if (latest.get(this)?.key !== key) latest.set(this, { key, labels: format.call(this, ticks, options) })
    return [...latest.get(this).labels]
  }
}
