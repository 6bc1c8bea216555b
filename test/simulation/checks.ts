import { PARTITIONERS, partitionFor } from '@millrace/core'
import { DEAD } from './app.ts'
import { isAhead, type Written } from './input.ts'
import { dueRows, type Moment, readable, startOf, through } from './model.ts'
import { breaksConstraint } from './outlets.ts'
import { type Branch, givesChanges, type Row, type Scenario } from './scenario.ts'
import { setAside, visibleRows } from './visible.ts'
import { START, type World } from './world.ts'

// The promises. Each check gives what it finds broken, beginning with the promise's name.

type Broken = Iterable<string>

const asRow = ({ id }: { readonly id: string }): Row => ({ id, body: '', extra: '', lane: '', seq: 0 })

/** A branch's rows, wherever they went. A table's dead letters are at least once, so they count once. */
function outcomes(world: World, branch: Branch): Row[] {
  if (givesChanges(branch.core)) {
    const last = new Map(
      visibleRows(world, branch)
        .flat()
        .map((row) => [row.id, row]),
    )
    return [...last.values()].filter(({ body }) => body !== '')
  }
  const refused = new Map(setAside(world, `${branch.name}-dead`).map((letter) => [letter.id, letter]))
  const aside = [...setAside(world, `${branch.name}-late`), ...refused.values()]
  return [...visibleRows(world, branch).flat(), ...aside.map(asRow)]
}

/** Nothing is dropped in silence: all that is due has been written, or set aside where the user said. */
export function* nothingMissing(world: World, branch: Branch, moment: Moment): Broken {
  const found = new Set(outcomes(world, branch).map(({ id }) => id))
  const missing = [...dueRows(branch, moment).keys()].filter((id) => !found.has(id))
  if (missing.length > 0) yield `nothing dropped: ${branch.name} lacks ${missing.join(' ')}`
}

/** Each effect happens once, and is what the input alone implies, however that arrived. */
export function* exactlyOnce(world: World, branch: Branch, moment: Moment): Broken {
  const due = dueRows(branch, moment)
  const seen = new Set<string>()
  for (const { id, body } of outcomes(world, branch)) {
    if (seen.has(id) && branch.outlet.kind !== 'plain') yield `exactly once: ${branch.name} has ${id} twice`
    seen.add(id)
    if (!due.has(id)) yield `right results: ${branch.name} has ${id}, which the input does not imply`
    else if (due.get(id) !== body) yield `right results: ${branch.name} has ${id} = ${body}, not ${due.get(id)}`
  }
}

function* inOrder(world: World, branch: Branch): Broken {
  for (const rows of visibleRows(world, branch)) {
    const last = new Map<string, number>()
    for (const { id, lane, seq } of rows) {
      if (seq < (last.get(lane) ?? 0)) yield `order: ${branch.name} has ${id} after a later record of ${lane}`
      last.set(lane, seq)
    }
  }
}

/** State has seen exactly the records whose results are visible, in the order of their partitions. */
function* unbrokenChains(world: World, branch: Branch): Broken {
  const links = [...new Map(outcomes(world, branch).map((row) => [row.id + row.extra, row])).values()]
    .map((row) => ({ row, link: JSON.parse(row.extra) as [key: string, count: number, before: string, drawn: string] }))
    .sort((a, b) => a.link[1] - b.link[1])
  const ends = new Map<string, { count: number; drawn: string }>()
  const lanes = new Map<string, number>()
  for (const { row, link } of links) {
    const [key, count, before, drawn] = link
    const end = ends.get(key) ?? { count: 0, drawn: '' }
    if (count !== end.count + 1 || before !== end.drawn)
      yield `exactly once: the state of ${key} in ${branch.name} does not follow from its output at ${row.id}`
    if (row.seq < (lanes.get(row.lane) ?? 0))
      yield `order: ${branch.name} took ${row.id} after a later record of ${row.lane}`
    ends.set(key, { count, drawn })
    lanes.set(row.lane, row.seq)
  }
}

/** A record is late if its own partition had passed its window, and never if no input had. */
function* rightlyLate(
  world: World,
  { name, paths }: Branch,
  window: { size: number; grace: number; idleTimeout?: number | undefined },
  input: readonly Written[],
): Broken {
  const late = new Set(setAside(world, `${name}-late`).map(({ id }) => id))
  for (const { id, time, laneClock, clock, writtenAt } of through(input, paths[0]!)) {
    const closes = startOf(time, window.size) + window.size + window.grace
    // A timeout never acts while there is a backlog, so it cannot make a record late that was there from the start.
    const mayHaveTimedOut = window.idleTimeout !== undefined && writtenAt > input[0]!.writtenAt
    if (late.has(id) ? clock < closes && !mayHaveTimedOut : laneClock >= closes)
      yield `right results: ${name} took ${id} for ${late.has(id) ? 'late' : 'in time'}`
  }
}

/**
 * The records that are not where a partitioner that explained all earlier writes would have put them. Until a task has
 * read one, the task that expected it goes on without it.
 */
