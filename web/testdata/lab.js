// Uses an installed JupyterLab as a student would. lab_test.go has put the notebooks there.
import assert from "node:assert/strict";
import { tryTheBasics } from "./basics.js";
import { inBrowser, Student } from "./browser.js";
import { tryRandomEdits } from "./edits.js";

await inBrowser(async (student, url) => {
  const { page, notebook } = student;
  await student.visit(url);
  await student.command("application:toggle-left-area");

  await student.open("empty.ipynb");
  await tryTheBasics(student);
  await student.close();

  await student.open("edits.ipynb");
  await tryRandomEdits(student, Number(process.argv[2]));
  await student.close();

  // A lesson that has just been handed over is not trusted, and must show its pictures unrun.
  await student.open("licm.ipynb");
  assert.ok(await page.evaluate(() => [...window.panel().context.model.cells].some((c) => !c.trusted)));
  /** @param {string} text */
  const scrollTo = (text) =>
    page.evaluate(async (text) => {
      const cells = window.panel().content;
      const index = cells.widgets.findIndex(
        (c) => c.model.type === "code" && c.model.sharedModel.source.includes(text),
      );
      await cells.scrollToItem(index, "start");
    }, text);
  await scrollTo("cfg");
  await student.seePicture(notebook.locator(".irlab-picture"));
  await student.shoot("lesson");

  await scrollTo("step licm");
  /** @param {string} side */
  const top = async (side) => (await notebook.getByText(side, { exact: true }).first().boundingBox())?.y;
  assert.equal(await top("before"), await top("after"), "a step's listings are not side by side");
  const breaks = await notebook
    .locator(".jp-OutputArea code")
    .evaluateAll((all) => all.map((prose) => getComputedStyle(prose).wordBreak));
  assert.deepEqual([...new Set(breaks)], ["normal"], "prose is wrapped inside words");
  await student.shoot("step-light");

  await student.command("apputils:change-theme", { theme: "JupyterLab Dark" });
  await page.locator('body[data-jp-theme-light="false"]').waitFor({ state: "attached" });
  await page.locator("#jupyterlab-splash").waitFor({ state: "detached" });
  await student.shoot("step-dark");
  await scrollTo("cfg");
  await student.shoot("lesson-dark");

  // The menu's export, which sanitises, and the other. Like the menu, this opens them from JupyterLab's page.
  for (const sanitise of [true, false]) {
    const opening = page.waitForEvent("popup");
    await page.evaluate((address) => void window.open(address), `/nbconvert/html/licm.ipynb?sanitize_html=${sanitise}`);
    const reader = new Student(await opening);
    await reader.seePicture(reader.page.locator(".jp-OutputArea"));
    // Only outputs are ours. The sanitiser prints the tags of any notebook's Markdown as text.
    const outputs = await reader.page.locator(".jp-OutputArea").allInnerTexts();
    assert.equal(outputs.join("").match(/<\/?[a-z]+[ >]/)?.[0], undefined);
    const listing = reader.page.locator(".jp-OutputArea pre b", { hasText: "@bill" }).first();
    assert.match(await listing.evaluate((code) => getComputedStyle(code).fontFamily), /monospace/);
    await reader.shoot(sanitise ? "export-sanitised" : "export");
    await reader.page.close();
  }
});
