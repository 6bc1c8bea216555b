export function codecOf(encoding: 'avro' | 'protobuf'): Promise<{ encode(order: object): Buffer }>
