import { defineConfig } from 'vitest/config'
import all from '../../vitest.config.ts'

export default defineConfig({
  ...all,
  test: {
    ...all.test,
    projects: undefined,
    include: ['test/engines/*.check.ts'],
    fileParallelism: false,
    testTimeout: 600_000,
    hookTimeout: 1_200_000,
  },
})
