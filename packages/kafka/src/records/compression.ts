import { gunzipSync, gzipSync } from 'node:zlib'
import { COMPRESSIONS } from '../options.ts'

export interface Codec {
  compress(bytes: Buffer): Buffer
  /** Gives undefined, without using much more memory than that, if the result would pass `limit` bytes. */
  decompress(bytes: Buffer, limit: number): Buffer | undefined
}

const LOADERS: Record<string, () => Promise<Codec>> = {
  gzip: async () => ({
    compress: (bytes) => gzipSync(bytes),
    decompress(bytes, limit) {
      try {
        return gunzipSync(bytes, { maxOutputLength: limit, chunkSize: 128 << 10 })
      } catch (error) {
        if ((error as { code?: string }).code === 'ERR_BUFFER_TOO_LARGE') return undefined
        throw error
      }
    },
  }),
  snappy: async () => (await import('./snappy.ts')).snappy,
  lz4: async () => (await import('./lz4.ts')).lz4,
  zstd: async () => (await import('./zstd.ts')).loadZstd(),
}

const loading = new Map<number, Promise<Codec>>()
/** The codecs that `loadCodec` has finished loading, by number. */
export const loadedCodecs = new Map<number, Codec>()

/** The codec with this number in a batch's attributes, loaded on first use. */
export function loadCodec(number: number): Promise<Codec> | undefined {
  const load = LOADERS[COMPRESSIONS[number] ?? '']
  if (load && !loading.has(number)) {
    loading.set(
      number,
      load().then((codec) => {
        loadedCodecs.set(number, codec)
        return codec
      }),
    )
  }
  return loading.get(number)
}
