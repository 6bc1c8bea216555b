import { LogRecord } from '@millrace/core'
import { expect, it } from 'vitest'
import { temporaryFolder } from '../../../test/servers/process.ts'
import { Random } from '../../../test/simulation/random.ts'
import { diskScratch } from '../src/base/scratch.ts'
import { Spool, sizeOf } from '../src/sink/spool.ts'

it.each([1, 2, 3, 4, 5])('gives back what it was given, through spills (seed %i)', (seed) => {
  const random = new Random(seed)
  const file = diskScratch(temporaryFolder('spool'))()
  const spool = new Spool()
  const expected = []
  for (let offset = 0; offset < 400; offset++) {
    const length = random.pick([0, 1, 2, 3, 4, 7, 190, 255, 256, 257, 3000])
    const text = `é${offset}`.repeat(length).slice(0, length)
    const stored = LogRecord.of(offset, 0, Buffer.from('key'), Buffer.from(text))
    const payload = random.pick([text, Buffer.from(text), stored])
    const letter = random.pick(['', `letter ${offset}`])
    spool.add(payload, sizeOf(payload), letter ? Buffer.from(letter) : undefined, offset % 3, 2 ** 40 + offset)
    expected.push([payload === stored ? `${text}\n` : text, letter, offset % 3, 2 ** 40 + offset])
    if (random.chance(0.03)) spool.spill(file)
  }

  const texts = expected.map(([text]) => text)
  const entries = [...spool.entries()]
  expect(entries.map(({ payload, letter, source, offset }) => [`${payload}`, `${letter}`, source, offset])).toEqual(
    expected,
  )
  expect([...spool.payloads()].map(String)).toEqual(texts)
  expect(String(Buffer.concat([...spool.concatenated()]))).toBe(texts.join(''))
  expect([spool.count, spool.bytes]).toEqual([400, Buffer.byteLength(texts.join(''))])
  file.close()
})
