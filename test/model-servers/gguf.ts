// Writes version 3 of the GGUF format, with the few value types that a small model needs.

const ALIGNMENT = 32;
const TYPES = { uint32: 4, int32: 5, float32: 6, bool: 7, string: 8, array: 9 };

const bytesOf = (array: ArrayBufferView) => Buffer.from(array.buffer, array.byteOffset, array.byteLength);
const uint32 = (value: number) => bytesOf(Uint32Array.of(value));
const uint64 = (value: number) => bytesOf(BigUint64Array.of(BigInt(value)));
const string = (text: string) => Buffer.concat([uint64(Buffer.byteLength(text)), Buffer.from(text)]);
const padded = (bytes: Buffer) => Buffer.concat([bytes], Math.ceil(bytes.length / ALIGNMENT) * ALIGNMENT);

const ENCODERS = {
  uint32,
  string,
  int32: (value: number) => bytesOf(Int32Array.of(value)),
  float32: (value: number) => bytesOf(Float32Array.of(value)),
  bool: (value: boolean) => Buffer.of(Number(value)),
};

export type Metadata = Record<string, [keyof typeof ENCODERS, unknown]>;

/** `shape` begins with the length of a row. */
export type Tensors = Record<string, { shape: number[]; values: Float32Array }>;

export function writeGguf(metadata: Metadata, tensors: Tensors) {
  const entries = Object.entries(metadata).flatMap(([key, [type, value]]) => [
    string(key),
    ...(Array.isArray(value)
      ? [uint32(TYPES.array), uint32(TYPES[type]), uint64(value.length)]
      : [uint32(TYPES[type])]),
    ...[value].flat().map(ENCODERS[type]),
  ]);
  const data = [];
  let offset = 0;
  const descriptions = Object.entries(tensors).flatMap(([name, { shape, values }]) => {
    const start = offset;
    data.push(padded(bytesOf(values)));
    offset += data.at(-1).length;
    const asFloat32 = uint32(0);
    return [string(name), uint32(shape.length), ...shape.map(uint64), asFloat32, uint64(start)];
  });
  const counts = [uint64(data.length), uint64(Object.keys(metadata).length)];
  const header = Buffer.concat([Buffer.from("GGUF"), uint32(3), ...counts, ...entries, ...descriptions]);
  return Buffer.concat([padded(header), ...data]);
}
