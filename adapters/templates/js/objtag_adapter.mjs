// The adapter's side of the objtag protocol, version 1, for Node.js 26 and later.
//
// Write one function from a Request to a Reply, and pass it to `serve`. objtag_adapter.d.mts
// describes them.
//
// SPDX-License-Identifier: MIT OR Apache-2.0

/** @import { Declaration, Flag, Integer, Process, Reply, Request, Runtime } from "./objtag_adapter.d.mts" */

import { Console } from "node:console";
import { inspect } from "node:util";

const floatView = new DataView(new ArrayBuffer(8));

/** @param {string} field */
const parseList = (field) => (field === "-" ? [] : field.split(",").map(BigInt));

/** @param {string[]} fields @returns {Process} */
function parseProcess([triple, obfuscator, permutation]) {
  const parts = /^(\w+)-apple-([a-z]+)(\d+)\.(\d+)(?:-(\w+))?$/.exec(triple);
  if (!parts) throw new Error(`${triple} is not a target such as arm64-apple-ios17.0`);
  const [, arch, os, major, minor, environment = ""] = parts;
  return {
    target: { arch, os, major: Number(major), minor: Number(minor), environment },
    obfuscator: BigInt(obfuscator),
    permutation: parseList(permutation).map(Number),
  };
}

const PREFIX = "objc_debug_taggedpointer_";
const BASE_ADDRESS = 0x1_0000_0000n;

/** Builds a memory image of the runtime at BASE_ADDRESS, and its symbol table.
 * @param {Runtime} runtime */
function buildImage({ variables, classes, extClasses }) {
  /** @type {number[]} */
  const bytes = [];
  /** @type {Map<string, bigint>} */
  const symbols = new Map();
  const getNextAddress = () => BASE_ADDRESS + BigInt(bytes.length);

  /** @param {Iterable<number>} data */
  function allocate(data) {
    const address = getNextAddress();
    bytes.push(...data);
    while (bytes.length % 8) bytes.push(0);
    return address;
  }

  /** @param {bigint[]} words */
  function allocateWords(words) {
    const data = Buffer.alloc(8 * words.length);
    words.forEach((word, index) => data.writeBigUInt64LE(word, 8 * index));
    return allocate(data);
  }

  /** Allocates a root class and its metaclass, with the objc4 fields that lead to the name.
   * @param {string} name */
  function allocateClass(name) {
    const [RO_META, RO_ROOT, RW_REALIZED, FAST_IS_RW_POINTER] = [1n, 2n, 1n << 31n, 1n << 63n];
    const nameAddress = allocate(Buffer.from(`${name}\0`));
    let isa = 0n;
    for (const flags of [RO_ROOT | RO_META, RO_ROOT]) {
      const readOnly = allocateWords([flags, 0n, 0n, nameAddress, 0n, 0n, 0n, 0n, 0n]);
      const data = allocateWords([RW_REALIZED, readOnly, 0n, 0n]);
      // The metaclass is allocated first, and its isa points to itself.
      isa = allocateWords([isa || getNextAddress(), 0n, 0n, 0n, data | FAST_IS_RW_POINTER]);
    }
    return isa;
  }

  const names = new Set([...classes, ...extClasses]);
  const addresses = new Map([...names].map((name) => [name, name ? allocateClass(name) : 0n]));
  const tables = Object.entries({ "": classes, ext_: extClasses });
  // The tables are adjacent and in the same order as in objc4, because some debuggers rely on that.
  if (variables.objc_debug_tag60_permutations) tables.reverse();
  for (const [infix, table] of tables) {
    if (!(`${PREFIX}${infix}mask` in variables)) continue;
    const entries = table.map((name) => addresses.get(name) ?? 0n);
    symbols.set(`${PREFIX}${infix}classes`, allocateWords(entries));
  }
  for (const [symbol, value] of Object.entries(variables)) {
    symbols.set(symbol, Array.isArray(value) ? allocate(value) : allocateWords([value]));
  }
  return { bytes: Uint8Array.from(bytes), symbols };
}

