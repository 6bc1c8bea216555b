// The samples of 0.1.0 hold what their tests take them to hold. These read version 1 of each format, and run no app.
import { describe, expect, test } from 'vitest'
import { unpack } from './killed/archives.ts'

/** A record in an internal topic is a list that begins with 1, plain or tagged. A mark begins with 2. */
const isRecord = ({ value }) => /^(\[|~\["a",)1,/.test(value.toString('utf8', 1))

async function open(name, app) {
  const site = await unpack(name ? `0.1.0-${name}.tar.gz` : '0.1.0.tar.gz')
  const saved = Object.fromEntries([...(await site.checkpoints(app))].map(([key, text]) => [key, JSON.parse(text)]))
  const inputs = Object.values(saved).flatMap(({ inputs = [] }) => inputs)

  /** What lies past the committed offset, partition by partition. */
  async function unread(topic) {
    return (await site.partitions(topic)).map((records, partition) => {
      const input = inputs.find((each) => each.topic === topic && each.partition === partition)
      return records.filter(({ offset }) => offset >= input.offset)
    })
  }
  return { site, saved, unread, ofStage: (stage) => [0, 1, 2].map((partition) => saved[`${stage}/${partition}`]) }
}

const counts = (partitions) => partitions.map((records) => records.length)

describe('unread records in each partition of each internal topic', () => {
  test.each([
    ['chained-windows', 'regions', { 'by-country-repartition': [2, 2, 2], 'by-region-repartition': [0, 1, 2] }],
    ['table-groups', 'census', { 'points-repartition': [2, 1, 2] }],
    ['custom-source', 'tills', { 'all-repartition': [2, 2, 2], 'in-store-repartition': [6] }],
    [
      'foreign-key-join',
      'catalog',
      {
        'listings-left-repartition': [2, 0, 2],
        'listings-right-repartition': [0, 0, 4],
        'listings.subscriptions-left-repartition': [1, 2, 1],
      },
    ],
    [
      'foreign-key-self-join',
      'hierarchy',
      {
        'reports-left-repartition': [1, 1, 0],
        'reports-right-repartition': [1, 0, 0],
        'reports.subscriptions-left-repartition': [2, 0, 1],
        'reports.subscriptions-right-feed': [1, 1, 0],
      },
    ],
    ['uneven-tables', 'accounts', { 'accounts-right-repartition': [1, 1, 1] }],
    ['self-lookup', 'hires', { 'bosses-left-repartition': [1, 1, 1], 'bosses-right-feed': [1, 1, 1] }],
    ['two-joins', 'agents', { 'agents-left-repartition': [2, 2, 2], 'agents-right-feed': [0, 1, 1] }],
    ['number-keys', 'bank', { 'orders-ids-repartition': [1, 3, 2], 'orders-owners-left-repartition': [1, 3, 2] }],
    [
      'sink-feeds',
      'loyalty',
      { 'jdbc-counted-feed': [2, 2, 2], 'lake-feed': [2, 2, 2], 'topic-counted-feed': [2, 2, 2] },
    ],
  ])('of %s', async (name, app, expected) => {
    const { site, unread } = await open(name, app)
    const found = {}
    for (const topic of await site.withLog((log) => log.listTopics())) {
      if (!/-(repartition|feed)$/.test(topic)) continue
      found[topic.slice(app.length + 1)] = (await unread(topic)).map((all) => all.filter(isRecord).length)
    }
    expect(found).toEqual(expected)
  })
})

test('the shop has records and marks that are still unread in an internal topic', async () => {
  const [unread] = await (await open(undefined, 'shop')).unread('shop-totals-repartition')
  expect(unread.filter(isRecord).map(({ value }) => /"id":(\d+)/.exec(value)[1])).toEqual(['6', '7', '8'])
  expect(unread.every(isRecord)).toBe(false)
})

test.each([
  ['crc-keys', 'visitors', 'visits', [1, 2, 3]],
  ['pattern', 'collector', 'orders-web', [2, 1, 1]],
  ['pattern', 'collector', 'orders-app', [1, 1]],
  ['stripped-field', 'contacts', 'customers', [0, 0, 1]],
  ['stripped-field', 'contacts', 'orders', [2, 2, 2]],
])('%s has unread input in %s %s', async (name, app, topic, expected) => {
  expect(counts(await (await open(name, app)).unread(topic))).toEqual(expected)
})

test('unread records name the schemas of their keys and values in headers', async () => {
  const unread = await (await open('schema-headers', 'shelves')).unread('shelves-lake-feed')
  const named = unread
    .flat()
    .filter(isRecord)
    .flatMap(({ headers }) => headers.map(([name, id]) => `${name} ${id.toString('hex')}`))
  expect(new Set(named)).toEqual(
    new Set(['millrace.key.schema 0000000001', 'millrace.value.schema 0000000002', 'millrace.value.schema 0000000003']),
  )
})

test('four records are parked behind a window that is half closed', async () => {
  const { site, saved } = await open('parked-records', 'crowd')
  expect(saved['stage/orders/0'].operators[0].parked).toEqual([0, 4])
  expect(await site.read('minutes')).toHaveLength(2000)
})

test('no wall-clock timer has fired', async () => {
  const { site, ofStage } = await open('wall-timers', 'reminders')
  expect(ofStage('stage/wishes').map(({ inputs }) => inputs[0].offset)).toEqual([1, 1, 1])
  expect(ofStage('stage/orders').map(({ inputs }) => inputs[0].offset)).toEqual([2, 2, 2])
  for (const topic of ['reminders', 'buffers', 'hours']) expect(await site.results(topic)).toEqual({})
})

test('one stream has yet to reach the offset at which the other starts', async () => {
  const { ofStage } = await open('two-starts', 'starts')
  expect(ofStage('stage/orders')).toMatchObject(Array(3).fill({ inputs: [{ offset: 2, starts: [0, 4] }] }))
})

test('removed sinks are retired, and keep their checkpoints', async () => {
  const { saved } = await open('removed-sinks', 'copier')
  expect(saved.plan.retired.map(({ name }) => name)).toEqual(['later', 'soon'])
  expect(['kept', 'soon', 'later'].map((name) => saved[`sink/${name}/orders/0`].inputs[0].offset)).toEqual([4, 2, 2])
})

test('a stage that was merged away has left older checkpoints behind', async () => {
  const { ofStage } = await open('merged-stages', 'ledger')
  const offsets = (stage) => ofStage(stage).map(({ inputs }) => inputs.find(({ topic }) => topic === 'refunds').offset)
  expect([offsets('stage/refunds'), offsets('stage/orders')]).toEqual([
    [2, 2, 2],
    [4, 4, 4],
  ])
})

test('the stripped field is in the topic, and in no changelog', async () => {
  const { site } = await open('stripped-field', 'contacts')
  const text = async (topic) => String((await site.partitions(topic)).flat().map(({ value }) => value))
  expect(await text('customers')).toContain('"name":"Robert","phone":"202"')
  for (const state of ['table-customers', 'buyers']) {
    expect(await text(`contacts-${state}-changelog`)).toContain('Robert')
    expect(await text(`contacts-${state}-changelog`)).not.toContain('phone')
  }
})

test('a folder is listed as unmarked', async () => {
  const { site, ofStage } = await open('markers', 'minutely')
  const unmarked = [['2024-01-01/00-00', Date.UTC(2024, 0, 1, 0, 1)]]
  expect(ofStage('sink/lake/orders').map(({ sink }) => sink.state)).toEqual(Array(3).fill({ v: 1, unmarked }))
  expect(site.files('lake').filter((file) => file.endsWith('_SUCCESS'))).toEqual([])
})

test('another writer’s objects are passed over in part, in whole, and not at all', async () => {
  expect((await open('takeover', 'successor')).ofStage('sink/lake/orders').map(({ sink }) => sink)).toMatchObject([
    { state: { adopted: [{ first: 0, last: 0, left: 2 }] } },
    { state: { adopted: [] } },
    { state: { adopted: [{ first: 3, left: 2 }] }, inherited: true },
  ])
})

test('each partition has committed a multipart upload, with a spare', async () => {
  const parts = [expect.any(String)]
  const pending = { from: 2, to: 4, prepared: [{ uploads: [{ parts, spare: { parts } }] }] }
  const { ofStage } = await open('multipart', 'uploader')
  expect(ofStage('sink/s3-lake-raw/orders')).toMatchObject(Array(3).fill({ sink: { pending } }))
})
