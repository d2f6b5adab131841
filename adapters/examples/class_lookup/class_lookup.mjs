// A decoder with no hard-coded layout. It finds a word's class and a number's value by reading the
// runtime's variables and class tables from memory, as a debugger plugin does.

/** @import { Reply, Runtime, WordRequest } from "../../templates/js/objtag_adapter.mjs" */

import { serve } from "../../templates/js/objtag_adapter.mjs";

const PREFIX = "objc_debug_taggedpointer_";
const FAST_DATA_MASK = 0x00007ffffffffff8n;

/** @param {Runtime} runtime @param {string} name */
function readVariable(runtime, name) {
  const address = runtime.addressOf(PREFIX + name);
  return address ? runtime.readInteger(address, name.endsWith("shift") ? 4 : 8) : 0n;
}

/** Returns the class name for `word` from the basic table, or the extended one for "ext_".
 * @param {Runtime} runtime @param {string} infix @param {bigint} word */
function readTableEntry(runtime, infix, word) {
  const shifted = word >> readVariable(runtime, `${infix}slot_shift`);
  const slot = shifted & readVariable(runtime, `${infix}slot_mask`);
  const table = runtime.addressOf(`${PREFIX}${infix}classes`);
  const address = table && runtime.readInteger(table + 8n * slot);
  if (!address) return null;
  const classRw = runtime.readInteger(address + 32n) & FAST_DATA_MASK;
  const classRo = runtime.readInteger(classRw + 8n);
  return runtime.readString(runtime.readInteger(classRo + 24n));
}

/** @param {Runtime} runtime @param {bigint} word */
function getClassName(runtime, word) {
  const name = readTableEntry(runtime, "", word);
  return name === "__NSUnrecognizedTaggedPointer" ? readTableEntry(runtime, "ext_", word) : name;
}

/** @param {WordRequest} request @returns {Reply} */
function answer({ runtime, operation, word }) {
  if (!(word & readVariable(runtime, "mask"))) return ["untagged"];
  const deobfuscated = word ^ readVariable(runtime, "obfuscator");
  const name = getClassName(runtime, word);
  if (operation === "class") return ["class", name];
  if (name !== "__NSCFNumber") return ["opaque"];
  const signed = BigInt.asIntN(64, deobfuscated << readVariable(runtime, "payload_lshift"));
  const payload = signed >> readVariable(runtime, "payload_rshift");
  return ["number", null, payload >> (payload & 8n ? 6n : 4n)];
}

await serve(answer, {
  name: "class lookup",
  operations: "class decode",
  kinds: "number",
  targets:
    "x86_64-apple-macos10.9.. x86_64-apple-ios-simulator " +
    "arm64-apple-macos arm64-apple-ios armv7-apple-ios",
  runtime: true,
});