/** @returns {Runtime} */
function createRuntime() {
  /** @type {ReturnType<typeof buildImage> | undefined} */
  let image;
  const getImage = () => (image ??= buildImage(runtime));
  /** @type {Runtime} */
  const runtime = {
    variables: {},
    classes: Array(16).fill(null),
    extClasses: Array(256).fill(null),
    addressOf: (symbol) => getImage().symbols.get(symbol) ?? null,
    read(address, size) {
      const offset = Number(address - BASE_ADDRESS);
      if (offset >= 0 && offset + size <= getImage().bytes.length) {
        return getImage().bytes.slice(offset, offset + size);
      }
      throw new RangeError(`cannot read ${size} bytes at ${formatHex(address)}`);
    },
    readInteger: (address, size = 8) =>
      runtime.read(address, size).reduceRight((high, byte) => (high << 8n) | BigInt(byte), 0n),
    readString(address) {
      let length = 0;
      while (runtime.read(address + BigInt(length), 1)[0]) length++;
      return Buffer.from(runtime.read(address, length)).toString();
    },
  };
  return runtime;
}

/** @param {string[]} fields */
function parseValue([type, ...fields]) {
  switch (type) {
    case "object-id":
    case "raw":
      return fields.map(BigInt);
    case "index-path":
    case "index-set":
      return parseList(fields[0]);
    case "string":
      return Buffer.from(fields[0].slice(1), "hex").toString();
    case "float":
      floatView.setUint32(0, Number(fields[0]));
      return floatView.getFloat32(0);
    case "double":
    case "date":
      floatView.setBigUint64(0, BigInt(fields[0]));
      return floatView.getFloat64(0);
    default:
      return BigInt(fields[0]);
  }
}

/** @param {Flag} number */
const formatDecimal = (number) => BigInt(number).toString();

/** @param {Integer} number */
const formatHex = (number) => `0x${BigInt(number).toString(16)}`;

/** @param {string | Uint8Array} content */
const formatText = (content) => `x${Buffer.from(content).toString("hex")}`;

/** @param {Iterable<Integer>} items */
const formatList = (items) => Array.from(items, formatDecimal).join(",") || "-";

/** Formats an integer with all of its digits, and any other number as a decimal, nan or inf.
 * @param {bigint | number} number */
function formatValue(number) {
  if (typeof number !== "number" || Number.isInteger(number)) return formatDecimal(number);
  return String(number).replace("NaN", "nan").replace("Infinity", "inf");
}

/** @param {number} seconds */
function formatDate(seconds) {
  floatView.setFloat64(0, seconds);
  return formatHex(floatView.getBigUint64(0));
}

/** @typedef {(field: any) => string} Formatter */

/** @param {Formatter} formatter @returns {Formatter} */
function allowNull(formatter, placeholder = "?") {
  return (field) => (field == null ? placeholder : formatter(field));
}

/** @type {Record<Reply[0], Formatter[]>} */
const FIELD_FORMATTERS = {
  unsupported: [],
  untagged: [],
  opaque: [],
  invalid: [],
  number: [allowNull(String), formatValue],
  string: [formatText],
  date: [formatDate],
  "date-seconds": [formatDecimal],
  "index-path": [formatList],
  "index-set": [formatList],
  "index-set-size": [formatDecimal],
  "object-id": [formatDecimal, allowNull(formatDecimal), allowNull(formatDecimal)],
  "xpc-uint64": [formatDecimal],
  "xpc-int64": [formatDecimal],
  "method-signature": [formatDecimal],
  "ut-type": [formatDecimal, formatText],
  "indirect-string": [formatHex, formatDecimal],
  "mapped-string": [formatDecimal, formatDecimal, formatDecimal, formatDecimal],
  "constant-string": [formatHex],
  word: [allowNull(formatHex)],
  heap: [],
  envelope: [formatDecimal, formatHex, allowNull(formatDecimal)],
  slot: [formatDecimal, allowNull(formatDecimal, "-")],
  class: [allowNull(String, "-")],
};

