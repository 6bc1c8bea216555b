// Timers that were still to fire.
import { defineOperator, json, topology, tumbling } from 'millrace'
import { until } from '../../../servers/process.ts'
import { IDS, order, ordersIn, ordersOf, output, rowsAt, upTo } from './input.ts'
import type { Sample } from './sample.ts'
import type { Site } from './site.ts'

/** Has the wall clock run on from `time`, so that a sample means the same whenever it is made or read. */
async function onTheDay<T>(time: string, work: () => Promise<T>): Promise<T> {
  const { now } = Date
  const shift = Date.parse(time) - now()
  Date.now = () => now() + shift
  return work().finally(() => {
    Date.now = now
  })
}

const remind = defineOperator<string[], string>('remind', (context) => {
  const alarm = context.timer('alarm', 'wall', ({ at }) => context.emit(new Date(at).toISOString().slice(0, 10)))
  return (days) => {
    for (const day of days) alarm.set(Date.parse(day))
  }
})

function reminders() {
  const app = topology('reminders')
  app.stream('wishes', { value: json<string[]>() }).pipe(remind).to(output('reminders'))
  const orders = ordersIn(app)
  orders
    .map(({ id }) => id)
    .bufferCount('buffers', 10, { timeout: '7d' })
    .to(output('buffers'))
  orders
    .groupByKey()
    .window(tumbling('1h', { idleTimeout: '7d' }))
    .aggregate('hours', IDS)
    .to(output('hours'))
  return app
}

/** Runs on that day until the three topics hold `count` records in all. */
function remindersOn(site: Site, day: string, count: number) {
  const read = () => Promise.all(['reminders', 'buffers', 'hours'].map((topic) => site.results(topic)))
  const total = async () => (await read()).flatMap(Object.values).flat().length
  return onTheDay(day, async () => {
    await site.run(reminders(), {}, () => until(async () => (await total()) >= count, { timeout: 20_000 }))
    return read()
  })
}

const PAIRS = { bob: [[0, 3]], gus: [[1, 4]], ann: [[2, 5]] }

/** It was killed on 2 January. A buffer's timeout and a window's `idleTimeout` run out a week later. */
export const wallTimers: Sample = {
  name: 'wall-timers',
  write: (site) =>
    onTheDay('2024-01-02', async () => {
      await site.create({ wishes: 3, orders: 3 })
      await site.produce(
        'wishes',
        rowsAt(0, { ann: ['2024-01-04', '2024-01-09'], bob: ['2024-01-03'], gus: ['2024-01-08'] }),
      )
      await site.produce('orders', ordersOf(0))
      await site.start(reminders())
      await site.rest()
      site.kill()
    }),
  async goOn(site) {
    return { early: await remindersOn(site, '2024-01-05', 2), late: await remindersOn(site, '2024-01-10', 10) }
  },
  right: {
    early: [{ ann: ['2024-01-04'], bob: ['2024-01-03'] }, {}, {}],
    late: [{ ann: ['2024-01-04', '2024-01-09'], bob: ['2024-01-03'], gus: ['2024-01-08'] }, PAIRS, PAIRS],
  },
}

function crowd() {
  const app = topology('crowd')
  const minutes = ordersIn(app).groupByKey().window(tumbling('1m')).aggregate('minutes', IDS)
  minutes.to(output('minutes'))
  return { app, minutes }
}

const CROWD = upTo(2010).map((nth) => ({ ...order(0), key: `k${nth}` }))

/** A window had put out 2,000 of its keys, and had ten to go. The batch that closed it waits in the operator's state. */
export const parkedRecords: Sample = {
  name: 'parked-records',
  async write(site) {
    await site.create({ orders: 1 })
    await site.produce('orders', CROWD)
    const { app, minutes } = crowd()
    // The smaller a batch, the fewer results it may put out before a commit.
    const running = await site.start(app, { batchSize: 4, commitInterval: 0 })
    await site.rest()
    running.observe(minutes).subscribe(() => site.kill())
    await site.produce('orders', ordersOf(1))
    await running.done
  },
  async goOn(site) {
    await site.produce('orders', ordersOf(2))
    await site.run(crowd().app, { closeWindows: true })
    return site.results('minutes')
  },
  right: {
    ...Object.fromEntries(CROWD.map(({ key }) => [key, [[0]]])),
    bob: [
      [6, 9],
      [12, 15],
    ],
    gus: [
      [7, 10],
      [13, 16],
    ],
    ann: [
      [8, 11],
      [14, 17],
    ],
  },
}
