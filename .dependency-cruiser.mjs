// The rules for imports, which `npm run check` enforces. They bind what ships, so tests are left out.
import { readdirSync } from 'node:fs'

/** The packages that each package may import. One that is not listed may import none. */
const MAY_IMPORT = {
  runtime: ['core'],
  kafka: ['core'],
  local: ['core'],
  formats: ['core'],
  s3: ['core', 'formats'],
  jdbc: ['core', 'formats'],
  iceberg: ['core', 'formats', 's3'],
  testing: ['core', 'runtime'],
  host: ['core', 'runtime', 'kafka', 'local'],
  connect: ['core', 'formats', 's3', 'jdbc', 'iceberg'],
  cli: ['core', 'runtime', 'kafka', 'local', 'formats', 's3', 'jdbc', 'iceberg', 'host', 'connect'],
}

/** Where files may import each other in a circle. A stream and a table each have methods that return the other. */
const FILE_CIRCLES = ['core/src/dsl']

/** The packages whose folders may import each other in a circle, even for types. Add none. */
const FOLDER_CIRCLES = ['core', 'formats', 'jdbc']

const inside = (names) => `^packages/(${names.join('|')})/`

const directions = readdirSync('packages').map((name) => ({
  name: 'wrong-direction',
  comment: `${name} may import ${MAY_IMPORT[name]?.join(', ') ?? 'no other package'}.`,
  from: { path: inside([name]) },
  to: { path: '^packages/', pathNot: inside([name, ...(MAY_IMPORT[name] ?? [])]) },
}))

const rules = [
  ...directions,
  {
    name: 'unresolved',
    comment: 'A package is imported by its name alone, and has to be installed.',
    from: {},
    to: { couldNotResolve: true, pathNot: '\\?raw$' },
  },
  {
    name: 'outside-the-package',
    comment: 'Import another package by its name. The public entries are for users.',
    from: { path: '^(packages/[^/]+)/' },
    to: { dependencyTypes: ['local', 'aliased-tsconfig'], pathNot: ['^$1/', '^package\\.json$'] },
  },
  {
    name: 'io-in-core',
    comment: 'core does no I/O.',
    from: { path: inside(['core']) },
    to: { dependencyTypes: ['core'], path: '^(fs|net|tls|https?|http2|dgram|child_process)(/|$)' },
  },
  {
    name: 'private-import-in-example',
    comment: 'Examples import millrace as users do.',
    from: { path: '^examples/' },
    to: { path: '^packages/' },
  },
  {
    name: 'file-circle',
    comment: 'Move what both files need into a third.',
    from: { pathNot: inside(FILE_CIRCLES) },
    to: { circular: true, viaOnly: { dependencyTypesNot: ['type-only'] } },
  },
  {
    name: 'folder-circle',
    comment: 'Imports between two folders go one way.',
    scope: 'folder',
    from: { path: '^packages/[^/]+/src/[^/]+$', pathNot: inside(FOLDER_CIRCLES) },
    to: { circular: true },
  },
]

export default {
  forbidden: rules.map((rule) => ({ ...rule, severity: 'error' })),
  options: {
    exclude: ['\\.test\\.ts$', '^packages/[^/]+/test/'],
    doNotFollow: ['node_modules'],
    tsConfig: { fileName: 'tsconfig.json' },
    tsPreCompilationDeps: true,
    skipAnalysisNotInRules: true,
    enhancedResolveOptions: { exportsFields: ['exports'], conditionNames: ['import', 'require', 'node', 'types'] },
  },
}
