import { existsSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs'
import { cpus, totalmem } from 'node:os'
import { join } from 'node:path'
import { fileURLToPath } from 'node:url'
import { Command, InvalidArgumentError } from 'commander'
import { KAFKA_VERSION } from '../servers/kafka.ts'
import { type Figures, runBacklog } from './backlog-run.ts'
import { type Case, casesOf, FULL_SIZE, GROUPS, LIVE_GROUPS } from './cases.ts'
import { chartOf } from './chart.ts'
import { runLive } from './live-run.ts'
import { commandOf, PEERS } from './peers.ts'
import { median, type Result, type Results } from './results.ts'
import { openRig, type Rig } from './rig.ts'
import { tablesOf } from './tables.ts'

const root = fileURLToPath(new URL('../..', import.meta.url))

const someOf = (known: readonly string[]) => (list: string) => {
  if (list.split(',').every((name) => known.includes(name))) return list.split(',')
  throw new InvalidArgumentError(`Choose from ${known.join(', ')}.`)
}
const atLeast = (least: number) => (text: string) => {
  if (Number.isInteger(Number(text)) && Number(text) >= least) return Number(text)
  throw new InvalidArgumentError(`Give a whole number of at least ${least}.`)
}
const flags = new Command('npm run bench --')
  .option('--jobs <list>', `some of ${GROUPS.join(', ')}, or live for the last eight`, someOf([...GROUPS, 'live']))
  .option('--peers <list>', `some of ${Object.keys(PEERS).join(', ')}`, someOf(Object.keys(PEERS)))
  .option('--size <records>', 'the main input, from which the others follow', atLeast(3000), FULL_SIZE)
  .option('--repeats <count>', 'launches of each case', atLeast(1), 1)
  .option('--keep', 'keep the saved results of the cases that are not run now')
  .option('--report', 'run nothing, and report the saved results')
  .option('--profile', "save a CPU profile of each run of millrace, which spoils the run's figures")
  .option('--out <folder>', 'for results and profiles', join(root, 'out/bench'))
  .parse()
  .opts()

const nameOf = ({ group, peer, variant }: Case) => [group, variant, peer].filter(Boolean).join(', ')

async function measure(rig: Rig, run: Case): Promise<Result> {
  const figures: Figures = {}
  const profile = `--cpu-prof-name=${nameOf(run).replace(/\W+/g, '-')}.cpuprofile`
  try {
    const profiling = flags.profile && run.peer === 'millrace'
    const command = await commandOf(run.peer, profiling ? ['--cpu-prof', `--cpu-prof-dir=${flags.out}`, profile] : [])
    for (let launch = 0; launch < Math.max(flags.repeats, run.launches ?? 1); launch++) {
      const got = await ('rate' in run.work ? runLive(rig, run.work, command) : runBacklog(rig, run.work, command))
      for (const name of Object.keys(got) as (keyof Figures)[]) figures[name] = [figures[name] ?? [], got[name]!].flat()
    }
    return { ...run, figures }
  } catch (error) {
    return { ...run, figures: {}, failure: (error as Error).message }
  }
}

/** Only a run at full size changes the manual. */
function save(results: Results): void {
  const [tables, chart] = [tablesOf(results), chartOf(results)]
  writeFileSync(join(flags.out, 'results.json'), JSON.stringify(results, null, 1))
  writeFileSync(join(flags.out, 'tables.md'), `${tables}\n`)
  writeFileSync(join(flags.out, 'performance.svg'), chart)
  if (results.size !== FULL_SIZE || flags.profile) return
  const page = join(root, 'docs/performance.md')
  const marked = /(?<=<!-- figures -->\n).*(?=<!-- end of figures -->)/s
  const figures = `\n![Records per CPU-second, by job and program](performance.svg)\n\n${tables}\n\n`
  writeFileSync(
    page,
    readFileSync(page, 'utf8').replace(marked, () => figures),
  )
  writeFileSync(join(root, 'docs/performance.svg'), chart)
}

async function runAll(earlier: readonly Result[]): Promise<Results> {
  const all = casesOf(flags.size)
  const groups = (flags.jobs ?? GROUPS).flatMap((name: string) => (name === 'live' ? LIVE_GROUPS : name))
  const chosen = all.filter(({ group, peer }) => groups.includes(group) && (flags.peers ?? [peer]).includes(peer))
  const hardware = `${cpus().length} cores of ${cpus()[0]!.model.trim()} with ${Math.round(totalmem() / 2 ** 30)} GiB`
  const machine = `${hardware}, Node ${process.versions.node} and Kafka ${KAFKA_VERSION}`
  const done = new Map(earlier.map((run) => [nameOf(run), run]))
  const results = () => ({ size: flags.size, machine, runs: all.flatMap((run) => done.get(nameOf(run)) ?? []) })
  const rig = await openRig(Math.ceil(flags.size / 1000))
  try {
    for (const [index, run] of chosen.entries()) {
      const result = await measure(rig, run)
      done.set(nameOf(run), result)
      save(results())
      const medians = Object.entries(result.figures).flatMap(([name, samples]) =>
        samples.length > 0 ? [`${name} ${Number(median(samples).toPrecision(3))}`] : [],
      )
      const place = `${index + 1}/${chosen.length} at ${Math.round(process.uptime())} s`
      console.error(`[${place}] ${nameOf(run)}: ${result.failure ? `FAILED. ${result.failure}` : medians.join(', ')}`)
    }
  } finally {
    await rig.close()
  }
  return results()
}

if (process.platform !== 'linux') throw new Error('The benchmark reads /proc, so it needs Linux.')
mkdirSync(flags.out, { recursive: true })
const file = join(flags.out, 'results.json')
const saved: Results | undefined = existsSync(file) ? JSON.parse(readFileSync(file, 'utf8')) : undefined
if (flags.report && !saved) throw new Error(`There are no results in ${flags.out}.`)
const results = flags.report ? saved! : await runAll(flags.keep && saved?.size === flags.size ? saved!.runs : [])
save(results)
console.log(tablesOf(results))
process.exitCode = results.runs.some(({ failure }) => failure) ? 1 : 0
