// `millrace run --workers` and `--watch`.
import { readFileSync, renameSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { describe, expect, onTestFinished, test } from 'vitest'
import { until } from '../../../test/servers/process.ts'
import { millrace, project, spawnMillrace } from '../../../test/support/cli.ts'
import { serving } from './serving.ts'

const app = (body) => `
  import { appendFileSync } from 'node:fs'
  import { topic, topology, tumbling } from 'millrace'
  appendFileSync('pids', process.pid + '\\n')
  export const app = topology('shop')
  ${body}`

const numbers = (from, to) => Array.from({ length: to - from }, (_, at) => from + at)

function shop(files) {
  const cwd = project(files)
  return {
    cwd,
    produce: (from, to) =>
      millrace('produce orders --partitions 4 --key n'.split(' '), {
        cwd,
        input: numbers(from, to)
          .map((n) => `{"n":${n}}\n`)
          .join(''),
      }),
    output: async () =>
      (await millrace(['consume', 'out'], { cwd })).stdout
        .split('\n')
        .filter(Boolean)
        .map((line) => JSON.parse(line).value),
    pids: () => readFileSync(join(cwd, 'pids'), 'utf8').trim().split('\n').map(Number),
  }
}

/** One that has ended and that nobody has waited for yet still takes signals. */
function isAlive(pid) {
  try {
    return process.platform === 'linux'
      ? !/\) Z /.test(readFileSync(`/proc/${pid}/stat`, 'utf8'))
      : process.kill(pid, 0)
  } catch {
    return false
  }
}

describe('--workers', () => {
  const TAGGING = app(`app.stream('orders').map(({ n }) => ({ n, pid: process.pid })).to(topic('out'))`)

  test('shares the tasks, serves the metrics of all, and stops them together', async () => {
    const { cwd, produce, output, pids } = shop({ 'app.ts': TAGGING })
    await produce(0, 1)
    const { running, call } = await serving(cwd, ['app.ts', '--workers', '2'])
    const metrics = async () => (await call('GET', '/metrics')).text()
    await running.until(
      async () => (await metrics()).match(/^millrace_tasks\{worker="\d".*"running".*\} 2$/gm)?.length === 2,
    )
    await produce(1, 40)
    await call('POST', '/flush')

    const written = await output()
    expect(written.map(({ n }) => n).sort((a, b) => a - b)).toEqual(numbers(0, 40))
    expect(new Set(written.map(({ pid }) => pid))).toEqual(new Set(pids()))
    const read = [...(await metrics()).matchAll(/^millrace_records_read_total\{worker="(\d)".*\} (\d+)$/gm)]
    expect(read.map(([, worker]) => worker)).toEqual(['1', '2'])
    expect(Number(read[0][2]) + Number(read[1][2])).toBe(40)
    expect((await running.stop('SIGTERM')).code).toBe(0)
    expect(pids().filter(isAlive)).toEqual([])
  })

  test('closes the windows of a complete input', async () => {
    const { cwd, produce, output } = shop({
      'app.ts': app(
        `app.stream('orders').groupBy(({ n }) => String(n % 2)).window(tumbling('1000d')).count('n').to(topic('out'))`,
      ),
    })
    await produce(0, 40)
    const exit = await millrace('run app.ts --workers 2 --close-windows'.split(' '), { cwd })
    expect(exit.code, exit.stderr).toBe(0)
    expect(await output()).toEqual([20, 20])
  })

  test.each(['worker', 'first process'])('leaves no process behind when the %s is killed', async (which) => {
    const { cwd, produce, pids } = shop({ 'app.ts': TAGGING })
    await produce(0, 1)
    const { running } = await serving(cwd, ['app.ts', '--workers', '2'])
    await running.until(() => pids().length === 2)
    process.kill(pids()[which === 'worker' ? 1 : 0], 'SIGKILL')
    const { code, stderr } = await running.exited
    if (which === 'worker')
      expect([code, stderr]).toEqual([1, expect.stringMatching(/^MR_WORKER: worker 2 .* SIGKILL/m)])
    await until(() => !pids().some(isAlive))
  })
})

test('--watch goes on with the edited code, and outlives an edit that does not load', async () => {
  const { cwd, produce, output, pids } = shop({
    'app.ts': app(`import { label } from './lib/label.ts'
      import { unit } from './units/unit.mjs'
      app.stream('orders').map(({ n }) => label + n + unit).to(topic('out'))`),
    'lib/label.ts': 'export const label: string =',
    'units/unit.mjs': `export const unit = 'g'`,
  })
  await produce(0, 1)
  const running = await spawnMillrace(['run', 'app.ts', '--watch'], { cwd })
  onTestFinished(() => running.stop().then(() => {}))
  const written = (count) => running.until(async () => (await output()).length === count, { interval: 300 })
  await running.until(() => /MR_LOAD.*starts again after the next edit/s.test(running.stderr()))

  writeFileSync(join(cwd, 'lib/label.ts'), `export const label: string = 'a'`)
  await written(1)
  const before = pids().at(-1)
  // As an editor saves that never leaves half a file.
  writeFileSync(join(cwd, 'units/.next'), `export const unit = 'kg'`)
  renameSync(join(cwd, 'units/.next'), join(cwd, 'units/unit.mjs'))
  await running.until(() => !isAlive(before))
  await produce(1, 2)
  await written(2)

  expect((await output()).sort()).toEqual(['a0g', 'a1kg'])
  expect((await running.stop('SIGTERM')).code).toBe(0)
  expect(running.stderr().match(/because \S+ has changed/g)).toEqual([
    'because lib/label.ts has changed',
    'because units/unit.mjs has changed',
  ])
  expect(pids().filter(isAlive)).toEqual([])
})
