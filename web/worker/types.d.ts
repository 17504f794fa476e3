/** From Go's wasm_exec.js. */
declare class Go {
  importObject: WebAssembly.Imports;
  /** Resolves when the program exits. */
  run(instance: WebAssembly.Instance): Promise<void>;
}

interface WorkerGlobalScope {
  /** wasm_exec.js's stand-in for that of Node.js. Go asks it for the working folder. */
  process: { cwd(): string };
  /** The kernel calls this once it runs, and is given the messages that came before. */
  irlabListen(receive: (text: string) => void): string[];
}
