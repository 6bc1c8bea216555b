// What the seeded tests against a model share.
import { testDriver } from '@millrace/testing'
import fc from 'fast-check'
import { backlog } from './rig.ts'

const checker = (runs) => (cases, property) =>
  fc.assert(fc.asyncProperty(fc.record(cases), property), {
    seed: 20_240_229,
    numRuns: Number(process.env.PROPERTY_RUNS ?? runs),
    endOnFailure: true,
  })
export const check = checker(8)
/** For a property that is tried for several kinds of window or join, or whose runs are slow. */
export const checkBriefly = checker(3)
export const upTo = (max, min = 0) => fc.noBias(fc.integer({ min, max }))
export const batchSize = fc.constantFrom(1, 3, 500)
export const many = (item) => fc.array(item, { minLength: 10, maxLength: 45, size: 'max' })

export async function driving(app, options, use) {
  const driver = await testDriver(app, options)
  try {
    await use(driver)
  } finally {
    await driver.close()
  }
}

/** Records in rough order, with values that tell them apart. `clock` is that of the record's own partition. */
export const events = ({ topics = ['in'], partitions = 1, disorder = 25 } = {}) =>
  many(
    fc.record({
      topic: fc.constantFrom(...topics),
      key: fc.constantFrom('a', 'ab', 'b'),
      partition: upTo(partitions - 1),
      step: upTo(5),
      behind: fc.oneof(fc.constant(0), upTo(disorder)),
    }),
  ).map((drafts) => {
    const clocks = {}
    let now = 0
    return drafts.map(({ step, behind, ...record }, index) => {
      now += step
      const timestamp = Math.max(0, now - behind)
      const source = record.topic + record.partition
      clocks[source] = Math.max(clocks[source] ?? 0, timestamp)
      return { ...record, value: index + 1, timestamp, clock: clocks[source] }
    })
  })

export const SHAPES = {
  tumbling: fc.record({ size: upTo(12, 1) }),
  hopping: fc.record({ size: upTo(14, 5), advance: upTo(5, 1) }),
  sliding: fc.record({ size: upTo(12, 1) }),
  session: fc.record({ gap: upTo(10, 1) }),
}

/** Processes the input as two backlogs, with a crash between them. */
export async function inTwoRuns(driver, input, cut) {
  await backlog(driver, input.slice(0, cut))
  await driver.idle()
  await driver.crash()
  await backlog(driver, input.slice(cut))
  await driver.idle()
}
