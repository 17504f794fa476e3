// Uses a teacher's site, which site_test.go has built from testdata/teacher.
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { tryTheBasics } from "./basics.js";
import { assertHas, inBrowser } from "./browser.js";

await inBrowser(async (student, url) => {
  const { page } = student;
  await student.visit(url);

  // The first notebook opens by itself. It starts from C, with a header and flags.
  await page.waitForFunction(() => window.panel()?.context?.path === "from-c.ipynb");
  await student.awaitIdle();
  await student.runAll();
  for (const { source, text, failed, ran } of await student.cells()) {
    assert.ok(ran && !failed, `${source}\n${text}`);
  }
  await student.shoot("from-c");
  await student.close();

  await student.open("empty.ipynb");
  await tryTheBasics(student);

  // What needs a native program is refused in one line, which has the way out.
  for (const command of ["engine native", "pass llvm:licm", "emit asm", "cache", "emit llir"]) {
    await student.run(command, /irlab in a browser cannot .*; download the notebook/);
  }

  // A file that is uploaded can be opened, and one that is saved can be downloaded.
  const chooser = page.waitForEvent("filechooser");
  await page.getByRole("button", { name: "Upload Files" }).first().click();
  const buffer = Buffer.from('define i32 @"größe"() {\r\n  ret i32 77\r\n}\r\n');
  await (await chooser).setFiles({ name: "up.ll", mimeType: "application/octet-stream", buffer });
  await page.locator(".jp-FileEditor .cm-line", { hasText: "ret i32 77" }).waitFor(); // it opens by itself, as text
  await student.open("empty.ipynb");
  await student.run("open up.ll\nsave down.ll\nsave work.session\nrun @größe()", "i32 77");
  await student.command("filebrowser:refresh");
  await page.locator(".jp-DirListing-item", { hasText: "down.ll" }).click();
  const download = page.waitForEvent("download");
  await student.command("filebrowser:download");
  assertHas(readFileSync(await (await download).path(), "utf8"), "ret i32 77");

  // C that has been changed never gets the IR of the old text.
  await page.evaluate(async () => {
    const content = "#define TWICE(x) (3 * (x))\n";
    await window.jupyterapp.serviceManager.contents.save("twice.h", { type: "file", format: "text", content });
  });
  await student.run("open sum.c", "has no clang");

  // Recursion without end is the program's fault, and the kernel lives on.
  await student.run("define void @deep() {\n  call void @deep()\n  ret void\n}\nrun @deep()", /stack/i);
  await student.run("run @größe()", "i32 77");

  // Work survives a reload, though nobody has pressed Ctrl-S.
  await student.write("; not yet run");
  await page.waitForFunction(() => !window.panel().context.model.dirty);
  await student.visit(`${url}lab/index.html?path=empty.ipynb`);
  await student.open("empty.ipynb");
  assert.equal((await student.cells()).at(-1)?.source, "; not yet run");
  await student.restart();
  assertHas(await student.runFirstCell("open work.session\nrun @größe()"), "i32 77");

  // A link can also show one notebook, with no file browser.
  await student.visit(`${url}notebooks/index.html?path=empty.ipynb`);
  await page.waitForFunction(() => window.panel()?.context?.path === "empty.ipynb");
  await student.awaitIdle();
  assertHas(await student.runFirstCell("define i32 @alone() {\n  ret i32 78\n}\nrun @alone()"), "i32 78");
  await student.shoot("one-notebook");
});