function misplaced(rows: readonly Written[], partitions: number, atFirst: readonly 'murmur2'[] = []): Set<string> {
  const fits = (partitioner: (typeof PARTITIONERS)[number]) => (row: Written) =>
    row.lane.endsWith(`/${partitionFor(row.user, partitions, partitioner)}`)
  const assumed = rows.flatMap(
    ({ writtenAt }) =>
      PARTITIONERS.find((each) => rows.filter((row) => row.writtenAt <= writtenAt).every(fits(each))) ?? [],
  )
  return new Set(rows.filter((row) => [...atFirst, ...assumed].some((each) => !fits(each)(row))).map(({ id }) => id))
}

/**
 * A record sees its table as it was at the record's time, neither behind nor ahead, whatever is repartitioned. Only one
 * from before the table's first row sees later rows. What is stamped ahead of the wall clock has no place in that order.
 */
function* timelyLookups(world: World, { partitions }: Scenario, branch: Branch, input: readonly Written[]): Broken {
  const [stream, table] = branch.paths.map((path) => through(input, path))
  const unexpected = misplaced(
    input.filter(({ from }) => from === 'right'),
    partitions.right,
  )
  const events = branch.paths[0]!.rekey ? [] : input.filter(({ from }) => from === 'left')
  const strays = misplaced(events, partitions.left, events[0]?.writtenAt === START ? [] : ['murmur2'])
  const start = readable(input, branch.paths[1]!)[0]?.time ?? Infinity
  for (const { id, extra } of outcomes(world, branch)) {
    const item = stream!.find((each) => each.id === id)
    const rows = table!.filter(({ key }) => key === item?.key)
    const found = rows.find((each) => each.id === extra)
    const missed = rows.find(
      (each) =>
        !unexpected.has(each.id.replace(/b$/, '')) &&
        each.time < item!.time &&
        each.writtenAt <= item!.writtenAt &&
        (!found || (each.lane === found.lane && each.seq > found.seq)),
    )
    if (missed || (extra && !found))
      yield `right results: ${branch.name} gave ${id} the row "${extra}", though there was ${missed?.id}`
    if (strays.has(id.replace(/b$/, ''))) continue
    if (item && found && item.time >= start && found.time > item.time && !isAhead(found))
      yield `right results: ${branch.name} gave ${id} the later row "${extra}"`
  }
}

/** Dead letters are exactly once, other than those that a table's own stage writes. */
function* deadLetters(world: World, { branches }: Scenario, input: readonly Written[]): Broken {
  const due = new Map(input.filter(({ garbled }) => garbled).map(({ id }) => [`${id} `, false]))
  for (const { name, paths, core, outlet } of branches) {
    for (const path of paths.filter(({ throws }) => throws)) {
      for (const { id } of readable(input, path).filter(({ poisoned }) => poisoned))
        due.set(`${id} ${path.name}`, outlet.kind === 'sql' && core.kind === 'pass')
    }
    const refused = outlet.refuses ? through(input, paths[0]!).filter(breaksConstraint) : []
    for (const { id } of setAside(world, `${name}-dead`)) {
      if (!refused.some((item) => item.id === id)) yield `right results: ${name} refused ${id}`
    }
  }
  const seen = new Set<string>()
  for (const letter of setAside(world, DEAD).map(({ id, path }) => `${id} ${path}`)) {
    if (!due.has(letter)) yield `right results: there is a dead letter for ${letter}`
    else if (seen.has(letter) && !due.get(letter)) yield `exactly once: there are two dead letters for ${letter}`
    seen.add(letter)
  }
  for (const letter of due.keys()) if (!seen.has(letter)) yield `nothing dropped: there is no dead letter for ${letter}`
}

/** All promises, for a run that has come to its end. */
export function* atTheEnd(world: World, scenario: Scenario, moment: Moment): Broken {
  for (const branch of scenario.branches) {
    const { core } = branch
    yield* exactlyOnce(world, branch, moment)
    yield* nothingMissing(world, branch, moment)
    yield* inOrder(world, branch)
    if (core.kind === 'chain') yield* unbrokenChains(world, branch)
    if (core.kind === 'late') yield* rightlyLate(world, branch, core, moment.input)
    if (core.kind === 'lookup') yield* timelyLookups(world, scenario, branch, moment.input)
  }
  yield* deadLetters(world, scenario, moment.input)
}

/** A visible object is whole and never changes, and with ordered input none comes after its folder's marker. */
export function bucketWatcher(world: World, { ordered, branches, hazards }: Scenario): () => void {
  const { objects } = world.bucket
  const seen = new Map<string, Buffer>()
  const direct = branches.filter(
    ({ core, paths }) =>
      ordered &&
      !hazards.includes('new topic') &&
      core.kind === 'pass' &&
      String(paths[0]!.from) === 'left' &&
      !paths[0]!.throws &&
      paths[0]!.steps.length === 0,
  )
  return () => {
    for (const [key, body] of seen) {
      const now = objects.get(key)?.body
      if (now !== body && !now?.equals(body)) world.violate(`objects never change: ${key} did`)
    }
    for (const [key, { body }] of objects) {
      if (seen.has(key)) continue
      seen.set(key, body)
      if (key.endsWith('/_SUCCESS')) continue
      if (body.at(-1) !== 0x0a) world.violate(`objects never change: ${key} is partial`)
      const marked = seen.has(key.replace(/[^/]*$/, '_SUCCESS'))
      if (marked && direct.some(({ name }) => key.startsWith(`${name}/`)))
        world.violate(`markers: ${key} came after its folder's`)
    }
  }
}
