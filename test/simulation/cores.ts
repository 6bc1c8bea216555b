import {
  defineOperator,
  type GlobalTable,
  hopping,
  rolling,
  type Stream,
  session,
  sliding,
  topic,
  tumbling,
  type Windows,
} from 'millrace'
import type { Items } from './app.ts'
import type { Item } from './input.ts'
import type { Branch, Row } from './scenario.ts'
import type { World } from './world.ts'

export type Rows = Stream<Row, string | null>

export const TIMER_DELAY = 1500

const row = (id: string, body = '', extra = ''): Row => ({ id, body, extra, lane: '', seq: 0 })
const inLane = ({ id, lane, seq }: Item, key: unknown, extra: string): Row => ({
  id,
  body: '',
  extra,
  lane: `${lane} ${key}`,
  seq,
})

const gather = {
  initial: (): string[] => [],
  add: (ids: string[], { id }: { readonly id: string }) => [...ids, id],
  merge: (earlier: string[], later: string[]) => [...earlier, ...later],
}

const totals = (items: Stream<{ readonly id: string }, string | null>, name: string, windows: Windows): Rows =>
  items
    .groupByKey()
    .window(windows)
    .aggregate(name, gather)
    .map((ids, { key, window }) => row(`${key}@${window.start}`, ids!.toSorted().join()))

/** Sets `each` timers for a record, and emits when the last has fired. */
const alarms = (name: string, clock: 'event' | 'wall', each: number) =>
  defineOperator<Item, Row>(name, (context) => {
    const due = context.mapStore<string[], number>('due')
    const fired = context.mapStore<number, string>('fired')
    const timer = context.timer('alarm', clock, ({ at }) => {
      for (const id of due.get(at)!) {
        const count = (fired.get(id) ?? 0) + 1
        if (count < each) fired.set(id, count)
        else {
          fired.delete(id)
          context.emit(row(id))
        }
      }
      due.delete(at)
    })
    return ({ id, time }) => {
      const last = (clock === 'wall' ? context.now() : time) + TIMER_DELAY
      for (let at = last - each + 1; at <= last; at++) {
        due.set(at, [...(due.get(at) ?? []), id])
        timer.set(at)
      }
    }
  })

/** The stateful part of a branch. */
export function coreOf(
  { name, core }: Branch,
  [items, others]: readonly Items[],
  world: World,
  rates: GlobalTable<string, string> | undefined,
): Rows {
  items = items!
  switch (core.kind) {
    case 'pass':
      return items.map((item) => inLane(item, '', String(item.noise)))
    case 'distinct':
      return items
        .flatMap((item) => [item, item])
        .distinct(name, { by: ({ id }) => id, within: '1h' })
        .map((item, { key }) => inLane(item, key, ''))
    case 'batches':
      return items
        .window(rolling({ flushSize: 4, rotateSchedule: '2s' }))
        .batches(name)
        .flatMap(({ records }) => records.map(({ value }) => row(value.id)))
    case 'chain': {
      // Each result names what the one before it drew, so state and output cannot part unseen.
      const keyed = core.randomKey ? items.keyBy(() => world.random.pick(['x', 'y', 'z'])) : items
      const initial = () => ({ count: 0, before: '', drawn: '', item: undefined as Item | undefined })
      return keyed
        .scan(name, {
          initial,
          add: ({ count, drawn }, item) => ({ count: count + 1, before: drawn, drawn: world.token(), item }),
        })
        .map(({ count, before, drawn, item }, { key }) =>
          inLane(item!, key, JSON.stringify([key, count, before, drawn])),
        )
    }
    case 'timers':
      return items.pipe(alarms(name, core.clock, core.each))
    case 'tumbling':
      return totals(items, name, tumbling(core.size, { grace: core.grace }))
    case 'hopping':
      return totals(items, name, hopping(core.size * 2, core.size, { grace: core.grace }))
    case 'session':
      return totals(items, name, session(core.size, { grace: core.grace }))
    case 'sliding':
      return totals(items, name, sliding(core.size, { grace: core.grace }))
    case 'global':
      return items.leftJoin(name, rates!, { combine: ({ id }, rate) => row(id, rate ?? '') })
    case 'cascade': {
      const first = totals(items, `${name}-first`, tumbling(core.size, { grace: core.grace }))
      const regrouped = first.keyBy((_, { key }) => (key! < 'c' ? 'low' : 'high')).map(({ body }) => ({ id: body }))
      return totals(regrouped, name, tumbling(core.size * 2))
    }
    case 'late':
      return totals(
        items,
        name,
        tumbling(core.size, { grace: core.grace, idleTimeout: core.idleTimeout, late: topic(`${name}-late`) }),
      ).flatMap(({ body }) => body.split(',').map((id) => row(id)))
    case 'tableTotals':
      return items
        .toTable(`${name}-table`)
        .groupBy(({ group }) => group)
        .aggregate(name, {
          initial: gather.initial,
          add: gather.add,
          remove: (ids, { id }) => ids.filter((each) => each !== id),
        })
        .toStream()
        .map((ids, { key }) => row(key!, ids?.toSorted().join()))
    case 'foreignKey':
      return items
        .toTable(`${name}-rows`)
        .leftJoin(name, others!.toTable(`${name}-referred`), {
          foreignKey: ({ group }) => group,
          combine: ({ id }, found) => `${id}+${found?.id ?? ''}`,
        })
        .toStream()
        .map((pair, { key }) => row(key!, pair ?? ''))
    case 'lookup':
      return items.leftJoin(name, others!.toTable(`${name}-table`), {
        combine: ({ id }, found) => row(id, '', found?.id),
      })
    default: {
      const combine = (left: Item | null, right: Item | null) => row(`${left?.id ?? ''}+${right?.id ?? ''}`)
      return items[core.kind as 'outerJoin'](name, others!, {
        before: core.size,
        after: core.size,
        grace: core.grace,
        combine,
      })
    }
  }
}
