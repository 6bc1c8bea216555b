import { byId, h, patch } from './dom.js'
import { compact, lagOf, size, sum } from './numbers.js'

const TONES = { topics: 'source', source: 'source', state: 'state', sink: 'sink', internal: 'source' }
const ICONS = {
  source: 'M3 7c3-3 6 3 9 0s6 3 9 0M3 12c3-3 6 3 9 0s6 3 9 0M3 17c3-3 6 3 9 0s6 3 9 0',
  state: 'M5 6c0-4 14-4 14 0s-14 4-14 0v12c0 4 14 4 14 0V6M5 12c0 4 14 4 14 0',
  sink: 'M12 3v11m-4-4 4 4 4-4M4 14v6h16v-6',
}
const STEPS = new Set(['map', 'flatMap', 'filter', 'tap', 'keyBy', 'setHeaders', 'setTimestamp', 'pipe', 'mapAsync'])

/** The outline, with each run of stateless steps as one box. */
function condense({ nodes, edges }) {
  const boxOf = new Map()
  const boxes = []
  for (const node of nodes) {
    const inputs = edges.filter(({ to }) => to === node.id)
    const before = boxOf.get(inputs[0]?.from)
    const onlyReader = edges.filter(({ from }) => from === inputs[0]?.from).length === 1
    if (STEPS.has(node.kind) && STEPS.has(before?.kind) && onlyReader) {
      before.label += ` › ${node.label}`
      boxOf.set(node.id, before)
      continue
    }
    const box = { ...node, inputs: inputs.map(({ from }) => boxOf.get(from)), ports: inputs.map(({ label }) => label) }
    boxOf.set(node.id, box)
    boxes.push(box)
  }
  return boxes
}

/** Gives each box a column after its inputs and the row of its first input if that is free, and orders them depth first. */
function arrange(boxes) {
  const placed = []
  let rows = 0
  function place(box, row) {
    box.row = row ?? ++rows
    box.column = 1 + Math.max(0, ...box.inputs.map(({ column }) => column))
    placed.push(box)
    let free = box.row
    for (const reader of boxes.filter(({ inputs }) => inputs.includes(box))) {
      if (reader.row || !reader.inputs.every((input) => input.row)) continue
      place(reader, free)
      free = undefined
    }
  }
  for (const box of boxes) if (box.inputs.length === 0) place(box)
  const last = Math.max(...placed.map(({ column }) => column))
  for (const box of placed) box.lane = box.kind === 'sink' ? last : box.column
  return placed
}

/** A box's main figure and a note on it, if it has any. */
function reading(box, { status, rates, nodeRates }) {
  const tasks = status.tasks.filter(({ stage }) => box.stages.includes(stage))
  if (TONES[box.kind] === 'source') {
    const lagIn = (stage) => lagOf(tasks.flatMap((task) => (task.stage === stage ? task.inputs : [])))
    return [`${compact(nodeRates[box.id])}/s`, `lag ${compact(Math.max(0, ...box.stages.map(lagIn)))}`]
  }
  if (box.kind === 'state') {
    const stores = tasks.flatMap((task) => task.stores).filter(({ name }) => name === box.label)
    const left = sum(stores, ({ restoreRemaining }) => restoreRemaining)
    return left > 0 ? [compact(left), 'to restore'] : [size(sum(stores, ({ bytes }) => bytes)), 'state']
  }
  const stage = status.stages.find(({ name, sink }) => sink !== null && box.stages.includes(name))
  if (box.kind !== 'sink' || !stage) return undefined
  const waiting = sum(tasks, ({ window }) => window?.records ?? 0)
  return [stage.paused ? 'paused' : `${compact(rates[stage.name]?.written ?? 0)}/s`, `${compact(waiting)} waiting`]
}

function contents(box, tone, view) {
  const figure = reading(box, view)
  const text = (title, ...notes) =>
    h('div.grow', h('h3.clip', title), h('small.note', [...box.ports, ...notes].filter(Boolean).join(' · ')))
  if (box.kind === 'internal') return [text(box.detail, ...figure)]
  if (tone === 'operator') return [text(box.label, box.detail)]
  return [
    h('svg.icon', { viewBox: '0 0 24 24', 'aria-hidden': 'true' }, h('path', { d: ICONS[tone] })),
    text(box.label, box.detail),
    figure && h('div.readout', h('b', figure[0]), h('small', figure[1])),
  ]
}

function card(box, view) {
  const tone = TONES[box.kind] ?? 'operator'
  const style = `--row: ${box.row}; --column: ${box.lane}; --depth: ${box.column}`
  const title = [box.label, box.detail, box.window].filter(Boolean).join('\n')
  return h(`div.node.${tone}.kind-${box.kind}`, { style, title }, contents(box, tone, view))
}

let links = []

export function drawGraph(view) {
  const boxes = arrange(condense(view.outline))
  const active = (box) => box.stages.some((stage) => view.rates[stage]?.read > 0)
  links = boxes.flatMap((box, to) =>
    box.inputs.map((input) => ({ from: boxes.indexOf(input), to, flowing: active(input) && active(box) })),
  )
  byId('graph').style.setProperty('--columns', Math.max(1, ...boxes.map(({ column }) => column)))
  patch(
    byId('nodes'),
    boxes.map((box) => card(box, view)),
  )
  drawEdges()
}

/** Side by side an edge changes rows in a gap between columns; stacked, it is the elbow of a tree. */
function route(from, to) {
  const middle = (node) => node.offsetTop + node.offsetHeight / 2
  const [x1, y1, x2, y2] = [from.offsetLeft + from.offsetWidth, middle(from), to.offsetLeft, middle(to)]
  if (x2 <= x1) return `M${from.offsetLeft + 8},${y1} V${y2 - 6} q0,6 6,6 H${x2}`
  if (Math.abs(y2 - y1) < 24) return `M${x1},${y1} L${x2},${y2}`
  const [turn, dy] = y2 > y1 ? [x1 + 16, 10] : [x2 - 16, -10]
  return `M${x1},${y1} H${turn - 10} q10,0 10,${dy} V${y2 - dy} q0,${dy} 10,${dy} H${x2}`
}

export function drawEdges() {
  const nodes = byId('nodes').children
  const paths = links.map(({ from, to, flowing }) => ({ d: route(nodes[from], nodes[to]), flowing }))
  patch(byId('edges'), [
    ...paths.map(({ d }) => h('path.channel', { d })),
    ...paths.map(({ d, flowing }) => h(flowing ? 'path.current.flowing' : 'path.current', { d })),
  ])
}
