// Runs the commands of docs/recipes.md on the app of that page, in one folder and in the page's order.
import { copyFileSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { partitionFor } from '@millrace/core'
import { openLog } from '@millrace/host'
import Database from 'libsql'
import { afterAll, expect, onTestFinished, test } from 'vitest'
import { millrace, project, root, spawnMillrace } from '../support/cli.ts'

const page = readFileSync(join(root, 'docs/recipes.md'), 'utf8')
const cwd = project({
  'shop.ts': /```ts\n(.*?)```/s.exec(page)![1],
  'orders.jsonl': /```json\n(.*?)```/s.exec(page)![1],
})
const log = await openLog({ dataDir: join(cwd, '.millrace'), logLevel: 'silent' })
afterAll(() => log.close())

const commandsOf = (heading) => {
  const section = page.split(/^## /m).find((each) => each.startsWith(heading))!
  return [...section.matchAll(/^millrace (.*)$/gm)].map(([, line]) => line.split(' '))
}
async function succeed(args) {
  const exit = await millrace(args, { cwd, input: 'y\n' })
  expect(exit.code, exit.stderr).toBe(0)
  return exit
}
const RUN = ['run', 'shop.ts', '--until-idle']
const edit = (from, to) =>
  writeFileSync(join(cwd, 'shop.ts'), readFileSync(join(cwd, 'shop.ts'), 'utf8').replace(from, to))
const order = (id, country) => JSON.stringify({ id, country, placedAt: '2026-03-03T12:00:00Z' })

async function produce(...values) {
  const { partitions } = (await log.describeTopics(['orders'])).get('orders')!
  const outbox = log.outbox()
  for (const value of values) outbox.append('orders', partitionFor(value, partitions), value, value, Date.now(), [])
  await (await log.claim('test')).commit({ outboxes: [outbox] })
}
async function read(topic) {
  const all = []
  const [{ stable }] = await log.bounds([{ topic, partition: 0 }])
  for (let offset = 0; offset < stable; ) {
    const { records, next } = await log.fetch({ topic, partition: 0, offset }, { maxBytes: 1 << 20, waitMs: 100 })
    all.push(...records.map(({ key, value }) => `${key} ${value}`))
    offset = next
  }
  return all
}
function sql(statement) {
  const database = new Database(join(cwd, 'shop.db'))
  try {
    return /^select/.test(statement) ? database.prepare(statement).raw().all().flat() : database.exec(statement)
  } finally {
    database.close()
  }
}
const rows = () => sql('select id from orders order by id')
const objects = () =>
  readdirSync(join(cwd, 'lake'), { recursive: true })
    .filter((name) => /^\w.*\.jsonl?$/.test(name))
    .sort()
const archived = () =>
  objects().flatMap((name) =>
    readFileSync(join(cwd, 'lake', name), 'utf8')
      .match(/(?<="id": ?)\d+/g)
      .map(Number),
  )

test('recompute state', async () => {
  for (const command of commandsOf('# Repairing an app')) await succeed(command)
  edit('order.country)', 'order.country.toUpperCase())')
  const { stdout, stderr } = await succeed(commandsOf('Recompute state')[0])
  expect(stdout).toBe(`A rebuild forgets this state of shop, and computes it anew:
  by-country
It reads again from:
  orders[0]@0
These sinks get all of its results again:
  topic-counts
Nothing else is written again.
`)
  expect(stderr).toContain('Its next run finishes the rebuild.')
  await succeed(RUN)
  expect((await read('counts')).slice(3)).toEqual(['DE 1', 'DE 2', 'FR 1', 'de null'])
  expect([rows(), archived()]).toEqual([
    [1, 2, 3],
    [1, 2, 3],
  ])
})

test('backfill a sink', async () => {
  const before = objects()
  rmSync(join(cwd, 'lake', before[1]))
  for (const command of commandsOf('Backfill a sink')) await succeed(command)
  await succeed(RUN)
  expect([(await read('counts')).slice(7), objects(), archived()]).toEqual([['DE 2', 'FR 1'], before, [1, 2, 3]])
})

test('get past a poison record', async () => {
  const [skip, replay] = commandsOf('Get past a poison record')
  sql(`create unique index one_each on orders (country) where country = 'FR'`)
  await produce('{oops', order(4, 'FR'), order(5, 'IT'))
  const failed = await millrace(RUN, { cwd })
  expect(failed.stderr).toContain('MR_DECODE orders[0]@3')
  expect(failed.stderr).toContain('millrace skip <file> orders:0:3')
  await succeed(skip)
  await succeed(RUN)
  expect([await read('shop-skipped'), rows()]).toEqual([['{oops {oops'], [1, 2, 3, 5]])
  sql('drop index one_each')
  await succeed(replay)
  expect([rows(), archived(), (await read('orders')).length]).toEqual([[1, 2, 3, 4, 5], [1, 2, 3, 4, 5], 6])
})

test('add partitions', async () => {
  await succeed(commandsOf('Add partitions')[0])
  expect((await millrace(['grow', 'orders', '2'], { cwd })).stderr).toContain(
    '"orders" has 3 partitions, and none can be taken away.',
  )
  await produce(order(6, 'FR'), order(7, 'FR'), order(8, 'FR'))
  await succeed(RUN)
  expect((await read('counts')).slice(-3)).toEqual(['FR 3', 'FR 4', 'FR 5'])
})

test('refill a restored database', async () => {
  sql(`vacuum into '${join(cwd, 'backup.db')}'`)
  await produce(order(9, 'ES'))
  await succeed(RUN)
  for (const name of readdirSync(cwd)) if (name.startsWith('shop.db')) rmSync(join(cwd, name))
  copyFileSync(join(cwd, 'backup.db'), join(cwd, 'shop.db'))
  expect(rows()).toEqual([1, 2, 3, 4, 5, 6, 7, 8])
  await succeed(commandsOf('Refill a restored database')[0])
  expect(rows()).toEqual([1, 2, 3, 4, 5, 6, 7, 8, 9])
})

test('roll out a new version', async () => {
  async function start() {
    const running = await spawnMillrace(commandsOf('Roll out a new version')[0], { cwd })
    onTestFinished(() => running.stop().then(() => {}))
    return running
  }
  const shows = (topic, last) => async () =>
    (await log.describeTopics([topic])).size > 0 && (await read(topic)).at(-1) === last
  const old = await start()
  await produce(order(10, 'IT'))
  await old.until(shows('counts', 'IT 2'))
  edit(
    'export default',
    `app.stream('orders', { from: 'earliest', onError: 'skip' }).groupBy(() => 'all').count('all').toStream().to(topic('all', { partitions: 1 }))\nexport default`,
  )
  const next = await start()
  await produce(order(11, 'IT'))
  await next.until(shows('all', 'all 11'))
  await next.until(shows('counts', 'IT 3'))
  expect((await old.stop('SIGTERM')).code).toBe(0)
})