/** @param {Reply} reply */
function formatReply(reply) {
  try {
    const [name, ...fields] = reply;
    const formatters = FIELD_FORMATTERS[name];
    if (!formatters) throw new Error(`unknown reply name ${inspect(name)}`);
    if (fields.length !== formatters.length) {
      throw new Error(`expected ${formatters.length} field(s), got ${fields.length}`);
    }
    return [name, ...formatters.map((format, index) => format(fields[index]))].join(" ");
  } catch (error) {
    throw new TypeError(`invalid reply ${inspect(reply)}: ${error}`);
  }
}

/** @param {Declaration} declaration */
function formatDeclaration(declaration) {
  const { name, operations, kinds, targets, taggedOnly, obfuscation, runtime } = declaration;
  const lines = Object.entries({
    protocol: 1,
    name,
    operations,
    kinds,
    targets,
    "tagged-only": taggedOnly,
    obfuscation: obfuscation === false ? "no" : undefined,
    runtime: runtime ? "yes" : undefined,
    "max-processes": declaration.maxProcesses,
  });
  const definedLines = lines.filter(([, value]) => value !== undefined);
  return `${definedLines.map((line) => line.join(" ")).join("\n")}\nready\n`;
}

/** Yields the lines of standard input, in arrays of all complete lines that have arrived. */
async function* readLineBatches() {
  let partialLine = "";
  for await (const chunk of process.stdin.setEncoding("utf8")) {
    const lines = `${partialLine}${chunk}`.split(/\r?\n/);
    partialLine = lines.pop() ?? "";
    yield lines;
  }
}

/** @param {(request: Request) => Reply | Promise<Reply>} answer @param {Declaration} declaration */
export async function serve(answer, declaration) {
  globalThis.console = new Console(process.stderr);
  let isHandshakeDone = false;
  /** @type {Process | undefined} */
  let currentProcess;
  let runtime = createRuntime();
  let output = "";

  /** Waits for the write to complete, so that a later crash or exit cannot lose these replies. */
  async function flushOutput() {
    const text = output;
    output = "";
    if (text) await new Promise((resolve) => process.stdout.write(text, resolve));
  }

  try {
    for await (const lines of readLineBatches()) {
      for (const line of lines) {
        const [serial, operation, ...fields] = line.split(" ");
        if (!isHandshakeDone) {
          if (line !== "objtag 1") throw new Error("run this adapter under `objtag check --`");
          output += formatDeclaration(declaration);
          isHandshakeDone = true;
          await flushOutput();
        } else if (line === "flush") {
          await flushOutput();
        } else if (operation === "process") {
          currentProcess = parseProcess(fields);
          runtime = createRuntime();
          output += `${serial} ok\n`;
        } else if (operation === "variable") {
          const [symbol, value] = fields;
          const isList = value.includes(",");
          runtime.variables[symbol] = isList ? parseList(value).map(Number) : BigInt(value);
          output += `${serial} ok\n`;
        } else if (operation === "register") {
          const [table, index, name] = fields;
          (table === "basic" ? runtime.classes : runtime.extClasses)[Number(index)] = name;
          output += `${serial} ok\n`;
        } else if (["decode", "encode", "unpack", "slot", "class"].includes(operation)) {
          if (!currentProcess) throw new Error(`no "process" request came before "${line}"`);
          const operands =
            operation === "encode"
              ? { type: fields[0], value: parseValue(fields) }
              : { word: BigInt(fields[0]) };
          const request = { process: currentProcess, runtime, operation, ...operands };
          let reply = answer(/** @type {Request} */ (request));
          if (!Array.isArray(reply)) {
            // A batch of slow promises could exceed the timeout if their replies were buffered.
            [reply] = await Promise.all([reply, flushOutput()]);
          }
          output += `${serial} ${formatReply(reply)}\n`;
        } else {
          output += `${serial} unsupported\n`;
        }
      }
      await flushOutput();
    }
  } finally {
    // If `answer` throws, objtag attributes the exception to the first request that has no reply.
    await flushOutput();
  }
}
