import { TIMER_DELAY } from './cores.ts'
import { isAhead, rateOf, type Written } from './input.ts'
import { type Branch, type Path, timesOut } from './scenario.ts'

// What the output must be, worked out from the input alone, with none of the code under test.

export interface Keyed extends Written {
  readonly key: string
}

/** How far things have come. */
export interface Moment {
  readonly input: readonly Written[]
  readonly eventTime: number
  /** Every wall-clock timer has had its time. */
  readonly waited: boolean
}

export const readable = (input: readonly Written[], { from }: Path) =>
  input.filter((item) => from.includes(item.from) && !item.garbled)

export function through(input: readonly Written[], path: Path): Keyed[] {
  return readable(input, path)
    .filter((item) => !(path.throws && item.poisoned) && !(path.steps.includes('filter') && item.seq % 4 === 1))
    .flatMap((item) => (path.steps.includes('split') ? [item, { ...item, id: `${item.id}b` }] : [item]))
    .map((item) => ({ ...item, key: path.rekey ? item.group : item.user }))
}

interface Timed {
  readonly id: string
  readonly key: string
  readonly time: number
}

interface Window {
  readonly key: string
  readonly start: number
  readonly ids: string[]
  /** Of its last record. */
  time: number
}

export const startOf = (time: number, size: number) => time - (time % size)

function hops(items: readonly Timed[], size: number, advance: number): Window[] {
  const windows = new Map<string, Window>()
  for (const { id, key, time } of items) {
    for (let start = startOf(time, advance); start + size > time; start -= advance) {
      const window = windows.get(`${key}@${start}`) ?? { key, start, ids: [], time }
      windows.set(`${key}@${start}`, window)
      window.ids.push(id)
      window.time = Math.max(window.time, time)
    }
  }
  return [...windows.values()]
}

function sessions(items: readonly Timed[], gap: number): Window[] {
  const windows: Window[] = []
  for (const { id, key, time } of items.toSorted((a, b) => a.time - b.time)) {
    const open = windows.findLast((window) => window.key === key && time - window.time <= gap)
    if (!open) windows.push({ key, start: time, ids: [id], time })
    else {
      open.ids.push(id)
      open.time = time
    }
  }
  return windows
}

/** One window ends at each record, and one begins right after it. */
function slides(items: readonly Timed[], size: number): Window[] {
  return items
    .flatMap(({ key, time }) => [time - size, time + 1].map((start) => ({ key, start, time })))
    .map((window) => {
      const inside = items.filter(
        ({ key, time }) => key === window.key && time >= window.start && time <= window.start + size,
      )
      return { ...window, ids: inside.map(({ id }) => id) }
    })
    .filter(({ ids }) => ids.length > 0)
}

const latest = (items: readonly Keyed[]) => new Map(items.map((item) => [item.key, item]))
const bodyOf = ({ ids }: Window) => ids.toSorted().join()
const totals = (windows: readonly Window[]) =>
  new Map(windows.map((each) => [`${each.key}@${each.start}`, bodyOf(each)]))
const each = (items: readonly { readonly id: string }[]) => new Map(items.map(({ id }) => [id, '']))

/** The body of each row that is due, by its id. */
export function dueRows({ core, paths }: Branch, { input, eventTime, waited }: Moment): Map<string, string> {
  const [items = [], others = []] = paths.map((path) => through(input, path))
  switch (core.kind) {
    case 'pass':
    case 'distinct':
    case 'batches':
    case 'chain':
    case 'lookup':
      return each(items)
    case 'global':
      return new Map(items.map(({ id, key }) => [id, rateOf(key)]))
    case 'sliding':
      return totals(slides(items, core.size).filter(({ start }) => start + core.size + core.grace < eventTime))
    case 'tableTotals': {
      const groups = new Map<string, string[]>()
      for (const { group, id } of latest(items).values()) groups.set(group, [...(groups.get(group) ?? []), id])
      return new Map([...groups].map(([group, ids]) => [group, ids.sort().join()]))
    }
    case 'foreignKey':
      return new Map(
        [...latest(items)].map(([key, { id, group }]) => [key, `${id}+${latest(others).get(group)?.id ?? ''}`]),
      )
    case 'timers':
      return each(items.filter(({ time }) => (core.clock === 'wall' ? waited : time + TIMER_DELAY <= eventTime)))
    case 'late':
      return each(
        items.filter(
          (item) =>
            startOf(item.time, core.size) + core.size + core.grace <= eventTime ||
            (waited && timesOut(core) && !isAhead(item)),
        ),
      )
    case 'tumbling':
    case 'hopping': {
      const size = core.kind === 'hopping' ? core.size * 2 : core.size
      return totals(hops(items, size, core.size).filter(({ start }) => start + size + core.grace <= eventTime))
    }
    case 'session':
      return totals(sessions(items, core.size).filter(({ time }) => time + core.size + core.grace < eventTime))
    case 'cascade': {
      const { size, grace } = core
      const first = hops(items, size, size).map((window) => ({
        id: bodyOf(window),
        key: window.key < 'c' ? 'low' : 'high',
        time: window.time,
      }))
      return totals(hops(first, size * 2, size * 2).filter(({ start }) => start + size * 2 + grace <= eventTime))
    }
    default: {
      const match = (a: Timed, b: Timed) => a.key === b.key && Math.abs(a.time - b.time) <= core.size
      const alone = (side: readonly Timed[], rest: readonly Timed[]) =>
        side.filter(
          (item) => item.time + core.size + core.grace < eventTime && !rest.some((other) => match(item, other)),
        )
      const ids = [
        ...items.flatMap((left) =>
          others.filter((right) => match(left, right)).map((right) => `${left.id}+${right.id}`),
        ),
        ...(core.kind === 'join' ? [] : alone(items, others).map(({ id }) => `${id}+`)),
        ...(core.kind === 'outerJoin' ? alone(others, items).map(({ id }) => `+${id}`) : []),
      ]
      return each(ids.map((id) => ({ id })))
    }
  }
}
