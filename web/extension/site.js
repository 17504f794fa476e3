// The plugins of a static site, where JupyterLite stands in for the server.

/** @import { INotebookTracker } from "@jupyterlab/notebook" */
/** @import { IKernelClient, IKernelSpecs } from "@jupyterlite/services" */

import { WorkerKernel } from "./kernel.js";
import { startFile } from "./settings.js";

// The download starts now, while the page is still putting itself together.
let compiled = compile();

/** A plain file server does not compress, so the kernel is stored as gzip under a name that does not say so. */
async function compile() {
  const response = await fetch(new URL("kernel.bin", import.meta.url));
  if (!response.ok || !response.body) {
    throw new Error(`${response.url} gives status ${response.status}`);
  }
  const code = response.body.pipeThrough(new DecompressionStream("gzip"));
  return WebAssembly.compileStreaming(new Response(code, { headers: { "Content-Type": "application/wasm" } }));
}

/** Returns the kernel's code. After a download that failed, it tries again. */
function kernelCode() {
  compiled = compiled.catch(compile);
  return compiled;
}

/**
 * @param {Require} require
 * @returns {Promise<LabPlugin>}
 */
export async function kernelPlugin(require) {
  const { IKernelClient, IKernelSpecs } = await require("@jupyterlite/services");
  const { Signal } = await require("@lumino/signaling");
  return {
    id: "irlab:kernel",
    description: "Runs the irlab kernel in a Worker.",
    autoStart: true,
    requires: [IKernelSpecs, IKernelClient],
    activate(app, /** @type {IKernelSpecs} */ specs, /** @type {IKernelClient} */ client) {
      /** @type {Map<string, WorkerKernel>} */
      const kernels = new Map();
      specs.register({
        spec: { name: "irlab", display_name: "irlab (LLVM IR)", language: "irlab", argv: [], resources: {} },
        async create(options) {
          const kernel = new WorkerKernel(options, kernelCode, app.serviceManager.contents, Signal);
          kernels.set(kernel.id, kernel);
          kernel.disposed.connect(() => kernels.delete(kernel.id));
          return kernel;
        },
      });
      // JupyterLite's own interrupt only drops the cells that wait. Our kernel does that itself.
      client.interrupt = async (id) => kernels.get(id)?.interrupt();
    },
  };
}

/** How long a notebook may go unsaved, in milliseconds. JupyterLab's own autosave waits two minutes. */
const saveDelay = 500;

/**
 * @param {Require} require
 * @returns {Promise<LabPlugin>}
 */
export async function keepWorkPlugin(require) {
  const { INotebookTracker } = await require("@jupyterlab/notebook");
  return {
    id: "irlab:keep-work",
    description: "Saves notebooks in the browser as they change, and opens the first on a first visit.",
    autoStart: true,
    requires: [INotebookTracker],
    activate(app, /** @type {INotebookTracker} */ notebooks) {
      notebooks.widgetAdded.connect(async (_, { context }) => {
        await context.ready;
        let due = false;
        const saveSoon = async () => {
          if (due) {
            return;
          }
          due = true;
          await new Promise((resolve) => setTimeout(resolve, saveDelay));
          try {
            // What changes during a save is not in it, though the notebook then counts as saved.
            for (let saved = ""; !context.isDisposed && saved !== context.model.toString(); ) {
              saved = context.model.toString();
              await context.save();
              await new Promise((resolve) => setTimeout(resolve, saveDelay));
            }
          } finally {
            due = false;
          }
        };
        context.model.contentChanged.connect(saveSoon);
      });

      void app.restored.then(async () => {
        const visited = `irlab has opened ${import.meta.url.replace(/extensions\/.*/, "")}`;
        const linked = new URLSearchParams(location.search).has("path");
        const isLab = location.pathname.match(/\/lab\/(index\.html)?$/);
        if (startFile && isLab && !linked && notebooks.size === 0 && !localStorage.getItem(visited)) {
          localStorage.setItem(visited, "yes");
          const factory = startFile.endsWith(".md") ? "Markdown Preview" : "Notebook";
          await app.commands.execute("docmanager:open", { path: startFile, factory });
        }
      });
    },
  };
}
