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

/** @param {number} by */
const shifts = (by) => `star shifts
def run(f):
    for inst in f.instructions:
        if inst.opcode == "mul":
            inst.replaceWith(IRBuilder(inst).CreateShl(inst.operands[0], ${by}), "doubling is a shift")
end
pass star:shifts
check`;

/** To tell these apart, a solver must factor a large number. */
const factors = `define i1 @src(i64 %a, i64 %b) {
  %wide.a = zext i64 %a to i128
  %wide.b = zext i64 %b to i128
  %product = mul i128 %wide.a, %wide.b
  %found = icmp eq i128 %product, ${(2n ** 61n - 1n) * (2n ** 63n - 25n)}
  ret i1 %found
}
define i1 @tgt(i64 %a, i64 %b) {
  ret i1 false
}`;

/**
 * Works through an empty notebook.
 * @param {import("./browser.js").Student} student
 */
export async function tryTheBasics(student) {
  const { page } = student;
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
  await student.runAndStop("run @spin()");
  await student.runAndStop("debug @spin()\ncontinue");
  await student.run("run @count(5)", "i32 8");

  const output = await student.start("declare i32 @getchar()\nrun @getchar()");
  await output.locator(".jp-Stdin-input").fill("A");
  await page.keyboard.press("Enter");
  await output.getByText("i32 65").waitFor();
  await student.awaitIdle();
  await student.shoot("basics");

  await student.run("define i32 @twice(i32 %x) {\n%y = CreateMul(%x, 2)\nCreateRet(%y)\n}\nrun @twice(21)", "i32 42");
  await student.run(shifts(1), "@twice: proved");
  await student.run(`undo\n${shifts(2)}`, "differs");
  await student.shoot("check");

  // The steps of a pass are folded, all but the first, and a click opens one.
  const steps = await student.run(
    "define void @two() {\n  %a = alloca i8\n  %b = alloca i8\n  ret void\n}\npass mem2reg",
    "step 2",
  );
  const second = steps.locator(".irlab-page").nth(1);
  assert.ok(await second.locator(".irlab-page-body").isHidden());
  await second.locator(".irlab-page-title").click();
  await second.locator(".irlab-page-body").waitFor();
  await student.shoot("folded");
  await student.command("notebook:move-cursor-down");

  await student.runAndStop(`${factors}\ncheck @src @tgt --timeout 1h`);
  await student.run("run @count(1)", "i32 4");
}
