// Bundles the package: node scripts/build.mjs [--no-types] [--out-dir dist]
// A script, not a tsdown config: on Node 20 tsdown rewrites a config before it loads it, which breaks import.meta.resolve.
import { readdirSync, readFileSync } from 'node:fs'
import { createRequire } from 'node:module'
import { dirname, join } from 'node:path'
import { parseArgs } from 'node:util'
import { build } from 'tsdown'
import { root } from './checkout.mjs'

const { values: flags } = parseArgs({
  options: { 'no-types': { type: 'boolean' }, 'out-dir': { type: 'string', default: 'dist' } },
})
const entries = readdirSync(join(root, 'entries')).filter((file) => file.endsWith('.ts'))

/** `import text from './page.html?raw'`, as vitest reads it, so that the dashboard's files travel in the bundle. */
const rawText = {
  name: 'raw-text',
  async resolveId(source, importer) {
    if (!source.endsWith('?raw')) return null
    const file = await this.resolve(source.slice(0, -'?raw'.length), importer)
    return file && `\0raw:${file.id}.txt`
  },
  load(id) {
    if (!id.startsWith('\0raw:')) return null
    return { code: readFileSync(id.slice('\0raw:'.length, -'.txt'.length), 'utf8'), moduleType: 'text' }
  },
}

/** TypeScript 7 is a program with no JavaScript API, so the bundler has to run it. */
function compilerPath() {
  const { resolve } = createRequire(import.meta.resolve('typescript/package.json'))
  const native = resolve(`@typescript/typescript-${process.platform}-${process.arch}/package.json`)
  return join(dirname(native), 'lib', process.platform === 'win32' ? 'tsc.exe' : 'tsc')
}

// ES modules only: Node 20.19 can require() them, so CommonJS users share one copy of every class.
await build({
  config: false,
  cwd: root,
  outDir: flags['out-dir'],
  entry: {
    ...Object.fromEntries(entries.map((file) => [file.slice(0, -'.ts'.length), `entries/${file}`])),
    cli: 'packages/cli/src/bin.ts',
  },
  format: 'esm',
  platform: 'node',
  target: 'node20.19',
  sourcemap: true,
  // Stack traces need only the positions. The sources would be a third of the package.
  outputOptions: { sourcemapExcludeSources: true },
  dts: !flags['no-types'] && { tsgo: { path: compilerPath() }, sourcemap: false },
  plugins: [rawText],
  deps: { onlyBundle: [] },
  checks: { pluginTimings: false },
  report: false,
  logLevel: 'warn',
})
