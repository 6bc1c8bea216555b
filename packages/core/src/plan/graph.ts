import { MillraceError } from '../errors.ts'
import { checkName } from '../options.ts'
import type { Edge, NodeSpec, Plan, PlanNode, StateSpec, TableLookup, TopologyOptions } from './nodes.ts'

/** Collects the nodes of one topology while the DSL builds it. */
export class Graph {
  readonly #nodes: PlanNode[] = []
  readonly #tables = new Map<string, TableLookup>()
  #prefix = ''

  constructor(
    readonly name: string,
    readonly settings: TopologyOptions,
  ) {}

  /** Adds a node and gives its port 0. */
  add(given: NodeSpec, ...inputs: Edge[]): Edge {
    const spec = given.kind === 'state' && this.#prefix !== '' ? this.#prefixed(given) : given
    if (inputs.some(({ node }) => this.#nodes[node.id] !== node)) {
      throw new MillraceError(
        'MR_TOPOLOGY',
        `a stream of another topology was used in "${this.name}". Read its topic here.`,
      )
    }
    if (spec.kind === 'state') {
      checkName(`${spec.label}: the name`, spec.name, 140)
      if (this.#nodes.some((node) => node.kind === 'state' && node.name === spec.name)) {
        throw new MillraceError(
          'MR_TOPOLOGY',
          `two operators are named "${spec.name}". A name identifies its state, so give each its own.`,
        )
      }
    }
    const node: PlanNode = Object.freeze({ ...spec, id: this.#nodes.length, inputs: Object.freeze(inputs) })
    this.#nodes.push(node)
    return { node, port: 0 }
  }

  /** Puts `name` and a dot before the name of each operator that `build` adds. */
  within<T>(name: string, build: () => T): T {
    const outer = this.#prefix
    this.#prefix = `${outer}${name}.`
    try {
      return build()
    } finally {
      this.#prefix = outer
    }
  }

  #prefixed(spec: StateSpec): StateSpec {
    const name = this.#prefix + checkName(`${spec.label}: the name`, spec.name, 140)
    return spec.partOf === undefined ? { ...spec, name } : { ...spec, name, partOf: this.#prefix + spec.partOf }
  }

  /** Lets a table be read under the name of its operator, or of its topic if it is global. Views of it do not replace it. */
  expose(lookup: TableLookup): void {
    const { node } = lookup
    const name = node.kind === 'state' ? node.name : node.kind === 'topics' ? String(node.topics) : undefined
    if (name !== undefined && !this.#tables.has(name)) this.#tables.set(name, lookup)
  }

  plan(): Plan {
    return Object.freeze({
      name: this.name,
      settings: this.settings,
      nodes: Object.freeze([...this.#nodes]),
      tables: new Map(this.#tables),
    })
  }
}

/** Where a stream or table stands in its topology. */
export interface Handle {
  readonly graph: Graph
  readonly edge: Edge
}

/** The key under which DSL objects keep their internals, out of sight of users. It is shared by all copies of the package. */
export const INTERNAL: unique symbol = Symbol.for('millrace.internal')
