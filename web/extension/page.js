// Jupyter does not tell a kernel in what order cells stand. This adds the page to each request.

/** @import { INotebookTracker, NotebookPanel } from "@jupyterlab/notebook" */
/** @import { Kernel } from "@jupyterlab/services" */

const requestsAboutACell = ["execute_request", "complete_request", "inspect_request"];

/**
 * @param {Require} require
 * @returns {Promise<LabPlugin>}
 */
export async function pagePlugin(require) {
  const { INotebookTracker } = await require("@jupyterlab/notebook");
  return {
    id: "irlab:page",
    description: "Tells the irlab kernel which cells a notebook has, and in what order.",
    autoStart: true,
    requires: [INotebookTracker],
    activate(_app, /** @type {INotebookTracker} */ notebooks) {
      notebooks.forEach((panel) => {
        follow(notebooks, panel.context);
      });
      notebooks.widgetAdded.connect((_, panel) => follow(notebooks, panel.context));
    },
  };
}

/** @type {WeakSet<Kernel.IKernelConnection>} */
const wrapped = new WeakSet(); // two views of one notebook share a connection

/**
 * Wraps a notebook's connection to its kernel, and each later one.
 * @param {INotebookTracker} notebooks
 * @param {NotebookPanel["context"]} context
 */
function follow(notebooks, context) {
  const wrap = () => {
    const kernel = context.sessionContext.session?.kernel;
    if (!kernel || wrapped.has(kernel)) {
      return;
    }
    wrapped.add(kernel);
    const send = kernel.sendShellMessage.bind(kernel);
    kernel.sendShellMessage = (message, expectReply, disposeOnDone) => {
      const ours = kernel.name === "irlab" || context.model.defaultKernelLanguage === "irlab";
      if (ours && requestsAboutACell.includes(message.header.msg_type)) {
        // Only a request to run a cell names it. The others are about the cell with the cursor.
        const current = notebooks.currentWidget;
        const active = current?.context === context ? current.content.activeCell?.model.id : undefined;
        message.metadata = { ...message.metadata, irlabPage: cellsOf(context), irlabBatch: batch() };
        if (active && message.header.msg_type !== "execute_request") {
          message.metadata.cellId = active;
        }
      }
      return send(message, expectReply, disposeOnDone);
    };
  };
  wrap();
  context.sessionContext.kernelChanged.connect(wrap);
}

let currentBatch = "";

/**
 * Names the requests that the page sends in one go, as for Run All. If one of them fails, the kernel
 * skips the others, however late they reach it.
 */
function batch() {
  if (currentBatch === "") {
    currentBatch = `${Date.now()}-${Math.random()}`;
    setTimeout(() => {
      currentBatch = "";
    });
  }
  return currentBatch;
}

/**
 * The result mirrors pageCell in kernel/place.go.
 * @param {NotebookPanel["context"]} context
 */
function cellsOf(context) {
  return Array.from(context.model.cells, (cell) => {
    const code = cell.type === "code";
    return { id: cell.id, code, text: code ? cell.sharedModel.getSource() : "" };
  });
}
