// What must work with either kernel, the installed one and the one in the tab.
import assert from "node:assert/strict";

/** @param {number} step */
const count = (step) => `define i32 @count(i32 %n) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %next = add i32 %i, ${step} ; a comment
  %more = icmp slt i32 %next, %n
  br i1 %more, label %loop, label %done
done:
  ret i32 %next
}
run @count(10)`;

/**
 * Works through an empty notebook.
 * @param {import("./browser.js").Student} student
 */
export async function tryTheBasics(student) {
  const { page, notebook } = student;
  await student.run(count(4), "i32 12");

  /** @param {string} word */
  const look = (word) =>
    student
      .cell(0)
      .locator(".cm-line span[class]", { hasText: new RegExp(`^${word}$`) })
      .first()
      .evaluate((span) => getComputedStyle(span).color);
  const colours = await Promise.all(["run", "phi", "%next", "; a comment", "12|10"].map(look));
  assert.equal(new Set(colours.slice(0, 4)).size, 4, `commands, keywords, names and comments look alike: ${colours}`);

  await student.write("");
  await page.keyboard.type("cfg @cou");
  await page.keyboard.press("Tab");
  await page.locator(".jp-Completer-item", { hasText: "@count" }).waitFor();
  await page.keyboard.press("Enter");
  await student.cell(1).locator(".cm-content").getByText("@count").waitFor();
  await page.keyboard.press("Shift+Enter");
  await student.seePicture(student.cell(1));
  await student.shoot("picture");

  await student.write("CreateAdd");
  await page.keyboard.press("Shift+Tab");
  await page.locator(".jp-Tooltip").getByText("CreateAdd").first().waitFor();
  await page.keyboard.press("Escape");

  await student.run("define void @spin() {\nentry:\n  br label %loop\nloop:\n  br label %loop\n}\nverify", "ok");
  for (const endless of ["run @spin()", "debug @spin()\ncontinue"]) {
    const output = await student.start(endless);
    await page.waitForFunction(() => window.panel().sessionContext.session?.kernel?.status === "busy");
    await page.waitForTimeout(200);
    await notebook.locator('[data-command="notebook:interrupt-kernel"]').click();
    await output.getByText(/interrupted/i).waitFor();
    await student.awaitIdle();
  }
  await student.run("run @count(5)", "i32 8");

  const output = await student.start("declare i32 @getchar()\nrun @getchar()");
  await output.locator(".jp-Stdin-input").fill("A");
  await page.keyboard.press("Enter");
  await output.getByText("i32 65").waitFor();
  await student.awaitIdle();
  await student.shoot("basics");
}
