// Draws topologies, and the edits that a user might make to them.
import { Random } from '../simulation/random.ts'
import { type Branch, KINDS, type Outlet, type Version } from './version.ts'

export interface Edit {
  readonly what: string
  readonly version: Version
  /** What the manual says to run after it. */
  readonly rebuild?: string
  readonly backfill?: string
  /** An input that gains a partition. */
  readonly grow?: string
}

/** It has a source of chance of its own, so that what a seed will do is known without running it. */
export class Editor {
  /** How many edits it is to make. */
  readonly count: number
  private readonly random: Random
  private names = 0

  constructor(seed: number) {
    this.random = new Random(-2 - seed)
    this.count = this.random.between(1, 4)
  }

  first(): Version {
    return { branches: Array.from({ length: this.random.between(1, 3) }, () => this.branch()), discard: [], rename: {} }
  }

  next({ branches }: Version): Edit {
    for (;;) {
      const edit = this.attempt({ branches, discard: [], rename: {} }, this.random.pick(branches))
      if (edit) return edit
    }
  }

  /** Undefined if the edit that is drawn does not apply to the branch. One in ten lacks the option that it needs. */
  private attempt(version: Version, branch: Branch): Edit | undefined {
    const { random } = this
    const { id, kind, name, outlets } = branch
    const others = version.branches.filter((each) => each !== branch)
    const changed = (change: Partial<Branch>): Version => ({
      ...version,
      branches: version.branches.map((each) => (each === branch ? { ...branch, ...change } : each)),
    })
    const isAmong = (...kinds: Branch['kind'][]) => kinds.includes(kind)
    const readsStream = isAmong('copy', 'total', 'window', 'lookup') || (kind === 'groups' && branch.variant)
    const isTable = isAmong('total', 'join', 'foreign key', 'groups')
    const isCareful = random.chance(0.9)
    const edits = {
      'add a branch': () =>
        version.branches.length < 4 && { version: { ...version, branches: [...version.branches, this.branch()] } },
      'remove a branch': () => {
        const discard = [
          name,
          `of-${id}`,
          ...tablesOf(branch).filter((table) => !others.flatMap(tablesOf).includes(table)),
          ...outlets.map(sinkNameOf),
        ]
        return others.length > 0 && { version: { ...version, branches: others, discard: isCareful ? discard : [] } }
      },
      'add a sink': () =>
        (isTable || kind === 'copy') && { version: changed({ outlets: [...outlets, this.outlet()] }) },
      'remove a sink': () =>
        outlets.length > 1 && {
          version: { ...changed({ outlets: outlets.slice(1) }), discard: isCareful ? [sinkNameOf(outlets[0]!)] : [] },
        },
      'add or remove keyBy': () => readsStream && { version: changed({ rekeys: !branch.rekeys }) },
      'add or remove mapAsync': () => readsStream && { version: changed({ waits: !branch.waits }) },
      rename: () => {
        const next = `state-${++this.names}`
        return kind !== 'copy' && { version: { ...changed({ name: next }), rename: isCareful ? { [name]: next } : {} } }
      },
      migrate: () => isAmong('total', 'window') && { version: changed({ migrations: branch.migrations + 1 }) },
      'change a view': () => kind === 'lookup' && { version: changed({ factor: branch.factor + 1 }) },
      'change a callback and rebuild': () =>
        !isAmong('copy', 'lookup') && { version: changed({ factor: branch.factor + 1 }), rebuild: name },
      'rebuild a table': () => isAmong('lookup', 'join', 'foreign key') && { version, rebuild: 'table-right' },
      'backfill a sink': () => isTable && { version, backfill: sinkNameOf(random.pick(outlets)) },
      'add a partition': () => ({ version, grow: random.pick(['events', 'left', 'right', 'probes']) }),
    }
    const what = random.pick(Object.keys(edits))
    const edit = edits[what]()
    return edit ? { what, ...edit } : undefined
  }

  private branch(): Branch {
    const { random } = this
    const id = ++this.names
    const [rekeys, waits, variant] = [random.chance(0.3), random.chance(0.2), random.chance(0.5)]
    return {
      id,
      kind: random.pick(KINDS),
      name: `state-${id}`,
      outlets: [this.outlet()],
      rekeys,
      waits,
      variant,
      factor: 1,
      migrations: 0,
    }
  }

  private outlet(): Outlet {
    return { name: `out-${++this.names}`, kind: this.random.pick(['topic', 'database']) }
  }
}

/** The edits of a seed, each with the version before it, if none is refused. */
export function editsOf(seed: number): (Edit & { readonly before: Version })[] {
  const editor = new Editor(seed)
  let version = editor.first()
  return Array.from({ length: editor.count }, () => {
    const edit = { ...editor.next(version), before: version }
    version = edit.version
    return edit
  })
}

const tablesOf = ({ kind, variant }: Branch): string[] => [
  ...(kind === 'join' || kind === 'foreign key' || (kind === 'groups' && !variant) ? ['table-left'] : []),
  ...(kind === 'join' || kind === 'foreign key' || kind === 'lookup' ? ['table-right'] : []),
]

const sinkNameOf = ({ name, kind }: Outlet) => (kind === 'topic' ? `topic-${name}` : name)
