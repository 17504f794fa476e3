// Results are made to read in any front end. Here they get what only an extension can give.

/** @import { INotebookTracker } from "@jupyterlab/notebook" */
/** @import { IRenderMime, IRenderMimeRegistry } from "@jupyterlab/rendermime" */

/** It mirrors ipynb.Bundle. */
const pictureType = "application/vnd.irlab.picture+json";

const style = `
/* Each step of a pass is folded under its title. No sanitiser would let <details> do that. */
.irlab-pages { max-height: none !important; }
.irlab-page-title { cursor: pointer; }
.irlab-page-title::before { content: "▸ "; }
.irlab-open > .irlab-page-title::before { content: "▾ "; }
.irlab-page:not(.irlab-open) > .irlab-page-body { display: none; }

/* A picture fits the page until it is clicked, and takes the page's brightness. */
.irlab-picture img { max-width: 100%; margin: 4px 0; }
.irlab-picture img.irlab-full-size { max-width: none; }
body[data-jp-theme-light="false"] .irlab-picture img { filter: invert(0.9) hue-rotate(180deg); }

/* Error messages are plain text, which JupyterLab would wrap in the middle of words. */
.irlab-notebook .jp-OutputArea-output pre { word-break: normal; }
`;

/**
 * @param {Require} require
 * @returns {Promise<LabPlugin>}
 */
export async function outputPlugin(require) {
  const { INotebookTracker } = await require("@jupyterlab/notebook");
  const { IRenderMimeRegistry } = await require("@jupyterlab/rendermime");
  const { Widget } = await require("@lumino/widgets");

  /**
   * Shows SVG in an <img>, where it can neither run a script nor fetch anything. So it is safe in
   * a notebook that is not trusted.
   * @implements {IRenderMime.IRenderer}
   */
  class Picture extends Widget {
    /** @param {IRenderMime.IMimeModel} model */
    async renderModel({ data }) {
      const image = new Image();
      image.src = `data:image/svg+xml,${encodeURIComponent(String(data["image/svg+xml"]))}`;
      image.alt = String(data["text/plain"] ?? "");
      image.onclick = () => image.classList.toggle("irlab-full-size");
      this.addClass("irlab-picture");
      this.node.replaceChildren(image);
    }
  }

  return {
    id: "irlab:output",
    description: "Shows irlab's pictures, and folds the steps of a pass under their titles.",
    autoStart: true,
    requires: [IRenderMimeRegistry, INotebookTracker],
    activate(_app, /** @type {IRenderMimeRegistry} */ renderers, /** @type {INotebookTracker} */ notebooks) {
      const factory = { safe: true, mimeTypes: [pictureType], defaultRank: 40, createRenderer: () => new Picture() };
      renderers.addFactory(factory);

      const sheet = document.createElement("style");
      sheet.textContent = style;
      document.head.append(sheet);
      document.addEventListener("click", ({ target }) => {
        if (target instanceof Element) {
          target.closest(".irlab-page-title")?.parentElement?.classList.toggle("irlab-open");
        }
      });
      notebooks.widgetAdded.connect(async (_, panel) => {
        const mark = () => panel.toggleClass("irlab-notebook", panel.context.model.defaultKernelLanguage === "irlab");
        panel.context.model.metadataChanged.connect(mark);
        await panel.context.ready;
        mark();
      });
    },
  };
}
