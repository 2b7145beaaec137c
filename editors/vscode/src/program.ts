/** Finding the server. Nothing in a workspace may decide which program runs. */

import { accessSync, constants, statSync } from "node:fs";
import { homedir } from "node:os";
import { delimiter, isAbsolute, join } from "node:path";
import { workspace } from "vscode";

const HOW_TO_INSTALL =
  'Run "pipx install ." in a clone of the aug-lsp repository, or name the program in the setting augLsp.serverPath.';

export type Search = { found: string } | { problem: string };

export function findProgram(): Search {
  const configured = workspace.getConfiguration("augLsp").inspect<unknown>("serverPath")?.globalValue;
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

function isProgram(path: string): boolean {
  try {
    accessSync(path, constants.X_OK);
    return statSync(path).isFile();
  } catch {
    return false;
  }
}
