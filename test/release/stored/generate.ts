import { rejects } from 'node:assert/strict'
import { existsSync, rmSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { startProcess, temporaryFolder } from '../../servers/process.ts'
import { archive, KEPT, shop } from './apps.ts'
import { BEGUN, FINISHED, REFERENCE } from './input.ts'
import { KILLED } from './killed/index.ts'
import { PENDING_OBJECT, SampleFolder } from './sample-folder.ts'

/** Runs both apps, makes each fail with work half done, and packs what they leave into `file`. */
async function failWithWorkHalfDone(file: string): Promise<void> {
  const folder = new SampleFolder(temporaryFolder('sample'))
  // So that no path of this machine is stored.
  process.chdir(folder.path)
  const inputs = ['orders', ...Object.keys(REFERENCE)].map((name) => ({ name, partitions: 1, config: KEPT }))
  await folder.withLog((log) => log.createTopics(inputs))
  for (const [name, rows] of Object.entries(REFERENCE)) {
    await folder.append(
      name,
      rows.map((row) => ({ ...row, value: JSON.stringify(row.value) })),
    )
  }
  folder.sql('CREATE TABLE refunds (id INTEGER PRIMARY KEY)')
  await folder.send(FINISHED)
  await folder.run(shop().app)
  await folder.run(archive('.'))

  await folder.send(BEGUN)
  await rejects(folder.run(shop(BEGUN[0]!.value.id).app), /The sample stops here/)
  const obstacle = join(folder.path, PENDING_OBJECT)
  writeFileSync(obstacle, 'in the way')
  await rejects(folder.run(archive('.')), { code: 'MR_S3_KEY_TAKEN' })
  rmSync(obstacle)

  await folder.pack(file)
}

/** Has `script` write one sample of `killed/` in a process of its own, and packs what that leaves into `file`. */
async function killAtWork(name: string, script: string, file: string): Promise<void> {
  const folder = new SampleFolder(temporaryFolder('sample'))
  const { signal, stderr } = await startProcess(process.execPath, [script, name], { cwd: folder.path }).exited
  if (signal !== 'SIGKILL') throw new Error(`The sample "${name}" ended before it was killed:\n${stderr}`)
  await folder.pack(file)
}

/** Writes the archives that `version` lacks into `samples`. `script` is killed/main.ts, bundled. */
export async function generate(samples: string, version: string, script: string): Promise<void> {
  async function once(name: string, write: (file: string) => Promise<void>) {
    const file = join(samples, `${name}.tar.gz`)
    if (existsSync(file)) return
    await write(file)
    console.log(`Wrote ${file}`)
  }
  await once(version, failWithWorkHalfDone)
  for (const { name } of KILLED) await once(`${version}-${name}`, (file) => killAtWork(name, script, file))
}
