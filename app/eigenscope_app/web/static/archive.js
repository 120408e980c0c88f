// Reads what web/archive.py writes.
import { unpack } from "./packet.js"

async function inflated(text) {
  const letters = atob(text)
  const bytes = new Uint8Array(letters.length)
  for (let i = 0; i < bytes.length; i++) bytes[i] = letters.charCodeAt(i)
  return new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("deflate"))).arrayBuffer()
}

// Returns a function that gives the packet of a number.
export async function openArchive({ words, text }) {
  const buffer = await inflated(text)
  const [numbers, pool, recipes] = [new DataView(buffer), new Uint32Array(words), []]
  for (let [at, filled] = [0, 0]; at < buffer.byteLength; ) {
    const [ends, fresh, length] = [0, 4, 8].map((offset) => numbers.getUint32(at + offset, true))
    const header = new Uint32Array(buffer.slice(at + 8, (at += 12 + length)))
    recipes.push([header, new Uint32Array(buffer.slice(at, (at += 4 * ends)))])
    const planes = new Uint8Array(buffer, at, 4 * fresh)
    for (let i = 0, word = 0; i < fresh; i++) {
      word = (word + (planes[i] | (planes[fresh + i] << 8) | (planes[2 * fresh + i] << 16) | (planes[3 * fresh + i] << 24))) | 0
      pool[filled++] = word
    }
    at += 4 * fresh
  }
  return (number) => {
    const [header, spans] = recipes[number]
    const packet = new Uint32Array(spans.reduce((sum, end, i) => sum + (i % 2 ? end : -end), header.length))
    packet.set(header)
    for (let i = 0, at = header.length; i < spans.length; at += spans[i + 1] - spans[i], i += 2) packet.set(pool.subarray(spans[i], spans[i + 1]), at)
    return unpack(packet.buffer)
  }
}
