// Tests the JavaScript helper and its types. See transcript.txt.

import { serve } from "../../templates/js/objtag_adapter.mjs";

/**
 * @param {import("../../templates/js/objtag_adapter.mjs").Request} request
 * @returns {Promise<import("../../templates/js/objtag_adapter.mjs").Reply>}
 */
async function echoRequest(request) {
  console.log("this must not reach standard output");
  const { target, obfuscator, permutation } = request.process;
  const { arch, os, major, minor, environment } = target;
  if (request.operation !== "encode") {
    if (request.operation === "slot") return ["slot", permutation[0], null];
    if (request.operation === "class") {
      return ["class", request.runtime.extClasses[Number(request.word)]];
    }
    return ["string", `${arch} ${os} ${major} ${minor} ${environment} ${obfuscator}`];
  }
  const { type, value } = request;
  if (type === "bool") return value ? ["word", null] : ["heap"];
  if (type === "float" || type === "double") return ["number", "double", value];
  if (type === "string") return [type, value];
  if (type === "date") return [type, value];
  if (type === "index-path" || type === "index-set") return [type, value];
  if (type === "xpc-uint64" || type === "xpc-int64") return [type, value];
  if (type === "object-id") return [type, value[0], null, value[2] === 1n];
  if (type === "raw") return ["envelope", value[0], value[1], null];
  return type === "long" ? ["number", null, value] : ["unsupported"];
}

/**
 * Replies synchronously to `decode`, and with a promise to every other request.
 * @param {import("../../templates/js/objtag_adapter.mjs").Request} request
 * @returns {import("../../templates/js/objtag_adapter.mjs").Reply | ReturnType<typeof echoRequest>}
 */
function answer(request) {
  if (request.operation !== "decode") return echoRequest(request);
  if (request.word === 0xdead1n) throw new Error("injected exception");
  if (request.word === 0xdead2n) process.exit(3);
  if (request.word === 0xdead3n) process.abort();
  return ["word", request.word];
}

const operations = "decode encode unpack slot class";
await serve(answer, { name: "echo", operations, taggedOnly: "encode", runtime: true });
