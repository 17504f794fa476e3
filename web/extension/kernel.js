// The page's end of a kernel. It only carries messages: the kernel itself is web/tab, in a Worker.

/** @import { Contents, KernelMessage } from "@jupyterlab/services" */
/** @import { IKernel } from "@jupyterlite/services" */
/** @import { Signal } from "@lumino/signaling" */

import { answer } from "./files.js";

/** @implements {IKernel} */
export class WorkerKernel {
  /** Messages wait in the Worker until it has started. JupyterLite drops a session whose kernel is slow to restart. */
  ready = Promise.resolve();
  isDisposed = false;

  /** @type {Promise<Worker> | undefined} */
  #worker;
  /**
   * The requests that the kernel has not finished with.
   * @type {Map<string, KernelMessage.IMessage>}
   */
  #open = new Map();
  #send;
  #code;
  #contents;

  /**
   * @param {IKernel.IOptions} options
   * @param {() => Promise<WebAssembly.Module>} code
   * @param {Contents.IManager} contents
   * @param {typeof Signal} SignalClass
   */
  constructor(options, code, contents, SignalClass) {
    this.id = options.id;
    this.name = options.name;
    this.location = options.location;
    /** @type {Signal<this, void>} */
    this.disposed = new SignalClass(this);
    this.#send = options.sendMessage;
    this.#code = code;
    this.#contents = contents;
    this.#post({});
  }

  /** @param {KernelMessage.IMessage} message */
  async handleMessage(message) {
    if (message.channel === "shell") {
      this.#open.set(message.header.msg_id, message);
    }
    this.#post({ message });
  }

  interrupt() {
    this.#post({ interrupt: true });
  }

  dispose() {
    if (!this.isDisposed) {
      this.isDisposed = true;
      this.#stop();
      this.disposed.emit();
    }
  }

  /** @param {Envelope} envelope */
  #post(envelope) {
    this.#worker ??= this.#start();
    this.#worker.then(
      (worker) => worker.postMessage(JSON.stringify(envelope)),
      (error) => this.#crash(`it could not be loaded (${error})`),
    );
  }

  async #start() {
    const worker = new Worker(new URL("worker.js", import.meta.url));
    worker.onmessage = (/** @type {MessageEvent<string>} */ event) => this.#receive(worker, JSON.parse(event.data));
    worker.onerror = (event) => this.#crash(event.message ?? "its Worker could not be loaded");
    try {
      worker.postMessage({ code: await this.#code(), folder: `/${this.#contents.localPath(this.location)}` });
    } catch (error) {
      worker.terminate();
      throw error;
    }
    return worker;
  }

  #stop() {
    this.#worker?.then(
      (worker) => worker.terminate(),
      () => {},
    );
    this.#worker = undefined;
  }

  /**
   * @param {Worker} worker
   * @param {Envelope} envelope
   */
  async #receive(worker, { message, request, crash }) {
    if (this.isDisposed) {
      return;
    }
    if (message && "msg_id" in message.parent_header) {
      if ("execution_state" in message.content && message.content.execution_state === "idle") {
        this.#open.delete(message.parent_header.msg_id);
      }
      // JupyterLite finds the client by this field.
      message.header.session = message.parent_header.session;
      this.#send(message);
    }
    if (request) {
      worker.postMessage(JSON.stringify({ answer: await answer(this.#contents, request) }));
    }
    if (crash) {
      this.#crash(crash);
    }
  }

  /**
   * Fails the requests that a kernel which has ended will never answer. The next starts a new one.
   * @param {string} cause
   */
  #crash(cause) {
    this.#stop();
    const text = `The kernel has stopped: ${cause}. Your notebook is safe; run its cells again from the top.`;
    const failure = { status: "error", ename: "Error", evalue: text, traceback: [text] };
    for (const request of this.#open.values()) {
      const kind = request.header.msg_type;
      if (kind === "execute_request") {
        this.#respond(request, "iopub", "error", failure);
      }
      this.#respond(request, "shell", kind.replace("_request", "_reply"), { ...failure, execution_count: null });
      this.#respond(request, "iopub", "status", { execution_state: "idle" });
    }
    this.#open.clear();
  }

  /**
   * @param {KernelMessage.IMessage} request
   * @param {KernelMessage.Channel} channel
   * @param {string} kind
   * @param {object} content
   */
  #respond(request, channel, kind, content) {
    const header = { ...request.header, msg_id: `${request.header.msg_id}-${kind}`, msg_type: kind };
    const message = { channel, header, parent_header: request.header, metadata: {}, content };
    this.#send(/** @type {KernelMessage.IMessage} */ (message));
  }
}
