import { languagePlugin } from "./language.js";
import { outputPlugin } from "./output.js";
import { pagePlugin } from "./page.js";
import { site } from "./settings.js";

/**
 * @param {Require} require
 * @returns {Promise<LabPlugin[]>}
 */
export async function plugins(require) {
  const loading = [pagePlugin(require), languagePlugin(require), outputPlugin(require)];
  if (site) {
    const { kernelPlugin, keepWorkPlugin } = await import("./site.js");
    loading.push(kernelPlugin(require), keepWorkPlugin(require));
  }
  return Promise.all(loading);
}
