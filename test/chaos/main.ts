import { randomInt } from 'node:crypto'
import { join } from 'node:path'
import { Command, InvalidArgumentError } from 'commander'
import { root } from '../support/cli.ts'
import { runChaos } from './chaos.ts'
import { runMemory } from './memory.ts'

function number(least: number) {
  return (text: string) => {
    if (text.trim() !== '' && Number(text) >= least && Number.isFinite(Number(text))) return Number(text)
    throw new InvalidArgumentError(`It must be a number, at least ${least}.`)
  }
}
const whole = (least: number) => (text: string) => Math.floor(number(least)(text))
const seconds = (ms: number | undefined) => (ms === undefined ? '-' : `${(ms / 1000).toFixed(1)} s`)
const folderFor = (name: string) => join(root, 'out', name, new Date().toISOString().replace(/\D/g, '').slice(0, 14))

function conclude(problems: readonly string[], folder: string): void {
  for (const problem of problems) console.log(`FAILED ${problem}`)
  console.log(`${problems.length > 0 ? 'Failed' : 'Passed'}. The logs and the report are in ${folder}`)
  process.exit(problems.length > 0 ? 1 : 0)
}

const program = new Command('npm run')

program
  .command('chaos')
  .description('run three processes on real servers under faults, and judge their output')
  .option('--seed <n>', 'chooses the faults, their times and their victims', whole(0), randomInt(2 ** 31))
  .option('--minutes <n>', 'how long the load lasts', number(0.1), 30)
  .option('--faults <n>', 'how many faults', whole(0), 120)
  .option('--records <n>', 'how many events; a tenth as many clicks come on top', whole(100), 5_000_000)
  .option('--session-timeout <ms>', 'for the processes; the faults last in proportion', whole(1000), 10_000)
  .option('--commit-interval <ms>', 'for the processes', whole(0), 250)
  .option('--no-iceberg', 'leaves out the Iceberg table and its catalog')
  .action(async ({ minutes, ...flags }) => {
    const folder = folderFor('chaos')
    const report = await runChaos({ ...flags, duration: minutes * 60_000, folder, say: console.error })
    const { events, clicks, struck, verdict, recoveries } = report
    const faults = Object.values(struck).reduce((sum, count) => sum + count, 0)
    console.log(`Seed ${flags.seed}: ${faults} faults, ${events} events, ${clicks} clicks`)
    if (verdict) console.log(`${verdict.checks} checks, ${verdict.objects} objects, ${verdict.windows} windows`)
    for (const { victim, kills, unmeasured, median, worst } of recoveries) {
      const times = `median ${seconds(median)}, worst ${seconds(worst)}`
      console.log(`From a killed ${victim} to the next commit: ${times} (${kills - unmeasured} of ${kills} kills)`)
    }
    conclude(report.problems, folder)
  })

program
  .command('memory')
  .description("measure one process's memory on a backlog, on ten times that, and with its sinks stalled")
  .option('--backlog <n>', 'the events of the smaller backlog', whole(100), 300_000)
  .option('--minutes <n>', 'how long the sinks stall', number(0.1), 5)
  .option('--rate <n>', 'events a second during the stall', whole(10), 3000)
  .action(async ({ minutes, ...flags }) => {
    const folder = folderFor('memory')
    conclude((await runMemory({ ...flags, stall: minutes * 60_000, folder, say: console.log })).problems, folder)
  })

await program.parseAsync()
