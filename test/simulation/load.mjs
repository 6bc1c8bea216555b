// Bundles the simulation with the source as it is now, and loads it. A patch changes the bundle, never a file.
import { mkdirSync, mkdtempSync, rmSync } from 'node:fs'
import { join } from 'node:path'
import { pathToFileURL } from 'node:url'
import { Rolldown } from 'tsdown'
import { root } from '../../scripts/checkout.mjs'

const isPackage = (id) => /^[^./\0]/.test(id) && !/^@?millrace\b/.test(id)

/** Each patch is `[file, text, replacement]`, and its text must occur exactly once. */
export async function load(patches = [], entry = 'test/simulation/run.ts') {
  const waiting = new Set(patches)
  const patcher = {
    name: 'patcher',
    transform(code, id) {
      const own = patches.filter(([file]) => id === join(root, file))
      for (const patch of own) {
        const parts = code.split(patch[1])
        if (parts.length === 2) waiting.delete(patch)
        code = parts.join(patch[2])
      }
      return own.length > 0 ? code : null
    },
  }
  const input = join(root, entry)
  const bundle = await Rolldown.rolldown({
    input,
    cwd: root,
    platform: 'node',
    external: isPackage,
    plugins: [patcher],
    logLevel: 'silent',
    treeshake: { moduleSideEffects: false },
  })
  // Inside node_modules, so that the bundle finds the packages.
  const cache = join(root, 'node_modules/.cache')
  mkdirSync(cache, { recursive: true })
  const dir = mkdtempSync(join(cache, 'simulation-'))
  try {
    await bundle.write({ dir, entryFileNames: 'run.mjs', chunkFileNames: '[name]-[hash].mjs' })
    for (const [file, text] of waiting)
      throw new Error(`A patch no longer applies: ${file} must have "${text}" exactly once.`)
    return await import(pathToFileURL(join(dir, 'run.mjs')))
  } finally {
    await bundle.close()
    rmSync(dir, { recursive: true })
  }
}
