// Several apps in one process, and Connect's REST API over them.
import { existsSync, readdirSync, readFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import Database from 'libsql'
import { expect, test } from 'vitest'
import { millrace, project } from '../../../test/support/cli.ts'
import { serving } from './serving.ts'

const sink = (name, topics, keys = {}) =>
  JSON.stringify({
    name,
    config: {
      'connector.class': 'S3SinkConnector',
      topics,
      's3.bucket.name': 'bucket',
      'store.url': 'file:store',
      'format.class': 'JsonFormat',
      'flush.size': 1,
      ...keys,
    },
  })

const SOURCE = `name=shop tables
connector.class=JdbcSourceConnector
connection.url=jdbc:sqlite:shop.db
connection.password=hunter2
table.whitelist=orders
mode=incrementing
poll.interval.ms=50
topic.prefix=db-`

async function folderOf(files) {
  const cwd = project(files)
  const produce = (input) => millrace(['produce', 'orders', '--partitions', '1'], { cwd, input })
  await produce('{"n":1}\n')
  const folder = join(cwd, 'store/bucket/topics/orders/partition=0')
  const objects = () =>
    (existsSync(folder) ? readdirSync(folder) : [])
      .filter((name) => name.endsWith('.json'))
      .map((name) => JSON.parse(readFileSync(join(folder, name), 'utf8')).n)
  return { cwd, produce, objects }
}

test('--until-idle runs each config of a folder and a topology, and names those that failed', async () => {
  const { cwd, objects } = await folderOf({
    'connectors/a.json': '{\n  "name": "broken"\n  "config": {}\n}',
    'connectors/b.json': sink('lake', 'orders'),
    'connectors/c.json': sink('lost', 'absent'),
    'connectors/secrets.properties': 'password=hunter2',
    'app.ts': `import { topic, topology } from 'millrace'
      export const app = topology('copy')
      app.stream('orders').to(topic('copies'))`,
  })
  const { code, stderr } = await millrace(['run', 'connectors', 'app.ts', '--until-idle'], { cwd })
  expect(code).toBe(1)
  expect(stderr).toMatch(
    /\nMR_APPS_FAILED: 2 of 4 apps failed\.\nconnectors\/a\.json: MR_CONFIG.*line 3.*\nconnectors\/c\.json: MR_TOPIC_MISSING.*\n$/,
  )
  expect(objects()).toEqual([1])
  expect((await millrace(['consume', 'copies'], { cwd })).stdout).toContain('{"n":1}')
})

test.each([
  [['a.json', 'b.json'], /^MR_SAME_NAME: a\.json and b\.json both have the name "lake"/],
  [['a.json', 'c.json'], /^MR_LOAD: there is no file c\.json/],
  [['empty'], /^MR_LOAD: the folder empty has no Kafka Connect config/],
])('refuses to run %j', async (paths, stderr) => {
  const cwd = project({ 'a.json': sink('lake', 'orders'), 'b.json': sink('lake', 'other'), 'empty/notes.txt': '' })
  expect(await millrace(['run', ...paths], { cwd })).toMatchObject({ code: 1, stderr: expect.stringMatching(stderr) })
})

test("Connect's routes show each connector, and bring back those that failed", async () => {
  const { cwd, objects } = await folderOf({
    'c/lake.json': sink('lake', 'orders'),
    'c/late.json': sink('late', 'absent'),
    'c/tables.properties': SOURCE,
    'c/wrong.json': sink('typo', 'orders', { 'flush.size': 'many' }),
  })
  new Database(join(cwd, 'shop.db')).exec(
    'create table orders (id integer primary key autoincrement); insert into orders values (7)',
  )
  const { call, get, states, until, running, url } = await serving(cwd, ['c'], 'sesame')

  expect((await fetch(`${url}/connectors`)).status).toBe(401)
  expect((await fetch(`${url}/connectors/lake/stop`, { method: 'PUT' })).status).toBe(401)
  expect(await get('/connectors')).toEqual(['lake', 'late', 'shop tables', 'typo'])
  expect(await states()).toEqual(['RUNNING', 'FAILED', 'RUNNING', 'FAILED'])
  const failed = { state: 'FAILED', worker_id: new URL(url).host, trace: expect.stringMatching(/^MR_TOPIC_MISSING/) }
  expect(await get('/connectors/late/status')).toEqual({
    name: 'late',
    connector: failed,
    tasks: [{ id: 0, ...failed }],
    type: 'sink',
  })
  expect(await get('/connectors/shop%20tables')).toMatchObject({
    config: { name: 'shop tables', mode: 'incrementing', 'connection.password': '***' },
    tasks: [{ connector: 'shop tables', task: 0 }],
    type: 'source',
  })
  const offsetsOf = async (name) => (await get(`/connectors/${name}/offsets`)).offsets[0]
  await until(async () => (await offsetsOf('lake'))?.offset.kafka_offset && (await offsetsOf('shop tables')))
  expect([await offsetsOf('lake'), await offsetsOf('shop tables')]).toEqual([
    { partition: { kafka_topic: 'orders', kafka_partition: 0 }, offset: { kafka_offset: 1 } },
    { partition: { protocol: '1', table: 'orders' }, offset: { incrementing: 7 } },
  ])
  expect(await get('/connectors/lak/status')).toEqual({ error_code: 404, message: expect.stringContaining('"lake"?') })
  expect((await call('DELETE', '/connectors/lake')).status).toBe(405)

  const metrics = await (await call('GET', '/metrics')).text()
  expect(metrics.match(/^(# TYPE )?millrace_running\b.*/gm)).toEqual([
    '# TYPE millrace_running gauge',
    'millrace_running{app="lake"} 1',
    'millrace_running{app="late"} 0',
    expect.stringMatching(/shop.*\} 1$/),
    'millrace_running{app="typo"} 0',
  ])
  expect((await get('/apps/lake/status')).app).toBe('lake')
  const status = await millrace(['status', '--app', 'lake'], { cwd, env: { MILLRACE_ADMIN_TOKEN: 'sesame' } })
  expect(status.stdout).toMatch(/^lake: /)

  writeFileSync(join(cwd, 'c/lake.json'), '{')
  expect((await call('POST', '/connectors/lake/restart')).status).toBe(400)
  await millrace(['produce', 'absent'], { cwd, input: '{}' })
  writeFileSync(join(cwd, 'c/wrong.json'), sink('typo', 'orders', { 'topics.dir': 'second' }))
  expect((await call('POST', '/connectors/late/restart?includeTasks=true&onlyFailed=true')).status).toBe(202)
  expect((await call('POST', '/connectors/typo/tasks/0/restart')).status).toBe(204)
  expect(await states()).toEqual(['RUNNING', 'RUNNING', 'RUNNING', 'RUNNING'])

  expect((await call('PUT', '/connectors/shop tables/pause')).status).toBe(202)
  expect((await call('PUT', '/connectors/lake/pause')).status).toBe(202)
  expect(await states()).toEqual(['PAUSED', 'RUNNING', 'PAUSED', 'RUNNING'])
  for (const name of ['lake', 'shop tables']) await call('PUT', `/connectors/${name}/resume`)
  expect(await states()).toEqual(['RUNNING', 'RUNNING', 'RUNNING', 'RUNNING'])

  expect((await running.stop('SIGTERM')).code).toBe(0)
  expect(objects()).toEqual([1])
  expect(running.output()).not.toContain('hunter2')
})

test('a pause and a stop hold in every process and after a restart, until any of them resumes', async () => {
  const { cwd, produce, objects } = await folderOf({ 'lake.json': sink('lake', 'orders') })
  const [first, second] = await Promise.all([serving(cwd, ['lake.json']), serving(cwd, ['lake.json'])])
  await first.until(() => objects().length === 1)

  await first.call('PUT', '/connectors/lake/pause')
  await second.until(async () => (await second.states())[0] === 'PAUSED')
  expect((await first.call('PUT', '/connectors/lake/stop')).status).toBe(204)
  await second.until(async () => (await second.states())[0] === 'STOPPED')
  expect((await second.get('/connectors/lake/status')).tasks).toEqual([])
  expect((await second.call('GET', '/health')).status).toBe(200)
  expect((await first.running.stop('SIGTERM')).code).toBe(0)
  await produce('{"n":2}\n')
  expect(await millrace(['run', 'lake.json', '--until-idle'], { cwd })).toMatchObject({
    code: 1,
    stderr: expect.stringMatching(/^MR_PAUSED: "lake" is stopped/m),
  })
  expect(objects()).toEqual([1])

  await second.call('PUT', '/connectors/lake/resume')
  await second.until(() => objects().length === 2)
  expect(objects()).toEqual([1, 2])

  const newer = JSON.stringify({ key: 'target', version: 2 })
  await millrace(['produce', 'lake-target-control', '--key', 'key'], { cwd, input: newer })
  expect((await millrace(['run', 'lake.json', '--until-idle'], { cwd })).stderr).toMatch(/^MR_FORMAT_VERSION/m)
})
