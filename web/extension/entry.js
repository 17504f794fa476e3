// What JupyterLab loads first: a container, as webpack's Module Federation has them. JupyterLab
// gives it the packages that the page shares, and asks it for plugins. The rest of the extension
// is plain modules beside this file, so nothing has to be built.

{
  const here = /** @type {HTMLScriptElement} */ (document.currentScript).src;
  /** @type {Promise<typeof import("./plugins.js")>} */
  const loading = import(new URL("plugins.js", here).href);
  /** @type {ShareScope} */
  let scope = {};

  /** @type {Require} */
  const require = async (name) => {
    const versions = Object.values(scope[name] ?? {});
    const shared = versions.find((version) => version.loaded) ?? versions[0];
    if (!shared) {
      throw new Error(`irlab's extension needs ${name}, which this page does not share`);
    }
    const factory = await shared.get();
    return /** @type {SharedPackages[typeof name]} */ (factory());
  };

  window._JUPYTERLAB ??= {};
  window._JUPYTERLAB.irlab = {
    init(given) {
      scope = given;
    },
    async get() {
      const plugins = await (await loading).plugins(require);
      return () => ({ __esModule: true, default: plugins });
    },
  };
}
