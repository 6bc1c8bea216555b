import { symlinkSync } from 'node:fs'
import { basename, join } from 'node:path'
import { fileURLToPath } from 'node:url'
import { build } from 'tsdown'
import { temporaryFolder } from '../servers/process.ts'

const root = fileURLToPath(new URL('../..', import.meta.url))

/** Bundles a TypeScript file with the packages that it imports, so that a child process starts it quickly. */
export async function bundledScript(url: URL): Promise<string> {
  const entry = fileURLToPath(url)
  const outDir = temporaryFolder('script')
  await build({
    config: false,
    cwd: root,
    entry,
    outDir,
    dts: false,
    logLevel: 'error',
  })
  symlinkSync(join(root, 'node_modules'), join(outDir, 'node_modules'))
  return join(outDir, `${basename(entry, '.ts')}.mjs`)
}
