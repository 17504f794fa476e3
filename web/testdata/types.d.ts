type Panel = import("@jupyterlab/notebook").NotebookPanel;

interface Window {
  jupyterapp: import("@jupyterlab/application").JupyterFrontEnd;
  /** The notebook in front. browser.js defines it. */
  panel(): Panel;
}
