// Prints, as JSON, the seconds that speed_test.go compares. Each is the least of three tries.
// The arguments are the address of a bare JupyterLite, and the files of some programs.
import assert from "node:assert/strict";
import { inBrowser, Student } from "./browser.js";

const [bareUrl, ...programs] = process.argv.slice(2);

/** @param {() => Promise<number>} measure */
async function least(measure) {
  return Math.min(await measure(), await measure(), await measure()) / 1000;
}

/**
 * Runs a cell, and returns the page's clock before and after.
 * @param {Student} student
 * @param {string} code
 */
async function execute(student, code) {
  const { start, end, status } = await student.page.evaluate(async (code) => {
    const start = performance.now();
    const reply = await window.panel().sessionContext.session?.kernel?.requestExecute({ code }).done;
    return { start, end: performance.now(), status: reply?.content.status };
  }, code);
  assert.equal(status, "ok", code);
  return { start, end };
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
    return (await execute(visitor, "define i32 @f() {\n  ret i32 42\n}\nrun @f()\n;= i32 42")).end;
  });

  await openNotebook(student);
  const runs = [];
  for (const program of programs) {
    await execute(student, `open ${program}`);
    runs.push(
      await least(async () => {
        const { start, end } = await execute(student, "run");
        return end - start;
      }),
    );
  }
  console.log(JSON.stringify({ bare, firstResult, runs }));
});
