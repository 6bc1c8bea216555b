// Copies the packages' dependencies into the root manifest and installs them: node scripts/dependencies.mjs [--check]
// The packages are published as one bundle, so the root manifest has to list what any of them needs.
import { existsSync, readdirSync, readFileSync, writeFileSync } from 'node:fs'
import { isDeepStrictEqual } from 'node:util'
import { pnpmInstall } from './checkout.mjs'

const read = (path) => JSON.parse(readFileSync(path, 'utf8'))
const isOwn = (name) => name.startsWith('@millrace/')
const sorted = (entries) => Object.fromEntries([...entries].sort(([a], [b]) => a.localeCompare(b, 'en')))

function fail(message) {
  console.error(message)
  process.exit(1)
}

const manifest = read('package.json')
const packages = readdirSync('packages')
  .map((name) => `packages/${name}/package.json`)
  .filter(existsSync)
  .map(read)

/** What the packages list in `field`, without each other. */
function collected(field) {
  const ranges = new Map()
  for (const own of packages) {
    for (const [name, range] of Object.entries(own[field] ?? {})) {
      const other = ranges.get(name) ?? range
      if (other !== range) fail(`${own.name} needs ${name}@${range}, but another package needs ${other}. Choose one.`)
      if (!isOwn(name)) ranges.set(name, range)
    }
  }
  return sorted(ranges)
}

const dependencies = collected('dependencies')
const tools = Object.entries(manifest.devDependencies).filter(([name]) => !isOwn(name) && !(name in dependencies))
const wanted = {
  ...manifest,
  dependencies,
  peerDependencies: collected('peerDependencies'),
  devDependencies: sorted([...tools, ...packages.map(({ name, version }) => [name, version])]),
}

if (!process.argv.includes('--check')) {
  writeFileSync('package.json', `${JSON.stringify(wanted, null, 2)}\n`)
  pnpmInstall('--no-frozen-lockfile')
} else if (!isDeepStrictEqual(manifest, wanted)) {
  fail('package.json does not list what the packages need. Edit packages/*/package.json, then run `npm run deps`.')
}
