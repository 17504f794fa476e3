// Prints, as JSON, the seconds that speed_test.go compares. Each is the least of three tries.
// A page's loading is timed by the clock, and a program's run by the processor time of the page's processes.
// The arguments are the address of a bare JupyterLite, and the files of some programs.
import assert from "node:assert/strict";
import { inBrowser, Student } from "./browser.js";

const [bareUrl, ...programs] = process.argv.slice(2);

/** @param {() => Promise<number>} measure */
async function least(measure) {
  return Math.min(await measure(), await measure(), await measure()) / 1000;
}

/**
 * Runs a cell, and returns the page's clock afterwards.
 * @param {Student} student
 * @param {string} code
 */
async function execute(student, code) {
  const { end, status } = await student.page.evaluate(async (code) => {
    const reply = await window.panel().sessionContext.session?.kernel?.requestExecute({ code }).done;
    return { end: performance.now(), status: reply?.content.status };
  }, code);
  assert.equal(status, "ok", code);
  return end;
}

await inBrowser(async (student, url) => {
  /** @param {(visitor: Student) => Promise<number>} visit is given a browser with nothing cached */
  const cold = (visit) =>
    least(async () => {
      const context = await student.page.context().browser()?.newContext();
      assert.ok(context);
      const time = await visit(await Student.in(context));
      await context.close();
      return time;
    });
  /** @param {Student} visitor */
  const openNotebook = async (visitor) => {
    await visitor.page.goto(`${url}lab/index.html?path=empty.ipynb`);
    await visitor.page.waitForFunction(() => window.jupyterapp && window.panel()?.sessionContext?.session?.kernel);
  };

  const bare = await cold(async ({ page }) => {
    await page.goto(`${bareUrl}lab/index.html`);
    await page.waitForFunction(() => window.jupyterapp);
    return page.evaluate(() => window.jupyterapp.restored.then(() => performance.now()));
  });
  const firstResult = await cold(async (visitor) => {
    await openNotebook(visitor);
    return execute(visitor, "define i32 @f() {\n  ret i32 42\n}\nrun @f()\n;= i32 42");
  });

  const chromium = await student.page.context().browser()?.newBrowserCDPSession();
  assert.ok(chromium);
  const processorTime = async () => {
    const { processInfo } = await chromium.send("SystemInfo.getProcessInfo");
    return processInfo.reduce((sum, { type, cpuTime }) => sum + (type === "renderer" ? 1000 * cpuTime : 0), 0);
  };

  await openNotebook(student);
  const runs = [];
  for (const program of programs) {
    await execute(student, `open ${program}`);
    runs.push(
      await least(async () => {
        const start = await processorTime();
        await execute(student, "run");
        return (await processorTime()) - start;
      }),
    );
  }
  console.log(JSON.stringify({ bare, firstResult, runs }));
});
