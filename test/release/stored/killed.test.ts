// An app that a release left when it was killed at work carries on in every later one.
import { beforeAll, describe, expect, test, vi } from 'vitest'
import { version } from '../../../package.json' with { type: 'json' }
import { archivesOf, unpack, unpackLogAlone } from './killed/archives.ts'
import { KILLED, LOCAL } from './killed/index.ts'

beforeAll(() => void vi.stubEnv('MILLRACE_BROKERS', undefined))

test('this version and the first have each sample', () => {
  const wanted = KILLED.flatMap(({ name }) => ['0.1.0', version].map((each) => `${each}-${name}.tar.gz`))
  expect(KILLED.flatMap(archivesOf)).toEqual(expect.arrayContaining(wanted))
})

for (const sample of LOCAL) {
  describe.each(archivesOf(sample))('the sample %s', (archive) => {
    test('goes on from the folder that it left', async () => {
      expect(await sample.goOn(await unpack(archive))).toEqual(sample.right)
    })

    if (sample.stateless) return
    test('goes on from the log alone', async () => {
      expect(await sample.goOn(await unpackLogAlone(archive))).toEqual(sample.right)
    })
  })
}
