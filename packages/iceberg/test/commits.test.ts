import { readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs'
import { basename } from 'node:path'
import { MillraceError, rolling } from '@millrace/core'
import { describe, expect, it } from 'vitest'
import { byDuckdb, byPyiceberg } from '../../../test/readers/iceberg.ts'
import { describeWith } from '../../../test/servers/availability.ts'
import { manifestsOf } from '../src/commit/manifests.ts'
import { iceberg } from '../src/index.ts'
import { drive, idsOf, range, warehouse } from './rig.ts'

const rows = (count, from = 0) => range(count, from).map((id) => ({ id }))
const away = () => new MillraceError('MR_ICEBERG_CATALOG', 'It is away.', { retryable: true })
const accept = (lake, error) =>
  lake.update({ action: 'set-properties', updates: { 'millrace.accept': /to '([^']+)'\.$/.exec(error.message)[1] } })

async function table(options = {}) {
  const lake = warehouse()
  await lake.create({ id: 'long' }, options)
  return lake
}

describeWith(['tableReaders'], 'commits to an Iceberg table', () => {
  it('put the windows of all partitions into one snapshot for each commitInterval', async () => {
    const lake = await table()
    const driver = await drive(lake.sink({ commitInterval: '1m' }), {
      partitions: 4,
      window: rolling({ flushSize: 1 }),
    })
    for (const step of range(6)) {
      await driver.put(rows(4, 4 * step))
      await driver.advance('20s')
    }
    const { snapshots } = await lake.metadata()
    expect(snapshots.map(({ summary }) => summary['total-records'])).toEqual(['12', '24'])
    expect(idsOf(await byDuckdb(lake.folder))).toEqual(range(24))
    const wrote = { sink: 'iceberg-db.t', name: 'db.t', records: 12 }
    expect(driver.events.filter(({ type }) => type === 'wrote')).toMatchObject([wrote, wrote])
  })

  it('are made by a stop, and by a flush of the sink', async () => {
    const lake = await table()
    const driver = await drive(lake.sink({ name: 'lake' }))
    await driver.put(rows(2))
    await driver.flush({ sink: 'lake' })
    expect(idsOf(await byDuckdb(lake.folder))).toEqual(range(2))
    await driver.put(rows(2, 2))
    await driver.close()
    expect(idsOf(await byDuckdb(lake.folder))).toEqual(range(4))
  })

  it.each([
    ['a lost request', () => Promise.reject(away())],
    ['a lost reply', (update) => update().then(() => Promise.reject(away()))],
    ['a conflict that is reported for a commit that landed', (update) => update().then(() => undefined)],
  ])('hold each record once after %s', async (_, fault) => {
    const lake = await table()
    let calls = 0
    const update = (...given) => {
      const real = () => lake.catalog.update(...given)
      return calls++ % 3 === 0 ? fault(real) : real()
    }
    const driver = await drive(lake.sink({}, { ...lake.catalog, update }))
    for (const step of range(4)) await driver.land(rows(2, 2 * step))
    expect(idsOf(await byDuckdb(lake.folder))).toEqual(range(8))
    expect(driver.events.filter(({ type }) => type === 'wrote').map(({ records }) => records)).toEqual([2, 2, 2, 2])
  })

  it("refuse a frozen committer's request, also after a rollback", async () => {
    const lake = await table()
    let frozen = []
    const update = async (name, change) => {
      frozen = [name, change]
      return lake.catalog.update(name, change)
    }
    const driver = await drive(lake.sink({}, { ...lake.catalog, update }))
    await driver.land(rows(1))
    const { refs } = await lake.metadata()
    await driver.land(rows(1, 1))
    expect(await lake.catalog.update(...frozen)).toBeUndefined()
    await lake.update({ action: 'set-snapshot-ref', 'ref-name': 'main', ...refs.main })
    expect(await lake.catalog.update(...frozen)).toBeUndefined()
    await driver.land(rows(1, 2))
    expect(idsOf(await byPyiceberg(lake.folder))).toEqual([0, 2])
  })

  it('of two apps of the same name go into one table', async () => {
    const lake = await table()
    const drivers = [await drive(lake.sink({ keepSnapshots: 2 })), await drive(lake.sink({ keepSnapshots: 2 }))]
    for (const step of range(6)) await Promise.all(drivers.map((driver, at) => driver.land(rows(1, 2 * step + at))))
    expect(idsOf(await byDuckdb(lake.folder))).toEqual(range(12))
  })

  it('go to a branch, and leave main alone', async () => {
    const lake = await table()
    await (await drive(lake.sink())).land(rows(1))
    await (await drive(lake.sink({ branch: 'audit' }))).land(rows(1, 1))
    const { refs } = await lake.metadata()
    expect(idsOf(await byPyiceberg(lake.folder))).toEqual([0])
    expect(idsOf(await byPyiceberg(lake.folder, 'true', refs.audit['snapshot-id']))).toEqual([0, 1])
  })

  it("keep the metadata small, and delete only what no snapshot needs, sparing tags and others' snapshots", async () => {
    const properties = {
      'write.metadata.delete-after-commit.enabled': 'true',
      'write.metadata.previous-versions-max': '2',
    }
    const lake = await table({ properties })
    const driver = await drive(lake.sink({ keepSnapshots: 3 }))
    for (const id of range(35)) {
      await (id === 7 ? await drive(lake.sink({ name: 'other' })) : driver).land([{ id }])
      const { main } = (await lake.metadata()).refs
      if (id === 14) await lake.update({ action: 'set-snapshot-ref', 'ref-name': 'kept', ...main, type: 'tag' })
    }
    const loaded = await lake.catalog.load('db.t')
    const { snapshots, refs } = loaded.metadata
    expect(snapshots.map((each) => each['sequence-number'])).toEqual([8, 15, 33, 34, 35])
    expect(Object.keys(refs).sort()).toEqual(['kept', 'main', 'millrace-expiry-guard'])
    const needed = new Set()
    for (const snapshot of snapshots) {
      const manifests = await manifestsOf(loaded, snapshot, undefined)
      expect(manifests.length).toBeLessThan(10)
      for (const path of [snapshot['manifest-list'], ...manifests.map((each) => each.manifest_path)])
        needed.add(basename(path))
    }
    const files = readdirSync(`${lake.folder}/metadata`)
    expect(new Set(files.filter((name) => name.endsWith('.avro')))).toEqual(needed)
    expect(files.filter((name) => name.endsWith('.json'))).toHaveLength(3)
    expect(idsOf(await byDuckdb(lake.folder))).toEqual(range(35))
    expect(idsOf(await byPyiceberg(lake.folder, 'true', refs.kept['snapshot-id']))).toEqual(range(15))
  })

  it.each([
    [{ 'gc.enabled': 'False' }, 5],
    [{ 'history.expire.min-snapshots-to-keep': '3' }, 3],
    [{ 'history.expire.max-snapshot-age-ms': '3600000' }, 5],
  ])("keep as many snapshots as the table's properties %j ask", async (properties, count) => {
    const lake = await table({ properties })
    const driver = await drive(lake.sink({ keepSnapshots: 1 }))
    for (const id of range(5)) await driver.land([{ id }])
    expect((await lake.metadata()).snapshots).toHaveLength(count)
  })

  it('stop at a table that was dropped, and go on in its successor once that is accepted', async () => {
    const lake = warehouse()
    const driver = await drive(lake.sink({ autoCreate: true }))
    await driver.land(rows(1))
    await driver.put(rows(1, 1))
    rmSync(lake.folder, { recursive: true })
    await expect(driver.flush()).rejects.toThrow(/MR_ICEBERG_REPLACED.*db.t has been dropped.*give the sink a new name/)
    await lake.create({ id: 'long' })
    const error = await driver
      .restart()
      .then(() => driver.flush())
      .catch((thrown) => thrown)
    expect(error.message).toMatch(/db.t has been replaced by another of that name/)
    await accept(lake, error)
    await driver.restart()
    await driver.land(rows(1, 2))
    expect(idsOf(await byDuckdb(lake.folder))).toEqual([2])
  })

  it('stop at a table that was restored to an earlier state, until that is accepted', async () => {
    const lake = await table()
    const driver = await drive(lake.sink())
    for (const id of range(2)) await driver.land([{ id }])
    rmSync(`${lake.folder}/metadata/v3.metadata.json`)
    await driver.restart()
    const error = await driver.land(rows(1, 2)).catch((thrown) => thrown)
    expect(error.message).toMatch(/MR_ICEBERG_REPLACED.*db.t lacks commits of this sink/)
    await accept(lake, error)
    await driver.restart()
    await driver.flush()
    expect(idsOf(await byDuckdb(lake.folder))).toEqual([0, 2])
  })
})

describe('an Iceberg sink stops', () => {
  it('at a table whose contents were replaced under the same UUID', async () => {
    const lake = await table()
    const driver = await drive(lake.sink())
    await driver.land(rows(1))
    const [first] = (await lake.metadata()).snapshots
    await lake.update(
      { action: 'add-snapshot', snapshot: { ...first, 'snapshot-id': 1, 'sequence-number': 2 } },
      { action: 'set-snapshot-ref', 'ref-name': 'main', type: 'branch', 'snapshot-id': 1 },
    )
    await expect(driver.land(rows(1, 1))).rejects.toThrow(/contents of the table db.t have been replaced/)
  })

  it('at a table that is ahead of its log', async () => {
    const lake = await table()
    const driver = await drive(lake.sink())
    await driver.land(rows(1))
    const [[name, text]] = Object.entries((await lake.metadata()).properties)
    await lake.update({
      action: 'set-properties',
      updates: { [name]: JSON.stringify({ ...JSON.parse(text), offset: 99 }) },
    })
    await driver.advance('1s')
    await expect(driver.land(rows(1, 1))).rejects.toThrow(/has commits of this sink that its log does not know/)
  })

  it('at a file that was deleted while it waited', async () => {
    const lake = await table()
    const driver = await drive(lake.sink({ commitInterval: '2h' }), { window: rolling({ flushSize: 1 }) })
    await driver.put(rows(1))
    rmSync(`${lake.folder}/data`, { recursive: true })
    await expect(driver.advance('3h')).rejects.toThrow(/parquet was deleted while it waited/)
    expect((await lake.metadata()).snapshots).toEqual([])
  })

  it('at a partition field that the first record lacks, though it has onError', async () => {
    const sink = warehouse().sink({ autoCreate: true, partitionBy: ['day(placed)'], onError: 'skip' })
    await expect((await drive(sink)).put([{ placedAt: 1 }])).rejects.toThrow(
      'Cannot partition db.t by day(placed): there is no column "placed". Did you mean "placedAt"?',
    )
  })
})

describe('an Iceberg sink refuses to start', () => {
  const schema = { type: 'record', name: 'R', fields: [{ name: 'ok', type: 'boolean' }] }
  it.each([
    [{ table: 'db.other' }, /MR_ICEBERG_TABLE: There is no table db.other in .*set autoCreate/],
    [{ partitionBy: ['idd'] }, /there is no column "idd". Did you mean "id"/],
    [{ partitionBy: ['day(id)'], autoEvolve: true }, /by day\(id\): that cannot be done with a long/],
    [{ partitionBy: ['id'] }, /db.t is partitioned by \[\], but partitionBy is \[id\]/],
    [{ table: 'db.new', autoCreate: true, schema, partitionBy: ['bucket(2, ok)'] }, /cannot be done with a boolean/],
  ])('with %j', async (options, message) => {
    await expect(drive((await table()).sink(options))).rejects.toThrow(message)
  })

  it.each([
    ['"format-version":2', '"format-version":1', /has format version 1.*ALTER TABLE db.t SET TBLPROPERTIES/],
    ['"format-version":2', '"format-version":3', /has format version 3.*write to another/],
    ['"location":"', '"location":"/elsewhere', /was made in \/elsewhere.*Move it back/],
    ['{', '', /v1.metadata.json is not a table's metadata/],
  ])('at metadata where %s is %s', async (from, to, message) => {
    const lake = await table()
    const path = `${lake.folder}/metadata/v1.metadata.json`
    writeFileSync(path, readFileSync(path, 'utf8').replace(from, to))
    await expect(drive(lake.sink())).rejects.toThrow(message)
  })

  it.each([
    ['s3://lake', {}, "the URL must be a REST catalog's"],
    ['https://me:secret@host', {}, 'the URL must hold no user or password'],
    ['https://host', { token: undefined }, 'token must be text'],
    ['https://host', { token: 'secret', oauth: { clientSecret: 'secret' } }, 'only one of token, oauth and sigv4'],
    ['file:w', { table: 'orders' }, 'table must be namespace.table'],
    ['file:w', { partitionBy: ['bucket(id)'] }, 'bucket or truncate(n, column), got "bucket(id)"'],
    ['file:w', { partitionBy: ['day(at)', 'hour(at)'] }, 'Keep the finer one'],
    ['file:w', { autocreate: true }, 'Did you mean "autoCreate"?'],
    ['file:w', { commitInterval: 'soon' }, 'iceberg: commitInterval must be'],
  ])('with the URL %s and %j', (url, options, message) => {
    const make = () => iceberg(url, { table: 'db.t', ...options })
    expect(make).toThrow(message)
    expect(make).not.toThrow('secret')
  })
})
