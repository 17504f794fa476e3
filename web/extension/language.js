// Colours for cells and for .ll and .irl files. Like view.Highlight, it goes by the shape of words.

/** @import { StringStream } from "@codemirror/language" */
/** @import { IEditorLanguageRegistry } from "@jupyterlab/codemirror" */

import { commands } from "./settings.js";

/**
 * @param {Require} require
 * @returns {Promise<LabPlugin>}
 */
export async function languagePlugin(require) {
  const { IEditorLanguageRegistry } = await require("@jupyterlab/codemirror");
  const { LanguageSupport, StreamLanguage } = await require("@codemirror/language");
  return {
    id: "irlab:language",
    description: "Highlights LLVM IR and irlab's commands.",
    autoStart: true,
    requires: [IEditorLanguageRegistry],
    activate(app, /** @type {IEditorLanguageRegistry} */ languages) {
      const language = StreamLanguage.define({
        name: "irlab",
        startState: () => ({ inCommand: false }),
        token,
        languageData: { commentTokens: { line: ";" } },
      });
      const mime = "text/x-irlab";
      languages.addLanguage({ name: "irlab", mime, extensions: ["irl", "ll"], support: new LanguageSupport(language) });
      app.docRegistry.addFileType({ name: "irlab", extensions: [".irl", ".ll"], mimeTypes: [mime] });
    },
  };
}

const commandNames = new Set(commands);
const type = /^(i\d+|void|ptr|half|bfloat|float|double|x86_fp80|fp128|ppc_fp128|label|token|metadata)$/;
const constant = /^(true|false|null|undef|poison|zeroinitializer|none)$/;

/**
 * Reads one token, and returns the name of its style.
 * @param {StringStream} stream
 * @param {{inCommand: boolean}} state
 * @returns {string | null}
 */
function token(stream, state) {
  const startsLine = stream.string.slice(0, stream.pos).trim() === "";
  if (startsLine) {
    state.inCommand = false;
  }
  if (stream.eatSpace()) {
    return null;
  }
  if (stream.match(/^;[=!].*/)) {
    return "meta"; // an expectation
  }
  if (stream.match(/^;.*/)) {
    return "comment";
  }
  if (stream.match(/^%("[^"]*"?|[-\p{L}\d$._]*)/u)) {
    return "propertyName";
  }
  if (stream.match(/^[@$]("[^"]*"?|[-\p{L}\d$._]*)/u)) {
    return "variableName.function.definition";
  }
  if (stream.match(/^[!#][-\w$.]*/)) {
    return "meta";
  }
  if (stream.match(/^c?"[^"]*"?/)) {
    return "string";
  }
  if (startsLine && stream.match(/^[-\w$.]+:(?!:)/)) {
    return "heading"; // a block's label
  }
  if (stream.match(/^-?(0x[\dA-Za-z]+|\d+(\.\d*)?([eE][-+]?\d+)?)\b/)) {
    return "number";
  }
  if (!stream.match(/^[\p{L}_][-\p{L}\d$._+]*/u)) {
    stream.next();
    return null;
  }
  const word = stream.current();
  if (startsLine && commandNames.has(word)) {
    state.inCommand = true;
    return "operator"; // which JupyterLab's themes set apart, in bold
  }
  if (type.test(word)) {
    return "variableName.standard";
  }
  if (constant.test(word)) {
    return "number";
  }
  // The words after a command are names of passes and files, and not IR's keywords.
  return state.inCommand || word === "x" ? null : "keyword";
}
