import { sleep } from '@millrace/core'
import { deadLetter, defineSource, json, type Stream, type Topology, topology } from 'millrace'
import { map } from 'rxjs'
import { coreOf } from './cores.ts'
import type { Input, Item } from './input.ts'
import type { Life } from './life.ts'
import { attach, passing } from './outlets.ts'
import type { InputName, Path, Scenario } from './scenario.ts'

export type Items = Stream<Item, string | null>

export const DEAD = 'dead'

function feed(life: Life, input: Input) {
  const read = (from: number) => {
    const left = input.written.filter((item) => item.from === 'feed').slice(from)
    const items = left.slice(0, life.world.random.between(1, 9))
    const records = items.map((value) => ({ key: value.user, value, timestamp: value.time }))
    return { records, position: from + items.length, caughtUp: items.length === left.length }
  }
  return defineSource<Item, string | null, number>(
    'feed',
    async function* ({ position = 0, signal, sleep }) {
      for (let from = position; !signal.aborted; ) {
        const batch = await life.request(`poll feed@${from}`, 1, passing, () => read(from))
        from = batch.position
        yield batch
        if (batch.caughtUp) await sleep(2000)
      }
    },
    { onError: deadLetter(DEAD) },
  )
}

function follow(start: Items, { name, throws, steps, rekey }: Path, life: Life): Items {
  const { random } = life.world
  const noisy = (item: Item) => ({ ...item, noise: random.between(0, 10 ** random.between(1, 6)) })
  function refuse(item: Item): Item {
    if (item.poisoned) throw new Error(`poison in ${name}`)
    return item
  }
  async function call(item: Item, { attempt }: { readonly attempt: number }): Promise<Item> {
    await sleep(life, life.latency())
    if (attempt === 1 && random.chance(0.1)) throw new Error('try again')
    return noisy(item)
  }
  let items = start
  if (throws === 'map') items = items.map(refuse)
  if (throws === 'mapAsync') items = items.mapAsync(async (item, how) => refuse(await call(item, how)), { retries: 1 })
  for (const step of steps) {
    if (step === 'filter') items = items.filter(({ seq }) => seq % 4 !== 1)
    else if (step === 'split') items = items.flatMap((item) => [item, { ...item, id: `${item.id}b` }])
    else if (step === 'noise') items = items.map(noisy)
    else if (step === 'mapAsync') items = items.mapAsync(call, { retries: 1, concurrency: 3 })
    else items = items.pipe(map((record) => ({ ...record, value: noisy(record.value) })))
  }
  return rekey ? items.keyBy(({ group }) => group) : items
}

/** The scenario's topology, as one process builds it. */
export function appOf({ branches, pattern }: Scenario, life: Life, input: Input): Topology {
  const app = topology('sim')
  const open = (name: InputName) =>
    name === 'feed'
      ? app.stream(feed(life, input))
      : app.stream(pattern && name === 'left' ? /^left/ : name, { value: json(), onError: deadLetter(DEAD) })
  const inputs = new Map(input.names.map((name) => [name, open(name) as Items]))
  const paths = new Map(
    [...new Set(branches.flatMap((branch) => branch.paths))].map((path) => {
      const start = path.from.map((name) => inputs.get(name)!).reduce((all, other) => all.merge(other))
      return [path, follow(start, path, life)]
    }),
  )
  const rates = branches.some(({ core }) => core.kind === 'global') ? app.globalTable<string>('rates') : undefined
  for (const branch of branches) {
    const streams = branch.paths.map((path) => paths.get(path)!)
    attach(coreOf(branch, streams, life.world, rates), branch, life)
  }
  return app
}
