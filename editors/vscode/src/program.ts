/** Finding the server. Nothing in a workspace may decide which program runs. */

import { execFile } from "node:child_process";
import { accessSync, constants, statSync } from "node:fs";
import { homedir } from "node:os";
import { delimiter, isAbsolute, join } from "node:path";
import { workspace } from "vscode";

const HOW_TO_INSTALL =
  'Run "pipx install ." in a clone of the aug-lsp repository, or name the program in the setting augLsp.serverPath.';

type Search = { found: string } | { problem: string };

export async function findProgram(): Promise<Search> {
  const search = locate();
  return "found" in search ? tryOut(search.found) : search;
}

/** The user's own value, whatever a workspace says. */
export function configuredPath(): unknown {
  return workspace.getConfiguration("augLsp").inspect<unknown>("serverPath")?.globalValue;
}

function locate(): Search {
  const configured = configuredPath();
  if (typeof configured === "string" && configured !== "") {
    const path = configured.replace(/^~(?=[/\\])/, homedir());
    if (!isAbsolute(path)) {
      return { problem: "The setting augLsp.serverPath must be an absolute path." };
    }
    return isProgram(path) ? { found: path } : { problem: `There is no program at ${path}. ${HOW_TO_INSTALL}` };
  }
  const name = process.platform === "win32" ? "aug-lsp.exe" : "aug-lsp";
  // A relative entry would be looked up in the workspace. The last is where pipx and uv put programs.
  const folders = [...(process.env.PATH ?? "").split(delimiter), join(homedir(), ".local", "bin")].filter(isAbsolute);
  const found = folders.map((folder) => join(folder, name)).find(isProgram);
  return found ? { found } : { problem: `aug-lsp is not on PATH. ${HOW_TO_INSTALL}` };
}

/** An upgrade of Python can break an installed program, and the client would only report a broken pipe. */
function tryOut(path: string): Promise<Search> {
  return new Promise((resolve) => {
    execFile(path, ["--version"], { cwd: homedir(), timeout: 60_000 }, (error, _, complaint) => {
      const reason = complaint.trim().split("\n").at(-1) || `status ${error?.code ?? error?.signal}`;
      resolve(error ? { problem: `${path} does not run (${reason}). ${HOW_TO_INSTALL}` } : { found: path });
    });
  });
}

function isProgram(path: string): boolean {
  try {
    accessSync(path, constants.X_OK);
    return statSync(path).isFile();
  } catch {
    return false;
  }
}
