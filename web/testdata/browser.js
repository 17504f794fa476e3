// What the browser tests share: Chromium, and a student's hands on a notebook.
import assert from "node:assert/strict";
import path from "node:path";
import { chromium } from "playwright-core";

/** @import { BrowserContext, Page } from "playwright-core" */
/** @import { ReadonlyPartialJSONObject } from "@lumino/coreutils" */

/** How long anything may take, in milliseconds. It only ends a test that has failed, so it allows for a very busy machine. */
const patience = 300_000;

/**
 * Runs a test in a new Chromium, which web/browser_test.go describes in the environment.
 * @param {(student: Student, url: string) => Promise<void>} test
 */
export async function inBrowser(test) {
  const { CHROMIUM, URL: url = "" } = process.env;
  // A test reaches only its own server. An export, for one, names scripts on other hosts.
  const args = ["--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"];
  const browser = await chromium.launch({ executablePath: CHROMIUM, args, timeout: patience });
  const student = await Student.in(await browser.newContext({ viewport: { width: 1280, height: 1100 } }));
  try {
    await test(student, url);
  } catch (error) {
    await student.shoot("failure");
    console.error(
      [...new Set(student.log)]
        .slice(-15)
        .map((line) => line.split("\n")[0])
        .join("\n"),
    );
    throw error;
  } finally {
    await browser.close();
  }
}

/**
 * @param {string} text
 * @param {string} part
 */
export function assertHas(text, part) {
  assert.ok(text.includes(part), `no ${JSON.stringify(part)} in:\n${text}`);
}

export class Student {
  /** @param {BrowserContext} context */
  static async in(context) {
    context.setDefaultTimeout(patience);
    await context.addInitScript(() => {
      window.panel = () => /** @type {Panel} */ (window.jupyterapp.shell.currentWidget);
    });
    return new Student(await context.newPage());
  }

  /** @param {Page} page */
  constructor(page) {
    this.page = page;
    this.notebook = page.locator(".jp-NotebookPanel:not(.lm-mod-hidden)");
    /** @type {string[]} */
    this.log = [];
    page.on("console", (message) => this.log.push(message.text()));
    page.on("pageerror", (error) => this.log.push(error.message));
    page.on("dialog", (dialog) => dialog.accept()); // "Leave this page?"
  }

  /** @param {string} url */
  async visit(url) {
    await this.page.goto(url);
    await this.page.waitForFunction(() => window.jupyterapp);
    await this.page.evaluate(() => window.jupyterapp.restored.then(() => {}));
    await this.page.addStyleTag({ content: ".Toastify { display: none }" }); // the offer of news
  }

  /**
   * @param {string} id
   * @param {ReadonlyPartialJSONObject} args
   */
  command(id, args = {}) {
    const call = JSON.stringify({ id, args });
    return this.page.evaluate(async (call) => {
      const { id, args } = JSON.parse(call);
      await window.jupyterapp.commands.execute(id, args);
    }, call);
  }

  /** @param {string} file */
  async open(file) {
    await this.command("docmanager:open", { path: file });
    await this.page.waitForFunction((file) => window.panel()?.context?.path === file, file);
    await this.awaitIdle();
  }

  /** Waits until the kernel has answered all that it has been asked. */
  async awaitIdle() {
    await this.page.waitForFunction(() => window.panel().sessionContext.session?.kernel?.status === "idle", null, {
      polling: 20,
    });
    await this.page.evaluate(async () => {
      await window.panel().sessionContext.session?.kernel?.requestKernelInfo();
    });
  }

  async close() {
    await this.page.evaluate(async () => {
      const panel = window.panel();
      await panel.sessionContext.shutdown();
      panel.dispose();
    });
  }

  async restart() {
    await this.page.evaluate(() => window.panel().sessionContext.restartKernel());
    await this.awaitIdle();
  }

  async runAll() {
    await this.command("notebook:run-all-cells");
    await this.awaitIdle();
  }

  /** Returns each code cell with the text of its outputs. */
  cells() {
    return this.page.evaluate(() => {
      /** @type {{source: string, text: string, failed: boolean, ran: boolean}[]} */
      const cells = [];
      for (const model of window.panel().context.model.cells) {
        const cell = model.toJSON();
        if (cell.cell_type !== "code") {
          continue;
        }
        const outputs = /** @type {{text?: string, data?: Record<string, string>, traceback?: string[]}[]} */ (
          cell.outputs
        );
        const text = outputs.map((o) => o.text ?? `${o.data?.["text/plain"] ?? o.traceback?.join("\n")}\n`).join("");
        const failed = outputs.some((o) => o.traceback);
        cells.push({ source: String(cell.source), text, failed, ran: cell.execution_count !== null });
      }
      return cells;
    });
  }

  /** @param {number} n counts code cells from 0 */
  cell(n) {
    return this.notebook.locator(".jp-CodeCell").nth(n);
  }

  /**
   * Replaces the text of the cell with the cursor, by the keyboard.
   * @param {string} text
   */
  async write(text) {
    await this.notebook.locator(".jp-Cell.jp-mod-active .cm-content").click();
    await this.page.keyboard.press("ControlOrMeta+a");
    await this.page.keyboard.insertText(text);
  }

  /**
   * Writes a cell and presses Shift-Enter. It returns where its output will be.
   * @param {string} text
   */
  async start(text) {
    await this.write(text);
    const index = await this.page.evaluate(() => window.panel().content.activeCellIndex);
    await this.page.keyboard.press("Shift+Enter");
    return this.notebook.locator(`.jp-Cell[data-windowed-list-index="${index}"] .jp-OutputArea`);
  }

  /**
   * Runs a cell, and waits until it shows some text.
   * @param {string} text
   * @param {string | RegExp} expected
   */
  async run(text, expected) {
    const output = await this.start(text);
    await output.getByText(expected).first().waitFor({ state: "attached" });
    await this.awaitIdle();
    return output;
  }

  /**
   * Replaces the first cell and runs it, and returns the text of its outputs. This does not look at the screen:
   * a long notebook that has just been loaded may still be scrolling, and draws only the cells in view.
   * @param {string} text
   */
  async runFirstCell(text) {
    await this.page.evaluate((text) => {
      const notebook = window.panel().content;
      notebook.deselectAll();
      notebook.activeCellIndex = 0;
      notebook.widgets[0].model.sharedModel.setSource(text);
    }, text);
    await this.command("notebook:run-cell");
    await this.awaitIdle();
    return (await this.cells())[0].text;
  }

  /**
   * Runs a cell that would take very long, and presses the stop button.
   * @param {string} text
   */
  async runAndStop(text) {
    const output = await this.start(`verify\n${text}`);
    await output.getByText("ok").first().waitFor(); // so the cell has begun
    await this.notebook.locator('[data-command="notebook:interrupt-kernel"]').click();
    await output.getByText(/interrupted/i).waitFor();
    await this.awaitIdle();
  }

  /** @param {import("playwright-core").Locator} place */
  async seePicture(place) {
    const image = place.locator("img").first();
    await image.scrollIntoViewIfNeeded();
    const width = await image.evaluate(async (/** @type {HTMLImageElement} */ img) => {
      await img.decode();
      return img.naturalWidth;
    });
    assert.ok(width > 100, "the picture is empty");
  }

  /** @param {string} name */
  shoot(name) {
    return this.page.screenshot({ path: path.join(process.env.SCREENSHOTS ?? ".", `${name}.png`) });
  }
}
