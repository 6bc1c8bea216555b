// Windows by their definitions, with no stores, timers or cleverness. Each gives the records of every row.

export interface Event {
  key: string
  value: number
  timestamp: number
  /** What it is late by. By default the greatest timestamp so far. */
  clock?: number
}

export interface WindowParams {
  size?: number
  advance?: number
  gap?: number
  grace: number
  emit: 'final' | 'updates'
}

interface Open {
  key: string
  start: number
  end: number
  events: Event[]
}

const latest = (events: Event[]) => Math.max(...events.map((event) => event.timestamp))
const rowOf = ({ key, start, end, events }: Open) => ({
  key,
  window: { start, end },
  value: events.map((event) => event.value).sort((a, b) => a - b) as number[] | null,
  timestamp: latest(events),
})
const byKey = (a: Open, b: Open) => (a.key < b.key ? -1 : a.key > b.key ? 1 : 0)
const clockAt = (input: Event[], index: number) => input[index].clock ?? latest(input.slice(0, index + 1))

function hopping(input: Event[], { size, advance = size, grace }: WindowParams) {
  const windows = new Map<string, Open>()
  const updates = []
  const late = input.filter((event, index) => {
    let missed = false
    for (let start = 0; start <= event.timestamp; start += advance) {
      const end = start + size
      if (event.timestamp >= end) continue
      if (end + grace <= clockAt(input, index)) {
        missed = true
        continue
      }
      const id = `${start} ${event.key}`
      windows.set(id, { key: event.key, start, end, events: [...(windows.get(id)?.events ?? []), event] })
      updates.push(rowOf(windows.get(id)))
    }
    return missed
  })
  const all = [...windows.values()].sort((a, b) => a.start - b.start || byKey(a, b))
  return { updates, late, closedBy: (now) => all.filter(({ end }) => end + grace <= now) }
}

function sliding(input: Event[], { size, grace }: WindowParams) {
  const taken: { event: Event; clock: number }[] = []
  const windows = new Map<string, Open>()
  const updates = []
  const late = input.filter((event, index) => {
    const clock = clockAt(input, index)
    const own = [...taken.filter((other) => other.event.key === event.key), { event, clock }]
    const starts = new Set(own.flatMap(({ event }) => [Math.max(0, event.timestamp - size), event.timestamp + 1]))
    const open = [...starts]
      .filter((start) => start + size + grace >= clock)
      .map((start) => ({
        key: event.key,
        start,
        end: start + size,
        events: own
          .filter(
            ({ event, clock }) =>
              event.timestamp >= start && event.timestamp <= start + size && start + size + grace >= clock,
          )
          .map(({ event }) => event),
      }))
    if (!open.some(({ events }) => events.includes(event))) return true
    taken.push({ event, clock })
    for (const window of open) {
      const id = `${window.start} ${window.key}`
      if (window.events.length === (windows.get(id)?.events.length ?? 0)) continue
      windows.set(id, window)
      updates.push(rowOf(window))
    }
    return Math.max(event.timestamp, size) + grace < clock
  })
  const all = [...windows.values()].sort((a, b) => a.start - b.start || byKey(a, b))
  return { updates, late, closedBy: (now) => all.filter(({ end }) => end + grace < now) }
}

function session(input: Event[], { gap, grace }: WindowParams) {
  let sessions: Open[] = []
  const updates = []
  const isClosed = (end, now) => end + gap + grace < now
  const late = input.filter((event, index) => {
    const { key, timestamp } = event
    const clock = clockAt(input, index)
    const near = sessions
      .filter((other) => other.key === key && !isClosed(other.end, clock))
      .filter(({ start, end }) => start - gap <= timestamp && timestamp <= end + gap)
      .sort((a, b) => a.end - b.end)
    const events = [...near.flatMap((other) => other.events), event]
    const merged = { key, start: Math.min(...events.map((each) => each.timestamp)), end: latest(events), events }
    if (isClosed(merged.end, clock)) return true
    if (merged.start < merged.end) updates.push(...near.map((other) => ({ ...rowOf(other), value: null })))
    updates.push(rowOf(merged))
    const continuesClosed =
      isClosed(timestamp, clock) ||
      sessions.some((other) => other.key === key && isClosed(other.end, clock) && timestamp <= other.end + gap)
    sessions = [...sessions.filter((other) => !near.includes(other)), merged]
    return continuesClosed && near.every(({ start }) => timestamp < start)
  })
  sessions.sort((a, b) => a.end - b.end || a.start - b.start || byKey(a, b))
  return { updates, late, closedBy: (now) => sessions.filter(({ end }) => isClosed(end, now)) }
}

/** The rows and late records of a window over `input`, once event time has come to `now`. */
export function windowModel(kind: string, params: WindowParams, input: Event[], now = latest(input)) {
  const { updates, late, closedBy } = { tumbling: hopping, hopping, sliding, session }[kind](input, params)
  return { rows: params.emit === 'final' ? closedBy(now).map(rowOf) : updates, late }
}
