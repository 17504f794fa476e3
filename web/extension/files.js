// The kernel's files are those of the page's file browser.

/** @import { Contents } from "@jupyterlab/services" */

/** Where the kernel finds the IR that `irlab site` made from C. It mirrors llvm.PrecompiledDir. */
const precompiled = ".precompiled/";

/**
 * @param {Contents.IManager} contents
 * @param {FileRequest} request
 * @returns {Promise<FileAnswer>}
 */
export async function answer(contents, request) {
  try {
    return { id: request.id, ...(await carryOut(contents, request)) };
  } catch (error) {
    return { id: request.id, error: error instanceof Error ? error.message : String(error) };
  }
}

/**
 * @param {Contents.IManager} contents
 * @param {FileRequest} request
 * @returns {Promise<Omit<FileAnswer, "id">>}
 */
async function carryOut(contents, { op, path, to = "", data = "" }) {
  if (path.startsWith(precompiled)) {
    const response = await fetch(new URL(path.slice(1), import.meta.url));
    const text = response.ok ? await response.text() : "";
    // Some servers answer every address with their front page.
    if (text === "" || text.startsWith("<")) {
      return { missing: true };
    }
    return { data: encode(text), entries: [{ name: path, size: 0, folder: false, modified: "" }] };
  }
  if (op === "write") {
    if (!(await contents.get(path, { content: false }).catch(() => null))) {
      await contents.save(path, { name: path.split("/").pop(), path, type: "file", format: "text", content: "" });
    }
    // Given the name of a text file here, JupyterLite would decode bytes that are not text, and spoil them.
    await contents.save(path, { type: "file", ...stored(path, data) });
    return {};
  }
  if (op === "mkdir") {
    const made = await contents.newUntitled({ path: path.split("/").slice(0, -1).join("/"), type: "directory" });
    await contents.rename(made.path, path);
    return {};
  }
  // JupyterLite reports a missing file by an error like any other.
  const model = await contents.get(path, { content: op === "read" || op === "list" }).catch(() => null);
  if (!model) {
    return { missing: true };
  }
  switch (op) {
    case "stat":
      return { entries: [entry(model)] };
    case "list":
      return { entries: /** @type {Contents.IModel[]} */ (model.content).map(entry) };
    case "read":
      return { entries: [entry(model)], data: bytesOf(model) };
    case "remove":
      await contents.delete(path);
      return {};
    case "rename":
      await contents.rename(path, to);
      return {};
  }
}

/**
 * @param {Contents.IModel} model
 * @returns {FileEntry}
 */
function entry(model) {
  return { name: model.name, size: model.size ?? 0, folder: model.type === "directory", modified: model.last_modified };
}

/**
 * Returns a file's bytes in base64.
 * @param {Contents.IModel} model
 * @returns {string}
 */
function bytesOf({ format, content }) {
  if (format === "base64") {
    return content;
  }
  return encode(format === "json" ? JSON.stringify(content, null, 1) : content);
}

/**
 * Returns bytes in the form in which the page's editors can open them.
 * @param {string} path
 * @param {string} base64
 * @returns {Partial<Contents.IModel>}
 */
function stored(path, base64) {
  try {
    const bytes = Uint8Array.from(atob(base64), (character) => character.charCodeAt(0));
    const text = new TextDecoder("utf-8", { fatal: true, ignoreBOM: true }).decode(bytes);
    if (path.endsWith(".ipynb")) {
      return { type: "notebook", format: "json", content: JSON.parse(text) };
    }
    return { format: "text", content: text };
  } catch {
    return { format: "base64", content: base64 };
  }
}

/** @param {string} text */
function encode(text) {
  return btoa(Array.from(new TextEncoder().encode(text), (byte) => String.fromCharCode(byte)).join(""));
}
