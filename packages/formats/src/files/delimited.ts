import { pipeline, Readable } from 'node:stream'
import { setImmediate } from 'node:timers/promises'
import { createGzip } from 'node:zlib'
import { checkChoice, type Payload, type SinkRecord } from '@millrace/core'
import { checkLevel, compressorOf } from './compressors.ts'
import type { FileEncoderOptions, FileFormat } from './file-format.ts'

/** For a format that is compressed as a whole. */
export interface CompressionOptions {
  /** `'none'` by default. */
  readonly compression?: 'none' | 'gzip' | 'zstd' | undefined
  /** 0 to 9 for gzip (6 by default), and 1 to 19 for zstd (3 by default). */
  readonly level?: number | undefined
}

interface Delimited {
  readonly call: string
  readonly extension: string
  readonly contentType: string
  readonly copiesJson?: boolean
  /** Its function gives a record with the separator that follows it. */
  encoder(options: FileEncoderOptions): (record: SinkRecord) => Payload
}

const COMPRESSED = { gzip: ['gz', 'application/gzip'], zstd: ['zst', 'application/zstd'] } as const
const CHUNK = 1 << 16
/** Each is compressed by itself, so they are large. */
const ZSTD_FRAME = 1 << 20
const BYTES_PER_TURN = 1 << 20

/** A format whose files are records end to end, each followed by a separator. */
export function delimited(format: Delimited, options: CompressionOptions): FileFormat {
  const choices = ['none', 'gzip', 'zstd'] as const
  const compression = checkChoice(`${format.call}: compression`, options.compression ?? 'none', choices)
  const level = checkLevel(format.call, compression, options.level)
  const [suffix, contentType] = compression === 'none' ? ['', format.contentType] : COMPRESSED[compression]
  return {
    extension: suffix ? `${format.extension}.${suffix}` : format.extension,
    contentType,
    columnar: false,
    async encoder(encoderOptions) {
      const encode = format.encoder(encoderOptions)
      const compress = await compressorOf(compression, level)
      return {
        copiesJson: format.copiesJson === true && !encoderOptions.extras?.length,
        shapeOf: () => '',
        encode,
        async *write(batch) {
          const pieces = batch.concatenated?.() ?? batch.encoded()
          // Some readers stop after a gzip file's first member, so it is one stream. Frames are usual in zstd.
          if (compression === 'gzip') return yield* gzipped(gathered(pieces, CHUNK), level)
          let sinceTurn = 0
          for (const chunk of gathered(pieces, compression === 'zstd' ? ZSTD_FRAME : CHUNK)) {
            yield compress(chunk)
            sinceTurn += chunk.length
            if (sinceTurn >= BYTES_PER_TURN) sinceTurn = await setImmediate(0)
          }
        },
      }
    },
  }
}

function gzipped(chunks: Iterable<Buffer>, level = -1): AsyncIterable<Buffer> {
  // A failure destroys the last stream with the error, which its reader then gets.
  return pipeline(Readable.from(chunks, { objectMode: false }), createGzip({ level, chunkSize: 1 << 16 }), () => {})
}

/** Joins pieces until they have `least` bytes. There is always a last chunk, though it may be empty. */
function* gathered(pieces: Iterable<Buffer>, least: number): Generator<Buffer> {
  let held: Buffer[] = []
  let bytes = 0
  const joined = () => (held.length === 1 ? held[0]! : Buffer.concat(held, bytes))
  for (const piece of pieces) {
    if (bytes >= least) {
      yield joined()
      held = []
      bytes = 0
    }
    held.push(piece)
    bytes += piece.length
  }
  yield joined()
}
