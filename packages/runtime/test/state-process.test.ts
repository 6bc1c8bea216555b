import { rmSync } from 'node:fs'
import { join } from 'node:path'
import { beforeAll, expect, it } from 'vitest'
import { runProcess, startProcess, temporaryFolder } from '../../../test/servers/process.ts'
import { bundledScript } from '../../../test/support/script.ts'

/** `STATE_KEYS=5000000` runs it at full size. The heap stays the same. */
const KEYS = Number(process.env.STATE_KEYS ?? 300_000)

let script
beforeAll(async () => {
  script = await bundledScript(new URL('state-worker.ts', import.meta.url))
})
const run = (...args) => runProcess(process.execPath, ['--max-old-space-size=80', script, ...args.map(String)])

it('reads at most eight commits after kill -9, and rebuilds the same state without its folder', async () => {
  const folder = temporaryFolder('state')
  let counts
  for (let round = 1; round <= 3; round++) {
    const worker = startProcess(process.execPath, [script, 'count', folder])
    await worker.until(() => worker.stdout().split('\n').length > 3 * round, { interval: 3 })
    const acknowledged = Number((await worker.stop()).stdout.trim().split('\n').at(-1))
    const report = JSON.parse(await run('report', folder))
    counts = report.counts
    expect([0, 1, 2, 3, 4, 5, 6, 7, 8]).toContain(report.restored / 100)
    expect([acknowledged, acknowledged + 1]).toContain(counts[0])
    expect(counts).toEqual(Array(100).fill(counts[0]))
  }
  rmSync(join(folder, 'state'), { recursive: true })
  expect(JSON.parse(await run('report', folder))).toEqual({ restored: counts[0] * 100, counts })
})

it('holds, rebuilds and fires more keys and timers than fit in the heap', { timeout: 120_000 + KEYS / 2 }, async () => {
  const folder = temporaryFolder('state')
  await run('fill', folder, KEYS)
  rmSync(join(folder, 'state'), { recursive: true })
  expect(JSON.parse(await run('drain', folder))).toEqual({ keys: KEYS, fired: KEYS })
})
