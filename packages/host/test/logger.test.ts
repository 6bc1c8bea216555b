import { expect, test } from 'vitest'
import { builtInLogger } from '../src/logger.ts'

function logging(isTTY) {
  const written = []
  const logger = builtInLogger('info', { isTTY, hasColors: () => false, write: (text) => written.push(text) })
  return { logger, written }
}

test('on a terminal an entry is one readable line, and text from records cannot steer it', () => {
  const { logger, written } = logging(true)
  logger.warn({ topic: 'orders', key: 'a\x1b[2J\x9b', err: new TypeError('no') }, 'bad \x1b[2J value')
  expect(written.join().replace(/\d\d:\d\d:\d\d/, 'TIME')).toBe(
    '\r\x1b[K[TIME] WARN: bad [2J value {"topic":"orders","key":"a\\u001b[2J","err":{"type":"TypeError","message":"no"}}\n',
  )
})

test('piped, an entry is one line of JSON whatever its fields hold', () => {
  const { logger, written } = logging(false)
  const loop = {}
  loop.self = loop
  const err = Object.assign(new TypeError('no'), { code: 'E1', password: 'secret' })
  logger.error({ id: 2n ** 64n, level: 'mine', err, reason: err }, 'two\nlines, 100%d')
  logger.info({ loop }, 'loop')
  logger.debug({}, 'left out')
  const time = expect.stringMatching(/^\d{4}-.*Z$/)
  const logged = { type: 'TypeError', code: 'E1', message: 'no', stack: err.stack }
  expect(written.map((line) => line.split('\n').length)).toEqual([2, 2])
  expect(written.map((line) => JSON.parse(line))).toEqual([
    { level: 'error', time, msg: 'two\nlines, 100%d', id: '18446744073709551616', err: logged, reason: logged },
    { level: 'info', time, msg: 'loop', loop: { self: '[Circular]' } },
  ])
})
