// The GUID under which an MD5 profile stores a name. Browsers offer no MD5, so this is RFC 1321's.

const MD5_SHIFTS = [7, 12, 17, 22, 5, 9, 14, 20, 4, 11, 16, 23, 6, 10, 15, 21];
const MD5_SINES = Int32Array.from({ length: 64 }, (_, i) => Math.abs(Math.sin(i + 1)) * 2 ** 32);

function md5Block(state, message, offset) {
  let [a, b, c, d] = state;
  for (let step = 0; step < 64; step++) {
    const round = step >> 4;
    const mixed = [(b & c) | (~b & d), (d & b) | (~d & c), b ^ c ^ d, c ^ (b | ~d)][round];
    const word = [step, 5 * step + 1, 3 * step + 5, 7 * step][round] % 16;
    const sum = (a + mixed + MD5_SINES[step] + message.getInt32(offset + 4 * word, true)) | 0;
    const shift = MD5_SHIFTS[4 * round + (step % 4)];
    [a, b, c, d] = [d, (b + ((sum << shift) | (sum >>> (32 - shift)))) | 0, b, c];
  }
  [a, b, c, d].forEach((value, index) => (state[index] += value));
}

// The low 64 bits of the name's hash, in decimal.
function guidOf(name) {
  const bytes = new TextEncoder().encode(name);
  const padded = new Uint8Array(64 * Math.ceil((bytes.length + 9) / 64));
  padded.set(bytes);
  padded[bytes.length] = 0x80;
  const message = new DataView(padded.buffer);
  message.setUint32(padded.length - 8, 8 * bytes.length, true);
  const state = Uint32Array.of(0x67452301, 0xefcdab89, 0x98badcfe, 0x10325476);
  for (let offset = 0; offset < padded.length; offset += 64) md5Block(state, message, offset);
  return `${(BigInt(state[1]) << 32n) | BigInt(state[0])}`;
}
