import { BACKLOG_GROUPS } from './cases.ts'
import { PEERS } from './peers.ts'
import { median, type Results, TITLES } from './results.ts'

const WIDTH = 760
const LEFT = 200
const BARS = 490
const ROW = 22

/** Warm records per CPU-second as bars on one scale, each with a line from its least to its greatest sample. */
export function chartOf({ runs }: Results): string {
  const groups = BACKLOG_GROUPS.map((job) => ({
    job,
    bars: runs.filter(({ group, figures }) => group === job && figures.warm?.length),
  })).filter(({ bars }) => bars.length > 0)
  const greatest = Math.max(...groups.flatMap(({ bars }) => bars.flatMap(({ figures }) => figures.warm!)))
  const length = (rate: number) => Math.round((rate / greatest) * BARS)
  const title = 'Thousands of records per CPU-second, warm (longer is better)'
  const parts = [`<text x="16" y="28" font-size="15" font-weight="bold">${title}</text>`]
  let y = 36
  for (const { job, bars } of groups) {
    y += ROW + 6
    parts.push(`<text x="16" y="${y}" font-weight="bold">${TITLES[job]}</text>`)
    for (const { peer, figures } of bars) {
      y += ROW
      const warm = figures.warm!
      const [least, most] = [Math.min(...warm), Math.max(...warm)].map((rate) => LEFT + length(rate))
      const fill = peer === 'millrace' ? '#2b7bba' : '#b4bcc4'
      parts.push(
        `<text x="${LEFT - 8}" y="${y}" text-anchor="end">${PEERS[peer]}</text>`,
        `<rect x="${LEFT}" y="${y - 12}" width="${length(median(warm))}" height="16" fill="${fill}"/>`,
        `<path d="M${least} ${y - 8}v8m0-4H${most}m0-4v8" fill="none" stroke="#1f2328"/>`,
        `<text x="${most! + 8}" y="${y}">${Math.round(median(warm) / 1000)}</text>`,
      )
    }
  }
  const size = `width="${WIDTH}" height="${y + 20}"`
  return [
    `<svg xmlns="http://www.w3.org/2000/svg" ${size} role="img" font-family="sans-serif" font-size="13" fill="#1f2328">`,
    `<title>${title}</title>`,
    `<rect ${size} fill="#fff"/>`,
    ...parts,
    '</svg>\n',
  ].join('\n')
}
