import { join } from 'node:path'
import axe from 'axe-core'
import { expect } from 'vitest'

const LOOKS = [
  { width: 1400, colorScheme: 'light' },
  { width: 360, colorScheme: 'dark' },
] as const

const TOO_WIDE = `[...document.querySelectorAll('body *')]
  .filter((each) => each.getBoundingClientRect().right > innerWidth + 1)
  .map((each) => each.outerHTML.slice(0, 80))`

/**
 * Checks that the page fits and has WCAG AA contrast: wide and light, and narrow and dark. With MILLRACE_SCREENSHOTS set
 * to a folder, it saves each look there under `name`.
 */
export async function expectReadable(page, name: string): Promise<void> {
  await page.evaluate(axe.source)
  for (const { width, colorScheme } of LOOKS) {
    await page.setViewportSize({ width, height: 900 })
    await page.emulateMedia({ colorScheme })
    await expect.poll(() => page.evaluate(TOO_WIDE), { timeout: 5000 }).toEqual([])
    const { violations, passes } = await page.evaluate(`axe.run({ runOnly: ['color-contrast'] })`)
    expect(violations.flatMap(({ nodes }) => nodes.map(({ html, failureSummary }) => html + failureSummary))).toEqual(
      [],
    )
    expect(passes).toHaveLength(1)
    const folder = process.env.MILLRACE_SCREENSHOTS
    if (folder) await page.screenshot({ path: join(folder, `${name}-${width}.png`), fullPage: true })
  }
}

/** The sum of the series of a metric whose labels hold `labels`. */
export const totalOf = (metrics: string, name: string, labels = ''): number =>
  metrics
    .split('\n')
    .filter((line) => line.startsWith(`millrace_${name}{`) && line.includes(labels))
    .reduce((sum, line) => sum + Number(line.split(' ').at(-1)), 0)
