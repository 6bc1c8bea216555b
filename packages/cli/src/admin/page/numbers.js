const whole = new Intl.NumberFormat('en', { maximumFractionDigits: 0 })
const short = new Intl.NumberFormat('en', { notation: 'compact', maximumFractionDigits: 1 })

export const count = (n) => (n < 10_000_000 ? whole : short).format(n)
export const compact = (n) => (n >= 10 && n < 1000 ? whole : short).format(n)
export const plural = (n, noun) => `${count(n)} ${noun}${n === 1 ? '' : 's'}`
export const sum = (items, of) => items.reduce((total, item) => total + of(item), 0)

export function size(bytes) {
  const power = Math.min(3, Math.floor(Math.log2(Math.max(1, bytes)) / 10))
  return `${short.format(Math.min(999, bytes / 1024 ** power))} ${['B', 'KB', 'MB', 'GB'][power]}`
}

export function span(ms) {
  const seconds = Math.max(0, Math.round(ms / 1000))
  if (seconds < 100) return `${seconds}s`
  if (seconds < 6000) return `${Math.round(seconds / 60)} min`
  return seconds < 172_800 ? `${Math.round(seconds / 3600)} h` : `${Math.round(seconds / 86_400)} days`
}

export const moment = (time) => `${new Date(time).toISOString().slice(0, -5).replace('T', ' ')} UTC`

export const place = ({ topic, partition, offset }) => `${topic}[${partition}]${offset < 0 ? '' : `@${offset}`}`
