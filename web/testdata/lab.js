// Uses JupyterLab as a student would.
// usage: node lab.js CHROMIUM LAB_URL TOKEN SCREENSHOT_FOLDER
import assert from "node:assert/strict";
import path from "node:path";
import { chromium } from "playwright-core";

const [executablePath, url, token, screenshots] = process.argv.slice(2);
const browser = await chromium.launch({ executablePath });
const page = await browser.newPage({ viewport: { width: 1280, height: 1100 } });
page.setDefaultTimeout(90_000);

const notebook = page.locator(".jp-NotebookPanel:not(.lm-mod-hidden)");
const cell = (n) => notebook.locator(".jp-CodeCell").nth(n);
const output = (n) => cell(n).locator(".jp-OutputArea");
const shoot = (name) => page.screenshot({ path: path.join(screenshots, name + ".png") });
const command = (id, args) => page.evaluate(([id, args]) => window.jupyterapp.commands.execute(id, args).then(() => {}), [id, args]);

async function open(file) {
  await command("docmanager:open", { path: file });
  await page.waitForFunction((file) => {
    const panel = window.jupyterapp.shell.currentWidget;
    return panel?.context?.path === file && panel.sessionContext.session?.kernel?.status === "idle";
  }, file);
}

async function write(n, text) {
  await cell(n).locator(".cm-content").click();
  await page.keyboard.press("ControlOrMeta+a");
  await page.keyboard.insertText(text);
}

async function run(n, text, expected) {
  await write(n, text);
  await page.keyboard.press("Shift+Enter");
  await output(n).getByText(expected).first().waitFor({ state: "attached" });
}

async function seePicture(place) {
  const image = place.locator("img").first();
  await image.scrollIntoViewIfNeeded();
  assert.ok(await image.evaluate((img) => img.decode().then(() => img.naturalWidth > 100)), "the picture is empty");
}

const sum = (step) => `define i32 @sum(i32 %n) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %next = add i32 %i, ${step} ; count
  %more = icmp slt i32 %next, %n
  br i1 %more, label %loop, label %done
done:
  ret i32 %next
}
run @sum(10)`;

try {
  await page.goto(`${url}/lab?token=${token}`);
  await page.waitForFunction(() => window.jupyterapp);
  await page.evaluate(() => window.jupyterapp.restored.then(() => {}));
  await command("application:toggle-left-area");

  await page.addStyleTag({ content: ".Toastify { display: none }" }); // the offer of news
  await open("empty.ipynb");
  await run(0, sum(1), "i32 10");
  assert.ok(await cell(0).locator(".cm-line span[class]", { hasText: "; count" }).count(), "comments have no colour");

  await write(1, "");
  await page.keyboard.type("cfg @su");
  await page.keyboard.press("Tab");
  await page.locator(".jp-Completer-item", { hasText: "@sum" }).waitFor();
  await page.keyboard.press("Enter");
  await cell(1).locator(".cm-content").getByText("@sum").waitFor();
  await page.keyboard.press("Shift+Enter");
  await seePicture(output(1));

  await run(0, sum(4), "i32 12");
  await shoot("rerun");

  await write(2, "CreateAdd");
  await page.keyboard.press("Shift+Tab");
  await page.locator(".jp-Tooltip").getByText("CreateAdd").first().waitFor();
  await shoot("help");
  await page.keyboard.press("Escape");

  await write(2, "define void @spin() {\nentry:\n  br label %loop\nloop:\n  br label %loop\n}\nrun @spin()");
  await page.keyboard.press("Shift+Enter");
  await page.waitForFunction(() => window.jupyterapp.shell.currentWidget.sessionContext.session.kernel.status === "busy");
  await notebook.locator('[data-command="notebook:interrupt-kernel"]').click();
  await output(2).getByText(/interrupted/i).waitFor();
  await run(3, "run @sum(5)", "i32 8");

  await write(4, "declare i32 @getchar()\nrun @getchar()");
  await page.keyboard.press("Shift+Enter");
  await cell(4).locator(".jp-Stdin-input").fill("A");
  await page.keyboard.press("Enter");
  await output(4).getByText("i32 65").waitFor();
  await shoot("interrupt");

  // A lesson that has just been handed over is not trusted, and must show its pictures unrun.
  await open("licm.ipynb");
  assert.ok(await page.evaluate(() => [...window.jupyterapp.shell.currentWidget.model.cells].some((c) => c.type === "code" && !c.trusted)));
  await seePicture(notebook);
  await shoot("lesson");
  await page.evaluate(() => {
    const cells = window.jupyterapp.shell.currentWidget.content;
    return cells.scrollToItem(cells.widgets.findIndex((c) => c.model.sharedModel.source.includes("step licm")), "start");
  });
  const [before, after] = ["before", "after"].map((side) => notebook.locator(".jp-OutputArea b", { hasText: new RegExp(`^${side}$`) }).first());
  assert.equal((await before.boundingBox()).y, (await after.boundingBox()).y, "a step's listings are not side by side");
  await shoot("step-light");
  await command("apputils:change-theme", { theme: "JupyterLab Dark" });
  await page.locator('body[data-jp-theme-light="false"]').waitFor({ state: "attached" });
  await page.locator("#jupyterlab-splash").waitFor({ state: "detached" });
  await shoot("step-dark");
} catch (error) {
  await shoot("failure");
  throw error;
} finally {
  await browser.close();
}
