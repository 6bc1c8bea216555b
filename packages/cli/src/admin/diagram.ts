// Lays the topology out for the page. Names are set in a fixed-width font there, so the size of each box is known here.
import { Graph, layout } from '@dagrejs/dagre'
import type { Outline } from '@millrace/core'

type Node = Outline['nodes'][number]

const STATELESS = new Set([
  'map',
  'flatMap',
  'filter',
  'tap',
  'keyBy',
  'setHeaders',
  'setTimestamp',
  'pipe',
  'mapAsync',
])
const SMALL = new Set([...STATELESS, 'branch', 'merge', 'internal'])
/** In pixels, as in graph.css. */
const CHARACTER = 7.3
const LINE = 17
const PADDING = { x: 26, y: 16 }
const LONGEST_LINE = 28

/** A step, or a run of stateless steps. It has the id of its last. */
interface Box extends Pick<Node, 'id' | 'kind' | 'label' | 'detail' | 'stages'> {
  /** The boxes that it reads, each with the name of the output if that has one. */
  readonly inputs: readonly { readonly box: number; readonly port: string }[]
  readonly title: string
  readonly small: boolean
}

interface Point {
  readonly x: number
  readonly y: number
}

interface Placing {
  readonly width: number
  readonly height: number
  /** The centre and the size of each box. */
  readonly boxes: readonly (Point & { readonly width: number; readonly height: number })[]
  readonly edges: readonly { readonly from: number; readonly points: readonly Point[] }[]
}

export interface Diagram {
  readonly boxes: readonly Box[]
  /** From left to right, and from top to bottom. The page takes the first that fits. */
  readonly placings: readonly Placing[]
}

function boxesOf({ nodes, edges }: Outline): Box[] {
  const boxes: Box[] = []
  const places = new Map<string, number>()
  for (const { id, kind, label, detail, stages } of nodes) {
    const inputs = edges
      .filter(({ to }) => to === id)
      .map(({ from, label: port }) => ({ from, box: places.get(from)!, port }))
    const [first] = inputs
    const before = first && boxes[first.box]!
    const isOnlyReader = edges.filter(({ from }) => from === first?.from).length === 1
    const title = kind === 'internal' ? detail : label
    if (before && STATELESS.has(kind) && STATELESS.has(before.kind) && isOnlyReader) {
      boxes[first.box] = { ...before, id, title: `${before.title} › ${title}` }
      places.set(id, first.box)
    } else places.set(id, boxes.push({ id, kind, label, detail, stages, inputs, title, small: SMALL.has(kind) }) - 1)
  }
  return boxes
}

function sizeOf({ title, small, kind, inputs }: Box) {
  const columns = Math.min(LONGEST_LINE, Math.max(title.length, small ? 11 : 22))
  // Below its title a box has its ports, what it is, and its figures.
  const notes = Number(inputs.some(({ port }) => port)) + (small ? 1 : kind === 'state' ? 4 : 3)
  return {
    width: Math.ceil(columns * CHARACTER) + PADDING.x,
    height: (Math.ceil(title.length / columns) + notes) * LINE + PADDING.y,
  }
}

function place(boxes: readonly Box[], rankdir: 'LR' | 'TB'): Placing {
  const graph = new Graph({ multigraph: true }).setGraph({ rankdir, nodesep: 16, ranksep: 30, marginx: 2, marginy: 2 })
  boxes.forEach((box, index) => {
    graph.setNode(String(index), sizeOf(box))
    for (const [input, { box: from }] of box.inputs.entries())
      graph.setEdge(String(from), String(index), {}, String(input))
  })
  layout(graph)
  const { width, height } = graph.graph()
  return {
    width,
    height,
    boxes: boxes.map((_, index) => {
      const { x, y, width, height } = graph.node(String(index))
      return { x, y, width, height }
    }),
    edges: graph.edges().map((edge) => ({ from: Number(edge.v), points: graph.edge(edge).points })),
  }
}

export function diagramOf(outline: Outline): Diagram {
  const boxes = boxesOf(outline)
  return { boxes, placings: [place(boxes, 'LR'), place(boxes, 'TB')] }
}
