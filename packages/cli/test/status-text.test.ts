import { outline, planOf, topic, topology } from '@millrace/core'
import { expect, test } from 'vitest'
import { statusText } from '../src/status-text.ts'

test('a topic that several streams read has one row, with the lag of the slowest', () => {
  const app = topology('shop')
  app.stream('orders').to(topic('a'))
  app.stream('orders').to(topic('b'))
  const steps = [
    { id: 'n0', lag: 0, emitted: 10, lastAt: 0 },
    { id: 'n2', lag: 7, emitted: 3, lastAt: 0 },
  ]
  const none = { sinks: [], stages: [], tasks: [], eventTime: [], deadLetters: [], problems: [], members: [] }
  const overview = { ...none, steps, now: 0, lag: 7, health: { state: 'healthy', cause: null } }
  expect(statusText({ app: 'shop', log: 'Kafka', overview }, outline(planOf(app)))).toBe(
    'shop: healthy, on Kafka\nLag: 7\n\nINPUT   LAG  READ\norders  7    10',
  )
})
