import { join } from 'node:path'
import { openLocalLog } from '@millrace/local'
import { expect, it, onTestFinished } from 'vitest'
import { startProcess } from '../servers/process.ts'
import { builtPackage, project, withoutSettings } from '../support/cli.ts'

const PROGRAM = `
import { run, topic, topology } from 'millrace'

const app = topology('fan-out')
const left = app.stream('left')
const many = process.argv[2] === 'join'
  ? left.join('pairs', app.stream('right'), { before: '1h', after: '1h', combine: (a, b) => ({ a, b }) })
  : left.flatMap((count) => Array.from({ length: count }, (_, index) => ({ index })))
many.to(topic('out'))
const running = await run(app, { dataDir: 'data', logLevel: 'warn' })
await running.flush()
await running.stop()`

const CASES = [
  ['flatMap', 30, 100_000],
  ['flatMap', 2000, 5000],
  ['join', 6000, 6000],
]

// `npm run fan-out` runs them all.
it.each(process.env.MILLRACE_TEST_FAN_OUT ? CASES : CASES.slice(0, 1))(
  'runs a %s of %i records into %i each under a 256 MB heap',
  { timeout: 1_800_000 },
  async (operator, records, each) => {
    await builtPackage()
    const cwd = project({ 'main.mjs': PROGRAM })
    const log = await openLocalLog(join(cwd, 'data/log'))
    onTestFinished(() => log.close())
    await log.createTopics(['left', 'right'].map((name) => ({ name, partitions: 1 })))
    const outbox = log.outbox()
    for (let index = 0; index < records; index++)
      for (const side of ['left', 'right']) outbox.append(side, 0, 'hot', String(each), Date.now(), [])
    await (await log.claim('test')).commit({ outboxes: [outbox] })

    const args = ['--max-old-space-size=256', 'main.mjs', operator]
    const { code, stderr } = await startProcess(process.execPath, args, { cwd, env: withoutSettings }).exited
    expect(code, stderr).toBe(0)
    const [{ stable }] = await log.bounds([{ topic: 'out', partition: 0 }])
    let written = 0
    for (let offset = 0; offset < stable; ) {
      const fetched = await log.fetch({ topic: 'out', partition: 0, offset }, { maxBytes: 1 << 22, waitMs: 0 })
      written += fetched.records.length
      offset = fetched.next
    }
    expect(written).toBe(records * each)
  },
)
