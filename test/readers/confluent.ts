import { execFile } from 'node:child_process'
import { fileURLToPath } from 'node:url'
import { promisify } from 'node:util'
import { parseJson, stringifyJson } from '../../packages/core/src/values/index.ts'
import { installOnce, runProcess } from '../servers/process.ts'
import { readersPython } from './index.ts'

/** The results of these calls to `confluent.py`, which starts once for them all. Such a test needs `'readers'`. */
export async function confluent(...calls: object[]): Promise<never[]> {
  const python = await readersPython()
  const protoc = await installOnce('grpcio-tools', async (folder) => {
    const flags = ['--quiet', '--no-deps', '--only-binary=:all:', '--target', folder]
    await runProcess(python, ['-m', 'pip', 'install', ...flags, 'grpcio-tools'])
  })
  const script = fileURLToPath(new URL('confluent.py', import.meta.url))
  const options = { env: { ...process.env, PYTHONPATH: protoc }, maxBuffer: 64 << 20 }
  const running = promisify(execFile)(python, ['-X', 'utf8', script], options)
  running.child.stdin!.end(stringifyJson(calls))
  return parseJson((await running).stdout) as never[]
}
