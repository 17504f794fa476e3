// Starts the kernel in a Worker. After the first message, which has its code, the page and the
// kernel exchange text that this file does not read.

importScripts("wasm_exec.js"); // Go's own support, which `irlab site` copies from the toolchain

self.onmessage = async (/** @type {MessageEvent<{code: WebAssembly.Module, folder: string}>} */ first) => {
  /** @type {string[]} */
  const early = [];
  self.onmessage = (/** @type {MessageEvent<string>} */ event) => early.push(event.data);

  /** @param {string} cause */
  const crash = (cause) => self.postMessage(JSON.stringify({ crash: cause }));
  self.process.cwd = () => first.data.folder;
  self.irlabListen = (receive) => {
    self.onmessage = (/** @type {MessageEvent<string>} */ event) => receive(event.data);
    return early;
  };
  try {
    const go = new Go();
    await go.run(await WebAssembly.instantiate(first.data.code, go.importObject));
    crash("it may have run out of memory");
  } catch (error) {
    crash(String(error));
  }
};
