import { expect, test } from 'vitest'
import { startProcess } from '../servers/process.ts'
import { bundledScript } from '../support/script.ts'

const ROUNDS = process.env.MILLRACE_TEST_FUZZ ?? '3000'

// A process of its own, since nothing inside one can end a loop that never yields.
test('every parser reads or clearly refuses damaged input, within a cap on time and memory', async () => {
  const script = await bundledScript(new URL('parsers.ts', import.meta.url))
  const fuzzer = startProcess(process.execPath, ['--max-old-space-size=64', script, ROUNDS], {
    timeout: 100_000,
    killSignal: 'SIGKILL',
  })
  const { code, stdout, stderr } = await fuzzer.exited

  expect(code, stderr).toBe(0)
  const { outcomes, peakMiB } = JSON.parse(stdout)
  expect(peakMiB).toBeLessThan(400)
  const thorough = Object.keys(outcomes).filter((name) => outcomes[name].read > 20 && outcomes[name].refused > 20)
  expect(thorough).toEqual([
    'record batches',
    'protocol replies',
    'the internal codec',
    'database URLs',
    'object store URLs',
    'broker addresses',
    'durations',
    'Avro values',
    'Protobuf values',
    'JSON values',
    'Avro schemas',
    'Protobuf schemas',
    'Avro files',
    'schema ids',
  ])
})
