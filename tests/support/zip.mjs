import { crc32, deflateRawSync } from "node:zlib";

const little = (size, value) => Buffer.from(Array.from({ length: size }, (_, n) => value >>> (8 * n)));
const [u16, u32] = [2, 4].map((size) => (value) => little(size, value));

/** A zip with these names exactly, which a library would tidy. A file is its content, or `{content, mode, size}`. */
export function createZip(files) {
  const [bodies, directory] = [[], []];
  let offset = 0;
  for (const [path, file] of Object.entries(files)) {
    const { content = file, mode = 0o100644, size = Buffer.byteLength(content) } = file;
    const [name, packed] = [Buffer.from(path), deflateRawSync(content)];
    const [version, utf8, deflated, date, unix] = [20, 0x800, 8, 0x21, 0x314].map(u16);
    const sizes = [crc32(content), packed.length, size].map(u32);
    const common = [version, utf8, deflated, u16(0), date, ...sizes, u16(name.length), u16(0)];
    bodies.push(Buffer.concat([u32(0x04034b50), ...common, name, packed]));
    directory.push(
      Buffer.concat([u32(0x02014b50), unix, ...common, Buffer.alloc(6), u32(mode << 16), u32(offset), name]),
    );
    offset += bodies.at(-1).length;
  }
  const [count, listed] = [u16(bodies.length), Buffer.concat(directory)];
  return Buffer.concat([
    ...bodies,
    listed,
    u32(0x06054b50),
    u32(0),
    count,
    count,
    u32(listed.length),
    u32(offset),
    u16(0),
  ]);
}
