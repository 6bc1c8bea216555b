import { beforeAll, expect, it, onTestFinished } from 'vitest'
import { millrace, project, spawnMillrace } from '../support/cli.ts'

const RECORDS = 200_000
const START = Date.UTC(2024, 0, 1)

/** A window, a second window after it, and a join, each behind its own repartition. */
const appOver = (name, input) => `
import { topic, topology, tumbling } from 'millrace'

const app = topology('${name}')
const events = app.stream('${input}')
const minutes = events.groupBy((n) => 'g' + (n % 101)).window(tumbling('1m', { grace: '10s' })).count('minutes')
minutes.to(topic('${name}.minutes'))
minutes.groupBy((_, { key }) => key.at(-1)).window(tumbling('10m')).reduce('tens', (a, b) => a + b).to(topic('${name}.tens'))

const side = (parity) => events.filter((n) => n % 2 === parity).keyBy((n) => String(n >> 1))
side(0)
  .outerJoin('pairs', side(1), { before: '1s', after: '1s', combine: (a, b) => (a === null || b === null ? 0 : 2) })
  .groupBy(() => 'all')
  .window(tumbling('1h'))
  .reduce('joined', (a, b) => a + b)
  .to(topic('${name}.joined'))
export default app`

export function backlogSuite(servers) {
  /** Record `n` is 100 ms after the one before it. Partitions from `filled` on stay empty. */
  async function fill(name, from, to, filled = 4) {
    const { log } = servers
    await log.createTopics([{ name, partitions: 4, config: { 'retention.ms': '-1' } }])
    const outbox = log.outbox()
    for (let n = from; n < to; n++) outbox.append(name, n % filled, null, String(n), START + n * 100, [])
    await (await log.claim('backlog')).commit({ outboxes: [outbox] })
  }
  async function finish(cwd, flag) {
    const { code, stderr } = await millrace(['run', 'app.ts', flag], { cwd, env: servers.env })
    expect(code, stderr).toBe(0)
  }
  async function expectAllCounted(name) {
    const totals = { minutes: 0, tens: 0, joined: 0 }
    const results = await servers.kafka.javaConsume(Object.keys(totals).map((each) => `${name}.${each}`))
    for (const { topic, value } of results) totals[topic.split('.')[1]] += Number(value)
    expect(totals).toEqual({ minutes: RECORDS, tens: RECORDS, joined: RECORDS })
    expect(new Set(results.map(({ topic, key, headers }) => `${topic} ${key} ${headers}`)).size).toBe(results.length)
  }
  const slowly = { timeout: 600_000 }
  beforeAll(() => fill('backlog', 0, RECORDS))

  it('is counted whole by one process, with a partition empty', slowly, async () => {
    await fill('backlog-of-three', 0, RECORDS, 3)
    await finish(project({ 'app.ts': appOver('three', 'backlog-of-three') }), '--close-windows')
    await expectAllCounted('three')
  })

  it('is counted whole by two processes', slowly, async () => {
    const cwd = project({ 'app.ts': appOver('two', 'backlog') })
    const both = await Promise.all(
      ['.millrace', 'other'].map((dir) =>
        spawnMillrace(['run', 'app.ts', '--data-dir', dir, '--port', '0'], { cwd, env: servers.env }),
      ),
    )
    onTestFinished(() => Promise.all(both.map((one) => one.stop())).then(() => {}))
    const urls = await Promise.all(
      both.map((one) => one.until(() => /(?<=dashboard is at )http:[/\d.:]+/.exec(one.stderr())?.[0])),
    )
    const read = async (url) =>
      (await (await fetch(`${url}/status`)).json()).stages.reduce((sum, stage) => sum + stage.read, 0)
    for (const [index, one] of both.entries()) await one.until(async () => (await read(urls[index])) > 0)
    expect(await millrace(['flush', '--url', urls[0]], { cwd })).toMatchObject({ code: 0 })
    for (const one of both) expect(await one.stop('SIGTERM')).toMatchObject({ code: 0 })
    await finish(cwd, '--close-windows')
    await expectAllCounted('two')
  })

  it('is counted whole when it is split across two runs', slowly, async () => {
    const cwd = project({ 'app.ts': appOver('split', 'backlog-in-halves') })
    await fill('backlog-in-halves', 0, RECORDS / 2)
    await finish(cwd, '--until-idle')
    await fill('backlog-in-halves', RECORDS / 2, RECORDS)
    await finish(cwd, '--close-windows')
    await expectAllCounted('split')
  })
}
