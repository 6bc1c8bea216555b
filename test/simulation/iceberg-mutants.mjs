// Deliberate faults in the protocol of the Iceberg sink and of a sink's one committer.
const committer = 'packages/iceberg/src/commit/committer.ts'
const update = 'await catalog.update(name, change, task.signal)'

export const icebergMutants = {
  'Iceberg: no position in the table': [[committer, 'entry.offset >= (position?.offset ?? 0)', 'true']],
  'Iceberg: a position that expires with its snapshot': [
    [
      committer,
      'const position = positionIn(table!, property)',
      "const position = metadata.snapshots!.some((each) => each.summary!['millrace.sink']) ? positionIn(table!, property) : undefined\ndelete this.reached[name]",
    ],
  ],
  'Iceberg: the position set after the snapshot': [
    [
      committer,
      update,
      'await catalog.update(name, { ...change, updates: change.updates.filter((each) => each !== moved) }, task.signal).then((made) => made && catalog.update(name, { requirements: [], updates: [moved] }))',
    ],
  ],
  'Iceberg: a commit on a branch that has moved': [
    [committer, '[...requirements, ...expiry.requirements]', '[]'],
    // The sequence number is a second guard.
    ['packages/iceberg/src/catalog/apply-change.ts', "<= next['last-sequence-number']", '< 0'],
  ],
  'Iceberg: files deleted after a conflict': [
    [
      committer,
      'if (!after) continue',
      "if (!after) { await table!.storage.delete(snapshot['manifest-list']); continue }",
    ],
  ],
  'Iceberg: a conflict taken for a commit': [[committer, 'if (!after) continue', 'if (!after) return']],
  'Iceberg: manifests deleted that a snapshot has': [
    ['packages/iceberg/src/commit/expiry.ts', 'unused.delete(manifest.manifest_path)', 'void manifest'],
  ],
  'Iceberg: files handed to the committer before the checkpoint': [
    [
      'packages/runtime/src/sink/deliveries.ts',
      'results.append(record, traceAt(0), timestamp)\n      })',
      'results.append(record, traceAt(0), timestamp)\n      })\n      await commit([], undefined)',
    ],
  ],
}
