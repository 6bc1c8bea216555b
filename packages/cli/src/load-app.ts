import { statSync } from 'node:fs'
import { createRequire } from 'node:module'
import { extname, resolve } from 'node:path'
import { pathToFileURL } from 'node:url'
import type { OpenedConnector } from '@millrace/connect'
import { INTERNAL, MillraceError, type Plan, planOf, reasonOf, type Topology } from '@millrace/core'
import { exports as subpaths } from '../../../package.json' with { type: 'json' }

const CODE = /^\.[cm]?[jt]sx?$/
const MODULES = Object.keys(subpaths).map((subpath) => `millrace${subpath.slice(1)}`)

export const isConfigFile = (file: string): boolean => /\.(json|properties)$/i.test(file)

interface Loading {
  /** Asks no server anything, for a plan that is only shown. */
  readonly offline?: boolean
  /** Is told of each file that has to be compiled, before it is. */
  readonly onSource?: ((file: string) => void) | undefined
}

function resolved(name: string, from: string): string | undefined {
  try {
    return createRequire(from).resolve(name)
  } catch {
    return undefined
  }
}

async function importFile(path: string, { onSource }: Loading): Promise<Record<string, unknown>> {
  const own = (name: string) => resolved(name, import.meta.url)
  if (extname(path) === '.mjs' && resolved('millrace', path) === own('millrace')) {
    return import(pathToFileURL(path).href)
  }
  // The file gets the very copy of millrace that runs it, also where none is installed.
  const names = [...MODULES]
  if (!resolved('rxjs', path)) names.push('rxjs', 'rxjs/operators')
  const alias = Object.fromEntries(names.flatMap((name) => (own(name) ? [[name, own(name)!]] : [])))
  const { createJiti } = await import('jiti')
  const options = { alias, tsconfigPaths: true, interopDefault: false }
  const jiti = createJiti(path, options)
  if (!onSource) return jiti.import(path)
  // jiti calls a transform only past its cache. The first instance still has one.
  return createJiti(path, {
    ...options,
    fsCache: false,
    transform(source) {
      if (source.filename) onSource(source.filename)
      return { code: jiti.transform(source) }
    },
  }).import(path)
}

const isTopology = (value: unknown): value is Topology =>
  typeof (value as Topology | undefined)?.[INTERNAL]?.plan === 'function'

/** Types are not checked, so the slips that they would catch arrive as Node's own errors. */
function explain(reason: string): string {
  const [, name] = /^\(0 *, _[\w$]+\.([\w$]+)\) is not a function/.exec(reason) ?? []
  const [, subpath] = /^Cannot find module '.*[\\/]dist[\\/]index\.mjs[\\/](.+)'/.exec(reason) ?? []
  const modules = `millrace's modules are ${MODULES.filter((each) => !each.endsWith('.json')).join(', ')}.`
  if (name) return `its import "${name}" is no function. Check the spelling, and the module: ${modules}`
  if (subpath) return `there is no module "millrace/${subpath}". ${modules}`
  if (reason.endsWith('.to is not a function'))
    return `${reason}. A table needs .toStream() first, and .to() ends a chain.`
  return reason
}

async function loadTopology(file: string, loading: Loading): Promise<Topology> {
  let module: Record<string, unknown>
  try {
    module = await importFile(resolve(file), loading)
  } catch (cause) {
    if (cause instanceof MillraceError) throw cause
    throw new MillraceError('MR_LOAD', `${file} failed to load: ${explain(reasonOf(cause).trim())}`, { cause })
  }
  // Compiled CommonJS has its default export one level down.
  const chosen = [module, module.default, (module.default as typeof module | undefined)?.default].find(isTopology)
  const found = chosen ? [chosen] : [...new Set(Object.values(module).filter(isTopology))]
  if (found.length === 1) return found[0]!
  const fault = found.length === 0 ? 'no topology' : `${found.length} topologies`
  throw new MillraceError(
    'MR_LOAD',
    `${file} exports ${fault}. End it with "export default app", where app is what topology('name') returned.`,
  )
}

export interface LoadedApp {
  readonly plan: Plan
  /** What the user should know about a config's translation. */
  readonly warnings: readonly string[]
  readonly connector?: OpenedConnector
}

/** Loads a topology file or a Kafka Connect config. */
export async function loadApp(file: string, loading: Loading = {}): Promise<LoadedApp> {
  const stats = statSync(file, { throwIfNoEntry: false })
  if (!stats?.isFile()) {
    throw new MillraceError('MR_LOAD', stats ? `${file} is not a file.` : `there is no file ${file}.`)
  }
  const extension = extname(file).toLowerCase()
  if (CODE.test(extension)) return { plan: planOf(await loadTopology(file, loading)), warnings: [] }
  if (!isConfigFile(file)) {
    throw new MillraceError(
      'MR_LOAD',
      `${file} is neither a topology (.ts, .js) nor a Kafka Connect config (.json, .properties).`,
    )
  }
  const { openConnector } = await import('@millrace/connect')
  const connector = await openConnector(file, {}, loading.offline === true)
  return { plan: planOf(connector.app), warnings: connector.warnings, connector }
}
