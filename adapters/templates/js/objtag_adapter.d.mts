// The types of objtag_adapter.mjs.
//
// SPDX-License-Identifier: MIT OR Apache-2.0

/** x86_64-apple-ios13.4-simulator is "x86_64", "ios", 13, 4 and "simulator". */
export interface Target {
  arch: string;
  os: string;
  major: number;
  minor: number;
  /** "simulator", "macabi" or "". */
  environment: string;
}

/** The process that created the words. Requests share one object until the process changes. */
export interface Process {
  target: Target;
  obfuscator: bigint;
  /** The tag field of a word holds `permutation[tag]`. */
  permutation: number[];
}

/** The state of the Objective-C runtime in a process. Empty unless you declare `runtime: true`. */
export interface Runtime {
  /** The release's debug variables, by symbol. Each is a `bigint`, except the permutation. */
  variables: Record<string, any> & { objc_debug_tag60_permutations?: number[] };
  /** The class names in the two class tables, with `null` for an empty entry. */
  classes: (string | null)[];
  extClasses: (string | null)[];
  /** The address of a variable or a class table, or `null` if the release lacks it. */
  addressOf(symbol: string): bigint | null;
  /** The bytes at an address. Throws a `RangeError` if any of them is not mapped. */
  read(address: bigint, size: number): Uint8Array;
  /** The unsigned integer or the pointer at an address, of 8 bytes by default. */
  readInteger(address: bigint, size?: number): bigint;
  /** The C string at an address. */
  readString(address: bigint): string;
}

/** A value to encode. The fields of "object-id" and "raw" come in the protocol's order. */
export type Value =
  | { type: "char" | "short" | "int" | "long" | "bool" | "xpc-int64"; value: bigint }
  | { type: "uchar" | "ushort" | "uint" | "ulong" | "xpc-uint64"; value: bigint }
  | { type: "float" | "double" | "date"; value: number }
  | { type: "string"; value: string }
  | { type: "index-path" | "index-set" | "object-id" | "raw"; value: bigint[] };

/** A request with a word. An adapter gets no other request unless it declares "encode". */
export interface WordRequest {
  process: Process;
  runtime: Runtime;
  operation: "decode" | "unpack" | "slot" | "class";
  word: bigint;
}

export type Request =
  | WordRequest
  | ({ process: Process; runtime: Runtime; operation: "encode" } & Value);

/** A `number` is exact only up to 2^53, so use a `bigint` for words, payloads and values. */
export type Integer = bigint | number;
export type Flag = boolean | Integer;
export type NumberType = "char" | "short" | "int" | "long" | "float" | "double";

/** A reply's name, then its fields in the protocol's order. `null` stands for `?` and for `-`. */
export type Reply =
  | ["unsupported" | "untagged" | "opaque" | "invalid" | "heap"]
  | ["number", type: NumberType | null, value: bigint | number]
  | ["string", text: string | Uint8Array]
  | ["date", secondsSince2001: number]
  | ["date-seconds" | "index-set-size" | "method-signature", Integer]
  | ["index-path" | "index-set", indexes: Iterable<Integer>]
  | ["object-id", key: Integer, index: Integer | null, temporary: Flag | null]
  | ["xpc-uint64" | "xpc-int64", value: Integer]
  | ["ut-type", parent: Flag, extension: string | Uint8Array]
  | ["indirect-string", address: Integer, length: Integer]
  | ["mapped-string", offset: Integer, mapping: Integer, length: Integer, utf16: Flag]
  | ["constant-string", address: Integer]
  | ["word", word: Integer | null]
  | ["envelope", tag: Integer, payload: Integer, signed: Integer | null]
  | ["slot", basic: Integer, extended: Integer | null]
  | ["class", name: string | null];

/** The lines of the protocol's declaration. Lists are separated by spaces. */
export interface Declaration {
  name: string;
  operations: string;
  kinds?: string;
  targets?: string;
  taggedOnly?: string;
  obfuscation?: boolean;
  runtime?: boolean;
  maxProcesses?: number;
}

/**
 * Calls `answer` for each request until the input ends.
 *
 * `console.log` is redirected to standard error, because replies use standard output.
 * An exception from `answer` terminates the adapter, which objtag reports as a crash.
 */
export function serve<R extends Request = Request>(
  answer: (request: R) => Reply | Promise<Reply>,
  declaration: Declaration,
): Promise<void>;
