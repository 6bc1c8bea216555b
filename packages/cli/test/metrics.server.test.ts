import { readFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { defineSink } from 'millrace'
import { serveAdmin } from 'millrace/admin'
import { afterAll, beforeAll, expect, test } from 'vitest'
import { describeWith } from '../../../test/servers/availability.ts'
import { temporaryFolder } from '../../../test/servers/process.ts'
import { promtool } from '../../../test/servers/promtool.ts'
import { root } from '../../../test/support/cli.ts'
import { clusterRig } from '../../runtime/test/cluster-rig.ts'
import { prometheusMetrics } from '../src/admin/metrics.ts'
import { totalOf } from './page.ts'
import { startShop } from './shop.ts'

const read = (path) => readFileSync(join(root, path), 'utf8')
const queries = JSON.parse(read('deploy/grafana/dashboard.json')).panels.flatMap(({ targets }) =>
  targets.map(({ expr }) => expr),
)

let shop
let served
beforeAll(async () => {
  shop = await startShop()
  const { url } = await serveAdmin(shop.running, { port: 0 })
  await shop.send({ country: 'DE' }, 'not JSON', { country: 'FR' })
  await shop.running.flush()
  await shop.send({ country: 'DE' })
  served = await (await fetch(`${url}/metrics`)).text()
})
afterAll(() => shop.stop())

const total = (name, labels) => totalOf(served, name, labels)
const servedNames = () => [...served.matchAll(/^# TYPE (\w+)/gm)].map(([, name]) => name)
const namesIn = (text) => [...new Set(text.match(/millrace_\w+/g).map((name) => name.replace(/_bucket$/, '')))]

test('the metrics say what happened', () => {
  const { name } = shop.running.status().stages.find(({ sink }) => sink === 'lake')
  expect({
    running: total('running'),
    written: total('records_written_total', `stage="${name}"`),
    deadLettered: total('records_dead_lettered_total'),
    rolls: total('rolls_total', 'sink="lake",trigger="flush"'),
    open: total('open_windows'),
    waiting: total('window_records'),
    lag: total('lag_records'),
    budget: total('memory_budget_bytes'),
  }).toEqual({ running: 1, written: 2, deadLettered: 1, rolls: 1, open: 1, waiting: 1, lag: 0, budget: 128 << 20 })
  expect(total('commit_duration_seconds_count')).toBeGreaterThan(0)
  expect(total('state_bytes', 'store="per-country"')).toBeGreaterThan(0)
})

test('the event-time delay of a sink over two topics is not their sum', async () => {
  const rig = clusterRig({ a: 1, b: 1 })
  const pipeline = await rig.launch((app) => app.stream(['a', 'b']).to(defineSink('list', () => ({ write() {} }))))
  await rig.write('a', [1], { timestamp: Date.now() - 1_000_000 })
  await rig.write('b', [1], { timestamp: Date.now() - 2_000_000 })
  await pipeline.flush()
  const metrics = await prometheusMetrics(pipeline)()
  const delayOf = (topic) => Math.floor(totalOf(metrics, 'event_time_delay_seconds', `topic="${topic}"`) / 1000)
  expect([delayOf('a'), delayOf('b')]).toEqual([1, 2])
})

test('the dashboard and the alerts use only metrics that are served, and the manual lists them all', () => {
  expect(servedNames()).toEqual(expect.arrayContaining(namesIn(queries.join() + read('deploy/prometheus/alerts.yaml'))))
  expect(namesIn(read('docs/metrics.md')).sort()).toEqual(servedNames().sort())
})

describeWith(['promtool'], 'promtool', () => {
  test('finds no fault in the metrics', async () => {
    expect(await promtool(['check', 'metrics'], { input: served })).toBe('')
  })

  test('accepts the alert rules, and they fire when they should', async () => {
    const options = { cwd: join(root, 'deploy/prometheus') }
    const named = (file, key) => new Set(read(`deploy/prometheus/${file}`).match(new RegExp(`(?<=${key}: )\\w+`, 'g')))
    expect(named('alerts.test.yaml', 'alertname')).toEqual(named('alerts.yaml', 'alert'))
    expect(await promtool(['check', 'rules', 'alerts.yaml'], options)).toContain('SUCCESS')
    expect(await promtool(['test', 'rules', 'alerts.test.yaml'], options)).toContain('SUCCESS')
  })

  test('parses every query of the Grafana dashboard', async () => {
    const file = join(temporaryFolder(), 'queries.json')
    const rules = queries.map((expr, i) => ({ record: `query:${i}`, expr: expr.replace('$__rate_interval', '1m') }))
    writeFileSync(file, JSON.stringify({ groups: [{ name: 'dashboard', rules }] }))
    expect(await promtool(['check', 'rules', file])).toContain(`SUCCESS: ${queries.length} rules found`)
  })
})
