import { createRequire } from 'node:module'
import type * as Protobufjs from 'protobufjs'

const require = createRequire(import.meta.url)

/** Loaded on first use, and at once, since options are checked when they are given. */
export const protobufjs = (): typeof Protobufjs => require('protobufjs')

/** The messages of `descriptor.proto`. Loading them also gives the library's classes `fromDescriptor`. */
export const descriptors = (): Record<'FileDescriptorProto', Protobufjs.Type> => require('protobufjs/ext/descriptor')

/** Where the library keeps one of Google's files. */
export const shippedFile = (name: string): string => require.resolve(`protobufjs/${name}`)
