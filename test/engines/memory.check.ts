// npm run engines: the memory of a process whose tasks each have rows for 1,000 table partitions in their windows.
import { join } from 'node:path'
import { openLocalLog } from '@millrace/local'
import { expect, it, onTestFinished } from 'vitest'
import { duckdbWithIceberg } from '../readers/iceberg.ts'
import { runProcess } from '../servers/process.ts'
import { builtPackage, project, withoutSettings } from '../support/cli.ts'

const MB = 1 << 20
const BUDGET = 32 * MB
const PARTITIONS = 1000
const TASKS = 4
/** Each has about 1 KB, so the windows are ten times the budget. */
const RECORDS = 320_000

// `live` is what a full collection leaves of the heap and the buffers, so it does not rest on the runtime's own accounts.
const PROGRAM = `
import { rolling, run, topology } from 'millrace'
import { iceberg } from 'millrace/iceberg'

const app = topology('wide')
const sink = iceberg('file:warehouse', { table: 'db.t', autoCreate: true, partitionBy: ['shop'] })
app.stream('in').window(rolling({ flushSize: ${RECORDS} })).to(sink)
const running = await run(app, { dataDir: 'data', logLevel: 'warn', memory: ${BUDGET} })
const peaks = { live: 0, accounted: 0 }
function sample() {
  gc()
  const { heapUsed, arrayBuffers } = process.memoryUsage()
  peaks.live = Math.max(peaks.live, heapUsed + arrayBuffers)
  peaks.accounted = Math.max(peaks.accounted, running.status().memory.used)
}
const timer = setInterval(sample, 200)
await running.flush()
sample()
clearInterval(timer)
await running.stop()
console.log(JSON.stringify(peaks))`

it('memory stays within the budget with 1,000 open table partitions', async () => {
  await builtPackage()
  const cwd = project({ 'main.mjs': PROGRAM })
  const log = await openLocalLog(join(cwd, 'data/log'))
  onTestFinished(() => log.close())
  await log.createTopics([{ name: 'in', partitions: TASKS }])
  const writer = await log.claim('test')
  let sent = 0
  async function peaksFor(records) {
    for (const end = sent + records; sent < end; ) {
      const outbox = log.outbox()
      for (; sent < end && outbox.count < 500; sent++) {
        const value = { id: sent, shop: sent % PARTITIONS, note: String(sent).padEnd(1000, '.') }
        outbox.append('in', Math.floor(sent / PARTITIONS) % TASKS, null, JSON.stringify(value), Date.now(), [])
      }
      await writer.commit({ outboxes: [outbox] })
    }
    const flags = ['--expose-gc', '--no-concurrent-array-buffer-sweeping']
    return JSON.parse(await runProcess(process.execPath, [...flags, 'main.mjs'], { cwd, env: withoutSettings }))
  }

  // What Node and the libraries take is outside the budget. A run on one record shows how much that is.
  const idle = await peaksFor(1)
  const { live, accounted } = await peaksFor(RECORDS)
  const shown = (bytes) => `${(bytes / MB).toFixed(1)} MB`
  console.log(
    `Of a budget of ${shown(BUDGET)}, the accounts reached ${shown(accounted)}. Live memory grew by ${shown(live - idle.live)}, from ${shown(idle.live)}.`,
  )
  const table = `'${cwd}/warehouse/db/t'`
  const [counts] = await duckdbWithIceberg(`
    SELECT count(*) AS rows, count(DISTINCT id) AS ids, (SELECT count(*) FROM iceberg_metadata(${table})) AS files
    FROM iceberg_scan(${table})`)
  // Beside the first run's, there is one file for each task and partition. So all were open together, and no roll came early.
  expect(counts).toEqual({ rows: sent, ids: sent, files: TASKS * PARTITIONS + 1 })
  expect(accounted).toBeGreaterThan(BUDGET / 10)
  expect(accounted).toBeLessThanOrEqual(BUDGET)
  expect(live - idle.live).toBeLessThanOrEqual(BUDGET)
})
