import {
  INTERNAL,
  keyId,
  loaderOf,
  MillraceError,
  type Plan,
  type Row,
  show,
  suggest,
  type Table,
  type TableLookup,
  takeValue,
} from '@millrace/core'
import type { Supervisor } from '../group/supervisor.ts'
import { partitionOf } from '../repartition/writer.ts'

export function lookupOf<V, K>(plan: Plan, table: Table<V, K> | string): TableLookup {
  const lookup = typeof table === 'string' ? plan.tables.get(table) : table?.[INTERNAL]?.lookup
  if (lookup && plan.nodes.includes(lookup.node)) return lookup
  const known = [...plan.tables.keys()]
  const help =
    (typeof table === 'string' && suggest(table, known)) ||
    ` It has ${known.map((name) => `"${name}"`).join(', ') || 'none'}.`
  throw new MillraceError(
    'MR_NO_SUCH_TABLE',
    `"${plan.name}" has no such table as ${typeof table === 'string' ? show(table) : 'this'}.${help}`,
  )
}

/** The committed value of one row. */
export async function readRow(supervisor: Supervisor, { node, view }: TableLookup, key: unknown): Promise<unknown> {
  const row =
    node.kind === 'topics'
      ? await globalRow(supervisor, String(node.topics), key)
      : await storedRow(supervisor, node, key)
  await loaderOf(view)?.([row])
  return takeValue(view, row, key) ?? undefined
}

async function globalRow({ globals }: Supervisor, topic: string, key: unknown): Promise<Row | undefined> {
  await globals.loaded
  return globals.row(topic, keyId(key))
}

async function storedRow(supervisor: Supervisor, node: TableLookup['node'], key: unknown): Promise<Row | undefined> {
  const { layout } = supervisor.deployment
  const partition = partitionOf(layout.placementOf(node)!, key)
  const { id } = layout.tasks.find((task) => task.partition === partition && task.stage.nodes.includes(node))!
  const found = await supervisor.runners
    .get(id)
    ?.read(({ operators }) => operators.get(node)!.rows.committed(keyId(key)))
  if (found) return found.answer
  const owner = supervisor.assignment.others.find(({ tasks }) => tasks.includes(id))
  const where = owner ? `the process at ${owner.address}. Ask there` : 'no running process at the moment. Try again'
  const name = node.kind === 'state' && node.name
  throw new MillraceError(
    'MR_KEY_ELSEWHERE',
    `the key ${show(key)} of "${name}" is in partition ${partition}, which belongs to ${where}.`,
  )
}
