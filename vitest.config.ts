import { availableParallelism } from 'node:os'
import { fileURLToPath } from 'node:url'
import { defaultExclude, defineConfig } from 'vitest/config'
import { ServersFirst } from './test/support/servers-first.ts'
import { SummaryReporter } from './test/support/summary-reporter.ts'

const root = fileURLToPath(new URL('.', import.meta.url))

const ALL = ['{packages,test,examples}/**/*.test.ts']
/** These run servers, processes or whole programs, or mock a module, so each gets a worker that ends with it. They also take longest. */
const HEAVY = [
  '{test,examples,packages/cli}/**/*.test.ts',
  'packages/**/*{.server,process,processes,network-volume}.test.ts',
]

export default defineConfig({
  resolve: {
    alias: [
      { find: /^millrace$/, replacement: `${root}entries/index.ts` },
      { find: /^millrace\/(\w+)$/, replacement: `${root}entries/$1.ts` },
    ],
  },
  test: {
    // Vitest would otherwise give the dashboard empty style sheets.
    css: { include: [/\.css\?raw$/] },
    projects: [
      { extends: true, test: { name: 'heavy', include: HEAVY } },
      // These share their workers, because loading the packages anew would take longer than most of them do.
      { extends: true, test: { name: 'light', include: ALL, exclude: [...defaultExclude, ...HEAVY], isolate: false } },
    ],
    env: { AWS_EC2_METADATA_DISABLED: 'true' },
    reporters: ['default', new SummaryReporter()],
    globalSetup: ['test/support/run-folder.ts'],
    // Files spend much of their time waiting for servers, and each may start a JVM.
    maxWorkers: Math.min(4, Math.max(2, availableParallelism() >> 1)),
    sequence: { sequencer: ServersFirst },
    testTimeout: 120_000,
    hookTimeout: 300_000,
  },
})
