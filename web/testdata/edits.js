// The page is the program: after any edits, Run All gives what Restart and Run All gives.
import assert from "node:assert/strict";

/**
 * A seeded generator (Park and Miller's) of whole numbers below a bound.
 * @param {number} seed
 */
function generator(seed) {
  let state = seed;
  return (/** @type {number} */ bound) => {
    state = (state * 48271) % 2147483647;
    return state % bound;
  };
}

/**
 * What a cell prints depends on which of these stand above it, and in what order.
 * @param {number} n
 */
const texts = (n) => [
  `define i32 @f() {\n  ret i32 ${n}\n}\nrun @f()`,
  `define i32 @g${n}()\n%x = CreateCall(@f)\nCreateRet(CreateAdd(%x, ${n}))\nrun @g${n}()`,
  `@v${n} = global i32 ${n}\n@w${n} = global i32 ${n}`,
  "run @f()\nshow",
  "pass inline\nshow",
  "goal run @f() => i32 1\nverify",
  `@undone${n} = global i32 0\nundo`,
];

/**
 * @param {import("./browser.js").Student} student in a notebook that starts by defining @f
 * @param {number} rounds
 */
export async function tryRandomEdits(student, rounds) {
  const { page } = student;
  const random = generator(20240607);
  let serial = 1;

  /** @param {string} text */
  const setText = (text) =>
    page.evaluate((text) => window.panel().content.activeCell?.model.sharedModel.setSource(text), text);
  /** @param {number} index */
  const select = (index) =>
    page.evaluate((index) => {
      const notebook = window.panel().content;
      notebook.deselectAll();
      notebook.activeCellIndex = index % notebook.widgets.length;
    }, index);
  const run = async () => {
    await student.command("notebook:run-cell");
    await student.awaitIdle();
  };
  const retype = async () => {
    const choices = texts(++serial);
    await student.command("notebook:change-cell-to-code");
    await setText(choices[random(choices.length)]);
    await run();
  };
  const insert = async () => {
    await student.command(random(2) ? "notebook:insert-cell-above" : "notebook:insert-cell-below");
    await retype();
  };
  const split = async () => {
    await page.evaluate(async () => {
      const cell = window.panel().content.activeCell;
      await cell?.ready;
      cell?.editor?.setCursorPosition({ line: cell.editor.lineCount - 1, column: 0 });
    });
    await student.command("notebook:split-cell-at-cursor");
  };
  /** @param {string[]} ids */
  const commands =
    (...ids) =>
    async () => {
      for (const id of ids) {
        await student.command(`notebook:${id}`);
      }
    };
  const edits = Object.entries({
    insert,
    insertAgain: insert,
    retype,
    run,
    split,
    empty: () => setText(""),
    merge: commands("merge-cell-below"),
    up: commands("move-cell-up"),
    down: commands("move-cell-down"),
    remove: commands("delete-cell"),
    undoRemoval: commands("delete-cell", "run-cell", "undo-cell-action"),
    markdown: commands("change-cell-to-markdown"),
  });

  // A message names a cell by its prompt, which a restart starts again from 1.
  const outcome = async () =>
    (await student.cells()).map(({ source, text }) => ({ source, text: text.replace(/cell \d+/g, "cell N") }));

  /** @type {string[]} */
  const done = [];
  let compared = 0;
  const compare = async () => {
    await student.runAll();
    const withoutRestart = await outcome();
    await student.restart();
    await student.runAll();
    assert.deepEqual(withoutRestart, await outcome(), `after ${done.join(", ")}`);
    compared += withoutRestart.filter((cell) => cell.text !== "").length;
  };
  // A student mends what fails, or it would end every later Run All too. The result says whether anything did fail.
  const mend = () =>
    page.evaluate(() => {
      const failed = [...window.panel().context.model.cells].filter((cell) =>
        JSON.stringify(cell.toJSON().outputs ?? []).includes('"output_type":"error"'),
      );
      for (const cell of failed) {
        cell.sharedModel.setSource("show");
      }
      return failed.length > 0;
    });

  await student.runAll();
  for (let round = 0; round < rounds; round++) {
    for (let i = 0; i < 8; i++) {
      const [name, edit] = edits[random(edits.length)];
      await select(random(1000));
      await edit();
      await student.awaitIdle();
      done.push(name);
    }
    // Without @f, Run All would stop at once, and there would be little to compare.
    await select(0);
    await student.command("notebook:insert-cell-above");
    await setText(`define i32 @f() {\n  ret i32 ${++serial}\n}`);
    // The edits may have deleted every cell whose output depends on the rest of the page.
    await page.evaluate(() => {
      window.panel().context.model.sharedModel.addCell({ cell_type: "code", source: "run @f()\nshow" });
    });

    await compare();
    if (await mend()) {
      await compare();
      await mend();
    }
  }
  assert.ok(compared >= 4 * rounds, `only ${compared} outputs were compared`);

  // One cell on its own, too, sees what is above it and nothing else.
  await page.evaluate(() => {
    const page = window.panel().context.model.sharedModel;
    const sources = [1, 2].map((n) => `define i32 @h() {\n  ret i32 ${n}\n}`).concat("run @h()");
    page.insertCells(
      0,
      sources.map((source) => ({ cell_type: "code", source })),
    );
  });
  for (const index of [1, 0, 2]) {
    await select(index);
    await run();
  }
  assert.match((await student.cells())[2].text, /i32 2/);
  await student.command("notebook:move-cell-up");
  await run();
  assert.match((await student.cells())[1].text, /i32 1/);
}
