// settings.js is written with the extension; see extension.go.

/** The names in the command table. */
export const commands: string[];
/** Whether this is a static site, which has the kernel as WebAssembly. */
export const site: boolean;
/** The file that a site opens on the first visit, or "". */
export const startFile: string;
