import { beforeAll, expect, test, vi } from 'vitest'
import { describeWith } from '../../servers/availability.ts'
import { archivesOf, unpack } from './killed/archives.ts'
import { multipart } from './killed/multipart.ts'

beforeAll(() => void vi.stubEnv('MILLRACE_BROKERS', undefined))

describeWith(['minio'], 'multipart uploads that a killed release had committed', () => {
  test.each(archivesOf(multipart))('are completed from the sample %s', async (archive) => {
    expect(await multipart.goOn(await unpack(archive))).toEqual(multipart.right)
  })
})
