import { existsSync } from 'node:fs'
import { dirname, join } from 'node:path'
import { expect, test } from 'vitest'
import { root } from '../support/cli.ts'
import { filesIn, pages, withoutCode } from './pages.ts'

const source = [...filesIn('packages', /\/src\/.*(?<!\.test)\.ts$/).values()].join('\n')
const manual = [...pages.values()].join('\n')
const distinct = (text: string, pattern: RegExp) => [...new Set(text.match(pattern))].sort()

/** As GitHub makes them from the headings. */
const anchorsOf = (page: string) =>
  [...withoutCode(page).matchAll(/^#+ (.+)/gm)].map(([, heading]) =>
    heading
      .toLowerCase()
      .replace(/[^\p{L}\p{N} _-]/gu, '')
      .replaceAll(' ', '-'),
  )

const links = [...pages].flatMap(([from, page]) =>
  [...withoutCode(page).matchAll(/\]\((?!\w+:)([^)#\s]*)(?:#([^)\s]+))?\)/g)].map(([, path, anchor]) => ({
    from,
    to: path ? join(dirname(from), path) : from,
    anchor,
  })),
)

test('every relative link and anchor resolves', () => {
  expect(links.length).toBeGreaterThan(pages.size)
  const resolves = ({ to, anchor }) =>
    anchor ? anchorsOf(pages.get(to) ?? '').includes(anchor) : existsSync(join(root, to))
  expect(links.filter((link) => !resolves(link))).toEqual([])
})

test('every page is linked from another', () => {
  const linked = new Set(['README.md', ...links.filter(({ from, to }) => from !== to).map(({ to }) => to)])
  expect([...pages.keys()].filter((path) => !linked.has(path))).toEqual([])
})

test('every page that the source names exists', () => {
  expect(distinct(source, /\bdocs\/[\w-]+\.md/g).filter((path) => !pages.has(path))).toEqual([])
})

test('the docs and the source have the same error codes', () => {
  const codesIn = (text: string) => distinct(text, /\bMR_[A-Z0-9_]*[A-Z0-9]\b/g)
  expect(codesIn(source)).toContain('MR_DECODE')
  expect(codesIn(manual)).toEqual(codesIn(source))
})

test('the error codes and environment variables are those of the report', async () => {
  const found = distinct(source, /\b(?:MR|MILLRACE)_[A-Z0-9_]*[A-Z0-9]\b/g)
  await expect(`${found.join('\n')}\n`).toMatchFileSnapshot('report/codes.txt')
})

test('every example has a test that runs it', () => {
  const tests = [...filesIn('examples', /\.test\.ts$/)].filter(([, text]) => text.includes('main.ts'))
  const folders = (paths: string[]) => [...new Set(paths.map(dirname))].sort()
  expect(folders(tests.map(([path]) => path))).toEqual(folders([...filesIn('examples', /\/main\.ts$/).keys()]))
})
