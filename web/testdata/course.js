// Plays each lesson on the course's site. The arguments are the lessons' names.
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { assertHas, inBrowser } from "./browser.js";

await inBrowser(async (student, url) => {
  /** @type {string[]} */
  const elsewhere = [];
  student.page.context().on("request", (request) => {
    if (request.url().startsWith("http") && !request.url().startsWith(url)) {
      elsewhere.push(request.url());
    }
  });
  await student.visit(url);
  await student.page.getByRole("heading", { name: "a course in LLVM IR" }).waitFor();
  await student.shoot("course");

  // The list's links open the lessons in this page.
  await student.page.locator(".jp-RenderedMarkdown li a").first().click();
  await student.page.waitForFunction((file) => window.panel()?.context?.path === file, `${process.argv[2]}.ipynb`);

  for (const lesson of process.argv.slice(2)) {
    await student.open(`${lesson}.ipynb`);
    await student.runAll();
    const cells = await student.cells();
    for (const { source, text, failed, ran } of cells) {
      assert.ok(ran && !failed, `${lesson}: ${source}\n${text}`); // a cell checks its own expectations
    }
    const firstGoal = cells.findIndex((cell) => cell.source.startsWith("goal "));
    const goals = async () => (await student.cells()).slice(firstGoal).reduce((all, cell) => all + cell.text, "");
    assertHas(await goals(), "not yet:");

    const solution = readFileSync(new URL(`../../notebooks/solutions/${lesson}.irl`, import.meta.url), "utf8");
    await student.page.evaluate(
      ({ solution, answer }) => {
        const notebook = window.panel().content;
        const cell = notebook.widgets.filter((cell) => cell.model.type === "code")[answer];
        cell.model.sharedModel.setSource(solution);
        notebook.activeCellIndex = notebook.widgets.indexOf(cell);
      },
      { solution, answer: firstGoal - 1 },
    );
    await student.command("notebook:run-all-below");
    await student.awaitIdle();
    assertHas(await goals(), "met:");
    assert.ok(!(await goals()).includes("not yet:"), `${lesson}: ${await goals()}`);
    await student.close();
  }
  assert.deepEqual(elsewhere, [], "the site asked for something outside its folder");
});
