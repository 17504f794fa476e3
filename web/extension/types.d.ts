/** The packages that the extension takes from the page. It brings no copy of any. */
interface SharedPackages {
  "@codemirror/language": typeof import("@codemirror/language");
  "@jupyterlab/codemirror": typeof import("@jupyterlab/codemirror");
  "@jupyterlab/notebook": typeof import("@jupyterlab/notebook");
  "@jupyterlab/rendermime": typeof import("@jupyterlab/rendermime");
  "@jupyterlite/services": typeof import("@jupyterlite/services");
  "@lumino/signaling": typeof import("@lumino/signaling");
  "@lumino/widgets": typeof import("@lumino/widgets");
}

type Require = <Name extends keyof SharedPackages>(name: Name) => Promise<SharedPackages[Name]>;

/** Module Federation's table of shared packages, by name and then by version. */
type ShareScope = Record<string, Record<string, { loaded?: boolean; get(): Promise<() => object> }>>;

type LabPlugin = import("@jupyterlab/application").JupyterFrontEndPlugin<void>;

interface Window {
  _JUPYTERLAB: Record<string, { init(scope: ShareScope): void; get(): Promise<() => object> }>;
}

/** What a kernel in a Worker asks of the page's files. It mirrors fileRequest in tab/files.go. */
interface FileRequest {
  id: number;
  op: "stat" | "list" | "read" | "write" | "mkdir" | "remove" | "rename";
  path: string;
  to?: string;
  /** In base64. */
  data?: string;
}

interface FileEntry {
  name: string;
  size: number;
  folder: boolean;
  modified: string;
}

interface FileAnswer {
  id: number;
  missing?: boolean;
  error?: string;
  entries?: FileEntry[];
  data?: string;
}

/** What goes between the page and a Worker, as JSON. It mirrors envelope in tab/main.go. */
interface Envelope {
  message?: import("@jupyterlab/services").KernelMessage.IMessage;
  interrupt?: boolean;
  request?: FileRequest;
  answer?: FileAnswer;
  /** Why the kernel has ended. */
  crash?: string;
}
