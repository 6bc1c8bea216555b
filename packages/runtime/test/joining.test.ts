import { defineSink, topic } from 'millrace'
import { expect, it } from 'vitest'
import { clusterRig } from './cluster-rig.ts'

const away = Object.assign(new Error('the server is away'), { retryable: true })

const appWhoseCheck = (failure) => (app) => {
  const check = () => (failure ? Promise.reject(failure) : undefined)
  app.stream('in').to(topic('out'))
  app.stream('in').to(defineSink('outside', () => ({ write() {} }), { check }))
}

it('refuses a lone start while a sink is away', async () => {
  await expect(clusterRig().launch(appWhoseCheck(away))).rejects.toThrow('the server is away')
})

it('joins a running app while a sink is away, but not one that refuses it', async () => {
  const rig = clusterRig({ in: 2 })
  await rig.launch(appWhoseCheck())

  const second = await rig.launch(appWhoseCheck(away), { instanceId: 'two' })
  await rig.write('in', [1], { partition: 0 })
  await rig.write('in', [2], { partition: 1 })
  await second.flush()

  expect(rig.values('out').sort()).toEqual([1, 2])
  expect(second.events.filter(({ type }) => type === 'warning').map(({ message }) => message)).toEqual([
    'Joining "app" though a server is away: the server is away',
  ])
  const refused = rig.launch(appWhoseCheck(new Error('wrong password')), { instanceId: 'three' })
  await expect(refused).rejects.toThrow('wrong password')
})

it('waits for a server for as long as startTimeout says', async () => {
  let checks = 0
  const check = () => (++checks < 3 ? Promise.reject(away) : undefined)
  const build = (app) => app.stream('in').to(defineSink('outside', () => ({ write() {} }), { check }))

  const pipeline = await clusterRig().launch(build, { startTimeout: 3_600_000 })

  const retries = pipeline.events.filter(({ type }) => type === 'retrying')
  expect(retries.map(({ task, message, delayMs }) => [task, message, delayMs])).toEqual([
    ['start', 'the server is away', 100],
    ['start', 'the server is away', 200],
  ])
  await expect(clusterRig().launch(appWhoseCheck(away), { startTimeout: 50 })).rejects.toThrow('the server is away')
  const refused = clusterRig().launch(appWhoseCheck(new Error('wrong password')), { startTimeout: 3_600_000 })
  await expect(refused).rejects.toThrow('wrong password')
})
