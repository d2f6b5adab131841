// An objtag adapter: connects a tagged pointer decoder to the conformance suite.

import { serve } from "./objtag_adapter.mjs";

/**
 * REPLACE THE BODY WITH A CALL TO YOUR DECODER. This sample reads only numbers.
 *
 * For other kinds, declare them below and return, for example:
 *
 *     ["string", text], ["date", secondsSince2001], ["index-path", indexes]
 *
 * @param {import("./objtag_adapter.mjs").WordRequest} request
 * @returns {import("./objtag_adapter.mjs").Reply}
 */
function answer({ process, word }) {
  const isIntel = process.target.arch === "x86_64";
  const deobfuscated = word ^ process.obfuscator;
  const isTagged = isIntel ? deobfuscated & 1n : deobfuscated >> 63n;
  const tagField = Number((isIntel ? deobfuscated >> 1n : deobfuscated) & 7n);
  const payload = BigInt.asIntN(60, isIntel ? deobfuscated >> 4n : deobfuscated >> 3n);

  if (!isTagged) return ["untagged"];
  // Tagged, but of a kind that this decoder does not read.
  if (tagField !== process.permutation[3]) return ["opaque"];
  const cType = null; // or its name, such as "int"
  return ["number", cType, payload >> (payload & 8n ? 6n : 4n)];
}

// Only what is declared here is tested, so list everything that your decoder handles.
await serve(answer, {
  name: "my-decoder",
  operations: "decode",
  kinds: "number",
  targets: "x86_64-apple-macos10.9.. arm64-apple-macos arm64-apple-ios14..",
});
