import type { Serde } from '../ports/serde.ts'
import type { Rolling } from '../rolling/policy.ts'
import type { Edge, NodeOf, Plan, PlanNode } from './nodes.ts'

export interface TopicShape {
  readonly name: string
  readonly partitions: number
}

/** What the planner needs to know of the log. */
export interface Catalog {
  /** The topics that a source reads at present. */
  topicsOf(source: NodeOf<'topics'>): readonly TopicShape[]
  /** The partition count of an internal topic that exists already. */
  partitionsOf(topic: string): number | undefined
}

/** Each key's records are in the partition that its hash gives. */
export interface Placement {
  readonly partitions: number
  /** Whose bytes are hashed, for keys that are not plain text. */
  readonly keysOf: { readonly topic: string; readonly serde: Serde<unknown> } | undefined
}

/** An internal topic that stands in for one input of a node. */
export interface Link {
  readonly topic: string
  readonly from: Edge
  readonly to: PlanNode
  readonly input: number
  /** Where each key goes. Without one, a record keeps its sender's partition. */
  readonly placement: Placement | undefined
  readonly partitions: number
  /** The tasks that write to it. */
  readonly senders: number
}

/** Where records enter a stage. */
export type Entry = NodeOf<'topics'> | NodeOf<'source'> | Link

export const isLink = (entry: Entry): entry is Link => !('kind' in entry)

/** Any operators, state and topic sinks, committed together in a log transaction. */
export interface ProcessingStage {
  readonly kind: 'processing'
  readonly name: string
  readonly nodes: readonly PlanNode[]
  readonly entries: readonly Entry[]
  readonly sends: readonly Link[]
  readonly partitions: number
}

/** Stateless operators, one rolling window and one sink, committed at each roll. */
export interface SinkStage {
  readonly kind: 'sink'
  readonly name: string
  /** What runs between the entry and the sink. */
  readonly nodes: readonly PlanNode[]
  readonly entry: NodeOf<'topics'> | Link
  readonly sink: NodeOf<'sink'>
  readonly window: Rolling
  /** It answers for its source's undecodable records and tombstones; the source's other readers pass over them. */
  readonly accounts: boolean
}

export type Stage = ProcessingStage | SinkStage

/** The work of one partition of a stage: what a process takes on, and what has one transactional id. */
export interface TaskSpec {
  readonly id: string
  readonly stage: Stage
  readonly partition: number
  /** For a sink stage, which has a task for each partition of each topic. */
  readonly topic: string | undefined
}

/** A plan cut into stages, for topics of a certain shape. */
export interface Layout {
  readonly plan: Plan
  /** Each after those that send to it. */
  readonly stages: readonly Stage[]
  readonly links: readonly Link[]
  readonly tasks: readonly TaskSpec[]
  readonly globals: readonly NodeOf<'topics'>[]
  readonly warnings: readonly string[]
  topicsOf(entry: Entry): readonly TopicShape[]
  /** The number of partitions in which a node runs. */
  widthOf(node: PlanNode): number
  /** Where a keyed operator's keys live. */
  placementOf(node: PlanNode): Placement | undefined
}

/** The names of what an app keeps in the log. */
export const names = {
  checkpoints: (app: string) => `${app}-checkpoints`,
  control: (app: string) => `${app}-control`,
  changelog: (app: string, operator: string) => `${app}-${operator}-changelog`,
  replayed: (deadLetters: string) => `${deadLetters}-replayed`,
  group: (plan: Plan, stage: Pick<Stage, 'kind' | 'name'>) =>
    stage.kind === 'sink' ? (plan.settings.takeOverGroup ?? `${plan.name}-${stage.name}`) : plan.name,
  transaction: (plan: Plan, task: string) => `${plan.settings.transactionalId ?? plan.name}/${task}`,
  sinkTask: (sink: string, topic: string, partition: number) => `sink/${sink}/${topic}/${partition}`,
}

/** Whether `topic` is named like one of the app's own. It may be that of an earlier version, which the plan does not know. */
export const looksInternal = (app: string, topic: string): boolean =>
  topic.startsWith(`${app}-`) && /-(checkpoints|control|changelog|repartition|feed)$/.test(topic)
