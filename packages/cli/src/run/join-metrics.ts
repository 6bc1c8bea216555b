// Prometheus's text format wants each metric described once, with all its samples together.

/** Gives every sample one more label. */
export const withLabel = (text: string, name: string, value: string | number): string =>
  text.replace(/^(\w+)(?:\{| )/gm, (found, metric) => `${metric}{${name}="${value}"${found.endsWith('{') ? ',' : '} '}`)

/** Joins texts whose samples differ in their labels. */
export function joinMetrics(texts: readonly string[]): string {
  const metrics = new Map<string, { comments: Map<string, string>; samples: string[] }>()
  let metric: ReturnType<typeof metrics.get>
  for (const line of texts.flatMap((text) => text.split('\n')).filter(Boolean)) {
    const [, kind, name] = /^# (HELP|TYPE) (\w+)/.exec(line) ?? []
    if (!name) {
      metric?.samples.push(line)
      continue
    }
    metric = metrics.get(name) ?? { comments: new Map(), samples: [] }
    metrics.set(name, metric)
    metric.comments.set(kind!, line)
  }
  return [...metrics.values()]
    .map(({ comments, samples }) => `${[...comments.values(), ...samples].join('\n')}\n`)
    .join('')
}
